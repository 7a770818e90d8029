local clock = require("game.sim.clock")
local raises = require("spec.support.helpers").raises
local simMath = require("game.sim.math")

local function assertClose(expected, actual)
  assert.is_true(math.abs(expected - actual) <= math.abs(expected) * 2 ^ -49,
    ("%a is not close to %a"):format(actual, expected))
end

describe("game.sim.math", function()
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

  it("is exact on powers of a base of 2 or 10", function()
    assert.equal(29, simMath.log(1 << 29, 2))
    assert.equal(3, simMath.log(1000, 10))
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
