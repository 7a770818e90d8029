-- Footing: what the ground does to a group and its units. At a gap the ranks fold into a column,
-- and beyond it they open out again. A place that is behind a wall comes to this side of it, and a
-- unit that cannot see its place follows its group's flow. Slopes and slow ground take their toll.
-- Where a group halts with no room for its ranks, a unit that is jostled stays where it is.

local berths = require("game.sim.battle.berths")
local flows = require("game.sim.battle.flows")
local gates = require("game.sim.battle.rules.gates")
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
local AT_EASE = 40 -- turns of jostling after which a unit gives up its place
local WAYPOINT = 2 -- metres along the flow that a lost unit makes for

---@class kessrel.FootingRule: kessrel.BuiltInRule
local footing = {
  name = "footing", onTerrain = true,
  columns = {
    unit = {
      shiftX = "f32", shiftZ = "f32", -- from its place in the ranks to where it should go
      pace = "f32", -- the part of its speed that the ground leaves it
      jostled = "u8", -- the turns for which it has been jostled out of its place, up to AT_EASE
    },
    group = {
      wide = "f32", deep = "f32", -- half of its formation, each way
      frontX = "f32", frontZ = "f32", -- the unit vector of its heading, at its last turn
      axisX = "f32", axisZ = "f32", -- the unit vector of its march
      left = "f32", right = "f32", -- the room on each side of that, in the tightest gap ahead,
      gap = "f32", -- and the metres until it has passed there
      folds = "f32", -- how many ranks it makes of each
      aside = "f32", trail = "f32", -- from the anchor to the middle of that column: right, and back
      pace = "f32",
      walled = "u8", -- 1 if a unit has found its place behind a wall since the group's last turn
      cramped = "u8", -- 1 if it has halted at its goal like that
    },
  },
  scratch = { unit = { towardX = "f32", towardZ = "f32" } }, -- from a lost unit to its place
}

--- Half of a group's formation across the unit vector (dx, dz), and along it.
local function measure(g, group, dx, dz)
  local sin, cos = group.frontX[g], group.frontZ[g]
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
  group.frontX[g], group.frontZ[g] = simMath.sin(group.heading[g]), simMath.cos(group.heading[g])
  local halted = speed == 0 and group.going[g] == GOING.straight
  group.cramped[g], group.walled[g] = halted and group.walled[g] or 0, 0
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

local function isMarching(g, group) return group.velocityX[g] ~= 0 or group.velocityZ[g] ~= 0 end

--- Where the place at (dx, dz) from the anchor lies in the column, and the part of its pace at
--- which a unit at (x, z) from it goes there. Rather than turn back, it lets the column come up.
local function inColumn(place, g, x, z, dx, dz, group, spacing)
  local axisX, axisZ, folds, pace = group.axisX[g], group.axisZ[g], group.folds[g], 1.0
  local across = (dx * axisZ - dz * axisX) / folds + group.aside[g]
  local along = (dx * axisX + dz * axisZ) * folds - group.trail[g]
    + ((folds - 1) / 2 - place % folds) * spacing
  local own = x * axisX + z * axisZ
  if own > along + spacing then along, pace = own + spacing, MARK_TIME end
  return across * axisZ + along * axisX, along * axisZ - across * axisX, pace
end

--- From (x, z) to where unit i should stand, and the part of its pace to go there at. A place that
--- the anchor cannot see comes toward the anchor until it can.
local function toPlace(i, g, x, z, dx, dz, unit, group, stats, spacing, map)
  local anchorX, anchorZ, pace = group.anchorX[g], group.anchorZ[g], 1.0
  if gates.isStorming(g, group) then
    dx, dz = 0.0, 0.0
  elseif isMarching(g, group) then
    dx, dz, pace = inColumn(unit.place[i], g, x - anchorX, z - anchorZ, dx, dz, group, spacing)
  end
  local part = room(map, anchorX, anchorZ, dx, dz, ANY)
  local walled = part < 1
  if walled then part = max(0.0, part - stats.radius / sqrt(dx * dx + dz * dz)) end
  return anchorX + dx * part - x, anchorZ + dz * part - z, pace, walled
