local buffer = require("game.sim.buffer")
local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local states = require("spec.support.states")
local view = require("game.sim.view")
local worlds = require("spec.support.worlds")

local C = states.C

describe("a diff", function()
  local game, s, text, w, ids
  before_each(function()
    game, s = states.new(4)
    text, w = s:save(), game.world
    ids = worlds.byChunk(w) -- those of ticks 1, 2, 4 and 3
  end)

  local function finds(part, ...)
    local expected = {}
    for k, row in ipairs({ ... }) do
      expected[k] = { part = part, field = row[1], index = row[2], ours = row[3], theirs = row[4] }
    end
    assert.same(expected, s:diff(text))
  end

  it("is empty for the same state, and changes nothing", function()
    finds()
    states.play(game, 1)
    local now = s:save()
    assert.is_true(#s:diff(text) > 7)
    assert.equal(now, s:save())
  end)

  it("names the unit and the field, or the block", function()
    game.units.fields.heading[7], game.units.fields.seed[14] = 2, 0.25
    game.units.allocBlock(2)
    finds("units", { "taken", 8, true, false }, { "heading", 7, 2, 0 }, { "seed", 14, 0.25, 0 })
  end)

  it("names the byte of a buffer", function()
    buffer.writeu8(game.bytes, 2, 200)
    finds("bytes", { nil, 2, 200, 2 })
  end)

  it("names the element of a view", function()
    game.odd[3] = 9
    finds("odd", { nil, 3, 9, -3 })
  end)

  it("names the elements that one list has more", function()
    kernel.append(game.queue, 8)
    finds("queue", { nil, 4, 8, nil })
    game.queue:clear()
    for k = 1, 3 do kernel.append(game.queue, k * k) end
    finds("queue", { nil, 1, 4, 2 }, { nil, 2, 9, 3 }, { nil, 3, nil, 4 })
  end)

  it("names the key, as a dotted path", function()
    local progress = game.progress
    progress.waves[2][1], progress.score, progress[0.5], progress.tick = "two", nil, false, 4.0
    progress[true] = 1
    finds("progress", { "0.5", nil, false, nil }, { "score", nil, nil, { red = 2 } },
      { "tick", nil, 4, 4 }, { "waves.2.1", nil, "two", 2 }, { "true", nil, 1, nil })
  end)

  it("tells 0 from -0, and not NaN from NaN", function()
    game.progress.zero, game.progress.nan, game.health[9] = 0.0, 0 / 0, 0 / 0
    text = s:save()
    game.progress.zero = -0.0
    finds("progress", { "zero", nil, 0, 0 })
  end)

  it("names the entity and the component", function()
    w:set(ids[2], C.Position, { x = 2, z = 5 })
    w:set(ids[4], C.Health, 9)
    w:set(ids[1], C.Burning, 0)
    finds("world", { "Position.z", ids[2], 5, 0 }, { "Burning", ids[1], true, false },
      { "Health", ids[4], 9, 3 })
  end)

  it("names entities that have moved, come or gone, and not those that they displaced", function()
    local new = w:spawn()
    w:set(ids[2], C.Enemy)
    w:set(ids[2], C.Health, 7)
    w:delete(ids[1])
    finds("world", { "alive", new, true, false }, { "Health", ids[2], 7, 2 },
      { "Enemy", ids[2], true, false }, { "alive", ids[1], false, true })
  end)

  it("finds worlds whose entities are alike, and whose futures are not", function()
    w:set(ids[1], C.Enemy)
    w:remove(ids[1], C.Enemy)
    finds("world", { "row", ids[3], 0, 2 })
    s:restore(text)
    w:delete(w:spawn())
    assert.same({ "vacant", 0 }, { s:diff(text)[1].field, s:diff(text)[1].index })
    s:restore(text)
    w:set(ids[4], C.Burning, 1)
    w:remove(ids[4], C.Burning)
    finds("world",
      { "archetypes", nil, "{Position, Health, Enemy, Burning}", "{Position, Health, Enemy}" })
    s:restore(text)
    w:component("Later")
    finds("world", { "components", nil, 5, 4 })
  end)

  it("stops at its limit, which is 1,000 unless one is given", function()
    local v = view.new("u8", 3000)
    s = require("game.sim.state").new({ v = v })
    text = s:save()
    view.fill(v, 1)
    assert.same({ 1000, 3000, 2, 0 },
      { #s:diff(text), #s:diff(text, math.huge), #s:diff(text, 2), #s:diff(text, 0) })
    helpers.raises("limit must be", s.diff, s, text, 1.5)
  end)
end)
