-- The balance of `siege`: how twenty seeds end, and how long they last. Run it after any change to
-- the rules or the tuning.

local Battle = require("game.sim.battle")
local measure = require("bench.measure")

local SEEDS, LONGEST = 20, 10 * 60 * Battle.RATE

local outcomes, minutes = { victory = 0, defeat = 0, draw = 0 }, {}
for seed = 1, SEEDS do
  local battle = Battle.new({ scenario = "siege", seed = seed })
  while not battle.outcome do
    assert(battle.tick < LONGEST, "siege does not end with seed " .. seed)
    battle:step()
  end
  outcomes[battle.outcome], minutes[seed] = outcomes[battle.outcome] + 1, battle.tick / 3600
end
measure.report("seeds of 20 that the soldiers win", outcomes.victory, "", { least = 3 })
measure.report("seeds of 20 that the swarm wins", outcomes.defeat, "", { least = 3 })
measure.report("the shortest", math.min(table.unpack(minutes)), "minutes", { least = 2 })
measure.report("the longest", math.max(table.unpack(minutes)), "minutes", { most = 6 })
