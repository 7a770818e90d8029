-- Turns a save of version 1 into one of today's. docs/determinism.md describes that format.

local U = require("game.sim.units")
local buffer = require("game.sim.buffer")
local data = require("game.sim.data")
local orders = require("game.sim.battle.rules.orders")
local rulebook = require("game.sim.battle.rulebook")
local save = require("game.sim.battle.save")
local setup = require("game.sim.battle.setup")
local view = require("game.sim.view")

local START = "KESSREL\x1a\1\0\0\0" -- the magic and the version

--- After those, the size of each section and the checksum of the sections.
local SECTIONS = { "setup", "progress", "units", "columns", "world" }
local HEADER = "<c12" .. ("I4"):rep(#SECTIONS) .. "i8"

--- The tick, the deaths and the outcome; then each pending order. A NaN is a number left out.
local PROGRESS, ORDER = "<i8i8B", "<i8i4Bi4ddd"
local OUTCOMES = { "victory", "defeat", "draw" }
local WINNERS = { "army", "swarm" }

--- The columns, which version 1 knew only by their order. Each is padded to 64 bytes.
local COLUMNS = {
  { "unit", "health f32 cooldown f32 target i32 place u16" },
  { "group", [[used u8 alive i32 engaged i32 x f32 z f32 anchorX f32 anchorZ f32 heading f32
    velocityX f32 velocityZ f32 order u8 goalX f32 goalZ f32 goalHeading f32 quarry i32 enemy i32
    morale f32 routing u8 reload f32]] },
  { "caste", "armies i64 groups i64" },
}

local version1 = {}

---@param text string
---@return boolean
function version1.is(text) return text:sub(1, #START) == START end

--- The sections by name, if the text is a whole save.
---@param text string
---@return table<string, string>
local function split(text)
  local size = HEADER:packsize()
  if #text < size then
    error(("the save is cut short: it has %d bytes, less than a header"):format(#text), 0)
  end
  local header, sections, at = { HEADER:unpack(text) }, {}, size
  for index = 1, #SECTIONS do size = size + header[index + 1] end
  if size ~= #text then
    error(("the save is %s: it has %d bytes, and its header says %d")
      :format(#text < size and "cut short, or damaged" or "damaged", #text, size), 0)
  end
  for index, name in ipairs(SECTIONS) do
    sections[index] = text:sub(at + 1, at + header[index + 1])
    sections[name], at = sections[index], at + header[index + 1]
  end
  if data.checksum(table.unpack(sections)) ~= header[#SECTIONS + 2] then
    error("the save is damaged: its checksum does not match", 0)
  end
  return sections
end

local function given(number) return number == number and number or nil end

---@param battle kessrel.Battle
---@param text string
local function readProgress(battle, text)
  if #text < PROGRESS:packsize() or (#text - PROGRESS:packsize()) % ORDER:packsize() ~= 0 then
    error("its orders have the wrong size", 0)
  end
  local tick, deaths, outcome, start = PROGRESS:unpack(text)
  data.integer(0, #OUTCOMES)(outcome, "its outcome")
  battle.tick, battle.deaths = tick, deaths
  battle.outcome, battle.winner = OUTCOMES[outcome], WINNERS[outcome]
  for at = start, #text, ORDER:packsize() do
    local due, regiment, kind, target, x, z, heading = ORDER:unpack(text, at)
    orders.add(battle.inner.parts.orders, orders.check({
      tick = due, regiment = regiment, kind = orders.NAME[kind],
      target = target >= 0 and target or nil, x = given(x), z = given(z), heading = given(heading),
    }, battle.inner.plan, tick))
  end
end

--- Version 1 numbered the groups in the table's order. Gives today's number for each.
---@param battle kessrel.Battle
---@return table<integer, integer>
local function renumber(battle)
  local numbers, old = { [-1] = -1 }, 0
  for _, caste in ipairs(battle.castes) do
    for g = caste.firstGroup, caste.firstGroup + caste.groups - 1 do
      numbers[old], old = g, old + 1
    end
  end
  return numbers
end

---@param battle kessrel.Battle
---@param text string
local function readColumns(battle, text)
  local inner, bytes, at, numbers = battle.inner, buffer.fromstring(text), 0, renumber(battle)
  for _, entry in ipairs(COLUMNS) do
    local owner, count = entry[1], inner.plan.counts[entry[1]]
    for name, type in entry[2]:gmatch("([^ \n]+) ([^ \n]+)") do
      local size, column = tonumber(type:sub(2)) // 8, inner[owner][name]
      if at + size * count > #text then error("its columns have the wrong size", 0) end
      local old = view.of(bytes, type, at, size, count)
      if owner ~= "group" then view.copy(column, old) end
      for g = 0, owner == "group" and count - 1 or -1 do
        local namesGroup = name == "quarry" or name == "enemy"
        column[numbers[g]] = namesGroup and (numbers[old[g]] or -1) or old[g]
      end
      at = at + (size * count + 63) // 64 * 64
    end
  end
  if at ~= #text then error("its columns have the wrong size", 0) end
end

--- Then a caste had one side, and a group filled its block in its caste's one formation.
---@param battle kessrel.Battle
local function addWhatIsNew(battle)
  local inner, sideOf = battle.inner, {}
  local group, sky = inner.group, inner.sky
  for _, caste in ipairs(battle.castes) do
    local form = battle.scenario.castes[caste.name]
    local side = battle.sides[form.side].number
    sideOf[caste.row] = side
    for g = caste.firstGroup, caste.firstGroup + caste.groups - 1 do
      if group.used[g] == 1 then
        group.side[g], group.size[g], group.files[g] = side, form.size, form.files
        group.firstPlace[g] = inner.unit.place[group.first[g]] // form.size * form.size
        view.fill(inner.unit.side, side, group.first[g], form.size)
        inner.side.groups[side] = inner.side.groups[side] + 1
      end
    end
  end
  for entity in sky.world:each(sky.Shot) do
    sky.world:set(entity, sky.Side, sideOf[sky.world:get(entity, sky.Shot).caste] or 1)
  end
end

---@param battle kessrel.Battle
---@param sections table<string, string>
local function fill(battle, sections)
  readProgress(battle, sections.progress)
  battle.units.restore(sections.units)
  battle.inner.sky.world:restore(sections.world)
  readColumns(battle, sections.columns)
  addWhatIsNew(battle)
end

local SETUP = data.record({
  scenario = data.type("table"), castes = data.type("table"),
  seed = setup.SEED, scale = setup.SCALE,
})

---@param text string
---@return string
function version1.upgrade(text)
  local sections, book, battle = split(text), rulebook.new({}), {}
  local checked = save.judge(function()
    local old = SETUP(data.read(sections.setup), "its setup")
    if old.scenario.sides or old.scenario.castes then error("it is newer than it says", 0) end
    return setup.check(old, book)
  end)
  save.checkSize(checked, #sections.units)
  battle.units = save.judge(U.new, { castes = checked.castes })
  save.build(battle, checked, book)
  save.judge(fill, battle, sections)
  return save.state(battle):save()
end

return version1
