local helpers = require("spec.support.helpers")
local worlds = require("spec.support.worlds")

local raises, C = helpers.raises, worlds.C

local function calling(fn)
  return setmetatable({}, { __index = function(_, field)
    if field == "x" then fn() end
    return 1
  end })
end

describe("a world that is re-entered", function()
  it("by an __index during a spawn finishes both calls", function()
    local w, inner = worlds.new(2), nil
    local e = w:spawn({ [C.Health] = 5, [C.Position] = calling(function()
      inner = w:spawn({ [C.Health] = 6, [C.Position] = { x = 2 } })
    end) })
    assert.same({ 5, { x = 1, z = 1 } }, { w:get(e, C.Health), w:get(e, C.Position) })
    assert.same({ 6, { x = 2, z = 0 } }, { w:get(inner, C.Health), w:get(inner, C.Position) })
  end)

  it("by an __index that takes the last row gives nil and a message", function()
    local w = worlds.new(1)
    local greedy = calling(function() w:spawn({ [C.Position] = {} }) end)
    assert.matches("is full", select(2, w:spawn({ [C.Position] = greedy })))
    assert.equal(1, w:count())
  end)

  it("by an __index that moves or deletes the entity of a set looks it up afresh", function()
    local w = worlds.new(2)
    local e = w:spawn({ [C.Position] = {} })
    w:set(e, C.Position, calling(function() w:set(e, C.Enemy) end))
    assert.same({ { x = 1, z = 1 }, true }, { w:get(e, C.Position), w:has(e, C.Enemy) })
    raises("not alive", w.set, w, e, C.Position, calling(function() w:delete(e) end))
    raises("lost", w.spawn, w, { [C.Position] = calling(function() error("lost") end) })
    assert.equal(0, w:count())
  end)

  -- A process of its own has a small heap, so that nearly every allocation runs a finaliser.
  for _, name in ipairs({ "world()", "world(300000)", "store()" }) do
    it("by finalisers in the middle of any call stays sound: " .. name, function()
      local status, output, errors = helpers.runLua(
        ("print(dofile('spec/support/intruders.lua').%s)"):format(name))
      assert.same({ 0, "" }, { status, errors })
      assert.is_true(tonumber(output) > 500)
    end)
  end

  it("by a finaliser while the state closes still works", function()
    local status, output = helpers.runLua([[
      local w
      LAST = setmetatable({}, { __gc = function() print(w:alive(w:spawn()), w:count()) end })
      w = require("game.sim.world").new()
      w:spawn()]])
    assert.same({ 0, "true\t2\n" }, { status, output })
  end)
end)
