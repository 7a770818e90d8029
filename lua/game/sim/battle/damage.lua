-- Damage: blows and blasts add to a unit's `hurt`, and at the end of the rule its armour takes a
-- share and its health the rest. So a unit that dies in a tick still lands that tick's blow.

local K = require("game.shared")
local kernel = require("game.sim.kernel")
local simMath = require("game.sim.math")
local tuning = require("game.sim.battle.tuning")
local view = require("game.sim.view")

local DT, STATE = tuning.DT, K.UNIT_STATE

local damage = {}

local strike = kernel.new(function(i, unit, stats, blasts)
  if unit.fighting[i] == 0 then return end
  local cooldown = math.max(unit.cooldown[i] - DT, 0.0)
  if cooldown == 0 and unit.state[i] == STATE.ATTACKING and unit.gap[i] <= stats.reach then
    cooldown, unit.stateTime[i] = stats.cooldown, 0
    if stats.blast > 0 then
      kernel.append(blasts, unit.target[i])
    else
      kernel.add(unit.hurt, unit.target[i], stats.damage)
    end
  end
  unit.cooldown[i] = cooldown
end)

local hit = kernel.new(function(k, caught, hurt, amount, chance, seed, roll)
  local slot = caught[k]
  if simMath.random(seed, roll, slot) < chance then kernel.add(hurt, slot, amount) end
end)

local wound = kernel.new(function(i, unit, stats, deaths, row)
  local hurt = unit.hurt[i]
  if hurt == 0 then return end
  local health = unit.health[i] - hurt * (1 - stats.armour)
  unit.health[i], unit.hurt[i] = health, 0
  if health <= 0 then
    unit.state[i], unit.stateTime[i] = STATE.DYING, 0
    kernel.add(deaths, row, 1)
  end
end)

---@param battle kessrel.Battle
function damage.create(battle)
  battle.circle = {
    x = view.new("f32", 1), z = view.new("f32", 1),
    caught = kernel.list("i32", battle.units.capacity),
  }
  -- A hit with no chance, so that the kernel is compiled now and not in the middle of the battle.
  kernel.append(battle.circle.caught, 0)
  hit:run(0, 1, battle.circle.caught, battle.unit.hurt, 0.0, 0.0, math.maxinteger, math.maxinteger)
end

--- Hurts each unit of `side` within a circle, by this chance. `roll` picks the random numbers.
---@param battle kessrel.Battle
---@param side kessrel.Side
---@param x number
---@param z number
---@param radius number
---@param amount number
---@param chance number
---@param roll integer
function damage.area(battle, side, x, z, radius, amount, chance, roll)
  local circle, caught = battle.circle, battle.circle.caught
  circle.x[0], circle.z[0] = x, z
  local count = side.grid:within(circle.x, circle.z, 0, 1, radius, caught, battle.asking.point)
  hit:run(0, count, caught, battle.unit.hurt, amount, chance, battle.seed, roll)
end

---@param battle kessrel.Battle
function damage.step(battle)
  local unit, blasts, deaths = battle.unit, battle.events, battle.tally.deaths
  for _, caste in ipairs(battle.castes) do
    local stats = caste.stats
    blasts:clear()
    strike:run(caste.first, caste.count, unit, stats, blasts)
    for k = 0, #blasts - 1 do
      local x, z = unit.x[blasts[k]], unit.z[blasts[k]]
      damage.area(battle, caste.side.foe, x, z, stats.blast, stats.damage, 1.0, 0)
    end
  end
  for _, caste in ipairs(battle.castes) do
    wound:run(caste.first, caste.count, unit, caste.stats, deaths, caste.index)
    battle.deaths, deaths[caste.index] = battle.deaths + deaths[caste.index], 0
  end
end

return damage
