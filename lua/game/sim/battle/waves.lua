-- Waves: armies take the field by the scenario's schedule. Each caste has a queue of its own, so an
-- army that finds no free block waits for one without holding up the other castes.

local K = require("game.shared")
local kernel = require("game.sim.kernel")
local layout = require("game.sim.battle.layout")
local orders = require("game.sim.battle.orders")
local simMath = require("game.sim.math")
local tuning = require("game.sim.battle.tuning")

local IDLE, random, toTicks = K.UNIT_STATE.IDLE, simMath.random, tuning.ticks

local waves = {}

--- Keys that keep one group's random numbers apart.
local ROLL = { sway = 1, x = 2, z = 3, variant = 4, reload = 5 }

local enlist = kernel.new(function(i, unit, group, g, caste, firstPlace, dice)
  local place = firstPlace + i - group.first[g]
  local across, ahead = caste.places.x[place], caste.places.z[place]
  local sin, cos = group.sin[g], group.cos[g]
  unit.x[i] = group.anchorX[g] + across * cos + ahead * sin
  unit.z[i] = group.anchorZ[g] - across * sin + ahead * cos
  unit.y[i], unit.heading[i], unit.kind[i] = 0, group.heading[g], caste.kind
  unit.state[i], unit.stateTime[i], unit.seed[i] = IDLE, 0, random(dice, i)
  unit.health[i], unit.place[i], unit.target[i] = caste.stats.health, place, -1
  unit.cooldown[i] = caste.stats.cooldown * random(dice, i, 1)
end)

--- A seed of its own for each pair of keys.
---@param seed integer
---@param a integer
---@param b integer
---@return integer
local function split(seed, a, b) return math.floor(random(seed, a, b) * (1 << 51)) end

--- Puts group `index` of an army on the field, in a free block.
---@param battle kessrel.Battle
---@param army kessrel.Army
---@param armyDice integer
---@param index integer from 0, through the copies of a scaled battle
local function deploy(battle, army, armyDice, index)
  local caste, group = battle.named[army.caste], battle.group
  local first = assert(battle.units.allocBlock(caste.kind))
  local g = battle.unit.group[first]
  local tile, nth = index // army.groups, index % army.groups
  local dice = split(armyDice, tile, nth)

  local files = (army.groups + army.rows - 1) // army.rows
  local x, z = layout.tileCentre(battle, tile)
  x = x + army.x + army.width * ((nth % files + 0.5) / files - 0.5)
    + army.jitter * (2 * random(dice, -1, ROLL.x) - 1)
    + army.sway * (2 * random(armyDice, -1 - tile, ROLL.sway) - 1)
  z = z + army.z + army.depth * ((nth // files + 0.5) / army.rows - 0.5)
    + army.jitter * (2 * random(dice, -1, ROLL.z) - 1)
  local heading = army.heading or caste.side == battle.army and 0 or math.pi
  local missile = battle.tuning[caste.stats.missile]

  group.used[g], group.alive[g], group.engaged[g] = 1, caste.size, 0
  group.x[g], group.anchorX[g], group.goalX[g], group.velocityX[g] = x, x, x, 0
  group.z[g], group.anchorZ[g], group.goalZ[g], group.velocityZ[g] = z, z, z, 0
  group.heading[g], group.goalHeading[g] = heading, heading
  group.sin[g], group.cos[g] = simMath.sin(heading), simMath.cos(heading)
  group.order[g] = orders.KIND[army.order or caste.drilled and "hold" or "attack"]
  group.quarry[g], group.enemy[g], group.morale[g], group.routing[g] = -1, -1, 1, 0
  group.reload[g] = missile and missile.reload * random(dice, -1, ROLL.reload) or 0

  local variant = math.floor(random(dice, -1, ROLL.variant) * (caste.places.variants or 1))
  enlist:run(first, caste.size, battle.unit, group, g, caste, variant * caste.size, dice)
end

--- Sorts the waves' armies into each caste's schedule.
---@param battle kessrel.Battle
function waves.configure(battle)
  for _, caste in ipairs(battle.castes) do caste.schedule = {} end
  for _, wave in ipairs(battle.scenario.waves) do
    for _, army in ipairs(wave.armies) do
      table.insert(battle.named[army.caste].schedule, { tick = toTicks(wave.time), army = army })
    end
  end
end

--- The caste's next army and the tick at which it is due, or nil if all have come.
---@param battle kessrel.Battle
---@param caste kessrel.BattleCaste
---@return kessrel.Army?, integer
function waves.next(battle, caste)
  local schedule, endless = caste.schedule, battle.scenario.endless
  local sent = battle.tally.armies[caste.index]
  if #schedule == 0 or sent >= #schedule and not endless then return nil, 0 end
  local entry = schedule[sent % #schedule + 1]
  return entry.army, entry.tick + sent // #schedule * toTicks(endless or 0)
end

--- How many waves have fallen due.
---@param battle kessrel.Battle
---@return integer
function waves.due(battle)
  local endless, count = battle.scenario.endless, 0
  for _, wave in ipairs(battle.scenario.waves) do
    local since = math.max(battle.tick - 1, 0) - toTicks(wave.time)
    if since >= 0 then count = count + 1 + (endless and since // toTicks(endless) or 0) end
  end
  return count
end

---@param battle kessrel.Battle
function waves.step(battle)
  local U, armies, groups = battle.units, battle.tally.armies, battle.tally.groups
  for _, caste in ipairs(battle.castes) do
    local row, army, due = caste.index, waves.next(battle, caste)
    while army and due <= battle.tick and U.freeBlocks(caste.kind) > 0 do
      deploy(battle, army, split(battle.seed, caste.kind, armies[row]), groups[row])
      groups[row] = groups[row] + 1
      if groups[row] >= army.groups * battle.scale then
        armies[row], groups[row] = armies[row] + 1, 0
        army, due = waves.next(battle, caste)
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
