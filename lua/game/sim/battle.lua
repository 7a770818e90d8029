-- A battle: the calls that make, step, command and save one. Its rules are in battle/rules/, a file
-- each, and hold no state of their own. docs/battle.md describes them.

local U = require("game.sim.units")
local clock = require("game.sim.clock")
local columns = require("game.sim.battle.columns")
local data = require("game.sim.data")
local gates = require("game.sim.battle.rules.gates")
local missiles = require("game.sim.battle.rules.missiles")
local orders = require("game.sim.battle.rules.orders")
local reports = require("game.sim.battle.reports")
local rulebook = require("game.sim.battle.rulebook")
local save = require("game.sim.battle.save")
local scenario = require("game.sim.battle.scenario")
local setup = require("game.sim.battle.setup")
local time = require("game.sim.battle.time")
local version1 = require("game.sim.battle.version1")
local waves = require("game.sim.battle.rules.waves")

-- The rules' kernels as native code, which the build makes. Without it they run on the lanes.
local isBaked = package.searchpath("game.sim.battle.baked", package.cpath)
if isBaked then require("game.sim.battle.baked") end

local optional = data.optional

---@class kessrel.Battle
---@field units kessrel.Units
---@field name string the scenario's
---@field scenario kessrel.Scenario checked, with every default filled in
---@field seed integer
---@field scale integer
---@field field {width: number, depth: number} in metres, centred on the origin
---@field map? kessrel.Map its ground, if the scenario has terrain
---@field tick integer steps taken
---@field deaths integer
---@field outcome? "victory"|"defeat"|"draw" for the first side's alliance
---@field winner? string the first side that is left of the last alliance
---@field unit kessrel.Columns
---@field group kessrel.Columns
---@field castes kessrel.BattleCaste[]|table<string, kessrel.BattleCaste>
---@field sides kessrel.Side[]|table<string, kessrel.Side>
---@field tuning table<string, table<string, any>>
---@field grid kessrel.Grid every unit that fights, as the `neighbours` rule found them
---@field inner kessrel.Inner
---@field package token table what its unit table holds while that is this battle's
---@field package phase "ready"|"busy"|"failed"
local Battle = { RATE = time.RATE }
Battle.__index = Battle

local NO_MEMORY = "not enough memory"

--- Calls fn, and puts a prefix before any error but a lack of memory, which is nobody's mistake.
---@param prefix string
---@param fn function
---@return any, any
local function within(prefix, fn, ...)
  local ok, first, second = pcall(fn, ...)
  if ok then return first, second end
  error(first == NO_MEMORY and first or prefix .. save.cause(first), 0)
end

--- What a rule may not call in the middle of a tick.
local BETWEEN_TICKS = { step = true, save = true, restore = true }

---@param battle any
---@param method string
local function checkSelf(battle, method)
  local problem
  if type(battle) ~= "table" or not rawget(battle, "token") then
    problem = "self must be a battle; call it with a colon"
  elseif battle.units.holder ~= battle.token then
    problem = "a newer battle has taken this one's unit table; give each its own with "
      .. "`units = U.new()`"
  elseif battle.phase == "failed" and method ~= "restore" then
    problem = "a step failed and left half a tick; restore a save"
  elseif battle.phase == "busy" and BETWEEN_TICKS[method] then
    problem = "the battle is in the middle of another call"
  end
  if problem then error(("battle:%s: %s"):format(method, problem), 3) end
end

--- A battle that holds its table, and is not laid out yet.
---@param units kessrel.Units
---@return kessrel.Battle
local function claim(units)
  local battle = { units = units, token = {}, tick = 0, deaths = 0, phase = "ready" }
  units.holder = battle.token
  return setmetatable(battle, Battle)
end

local OPTIONS = optional(data.record({
  scenario = optional(function(value, path)
    if type(value) == "table" or type(value) == "string" then return value end
    data.refuse(path, "a name, a path or a table", value)
  end, "siege"),
  seed = optional(setup.SEED, 1),
  scale = optional(setup.SCALE, 1),
  units = optional(function(value, path)
    if type(value) == "table" and value.castes and value.mem and value.fields then return value end
    data.refuse(path, "a unit table", value)
  end),
  rules = rulebook.RULES,
}), {})

---@class kessrel.BattleOptions
---@field scenario? string|table a shipped scenario's name, a file's path, or the data ("siege")
---@field seed? integer (1)
---@field scale? integer how many times the armies and the field's area (1)
---@field units? kessrel.Units the table to reset and fight on: U, or a new one if U will not do
---@field rules? kessrel.BattleRule[] a user's

---@param units kessrel.Units
---@param checked kessrel.Setup
---@param book kessrel.Rulebook
---@return kessrel.Battle
local function begin(units, checked, book)
  local battle = claim(units)
  units.reset()
  save.build(battle, checked, book)
  waves.begin(battle)
  return battle
end

---@param options? kessrel.BattleOptions
---@return kessrel.Battle
function Battle.new(options)
  local given = within("Battle.new: ", OPTIONS, options, "options")
  local book = within("Battle.new: ", rulebook.new, given.rules)
  local path = type(given.scenario) == "string" and scenario.find(given.scenario)
  local checked, usual = within((path or "scenario") .. ": ", function()
    return setup.check({
      scenario = not path and given.scenario or scenario.read(path --[[@as string]]),
      seed = given.seed, scale = given.scale, castes = given.units and given.units.castes,
    }, book)
  end)

  -- If a rule fails as the battle is made, the table goes back to the battle that held it.
  local units = given.units or usual and given.scale == 1 and U
    or U.new({ castes = checked.castes })
  local holder = units.holder
  local before = holder and units.snapshot()
  local ok, result = pcall(begin, units, checked, book)
  if ok then return result end
  if before then units.restore(before) end
  units.holder = holder
  error(result, 0)
