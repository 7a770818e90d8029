local K = require("game.shared")
local U = require("game.sim.units")
local crowd = require("game.sim.crowd")
local helpers = require("spec.support.helpers")
local pictures = require("spec.support.pictures")
local view = require("game.sim.view")

local draw, measure = pictures.draw, pictures.measure
local ABOVE = pictures.fromAbove(12) -- 4 pixels to a metre

describe("a crowd's options #gl", function()
  local SLOT = 70
  local units, army, tint, scale

  local function put(x, y, state)
    units.write(SLOT, x, y, 0, 0, 9, state or K.UNIT_STATE.IDLE, 0, 0)
    units.upload()
  end

  local function seen(options)
    options.shadows = options.shadows or false
    return measure(draw(army, ABOVE, options))
  end

  setup(function()
    units = U.new({ castes = { { kind = 9, blocks = 1, size = 100 } } })
    army = crowd.new(units)
  end)

  before_each(function()
    army:setMesh(9, pictures.square(2, { 0.6, 0.6, 0.6 }))
    tint, scale = view.new("u32", 100), view.new("f32", 100, 1)
    put(0, 0)
  end)

  teardown(function() army:close() end)

  it("multiply a slot's colours by its tint, near and far, and take 0 for none", function()
    for _, detail in ipairs({ 1000, 0.001 }) do
      tint[SLOT], tint[SLOT + 1] = 0, 0xff0000
      local plain = seen({ detail = detail })
      assert.same(plain, seen({ detail = detail, tint = tint }))
      tint[SLOT] = 0xff8000
      local orange = seen({ detail = detail, tint = tint })
      assert.near(plain.red, orange.red, 2)
      assert.near(plain.green / 2, orange.green, 2)
      assert.equal(0, orange.blue)
    end
  end)

  it("scale a unit, with its level of detail and how far it reaches into view", function()
    scale[SLOT] = 3
    assert.equal(24 * 24, seen({ scale = scale }).count)
    assert.same({ 0, 1, 0 }, select(2, army:counts())[9])
    scale[SLOT] = 20
    put(30, 0)
    assert.equal(8 * 96, seen({ scale = scale }).count)
    assert.equal(0, seen({}).count)
  end)

  it("hide a unit whose scale is not above 0", function()
    for _, size in ipairs({ 0, -1, 0 / 0 }) do
      scale[SLOT] = size
      assert.equal(0, seen({ scale = scale }).count)
      assert.equal(0, (army:counts()))
    end
  end)

  it("take a view with gaps, or one longer than the table", function()
    units.fields.seed[SLOT] = 2
    assert.equal(16 * 16, seen({ scale = units.fields.seed }).count)
    assert.equal(24 * 24, seen({ scale = view.new("f32", 500, 3) }).count)
  end)

  it("refuse a view of the wrong type or length", function()
    helpers.raises("tint must be a view of u32 with an element for each of the 100 slots, got 100 "
      .. "of f32", seen, { tint = scale })
    helpers.raises("got 99 of f32", seen, { scale = view.new("f32", 99) })
    helpers.raises("scale must be a view of f32", seen, { scale = 2 })
    helpers.raises("ground must be a nav map", seen, { ground = {} })
  end)

  it("draw a state of the game's own as an idle one", function()
    local idle = draw(army, ABOVE)
    put(0, 0, 255)
    assert.is_true(idle == draw(army, ABOVE))
  end)

  it("make no garbage", function() -- in a process whose `assert` is Lua's own
    local status, output, errors = helpers.runLua([[
      local U, view = require("game.sim.units"), require("game.sim.view")
      local army, camera = require("game.sim.crowd").new(U), { eye = { 1, 9, 9 } }
      local options = { tint = view.new("u32", U.capacity), scale = view.new("f32", U.capacity) }
      require("game.sim.gpu").canvas(8, 8):render(function()
        collectgarbage("stop")
        army:draw(camera, options)
        local before = collectgarbage("count")
        for _ = 1, 5 do army:draw(camera, options) end
        io.write(math.ceil(collectgarbage("count") - before))
      end)]])
    assert.same({ 0, "0" }, { status, output }, errors)
  end)
end)
