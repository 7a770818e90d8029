-- Who is near whom. Each side has a grid of its units and one of its groups, rebuilt every tick.
-- Giants are also in a coarse grid of their own, so that their size does not widen every search.

local grid = require("game.sim.grid")

local UNIT_CELL, GIANT_CELL, GROUP_CELL = 2, 16, 32

local neighbours = {}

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
    groups = { mask = battle.group.alive, outsiders = true },
    point = { outsiders = true },
  }
end

---@param battle kessrel.Battle
function neighbours.step(battle)
  local unit, group = battle.unit, battle.group
  for _, side in ipairs(battle.sides) do
    side.grid:build(unit.x, unit.z, side.first, side.count, unit.fighting, unit.bulk)
    side.groupGrid:build(group.x, group.z, side.firstGroup, side.groups, group.alive)
  end
  for _, giant in ipairs(battle.giants) do
    giant.grid:build(unit.x, unit.z, giant.first, giant.count, unit.fighting, giant.stats.radius)
  end
end

return neighbours
