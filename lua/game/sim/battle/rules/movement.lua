-- Movement: a group marches its anchor, and each unit makes for its place around that anchor, or
-- for its target. Units turn at their caste's rate, and neighbours that overlap push apart.
-- Where there is a `map`, `routes` and `footing` have said what the ground makes of that.

local K = require("game.shared")
local ground = require("game.sim.battle.ground")
local kernel = require("game.sim.kernel")
local orders = require("game.sim.battle.rules.orders")
local ranks = require("game.sim.battle.rules.ranks")
local routes = require("game.sim.battle.rules.routes")
local simMath = require("game.sim.math")
local time = require("game.sim.battle.time")

local abs, min, max, sqrt, PI = math.abs, math.min, math.max, math.sqrt, math.pi
local atan, offset = simMath.atan, ranks.offset
local DT, ORDER, STATE = time.DT, orders.KIND, K.UNIT_STATE

local BREAK_OFF = -1.0 -- the leash of a group whose units must not stop to fight
local SHUFFLE = 1.0 -- metres that a unit will sidestep to its place without turning to it
local SETTLED = 0.01 -- metres from its place within which it stands still
local STUCK = 0.002 -- metres in a tick below which one that is hemmed in counts as standing
local STAND_OFF = 0.6 -- the part of its reach that it keeps between itself and its target
local IN_FRONT = PI / 3 -- how far round it can strike
local PACE_SPREAD = 0.2 -- between the slowest and the fastest of a caste, as a part of its speed
local STIFFNESS = 0.3 -- the part of an overlap that is pushed out in a tick
local PATIENCE = 0.02 -- the overlap ahead, in metres, at which it stops pressing on
local SHOULDER = 0.6 -- the least part of its pace at which a man falls in through the ranks

---@class kessrel.MovementRule: kessrel.BuiltInRule
local movement = {
  name = "movement",
  columns = {
    group = {
      anchorX = "f32", anchorZ = "f32", heading = "f32", -- what its places are laid out around
      velocityX = "f32", velocityZ = "f32",
    },
  },
  scratch = {
    unit = {
      toX = "f32", toZ = "f32", -- from it to its target
      contact = "f32", -- the distance at which the two touch; 0 with no target
    },
    group = {
      sin = "f32", cos = "f32", -- of its heading
      facing = "f32", -- where its units look while they keep their places
      leash = "f32", -- how far they may leave them to fight
      dressing = "u8", -- 1 for a regiment that holds, with nobody to fight
    },
  },
  stats = {
    speed = { 2.6, min = 0.01, max = 100 },
    turnRate = { 6, min = 0.01, max = 100 },
    leash = { 25, min = 0, max = 1000 },
    haltAt = { 1, min = 0, max = 1 },
  },
  section = "formation",
  tuning = {
    marchPace = { 0.8, min = 0.01, max = 1 },
    wheelRate = { 0.25, min = 0.01, max = 100 },
    holdLeash = { 2.5, min = 0, max = 1000 },
  },
}

local function clamp(value, limit) return max(-limit, min(value, limit)) end

