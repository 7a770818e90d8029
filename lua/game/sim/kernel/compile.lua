-- The compiler from end to end: a function and the values of one run in, a verified program out.

local Bindings = require("game.sim.kernel.bindings")
local Graph = require("game.sim.kernel.graph")
local emit = require("game.sim.kernel.emit")
local flow = require("game.sim.kernel.flow")
local footprint = require("game.sim.kernel.footprint")
local prune = require("game.sim.kernel.prune")
local schedule = require("game.sim.kernel.schedule")
local value = require("game.sim.kernel.value")
local walk = require("game.sim.kernel.walk")

--- Gives nothing if a number was pinned on the way, so that the walk is due again.
---@param g kessrel.Graph
---@param fn function
---@param given table the run's arguments
---@return userdata?
local function pass(g, fn, given)
  local proto, start = flow.of(fn), g.site
  for _, mayDefer in ipairs({ not g.sparing, false }) do
    g.site = start
    g:openBody(mayDefer)
    local arguments = { value.int(g, g.index), count = proto.parameters }
    for place = 2, proto.parameters do
      if flow.needs(proto.live[1], place - 1) then
        local binding = g.bindings:argument(g, place - 1, debug.getlocal(fn, place),
          given[place - 1])
        arguments[place] = g.bindings:value(g, binding)
      end
    end
    walk.inline(g, nil, g.bindings:root(g, fn), arguments)
    if g.outdated or not g.defers then break end
  end
  local ports = footprint.ports(g)
  if g.outdated then return nil end
  g.site = start
  prune.run(g, ports)
  return emit.run(g, ports, schedule.run(g))
end

local function withTraceback(problem)
  return type(problem) == "table" and problem or debug.traceback(problem, 2)
end

--- Raises a refusal as "file:line: ...".
---@param fn function
---@param history table<string, number|false> the kernel's; see bindings.lua
---@param given table
---@return userdata program
return function(fn, history, given)
  local bindings, sparing = Bindings.new(history), false
  while true do
    local g = Graph.new(bindings, { proto = flow.of(fn), pc = 1 })
    g.sparing = sparing
    ---@type boolean, any
    local ok, result = xpcall(pass, withTraceback, g, fn, given)
    if ok and result then return result end
    if not ok and type(result) ~= "table" then error(result, 0) end
    -- A refusal counts only once nothing is left to try.
    if not ok and not g.outdated then
      if sparing or not result.tooLarge then error(result.refusal, 0) end
      sparing = true -- no unrolling, and no fallback
    end
  end
end
