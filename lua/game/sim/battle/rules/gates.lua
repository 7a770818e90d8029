-- Gates: a gate is a wall until its time comes to open, or until its enemies have battered it down.
-- A unit batters one when it stands beside it under an order to attack, with nobody to fight.
-- A group that has come to a gate that nobody strikes breaks ranks, and storms it.

local Sides = require("game.sim.battle.sides")
local ground = require("game.sim.battle.ground")
local kernel = require("game.sim.kernel")
local orders = require("game.sim.battle.rules.orders")
local time = require("game.sim.battle.time")
local view = require("game.sim.view")

local ORDER, has = orders.KIND, Sides.has

local PATIENCE = 40 -- turns that a group waits at a gate for somebody to strike it

---@class kessrel.GatesRule: kessrel.BuiltInRule
local gates = {
  name = "gates", onTerrain = true,
  columns = {
    unit = { battering = "u8" },
    group = {
      gateHealth = "f64", -- of the gate that it is at, in its last turn,
      waited = "u8", -- and the turns for which that has not changed, up to PATIENCE
    },
  },
}

--- What a cell of an enemy's gate costs a group that seeks a way: it would walk that much further
--- to find an open one.
gates.BREACH = 30

--- Gates are numbered from 1. `beside` has, for each cell, the gate that it touches, or 0.
function gates.create(battle)
  local inner, map = battle.inner, assert(battle.map)
  local count = #inner.gatePlans + 1
  local gate = {
    shut = view.new("u8", count, 1), health = view.new("f64", count),
    foes = view.new("i32", count), -- the set of sides that can break it
    beside = view.new("u16", #map.cost),
  }
  for number, plan in ipairs(inner.gatePlans) do
    gate.health[number] = plan.given.health or math.huge
    gate.foes[number] = plan.given.health and battle.sides[plan.given.side].foes or 0
    for _, cell in ipairs(plan.cells) do
      local x, z = map:centre(cell)
      for away = -map.cellSize, map.cellSize, 2 * map.cellSize do
        gate.beside[ground.cell(map, x + away, z)] = number
        gate.beside[ground.cell(map, x, z + away)] = number
      end
    end
  end
  inner.gate, inner.parts["gates.shut"], inner.parts["gates.health"] = gate, gate.shut, gate.health
end

--- Sets the cost of the cells of each shut gate of some sides that can be broken.
---@param battle kessrel.Battle
---@param sides integer
---@param cost integer
function gates.price(battle, sides, cost)
  for number, plan in ipairs(battle.inner.gatePlans) do
    if battle.inner.gate.shut[number] == 1 and plan.given.health
      and has(sides, battle.sides[plan.given.side].number) then
      for _, cell in ipairs(plan.cells) do battle.map.cost[cell] = cost end
    end
  end
end

--- Whether group g is there to break a gate, if `number` is one.
local function besieges(g, number, group, gate)
  return number > 0 and gate.shut[number] == 1 and has(gate.foes[number], group.side[g])
    and group.order[g] == ORDER.attack and group.routing[g] == 0
end

--- The places of a group's survivors may all be out of reach of the gate that its anchor is at.
local wait = kernel.new(function(g, group, gate, map)
  if group.alive[g] == 0 then return end
  local number = gate.beside[ground.cell(map, group.anchorX[g], group.anchorZ[g])]
  local waited, health = group.waited[g], gate.health[number]
  if not besieges(g, number, group, gate) then
    waited = 0
  elseif waited < PATIENCE then
    waited = health == group.gateHealth[g] and waited + 1 or 0
  end
  group.waited[g], group.gateHealth[g] = waited, health
end)

--- Whether group g's units should all make for its anchor. Kernels call this.
---@return boolean
function gates.isStorming(g, group) return group.waited[g] == PATIENCE end

--- The gate that a unit of group g can strike from (x, z), or 0. One that is wider than a cell may
--- stand further off than that, so it also reaches toward its anchor, which does come to the gate.
local function atHand(g, x, z, group, gate, stats, map)
  local number = gate.beside[ground.cell(map, x, z)]
  if number > 0 or 2 * stats.radius <= map.cellSize then return number end
  local dx, dz = group.anchorX[g] - x, group.anchorZ[g] - z
  local part = math.min(1.0, (stats.radius + stats.reach) / math.sqrt(dx * dx + dz * dz))
  dx, dz = dx * part, dz * part
  if not ground.isClear(map, x, z, dx, dz) then return 0 end
  return gate.beside[ground.cell(map, x + dx, z + dz)]
end

local batter = kernel.new(function(i, unit, group, gate, stats, map)
  if unit.fighting[i] == 0 then return end
  local g = unit.group[i]
  local number = atHand(g, unit.x[i], unit.z[i], group, gate, stats, map)
  local battering = besieges(g, number, group, gate) and unit.target[i] < 0
  unit.battering[i] = battering and 1 or 0
  if battering and unit.cooldown[i] == 0 then
    unit.cooldown[i], unit.stateTime[i] = stats.cooldown, 0
    kernel.add(gate.health, number, -stats.damage)
  end
end)

function gates.step(battle)
  local inner, gate = battle.inner, battle.inner.gate
  local firstGroup, groups = time.share(inner.plan.counts.group, battle.tick)
  wait:run(firstGroup, groups, inner.group, gate, battle.map)
  for _, caste in ipairs(inner.fielded) do
    local _, _, first, count = time.turn(caste, battle.tick)
    batter:run(first, count, inner.unit, inner.group, gate, caste.stats, battle.map)
  end
  for number, plan in ipairs(inner.gatePlans) do
    local due = plan.given.opens and battle.tick >= time.ticks(plan.given.opens)
    if gate.shut[number] == 1 and (due or gate.health[number] <= 0) then
      gate.shut[number] = 0
      for _, cell in ipairs(plan.cells) do battle.map.cost[cell] = 1 end
    end
  end
end

---@class kessrel.Gate
---@field side string
---@field state "shut"|"open"|"fallen"
---@field health? number what is left, and
---@field fullHealth? number what it had; both nil if it cannot be broken
---@field cells integer[] of `battle.map`

---@param battle kessrel.Battle
---@return kessrel.Gate[]
function gates.list(battle)
  local list, gate = {}, battle.inner.gate
  for number, plan in ipairs(battle.inner.gatePlans or {}) do
    local health = math.max(gate.health[number], 0.0)
    list[number] = {
      side = plan.given.side, cells = table.move(plan.cells, 1, #plan.cells, 1, {}),
      state = gate.shut[number] == 1 and "shut" or health > 0 and "open" or "fallen",
      health = plan.given.health and health, fullHealth = plan.given.health,
    }
  end
  return list
end

return gates
