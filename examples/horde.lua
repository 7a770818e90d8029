-- Horde: hold the ruins until dawn. docs/tutorial.md builds this game step by step.
--
--   lua5.4 examples/horde.lua

-- 1. A window

local camera = require("game.sim.camera")
local draw = require("game.sim.draw")
local window = require("game.sim.window")

local w <close> = window.open({ title = "Horde", width = 1280, height = 720 })
local eye = camera.new(w, { distance = 46, pitch = 0.9 })

local rules, layers, keys = {}, {}, {} -- what a step does, what a frame draws, what a key does
local game = { camera = eye }

function game.step()
  for _, rule in ipairs(rules) do rule() end
end

function game.draw()
  for _, layer in ipairs(layers) do layer() end
end

function game.event(event)
  if event.type == "press" and keys[event.key] then keys[event.key]() end
end

function keys.escape() w:stop() end
function keys.f11() w:setFullscreen(not w.fullscreen) end

local EARTH = { color = 0x66704a }
table.insert(layers, function() draw.ground(eye, EARTH) end)

-- 2. The ruins

local nav = require("game.sim.nav")

-- A quarter of the map, with its middle at the top left: # is a wall, and ~ is mud.
local QUARTER = {
  "..........~~....#.....",
  "..........~~..........",
  "......#....~..........",
  "......#.........#.....",
  "...####.........#.....",
  "................#.....",
  "..........##....#.....",
  "..........##..........",
  "~~....................",
  "~~~..##.........#.....",
  "................#.....",
  "................#.....",
  "...#######...####.....",
  "......................",
  "......................",
  "......................",
  "......................",
}
local COSTS, CELL = { ["."] = 1, ["~"] = 2, ["#"] = 0 }, 2

