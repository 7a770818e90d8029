-- Who is near whom. One grid holds every unit that fights, whatever its side. Giants are also in a
-- coarse grid of their own, so that their size does not widen every search.
--
-- Alliances take turns to look for enemies. So a tick needs the foes of only one of them in a grid,
-- and eight sides cost little more than two. In its turn a group picks the nearest enemy group.

local Sides = require("game.sim.battle.sides")
local grid = require("game.sim.grid")
local kernel = require("game.sim.kernel")
local time = require("game.sim.battle.time")
local view = require("game.sim.view")

local has = Sides.has
local UNIT_CELL, GIANT_CELL, GROUP_CELL = 2, 16, 32

---@class kessrel.NeighboursRule: kessrel.BuiltInRule
local neighbours = {
  name = "neighbours",
  columns = { group = { enemy = "i32" } }, -- its quarry, or else the nearest enemy group, or -1
  scratch = { group = { picked = "u8" } },
  stats = { radius = { 0.45, min = 0.05, max = 20 } },
}

---@class kessrel.Turn a share of one alliance, which looks for enemies in one tick
---@field friends integer sets of sides
---@field foes integer
---@field castes kessrel.BattleCaste[] those that the alliance has
---@field part integer which share of each, from 0,
---@field parts integer and of how many
---@field first integer the slots among which all its foes are,
---@field count integer
---@field firstGroup integer and the groups
---@field groups integer

--- The range that covers every caste that these sides have.
---@return integer first, integer count
local function span(castes, sides, firstKey, countKey)
  local first, last = math.maxinteger, 0
  for _, caste in ipairs(castes) do
    if caste.sides & sides ~= 0 then
      first = math.min(first, caste[firstKey])
      last = math.max(last, caste[firstKey] + caste[countKey])
    end
  end
  return math.min(first, last), last - math.min(first, last)
end

--- The turn in which all of an alliance looks, and the slots that it has to look after.
---@param castes kessrel.BattleCaste[]
---@param side kessrel.Side
---@return kessrel.Turn, integer
local function wholeTurn(castes, side)
  local turn = { friends = side.friends, foes = side.foes, castes = {}, part = 0, parts = 1 }
  local slots = 0
  turn.first, turn.count = span(castes, side.foes, "first", "count")
  turn.firstGroup, turn.groups = span(castes, side.foes, "firstGroup", "groups")
  for _, caste in ipairs(castes) do
    if caste.sides & side.friends ~= 0 then
      table.insert(turn.castes, caste)
      slots = slots + caste.count
    end
  end
  return turn, slots
end

