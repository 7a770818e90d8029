-- Arguments that a public function will often accept, so that the fuzzer gets past its checks. A
-- recipe gets the object whose method it is. A function with no recipe is given none.
local K = require("game.shared")
local U = require("game.sim.units")
local buffer = require("game.sim.buffer")
local core = require("game.sim.core")
local kernel = require("game.sim.kernel")
local pool = require("spec.fuzz.pool")
local simMath = require("game.sim.math")
local view = require("game.sim.view")
local wild = require("spec.fuzz.wild")

local random = math.random
local R = {}

-- `obtain(kind)` gives an object of that kind, and `scratch` is a file to write. The session sets
-- both. `most` is the largest costly number that a call may get: see wild.lua.
local recipes = { of = R, obtain = nil, scratch = nil, most = {
  ["buffer.create"] = 1 << 16, ["view.new"] = 1 << 14, ["kernel.list"] = 1 << 14,
  ["kernel:run"] = 20000, ["units.new"] = 300, ["store.new"] = 5000, ["world.new"] = 5000,
  ["battle.new"] = 2, ["gpu.buffer"] = 1 << 16, ["gpu.canvas"] = 40, ["gpu.program:run"] = 40,
} }

-- The call that makes each kind of object.
recipes.makers = {
  buffer = "buffer.create", view = "view.new", list = "kernel.list", kernel = "kernel.new",
  units = "units.new", columnDef = "store.columnDef", store = "store.new", values = "store:column",
  world = "world.new", chunk = "world:spawnMany", walk = "world:query", grid = "grid.new",
  battle = "battle.new", ["gpu.buffer"] = "gpu.buffer", ["gpu.program"] = "gpu.compile",
  ["gpu.canvas"] = "gpu.canvas", crowd = "crowd.new", ["function"] = "world:each",
}

local function a(kind) return recipes.obtain(kind) end
local function oneOf(...) return (select(random(select("#", ...)), ...)) end
local function maybe(value) return oneOf(value, nil) end
local function below(limit) return random(0, math.max(limit - 1, 0)) end
local function number() return oneOf(random(-3, 9), random() * 20 - 10, random(0, 1), random(0)) end
local function size() return oneOf(below(4), below(70), 64, 64, 257, below(3000)) end
local function aType() return oneOf("i8", "u8", "i16", "u16", "i32", "u32", "i64", "f32", "f64") end
local function text() return ("ab\0\xFF"):rep(below(6)) end
local function listOf(count, make)
  local list = {}
  for index = 1, count do list[index] = make(index) end
  return list
end