local map = nav.map({ width = 2 * #QUARTER[1], depth = 2 * #QUARTER, cellSize = CELL })
for cell = 0, #map.cost - 1 do
  local x, z = map:centre(cell)
  local column, row = math.ceil(math.abs(x) / CELL), math.ceil(math.abs(z) / CELL)
  map.cost[cell] = COSTS[QUARTER[row]:sub(column, column)]
  map.height[cell] = 2.5 * math.exp(-(x * x + z * z) / 150)
end
eye.ground = map

local RUINS = { color = EARTH.color, wallHeight = 1.8 }
table.insert(layers, function() draw.terrain(eye, map, RUINS) end)

-- 3. The hero

local K = require("game.shared")
local U = require("game.sim.units")
local crowd = require("game.sim.crowd")
local model = require("game.sim.model")
local simMath = require("game.sim.math")
local view = require("game.sim.view")

local HERO, GHOUL, OGRE = 10, 11, 12
local STATE, DT = K.UNIT_STATE, 1 / 60
local STATS = {
  [HERO] = { name = "hero", height = 2.1, health = 100, radius = 0.5, speed = 7, bite = 0,
    color = 0xffffff },
  [GHOUL] = { name = "ghoul", height = 1.6, health = 10, radius = 0.45, speed = 3.4, bite = 5,
    color = 0xb8c8a8 },
  [OGRE] = { name = "ogre", height = 3.6, health = 240, radius = 1.1, speed = 2.6, bite = 25,
    color = 0xd89080 },
}

local units = U.new({ castes = { { kind = HERO, blocks = 1, size = 1 },
  { kind = GHOUL, blocks = 3000, size = 1 }, { kind = OGRE, blocks = 100, size = 1 } } })
local columns = { health = view.new("f32", units.capacity), hurt = view.new("f32", units.capacity),
  flash = view.new("f32", units.capacity) }
for name, field in pairs(units.fields) do columns[name] = field end
local unit = view.records(columns)

local progress = { tick = 0, score = 0, eyeX = 0, eyeZ = 0 }

local function spawn(kind, x, z)
  local i = units.allocBlock(kind)
  if not i then return end
  local seed = simMath.random(1, progress.tick, i)
  units.write(i, x, map:heightAt(x, z), z, 0, kind, STATE.IDLE, 0, seed)
  columns.health[i], columns.hurt[i], columns.flash[i] = STATS[kind].health, 0, 0
end

local function act(u, state)
  if u.state ~= state then u.state, u.stateTime = state, 0 end
end

-- Moves a unit by a velocity, which mud slows and walls turn aside.
local function walk(u, vx, vz)
  local seconds = DT / math.max(map.cost[map:cell(u.x, u.z)], 1)
  local x, z = map:slide(u.x, u.z, vx * seconds, vz * seconds)
  u.x, u.y, u.z = x, map:heightAt(x, z), z
end

spawn(HERO, 0, 0)
local hero = unit[0]

local function axis(less, more) return (w:isDown(more) and 1 or 0) - (w:isDown(less) and 1 or 0) end

-- The point of the ground that the mouse is over.
local function aim()
  local x, _, z = eye:toGround(w.mouseX, w.mouseY)
  return x or hero.x, z or hero.z
end

-- The camera trails the hero. It decides where the mouse aims, so its place is part of the game.
table.insert(rules, function()
  eye.x, eye.z = 0.9 * progress.eyeX + 0.1 * hero.x, 0.9 * progress.eyeZ + 0.1 * hero.z
  progress.eyeX, progress.eyeZ = eye.x, eye.z
end)

table.insert(rules, function()
  progress.tick, hero.stateTime = progress.tick + 1, hero.stateTime + DT
  if hero.health <= 0 then return end
  local dx, dz = axis("a", "d"), axis("w", "s")
  local length, aimX, aimZ = math.sqrt(dx * dx + dz * dz), aim()
  local speed = STATS[HERO].speed / math.max(length, 1)
  walk(hero, dx * speed, dz * speed)
  act(hero, length > 0 and STATE.MOVING or STATE.IDLE)
  hero.heading = simMath.atan(aimX - hero.x, aimZ - hero.z)
end)

local folder = debug.getinfo(1, "S").source:match("^@(.*[/\\])") or ""
local army <close> = crowd.new(units)
for kind, stats in pairs(STATS) do
  local path = folder .. "models/" .. stats.name .. ".kmodel"
  army:setMesh(kind, model.load(path, { height = stats.height }))
  army:setClips(kind, { [STATE.IDLE] = "idle", [STATE.MOVING] = "walk",
    [STATE.ATTACKING] = "attack", [STATE.DYING] = { "fall", loop = false } })
end

local looks = { tint = view.new("u32", units.capacity) }
table.insert(layers, function()
  units.upload()
  army:draw(eye, looks)
end)

-- 4. The horde

local grid = require("game.sim.grid")
local kernel = require("game.sim.kernel")

local NIGHT = 180 * 60 -- ticks
local FIRST, COUNT = 1, units.capacity - 1 -- the monsters' slots
local flow, goal, monsters = map:flow(), {}, grid.new(2)

-- A monster shoulders its neighbours by their bulk, and a ghoul beside an ogre runs faster.
local function jostle(i, radius)
  local pushX, pushZ, haste = 0.0, 0.0, 1.0
  for j, dx, dz in monsters:near(unit[i].x, unit[i].z, radius + 1.5) do
    local other, distance = STATS[unit[j].kind].radius, math.sqrt(dx * dx + dz * dz)
    if distance > 0 and distance < radius + other then
      local push = 12 * (radius + other - distance) / distance * other / (radius + other)
      pushX, pushZ = pushX - dx * push, pushZ - dz * push
    end
    if other > radius then haste = 1.5 end
  end
  return pushX, pushZ, haste
end

local chase = kernel.new(function(i, heroX, heroZ)
  local u = unit[i]
  if u.health <= 0 then return end
  local stats = STATS[u.kind]
  local pushX, pushZ, haste = jostle(i, stats.radius)
  local dx, dz = heroX - u.x, heroZ - u.z
  local distance, speed = math.sqrt(dx * dx + dz * dz), stats.speed * haste * (0.8 + 0.5 * u.seed)
  local biting = distance < stats.radius + 0.9
  if biting then kernel.add(columns.hurt, 0, stats.bite * DT) end
  if distance > 1.5 * CELL then
    dx, dz = flow:direction(u.x, u.z)
  else
    speed = biting and 0 or speed / distance
  end
  local turn = (simMath.atan(dx, dz) - u.heading + math.pi) % (2 * math.pi) - math.pi
  u.heading = u.heading + 0.2 * turn
  act(u, biting and STATE.ATTACKING or STATE.MOVING)
  walk(u, dx * speed + pushX, dz * speed + pushZ)
end)

-- A pack comes in from the edge of the map each second, and they grow as the night goes on.
local function sendPack(tick)
  local angle = 2 * math.pi * simMath.random(2, tick)
  local sin, cos = simMath.sin(angle), simMath.cos(angle)
  local share = math.max(math.abs(sin) / (map.width - 3), math.abs(cos) / (map.depth - 3))
  local reach = CELL / 2 / share
  for member = 0, 4 + 70 * tick * tick // (NIGHT * NIGHT) + tick // 600 do
    local ogre = member == 0 and simMath.random(3, tick) < tick / NIGHT
    spawn(ogre and OGRE or GHOUL, reach * sin + 4 * simMath.random(4, tick, member) - 2,
      reach * cos + 4 * simMath.random(5, tick, member) - 2)
  end
end

table.insert(rules, function()
  if progress.tick % 60 == 1 and not progress.ending then sendPack(progress.tick) end
  goal[1] = map:cell(hero.x, hero.z)
  flow:solve(goal)
  monsters:build(columns.x, columns.z, FIRST, COUNT, columns.health)
  chase:run(FIRST, COUNT, hero.x, hero.z)
end)

-- 5. Wounds

local dead, gone = kernel.list("i32", units.capacity), kernel.list("i32", units.capacity)

local suffer = kernel.new(function(i, sunburn)
  local u = unit[i]
  if u.state == STATE.EMPTY then return end
  if i >= FIRST then u.stateTime, u.hurt = u.stateTime + DT, u.hurt + sunburn end
  u.flash = u.hurt > 0 and u.health > 0 and 0.12 or u.flash - DT
  u.health, u.hurt = math.max(u.health - u.hurt, 0), 0
  if u.health == 0 and u.state ~= STATE.DYING then
    act(u, STATE.DYING)
    if i >= FIRST then kernel.append(dead, i) end
  elseif u.health == 0 and u.stateTime > 2.5 and i >= FIRST then
    kernel.append(gone, i)
  end
end)

table.insert(rules, function()
  dead:clear()
  gone:clear()
  if progress.ending == "won" then hero.hurt = 0 end
  suffer:run(0, units.capacity, progress.ending == "won" and 0.3 or 0.0)
  for k = 0, #gone - 1 do units.freeBlock(columns.kind[gone[k]], gone[k]) end
  progress.ending = progress.ending or hero.health == 0 and "lost"
    or progress.tick >= NIGHT and "won" or nil
end)

local bars = { x = columns.x, y = columns.y, z = columns.z, color = 0xe84838, width = 1.4 }
for _, name in ipairs({ "value", "lift", "mask" }) do
  bars[name] = view.new("f32", units.capacity)
end

local dress = kernel.new(function(i)
  local u = unit[i]
  local stats = STATS[u.kind] or STATS[GHOUL]
  looks.tint[i] = u.flash > 0 and 0xff5040 or u.health == 0 and 0x686860 or stats.color
  bars.value[i], bars.lift[i] = u.health / stats.health, stats.height + 0.5
  bars.mask[i] = u.health > 0 and u.health < stats.health and 1 or 0
end)

table.insert(rules, function() dress:run(0, units.capacity) end)
table.insert(layers, function() draw.bars(eye, bars) end)

-- 6. Bolts and blasts

local World = require("game.sim.world")

local BOLT_SPEED, BLAST_TICKS = 26, 5 * 60
progress.bolts, progress.power, progress.blast = 2, 4, 5
progress.blastTick, progress.blastX, progress.blastZ = -BLAST_TICKS, 0, 0

local world = World.new({ capacity = 1024 })
local Bolt = world:component("Bolt",
  { { "x", "f32" }, { "z", "f32" }, { "heading", "f32" }, { "fuse", "f32" } })
local newBolt, spent = { [Bolt] = { fuse = 1 } }, kernel.list("i64", 1024)

-- A bolt wounds all that it passes through, and each of them shortens its flight.
local fly = kernel.new(function(i, bolt, entities, power)
  local x = bolt.x[i] + simMath.sin(bolt.heading[i]) * BOLT_SPEED * DT
  local z = bolt.z[i] + simMath.cos(bolt.heading[i]) * BOLT_SPEED * DT
  local fuse, cell = bolt.fuse[i] - DT, map:cell(x, z)
  for j in monsters:near(x, z, 0.8) do
    kernel.add(columns.hurt, j, power)
    fuse = fuse - 0.07
  end
  if fuse <= 0 or cell < 0 or map.cost[cell] == 0 then kernel.append(spent, entities[i]) end
  bolt.x[i], bolt.z[i], bolt.fuse[i] = x, z, fuse
end)

local function shoot()
  local bolt = newBolt[Bolt]
  for k = 1, progress.bolts do
    bolt.x, bolt.z = hero.x, hero.z
    bolt.heading = hero.heading + 0.11 * (k - (progress.bolts + 1) / 2)
    world:spawn(newBolt)
  end
end

local blast = kernel.new(function(_, x, z, radius)
  for j in monsters:near(x, z, radius) do kernel.add(columns.hurt, j, 80) end
end)

table.insert(rules, function()
  world:deleteMany(spent)
  spent:clear()
  if not progress.ending and progress.tick % 15 == 0 then shoot() end
  local wanted = not progress.ending and (w:isDown("mouse1") or w:isDown("space"))
  if wanted and progress.tick >= progress.blastTick + BLAST_TICKS then
    progress.blastTick, progress.blastX, progress.blastZ = progress.tick, aim()
    blast:run(0, 1, progress.blastX, progress.blastZ, progress.blast)
  end
  for chunk in world:query(Bolt) do
    fly:run(0, #chunk, chunk:column(Bolt), chunk:entities(), progress.power)
  end
end)

local DART = { color = { 1, 0.9, 0.4 }, indices = { 1, 2, 3, 1, 3, 4 },
  vertices = { { 0, 0, 0.5 }, { 0.2, 0, 0.1 }, { 0, 0.1, -1 }, { -0.2, 0, 0.1 } } }
local darts, fire = { lift = 1.1 }, { color = 0xffa030 }
local sight = { color = 0xffe890, thickness = 0.12 }

table.insert(layers, function()
  for chunk in world:query(Bolt) do
    local bolt = chunk:column(Bolt)
    darts.x, darts.z, darts.heading = bolt.x, bolt.z, bolt.heading
    draw.meshes(eye, DART, darts)
  end
end)

-- These lie on the ground, so they go third: over the terrain, and under the units.
table.insert(layers, 3, function()
  local since = progress.tick - progress.blastTick
  fire.x, fire.z, fire.alpha = progress.blastX, progress.blastZ, 1 - since / 30
  fire.radius = progress.blast * math.min((since + 2) / 8, 1)
  if since < 30 then draw.circles(eye, fire) end
  sight.x, sight.z = aim()
  sight.radius = since >= BLAST_TICKS and progress.blast or 0.6
  draw.circles(eye, sight)
end)

-- 7. Gems and gifts

local GEMS, MAGNET = 1024, 7
local gems = { x = view.new("f32", GEMS), z = view.new("f32", GEMS), mask = view.new("u8", GEMS),
  lift = 0.4, size = 0.45, color = 0x58e8ff }
local gem, taken = view.records({ x = gems.x, z = gems.z, worth = gems.mask }), view.new("i32", 1)
progress.nextGem, progress.gems, progress.price = 0, 0, 8

local gather = kernel.new(function(i, heroX, heroZ)
  local g = gem[i]
  local dx, dz = heroX - g.x, heroZ - g.z
  local distance = math.sqrt(dx * dx + dz * dz)
  if g.worth == 0 or distance > MAGNET then return end
  if distance < 0.8 then
    kernel.add(taken, 0, g.worth)
    g.worth = 0
  else
    g.x, g.z = g.x + dx / distance * 14 * DT, g.z + dz / distance * 14 * DT
  end
end)

table.insert(rules, function()
  if progress.ending then return end
  for k = 0, #dead - 1 do
    local i, at = dead[k], progress.nextGem
    local worth = columns.kind[i] == OGRE and 12 or 1
    gems.x[at], gems.z[at], gems.mask[at] = columns.x[i], columns.z[i], worth
    progress.nextGem, progress.score = (at + 1) % GEMS, progress.score + 10 * worth
  end
  taken[0] = 0
  gather:run(0, GEMS, hero.x, hero.z)
  progress.gems = progress.gems + taken[0]
end)

table.insert(layers, function() draw.markers(eye, gems) end)

for key, gift in ipairs({ "bolts", "power", "blast" }) do
  keys[tostring(key)] = function()
    if progress.gems < progress.price or progress.ending then return end
    progress.gems, progress.price = progress.gems - progress.price, progress.price * 7 // 5
    progress[gift] = progress[gift] + 1
    hero.health = math.min(hero.health + 15, STATS[HERO].health)
  end
end

-- 8. The score

local WHITE, GOLD, BAND = 0xffffff, 0xffd866, { color = 0x181c20, alpha = 0.7 }
local style, note, noteEnd = {}, "W A S D run     the mouse aims     a click blasts", 6 * 60
local ENDINGS = { won = "Dawn breaks, and the horde burns", lost = "The horde has you" }

-- Writes a line on a dark band. Its place and its size are shares of the window.
local function write(text, across, down, size, color)
  style.size, style.align, style.color = math.max(size * w.height, 8), "centre", color
  local x, y, width, height = across * w.width, down * w.height, draw.measure(text, style)
  draw.rectangle(x - (width + height) / 2, y, width + height, height, BAND)
  draw.text(text, x, y, style)
end

local function meter(name, down, share, color)
  local x, y, width, height = 0.02 * w.width, down * w.height, 0.2 * w.width, 0.022 * w.height
  draw.rectangle(x - 2, y - 2, width + 4, height + 4, BAND)
  draw.rectangle(x, y, width * math.min(share, 1), height, color)
  style.size, style.align, style.color = math.max(1.1 * height, 6), "left", WHITE
  draw.text(name, x + width + height / 2, y - height / 6, style)
end

table.insert(layers, function()
  local left = math.max(NIGHT - progress.tick, 0) // 60
  meter("health", 0.03, hero.health / STATS[HERO].health, 0xe84838)
  meter("blast", 0.065, (progress.tick - progress.blastTick) / BLAST_TICKS, fire.color)
  meter("gift", 0.1, progress.gems / progress.price, gems.color)
  write(progress.score, 0.92, 0.02, 0.05, GOLD)
  if progress.ending then
    write(ENDINGS[progress.ending], 0.5, 0.25, 0.08, GOLD)
    write("R plays again", 0.5, 0.36, 0.04, WHITE)
  else
    write(("dawn in %d:%02d"):format(left // 60, left % 60), 0.5, 0.02, 0.04, WHITE)
    if progress.gems >= progress.price then
      write("1  another bolt      2  stronger bolts      3  a wider blast", 0.5, 0.82, 0.04, GOLD)
    end
  end
  if w.speed == 0 then write("paused", 0.5, 0.45, 0.06, WHITE) end
  if progress.tick < noteEnd then write(note, 0.5, 0.92, 0.03, WHITE) end
end)

-- 9. Saving

local State = require("game.sim.state")

local state = State.new({ units = units, health = columns.health, hurt = columns.hurt,
  flash = columns.flash, world = world, spent = spent, gemX = gems.x, gemZ = gems.z,
  gemWorth = gems.mask, progress = progress })
local start = state:save()

local function say(text) note, noteEnd = text, progress.tick + 3 * 60 end

local function load()
  local file <close> = assert(io.open("horde.save", "rb"))
  state:restore(file:read("a"))
end

function keys.f5()
  local saved, problem = State.write("horde.save", state:save())
  say(saved and "saved" or problem)
end

function keys.f9()
  local loaded, problem = pcall(load)
  say(loaded and "loaded" or problem)
end

function keys.r()
  if progress.ending then state:restore(start) end
  say("F5 saves, F9 loads, and P pauses")
end

function keys.p() w.speed = 1 - w.speed end

game.state, game.progress, game.unit = state, progress, unit -- for a spec to look at

w:run(game)
