-- Footing: what the ground does to a group and its units. At a gap the ranks fold into a column,
-- and beyond it they open out again. A place that is behind a wall comes to this side of it, and a
-- unit that cannot see its place follows its group's flow. Slopes and slow ground take their toll.

local berths = require("game.sim.battle.berths")
local flows = require("game.sim.battle.flows")
local ground = require("game.sim.battle.ground")
local kernel = require("game.sim.kernel")
local ranks = require("game.sim.battle.rules.ranks")
local routes = require("game.sim.battle.rules.routes")
local simMath = require("game.sim.math")
local time = require("game.sim.battle.time")

local abs, max, min, sqrt = math.abs, math.max, math.min, math.sqrt
local ANY, TURN_TIME, offset, room = ground.ANY, time.TURN_TIME, ranks.offset, ground.room
local GOING = routes.GOING

local LOOK, LOOKS = 5, 4 -- a group looks for gaps at so many multiples of these metres, by turns
local MOST_FOLDS = 6
local SWING = 0.15 -- how much of the way to its course a column's axis swings in a turn
local SLACK, DRAG = 2, 6 -- metres that units may lag, and the further metres that slow their group
local CRAWL = 0.2 -- to this part of its pace
local MARK_TIME = 0.4 -- the pace of a unit that is ahead of its place on the march
local SIGHT = 32 -- metres from its place beyond which a unit is lost
local AT_EASE = 3 -- metres from a cramped place within which a halted unit stays where it is
local WAYPOINT = 2 -- metres along the flow that a lost unit makes for

---@class kessrel.FootingRule: kessrel.BuiltInRule
local footing = {
  name = "footing", onTerrain = true,
  columns = {
    unit = {
      shiftX = "f32", shiftZ = "f32", -- from its place in the ranks to where it should go
      pace = "f32", -- the part of its speed that the ground leaves it
    },
    group = {
      wide = "f32", deep = "f32", -- half of its formation, each way
      axisX = "f32", axisZ = "f32", -- the unit vector of its march
      left = "f32", right = "f32", -- the room on each side of that, in the tightest gap ahead,
      gap = "f32", -- and the metres until it has passed there
      folds = "f32", -- how many ranks it makes of each
      aside = "f32", trail = "f32", -- from the anchor to the middle of that column: right, and back
      pace = "f32",
    },
  },
}

--- Half of a group's formation across the unit vector (dx, dz), and along it.
local function measure(g, group, dx, dz)
  local sin, cos = simMath.sin(group.heading[g]), simMath.cos(group.heading[g])
  local square, askew = abs(sin * dx + cos * dz), abs(cos * dx - sin * dz)
  local wide, deep = group.wide[g], group.deep[g]
  return wide * square + deep * askew, deep * square + wide * askew
end

--- Looks to each side from some way ahead, and gives the room in the tightest gap not yet passed.
local function tightest(g, group, map, dx, dz, look, breadth, marched)
  local x, z, left, right = group.anchorX[g], group.anchorZ[g], group.left[g], group.right[g]
  local ahead = 0.99 * look * room(map, x, z, dx * look, dz * look, ANY)
  x, z = x + dx * ahead, z + dz * ahead
  local newLeft = breadth * room(map, x, z, -dz * breadth, dx * breadth, ANY)
  local newRight = breadth * room(map, x, z, dz * breadth, -dx * breadth, ANY)
  local gap = group.gap[g] - marched
  if gap <= 0 or newLeft + newRight < left + right then
    return newLeft, newRight, ahead + map.cellSize
  end
  return left, right, gap
end

