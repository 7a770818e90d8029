-- Runs a generated function as a plain Lua loop and as a kernel, on each instruction set and on one
-- thread and several, and compares every byte and the index of a fault.

local buffer = require("game.sim.buffer")
local generate = require("spec.support.generator")
local kernel = require("game.sim.kernel")
local view = require("game.sim.view")

local N = 1600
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
local START = { buffer.tostring(written), buffer.tostring(records) }

local listed = buffer.create(8 * 20000)
local function bytesOf(list, type)
  view.copy(view.of(listed, type, 0, 8, #list), list)
  return buffer.readstring(listed, 0, 8 * #list)
end

-- The bytes that `run` leaves, or the index that it faults at.
local function outcome(run)
  buffer.writestring(written, 0, START[1])
  buffer.writestring(records, 0, START[2])
  env.listF:clear()
  env.listI:clear()
  local ok, problem = pcall(run)
  if not ok then
    return "fault at " .. (problem:match("%(at index (%d+)%)$") or problem), problem
  end
  return buffer.tostring(written) .. buffer.tostring(records) .. bytesOf(env.listF, "f64")
    .. bytesOf(env.listI, "i64")
end

local function difference(expected, actual)
  if expected:find("^fault at") or actual:find("^fault at") then return "the outcome" end
  local at = 1
  while expected:byte(at) == actual:byte(at) do at = at + 1 end
  return "byte " .. at - 1
end

local function compare(fn, k, first, count, ...)
  local arguments = table.pack(...)
  local expected, plainProblem = outcome(function()
    for i = first, first + count - 1 do
      local ok, problem = pcall(fn, i, table.unpack(arguments))
      if not ok then error(("%s (at index %d)"):format(problem, i), 0) end
    end
  end)
  for _, setting in ipairs({ { "portable", 1 }, { "best", 1 }, count > 500 and { "best", 3 } or nil,
    count > 500 and { "portable", 2 } or nil }) do
    kernel.setMode(setting[1])
    kernel.setThreads(setting[2])
    local actual, problem = outcome(function() k:run(first, count, table.unpack(arguments)) end)
    if actual ~= expected then
      return ("%s differs on %s with %d threads, over (%d, %d)\nplain: %s\nkernel: %s"):format(
        difference(expected, actual), setting[1], setting[2], first, count, plainProblem, problem)
    end
  end
  return nil, plainProblem ~= nil
end

-- Gives nil and whether a run faulted, or a report with the seed and the source.
return function(seed)
  local source = generate(seed)
  local chunk = assert(load(source, "=generated", "t", env))
  local fn = chunk(math.random() < 0.5 and 0.25 or 3, math.random(1, 9), math.random() < 0.5)
  local k, faulted, failure = kernel.new(fn), false, nil
  for round = 1, math.random() < 0.25 and 2 or 1 do
    local count = math.random() < 0.1 and math.random(600, 1400) or math.random(1, 200)
    -- The second round finds other numbers, and sometimes other types, where the first left off.
    if round == 2 then env.SPEED[2], env.T.nested.x = math.random(9), math.random() end
    failure, faulted = compare(fn, k, math.random(0, 1) * math.random(0, N - count), count,
      ({ 1 / 60, 2.0, 1 })[math.random(3)], math.random(0, 4), math.random() < 0.5,
      { scale = math.random() })
    env.SPEED[2], env.T.nested.x = 4, 0.75
    if failure then break end
  end
  kernel.setMode("best")
  kernel.setThreads(1)
  return failure and ("seed %d: %s\n%s"):format(seed, failure, source), faulted
end