end

---@param battle kessrel.Battle
---@param times? table<string, number>
local function runRules(battle, times)
  columns.clear(battle.inner.usersScratch)
  for _, rule in ipairs(battle.inner.book.steps) do
    local start = times and clock.now()
    rule.step(battle)
    if times then
      local before = rawget(times, rule.name)
      rawset(times, rule.name, (math.type(before) and before or 0) + (clock.now() - start))
    end
  end
  battle.tick = battle.tick + 1
end

--- Advances by one tick. Adds each rule's seconds to `times[name]`, if there is such a table.
---@param times? table<string, number>
function Battle:step(times)
  checkSelf(self, "step")
  if times ~= nil and type(times) ~= "table" then
    data.refuse("battle:step: times", "a table or nothing (a step is always 1/60 s)", times)
  end
  self.phase = "busy"
  local ok, problem = pcall(runRules, self, times)
  self.phase = ok and "ready" or "failed"
  if not ok then error(problem, 0) end
end

--- A rule's order, given in the middle of a tick, is for the next one at the earliest.
---@param order kessrel.Order
function Battle:order(order)
  checkSelf(self, "order")
  local now = self.phase == "busy" and self.tick + 1 or self.tick
  local checked = within("battle:order: ", orders.check, order, self.inner.plan, now)
  orders.add(self.inner.parts.orders, checked)
end

--- Sixteen hex digits, over all that can affect a later tick.
---@return string
function Battle:hash()
  checkSelf(self, "hash")
  return save.state(self):hash()
end

--- The same for each part of its state, by name.
---@return table<string, string>
function Battle:hashes()
  checkSelf(self, "hashes")
  return save.state(self):hashes()
end

---@return string
function Battle:save()
  checkSelf(self, "save")
  return save.state(self):save()
end

---@param text any
---@return string
local function upToDate(text)
  if type(text) ~= "string" then data.refuse("text", "a string", text) end
  return version1.is(text) and version1.upgrade(text) or text
end

--- How a save of the same battle differs from now, as game.sim.state lists that.
---@param text string
---@param limit? integer
---@return table[]
function Battle:diff(text, limit)
  checkSelf(self, "diff")
  local function diff() return save.state(self):diff(upToDate(text), limit) end
  return (within("battle:diff: ", diff))
end

---@param a kessrel.Caste[]
---@param b kessrel.Caste[]
---@return boolean
local function sameCastes(a, b)
  for index, row in ipairs(a) do
    for key, value in pairs(row) do
      if (b[index] or {})[key] ~= value then return false end
    end
  end
  return #a == #b
end

--- A save with another setup lays the battle out afresh. If that fails, the old layout comes back.
---@param battle kessrel.Battle
---@param text string
local function restore(battle, text)
  text = upToDate(text)
  local head = save.head(text, battle.inner.book.added, battle.inner)
  if head.same then return save.restore(battle, text, head) end
  if not sameCastes(head.setup.castes, battle.inner.setup.castes) then
    error("the save is of a table with other castes, or another scale: use Battle.load", 0)
  end
  local before, units = {}, battle.units.snapshot()
  for key, value in next, battle do before[key] = value end
  local ok, problem = pcall(function()
    save.build(battle, head.setup, head.book)
    save.restore(battle, text, head)
  end)
  if ok then return end
  for key in next, battle do battle[key] = before[key] end
  battle.map = before.map
  battle.units.restore(units)
  error(problem, 0)
end

--- Goes back, or forward, to a save of any battle on a table with the same castes.
---@param text string
function Battle:restore(text)
  checkSelf(self, "restore")
  local phase = self.phase
  self.phase = "busy"
  local ok, problem = pcall(within, "battle:restore: ", restore, self, text)
  self.phase = ok and "ready" or phase
  if not ok then error(problem, 0) end
end

local LOAD_OPTIONS = optional(data.record({ rules = rulebook.RULES }), {})

--- The saved battle, on a table of its own.
---@param text string
---@param options? {rules: kessrel.BattleRule[]?}
---@return kessrel.Battle
function Battle.load(text, options)
  return (within("Battle.load: ", function()
    local rules = LOAD_OPTIONS(options, "options").rules
    text = upToDate(text)
    local head = save.head(text, rules)
    local battle = claim(save.judge(U.new, { castes = head.setup.castes }))
    save.build(battle, head.setup, head.book)
    save.restore(battle, text, head)
    return battle
  end))
end

---@return kessrel.Status
function Battle:status()
  checkSelf(self, "status")
  return reports.status(self)
end

--- The groups of drilled castes that are on the field, as of their last muster.
---@return kessrel.Regiment[]
function Battle:regiments()
  checkSelf(self, "regiments")
  return reports.regiments(self)
end

--- Every group that is on the field, likewise.
---@return kessrel.Group[]
function Battle:groups()
  checkSelf(self, "groups")
  return reports.groups(self)
end

--- What is in the air, and what burns on the ground.
---@return kessrel.Missile[]
function Battle:missiles()
  checkSelf(self, "missiles")
  return missiles.list(self)
end

--- The gates of its terrain.
---@return kessrel.Gate[]
function Battle:gates()
  checkSelf(self, "gates")
  return gates.list(self)
end

return Battle
