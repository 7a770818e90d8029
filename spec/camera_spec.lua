local U = require("game.sim.units")
local camera = require("game.sim.camera")
local helpers = require("spec.support.helpers")
local nav = require("game.sim.nav")
local view = require("game.sim.view")
local window = require("game.sim.window")

local raises = helpers.raises
local SCREEN = { width = 320, height = 200 }

local function hill()
  local map = nav.map({ width = 40, depth = 30, cellSize = 2 })
  for cell = 0, #map.height - 1 do
    local x, z = map:centre(cell)
    map.height[cell] = 12 * math.exp(-(x * x + z * z) / 200)
  end
  return map
end

local function assertPoint(expected, slack, ...)
  for axis, value in ipairs(expected) do assert.near(value, (select(axis, ...)), slack) end
end

describe("a camera", function()
  it("starts with its target in the middle, +X to the right and +Z down the picture", function()
    local cam = camera.new(SCREEN, { x = 3, z = 4, distance = 50, fov = math.pi / 2 })
    assertPoint({ 160, 100, 2 }, 1e-9, cam:toScreen(3, 0, 4))
    assertPoint({ 170, 100 }, 1e-9, cam:toScreen(8, 0, 4))
    assert.is_true(select(2, cam:toScreen(3, 0, 9)) > 100)
    assert.is_nil(cam:toScreen(3, 0, 500))
  end)

  it("has the matrix that the crowd makes for the same eye", function()
    local cam = camera.new(SCREEN, { yaw = 0, pitch = math.pi / 4, distance = 10 * math.sqrt(2) })
    local expected = require("game.sim.crowd.camera").matrix(
      { eye = { 0, 10, -10 }, fov = cam.fov, near = cam.distance / 40 }, 1.6)
    assertPoint(expected, 1e-9, table.unpack(cam:matrix()))
  end)

  it("finds the point of the ground that it shows at a pixel, and nothing in the sky", function()
    local cam = camera.new(SCREEN)
    cam:pan(5, -9)
    cam:orbit(2, -1)
    cam:zoom(0.7)
    assertPoint({ 12, 0, -7 }, 1e-6, cam:toGround(cam:toScreen(12, 0, -7)))
    assert.is_nil(cam:toGround(0, 0))
  end)

  it("meets a map's slope, the near side of a hill first, and the plain round the map", function()
    local map = hill()
    local cam = camera.new(SCREEN, { ground = map, distance = 90, pitch = 0.3 })
    for _, at in ipairs({ { 0, 6 }, { -9, 11 }, { 30, 2 }, { 55, 0 }, { 0, 40 } }) do
      local x, z = at[1], at[2]
      local y = map:cell(x, z) < 0 and 0 or map:heightAt(x, z)
      assertPoint({ x, y, z }, 1e-4, cam:toGround(cam:toScreen(x, y, z)))
    end
    local _, y, z = cam:toGround(cam:toScreen(0, map:heightAt(0, -20), -20))
    assert.is_true(y > 5 and z > 0)
  end)

  it("keeps its eye out of a hill", function()
    local map = hill()
    local cam = camera.new(SCREEN, { ground = map, z = -25, distance = 25, pitch = 0.1 })
    assertPoint({ 160, 100 }, 1e-6, cam:toScreen(0, map:heightAt(0, -25), -25))
    assert.is_true(select(2, cam:toScreen(0, map:heightAt(0, -1), -1)) > 100)
  end)

  it("pans the way the picture lies, and stays over its field and within its zoom", function()
    local cam = camera.new(SCREEN, { yaw = 1, width = 140, depth = 100, farthest = 99 })
    cam:pan(5, 0)
    assert.is_true(cam:toScreen(0, 0, 0) < 155)
    cam:pan(0, 5)
    assert.is_true(select(2, cam:toScreen(0, 0, 0)) > 102)
    cam:pan(0, 1e6)
    cam:zoom(1e6)
    assert.same({ 70, 50, 99 }, { cam.x, cam.z, cam.distance })
  end)

  it("takes in a field of any shape, from any side", function()
    for _, field in ipairs({ { 380, 340 }, { 3000, 100 }, { 100, 3000 } }) do
      for _, angles in ipairs({ { 0, 0.7 }, { 1, 0.2 }, { 4, 1.5 } }) do
        local cam = camera.new(SCREEN, { yaw = angles[1], pitch = angles[2] })
        cam:fit(field[1], field[2])
        for corner = 0, 3 do
          local x, y =
            cam:toScreen(field[1] * (corner % 2 - 0.5), 0, field[2] * (corner // 2 - 0.5))
          assert.is_true(x >= 0 and x <= SCREEN.width and y >= 0 and y <= SCREEN.height)
        end
      end
    end
  end)

  it("picks the unit under a pixel and those in a box, but none empty or behind it", function()
    local units = U.new({ castes = { { kind = 1, blocks = 1, size = 200 } } })
    for slot, x in pairs({ [3] = -6, [70] = 0, [71] = 1, [199] = 6 }) do
      units.write(slot, x, 0, 0, 0, 1, 1, 0, 0)
    end
    units.write(5, 0, 40, 90, 0, 1, 1, 0, 0)
    local cam = camera.new(SCREEN)
    assert.equal(70, cam:pick(units, cam:toScreen(0.3, 0.9, 0)))
    assert.equal(71, cam:pick(units, cam:toScreen(0.7, 0.9, 0)))
    assert.is_nil(cam:pick(units, cam:toScreen(3.5, 0.9, 0)))
    assert.same({ 3, 70, 71, 199 }, cam:pickBox(units, 1e6, -1e6, -1e6, 1e6))
    assert.same({ 70, 71, 199 }, cam:pickBox(units, 150, 0, 320, 200))
  end)

  it("picks from views, by their radius, mask and range, standing on its ground", function()
    local map, x, mask = hill(), view.new("f64", 3), view.new("u8", 3, 1)
    x[0], x[1], x[2], mask[2] = -8, 0, 8, 0
    local cam = camera.new(SCREEN, { ground = map })
    local px, py = cam:toScreen(2, map:heightAt(0, 0) + 2, 0)
    assert.is_nil(cam:pick({ x = x, z = 0 }, px, py))
    assert.equal(1, cam:pick({ x = x, z = 0, radius = 2.5 }, px, py))
    assert.same({ 1 }, cam:pickBox({ x = x, z = 0, mask = mask, first = 1 }, 0, 0, 320, 200))
  end)

  it("follows the keys, the wheel and drags #gl", function()
    local cam
    local player <close> = window.play(function()
      local w <close> = window.open({ width = 320, height = 200 })
      cam = camera.new(w)
      w:run({ update = function(seconds) cam:control(seconds) end })
    end)
    player:press("d")
    player:wait(60)
    assertPoint({ 28, 0 }, 1e-6, cam.x, cam.z)
    player:release("d")
    player:send({ type = "wheel", notches = 2 })
    player:press("mouse2", 160, 100)
    player:wait()
    assert.near(40 * 0.85 ^ 2, cam.distance, 1e-9)
    player:send({ type = "move", x = 200, y = 100 })
    player:wait()
    assertPoint({ 200, 100 }, 1e-6, cam:toScreen(28, 0, 0))
    player:release("mouse2")
    player:press("mouse3")
    player:wait()
    player:send({ type = "move", x = 150, y = 110 })
    player:wait()
    assertPoint({ math.pi + 1, 0.8 }, 1e-9, cam.yaw, cam.pitch)
    player:release("mouse3")
    player:press("mouse3", 10, 10) -- a second drag, and not a leap of the first
    player:wait()
    assertPoint({ math.pi + 1, 0.8 }, 1e-9, cam.yaw, cam.pitch)
  end)

  it("names a bad option, field or argument", function()
    raises("options.eye is an unknown key", camera.new, SCREEN, { eye = {} })
    raises("camera.screen must be a window or a canvas, got nothing", camera.new)
    raises("camera.screen.width must be a number", camera.new, { distance = 3 })
    raises("camera.ground must be a nav map", camera.new, SCREEN, { ground = {} })
    raises("camera.light must point", camera.new, SCREEN, { light = { 0, 0, 0 } })
    local cam = camera.new(SCREEN)
    raises("camera:pick: z must be a number or a view, got nothing", cam.pick, cam, { x = 1 }, 0, 0)
    raises("not made for a window", cam.control, cam, 0)
    cam.x = 0 / 0
    assert.matches("camera_spec.lua", raises("camera.x must be a number", function()
      cam:toGround(1, 1)
    end), 1, true)
  end)
end)
