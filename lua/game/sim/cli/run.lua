-- One run of the command: steps a battle in a window or without one, measures it, and writes the
-- pictures and the save that were asked for.

local Timings = require("game.sim.cli.timings")
local buffer = require("game.sim.buffer")
local clock = require("game.sim.clock")
local file = require("game.sim.core").file
local kernel = require("game.sim.kernel")
local outputs = require("game.sim.cli.outputs")
local replay = require("game.sim.cli.replay")
local signal = require("game.sim.core").signal

local FALLBACK_PICTURE = "kessrel.png"
local FALLBACK_TICKS = 3600 -- a run that wanted a window stops here, for a picture of a fight
local FILM_PERIOD = 2
local PROGRESS_PERIOD = 0.5 -- seconds

---@class kessrel.Run: kessrel.Commander
---@field battle kessrel.Battle
---@field options table<string, any>
---@field look kessrel.ViewerOptions the size and the models of every picture
---@field gpu boolean
---@field steps kessrel.Timings
---@field uploads kessrel.Timings
---@field peak integer
---@field ticks? integer how many steps to take
---@field times? table<string, number> seconds by rule
---@field player? kessrel.Player
---@field recorder? kessrel.Recorder
---@field film? any
---@field frames integer
local Run = {}
Run.__index = Run

local function viewer() return require("game.sim.viewer") end

---@param order kessrel.Order
function Run:order(order)
  self.battle:order(order)
  if self.recorder then self.recorder:ordered(order) end
end

---@param text string
function Run:restore(text)
  local tick = self.battle.tick
  self.battle:restore(text)
  if self.recorder then self.recorder:restored(tick, text) end
end

--- Who commands in the window of a replay.
local SPECTATOR = {}
function SPECTATOR.order() error("a replay takes no orders", 0) end
function SPECTATOR.restore() error("a replay cannot go to a save", 0) end

--- Lets the replay act. When it has no more, the run has had its ticks.
function Run:follow()
  if self.player and not self.player:catchUp(self) then self.ticks = self.steps.count end
end

--- One tick, with all that goes with it. False if the run has had its ticks, or was told to stop.
---@return boolean
function Run:step()
  if self.steps.count == self.ticks or signal.caught() then return false end
  local battle, start = self.battle, clock.now()
  battle:step(self.times)
  self.steps:add(clock.now() - start)
  if self.recorder then self.recorder:stepped() end
  self:follow()
  if self.gpu then
    start = clock.now()
    battle.units.upload()
    self.uploads:add(clock.now() - start)
  end
  self.peak = math.max(self.peak, battle.units.countLive())
  if self.film and self.steps.count % (self.options.every or FILM_PERIOD) == 0 then
    self.frames = self.frames + 1
    self.film:write(outputs.frame(self.options.film, self.frames))
  end
  return self.steps.count ~= self.ticks
end

