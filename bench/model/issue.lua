-- Prints the microseconds that crowd:draw takes for 10,608 slots, then how many times that for a
-- million. bench/suites/model.lua runs it on a driver that takes every call and draws nothing,
-- because on llvmpipe the GPU's work is the CPU's too.

package.path = "./?.lua;" .. package.path
local K = require("game.shared")
local U = require("game.sim.units")
local crowd = require("game.sim.crowd")
local gpu = require("game.sim.gpu")
local measure = require("bench.measure")
local model = require("game.sim.model")

local ghoul, camera = model.load("examples/models/ghoul.kmodel"), { eye = { 0, 300, 600 } }
local canvas <close> = gpu.canvas(64, 36)

local function peer(slots)
  local units = U.new({ castes = { { kind = 1, blocks = 1, size = slots } } })
  for i = 0, slots - 1 do
    units.write(i, i % 1000 - 500, 0, i // 1000 - 500, 0, 1, K.UNIT_STATE.MOVING, 0, i % 97 / 97)
  end
  units.upload()
  local army = crowd.new(units)
  army:setMesh(1, ghoul)
  army:setClips(1, { [K.UNIT_STATE.MOVING] = "walk" })
  canvas:render(function() army:draw(camera) end)
  return measure.timed(200, function(count)
    canvas:render(function()
      for _ = 1, count do army:draw(camera) end
    end)
  end)
end

local rounds = measure.inTurn({ few = peer(10608), many = peer(1000000) })
print(rounds.time("few") / 1e3, rounds.ratio("many", "few"))
