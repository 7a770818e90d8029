-- A battle: its state, and the order in which its rules run. The rules are in battle/, a file each,
-- and hold no state of their own. docs/battle.md describes them.

local U = require("game.sim.units")
local buffer = require("game.sim.buffer")
local clock = require("game.sim.clock")
local core = require("game.sim.core")
local damage = require("game.sim.battle.damage")
local layout = require("game.sim.battle.layout")
local missiles = require("game.sim.battle.missiles")
local morale = require("game.sim.battle.morale")
local movement = require("game.sim.battle.movement")
local muster = require("game.sim.battle.muster")
local neighbours = require("game.sim.battle.neighbours")
local orders = require("game.sim.battle.orders")
local outcome = require("game.sim.battle.outcome")
local ranks = require("game.sim.battle.ranks")
local save = require("game.sim.battle.save")
local scenario = require("game.sim.battle.scenario")
local schema = require("game.sim.battle.schema")
local separation = require("game.sim.battle.separation")
local setup = require("game.sim.battle.setup")
local targeting = require("game.sim.battle.targeting")
local tuning = require("game.sim.battle.tuning")
local waves = require("game.sim.battle.waves")

--- A tick, in order. Every rule that hurts comes before `damage`, which applies it. Nobody moves
--- until after that, so every range is exact.
local RULES = {
  { name = "orders", step = orders.step },
  { name = "waves", step = waves.step },
  { name = "muster", step = muster.step },
  { name = "neighbours", step = neighbours.step },
  { name = "targeting", step = targeting.step },
  { name = "missiles", step = missiles.step },
  { name = "morale", step = morale.step },
  { name = "damage", step = damage.step },
  { name = "ranks", step = ranks.step },
  { name = "separation", step = separation.step },
  { name = "movement", step = movement.step },
  { name = "outcome", step = outcome.step },
}

---@class kessrel.Battle
---@field units kessrel.Units
---@field name string the scenario's
---@field seed integer
---@field scale integer
---@field field {width: number, depth: number} in metres, centred on the origin
---@field tick integer steps taken
---@field deaths integer
---@field outcome? "victory"|"defeat"|"draw" for the soldiers
---@field [string] any the rules' own
local Battle = { RATE = tuning.RATE }
Battle.__index = Battle

--- For each unit table, the token of the battle that holds it now.
local holders = setmetatable(core.lasting("battle tables"), { __mode = "k" })

local NO_MEMORY = "not enough memory"

--- Calls fn, and puts a prefix before any error but a lack of memory, which is nobody's mistake.
---@param prefix string
---@param fn function
---@return any
local function within(prefix, fn, ...)
  local ok, result = pcall(fn, ...)
  if not ok then error(result == NO_MEMORY and result or prefix .. tostring(result), 0) end
  return result
end

---@param battle any
---@param method string
local function checkSelf(battle, method)
  if type(battle) ~= "table" or not rawget(battle, "token") then
    error(("battle:%s: self must be a battle; call it with a colon"):format(method), 3)
  elseif holders[battle.units] ~= battle.token then
    error(("battle:%s: a newer battle has taken this one's unit table; give each its own with "
      .. "`units = U.new()`"):format(method), 3)
  elseif battle.failed and method ~= "restore" then
    error(("battle:%s: a step failed and left half a tick; restore a save"):format(method), 3)
  end
end

--- A battle with nobody on the field, which does not hold its table yet.
---@param units kessrel.Units
---@param checked kessrel.Setup
---@return kessrel.Battle
local function create(units, checked)
  local battle = { units = units, token = {}, tick = 0, deaths = 0, orders = {}, failed = false }
  layout.create(battle, checked.castes)
  neighbours.create(battle)
  separation.create(battle)
  damage.create(battle)
  missiles.create(battle)
  return setmetatable(battle, Battle)
end

---@param battle kessrel.Battle
---@param checked kessrel.Setup
---@param text string
local function configure(battle, checked, text)
  battle.setup, battle.setupText = checked, text
  layout.configure(battle, checked)
  waves.configure(battle)
end

local OPTIONS = schema.record({
  scenario = schema.optional(function(value, path)
    if type(value) == "table" or type(value) == "string" then return value end
    schema.refuse(path, "a name, a path or a table", value)
  end, "siege"),
  seed = schema.optional(setup.SEED, 1),
  scale = schema.optional(setup.SCALE, 1),
  units = schema.optional(function(value, path)
    if type(value) == "table" and value.castes and value.mem and value.fields then return value end
    schema.refuse(path, "a unit table", value)
  end),
})

---@class kessrel.BattleOptions
---@field scenario? string|table a shipped scenario's name, a file's path, or the data ("siege")
---@field seed? integer (1)
---@field scale? integer how many times the armies and the field's area (1)
---@field units? kessrel.Units the table to reset and fight on: U, or a new one if scaled

---@param options? kessrel.BattleOptions
---@return kessrel.Battle
function Battle.new(options)
  local given = within("Battle.new: ", OPTIONS, options == nil and {} or options, "options")
  local units = given.units or given.scale == 1 and U or nil
  local path = type(given.scenario) == "string" and scenario.find(given.scenario)
  local checked = within((path or "scenario") .. ": ", function()
    return setup.check({
      scenario = not path and given.scenario or scenario.read(path --[[@as string]]),
      seed = given.seed, scale = given.scale,
      castes = units and units.castes or setup.scaledCastes(given.scale),
    })
  end)

  local battle = create(units or U.new({ castes = checked.castes }), checked)
  configure(battle, checked, save.writeSetup(checked))
  holders[battle.units] = battle.token
  battle.units.reset()
  waves.begin(battle)
  return battle
