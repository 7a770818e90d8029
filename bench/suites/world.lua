-- What a world's systems, spawns, deletes and accessories cost, at 10,000 and 1,000,000 entities,
-- and what a small chunk costs. ONLY=chunks in the environment measures that alone.

local World = require("game.sim.world")
local clock = require("game.sim.clock")
local kernel = require("game.sim.kernel")
local measure = require("bench.measure")
local view = require("game.sim.view")

local XZ = { { "x", "f32" }, { "z", "f32" } }
local DT = 1 / 60
local WORK = 1000000 -- entities that one sample handles, at either size
local ROUNDS = 7

-- A world with `registered` components, of which an entity has the last two.
local function newScene(size, registered)
  local w = World.new({ capacity = size })
  local scene = { w = w, Burning = w:accessory("Burning", "f32"), ids = {} }
  for k = 4, registered do w:component("Other" .. k, XZ) end
  scene.Position, scene.Velocity = w:component("Position", XZ), w:component("Velocity", XZ)
  scene.values = { [scene.Position] = { x = 1.5, z = 2.5 }, [scene.Velocity] = { x = 3, z = 4 } }

  function scene.empty()
    local lists = {}
    for chunk in w:query() do lists[#lists + 1] = chunk:entities() end
    for _, entities in ipairs(lists) do w:deleteMany(entities) end
  end

  local blank = w:snapshot()
  function scene.fill()
    w:restore(blank) -- so that slots and rows are in one order again
    local entities = assert(w:spawnMany(size, scene.values)):entities()
    for row = 0, size - 1 do scene.ids[row + 1] = entities[row] end
  end

  return scene
end

-- A peer that times `body` per entity. `before` runs ahead of each pass, off the clock.
local function passes(size, before, body)
  return function()
    local total = 0
    collectgarbage()
    for _ = 1, WORK // size do
      before()
      local start = clock.now()
      body()
      total = total + clock.now() - start
    end
    return total / WORK * 1e9
  end
end

local function nothing() end

local move = kernel.new(function(i, x, z, vx, vz, dt)
  x[i] = x[i] + vx[i] * dt
  z[i] = z[i] + vz[i] * dt
end)

local function systems(size, report)
  local scene = newScene(size, 4)
  local w, Position, Velocity = scene.w, scene.Position, scene.Velocity
  scene.fill()
  local function system()
    for chunk in w:query(Position, Velocity) do
      local p, v = chunk:column(Position), chunk:column(Velocity)
      move:run(0, #chunk, p.x, p.z, v.x, v.z, DT)
    end
  end
  local arrays = { {}, {}, {}, {} }
  for field, array in ipairs(arrays) do
    for i = 1, size do array[i] = field + 0.5 end
  end
  local function loop()
    local x, z, vx, vz = table.unpack(arrays)
    local dt = DT
    for i = 1, size do
      x[i] = x[i] + vx[i] * dt
      z[i] = z[i] + vz[i] * dt
    end
  end
  system()
  local rounds = measure.inTurn({
    kernel = passes(size, nothing, system),
    loop = passes(size, nothing, loop),
  }, 15)
  report("position += velocity * dt, per entity", rounds.time("kernel"), "ns")
  report("  against a Lua loop over arrays", rounds.ratio("loop", "kernel"), "x", { least = 20 })
  report("garbage of a steady query loop", measure.garbage(function()
    for _ = 1, 10 do system() end
  end), "bytes", { most = 0 })
end

local function spawns(size, report)
  local function spawner(scene)
    return passes(size, scene.empty, function()
      local w, values = scene.w, scene.values
      for _ = 1, size do w:spawn(values) end
    end)
  end
  local few, many = newScene(size, 4), newScene(size, 250)
  local Position, Velocity, kept = few.Position, few.Velocity, nil

  -- The least that an entity system in Lua can do: it has no index, and knows its one archetype.
  local count, ids, xs, zs, vxs, vzs = 0, {}, {}, {}, {}, {} -- luacheck: ignore 241
  local function emptyArrays() count = 0 end
  local function append(values)
    local p, v, row = values[Position], values[Velocity], count + 1
    count, ids[row], xs[row], zs[row], vxs[row], vzs[row] = row, row, p.x, p.z, v.x, v.z
    return row
  end

  local rounds = measure.inTurn({
    few = spawner(few),
    many = spawner(many),
    arrays = passes(size, emptyArrays, function()
      local values = few.values
      for _ = 1, size do append(values) end
    end),
    fresh = passes(size, few.empty, function()
      local w, x, z = few.w, 1.5, 2.5
      local P, V = Position, Velocity
      for _ = 1, size do w:spawn({ [P] = { x = x, z = z }, [V] = { x = x, z = z } }) end
    end),
    tables = passes(size, function() kept = {} end, function()
      local list, x, z = kept, 1.5, 2.5
      local P, V = Position, Velocity
      for i = 1, size do list[i] = { [P] = { x = x, z = z }, [V] = { x = x, z = z } } end
    end),
  }, ROUNDS)
  report("spawn from one reused table", rounds.time("few"), "ns")
  report("  against copying that table into Lua arrays", rounds.ratio("few", "arrays"), "x")
  report("  250 components registered against 4", rounds.ratio("many", "few"), "x",
    { least = 0.9, most = 1.1 })
  report("spawn from three new tables", rounds.time("fresh"), "ns")
  report("  against keeping those tables in a list", rounds.ratio("fresh", "tables"), "x")
end

local function calls(size, report)
  local scene = newScene(size, 4)
  local w, ids, Burning = scene.w, scene.ids, scene.Burning
  local list, half = view.new("i64", size), view.new("i64", size // 2)
  local Frozen, Heat = w:component("Frozen"), w:component("Heat", "f32")

  local function fillList()
    scene.fill()
    for i = 1, size do list[i - 1] = ids[i] end
    for i = 1, #half do half[i - 1] = ids[2 * i] end
  end
  local function freeze()
    fillList()
    w:setMany(list, Frozen)
  end

  local function set()
    for i = 1, size do w:set(ids[i], Burning, 3) end
  end
  local function delete()
    for i = 1, size do w:delete(ids[i]) end
  end

  local peers = {
    { "bulk spawn", scene.empty, function() w:spawnMany(size, scene.values) end, 1 },
    { "delete", scene.fill, delete, 5 },
    { "set an accessory", scene.fill, set, 5 },
    { "remove an accessory", function()
      scene.fill()
      set()
    end, function()
      for i = 1, size do w:remove(ids[i], Burning) end
    end, 5 },
    { "set a tag, which moves", scene.fill, function()
      for i = 1, size do w:set(ids[i], Frozen) end
    end },
    { "delete a list", fillList, function() w:deleteMany(list) end },
    { "setMany of a tag on a whole chunk", fillList, function() w:setMany(list, Frozen) end, 1 },
    { "setMany of an f32 on every other row", fillList, function() w:setMany(half, Heat, 2) end, 1,
      share = 0.5 },
    { "setMany of a tag, from a Lua array", fillList, function() w:setMany(ids, Frozen) end, 1 },
    { "setMany of an accessory", fillList, function() w:setMany(list, Burning, 3) end, 1 },
    { "removeMany on a whole chunk", freeze, function() w:removeMany(list, Frozen) end, 1 },
    { "removeMany on every other row", freeze, function() w:removeMany(half, Frozen) end, 1,
      share = 0.5 },
    { "delete in shuffled order", function()
      scene.fill()
      for i = size, 2, -1 do
        local j = math.random(i)
        ids[i], ids[j] = ids[j], ids[i]
      end
    end, delete },
  }
  math.randomseed(1)
  for _, peer in ipairs(peers) do
    local name, before, body, most = table.unpack(peer)
    local timed = passes(size, before, body)
    local rounds = measure.inTurn({ call = measure.emptyCall, peer = timed }, 5)
    report(name .. ", in empty C calls", rounds.ratio("peer", "call") / (peer.share or 1), "calls",
      most and { most = most })
  end
end

local function memory(size, report)
  local scene = newScene(size, 4)
  assert(scene.w:spawnMany(0, scene.values))
  report("column memory of an archetype that never had an entity", scene.w:bytes(), "bytes",
    { most = 0 })
  scene.fill()
  local text = scene.w:snapshot()
  local rounds = measure.inTurn({
    snapshot = passes(size, nothing, function() scene.w:snapshot() end),
    restore = passes(size, nothing, function() scene.w:restore(text) end),
  }, 5)
  report("snapshot, per entity", rounds.time("snapshot"), "ns")
  report("restore, per entity", rounds.time("restore"), "ns")
end

-- 256 archetypes of 8 entities. With `churn`, a row comes and goes in each before every walk.
local function chunks(churn)
  local ARCHETYPES, ROWS, WALKS = 256, 8, 100
  local scene, tags, shapes = newScene(64, 4), {}, {}
  local w, Position, Velocity = scene.w, scene.Position, scene.Velocity
  for bit = 0, 7 do tags[bit] = w:component("Tag" .. bit) end
  for mix = 1, ARCHETYPES do
    shapes[mix] = { [Position] = {}, [Velocity] = { x = 3, z = 4 } }
    for bit = 0, 7 do shapes[mix][tags[bit]] = mix >> bit & 1 == 1 or nil end
    assert(w:spawnMany(ROWS, shapes[mix]))
  end
  local function walk(run)
    return function()
      local total = 0
      for _ = 1, WALKS do
        for mix = 1, churn and ARCHETYPES or 0 do w:delete(w:spawn(shapes[mix])) end
        local start = clock.now()
        for chunk in w:query(Position, Velocity) do
          local p, v = chunk:column(Position), chunk:column(Velocity)
          local count, x, z, vx, vz = #chunk, p.x, p.z, v.x, v.z
          if run then move:run(0, count, x, z, vx, vz, DT) end
        end
        total = total + clock.now() - start
      end
      return total / WALKS / ARCHETYPES * 1e9
    end
  end
  local rounds = measure.inTurn({ call = measure.emptyCall, run = walk(true), bare = walk() }, 15)
  local name = churn and "a chunk whose rows have changed" or "a chunk of 8 rows"
  measure.report(name .. ", walked and run", rounds.time("run"), "ns")
  measure.report("  in empty C calls", rounds.ratio("run", "call"), "calls")
  measure.report("  of which the walk and the columns", rounds.ratio("bare", "call"), "calls")
end

chunks(false)
chunks(true)
if os.getenv("ONLY") == "chunks" then return end

for _, size in ipairs({ 10000, 1000000 }) do
  local function report(name, ...)
    measure.report((size == 10000 and "10k: " or "1M: ") .. name, ...)
  end
  for _, part in ipairs({ systems, spawns, calls, memory }) do part(size, report) end
end
