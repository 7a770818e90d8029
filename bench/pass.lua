-- Times one of bench/passes/. Prints nanoseconds per unit, and a checksum of all its arrays.
--
--   lua5.4 bench/pass.lua NAME best|portable|plain|explain
--   luajit bench/pass.lua NAME tuned|same
--
-- `tuned` is the pass's peer in bench/peers/, and `same` is its own source on FFI arrays.

--- Given a maker of arrays, their length and a seeded `random`, it gives the function for one unit
--- and the data that its tuned peer needs.
---@alias bench.Pass fun(array: function, N: integer, random: fun(): number): function, table

--- Given that length and that data, it gives the function for all the units.
---@alias bench.Peer fun(N: integer, ...): fun(dt: number)

local name, mode = ...
local N, TICKS, DT = 10240, mode == "plain" and 1 or 10, 1 / 60
local isJit = rawget(_G, "jit") ~= nil

local C_TYPES, arrays = { f32 = "float[?]", i32 = "int32_t[?]", u8 = "uint8_t[?]" }, {}
local function array(type, count)
  local values = isJit and require("ffi").new(C_TYPES[type], count)
    or require("game.sim.view").new(type, count)
  arrays[#arrays + 1] = { values = values, count = count }
  return values
end

local seed = 1
local function random()
  seed = seed * 16807 % 2147483647
  return seed / 2147483647
end

local step, data = dofile("bench/passes/" .. name .. ".lua")(array, N, random)
local function pass(dt)
  for i = 0, N - 1 do step(i, dt) end
end
if mode == "tuned" then
  pass = dofile("bench/peers/" .. name .. ".lua")(N, rawget(_G, "unpack")(data))
elseif not isJit and mode ~= "plain" then
  local kernel = require("game.sim.kernel")
  local k = kernel.new(step)
  if mode == "explain" then return io.write(k:explain(DT)) end
  kernel.setMode(mode)
  function pass(dt) k:run(0, N, dt) end
end

local best = math.huge
for _ = 1, 6 do
  local start = os.clock()
  for _ = 1, TICKS do pass(DT) end
  best = math.min(best, os.clock() - start)
end

-- The weights make it matter where a value stands. bench/peers/pass.h has the same sum.
local sum = 0
for _, made in ipairs(arrays) do
  for i = 0, made.count - 1 do sum = sum + made.values[i] * (1 + i % 7) end
end
print(string.format("%.3f %.12g", best / TICKS / N * 1e9, sum))
