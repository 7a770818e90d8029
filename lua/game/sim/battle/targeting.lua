-- Targeting: in its turn a group picks the nearest enemy group, and each of its units the nearest
-- enemy in sight. Every tick, a unit measures the way to its target.

local kernel = require("game.sim.kernel")
local layout = require("game.sim.battle.layout")

local sqrt, NEVER = math.sqrt, math.huge

local targeting = {}

--- An order to attack one group comes before the nearest, for as long as that group lives.
local preferQuarry = kernel.new(function(g, group)
  local quarry = group.quarry[g]
  if quarry < 0 then return end
  if group.alive[quarry] > 0 then group.enemy[g] = quarry else group.quarry[g] = -1 end
end)

--- A target is dropped on the first tick that it is not fighting. No slot is reused before a tick
--- has seen it so, and so a newcomer is never taken for the unit that had its slot.
local follow = kernel.new(function(i, unit)
  local target, gap = unit.target[i], NEVER
  if target >= 0 then
    if unit.fighting[i] == 1 and unit.fighting[target] == 1 then
      local dx, dz = unit.x[target] - unit.x[i], unit.z[target] - unit.z[i]
      unit.toX[i], unit.toZ[i] = dx, dz
      gap = sqrt(dx * dx + dz * dz) - unit.radius[i] - unit.radius[target]
    else
      unit.target[i] = -1
    end
  end
  unit.gap[i] = gap
end)

---@param battle kessrel.Battle
function targeting.step(battle)
  local unit, group, asking = battle.unit, battle.group, battle.asking
  local enemy, anywhere = group.enemy, battle.field.width + battle.field.depth
  for _, caste in ipairs(battle.castes) do
    local foe, firstGroup, groups, first, count = caste.side.foe, layout.turn(caste, battle.tick)
    if battle.tick == 0 then -- nobody waits for a turn to start
      firstGroup, groups, first, count = caste.firstGroup, caste.groups, caste.first, caste.count
    end
    foe.groupGrid:nearest(group.x, group.z, firstGroup, groups, anywhere, enemy, asking.groups)
    if caste.drilled then preferQuarry:run(firstGroup, groups, group) end
    foe.grid:nearest(unit.x, unit.z, first, count, caste.stats.sight, unit.target, asking.units)
  end
  follow:run(0, battle.units.capacity, unit)
end

return targeting
