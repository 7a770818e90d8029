-- What terrain costs: `castle` against `siege`, over the first 140 s of each. They take turns, a
-- second at a time, and both gates fall on the way.

local Battle = require("game.sim.battle")
local U = require("game.sim.units")
local clock = require("game.sim.clock")
local measure = require("bench.measure")

local SECONDS = 140

--- A peer that plays a second, and gives its median step in nanoseconds for each live unit.
---@param steps number[] gets the seconds of every step
local function player(battle, steps)
  battle:step() -- which compiles the kernels
  return function()
    local second = {}
    for tick = 1, Battle.RATE do
      local start = clock.now()
      battle:step()
      second[tick] = clock.now() - start
      steps[#steps + 1] = second[tick]
    end
    return measure.median(second) / battle.units.countLive() * 1e9
  end
end

local castle, steps = Battle.new({ scenario = "castle", units = U.new() }), {}
local rounds = measure.inTurn({
  castle = player(castle, steps),
  siege = player(Battle.new({ scenario = "siege", units = U.new() }), {}),
}, SECONDS)
for _, gate in ipairs(castle:gates()) do assert(gate.state == "fallen", "a gate has not fallen") end

table.sort(steps)
measure.report("a step of castle, for a live unit", rounds.time("castle"), "ns")
measure.report("the same against siege", rounds.ratio("castle", "siege"), "times", { most = 1.5 })
measure.report("the 99th percentile step of castle against its median",
  steps[#steps * 99 // 100] / measure.median(steps), "times", { most = 2 })
