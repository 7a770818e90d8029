-- The outcome: a side is beaten when it has no group on the field and none still to come, and an
-- alliance when all of its sides are.

local Sides = require("game.sim.battle.sides")
local waves = require("game.sim.battle.rules.waves")

---@class kessrel.OutcomeRule: kessrel.BuiltInRule
local outcome = { name = "outcome" }

function outcome.step(battle)
  if battle.winner then return end
  local standing, survivor = waves.awaited(battle), nil
  for number, side in ipairs(battle.sides) do
    if battle.inner.side.groups[number] > 0 then standing = standing | 1 << number end
    if not survivor and Sides.has(standing, number) then survivor = side end
  end

  local ours = battle.sides[1]
  if standing & ours.friends == 0 then
    battle.outcome = battle.outcome or standing == 0 and "draw" or "defeat"
  elseif standing & ours.foes == 0 then
    battle.outcome = battle.outcome or "victory"
  end
  if survivor and standing & survivor.foes == 0 then battle.winner = survivor.name end
end

return outcome
