-- Small battles for the specs of Battle's rules.
local Battle = require("game.sim.battle")
local K = require("game.shared")
local U = require("game.sim.units")

local battles = {}

-- A table with the default castes and this many blocks of each.
function battles.table(soldiers, skitters, brutes, titans)
  local castes, blocks = {}, { soldiers, skitters, brutes, titans }
  for index, caste in ipairs(K.CASTES) do
    castes[index] =
      { kind = caste.kind, blocks = blocks[index], size = caste.size, spacing = caste.spacing }
  end
  return U.new({ castes = castes })
end

-- A battle on a small table of its own. The field is 200 m square unless the scenario says.
function battles.small(scenario, seed)
  scenario.field = scenario.field or { width = 200, depth = 200 }
  return Battle.new({ scenario = scenario, seed = seed, units = battles.table(2, 3, 2, 1) })
end

-- Every rule is at work within the first 300 ticks of this one.
function battles.brawl(seed)
  local battle = battles.small({
    name = "brawl",
    armies = {
      { caste = "soldier", groups = 2, width = 70 },
      { caste = "skitter", groups = 2, x = -17, z = 8, width = 20, jitter = 1 },
      { caste = "brute", groups = 1, x = -17, z = -9, heading = 0 },
      { caste = "titan", groups = 1, x = 17, z = 30 },
    },
    waves = { { time = 1, armies = { { caste = "skitter", groups = 2, x = 17, z = 40 } } } },
    tuning = { volley = { reload = 1, burnChance = 0.5 }, acid = { reload = 1 } },
  }, seed)
  battle:order({ regiment = 0, kind = "attack", tick = 100 })
  battle:order({ regiment = 1, kind = "move", x = 30, z = -10, tick = 250 })
  return battle
end

-- Every rule of terrain is at work within the first 240 ticks of this one.
function battles.storm(rules)
  local battle = Battle.new({ units = battles.table(2, 3, 2, 1), rules = rules, scenario = {
    name = "storm", field = { width = 60, depth = 60 },
    terrain = {
      hills = { { z = -10, radius = 25, height = 3 } }, slow = { { x = 10, z = 8, radius = 4 } },
      walls = { { width = 60, depth = 2 }, { x = 20, z = -20, radius = 5 } },
      gates = { { width = 6, depth = 2, health = 20 } }, budget = 150,
    },
    armies = {
      { caste = "soldier", groups = 2, z = -6, width = 30, files = 8, ranks = 3 },
      { caste = "skitter", groups = 1, x = 4, z = 6 }, { caste = "titan", groups = 1, z = 18 },
    },
    tuning = { volley = { reload = 1, minRange = 0 }, skitter = { speed = 9, health = 9 } },
  } })
  battle:order({ regiment = 1, kind = "move", x = 20, z = -20 })
  return battle
end

function battles.run(battle, ticks)
  for _ = 1, ticks do battle:step() end
  return battle
end

-- Steps until done() holds, and gives the ticks that it took. Fails after `limit` of them.
function battles.runUntil(battle, limit, done)
  for ticks = 0, limit do
    if done() then return ticks end
    battle:step()
  end
  error(("it had not happened after %d ticks"):format(limit), 2)
end

function battles.fighting(battle, slot)
  local state = battle.units.fields.state[slot]
  return state ~= K.UNIT_STATE.EMPTY and state ~= K.UNIT_STATE.DYING
end

-- The slots of a caste that hold a unit that is not dying.
function battles.slots(battle, caste)
  local first, count = battle.units.range(K.UNIT_KIND[caste:upper()])
  local slots = {}
  for slot = first, first + count - 1 do
    if battles.fighting(battle, slot) then slots[#slots + 1] = slot end
  end
  return slots
end

function battles.distance(battle, a, b)
  local x, z = battle.units.fields.x, battle.units.fields.z
  return math.sqrt((x[a] - x[b]) ^ 2 + (z[a] - z[b]) ^ 2)
end

function battles.kill(battle, slot) battle.units.setState(slot, K.UNIT_STATE.DYING) end

return battles
