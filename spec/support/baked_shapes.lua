-- Kernels of the shapes for which baked code has ways of its own, and which generated functions
-- seldom have. It bakes them, builds the file with the command in arg[1], and raises unless each
-- leaves the plain loop's bytes, or its error, on every instruction set.

local M = require("game.sim.math")
local buffer = require("game.sim.buffer")
local kernel = require("game.sim.kernel")
local view = require("game.sim.view")

local N = 400
local ODD = { 0.0, -0.0, 0 / 0, math.huge, -math.huge, 1e300, -1e-310, 2 ^ 53, -3.0, 750.0, 1.0 }

local map, odd, packs = view.new("f32", N), view.new("f64", N), view.new("i32", N)
local written = buffer.create(N * 48)
local out, record = view.of(written, "f64", 0, 8, N), {}
local bytes, shorts = view.of(written, "i8", N * 8, 1, N), view.of(written, "u16", N * 10, 2, N)
for k, type in ipairs({ "f32", "f32", "u32", "f32" }) do
  record[k] = view.of(written, type, N * 12 + 4 * k - 4, 20, N)
end
local pair = view.of(written, "f32", N * 32, 4, 2 * N)

math.randomseed(1)
for i = 0, N - 1 do
  map[i], packs[i] = math.random() * 9, math.random(0, N - 41)
  odd[i] = i % 37 < 5 and ODD[math.random(#ODD)] or (math.random() - 0.3) * 4
end
local START = {}
for k = 1, N * 48 do START[k] = string.char(math.random(0, 255)) end

local function inPack(i, size, length, stores)
  if odd[i] < -1 then return end
  local first, best, least = packs[i // size], -1, 99.0
  for j = first, first + length do
    if stores then out[i] = out[i] * 0.5 + map[j] end
    local gap = math.abs(map[j] - map[i])
    if gap < least then best, least = j, gap end
  end
  pair[i] = best + least
end

local function inRows(i, width, slope)
  local column, row = i % width, i // width
  local sum = map[N - 1 - i]
  if column > 0 and row > 0 then sum = sum + map[(row - 1) * width + column - 1] end
  if column < 9 then sum = sum + map[column * 2 + row * slope] end
  out[i] = sum
end

local HASH <const> = 0x61c8864680b583eb
local function corners(i, last)
  local at = math.min(math.floor(map[i] * 50), last)
  out[i] = map[at] + map[at + 1] * 2 + map[at + 20] * 3 + map[at + 21] * 4
  shorts[i] = (at * HASH ~ (at + 1) * HASH ~ (at - 7) * HASH) >> 48
end

local FEW, MANY = { 3, 1, 4, 1, 5, 9 }, { 2, 7, 1, 8, 2, 8, 1, 8, 2, 8, 4, 5, 9 }
local function fields(i)
  local a, b, c, d = record[1], record[2], record[3], record[4]
  if odd[i] > 0 then a[i], c[i] = b[i] * odd[i], c[i] + 1 else d[i] = a[i] + d[i] end
  pair[2 * i], pair[2 * i + 1] = pair[2 * i + 1] - odd[i], pair[2 * i]
  if bytes[i] < 0 then shorts[i] = shorts[i] + bytes[i] end
  bytes[i] = (FEW[shorts[i] & 7] or 0) - (MANY[shorts[i] & 15] or 0)
end

-- GCC 12 has crashed on a load of bytes that only some lanes take.
local flags = view.of(written, "u8", N * 9, 1, N)
local function someBytes(i)
  local signed, unsigned = i, 0
  if odd[i] > 0 then signed, unsigned = bytes[i], flags[i] end
  out[i] = signed * 3 + unsigned * i
end

local function maths(i, which)
  local x, y = odd[i], odd[(i + 1) % N]
  if which == 1 then
    out[i], pair[i], pair[N + i] = M.sin(x), M.tan(x), M.acos(x)
  elseif which == 2 then
    out[i], pair[i], pair[N + i] = M.atan(x, y), M.exp(x), M.log(x)
  else
    out[i], pair[i], pair[N + i] = M.pow(x, y), x % y, x // y
  end
end

-- Each function with the arguments of its runs. The last run of the first four is out of bounds.
local SHAPES = {
  { inPack, { 40, 39 }, { 32, 5 }, { 11, 20 }, { 3, 7 }, { 40, 300 } },
  { inPack, { 40, 39, true }, { 11, 20, true }, { 40, 300, true } },
  { inRows, { 32, 1 }, { 20, 2 }, { 5, 1 }, { 32, 40 } },
  { corners, { 300 }, { N - 22 }, { N - 21 } },
  { fields, {} },
  { someBytes, {} },
  { maths, { 1 }, { 2 }, { 3 } },
}

local function outcomes()
  local all = {}
  for _, shape in ipairs(SHAPES) do
    shape.kernel = shape.kernel or kernel.new(shape[1])
    for run = 2, #shape do
      for _, first in ipairs({ 0, 3 }) do
        buffer.writestring(written, 0, table.concat(START))
        local k = shape.kernel
        local ok, problem = pcall(k.run, k, first, N - first, table.unpack(shape[run]))
        all[#all + 1] = ok and buffer.tostring(written) or assert(problem:match("at index %d+%)$"))
      end
    end
  end
  return all
end

local modes = { "best", kernel.mode(), "portable" }
kernel.setMode("plain")
local expected, stem = outcomes(), os.tmpname()
kernel.setMode("best")
outcomes()
kernel.bake(stem .. ".c")
assert(os.execute(arg[1]:format(stem .. ".c", stem .. ".so")))
assert(package.loadlib(stem .. ".so", "luaopen_" .. stem:match("[^/\\]*$")))()
for _, path in ipairs({ stem, stem .. ".c", stem .. ".so" }) do os.remove(path) end

kernel.setNative("require")
for _, mode in ipairs(modes) do
  kernel.setMode(mode)
  for run, outcome in ipairs(outcomes()) do
    assert(outcome == expected[run], ("run %d differs in mode %s"):format(run, mode))
  end
end
