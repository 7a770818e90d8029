-- `for j, dx, dz in g:near(x, z, radius)`. A SEEK before the loop starts the grid's cursor, and a
-- MEET at the top of each trip gives every lane its next neighbour. A lane with none leaves there.

local arguments = require("game.sim.kernel.front.arguments")
local loops = require("game.sim.kernel.front.loops")
local state = require("game.sim.kernel.front.state")
local value = require("game.sim.kernel.front.value")
local core = require("game.sim.core")

--- Gives the lanes that have a neighbour, and its `j`, `dx` and `dz`.
---@param g kessrel.Context
---@param active kessrel.Node
---@return kessrel.Node, kessrel.Value[]
local function meet(g, active)
  local j, dx, dz = loops.phi(g, nil, g.PER_LANE), loops.phi(g, nil, g.PER_LANE),
    loops.phi(g, nil, g.PER_LANE)
  j.lo, j.hi = 0, core.kernel.limits.SLOTS - 1
  local truth = g.logic.choose(active.truth, g.logic.fresh(), 0) or g.logic.fresh()
  local met = g:effect({ j, dx, dz, op = "MEET", truth = truth })
  g.masks[truth] = met
  return met, { value.int(g, j), value.float(g, dx), value.float(g, dz) }
end

--- The loop of those lanes that ask one grid.
---@param loop kessrel.For
---@param entry kessrel.State
---@param at kessrel.Statement
---@param seek table
local function walk(loop, entry, at, seek)
  local g, where = loop.g, loop.g.site
  g.path = entry.mask
  g:effect(seek)
  function loop.enter(top)
    g.site = where
    local met, variables = meet(g, top.mask)
    for place = 1, at.results do
      top[at.to + place - 1] = variables[place] or value.constant(g, nil)
    end
    local leaving = state.fork(loop.frame, top, g:except(top.mask, met))
    top.mask = met
    return leaving
  end
  local name = "near" .. seek[1].number
  local left = loops.run(g, loop.frame, loop.last + 1, entry, name, function(top)
    local exits = {}
    return loop:trip(top, value.constant(g, nil), exits), exits
  end)
  table.move(left, 1, #left, #loop.exits + 1, loop.exits)
end

---@type kessrel.Builtin
local function near(g, given)
  local asked = {}
  arguments.object(g, given, "grid", function(object)
    asked[#asked + 1] = { memory = object.memory, lanes = g.path }
  end)
  local x, z = arguments.float(g, given, 2), arguments.float(g, given, 3)
  local radius = arguments.float(g, given, 4)

  local iterator, scope, used = g.bindings:newObject("function"), g.scope, false
  function iterator.loop(loop, entry, at)
    -- In plain Lua a second loop would go on from where the first one left.
    if used or g.scope ~= scope then
      g:refuse("loop more than once over one call of near", "write the call in each `for`")
    end
    used = true
    for _, each in ipairs(asked) do
      local lanes = g:both(entry.mask, each.lanes)
      if lanes ~= g.NONE then
        walk(loop, state.fork(loop.frame, entry, lanes), at,
          { each.memory, x, z, radius, op = "SEEK" })
      end
    end
  end
  return value.object(g, iterator)
end

return { [core.grid.new(1).near] = near }