--- Steps as fast as it can. A run that takes a while shows its progress, if that is to a terminal.
function Run:headless()
  local battle, shown = self.battle, false
  local due = file.stderrIsTerminal() and clock.now() + PROGRESS_PERIOD or math.huge
  while (self.player or not battle.outcome) and self:step() do
    if clock.now() >= due then
      local part = self.ticks and (" (%d%%)"):format(100 * self.steps.count // self.ticks) or ""
      io.stderr:write(("\rtick %d%s, %d live, %d dead\27[K")
        :format(battle.tick, part, battle.units.countLive(), battle.deaths))
      due, shown = clock.now() + PROGRESS_PERIOD, true
    end
  end
  if shown then io.stderr:write("\r\27[K") end
end

---@param window boolean
function Run:play(window)
  local battle, look = self.battle, self.look
  local film <close> = self.options.film and viewer().film(battle, look)
  self.film = film
  self:follow()
  if not window then
    self:headless()
  else
    viewer().run(battle, {
      width = look.width, height = look.height, models = look.models, stop = signal.caught,
      step = function() return self:step() end, commander = self.player and SPECTATOR or self,
    })
  end
  -- The battle may have gone to a save since the last step.
  if self.gpu then battle.units.upload() end
end

---@param path string
function Run:save(path)
  local ok, result = pcall(self.battle.save, self.battle)
  if not ok then error(("cannot save to %s: %s"):format(path, result), 0) end
  local written, problem = file.replace(path, result)
  if not written then error("cannot save to " .. problem, 0) end
end

--- Each rule's share of the step, the largest first.
---@param times table<string, number>
---@return kessrel.Rows
local function shares(times)
  local rows, total = {}, 0
  for _, seconds in pairs(times) do total = total + seconds end
  for name, seconds in pairs(times) do rows[#rows + 1] = { name, seconds / total } end
  table.sort(rows, function(a, b) return a[2] > b[2] end)
  return rows
end

---@param picture string?
---@return kessrel.Rows
function Run:summary(picture)
  local battle, rows = self.battle, {}
  local U = battle.units
  local function add(name, value)
    if value ~= nil then rows[#rows + 1] = { name, value } end
  end
  add("scenario", battle.name)
  add("seed", battle.seed)
  add("scale", battle.scale)
  add("ticks", battle.tick)
  add("outcome", battle.outcome or "undecided")
  add("winner", battle.winner)
  add("mode", kernel.mode())
  add("threads", self.options.threads or 1)
  add("slots", U.capacity)
  add("live", U.countLive())
  add("peak_live", self.peak)
  add("deaths", battle.deaths)
  add("hash", battle:hash())
  add("step_ms", self.steps:percentile(0.5))
  add("step_ms_p99", self.steps:percentile(0.99))
  if self.gpu then
    add("upload_ms", self.uploads:percentile(0.5))
    add("gpu_matches", buffer.tostring(U.download()) == buffer.tostring(U.mem))
  end
  add("screenshot", picture)
  add("profile", self.times and shares(self.times))
  return rows
end

---@param player kessrel.Player
local function introduce(player)
  if not player.checking then
    io.stderr:write("kessrel: the replay is from release ", player.release,
      ", so its hashes are not checked, and the battle may go otherwise\n")
  end
  if not player.whole then
    io.stderr:write("kessrel: the replay was cut short, and plays as far as it goes\n")
  end
end

--- Runs the battle as the options say, and gives its summary.
---@param start kessrel.Start
---@param options table<string, any>
---@return kessrel.Rows
return function(start, options)
  local battle = start.battle
  local size = options.size or {}
  local look = { width = size.width, height = size.height, models = start.models }
  local run = setmetatable({
    battle = battle, options = options, look = look,
    gpu = not options["no-gpu"], ticks = options.ticks, times = options.profile and {},
    steps = Timings.new(), uploads = Timings.new(), peak = battle.units.countLive(), frames = 0,
    player = start.player,
  }, Run)
  local picture, window = options.screenshot, run.gpu and not options.headless
  if window and not require("game.sim.window").available() then
    window, picture = false, picture or FALLBACK_PICTURE
    if not run.player then run.ticks = run.ticks or FALLBACK_TICKS end
    io.stderr:write("kessrel: no display, so no window; the picture goes to ", picture, "\n")
  end

  outputs.check(options, picture)
  if run.gpu then
    local ok, problem = pcall(battle.units.upload)
    if not ok then error(tostring(problem) .. "; --no-gpu runs the battle without it", 0) end
  end
  if run.player then introduce(run.player) end

  -- Whatever fails from here on, the rest is still tried, and the save first.
  local _ <close> = signal.catch()
  run.recorder = options.record and replay.record(options.record, battle, start)
  local problems = {}
  local function try(fn, ...)
    local ok, problem = pcall(fn, ...)
    if not ok then problems[#problems + 1] = tostring(problem) end
    return ok
  end
  local played = try(run.play, run, window)
  if options.save and try(run.save, run, options.save) and not played then
    problems[#problems + 1] = ("tick %d is saved in %s"):format(battle.tick, options.save)
  end
  if run.recorder then try(run.recorder.finish, run.recorder) end
  if picture and played then try(viewer().screenshot, battle, picture, look) end
  if #problems > 0 then error(table.concat(problems, "; "), 0) end
  return run:summary(picture)
end
