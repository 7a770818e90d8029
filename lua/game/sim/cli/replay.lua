-- Replays: a battle's start, its orders and its hashes, an entry a line, written as it goes.
-- docs/determinism.md describes the format.

local Battle = require("game.sim.battle")
local data = require("game.sim.data")

local MAGIC, FORMAT = "kessrel replay ", 1

local replay = {}

--- Plain data as a Lua expression on one line: the same text on every machine.
---@param value any
---@return string
local function write(value)
  if type(value) == "string" then
    local function escape(char) return ("\\%03d"):format(char:byte()) end
    return '"' .. value:gsub('[\0-\31"\\\127]', escape) .. '"'
  elseif type(value) ~= "table" then
    return ("%q"):format(value)
  end
  local members = {}
  for index, key in ipairs(data.keys(value)) do
    members[index] = (key == index and "" or "[" .. write(key) .. "]=") .. write(value[key])
  end
  return "{" .. table.concat(members, ",") .. "}"
end

---@param rules kessrel.BattleRule[]
---@return string[]
local function namesOf(rules)
  local names = {}
  for index, rule in ipairs(rules) do names[index] = rule.name end
  return names
end

---@class kessrel.Recorder
---@field battle kessrel.Battle
---@field path string
---@field file file*
---@field parts string[]
local Recorder = {}
Recorder.__index = Recorder

--- Each entry goes to the system at once, so that a crash loses none.
---@param word string
---@param entry table
---@param bytes? string what follows the line
function Recorder:add(word, entry, bytes)
  local ok, cause = self.file:write(word, " ", write(entry), "\n")
  if ok and bytes then ok, cause = self.file:write(bytes, "\n") end
  if ok then ok, cause = self.file:flush() end
  if not ok then error(("cannot record to %s: %s"):format(self.path, cause), 0) end
end

function Recorder:addHashes()
  local hashes = self.battle:hashes()
  local entry = { self.battle.tick } ---@type any[]
  for index, part in ipairs(self.parts) do entry[index + 1] = hashes[part] end
  self:add("hashes", entry)
end

function Recorder:stepped()
  if self.battle.tick % Battle.RATE == 0 then self:addHashes() end
end

--- Notes an order that the battle has taken.
---@param order kessrel.Order
function Recorder:ordered(order) self:add("order", { self.battle.tick, order }) end

