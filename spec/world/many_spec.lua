local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local view = require("game.sim.view")
local worlds = require("spec.support.worlds")

local raises, C, random = helpers.raises, worlds.C, math.random

local function viewOf(ids)
  local v = view.new("i64", #ids)
  for k, e in ipairs(ids) do v[k - 1] = e end
  return v
end

local function valueOf(c)
  if c == C.Enemy or c == C.Marked then return true end
  return (c == C.Position or c == C.Velocity) and { x = random(9), z = random(0, 1) } or random(99)
end

local function state(w)
  local parts = { w:snapshot() }
  for e in w:each() do parts[#parts + 1] = ("%s %s"):format(w:get(e, C.Name), w:get(e, C.Note)) end
  return table.concat(parts, ",")
end

describe("setMany and removeMany", function()
  it("leave what set and remove leave, one entity after another", function()
    math.randomseed(1)
    for round = 1, 12 do
      local many, single = worlds.new(3000), worlds.new(3000)
      for _, w in ipairs({ many, single }) do w:spawnMany(round % 4 == 0 and 1300 or 40) end
      for _ = 1, 60 do
        local c, setting, kind = random(0, 7), random(3) > 1, random(4)
        local pool = worlds.byChunk(many, table.unpack({ random(0, 4) }, 1, random(0, 1)))
        local ids, value = {}, valueOf(c)
        for k, e in ipairs(pool) do -- all in order, most in order, or any with repeats
          if kind <= 2 or random(4) > 1 then ids[#ids + 1] = kind == 4 and pool[random(k)] or e end
        end
        local list = random(2) == 1 and ids or viewOf(ids)
        assert.is_true(setting and many:setMany(list, c, value) or many:removeMany(list, c))
        for _, e in ipairs(ids) do
          assert(setting and single:set(e, c, value) or single:remove(e, c))
        end
        assert(state(many) == state(single), "the worlds differ")
        for _, w in ipairs({ many, single }) do -- as a kernel would, leaving the value
          local chunk = worlds.firstChunk(w, C.Burning)
          if chunk then chunk:presence(C.Burning)[0] = 0 end
        end
      end
      assert.equal(many:spawn(), single:spawn())
    end
  end)

  it("take a kernel.list, and a chunk's own entities", function()
    local w = worlds.new(8)
    local chunk = w:spawnMany(5, { [C.Health] = 3 })
    local list = kernel.list("i64", 2)
    kernel.append(list, chunk:entities()[2])
    assert.is_true(w:setMany(chunk:entities(), C.Position, { x = 4 }))
    assert.is_true(w:removeMany(list, C.Health))
    assert.same({ 5, 4, 1 }, { w:count(C.Position), w:count(C.Health), #list })
    assert.same({ { x = 4, z = 0 } }, { w:get(list[0], C.Position), w:get(list[0], C.Health) })
    raises("stale", chunk.entities, chunk)
  end)

  it("change nothing when an archetype would be too full, however the list repeats", function()
    local w = worlds.new(3)
    local other, a, b = w:spawn({ [C.Health] = 1 }), w:spawn(), w:spawn()
    w:spawnMany(2, { [C.Enemy] = true })
    local before = w:snapshot()
    local ok, message = w:setMany({ other, a, b }, C.Enemy)
    assert.is_nil(ok)
    assert.matches("the archetype {Enemy} is full", message)
    assert.matches("{} is full", select(2, w:removeMany(worlds.byChunk(w), C.Enemy)))
    assert.equal(before, w:snapshot())
    assert.is_true(w:setMany({ a, other, a, a }, C.Enemy))
    assert.same({ true, true, 4 }, { w:alive(a), w:has(a, C.Enemy), w:count(C.Enemy) })
  end)

  it("change nothing for a bad list, component or value", function()
    local w = worlds.new(4)
    local e, dead = w:spawn({ [C.Health] = 1 }), w:spawn()
    w:delete(dead)
    local before = w:snapshot()
    raises(("list[2] is entity %d, which is not alive"):format(dead), w.setMany, w, { e, dead },
      C.Health, 2)
    raises("list[1] is entity", w.removeMany, w, viewOf({ e, dead }), C.Health)
    raises("list[2] must be an entity", w.setMany, w, { e, tostring(e) }, C.Enemy)
    raises("list must be of i64", w.setMany, w, view.new("f64", 1), C.Enemy)
    raises("list must be an array", w.removeMany, w, e, C.Health)
    raises("component must be", w.removeMany, w, { e }, 99)
    raises("the value of Health must be a number", w.setMany, w, { e }, C.Health)
    assert.equal(before, w:snapshot())
  end)

  it("are allowed in a walk by chunk only if nothing moves", function()
    local w = worlds.new(4)
    w:spawnMany(3, { [C.Health] = 1 })
    for chunk in w:query() do
      w:setMany(chunk:entities(), C.Burning, 2)
      w:setMany(chunk:entities(), C.Health, 7)
      w:removeMany(chunk:entities(), C.Enemy)
      raises("inside a w:query loop", w.setMany, w, chunk:entities(), C.Enemy)
      assert.same({ 2, 7 }, { chunk:column(C.Burning)[2], chunk:column(C.Health)[2] })
    end
  end)

  it("make no garbage in a steady loop", function()
    local w = worlds.new(99)
    w:spawnMany(99)
    local ids = worlds.byChunk(w)
    assert.equal(0, helpers.garbage(function()
      w:setMany(ids, C.Health, 1)
      w:removeMany(ids, C.Health)
    end))
  end)

  it("let go of the Lua values that they replace or remove", function()
    local w, weak = worlds.new(4), setmetatable({}, { __mode = "k" })
    local function watched(value)
      weak[value] = true
      return value
    end
    local ids = { w:spawn(), w:spawn() }
    for _, c in ipairs({ C.Name, C.Note, C.Name, C.Note }) do w:setMany(ids, c, watched({})) end
    w:removeMany(ids, C.Note)
    w:removeMany(ids, C.Name)
    collectgarbage()
    assert.is_nil(next(weak))
  end)
end)

describe("a surplus argument", function()
  it("is refused by setMany and removeMany, which take no range, and changes nothing", function()
    local w = worlds.new(4)
    local a, b = w:spawn({ [C.Health] = 1, [C.Enemy] = true }), w:spawn()
    local before = w:snapshot()
    raises("one argument too many", w.setMany, w, { a, b }, C.Health, 2, 0, 1)
    raises("one argument too many", w.removeMany, w, { a }, C.Health, C.Enemy)
    assert.equal(before, w:snapshot())
  end)

  it("is ignored by the calls that have always ignored it", function()
    local w = worlds.new(4)
    local a, b = w:spawn({ [C.Health] = 1 }, 3), w:spawn()
    assert.is_true(w:has(a, C.Health, 7))
    w:delete(a, b)
    assert.same({ false, true }, { w:alive(a), w:alive(b) })
  end)
end)
