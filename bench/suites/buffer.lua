-- The cost of a buffer access from plain Lua.

local buffer = require("game.sim.buffer")
local measure = require("bench.measure")

local b = buffer.create(64)
local rounds = measure.inTurn({
  read = measure.timed(2000000, function(count)
    local readf32 = buffer.readf32
    for _ = 1, count do local _ = readf32(b, 8) end
  end),
  abs = measure.timed(2000000, function(count)
    local abs = math.abs
    for _ = 1, count do local _ = abs(8) end
  end),
})
measure.report("buffer.readf32, against math.abs", rounds.ratio("read", "abs"), "x time",
  { most = 2 })
