-- Targeting: in its alliance's turn, each unit picks the nearest enemy in sight, unless a wall
-- stands between them.

local Sides = require("game.sim.battle.sides")
local grid = require("game.sim.grid")
local ground = require("game.sim.battle.ground")
local kernel = require("game.sim.kernel")
local neighbours = require("game.sim.battle.rules.neighbours")
local time = require("game.sim.battle.time")
local view = require("game.sim.view")

local has = Sides.has
local FOE_CELL = 3

---@class kessrel.TargetingRule: kessrel.BuiltInRule
local targeting = {
  name = "targeting",
  columns = { unit = { target = "i32" } }, -- an enemy's slot, or -1
  scratch = { unit = { picked = "u8" } },
  publishes = { unit = { "target" } },
  stats = { sight = { 7, min = 0, max = 50 } },
}

local pick = kernel.new(function(i, unit, sides)
  unit.picked[i] = has(sides, unit.side[i]) and unit.fighting[i] or 0
end)

local overlook = kernel.new(function(i, unit, map)
  local target = unit.target[i]
  if unit.picked[i] == 0 or target < 0 then return end
  local x, z = unit.x[i], unit.z[i]
  if not ground.isClear(map, x, z, unit.x[target] - x, unit.z[target] - z) then
    unit.target[i] = -1
  end
end)

function targeting.create(battle)
  local inner = battle.inner
  inner.foeGrid = grid.new(FOE_CELL)
  inner.pickedUnits = { mask = inner.unit.picked, outsiders = true }
end

function targeting.enter(battle, arrival)
  view.fill(battle.unit.target, -1, arrival.first, arrival.count)
end

function targeting.step(battle)
  local unit, foes, picked = battle.inner.unit, battle.inner.foeGrid, battle.inner.pickedUnits
  for _, turn in ipairs(neighbours.turns(battle)) do
    pick:run(turn.first, turn.count, unit, turn.foes)
    foes:build(unit.x, unit.z, turn.first, turn.count, unit.picked)
    for _, caste in ipairs(turn.castes) do
      local _, _, first, count = time.part(caste, turn.part, turn.parts)
      pick:run(first, count, unit, turn.friends)
      foes:nearest(unit.x, unit.z, first, count, caste.stats.sight, unit.target, picked)
      if battle.map then overlook:run(first, count, unit, battle.map) end
    end
  end
end

return targeting
