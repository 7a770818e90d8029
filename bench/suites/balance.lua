-- The balance of `siege` and `castle`: how twenty seeds end, and how long they last. Run it after
-- any change to the rules or the tuning.

local measure = require("bench.measure")

local SEEDS, LONGEST = 20, 10 * 3600

for _, name in ipairs({ "siege", "castle" }) do
  -- Nothing here is timed, so the battles share out the cores.
  local summaries = measure.output(("seq %d | xargs -n 1 -P $(nproc) %s examples/battle.lua %s "
    .. "--no-gpu --json --ticks %d --seed"):format(SEEDS, measure.LUA, name, LONGEST))

  local outcomes, minutes = { victory = 0, defeat = 0, draw = 0, undecided = 0 }, {}
  for ticks, outcome in summaries:gmatch('"ticks":(%d+),"outcome":"(%a+)"') do
    outcomes[outcome], minutes[#minutes + 1] = outcomes[outcome] + 1, tonumber(ticks) / 3600
  end
  assert(#minutes == SEEDS)
  local function report(row, ...) measure.report(name .. ": " .. row, ...) end
  report("seeds of 20 that the soldiers win", outcomes.victory, "", { least = 3 })
  report("seeds of 20 that the swarm wins", outcomes.defeat, "", { least = 3 })
  report("the shortest", math.min(table.unpack(minutes)), "minutes", { least = 2 })
  report("the longest", math.max(table.unpack(minutes)), "minutes", { most = 6 })
end
