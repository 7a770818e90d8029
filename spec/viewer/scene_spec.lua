local Battle = require("game.sim.battle")
local K = require("game.shared")
local Rig = require("game.sim.viewer.rig")
local Scene = require("game.sim.viewer.scene")
local U = require("game.sim.units")
local buffer = require("game.sim.buffer")
local camera = require("game.sim.crowd.camera")
local gpu = require("game.sim.gpu")
local helpers = require("spec.support.helpers")
local hud = require("game.sim.viewer.hud")
local orders = require("game.sim.viewer.orders")
local viewer = require("game.sim.viewer")

local WIDTH, HEIGHT = 320, 200

local DRILL = {
  name = "drill", field = { width = 140, depth = 140 },
  armies = {
    { caste = "soldier", groups = 3, z = -10, width = 78 },
    { caste = "skitter", groups = 6, z = 30, width = 70 },
  },
  waves = { { time = 50, armies = { { caste = "titan", groups = 1, z = 45 } } } },
}

local function drill() return Battle.new({ scenario = DRILL, units = U.new() }) end

local function project(rig, x, y, z)
  local m = camera.matrix(rig:camera(), WIDTH / HEIGHT)
  local function row(k) return m[k] * x + m[4 + k] * y + m[8 + k] * z + m[12 + k] end
  return { x = (1 + row(1) / row(4)) * WIDTH / 2, y = (1 - row(2) / row(4)) * HEIGHT / 2 }
end

