local World = require("game.sim.world")
local helpers = require("spec.support.helpers")
local hosts = require("spec.support.hosts")
local view = require("game.sim.view")
local worlds = require("spec.support.worlds")

local raises, C = helpers.raises, worlds.C

describe("game.sim.world", function()
  local w
  before_each(function() w = worlds.new(4) end)

  local function all(e)
    local values = {}
    for _, c in pairs(C) do values[c] = w:get(e, c) end
    return values
  end

  local function full()
    return { [C.Position] = { x = 1, z = 2 }, [C.Health] = 3, [C.Name] = "four", [C.Enemy] = true,
      [C.Burning] = 5, [C.Marked] = true, [C.Note] = "six" }
  end

  it("exposes only its public names", function()
    assert.same({ new = World.new }, World)
  end)

  it("has 4,096 rows per archetype unless told, and refuses bad options", function()
    assert.is_truthy(World.new():spawnMany(4096))
    assert.is_nil((World.new({}):spawnMany(4097)))
    raises("capacity must be an integer from 1 to 16777216, got 0", World.new, { capacity = 0 })
    raises('unknown key "capcity"', World.new, { capcity = 1 })
    raises("options must be a table", World.new, 4096)
  end)

  it("numbers its own components, up to 256", function()
    local other = World.new()
    for id = 0, 255 do assert.equal(id, other:component("c" .. id, { { "f" .. id, "u8" } })) end
    raises("at most 256 components", other.accessory, other, "more")
    local e = other:spawn({ [255] = { f255 = 9 }, [64] = {} })
    assert.is_true(other:set(e, 128, { f128 = 1 }))
    assert.same({ f255 = 9 }, other:get(e, 255))
    assert.same({ e }, worlds.byChunk(other, 64, 128, 255, other:without(63)))
    assert.equal(8, w:component("c0", "u8"))
    raises('name "Position" is already', w.accessory, w, "Position", "u8")
    raises("name must be", w.component, w, "", "u8")
    raises("type must be", w.component, w, "Mass", "float")
    raises("one of this world's components", w.get, w, w:spawn(), 9)
  end)

  it("holds wide records, however many field names it has seen", function()
    local values = {}
    for id = 8, 80 do
      local fields = {}
      values[id] = {}
      for k = 1, 12 do
        local name = ("f%d_%d"):format(id, k)
        fields[k], values[id][name] = { name, k % 2 == 0 and "f32" or "i64" }, id * k
      end
      w:component("c" .. id, fields)
    end
    local e = w:spawn(values)
    for id = 8, 80 do assert.same(values[id], w:get(e, id)) end
    for id = 8, 80 do
      for _ = 1, 20 do
        local one = w:spawn({ [id] = values[id] })
        assert.same(values[id], w:get(one, id))
        w:delete(one)
      end
    end
    for id = 81, 200 do values[w:component("c" .. id)] = true end
    raises("at most 1024 components and fields", w.spawn, w, values)
  end)

  it("spawns with any kind of component, and gives each back", function()
    local e = w:spawn(full())
    assert.same(full(), all(e))
    assert.same({ true, false }, { w:has(e, C.Enemy), w:has(e, C.Velocity) })
    assert.same({}, all(w:spawn()))
  end)

  it("gives a spawn the same values whatever was spawned before it", function()
    local usual = { [C.Position] = { x = 1, z = 2 }, [C.Health] = 3, [C.Enemy] = true }
    w = worlds.new(2000)
    for c, odd in pairs({
      [C.Position] = { x = 7, z = 0 }, [C.Velocity] = { x = 8, z = 9 }, [C.Burning] = 4,
      [C.Name] = "name",
    }) do
      local values = { [C.Position] = { x = 1, z = 2 }, [C.Health] = 3, [C.Enemy] = true }
      values[c] = odd
      for _, unusual in ipairs({ values, { [C.Position] = { x = 5, z = 6 } } }) do
        for _ = 1, 40 do assert.same(usual, all(w:spawn(usual))) end
        assert.same(unusual, all(w:spawn(unusual)))
        -- Its values must not be left in the next row of the usual archetype.
        local chunk, row = w:spawnMany(2, { [C.Position] = {}, [C.Health] = 0, [C.Enemy] = true })
        assert.same({ 0, 0 }, { chunk:column(C.Position).x[row], chunk:column(C.Health)[row] })
      end
    end
    for c, bad in pairs({ [C.Position] = { x = 1, z = "2" }, [C.Health] = "3", [C.Enemy] = 1 }) do
      for _ = 1, 40 do w:spawn(usual) end
      local values = { [C.Position] = { x = 1, z = 2 }, [C.Health] = 3, [C.Enemy] = true }
      values[c] = bad
      raises("must be", w.spawn, w, values)
    end
  end)

  it("takes a record's missing fields from its __index, or as 0", function()
    local e = w:spawn({ [C.Position] = setmetatable({}, { __index = { z = 2 } }) })
    assert.same({ x = 0, z = 2 }, w:get(e, C.Position))
    w:set(e, C.Position, { x = 1 })
    assert.same({ x = 1, z = 0 }, w:get(e, C.Position))
  end)

  it("makes no garbage to spawn, set, get into a table, move or delete", function()
    local values, into, list = full(), {}, view.new("i64", 1)
    assert.equal(0, helpers.garbage(function()
      local e = w:spawn(values)
      w:set(e, C.Velocity, values[C.Position])
      w:get(e, C.Velocity, into)
      w:delete(e)
      list[0] = w:spawn(values)
      w:deleteMany(list)
    end))
    assert.same({ x = 1, z = 2 }, into)
  end)

  it("moves an entity with all that it has, and keeps the one that fills its row", function()
    local e, other = w:spawn(full()), w:spawn(full())
    w:set(other, C.Health, 9)
    assert.is_true(w:set(e, C.Velocity, { x = 7, z = 8 }))
    assert.is_true(w:remove(e, C.Health))
    assert.is_true(w:remove(e, C.Health))
    local expected = full()
    expected[C.Velocity], expected[C.Health] = { x = 7, z = 8 }, nil
    assert.same(expected, all(e))
    assert.equal(9, w:get(other, C.Health))
  end)

  describe("an id", function()
    it("that is recycled comes back with none of its old data", function()
      local old = w:spawn(full())
      w:delete(old)
      local e = w:spawn({ [C.Position] = {}, [C.Health] = 0, [C.Name] = false, [C.Enemy] = true })
      assert.are_not.equal(old, e)
      assert.same({ [C.Position] = { x = 0, z = 0 }, [C.Health] = 0, [C.Name] = false,
        [C.Enemy] = true }, all(e))
    end)

    it("that is stale is not alive and raises in any other use, after 70,000 reuses", function()
      local old = w:spawn()
      w:delete(old)
      for _ = 1, 70000 do
        local e = w:spawn()
        assert(not w:alive(old) and e ~= old)
        w:delete(e)
      end
      local e = w:spawn(full())
      for _, name in ipairs({ "get", "has", "set", "remove", "delete" }) do
        raises("is not alive", w[name], w, old, C.Enemy, name == "set" or nil)
      end
      raises("not alive", w.deleteMany, w, { old })
      assert.same(full(), all(e))
    end)

    it("that was never given out is not alive", function()
      local e = w:spawn()
      for _, id in ipairs({ 0, -1, -e, e + 1, e * 2, e | 1 << 58, math.mininteger }) do
        assert.is_false(w:alive(id))
      end
      assert.is_true(w:alive(e + 0.0))
      raises("entity must be an integer, got nil", w.alive, w, nil)
      raises("entity must be an integer", w.delete, w, tostring(e))
      raises("self must be the world", w.alive, io.stdout, e)
    raises("self must be the world", w.alive, worlds.new(1), e)
    raises("self must be the world", w.spawn)
    end)
  end)

  describe("when an archetype is full", function()
    it("a spawn gives nil and a message", function()
      w:spawnMany(4, { [C.Health] = 1, [C.Enemy] = true })
      assert.same({ nil, "the archetype {Health, Enemy} is full: the world's capacity is 4 rows" },
        { w:spawn({ [C.Health] = 1, [C.Enemy] = true }) })
    end)

    it("a move gives nil and a message, and the entity stays whole, where it was", function()
      local e, more, fewer = w:spawn(full()), full(), full()
      more[C.Velocity], fewer[C.Name] = {}, nil
      w:spawnMany(4, more)
      w:spawnMany(4, fewer)
      local before = w:snapshot()
      for _, results in ipairs({ { w:set(e, C.Velocity, {}) }, { w:remove(e, C.Name) } }) do
        assert.is_nil(results[1])
        assert.matches("is full", results[2])
      end
      assert.equal(before, w:snapshot())
      assert.same(full(), all(e))
    end)
  end)

  it("raises for a bad value in any component of a spawn or a set, and changes nothing", function()
    local e = w:spawn()
    local before, bytes = w:snapshot(), w:bytes()
    for _, case in ipairs({
      { C.Health, "3", "the value of Health must be a number" },
      { C.Burning, {}, "the value of Burning must be a number" },
      { C.Position, 1, "Position must be a table of its fields" },
      { C.Position, { x = 1, z = "2" }, "field z of Position must be a number" },
      { C.Position, { x = 1, y = 2 }, 'Position has no field "y"' },
      { C.Position, { 1, 2 }, "Position has no field 1" },
      { C.Enemy, false, "Enemy must be true" },
      { "Health", 1, "one of this world's components" },
      { 8, 1, "one of this world's components" },
    }) do
      local values = full()
      values[case[1]] = case[2]
      raises(case[3], w.spawn, w, values)
      raises(case[3], w.spawnMany, w, 2, values)
      raises(case[3], w.set, w, e, case[1], case[2])
    end
    assert.same({ before, bytes }, { w:snapshot(), w:bytes() })
  end)

  describe("an accessory", function()
    it("does not move its entity, and claims its columns at first use", function()
      local a, b = w:spawn({ [C.Health] = 1 }), w:spawn({ [C.Health] = 2 })
      local chunk, bytes = worlds.firstChunk(w), w:bytes()
      assert.is_nil(chunk:presence(C.Burning))
      assert.is_nil(chunk:column(C.Burning))
      assert.is_true(w:set(b, C.Burning, 3))
      assert.is_true(w:bytes() > bytes)
      local presence, heat = chunk:presence(C.Burning), chunk:column(C.Burning)
      assert.matches("view of 2 u8", tostring(presence))
      assert.same({ 0, 1, 0, 3 }, { presence[0], presence[1], heat[0], heat[1] })
      w:remove(b, C.Burning)
      assert.same({ 0, 0 }, { presence[1], heat[1] })
      assert.same({ a, b }, worlds.byChunk(w))
    end)

    it("is given and taken by a write to its presence", function()
      local a, b = w:spawn({ [C.Burning] = 3 }), w:spawn()
      local presence = worlds.firstChunk(w):presence(C.Burning)
      presence[0], presence[1] = 0, 1
      assert.same({ false, true }, { w:has(a, C.Burning), w:has(b, C.Burning) })
      w:set(a, C.Enemy)
      assert.is_nil(worlds.firstChunk(w, C.Enemy):presence(C.Burning))
    end)
  end)

  describe("spawnMany", function()
    it("returns the chunk and the first of the new rows", function()
      w:spawn(full())
      local chunk, first = w:spawnMany(3, full())
      assert.same({ 4, 1 }, { #chunk, first })
      for _, e in pairs(chunk:entities()) do assert.same(full(), all(e)) end
    end)

    it("spawns all or none", function()
      w:spawn()
      assert.matches("is full", select(2, w:spawnMany(4)))
      raises("count must be", w.spawnMany, w, -1)
      assert.equal(1, w:count())
    end)

    it("of none leaves an archetype with no column memory", function()
      local chunk, first = w:spawnMany(0, { [C.Position] = {} })
      assert.same({ 0, 0, 0 }, { #chunk:column(C.Position).x, first, w:bytes() })
    end)
  end)

  describe("deleteMany", function()
    it("takes an array or a view, and deletes a repeated entity once", function()
      local a, b, c, d = w:spawn(), w:spawn(), w:spawn(), w:spawn()
      local list = view.new("i64", 3)
      list[0], list[1], list[2] = a, c, a
      assert.same({ 2, 1, 0 }, { w:deleteMany(list), w:deleteMany({ b, b }), w:deleteMany({}) })
      assert.same({ d }, worlds.byEntity(w))
    end)

    it("takes a column of the rows that it deletes", function()
      assert.equal(4, w:deleteMany(w:spawnMany(4, full()):entities()))
      assert.equal(0, w:count())
    end)

    it("deletes nothing if any entry is not a live entity", function()
      local e = w:spawn()
      raises("list[2] is entity 5, which is not alive", w.deleteMany, w, { e, 5 })
      raises("list[2] must be an entity", w.deleteMany, w, { e, "e" })
      raises("of i64, to hold entities, but is of f32", w.deleteMany, w, view.new("f32", 1))
      assert.is_true(w:alive(e))
    end)
  end)

  for name, destroy in pairs({
    delete = function(e) w:delete(e) end,
    deleteMany = function(e) w:deleteMany({ e }) end,
    remove = function(e) return w:remove(e, C.Name), w:remove(e, C.Note) end,
    set = function(e) return w:set(e, C.Name, nil), w:set(e, C.Note, 1) end,
    restore = function() w:restore(w:snapshot()) end,
    ["a move with its presence cleared"] = function(e)
      worlds.firstChunk(w):presence(C.Note)[0] = 0
      w:remove(e, C.Name)
    end,
  }) do
    it("keeps Lua values through a move, and lets go of them at " .. name, function()
      local e = w:spawn({ [C.Name] = {}, [C.Note] = {} })
      local weak = setmetatable({ w:get(e, C.Name), w:get(e, C.Note) }, { __mode = "v" })
      w:set(e, C.Enemy)
      collectgarbage()
      assert.same({ {}, {} }, { weak[1], weak[2] })
      destroy(e)
      collectgarbage()
      assert.is_nil(next(weak))
    end)
  end

  it("raises when memory runs out, changes nothing and goes on #linux: it uses ulimit", function()
    local output = hosts.shortOfMemory([[
      local w, wide = require("game.sim.world").new({ capacity = 1 << 20 }), {}
      for k = 1, 64 do wide[k] = { "f" .. k, "f64" } end
      local Wide, Extra = w:component("Wide", wide), w:accessory("Extra", wide)
      local e = w:spawn()
      local before = w:snapshot()
      for _, c in ipairs({ Wide, Extra }) do
        print(select(2, pcall(w.spawn, w, { [c] = {} })), select(2, pcall(w.set, w, e, c, {})))
      end
      print(w:snapshot() == before, w:alive(w:spawn()))]])
    assert.equal(("not enough memory\tnot enough memory\n"):rep(2) .. "true\ttrue\n", output)
  end)

  it("goes on after the module is reloaded", function()
    local e = w:spawn(full())
    package.loaded["game.sim.world"], package.loaded["game.sim.core"] = nil, nil
    assert.is_truthy(require("game.sim.world").new():spawn())
    assert.same({ e }, worlds.byChunk(w, C.Enemy))
  end)
end)
