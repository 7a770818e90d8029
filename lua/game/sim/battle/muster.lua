-- The muster: units age, the dying leave their slots, and each group in its turn counts who is
-- left. A group with nobody gives its block back.

local K = require("game.shared")
local kernel = require("game.sim.kernel")
local layout = require("game.sim.battle.layout")
local tuning = require("game.sim.battle.tuning")

local STATE, DT = K.UNIT_STATE, tuning.DT

local muster = {}

local age = kernel.new(function(i, unit)
  local state = unit.state[i]
  unit.fighting[i] = (state == STATE.EMPTY or state == STATE.DYING) and 0 or 1
  if state == STATE.EMPTY then return end
  local time = unit.stateTime[i] + DT
  if state == STATE.DYING and time >= K.DYING_TIME then
    unit.state[i], time = STATE.EMPTY, 0.0
  end
  unit.stateTime[i] = time
end)

local report = kernel.new(function(i, unit, group)
  local g, state = unit.group[i], unit.state[i]
  if state == STATE.DYING then
    kernel.add(group.dying, g, 1)
  elseif state ~= STATE.EMPTY then
    kernel.add(group.fighters, g, 1)
    kernel.add(group.sumX, g, unit.x[i])
    kernel.add(group.sumZ, g, unit.z[i])
    if state == STATE.ATTACKING then kernel.add(group.strikers, g, 1) end
  end
end)

local count = kernel.new(function(g, group, emptied)
  if group.used[g] == 1 then
    local alive = group.fighters[g]
    group.losses[g] = group.alive[g] - alive
    group.alive[g], group.engaged[g] = alive, group.strikers[g]
    if alive > 0 then
      group.x[g], group.z[g] = group.sumX[g] / alive, group.sumZ[g] / alive
    elseif group.dying[g] == 0 then
      group.used[g] = 0
      kernel.append(emptied, g)
    end
  end
  group.fighters[g], group.strikers[g], group.dying[g] = 0, 0, 0
  group.sumX[g], group.sumZ[g] = 0, 0
end)

---@param battle kessrel.Battle
function muster.step(battle)
  local U, unit, group, emptied = battle.units, battle.unit, battle.group, battle.events
  age:run(0, U.capacity, unit)
  for _, caste in ipairs(battle.castes) do
    local firstGroup, groups, first, slots = layout.turn(caste, battle.tick)
    emptied:clear()
    report:run(first, slots, unit, group)
    count:run(firstGroup, groups, group, emptied)
    for k = 0, #emptied - 1 do U.freeBlock(caste.kind, group.first[emptied[k]]) end
  end
end

return muster