--- Notes that at `tick` the battle went to a save.
---@param tick integer
---@param text string
function Recorder:restored(tick, text) self:add("save", { tick, #text }, text) end

--- A battle whose step failed has no hash. Its replay ends just before that step.
function Recorder:finish()
  local _ <close> = self.file
  if pcall(self.battle.hash, self.battle) then self:addHashes() end
  self:add("end", { self.battle.tick })
end

---@param path string
---@param battle kessrel.Battle
---@param start kessrel.Start
---@return kessrel.Recorder
function replay.record(path, battle, start)
  local file, problem = io.open(path, "wb")
  if not file then error("cannot record to " .. problem, 0) end
  local self = setmetatable({
    battle = battle, path = path, file = file, parts = data.keys(battle:hashes()),
  }, Recorder)
  file:write(MAGIC, FORMAT, "\n")
  self:add("head", { release = start.release, rules = namesOf(start.rules), parts = self.parts })
  if start.fresh then
    self:add("new", { scenario = battle.scenario, seed = battle.seed, scale = battle.scale })
  else
    self:restored(battle.tick, battle:save())
  end
  self:addHashes()
  return self
end

local TICK, TABLE, NAME = data.integer(0, 1 << 53), data.type("table"), data.text(200)
local ANY_INTEGER, HASHES = data.integer(math.mininteger, math.maxinteger), data.list(NAME, 20000)

local ENTRIES = {
  head = data.record({ release = NAME, rules = data.list(NAME, 64), parts = HASHES }),
  new = data.record({ scenario = TABLE, seed = ANY_INTEGER, scale = ANY_INTEGER }),
  save = data.record({ TICK, data.integer(0, math.maxinteger) }),
  order = data.record({ TICK, TABLE }),
  hashes = function(entry, path)
    local tick = TICK(TABLE(entry, path)[1], path .. "[1]")
    return { tick, HASHES(table.move(entry, 2, #entry, 1, {}), path) }
  end,
  ["end"] = data.record({ TICK }),
}
local WORD = data.oneOf(ENTRIES)

---@param line string
---@return table
local function parse(line)
  local word, source = line:match("^[ \t]*([^ \t{]*)(.*)$")
  local check = ENTRIES[WORD(word, "its first word")]
  local entry = check(data.read("return " .. source), word)
  entry.word = word
  return entry
end

--- The whole entries of a replay. A crash may have cut the last one, which is then left out.
---@param file file*
---@return table[]
local function readEntries(file)
  local start, cause = file:read(#MAGIC + 3)
  if cause then error(cause, 0) end
  local format = (start or ""):gsub("^\xEF\xBB\xBF", ""):match("^" .. MAGIC .. "(.*)")
  if not format then error("not a Kessrel replay, or not UTF-8: it does not start as one", 0) end
  local text = format .. (file:read("a") or "")
  local version, at = text:match("^([0-9]+)[ \t\r]*\n()")
  if version and tonumber(version) > FORMAT then
    error(("the replay is newer than this release: its format is %s"):format(version), 0)
  end

  local entries, number = {}, 1
  while at and at <= #text do
    local line, ending, after = text:match("^([^\n]*)(\n?)()", at)
    at, number = after, number + 1
    if line:find("[^ \t\r]") then
      local ok, entry = pcall(parse, line)
      if not ok and ending == "" or ok and entry.word == "save" and entry[2] > #text + 1 - at then
        break
      elseif not ok then
        error(("the replay is damaged: line %d: %s"):format(number, (entry:gsub("^%?:1: ", ""))), 0)
      end
      if entry.word == "save" then
        entry.text, at = text:sub(at, at + entry[2] - 1), at + entry[2]
      end
      entries[#entries + 1] = entry
    end
  end
  return entries
end

--- The rules that a replay was recorded with, in their order.
---@param names string[]
---@param given kessrel.BattleRule[]
---@return kessrel.BattleRule[]
local function arrange(names, given)
  local rules, wanted = {}, {}
  for index, name in ipairs(names) do wanted[name] = index end
  for _, rule in ipairs(given) do
    if not wanted[rule.name] then
      error(('it was recorded without the rule "%s"'):format(rule.name), 0)
    end
    rules[wanted[rule.name]] = rule
  end
  for index, name in ipairs(names) do
    if not rules[index] then
      error(('it needs the rule "%s", which was not given'):format(name), 0)
    end
  end
  return rules
end

---@class kessrel.Player
---@field battle kessrel.Battle
---@field release string that recorded it
---@field checking boolean
---@field whole boolean it has its last entry
---@field fresh boolean it starts at tick 0, and not from a save
---@field rules kessrel.BattleRule[]
---@field parts string[]
---@field entries table[]
---@field next integer
local Player = {}
Player.__index = Player

---@param recorded string[]
function Player:compare(recorded)
  local hashes, differing = self.battle:hashes(), {}
  for index, part in ipairs(self.parts) do
    if hashes[part] ~= recorded[index] then differing[#differing + 1] = part end
  end
  if #differing == 0 then return end
  error(("the replay differs at tick %d, in %s")
    :format(self.battle.tick, table.concat(differing, ", ")), 0)
end

--- Does all that was recorded at this tick. False if the replay has no more.
---@param commander kessrel.Commander
---@return boolean
function Player:catchUp(commander)
  while self.entries[self.next] do
    local entry, tick = self.entries[self.next], self.battle.tick
    if entry[1] and entry[1] > tick then return true end
    if entry[1] ~= tick then
      error(("the replay is damaged: at tick %d it goes back"):format(tick), 0)
    end
    self.next = self.next + 1
    if entry.word == "order" then commander:order(entry[2]) end
    if entry.word == "save" then commander:restore(entry.text) end
    if entry.word == "hashes" and self.checking then self:compare(entry[2]) end
  end
  return false
end

--- Reads a replay, and makes its battle. The caller puts the path before an error.
---@param path string
---@param release string
---@param rules kessrel.BattleRule[]
---@return kessrel.Player
function replay.open(path, release, rules)
  local file <close>, problem = io.open(path, "rb")
  if not file then error(tostring(problem):sub(#path + 3), 0) end
  local entries = readEntries(file)
  local head, start = entries[1] or {}, entries[2] or {}
  if head.word ~= "head" or start.word ~= "new" and start.word ~= "save" then
    error("the replay is cut short, or damaged: it has no start", 0)
  end
  rules = arrange(head.rules, rules)
  local fresh = { scenario = start.scenario, seed = start.seed, scale = start.scale, rules = rules }
  return setmetatable({
    battle = start.text and Battle.load(start.text, { rules = rules }) or Battle.new(fresh),
    release = head.release, checking = head.release == release, fresh = not start.text,
    whole = entries[#entries].word == "end", rules = rules, parts = head.parts, entries = entries,
    next = 3,
  }, Player)
end

return replay
