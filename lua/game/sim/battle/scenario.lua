-- Finds, reads and checks scenarios. docs/scenarios.md describes the format.

local data = require("game.sim.core").data
local schema = require("game.sim.battle.schema")
local tuning = require("game.sim.battle.tuning")

local integer, list, number = schema.integer, schema.list, schema.number
local oneOf, optional, record = schema.oneOf, schema.optional, schema.record
local numeral = schema.numeral

local MAX_FILE = 1 << 20
local MAX_FIELD = 10000
local MAX_TIME = 86400
local MAX_WAVES, MAX_ARMIES = 1000, 4000
local SHIPPED = "full, siege and skirmish"

local scenario = {}

---@class kessrel.Army groups of one caste, spread in rows over a rectangle
---@field caste string
---@field groups integer
---@field x number
---@field z number
---@field width number
---@field depth number
---@field rows integer
---@field jitter number
---@field sway number
---@field heading? number
---@field order? "hold"|"attack"

---@class kessrel.Scenario
---@field name string
---@field field {width: number, depth: number}
---@field armies kessrel.Army[]
---@field waves {time: number, armies: kessrel.Army[]}[]
---@field endless? number
---@field sally? number
---@field tuning table<string, table<string, any>>

local PLACE, LENGTH = optional(number(-MAX_FIELD, MAX_FIELD), 0), optional(number(0, MAX_FIELD), 0)

local ARMIES = list(record({
  caste = oneOf(tuning.CASTES),
  groups = integer(1, 1000000),
  x = PLACE,
  z = PLACE,
  width = LENGTH,
  depth = LENGTH,
  rows = optional(integer(1, 1000000), 1),
  jitter = LENGTH,
  sway = LENGTH,
  heading = optional(schema.angle),
  order = optional(oneOf({ hold = true, attack = true })),
}), MAX_ARMIES)

local SCENARIO = record({
  name = optional(schema.text(80), "battle"),
  field = record({ width = number(10, MAX_FIELD), depth = number(10, MAX_FIELD) }),
  armies = ARMIES,
  waves = optional(list(record({ time = number(0, MAX_TIME), armies = ARMIES }), MAX_WAVES), {}),
  endless = optional(number(1, MAX_TIME)),
  sally = optional(number(0, MAX_TIME)),
  tuning = tuning.check,
})

--- Calls `visit` on each army, those of the waves too, with the path to it.
---@param checked kessrel.Scenario
---@param visit fun(army: kessrel.Army, path: string, inWave: boolean)
function scenario.eachArmy(checked, visit)
  for index, army in ipairs(checked.armies) do visit(army, ("armies[%d]"):format(index), false) end
  for place, wave in ipairs(checked.waves) do
    for index, army in ipairs(wave.armies) do
      visit(army, ("waves[%d].armies[%d]"):format(place, index), true)
    end
  end
end

---@param path string
---@param axis string
---@param reach number
---@param size number
local function checkOnField(path, axis, reach, size)
  if reach > size / 2 then
    error(("%s must stand on the field, but it reaches %s m from the middle along %s, and the field"
      .. " ends at %s m"):format(path, numeral(reach), axis, numeral(size / 2)), 0)
  end
end

--- A checked copy, with every default filled in. Checking that again changes nothing.
---@param given any
---@return kessrel.Scenario
function scenario.check(given)
  if type(given) ~= "table" then schema.refuse("what a scenario returns", "a table", given) end
  local checked = SCENARIO(given, "") --[[@as kessrel.Scenario]]
  local field, armies, last = checked.field, 0, 0

  scenario.eachArmy(checked, function(army, path)
    local aside = army.width / 2 + army.jitter + army.sway
    checkOnField(path, "x", math.abs(army.x) + aside, field.width)
    checkOnField(path, "z", math.abs(army.z) + army.depth / 2 + army.jitter, field.depth)
    armies = armies + 1
    if armies > MAX_ARMIES then
      error(("%s is past the limit of %d armies in a scenario"):format(path, MAX_ARMIES), 0)
    end
  end)
  for index, wave in ipairs(checked.waves) do
    if wave.time < last then
      local rule = "at least the time of the wave before, " .. numeral(last)
      schema.refuse(("waves[%d].time"):format(index), rule, wave.time)
    end
    last = wave.time
  end
  if checked.endless and checked.endless < last then
    schema.refuse("endless", "at least the last wave's time, " .. numeral(last), checked.endless)
  end
  local morale = checked.tuning.morale
  if morale.rallyAt < morale.routAt then
    local rule = "at least routAt, " .. numeral(morale.routAt)
    schema.refuse("tuning.morale.rallyAt", rule, morale.rallyAt)
  end
  return checked
end

--- A shipped scenario's name gives its file. Anything else is a path.
---@param name string
---@return string
function scenario.find(name)
  local module = name:find("^[a-z]+$") and "game.sim.battle.scenarios." .. name
  return module and package.searchpath(module, package.path) or name
end

--- What the file returns, not yet checked. The caller puts the path before an error.
---@param path string
---@return any
function scenario.read(path)
  if path:find("\0") then error("a path may not hold a zero byte", 0) end
  local file <close>, problem = io.open(path, "rb")
  if not file then
    local cause = tostring(problem):sub(#path + 3) -- io.open puts the path first
    error(("%s; the scenarios with names are %s"):format(cause, SHIPPED), 0)
  end
  local text, failure = file:read(MAX_FILE + 1)
  if failure then error(failure, 0) end
  text = (text or ""):gsub("^\xEF\xBB\xBF", "")
  if #text > MAX_FILE then error("is larger than 1 MiB", 0) end
  if text:find("^\xFF\xFE") or text:find("^\xFE\xFF") or text:find("^.?\0") then
    error("is UTF-16 or binary: save it as UTF-8 text", 0)
  end
  local ok, result = pcall(data.read, text)
  if not ok then error((result:gsub("^%?:(%d+):", "line %1:")), 0) end
  return result
end

return scenario
