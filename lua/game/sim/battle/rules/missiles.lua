-- Missiles: what a group looses, such as a volley, is an entity of the battle's world. It flies,
-- lands and hurts the enemies under it. It may then get the Burning accessory, and go on hurting.

local World = require("game.sim.world")
local damage = require("game.sim.battle.rules.damage")
local kernel = require("game.sim.kernel")
local orders = require("game.sim.battle.rules.orders")
local simMath = require("game.sim.math")
local time = require("game.sim.battle.time")
local waves = require("game.sim.battle.rules.waves")

local RATE, TURN_TIME, ORDER, sqrt = time.RATE, time.TURN_TIME, orders.KIND, math.sqrt
local SCORCH_TICKS = 30 -- a fire hurts once in this many
local ARC = 0.2 -- the height of a flight, as a part of its length
local EYE = 2 -- metres above the ground that a group looks from, and at
local PEER = 1 -- seconds until a group looks again for an enemy that a hill hides

---@class kessrel.MissilesRule: kessrel.BuiltInRule
local missiles = {
  name = "missiles",
  columns = { group = { reload = "f32" } }, -- seconds until it can shoot again
  stats = { missile = "none" },
}

--- What each kind of missile has a value of.
---@type table<string, kessrel.Dial>
missiles.MISSILE = {
  range = { 70, min = 0, max = 1000 },
  minRange = { 0, min = 0, max = 1000 },
  reload = { 7, min = 0.5, max = 3600 },
  speed = { 35, min = 0.01, max = 100 },
  radius = { 3, min = 0.05, max = 20 },
  accuracy = { 1, min = 0, max = 1 },
  damage = { 14, min = 0, max = 1e6 },
  burnChance = { 0, min = 0, max = 1 },
  burnTime = { 0, min = 0, max = 60 },
  burnDamage = { 0, min = 0, max = 1e6 },
}

local function heightAt(map, x, z) return map and map:heightAt(x, z) or 0.0 end

local function sees(map, x, z, toX, toZ)
  local y, toY = heightAt(map, x, z) + EYE, heightAt(map, toX, toZ) + EYE
  return not map or map:sees(x, y, z, toX, toY, toZ)
end

