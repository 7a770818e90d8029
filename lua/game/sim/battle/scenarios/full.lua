-- The benchmark: every slot is filled from the start, and the armies are in contact. Three lines of
-- ten regiments each have the swarm before and behind them.

local SOUTH = 3.14159
local armies = {}

local function add(caste, groups, z, heading)
  armies[#armies + 1] = { caste = caste, groups = groups, z = z, width = 260, heading = heading }
end

for line = 1, 3 do
  local z = (line - 2) * 60
  add("soldier", 10, z, 0)
  armies[#armies].order = "attack"
  add("skitter", 27, z + 7.5, SOUTH)
  add("skitter", line == 2 and 27 or 26, z - 7.5, 0)
  add("brute", 20, z + 18, SOUTH)
  add("brute", 20, z - 18, 0)
  add("titan", line == 2 and 2 or 3, z + 27, SOUTH)
end

return { name = "full", field = { width = 300, depth = 220 }, armies = armies }
