-- Turns a point on the field into a choice of group, or into an order for the chosen one. The
-- player commands the first side.

local K = require("game.shared")

local EMPTY, DYING = K.UNIT_STATE.EMPTY, K.UNIT_STATE.DYING

local orders = {}

--- The nearest living unit of a range that is within `reach`, and its distance.
---@param units kessrel.Units
---@return integer?, number
local function nearest(units, first, count, x, z, reach)
  local xs, zs, states, found = units.fields.x, units.fields.z, units.fields.state, nil
  local least = reach * reach
  for slot = first, first + count - 1 do
    local state = states[slot]
    if state ~= EMPTY and state ~= DYING then
      local squared = (xs[slot] - x) ^ 2 + (zs[slot] - z) ^ 2
      if squared < least then found, least = slot, squared end
    end
  end
  return found, math.sqrt(least)
end

--- The group, among those that are `wanted`, with the nearest unit within `reach`; and that unit.
---@param battle kessrel.Battle
---@param wanted fun(side: kessrel.Side): boolean
---@return integer? id, integer? slot
local function nearestGroup(battle, wanted, x, z, reach)
  local id, found
  for _, group in ipairs(battle:groups()) do
    if wanted(battle.sides[group.side]) then
      local slot, distance = nearest(battle.units, group.first, group.count, x, z, reach)
      if slot then id, found, reach = group.id, slot, distance end
    end
  end
  return id, found
end

local function isOurs(side) return side.number == 1 end
local function isEnemy(side) return side.alliance ~= 1 end

--- The id of the player's group that has a unit within `reach` of the point.
---@param battle kessrel.Battle
---@param x number
---@param z number
---@param reach number
---@return integer?
function orders.choose(battle, x, z, reach) return (nearestGroup(battle, isOurs, x, z, reach)) end

--- The order to attack the enemy within `reach` of the point, or with none there to move to it.
---@param battle kessrel.Battle
---@param group integer
---@param x number on the field
---@param z number
---@param reach number
---@return kessrel.Order
function orders.compose(battle, group, x, z, reach)
  local _, target = nearestGroup(battle, isEnemy, x, z, reach)
  return target and { group = group, kind = "attack", target = target }
    or { group = group, kind = "move", x = x, z = z }
end

return orders
