local K = require("game.shared")
local U = require("game.sim.units")
local crowd = require("game.sim.crowd")
local gpu = require("game.sim.gpu")
local pictures = require("spec.support.pictures")
local raises = require("spec.support.helpers").raises

local draw, square = pictures.draw, pictures.square

-- Fills about two slots in three at random, within `spread` metres. Gives the count by kind.
local function scatter(units, kinds, spread)
  math.randomseed(6)
  local counts = {}
  for slot = 0, units.capacity - 1 do
    local kind, state = kinds[math.random(#kinds)], math.max(0, math.random(-1, 5))
    units.write(slot, (2 * math.random() - 1) * spread, 0, (2 * math.random() - 1) * spread,
      7 * math.random(), kind, state, math.random(), math.random())
    counts[kind] = (counts[kind] or 0) + math.min(state, 1)
  end
  units.upload()
  return counts
end

local function drawnByKind(army)
  local counts = {}
  for kind, levels in pairs(select(2, army:counts())) do
    counts[kind] = levels[1] + levels[2] + levels[3]
  end
  return counts
end

local function tableOf(size, ...)
  local castes = {}
  for index, kind in ipairs({ ... }) do castes[index] = { kind = kind, blocks = 1, size = size } end
  return U.new({ castes = castes })
end

describe("the crowd's compute passes #gl", function()
  teardown(U.reset)

  it("draw as many of each caste as the CPU counts, and the same image every time", function()
    local expected, army <close> = scatter(U, { 1, 2, 3, 4 }, 300), crowd.new(U)
    local camera = pictures.fromAbove(300)
    local first = draw(army, camera, {})
    assert.same(expected, drawnByKind(army))
    assert.equal(U.countLive(), (army:counts()))
    for _ = 1, 3 do assert.is_true(first == draw(army, camera, {})) end
  end)

  it("draw the units of a caste in the order of their slots", function()
    local units = tableOf(5000, 9)
    local army <close> = crowd.new(units)
    army:setMesh(9, square(4, { 0.5, 0.5, 0.5 }))
    local function add(slot) units.write(slot, 0, 0, 0, 0, 9, 4, 0, slot == 130 and 0.013 or 0) end
    add(130)
    units.upload()
    local alone = draw(army, pictures.fromAbove(4))
    for slot = 131, 4999 do add(slot) end -- at the same depth, so the first that is drawn stays
    units.upload()
    assert.is_true(alone == draw(army, pictures.fromAbove(4)))
    add(129)
    units.upload()
    assert.is_false(alone == draw(army, pictures.fromAbove(4)))
  end)

  it("cull what is out of view, and nothing that reaches into it", function()
    local units = tableOf(4000, 9)
    local army <close> = crowd.new(units)
    army:setMesh(9, square(2))
    scatter(units, { 9 }, 100)
    draw(army, pictures.fromAbove(30))
    local function within(metres)
      local count = 0
      for slot = 0, units.capacity - 1 do
        local x, _, z, _, _, state = units.read(slot)
        if state ~= 0 and math.max(math.abs(x), math.abs(z)) < metres then count = count + 1 end
      end
      return count
    end
    local total = army:counts()
    assert.is_true(within(31.5) <= total and total <= within(34), total .. " were drawn")
    draw(army, { eye = { 0, 5, 120 }, target = { 0, 5, 200 } })
    assert.equal(0, (army:counts()))
  end)

  it("pick a level of detail by size on screen, and draw that level's mesh", function()
    local units = tableOf(1, 9)
    local army <close> = crowd.new(units)
    army:setMesh(9, square(1, { 1, 0, 0 }), square(1, { 0, 1, 0 }), square(1, { 0, 0, 1 }))
    units.write(0, 0, 0, 0, 0, 9, 1, 0, 0)
    units.upload()
    local function level(pixels, detail)
      local m = pictures.measure(draw(army, pictures.fromAbove(pictures.SIDE / 2 / pixels),
        { shadows = false, detail = detail }))
      local levels = select(2, army:counts())[9]
      assert.same(levels, { m.red > 0 and 1 or 0, m.green > 0 and 1 or 0, m.blue > 0 and 1 or 0 })
      return levels[1] + 2 * levels[2] + 3 * levels[3]
    end
    assert.same({ 1, 2, 2, 3, 1 }, { level(49), level(47), level(15), level(13), level(13, 4) })
  end)

  it("drop a record whose kind is no caste, or whose position is no number", function()
    local units = tableOf(8, 9)
    local army <close> = crowd.new(units)
    for slot = 0, 7 do units.write(slot, 0, 0, 0, 0, 9, 1, 0, 0) end
    for slot, kind in ipairs({ 8, -9, 1e9, 0 / 0 }) do units.fields.kind[slot] = kind end
    units.fields.x[5], units.fields.z[6] = 0 / 0, math.huge
    units.upload()
    draw(army, pictures.fromAbove(5))
    assert.equal(2, (army:counts()))
  end)

  it("serve a table of 64 castes", function()
    local kinds = {}
    for index = 1, 64 do kinds[index] = 259 - 4 * index end
    local units = tableOf(37, table.unpack(kinds))
    local expected, army <close> = scatter(units, kinds, 100), crowd.new(units)
    draw(army, pictures.fromAbove(100))
    assert.same(expected, drawnByKind(army))
  end)

  it("make as many calls for a hundred thousand slots as for ten", function()
    local function calls(size)
      local units = tableOf(size, 9)
      local army <close>, canvas, count = crowd.new(units), gpu.canvas(8, 8), 0
      for slot = 0, size - 1, 9 do units.write(slot, 0, 0, 0, 0, 9, 1, 0, 0) end
      units.upload()
      local function frame() army:draw(pictures.fromAbove(50)) end
      canvas:render(frame)
      collectgarbage("stop") -- finalisers would count
      debug.sethook(function() count = count + 1 end, "c")
      canvas:render(frame)
      debug.sethook()
      collectgarbage("restart")
      return count
    end
    assert.equal(calls(10), calls(100000))
  end)

  it("take a table past the driver's block size in ranges #large", function()
    local range = math.min(gpu.info().blockSize // K.UNIT_STRIDE, 1 << 22)
    local units = tableOf(range + 1000, 9)
    local army <close> = crowd.new(units)
    local _ <close> = units.ensure()
    army:setMesh(9, square(1))
    for index, slot in ipairs({ 0, range - 1, range, range + 999 }) do
      units.write(slot, 4 * index - 10, 0, 0, 0, 9, 1, 0, 0)
    end
    units.upload()
    local m = pictures.measure(draw(army, pictures.fromAbove(12)))
    assert.same({ 4, 4 * 16, 48 }, { army:counts(), m.count, m.x })
  end)
end)

describe("a crowd", function()
  it("is made only for a unit table", function()
    for _, units in ipairs({ 1, {}, U.mem, { ensure = print } }) do
      raises("units must be a unit table", crowd.new, units)
    end
  end)

  it("refuses a mesh that is not one, and names the fault", function()
    local army = crowd.new(U)
    local function refused(text, mesh) raises(text, army.setMesh, army, 1, mesh) end
    local A, B, C = { 0, 0, 0 }, { 1, 0, 0 }, { 0, 1, 0 }
    raises("kind must be the kind of one of the table's castes", army.setMesh, army, 9, square(1))
    raises("self must be a crowd", army.setMesh, 1, square(1))
    refused("mesh must be a table", nil)
    refused("mesh.normals is an unknown key", { vertices = { A, B, C }, normals = {} })
    refused("mesh.vertices must be a list of 3 to", { vertices = { A, B } })
    refused("mesh.vertices must be a list with three for each", { vertices = { A, B, C, A } })
    refused("mesh.vertices[1] must be a list of 3 numbers", { vertices = { 0, 0, 0 } })
    refused("mesh.vertices[2][3] must be a number", { vertices = { A, { 0, 0, 0 / 0 }, C } })
    refused("mesh.color[1] must be a number from 0 to 1",
      { vertices = { A, B, C }, color = { 255, 0, 0 } })
    refused("mesh.indices[1] must be an integer from 1 to 3, got 0",
      { vertices = { A, B, C }, indices = { 0, 1, 2 } })
  end)

  it("refuses a camera or an option that is not one #gl", function()
    local army <close> = crowd.new(tableOf(1, 9))
    local function refused(text, camera, options) raises(text, draw, army, camera, options) end
    local eye, flat = { 1, 2, 3 }, { string.byte(("\0"):rep(16), 1, -1) }
    refused("camera must be a table", nil)
    refused("camera.position is an unknown key", { position = eye })
    refused("camera.eye must be a list of 3 numbers", { eye = { x = 1, y = 2, z = 3 } })
    refused("camera.eye must differ from camera.target", { eye = eye, target = eye })
    refused("camera.up must point across", { eye = eye, up = eye })
    refused("camera.fov, in radians, must be", { eye = eye, fov = 60 })
    refused("camera.far must be a number from", { eye = eye, near = 5, far = 4 })
    refused("camera.matrix must be a list of 16 numbers", { matrix = eye })
    refused("camera.matrix must be a projection", { matrix = flat })
    refused("camera.eye is an unknown key: expected matrix", { matrix = flat, eye = eye })
    refused("above the horizon", { eye = eye }, { light = { 1, 0, 0 } })
    refused("detail must be a number", { eye = eye }, { detail = 0 })
    refused("options.shadow is an unknown key", { eye = eye }, { shadow = false })
  end)

  it("says so when it is used after close", function()
    local army = crowd.new(U)
    army:close()
    army:close()
    raises("the crowd is closed", army.draw, army, {})
    raises("the crowd is closed", army.counts, army)
  end)
end)
