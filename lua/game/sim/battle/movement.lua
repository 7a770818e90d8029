-- Movement: a group marches its anchor, and each unit makes for its place around that anchor, or
-- for its target. Units turn at their caste's rate, and neighbours that overlap push apart.

local K = require("game.shared")
local buffer = require("game.sim.buffer")
local kernel = require("game.sim.kernel")
local orders = require("game.sim.battle.orders")
local simMath = require("game.sim.math")
local tuning = require("game.sim.battle.tuning")

local abs, min, max, sqrt, PI = math.abs, math.min, math.max, math.sqrt, math.pi
local atan, readf32, writef32 = simMath.atan, buffer.readf32, buffer.writef32
local DT, ORDER, STATE = tuning.DT, orders.KIND, K.UNIT_STATE

--- The byte of a unit's record at which each field starts.
local AT = {}
for index, field in ipairs(K.UNIT_FIELDS) do AT[field] = (index - 1) * 4 end

local BREAK_OFF = -1.0 -- the leash of a group whose units must not stop to fight
local SHUFFLE = 1.0 -- metres that a unit will sidestep to its place without turning to it
local SETTLED = 0.01 -- metres from its place within which it stands still
local STAND_OFF = 0.6 -- the part of its reach that it keeps between itself and its target
local IN_FRONT = PI / 3 -- how far round it can strike
local PACE_SPREAD = 0.2 -- between the slowest and the fastest of a caste, as a part of its speed
local STIFFNESS = 0.3 -- the part of an overlap that is pushed out in a tick
local PATIENCE = 0.02 -- the overlap ahead, in metres, at which it stops pressing on

local movement = {}

local function clamp(value, limit) return max(-limit, min(value, limit)) end

--- The same angle, from -pi to pi. It must be within three half turns of 0.
local function wrap(angle)
  if angle > PI then return angle - 2 * PI end
  if angle < -PI then return angle + 2 * PI end
  return angle
end

local march = kernel.new(function(g, group, stats, formation, field)
  if group.alive[g] == 0 then return end
  local x, z, order, enemy = group.anchorX[g], group.anchorZ[g], group.order[g], group.enemy[g]
  local dx, dz, front = group.goalX[g] - x, group.goalZ[g] - z, group.goalHeading[g]
  local stride, leash = stats.speed * formation.marchPace * DT, formation.holdLeash
  local routing = group.routing[g] == 1

  if routing then
    dx, dz, leash = -simMath.sin(front), -simMath.cos(front), BREAK_OFF
  elseif order == ORDER.move then
    leash = BREAK_OFF
  elseif order == ORDER.attack then
    dx, dz, leash = 0.0, 0.0, stats.leash
    if enemy >= 0 then dx, dz = group.x[enemy] - x, group.z[enemy] - z end
  end

  local distance = sqrt(dx * dx + dz * dz)
  local facing = order == ORDER.attack and group.heading[g] or front
  if distance <= stride then
    if order == ORDER.move and not routing then group.order[g] = ORDER.hold end
  elseif leash >= 0 and group.engaged[g] > stats.haltAt * group.alive[g] then
    dx, dz = 0.0, 0.0
  else
    dx, dz = dx / distance * stride, dz / distance * stride
    facing = atan(dx, dz)
  end
  local newX, newZ = clamp(x + dx, field.width / 2), clamp(z + dz, field.depth / 2)
  group.anchorX[g], group.velocityX[g] = newX, (newX - x) / DT
  group.anchorZ[g], group.velocityZ[g] = newZ, (newZ - z) / DT

  -- Only an attack wheels the ranks to where they are going. Otherwise they keep their front.
  local heading = group.heading[g]
  local wanted = (order == ORDER.attack and not routing) and facing or front
  heading = wrap(heading + clamp(wrap(wanted - heading), formation.wheelRate * DT))
  group.heading[g], group.facing[g], group.leash[g] = heading, facing, leash
  group.sin[g], group.cos[g] = simMath.sin(heading), simMath.cos(heading)
end)

