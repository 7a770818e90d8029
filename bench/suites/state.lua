-- What a state's hash, save and restore cost, against XXH3 and a copy of as many bytes.

local State = require("game.sim.state")
local U = require("game.sim.units")
local World = require("game.sim.world")
local buffer = require("game.sim.buffer")
local measure = require("bench.measure")
local view = require("game.sim.view")
local xxh3 = require("game.sim.core").hash.of

local TYPES = { "f32", "f32", "i32", "u8", "u16" }

-- A unit table, 35 columns, a world and a little plain data: 1.4 MB at scale 1.
local function newGame(scale)
  local units = U.new({ castes = { { kind = 1, blocks = 100 * scale, size = 100 } } })
  local w = World.new({ capacity = 400 * scale })
  local Place = w:component("Place", { { "x", "f32" }, { "y", "f32" }, { "z", "f32" } })
  w:spawnMany(300 * scale, { [Place] = { x = 1 }, [w:component("Life", "f32")] = 2 })
  local orders = {}
  for k = 1, 8 do orders[k] = { tick = k, kind = "move", x = k / 3, z = 0.5 } end
  local parts = { units = units, world = w, progress = { tick = 7, deaths = 0, orders = orders } }
  for k = 1, 35 do parts["column" .. k] = view.new(TYPES[k % 5 + 1], units.capacity, k) end
  return State.new(parts)
end

local function repeated(count, call)
  return measure.timed(count, function()
    for _ = 1, count do call() end
  end)
end

for _, scale in ipairs({ 1, 100 }) do
  local s = newGame(scale)
  local text = s:save()
  local bytes, count = buffer.fromstring(text), math.max(30 // scale, 1)
  local rounds = measure.inTurn({
    xxh3 = repeated(count, function() xxh3(bytes) end),
    hash = repeated(count, function() s:hash() end),
    copy = repeated(count, function() buffer.tostring(bytes) end),
    save = repeated(count, function() s:save() end),
    restore = repeated(count, function() s:restore(text) end),
  }, scale == 1 and 101 or 9)
  local function report(name, ...)
    measure.report(("%.1f MB: %s"):format(#text / 1e6, name), ...)
  end
  report("hash", rounds.time("hash") / 1000, "us")
  report("  against XXH3 over as many bytes", rounds.ratio("hash", "xxh3"), "x", { most = 1.3 })
  report("save", rounds.time("save") / 1000, "us")
  report("  against making a string of as many bytes", rounds.ratio("save", "copy"), "x")
  report("restore", rounds.time("restore") / 1000, "us")
  report("memory that a save takes, for each of its bytes",
    measure.garbage(function() s:save() end) / #text, "bytes", { most = 1.01 })
end

local RECORDS, data = 10000, {}
for k = 1, RECORDS do data[k] = { name = "unit" .. k, x = k / 3, z = 0.5, alive = true } end
local s = State.new({ data = data })
local text = s:save()
local rounds = measure.inTurn({
  hash = repeated(5, function() s:hash() end),
  restore = repeated(5, function() s:restore(text) end),
})
measure.report("plain data: hash, for a table of four fields", rounds.time("hash") / RECORDS, "ns")
measure.report("plain data: restore, for the same", rounds.time("restore") / RECORDS, "ns")
