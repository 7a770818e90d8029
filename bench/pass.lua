-- Times one of bench/passes/, from one source under Lua 5.4 and LuaJIT. Prints nanoseconds per unit
-- and a checksum.
--
--   lua5.4 bench/pass.lua NAME best|portable|plain|explain
--   luajit bench/pass.lua NAME

--- Given a maker of arrays, their length and a seeded `random`, it gives the function for one unit
--- and the arrays that this writes.
---@alias bench.Pass fun(array: function, N: integer, random: fun(): number): function, table

local name, mode = ...
local N, TICKS, DT = 10240, mode == "plain" and 1 or 10, 1 / 60
local isJit = rawget(_G, "jit") ~= nil

local function array(type, count)
  if not isJit then return require("game.sim.view").new(type, count) end
  return require("ffi").new(({ f32 = "float[?]", i32 = "int32_t[?]", u8 = "uint8_t[?]" })[type],
    count)
end

local seed = 1
local function random()
  seed = seed * 16807 % 2147483647
  return seed / 2147483647
end

local step, outputs = dofile("bench/passes/" .. name .. ".lua")(array, N, random)
local function pass()
  for i = 0, N - 1 do step(i, DT) end
end
if not isJit and mode ~= "plain" then
  local kernel = require("game.sim.kernel")
  local k = kernel.new(step)
  if mode == "explain" then return io.write(k:explain(DT)) end
  kernel.setMode(mode)
  function pass() k:run(0, N, DT) end
end

local best = math.huge
for _ = 1, 6 do
  local start = os.clock()
  for _ = 1, TICKS do pass() end
  best = math.min(best, os.clock() - start)
end

local sum = 0
for _, output in ipairs(outputs) do
  for i = 0, N - 1 do sum = sum + output[i] end
end
print(string.format("%.2f %.6g", best / TICKS / N * 1e9, sum))
