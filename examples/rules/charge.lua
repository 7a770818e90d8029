-- A rule: a fast unit that meets its enemy at the end of a run rides it down.
--   kessrel examples/scenarios/cavalry.lua --rules examples/rules/charge.lua

local Battle = require("game.sim.battle")
local K = require("game.shared")
local kernel = require("game.sim.kernel")

local STATE = K.UNIT_STATE

local ride = kernel.new(function(i, unit, stats, tuning)
  local state, run, target = unit.state[i], unit.run[i], unit.target[i]
  if state == STATE.ATTACKING and run >= tuning.runUp and target >= 0 then
    kernel.add(unit.hurt, target, tuning.shock)
  end
  unit.run[i] = state == STATE.MOVING and run + stats.speed / Battle.RATE or 0.0
end)

return {
  name = "charge",
  before = "damage",
  columns = { unit = { run = "f32" } }, -- metres since it last stood or fought
  tuning = {
    gallop = 6, -- the least speed of a caste that charges
    runUp = { 15, min = 0 }, -- metres
    shock = { 80, min = 0 }, -- damage
  },
  step = function(battle)
    for _, caste in ipairs(battle.castes) do
      if caste.stats.speed >= battle.tuning.charge.gallop then
        ride:run(caste.first, caste.count, battle.unit, caste.stats, battle.tuning.charge)
      end
    end
  end,
}
