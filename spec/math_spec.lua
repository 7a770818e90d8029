local clock = require("game.sim.clock")
local kernel = require("game.sim.kernel")
local raises = require("spec.support.helpers").raises
local simMath = require("game.sim.math")
local view = require("game.sim.view")

local function assertClose(expected, actual)
  assert.is_true(math.abs(expected - actual) <= math.abs(expected) * 2 ^ -49,
    ("%a is not close to %a"):format(actual, expected))
end

local function bitsOf(x) return (string.unpack("<i8", string.pack("<d", x))) end

local EDGES = { 0.0, 0x1p-1074, 0x1p-1022, 0.5, 1.0, 2.0, 3.0, 10.0, 708.0, 709.7, 745.0, 0x1p24,
  0x1p53, 0x1.fffffffffffffp1023, math.huge, 0 / 0 }

--- Arguments of which one in `rarity` is an edge or any bits at all, and the rest are usual.
local function arguments(count, key, rarity, least)
  local values = view.new("f64", count)
  for i = 0, count - 1 do
    local function roll(which) return simMath.random(key, i, which) end
    local sign = roll(1) < 0.5 and -1 or 1
    if roll(2) * rarity >= 1 then
      values[i] = (least + roll(3) * (1 - least)) * (1 << math.floor(roll(4) * 7))
    elseif roll(3) < 0.5 then
      values[i] = sign * EDGES[math.floor(roll(4) * #EDGES) + 1]
    else
      values[i] = sign * string.unpack("<d", string.pack("<i8", math.floor(roll(4) * 0x1p63)))
    end
  end
  return values
end

local FUNCTIONS = {
  { "sin", function(x) return simMath.sin(x) end },
  { "cos", function(x) return simMath.cos(x) end },
  { "tan", function(x) return simMath.tan(x) end },
  { "asin", function(x) return simMath.asin(x) end },
  { "acos", function(x) return simMath.acos(x) end },
  { "atan", function(x, y) return simMath.atan(x, y) end },
  { "exp", function(x) return simMath.exp(x) end },
  { "log", function(x) return simMath.log(x) end },
  { "log to base 2", function(x) return simMath.log(x, 2) end },
  { "log to base 3", function(x) return simMath.log(x, 3) end },
  { "log to base 10", function(x) return simMath.log(x, 10) end },
  { "log to any base", function(x, y) return simMath.log(x, y) end },
  { "pow", function(x, y) return simMath.pow(x, y) end },
}

describe("game.sim.math in a kernel", function()
  local COUNT = 1500
  after_each(function() kernel.setMode("best") end)

  for _, case in ipairs(FUNCTIONS) do
    local name, f = case[1], case[2]
    it("gives " .. name .. " the bits of plain Lua, whatever the other lanes hold", function()
      local k = kernel.new(function(i, to, x, y, stride)
        if i % stride == 0 then to[i] = f(x[i], y[i]) end
      end)
      for _, mix in ipairs({ { math.huge, 0 }, { math.huge, -1 }, { 40, 0 }, { 2, -1 } }) do
        local x, y = arguments(COUNT, 1, mix[1], mix[2]), arguments(COUNT, 2, mix[1], mix[2])
        for _, mode in ipairs({ "portable", "best" }) do
          for _, stride in ipairs({ 1, 3 }) do
            local to = view.new("f64", COUNT)
            kernel.setMode(mode)
            k:run(0, COUNT, to, x, y, stride)
            for i = 0, COUNT - 1, stride do
              if bitsOf(to[i]) ~= bitsOf(f(x[i], y[i])) then
                error(("%s gives %a for %a, %a"):format(mode, to[i], x[i], y[i]))
              end
            end
          end
        end
      end
    end)
  end
end)

describe("game.sim.math", function()
  it("gives the same bits on every machine", function()
    local x, y, digest = arguments(2000, 1, 4, -1), arguments(2000, 2, 4, -1), 0
    for _, case in ipairs(FUNCTIONS) do
      for i = 0, #x - 1 do
        digest = (digest ~ digest >> 29) * 0x2545f4914f6cdd1d + bitsOf(case[2](x[i], y[i]))
      end
    end
    assert.equal("3371592a0a9d26b7", ("%016x"):format(digest))
  end)

  it("differs from the C library only in the last bits", function()
    for k = 1, 500 do
      local x, unit = (k - 250.3) * 0.37, (k - 250.3) / 251
      for _, name in ipairs({ "sin", "cos", "tan", "atan", "exp" }) do
        assertClose(math[name](x), simMath[name](x))
      end
      assertClose(math.asin(unit), simMath.asin(unit))
      assertClose(math.acos(unit), simMath.acos(unit))
      assertClose(math.atan(x, -unit), simMath.atan(x, -unit))
      assertClose(math.log(k + 0.5), simMath.log(k + 0.5))
      assertClose(math.log(k + 0.5, 3), simMath.log(k + 0.5, 3))
      assertClose(k ^ unit, simMath.pow(k, unit))
    end
  end)

  it("is exact on whole powers and their logarithms", function()
    for base = 2, 100 do
      local power, exponent = 1, 0
      while power < 1 << 53 do
        assert(simMath.pow(base, exponent) == power and simMath.log(power, base) == exponent, power)
        power, exponent = power * base, exponent + 1
      end
    end
    assert.equal(0x1p-1074, simMath.pow(2, -1074))
    assert.equal(-1074, simMath.log(0x1p-1074, 2))
    assert.equal(-27, simMath.pow(-3, 3))
    assert.equal(1.5, simMath.pow(2.25, 0.5))
  end)

  it("gives the axes and diagonals their usual values", function()
    local pi = math.pi
    assert.same({ 1, -1, 1, -1 },
      { simMath.sin(pi / 2), simMath.sin(-pi / 2), simMath.cos(0), simMath.cos(pi) })
    assert.same({ 0, pi / 4, pi / 2, pi, -pi / 2 }, { simMath.atan(0, 0), simMath.atan(1),
      simMath.atan(3, 0), simMath.atan(0, -3), simMath.atan(-3, 0) })
    assert.same({ pi / 2, 0, pi / 2, pi },
      { simMath.asin(1), simMath.acos(1), simMath.acos(0), simMath.acos(-1) })
    assert.same({ 1, 0, 1 }, { simMath.exp(0), simMath.log(1), simMath.log(simMath.exp(1)) })
  end)

  it("hashes as SplitMix64 does, on every machine", function()
    local function mix(h)
      h = h + 0x9e3779b97f4a7c15
      h = (h ~ h >> 30) * 0xbf58476d1ce4e5b9
      h = (h ~ h >> 27) * 0x94d049bb133111eb
      return h ~ h >> 31
    end
    assert.equal((mix(mix(mix(7) + -3) + 99) >> 13) * 2 ^ -51, simMath.random(7, -3, 99))
    assert.equal((mix(mix(mix(mix(7) + -3) + 99) + 5) >> 13) * 2 ^ -51,
      simMath.random(7, -3, 99, 5))
  end)

  it("hashes equal numbers alike, and a missing key as 0", function()
    assert.equal(simMath.random(1, 2, 0), simMath.random(1.0, 2.0, -0.0))
    assert.equal(simMath.random(1, 0, 0), simMath.random(1))
    assert.equal(simMath.random(0 / 0), simMath.random(-(0 / 0)))
    assert.are_not.equal(simMath.random(0.25), simMath.random(0.5))
    assert.are_not.equal(simMath.random(1, 2, 3), simMath.random(1, 3, 2))
  end)

  it("takes a third key, where nil is none and 0 is a key", function()
    assert.equal(simMath.random(1, 2, 3), simMath.random(1, 2, 3, nil))
    assert.are_not.equal(simMath.random(1, 2, 3), simMath.random(1, 2, 3, 0))
    assert.equal(simMath.random(1, 0, 0, 4), simMath.random(1, nil, nil, 4.0))
    raises("c must be a number", simMath.random, 1, 2, 3, "4")
  end)

  it("gives each triple of small keys a number of its own", function()
    local seen = {}
    for n = 0, 4095 do
      local roll = simMath.random(5, n & 15, n >> 4 & 15, n >> 8)
      assert(not seen[roll], n)
      seen[roll] = true
    end
  end)

  it("spreads consecutive keys evenly over 0 to 1", function()
    for place = 1, 4 do
      local keys, bins = { 5, 1, 1, 1 }, { 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 }
      for key = 1, 20000 do
        keys[place] = key
        local bin = math.floor(simMath.random(table.unpack(keys)) * 10) + 1
        bins[bin] = bins[bin] + 1
      end
      for _, count in ipairs(bins) do assert.near(2000, count, 200) end
    end
  end)

  it("names an argument that is no number", function()
    raises("x must be a number", simMath.sin, "1")
    raises("seed must be a number", simMath.random)
    raises("base must be a number", simMath.log, 1, {})
  end)
end)

describe("clock.now", function()
  it("is wall time, which passes while the process waits", function()
    local before = clock.now()
    os.execute("sleep 0.05")
    assert.is_true(clock.now() - before >= 0.05)
  end)
end)
