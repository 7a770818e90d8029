-- The rules of a battle: the built-in ones and a user's, checked as a whole and put in order.
-- docs/rules.md describes a rule's table.

local K = require("game.shared")
local data = require("game.sim.data")

local list, map, optional, record = data.list, data.map, data.optional, data.record

local MAX_RULES, MAX_NAMES = 64, 64

--- A tick, in order. Every rule that hurts comes before `damage`, which applies it. Nobody moves
--- until after that, so every range is exact.
---@type kessrel.BattleRule[]
local BUILT_IN = {
  require("game.sim.battle.rules.orders"),
  require("game.sim.battle.rules.waves"),
  require("game.sim.battle.rules.muster"),
  require("game.sim.battle.rules.neighbours"),
  require("game.sim.battle.rules.targeting"),
  require("game.sim.battle.rules.missiles"),
  require("game.sim.battle.rules.morale"),
  require("game.sim.battle.rules.damage"),
  require("game.sim.battle.rules.gates"),
  require("game.sim.battle.rules.ranks"),
  require("game.sim.battle.rules.separation"),
  require("game.sim.battle.rules.routes"),
  require("game.sim.battle.rules.footing"),
  require("game.sim.battle.rules.movement"),
  (require("game.sim.battle.rules.outcome")),
}

local rulebook = {}

--- A value that a scenario may change: its default, or a number's default with its range.
---@alias kessrel.Dial number|boolean|string|{[1]: number, min: number?, max: number?}

--- The type of each column by its name, under "unit" or "group".
---@alias kessrel.ColumnTypes table<string, table<string, kessrel.Type>>

---@class kessrel.BattleRule
---@field name string
---@field after? string
---@field before? string
---@field replaces? string
---@field columns? kessrel.ColumnTypes saved and hashed
---@field scratch? kessrel.ColumnTypes for one tick
---@field tuning? table<string, kessrel.Dial>
---@field stats? table<string, kessrel.Dial> what each caste has a value of
---@field create? fun(battle: kessrel.Battle)
---@field enter? fun(battle: kessrel.Battle, arrival: kessrel.Arrival)
---@field step fun(battle: kessrel.Battle)

--- A built-in rule keeps its columns in `battle.inner`, and may have them for each "caste" and each
--- "side" too. It holds the functions that it lends to other rules.
---@class kessrel.BuiltInRule: kessrel.BattleRule
---@field publishes? table<string, string[]> the columns that users' rules see as well
---@field onTerrain? boolean only a battle with terrain has it
---@field section? string its section of the tuning, if that is not its name
---@field checkTuning? fun(tuning: table<string, any>, path: string) refuses values that disagree
---@field [string] any

---@class kessrel.Rulebook
---@field builtIn kessrel.BuiltInRule[]
---@field added kessrel.BattleRule[] the user's, as they were listed
---@field all kessrel.BattleRule[] both, the replaced ones too: those lose only their step
---@field steps kessrel.BattleRule[] a tick, in order
---@field replaced table<string, kessrel.BattleRule>
---@field named table<string, kessrel.BattleRule> the user's

local NAME, FUNCTION = data.text(40), data.type("function")
local ANY_NUMBER = data.number(-math.huge, math.huge)

local TYPES = optional(map(data.oneOf({
  i8 = 0, u8 = 0, i16 = 0, u16 = 0, i32 = 0, u32 = 0, i64 = 0, f32 = 0, f64 = 0,
}), MAX_NAMES))
local COLUMNS = optional(record({ unit = TYPES, group = TYPES }))

local RANGE = record({
  ANY_NUMBER, min = optional(ANY_NUMBER, -math.huge), max = optional(ANY_NUMBER, math.huge),
})

---@type kessrel.Check
local function dial(value, path)
  if type(value) == "boolean" then return value end
  if type(value) == "string" then return NAME(value, path) end
  if type(value) == "number" then return ANY_NUMBER(value, path) end
  if type(value) ~= "table" then data.refuse(path, "a number, a boolean or a string", value) end
  local range = RANGE(value, path)
  data.number(range.min, range.max)(range[1], path)
  return range
end

local RULE = record({
  name = NAME, after = optional(NAME), before = optional(NAME), replaces = optional(NAME),
  columns = COLUMNS, scratch = COLUMNS,
  tuning = optional(map(dial, MAX_NAMES)), stats = optional(map(dial, MAX_NAMES)),
  create = optional(FUNCTION), enter = optional(FUNCTION), step = FUNCTION,
})

---@param rule kessrel.BattleRule
---@param problem string
local function fault(rule, problem, ...)
  error(('rule "%s": ' .. problem):format(rule.name, ...), 0)
end

---@type kessrel.Check
local function checkRule(given, path)
  if type(given) ~= "table" then data.refuse(path, "a rule's table", given) end
  if NAME(given.name, path .. ".name") == "" then data.refuse(path .. ".name", "a name", "") end
  local ok, rule = pcall(RULE, given)
  if not ok then fault(given, "%s", rule) end
  if rule.after and rule.before or (rule.after or rule.before) and rule.replaces then
    fault(rule, "only one of after, before and replaces may be given")
  end
  return rule
