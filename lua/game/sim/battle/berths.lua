-- Berths: the ground that a group will cover at its goal. One that is sent where a friend holds, or
-- is bound, takes the nearest free berth beside or behind that instead.

local ground = require("game.sim.battle.ground")
local simMath = require("game.sim.math")

local abs = math.abs

local ELBOW = 1 -- metres between the berths that it offers

local berths = {}

---@class kessrel.Berth
---@field x number
---@field z number
---@field sin number of its heading
---@field cos number
---@field wide number half of it, each way
---@field deep number
---@field alliance integer

--- Half of group g's formation, across and ahead, with its units' bodies.
---@param battle kessrel.Battle
---@param g integer
---@return number wide, number deep
function berths.extent(battle, g)
  local inner = battle.inner
  for _, caste in ipairs(inner.fielded) do
    if g >= caste.firstGroup and g < caste.firstGroup + caste.groups then
      local formation = inner.places[caste].formations[inner.group.firstPlace[g]]
      return formation.wide + caste.stats.radius, formation.deep + caste.stats.radius
    end
  end
  return 0, 0
end

--- Group g's berth at its goal.
---@param battle kessrel.Battle
---@return kessrel.Berth
local function berthOf(battle, g)
  local inner, group = battle.inner, battle.inner.group
  local wide, deep = berths.extent(battle, g)
  return {
    x = group.goalX[g], z = group.goalZ[g], wide = wide, deep = deep,
    sin = simMath.sin(group.goalHeading[g]), cos = simMath.cos(group.goalHeading[g]),
    alliance = inner.alliance[group.side[g]],
  }
end

--- Whether b lies wholly beyond one of a's four edges.
---@param a kessrel.Berth
---@param b kessrel.Berth
local function isBeyond(a, b)
  local dx, dz = b.x - a.x, b.z - a.z
  local square, askew = abs(a.sin * b.sin + a.cos * b.cos), abs(a.cos * b.sin - a.sin * b.cos)
  return abs(dx * a.cos - dz * a.sin) >= a.wide + b.wide * square + b.deep * askew
    or abs(dx * a.sin + dz * a.cos) >= a.deep + b.deep * square + b.wide * askew
end

--- The squares of a coarse chart that a berth may touch, each as a list of the berths there.
---@param chart { side: number, [integer]: kessrel.Berth[] }
---@param berth kessrel.Berth
---@return kessrel.Berth[][]
local function squaresOf(chart, berth)
  local found, reach, side = {}, berth.wide + berth.deep, chart.side
  for row = math.floor((berth.z - reach) / side), math.floor((berth.z + reach) / side) do
    for column = math.floor((berth.x - reach) / side), math.floor((berth.x + reach) / side) do
      local key = row << 32 ~ column
      chart[key] = chart[key] or {}
      found[#found + 1] = chart[key]
    end
  end
  return found
end

local function take(chart, berth)
  for _, square in ipairs(squaresOf(chart, berth)) do square[#square + 1] = berth end
end

local function isFree(chart, berth)
  for _, square in ipairs(squaresOf(chart, berth)) do
    for _, other in ipairs(square) do
      local apart = isBeyond(berth, other) or isBeyond(other, berth)
      if other.alliance == berth.alliance and not apart then return false end
    end
  end
  return true
end

--- Whether a berth is on the field, with no wall between its middle and the goal (x, z). Its
--- corners count too, as far out as `spread`, from 0 to 1.
---@param battle kessrel.Battle
---@param berth kessrel.Berth
local function fits(battle, berth, x, z, spread)
  local wide, deep = berth.wide * spread, berth.deep * spread
  for corner = 0, 3 do
    local across, ahead = wide * (corner % 2 * 2 - 1), deep * (corner // 2 * 2 - 1)
    local dx, dz = across * berth.cos + ahead * berth.sin, ahead * berth.cos - across * berth.sin
    if abs(berth.x + dx) > battle.field.width / 2 or abs(berth.z + dz) > battle.field.depth / 2
      or not ground.isClear(battle.map, berth.x, berth.z, dx, dz) then
      return false
    end
  end
  return ground.isClear(battle.map, x, z, berth.x - x, berth.z - z)
end

--- The nth berth of a ring round a goal, in berths to the right and ahead: those beside the goal
--- first, then those behind, then those before it. They come in pairs, left and right.
---@return integer across, integer ahead
local function onRing(ring, nth)
  local half, hand = nth // 2 % (2 * ring + 1), nth % 2 * 2 - 1
  local way = nth // 2 <= 2 * ring and -1 or 1
  if half <= ring then return hand * ring, way * half end
  return hand * (half - ring - 1), way * ring
end

--- Moves a berth to the first free one round it, on the hand from which its group comes if it can.
--- A cramped one is the last resort. `from` is where the search starts, and is left where it ended.
---@param battle kessrel.Battle
---@param berth kessrel.Berth
---@param from {ring: integer, spread: integer}
local function search(battle, chart, g, berth, from)
  local group, x, z = battle.inner.group, berth.x, berth.z
  local aside = (group.anchorX[g] - x) * berth.cos - (group.anchorZ[g] - z) * berth.sin
  local width, depth = (2 * berth.wide + ELBOW) * (aside > 0 and -1 or 1), 2 * berth.deep + ELBOW
  while from.spread >= 0 do
    local ring, fitted = from.ring, false
    for nth = 0, 8 * ring + 3 do
      local across, ahead = onRing(ring, nth)
      berth.x = x + across * width * berth.cos + ahead * depth * berth.sin
      berth.z = z + ahead * depth * berth.cos - across * width * berth.sin
      if fits(battle, berth, x, z, from.spread) then
        if isFree(chart, berth) then return end
        fitted = true
      end
    end
    from.ring, from.spread = fitted and ring + 1 or 1, fitted and from.spread or from.spread - 1
  end
  berth.x, berth.z = x, z
end

--- Moves the goals of some groups apart, and off those of their friends. The nearest chooses first.
---@param battle kessrel.Battle
---@param sent integer[] which it sorts
---@param attack integer the order of a group that has no berth
function berths.find(battle, sent, attack)
  local group, distances, rings = battle.inner.group, {}, {}
  local chart = { side = 2 * battle.inner.broadest + ELBOW }
  for _, g in ipairs(sent) do
    local dx, dz = group.goalX[g] - group.anchorX[g], group.goalZ[g] - group.anchorZ[g]
    distances[g] = math.max(0.0, dx * dx + dz * dz)
  end
  table.sort(sent, function(a, b)
    if distances[a] ~= distances[b] then return distances[a] < distances[b] end
    return a < b
  end)
  for g = 0, #group.alive - 1 do
    if group.alive[g] > 0 and group.order[g] ~= attack and not distances[g] then
      take(chart, berthOf(battle, g))
    end
  end
  for _, g in ipairs(sent) do
    local berth = berthOf(battle, g)
    if not isFree(chart, berth) then
      -- The rings that others have found full are not tried again.
      local goal = ("<dddd"):pack(berth.x, berth.z, berth.wide, berth.deep)
      rings[goal] = rings[goal] or { ring = 1, spread = 1 }
      search(battle, chart, g, berth, rings[goal])
      group.goalX[g], group.goalZ[g] = berth.x, berth.z
    end
    take(chart, berth)
  end
end

return berths
