local compile = require("game.sim.kernel.compile")
local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local kernels = require("spec.support.kernels")
local native = require("game.sim.core").native
local view = require("game.sim.view")

-- Runs `fn` after each of 40 changes, against its plain loop. Gives the last at which it compiled.
local function lastCompile(fn, change)
  local plain, out, last = view.new("f64", 70), view.new("f64", 70), 0
  local k = kernel.new(function(i, into) into[i] = fn(i) end)
  for tick = 0, 40 do
    change(tick)
    local programs = #k
    k:run(0, 70, out)
    for i = 0, 69 do plain[i] = fn(i) end
    assert.same(kernels.elements(plain), kernels.elements(out))
    if #k > programs then last = tick end
  end
  return last, k
end

describe("after its second change, no compile is due to", function()
  it("the flags of a table's rows", function()
    local STATS = {}
    for row = 1, 20 do STATS[row] = { flies = false, speed = row } end
    local last, k = lastCompile(function(i)
      local stats = STATS[i % 20 + 1]
      return stats.flies and stats.speed * 2 or stats.speed
    end, function(tick) STATS[tick % 20 + 1].flies = tick > 0 and tick % 3 > 0 end)
    assert.equal(1, last)
    assert.equal("STATS[2].flies changed from false to true", k.reason)
  end)

  it("a number that is an integer, a float, and a huge integer in turn", function()
    local STATS, gain = { { speed = 1 }, { speed = 2 }, { speed = 3 } }, 1
    assert.is_true(2 >= lastCompile(function(i) return STATS[i % 3 + 1].speed * gain // 1 end,
      function(tick)
      gain = ({ 1, 0.5, (1 << 60) + tick })[tick % 3 + 1]
      STATS[tick % 3 + 1].speed = ({ tick + 1, tick + 0.5, 1 << 40 })[tick % 3 + 1]
    end))
  end)

  it("the length of an array of numbers", function()
    local ids
    assert.is_true(2 >= lastCompile(function(i)
      local total = ids[i] or -1
      for _, id in ipairs(ids) do total = total + id * i end
      for place = #ids, 1, -1 do total = total + ids[place] * place end
      return total
    end, function(tick)
      ids = {}
      for place = 1, (tick * 997 + 3) % 101 do ids[place] = place * tick end
    end))
  end)

  it("the length of an array of objects, which is empty at times", function()
    local Blast = { __index = { harm = function(self, i) return self.at.x * i + #self.kind end } }
    local blasts
    assert.is_true(2 >= lastCompile(function(i)
      local total = 0
      for _, blast in ipairs(blasts) do
        if blast.hot then total = total + blast:harm(i) end
      end
      return total
    end, function(tick)
      blasts = {}
      for place = 1, (tick + 4) % 5 * 3 do
        blasts[place] = setmetatable({ at = { x = place / 4 }, hot = place > 1,
          kind = place % 2 == 0 and "fire" or "ice" }, Blast)
      end
    end))
  end)
end)

describe("an array whose length changes", function()
  it("needs no more programs if it has a class, or if its rows' classes are compared", function()
    local List, Fire, Ice = { __index = { [0] = { n = 9 } } }, {}, {}
    local list = setmetatable({}, List)
    assert.is_true(3 >= lastCompile(function(i)
      local total = (list[i % 5] or { n = -1 }).n
      for _, row in ipairs(list) do
        if getmetatable(row) == Fire then total = total + row.n * i end
      end
      return total
    end, function(tick)
      list[tick + 1] = setmetatable({ n = tick }, tick % 2 == 0 and Fire or Ice)
    end))
  end)

  it("may be of any size, and its runs make no garbage", function()
    local out, list = view.new("f64", 1), {}
    local k = kernel.new(function(i)
      for _, n in ipairs(list) do out[i] = out[i] + n end
    end)
    for _, length in ipairs({ 1, 2, 50000 }) do
      for place = 1, length do list[place] = 1 end
      k:run(0, 1)
    end
    assert.equal(50003, out[0])
    assert.equal(0, helpers.garbage(function()
      list[#list] = nil
      k:run(0, 1)
    end))
  end)

  it("is still right when it gets a hole, a stray key or an __index", function()
    local list = {}
    lastCompile(function(i) return list[i % 9] or -1 end, function(tick)
      list = table.move({ 5, 6, 7, 8 }, 1, tick % 5, 1, {})
      if tick % 7 == 3 then list[0], list[2] = 4, nil end
      if tick % 7 == 5 then setmetatable(list, { __index = { [8] = 2 } }) end
    end)
  end)

  it("gets a program for each length if its rows are compared", function()
    local list = { { n = 1 } }
    lastCompile(function(i)
      for place, row in ipairs(list) do
        if row == list[i % 4] then return place end
      end
      return 0
    end, function(tick) list[tick % 3 + 2], list[tick % 3 + 3] = { n = tick }, nil end)
  end)
end)

describe("a flag that has changed stays compiled in", function()
  it("if it turns off what would be refused", function()
    local out, clocked, doubled = view.new("f64", 1), true, false
    local k = kernel.new(function(i) out[i] = clocked and os.time() or doubled and 2 or 1 end)
    helpers.raises("os.time", k.run, k, 0, 1)
    clocked = false
    for _, flag in ipairs({ true, false, true }) do
      doubled = flag
      k:run(0, 1)
      assert.equal(flag and 2 or 1, out[0])
    end
  end)

  it("if independence rests on it", function()
    local v = view.new("f64", 200)
    local k = kernel.new(function(i, odd)
      v[odd and i * 2 + 1 or i * 2] = v[i * 2 + (odd and 2 or 3)] + 1
    end)
    for tick = 1, 6 do k:run(0, 70, tick % 2 == 0) end
    assert.same({ 5, 6 }, { v[0], v[1] })
  end)
end)

describe("a program's general form", function()
  it("is the same whatever the kernel has seen, and outlives the run's arguments", function()
    local texts = {}
    for place, history in ipairs({ { 3, 0, false, 2 }, { 7, 0.5, true, 5 } }) do
      local period, gain, on, length = table.unpack(history)
      local function fn(i, columns, weights)
        for _, weight in ipairs(weights) do
          if on or i % period == 0 then columns.x[i] = columns.x[i] + gain * weight end
        end
      end
      local k = kernel.new(fn)
      k:run(0, 9, { x = view.new("f32", 9) }, { table.unpack({ 1, 2, 3, 4, 5 }, 1, length) })
      collectgarbage()
      texts[place] = native.text(compile.general(fn, k[1]))
    end
    assert.is_true(texts[1] == texts[2])
  end)
end)
