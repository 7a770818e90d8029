local helpers = require("spec.support.helpers")
local worlds = require("spec.support.worlds")

local raises, C, byChunk, byEntity = helpers.raises, worlds.C, worlds.byChunk, worlds.byEntity

describe("a world's", function()
  local w, still, moving, enemy
  before_each(function()
    w = worlds.new(64)
    still = w:spawn({ [C.Position] = {} })
    moving = w:spawn({ [C.Position] = {}, [C.Velocity] = {}, [C.Burning] = 1 })
    enemy = w:spawn({ [C.Position] = {}, [C.Velocity] = {}, [C.Enemy] = true })
  end)

  describe("query", function()
    it("matches with and without", function()
      for _, walk in ipairs({ byChunk, byEntity }) do
        assert.same({ still, moving, enemy }, walk(w))
        assert.same({ moving, enemy }, walk(w, C.Velocity, C.Position))
        assert.same({ moving }, walk(w, C.Velocity, w:without(C.Enemy)))
        assert.same({}, walk(w, C.Enemy, w:without(C.Enemy)))
      end
      assert.same({ 3, 1 }, { w:count(), w:count(w:without(C.Velocity)) })
    end)

    it("sees archetypes that are made later, and skips empty ones", function()
      assert.same({ enemy }, byChunk(w, C.Enemy))
      local later = w:spawn({ [C.Enemy] = true })
      w:delete(enemy)
      local sizes = {}
      for chunk in w:query(C.Enemy) do sizes[#sizes + 1] = #chunk end
      assert.same({ { 1 }, { later } }, { sizes, byChunk(w, C.Enemy) })
    end)

    it("does not keep an entity that gained and lost a component in one tick", function()
      assert.same({}, byChunk(w, C.Health))
      for _, c in ipairs({ C.Health, C.Burning }) do
        w:set(still, c, 1)
        w:remove(still, c)
      end
      assert.same({ {}, {} }, { byChunk(w, C.Health), byEntity(w, C.Health) })
      assert.same({ moving }, byEntity(w, C.Burning))
    end)

    it("takes an accessory as its columns by chunk, and exactly by entity", function()
      local cold = w:spawn({ [C.Position] = {}, [C.Velocity] = {} })
      assert.same({ moving, cold }, byChunk(w, C.Burning))
      assert.same({ moving }, byEntity(w, C.Burning))
      assert.same({ cold, enemy }, byEntity(w, C.Velocity, w:without(C.Burning)))
      assert.equal(1, w:count(C.Burning))
      raises("Burning is an accessory", w.query, w, w:without(C.Burning))
    end)

    it("stays right, and its cache bounded, over 20,000 different filters", function()
      local tags = {}
      for k = 1, 15 do tags[k] = w:component("t" .. k) end
      collectgarbage()
      local before = collectgarbage("count")
      for bits = 1, 20000 do
        local terms = {}
        for k = 1, 15 do terms[k] = bits >> k - 1 & 1 == 1 and w:without(tags[k]) or C.Velocity end
        assert(w:count(C.Velocity, table.unpack(terms)) == 2)
      end
      collectgarbage()
      assert.is_true(collectgarbage("count") - before < 1500)
    end)

    it("refuses what is not a term, and a walk that is taken apart", function()
      raises("term must be one of this world's components", w.query, w, C.Position, nil)
      raises("term must be", w.each, w, still)
      raises("without takes one component", w.without, w, C.Enemy, C.Health)
      raises("make that call in the `for`", function()
        local kept = w:query(C.Position)
        for _ in kept do w:count() end
      end)
    end)

    it("makes no garbage in a steady loop, nested or not", function()
      assert.equal(0, helpers.garbage(function()
        for chunk in w:query(C.Position, w:without(C.Health)) do
          chunk:column(C.Position).x[0] = #chunk:entities()
          chunk:presence(C.Burning)
          for inner in w:query(C.Velocity) do inner:column(C.Velocity) end
        end
        for e in w:each(C.Position) do w:has(e, C.Enemy) end
      end))
    end)
  end)

  describe("chunk", function()
    it("says what it has", function()
      local chunk = worlds.firstChunk(w, C.Enemy)
      assert.same({ true, false }, { chunk:has(C.Enemy), chunk:has(C.Health) })
      assert.is_nil(chunk:column(C.Health))
      raises("Enemy is a tag", chunk.column, chunk, C.Enemy)
      raises("Position is not an accessory", chunk.presence, chunk, C.Position)
      raises("self must be a chunk", chunk.has, w, C.Enemy)
    end)

    for name, change in pairs({
      ["a delete"] = function() w:delete(moving) end,
      ["a spawn"] = function() w:spawn({ [C.Position] = {}, [C.Velocity] = {} }) end,
      ["a move out"] = function() w:set(moving, C.Enemy) end,
      ["a move in"] = function() w:remove(enemy, C.Enemy) end,
      ["a restore"] = function() w:restore(w:snapshot()) end,
    }) do
      it("and its columns raise if they are kept past " .. name, function()
        local chunk = worlds.firstChunk(w, C.Burning)
        local kept = { chunk, chunk:column(C.Position).x, chunk:presence(C.Burning),
          chunk:entities() }
        change()
        for _, v in ipairs(kept) do raises("stale", function() return #v end) end
        raises("stale", chunk.column, chunk, C.Position)
      end)
    end

    it("outlasts changes to other archetypes, and keeps its world alive", function()
      local chunk = worlds.firstChunk(w, C.Enemy)
      w:delete(still)
      w = nil
      collectgarbage()
      assert.equal(0, chunk:column(C.Position).x[0])
    end)
  end)

  describe("walk by chunk", function()
    it("refuses a spawn, a delete, a move or a restore, and names the way round", function()
      local before = w:snapshot()
      for _ in w:query(C.Enemy) do
        for _, call in ipairs({
          { w.spawn, { [C.Position] = {}, [C.Velocity] = {}, [C.Enemy] = true } },
          { w.spawnMany, 2 }, { w.delete, still }, { w.deleteMany, { still } },
          { w.set, still, C.Enemy }, { w.remove, still, C.Position }, { w.restore, before },
        }) do
          assert.matches("kernel.list.*w:deleteMany.*w:each",
            raises("inside a w:query loop", call[1], w, call[2], call[3]))
        end
      end
      assert.equal(before, w:snapshot())
    end)

    it("allows what moves no row", function()
      for chunk in w:query(C.Enemy) do
        w:set(enemy, C.Position, { x = 5 })
        w:set(enemy, C.Burning, 2)
        w:remove(moving, C.Burning)
        assert.same({ 5, 2 }, { chunk:column(C.Position).x[0], chunk:column(C.Burning)[0] })
      end
    end)

    it("holds the world until the outermost walk ends", function()
      for _ in w:query(C.Enemy) do
        assert.equal(3, #byChunk(w))
        raises("inside a w:query loop", w.spawn, w)
      end
      assert.is_truthy(w:spawn())
    end)

    local function suspended()
      local thread = coroutine.create(function()
        for _ in w:query() do coroutine.yield() end
      end)
      coroutine.resume(thread)
      raises("inside a w:query loop", w.spawn, w)
      return thread
    end

    local function fail()
      for _ in w:query() do error("lost") end
    end

    for name, leave in pairs({
      ["a break"] = function()
        for chunk in w:query() do
          if #chunk > 0 then break end
        end
      end,
      ["an error"] = function() raises("lost", fail) end,
      ["an error in a coroutine that is kept and never closed"] = function()
        local thread = coroutine.create(fail)
        assert.is_false((coroutine.resume(thread)))
        return thread
      end,
      ["closing its coroutine"] = function() coroutine.close(suspended()) end,
      ["collecting its coroutine"] = function()
        suspended()
        collectgarbage()
      end,
      ["never starting"] = function() return w:query() end,
    }) do
      it("leaves the world usable after " .. name, function()
        local kept = { leave() }
        w:delete(still)
        assert.same({ moving, enemy }, byChunk(w))
        if type(kept[1]) == "thread" then coroutine.close(kept[1]) end
        for _ in w:query() do raises("inside a w:query loop", w.spawn, w) end
      end)
    end
  end)

  describe("walk by entity", function()
    it("ends although each step spawns a match, even into a slot still ahead of it", function()
      local seen = {}
      for e in w:each(C.Position) do
        seen[#seen + 1] = e
        if e == still then w:delete(enemy) end
        w:spawn({ [C.Position] = {} })
      end
      assert.same({ still, moving }, seen)
    end)

    it("visits once each entity that moves and still matches, and no other", function()
      w:spawnMany(20, { [C.Position] = {} })
      local outsider = w:spawn()
      local expected, seen = byEntity(w, C.Position), {}
      table.remove(expected)
      for e in w:each(C.Position) do
        seen[#seen + 1] = e
        w:set(e, C.Health, 1)
        w:set(moving, C.Name, "moved ahead of the walk")
        w:remove(enemy, C.Position)
        w:set(outsider, C.Position, {})
      end
      assert.same(expected, seen)
    end)

    it("raises if the world is restored under it", function()
      raises("restored during this w:each loop", function()
        for _ in w:each() do w:restore(w:snapshot()) end
      end)
      assert.equal(3, #byEntity(w))
    end)
  end)
end)
