local K = require("game.shared")
local U = require("game.sim.units")
local crowd = require("game.sim.crowd")
local helpers = require("spec.support.helpers")
local model = require("game.sim.model")
local models = require("spec.support.models")
local pictures = require("spec.support.pictures")

local STATE, CAST, place = K.UNIT_STATE, 255, models.place
local STILL, QUARTER = { 0, 0, 0, 1 }, { 0, math.sqrt(0.5), 0, math.sqrt(0.5) }

local function at(x, z, unit)
  local foundX, foundZ = place(unit)
  assert.near(x, foundX, 0.13)
  assert.near(z, foundZ, 0.13)
end

describe("a model's clips #gl #assimp", function()
  local slider

  setup(function()
    models.setup()
    local file = models.new()
    local arm = file:node({ name = "arm" })
    file:node({ mesh = file:mesh(models.square(0, 0)), translation = { 0, 0, 3 } }, arm)
    file:clip("slide", 2, { { arm, "translation", { { 0, 0, 0 }, { 4, 0, 0 } } } })
    file:clip("swing", 1, { { arm, "rotation", { STILL, QUARTER } } })
    file:clip("flick", 1 / 30, { { arm, "translation", { { 0, 0, 0 }, { 4, 0, 0 } } } })
    slider = models.load(file)
  end)

  teardown(models.teardown)

  it("move a rigid part by stateTime, at every level of detail", function()
    models.crowd(slider, { [STATE.MOVING] = "slide", [CAST] = "swing" })
    for _, detail in ipairs({ 1000, 1, 0.001 }) do
      at(1, 3, { state = STATE.MOVING, time = 0.5, detail = detail })
      at(2.12, 2.12, { state = CAST, time = 0.5, detail = detail })
    end
  end)

  it("are smooth between their frames", function()
    models.crowd(slider, { [CAST] = "flick" })
    at(1, 3, { state = CAST, time = 1 / 120 })
  end)

  it("loop from where the seed says, but an attack from its start", function()
    models.crowd(slider, { [STATE.MOVING] = "slide", [STATE.ATTACKING] = { "slide", speed = 2 } })
    at(1, 3, { state = STATE.MOVING, time = 20.5 })
    at(3, 3, { state = STATE.MOVING, time = 0.5, seed = 0.5 })
    at(2, 3, { state = STATE.ATTACKING, time = 1.5, seed = 0.25 })
  end)

  it("hold their last frame, and fade only when asked to", function()
    local function dying(time) return { state = STATE.DYING, time = time, seed = 0.5 } end
    models.crowd(slider, { [STATE.DYING] = { "slide", loop = false } })
    at(0, 3, dying(-1))
    at(4, 3, dying(2))
    at(4, 3, dying(1e6))
    models.crowd(slider, { [STATE.DYING] = { "slide", loop = false, fade = true } })
    at(0.4, 3, dying(0.2))
    assert.equal(0, pictures.measure(models.picture(dying(K.DYING_TIME))).count)
  end)

  it("stand in for each other: the walk for a rout, and the idle for the rest", function()
    models.crowd(slider)
    at(0, 3, { state = CAST, time = 1 })
    models.crowd(slider, { [STATE.MOVING] = "swing", [STATE.IDLE] = "slide" })
    at(2.12, 2.12, { state = STATE.ROUTING, time = 0.5 })
    at(2, 3, { state = CAST, time = 1 })
    assert.equal(0, pictures.measure(models.picture({ state = STATE.DYING, time = 9 })).count)
  end)

  it("blend a skin's bones, and tell a bone from a mesh of the same name", function()
    local file, pair, share = models.new(), { 0, 1, 0, 0 }, { 0.75, 0.25, 0, 0 }
    file:node({ name = "head", skin = 0, mesh = file:mesh(models.square(0, 0,
      { joints = { pair, pair, pair, pair }, weights = { share, share, share, share } })) })
    local body = file:node({ name = "body" })
    local head = file:node({ name = "head", translation = { 0, 0, 2 } }, body)
    file:skin({ body, head }, { { 0, 0, 0 }, { 0, 0, 2 } })
    file:clip("nod", 1, { { head, "translation", { { 0, 0, 2 }, { 8, 0, 2 } } } })
    models.crowd(models.load(file), { [CAST] = { "nod", loop = false } })
    at(0, 0)
    at(2, 0, { state = CAST, time = 1 })
  end)

  it("keep a unit that they carry into view from being culled", function()
    local camera = pictures.fromAbove(1)
    camera.matrix[13], camera.matrix[14] = -4.5, 3
    models.crowd(slider, { [CAST] = { "slide", loop = false } })
    local pixels = models.picture({ state = CAST, time = 2, camera = camera })
    assert.equal(72 * 96, pictures.measure(pixels).count)
  end)
end)

describe("a crowd with models", function()
  local units = U.new({ castes = { { kind = 1, blocks = 1, size = 4 },
    { kind = 2, blocks = 1, size = 4 }, { kind = 3, blocks = 1, size = 4 } } })

  it("draws them among plain meshes, each as it does alone #gl", function()
    local army <close> = crowd.new(units)
    army:setMesh(1, model.load(models.GHOUL))
    army:setMesh(3, model.load("examples/models/ogre.kmodel"))
    local function covered(kinds, detail)
      units.reset()
      for _, kind in ipairs(kinds) do
        for k = 1, kind do
          units.write(4 * kind - k, 6 * kind - 12, 0, 5 * k - 10, 0, kind, 1, 0, 0)
        end
      end
      units.upload()
      return pictures.measure(pictures.draw(army, pictures.fromAbove(10),
        { detail = detail, light = { 0, 2, 1 } })).count
    end
    for level, detail in pairs({ [1] = 1000, [3] = 0.001 }) do
      local one, two, three = covered({ 1 }, detail), covered({ 2 }, detail), covered({ 3 }, detail)
      assert.is_true(one > 0 and three > 6 * one)
      assert.equal(one + two + three, covered({ 1, 2, 3 }, detail))
      local _, byKind = army:counts()
      assert.same({ 1, 2, 3 }, { byKind[1][level], byKind[2][level], byKind[3][level] })
    end
  end)

  it("refuses a clip, a state or a key that there is not", function()
    local army <close> = crowd.new(units)
    local ghoul = model.load(models.GHOUL)
    local function refuses(text, clips) helpers.raises(text, army.setClips, army, 1, clips) end
    refuses("kind 1 has no model", {})
    helpers.raises("has its own levels", army.setMesh, army, 1, ghoul, ghoul)
    army:setMesh(1, ghoul)
    refuses('ghoul.kmodel has no clip "run"; it has idle, walk, attack, fall', { "run" })
    refuses("a state must be an integer from 1 to 255", { [256] = "walk" })
    refuses("a state must be", { walk = 2 })
    refuses("unknown key", { { "walk", loops = false } })
    refuses("clips[1].speed must be", { { "walk", speed = 0 / 0 } })
    refuses("clips[1].loop must be a boolean", { { "walk", loop = 0 } })
  end)
end)
