-- Lays a battle out over its unit table: each caste's and side's ranges of slots and groups, the
-- columns, and the field. It has no rules.

local columns = require("game.sim.battle.columns")
local kernel = require("game.sim.kernel")
local setup = require("game.sim.battle.setup")
local tuning = require("game.sim.battle.tuning")

local TURNS = tuning.TURNS

local layout = {}

---@class kessrel.Side
---@field first integer its slots
---@field count integer
---@field firstGroup integer its groups
---@field groups integer
---@field castes kessrel.BattleCaste[]
---@field foe kessrel.Side
---@field grid any its units
---@field groupGrid any its groups' centres

---@class kessrel.BattleCaste
---@field index integer its row in the caste columns
---@field name string
---@field kind integer
---@field side kessrel.Side
---@field drilled? true
---@field giant? true
---@field size integer the slots of one group
---@field first integer its slots
---@field count integer
---@field firstGroup integer its groups
---@field groups integer
---@field places kessrel.Offsets
---@field stats table<string, any> its section of the tuning
---@field schedule {tick: integer, army: kessrel.Army}[] its armies in the waves
---@field grid? any a giant's own

local assignGroups = kernel.new(function(i, unit, group, caste)
  local g = caste.firstGroup + (i - caste.first) // caste.size
  unit.group[i] = g
  if (i - caste.first) % caste.size == 0 then kernel.add(group.first, g, i) end
end)

local assignBodies = kernel.new(function(i, unit, radius, bulk)
  unit.radius[i], unit.bulk[i] = radius, bulk
end)

local function newSide()
  return { first = 0, count = 0, firstGroup = 0, groups = 0, castes = {} }
end

---@param battle kessrel.Battle
---@param row kessrel.Caste
---@param firstGroup integer
local function addCaste(battle, row, firstGroup)
  local U, name = battle.units, setup.NAMES[row.kind]
  local rules = tuning.CASTES[name]
  local side, first, count = battle[rules.side], U.range(row.kind)
  local caste = {
    index = #battle.castes, name = name, kind = row.kind, side = side, size = row.size,
    drilled = rules.drilled, giant = rules.giant,
    first = first, count = count, firstGroup = firstGroup, groups = row.blocks,
    places = rules.drilled and U.formation() or U.scatter(row.kind),
  }
  if #side.castes == 0 then side.first, side.firstGroup = first, firstGroup end
  side.count, side.groups = side.count + count, side.groups + row.blocks
  table.insert(side.castes, caste)
  table.insert(battle.castes, caste)
  battle.named[name] = caste
  assignGroups:run(first, count, battle.unit, battle.group, caste)
end

--- Gives the battle all that depends on its table alone.
---@param battle kessrel.Battle
---@param castes kessrel.Caste[]
function layout.create(battle, castes)
  local views
  views, battle.saved, battle.scratch = columns.create(setup.counts(castes))
  battle.unit, battle.group, battle.tally = views.unit, views.group, views.caste
  for name, field in pairs(battle.units.fields) do battle.unit[name] = field end
  battle.events = kernel.list("i32", battle.units.capacity)

  battle.army, battle.swarm = newSide(), newSide()
  battle.army.foe, battle.swarm.foe = battle.swarm, battle.army
  battle.sides, battle.castes, battle.named = { battle.army, battle.swarm }, {}, {}
  local groups = 0
  for _, row in ipairs(castes) do
    addCaste(battle, row, groups)
    groups = groups + row.blocks
  end
end

--- A scaled battle is copies of the scenario's field, side by side in a block as square as can be.
---@param scale integer
---@return integer across, integer deep
local function tiles(scale)
  local deep = 1
  for divisor = 2, scale do
    if scale % divisor == 0 and divisor * divisor <= scale then deep = divisor end
  end
  return scale // deep, deep
end

--- The whole field of a setup, scale included.
---@param checked kessrel.Setup
---@return {width: number, depth: number}
function layout.field(checked)
  local one, across, deep = checked.scenario.field, tiles(checked.scale)
  return { width = one.width * across, depth = one.depth * deep }
end

--- Gives the battle all that depends on its setup.
---@param battle kessrel.Battle
---@param checked kessrel.Setup
function layout.configure(battle, checked)
  local scenario, across = checked.scenario, tiles(checked.scale)
  battle.scenario, battle.seed, battle.scale = scenario, checked.seed, checked.scale
  battle.name, battle.tuning, battle.across = scenario.name, scenario.tuning, across
  battle.field = layout.field(checked)
  for _, caste in ipairs(battle.castes) do
    caste.stats = scenario.tuning[caste.name]
    local radius = caste.stats.radius
    assignBodies:run(caste.first, caste.count, battle.unit, radius, caste.giant and 0.0 or radius)
  end
end

--- The middle of a copy of the scenario's field. They count from 0.
---@param battle kessrel.Battle
---@param tile integer
---@return number x, number z
function layout.tileCentre(battle, tile)
  local one, whole = battle.scenario.field, battle.field
  return (tile % battle.across + 0.5) * one.width - whole.width / 2,
    (tile // battle.across + 0.5) * one.depth - whole.depth / 2
end

--- The groups of a caste whose turn it is to think, and their slots. A turn is a run of slots, not
--- every eighth one, because kernels skip work 64 neighbouring slots at a time.
---@param caste kessrel.BattleCaste
---@param tick integer
---@return integer firstGroup, integer groups, integer first, integer count
function layout.turn(caste, tick)
  local turn = tick % TURNS
  local before = caste.groups * turn // TURNS
  local groups = caste.groups * (turn + 1) // TURNS - before
  return caste.firstGroup + before, groups, caste.first + before * caste.size, groups * caste.size
end

return layout
