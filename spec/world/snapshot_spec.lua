local World = require("game.sim.world")
local helpers = require("spec.support.helpers")
local worlds = require("spec.support.worlds")

local raises, C = helpers.raises, worlds.C

-- Spawns, moves and deletes, all decided by what the world's walks show.
local function play(w, ticks)
  for tick = 1, ticks do
    w:spawn({ [C.Position] = { x = tick }, [C.Health] = tick })
    w:spawn({ [C.Velocity] = { z = tick }, [C.Name] = "name", [C.Note] = "note" })
    for k, e in ipairs(worlds.byChunk(w)) do
      local choice = (k + tick + e) % 9
      if choice == 0 then w:delete(e) end
      if choice == 1 then w:set(e, C.Enemy) end
      if choice == 2 then w:set(e, C.Burning, k) end
      if choice == 3 then w:remove(e, C.Health) end
    end
  end
  return w
end

describe("a world's snapshot", function()
  it("restores a world that goes on exactly as the first, whatever its own past", function()
    local w = play(worlds.new(64), 20)
    local text = w:snapshot()
    local future = play(w, 20):snapshot()
    for _, other in ipairs({ w, worlds.new(64), play(worlds.new(100), 33) }) do
      other:restore(text)
      assert.equal(text, other:snapshot())
      assert.equal(future, play(other, 20):snapshot())
    end
  end)

  it("of version 1, as the first release wrote it, opens whole", function()
    local w, text = worlds.new(8), helpers.readFile("spec/fixtures/world1.snapshot")
    w:restore(text)
    local named, enemy = table.unpack(worlds.byChunk(w))
    assert.same({ { x = 1, z = 2 }, 3, -4, true }, { w:get(named, C.Position),
      w:get(named, C.Burning), w:get(enemy, C.Health), w:get(enemy, C.Enemy) })
    assert.equal(text, w:snapshot())
  end)

  it("covers all but Lua values, which come back as nil", function()
    local w, other = worlds.new(4), worlds.new(4)
    local dead = w:spawn()
    local e = w:spawn({ [C.Position] = { x = 1, z = 2 }, [C.Name] = 1, [C.Note] = 2,
      [C.Burning] = 3 })
    w:delete(dead)
    other:restore(w:snapshot())
    assert.same({ { x = 1, z = 2 }, 3 }, { other:get(e, C.Position), other:get(e, C.Burning) })
    assert.same({ true, true }, { other:has(e, C.Name), other:has(e, C.Note) })
    assert.same({}, { other:get(e, C.Name), (other:get(e, C.Note)) })
    assert.is_false(other:alive(dead))
    assert.equal(w:spawn(), other:spawn())
  end)

  it("brings back which archetypes have an accessory's columns", function()
    local w = worlds.new(4)
    local e = w:spawn()
    local without = w:snapshot()
    w:set(e, C.Burning, 1)
    w:delete(e)
    local with = w:snapshot()
    w:restore(without)
    assert.is_nil(worlds.firstChunk(w):presence(C.Burning))
    w:restore(with)
    w:spawn()
    assert.equal(0, worlds.firstChunk(w):presence(C.Burning)[0])
  end)

  it("is laid out as documented, whatever the capacity", function()
    local w = World.new({ capacity = 1000000 })
    local Health, Burning = w:component("Health", "i16"), w:accessory("Burning", { { "t", "u8" } })
    local dead, e = w:spawn(), w:spawn({ [Health] = -2, [Burning] = { t = 7 } })
    w:delete(dead)
    local text = w:snapshot()
    assert.equal("KSWD\1\0\0\0", text:sub(1, 8))
    assert.equal(string.pack("<I4I4I4I4zz I4I4I4I4 i8i2BB i8", 2, 2, 1, 1, "component Health (i16)",
      "accessory Burning (t u8)", 1, 2, Health, Burning, e, -2, 7, 1, 2 << 26), text:sub(17))
  end)

  it("says why it does not fit, and changes nothing", function()
    local w = play(worlds.new(64), 5)
    local text = w:snapshot()
    raises("text must be a string", w.restore, w)
    raises("not a world's snapshot", w.restore, w, "")
    raises("version 2", w.restore, w, "KSWD\2" .. text:sub(6))
    raises("damaged", w.restore, w, text:sub(1, -2))
    raises("damaged", w.restore, w, text .. "\0")
    local crowded, other = worlds.new(65), World.new()
    crowded:spawnMany(65)
    raises("65 rows, and this world's capacity is 64", w.restore, w, crowded:snapshot())
    raises("where this world has none", other.restore, other, text)
    other:component("Position", "f32")
    raises("component Position (x f32, z f32) where this world has component Position (f32)",
      other.restore, other, text)
    assert.equal(text, w:snapshot())
  end)

  it("fits a world that has registered more components since", function()
    local w = worlds.new(4)
    local e, text = w:spawn(), w:snapshot()
    local Late = w:accessory("Late", "u8")
    w:set(e, Late, 1)
    w:restore(text)
    assert.is_false(w:has(e, Late))
  end)

  it("with any byte changed and a right checksum is refused, or gives a sound world", function()
    local text = play(worlds.new(64), 6):snapshot()
    local w, spare, taken, refused = worlds.new(64), worlds.new(64), 0, 0
    local function try(edited)
      w:restore(text)
      if pcall(w.restore, w, worlds.reseal(spare, edited)) then
        taken = taken + 1
        local all = worlds.byChunk(play(w, 2))
        assert(w:deleteMany(all) == #all and w:count() == 0)
      else
        refused = refused + 1
        assert(w:snapshot() == text)
      end
    end
    for at = 17, #text do
      try(text:sub(1, at - 1))
      for _, mask in ipairs({ 1, 4, 0x80, 0xff }) do
        local edited = text:sub(1, at - 1) .. string.char(text:byte(at) ~ mask) .. text:sub(at + 1)
        assert(not pcall(w.restore, w, edited))
        try(edited)
      end
    end
    assert.is_true(taken > 100 and refused > 1000)
  end)

  it("retires a slot whose generations are used up, and carries that over", function()
    local w, last = worlds.new(4), (1 << 53) - (1 << 26)
    w:delete(w:spawn())
    w:restore(worlds.reseal(worlds.new(4), w:snapshot():sub(1, -9) .. string.pack("<i8", last)))
    assert.equal(last, w:spawn())
    w:delete(last)
    w:restore(w:snapshot())
    assert.equal(1 << 26 | 1, w:spawn())
    assert.same({ false, false, false }, { w:alive(last), w:alive(0), w:alive(1 << 26) })
  end)
end)