end

---@param battle kessrel.Battle
---@param times? table<string, number>
local function runRules(battle, times)
  for _, rule in ipairs(RULES) do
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
    schema.refuse("battle:step: times", "a table or nothing (a step is always 1/60 s)", times)
  end
  local ok, problem = pcall(runRules, self, times)
  self.failed = not ok
  if not ok then error(problem, 0) end
end

---@param order kessrel.Order
function Battle:order(order)
  checkSelf(self, "order")
  local checked = within("battle:order: ", orders.check, order, self, self.field, self.tick)
  orders.add(self.orders, checked)
end

--- Sixteen hex digits, over all that can affect a later tick.
---@return string
function Battle:hash()
  checkSelf(self, "hash")
  return ("%016x"):format(save.hash(self))
end

---@return string
function Battle:save()
  checkSelf(self, "save")
  return save.write(self)
end

--- Changes nothing unless the whole save is good, and there is memory for it.
---@param battle kessrel.Battle
---@param sections table<string, string>
---@param checked kessrel.Setup
local function apply(battle, sections, checked)
  save.checkSizes(sections, setup.counts(checked.castes))
  local field, units = layout.field(checked), battle.units
  local tick, deaths, ended, pending = save.readProgress(sections.progress, battle, field)
  local staged = battle
  if not battle.setup then
    configure(battle, checked, sections.setup)
  elseif checked ~= battle.setup then
    staged = create(units, checked)
    configure(staged, checked, sections.setup)
    staged.token = battle.token
  end

  local before, outcomeBefore = units.snapshot(), battle.outcome
  battle.outcome = battle.outcome or false -- a new key may need memory, so it is made now
  local ok, problem = pcall(units.restore, sections.units)
  if ok then ok, problem = pcall(staged.world.restore, staged.world, sections.world) end
  if not ok then
    battle.outcome = outcomeBefore
    units.restore(before)
    error(tostring(problem):match("%((.*)%)$") or problem, 0)
  end

  for key, value in next, staged do battle[key] = value end
  buffer.writestring(battle.saved, 0, sections.columns)
  buffer.fill(battle.scratch, 0, 0)
  battle.tick, battle.deaths, battle.outcome, battle.orders = tick, deaths, ended, pending
  battle.failed = false
end

local DAMAGED = "the save is damaged: "

--- Goes back, or forward, to a save of any battle on a table with the same castes.
---@param text string
function Battle:restore(text)
  checkSelf(self, "restore")
  within("battle:restore: ", function()
    local sections, checked = save.split(text), self.setup
    if sections.setup ~= self.setupText then
      checked = within(DAMAGED, save.readSetup, sections.setup)
      if schema.write(checked.castes) ~= schema.write(self.setup.castes) then
        error("the save is of a table with other castes, or another scale: use Battle.load", 0)
      end
    end
    within(DAMAGED, apply, self, sections, checked)
  end)
end

--- The saved battle, on a table of its own.
---@param text string
---@return kessrel.Battle
function Battle.load(text)
  return within("Battle.load: ", function()
    local sections = save.split(text)
    local checked = within(DAMAGED, save.readSetup, sections.setup)
    within(DAMAGED, save.checkSizes, sections, setup.counts(checked.castes))
    local battle = create(U.new({ castes = checked.castes }), checked)
    within(DAMAGED, apply, battle, sections, checked)
    holders[battle.units] = battle.token
    return battle
  end)
end

---@class kessrel.Status
---@field wave integer how many waves have fallen due
---@field waves? integer how many there are; nil if they are endless
---@field counts table<string, integer> units on the field by caste, the dying included

---@return kessrel.Status
function Battle:status()
  checkSelf(self, "status")
  local counts, total = {}, not self.scenario.endless and #self.scenario.waves or nil
  for _, caste in ipairs(self.castes) do
    counts[caste.name] = self.units.countLive(caste.first, caste.count)
  end
  return { wave = waves.due(self), waves = total, counts = counts }
end

---@class kessrel.Regiment
---@field id integer what an order calls it
---@field first integer its slots
---@field count integer
---@field alive integer
---@field x number the centre of its men
---@field z number
---@field heading number
---@field morale number from 0 to 1
---@field routing boolean
---@field order "hold"|"move"|"attack"
---@field goalX number where it holds, or moves to
---@field goalZ number

--- The regiments on the field, as of their last muster.
---@return kessrel.Regiment[]
function Battle:regiments()
  checkSelf(self, "regiments")
  local group, list = self.group, {}
  for _, caste in ipairs(self.army.castes) do
    for g = caste.firstGroup, caste.firstGroup + caste.groups - 1 do
      if group.alive[g] > 0 then
        list[#list + 1] = {
          id = g - self.army.firstGroup, first = group.first[g], count = caste.size,
          alive = group.alive[g], x = group.x[g], z = group.z[g], heading = group.heading[g],
          morale = group.morale[g], routing = group.routing[g] == 1,
          order = orders.NAME[group.order[g]], goalX = group.goalX[g], goalZ = group.goalZ[g],
        }
      end
    end
  end
  return list
end

--- The volleys and the acid in the air, and what burns on the ground.
---@return kessrel.Missile[]
function Battle:missiles()
  checkSelf(self, "missiles")
  return missiles.list(self)
end

return Battle
