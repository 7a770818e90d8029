-- Runs an ordinary Lua function for many indices at a time, with the bytes of the plain loop.
-- kernel/ compiles the function, and C binds, checks and runs the program.

local vm = require("game.sim.core").kernel -- first, as it names a wrong version of Lua

local History = require("game.sim.kernel.history")
local compile = require("game.sim.kernel.compile")
local native = require("game.sim.kernel.native")
local plainLoop = require("game.sim.kernel.plain")
local report = require("game.sim.kernel.report")
local speech = require("game.sim.kernel.speech")

-- A kernel keeps a program for each set of types, flags and functions that it has been run with.
local MAX_PROGRAMS = 64

--- A view whose length grows, from 0 up to its capacity.
---@class kessrel.KernelList: kessrel.View
---@field clear fun(list: kessrel.KernelList)

---@class kessrel.kernel
local kernel = {}

---@type fun(n: integer)
kernel.setThreads = vm.setThreads
---@type fun(mode: "plain"|"portable"|"best"|"avx2")
kernel.setMode = vm.setMode
---@type fun(): "plain"|"portable"|"avx2"
kernel.mode = vm.mode
---@type fun(view: kessrel.View, index: number, amount: number)
kernel.add = vm.add
---@type fun(view: kessrel.View, index: number, value: number)
kernel.set = vm.set
---@type fun(view: kessrel.View, index: number, value: number)
kernel.min = vm.min
---@type fun(view: kessrel.View, index: number, value: number)
kernel.max = vm.max
---@type fun(type: kessrel.Type, capacity: integer): kessrel.KernelList
kernel.list = vm.list
---@type fun(list: kessrel.KernelList, value: number)
kernel.append = vm.append
kernel.bake = native.bake
--- Gives the choice that it replaces.
---@type fun(choice: "auto"|"never"|"compile"|"require"): string
kernel.setNative = native.set
kernel.profile = require("game.sim.kernel.profile")

--- Its array part has its programs, the one that ran last first.
---@class kessrel.Kernel
---@field fn function
---@field history kessrel.History
---@field reason? string why it last compiled
---@field run fun(k: kessrel.Kernel, first: integer, count: integer, ...: any)
local Kernel = {}
local metatable = { __index = Kernel, __name = "game.sim.kernel" }

---@param k kessrel.Kernel
local function addProgram(k, _, _, ...)
  local isFirst = k.reason == nil
  table.insert(k, 1, compile.specific(k.fn, k.history, table.pack(...)))
  k[MAX_PROGRAMS + 1] = nil
  k.reason = isFirst and "its first run" or k.history.reason
    or "a table's keys or metatable, or a value that was compiled in, changed"
end

--- The message for a run that failed. An input can hide that iterations are independent, so a
--- program that has too many is dropped instead, and with no message the run starts again.
---@param notes kessrel.Notes
---@param k kessrel.Kernel
---@param program userdata
---@return string?
local function fail(notes, status, first, second, index, said, k, program)
  if status ~= "DEPENDENT" or not notes.isLoose then
    return report.outcome(notes, status, first, second, index, said)
  end
  if not notes.isGeneral then k.history.freedom = math.max(k.history.freedom - 1, 0) end
  for place = #k, 1, -1 do
    if k[place] == program then table.remove(k, place) end
  end
end

Kernel.run = vm.runner(metatable, addProgram, plainLoop, fail, speech.deliver, native.miss)

--- The program beside its source lines: for these arguments, or else that of the last run. Before
--- any run, the arguments are taken to be floats.
---@return string
function Kernel:explain(...)
  if getmetatable(self) ~= metatable then error("explain needs a kernel: write k:explain()", 2) end
  local program, given = self[1], table.pack(...)
  if select("#", ...) == 0 then
    given.n = math.max(debug.getinfo(self.fn, "u").nparams - 1, 0)
    for place = 1, given.n do given[place] = 1.0 end
  end
  if select("#", ...) > 0 or not program then
    program = compile.specific(self.fn, History.new(), given)
  end
  return report.explain(vm.notes(program)) .. (native.isBaked(program) and "baked = true\n" or "")
end

--- `fn(i, ...)` is compiled at the first run, for the values that it finds then.
---@param fn fun(i: integer, ...: any): ...
---@return kessrel.Kernel
function kernel.new(fn)
  if rawequal(fn, kernel) then error("call kernel.new with a dot, not a colon", 2) end
  if type(fn) ~= "function" or debug.getinfo(fn, "S").what == "C" then
    local got = type(fn) == "function" and "a C function" or type(fn)
    error("bad argument #1 to 'new' (fn must be a Lua function, got " .. got .. ")", 2)
  end
  return native.track(setmetatable({ fn = fn, history = History.new() }, metatable))
end

return kernel