--- The same angle, from -pi to pi.
local function wrap(angle) return angle - 2 * PI * ((angle * (1 / (2 * PI)) + 0.5) // 1) end

--- Where a step from (x, z) ends, as nobody leaves the field.
local function slide(x, z, dx, dz, field)
  return clamp(x + dx, field.width / 2), clamp(z + dz, field.depth / 2)
end

--- The way that group g's orders send it from (x, z), and the leash that they give its units.
local function course(g, x, z, group, stats, tuning)
  local order, enemy, front = group.order[g], group.enemy[g], group.goalHeading[g]
  if group.routing[g] == 1 then return -simMath.sin(front), -simMath.cos(front), BREAK_OFF end
  if order ~= ORDER.attack then
    local leash = order == ORDER.move and BREAK_OFF or tuning.holdLeash
    return group.goalX[g] - x, group.goalZ[g] - z, leash
  end
  if enemy < 0 then return 0.0, 0.0, stats.leash end
  return group.x[enemy] - x, group.z[enemy] - z, stats.leash
end

local march = kernel.new(function(g, group, stats, tuning, field, map, regiments)
  if group.alive[g] == 0 then return end
  local x, z, heading = group.anchorX[g], group.anchorZ[g], group.heading[g]
  local order, front, routing = group.order[g], group.goalHeading[g], group.routing[g] == 1
  local dx, dz, leash = course(g, x, z, group, stats, tuning)
  local stride, waiting = stats.speed * tuning.marchPace * DT, false
  if map and not routing then dx, dz, waiting = routes.course(g, group, dx, dz) end
  if map then stride = stride * group.pace[g] end

  local distance = sqrt(dx * dx + dz * dz)
  local facing = order == ORDER.attack and heading or front
  if distance <= stride then
    if order == ORDER.move and not routing then group.order[g] = ORDER.hold end
  elseif waiting or leash >= 0 and group.engaged[g] > stats.haltAt * group.alive[g] then
    dx, dz = 0.0, 0.0
  else
    dx, dz = dx / distance * stride, dz / distance * stride
    facing = atan(dx, dz)
  end
  local newX, newZ = slide(x, z, dx, dz, field)
  if map then newX, newZ = map:slide(x, z, newX - x, newZ - z) end
  group.anchorX[g], group.velocityX[g] = newX, (newX - x) / DT
  group.anchorZ[g], group.velocityZ[g] = newZ, (newZ - z) / DT

  -- Only an attack wheels the ranks to where they are going. Otherwise they keep their front.
  local wanted = (order == ORDER.attack and not routing) and facing or front
  heading = wrap(heading + clamp(wrap(wanted - heading), tuning.wheelRate * DT))
  group.heading[g], group.facing[g], group.leash[g] = heading, facing, leash
  local quiet = order == ORDER.hold and not routing and group.engaged[g] == 0
  group.dressing[g] = quiet and g < regiments and 1 or 0
  group.sin[g], group.cos[g] = simMath.sin(heading), simMath.cos(heading)
end)

--- Measures the way to each target before anybody moves. A target is dropped on the first tick that
--- it is not fighting. No slot is reused before a tick has seen it so, and so a newcomer is never
--- taken for the unit that had its slot.
local follow = kernel.new(function(i, unit)
  local target, contact = unit.target[i], 0.0
  if target >= 0 then
    if unit.fighting[i] == 1 and unit.fighting[target] == 1 then
      unit.toX[i], unit.toZ[i] = unit.x[target] - unit.x[i], unit.z[target] - unit.z[i]
      contact = unit.radius[i] + unit.radius[target]
    else
      unit.target[i] = -1
    end
  end
  unit.contact[i] = contact
end)

--- Where unit i is going: to its target, if that is in reach or within the leash of its place, or
--- else to its place. Gives the way there with its length, how much of it the unit wants to go
--- (negative to back off), whether it is after its target, and whether that is in reach.
local function choose(i, g, x, z, unit, group, places, stats, map)
  local dx, dz = offset(places, unit.place[i], group.sin[g], group.cos[g])
  dx, dz = group.anchorX[g] + dx - x, group.anchorZ[g] + dz - z
  if map then dx, dz = dx + unit.shiftX[i], dz + unit.shiftZ[i] end
  local toX, toZ, contact, leash = unit.toX[i], unit.toZ[i], unit.contact[i], group.leash[g]
  local hostile = leash >= 0 and contact > 0
  local inReach = hostile and toX * toX + toZ * toZ <= (contact + stats.reach) ^ 2
  local chasing = hostile and (toX - dx) ^ 2 + (toZ - dz) ^ 2 <= (contact + leash) ^ 2
  local fighting = inReach or chasing
  if fighting then dx, dz = toX, toZ end

  local distance = sqrt(dx * dx + dz * dz)
  local wanted, gap = distance > SETTLED and distance or 0.0, distance - contact
  if fighting then wanted = min(gap, 0.0) end -- bodies that overlap back apart
  if chasing then wanted = max(wanted, gap - stats.reach * STAND_OFF) end
  return dx, dz, distance, wanted, fighting, inReach
end

--- A heading after a tick of turning toward `facing`, and the whole angle between those two.
local function turn(heading, facing, stats)
  local askew = wrap(facing - heading)
  return wrap(heading + clamp(askew, stats.turnRate * DT)), abs(askew)
end

--- Unit i's step along the unit vector (dx, dz). It waits if the way is crowded, and gives way to
--- its neighbours. Ranks that stand would keep a late man out for ever, so he shoulders through.
local function advance(i, unit, stats, dx, dz, wanted, pace, dressing)
  local pushX, pushZ, stride = unit.pushX[i], unit.pushZ[i], stats.speed * DT
  local crowding = max(0.0, -(pushX * dx + pushZ * dz))
  local least = 0.0
  if dressing and wanted > stats.radius then
    least, pushX, pushZ = SHOULDER, pushX + dx * crowding, pushZ + dz * crowding
  end
  local step = clamp(wanted, stride * pace * max(least, 1 - crowding * (1 / PATIENCE)))
  return dx * step + clamp(pushX * STIFFNESS, stride), dz * step + clamp(pushZ * STIFFNESS, stride)
end

--- The state that the others see, and that the next tick's rules go by.
local function stance(routing, striking, moving)
  if routing then return STATE.ROUTING end
  if striking then return STATE.ATTACKING end
  return moving and STATE.MOVING or STATE.IDLE
end

local walk = kernel.new(function(i, unit, group, places, stats, field, map)
  local state = unit.state[i]
  if unit.fighting[i] == 0 or state == STATE.EMPTY or state == STATE.DYING then return end
  local g, x, z, heading = unit.group[i], unit.x[i], unit.z[i], unit.heading[i]
  local pace = 1 + PACE_SPREAD * (unit.seed[i] - 0.5)
  local dx, dz, distance, wanted, fighting, inReach =
    choose(i, g, x, z, unit, group, places, stats, map)
  if map then pace = pace * unit.pace[i] end

  -- It faces where it is going, but for a shuffle. The further it has to turn, the slower it goes.
  local purposeful = fighting or distance > SHUFFLE
  local turned, askew = turn(heading, purposeful and atan(dx, dz) or group.facing[g], stats)
  if purposeful then pace = pace * max(0.0, 1 - askew * (2 / PI)) end

  local perMetre = 1 / max(distance, SETTLED)
  local dressing = group.dressing[g] == 1 and not fighting
  dx, dz = advance(i, unit, stats, dx * perMetre, dz * perMetre, wanted, pace, dressing)
  local newX, newZ = slide(x, z, dx, dz, field)

  local striking, moving = inReach and askew <= IN_FRONT, wanted ~= 0
  if map and (dx ~= 0 or dz ~= 0) then
    newX, newZ = ground.step(map, x, z, newX - x, newZ - z, stats.radius)
    moving = moving and abs(newX - x) + abs(newZ - z) > STUCK
    unit.y[i] = map:heightAt(newX, newZ)
  end
  if map and unit.battering[i] == 1 then striking = true end
  local new = stance(group.routing[g] == 1, striking, moving)
  unit.x[i], unit.z[i], unit.heading[i] = newX, newZ, turned
  if new ~= state then unit.state[i], unit.stateTime[i] = new, 0 end
end)

function movement.enter(battle, arrival)
  local group, g = battle.inner.group, arrival.id
  group.anchorX[g], group.anchorZ[g], group.heading[g] = arrival.x, arrival.z, arrival.heading
end

function movement.step(battle)
  local inner, field, map = battle.inner, battle.field, battle.map
  local unit, group, tuning = inner.unit, inner.group, battle.tuning.formation
  local regiments = inner.plan.regiments
  follow:run(0, battle.units.capacity, unit)
  for _, caste in ipairs(inner.fielded) do
    march:run(caste.firstGroup, caste.groups, group, caste.stats, tuning, field, map, regiments)
    walk:run(caste.first, caste.count, unit, group, inner.places[caste], caste.stats, field, map)
  end
end

return movement
