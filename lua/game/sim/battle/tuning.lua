-- Works out a scenario's castes, missiles and tuning. A value comes from the last of these that has
-- it: the rule that declares it, what the caste or missile is `like`, its own entry, the `tuning`.

local data = require("game.sim.data")
local defaults = require("game.sim.battle.defaults")
local missiles = require("game.sim.battle.rules.missiles")

local integer, optional, record = data.integer, data.optional, data.record

local NO_MISSILE = "none"
local MAX_NEW = 60 -- castes, or missiles: a unit table has at most 64 castes

local tuning = {}

--- Eight variants of a group's places must fit the `place` column.
tuning.MAX_GROUP = 4096

---@class kessrel.CasteForm what a caste is, apart from its stats
---@field like? string the built-in caste that it comes from
---@field side? string the side of an army that names none
---@field drilled boolean it stands in ranks, and has morale
---@field giant boolean it wades through crowds, and frightens regiments
---@field size integer the units of a group
---@field files integer
---@field spacing number
---@field blocks? integer

local NAME, FLAG, COUNT = data.text(40), data.type("boolean"), integer(1, tuning.MAX_GROUP)

local CASTE_FORM = {
  side = NAME, drilled = FLAG, giant = FLAG, size = COUNT, files = COUNT, ranks = COUNT,
  spacing = data.number(1e-6, 1e6), blocks = integer(0, 1000000),
}
local PLAIN_CASTE = { drilled = false, giant = false, size = 40, files = 20, spacing = 1.0 }

local function overlay(onto, values)
  for key, value in pairs(values or {}) do onto[key] = value end
  return onto
end

