-- What ordinary Lua costs in a kernel: a class of vectors and records, against locals.

local kernel = require("game.sim.kernel")
local measure = require("bench.measure")
local steering = require("bench.steering")

local COUNT = 10608

local peers = {}
for _, style in ipairs({ "locals", "vectors" }) do
  local k = kernel.new(steering[style](steering.units(COUNT)))
  k:run(0, COUNT, 1 / 60)
  peers[style] = measure.timed(20 * COUNT, function()
    for _ = 1, 20 do k:run(0, COUNT, 1 / 60) end
  end)
end
measure.report("steering with a Vec class and records, against locals",
  measure.inTurn(peers, 41).ratio("vectors", "locals"), "x time", { most = 1.05 })
