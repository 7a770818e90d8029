-- A rule: a unit that has stood idle for a while gets its health back.
--   kessrel skirmish --rules examples/rules/rest.lua

local Battle = require("game.sim.battle")
local K = require("game.shared")
local kernel = require("game.sim.kernel")

local DT = 1 / Battle.RATE

local heal = kernel.new(function(i, unit, stats, tuning)
  local rested = unit.state[i] == K.UNIT_STATE.IDLE and unit.rested[i] + DT or 0.0
  unit.rested[i] = rested
  if rested > tuning.delay then
    unit.health[i] = math.min(unit.health[i] + tuning.healing * DT, stats.health)
  end
end)

return {
  name = "rest",
  after = "damage",
  columns = { unit = { rested = "f32" } }, -- seconds
  tuning = { delay = 2, healing = 0.5 }, -- seconds; health a second
  step = function(battle)
    for _, caste in ipairs(battle.castes) do
      heal:run(caste.first, caste.count, battle.unit, caste.stats, battle.tuning.rest)
    end
  end,
}
