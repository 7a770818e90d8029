-- Missiles: a regiment's volley, or a titan's acid, is an entity of the battle's world. It flies,
-- lands and hurts the enemies under it. It may then get the Burning accessory, and go on hurting.

local World = require("game.sim.world")
local damage = require("game.sim.battle.damage")
local kernel = require("game.sim.kernel")
local layout = require("game.sim.battle.layout")
local orders = require("game.sim.battle.orders")
local simMath = require("game.sim.math")
local tuning = require("game.sim.battle.tuning")

local RATE, ORDER, sqrt = tuning.RATE, orders.KIND, math.sqrt
local TURN_TIME = tuning.TURNS * tuning.DT
local SCORCH_TICKS = 30 -- a fire hurts once in this many
local ARC = 0.2 -- the height of a flight, as a part of its length

local missiles = {}

--- A group shoots when it is loaded, steady, out of the melee and has its enemy within range.
local aim = kernel.new(function(g, group, missile, shooters)
  if group.alive[g] == 0 then return end
  local reload, enemy = math.max(group.reload[g] - TURN_TIME, 0.0), group.enemy[g]
  local free = group.routing[g] == 0 and group.engaged[g] == 0 and group.order[g] ~= ORDER.move
  if reload == 0 and free and enemy >= 0 then
    local distance = sqrt((group.x[enemy] - group.x[g]) ^ 2 + (group.z[enemy] - group.z[g]) ^ 2)
    if distance >= missile.minRange and distance <= missile.range then
      reload = missile.reload
      kernel.append(shooters, g)
    end
  end
  group.reload[g] = reload
end)

local fly = kernel.new(function(row, entities, flight, landed)
  local ticks = flight[row]
  if ticks == 1 then kernel.append(landed, entities[row]) end
  flight[row] = math.max(ticks - 1, 0)
end)

local burn = kernel.new(function(row, entities, alight, burning, scorching, spent)
  if alight[row] == 0 then return end
  local ticks = burning[row] - 1
  burning[row] = ticks
  if ticks % SCORCH_TICKS == 0 then kernel.append(scorching, entities[row]) end
  if ticks <= 0 then kernel.append(spent, entities[row]) end
end)

