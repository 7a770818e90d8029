-- Morale: losses and giants shake a regiment, and quiet steadies it. Shaken enough, it routs; once
-- it has recovered it rallies and goes back to its orders. With too few men left it is broken: it
-- never rallies, and its men drop as they run.

local data = require("game.sim.data")
local kernel = require("game.sim.kernel")
local neighbours = require("game.sim.battle.rules.neighbours")
local time = require("game.sim.battle.time")
local view = require("game.sim.view")

local min, max, TURN_TIME = math.min, math.max, time.TURN_TIME

---@class kessrel.MoraleRule: kessrel.BuiltInRule
local morale = {
  name = "morale",
  columns = { group = { morale = "f32", routing = "u8" } },
  scratch = { group = { giants = "i32" } }, -- how many of the enemy's are near
  tuning = {
    lossShock = { 1.1, min = 0, max = 100 },
    dread = { 0.015, min = 0, max = 100 },
    dreadRange = { 20, min = 0, max = 200 },
    recovery = { 0.04, min = 0, max = 100 },
    routAt = { 0.25, min = 0, max = 1 },
    rallyAt = { 0.6, min = 0, max = 1 },
    rallyStrength = { 0.3, min = 0, max = 1 },
    exhaustion = { 7, min = 0, max = 1e6 },
  },
}

function morale.checkTuning(tuning, path)
  if tuning.rallyAt >= tuning.routAt then return end
  data.refuse(path .. ".rallyAt", "at least routAt, %s", tuning.rallyAt, tuning.routAt)
end

--- Pair k is a regiment and a giant that is near it.
local frighten = kernel.new(function(k, regiments, giants, unit, group, alliance)
  local g = regiments[k]
  if alliance[group.side[g]] ~= alliance[unit.side[giants[k]]] then
    kernel.add(group.giants, g, 1)
  end
end)

local function isBroken(g, group, tuning)
  return group.routing[g] == 1 and group.alive[g] < tuning.rallyStrength * group.size[g]
end

local test = kernel.new(function(g, group, tuning)
  if group.alive[g] == 0 then return end
  local spirit = group.morale[g] - tuning.lossShock * group.losses[g] / group.size[g]
  if group.giants[g] > 0 then
    spirit = spirit - tuning.dread * TURN_TIME
  elseif group.losses[g] == 0 and group.engaged[g] == 0 then
    spirit = spirit + tuning.recovery * TURN_TIME
  end
  spirit = max(0.0, min(spirit, 1.0))
  group.morale[g] = spirit
  if spirit < tuning.routAt then
    group.routing[g] = 1
  elseif spirit >= tuning.rallyAt and not isBroken(g, group, tuning) then
    group.routing[g] = 0
  end
end)

local exhaust = kernel.new(function(i, unit, group, tuning)
  if unit.fighting[i] == 1 and isBroken(unit.group[i], group, tuning) then
    unit.hurt[i] = unit.hurt[i] + tuning.exhaustion * TURN_TIME
  end
end)

function morale.create(battle)
  battle.inner.alliance = view.new("u8", #battle.sides + 1)
  for number, side in ipairs(battle.sides) do battle.inner.alliance[number] = side.alliance end
end

function morale.enter(battle, arrival) battle.inner.group.morale[arrival.id] = 1 end

function morale.step(battle)
  local inner, tuning = battle.inner, battle.tuning.morale
  local unit, group = inner.unit, inner.group
  for _, caste in ipairs(inner.fielded) do
    if caste.drilled then
      local firstGroup, groups, first, slots = time.turn(caste, battle.tick)
      view.fill(group.giants, 0, firstGroup, groups)
      for _, giants in ipairs(inner.giants) do
        local count, regiments, found = neighbours.pairs(battle, giants.grid, group, firstGroup,
          groups, tuning.dreadRange, group.alive)
        frighten:run(0, count, regiments, found, unit, group, inner.alliance)
      end
      test:run(firstGroup, groups, group, tuning)
      exhaust:run(first, slots, unit, group, tuning)
    end
  end
end

return morale