--- From (x, z) to unit i's place in group g.
local function wayToPlace(i, g, x, z, unit, group, places)
  local place, sin, cos = unit.place[i], group.sin[g], group.cos[g]
  local across, ahead = places.x[place], places.z[place]
  return group.anchorX[g] + across * cos + ahead * sin - x,
    group.anchorZ[g] - across * sin + ahead * cos - z
end

local walk = kernel.new(function(i, mem, unit, group, places, stats, field)
  local at = i * K.UNIT_STRIDE
  local state = readf32(mem, at + AT.state)
  if state == STATE.EMPTY or state == STATE.DYING then return end
  local x, z, g = readf32(mem, at + AT.x), readf32(mem, at + AT.z), unit.group[i]

  -- Where to: its target, if that is in reach or within the leash of its place; or else its place.
  local dx, dz = wayToPlace(i, g, x, z, unit, group, places)
  local toX, toZ, gap, leash = unit.toX[i], unit.toZ[i], unit.gap[i], group.leash[g]
  local hostile = leash >= 0 and gap < math.huge
  local inReach = hostile and gap <= stats.reach
  local bodies = sqrt(toX * toX + toZ * toZ) - gap
  local chasing = hostile and (toX - dx) ^ 2 + (toZ - dz) ^ 2 <= (leash + bodies) ^ 2
  local fighting = inReach or chasing
  if fighting then dx, dz = toX, toZ end
  local distance = sqrt(dx * dx + dz * dz)
  local wanted = distance > SETTLED and distance or 0.0
  if fighting then wanted = min(gap, 0.0) end -- bodies that overlap back apart
  if chasing then wanted = max(wanted, gap - stats.reach * STAND_OFF) end

  -- Turn. The further it has yet to turn, the slower it goes.
  local heading, facing = readf32(mem, at + AT.heading), group.facing[g]
  local purposeful = fighting or distance > SHUFFLE
  if purposeful then facing = atan(dx, dz) end
  local askew = wrap(facing - heading)
  writef32(mem, at + AT.heading, wrap(heading + clamp(askew, stats.turnRate * DT)))
  local pace = 1 + PACE_SPREAD * (readf32(mem, at + AT.seed) - 0.5)
  if purposeful then pace = pace * max(0.0, 1 - abs(askew) / (PI / 2)) end

  -- Step, unless the way is crowded, and give way to the neighbours.
  local pushX, pushZ, stride = unit.pushX[i], unit.pushZ[i], stats.speed * DT
  local perMetre = 1 / max(distance, SETTLED)
  local crowding = max(0.0, -(pushX * dx + pushZ * dz) * perMetre)
  local step = clamp(wanted, stride * pace * max(0.0, 1 - crowding / PATIENCE)) * perMetre
  x = x + dx * step + clamp(pushX * STIFFNESS, stride)
  z = z + dz * step + clamp(pushZ * STIFFNESS, stride)
  writef32(mem, at + AT.x, clamp(x, field.width / 2))
  writef32(mem, at + AT.z, clamp(z, field.depth / 2))

  local new = STATE.IDLE
  if group.routing[g] == 1 then
    new = STATE.ROUTING
  elseif inReach and abs(askew) <= IN_FRONT then
    new = STATE.ATTACKING
  elseif wanted ~= 0 then
    new = STATE.MOVING
  end
  if new ~= state then
    writef32(mem, at + AT.state, new)
    writef32(mem, at + AT.stateTime, 0)
  end
end)

---@param battle kessrel.Battle
function movement.step(battle)
  local mem, unit, group, field = battle.units.mem, battle.unit, battle.group, battle.field
  for _, caste in ipairs(battle.castes) do
    march:run(caste.firstGroup, caste.groups, group, caste.stats, battle.tuning.formation, field)
    walk:run(caste.first, caste.count, mem, unit, group, caste.places, caste.stats, field)
  end
end

return movement