--- Moves every missile on by a tick, and lists those to which something happens.
---@param world kessrel.World
---@param sky table<string, any>
local function advance(world, sky)
  sky.landed:clear()
  sky.scorching:clear()
  sky.spent:clear()
  for chunk in world:query(sky.Flight) do
    local entities, alight = chunk:entities(), chunk:presence(sky.Burning)
    fly:run(0, #chunk, entities, chunk:column(sky.Flight), sky.landed)
    if alight then
      burn:run(0, #chunk, entities, alight, chunk:column(sky.Burning), sky.scorching, sky.spent)
    end
  end
end

---@param battle kessrel.Battle
function missiles.create(battle)
  local capacity = 2 * (battle.army.groups + battle.swarm.groups) + 256
  local world = World.new({ capacity = capacity })
  battle.world = world
  battle.sky = {
    Shot = world:component("Shot", {
      { "caste", "u8" }, { "shooters", "i32" }, { "ticks", "i32" },
      { "fromX", "f32" }, { "fromZ", "f32" }, { "x", "f32" }, { "z", "f32" },
    }),
    Flight = world:component("Flight", "i32"), -- ticks until it lands
    Burning = world:accessory("Burning", "i32"), -- ticks until it goes out
    landed = kernel.list("i64", capacity),
    scorching = kernel.list("i64", capacity),
    spent = kernel.list("i64", capacity),
    -- Tables that are used again for every missile, so that a tick makes no garbage of them.
    shot = {},
    parts = {},
  }

  -- A blank shot, so that the kernels are compiled now and not in the middle of the battle.
  local sky = battle.sky
  local blank = assert(world:spawn({ [sky.Shot] = {}, [sky.Flight] = 0, [sky.Burning] = 0 }))
  advance(world, sky)
  world:delete(blank)
end

--- Looses group g's missile at where its enemy will be. With the sky full, the shot is lost.
---@param battle kessrel.Battle
---@param caste kessrel.BattleCaste
---@param g integer
local function shoot(battle, caste, g)
  local group, sky, missile = battle.group, battle.sky, battle.tuning[caste.stats.missile]
  local shot, enemy = sky.shot, group.enemy[g]
  local x, z = group.x[enemy], group.z[enemy]
  local seconds = sqrt((x - group.x[g]) ^ 2 + (z - group.z[g]) ^ 2) / missile.speed
  shot.caste, shot.shooters = caste.index, group.alive[g]
  shot.ticks = math.floor(seconds * RATE) + 1
  shot.fromX, shot.x = group.x[g], x + group.velocityX[enemy] * seconds
  shot.fromZ, shot.z = group.z[g], z + group.velocityZ[enemy] * seconds
  sky.parts[sky.Shot], sky.parts[sky.Flight] = shot, shot.ticks
  battle.world:spawn(sky.parts)
end

--- An entity's Shot, the caste that loosed it and that caste's missile.
---@param battle kessrel.Battle
---@param entity integer
---@return table<string, number>, kessrel.BattleCaste, table<string, number>
local function identify(battle, entity)
  local shot = battle.world:get(entity, battle.sky.Shot, battle.sky.shot)
  local caste = battle.castes[shot.caste + 1]
  return shot, caste, battle.tuning[caste.stats.missile]
end

---@param battle kessrel.Battle
---@param entity integer
local function land(battle, entity)
  local shot, caste, missile = identify(battle, entity)
  local foe, chance = caste.side.foe, shot.shooters * missile.accuracy
  damage.area(battle, foe, shot.x, shot.z, missile.radius, missile.damage, chance, entity)
  if simMath.random(battle.seed, entity, -1) < missile.burnChance and missile.burnTime > 0 then
    battle.world:set(entity, battle.sky.Burning, math.ceil(missile.burnTime * RATE))
  else
    kernel.append(battle.sky.spent, entity)
  end
end

---@param battle kessrel.Battle
---@param entity integer
local function scorch(battle, entity)
  local shot, caste, missile = identify(battle, entity)
  local amount = missile.burnDamage * SCORCH_TICKS / RATE
  damage.area(battle, caste.side.foe, shot.x, shot.z, missile.radius, amount, 1.0, entity)
end

---@param battle kessrel.Battle
function missiles.step(battle)
  local world, sky, shooters = battle.world, battle.sky, battle.events
  local landed, scorching, spent = sky.landed, sky.scorching, sky.spent
  advance(world, sky)
  for k = 0, #landed - 1 do land(battle, landed[k]) end
  for k = 0, #scorching - 1 do scorch(battle, scorching[k]) end
  world:deleteMany(spent)

  for _, caste in ipairs(battle.castes) do
    local missile = battle.tuning[caste.stats.missile]
    if missile then
      local first, groups = layout.turn(caste, battle.tick)
      shooters:clear()
      aim:run(first, groups, battle.group, missile, shooters)
      for k = 0, #shooters - 1 do shoot(battle, caste, shooters[k]) end
    end
  end
end

---@class kessrel.Missile
---@field id integer the same for as long as it lasts
---@field kind "volley"|"acid"
---@field x number
---@field y number
---@field z number
---@field heading number
---@field pitch number radians above level
---@field radius number of the ground that it covers
---@field count integer how many loosed it
---@field landed boolean
---@field burning boolean

--- Where each missile is now, for drawing.
---@param battle kessrel.Battle
---@return kessrel.Missile[]
function missiles.list(battle)
  local world, sky, list = battle.world, battle.sky, {}
  for entity in world:each(sky.Shot) do
    local shot, caste, missile = identify(battle, entity)
    local left = world:get(entity, sky.Flight) / shot.ticks
    local dx, dz = shot.x - shot.fromX, shot.z - shot.fromZ
    list[#list + 1] = {
      id = entity, kind = caste.stats.missile, radius = missile.radius, count = shot.shooters,
      x = shot.x - dx * left, z = shot.z - dz * left, heading = simMath.atan(dx, dz),
      y = ARC * sqrt(dx * dx + dz * dz) * 4 * left * (1 - left),
      pitch = simMath.atan(ARC * 4 * (2 * left - 1)),
      landed = left == 0, burning = world:has(entity, sky.Burning),
    }
  end
  return list
end

return missiles
