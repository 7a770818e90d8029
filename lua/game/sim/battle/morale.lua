-- Morale: losses and giants shake a regiment, and quiet steadies it. Shaken enough, it routs; once
-- it has recovered it rallies and goes back to its orders. With too few men left it is broken: it
-- never rallies, and its men drop as they run.

local kernel = require("game.sim.kernel")
local layout = require("game.sim.battle.layout")
local tuning = require("game.sim.battle.tuning")

local min, max = math.min, math.max
local TURN_TIME = tuning.TURNS * tuning.DT

local morale = {}

local frighten = kernel.new(function(g, group, rules)
  if group.alive[g] > 0 and group.giant[g] >= 0 then
    group.morale[g] = group.morale[g] - rules.dread * TURN_TIME
    group.shaken[g] = 1
  end
end)

local function isBroken(g, group, size, rules)
  return group.routing[g] == 1 and group.alive[g] < rules.rallyStrength * size
end

local test = kernel.new(function(g, group, size, rules)
  local calm = group.shaken[g] == 0 and group.losses[g] == 0 and group.engaged[g] == 0
  group.shaken[g] = 0
  if group.alive[g] == 0 then return end

  local spirit = group.morale[g] - rules.lossShock * group.losses[g] / size
  if calm then spirit = spirit + rules.recovery * TURN_TIME end
  spirit = max(0.0, min(spirit, 1.0))
  group.morale[g] = spirit
  if spirit < rules.routAt then
    group.routing[g] = 1
  elseif spirit >= rules.rallyAt and not isBroken(g, group, size, rules) then
    group.routing[g] = 0
  end
end)

local exhaust = kernel.new(function(i, unit, group, size, rules)
  if unit.fighting[i] == 1 and isBroken(unit.group[i], group, size, rules) then
    unit.hurt[i] = unit.hurt[i] + rules.exhaustion * TURN_TIME
  end
end)

---@param battle kessrel.Battle
function morale.step(battle)
  local group, rules, asking = battle.group, battle.tuning.morale, battle.asking.groups
  for _, caste in ipairs(battle.castes) do
    if caste.drilled then
      local first, groups, firstSlot, slots = layout.turn(caste, battle.tick)
      for _, giant in ipairs(battle.giants) do
        if giant.side ~= caste.side then
          giant.grid:nearest(group.x, group.z, first, groups, rules.dreadRange, group.giant, asking)
          frighten:run(first, groups, group, rules)
        end
      end
      test:run(first, groups, group, caste.size, rules)
      exhaust:run(firstSlot, slots, battle.unit, group, caste.size, rules)
    end
  end
end

return morale
