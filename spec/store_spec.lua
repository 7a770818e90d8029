local Store = require("game.sim.store")
local helpers = require("spec.support.helpers")
local view = require("game.sim.view")

local raises = helpers.raises

local POSITION, HEALTH, OWNER, ABSENT = 0, 7, 255, 9
local DEFS = {
  Store.columnDef(POSITION, { { "x", "f32" }, { "z", "f32" } }),
  Store.columnDef(HEALTH, "i16"),
  Store.columnDef(OWNER, "value"),
}

-- Row r holds entity 100 + r, and values made from r.
local function filled(rows, capacity)
  local s = Store.new(1, capacity or 8, DEFS)
  for row = 0, rows - 1 do
    s:reserve(100 + row)
    s:setComponent(POSITION, row, { x = row, z = -row })
    s:setComponent(HEALTH, row, 10 + row)
    s:setComponent(OWNER, row, "owner " .. row)
  end
  return s
end

local function rowOf(s, row)
  return { s:entityId(row), s:read(POSITION, row), s:read(HEALTH, row), s:read(OWNER, row) }
end

local function original(row)
  return { 100 + row, { x = row, z = -row }, 10 + row, "owner " .. row }
end

describe("game.sim.store", function()
  it("exposes only its public names", function()
    local names = {}
    for name in pairs(Store) do names[name] = true end
    assert.same({ columnDef = true, new = true }, names)
  end)

  describe("columnDef", function()
    it("registers nothing: one id can have another type in another store", function()
      local a, b = filled(1), Store.new(2, 4, { Store.columnDef(HEALTH, "f64") })
      b:setComponent(HEALTH, b:reserve(1), 0.5)
      assert.same({ 10, 0.5 }, { a:read(HEALTH, 0), b:read(HEALTH, 0) })
    end)

    it("takes every view type, and converts as a view does", function()
      for _, type in ipairs({ "i8", "u8", "i16", "u16", "i32", "u32", "i64", "f32", "f64" }) do
        local s, v = Store.new(0, 1, { Store.columnDef(3, type) }), view.new(type, 1)
        s:reserve(1)
        for _, x in ipairs({ -1, 300.9, -0.1, math.maxinteger, 1e300, math.huge }) do
          v[0] = x
          s:setComponent(3, 0, x)
          assert.equal(v[0], s:read(3, 0))
          assert.equal(math.type(v[0]), math.type(s:column(3)[0]))
        end
      end
    end)

    it("holds a record of 64 fields", function()
      local fields, value = {}, {}
      for k = 1, 64 do
        local name = ("a long name "):rep(k % 5) .. k
        fields[k], value[name] = { name, k % 2 == 0 and "u8" or "f64" }, k
      end
      local s = Store.new(0, 2, { Store.columnDef(0, fields) })
      s:setComponent(0, s:reserve(1), value)
      assert.same(value, s:read(0, 0))
      fields[65] = { "more", "u8" }
      raises("1 to 64 pairs", Store.columnDef, 0, fields)
    end)

    it("refuses a bad id or type by name", function()
      for _, id in ipairs({ -1, 256, 0.5, "1" }) do
        raises("id must be an integer from 0 to 255", Store.columnDef, id, "f32")
      end
      raises("type must be", Store.columnDef, 0)
      raises("type must be", Store.columnDef, 0, "float")
      raises("1 to 64 pairs", Store.columnDef, 0, { x = "f32" })
      raises("type[1] must be a pair", Store.columnDef, 0, { "x", "f32" })
      raises("type[1] must start with a field's name", Store.columnDef, 0, { { 1, "f32" } })
      raises("the type of field x", Store.columnDef, 0, { { "x", "value" } })
      raises('field "x" twice', Store.columnDef, 0, { { "x", "u8" }, { "x", "u8" } })
    end)
  end)

  describe("new", function()
    it("claims no memory until the first reserve or ensureAlloced", function()
      local a, b = Store.new(1, 1000, DEFS), Store.new(1, 1000, DEFS)
      assert.same({ 0, 0, 0 }, { a:bytes(), #a:column(HEALTH), #a:entities() })
      assert.equal(0, a:bytes())
      a:reserve(1)
      b:ensureAlloced()
      b:ensureAlloced()
      assert.equal(a:bytes(), b:bytes())
      assert.near(1000 * (8 + 8 + 2 + 4), a:bytes(), 5 * 128)
      assert.equal(0, #b)
    end)

    it("makes its block known to the collector, which frees it after release", function()
      local s = Store.new(1, 1000000, DEFS)
      collectgarbage()
      local before = collectgarbage("count")
      s:ensureAlloced()
      assert.near(s:bytes() / 1024, collectgarbage("count") - before, 500)
      s:release()
      collectgarbage()
      assert.near(before, collectgarbage("count"), 500)
    end)

    it("refuses bad arguments by name", function()
      raises("archetypeId must be", Store.new, "a", 1, DEFS)
      raises("capacity must be an integer from 1 to 16777216", Store.new, 1, 0, DEFS)
      raises("capacity must be", Store.new, 1, 2 ^ 24 + 1, DEFS)
      raises("defs must be", Store.new, 1, 1)
      raises("defs[2] must be a result of Store.columnDef", Store.new, 1, 1, { DEFS[1], io.stdout })
      raises("id 7 twice", Store.new, 1, 1, { DEFS[2], Store.columnDef(HEALTH, "u8") })
      local wide = {}
      for id = 0, 200 do wide[id + 1] = Store.columnDef(id, "f64") end
      raises("16 GiB", Store.new, 1, 2 ^ 24, wide)
    end)
  end)

  it("reserves zeroed rows in order, and gives nil and a message when full", function()
    local s = Store.new(5, 3000, DEFS)
    for round = 1, 2 do
      for row = 0, 2999 do
        assert(s:reserve(row * round) == row and s:read(HEALTH, row) == 0)
        assert(s:read(OWNER, row) == nil and s:read(POSITION, row).z == 0)
        s:setComponent(HEALTH, row, -1)
        s:setComponent(OWNER, row, false)
        s:setComponent(POSITION, row, { x = 1, z = 1 })
      end
      assert.same({ nil, "the store of archetype 5 is full: its capacity is 3000 rows" },
        { s:reserve(1) })
      for _ = 1, 3000 do s:dropRow(0) end
    end
  end)

  it("counts its rows and lists their entities", function()
    local s, listed = filled(3), {}
    assert.same({ 3, 3, 43 }, { s:rows(), #s, s:addLen(40) })
    for entity in s:entityIds() do listed[#listed + 1] = entity end
    assert.same({ 100, 101, 102 }, listed)
    assert.equal(102, s:entities()[2])
    raises("read-only", function() s:entities()[0] = 1 end)
    raises("entityIds is stale: a row has left the store", function()
      for _ in s:entityIds() do s:dropRow(0) end
    end)
    raises("entityIds is stale: its store was released", function()
      for _ in s:entityIds() do s:release() end
    end)
  end)

  it("gives nil for a component that it lacks, and refuses to change one", function()
    local s = filled(1)
    assert.is_nil(s:column(ABSENT))
    assert.is_nil(s:read(ABSENT, 0))
    for _, name in ipairs({ "setComponent", "clearColumn", "dropColumn", "takeColumn" }) do
      raises("one of the store's components", s[name], s, ABSENT, 0, 1)
    end
    raises("one of the store's components", s.destroyColumn, s, ABSENT)
  end)

  it("changes nothing for a bad row or value", function()
    local s = filled(2)
    raises("row must be an integer from 0 to 1, got 2", s.setComponent, s, HEALTH, 2, 1)
    raises("component 7 must be a number", s.setComponent, s, HEALTH, 1, "5")
    raises("field z of component 0", s.setComponent, s, POSITION, 1, { x = 9, z = true })
    raises('has no field "y"', s.setComponent, s, POSITION, 1, { x = 9, y = 9 })
    raises("entity must be an integer", s.reserve, s, 1.5)
    raises("self must be a store", s.rows, io.stdout)
    raises("the store has none", s.dropRow, filled(0), 0)
    assert.same(original(1), rowOf(s, 1))
  end)

  describe("a column", function()
    it("is a view of the live rows, or a table of them for a record", function()
      local s = filled(3)
      local p = s:column(POSITION)
      assert.same({ 3, 2, -2 }, { #p.x, p.x[2], p.z[2] })
      view.fill(s:column(HEALTH), 77)
      assert.equal(77, s:read(HEALTH, 2))
      raises("out of bounds", function() return p.x[3] end)
    end)

    it("of Lua values is indexed like a view", function()
      local s, seen = filled(3), {}
      local owners = s:column(OWNER)
      owners[0], owners[1] = print, nil
      for row, value in pairs(owners) do seen[row] = { value } end
      assert.same({ [0] = { print }, {}, { "owner 2" } }, seen)
      assert.same({ 3, print }, { #owners, s:read(OWNER, 0) })
      raises("out of bounds", function() owners[3] = 1 end)
    end)

    it("grows with the store, even from before it had a block", function()
      local s = filled(0)
      local health, x = s:column(HEALTH), s:column(POSITION).x
      s:setComponent(HEALTH, s:reserve(1), 5)
      x[0] = 6
      assert.same({ 1, 5, 6 }, { #health, health[0], s:read(POSITION, 0).x })
    end)

    it("raises once a row has left or the store is released, and column gives a new one", function()
      for name, cause in pairs({ dropRow = "a row of its store was deleted",
        release = "its store was released" }) do
        local s, why = filled(2), "stale: " .. cause .. "; ask the store for it again"
        local kept = { s:column(HEALTH), s:column(POSITION).x, s:column(OWNER), s:entities() }
        s[name](s, 0)
        collectgarbage()
        s:reserve(9)
        for _, v in ipairs(kept) do raises(why, function() return v[0] end) end
        assert.equal(#s, #s:column(POSITION).x)
      end
    end)

    it("keeps its store alive", function()
      local health, owners = filled(2):column(HEALTH), filled(2):column(OWNER)
      collectgarbage()
      assert.same({ 11, "owner 1" }, { health[1], owners[1] })
    end)
  end)

  describe("deleting", function()
    it("clearColumn leaves zero and moves nothing", function()
      local s = filled(3)
      for _, id in ipairs({ POSITION, HEALTH, OWNER }) do s:clearColumn(id, 1) end
      assert.same({ 101, { x = 0, z = 0 }, 0 }, rowOf(s, 1))
      assert.same(original(2), rowOf(s, 2))
    end)

    it("dropColumn and takeColumn move the last value in, and dropRow does the rest", function()
      local s = filled(4)
      s:dropColumn(HEALTH, 1)
      assert.equal("owner 1", s:takeColumn(OWNER, 1))
      assert.same({ 101, { x = 1, z = -1 }, 13, "owner 3" }, rowOf(s, 1))
      assert.equal(103, s:dropRow(1))
      assert.same({ original(0), original(3), original(2) },
        { rowOf(s, 0), rowOf(s, 1), rowOf(s, 2) })
      assert.equal(3, s:reserve(7))
    end)

    it("dropRow returns the deleted entity if none moved", function()
      local s = filled(2)
      assert.same({ x = 1, z = -1 }, s:takeColumn(POSITION, 1))
      assert.equal(101, s:dropRow(1))
    end)

    it("refuses what would tear a half-deleted row", function()
      local s = filled(3)
      s:dropColumn(HEALTH, 0)
      raises("already dropped", s.takeColumn, s, HEALTH, 0)
      raises("dropRow(0) first", s.dropColumn, s, OWNER, 1)
      raises("dropRow(0) first", s.dropRow, s, 1)
      raises("dropRow(0) first", s.reserve, s, 1)
      raises("dropRow(0) first", s.setComponent, s, HEALTH, 2, 1)
      s:column(HEALTH)[2] = 99
      s:dropRow(0)
      assert.same(original(2), rowOf(s, 0))
      assert.equal(0, s:read(HEALTH, s:reserve(1)))
    end)

    it("destroyColumn zeroes one column and keeps the rows", function()
      local s = filled(2)
      s:destroyColumn(OWNER)
      s:destroyColumn(POSITION)
      assert.same({ 101, { x = 0, z = 0 }, 11 }, rowOf(s, 1))
    end)

    it("release can be repeated, and the store can start again", function()
      local s = filled(2)
      s:dropColumn(HEALTH, 0)
      s:release()
      s:release()
      assert.same({ 0, 0 }, { s:bytes(), #s })
      assert.same({ 5, { x = 0, z = 0 }, 0 }, rowOf(s, s:reserve(5)))
    end)
  end)

  describe("a Lua value", function()
    for name, destroy in pairs({
      setComponent = function(s) s:setComponent(OWNER, 0, 1) end,
      clearColumn = function(s) s:clearColumn(OWNER, 0) end,
      dropColumn = function(s) s:dropColumn(OWNER, 0) end,
      takeColumn = function(s) s:takeColumn(OWNER, 0) end,
      dropRow = function(s) s:dropRow(0) end,
      destroyColumn = function(s) s:destroyColumn(OWNER) end,
      release = function(s) s:release() end,
    }) do
      it("lives until " .. name .. " destroys it", function()
        local s, weak = filled(2), setmetatable({}, { __mode = "v" })
        s:setComponent(OWNER, 0, {})
        weak[1] = s:read(OWNER, 0)
        collectgarbage()
        assert.is_table(weak[1])
        destroy(s)
        collectgarbage()
        assert.is_nil(weak[1])
      end)
    end

    it("that refers to its store does not keep it alive", function()
      local weak = setmetatable({}, { __mode = "v" })
      local function make()
        local s = filled(1)
        s:setComponent(OWNER, 0, { s })
        weak[1] = s
      end
      make()
      collectgarbage()
      assert.is_nil(weak[1])
    end)
  end)

  it("checks the row after a value's __index has released the store", function()
    local s = filled(2)
    local value = setmetatable({}, { __index = function() s:release() end })
    raises("the store has none", s.setComponent, s, POSITION, 1, value)
  end)
end)
