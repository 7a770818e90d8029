-- What is settled before a battle's first tick: its scenario, seed and scale, and the castes of its
-- table. A setup is checked as a whole, so that a battle that cannot be fought never starts.

local K = require("game.shared")
local core = require("game.sim.core")
local scenario = require("game.sim.battle.scenario")
local schema = require("game.sim.battle.schema")
local tuning = require("game.sim.battle.tuning")
local U = require("game.sim.units")

local integer = schema.integer

local MAX_PACK = 4096 -- eight variants of its places must fit the `place` column

local setup = {}

setup.MAX_SCALE = 1000
setup.SEED = integer(math.mininteger, math.maxinteger)
setup.SCALE = integer(1, setup.MAX_SCALE)

---@class kessrel.Setup
---@field scenario kessrel.Scenario
---@field seed integer
---@field scale integer
---@field castes kessrel.Caste[]

--- The name of each kind's caste.
---@type table<integer, string>
setup.NAMES = {}
for name, caste in pairs(tuning.CASTES) do setup.NAMES[caste.kind] = name end

local SETUP = schema.record({
  scenario = scenario.check,
  seed = setup.SEED,
  scale = setup.SCALE,
  castes = schema.list(schema.record({
    kind = integer(1, core.units.MAX_KIND),
    blocks = integer(0, core.units.MAX_SLOTS),
    size = integer(1, MAX_PACK),
    spacing = schema.number(1e-6, 1e6),
  }), core.units.MAX_CASTES),
})

--- The default table's castes, with `scale` times the blocks.
---@param scale integer
---@return kessrel.Caste[]
function setup.scaledCastes(scale)
  local castes = {}
  for index, caste in ipairs(K.CASTES) do
    castes[index] = {
      kind = caste.kind, blocks = caste.blocks * scale, size = caste.size, spacing = caste.spacing,
    }
  end
  return castes
end

--- Gives the blocks that the table has for each caste, by name.
---@param castes kessrel.Caste[]
---@return table<string, integer>
local function checkTable(castes)
  local blocks, seen, side = {}, {}, nil
  for _, caste in ipairs(castes) do
    local name = setup.NAMES[caste.kind]
    local rules = tuning.CASTES[name]
    if not rules then
      error(("units has a caste of kind %d, for which Battle has no rules"):format(caste.kind), 0)
    elseif rules.drilled and caste.size ~= U.formation().count then
      schema.refuse(("the block size of units' %s caste"):format(name),
        ("%d, as in U.formation()"):format(U.formation().count), caste.size)
    elseif rules.side ~= side and seen[rules.side] then
      error(("units must have the castes of the %s next to each other"):format(rules.side), 0)
    end
    blocks[name], seen[rules.side], side = caste.blocks, true, rules.side
  end
  return blocks
end

--- The armies that start on the field must fit at once. A wave needs one block: it can wait.
---@param checked kessrel.Setup
local function checkArmiesFit(checked)
  local blocks, used = checkTable(checked.castes), {}
  scenario.eachArmy(checked.scenario, function(army, path, inWave)
    local room = blocks[army.caste] or 0
    local needed = inWave and 1 or (used[army.caste] or 0) + army.groups * checked.scale
    if needed > room then
      error(("%s.groups does not fit: that makes %d groups of %s, and the table has room for %d")
        :format(path, needed, army.caste, room), 0)
    end
    used[army.caste] = needed
  end)
end

---@param given any
---@return kessrel.Setup
function setup.check(given)
  local checked = SETUP(given, "")
  checkArmiesFit(checked)
  return checked
end

--- How many units, groups and castes a table has.
---@param castes kessrel.Caste[]
---@return kessrel.Counts
function setup.counts(castes)
  local counts = { unit = 0, group = 0, caste = #castes }
  for _, caste in ipairs(castes) do
    counts.unit, counts.group = counts.unit + caste.blocks * caste.size, counts.group + caste.blocks
  end
  return counts
end

return setup