describe("the viewer's camera", function()
  it("picks the point that it draws at a pixel, and nothing in the sky", function()
    local rig = Rig.new(drill())
    rig:pan(5, -9)
    rig:orbit(2, -1)
    rig:zoom(0.7)
    local x, z = rig:pick(project(rig, 12, 0.5, -7), WIDTH, HEIGHT, 0.5)
    assert.near(12, x, 1e-6)
    assert.near(-7, z, 1e-6)
    assert.is_nil((rig:pick({ x = 0, y = 0 }, WIDTH, HEIGHT, 0)))
  end)

  it("pans the way the picture lies, and never leaves the field", function()
    local rig = Rig.new(drill())
    local x, z = rig.x, rig.z
    rig:pan(5, 0)
    assert.is_true(project(rig, x, 1, z).x < WIDTH / 2 - 5)
    rig:pan(0, 5)
    assert.is_true(project(rig, x, 1, z).y > HEIGHT / 2 + 2)
    rig:pan(0, 1e6)
    assert.same({ 70, 70 }, { rig.x, rig.z })
  end)

  it("can take in the whole of a field of any shape", function()
    local rig = Rig.new(drill())
    for _, field in ipairs({ { 380, 340 }, { 3000, 100 }, { 100, 3000 } }) do
      rig.field = { width = field[1], depth = field[2] }
      rig:overlook(WIDTH / HEIGHT)
      for corner = 0, 3 do
        local at = project(rig, field[1] * (corner % 2 - 0.5), 0, field[2] * (corner // 2 - 0.5))
        assert.is_true(at.x >= 0 and at.x <= WIDTH and at.y >= 0 and at.y <= HEIGHT)
      end
    end
  end)
end)

describe("a click on the field", function()
  it("chooses the regiment of the nearest man, if one is in reach", function()
    local battle = drill()
    for _, regiment in ipairs(battle:regiments()) do
      local x, _, z = battle.units.read(regiment.first)
      assert.equal(regiment.id, orders.choose(battle, x, z, 30))
    end
    assert.is_nil(orders.choose(battle, 0, -60, 30))
  end)

  it("orders an attack on an enemy, and a move anywhere else", function()
    local battle = drill()
    local x, _, z = battle.units.read((battle.units.range(K.UNIT_KIND.SKITTER)))
    battle:order(orders.compose(battle, 0, x, z, 2))
    battle:order(orders.compose(battle, 1, 20, -50, 2))
    battle:step()
    local first, second = table.unpack(battle:regiments())
    assert.same({ "attack", "move" }, { first.order, second.order })
    assert.same({ 20, -50 }, { second.goalX, second.goalZ })
  end)
end)

describe("the HUD", function()
  it("lists the wave and the count of each caste", function()
    local rows = {}
    for _, row in ipairs(hud.battleRows(drill())) do rows[row[1]] = row[2] end
    assert.same({ drill = "0:00", wave = "0 of 1", soldiers = "300", skitters = "240",
      brutes = "0", titans = "0" }, rows)
  end)

  it("lists the keys that the manual lists", function()
    local documented = {}
    local manual = helpers.readFile("docs/viewer.md"):match("| key | effect |.-\n\n")
    for keys, effect in manual:gmatch("\n| (.-) | (.-) |") do
      documented[#documented + 1] = { keys, effect }
    end
    assert.same(require("game.sim.viewer.controls").HELP, documented)
  end)
end)

describe("the viewer's scene #gl", function()
  local battle, scene, canvas, rig

  local function pixels(shot)
    shot.rig, shot.detail = rig, 1
    battle.units.upload()
    scene:draw(canvas, shot)
    return buffer.tostring(canvas:pixels())
  end

  -- The middle of the pixels at which two pictures differ, or nil if there are none.
  local function change(before, after)
    local count, x, y = 0, 0, 0
    for at = 0, WIDTH * HEIGHT - 1 do
      if string.unpack("I4", before, 4 * at + 1) ~= string.unpack("I4", after, 4 * at + 1) then
        count, x, y = count + 1, x + at % WIDTH, y + at // WIDTH
      end
    end
    return count > 0 and { x = x / count, y = y / count } or nil
  end

  local function assertNear(expected, found, slack)
    assert.near(expected.x, found.x, slack)
    assert.near(expected.y, found.y, slack)
  end

  setup(function()
    battle = drill()
    scene, canvas, rig = Scene.new(battle), gpu.canvas(WIDTH, HEIGHT), Rig.new(battle)
  end)

  teardown(function()
    scene:close()
    canvas:close()
  end)

  it("shows each kind of missile where it is, in flight and on the ground", function()
    finally(function() battle.missiles = nil end)
    local empty = pixels({})
    for _, kind in ipairs({ "volley", "acid" }) do
      for _, y in ipairs({ 12, 0 }) do
        local missile = { id = 5, kind = kind, x = 10, y = y, z = 12, heading = 1, pitch = 0,
          radius = 3, count = 30, landed = y == 0, burning = y == 0 }
        function battle.missiles() return { missile } end
        assertNear(project(rig, 10, y, 12), change(empty, pixels({})), 8)
      end
    end
  end)

  it("rings the chosen regiment", function()
    local regiment = battle:regiments()[2]
    local ring = change(pixels({}), pixels({ chosen = regiment.id }))
    assertNear(project(rig, regiment.x, 0, regiment.z), ring, 8)
  end)

  it("puts the times, a note and the outcome each in its place, whatever their text", function()
    finally(function() battle.outcome = nil end)
    local plain = pixels({})
    local times = change(plain, pixels({ times = { { "step", "1 ms" } } }))
    assert.is_true(times.x > 0.75 * WIDTH and times.y < 0.25 * HEIGHT)
    local note = change(plain, pixels({ note = "caf\u{e9} %s\0\n" }))
    assert.is_true(note.x < 0.25 * WIDTH and note.y > 0.75 * HEIGHT)
    battle.outcome = "victory"
    assert.near(WIDTH / 2, change(plain, pixels({})).x, 3)
  end)

  it("is written as a PNG of the size asked for, the same for the same state", function()
    local path = os.tmpname()
    finally(function() os.remove(path) end)
    viewer.screenshot(battle, path, { width = 150, height = 90 })
    local first = helpers.readFile(path)
    assert.same({ 150, 90, 25 }, { string.unpack(">I4I4", first, 17) })
    local film <close> = viewer.film(battle, { width = 150, height = 90 })
    film:write(path)
    assert.is_true(first == helpers.readFile(path))
    for _ = 1, 10 do battle:step() end
    film:write(path)
    assert.is_false(first == helpers.readFile(path))
  end)
end)
