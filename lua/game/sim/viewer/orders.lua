-- Turns a point on the field into a choice of regiment, or into an order for the chosen one.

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

--- The id of the regiment that has a man within `reach` of the point.
---@param battle kessrel.Battle
---@param x number
---@param z number
---@param reach number
---@return integer?
function orders.choose(battle, x, z, reach)
  local id
  for _, regiment in ipairs(battle:regiments()) do
    local slot, distance = nearest(battle.units, regiment.first, regiment.count, x, z, reach)
    if slot then id, reach = regiment.id, distance end
  end
  return id
end

--- Attacks the enemy within `reach` of the point, or with none there moves to it. Says which.
---@param battle kessrel.Battle
---@param regiment integer
---@param x number on the field
---@param z number
---@param reach number
---@return "attack"|"move"
function orders.give(battle, regiment, x, z, reach)
  local target
  for _, kind in pairs(K.UNIT_KIND) do
    if kind ~= K.UNIT_KIND.SOLDIER then
      local first, count = battle.units.range(kind)
      local slot, distance = nearest(battle.units, first, count, x, z, reach)
      if slot then target, reach = slot, distance end
    end
  end
  battle:order(target and { regiment = regiment, kind = "attack", target = target }
    or { regiment = regiment, kind = "move", x = x, z = z })
  return target and "attack" or "move"
end

return orders
