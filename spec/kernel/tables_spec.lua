local kernel = require("game.sim.kernel")
local kernels = require("spec.support.kernels")
local raises = require("spec.support.helpers").raises
local steering = require("bench.steering")
local view = require("game.sim.view")

local agrees = kernels.agrees

describe("a table that a kernel makes", function()
  it("is read, written, nested, returned and chosen by a branch", function()
    local function box(x) return { min = { x = x - 1 }, max = { x = x + 0.5 } } end
    agrees(70, function(i)
      local b = i % 3 == 0 and box(i) or box(-i)
      if i > 30 then b.min.x, b.tall = 0, true end
      return b.max.x - b.min.x + (b.tall and 100 or 0)
    end)
  end)

  it("takes a per-unit key, for reading and for writing", function()
    agrees(70, function(i)
      local counts, signs = { 0, 0, 0 }, { -1, 0, 1, 2.5, 7, 8 }
      for k = 1, i do counts[k * i % 3 + 1] = counts[k * i % 3 + 1] + signs[k % 6 + 1] end
      return counts[1] * 1e6 + counts[2] * 1e3 + counts[3] + (signs[i / 2] or 0.25)
    end)
  end)

  it("shows a write through every variable that holds it, and through no other", function()
    agrees(70, function(i)
      local a, b = { n = 1 }, { n = 2 }
      local either, same = i % 2 == 0 and a or b, i % 3 == 0 and a or { n = 3 }
      either.n = either.n + 10
      a.n = a.n * 2
      return a.n * 1e6 + b.n * 1e4 + either.n * 100 + same.n + (either == same and 0.5 or 0)
    end)
  end)

  it("keeps its identity from one trip of a loop to the next", function()
    agrees(70, function(i)
      local first = { n = 0 }
      local previous, current, best = first, first, nil
      for k = 1, i do
        current.n = current.n + k
        if k % 3 == 0 then previous, current = current, { n = previous.n } end
        if k % 7 == i % 7 then best = current end
      end
      return first.n * 1e8 + previous.n * 1e4 + current.n + (best and best.n / 8 or 0)
        + (best == current and 0.0625 or 0)
    end)
  end)

  it("may be put in another, and swapped, from trip to trip of nested loops", function()
    agrees(70, function(i)
      local a, b, slots, k = { v = 1 }, { v = 2 }, { { v = 4 }, { v = 5 } }, 0
      for _ = 1, i % 4 do
        repeat
          k = k + 1
          slots[i % 2 + 1].v, slots[k % 2 + 1], a = b.v * 3 + k, a, b
        until (k + i) % 3 == 0
      end
      return slots[1].v * 100 + slots[2].v + a.v / 64
    end)
  end)

  it("takes any of its own keys for writing, and faults at another", function()
    agrees(70, function(i)
      local list = { i * 7 % 5, 2, i / 9, 1 }
      for a = 2, #list do
        local n, b = list[a], a - 1
        while b > 0 and list[b] > n do list[b + 1], b = list[b], b - 1 end
        list[b + 1] = n
      end
      return list[2] * 100 + list[4]
    end)
    local k = kernel.new(function(i) ({ 0, 0 })[i + 1] = 1 end)
    assert.matches("at index 2", raises("make the table with all its keys", k.run, k, 0, 9))
  end)

  it("may be filled by a loop whose bound is a setting that changes", function()
    local out, settings = view.new("f64", 1), {}
    local k = kernel.new(function(i)
      local rays = {}
      for ray = 1, settings.rays do rays[ray] = ray * 2 end
      out[i] = rays[#rays]
    end)
    for rays = 2, 5 do
      settings.rays = rays
      k:run(0, 1)
      assert.equal(rays * 2, out[0])
    end
    assert.equal("settings.rays changed", k.reason)
  end)

  it("costs no more than a local when a branch in a loop adds to its field", function()
    local v = view.new("f64", 9)
    local function size(fn) return kernel.new(fn):explain():match("(%d+) instructions") end
    assert.equal(size(function(i)
      local sum = 0.0
      for k = 0, i do sum = k % 3 == 0 and sum + k or sum end
      v[i] = sum
    end), size(function(i)
      local sum = { x = 0.0 }
      for k = 0, i do
        if k % 3 == 0 then sum.x = sum.x + k end
      end
      v[i] = sum.x
    end))
  end)

  it("grows and shrinks with table.insert and table.remove", function()
    agrees(70, function(i)
      local found = {}
      for bit = 0, 4 do
        if i >> bit & 1 == 1 then table.insert(found, bit) end
      end
      table.insert(found, 1, 9)
      local total = table.remove(found) * 1000
      for place, bit in ipairs(found) do total = total + place * bit end
      return total + #found / 8 + math.max(0, table.unpack(found))
    end)
  end)

  it("costs no more instructions than locals do, as a class of vectors and records", function()
    local function size(k) return tonumber(k:explain():match("(%d+) instructions")) end
    local results = {}
    for _, style in ipairs({ "locals", "vectors" }) do
      local units = steering.units(500)
      local k = kernel.new(steering[style](units))
      k:run(0, 500, 0.25)
      results[style] = { size = size(k), bytes = kernels.bytes(units.x) .. kernels.bytes(units.vz) }
    end
    assert.is_true(results.vectors.size <= results.locals.size)
    assert.is_true(results.vectors.bytes == results.locals.bytes)
  end)
end)

describe("a metamethod", function()
  it("sees an operation as it was written", function()
    local Spy = {}
    for place, name in ipairs({ "add", "sub", "mul", "shl", "shr", "idiv", "band", "concat" }) do
      Spy["__" .. name] = function(a, b)
        return place * 1000 + (type(a) == "table" and a.n + b * 10 or b.n - a * 10)
      end
    end
    agrees(70, function(i)
      local s = setmetatable({ n = i }, Spy)
      return (s - 1) + (1 + s) * 2 + (2.5 * s) * 3 + (s << 2) * 5 + (2 << s) * 7 + (s >> 1) * 11
        + (s // 3) * 13 + (6 & s) * 17 + (4 .. s) * 19
    end)
  end)

  it("is found on tables from outside, through classes that inherit", function()
    local Base = {
      __call = function(self, n) return self.size * n end, __len = function() return 4 end,
      __lt = function(a, b) return a.size < b.size end,
      __eq = function(a, b) return a.size == b.size end,
    }
    function Base.__index(_, key) return key == "size" and 2 or key * 0.5 end
    local ITEMS = { setmetatable({ size = 3 }, Base), setmetatable({}, Base),
      setmetatable({ size = 2, 7 }, Base) }
    agrees(70, function(i)
      local item = ITEMS[i % 3 + 1]
      return item(i) + #item + item[i % 2 + 1] + (item == ITEMS[2] and 100 or 0)
        + math.max(item, ITEMS[3]).size * 1000
    end)
  end)

  it("counts from the run after it is added or changed", function()
    local out, a, b = view.new("f64", 1), {}, {}
    local k = kernel.new(function(i) out[i] = (a == b and 10 or 0) + (a.bonus or 0) + #a end)
    local function result()
      k:run(0, 1)
      return out[0]
    end
    assert.equal(0, result())
    local metatable = { __eq = function() return true end }
    setmetatable(a, metatable)
    assert.equal(10, result())
    function metatable.__index() return 1 end
    assert.equal(11, result())
    function metatable.__len() return 100 end
    assert.equal(111, result())
  end)

  it("counts when the debug library gives it to a userdata, or to views", function()
    local out, file = view.new("f64", 1), io.tmpfile()
    local k = kernel.new(function(i) out[i] = file == io.stdout and 1 or out[i] + 2 end)
    k:run(0, 1)
    local files, views = debug.getmetatable(file), debug.getmetatable(out)
    local index = views.__index
    finally(function() debug.setmetatable(file, files).close(file) end)
    views.__index = function() return 40 end
    local ok = pcall(k.run, k, 0, 1)
    views.__index = index
    assert.same({ true, 42 }, { ok, out[0] })
    debug.setmetatable(file, { __eq = function() return true end })
    k:run(0, 1)
    assert.equal(1, out[0])
  end)
end)

describe("records", function()
  local x, hp = view.new("f32", 70), view.new("u8", 80)
  local units = view.records({ x = x, hp = hp })

  it("read and write their views, in plain Lua and in a kernel", function()
    kernels.inEveryMode(function()
      units[3].x, units[3].hp = 1.5, 2
      kernel.new(function(i)
        local u = units[i]
        u.x, u.hp = u.x * 2, u.hp + #units
      end):run(0, #units)
      assert.same({ 3, 72, 3 }, { x[3], hp[3], units[3].x })
    end)
  end)

  it("name a field that they lack, at the user's line", function()
    local function misspelt(i) units[i].helth = 1 end
    local k = kernel.new(misspelt)
    assert.matches("tables_spec.lua:%d+: ", raises("no field 'helth'", misspelt, 0))
    kernels.inEveryMode(function()
      assert.matches("tables_spec.lua:%d+: a record", raises("no field 'helth'", k.run, k, 0, 9))
    end)
    raises("no field 'z'", function() return units[0].z end)
    raises("indexed by a number, got string", function() return units.x end)
    raises("a whole record cannot be assigned", function() units[0] = {} end)
  end)

  it("refuse what is no table of views", function()
    raises("fields must be a table of views, got userdata", view.records, x)
    raises("fields.x must be a view, got number", view.records, { x = 1 })
    raises("name must be a string, got number", view.records, { x })
    raises("at least one view", view.records, {})
  end)

  it("share one program when their fields are alike", function()
    local k = kernel.new(function(i, these) these[i].x = i end)
    for _ = 1, 3 do k:run(0, 9, view.records({ x = view.new("f32", 9) })) end
    assert.equal(1, #k)
  end)
end)
