-- Routes: a group goes straight over firm ground, and otherwise follows a flow. One that finds
-- no way at all stands while a flow spreads from where it is, and then makes for the nearest ground
-- that this has reached.

local berths = require("game.sim.battle.berths")
local flows = require("game.sim.battle.flows")
local ground = require("game.sim.battle.ground")
local kernel = require("game.sim.kernel")
local orders = require("game.sim.battle.rules.orders")
local time = require("game.sim.battle.time")
local view = require("game.sim.view")

local ORDER, sqrt = orders.KIND, math.sqrt

local CHARGE = 30 -- metres within which a group looks for a straight line to the nearest enemy
local SULK = 5 -- seconds that an attacker stands as near as it can get, before it tries again

---@class kessrel.RoutesRule: kessrel.BuiltInRule
local routes = {
  name = "routes", onTerrain = true,
  columns = {
    group = {
      going = "u8",
      flow = "u8", -- the number of the one that it has, or 0,
      flowGoal = "i32", flowAlliance = "u8", -- and what it had asked for
      exact = "u8", -- 1 if a flow to a goal nearby has ended before its own was in sight
      strays = "u8", -- 1 if a unit has lost sight of its place, and needs the flow
      baulked = "f32", -- seconds for which it makes for its goal, and not for its enemy
    },
  },
  scratch = { group = { wayX = "f32", wayZ = "f32" } }, -- the unit vector that it follows, or 0, 0
}

--- What a group's `going` column holds.
routes.GOING = { straight = 0, round = 1, cutOff = 2 }
local GOING = routes.GOING

--- The point that group g's orders send it to.
---@return number x, number z
local function destination(g, group, map)
  local enemy = group.enemy[g]
  if group.order[g] ~= ORDER.attack or group.baulked[g] > 0 then
    return group.goalX[g], group.goalZ[g]
  end
  if enemy < 0 then return group.anchorX[g], group.anchorZ[g] end
  if ground.isOpen(map, group.x[enemy], group.z[enemy]) then
    return group.x[enemy], group.z[enemy]
  end
  return group.anchorX[enemy], group.anchorZ[enemy]
end

--- Decides how a group goes, and lists it if it needs another flow for that.
local plan = kernel.new(function(g, group, map, alliances, goals, asked, tick, askers)
  if group.alive[g] == 0 then return end
  local x, z, going, baulked = group.anchorX[g], group.anchorZ[g], group.going[g], group.baulked[g]
  local toX, toZ = destination(g, group, map)
  local dx, dz, attacking = toX - x, toZ - z, group.order[g] == ORDER.attack
  local hunting = attacking and baulked <= 0 and group.quarry[g] < 0 and group.enemy[g] >= 0
  local goal = hunting and flows.FOES or ground.cell(map, toX, toZ)
  local alliance = attacking and alliances[group.side[g]] or 0

  if group.routing[g] == 1 then
    going = GOING.straight
  elseif going == GOING.cutOff then
    goal = ground.cell(map, x, z)
  elseif hunting and dx * dx + dz * dz > CHARGE * CHARGE then
    going = GOING.round
  else
    going = ground.room(map, x, z, dx, dz, ground.FIRM) == 1 and GOING.straight or GOING.round
  end

  local flow, same = group.flow[g], goal == group.flowGoal[g] and alliance == group.flowAlliance[g]
  local exact = same and group.exact[g] or 0
  if going == GOING.straight and (group.strays[g] == 0 or group.routing[g] == 1) then
    flow = 0
  elseif flow > 0 and same and (exact == 0 or goals[flow] == goal) then
    kernel.set(asked, flow, tick)
  else
    kernel.append(askers, g)
  end
  if dx * dx + dz * dz < 1 then baulked = baulked - time.TURN_TIME end
  group.going[g], group.flow[g], group.strays[g] = going, flow, 0
  group.flowGoal[g], group.flowAlliance[g], group.exact[g] = goal, alliance, exact
  group.baulked[g] = attacking and math.max(baulked, 0.0) or 0.0
end)

--- Reads the way from a flow for each group that follows it. Lists those that were cut off, for
--- which the flow has spread from where they stand.
local consult = kernel.new(function(g, group, flow, number, surveyed)
  local going = group.going[g]
  if group.flow[g] ~= number or going == GOING.straight or group.alive[g] == 0 then return end
  if going == GOING.cutOff then return kernel.append(surveyed, g) end
  local x, z = group.anchorX[g], group.anchorZ[g]
  local dx, dz = flow:direction(x, z)
  group.wayX[g], group.wayZ[g] = dx, dz
  if dx ~= 0 or dz ~= 0 then return end
  if flow:distance(x, z) == 0 then
    group.exact[g] = 1
  else
    group.going[g], group.flow[g] = GOING.cutOff, 0
  end
end)

--- What the ground makes of the way (dx, dz) that group g's orders send it, and whether it must
--- wait for a way. Kernels call this.
---@return number dx, number dz, boolean waiting
function routes.course(g, group, dx, dz)
  if group.baulked[g] > 0 then
    dx, dz = group.goalX[g] - group.anchorX[g], group.goalZ[g] - group.anchorZ[g]
  end
  local wayX, wayZ, distance = group.wayX[g], group.wayZ[g], sqrt(dx * dx + dz * dz)
  if wayX == 0 and wayZ == 0 then return dx, dz, group.going[g] == GOING.cutOff end
  return wayX * distance, wayZ * distance, false
end

--- Gives a group that is cut off the nearest goal that it can reach.
---@param battle kessrel.Battle
---@param g integer
---@param flow kessrel.Flow
local function comeNear(battle, g, flow)
  local group, map = battle.inner.group, flow.map
  local wanted = ground.cell(map, destination(g, group, map))
  local nearest = flows.nearest(battle, flow, wanted)
  group.going[g], group.flow[g] = GOING.round, 0
  if not nearest or nearest == wanted then return end -- a gate has opened meanwhile
  group.goalX[g], group.goalZ[g] = map:centre(nearest)
  if group.order[g] == ORDER.attack then
    group.baulked[g] = SULK
  else
    berths.find(battle, { g }, ORDER.attack)
  end
end

routes.create = flows.create

function routes.step(battle)
  local inner, pool = battle.inner, battle.inner.flows
  local group, listed, groups = inner.group, inner.events, inner.plan.counts.group
  local first, count = time.share(groups, battle.tick)
  listed:clear()
  plan:run(first, count, group, battle.map, inner.alliance, pool.goal, pool.asked, battle.tick,
    listed)
  for k = 0, #listed - 1 do
    local g = listed[k]
    group.flow[g] = flows.ask(battle, group.flowGoal[g], group.flowAlliance[g], group.exact[g] == 1)
  end
  flows.step(battle)

  view.fill(group.wayX, 0)
  view.fill(group.wayZ, 0)
  listed:clear()
  for number, flow in ipairs(pool) do
    if flows.isReady(pool, number) then consult:run(0, groups, group, flow, number, listed) end
  end
  -- That search may be long, so a tick has one at most.
  if #listed > 0 then comeNear(battle, listed[0], pool[group.flow[listed[0]]]) end
end

return routes
