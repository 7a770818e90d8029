local K = require("game.shared")
local U = require("game.sim.units")
local crowd = require("game.sim.crowd")
local pictures = require("spec.support.pictures")

local KIND, STATE = K.UNIT_KIND, K.UNIT_STATE
local draw, measure, SIDE = pictures.draw, pictures.measure, pictures.SIDE

local ABOVE = pictures.fromAbove(12) -- 4 pixels to a metre
local BESIDE = { eye = { -8, 1, 0 }, target = { 0, 1, 0 } } -- +Z is to the right

describe("the crowd's picture #gl", function()
  local units, army

  local function put(unit, slot)
    units.write(slot or 0, unit.x or 0, unit.y or 0, unit.z or 0, unit.heading or 0,
      unit.kind or KIND.SOLDIER, unit.state or STATE.IDLE, unit.time or 0, unit.seed or 0)
    units.upload()
  end

  local function of(unit, camera, options)
    put(unit)
    return measure(draw(army, camera, options))
  end

  setup(function()
    local castes = {}
    for index, kind in ipairs({ 1, 2, 3, 4, 77, 255 }) do
      castes[index] = { kind = kind, blocks = 1, size = 11 }
    end
    units = U.new({ castes = castes })
    army = crowd.new(units)
  end)

  before_each(function()
    units.reset()
    army:setMesh(77, pictures.square(2, { 1, 0, 0 }))
  end)

  teardown(function() army:close() end)

  it("has a unit where its record says, from the first slot to the last", function()
    for _, slot in ipairs({ 0, 31, 32, units.capacity - 1 }) do
      units.reset()
      put({ kind = 77, x = 5, z = -7 }, slot)
      local m = measure(draw(army, ABOVE))
      assert.same({ 64, 48 + 20, 48 - 28 }, { m.count, m.x, m.y })
    end
    units.reset()
    assert.near(of({}, BESIDE).y - 14.5, of({ y = 1 }, BESIDE).y, 1)
  end)

  it("shows what was uploaded, so a unit vanishes once its empty slot is", function()
    assert.is_true(of({}, BESIDE).count > 50)
    units.setState(0, STATE.EMPTY)
    assert.is_true(measure(draw(army, BESIDE)).count > 50)
    units.upload()
    assert.equal(0, measure(draw(army, BESIDE, {})).count)
  end)

  it("turns a unit to its heading: 0 faces +Z, and a quarter turn +X", function()
    army:setMesh(77, { vertices = { { -1, 1, 0 }, { 0, 1, 9 }, { 1, 1, 0 } } })
    for _, heading in ipairs({ 0, math.pi / 2, math.pi, -2, 8 }) do
      local m = of({ kind = 77, heading = heading }, ABOVE)
      assert.near(48 + 12 * math.sin(heading), m.x, 0.7)
      assert.near(48 + 12 * math.cos(heading), m.y, 0.7)
    end
  end)

  it("gives each caste its own size and hue, at every level of detail", function()
    for _, detail in ipairs({ 1000, 1 / 3, 0.001 }) do
      local m, camera = {}, { eye = { 12, 12, 14 }, target = { 0, 3, 0 } }
      for kind = 1, 4 do
        m[kind] = of({ kind = kind }, camera, { shadows = false, detail = detail })
      end
      local soldier, skitter, brute, titan = table.unpack(m)
      assert.is_true(0 < skitter.count and skitter.count < brute.count)
      assert.is_true(0 < soldier.count and soldier.count < brute.count)
      assert.is_true(4 * brute.count < titan.count)
      assert.is_true(soldier.blue > soldier.red and skitter.red > 2 * skitter.blue)
      assert.is_true(brute.red > brute.green and brute.blue > brute.green)
    end
    assert.is_true(of({ kind = 255 }, BESIDE).count > 20)
  end)

  it("hides the farther of two units, whatever their slots", function()
    army:setMesh(255, pictures.square(2, { 0, 0, 1 }))
    for _, y in ipairs({ -1, 1 }) do
      put({ kind = 255, y = y }, 40)
      local m = of({ kind = 77 }, ABOVE)
      assert.equal(y < 0, m.red > m.blue)
    end
  end)

  it("lays a shadow away from the light, near and far, unless asked not to", function()
    for _, detail in ipairs({ 1000, 0.001 }) do
      local unit = { kind = KIND.BRUTE }
      local bare = of(unit, ABOVE, { shadows = false, detail = detail })
      local east = of(unit, ABOVE, { light = { -2, 1, 0 }, detail = detail })
      local north = of(unit, ABOVE, { light = { 0, 1, 2 }, detail = detail })
      assert.is_true(east.right > bare.right + 10 and east.left >= bare.left - 1)
      assert.is_true(north.top < bare.top - 10 and north.bottom <= bare.bottom + 1)
    end
  end)

  it("walks a unit by its stateTime, out of step with one of another seed", function()
    local function frame(unit)
      put(unit)
      return draw(army, BESIDE)
    end
    local first = frame({ state = STATE.MOVING, time = 0.15 })
    assert.is_true(first == frame({ state = STATE.MOVING, time = 0.15 }))

    local stride = { { -1, 1, -1 }, { 0, 1, 1 }, { 1, 1, -1 } }
    for _, vertex in ipairs(stride) do vertex.gait = { 0, 0, 3 } end
    army:setMesh(77, { vertices = stride })
    local function reach(state, time, seed)
      return of({ kind = 77, state = state, time = time, seed = seed }, ABOVE).y
        - of({ kind = 77 }, ABOVE).y
    end
    assert.is_true(reach(STATE.MOVING, 0.18, 0) > 9)
    assert.is_true(reach(STATE.MOVING, 0.55, 0) < -9)
    assert.is_true(reach(STATE.MOVING, 0.18, 0.5) < -9)
    assert.near(0, reach(STATE.IDLE, 0.18, 0), 0.5)
  end)

  it("lunges in an attack, and leans into a rout", function()
    local idle = of({}, BESIDE)
    assert.is_true(of({ state = STATE.ATTACKING, time = 0.2 }, BESIDE).x > idle.x + 5)
    assert.near(idle.x, of({ state = STATE.ATTACKING, time = 1.1 }, BESIDE).x, 1)
    local routing = of({ state = STATE.ROUTING }, BESIDE)
    assert.is_true(routing.x > idle.x + 2 and routing.red > idle.red + 10)
  end)

  it("fells the dying, and fades them to nothing over K.DYING_TIME", function()
    local FRONT = { eye = { 0, 1, 8 }, target = { 0, 1, 0 } }
    local function at(share, options)
      return of({ state = STATE.DYING, time = share * K.DYING_TIME }, FRONT, options)
    end
    local standing, fallen = at(0), at(0.5)
    assert.is_true(standing.bottom - standing.top > 2 * (standing.right - standing.left))
    assert.is_true(fallen.right - fallen.left > 2 * (fallen.bottom - fallen.top))
    assert.near(fallen.count / 2, at(0.8).count, fallen.count / 6)
    assert.equal(0, at(1, {}).count)
    assert.equal(0, at(1, { detail = 0.001 }).count)
  end)

  it("keeps a very distant unit in sight", function()
    local m = of({ kind = 77 }, pictures.fromAbove(SIDE * 1.5))
    assert.is_true(m.count >= 4)
  end)

  it("takes a camera by eye and target, with a lens, an up and clipping planes", function()
    put({ kind = 77, x = 2, y = -1 })
    local function seen(camera)
      camera.eye = { 0, 12, 0 }
      return measure(draw(army, camera))
    end
    assert.is_true(draw(army, ABOVE) == draw(army, { eye = { 0, 12, 0 }, fov = math.pi / 2 }))
    assert.near(48 + 2 * 48 / 12 / math.tan(math.rad(22.5)), seen({}).x, 0.6)
    assert.near(48 - 8, seen({ fov = math.pi / 2, up = { 1, 0, 0 } }).y, 0.6)
    assert.same({ 0, 0 }, { seen({ far = 11.5 }).count, seen({ near = 12.5 }).count })
    assert.is_true(seen({ near = 11.5, far = 12.5 }).count > 0)
  end)
end)
