-- Closing ranks: a gap in a regiment is filled by the man behind it or, if there is none, by the
-- man beside it who stands further from the middle. So the living pack toward the front and centre.

local kernel = require("game.sim.kernel")
local layout = require("game.sim.battle.layout")

--- The shape of U.formation(), whose places run along the front rank first.
local FILES, PLACES = 20, 100

local ranks = {}

local vacate = kernel.new(function(i, unit) unit.taken[i] = 0 end)

local stand = kernel.new(function(i, unit, group)
  if unit.fighting[i] == 1 then
    kernel.add(unit.taken, group.first[unit.group[i]] + unit.place[i], 1)
  end
end)

local close = kernel.new(function(i, unit, group)
  if unit.fighting[i] == 0 then return end
  local taken, first, place = unit.taken, group.first[unit.group[i]], unit.place[i]
  if place >= FILES and taken[first + place - FILES] == 0 then
    unit.place[i] = place - FILES
    return
  end

  local file, inward = place % FILES, place
  if file < FILES // 2 - 1 then
    inward = place + 1
  elseif file > FILES // 2 then
    inward = place - 1
  end
  local behind = inward + FILES
  if taken[first + inward] == 0 and (behind >= PLACES or taken[first + behind] == 0) then
    unit.place[i] = inward
  end
end)

---@param battle kessrel.Battle
function ranks.step(battle)
  local unit, group = battle.unit, battle.group
  for _, caste in ipairs(battle.castes) do
    if caste.drilled then
      local _, _, first, count = layout.turn(caste, battle.tick)
      vacate:run(first, count, unit)
      stand:run(first, count, unit, group)
      close:run(first, count, unit, group)
    end
  end
end

return ranks
