-- Animated models: the CPU's share of a frame, a field of them against plain boxes, and a load.
-- MODEL names a file to use. Without it the model is the example's hero, with round limbs and a
-- rig as large as an artist's, since the load's target is for such a file.

local Battle = require("game.sim.battle")
local K = require("game.shared")
local bare = require("bench.gl.bare")
local camera = require("game.sim.crowd.camera")
local crowd = require("game.sim.crowd")
local gpu = require("game.sim.gpu")
local measure = require("bench.measure")
local model = require("game.sim.model")

local WIDTH, HEIGHT, FRAMES = 1280, 720, 3

local few, ratio = measure.output(("GALLIUM_NOOP=1 %s bench/model/issue.lua"):format(measure.LUA))
  :match("(%S+)%s+(%S+)")
measure.report("issuing a frame of 10,608 slots", tonumber(few), "us")
measure.report("a million slots against that", tonumber(ratio), "times", { most = 2 })

--- Brings the figure to 43 nodes and 11 clips. As an exporter's do, each new clip has a track of 34
--- keys for the place, the turn and the size of every node.
local function enlarge(file, joints)
  for index = #joints + 1, 43 do
    joints[index] = file:node({ name = "finger " .. index }, joints[index - 3])
  end
  for clip = 1, 7 do
    local tracks = {}
    for _, joint in ipairs(joints) do
      local places, turns, sizes = {}, {}, {}
      for key = 1, 34 do
        local half = 0.1 * math.sin(key / 5 + clip + joint)
        places[key], sizes[key] = { 0, 0.2 + half, 0 }, { 1, 1, 1 }
        turns[key] = { math.sin(half), 0, 0, math.cos(half) }
      end
      table.move({ { joint, "translation", places }, { joint, "rotation", turns },
        { joint, "scale", sizes } }, 1, 3, #tracks + 1, tracks)
    end
    file:clip("gesture " .. clip, 1.4, tracks)
  end
end

local path = os.getenv("MODEL") or measure.BUILD .. "/bench/hero.glb"
if not os.getenv("MODEL") then
  local glb = require("tools.models.figure")(require("tools.models.characters").hero, 32, enlarge)
  assert(require("game.sim.state").write(path, glb))
end

local battle = Battle.new({ scenario = "full" })
for _ = 1, 20 do battle:step() end
local U = battle.units
U.upload()

local canvas <close> = gpu.canvas(WIDTH, HEIGHT)
local eye = { eye = { 0, 215, -276 }, target = { 0, 1, -22 }, fov = math.rad(36) }
bare.setUpBoxes(U.ensure().id, table.unpack(camera.matrix(eye, WIDTH / HEIGHT)))

--- Gives the model to some castes, with a clip in every state.
local function dress(army, loaded, castes)
  local clips = {}
  for state = 1, K.UNIT_STATE.ROUTING do clips[state] = loaded.clips[1].name end
  for _, caste in ipairs(castes) do
    army:setMesh(caste.kind, loaded)
    army:setClips(caste.kind, clips)
  end
end

local function rendering(draw)
  canvas:render(draw) -- the driver compiles on first use
  return measure.timed(FRAMES, function(count)
    for _ = 1, count do
      canvas:render(draw)
      bare.finish()
    end
  end)
end

local figure = model.load(path, { height = 1.8 })
local army <close> = crowd.new(U)
dress(army, figure, U.castes)
local rounds = measure.inTurn({
  boxes = rendering(function() bare.drawBoxes(U.capacity) end),
  models = rendering(function() army:draw(eye) end),
})
assert(army:counts() == U.capacity, "every slot must be drawn")
print(("  on %s, with %d, %d and %d triangles")
  :format(gpu.info().renderer, table.unpack(figure.triangles)))
measure.report(("%d plain boxes"):format(U.capacity), rounds.time("boxes") / 1e6, "ms")
measure.report("as many animated models, with shadows, against the boxes",
  rounds.ratio("models", "boxes"), "times", { most = 3 })

-- A new crowd each time, so its shaders are compiled again, through the driver's own cache.
local import, one = require("bench.model.assimp"), U.new({ castes = { K.CASTES[4] } })
one.write(0, 0, 0, 0, 0, K.CASTES[4].kind, K.UNIT_STATE.MOVING, 0, 0)
one.upload()
rounds = measure.inTurn({
  assimp = measure.timed(1, function() import(path) end),
  load = measure.timed(1, function() model.load(path, { height = 1.8 }) end),
  drawn = measure.timed(1, function()
    local fresh <close> = crowd.new(one)
    dress(fresh, model.load(path, { height = 1.8 }), one.castes)
    canvas:render(function() fresh:draw({ eye = { 2, 2, 5 } }) end)
    assert(fresh:counts() == 1)
  end),
})
measure.report("Assimp's import alone", rounds.time("assimp") / 1e6, "ms")
measure.report("model.load against that", rounds.ratio("load", "assimp"), "times")
measure.report("model.load and a first draw against that", rounds.ratio("drawn", "assimp"), "times",
  { most = 10 })
gpu.release() -- the boxes' bindings go with the context
