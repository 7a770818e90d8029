-- U.upload() against a bare glBufferSubData of the same bytes, in the same context.

local U = require("game.sim.units")
local bare = require("bench.gl.bare")
local buffer = require("game.sim.buffer")
local gpu = require("game.sim.gpu")
local measure = require("bench.measure")

local UPLOADS = 2000

local id = U.ensure().id
local rounds = measure.inTurn({
  upload = measure.timed(UPLOADS, function(count)
    for _ = 1, count do U.upload() end
    bare.finish()
  end),
  bare = measure.timed(UPLOADS, function(count)
    bare.subData(id, buffer.address(U.mem), buffer.len(U.mem), count)
    bare.finish()
  end),
}, 21)

print("  on " .. gpu.info().renderer)
measure.report("U.upload()", rounds.time("upload") / 1e3, "us")
measure.report("a bare glBufferSubData", rounds.time("bare") / 1e3, "us")
measure.report("U.upload() against it", rounds.ratio("upload", "bare"), "times", { most = 1.2 })
measure.report("Lua garbage of an upload", measure.garbage(U.upload), "bytes", { most = 0 })
