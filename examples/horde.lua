-- A horde survival game: a hero walks a circle and shoots, while ghouls and ogres close in.
-- docs/tutorial.md builds it step by step. It needs no display, and no GPU but for the picture.
--
--   lua5.4 examples/horde.lua [PICTURE.png]

local K = require("game.shared")
local U = require("game.sim.units")
local World = require("game.sim.world")
local grid = require("game.sim.grid")
local kernel = require("game.sim.kernel")
local simMath = require("game.sim.math")
local view = require("game.sim.view")

local HERO, GHOUL, OGRE = 10, 11, 12
local STATE, DT = K.UNIT_STATE, 1 / 60
local STATS = {
  [HERO] = { health = 500, radius = 0.6, speed = 2.5 },
  [GHOUL] = { health = 10, radius = 0.4, speed = 3, bite = 4 },
  [OGRE] = { health = 120, radius = 1, speed = 1.8, bite = 20 },
}

local units = U.new({
  castes = {
    { kind = HERO, blocks = 1, size = 1 },
    { kind = GHOUL, blocks = 100, size = 40, spacing = 0.9 },
    { kind = OGRE, blocks = 20, size = 4, spacing = 2.2 },
  },
})
local x, z, heading = units.fields.x, units.fields.z, units.fields.heading
local kind, state, stateTime = units.fields.kind, units.fields.state, units.fields.stateTime
local health, radius = view.new("f32", units.capacity), view.new("f32", units.capacity)

local game = { units = units, health = health, seed = 1, tick = 0, kills = 0 }
local packs = {}

-- Returns the pack's first slot, or nil if the caste has no free block.
function game.spawn(caste, atX, atZ)
  local first = units.allocBlock(caste)
  if not first then return nil end
  local pack = units.scatter(caste, game.tick)
  for place = 0, pack.count - 1 do
    local i = first + place
    local seed = simMath.random(game.seed, i, game.tick)
    units.write(i, atX + pack.x[place], 0, atZ + pack.z[place], 0, caste, STATE.MOVING, 0, seed)
    health[i], radius[i] = STATS[caste].health, STATS[caste].radius
  end
  table.insert(packs, { caste = caste, first = first, count = pack.count })
  return first
end

local hero = assert(game.spawn(HERO, 0, 0))
local FIRST, COUNT = hero + 1, units.capacity - 1 -- the monsters' slots

local damage = view.new("f32", units.capacity)
local pushX, pushZ = view.new("f32", units.capacity), view.new("f32", units.capacity)

local chase = kernel.new(function(i, heroX, heroZ)
  if health[i] == 0 then return end
  local stats = STATS[kind[i]]
  local dx, dz = heroX - x[i], heroZ - z[i]
  local distance = math.sqrt(dx * dx + dz * dz)
  local stride, doing = 0, STATE.ATTACKING
  if distance > stats.radius + 1 then
    stride, doing = stats.speed * DT / distance, STATE.MOVING
  else
    kernel.add(damage, hero, stats.bite * DT)
  end
  if state[i] ~= doing then units.setState(i, doing) end
  heading[i] = simMath.atan(dx, dz)
  x[i] = x[i] + dx * stride + pushX[i] * 0.3
  z[i] = z[i] + dz * stride + pushZ[i] * 0.3
end)

local monsters = grid.new(2)
local LIVING = { mask = health }

local function moveMonsters()
  monsters:build(x, z, FIRST, COUNT, health, radius)
  monsters:separation(x, z, FIRST, COUNT, radius, pushX, pushZ, LIVING)
  chase:run(FIRST, COUNT, x[hero], z[hero])
end

local BOLT = { speed = 18, seconds = 1.5, radius = 0.8, damage = 12, fan = 3 }
local MAX_BOLTS = 1024

local world = World.new({ capacity = MAX_BOLTS })
local Position = world:component("Position", { { "x", "f32" }, { "z", "f32" } })
local Velocity = world:component("Velocity", { { "x", "f32" }, { "z", "f32" } })
local Fuse = world:component("Fuse", "f32")

local target = view.new("i32", units.capacity)

local function moveHero()
  heading[hero] = heading[hero] + 0.25 * DT
  x[hero] = x[hero] + simMath.sin(heading[hero]) * STATS[HERO].speed * DT
  z[hero] = z[hero] + simMath.cos(heading[hero]) * STATS[HERO].speed * DT

  monsters:nearest(x, z, hero, 1, BOLT.speed * BOLT.seconds, target)
  local foe = target[hero]
  if foe < 0 then return end
  local bearing = simMath.atan(x[foe] - x[hero], z[foe] - z[hero])
  for bolt = 1, BOLT.fan do
    local aim = bearing + simMath.random(game.seed, -bolt, game.tick) - 0.5
    world:spawn({
      [Position] = { x = x[hero], z = z[hero] },
      [Velocity] = { x = simMath.sin(aim) * BOLT.speed, z = simMath.cos(aim) * BOLT.speed },
      [Fuse] = BOLT.seconds,
    })
  end
