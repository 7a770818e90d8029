-- The globals of a generated function: its memory, its tables, and the classes and helpers that it
-- calls.

local buffer = require("game.sim.buffer")
local grid = require("game.sim.grid")
local kernel = require("game.sim.kernel")
local view = require("game.sim.view")

local N = 3300
local FLOATS = {
  0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 0 / 0, math.huge, -math.huge, 1e300, -1e-310, 2 ^ 53,
  2 ^ 53 + 2, 2 ^ 63, -2 ^ 63, 2 ^ 51, 2 ^ 31, 1e15 + 0.5, 1e6,
}
local INTS = {
  0, 1, -1, 2, 3, 64, -64, 63, math.maxinteger, math.mininteger, math.maxinteger - 1,
  (1 << 53) + 1, -(1 << 53) - 1, 1 << 53, 1 << 50, (1 << 51) - 1, 1 << 32, -0x80000000,
}

local function filled(type, count, make)
  local v = view.new(type, count)
  for k = 0, count - 1 do v[k] = make() end
  return v
end

local function oneOf(list, otherwise)
  return function() return math.random() < 0.4 and list[math.random(#list)] or otherwise() end
end

math.randomseed(1)
local anyFloat = oneOf(FLOATS, function() return (math.random() - 0.5) * 10 ^ math.random(-2,
  4) end)
local anyInt = oneOf(INTS, function() return math.random(0) // (1 << math.random(0, 62)) end)

-- All that a kernel writes lies in one buffer, so that one string is its whole result.
local written = buffer.create(N * (64 + 64 + 4 + 2) + 64)
local records, raw = buffer.create(N * 32), buffer.create(N * 3 + 8)
local function reach(row, x) return row.range * x end

local env = setmetatable({
  N = N, M = require("game.sim.math"), buffer = buffer, kernel = kernel, raw = raw,
  f64 = filled("f64", N + 1, anyFloat), f32 = filled("f32", N, anyFloat),
  i64 = filled("i64", 2 * N, anyInt), i32 = filled("i32", N, anyInt),
  i16 = filled("i16", N, anyInt),
  u8 = filled("u8", N, function() return math.random(0, 255) end),
  kind = filled("u8", N, function() return math.random(4) end),
  tame = filled("f32", N, function() return math.random(-16, 16) / 4 end),
  slots = filled("f32", N, function() return math.random(0, N - 1) end),
  outF = view.of(written, "f64", 0, 8, N * 8), outI = view.of(written, "i64", N * 64, 8, N * 8),
  out32 = view.of(written, "f32", N * 128, 4, N), out16 = view.of(written, "i16", N * 132, 2, N),
  sumF = view.of(written, "f32", N * 134, 4, 5), sumI = view.of(written, "i32", N * 134 + 32, 4, 3),
  sumAlias = view.of(written, "u8", N * 134 + 32, 3, 4),
  records = records, ra = view.of(records, "f32", 0, 32, N), rb = view.of(records, "i32", 4, 32, N),
  rc = view.of(records, "f64", 8, 32, N), alias = view.of(records, "u16", 3, 32, N),
  rg = view.of(records, "f32", 28, 32, N),
  listF = kernel.list("f32", 20000), listI = kernel.list("i64", 3000),
  T = { nested = { x = 0.75 } }, LIST = { 3, 0.5, -1 }, SPEED = { 1.5, 4, 2.25, 1 },
  BONUS = { [0] = 2, [2] = 0.5, [3] = false, [4] = -7 }, NAMES = { "walk", "run", "walk", "flee" },
  SPARSE = { [-1] = 4, [0.5] = 1.5, [1 << 53] = 9, [math.maxinteger] = 2, [math.huge] = 8 },
  GRID = { { 1, 2, 3 }, { [0] = 0.5, [4] = 4 }, {} }, BY_NAME = { walk = 1, run = 2.5 },
  LONG = {}, LONG40 = {},
  ACTIONS = { [0] = math.abs, function(x) return x > 1 and x - 1 or 0 end },
  STATS = {
    { range = 1.5, name = "walk", flies = false, list = { 1 }, reach = reach },
    { range = 2, name = "run", armour = 3, flies = true, list = {}, reach = reach },
    { range = 0.25, name = "run", armour = 0.5, flies = false, list = { 2, 0.5 }, reach = reach },
    { range = -8.0, name = "flee", flies = true, list = { 4, 5, 6 },
      reach = function() return 1 end },
  },
}, { __index = _G })
for k = 1, 256 do env.LONG[k] = k % 3 == 0 and k or k / 7 end
for k = 1, 40 do env.LONG40[k] = k / 4 end
for _, b in ipairs({ written, records, raw }) do
  for offset = 0, buffer.len(b) - 1 do buffer.writeu8(b, offset, math.random(0, 255)) end
end

env.px = filled("f32", N, function() return math.random() * 60 end)
env.pz = filled("f32", N, function() return math.random() * 60 end)
env.town, env.few = grid.new(2), filled("f32", 3, math.random)
env.town:build(env.px, env.pz, 0, N)
env.record = view.records({ a = env.ra, c = env.rc, g = env.rg })

local Vec = {}
Vec.__index = Vec
setmetatable(Vec, {
  __call = function(class, x, z) return setmetatable({ x = x, z = z }, class) end,
})
function Vec.__add(a, b) return Vec(a.x + b.x, a.z + b.z) end
function Vec.__sub(a, n) return Vec(a.x - n, a.z) end
function Vec.__unm(a) return Vec(-a.x, -a.z) end
function Vec.__eq(a, b) return a.x == b.x end
function Vec.__lt(a, b) return a.x < b.x end
function Vec.__le(a, b) return a.z <= b.z and 0 or nil end
function Vec.__len(a) return math.abs(a.x) end
function Vec.__tostring(a) return "(" .. a.x .. ", " .. a.z .. ")" end
function Vec:dot(b) return self.x * b.x + self.z * b.z end

function Vec.__mul(a, b)
  if type(a) == "number" then return Vec(a * b.x, b.z) end
  return Vec(a.x * b, a.z * b)
end

function Vec:scale(by)
  self.x, self.z = self.x * by, self.z + 1
  return self
end

env.Vec, env.UP, env.WINDS = Vec, Vec(0, 1), { Vec(1, 0.5), Vec(-2, 0), Vec(0.25, 3), Vec(0, 1) }
env.SQUARES = setmetatable({ [4] = 0.5 }, { __index = function(_, n) return n * n end })
env.DEFAULTS = setmetatable({ 7 }, { __index = { [0] = 1, 2, 3, 4.5, 5, 6 } })
env.Scaler = setmetatable({ by = 1.5 }, { __call = function(self, n) return self.by * n end })
env.Doubling = {
  __index = function() return 0.25 end, __newindex = function(t, key, n) rawset(t, key, 2 * n) end,
}

function env.twice(n) return n + n end
function env.adder(by) return function(n) return n + by end end
function env.power(x, n) return n == 0 and 1 or x * env.power(x, n - 1) end
function env.halves(limit, n) if n < limit then return n + 1, n / 2 end end

function env.sum(...)
  local total = 0
  for place = 1, select("#", ...) do total = total + select(place, ...) end
  return total
end

function env.some(count, a, b)
  if count == 1 then return a elseif count == 2 then return a, b end
end

function env.range(first, last)
  local n = first - 1
  return function()
    n = n + 1
    if n <= last then return n end
  end
end

local printed = {}
function env.print(...)
  for place = 1, select("#", ...) do printed[#printed + 1] = tostring((select(place, ...))) end
  printed[#printed + 1] = "\n"
end

local scenery = { env = env, N = N, written = written, records = records }

-- What has been printed since the last call. No sign of a NaN is promised.
function scenery.printed()
  local text = table.concat(printed, "\t"):gsub("%-nan", "nan")
  printed = {}
  return text
end

-- Gives the tables what a first run finds, or other numbers, types, flags and lengths.
function scenery.arrange(changed)
  local function either(usual, ...) return changed and select(math.random(2), ...) or usual end
  env.SPEED[2], env.T.nested.x = either(4, 9, 0.5), either(0.75, 2, -0.25)
  env.T.on = changed and math.random(2) == 1
  env.STATS[1].flies, env.STATS[3].range = changed and math.random(2) == 1, either(0.25, 1 << 40, 3)
  env.BLASTS, env.IDS = {}, {}
  for k = 1, changed and math.random(0, 5) or 2 do env.BLASTS[k] = Vec(k / 2, either(k, 0.5, k)) end
  for k = 1, changed and math.random(0, 4) or 3 do env.IDS[k] = either(k * 3, k, 1.5) end
end

return scenery
