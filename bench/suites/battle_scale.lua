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
measure.report("peak memory at scale 100, per unit", bytesPerUnit[100], "bytes", { most = 160 })

-- With two threads, the time outside their shared runs is what no number of threads would shorten.
local Battle = require("game.sim.battle")
local clock = require("game.sim.clock")
local kernel = require("game.sim.kernel")
local sharedSeconds = require("game.sim.core").sharedSeconds

local battle, shares = Battle.new({ scenario = "full", scale = 100 }), {}
local function round(threads)
  kernel.setThreads(threads)
  local start, shared = clock.now(), sharedSeconds()
  for _ = 1, 8 do battle:step() end
  return clock.now() - start - (sharedSeconds() - shared)
end
for _ = 1, TICKS // 8 do round(2) end
for index = 1, 7 do shares[index] = round(2) / round(1) end
measure.report("the share of a step at scale 100 that stays on one thread",
  100 * measure.median(shares), "%", { most = 5 })
