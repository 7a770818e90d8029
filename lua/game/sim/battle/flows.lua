-- The flow fields that a battle's groups share. Whoever wants one asks for it again in each round,
-- and one that nobody asks for is free. One at a time is solved, by a budget of cells in each tick:
-- the new ones first, and then the oldest afresh, so that they follow the enemy and the gates.

local Sides = require("game.sim.battle.sides")
local gates = require("game.sim.battle.rules.gates")
local ground = require("game.sim.battle.ground")
local kernel = require("game.sim.kernel")
local time = require("game.sim.battle.time")
local view = require("game.sim.view")

local has = Sides.has

local SHARED = 40 -- metres between two goals, with firm ground between, that one flow serves
local FREE, SOLVING_FIRST, READY = 0, 1, 2

local flows = {}

--- In place of a goal's cell: wherever the enemy's units are.
flows.FOES = -1

---@class kessrel.FlowPool its views are by a flow's number, from 1
---@field [integer] kessrel.Flow
---@field stage kessrel.View
---@field goal kessrel.View a cell, or flows.FOES
---@field alliance kessrel.View that attacks along it, through its enemies' gates; or 0
---@field asked kessrel.View the tick at which it was last asked for
---@field begun kessrel.View the tick at which its last solve began
---@field solving kessrel.View the number of the one that is being solved, or 0
---@field goals kessrel.View

--- Lists the cells of some sides' units that are routing no more than `routing`.
local locate = kernel.new(function(i, unit, group, map, sides, routing, goals)
  if unit.fighting[i] == 1 and has(sides, unit.side[i])
    and group.routing[unit.group[i]] <= routing then
    kernel.append(goals, ground.cell(map, unit.x[i], unit.z[i]))
  end
end)

--- The least (distance squared, cell), as one number, of the cells of a box that a flow reaches.
local survey = kernel.new(function(k, flow, left, near, side, column, row, best)
  local map, u, v = flow.map, left + k % side, near + k // side
  if u >= map.width or v >= map.depth then return end
  local cell = v * map.width + u
  if flow:distance(map:centre(cell)) < math.huge then
    kernel.min(best, 0, ((u - column) * (u - column) + (v - row) * (v - row)) << 32 | cell)
  end
end)

---@param battle kessrel.Battle
function flows.create(battle)
  local inner, count = battle.inner, battle.scenario.terrain.flows
  local pool = {
    stage = view.new("u8", count + 1), goal = view.new("i32", count + 1),
    alliance = view.new("u8", count + 1), asked = view.new("i64", count + 1),
    begun = view.new("i64", count + 1), solving = view.new("u8", 1),
  }
  for name, part in pairs(pool) do inner.parts["flows." .. name] = part end
  for number = 1, count do
    pool[number] = battle.map:flow()
    inner.parts["flows." .. number] = pool[number]
  end
  pool.goals = kernel.list("i32", battle.units.capacity)
  inner.flows, inner.nearest = pool, view.new("i64", 1)
  -- A search of one cell, so that the kernel is compiled now and not in the middle of the battle.
  survey:run(0, 1, pool[1], 0, 0, 1, 0, 0, inner.nearest)
end

---@param map kessrel.Map
---@return boolean
local function isNear(map, goal, wanted)
  if goal == flows.FOES or wanted == flows.FOES then return false end
  local x, z = map:centre(goal)
  local toX, toZ = map:centre(wanted)
  local dx, dz = toX - x, toZ - z
  return dx * dx + dz * dz <= SHARED * SHARED and map.cost[goal] == ground.FIRM
    and ground.room(map, x, z, dx, dz, ground.FIRM) == 1
end

--- The number of a flow that leads to a goal, or will; or 0 while all are taken.
---@param battle kessrel.Battle
---@param goal integer
---@param alliance integer
---@param exact boolean a flow to a goal nearby will not do
---@return integer
function flows.ask(battle, goal, alliance, exact)
  local pool, free = battle.inner.flows, 0
  for number = #pool, 1, -1 do
    if pool.stage[number] == FREE then
      free = number
    elseif pool.alliance[number] == alliance
      and (pool.goal[number] == goal or not exact and isNear(battle.map, pool.goal[number], goal))
    then
      pool.asked[number] = battle.tick
      return number
    end
  end
  if free > 0 then
    pool.stage[free], pool.goal[free], pool.alliance[free] = SOLVING_FIRST, goal, alliance
    pool.asked[free], pool.begun[free] = battle.tick, battle.tick - math.maxinteger
  end
  return free
end

---@param pool kessrel.FlowPool
---@return boolean
function flows.isReady(pool, number) return pool.stage[number] == READY end

--- The cell that a flow reaches which is nearest to another, or nil. It looks in ever larger boxes.
---@param battle kessrel.Battle
---@param flow kessrel.Flow
---@param cell integer
---@return integer?
function flows.nearest(battle, flow, cell)
  local map, best, reach = flow.map, battle.inner.nearest, 4
  local column, row = cell % map.width, cell // map.width
  best[0] = math.maxinteger
  while best[0] >> 32 > reach * reach and reach < map.width + map.depth do
    reach = reach * 2
    local left, near = math.max(column - reach, 0), math.max(row - reach, 0)
    local side, rows = math.min(2 * reach + 1, map.width), math.min(2 * reach + 1, map.depth)
    survey:run(0, side * rows, flow, left, near, side, column, row, best)
  end
  return best[0] < math.maxinteger and best[0] & 0xFFFFFFFF or nil
end

--- Routing groups are not worth a march until there are no others.
---@param battle kessrel.Battle
---@param number integer
local function begin(battle, number)
  local inner, pool = battle.inner, battle.inner.flows
  local goals, side = pool.goals, battle.sides[pool.alliance[number]]
  local foes = side and side.foes or 0
  goals:clear()
  if pool.goal[number] ~= flows.FOES then kernel.append(goals, pool.goal[number]) end
  for routing = 0, 1 do
    if #goals > 0 then break end
    for _, caste in ipairs(inner.fielded) do
      if caste.sides & foes ~= 0 then
        locate:run(caste.first, caste.count, inner.unit, inner.group, battle.map, foes, routing,
          goals)
      end
    end
  end
  -- A solve copies the costs as it starts, so the gates need to seem open only for that moment.
  gates.price(battle, foes, gates.BREACH)
  pool[number]:solve(goals, 0)
  gates.price(battle, foes, 0)
  pool.solving[0], pool.begun[number] = number, battle.tick
end

--- Frees the flows that are no longer wanted, and spends the tick's budget.
---@param battle kessrel.Battle
function flows.step(battle)
  local pool, oldest = battle.inner.flows, nil
  local stage, begun, solving = pool.stage, pool.begun, pool.solving
  for number = 1, #pool do
    if stage[number] ~= FREE and battle.tick - pool.asked[number] > 2 * time.TURNS then
      stage[number] = FREE
    end
    if stage[number] ~= FREE and not (oldest and begun[oldest] <= begun[number]) then
      oldest = number
    end
  end
  if oldest and stage[solving[0]] == FREE then begin(battle, oldest) end
  local number = solving[0]
  if stage[number] == FREE then
    solving[0] = 0
  elseif pool[number]:resume(battle.scenario.terrain.budget * battle.scale) then
    stage[number], solving[0] = READY, 0
  end
end

return flows
