local kernel = require("game.sim.kernel")
local kernels = require("spec.support.kernels")
local simMath = require("game.sim.math")
local view = require("game.sim.view")

local MIN, MAX = math.mininteger, math.maxinteger
local INTS = {
  0, 1, -1, 2, 3, -3, 7, 63, 64, 65, -63, -64, 1 << 31, (1 << 50) + 1, -(1 << 51), 1 << 53,
  (1 << 53) + 1, -(1 << 53) - 1, MAX, MAX - 1, MAX - 512, MIN, MIN + 1,
}
local FLOATS = {
  0.0, -0.0, 0.5, -0.5, 1.0, 2.0, -3.0, 5.5, -5.5, 10.0, 0.1, 1e-200, -1e-190, 5e-324, 2 ^ 31,
  -2 ^ 31,
  2 ^ 51 + 0.5, 2 ^ 52 + 1, 2 ^ 53, 2 ^ 63, -2 ^ 63, 1e300, math.huge, -math.huge, 0 / 0,
}
local SORTS = { kernels.viewOf("i64", INTS), kernels.viewOf("f64", FLOATS) }

local function compiled(expression)
  return assert(load("local M = ... return function(a, b) return " .. expression
    .. " end"))(simMath)
end

-- Every pair of the values above, as integers, as floats, and as lanes that mix the two.
local function agreesOnPairs(expression)
  local apply, ints, floats = compiled(expression), SORTS[1], SORTS[2]
  for _, left in ipairs(SORTS) do
    for _, right in ipairs(SORTS) do
      kernels.agrees(#left * #right,
        function(i) return apply(left[i // #right], right[i % #right]) end)
    end
  end
  local all = #ints + #floats
  local function either(k) return k < #ints and ints[k] or floats[k - #ints] end
  kernels.agrees(all * all, function(i) return apply(either(i // all), either(i % all)) end)
end

describe("a kernel's numbers", function()
  local nonzero = "(b ~= 0 or math.type(a + b) == 'float') and "
  local whole = "math.tointeger(a) and math.tointeger(b) and "
  for _, expression in ipairs({
    "a + b", "a - b", "a * b", "a / b", "a ^ b", "a ^ 2", "-a", nonzero .. "a // b",
    nonzero .. "a % b", nonzero .. "math.fmod(a, b)", "a // 4", "a % 4", "a % -7", "a / 4",
    "a < b", "a <= b", "a == b", "a > 2", whole .. "a & b", whole .. "a | b", whole .. "a ~ b",
    whole .. "~a", whole .. "a << b", whole .. "a >> b", whole .. "a << 64", whole .. "a >> -3",
    whole .. "math.ult(a, b)", "math.min(a, b)", "math.max(a, b)", "math.abs(a)", "math.floor(a)",
    "math.ceil(a)", "math.floor(a) * 3 - b", "(math.modf(a))", "math.max(math.modf(a))",
    "math.sqrt(a)", "math.tointeger(a)", "math.deg(a)", "math.rad(a)", "M.sin(a)", "M.cos(a)",
    "M.tan(a)", "M.asin(a)", "M.acos(a)", "M.atan(a, b)", "M.atan(a)", "M.exp(a)", "M.log(a)",
    "M.log(a, b)", "M.pow(a, b)", "M.random(a, b)", "M.random(1, a, b)",
  }) do
    it("are Lua's in " .. expression, function() agreesOnPairs(expression) end)
  end

  -- Debian's Lua 5.4 keeps these from 5.2, and Lua 5.5 has frexp and ldexp again.
  for _, expression in ipairs({
    "math.cosh(a)", "math.sinh(a)", "math.tanh(a)", "math.log10(a)", "math.pow(a, b)",
    "(math.frexp(a))", "math.max(math.frexp(a))", whole .. "math.ldexp(a, b)",
  }) do
    if math[expression:match("^.*math%.(%w+)")] then
      it("are Lua's in " .. expression, function() agreesOnPairs(expression) end)
    end
  end

  it("floor // and %, wrap mininteger // -1, and shift as Lua does", function()
    local a = kernels.viewOf("i64", { -7, 7, MIN, 1, -1, 8 })
    local b = kernels.viewOf("i64", { 2, -2, -1, 64, -63, -2 })
    local out = view.new("i64", 18)
    local k = kernel.new(function(i)
      out[i * 3], out[i * 3 + 1], out[i * 3 + 2] = a[i] // b[i], a[i] % b[i], a[i] << b[i]
    end)
    kernels.inEveryMode(function()
      view.fill(out, 9)
      k:run(0, 6)
      assert.same({ -4, 1, -28, -4, -1, 1, MIN, 0, 1 << 62, 0, 1, 0, 0, -1, 1, -4, 0, 2 },
        kernels.elements(out))
    end)
  end)

  it("take math's transcendentals from game.sim.math", function()
    local out = view.new("f64", 100)
    for _, name in ipairs({ "sin", "cos", "tan", "asin", "acos", "atan", "exp", "log" }) do
      local fn = math[name]
      kernel.new(function(i) out[i] = fn(i / 101) end):run(0, 100)
      for i = 0, 99 do assert.equal(simMath[name](i / 101), out[i]) end
    end
  end)

  it("have game.sim.math's bits where reducing the argument is nearly a tie", function()
    local x = kernels.viewOf("f64",
      { 0x1.04d6cec4dcafap-51, 0x1.921fb54442d19p-1, 0x1.62e42fefa39f1p-2 })
    for _, name in ipairs({ "cos", "tan", "exp" }) do
      kernels.agrees(6, function(i) return simMath[name](i < 3 and x[i] or -x[i - 3]) end)
    end
  end)

  it("keep an integer on one path and a float on another apart, where that shows", function()
    kernels.agrees(70, function(i)
      local x = i % 2 == 0 and 0 or 0.0
      return 1 / -x
    end)
    kernels.agrees(70, function(i) return (i % 2 == 0 and MAX or 0.5) + 1 end)
  end)

  it("update a column in place, with one NaN", function()
    local floats, buffer = SORTS[2], require("game.sim.buffer")
    local b = buffer.create(800)
    local x = view.of(b, "f32", 0, 4, 200)
    local function move(i, dt)
      x[i] = x[i] + floats[i % #floats] * dt
      x[i] = x[i] - dt * i
    end
    local function after(run)
      for i = 0, 199 do buffer.writeu32(b, i * 4, i % 7 == 0 and 0xffc00123 or 0x40000000 + i) end
      run()
      return buffer.tostring(b)
    end
    local expected, k = after(function() for i = 0, 199 do move(i, 0.3) end end), kernel.new(move)
    kernels.inEveryMode(function()
      assert.is_true(expected == after(function() k:run(0, 200, 0.3) end))
    end)
    assert.matches("STOREADD.*STORESUB", k:explain())
  end)

  it("store as a view does, with one NaN, at any stride and under any mask", function()
    local buffer = require("game.sim.buffer")
    for _, type in ipairs({ "i8", "u8", "i16", "u16", "i32", "u32", "i64", "f32", "f64" }) do
      for _, stride in ipairs({ tonumber(type:sub(2)) // 8, 13, 32 }) do
        local b = buffer.create(200 * stride)
        local v, ints, floats = view.of(b, type, 0, stride, 200), SORTS[1], SORTS[2]
        local function store(i, every)
          if i % every ~= 1 then
            v[i] = i < 128 and -floats[i % #floats] or v[i] + ints[i % #ints]
          end
        end
        for _, every in ipairs({ 1, 2, 9 }) do
          buffer.fill(b, 0, 0xff)
          for i = 0, 199 do store(i, every) end
          local expected = buffer.tostring(b)
          kernels.inEveryMode(function()
            buffer.fill(b, 0, 0xff)
            kernel.new(store):run(0, 200, every)
            assert.is_true(expected == buffer.tostring(b), type .. " at stride " .. stride)
          end)
        end
      end
    end
  end)
end)
