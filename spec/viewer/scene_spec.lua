local Battle = require("game.sim.battle")
local Scene = require("game.sim.viewer.scene")
local U = require("game.sim.units")
local buffer = require("game.sim.buffer")
local gpu = require("game.sim.gpu")
local helpers = require("spec.support.helpers")
local hud = require("game.sim.viewer.hud")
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
  local battle, scene, canvas

  local function project(...)
    local x, y = scene.camera:toScreen(...)
    return { x = x, y = y }
  end

  local function pixels(shot)
    shot.detail = 1
    battle.units.upload()
    canvas:render(function() scene:draw(shot) end)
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
    battle, canvas = drill(), gpu.canvas(WIDTH, HEIGHT)
    scene = Scene.new(battle, canvas)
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
        assertNear(project(10, y, 12), change(empty, pixels({})), 8)
      end
    end
  end)

  it("rings the units of a chosen group", function()
    local regiment = battle:groups()[2]
    local ring = change(pixels({}), pixels({ chosen = { regiment } }))
    assertNear(project(regiment.x, 0, regiment.z), ring, 8)
  end)

  it("dresses each side in its colour, where one caste fights for both", function()
    local mirror = Battle.new({ units = U.new(), scenario = {
      field = { width = 60, depth = 60 },
      sides = { { name = "west", color = 0xff0000 }, { name = "east", color = 0x0000ff } },
      armies = { { caste = "brute", side = "west", groups = 1, x = -15 },
        { caste = "brute", side = "east", groups = 1, x = 15 } },
    } })
    local dressed <close> = Scene.new(mirror, canvas)
    mirror.units.upload()
    canvas:render(function() dressed:draw({ detail = 1 }) end)
    local bytes = buffer.tostring(canvas:pixels())
    for _, group in ipairs(mirror:groups()) do
      local x, y, z = mirror.units.read(group.first)
      local px, py = dressed.camera:toScreen(x, y + 1.3, z)
      local red, green, blue = string.unpack("BBB", bytes, 4 * (py // 1 * WIDTH + px // 1) + 1)
      assert.same({ group.side == "west", false, group.side == "east" },
        { red > 60, green > 60, blue > 60 })
    end
  end)

  it("shows a gate until it falls, and sends a click to the slope under it", function()
    local town = Battle.new({ units = U.new(), scenario = {
      field = { width = 60, depth = 60 }, armies = {},
      terrain = { hills = { { radius = 30, height = 12 } }, walls = { { width = 60, depth = 4 } },
        gates = { { x = 10, width = 8, depth = 4, opens = 0 } } },
    } })
    local shown <close> = Scene.new(town, canvas)
    local function isTimber()
      town.units.upload()
      canvas:render(function() shown:draw({ detail = 1 }) end)
      local px, py = shown.camera:toScreen(10, town.map:heightAt(10, -2) + 2, -2)
      local red, green = string.unpack("BB", buffer.tostring(canvas:pixels()),
        4 * (py // 1 * WIDTH + px // 1) + 1)
      return red > 1.25 * green
    end
    assert.is_true(isTimber())
    town:step()
    town.outcome = nil
    assert.is_false(isTimber())

    local px, py = shown.camera:toScreen(-5, town.map:heightAt(-5, -12), -12)
    local order = require("game.sim.viewer.orders").toward(shown, px, py)({ id = 0, side = "army" })
    assertNear({ x = -5, y = -12 }, { x = order.x, y = order.z }, 0.05)
  end)

  it("leaves the trees' shadows at their feet, however high the field's edge is", function()
    local function woodsBeside(digit)
      local shown <close> = Scene.new(Battle.new({ units = U.new(), scenario = {
        field = { width = 60, depth = 60 }, armies = {}, terrain = { heights = { digit } },
      } }), canvas)
      local cam = shown.camera -- 30 m above the plain, with its back to the field
      cam.x, cam.y, cam.z, cam.yaw, cam.pitch, cam.distance = 0, 9 - tonumber(digit), 58, 0, 1, 25
      canvas:render(function() shown:draw({ detail = 1 }) end)
      return buffer.tostring(canvas:pixels())
    end
    assert.is_nil(change(woodsBeside("0"), woodsBeside("9")))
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
