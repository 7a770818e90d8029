-- Lets the specs of the Windows build use the Linux that Wine runs on: its shell, its temporary
-- folder, its Lua libraries and /proc. So they start and watch their processes with the same words
-- on both systems. Kessrel itself uses none of what this replaces.
-- luacheck: globals io os

if package.loaded["spec.wine.calls"] then return end
local calls = require("spec.wine.calls")

package.path = package.path .. ";/usr/share/lua/5.4/?.lua;/usr/share/lua/5.4/?/init.lua"

local open, id, names = io.open, calls.linuxId(), 0

local function write(path, text)
  local file <close> = assert(open(path, "wb"))
  assert(file:write(text))
end

local function read(path)
  local file <close> = open(path, "rb")
  return file and file:read("a") or ""
end

function io.open(path, mode)
  return open((path:gsub("^/proc/self/", "/proc/" .. id .. "/")), mode)
end

function os.tmpname()
  names = names + 1
  local path = ("%s/lua_%d_%d"):format(assert(os.getenv("SPEC_TEMP")), id, names)
  write(path, "")
  return path
end

local Pipe = {}
Pipe.__index = Pipe

-- Gives the first value of `probe` that is true, or nothing once the command has ended.
function Pipe:await(probe)
  for pause = 1, math.maxinteger do
    self.status = tonumber(read(self.stem .. ".status"):match("(%d+)\n"))
    local value = probe and probe()
    if value or self.status then return value end
    calls.sleep(math.min(pause, 25) / 1000)
  end
end

function Pipe:read(what)
  local function rest() return read(self.stem .. ".out"):sub(self.taken + 1) end
  local line = self:await(what == "l" and function() return rest():match("^[^\n]*\n") end)
  local text = line or rest()
  self.taken = self.taken + #text
  if what == "l" then return line and line:match("(.-)\r?\n") end
  return (text:gsub("\r\n", "\n"))
end

function Pipe:lines()
  return function() return self:read("l") end
end

function Pipe:close()
  self:await()
  for _, suffix in ipairs({ "", ".run", ".out", ".status" }) do os.remove(self.stem .. suffix) end
  return self.status == 0 or nil, "exit", self.status
end

function io.popen(command)
  local stem = os.tmpname()
  write(stem, command)
  -- The shell would say on the command's standard error that a signal had ended it.
  write(stem .. ".run", (("exec 3>&2 2>/dev/null; (sh @ >@.out 2>&3); echo $? >@.status")
    :gsub("@", function() return stem end)))
  assert(calls.start(stem .. ".run"), "Wine cannot start /bin/sh")
  return setmetatable({ stem = stem, taken = 0 }, Pipe)
end

function os.execute(command)
  local pipe = io.popen(command)
  io.write(pipe:read("a"))
  return pipe:close()
end