local fold = kernel.new(function(g, group, map, terrain, look)
  if group.alive[g] == 0 then return end
  local x, z, dx, dz = group.anchorX[g], group.anchorZ[g], group.velocityX[g], group.velocityZ[g]
  local speed = sqrt(dx * dx + dz * dz)
  if speed == 0 then
    group.folds[g], group.aside[g], group.trail[g], group.gap[g] = 1, 0, 0, 0
    return
  end
  dx, dz = dx / speed, dz / speed
  local axisX, axisZ = group.axisX[g], group.axisZ[g]
  if axisX * dx + axisZ * dz < 0 then axisX, axisZ = dx, dz end
  axisX, axisZ = axisX + (dx - axisX) * SWING, axisZ + (dz - axisZ) * SWING
  local length = sqrt(axisX * axisX + axisZ * axisZ)
  axisX, axisZ = axisX / length, axisZ / length

  local across, along = measure(g, group, axisX, axisZ)
  local left, right, gap = tightest(g, group, map, dx, dz, look, 2 * across, speed * TURN_TIME)
  local folds = min(max(1.0, -(-1.8 * across // (left + right))), MOST_FOLDS)
  local half, trail = min(across / folds, (left + right) / 2), along * (folds - 1)

  local lag = (x - group.x[g]) * axisX + (z - group.z[g]) * axisZ - trail
  local pace = ground.pace(map, x, map:heightAt(x, z), z, dx, dz, terrain.climb)
  group.pace[g] = pace * min(max(CRAWL, 1 - (lag - SLACK) / DRAG), 1.0)
  group.axisX[g], group.axisZ[g] = axisX, axisZ
  group.left[g], group.right[g], group.gap[g] = left, right, gap
  group.folds[g], group.trail[g] = folds, trail
  group.aside[g] = max(half - left, min(0.0, right - half))
end)

--- Where the place (dx, dz) of unit i lies in its group's column, and the part of its pace to go
--- there at. Rather than turn back for it on the march, a unit lets the column come up.
local function inColumn(i, g, unit, group, dx, dz, spacing, marching)
  local axisX, axisZ, folds, pace = group.axisX[g], group.axisZ[g], group.folds[g], 1.0
  local across = (dx * axisZ - dz * axisX) / folds + group.aside[g]
  local along = (dx * axisX + dz * axisZ) * folds - group.trail[g]
    + ((folds - 1) / 2 - unit.place[i] % folds) * spacing
  local own = (unit.x[i] - group.anchorX[g]) * axisX + (unit.z[i] - group.anchorZ[g]) * axisZ
  if marching and own > along + spacing then along, pace = own + spacing, MARK_TIME end
  return across * axisZ + along * axisX, along * axisZ - across * axisX, pace
end

local tread = kernel.new(function(i, unit, group, places, stats, spacing, map, terrain, lost)
  if unit.fighting[i] == 0 then return end
  local g, x, z = unit.group[i], unit.x[i], unit.z[i]
  local anchorX, anchorZ, heading = group.anchorX[g], group.anchorZ[g], group.heading[g]
  local marching = group.velocityX[g] ~= 0 or group.velocityZ[g] ~= 0
  local placeX, placeZ = offset(places, unit.place[i], simMath.sin(heading), simMath.cos(heading))
  local dx, dz, pace = inColumn(i, g, unit, group, placeX, placeZ, spacing, marching)

  local part = room(map, anchorX, anchorZ, dx, dz, ANY)
  local cramped = part < 1
  if cramped then part = max(0.0, part - stats.radius / sqrt(dx * dx + dz * dz)) end
  local toX, toZ = anchorX + dx * part - x, anchorZ + dz * part - z
  local distance = sqrt(toX * toX + toZ * toZ)
  if distance > SIGHT or room(map, x, z, toX, toZ, ANY) < 1 then
    pace = 1.0
    kernel.set(group.strays, g, 1)
    kernel.append(lost, i)
  elseif cramped and not marching and distance < AT_EASE and group.going[g] == GOING.straight then
    toX, toZ = 0.0, 0.0
  end
  unit.shiftX[i], unit.shiftZ[i] = x + toX - anchorX - placeX, z + toZ - anchorZ - placeZ
  unit.toX[i], unit.toZ[i] = toX, toZ

  local facing = unit.heading[i]
  unit.pace[i] = pace
    * ground.pace(map, x, unit.y[i], z, simMath.sin(facing), simMath.cos(facing), terrain.climb)
end)

--- Sends a lost unit along its group's flow, and not to its place.
local guide = kernel.new(function(k, lost, unit, group, flow, number)
  local i = lost[k]
  if group.flow[unit.group[i]] ~= number then return end
  local dx, dz = flow:direction(unit.x[i], unit.z[i])
  if dx == 0 and dz == 0 then return end
  kernel.add(unit.shiftX, i, dx * WAYPOINT - unit.toX[i])
  kernel.add(unit.shiftZ, i, dz * WAYPOINT - unit.toZ[i])
end)

--- A unit whose place is behind a wall, or in one, starts on its anchor's side.
local land = kernel.new(function(i, unit, map, x, z)
  local newX, newZ = map:slide(x, z, unit.x[i] - x, unit.z[i] - z)
  unit.x[i], unit.y[i], unit.z[i], unit.pace[i] = newX, map:heightAt(newX, newZ), newZ, 1
end)

function footing.create(battle) battle.inner.lost = kernel.list("i32", battle.units.capacity) end

function footing.enter(battle, arrival)
  local group, g = battle.inner.group, arrival.id
  group.wide[g], group.deep[g] = berths.extent(battle, g)
  group.axisX[g], group.axisZ[g] = simMath.sin(arrival.heading), simMath.cos(arrival.heading)
  group.folds[g], group.pace[g] = 1, 1
  land:run(arrival.first, arrival.count, battle.inner.unit, battle.map, arrival.x, arrival.z)
end

function footing.step(battle)
  local inner, map, terrain = battle.inner, battle.map, battle.scenario.terrain
  local unit, group, lost, pool = inner.unit, inner.group, inner.lost, inner.flows
  local firstGroup, groups = time.share(inner.plan.counts.group, battle.tick)
  fold:run(firstGroup, groups, group, map, terrain, LOOK * (battle.tick // time.TURNS % LOOKS + 1))
  lost:clear()
  for _, caste in ipairs(inner.fielded) do
    local _, _, first, count = time.turn(caste, battle.tick)
    tread:run(first, count, unit, group, inner.places[caste], caste.stats,
      battle.scenario.castes[caste.name].spacing, map, terrain, lost)
  end
  for number, flow in ipairs(pool) do
    if flows.isReady(pool, number) then guide:run(0, #lost, lost, unit, group, flow, number) end
  end
end

return footing
