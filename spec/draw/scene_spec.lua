local World = require("game.sim.world")
local camera = require("game.sim.camera")
local draw = require("game.sim.draw")
local frames = require("spec.support.frames")
local gpu = require("game.sim.gpu")
local helpers = require("spec.support.helpers")
local nav = require("game.sim.nav")
local pictures = require("spec.support.pictures")
local view = require("game.sim.view")

local raises = helpers.raises

local function viewOf(type, list)
  local made = view.new(type, #list)
  for index, value in ipairs(list) do made[index - 1] = value end
  return made
end

-- From far above, at 4 pixels to a metre.
local function overhead(map)
  return camera.new(frames, { pitch = math.pi / 2, distance = 1000, fov = 0.024, ground = map })
end

local function slope(side, cellSize)
  local map = nav.map({ width = side, depth = side, cellSize = cellSize })
  for cell = 0, #map.height - 1 do map.height[cell] = math.max(0, 5 + map:centre(cell) / 4) end
  return map
end

local function assertAt(frame, slack, x, y)
  assert.near(x, frame.x, slack)
  assert.near(y, frame.y, slack)
end

describe("drawing in the scene #gl", function()
  local cam = overhead()

  it("takes each column as a view of any type or a number, with a mask and a range", function()
    local rows = { x = viewOf("i8", { -12, -6, 0, 6, 12 }), z = 2, radius = 2, first = 1,
      color = viewOf("u32", { 1, 0xff0000, 1, 0x0000ff, 1 }), count = 3,
      mask = viewOf("f64", { 1, 0.5, 0, 1, 1 }) }
    local frame = frames.of(function() draw.circles(cam, rows) end)
    assert.same({ 32, 48, 96, 64 }, frame.bounds)
    assert.same({ 0xff0000, 0, 0x0000ff }, { frame.at(40, 56), frame.at(64, 56), frame.at(88, 56) })
  end)

  it("draws every row of more than one batch, but none that is not finite", function()
    local x = view.new("f32", 70000, 0 / 0)
    x[1], x[69999] = -10, 10
    local frame = frames.of(function() draw.markers(cam, { x = x, z = 0, size = 2 }) end)
    assert.same({ 20, 44, 108, 52 }, frame.bounds)
  end)

  it("draws a ring, and a line of a width", function()
    local frame = frames.of(function()
      draw.circles(cam, { x = 0, z = 0, radius = 10, thickness = 1 })
    end)
    assert.same({ 0, 0xffffff }, { frame.at(94, 48), frame.at(101, 48) })
    frame = frames.of(function() draw.lines(cam, { x = -5, z = 1, x2 = 10, z2 = 1, width = 2 }) end)
    assert.same({ 44, 48, 104, 56 }, frame.bounds)
  end)

  it("fills a bar to its share, and no further", function()
    for value, expected in pairs({ [-5] = 0, [10] = 10, [30] = 30, [90] = 40 }) do
      local frame = frames.of(function()
        draw.bars(cam, { x = 0, z = 0, value = value, max = 40, width = 10 })
      end)
      assert.equal(4 * expected, frame.count)
    end
  end)

  it("draws a world's entities as a mesh, each turned, scaled and tinted", function()
    local w = World.new()
    local Pose = w:component("Pose", { { "x", "f32" }, { "heading", "f32" }, { "scale", "f32" } })
    w:spawn({ [Pose] = { x = -10, heading = 0, scale = 1 } })
    w:spawn({ [Pose] = { x = 0, heading = math.pi / 2, scale = 2 } })
    local arrow = { color = { 1, 1, 1 }, vertices = { { 0, 0, 5 }, { 1, 0, 0 }, { -1, 0, 0 } } }
    local frame = frames.of(function()
      for chunk in w:query(Pose) do
        local pose = chunk:column(Pose)
        draw.meshes(cam, arrow,
          { x = pose.x, z = 0, heading = pose.heading, scale = pose.scale, color = 0xff0000 })
      end
    end)
    assert.same({ 0xff0000, 0xff0000, 0, 0 },
      { frame.at(24, 60), frame.at(90, 48), frame.at(24, 40), frame.at(60, 48) })
    assert.near(16 * (5 + 20), frame.count, 12)
  end)

  it("draws a model as the crowd draws it at rest", function()
    local ogre = require("game.sim.model").load("examples/models/ogre.kmodel")
    local units = require("game.sim.units").new({ castes = { { kind = 9, blocks = 1, size = 1 } } })
    local army <close> = require("game.sim.crowd").new(units)
    army:setMesh(9, ogre)
    units.write(0, 1, 0, 0, 2, 9, 6, 0, 0)
    units.upload()
    local near = camera.new(frames, { distance = 7, y = 1.4, pitch = 0.2 })
    local still = frames.of(function() draw.meshes(near, ogre, { x = 1, z = 0, heading = 2 }) end)
    local posed = frames.of(function() army:draw(near, { shadows = false }) end)
    assert.near(posed.count, still.count, 0.03 * posed.count)
    assertAt(still, 0.5, posed.x, posed.y)
    local x, y = posed.x, posed.y
    assert.near(posed.at(x, y) >> 16, still.at(x, y) >> 16, 16) -- a unit's shade varies
  end)

  it("stands what has no y on the camera's ground, and lifts it from there", function()
    local map = slope(20, 2)
    local side = camera.new(frames, { ground = map, pitch = 0.3, distance = 60 })
    local y = map:heightAt(10, 3)
    local square = pictures.square(1)
    assertAt(frames.of(function() draw.markers(side, { x = 10, z = 3, lift = 2, size = 2 }) end),
      0.5, side:toScreen(10, y + 2, 3))
    assertAt(frames.of(function() draw.markers(side, { x = 10, y = 1, z = 3, size = 2 }) end),
      0.5, side:toScreen(10, 1, 3))
    assertAt(frames.of(function() draw.circles(side, { x = 10, z = 3, radius = 3 }) end),
      0.7, side:toScreen(10, y, 3))
    assertAt(frames.of(function() draw.meshes(side, square, { x = 10, z = 3, scale = 3 }) end),
      0.7, side:toScreen(10, y + 3, 3))
  end)

  it("draws a map's walls and mud where they are, and follows its changes", function()
    local map = nav.map({ width = 10, depth = 8, cellSize = 2 })
    local function terrain() draw.terrain(cam, map, { wallColor = 0xff0000 }) end
    local open = frames.of(terrain)
    assert.same({ 24, 16, 104, 80 }, open.bounds)
    map.cost[map:cell(5, -3)], map.cost[map:cell(-7, 5)] = 0, 9
    local built = frames.of(terrain)
    assert.equal(0, built.at(84, 36) & 0xffff)
    assert.is_true(built.at(36, 68) >> 8 & 255 < (open.at(36, 68) >> 8 & 255) - 20)
    assert.equal(open.at(64, 48), built.at(64, 48))
    map.cost[map:cell(5, -3)] = 1
    assert.equal(open.at(84, 36), frames.of(terrain).at(84, 36))
  end)

  for side, cellSize in pairs({ [20] = 2, [800] = 0.05 }) do
    it(("hides what is under the heights of a map of %d cells a side"):format(side), function()
      local map = slope(side, cellSize)
      local low = camera.new(frames, { ground = map, pitch = 0.5, distance = 80 })
      local function shows(x, z, lift)
        local frame = frames.of(function()
          draw.terrain(low, map)
          draw.meshes(low, pictures.square(3, { 1, 0, 0 }), { x = x, z = z, lift = lift - 1 })
        end)
        return frame.at(low:toScreen(x, map:heightAt(x, z) + lift, z)) & 0xffff == 0
      end
      assert.same({ true, false, true, false },
        { shows(1, 1, 0.4), shows(1, 1, -0.4), shows(16, -16, 0.4), shows(16, -16, -0.4) })
    end)
  end

  it("draws the sky over a plain of the colour asked for", function()
    local level = camera.new(frames, { pitch = 0.1 })
    local frame = frames.of(function() draw.ground(level, { color = 0xc02020 }) end)
    assert.equal(frames.width * frames.height, frame.count)
    assert.is_true(frame.at(64, 0) & 255 > frame.at(64, 0) >> 16)
    assert.is_true(frame.at(64, 90) >> 16 > 2 * (frame.at(64, 90) >> 8 & 255))
  end)

  it("makes no garbage, and draws the same in a new context", function()
    local map, square = slope(10, 2), pictures.square(1)
    map.cost[3] = 0
    local over, x = overhead(map), viewOf("f32", { -3, 4 })
    local rows, bars, lines = { x = x, z = x }, { x = x, z = 0, value = x },
      { x = x, z = 0, x2 = 0, z2 = x }
    local function paint()
      draw.ground(over)
      draw.terrain(over, map)
      draw.circles(over, rows)
      draw.lines(over, lines)
      draw.meshes(over, square, rows)
      draw.markers(over, rows)
      draw.bars(over, bars)
    end
    local before = frames.of(paint).bytes
    frames.of(function() assert.equal(0, helpers.garbage(paint)) end)
    gpu.release()
    assert.is_true(before == frames.of(paint).bytes)
  end)

  it("names a bad camera, column or range", function()
    frames.of(function()
      local x = view.new("f32", 4)
      raises("camera must be a camera from camera.new", draw.bars, { eye = { 1, 1, 1 } }, {})
      raises("draw.bars: value must be a number or a view", draw.bars, cam, { x = 0, z = 0 })
      raises("rows.radius is an unknown key", draw.markers, cam, { x = 0, z = 0, radius = 1 })
      raises("count must be an integer from 0 to 3, got 4", draw.circles, cam,
        { x = x, z = x, first = 1, count = 4 })
      raises("draw.terrain: map must be a nav map", draw.terrain, cam, {})
      raises("draw.meshes: mesh", draw.meshes, cam, nil, { x = 0, z = 0 })
    end)
  end)
end)