--- A group shoots when it is loaded, steady and out of the melee, and has its enemy within range
--- and not behind a hill.
local aim = kernel.new(function(g, group, missile, shooters, map)
  if group.alive[g] == 0 then return end
  local reload, enemy = math.max(group.reload[g] - TURN_TIME, 0.0), group.enemy[g]
  local free = group.routing[g] == 0 and group.engaged[g] == 0 and group.order[g] ~= ORDER.move
  if reload == 0 and free and enemy >= 0 then
    local distance = sqrt((group.x[enemy] - group.x[g]) ^ 2 + (group.z[enemy] - group.z[g]) ^ 2)
    if distance >= missile.minRange and distance <= missile.range then
      local seen = sees(map, group.x[g], group.z[g], group.x[enemy], group.z[enemy])
      reload = seen and missile.reload or PEER
      if seen then kernel.append(shooters, g) end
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

function missiles.create(battle)
  local capacity = 2 * battle.inner.plan.counts.group + 256
  local world = World.new({ capacity = capacity })
  battle.inner.parts.missiles = world
  battle.inner.sky = {
    world = world,
    Shot = world:component("Shot", {
      { "caste", "u8" }, { "shooters", "i32" }, { "ticks", "i32" },
      { "fromX", "f32" }, { "fromZ", "f32" }, { "x", "f32" }, { "z", "f32" },
    }),
    Flight = world:component("Flight", "i32"), -- ticks until it lands
    Burning = world:accessory("Burning", "i32"), -- ticks until it goes out
    Side = world:component("Side", "u8"), -- that loosed it
    landed = kernel.list("i64", capacity),
    scorching = kernel.list("i64", capacity),
    spent = kernel.list("i64", capacity),
    -- Tables that are used again for every missile, so that a tick makes no garbage of them.
    shot = {},
    parts = {},
  }

  -- A blank shot, so that the kernels are compiled now and not in the middle of the battle.
  local sky = battle.inner.sky
  local blank = assert(world:spawn({ [sky.Shot] = {}, [sky.Flight] = 0, [sky.Burning] = 0,
    [sky.Side] = 0 }))
  advance(world, sky)
  world:delete(blank)
end

--- So that the groups of an army do not all shoot at once.
function missiles.enter(battle, arrival)
  local missile = battle.tuning[arrival.caste.stats.missile]
  if not missile then return end
  local roll = simMath.random(arrival.dice, -1, waves.ROLL.reload)
  battle.inner.group.reload[arrival.id] = missile.reload * roll
end

--- Looses group g's missile at where its enemy will be. With the sky full, the shot is lost.
---@param battle kessrel.Battle
---@param caste kessrel.BattleCaste
---@param g integer
local function shoot(battle, caste, g)
  local group, sky = battle.inner.group, battle.inner.sky
  local missile = battle.tuning[caste.stats.missile]
  local shot, enemy = sky.shot, group.enemy[g]
  local x, z = group.x[enemy], group.z[enemy]
  local seconds = sqrt((x - group.x[g]) ^ 2 + (z - group.z[g]) ^ 2) / missile.speed
  shot.caste, shot.shooters = caste.row, group.alive[g]
  shot.ticks = math.floor(seconds * RATE) + 1
  shot.fromX, shot.x = group.x[g], x + group.velocityX[enemy] * seconds
  shot.fromZ, shot.z = group.z[g], z + group.velocityZ[enemy] * seconds
  sky.parts[sky.Shot], sky.parts[sky.Flight], sky.parts[sky.Side] = shot, shot.ticks, group.side[g]
  sky.world:spawn(sky.parts)
end

--- An entity's Shot, its missile's tuning, the side that loosed it, and its missile's name.
---@param battle kessrel.Battle
---@param entity integer
---@return table<string, number>, table<string, number>, integer, string
local function identify(battle, entity)
  local sky = battle.inner.sky
  local shot = sky.world:get(entity, sky.Shot, sky.shot)
  local kind = battle.castes[shot.caste + 1].stats.missile
  return shot, battle.tuning[kind], sky.world:get(entity, sky.Side), kind
end

---@param battle kessrel.Battle
---@param entity integer
local function land(battle, entity)
  local sky, shot, missile, side = battle.inner.sky, identify(battle, entity)
  local chance = shot.shooters * missile.accuracy
  damage.area(battle, side, shot.x, shot.z, missile.radius, missile.damage, chance, entity)
  if simMath.random(battle.seed, entity, -1) < missile.burnChance and missile.burnTime > 0 then
    sky.world:set(entity, sky.Burning, math.ceil(missile.burnTime * RATE))
  else
    kernel.append(sky.spent, entity)
  end
end

---@param battle kessrel.Battle
---@param entity integer
local function scorch(battle, entity)
  local shot, missile, side = identify(battle, entity)
  local amount = missile.burnDamage * SCORCH_TICKS / RATE
  damage.area(battle, side, shot.x, shot.z, missile.radius, amount, 1.0, entity)
end

function missiles.step(battle)
  local inner, sky = battle.inner, battle.inner.sky
  local landed, scorching, shooters = sky.landed, sky.scorching, inner.events
  advance(sky.world, sky)
  for k = 0, #landed - 1 do land(battle, landed[k]) end
  for k = 0, #scorching - 1 do scorch(battle, scorching[k]) end
  sky.world:deleteMany(sky.spent)

  for _, caste in ipairs(inner.fielded) do
    local missile = battle.tuning[caste.stats.missile]
    if missile then
      local first, groups = time.turn(caste, battle.tick)
      shooters:clear()
      aim:run(first, groups, inner.group, missile, shooters, battle.map)
      for k = 0, #shooters - 1 do shoot(battle, caste, shooters[k]) end
    end
  end
end

---@class kessrel.Missile
---@field id integer the same for as long as it lasts
---@field kind string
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
  local world, sky, list = battle.inner.sky.world, battle.inner.sky, {}
  for entity in world:each(sky.Shot) do
    local shot, missile, _, kind = identify(battle, entity)
    local left = world:get(entity, sky.Flight) / shot.ticks
    local dx, dz = shot.x - shot.fromX, shot.z - shot.fromZ
    local y = heightAt(battle.map, shot.x, shot.z)
    local dy, length = y - heightAt(battle.map, shot.fromX, shot.fromZ), sqrt(dx * dx + dz * dz)
    list[#list + 1] = {
      id = entity, kind = kind, radius = missile.radius, count = shot.shooters,
      x = shot.x - dx * left, z = shot.z - dz * left, heading = simMath.atan(dx, dz),
      y = y - dy * left + ARC * length * 4 * left * (1 - left),
      pitch = simMath.atan(ARC * 4 * (2 * left - 1) + dy / math.max(length, 1)),
      landed = left == 0, burning = world:has(entity, sky.Burning),
    }
  end
  return list
end

return missiles
