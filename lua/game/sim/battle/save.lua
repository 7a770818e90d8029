-- A battle as the parts of a game.sim.state, which saves, hashes and compares them.
-- docs/determinism.md lists the parts.

local K = require("game.shared")
local State = require("game.sim.state")
local columns = require("game.sim.battle.columns")
local data = require("game.sim.data")
local layout = require("game.sim.battle.layout")
local orders = require("game.sim.battle.rules.orders")
local rulebook = require("game.sim.battle.rulebook")
local setup = require("game.sim.battle.setup")

local optional = data.optional

local save = {}

local COUNTER = data.integer(0, 1 << 53)
local PROGRESS = data.record({
  tick = COUNTER, deaths = COUNTER, winner = optional(data.text(40)),
  outcome = optional(data.oneOf({ victory = true, defeat = true, draw = true })),
})
local RULE_NAMES, TABLE = data.list(data.text(40), 64), data.type("table")

--- A state over a battle's parts, with the columns of only these of its user's rules.
---@param battle kessrel.Battle
---@param rules string[]
---@param packed table the part that holds its setup
---@return kessrel.GameState
local function stateOf(battle, rules, packed)
  local inner, left = battle.inner, {}
  local parts = { setup = packed, progress = inner.progress, units = battle.units }
  for _, rule in ipairs(inner.book.added) do left[rule] = true end
  for _, name in ipairs(rules) do left[inner.book.named[name]] = nil end
  for name, part in pairs(inner.parts) do parts[name] = part end
  for _, column in ipairs(inner.saved) do
    if not left[column.rule] then parts[column.part] = column.view end
  end
  return State.new(parts)
end

--- Lays a battle out, and gives it its state. The setup never changes, so it is packed once, as a
--- save within the save, and not walked at every hash.
---@param battle kessrel.Battle
---@param checked kessrel.Setup
---@param book kessrel.Rulebook
function save.build(battle, checked, book)
  layout.build(battle, checked, book)
  local inner = battle.inner
  inner.progress, inner.packed = {}, State.new({ setup = checked }):save()
  inner.state = stateOf(battle, checked.rules, { inner.packed })
end

--- The battle's state, up to date.
---@param battle kessrel.Battle
---@return kessrel.GameState
function save.state(battle)
  local progress = battle.inner.progress
  progress.tick, progress.deaths = battle.tick, battle.deaths
  progress.outcome, progress.winner = battle.outcome, battle.winner
  return battle.inner.state
end

--- A message without the line of ours, and the call, that a module has put before it.
---@param problem any
---@return string
function save.cause(problem)
  local text = tostring(problem)
  return text:match("^.-:%d+: s:[a-z]+: (.*)") or text:match(" to 'restore' %((.*)%)$") or text
end

--- Calls fn, and gives any error but a lack of memory as a fault of the save.
---@param fn function
---@return any, any
function save.judge(fn, ...)
  local ok, first, second = pcall(fn, ...)
  if ok then return first, second end
  if first == "not enough memory" then error(first, 0) end
  error("the save is damaged, or its rules have changed: " .. save.cause(first), 0)
end

--- A user's rules in the order that a save had them, and then those that are new to it.
---@param names string[]
---@param added kessrel.BattleRule[]
---@return kessrel.BattleRule[]
local function arrange(names, added)
  local named, rules = {}, {}
  for _, rule in ipairs(added) do named[rule.name] = rule end
  for index, name in ipairs(names) do
    if not named[name] then
      error(('the save needs the rule "%s", which was not given'):format(name), 0)
    end
    rules[index], named[name] = named[name], nil
  end
  for _, rule in ipairs(added) do rules[#rules + 1] = named[rule.name] end
  return rules
end

---@class kessrel.Head what a save says of itself, checked
---@field setup kessrel.Setup
---@field book kessrel.Rulebook
---@field rules string[] the user's rules that it was made with
---@field same boolean its setup is the battle's own

---@param packed string
---@param added kessrel.BattleRule[]
---@return kessrel.Head
local function unpackSetup(packed, added)
  local given = {}
  save.judge(function() State.new({ setup = given }):restore(packed) end)
  local rules = save.judge(RULE_NAMES, given.rules, "its rules")
  local book = rulebook.new(arrange(rules, added))
  save.judge(TABLE, given.castes, "its castes")
  return { setup = save.judge(setup.check, given, book), book = book, rules = rules, same = false }
end

---@param progress table
---@param pending table
---@param plan kessrel.BattlePlan
local function checkProgress(progress, pending, plan)
  local now = PROGRESS(progress, "progress").tick
  if math.type(progress.tick) ~= "integer" or math.type(progress.deaths) ~= "integer" then
    error("its counts are not integers", 0)
  end
  for tick, due in pairs(pending) do
    for g, given in pairs(TABLE(due, "its orders")) do
      local order = orders.check(given, plan, now)
      if given.tick ~= tick or given.group ~= g or order.group ~= g then
        error("an order is out of its place", 0)
      end
    end
  end
end

--- A save must really hold the table that it asks for, before any of that is allocated.
---@param checked kessrel.Setup
---@param size integer
function save.checkSize(checked, size)
  if size < setup.counts(checked.castes).unit * K.UNIT_STRIDE then
    error("the save is damaged: it has the wrong size for its castes", 0)
  end
end

--- Reads and checks the small parts of a save. It changes nothing.
---@param text string
---@param added kessrel.BattleRule[]
---@param inner? kessrel.Inner of the battle that it is for, which most likely has the same setup
---@return kessrel.Head
function save.head(text, added, inner)
  local packed, progress, pending = {}, {}, {}
  local small = State.new({ setup = packed, progress = progress, orders = pending })
  small:restore(text, { partial = true })
  if type(packed[1]) ~= "string" then error("the save is not of a battle", 0) end
  local same = inner and packed[1] == inner.packed and next(packed, 1) == nil
  local head = inner and same and { setup = inner.setup, book = inner.book, same = true }
    or unpackSetup(packed[1], added)
  save.checkSize(head.setup, #text)
  local plan = inner and same and inner.plan or layout.plan(head.setup)
  save.judge(checkProgress, progress, pending, plan)
  return head
end

--- Puts a save into a battle that is laid out for its head, whole or not at all.
---@param battle kessrel.Battle
---@param text string
---@param head kessrel.Head
function save.restore(battle, text, head)
  local inner, outcome, winner = battle.inner, battle.outcome, battle.winner
  local state = head.same and inner.state or stateOf(battle, head.rules, {})
  -- A new key may need memory, which could fail too late. So both are made now.
  local ok, problem = pcall(function()
    rawset(battle, "outcome", outcome or false)
    rawset(battle, "winner", winner or false)
    state:restore(text)
  end)
  if not ok then
    if battle.outcome == false then battle.outcome = nil end
    if battle.winner == false then battle.winner = nil end
    error(problem, 0)
  end
  local progress = inner.progress
  battle.tick, battle.deaths = progress.tick, progress.deaths
  battle.outcome, battle.winner = progress.outcome, progress.winner
  columns.clear(inner.scratch)
end

return save