end

local hit, spent = view.new("i32", MAX_BOLTS), kernel.list("i64", MAX_BOLTS)
local OUTSIDERS = { outsiders = true }

local fly = kernel.new(function(i, at, velocity, fuse, entities)
  at.x[i] = at.x[i] + velocity.x[i] * DT
  at.z[i] = at.z[i] + velocity.z[i] * DT
  fuse[i] = fuse[i] - DT
  if hit[i] >= 0 then kernel.add(damage, hit[i], BOLT.damage) end
  if hit[i] >= 0 or fuse[i] <= 0 then kernel.append(spent, entities[i]) end
end)

local function moveBolts()
  for chunk in world:query(Position, Velocity, Fuse) do
    local at = chunk:column(Position)
    monsters:nearest(at.x, at.z, 0, #chunk, BOLT.radius, hit, OUTSIDERS)
    fly:run(0, #chunk, at, chunk:column(Velocity), chunk:column(Fuse), chunk:entities())
  end
  world:deleteMany(spent)
  spent:clear()
end

local killed = kernel.list("i32", units.capacity)

local suffer = kernel.new(function(i)
  if state[i] == STATE.EMPTY then return end
  stateTime[i] = stateTime[i] + DT
  health[i], damage[i] = math.max(health[i] - damage[i], 0), 0
  if health[i] > 0 then return end
  if state[i] ~= STATE.DYING then
    units.setState(i, STATE.DYING)
    if i ~= hero then kernel.append(killed, i) end
  elseif stateTime[i] >= K.DYING_TIME then
    units.setState(i, STATE.EMPTY)
  end
end)

local function bury()
  suffer:run(0, units.capacity)
  game.kills = game.kills + #killed
  killed:clear()
  for k = #packs, 1, -1 do
    local pack = packs[k]
    if units.countLive(pack.first, pack.count) == 0 then
      units.freeBlock(pack.caste, pack.first)
      table.remove(packs, k)
    end
  end
end

local function sendWave()
  local angle = simMath.random(game.seed, 0, game.tick) * 2 * math.pi
  local atX, atZ = x[hero] + 40 * simMath.sin(angle), z[hero] + 40 * simMath.cos(angle)
  game.spawn(game.tick % 120 == 0 and OGRE or GHOUL, atX, atZ)
end

-- Plays one tick. Returns whether the hero still lives.
function game.step()
  if game.tick % 12 == 0 then sendWave() end
  moveMonsters()
  if health[hero] > 0 then moveHero() end
  moveBolts()
  bury()
  game.tick = game.tick + 1
  return health[hero] > 0
end

local function spike(width, height, color)
  local w = width / 2
  return {
    color = color,
    vertices = {
      { 0, height, 0.2, strike = { 0, -0.2, w } }, -- the head lunges in a blow
      { 0, 0.3, w, color = { 1, 0.9, 0.7 } },
      { w, 0, -w, gait = { 0, 0, w } }, -- the feet swing opposite ways
      { -w, 0, -w, gait = { 0, 0, -w } },
    },
    indices = { 1, 2, 3, 1, 3, 4, 1, 4, 2, 2, 4, 3 },
  }
end

function game.photograph(path)
  local crowd <close> = require("game.sim.crowd").new(units)
  crowd:setMesh(HERO, spike(1.2, 2.4, { 0.2, 0.5, 1 }))
  crowd:setMesh(GHOUL, spike(0.8, 1.2, { 0.5, 0.8, 0.3 }))
  crowd:setMesh(OGRE, spike(2, 3, { 0.8, 0.25, 0.2 }))
  units.upload()

  local camera = { eye = { x[hero], 22, z[hero] + 30 }, target = { x[hero], 0, z[hero] } }
  local canvas <close> = require("game.sim.gpu").canvas(960, 540, true)
  canvas:render(function() crowd:draw(camera) end, { 0.25, 0.22, 0.24 })
  canvas:save(path)
end

if ... == "horde" then return game end -- a spec or a host has required it, and plays it

for _ = 1, 120 * 60 do
  if not game.step() then break end
end
print(("the hero lasted %.1f s and killed %d"):format(game.tick * DT, game.kills))
if arg[1] then game.photograph(arg[1]) end
