local kernel = require("game.sim.kernel")
local kernels = require("spec.support.kernels")
local raises = require("spec.support.helpers").raises
local view = require("game.sim.view")

local agrees = kernels.agrees

describe("a function that a kernel makes", function()
  it("shares the variables that it assigns", function()
    local function times(count, visit) for k = 1, count do visit(k) end end
    agrees(70, function(i)
      local total, step = 0, 1
      local function add(k) total = total + k * step end
      times(i % 5, add)
      step = 0.5
      times(3, add)
      return total
    end)
  end)

  it("has a variable of its own from each trip of a loop", function()
    agrees(70, function(i)
      local kept, last = function() return -1 end, 0
      for k = 1, i do
        local own = k
        local function bump()
          own = own + 100
          return own
        end
        if k % 4 == 1 then kept = bump end
        last = last + kept() + own
      end
      return last + kept()
    end)
  end)

  it("leaves an index that it captures the kernel's own", function()
    local out = view.new("i32", 70)
    kernel.new(function(i)
      for k = 1, i % 3 do (function() out[i] = out[i] + k end)() end
    end):run(0, 70)
    assert.same({ 0, 1, 3 }, { out[0], out[1], out[2] })
  end)
end)

describe("an iterator written in Lua", function()
  local function range(first, last)
    local n = first - 1
    return function()
      n = n + 1
      if n <= last then return n end
    end
  end

  it("may keep its state in a closure, and end at a different trip for each index", function()
    agrees(70, function(i)
      local total = 0
      for a in range(1, i % 7) do
        for b in range(1, 40) do
          if a * b > i then break end
          total = total + a * b
        end
      end
      return total
    end)
  end)

  it("is written out when constants end it", function()
    local out = view.new("i32", 3)
    local k = kernel.new(function(i)
      for c in range(0, 2) do out[i * 3 + c] = c + 5 end
    end)
    k:run(0, 1)
    assert.same({ 5, 6, 7 }, kernels.elements(out))
    assert.is_nil(k:explain():find("LOOP"))
  end)

  it("may be a table's __pairs, and a view has one", function()
    local weights = kernels.viewOf("f32", { 0.5, 2, 8 })
    local evens = setmetatable({}, { __pairs = function()
      return function(limit, n) if n < limit then return n + 2, n end end, 6, 0
    end })
    agrees(70, function(i)
      local total = 0
      for k, weight in pairs(weights) do total = total + k * weight * i end
      for a, b in pairs(evens) do total = total + a * b end
      return total
    end)
  end)
end)

describe("varargs", function()
  local function some(count) return table.unpack({ 3, 0.5, 7 }, 1, count) end

  it("have their own count on each lane", function()
    local function describe(...)
      local packed = table.pack(...)
      return select("#", ...) * 100 + packed.n * 10 + ((select(-1, 1, ...)) or 0)
    end
    agrees(70, function(i) return describe(some(i % 4)) + math.min(9, some(i % 4)) end)
  end)

  it("take all of a run's arguments", function()
    local out = view.new("f64", 1)
    local k = kernel.new(function(i, ...) out[i] = select("#", ...) + math.max(0, ...) end)
    for expected, arguments in pairs({ [0] = {}, [6] = { 5 }, [12] = { 1, 9, 2 } }) do
      k:run(0, 1, table.unpack(arguments))
      assert.equal(expected, out[0])
    end
  end)

  it("tell no value from nil", function()
    local out = view.new("f64", 9)
    local k = kernel.new(function(i) out[i] = #type(some((i + 1) % 3)) end)
    kernels.inEveryMode(function()
      raises("bad argument #1 to 'type' (value expected) (at index 2)", k.run, k, 0, 9)
    end)
  end)
end)

describe("recursion", function()
  it("compiles when a constant or a setting ends it", function()
    local octaves = 3
    local function noise(x, level)
      if level >= octaves then return 0 end
      return x % 1 + noise(x * 2.5, level + 1) / 2
    end
    agrees(70, function(i) return noise(i / 7, 0) end)
    agrees(70, function(i)
      local function factorial(n) return n < 2 and 1 or n * factorial(n - 1) end
      return factorial(5) * i
    end)
  end)
end)

describe("a loop", function()
  it("may be left by a goto that goes back", function()
    agrees(70, function(i)
      local n = i
      ::retry::
      for _ = 1, 3 + i % 2 do
        n = n + 1
        if n % 7 == 0 then goto retry end
      end
      return n
    end)
  end)

  it("follows links between tables, round a cycle or down a long chain", function()
    local a, b, chain = { v = 1 }, { v = 2.5 }, nil
    a.on, b.on = { a, b }, { a, a }
    for k = 1, 1000 do chain = { v = k, next = chain } end
    agrees(70, function(i)
      local state, link = a, chain
      for k = 1, i * 9 do state, link = state.on[k * i % 2 + 1], link.next end
      return state.v + link.v * 10
    end)
  end)
end)

describe("after debug.upvaluejoin", function()
  it("each function reads its own upvalue", function()
    local out, old, new = view.new("f64", 1), 2, 5
    local function a() return old end
    local function b() return old end
    local k = kernel.new(function(i) out[i] = a() * 100 + b() end)
    k:run(0, 1)
    debug.upvaluejoin(b, 1, function() return new end, 1)
    k:run(0, 1)
    assert.equal(205, out[0])
  end)
end)
