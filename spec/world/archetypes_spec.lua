local World = require("game.sim.world")
local helpers = require("spec.support.helpers")
local hosts = require("spec.support.hosts")
local worlds = require("spec.support.worlds")

local MEGABYTE = 1 << 20

-- A block has 1.2 MB, and an accessory's 0.5 MB.
local function tagged(count)
  local w, tags = World.new({ capacity = 100000 }), {}
  local X, Heat = w:component("X", "i32"), w:accessory("Heat", "f32")
  for k = 1, count do tags[k] = w:component("tag" .. k) end
  return w, tags, X, Heat
end

local function mix(tags, bits, values)
  for k, tag in ipairs(tags) do values[tag] = bits >> k - 1 & 1 == 1 or nil end
  return values
end

-- Takes the entity through every mix of the tags, changing one at a time.
local function tour(w, tags, e)
  for step = 1, (1 << #tags) - 1 do
    local k = 1
    while step >> k - 1 & 1 == 0 do k = k + 1 end
    assert((w:has(e, tags[k]) and w.remove or w.set)(w, e, tags[k]))
  end
end

local function megabytes()
  collectgarbage()
  return collectgarbage("count") / 1024
end

describe("empty archetypes", function()
  it("do not keep a block each for an entity that passed through, nor make garbage", function()
    local before = megabytes()
    local w, tags, X, Heat = tagged(7)
    local e = w:spawn({ [X] = 7, [Heat] = 2 })
    tour(w, tags, e)
    assert.is_true(megabytes() - before < 16)
    assert.equal(0, helpers.garbage(function() tour(w, tags, e) end))
    assert.same({ 7, 2 }, { w:get(e, X), w:get(e, Heat) })
    assert.is_true(w:bytes() < 16 * MEGABYTE)
  end)

  for name, empty in pairs({
    deleteMany = function(w) w:deleteMany(worlds.byChunk(w)) end,
    removeMany = function(w, tags)
      for _, tag in ipairs(tags) do w:removeMany(worlds.byChunk(w), tag) end
    end,
    restore = function(w, _, blank) w:restore(blank) end,
  }) do
    it("give their blocks to the collector after a " .. name, function()
      local before = megabytes()
      local w, tags, X, Heat = tagged(6)
      local blank = w:snapshot()
      for bits = 0, 63 do w:spawn(mix(tags, bits, { [X] = bits, [Heat] = 1 })) end
      assert.is_true(w:bytes() > 100 * MEGABYTE)
      empty(w, tags, blank)
      assert.is_true(w:bytes() < 16 * MEGABYTE)
      assert.is_true(megabytes() - before < 16)
    end)
  end

  it("make no garbage when many fill and empty together", function()
    local w, tags, X = tagged(5)
    local shapes, ids = {}, {}
    for bits = 1, 32 do shapes[bits] = mix(tags, bits, { [X] = bits }) end
    assert.is_true(helpers.garbage(function()
      for bits = 1, 32 do ids[bits] = w:spawn(shapes[bits]) end
      for bits = 1, 32 do w:delete(ids[bits]) end
    end) < 4096)
  end)

  it("start from zero on another's block, and still have their accessories' columns", function()
    local w, tags, X, Heat = tagged(5)
    for bits = 0, 31 do
      w:deleteMany(w:spawnMany(50, mix(tags, bits, { [X] = -1, [Heat] = -1 })):entities())
    end
    local text = w:snapshot()
    for _, other in ipairs({ w, (tagged(5)) }) do
      if other ~= w then other:restore(text) end
      collectgarbage()
      for bits = 0, 31 do
        local chunk = other:spawnMany(50, mix(tags, bits, { [X] = 0 }))
        for row = 0, 49 do
          assert(chunk:column(X)[row] + chunk:column(Heat)[row] + chunk:presence(Heat)[row] == 0)
        end
      end
    end
  end)

  it("do not keep the blocks of a restore that ran out of memory", function()
    assert.equal(("false\tnot enough memory\ttrue\n"):rep(2), hosts.states(1, 1, [[
      local World, State = require("game.sim.world"), require("game.sim.state")
      local small, large = World.new({ capacity = 1 }), World.new({ capacity = 100000 })
      for k = 1, 99 do
        large:component("tag" .. k)
        small:spawn({ [small:component("tag" .. k)] = true })
      end
      for object, text in pairs({
        [large] = small:snapshot(), [State.new({ w = large })] = State.new({ w = small }):save(),
      }) do
        collectgarbage()
        local ok, message = capped(40 << 20, object.restore, object, text)
        print(ok, message, large:bytes() < 16 << 20)
      end]]))
  end)

  it("are filled again by a restore, with their rows", function()
    local w, tags, X, Heat = tagged(5)
    for bits = 0, 15 do w:spawn(mix(tags, bits, { [X] = bits, [Heat] = bits })) end
    local low = w:snapshot()
    w:setMany(worlds.byChunk(w), tags[5])
    local high = w:snapshot()
    for _, text in ipairs({ low, high, low }) do
      collectgarbage()
      w:restore(text)
      assert.equal(text, w:snapshot())
    end
  end)
end)

describe("a query", function()
  it("keeps walk order as archetypes come, one at a time or many at once", function()
    local w, tags = World.new({ capacity = 1 }), {}
    for k = 1, 9 do tags[k] = w:component("tag" .. k) end
    local byBits = {}
    for step = 0, 511 do
      local bits = step * 205 % 512
      byBits[bits] = w:spawn(mix(tags, bits, {}))
      if step < 40 or step % 128 == 127 then
        local expected = {}
        for odd = 1, 511, 2 do expected[#expected + 1] = byBits[odd] end
        assert.same(expected, worlds.byChunk(w, tags[1]))
      end
    end
  end)
end)

describe("a chunk", function()
  it("gives the same column again, however many it has", function()
    local w, values, record = World.new({ capacity = 2 }), {}, { { "a", "u8" }, { "b", "i16" } }
    for k = 0, 29 do values[w:component("c" .. k, record)] = { b = k } end
    local chunk = w:spawnMany(1, values)
    for c = 0, 29 do
      assert.equal(c, chunk:column(c).b[0])
      assert.equal(chunk:column(c), worlds.firstChunk(w):column(c))
    end
  end)
end)