--- The size and the files of a group, from what its caste has and what its entry or army asks for.
---@param caste {size: integer, files: integer}
---@param asked {files: integer?, ranks: integer?}
---@return integer size, integer files
function tuning.formation(caste, asked)
  local size, files, ranks = caste.size, asked.files, asked.ranks
  if files and ranks then return files * ranks, files end
  return size, math.min(size, files or ranks and (size + ranks - 1) // ranks or caste.files)
end

--- The check and the default of each dial. A number becomes a float.
---@param dials table<string, kessrel.Dial>
---@return table<string, kessrel.Check>, table<string, any>
local function readDials(dials)
  local checks, values = {}, {}
  for key, dial in pairs(dials) do
    local range = type(dial) == "table" and dial or { dial }
    local kind = type(range[1])
    values[key] = range[1]
    checks[key] = kind == "string" and NAME or kind == "boolean" and FLAG
      or data.number(range.min or -math.huge, range.max or math.huge)
  end
  return checks, values
end

---@param checks table<string, kessrel.Check>
---@param values table<string, any> for the keys that are left out
---@return kessrel.Check
local function section(checks, values)
  local fields = {}
  for key, check in pairs(checks) do fields[key] = optional(check, values[key]) end
  return optional(record(fields), {})
end

--- The built-in entries and the scenario's, each with all that it inherits. Its `like` becomes the
--- built-in entry at the end of its line.
---@param path string
---@param given table<string, table>
---@param builtIn table<string, table>
---@param plain table what an entry that is like nothing starts from
---@param settle? fun(entry: table, own: table, path: string)
---@return table<string, table>
local function inherit(path, given, builtIn, plain, settle)
  local entries, asked, names = {}, {}, overlay(overlay({}, builtIn), given)
  local function resolve(name)
    if entries[name] then return entries[name] end
    local own, likePath = given[name] or {}, ("%s.%s.like"):format(path, name)
    if asked[name] then error(likePath .. " leads round in a circle", 0) end
    asked[name] = true
    local entry = overlay(overlay({}, plain), builtIn[name])
    if own.like then
      if builtIn[name] then data.refuse(likePath, "left out of a built-in entry", own.like) end
      overlay(entry, resolve(data.oneOf(names)(own.like, likePath))).blocks = nil
    end
    local root = builtIn[own.like] and own.like or entry.like
    overlay(entry, own).like = root
    if settle then settle(entry, own, ("%s.%s"):format(path, name)) end
    entries[name] = entry
    return entry
  end
  for _, name in ipairs(data.keys(names)) do resolve(name) end
  return entries
end

local function settleFormation(caste, own, path)
  caste.size, caste.files = tuning.formation(caste, own)
  caste.ranks = nil
  COUNT(caste.size, path .. ".files times its ranks")
end

--- Takes the values that have checks out of an entry, and leaves its form.
local function takeStats(entry, checks)
  local values = {}
  for key in pairs(checks) do values[key], entry[key] = entry[key], nil end
  return values
end

---@param given any
---@param path string
---@param ... table<string, kessrel.Check>
---@return table<string, table>
local function checkEntries(given, path, ...)
  local checks = { like = NAME }
  for _, more in ipairs({ ... }) do overlay(checks, more) end
  return optional(data.map(section(checks, {}), MAX_NEW + #defaults.rows), {})(given, path)
end

--- Every rule's stats for a caste, with the names that its `missile` may have.
---@param book kessrel.Rulebook
---@param missileForms table<string, table>
---@return table<string, kessrel.Check>, table<string, any>
local function casteStats(book, missileForms)
  local dials = {}
  for _, rule in ipairs(book.all) do
    for _, key in ipairs(data.keys(rule.stats or {})) do
      if CASTE_FORM[key] or key == "like" then
        error(('rule "%s" has the stat %s, which is a key of any caste'):format(rule.name, key), 0)
      end
      dials[key] = rule.stats[key]
    end
  end
  local checks, values = readDials(dials)
  checks.missile = data.oneOf(overlay({ [NO_MISSILE] = true }, missileForms))
  return checks, values
end

--- The dials of each rule's section. A rule with the name that it replaces shares that section.
---@param book kessrel.Rulebook
---@return table<string, table<string, kessrel.Dial>>
local function ruleDials(book)
  local dials = {}
  for _, rule in ipairs(book.all --[[@as kessrel.BuiltInRule[] ]]) do
    local name = rule.section or rule.name
    if rule.tuning and dials[name] and not rule.replaces then
      error(('rule "%s" has the name of a built-in section of the tuning'):format(name), 0)
    end
    if rule.tuning then dials[name] = overlay(dials[name] or {}, rule.tuning) end
  end
  return dials
end

--- Replaces a scenario's `castes`, `missiles` and `tuning` with checked ones, in which every stat
--- and every default stands in the tuning.
---@param scenario table
---@param book kessrel.Rulebook
function tuning.resolve(scenario, book)
  local sections, owners = {}, { [NO_MISSILE] = "the lack of a missile" }
  local function addSection(name, owner, checks, values)
    if owners[name] then
      error(('"%s" is the name of %s and of %s'):format(name, owners[name], owner), 0)
    end
    sections[name], owners[name] = section(checks, values), owner
  end
  local function addSections(entries, owner, checks)
    for _, name in ipairs(data.keys(entries)) do
      addSection(name, owner, checks, takeStats(entries[name], checks))
    end
    return entries
  end

  local checks, plain = readDials(missiles.MISSILE)
  local given = checkEntries(scenario.missiles, "missiles", checks)
  scenario.missiles =
    addSections(inherit("missiles", given, defaults.missiles, plain), "a missile", checks)

  checks, plain = casteStats(book, scenario.missiles)
  given = checkEntries(scenario.castes, "castes", checks, CASTE_FORM)
  overlay(plain, PLAIN_CASTE)
  local castes = inherit("castes", given, defaults.castes, plain, settleFormation)
  if #data.keys(castes) > MAX_NEW + #defaults.rows then
    data.refuse("castes", "at most %s new castes", #data.keys(castes) - #defaults.rows, MAX_NEW)
  end
  scenario.castes = addSections(castes, "a caste", checks)

  local dials = ruleDials(book)
  for _, name in ipairs(data.keys(dials)) do
    addSection(name, "a rule's tuning", readDials(dials[name]))
  end
  scenario.tuning = optional(record(sections), {})(scenario.tuning, "tuning")
  for _, rule in ipairs(book.builtIn) do
    local check = rule.checkTuning
    if check then check(scenario.tuning[rule.name], "tuning." .. rule.name) end
  end
end

return tuning
