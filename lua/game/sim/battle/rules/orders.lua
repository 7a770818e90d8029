-- Orders: a group is told to move, hold or attack, and obeys from a given tick. The orders of a
-- tick do not depend on the order in which they were given, so lockstep peers may differ in that.

local berths = require("game.sim.battle.berths")
local data = require("game.sim.data")
local simMath = require("game.sim.math")
local time = require("game.sim.battle.time")

local integer, number, optional = data.integer, data.number, data.optional

---@class kessrel.OrdersRule: kessrel.BuiltInRule
local orders = {
  name = "orders",
  columns = {
    group = {
      order = "u8",
      goalX = "f32", goalZ = "f32", goalHeading = "f32", -- where it holds, or moves to
      quarry = "i32", -- the group that it was ordered to attack, or -1
    },
  },
}

--- What a group's `order` column holds.
orders.KIND = { hold = 0, move = 1, attack = 2 }
orders.NAME = { [0] = "hold", "move", "attack" }

---@class kessrel.Order
---@field group? integer any group's id
---@field regiment? integer or a regiment's
---@field kind "move"|"hold"|"attack"
---@field tick? integer the step that obeys it; the next if absent
---@field x? number where to move
---@field z? number
---@field heading? number the way to face there; the way that it marched if absent
---@field target? integer a slot of the group to attack; the nearest enemy group if absent

---@alias kessrel.Orders table<integer, table<integer, kessrel.Order>> by tick, then by group

local KIND, RADIANS = data.oneOf(orders.KIND), number(-6.3, 6.3)

--- Takes up to a full turn either way, so that degrees are refused, and gives -pi to pi.
---@type kessrel.Check
function orders.ANGLE(value, path)
  local angle = RADIANS(value, path)
  if math.abs(angle) <= math.pi then return angle end
  return angle > 0 and angle - 2 * math.pi or angle + 2 * math.pi
end

--- Refuses a target in a caste that has only ever been group g's friends.
---@param plan kessrel.BattlePlan
---@param g integer
---@param target integer
local function checkTarget(plan, g, target)
  local ours, theirs
  for _, caste in ipairs(plan.castes) do
    if g >= caste.firstGroup and g < caste.firstGroup + caste.groups then ours = caste end
    if target >= caste.first and target < caste.first + caste.count then theirs = caste end
  end
  for _, side in ipairs(plan.sides) do
    if ours.sides ~= 0 and theirs.sides ~= 0 and (ours.sides | theirs.sides) & side.foes == 0 then
      data.refuse("order.target", "a slot that an enemy can have", target)
    end
  end
end

--- Checks an order against the battle's plan alone: never against who is alive, which may change
--- before its tick. The copy names its `group`.
---@param given any
---@param plan kessrel.BattlePlan
---@param now integer the first tick that can obey it
---@return kessrel.Order
function orders.check(given, plan, now)
  if type(given) ~= "table" then data.refuse("order", "a table", given) end
  local kind, field = KIND(given.kind, "order.kind"), plan.field
  local fields = { kind = KIND, tick = optional(integer(now, math.maxinteger), now) }
  if given.regiment == nil then
    fields.group = integer(0, plan.counts.group - 1)
  elseif given.group == nil then
    fields.regiment = integer(0, plan.regiments - 1)
  else
    error("order must name a group or a regiment, and not both", 0)
  end
  if kind == "move" then
    fields.x = number(-field.width / 2, field.width / 2)
    fields.z = number(-field.depth / 2, field.depth / 2)
    fields.heading = optional(orders.ANGLE)
  elseif kind == "attack" then
    fields.target = optional(integer(0, plan.counts.unit - 1))
  end
  local order = data.record(fields)(given, "order")
  order.group, order.regiment = order.group or order.regiment, nil
  if order.target then checkTarget(plan, order.group, order.target) end
  return order
end

--- A later order for the same group and tick replaces the earlier.
---@param pending kessrel.Orders
---@param order kessrel.Order
function orders.add(pending, order)
  local due = pending[order.tick] or {}
  due[order.group] = order
  pending[order.tick] = due
end

function orders.create(battle) battle.inner.parts.orders = {} end

--- Regiments hold and packs attack, unless their army says otherwise.
function orders.enter(battle, arrival)
  local group, g = battle.inner.group, arrival.id
  group.order[g] = orders.KIND[arrival.army.order or arrival.caste.drilled and "hold" or "attack"]
  group.goalX[g], group.goalZ[g], group.goalHeading[g] = arrival.x, arrival.z, arrival.heading
  group.quarry[g] = -1
end

---@param battle kessrel.Battle
---@param order kessrel.Order
local function obey(battle, order)
  local group, g = battle.inner.group, order.group --[[@as integer]]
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
  local order = battle.inner.group.order
  for g = 0, battle.inner.plan.regiments - 1 do
    if order[g] == orders.KIND.hold then order[g] = orders.KIND.attack end
  end
end

function orders.step(battle)
  local pending, sallyTime = battle.inner.parts.orders, battle.scenario.sally
  if sallyTime and battle.tick == time.ticks(sallyTime) then sally(battle) end
  local due = pending[battle.tick]
  if not due then return end
  pending[battle.tick] = nil
  -- An order changes its own group and no other, so the order of this walk cannot show.
  local sent = {}
  for g, order in pairs(due) do
    if battle.inner.group.alive[g] > 0 then
      obey(battle, order)
      if order.kind == "move" then sent[#sent + 1] = g end
    end
  end
  if sent[1] then berths.find(battle, sent, orders.KIND.attack) end
end

return orders
