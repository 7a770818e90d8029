-- Damage: blows and blasts add to a unit's `hurt`, and at the end of the rule its armour takes a
-- share and its health the rest. So a unit that dies in a tick still lands that tick's blow.
-- A wall stops blows and blasts, but not what falls from the sky.

local K = require("game.shared")
local Sides = require("game.sim.battle.sides")
local ground = require("game.sim.battle.ground")
local kernel = require("game.sim.kernel")
local neighbours = require("game.sim.battle.rules.neighbours")
local simMath = require("game.sim.math")
local time = require("game.sim.battle.time")
local view = require("game.sim.view")

local DT, STATE, has, random = time.DT, K.UNIT_STATE, Sides.has, simMath.random

---@class kessrel.DamageRule: kessrel.BuiltInRule
local damage = {
  name = "damage",
  columns = {
    unit = {
      health = "f32",
      hurt = "f32", -- the damage due, before armour
      cooldown = "f32", -- seconds until it can strike again
    },
  },
  publishes = { unit = { "health", "hurt" } },
  stats = {
    health = { 90, min = 0.001, max = 1e6 },
    armour = { 0, min = 0, max = 1 },
    reach = { 1, min = 0.05, max = 50 },
    damage = { 8, min = 0, max = 1e6 },
    cooldown = { 1.4, min = 0, max = 3600 },
    blast = { 0, min = 0, max = 20 },
  },
}

local windUp = kernel.new(function(i, unit, ready)
  if unit.fighting[i] == 0 then return end
  local cooldown = math.max(unit.cooldown[i] - DT, 0.0)
  unit.cooldown[i] = cooldown
  if cooldown == 0 and unit.state[i] == STATE.ATTACKING and unit.target[i] >= 0 then
    kernel.append(ready, i)
  end
end)

--- Few are ready in any one tick, so this goes through a list of them.
local strike = kernel.new(function(k, ready, unit, stats, blasters, map)
  local i = ready[k]
  local target = unit.target[i]
  if unit.fighting[target] == 0 then return end
  local dx, dz = unit.x[target] - unit.x[i], unit.z[target] - unit.z[i]
  if dx * dx + dz * dz > (stats.radius + stats.reach + unit.radius[target]) ^ 2 then return end
  if not ground.isClear(map, unit.x[i], unit.z[i], dx, dz) then return end
  kernel.set(unit.cooldown, i, stats.cooldown)
  kernel.set(unit.stateTime, i, 0.0)
  if stats.blast > 0 then
    kernel.append(blasters, i)
  else
    kernel.add(unit.hurt, target, stats.damage)
  end
end)

local hit = kernel.new(function(k, caught, unit, sides, amount, chance, seed, roll)
  local slot = caught[k]
  if has(sides, unit.side[slot]) and random(seed, roll, slot) < chance then
    kernel.add(unit.hurt, slot, amount)
  end
end)

local blast = kernel.new(function(k, caught, unit, sides, amount, x, z, map)
  local slot = caught[k]
  local dx, dz = unit.x[slot] - x, unit.z[slot] - z
  if has(sides, unit.side[slot]) and ground.isClear(map, x, z, dx, dz) then
    kernel.add(unit.hurt, slot, amount)
  end
end)

local wound = kernel.new(function(i, unit, stats, deaths)
  local hurt, health = unit.hurt[i], unit.health[i]
  if hurt == 0 and (health > 0 or unit.fighting[i] == 0) then return end
  unit.hurt[i] = 0
  local state = unit.state[i]
  if state == STATE.EMPTY or state == STATE.DYING then return end
  health = health - hurt * (1 - stats.armour)
  unit.health[i] = health
  if health <= 0 then
    unit.state[i], unit.stateTime[i] = STATE.DYING, 0
    kernel.add(deaths, 0, 1)
  end
end)

--- So that the units of a group do not all strike at once.
local arm = kernel.new(function(i, unit, stats, dice)
  unit.health[i], unit.cooldown[i] = stats.health, stats.cooldown * random(dice, i, 1)
end)

function damage.create(battle)
  local inner, most = battle.inner, 0
  for _, caste in ipairs(inner.fielded) do most = math.max(most, caste.count) end
  inner.ready, inner.blasters = kernel.list("i32", most), kernel.list("i32", most)
  inner.deaths = view.new("i32", 1)
  inner.centre = { x = view.new("f32", 1), z = view.new("f32", 1) }
  -- Blows at no side, so that the kernels are compiled now and not in the middle of the battle.
  local slots = kernel.list("i32", 1)
  kernel.append(slots, 0)
  hit:run(0, 1, slots, inner.unit, 0, 0.0, 0.0, math.maxinteger, math.maxinteger)
  blast:run(0, 1, slots, inner.unit, 0, 0.0, 0.0, 0.0, battle.map)
end

function damage.enter(battle, arrival)
  arm:run(arrival.first, arrival.count, battle.inner.unit, arrival.caste.stats, arrival.dice)
end

--- The units in a circle, and the set of sides that `side` can hurt. A unit that a script wrote
--- into the table has no side, and hurts nobody.
---@param battle kessrel.Battle
---@return integer count, kessrel.View slots, integer foes
local function under(battle, side, x, z, radius)
  local centre = battle.inner.centre
  centre.x[0], centre.z[0] = x, z
  local count, _, caught = neighbours.pairs(battle, battle.grid, centre, 0, 1, radius)
  return count, caught, battle.sides[side] and battle.sides[side].foes or 0
end

--- Hurts each enemy of `side` within a circle, by this chance. `roll` picks the random numbers.
---@param battle kessrel.Battle
---@param side integer
---@param x number
---@param z number
---@param radius number
---@param amount number
---@param chance number
---@param roll integer
function damage.area(battle, side, x, z, radius, amount, chance, roll)
  local count, caught, foes = under(battle, side, x, z, radius)
  hit:run(0, count, caught, battle.inner.unit, foes, amount, chance, battle.seed, roll)
end

function damage.step(battle)
  local inner = battle.inner
  local unit, ready, blasters, deaths = inner.unit, inner.ready, inner.blasters, inner.deaths
  for _, caste in ipairs(inner.fielded) do
    local stats = caste.stats
    ready:clear()
    blasters:clear()
    windUp:run(caste.first, caste.count, unit, ready)
    strike:run(0, #ready, ready, unit, stats, blasters, battle.map)
    for k = 0, #blasters - 1 do
      local side, target = unit.side[blasters[k]], unit.target[blasters[k]]
      local x, z = unit.x[target], unit.z[target]
      local count, caught, foes = under(battle, side, x, z, stats.blast)
      blast:run(0, count, caught, unit, foes, stats.damage, x, z, battle.map)
    end
  end
  deaths[0] = 0
  for _, caste in ipairs(inner.fielded) do
    wound:run(caste.first, caste.count, unit, caste.stats, deaths)
  end
  battle.deaths = battle.deaths + deaths[0]
end

return damage
