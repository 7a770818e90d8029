local buffer = require("game.sim.buffer")
local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local kernels = require("spec.support.kernels")
local view = require("game.sim.view")

local function bytesOf(views)
  local parts = {}
  for k, v in ipairs(views) do parts[k] = kernels.bytes(v) end
  return table.concat(parts, "|")
end

-- Asserts that the lanes leave in the views of make() what the plain loop does, on any threads.
local function agrees(count, make, fn)
  local expected, k = { make() }, kernel.new(fn)
  for i = 0, count - 1 do fn(i, table.unpack(expected)) end
  for _, setting in ipairs({ { "portable", 1 }, { "best", 1 }, { "best", 3 } }) do
    local views = { make() }
    kernel.setMode(setting[1])
    kernel.setThreads(setting[2])
    k:run(0, count, table.unpack(views))
    assert.is_true(bytesOf(expected) == bytesOf(views), table.concat(setting, " "))
  end
end

local function noise(type, count)
  return kernels.viewOf(type, count, function(k) return (k * 7919 % 1013 - 400) / 3 end)
end

describe("effects", function()
  after_each(function()
    kernel.setMode("best")
    kernel.setThreads(1)
  end)

  describe("to one element", function()
    for _, total in ipairs({ "f32", "f64", "i64", "u8" }) do
      for _, amounts in ipairs({ "f32", "f64", "i32" }) do
        it(("round a total in %s of %s as the plain loop does"):format(total, amounts), function()
          local function make() return view.new(total, 2), noise(amounts, 1000) end
          agrees(1000, make, function(i, sum, v) kernel.add(sum, 1, v[i]) end)
          agrees(1000, make, function(i, sum, v)
            if v[i] > 20 then kernel.add(sum, 1, v[i]) end
          end)
        end)
      end
    end

    it("keep several totals in one view, whether or not they turn out to be one element", function()
      local function make() return view.new("f32", 3), noise("f64", 500) end
      local other
      local function totals(i, sums, v)
        kernel.add(sums, 0, v[i])
        kernel.add(sums, other, v[i] * 1000)
        kernel.max(sums, 2, v[i])
      end
      for element = 0, 2 do
        other = element
        agrees(500, make, totals)
      end
    end)

    it("store the one NaN, and overflow an f32 on the way", function()
      for _, wild in ipairs({ 0 / 0, -math.huge, 3e38 }) do
        agrees(200, function()
          local v = noise("f32", 200)
          v[5], v[6], v[7], v[70] = wild, wild, -wild, -wild
          return view.new("f32", 1), view.new("f64", 1), v
        end, function(i, narrow, wide, v)
          kernel.add(narrow, 0, v[i])
          kernel.add(wide, 0, v[i])
        end)
      end
    end)
  end)

  describe("set, min and max", function()
    local ODD = { 0, -0.0, 0.5, -0.5, 3, 255, 256.5, -129, 1 << 53 | 1, 2.0 ^ 53, 2.0 ^ 63,
      -2.0 ^ 63, math.maxinteger, math.mininteger, 1e300, -math.huge, 0 / 0, 16777217 }
    local MEANINGS = { set = function(_, x) return x end, min = math.min, max = math.max }

    for _, type in ipairs({ "u8", "i32", "i64", "f32", "f64" }) do
      it("are what Lua would store, for every pair of odd numbers in " .. type, function()
        local count = #ODD * #ODD
        local function make()
          return kernels.viewOf(type, count, function(k) return ODD[k // #ODD + 1] end)
        end
        for name, meaning in pairs(MEANINGS) do
          local effect, expected, plain = kernel[name], make(), make()
          for i = 0, count - 1 do
            expected[i] = meaning(expected[i], ODD[i % #ODD + 1])
            effect(plain, i, ODD[i % #ODD + 1])
          end
          assert.is_true(kernels.bytes(expected) == kernels.bytes(plain), name)
          agrees(count, make, function(i, v) effect(v, i, ODD[i % #ODD + 1]) end)
        end
      end)
    end

    it("find the least and the greatest of many", function()
      for _, type in ipairs({ "f32", "f64", "i32" }) do
        local function make() return view.new(type, 1), view.new(type, 1), noise("f64", 3000) end
        agrees(3000, make, function(i, least, greatest, x)
          kernel.min(least, 0, x[i] - i / 7)
          if i % 3 > 0 then kernel.max(greatest, 0, x[i] + i / 7) end
        end)
      end
    end)

    it("share a view with add, by index and then in program order", function()
      agrees(9000, function() return noise("f32", 7), noise("f64", 9000) end, function(i, v, x)
        kernel.add(v, i % 7, x[i])
        if x[i] > 150 then kernel.set(v, i % 5, i) end
        kernel.min(v, i % 3, x[i] + 200)
        for k = 0, i % 2 do kernel.max(v, k, x[i] - 50) end
      end)
    end)

    it("write through a list, where the last writer wins", function()
      local list, selected = kernels.viewOf("i32", { 4, 2, 4 }), view.new("u8", 5)
      kernel.new(function(k) kernel.set(selected, list[k], k + 1) end):run(0, 3)
      assert.same({ 0, 0, 2, 0, 3 }, kernels.elements(selected))
    end)

    it("may not be read in the same run, and check their arguments", function()
      for name in pairs(MEANINGS) do
        local effect, v = kernel[name], view.new("f32", 70)
        kernels.refuses("independent", v, function(i) effect(v, 0, v[i]) end)
        local k = kernel.new(function(i) effect(v, i * 2, 1) end)
        kernels.inEveryMode(function() helpers.raises("(at index 35)", k.run, k, 0, 70) end)
        helpers.raises("value must be a number", effect, v, 0, "1")
        helpers.raises("one argument too many", effect, v, 0, 1, 2)
        kernels.refuses("one argument too many", v, function(i) effect(v, 0, i, 2) end)
      end
    end)
  end)

  it("keep their order when a lane is deferred after another's effect", function()
    agrees(64, function()
      return kernel.list("i32", 64), kernels.viewOf("f64", 64, function(k) return k * 1e299 end)
    end, function(i, list, x)
      if i % 2 == 0 then
        kernel.append(list, i)
      elseif math.type(math.floor(x[i])) == "float" then
        kernel.append(list, -i)
      end
    end)
  end)

  describe("past what a log holds", function()
    -- Indices 70 to 79 have more effects between them than a block may log, and index 75 alone has.
    local function trips(i) return i == 75 and 140000 or i // 10 == 7 and 9000 or 3 end

    it("apply in order, and the block's stores are made once", function()
      agrees(6000, function() return noise("f32", 3), noise("f32", 6000), noise("i16", 6000) end,
        function(i, sum, x, n)
          x[i] = x[i] + 1.5 * i
          n[i] = n[i] + 1
          for k = 1, trips(i) do kernel.add(sum, k % 3, x[i] / k) end
        end)
    end)

    it("take back whole records, and none of a neighbour's fields", function()
      agrees(200, function()
        local mem = buffer.create(200 * 24)
        return view.new("f64", 1), view.of(mem, "u8", 0, 1, 200 * 24)
      end, function(i, sum, bytes)
        local other = bytes[i * 7 % 200 * 24 + 1]
        for c = 0, 20, 4 do bytes[i * 24 + c] = bytes[i * 24 + c] + c + other end
        for k = 1, trips(i) do kernel.add(sum, 0, bytes[i * 24 + 8] / k) end
      end)
    end)

    it("put each value in a message once, though its block ran again", function()
      local sum, x, raise = view.new("f64", 1), view.new("i32", 100), _G.error
      local k = kernel.new(function(i)
        x[i] = x[i] + i
        for trip = 1, trips(i) do kernel.add(sum, 0, trip) end
        if i >= 77 then raise("reached " .. x[i]) end
      end)
      kernels.inEveryMode(function()
        view.fill(x, 1)
        helpers.raises("reached 78 (at index 77)", k.run, k, 0, 100)
      end)
    end)

    it("say that a list is full at the plain loop's index", function()
      local k = kernel.new(function(i, list)
        for trip = 1, trips(i) do kernel.append(list, trip) end
      end)
      for _, case in ipairs({ { 100, 33 }, { 30000, 73 }, { 100000, 75 }, { 222000, 343 } }) do
        for threads = 1, 2 do
          kernel.setThreads(threads)
          kernels.inEveryMode(function()
            local message = helpers.raises("is full", k.run, k, 0, 5000, kernel.list("u8", case[1]))
            assert.matches(("(at index %d)"):format(case[2]), message, 1, true)
          end)
        end
      end
    end)

    it("take little memory in a process whose loop runs away", function()
      local status, output = helpers.runLua([[
        local kernel = require("game.sim.kernel")
        local list = kernel.list("f64", 100)
        local k = kernel.new(function(i) while i < 1e9 do kernel.append(list, i) end end)
        local function peak()
          return tonumber(io.open("/proc/self/status"):read("a"):match("VmHWM:%s*(%d+)"))
        end
        local before = peak()
        kernel.setThreads(2)
        print(select(2, pcall(k.run, k, 0, 10000)))
        assert(peak() - before < 100000)]])
      assert.equal(0, status, output)
      assert.matches("its capacity is 100 (at index 0)", output, 1, true)
    end)
  end)

  it("blame the lowest index when two lists fill", function()
    local k = kernel.new(function(i, long, short)
      kernel.append(long, i)
      kernel.append(short, i)
    end)
    kernels.inEveryMode(function()
      helpers.raises("capacity is 9 (at index 9)", k.run, k, 0, 64, kernel.list("u8", 20),
        kernel.list("u8", 9))
    end)
  end)
end)
