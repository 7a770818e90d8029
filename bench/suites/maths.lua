-- Each function of game.sim.math in a kernel that does nothing else, on the best lanes and on the
-- portable ones.

local kernel = require("game.sim.kernel")
local measure = require("bench.measure")
local simMath = require("game.sim.math")
local view = require("game.sim.view")

local N = 4096
local x, y, to = view.new("f64", N), view.new("f64", N), view.new("f64", N)

local function unary(f) return function(i) to[i] = f(x[i]) end end
local function binary(f) return function(i) to[i] = f(x[i], y[i]) end end
local function based(base) return function(i) to[i] = simMath.log(x[i], base) end end

-- The name, the kernel, and the range of its arguments.
local CASES = {
  { "sin", unary(simMath.sin), -7, 7 },
  { "sin, beyond 2^24", unary(simMath.sin), 1e8, 1e9 },
  { "cos", unary(simMath.cos), -7, 7 },
  { "tan", unary(simMath.tan), -7, 7 },
  { "asin", unary(simMath.asin), -1, 1 },
  { "acos", unary(simMath.acos), -1, 1 },
  { "atan", binary(simMath.atan), -9, 9 },
  { "exp", unary(simMath.exp), -20, 20 },
  { "log", unary(simMath.log), 0, 100 },
  { "log to base 2", based(2), 0, 100 },
  { "log to base 3", based(3), 0, 100 },
  { "pow", binary(simMath.pow), 0, 9 },
}

for _, case in ipairs(CASES) do
  local name, step, low, high = table.unpack(case)
  for i = 0, N - 1 do
    x[i] = low + (high - low) * simMath.random(1, i)
    y[i] = low + (high - low) * simMath.random(2, i)
  end
  local k = kernel.new(step)
  local function peer(mode)
    return measure.timed(10 * N, function(count)
      kernel.setMode(mode)
      for _ = 1, count // N do k:run(0, N) end
      kernel.setMode("best")
    end)
  end
  local rounds = measure.inTurn({ best = peer("best"), portable = peer("portable") }, 91)
  measure.report(name, rounds.time("best"), "ns")
  measure.report(name .. ", on portable lanes", rounds.time("portable"), "ns")
end
