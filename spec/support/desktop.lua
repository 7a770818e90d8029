-- A virtual display with a game running on it, for xdotool to drive like a player.
local assert = require("luassert")
local clock = require("game.sim.clock")
local helpers = require("spec.support.helpers")

local PATIENCE = 60 -- seconds

local Desktop = {}
Desktop.__index = Desktop

-- The X tools and their like leak, so the sanitizers are kept from them.
local UNWATCHED = "env -u LD_PRELOAD "

-- Put before a command, it runs it on a display of its own.
Desktop.XVFB_RUN = UNWATCHED
  .. 'xvfb-run -a -s "-noreset -screen 0 800x600x24" env LD_PRELOAD="$LD_PRELOAD" '

local SERVER = UNWATCHED .. "Xvfb -displayfd 1 -noreset -screen 0 800x600x24"

-- All of Wine's programs share one display, so there the specs take turns at it.
if helpers.WINE then
  Desktop.XVFB_RUN = 'flock -F "$SPEC_TEMP" '
  SERVER = Desktop.XVFB_RUN .. [[sh -c 'echo "${DISPLAY#:}"; exec sleep 400']]
end

-- Starts a command, and gives its output and its process id.
local function start(command)
  local pipe = assert(io.popen("echo $$; " .. command))
  return pipe, pipe:read("l")
end

local function output(command) return (select(2, helpers.run(command)):gsub("\n$", "")) end

function Desktop.example(name)
  return helpers.quote(("%s/examples/%s.lua"):format(output("pwd"), name))
end

function Desktop.new()
  local self = setmetatable({ folder = output(UNWATCHED .. "mktemp -d") }, Desktop)
  self.server, self.serverId = start("exec " .. SERVER)
  self.display = "DISPLAY=:" .. assert(self.server:read("l"), "Xvfb did not start")
  return self
end

function Desktop:xdotool(words) return output(UNWATCHED .. self.display .. " xdotool " .. words) end

-- Gives the first value of `probe` that is true.
function Desktop.await(what, probe)
  local deadline = clock.now() + PATIENCE
  repeat
    local value = probe()
    if value then return value end
    os.execute(UNWATCHED .. "sleep 0.05")
  until clock.now() > deadline
  error("gave up waiting for " .. what)
end

function Desktop:awaitTitle(title)
  self.window = Desktop.await("the title " .. title, function()
    return self:xdotool("search --onlyvisible --name " .. helpers.quote("^" .. title .. "$"))
      :match("%d+")
  end)
end

-- Runs the command, or another script, in the desktop's folder, and waits for its window.
function Desktop:launch(flags, title, script)
  self:stop() -- what a failed spec left would take the keys
  self.game, self.gameId = start(("cd %s && %s exec %s %s %s 2>&1"):format(self.folder,
    self.display, helpers.LUA, script or Desktop.example("battle"), flags))
  self:awaitTitle(title)
  self:xdotool("windowfocus --sync " .. self.window)
end

function Desktop:click(x, y, button)
  self:xdotool(("mousemove --window %s %d %d click %d"):format(self.window, x // 1, y // 1, button))
end

-- Waits for the command to end, and gives its status and all that it wrote.
function Desktop:finish()
  local text, game = self.game:read("a"), self.game
  self.game = nil
  local _, how, status = game:close()
  return how == "signal" and 128 + status or status, text
end

function Desktop:stop()
  if not self.game then return end
  os.execute("kill -KILL " .. self.gameId)
  self:finish()
end

function Desktop:close()
  self:stop()
  os.execute(("kill %s; %s rm -r %s"):format(self.serverId, UNWATCHED, self.folder))
  self.server:close()
end

return Desktop
