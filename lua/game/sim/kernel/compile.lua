-- The compiler from end to end: a function and the values of one run in, a verified program out.

local front = require("game.sim.kernel.front")
local lanes = require("game.sim.kernel.lanes")
local site = require("game.sim.kernel.ir.site")
local vm = require("game.sim.core").kernel

local function attempt(fn, history, given, sparing)
  local program, bindings = front.run(fn, given, history, sparing)
  local code = lanes.run(program)
  local steps, constants = bindings:pack(code.inputs, code.spare)
  return vm.load(code.text, steps, constants, code.notes)
end

--- Raises a refusal as "file:line: ...".
---@param fn function
---@param history table<string, number|false> the kernel's; see bindings.lua
---@param given table
---@return userdata program
return function(fn, history, given)
  local program, refusal = site.try(attempt, fn, history, given, false)
  if refusal and refusal.tooLarge then
    program, refusal = site.try(attempt, fn, history, given, true)
  end
  if refusal then error(refusal.refusal, 0) end
  return program
end