end

--- How long unit i has been jostled out of a place that is this far off. It gives up at once if its
--- group is cramped, and otherwise only if it is nearly there. Then it stays at ease.
local function jostling(i, g, unit, group, stats, distance)
  local turns, cramped = unit.jostled[i], group.cramped[g] == 1
  if isMarching(g, group) or group.going[g] ~= GOING.straight then return 0 end
  if distance > group.wide[g] + group.deep[g] then return 0 end
  if turns >= AT_EASE then return AT_EASE end
  if unit.pushX[i] == 0 and unit.pushZ[i] == 0 then return 0 end
  return cramped and AT_EASE or distance <= stats.radius and turns + 1 or 0
end

local tread = kernel.new(function(i, unit, group, places, stats, spacing, map, terrain, lost)
  if unit.fighting[i] == 0 then return end
  local g, x, z = unit.group[i], unit.x[i], unit.z[i]
  if not ground.isOpen(map, x, z) then x, z = map:slide(x, z, 0.0, 0.0) end -- it was built on
  local y = map:heightAt(x, z)
  local dx, dz = offset(places, unit.place[i], group.frontX[g], group.frontZ[g])
  local inRankX, inRankZ = group.anchorX[g] + dx - x, group.anchorZ[g] + dz - z
  local toX, toZ, pace, walled, astray = inRankX, inRankZ, 1.0, false, false
  local distance = sqrt(toX * toX + toZ * toZ)

  -- One that stands in its rank has nothing to look out for.
  if distance > stats.radius or isMarching(g, group) or gates.isStorming(g, group) then
    local heading = unit.heading[i]
    toX, toZ, pace, walled = toPlace(i, g, x, z, dx, dz, unit, group, stats, spacing, map)
    distance = sqrt(toX * toX + toZ * toZ)
    astray = distance > SIGHT or room(map, x, z, toX, toZ, ANY) < 1
    pace = (astray and 1.0 or pace)
      * ground.pace(map, x, y, z, simMath.sin(heading), simMath.cos(heading), terrain.climb)
  end
  local jostled = (astray or unit.target[i] >= 0) and 0
    or jostling(i, g, unit, group, stats, distance)
  if jostled == AT_EASE then toX, toZ, pace = 0.0, 0.0, 0.0 end
  unit.x[i], unit.y[i], unit.z[i], unit.pace[i], unit.jostled[i] = x, y, z, pace, jostled
  unit.shiftX[i], unit.shiftZ[i] = toX - inRankX, toZ - inRankZ
  if walled then kernel.set(group.walled, g, 1) end
  if astray then
    unit.towardX[i], unit.towardZ[i] = toX, toZ
    kernel.set(group.strays, g, 1)
    kernel.append(lost, i)
  end
end)

--- Sends a lost unit along its group's flow, and from the end of that to the anchor.
local guide = kernel.new(function(k, lost, unit, group, flow, number)
  local i = lost[k]
  local g, x, z = unit.group[i], unit.x[i], unit.z[i]
  if group.flow[g] ~= number then return end
  local dx, dz = flow:direction(x, z)
  dx, dz = dx * WAYPOINT, dz * WAYPOINT
  if dx == 0 and dz == 0 then
    dx, dz = group.anchorX[g] - x, group.anchorZ[g] - z
    kernel.set(group.exact, g, 1)
  end
  kernel.add(unit.shiftX, i, dx - unit.towardX[i])
  kernel.add(unit.shiftZ, i, dz - unit.towardZ[i])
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
  group.frontX[g], group.frontZ[g] = simMath.sin(arrival.heading), simMath.cos(arrival.heading)
  group.axisX[g], group.axisZ[g] = group.frontX[g], group.frontZ[g]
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