end

--- Checks each of a user's rules by itself, and gives copies.
rulebook.RULES = optional(list(checkRule, MAX_RULES), {})

--- No two rules may declare one column, or one stat.
---@param added kessrel.BattleRule[]
local function checkClaims(added)
  local owners = {}
  local function claim(rule, what, names)
    for _, name in ipairs(names) do
      local key = ("%s %s"):format(what, name)
      if owners[key] then fault(rule, "the %s is declared twice: %s has it", key, owners[key]) end
      owners[key] = rule.name and ('rule "%s"'):format(rule.name) or "the unit table"
    end
  end
  claim({}, "unit column", { "group", table.unpack(K.UNIT_FIELDS) })
  for _, rule in ipairs(BUILT_IN --[[@as kessrel.BuiltInRule[] ]]) do
    for owner, names in pairs(rule.publishes or {}) do claim(rule, owner .. " column", names) end
    claim(rule, "stat", data.keys(rule.stats or {}))
  end
  for _, rule in ipairs(added) do
    for _, owner in ipairs({ "unit", "group" }) do
      claim(rule, owner .. " column", data.keys((rule.columns or {})[owner] or {}))
      claim(rule, owner .. " column", data.keys((rule.scratch or {})[owner] or {}))
    end
    claim(rule, "stat", data.keys(rule.stats or {}))
  end
end

--- The rule that each of a user's is placed by. A replacement may have the name that it replaces.
---@param added kessrel.BattleRule[]
---@return table<kessrel.BattleRule, kessrel.BattleRule>
local function findAnchors(added)
  local named, anchors, taken = {}, {}, {}
  for _, rule in ipairs(BUILT_IN) do named[rule.name] = rule end
  for _, rule in ipairs(added) do
    if taken[rule.name] or named[rule.name] and rule.replaces ~= rule.name then
      fault(rule, "there is another rule of that name")
    end
    named[rule.name], taken[rule.name] = named[rule.name] or rule, true
  end
  for _, rule in ipairs(added) do
    local key = rule.after and "after" or rule.before and "before" or rule.replaces and "replaces"
    if key and not named[rule[key]] then
      local names = table.concat(data.keys(named), ", ")
      fault(rule, '%s names no rule: got "%s", and there are %s', key, rule[key], names)
    end
    anchors[rule] = key and named[rule[key]] or nil
  end
  return anchors
end

--- Every rule of a circle hangs from another, so none of them is ever placed.
---@param rule kessrel.BattleRule
---@param anchors table<kessrel.BattleRule, kessrel.BattleRule>
local function refuseCircle(rule, anchors)
  local names, seen = {}, {}
  while not seen[rule] do seen[rule], rule = true, anchors[rule] end
  local member = rule
  repeat
    names[#names + 1], member = member.name, anchors[member]
  until member == rule
  fault(rule, "its place depends on a circle: %s, %s", table.concat(names, ", "), rule.name)
end

--- Rules that ask for the same place run as they were listed. One that asks for none runs last.
---@param added kessrel.BattleRule[] as rulebook.RULES gives them
---@return kessrel.Rulebook
function rulebook.new(added)
  local anchors, steps, placed, replaced, named = findAnchors(added), {}, {}, {}, {}
  checkClaims(added)
  for _, rule in ipairs(added) do
    local rival = replaced[rule.replaces]
    if rival then fault(rule, '"%s" is already replaced by "%s"', rule.replaces, rival.name) end
    if rule.replaces then replaced[rule.replaces] = rule end
    named[rule.name] = rule
  end

  local place
  local function placeBy(anchor, key)
    for _, rule in ipairs(added) do
      if rule[key] and anchors[rule] == anchor then place(rule) end
    end
  end
  function place(rule)
    local heir = replaced[rule.name]
    placed[rule] = true
    placeBy(rule, "before")
    if heir and heir ~= rule then place(heir) else steps[#steps + 1] = rule end
    placeBy(rule, "after")
  end

  local all = table.move(added, 1, #added, #BUILT_IN + 1, table.move(BUILT_IN, 1, #BUILT_IN, 1, {}))
  for _, rule in ipairs(all) do
    if not anchors[rule] then place(rule) end
  end
  for _, rule in ipairs(added) do
    if not placed[rule] then refuseCircle(rule, anchors) end
  end
  return {
    builtIn = BUILT_IN, added = added, all = all, steps = steps, replaced = replaced, named = named,
  }
end

--- The same book without the rules, and so the columns, that only terrain needs.
---@param book kessrel.Rulebook
---@return kessrel.Rulebook
function rulebook.onPlain(book)
  local plain = { added = book.added, replaced = book.replaced, named = book.named }
  for _, key in ipairs({ "builtIn", "all", "steps" }) do
    plain[key] = {}
    for _, rule in ipairs(book[key]) do
      if not rule.onTerrain then table.insert(plain[key], rule) end
    end
  end
  return plain
end

return rulebook
