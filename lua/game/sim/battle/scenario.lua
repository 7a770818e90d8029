-- Finds, reads and checks scenarios. docs/scenarios.md describes the format.

local data = require("game.sim.data")
local defaults = require("game.sim.battle.defaults")
local orders = require("game.sim.battle.rules.orders")
local terrain = require("game.sim.battle.terrain")
local tuning = require("game.sim.battle.tuning")

local integer, list, number = data.integer, data.list, data.number
local oneOf, optional, record = data.oneOf, data.optional, data.record

local MAX_FILE = 1 << 20
local MAX_FIELD = 10000
local MAX_TIME = 86400
local MAX_WAVES, MAX_ARMIES = 1000, 4000
local MAX_SIDES = 8
local SHIPPED = "castle, full, siege and skirmish"

local scenario = {}

---@class kessrel.Army groups of one caste, spread in rows over a rectangle
---@field caste string
---@field side string
---@field groups integer
---@field files? integer
---@field ranks? integer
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
---@field sides {name: string, allies: string[], color: integer?}[]
---@field terrain? kessrel.Terrain
---@field castes table<string, kessrel.CasteForm>
---@field missiles table<string, {like: string?}>
---@field armies kessrel.Army[]
---@field waves {time: number, armies: kessrel.Army[]}[]
---@field endless? number
---@field sally? number
---@field tuning table<string, table<string, any>>

local PLACE, LENGTH = optional(number(-MAX_FIELD, MAX_FIELD), 0), optional(number(0, MAX_FIELD), 0)
local NAME, COUNT = data.text(40), integer(1, tuning.MAX_GROUP)

--- For what is checked once the rest is known.
local function later(value) return value end

local ARMIES = list(record({
  caste = later,
  side = later,
  groups = integer(1, 1000000),
  files = optional(COUNT),
  ranks = optional(COUNT),
  x = PLACE,
  z = PLACE,
  width = LENGTH,
  depth = LENGTH,
  rows = optional(integer(1, 1000000), 1),
  jitter = LENGTH,
  sway = LENGTH,
  heading = optional(orders.ANGLE),
  order = optional(oneOf({ hold = true, attack = true })),
}), MAX_ARMIES)

local SIDE = record({ name = NAME, allies = optional(list(NAME, MAX_SIDES), {}),
  color = optional(integer(0, 0xffffff)) })

local SCENARIO = record({
  name = optional(data.text(80), "battle"),
  field = record({ width = number(10, MAX_FIELD), depth = number(10, MAX_FIELD) }),
  sides = optional(list(SIDE, MAX_SIDES), defaults.sides),
  terrain = later,
  castes = later,
  missiles = later,
  armies = ARMIES,
  waves = optional(list(record({ time = number(0, MAX_TIME), armies = ARMIES }), MAX_WAVES), {}),
  endless = optional(number(1, MAX_TIME)),
  sally = optional(number(0, MAX_TIME)),
  tuning = later,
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

--- Gives the place of each side, by name.
---@param sides {name: string, allies: string[]}[]
---@return table<string, integer>
local function checkSides(sides)
  local places = {}
  if #sides == 0 then error("sides must have at least one side", 0) end
  for place, side in ipairs(sides) do
    if places[side.name] or side.name == "" then
      data.refuse(("sides[%d].name"):format(place), "a name that no other side has", side.name)
    end
    places[side.name] = place
  end
  for place, side in ipairs(sides) do
    list(oneOf(places), MAX_SIDES)(side.allies, ("sides[%d].allies"):format(place))
  end
  return places
end

---@param path string
---@param axis string
---@param reach number
---@param size number
local function checkOnField(path, axis, reach, size)
  if reach <= size / 2 then return end
  data.refuse(("%s must stand on the field: its reach along %s"):format(path, axis),
    "at most %s m from the middle", reach, size / 2)
end

---@param checked kessrel.Scenario
local function checkArmies(checked)
  local sides, armies = checkSides(checked.sides), 0
  local CASTE, SIDE_NAME = oneOf(checked.castes), oneOf(sides)
  scenario.eachArmy(checked, function(army, path)
    local caste = checked.castes[CASTE(army.caste, path .. ".caste")]
    if army.side == nil and sides[caste.side] then army.side = caste.side end
    SIDE_NAME(army.side, path .. ".side")
    COUNT((tuning.formation(caste, army)), path .. ".files times its ranks")
    local aside = army.width / 2 + army.jitter + army.sway
    checkOnField(path, "x", math.abs(army.x) + aside, checked.field.width)
    checkOnField(path, "z", math.abs(army.z) + army.depth / 2 + army.jitter, checked.field.depth)
    armies = armies + 1
    if armies > MAX_ARMIES then
      error(("%s is past the limit of %d armies in a scenario"):format(path, MAX_ARMIES), 0)
    end
  end)
end

---@param checked kessrel.Scenario
local function checkTimes(checked)
  local last = 0
  for index, wave in ipairs(checked.waves) do
    if wave.time < last then
      local path = ("waves[%d].time"):format(index)
      data.refuse(path, "at least the time of the wave before, %s", wave.time, last)
    end
    last = wave.time
  end
  if checked.endless and checked.endless < last then
    data.refuse("endless", "at least the last wave's time, %s", checked.endless, last)
  end
end

--- A checked copy, with every default filled in. Checking that again changes nothing.
---@param given any
---@param book kessrel.Rulebook
---@return kessrel.Scenario
function scenario.check(given, book)
  if type(given) ~= "table" then data.refuse("what a scenario returns", "a table", given) end
  local checked = SCENARIO(given) --[[@as kessrel.Scenario]]
  tuning.resolve(checked, book)
  checkArmies(checked)
  checkTimes(checked)
  if checked.terrain ~= nil then terrain.check(checked, oneOf(checkSides(checked.sides))) end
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
