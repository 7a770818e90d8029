-- What a battle tells a player's screen: plain tables, made afresh at each call.

local orders = require("game.sim.battle.rules.orders")
local waves = require("game.sim.battle.rules.waves")

local reports = {}

---@class kessrel.Status
---@field wave integer how many waves have fallen due
---@field waves? integer how many there are; nil if they are endless
---@field counts table<string, integer> units on the field by caste, the dying included

---@param battle kessrel.Battle
---@return kessrel.Status
function reports.status(battle)
  local counts, total = {}, not battle.scenario.endless and #battle.scenario.waves or nil
  for _, caste in ipairs(battle.castes) do
    counts[caste.name] = battle.units.countLive(caste.first, caste.count)
  end
  return { wave = waves.due(battle), waves = total, counts = counts }
end

---@class kessrel.Regiment
---@field id integer what an order calls it
---@field first integer its slots
---@field count integer
---@field alive integer
---@field x number the centre of its men
---@field z number
---@field heading number
---@field morale number from 0 to 1
---@field routing boolean
---@field order "hold"|"move"|"attack"
---@field goalX number where it holds, or moves to
---@field goalZ number

---@class kessrel.Group: kessrel.Regiment
---@field side string
---@field caste string

--- The groups on the field with ids below `limit`, as of their last muster.
---@param battle kessrel.Battle
---@param limit integer
---@return kessrel.Regiment[]
local function list(battle, limit)
  local group, found = battle.inner.group, {}
  for g = 0, limit - 1 do
    if group.alive[g] > 0 then
      found[#found + 1] = {
        id = g, first = group.first[g], count = group.size[g],
        alive = group.alive[g], x = group.x[g], z = group.z[g], heading = group.heading[g],
        morale = group.morale[g], routing = group.routing[g] == 1,
        order = orders.NAME[group.order[g]], goalX = group.goalX[g], goalZ = group.goalZ[g],
      }
    end
  end
  return found
end

---@param battle kessrel.Battle
---@return kessrel.Regiment[]
function reports.regiments(battle) return list(battle, battle.inner.plan.regiments) end

---@param battle kessrel.Battle
---@return kessrel.Group[]
function reports.groups(battle)
  local found = list(battle, battle.inner.plan.counts.group) --[[@as kessrel.Group[] ]]
  for _, group in ipairs(found) do
    group.side = (battle.sides[battle.group.side[group.id]] or battle.sides[1]).name
    for _, caste in ipairs(battle.castes) do
      if group.first >= caste.first and caste.count > 0 then group.caste = caste.name end
    end
  end
  return found
end

return reports
