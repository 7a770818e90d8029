-- Battle's step on `full`, with no GPU: against LuaJIT and the plain loop, and what a tick and a
-- save cost beside it. Each figure is over the first 600 ticks unless it says otherwise.

local Battle = require("game.sim.battle")
local U = require("game.sim.units")
local clock = require("game.sim.clock")
local kernel = require("game.sim.kernel")
local measure = require("bench.measure")

local TICKS, SLOTS = 600, 10608

--- The nanoseconds per slot of each of `ticks` steps, in ascending order.
local function play(battle, ticks)
  local times = {}
  for tick = 1, ticks do
    local start = clock.now()
    battle:step()
    times[tick] = (clock.now() - start) / SLOTS * 1e9
  end
  table.sort(times)
  return times
end

local battle = Battle.new({ scenario = "full" })
local start = battle:save()
play(battle, TICKS // 2)
local middle = battle:save()

local tails = {}
local whole = measure.inTurn({
  luajit = function()
    return tonumber(measure.output("luajit bench/march.lua plain heading"):match("%S+"))
  end,
  step = function()
    battle:restore(start)
    local times = play(battle, TICKS)
    tails[#tails + 1] = times[TICKS * 99 // 100] / measure.median(times)
    return measure.median(times)
  end,
})
measure.report("a step, per slot", whole.time("step"), "ns")
measure.report("a step against LuaJIT's march.lua heading, per slot", whole.ratio("step", "luajit"),
  "times", { most = 6 })
measure.report("the 99th percentile step against the median", measure.median(tails), "times",
  { most = 2 })

local function stepsIn(mode)
  return function()
    kernel.setMode(mode)
    battle:restore(middle)
    local time = measure.median(play(battle, 8))
    kernel.setMode("best")
    return time
  end
end
local modes = measure.inTurn({
  best = stepsIn("best"), portable = stepsIn("portable"), plain = stepsIn("plain"),
  rollback = function()
    local times = {}
    for round = 1, 50 do
      local before = clock.now()
      battle:restore(battle:save())
      times[round] = (clock.now() - before) / SLOTS * 1e9
    end
    return measure.median(times)
  end,
})
measure.report("kernels against --mode plain, at tick 300", modes.ratio("plain", "best"), "x fast",
  { least = 15 })
measure.report("portable lanes against --mode plain", modes.ratio("plain", "portable"), "x fast")
measure.report("a save and a restore against a step, at tick 300", modes.ratio("rollback", "best"),
  "times", { most = 0.5 })

-- The armies of `full`, dealt out to some sides. With eight, each fights all its neighbours.
local function dealt(sides)
  local scenario = dofile(assert(package.searchpath("game.sim.battle.scenarios.full",
    package.path)))
  scenario.sides = {}
  for side = 1, sides do scenario.sides[side] = { name = "side " .. side } end
  for index, army in ipairs(scenario.armies) do
    local ofTwo = army.caste == "soldier" and 1 or 2
    army.side = scenario.sides[sides == 2 and ofTwo or index % sides + 1].name
  end
  local dealtBattle = Battle.new({ scenario = scenario, units = U.new() })
  local first = dealtBattle:save()
  return function()
    dealtBattle:restore(first)
    return measure.median(play(dealtBattle, TICKS // 2))
  end
end
measure.report("eight sides against two, with the same units",
  measure.inTurn({ two = dealt(2), eight = dealt(8) }).ratio("eight", "two"), "times",
    { most = 1.5 })

-- BASELINE names a built checkout of an earlier commit.
local baseline = os.getenv("BASELINE")
if baseline then
  local function command(root)
    return function()
      local text = ("env -u LUA_CPATH %s %s/examples/battle.lua full --no-gpu --json --ticks %d")
        :format(measure.LUA, root, TICKS)
      return tonumber(measure.output(text):match('"step_ms":([%d.]+)'))
    end
  end
  local commits = measure.inTurn({ old = command(baseline), new = command(".") })
  measure.report("a step against BASELINE's", commits.ratio("old", "new"), "x fast",
    { least = 1.5 })
end

battle:restore(start)
local most, total = 0, 0
local function step() battle:step() end
for _ = 1, TICKS do
  local bytes = measure.garbage(step)
  most, total = math.max(most, bytes), total + bytes
end
measure.report("garbage in a tick, mean", total / TICKS, "bytes")
measure.report("garbage in a tick, most", most, "bytes", { most = 1023 })