local function length(object) -- 0 if it is stale
  local ok, count = pcall(function() return #object end)
  return ok and count or 0
end

local function range(limit)
  local first = oneOf(0, below(limit + 1))
  return first, oneOf(limit - first, below(limit - first + 1))
end

-- Text that `source` returned, perhaps damaged under a checksum that `seal` makes good again.
local function saved(source, own, seal)
  local saving = random(2) == 1 and pool.pick(source) or own
  return seal and random(2) == 1 and seal(wild.damaged(saving)) or saving
end

-- Buffers, views and maths

local function place(bits)
  local b = a("buffer")
  return b, below(buffer.len(b) * (bits or 1))
end

for name in pairs(buffer) do
  R["buffer." .. name] = function()
    local b, offset = place()
    return b, offset, number()
  end
end
R["buffer.create"], R["buffer.fromstring"] = function() return size() * 8 end, text
R["buffer.copy"] = function()
  local to, at = place()
  return to, at, a("buffer"), maybe(below(8)), maybe(below(16))
end
R["buffer.writestring"] = function() return a("buffer"), below(8), text(), maybe(below(8)) end
R["buffer.readbits"] = function()
  local b, offset = place(8)
  return b, offset, below(33), number()
end
R["buffer.writebits"] = R["buffer.readbits"]

R["view.new"] = function() return aType(), size() end
R["view.of"] = function()
  local b, stride = a("buffer"), oneOf(4, 8, 9, 32)
  return b, aType(), below(12), stride, oneOf(64, below(buffer.len(b) // stride))
end
R["view.fill"] = function() return a("view"), number() end
R["view.copy"] = function() return a("view"), a("view") end
for _, kind in ipairs({ "view", "list", "values" }) do
  R[kind .. ":__index"] = function(v) return below(length(v)), number() end
  R[kind .. ":__newindex"] = R[kind .. ":__index"]
end
for name in pairs(simMath) do R["math." .. name] = function() return number(), number() end end

-- Unit tables

local function caste(units) return units.castes[random(#units.castes)] end
local function kindOf(units) return caste(units).kind end

local function castes()
  return listOf(4, function(kind)
    return { kind = kind, blocks = random(3), size = K.CASTES[kind].size }
  end)
end

R["units.new"] = function()
  local odd = listOf(random(3), function(index)
    return { kind = index * 7, blocks = below(70), size = random(9), spacing = maybe(random()) }
  end)
  return { name = random(8) == 1 and "fuzz" or nil, castes = oneOf(castes(), odd) }
end
R["units.write"] = function(units)
  return below(units.capacity), number(), 0, number(), number(), kindOf(units), below(6), 0.5, 0.5
end
R["units.read"] = function(units) return below(units.capacity), below(6) end
R["units.setState"] = R["units.read"]
R["units.clearRange"] = function(units) return range(units.capacity) end
R["units.countLive"] = R["units.clearRange"]
for _, name in ipairs({ "range", "blockSize", "allocBlock", "freeBlocks", "scatter" }) do
  R["units." .. name] = function(units) return kindOf(units), maybe(random(0)) end
end
R["units.freeBlock"] = function(units)
  local kind = kindOf(units)
  return kind, oneOf(units.allocBlock(kind), (units.range(kind)))
end
R["units.restore"] = function(units) return saved("units.snapshot", units.snapshot()) end

-- Kernels. Each takes two views, a number, a list, a buffer and a table.

local BODIES = {
  function(i, to, from, n) to[i] = from[i] * n + i end,
  function(i, to, from, n) to[i] = from[n + i // 2] // n % 7 end,
  function(i, to, from) to[i] = from[from[i]] end,
  function(i, to, from, n) kernel.add(to, from[i] // 1 % 5, n) end,
  function(i, _, from, n, list) if from[i] < n then kernel.append(list, i) end end,
  function(i, to, _, n, _, b) to[i] = buffer.readi16(b, i * n) << n end,
  function(i, _, from, _, _, b) buffer.writef32(b, i * 8 + 1, simMath.sin(from[i])) end,
  function(i, to, from, _, _, _, stats) to[i] = (stats[from[i]] or stats.other) + #stats end,
  function(i, to, from, _, _, b, stats) to[i] = stats == K and buffer.len(b) or from[#from - 1] end,
  function(i, to, from, n) for c = 0, 2 do to[i * 3 + c] = math.max(from[i], n) end end,
  function(i, _, _, n) if U.fields.x[i] < n then U.setState(i, 4) end end,
}

R["kernel.new"] = function() return BODIES[random(#BODIES)] end
R["kernel:explain"] = function()
  local stats = { 2, 0.5, other = number() }
  return a("view"), a("view"), number(), a("list"), a("buffer"),
    oneOf(stats, stats, setmetatable({}, { __index = stats }))
end
R["kernel:run"] = function()
  local to, from, n, list, b, stats = R["kernel:explain"]()
  local first, count = range(math.min(length(to), length(from)) // oneOf(1, 1, 3))
  return first, count, to, from, n, list, b, stats
end
R["kernel.setThreads"] = function() return random(3) end
R["kernel.setMode"] = function() return oneOf("plain", "portable", "best") end
R["kernel.list"] = R["view.new"]
R["kernel.append"] = function() return a("list"), number() end
R["kernel.add"] = function() return a("view"), below(8), number() end

-- Stores and worlds. A component's number says what it holds, and a world's last four are
-- accessories.

local function columnType(id)
  return ({ aType(), { { "x", aType() }, { "z", aType() } }, "value" })[id % 4 + 1]
end

local function valueOf(id)
  return ({ number(), { x = number(), z = maybe(1) }, pool.pick(), true })[id % 4 + 1]
end

R["store.columnDef"] = function()
  local id = below(3)
  return id, columnType(id)
end
R["store.new"] = function()
  local columnDef = require("game.sim.store").columnDef
  local defs = listOf(3, function(index) return columnDef(index - 1, columnType(index - 1)) end)
  return below(9), size() + 1, oneOf(defs, defs, { a("columnDef") })
end
for name in ("column read setComponent clearColumn dropColumn takeColumn destroyColumn")
  :gmatch("%a+") do
  R["store:" .. name] = function(s)
    local id = below(3)
    for _ = 1, below(3) do pcall(s.reserve, s, random(0)) end
    return id, below(#s), valueOf(id)
  end
end
for _, name in ipairs({ "reserve", "addLen", "entityId", "dropRow" }) do
  R["store:" .. name] = function(s) return below(#s) end
end

local function component(w)
  for id = 0, pcall(w.without, w, 7) and -1 or 7 do
    pcall(id < 4 and w.component or w.accessory, w, "c" .. id, columnType(id))
  end
  return below(8)
end

local function values(w)
  local byComponent = {}
  for _ = 0, below(4) do
    local id = component(w)
    byComponent[id] = valueOf(id)
  end
  return byComponent
end

local function entity(w)
  local ok, fresh = pcall(w.spawn, w, values(w))
  return oneOf(ok and fresh, ok and fresh, pool.pick("world:spawn"), pool.pick("function:call"))
end

R["world.new"] = function() return maybe({ capacity = size() + 1 }) end
R["world:component"] = function(w) return "d" .. below(999), columnType(component(w)) end
R["world:accessory"] = R["world:component"]
R["world:spawn"], R["world:without"] = values, component
R["world:spawnMany"] = function(w) return oneOf(below(9), size()), values(w) end
for _, name in ipairs({ "delete", "alive", "has", "get", "set", "remove" }) do
  R["world:" .. name] = function(w)
    local id = component(w)
    return entity(w), id, name == "get" and maybe({}) or name ~= "get" and valueOf(id) or nil
  end
end
R["world:deleteMany"] = function(w)
  return oneOf({ entity(w), entity(w) }, pool.pick("chunk:entities"), a("list"))
end
R["world:query"] = function(w)
  return table.unpack(listOf(below(3), function()
    local id = component(w)
    return oneOf(id, id, w:without(id))
  end))
end
R["world:each"], R["world:count"] = R["world:query"], R["world:query"]
R["world:restore"] = function(w)
  return saved("world:snapshot", w:snapshot(), function(bytes)
    return bytes:sub(1, 8) .. string.pack("<i8", core.hash.of(bytes:sub(17))) .. bytes:sub(17)
  end)
end
for _, name in ipairs({ "column", "has", "presence" }) do
  R["chunk:" .. name] = function() return below(8) end
end

-- The functions that calls return are iterators. The session notes the state that came with each.
recipes.states = setmetatable({}, { __mode = "k" })
R["function:call"] = function(iterator) return recipes.states[iterator], below(9) - 1 end

-- Grids

local function coordinates(count)
  if random(3) == 1 then return a("view") end
  local v, spread = view.new(oneOf("f32", "f64", "i16"), count), oneOf(0, 3, 30, 1e4, 1e9, 1e38)
  for k = 0, count - 1 do v[k] = (random() - 0.5) * spread end
  if count > 0 and random(3) == 1 then v[below(count)] = oneOf(0 / 0, 1 / 0, -1e308, 1e308) end
  return v
end

-- A recipe of the points, a length, and then what `rest` gives for that many slots.
local function onPoints(rest)
  return function()
    local slots = random(100) == 1 and 5000 or oneOf(below(20), 64, below(400))
    local x, z = coordinates(slots), coordinates(slots)
    local first, count = range(math.min(length(x), length(z), slots))
    local extent = oneOf(random() * 9, 0, 1e9, coordinates(slots))
    return x, z, first, count, rest(first + count, extent)
  end
end

local function output(type, count) return oneOf(view.new(type, count), a("view"), a("list")) end
local function options(count, key, value)
  return maybe({ mask = maybe(coordinates(count)), outsiders = maybe(true), [key] = value })
end

R["grid.new"] = function() return oneOf(1, 2.5, 40, 1e-30, 1e30, random()) end
R["grid:build"] = onPoints(function(n, extent) return maybe(coordinates(n)), maybe(extent) end)
R["grid:nearest"] = onPoints(function(n, extent)
  return extent, output("i32", n), options(n, "add")
end)
R["grid:separation"] = onPoints(function(n, extent)
  return extent, output("f32", n), view.new("f64", n), options(n, "add", maybe(true))
end)
R["grid:within"] = onPoints(function(n, extent)
  return extent, output("i32", size()), options(n, "askers", maybe(output("i32", size())))
end)

-- Battles

local function army(name)
  return { caste = name, groups = 1, x = below(9), z = below(9), width = maybe(9), depth = maybe(9),
    rows = maybe(1), jitter = maybe(2), sway = maybe(2), heading = maybe(1), order = maybe("hold") }
end

R["battle.new"] = function()
  local scenario = {
    name = maybe("fuzz"), field = { width = 99, depth = 99 }, endless = maybe(1),
    armies = { army("soldier"), army("skitter"), maybe(army("titan")) },
    waves = { { time = oneOf(0, 0.1), armies = { army(oneOf("brute", "soldier")) } } },
    tuning = { soldier = { health = 1, speed = 9, sight = 9, radius = 1 }, acid = { minRange = 0 },
      volley = { minRange = 0, reload = 0.5, burnChance = 1 }, morale = { dread = 1 } },
  }
  local units = oneOf(U.new({ castes = castes() }), a("units"))
  return { scenario = scenario, seed = maybe(random(0)), scale = maybe(1), units = units }
end
R["battle:step"] = function() return maybe({}) end
R["battle:order"] = function(battle)
  local order = oneOf({ kind = "hold" }, { kind = "attack", target = maybe(below(500)) },
    { kind = "move", x = below(40), z = -below(40), heading = maybe(1) })
  order.regiment, order.tick = 0, maybe(battle.tick + below(3))
  return order
end

local SAVE_HEADER = "<c12I4I4I4I4I4i8"

local function sealSave(bytes)
  if #bytes < SAVE_HEADER:packsize() then return bytes end
  local header, sections = { SAVE_HEADER:unpack(bytes) }, {}
  local at = header[8]
  for index = 1, 5 do
    sections[index], at = bytes:sub(at, at + header[index + 1] - 1), at + header[index + 1]
  end
  header[7] = core.hash.of(table.unpack(sections))
  return SAVE_HEADER:pack(table.unpack(header)) .. bytes:sub(header[8])
end

R["battle:restore"] = function(battle)
  local ok, own = pcall(battle.save, battle)
  return saved("battle:save", ok and own or "", sealSave)
end
R["battle.load"] = function() return R["battle:restore"](a("battle") or {}) end

-- The GPU. No loop in the shader, so that no damage to it can make it endless.

local SHADER = [[
layout(local_size_x = 4) in;
layout(std430) buffer Data { float data[]; };
uniform vec2 shift; uniform int pick; uniform bool on;
void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (on && i < data.length()) data[i] += shift[pick & 1];
}]]

local function memory() return oneOf(a("buffer"), a("view"), view.new(aType(), 1)) end
local function triple() return { random(), random(), random() } end
local function mesh()
  local vertices = listOf(3, triple)
  vertices[1].gait, vertices[2].strike, vertices[3].color = triple(), triple(), maybe(triple())
  return { vertices = vertices, indices = maybe({ 1, 2, 3, 3, 2, 1 }), color = maybe(triple()) }
end

R["gpu.buffer"] = function()
  return oneOf(nil, nil, "fuzz", K.UNIT_BUFFER), size() * 8 + 8, maybe(4)
end
R["gpu.buffer:upload"] = function() return oneOf(memory(), text()), maybe(below(9)) end
R["gpu.buffer:download"] = function() return maybe(memory()), maybe(below(9)) end
R["gpu.buffer:bind"] = function() return maybe(below(8)) end
R["gpu.buffer:__index"] = function() return oneOf("id", "size", "stride") end
R["gpu.compile"] = function() return SHADER, maybe("fuzz") end
R["gpu.load"] = function()
  require("spec.support.helpers").writeFile(recipes.scratch, SHADER)
  return recipes.scratch
end
R["gpu.program:run"] = function()
  local data = a("gpu.buffer")
  return oneOf(below(99), { 4, 2, 1 }),
    { Data = oneOf(data, { data, 0, 4 }), shift = { 1, 2 }, pick = below(9), on = true }
end
R["gpu.canvas"] = function() return random(24), random(24), maybe(true) end
R["gpu.canvas:render"] = function()
  return function() wild.intrude(true) end, maybe(triple())
end
R["gpu.canvas:save"] = function() return recipes.scratch end
R["crowd.new"] = function() return a("units") end
R["crowd:setMesh"] = function() return oneOf(1, 2, 7), mesh(), maybe(mesh()), maybe(mesh()) end
R["crowd:draw"] = function()
  local camera = oneOf({ matrix = listOf(16, function() return random() end) },
    { eye = { 9, 9, 9 }, target = maybe(triple()), up = maybe(triple()), fov = maybe(1),
      near = maybe(0.1), far = maybe(99) })
  return camera, maybe({ light = maybe({ 1, 2, 1 }), shadows = maybe(false), detail = maybe(2) })
end

return recipes
