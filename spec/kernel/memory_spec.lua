local buffer = require("game.sim.buffer")
local kernel = require("game.sim.kernel")
local kernels = require("spec.support.kernels")
local raises = require("spec.support.helpers").raises
local view = require("game.sim.view")

local elements, inEveryMode, viewOf = kernels.elements, kernels.inEveryMode, kernels.viewOf
local DEPENDENT, NOT_OWN = "must be independent", "is not its own"

describe("dependent iterations are refused:", function()
  local b = buffer.create(4 * 400)
  local v, shifted = view.of(b, "f32", 0, 4, 400), view.of(b, "f32", 4, 4, 399)
  local bytes, wide = view.of(b, "u8", 0, 1, 400), view.of(b, "f64", 0, 8, 200)
  local other, list = viewOf("i32", 70, function(k) return 69 - k end), kernel.list("i32", 99)
  for k = 0, 399 do v[k] = k end

  for name, case in pairs({
    ["v[i - 1]"] = { DEPENDENT, function(i) if i > 0 then v[i] = v[i - 1] end end },
    ["v[i + 69]"] = { DEPENDENT, function(i) v[i] = v[i + 69] end },
    ["v[i // 2]"] = { DEPENDENT, function(i) v[i] = v[i // 2] end },
    ["v[0]"] = { DEPENDENT, function(i) v[i] = v[0] + 1 end },
    ["a gather"] = { DEPENDENT, function(i) v[i] = v[other[i]] end },
    ["a mirror"] = { DEPENDENT, function(i) v[i] = v[69 - i] end },
    ["two views on one buffer"] = { DEPENDENT, function(i) shifted[i] = v[i] end },
    ["views of two types"] = { DEPENDENT, function(i) v[i] = bytes[i] end },
    ["a wider element"] = { DEPENDENT, function(i) wide[i] = v[i * 2 + 2] end },
    ["a view and its buffer"] = { DEPENDENT, function(i) v[i] = buffer.readu8(b, i * 4 + 4) end },
    ["writes that overlap"] = { DEPENDENT, function(i) buffer.writef64(b, i * 4, 1) end },
    ["two writes"] = { DEPENDENT, function(i) v[i], v[i + 1] = 1, 2 end },
    ["a record's end"] = { DEPENDENT, function(i) for c = 0,
      other[i] % 6 do v[i * 4 + c] = 1 end end },
    ["a read of a sum"] = { "in the next", function(i) kernel.add(v, other[i], v[i]) end },
    ["a write of a sum"] = { "in the next", function(i) v[i] = 1 kernel.add(bytes, 0, 1) end },
    ["a read of a list"] = { "in the next", function() kernel.append(list, 1) return list[0] end },
    ["a list's length"] = { "in the next", function() kernel.append(list, #list) end },
    ["a write to one element"] = { NOT_OWN, function(i) v[3] = i end },
    ["a write to v[i // 2]"] = { NOT_OWN, function(i) v[i // 2] = i end },
    ["a write to a target"] = { NOT_OWN, function(i) v[other[i]] = i end },
  }) do
    it(name, function() kernels.refuses(case[1], v, case[2]) end)
  end

  it("one view as two arguments, though two views ran before", function()
    local function copy(i, to, from) to[i] = from[i + 1] end
    local k = kernel.new(copy)
    k:run(0, 70, view.new("f32", 70), v)
    raises(DEPENDENT, k.run, k, 0, 70, v, v)
    kernels.refuses(DEPENDENT, v, copy, v, v)
  end)

  it("an offset or a range that makes them so, though others ran before", function()
    local own = view.new("f32", 200)
    local k = kernel.new(function(i, by) own[i] = own[i + by] end)
    k:run(0, 70, 70)
    k:run(0, 70, 0)
    raises(DEPENDENT, k.run, k, 0, 70, 69)
    k:run(0, 69, 69)
    raises(DEPENDENT, k.run, k, 0, 70, 69)
  end)
end)

describe("independent iterations are not refused:", function()
  local b = buffer.create(32 * 200)
  local all, x, state = view.of(b, "f32", 0, 4, 1600), view.of(b, "f32", 0, 32, 200),
    view.of(b, "f32", 20, 32, 200)
  local target, STRIDE = viewOf("f32", 100, function(k) return k * 7 % 100 end), 32
  local PLACES = { 7, 0, 3 }

  for name, fn in pairs({
    ["a target's field through views"] = function(i) state[i] = x[target[i]] end,
    ["a target's field through the buffer"] = function(i)
      buffer.writef32(b, i * STRIDE + 20, buffer.readf32(b, target[i] * STRIDE + 8))
    end,
    ["a neighbour's field"] = function(i) all[i * 8 + 1] = all[i * 8 + 8] end,
    ["its own record, by two names"] = function(i) x[i] = 5 state[i] = all[i * 8] + 1 end,
    ["a range that is not written"] = function(i) x[i] = x[100 + math.floor(target[i]) % 100] end,
    ["a clamped index"] = function(i) x[i] = x[math.max(100, math.min(target[i] * 2, 199))] end,
    ["an index that a test bounds"] = function(i)
      local j = math.floor(target[i] * 2)
      if j >= 100 then x[i] = x[j] end
    end,
    ["a loop over its record"] = function(i, size)
      for c = 0, size - 1 do all[i * size + c] = all[i * size + c] + c end
    end,
    ["a loop over its offsets"] = function(i)
      for at = i * 32, i * 32 + 28, 4 do buffer.writef32(b, at, at) end
    end,
    ["a while over its record"] = function(i)
      local c = 0
      while c < 8 and c < target[i] do all[i * 8 + c], c = c, c + 1 end
    end,
    ["a place in its record from a hash"] =
      function(i) all[i * 8 + (i ~ 0x7fffffffffffff00) * 3 % 6] = 1 end,
    ["a place in its record from a half"] =
      function(i) all[i * 8 + math.max(0, math.min(target[i] / 2, 3)) * 2] = x[i] end,
    ["a repeat over its record"] = function(i)
      local c = 0
      repeat all[i * 8 + c], c = c, c + 1 until c >= 8
    end,
    ["a loop to a clamped float"] = function(i)
      for c = 0, math.min(target[i], 7) do all[i * 8 + c] = c end
    end,
    ["a place that a loop chose"] = function(i, size)
      local best = 0
      for c = 0, size - 1 do
        if target[(i + c) % 100] > target[i] then best = c end
      end
      all[i * 8 + best] = -1
    end,
    ["a target that a loop walks to"] = function(i)
      local slot = 0
      for c = 0, i % 40 do slot = (c == 30 and 3 or slot) + 1 end
      state[i] = buffer.readf32(b, slot * 32)
    end,
    ["a place from a table"] = function(i) all[i * 8 + PLACES[i % 3 + 1]] = -1 end,
    ["a shift and an or"] = function(i) all[i << 3 | i % 8] = -1 end,
    ["records from the end"] = function(i) x[199 - i] = i end,
    ["views that swap by the run"] = function(i, tick)
      local from, to = x, state
      if tick % 2 == 0 then from, to = state, x end
      to[i] = from[i + 1]
    end,
  }) do
    it(name, function()
      local function after(run)
        for k = 0, #all - 1 do all[k] = k end
        run()
        return buffer.tostring(b)
      end
      local expected = after(function()
        for i = 0, 99 do fn(i, 8) end
      end)
      inEveryMode(function()
        assert.is_true(expected == after(function() kernel.new(fn):run(0, 100, 8) end))
      end)
    end)
  end

  it("but a fractional slot that would reach a write faults", function()
    local slot = viewOf("f32", { 1, 2, 0.625 })
    local k = kernel.new(function(i) state[i] = buffer.readf32(b, slot[i] * 32) end)
    raises("with math.floor (at index 2)", k.run, k, 0, 3)
  end)
end)

describe("effects", function()
  it("add by index, then in program order, rounding each time", function()
    local sum = view.new("f32", 1)
    local function add(i)
      kernel.add(sum, 0, i % 3 == 0 and 1e8 or 1)
      for _ = 1, i % 4 do kernel.add(sum, 0, -3e7 - i) end
    end
    for i = 0, 199 do add(i) end
    local expected = sum[0]
    inEveryMode(function()
      sum[0] = 0
      kernel.new(add):run(0, 200)
      assert.equal(expected, sum[0])
    end)
  end)

  it("add integers with a wrap, and floats with a truncation", function()
    inEveryMode(function()
      local sums = viewOf("i64", { math.maxinteger, 0, 0 })
      kernel.new(function(i) kernel.add(sums, i % 3, i % 3 == 0 and 1 or -1.75) end):run(0, 5)
      assert.same({ math.mininteger + 1, -2, -1 }, elements(sums))
    end)
  end)

  it("append by index, then in program order, all 64 bits", function()
    local list = kernel.list("i64", 6)
    local k = kernel.new(function(i)
      if i % 64 == 1 then kernel.append(list, math.maxinteger - i) end
      if i % 64 == 0 then kernel.append(list, -i) end
    end)
    inEveryMode(function()
      list:clear()
      k:run(0, 66)
      assert.same({ 0, math.maxinteger - 1, -64, math.maxinteger - 65 }, elements(list))
      raises("full: its capacity is 6 (at index 64)", k.run, k, 0, 66)
    end)
  end)

  it("name a bad argument in plain Lua", function()
    local v = view.new("f32", 1)
    raises("out of bounds", kernel.add, v, 1, 1)
    raises("index must be an integer", kernel.add, v, 0.5, 1)
    raises("amount must be a number", kernel.add, v, 0, "1")
    raises("list must be a kernel.list", kernel.append, v, 1)
    raises("value must be a number", kernel.append, kernel.list("u8", 1))
    raises("capacity must be", kernel.list, "u8", -1)
  end)
end)

describe("a fault", function()
  local b = buffer.create(400)
  local out, T = view.of(b, "u8", 100, 1, 200), { 1, 2 }
  local luaAssert = load("return assert", "", "t", package.loaded._G)() -- busted's is a table

  for text, case in pairs({
    ["by zero"] = function(k) return 1 // k end,
    ["n%0"] = function(k) return 1 % k end,
    ["(zero)"] = function(k) return math.fmod(1, k) end,
    ["no integer representation"] = function(k) return 1 / k | 0 end,
    ["out of bounds"] = function(k) return T.view[k - 1] end,
    ["buffer access out of bounds"] = function(k) return buffer.readu8(T.buffer, k - 1) end,
    ["arithmetic on a nil"] = function(k) return T[k] + 1 end,
    ["attempt to index a nil"] = function(k) return T.rows[k].size end,
    ["'for' step is zero"] = function(k) for _ = 1, 2, k do k = 1 end return k end,
    ["no such kind"] = function(k) return luaAssert(T[k], "no such kind") end,
  }) do
    it("on " .. text .. " has its line and lowest index, and only if the branch is taken",
      function()
      T.view, T.buffer, T.rows = view.new("u8", 1), buffer.create(1), { { size = 1 } }
      local k = kernel.new(function(i, from)
        if i >= from then out[i] = case(i % 70 == 30 and 0 or 1) end
      end)
      inEveryMode(function()
        k:run(0, 170, 101)
        assert.matches("memory_spec.lua:%d+: .*%(at index 100%)$",
          raises(text, k.run, k, 0, 200, 31))
      end)
    end)
  end

  it("is the lowest index's, even if a higher one meets its own earlier in the function", function()
    local k = kernel.new(function(i)
      if i == 50 then error("early") end
      if i == 9 or math.floor(1 / (i - 7)) > 5 then error("late") end
    end)
    inEveryMode(function() raises("late (at index 7)", k.run, k, 0, 64) end)
  end)

  it("touches no memory outside the view", function()
    local k = kernel.new(function(i, by) out[i + by] = 255 end)
    inEveryMode(function()
      raises("(at index 200)", k.run, k, 0, 290, 0)
      raises("(at index 0)", k.run, k, 0, 290, -1)
      raises("(at index 0)", k.run, k, 0, 290, math.maxinteger - 300)
      assert.equal(("\0"):rep(200), buffer.readstring(b, 0, 100) .. buffer.readstring(b, 300, 100))
    end)
  end)
end)
