-- The front end: a function and the values of one run in; the IR out, with the bindings that say
-- which values it holds for.

local Bindings = require("game.sim.kernel.front.bindings")
local Context = require("game.sim.kernel.front.context")
local calls = require("game.sim.kernel.front.calls")
local footprint = require("game.sim.kernel.front.footprint")
local heap = require("game.sim.kernel.front.heap")
local reader = require("game.sim.kernel.reader")
local site = require("game.sim.kernel.ir.site")
local value = require("game.sim.kernel.front.value")

local front = {}

--- What a compile is asked for.
---@class kessrel.Job
---@field fn function
---@field given table the run's arguments after `first` and `count`, as table.pack gives them
---@field history kessrel.History
---@field sparing? boolean the program was too large: no unrolling, and no fallback
---@field lavish? boolean a try has done either
---@field loose? boolean a try has made an input of something that need not be one
---@field spent integer the work of all its tries so far; see Context:spend

---@param proto kessrel.Proto
---@return boolean
local function readsVarargs(proto)
  for _, at in ipairs(proto.variadic and proto.code or {}) do
    if at.op == "varargs" then return true end
  end
  return false
end

--- The index and the run's arguments. One that the function never reads is not bound.
---@param g kessrel.Context
---@param job kessrel.Job
---@return kessrel.List
local function argumentsOf(g, job)
  local proto, given, bindings = reader.of(job.fn), job.given, g.bindings
  local list = { value.int(g, g.index), count = proto.parameters }
  if readsVarargs(proto) then
    bindings:argumentCount(g, given.n)
    list.count = math.max(given.n + 1, proto.parameters)
  end
  for place = 2, list.count do
    if place > proto.parameters or reader.needs(proto.live[1], place - 1) then
      list[place] = bindings:value(g,
        bindings:argument(g, place - 1, debug.getlocal(job.fn, place), given[place - 1]))
    end
  end
  return list
end

--- Gives nothing if a binding was changed on the way, so that the walk is due again.
---@param g kessrel.Context
---@param job kessrel.Job
---@return kessrel.IR?
local function pass(g, job)
  local root = g.bindings:objectOf(g, g.bindings:root(g, job.fn))
  for _, mayDefer in ipairs({ not job.sparing, false }) do
    g:openBody(mayDefer)
    heap.begin(g)
    calls.inline(g, root, argumentsOf(g, job), "the kernel")
    g:close()
    if g.outdated or not g.defers then break end
    job.lavish = true
  end
  local ports = footprint.ports(g)
  return not g.outdated and g:finish(ports, g.bindings.memories) or nil
end

--- Raises a kessrel.Refusal, or an error that is a bug.
---@param job kessrel.Job
---@return kessrel.IR, kessrel.Bindings
function front.run(job)
  local bindings = Bindings.new(job.history)
  while true do
    local g = Context.new(job, bindings, { proto = reader.of(job.fn), pc = 1 }, calls.call)
    local program, refusal = site.try(pass, g, job)
    job.spent = job.spent + g.count
    if program then return program, bindings end
    -- A refusal counts only once nothing is left to try.
    if not g.outdated or refusal and refusal.isFinal then error(refusal) end
    if g.unbound then bindings = Bindings.new(job.history) end
  end
end

return front
