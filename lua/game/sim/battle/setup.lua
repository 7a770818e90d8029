-- What is settled before a battle's first tick: its scenario, seed, scale and rules, and the castes
-- of its table. A setup is checked as a whole, so that a battle that cannot be fought never starts.

local data = require("game.sim.data")
local defaults = require("game.sim.battle.defaults")
local scenario = require("game.sim.battle.scenario")
local terrain = require("game.sim.battle.terrain")
local tuning = require("game.sim.battle.tuning")

local integer = data.integer

local MAX_SLOTS, MAX_CASTES = 1 << 24, 64 -- of any unit table
local WAVE_SLOTS = 100000 -- the most that a table of our own keeps for one caste's waves

local setup = {}

setup.MAX_SCALE = 1000
setup.SEED = integer(math.mininteger, math.maxinteger)
setup.SCALE = integer(1, setup.MAX_SCALE)

---@class kessrel.Setup
---@field scenario kessrel.Scenario
---@field seed integer
---@field scale integer
---@field castes kessrel.Caste[] its table's
---@field rules string[] the names of the user's

local ROWS = data.list(data.record({
  kind = integer(1, 255),
  blocks = integer(0, MAX_SLOTS),
  size = integer(1, tuning.MAX_GROUP),
  spacing = data.number(1e-6, 1e6),
}), MAX_CASTES)

--- The name of each kind's caste. New castes follow the built-in ones, in the order of their names.
---@param checked kessrel.Scenario
---@return string[]
function setup.names(checked)
  local names = {}
  for name, kind in pairs(defaults.kinds) do names[kind] = name end
  for _, name in ipairs(data.keys(checked.castes)) do
    if not defaults.kinds[name] then names[#names + 1] = name end
  end
  return names
end

--- The first army that has no room in a table with these castes, as a message. Those that start on
--- the field must fit at once. A wave needs one block: it can wait.
---@param checked kessrel.Scenario
---@param scale integer
---@param rows kessrel.Caste[]
---@return string?
local function misfit(checked, scale, rows)
  local names, named, used, problem = setup.names(checked), {}, {}, nil
  for _, row in ipairs(rows) do named[names[row.kind]] = row end
  scenario.eachArmy(checked, function(army, path, inWave)
    local row, size = named[army.caste], tuning.formation(checked.castes[army.caste], army)
    local needed = inWave and 1 or (used[army.caste] or 0) + army.groups * scale
    used[army.caste] = needed
    if problem then return end
    if row and size > row.size then
      problem = ("%s does not fit: the block size of units' %s caste must be %d, as in "
        .. "U.formation(), and is %d"):format(path, army.caste, size, row.size)
    elseif not row or needed > row.blocks then
      problem = ("%s.groups does not fit: that makes %d groups of %s, and the table has room for "
        .. "%d"):format(path, needed, army.caste, row and row.blocks or 0)
    end
  end)
  return problem
end

--- The default table's castes, with `scale` times the blocks.
---@param scale integer
---@return kessrel.Caste[]
local function defaultRows(scale)
  local rows = ROWS(defaults.rows)
  for _, row in ipairs(rows) do row.blocks = row.blocks * scale end
  return rows
end

--- Castes with room for a scenario's armies, and for its waves as far as is reasonable.
---@param checked kessrel.Scenario
---@param scale integer
---@return kessrel.Caste[]
local function tailoredRows(checked, scale)
  local rows, named, waves = {}, {}, {}
  for kind, name in ipairs(setup.names(checked)) do
    local caste = checked.castes[name]
    rows[kind] = { kind = kind, blocks = 0, size = caste.size, spacing = caste.spacing }
    named[name], waves[name] = rows[kind], 0
  end
  scenario.eachArmy(checked, function(army, _, inWave)
    local row = named[army.caste]
    row.size = math.max(row.size, (tuning.formation(checked.castes[army.caste], army)))
    if inWave then waves[army.caste] = waves[army.caste] + army.groups end
    if not inWave then row.blocks = row.blocks + army.groups end
  end)
  for name, row in pairs(named) do
    local later = math.min(waves[name] * (checked.endless and 2 or 1), WAVE_SLOTS // row.size)
    row.blocks = (checked.castes[name].blocks or row.blocks + later) * scale
  end
  return rows
end

--- Whether a scenario has only the built-in castes, and leaves their room as it is.
---@param checked kessrel.Scenario
---@return boolean
local function isUsual(checked)
  for name, caste in pairs(checked.castes) do
    if caste.blocks or not defaults.kinds[name] then return false end
  end
  return true
end

--- On a table that it is given, a pack fills its block, unless the scenario says otherwise.
---@param checked kessrel.Scenario
---@param asked table<string, table> the scenario's `castes`, as it wrote them
---@param rows kessrel.Caste[]
local function adopt(checked, asked, rows)
  local names = setup.names(checked)
  for _, row in ipairs(rows) do
    local name = names[row.kind]
    if not name then
      error(("units has a caste of kind %d, for which Battle has no rules"):format(row.kind), 0)
    end
    local caste, own = checked.castes[name], asked[name] or {}
    if not caste.drilled then
      if not (own.size or own.files and own.ranks) then caste.size = row.size end
      if not own.spacing then caste.spacing = row.spacing end
      caste.files = math.min(caste.files, caste.size)
    end
  end
end

--- How many units, groups and castes a table has.
---@param rows kessrel.Caste[]
---@return kessrel.Counts
function setup.counts(rows)
  local counts = { unit = 0, group = 0, caste = #rows }
  for _, row in ipairs(rows) do
    counts.unit, counts.group = counts.unit + row.blocks * row.size, counts.group + row.blocks
  end
  return counts
end

--- With no `castes` given it chooses them: the default table's, if the scenario fits those.
---@param given {scenario: any, seed: any, scale: any, castes: any}
---@param book kessrel.Rulebook
---@return kessrel.Setup, boolean usual it chose the default table's castes
function setup.check(given, book)
  local checked, scale = scenario.check(given.scenario, book), setup.SCALE(given.scale, "scale")
  local rows = given.castes and ROWS(given.castes, "castes") or defaultRows(scale)
  local usual = not given.castes and isUsual(checked) and not misfit(checked, scale, rows)
  if given.castes then
    adopt(checked, given.scenario.castes or {}, rows)
  elseif not usual then
    rows = tailoredRows(checked, scale)
    if setup.counts(rows).unit == 0 then rows[1].blocks = 1 end -- no table is empty
  end
  local problem, slots = misfit(checked, scale, rows), setup.counts(rows).unit
  if problem then error(problem, 0) end
  if slots > MAX_SLOTS then
    data.refuse("the slots that its castes take", "at most %s", slots, MAX_SLOTS)
  end

  local rules = {}
  for index, rule in ipairs(book.added) do rules[index] = rule.name end
  local whole = {
    scenario = checked, seed = setup.SEED(given.seed, "seed"), scale = scale, castes = rows,
    rules = rules,
  }
  terrain.checkSize(whole)
  return whole, usual
end

return setup
