-- Battle's step on `full` at larger scales, and on two threads. Each run is the command itself, in
-- a process of its own, over the same first ticks.

local measure = require("bench.measure")

local TICKS = 120

--- Runs the command, then prints the most memory that the process has held.
local SCRIPT = [[
assert(require("game.sim.cli").main({ "full", "--no-gpu", "--json", "--ticks=%d", "--scale=%d",
  "--threads=%d" }) == 0)
io.write(io.open("/proc/self/status"):read("a"))]]

local bytesPerUnit = {}

local function peer(scale, threads)
  return function()
    local output = measure.output(("%s -e '%s'"):format(measure.LUA,
      SCRIPT:format(TICKS, scale, threads)))
    local slots = tonumber(output:match('"slots":(%d+)'))
    bytesPerUnit[scale] = tonumber(output:match("VmHWM:%s*(%d+) kB")) * 1024 / slots
    return tonumber(output:match('"step_ms":([%d.]+)')) * 1e6 / slots
  end
end

local ten = measure.inTurn({ one = peer(1, 1), ten = peer(10, 1), threaded = peer(10, 2) }, 5)
measure.report("time per unit at scale 10 against scale 1", ten.ratio("ten", "one"), "times",
  { most = 1.5 })
measure.report("two threads against one, at scale 10", ten.ratio("ten", "threaded"), "x fast",
  { least = 1.5 })

local hundred = measure.inTurn({ one = peer(1, 1), hundred = peer(100, 1) }, 3)
measure.report("a step at scale 100", hundred.time("hundred") * 1060800 / 1e6, "ms")
measure.report("time per unit at scale 100 against scale 1", hundred.ratio("hundred", "one"),
  "times", { most = 2 })
measure.report("peak memory at scale 100, per unit", bytesPerUnit[100], "bytes", { most = 220 })
