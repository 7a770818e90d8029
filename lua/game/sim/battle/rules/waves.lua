-- Waves: armies take the field by the scenario's schedule. Each caste has a queue of its own, so an
-- army that finds no free block waits for one without holding up the other castes.

local K = require("game.shared")
local columns = require("game.sim.battle.columns")
local field = require("game.sim.battle.field")
local kernel = require("game.sim.kernel")
local simMath = require("game.sim.math")
local time = require("game.sim.battle.time")

local IDLE, random = K.UNIT_STATE.IDLE, simMath.random

---@class kessrel.WavesRule: kessrel.BuiltInRule
local waves = {
  name = "waves",
  columns = {
    unit = { side = "u8" },
    group = { side = "u8", size = "i32" }, -- how many units it came with
    caste = {
      armies = "i64", -- how many of its waves' armies have come,
      groups = "i64", -- and how many groups of the next one
    },
  },
  publishes = { unit = { "side" }, group = { "side" } },
}

--- A group that takes the field, as each rule's `enter` gets it. The table is used again.
---@class kessrel.Arrival
---@field id integer
---@field first integer its slots
---@field count integer
---@field caste kessrel.BattleCaste
---@field side kessrel.Side
---@field x number
---@field z number
---@field heading number
---@field dice integer a seed of its own, for game.sim.math.random
---@field army kessrel.Army

--- Keys that keep one group's random numbers apart.
waves.ROLL = { sway = 1, x = 2, z = 3, variant = 4, reload = 5 }

local enlist = kernel.new(function(i, unit, kind, side, heading, dice)
  unit.y[i], unit.heading[i], unit.kind[i], unit.side[i] = 0, heading, kind, side
  unit.state[i], unit.stateTime[i], unit.seed[i] = IDLE, 0, random(dice, i)
end)

--- A seed of its own for each pair of keys.
---@param seed integer
---@param a integer
---@param b integer
---@return integer
local function split(seed, a, b) return math.floor(random(seed, a, b) * (1 << 51)) end

--- Where group `nth` of an army stands, on one copy of the field.
---@return number x, number z
local function station(battle, army, armyDice, dice, tile, nth)
  local across, ROLL = (army.groups + army.rows - 1) // army.rows, waves.ROLL
  local x, z = field.tileCentre(battle, tile)
  x = x + army.x + army.width * ((nth % across + 0.5) / across - 0.5)
    + army.jitter * (2 * random(dice, -1, ROLL.x) - 1)
    + army.sway * (2 * random(armyDice, -1 - tile, ROLL.sway) - 1)
  z = z + army.z + army.depth * ((nth // across + 0.5) / army.rows - 0.5)
    + army.jitter * (2 * random(dice, -1, ROLL.z) - 1)
  return x, z
end

--- Puts group `index` of an army on the field, in a free block, and shows it to every rule.
---@param battle kessrel.Battle
---@param army kessrel.Army
---@param armyDice integer
---@param index integer from 0, through the copies of a scaled battle
local function deploy(battle, army, armyDice, index)
  local inner, caste, side = battle.inner, battle.castes[army.caste], battle.sides[army.side]
  local first, arrival = assert(battle.units.allocBlock(caste.kind)), inner.arrival
  local tile, nth = index // army.groups, index % army.groups
  arrival.army, arrival.caste, arrival.side = army, caste, side
  arrival.id, arrival.first = inner.unit.group[first], first
  arrival.count = inner.formations[army].size
  arrival.dice = split(armyDice, tile, nth)
  arrival.x, arrival.z = station(battle, army, armyDice, arrival.dice, tile, nth)
  if battle.map then arrival.x, arrival.z = battle.map:slide(arrival.x, arrival.z, 0.0, 0.0) end
  arrival.heading = army.heading or side.alliance == 1 and 0.0 or math.pi

  columns.clearGroup(battle, arrival.id, first, caste.size)
  for _, rule in ipairs(inner.book.all) do
    if rule.enter then rule.enter(battle, arrival) end
  end
end

function waves.enter(battle, arrival)
  local unit, group, side = battle.inner.unit, battle.inner.group, arrival.side.number
  group.side[arrival.id], group.size[arrival.id] = side, arrival.count
  enlist:run(arrival.first, arrival.count, unit, arrival.caste.kind, side, arrival.heading,
    arrival.dice)
end

--- Sorts the waves' armies into each caste's schedule. Each entry knows which sides are still to
--- come, from it on.
function waves.create(battle)
  local inner = battle.inner
  inner.schedules, inner.arrival = {}, {}
  for _, caste in ipairs(inner.fielded) do inner.schedules[caste] = {} end
  for _, wave in ipairs(inner.book.replaced.waves and {} or battle.scenario.waves) do
    for _, army in ipairs(wave.armies) do
      local schedule = inner.schedules[battle.castes[army.caste]]
      table.insert(schedule, { tick = time.ticks(wave.time), army = army })
    end
  end
  for _, caste in ipairs(inner.fielded) do
    local schedule, sides = inner.schedules[caste], 0
    for place = #schedule, 1, -1 do
      sides = sides | 1 << battle.sides[schedule[place].army.side].number
      schedule[place].sides = sides
    end
  end
end

--- The caste's next army and the tick at which it is due, or nil if all have come.
---@param battle kessrel.Battle
---@param caste kessrel.BattleCaste
---@return kessrel.Army?, integer
local function nextArmy(battle, caste)
  local schedule, endless = battle.inner.schedules[caste], battle.scenario.endless
  local sent = battle.inner.caste.armies[caste.row]
  if #schedule == 0 or sent >= #schedule and not endless then return nil, 0 end
  local entry = schedule[sent % #schedule + 1]
  return entry.army, entry.tick + sent // #schedule * time.ticks(endless or 0)
end

--- The set of sides that have an army still to come.
---@param battle kessrel.Battle
---@return integer
function waves.awaited(battle)
  local inner, sides = battle.inner, 0
  for _, caste in ipairs(inner.fielded) do
    local sent = battle.scenario.endless and 0 or inner.caste.armies[caste.row]
    local entry = inner.schedules[caste][sent + 1]
    if entry then sides = sides | entry.sides end
  end
  return sides
end

--- How many waves have fallen due.
---@param battle kessrel.Battle
---@return integer
function waves.due(battle)
  local endless, count = battle.scenario.endless, 0
  for _, wave in ipairs(battle.scenario.waves) do
    local since = math.max(battle.tick - 1, 0) - time.ticks(wave.time)
    if since >= 0 then count = count + 1 + (endless and since // time.ticks(endless) or 0) end
  end
  return count
end

function waves.step(battle)
  local U, armies, groups = battle.units, battle.inner.caste.armies, battle.inner.caste.groups
  for _, caste in ipairs(battle.inner.fielded) do
    local row, army, due = caste.row, nextArmy(battle, caste)
    while army and due <= battle.tick and U.freeBlocks(caste.kind) > 0 do
      deploy(battle, army, split(battle.seed, caste.kind, armies[row]), groups[row])
      groups[row] = groups[row] + 1
      if groups[row] >= army.groups * battle.scale then
        armies[row], groups[row] = armies[row] + 1, 0
        army, due = nextArmy(battle, caste)
      end
    end
  end
end

--- Puts on the field the armies that start there.
---@param battle kessrel.Battle
function waves.begin(battle)
  for place, army in ipairs(battle.scenario.armies) do
    for index = 0, army.groups * battle.scale - 1 do
      deploy(battle, army, split(battle.seed, 0, place), index)
    end
  end
  waves.step(battle)
end

return waves
