local Battle = require("game.sim.battle")
local Scene = require("game.sim.viewer.scene")
local U = require("game.sim.units")
local viewer = require("game.sim.viewer")
local window = require("game.sim.window")

local SIZE = { width = 160, height = 120 }

local DRILL = {
  name = "drill", field = { width = 140, depth = 140 },
  armies = {
    { caste = "soldier", groups = 3, z = -10, width = 78 },
    { caste = "skitter", groups = 2, x = 10, z = 30, width = 30, order = "hold" },
  },
}

describe("the viewer's player #gl", function()
  local battle, player, camera, given, groups

  local function pixelOf(group)
    local x, y, z = battle.units.read(group.first + group.count // 2)
    return camera:toScreen(x, y + 0.9, z)
  end

  local function click(button, x, y)
    player:press(button, x, y)
    player:release(button)
  end

  local function drag(...)
    player:press("mouse1", ...)
    player:release("mouse1", select(3, ...))
  end

  -- The orders that a right click gives, as "group kind".
  local function ordersAt(x, y)
    given = {}
    click("mouse2", x, y)
    player:wait()
    local words = {}
    for index, order in ipairs(given) do words[index] = order.group .. " " .. order.kind end
    return words
  end

  setup(function()
    battle = Battle.new({ scenario = DRILL, units = U.new() })
    groups = battle:groups()
    local scene = Scene.new(battle, SIZE)
    scene:overlook()
    camera = scene.camera
    player = window.play(viewer.run, battle, { width = SIZE.width, height = SIZE.height,
      commander = { order = function(_, order)
        battle:order(order)
        given[#given + 1] = order
      end } })
    click("space")
    click("home")
    player:wait()
  end)

  teardown(function() player:close() end)

  it("chooses with a click, adds with Shift, and lets go with a click on bare ground", function()
    click("mouse1", pixelOf(groups[1]))
    player:press("lshift")
    click("mouse1", pixelOf(groups[3]))
    player:release("lshift")
    assert.same({ "0 move", "2 move" }, ordersAt(camera:toScreen(20, 0, -50)))
    assert.near(20, given[1].x, 1e-6)
    assert.near(-50, given[1].z, 1e-6)
    assert.equal("Kessrel: drill, paused, 2 groups", player.window.title)
    click("mouse1", camera:toScreen(0, 0, -60))
    assert.same({}, ordersAt(80, 60))
  end)

  it("chooses the first side in a box, and sends it at an enemy", function()
    drag(160, 120, 0, 0)
    assert.same({ "0 attack", "1 attack", "2 attack" }, ordersAt(pixelOf(groups[4])))
    assert.equal(groups[4].id, battle.unit.group[given[1].target])
    assert.same({ "0 move", "1 move", "2 move" }, ordersAt(pixelOf(groups[2])))
  end)

  it("commands the other side too", function()
    drag(0, 0, 160, select(2, camera:toScreen(0, 0, 15)))
    assert.same({ groups[4].id .. " attack", groups[5].id .. " attack" },
      ordersAt(pixelOf(groups[2])))
  end)

  it("keeps a goal on the field", function()
    click("mouse1", pixelOf(groups[1]))
    ordersAt(camera:toScreen(90, 0, 90))
    assert.same({ 70, 70 }, { given[1].x, given[1].z })
  end)

  it("steps one tick at a time, and faster and slower within bounds", function()
    local tick = battle.tick
    click(".")
    click(".")
    player:wait(3)
    assert.equal(tick + 2, battle.tick)
    for _ = 1, 9 do click("=") end
    click("space")
    player:wait()
    assert.equal(tick + 18, battle.tick)
    for _ = 1, 20 do click("-") end
    player:wait(8)
    assert.equal(tick + 19, battle.tick)
  end)
end)
