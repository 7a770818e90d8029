-- Lays a battle out over its unit table: its sides, each caste's slots and groups, and the columns.
-- It has no rules.

local Sides = require("game.sim.battle.sides")
local columns = require("game.sim.battle.columns")
local field = require("game.sim.battle.field")
local kernel = require("game.sim.kernel")
local rulebook = require("game.sim.battle.rulebook")
local scenario = require("game.sim.battle.scenario")
local setup = require("game.sim.battle.setup")
local terrain = require("game.sim.battle.terrain")
local view = require("game.sim.view")

local layout = {}

---@class kessrel.BattleCaste
---@field name string
---@field kind integer
---@field first integer its slots
---@field count integer
---@field firstGroup integer its groups
---@field groups integer
---@field size integer the slots of one block
---@field drilled boolean
---@field giant boolean
---@field stats table<string, any> its section of the tuning
---@field row integer in the caste columns
---@field sides integer the set of sides that have armies of it

--- Lets a list be indexed by the names of its entries too.
local function byName(list)
  local named = {}
  for _, entry in ipairs(list) do named[entry.name] = entry end
  return setmetatable(list, { __index = named })
end

--- Groups are numbered with the drilled castes first, so that a regiment's id is its group's.
---@param castes kessrel.BattleCaste[]
---@return integer regiments
local function numberGroups(castes)
  local sorted, groups, regiments = table.move(castes, 1, #castes, 1, {}), 0, 0
  table.sort(sorted, function(a, b)
    if a.drilled ~= b.drilled then return a.drilled end
    return a.kind < b.kind
  end)
  for _, caste in ipairs(sorted) do
    caste.firstGroup, groups = groups, groups + caste.groups
    if caste.drilled then regiments = groups end
  end
  return regiments
end

---@class kessrel.BattlePlan all that a setup decides by itself, with no table and no columns
---@field field {width: number, depth: number}
---@field sides kessrel.Side[]
---@field castes kessrel.BattleCaste[]
---@field regiments integer
---@field counts kessrel.Counts

---@param checked kessrel.Setup
---@return kessrel.BattlePlan
function layout.plan(checked)
  local given, castes, first = checked.scenario, {}, 0
  local names, sides = setup.names(given), byName(Sides.new(given.sides))
  for place, row in ipairs(checked.castes) do
    local name = names[row.kind]
    castes[place] = {
      name = name, kind = row.kind, row = place - 1, first = first, count = row.blocks * row.size,
      groups = row.blocks, size = row.size, stats = given.tuning[name], sides = 0,
      drilled = given.castes[name].drilled, giant = given.castes[name].giant,
    }
    first = first + castes[place].count
  end
  byName(castes)
  scenario.eachArmy(given, function(army)
    castes[army.caste].sides = castes[army.caste].sides | 1 << sides[army.side].number
  end)
  local counts = setup.counts(checked.castes)
  counts.side = #sides + 1
  return {
    field = field.whole(checked), sides = sides, castes = castes, regiments = numberGroups(castes),
    counts = counts,
  }
end

--- Gives `battle`, which has its `units`, all that its setup and its rules decide. Nobody is on the
--- field yet, and the table is not touched.
---@param battle kessrel.Battle
---@param checked kessrel.Setup
---@param book kessrel.Rulebook
function layout.build(battle, checked, book)
  local plan, given = layout.plan(checked), checked.scenario
  local counts = plan.counts
  if not given.terrain then book = rulebook.onPlain(book) end
  battle.scenario, battle.name, battle.tuning = given, given.name, given.tuning
  battle.seed, battle.scale = checked.seed, checked.scale
  battle.field, battle.sides, battle.castes = plan.field, plan.sides, plan.castes

  --- What only the built-in rules see. They add what they make, and to `parts` what must be saved.
  ---@class kessrel.Inner
  ---@field unit kessrel.Columns
  ---@field group kessrel.Columns
  ---@field [string] any
  local inner = {
    setup = checked, book = book, plan = plan, parts = {}, fielded = {},
    events = kernel.list("i32", counts.group), -- for any rule's list of groups
  }
  battle.inner = inner
  columns.create(battle, counts)
  battle.map = nil
  if given.terrain then battle.map, inner.gatePlans = terrain.paint(battle) end
  inner.parts.map = battle.map

  inner.unit.group, inner.group.first = view.new("i32", counts.unit), view.new("i32", counts.group)
  battle.unit.group = inner.unit.group
  for _, caste in ipairs(battle.castes) do
    for block = 0, caste.groups - 1 do
      local g, first = caste.firstGroup + block, caste.first + block * caste.size
      inner.group.first[g] = first
      view.fill(inner.unit.group, g, first, caste.size)
    end
    if caste.sides ~= 0 then table.insert(inner.fielded, caste) end
  end
  for _, rule in ipairs(book.all) do
    if rule.create then rule.create(battle) end
  end
end

return layout
