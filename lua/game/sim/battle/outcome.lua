-- The outcome: a side is beaten when it has no group on the field and none still to come.

local waves = require("game.sim.battle.waves")

local outcome = {}

---@param battle kessrel.Battle
---@param side kessrel.Side
---@return boolean
local function beaten(battle, side)
  for _, caste in ipairs(side.castes) do
    if battle.units.freeBlocks(caste.kind) < caste.groups or waves.next(battle, caste) then
      return false
    end
  end
  return true
end

---@param battle kessrel.Battle
function outcome.step(battle)
  if battle.outcome then return end
  local army, swarm = beaten(battle, battle.army), beaten(battle, battle.swarm)
  battle.outcome = army and swarm and "draw" or army and "defeat" or swarm and "victory" or nil
end

return outcome
