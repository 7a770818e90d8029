-- The compiler from end to end: a kernel and the values of one run in, a verified program out.

local History = require("game.sim.kernel.history")
local front = require("game.sim.kernel.front")
local lanes = require("game.sim.kernel.lanes")
local site = require("game.sim.kernel.ir.site")
local sketch = require("game.sim.kernel.sketch")
local steps = require("game.sim.kernel.front.steps")
local vm = require("game.sim.core").kernel

local compile = {}

---@param job kessrel.Job
---@return userdata
local function attempt(job)
  local program, bindings = front.run(job)
  local code = lanes.run(program)
  code.notes.isLoose, code.notes.given = job.loose, sketch(job.given)
  local packed, constants = steps(bindings, code)
  return vm.load(code.text, packed, constants, code.notes)
end

--- The program; or nothing, and why. An input hides what a constant would turn off, so a function
--- that is refused is tried again with fewer of them.
---@param fn function
---@param history kessrel.History
---@param given table
---@return userdata?, string?
local function build(fn, history, given)
  local job, freedom = { fn = fn, history = history, given = given, spent = 0 }, history.freedom
  history.compiles, history.reason = history.compiles + 1, nil
  while true do
    job.loose = nil
    local program, refusal = site.try(attempt, job)
    if not refusal then return program end
    if job.loose and not refusal.isFinal then
      history.freedom = history.freedom - 1
    elseif refusal.tooLarge and (job.lavish or job.loose) and not job.sparing then
      job.sparing, history.freedom = true, job.loose and 0 or history.freedom
    else
      history.freedom = freedom
      return nil, refusal.refusal
    end
  end
end

--- The program for a run with these arguments. It raises a refusal as "file:line: ...".
---@param fn function
---@param history kessrel.History
---@param given table as table.pack gives them
---@return userdata
function compile.specific(fn, history, given)
  local program, refusal = build(fn, history, given)
  return program or error(refusal, 0)
end

--- The program that takes every number, boolean and length as an input, if that compiles. It is
--- the same whatever the kernel's history.
---@param fn function
---@param program userdata one of its programs
---@return userdata?
function compile.general(fn, program)
  local general = build(fn, History.new(true), vm.notes(program).given)
  if general then vm.notes(general).isGeneral = true end
  return general
end

return compile
