-- Who is near whom. Each side has a grid of its units and one of its groups, rebuilt every tick.
-- Giants are also in a coarse grid of their own, so that their size does not widen every search.

local grid = require("game.sim.grid")
local kernel = require("game.sim.kernel")

local UNIT_CELL, GIANT_CELL, GROUP_CELL = 2, 16, 32

local neighbours = {}

local findSteady = kernel.new(function(g, group, found)
  local steady = group.alive[g] > 0 and group.routing[g] == 0
  group.steady[g] = steady and 1 or 0
  if steady then kernel.append(found, g) end
end)

---@param battle kessrel.Battle
function neighbours.create(battle)
  for _, side in ipairs(battle.sides) do
    side.grid, side.groupGrid = grid.new(UNIT_CELL), grid.new(GROUP_CELL)
  end
  battle.giants = {}
  for _, caste in ipairs(battle.castes) do
    if caste.giant then
      caste.grid = grid.new(GIANT_CELL)
      table.insert(battle.giants, caste)
    end
  end
  -- The options of the rules' queries, made once.
  battle.asking = {
    units = { mask = battle.unit.fighting },
    unitsAgain = { mask = battle.unit.fighting, add = true },
    giants = { mask = battle.unit.fighting },
    groups = { mask = battle.group.alive, outsiders = true },
    point = { outsiders = true },
  }
end

---@param battle kessrel.Battle
function neighbours.step(battle)
  local unit, group, steady = battle.unit, battle.group, battle.events
  for _, side in ipairs(battle.sides) do
    side.grid:build(unit.x, unit.z, side.first, side.count, unit.fighting, unit.bulk)

    -- Routing groups are not worth a march until there are no others.
    steady:clear()
    findSteady:run(side.firstGroup, side.groups, group, steady)
    local worthy = #steady > 0 and group.steady or group.alive
    side.groupGrid:build(group.x, group.z, side.firstGroup, side.groups, worthy)
  end
  for _, giant in ipairs(battle.giants) do
    giant.grid:build(unit.x, unit.z, giant.first, giant.count, unit.fighting, giant.stats.radius)
  end
end

return neighbours
