-- The save format, version 1, which docs/determinism.md describes: a battle's state as text and
-- back. It reads and checks; game.sim.battle decides what to change.

local buffer = require("game.sim.buffer")
local columns = require("game.sim.battle.columns")
local core = require("game.sim.core")
local K = require("game.shared")
local orders = require("game.sim.battle.orders")
local schema = require("game.sim.battle.schema")
local setup = require("game.sim.battle.setup")

local MAGIC, VERSION = "KESSREL\x1a", 1

--- The magic, the version, the size of each section and the checksum of the sections.
local SECTIONS = { "setup", "progress", "units", "columns", "world" }
local HEADER = "<c8I4" .. ("I4"):rep(#SECTIONS) .. "i8"
local HEADER_SIZE = HEADER:packsize()

--- The tick, the deaths and the outcome; then each pending order. A NaN is a number left out.
local PROGRESS, ORDER = "<i8i8B", "<i8i4Bi4ddd"
local OUTCOMES = { "victory", "defeat", "draw" }
local OUTCOME_CODES = { victory = 1, defeat = 2, draw = 3 }
local NOTHING = string.unpack("<d", "\0\0\0\0\0\0\xF8\x7F")
local COUNTER = schema.integer(0, 1 << 53)

local save = {}

local function given(number) return number == number and number or nil end

---@param checked kessrel.Setup
---@return string
function save.writeSetup(checked) return "return " .. schema.write(checked) end

---@param text string
---@return kessrel.Setup
function save.readSetup(text) return setup.check(core.data.read(text)) end

---@param battle kessrel.Battle
---@return string
local function writeProgress(battle)
  local parts = { PROGRESS:pack(battle.tick, battle.deaths, OUTCOME_CODES[battle.outcome] or 0) }
  for index, order in ipairs(orders.list(battle.orders)) do
    parts[index + 1] = ORDER:pack(order.tick, order.regiment, orders.KIND[order.kind],
      order.target or -1, order.x or NOTHING, order.z or NOTHING, order.heading or NOTHING)
  end
  return table.concat(parts)
end

---@param text string
---@param battle kessrel.Battle
---@param field {width: number, depth: number}
---@return integer tick, integer deaths, string? outcome, kessrel.Orders
function save.readProgress(text, battle, field)
  if #text < PROGRESS:packsize() or (#text - PROGRESS:packsize()) % ORDER:packsize() ~= 0 then
    error("its orders have the wrong size", 0)
  end
  local tick, deaths, outcome, start = PROGRESS:unpack(text)
  tick, deaths = COUNTER(tick, "its tick"), COUNTER(deaths, "its count of deaths")
  schema.integer(0, #OUTCOMES)(outcome, "its outcome")
  local pending = {}
  for at = start, #text, ORDER:packsize() do
    local due, regiment, kind, target, x, z, heading = ORDER:unpack(text, at)
    orders.add(pending, orders.check({
      tick = due, regiment = regiment, kind = orders.NAME[kind],
      target = target >= 0 and target or nil, x = given(x), z = given(z), heading = given(heading),
    }, battle, field, tick))
  end
  return tick, deaths, OUTCOMES[outcome], pending
end

--- Covers what a save does, without a copy of the table. The columns say which blocks are taken.
---@param battle kessrel.Battle
---@return integer
function save.hash(battle)
  local U, free = battle.units, ""
  for _, caste in ipairs(battle.castes) do free = free .. ("<i4"):pack(U.freeBlocks(caste.kind)) end
  return core.hash.of(battle.setupText, writeProgress(battle), U.mem, free, battle.saved,
    battle.world:snapshot())
end

---@param battle kessrel.Battle
---@return string
function save.write(battle)
  local head, progress, units = battle.setupText, writeProgress(battle), battle.units.snapshot()
  local saved, world = buffer.tostring(battle.saved), battle.world:snapshot()
  local header = HEADER:pack(MAGIC, VERSION, #head, #progress, #units, #saved, #world,
    core.hash.of(head, progress, units, saved, world))
  return header .. head .. progress .. units .. saved .. world
end

--- The sections by name, if the text is a whole save of this version.
---@param text any
---@return table<string, string>
function save.split(text)
  if type(text) ~= "string" then schema.refuse("text", "a string", text) end
  if text == "" or text:sub(1, #MAGIC) ~= MAGIC:sub(1, #text) then
    error("not a Kessrel save: it does not start with the magic", 0)
  elseif #text < HEADER_SIZE then
    error(("the save is cut short: it has %d bytes, less than a header"):format(#text), 0)
  end
  local header = { HEADER:unpack(text) }
  local version, checksum, size = header[2], header[#SECTIONS + 3], HEADER_SIZE
  if version ~= VERSION then
    error(("the save is %s: its version is %d, and this release reads version %d")
      :format(version > VERSION and "newer than this release" or "damaged", version, VERSION), 0)
  end
  for index = 1, #SECTIONS do size = size + header[index + 2] end
  if size ~= #text then
    error(("the save is %s: it has %d bytes, and its header says %d")
      :format(#text < size and "cut short, or damaged" or "damaged", #text, size), 0)
  end

  local sections, at = {}, HEADER_SIZE
  for index, name in ipairs(SECTIONS) do
    sections[index] = text:sub(at + 1, at + header[index + 2])
    sections[name], at = sections[index], at + header[index + 2]
  end
  if core.hash.of(table.unpack(sections)) ~= checksum then
    error("the save is damaged: its checksum does not match", 0)
  end
  return sections
end

--- A file's text. Only what starts as a save does is read to its end.
---@param path string
---@return string
function save.readFile(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then error(problem, 0) end
  local start, cause = file:read(#MAGIC)
  if cause then error(path .. ": " .. cause, 0) end
  return start == MAGIC and start .. (file:read("a") or "") or start or ""
end

--- A save must really hold the table that it asks for, before any of it is allocated.
---@param sections table<string, string>
---@param counts kessrel.Counts
function save.checkSizes(sections, counts)
  local whole = #sections.units >= counts.unit * K.UNIT_STRIDE
  if not whole or #sections.columns ~= columns.savedBytes(counts) then
    error("its units or columns have the wrong size for its castes", 0)
  end
end

return save
