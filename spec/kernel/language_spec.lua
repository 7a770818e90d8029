local K = require("game.shared")
local U = require("game.sim.units")
local buffer = require("game.sim.buffer")
local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local kernels = require("spec.support.kernels")
local view = require("game.sim.view")

local agrees, raises = kernels.agrees, helpers.raises

describe("a kernel", function()
  it("runs a range and nothing outside it, and ignores surplus arguments", function()
    kernels.inEveryMode(function()
      local v = view.new("u8", 200)
      local k = kernel.new(function(i, add) v[i] = v[i] + add end)
      k:run(3, 130, 2, "surplus", print)
      k:run(200, 0, 2)
      for i = 0, 199 do assert.equal(i >= 3 and i < 133 and 2 or 0, v[i]) end
    end)
  end)

  it("names a bad argument", function()
    local k = kernel.new(function() end)
    for _, bad in ipairs({ -1, 0.5, 0 / 0, 1 << 31, "1" }) do
      raises("first must be", k.run, k, bad, 1)
      raises("count must be", k.run, k, 0, bad)
    end
    raises("count must be", k.run, k, 0x7fffffff, 1)
    raises("write k:run", k.run, 0, 1)
    raises("write k:explain", k.explain)
    raises("fn must be a Lua function", kernel.new, print)
    raises("with a dot", kernel.new, kernel, k.run)
    raises("mode must be", kernel.setMode, "fast")
    raises("n must be an integer from 1 to 64", kernel.setThreads, 0)
  end)

  it("names its mode, and takes that name back", function()
    kernels.inEveryMode(function(mode)
      local name = kernel.mode()
      local isEmulated = os.getenv("SPEC_EMULATOR") -- and so the file is another processor's
      local hasAvx2 = not isEmulated and helpers.readFile("/proc/cpuinfo"):find(" avx2 ")
      assert.equal(mode == "best" and (hasAvx2 and "avx2" or "portable") or mode, name)
      kernel.setMode(name)
      assert.equal(name, kernel.mode())
    end)
  end)

  it("calls the function itself in plain mode only", function()
    local function fn(i) return i end
    local k = kernel.new(fn)
    kernels.inEveryMode(function(mode)
      local calls = 0
      debug.sethook(function()
        if debug.getinfo(2, "f").func == fn then calls = calls + 1 end
      end, "c")
      k:run(0, 5)
      debug.sethook()
      assert.equal(mode == "plain" and 5 or 0, calls)
    end)
  end)

  it("has loops whose trips differ by lane, with break, continue and return", function()
    agrees(150, function(i)
      local n, steps = i + 1, 0
      while n ~= 1 do
        n, steps = n % 2 == 0 and n // 2 or 3 * n + 1, steps + 1
        if steps > 100 then return -0.5 end
      end
      for a = 1, i % 9 do
        for b = a, 0, -2 do
          if b == 3 then goto continue end
          if a * b > 40 then break end
          steps = steps + a * b
          ::continue::
        end
      end
      repeat steps = steps / 2 until steps < 9
      return steps
    end)
  end)

  it("counts up to the ends of the integers, and to a NaN as Lua does", function()
    agrees(70, function(i)
      local sum = 0
      for k = math.maxinteger - i, math.maxinteger, 7 do sum = sum + k % 10 end
      for k = math.mininteger + i, -math.huge, -9 do sum = sum + k % 10 end
      for _ = i, 0 / 0 do sum = sum + 1000 end
      for _ = i + 0.0, 0 / 0 do sum = sum + 100 end
      for _ = 1, i do end -- luacheck: ignore 563
      return sum
    end)
  end)

  it("keeps what a long ipairs loop assigns, when lists end at different trips", function()
    local LISTS = { {}, { 7 }, {} }
    for k = 1, 40 do LISTS[3][k] = k / 2 end
    agrees(70, function(i)
      local last = -1
      for _, each in ipairs(LISTS[i % 3 + 1]) do last = each end
      return last
    end)
  end)

  it("goes back with goto", function()
    agrees(70, function(i)
      local a, b = 0, 1
      ::again::
      a, b = b, a + b
      if a < i then goto again end
      return a
    end)
  end)

  it("inlines helpers and methods, with several results", function()
    local function split(x)
      if x < 9 then return x end
      return x // 9, x % 9
    end
    local Shape = { scale = function(self, x) return self.size * x end }
    local shape = setmetatable({ size = 1.5 }, { __index = Shape })
    agrees(70, function(i)
      local high, low = split(i)
      return shape:scale(high) + (low or 100)
    end)
  end)

  it("looks up tables by a per-unit key", function()
    local STATS = { { range = 2, name = "foot" }, { range = 0.5, name = "horse", swift = true } }
    local BONUS, SPARSE = { [0] = 4, [2] = 0.25 }, { [1000000] = 1, [2.5] = 2 }
    local PRICE = { foot = 3, horse = 8 }
    agrees(70, function(i)
      local stats = STATS[i % 2 + 1]
      return stats.range * PRICE[stats.name] + (BONUS[i / 2] or 0) + (stats.swift and 9 or 0)
        + (SPARSE[i / 2] or SPARSE[i * 100000] or 0) + (stats == STATS[1] and 50 or 0)
    end)
  end)

  it("takes views, buffers, booleans and tables as arguments", function()
    local b = buffer.fromstring("\1\2\3\4")
    agrees(70, function(i, bytes, negate)
      return buffer.readu8(bytes, i % buffer.len(bytes)) * (negate and -1 or 1)
    end, b, true)
    agrees(70, function(i, columns) return columns.x[i % #columns.x] end,
      { x = kernels.viewOf("f32", { 0.5, 8 }) })
  end)

  it("sets and reads the states of the unit table", function()
    local units = U.new()
    local k = kernel.new(function(i)
      local x, _, _, _, kind, state = units.read(i)
      if x > 1 and state ~= K.UNIT_STATE.EMPTY then units.setState(i, kind + 1) end
    end)
    kernels.inEveryMode(function()
      for i = 0, 2 do units.write(i, i, 0, 0, 0, 3, 1, 9, 0) end
      k:run(0, units.capacity)
      assert.same({ 1, 0, 0, 0, 3, 1, 9, 0 }, { units.read(1) })
      assert.same({ 2, 0, 0, 0, 3, K.UNIT_STATE.DYING, 0, 0 }, { units.read(2) })
      local bad = kernel.new(function(i) units.setState(i, i + 250) end)
      assert.matches("state must be.*at index 6", raises("_spec.lua:", bad.run, bad, 0, 9))
    end)
  end)

  it("runs stripped bytecode, and refuses it by the instruction's number", function()
    local function stripped(fn) return kernel.new(load(string.dump(fn, true))) end
    local v = view.new("i32", 3)
    stripped(function(i, out) out[i] = i * i end):run(0, 3, v)
    assert.same({ 0, 1, 4 }, kernels.elements(v))
    local k = stripped(function(i, out) out[i] = { i } end)
    raises("instruction 5: a kernel cannot let a table outlive", k.run, k, 0, 3, v)
  end)

  it("explains its program beside the source lines", function()
    local v = view.new("f32", 1)
    local k = kernel.new(function(i, gain)
      v[i] = math.sqrt(v[i]) * gain
    end)
    local before = k:explain()
    assert.matches("language_spec.lua:%d+: v%[i%] = math.sqrt%(v%[i%]%) %* gain\n.*SQRT.*STORE",
      before)
    k:run(0, 1, 3)
    assert.matches("TOFLOAT", k:explain())
    assert.equal(before, k:explain(0.5))
  end)

  it("makes no garbage, and keeps no argument alive", function()
    local SPEED, weak = { 1, 2.5 }, setmetatable({ view.new("f32", 100) }, { __mode = "v" })
    local v, k = weak[1], kernel.new(function(i, out) out[i] = SPEED[i % 2 + 1] end)
    assert.equal(0, helpers.garbage(function() k:run(0, 100, v) end))
    v = nil
    collectgarbage()
    assert.is_nil(weak[1])
    assert.is_not_nil(k)
  end)
end)

describe("a value that changes between runs", function()
  local out = view.new("f64", 4)

  local function results(k, ...)
    k:run(0, 4, ...)
    return kernels.elements(out)
  end

  it("takes effect with no compile if it is a number of the same type", function()
    local gain, tuning, SPEED = 1.5, { bias = 1 }, { 1.0, 2.0 }
    local k = kernel.new(function(i, v, by) v[i] = gain * SPEED[i % 2 + 1] + tuning.bias + by end)
    local other = view.new("f64", 9)
    assert.same({ 2.5, 4, 2.5, 4 }, results(k, out, 0))
    collectgarbage("stop")
    gain, tuning.bias, SPEED[2] = 2.0, 5, 3.0
    local before = collectgarbage("count")
    k:run(0, 4, other, 1)
    local made = collectgarbage("count") - before
    collectgarbage("restart")
    assert.equal(0, made)
    assert.same({ 8, 12, 8, 12, 0, 0, 0, 0, 0 }, kernels.elements(other))
  end)

  it("takes effect if it is a type, a flag, a function, a key or a whole table", function()
    local flag, gain, shape, BONUS = false, 2, math.abs, { 10 }
    local k = kernel.new(function(i) out[i] = flag and -1 or shape(i - gain) + (BONUS[i] or 0) end)
    assert.same({ 2, 11, 0, 1 }, results(k))
    gain = 0.5
    assert.same({ 0.5, 10.5, 1.5, 2.5 }, results(k))
    shape = math.floor
    assert.same({ -1, 10, 1, 2 }, results(k))
    BONUS[3] = 20
    assert.same({ -1, 10, 1, 22 }, results(k))
    BONUS[1], BONUS[2] = nil, 30
    assert.same({ -1, 0, 31, 22 }, results(k))
    BONUS = {}
    assert.same({ -1, 0, 1, 2 }, results(k))
    flag = true
    assert.same({ -1, -1, -1, -1 }, results(k))
  end)

  it("takes effect if it is a global", function()
    local env = { out = out, GAIN = 2 }
    local k = kernel.new(load("local i = ... return function(i) out[i] = i * GAIN end", "", "t",
      env)())
    assert.same({ 0, 2, 4, 6 }, results(k))
    env.GAIN = math.maxinteger
    assert.same({ 0, 2 ^ 63, -2, 2 ^ 63 }, results(k))
  end)

  it("takes effect if a function gives the global, even one that runs the same kernel", function()
    local k, gain, depth = nil, 2, 0
    local env = setmetatable({}, { __index = function()
      depth = depth + 1
      if depth == 1 then k:run(0, 1, view.new("f64", 1)) end
      depth = depth - 1
      return gain
    end })
    k = kernel.new(load("return function(i, v) v[i] = i * GAIN end", "", "t", env)())
    assert.same({ 0, 2, 4, 6 }, results(k, out))
    gain = 3
    assert.same({ 0, 3, 6, 9 }, results(k, out))
  end)

  it("costs one more compile, and no other, if it was compiled in as a divisor", function()
    local period = 2
    local k = kernel.new(function(i) out[i] = i % period end)
    assert.same({ 0, 1, 0, 1 }, results(k))
    assert.equal(0, helpers.garbage(function()
      period = period + 1
      k:run(0, 4)
    end))
    assert.same({ 0, 1, 2, 3 }, kernels.elements(out))
  end)

  it("keeps both programs of a flag that flips", function()
    local k, flag = kernel.new(function(i, up) out[i] = up and 1 or 2 end), false
    assert.equal(0, helpers.garbage(function()
      flag = not flag
      k:run(0, 4, flag)
    end))
  end)
end)
