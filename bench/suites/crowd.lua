-- The crowd and the viewer's whole frame, at 1280x720 with all of the field in view, against a
-- plain box of 12 triangles for each slot. Every peer clears the canvas and waits for the picture.

local Battle = require("game.sim.battle")
local Scene = require("game.sim.viewer.scene")
local bare = require("bench.gl.bare")
local crowd = require("game.sim.crowd")
local gpu = require("game.sim.gpu")
local measure = require("bench.measure")

local WIDTH, HEIGHT, FRAMES = 1280, 720, 3

local battle = Battle.new({ scenario = "full" })
for _ = 1, 20 do battle:step() end
local U = battle.units
U.upload()

local canvas <close> = gpu.canvas(WIDTH, HEIGHT)
local army <close> = crowd.new(U)
local scene <close> = Scene.new(battle, canvas)
scene:overlook()
local view = scene.camera
bare.setUpBoxes(U.ensure().id, table.unpack(view:matrix()))

local function peer(frame)
  frame() -- the driver compiles on first use
  return measure.timed(FRAMES, function(count)
    for _ = 1, count do
      frame()
      bare.finish()
    end
  end)
end

local function rendering(draw)
  return peer(function() canvas:render(draw) end)
end

local rounds = measure.inTurn({
  boxes = rendering(function() bare.drawBoxes(U.capacity) end),
  units = rendering(function() army:draw(view, { shadows = false }) end),
  shadowed = rendering(function() army:draw(view) end),
  frame = rendering(function()
    U.upload()
    scene:draw({ detail = 1, note = "H lists the keys",
      times = { { "step", "0.00 ms" }, { "upload", "0.00 ms" }, { "frame", "0.00 ms" } } })
  end),
}, 15)
assert(army:counts() == U.capacity, "every slot must be drawn")

print("  on " .. gpu.info().renderer)
measure.report(("%d plain boxes"):format(U.capacity), rounds.time("boxes") / 1e6, "ms")
measure.report("the units against the boxes", rounds.ratio("units", "boxes"), "times", { most = 1 })
measure.report("the units with their shadows", rounds.ratio("shadowed", "boxes"), "times",
  { most = 1 })
measure.report("the viewer's whole frame", rounds.ratio("frame", "boxes"), "times", { most = 1.5 })
gpu.release() -- the boxes' bindings go with the context