--- Gives each alliance one of the ticks of a round, and the rest to those with the most to do.
---@param battle kessrel.Battle
local function shareTurns(battle)
  local inner, wholes, slots, parts = battle.inner, {}, {}, {}
  for _, side in ipairs(battle.sides) do
    local turn, count = wholeTurn(inner.fielded, side)
    if side.alliance == side.number and count > 0 then
      wholes[#wholes + 1], slots[turn], parts[turn] = turn, count, 1
    end
  end
  for _ = #wholes + 1, wholes[1] and time.TURNS or 0 do
    local busiest = wholes[1]
    for _, turn in ipairs(wholes) do
      if slots[turn] / parts[turn] > slots[busiest] / parts[busiest] then busiest = turn end
    end
    parts[busiest] = parts[busiest] + 1
  end
  inner.firstTurns, inner.turns = wholes, {}
  for _, whole in ipairs(wholes) do
    for part = 0, parts[whole] - 1 do
      local turn = {}
      for key, value in pairs(whole) do turn[key] = value end
      turn.part, turn.parts = part, parts[whole]
      table.insert(inner.turns, { turn })
    end
  end
end

--- The turns of this tick: one, but at the start nobody waits.
---@param battle kessrel.Battle
---@return kessrel.Turn[]
function neighbours.turns(battle)
  local inner = battle.inner
  return battle.tick > 0 and inner.turns[battle.tick % time.TURNS + 1] or inner.firstTurns
end

---@param inner kessrel.Inner
---@param capacity integer
local function makeRoom(inner, capacity)
  inner.found = kernel.list("i32", capacity)
  inner.finding = { askers = kernel.list("i32", capacity), outsiders = true }
end

--- Each slot of a grid within `radius` of each of a range of points, as two lists that last until
--- the next call: asker `askers[k]` has found `found[k]`.
---@param battle kessrel.Battle
---@param among kessrel.Grid
---@param points kessrel.Columns with `x` and `z`
---@param mask? kessrel.View
---@return integer count, kessrel.View askers, kessrel.View found
function neighbours.pairs(battle, among, points, first, count, radius, mask)
  local inner = battle.inner
  inner.finding.mask = mask
  local total, _, needed =
    among:within(points.x, points.z, first, count, radius, inner.found, inner.finding)
  if total then return total, inner.finding.askers, inner.found end
  makeRoom(inner, 2 * needed)
  return neighbours.pairs(battle, among, points, first, count, radius, mask)
end

function neighbours.create(battle)
  local inner, capacity = battle.inner, battle.units.capacity
  battle.grid, inner.groupGrid = grid.new(UNIT_CELL), grid.new(GROUP_CELL)
  inner.giants, inner.pickedGroups = {}, { mask = inner.group.picked, outsiders = true }
  inner.unit.radius = view.new("f32", capacity)
  inner.unit.bulk = view.new("f32", capacity) -- its radius in `battle.grid`: 0 for a giant
  for _, caste in ipairs(inner.fielded) do
    view.fill(inner.unit.radius, caste.stats.radius, caste.first, caste.count)
    if caste.giant then
      table.insert(inner.giants, { caste = caste, grid = grid.new(GIANT_CELL) })
    else
      view.fill(inner.unit.bulk, caste.stats.radius, caste.first, caste.count)
    end
  end
  makeRoom(inner, 4096 + capacity // 8)
  shareTurns(battle)
end

function neighbours.enter(battle, arrival) battle.inner.group.enemy[arrival.id] = -1 end

--- Marks the living groups of some sides that are routing no more than `routing`, and counts them.
local pick = kernel.new(function(g, group, sides, routing, picked)
  local wanted = group.alive[g] > 0 and has(sides, group.side[g]) and group.routing[g] <= routing
  group.picked[g] = wanted and 1 or 0
  if wanted then kernel.append(picked, g) end
end)

--- An order to attack one group comes before the nearest, for as long as that is a living enemy.
local preferQuarry = kernel.new(function(g, group, foes)
  local quarry = group.quarry[g]
  if quarry < 0 or group.picked[g] == 0 then return end
  if group.alive[quarry] > 0 and has(foes, group.side[quarry]) then
    group.enemy[g] = quarry
  else
    group.quarry[g] = -1
  end
end)

---@param battle kessrel.Battle
---@param turn kessrel.Turn
local function findEnemyGroups(battle, turn)
  local inner, anywhere = battle.inner, battle.field.width + battle.field.depth
  local group, enemies, picked = inner.group, inner.groupGrid, inner.events

  -- Routing groups are not worth a march until there are no others.
  picked:clear()
  pick:run(turn.firstGroup, turn.groups, group, turn.foes, 0, picked)
  if #picked == 0 then pick:run(turn.firstGroup, turn.groups, group, turn.foes, 1, picked) end
  enemies:build(group.x, group.z, turn.firstGroup, turn.groups, group.picked)

  for _, caste in ipairs(turn.castes) do
    local first, groups = time.part(caste, turn.part, turn.parts)
    picked:clear()
    pick:run(first, groups, group, turn.friends, 1, picked)
    enemies:nearest(group.x, group.z, first, groups, anywhere, group.enemy, inner.pickedGroups)
    preferQuarry:run(first, groups, group, turn.foes)
  end
end

function neighbours.step(battle)
  local unit = battle.inner.unit
  battle.grid:build(unit.x, unit.z, 0, battle.units.capacity, unit.fighting, unit.bulk)
  for _, giants in ipairs(battle.inner.giants) do
    local caste = giants.caste
    giants.grid:build(unit.x, unit.z, caste.first, caste.count, unit.fighting, caste.stats.radius)
  end
  for _, turn in ipairs(neighbours.turns(battle)) do findEnemyGroups(battle, turn) end
end

return neighbours
