-- A walled town on a hill. The swarm comes from the north, and must go round to the gates in the
-- east and west and break them. If the town holds out, it opens what gates it has left and sallies.
-- Where each wave strikes depends on the seed, and so does who wins.

local EAST, WEST, SALLY = 1.5708, -1.5708, 190
local TOWN = -30 -- the z of its middle

local walls = {
  { z = TOWN + 46, width = 144, depth = 4 },
  { z = TOWN - 46, width = 144, depth = 4 },
  { x = -70, z = TOWN, width = 4, depth = 96 },
  { x = 70, z = TOWN, width = 4, depth = 96 },
  { z = TOWN, width = 12, depth = 12 }, -- the keep
}
local gates, armies = {}, {}

for hand = -1, 1, 2 do
  for edge = -1, 1, 2 do
    walls[#walls + 1] = { x = hand * 70, z = TOWN + edge * 46, radius = 6 }
    walls[#walls + 1] = { x = hand * 70, z = TOWN + edge * 9, width = 8, depth = 6 }
  end
  gates[#gates + 1] =
    { x = hand * 70, z = TOWN, width = 4, depth = 12, health = 2000, opens = SALLY }
  armies[#armies + 1] = { caste = "soldier", groups = 9, rows = 3, x = hand * 44, z = TOWN,
    width = 30, depth = 84, heading = hand > 0 and EAST or WEST }
end
for edge = -1, 1, 2 do
  armies[#armies + 1] =
    { caste = "soldier", groups = 6, rows = 3, z = TOWN + edge * 28, width = 54, depth = 30 }
end

local function wave(time, skitters, brutes, titans)
  return { time = time, armies = {
    { caste = "skitter", groups = skitters, z = 110, width = 200, depth = 36, rows = 3, jitter = 3,
      sway = 80 },
    { caste = "brute", groups = brutes, z = 90, width = 160, depth = 24, rows = 2, jitter = 3,
      sway = 100 },
    { caste = "titan", groups = titans, z = 75, width = 150, jitter = 5, sway = 100 },
  } }
end

return {
  name = "castle",
  field = { width = 380, depth = 300 },
  terrain = {
    hills = {
      { z = TOWN, radius = 120, top = 45, height = 14 },
      { x = -135, z = 70, radius = 45, height = 9 },
    },
    slow = { { x = 115, z = 60, radius = 22 }, { x = 140, z = 45, radius = 16 } },
    walls = walls,
    gates = gates,
  },
  armies = armies,
  waves = {
    wave(0, 36, 8, 1),
    wave(25, 36, 8, 1),
    wave(50, 38, 8, 1),
    wave(75, 40, 10, 2),
    wave(100, 38, 10, 2),
  },
  sally = SALLY,
  tuning = { skitter = { damage = 8 }, brute = { damage = 18 } },
}
