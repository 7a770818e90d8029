-- Orders: a regiment is told to move, hold or attack, and obeys from a given tick. The orders of a
-- tick do not depend on the order in which they were given, so lockstep peers may differ in that.

local schema = require("game.sim.battle.schema")
local simMath = require("game.sim.math")
local tuning = require("game.sim.battle.tuning")

local integer, number, optional = schema.integer, schema.number, schema.optional

local orders = {}

--- What a group's `order` column holds.
orders.KIND = { hold = 0, move = 1, attack = 2 }
orders.NAME = { [0] = "hold", "move", "attack" }

---@class kessrel.Order
---@field regiment integer from 0
---@field kind "move"|"hold"|"attack"
---@field tick? integer the step that obeys it; the next if absent
---@field x? number where to move
---@field z? number
---@field heading? number the way to face there; the way that it marched if absent
---@field target? integer a slot of the pack to attack; the nearest pack if absent

---@alias kessrel.Orders table<integer, table<integer, kessrel.Order>> by tick, then by regiment

--- Checks an order against the battle's table and field alone: never against who is alive, which
--- may change before its tick.
---@param given any
---@param battle kessrel.Battle
---@param field {width: number, depth: number}
---@param now integer
---@return kessrel.Order
function orders.check(given, battle, field, now)
  local kind, swarm = type(given) == "table" and rawget(given, "kind"), battle.swarm
  local fields = {
    kind = schema.oneOf(orders.KIND),
    regiment = integer(0, battle.army.groups - 1),
    tick = optional(integer(now, math.maxinteger), now),
  }
  if type(given) == "table" then fields.kind(kind, "order.kind") end
  if kind == "move" then
    fields.x = number(-field.width / 2, field.width / 2)
    fields.z = number(-field.depth / 2, field.depth / 2)
    fields.heading = optional(schema.angle)
  elseif kind == "attack" then
    fields.target = optional(integer(swarm.first, swarm.first + swarm.count - 1))
  end
  return schema.record(fields)(given, "order")
end

--- A later order for the same regiment and tick replaces the earlier.
---@param pending kessrel.Orders
---@param order kessrel.Order
function orders.add(pending, order)
  local due = pending[order.tick] or {}
  due[order.regiment] = order
  pending[order.tick] = due
end

--- The pending orders by tick, then by regiment.
---@param pending kessrel.Orders
---@return kessrel.Order[]
function orders.list(pending)
  local list = {}
  for _, tick in ipairs(schema.keys(pending)) do
    for _, regiment in ipairs(schema.keys(pending[tick])) do
      list[#list + 1] = pending[tick][regiment]
    end
  end
  return list
end

---@param battle kessrel.Battle
---@param order kessrel.Order
local function obey(battle, order)
  local group, g = battle.group, battle.army.firstGroup + order.regiment
  if group.alive[g] == 0 then return end
  local x, z = group.anchorX[g], group.anchorZ[g]
  group.order[g] = orders.KIND[order.kind]
  group.quarry[g] = order.target and battle.unit.group[order.target] or -1
  group.goalX[g], group.goalZ[g] = order.x or x, order.z or z
  if order.heading then
    group.goalHeading[g] = order.heading
  elseif order.kind == "move" and (order.x ~= x or order.z ~= z) then
    group.goalHeading[g] = simMath.atan(order.x - x, order.z - z)
  elseif order.kind == "hold" then
    group.goalHeading[g] = group.heading[g]
  end
end

--- At the scenario's `sally`, every regiment that is holding goes over to the attack.
---@param battle kessrel.Battle
local function sally(battle)
  local army, order = battle.army, battle.group.order
  for g = army.firstGroup, army.firstGroup + army.groups - 1 do
    if order[g] == orders.KIND.hold then order[g] = orders.KIND.attack end
  end
end

---@param battle kessrel.Battle
function orders.step(battle)
  if battle.scenario.sally and battle.tick == tuning.ticks(battle.scenario.sally) then
    sally(battle)
  end
  local due = battle.orders[battle.tick]
  if not due then return end
  battle.orders[battle.tick] = nil
  -- An order changes its own regiment and no other, so the order of this walk cannot show.
  for _, order in pairs(due) do obey(battle, order) end
end

return orders
