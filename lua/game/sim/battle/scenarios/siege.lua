-- Thirty regiments in three lines hold out against five waves from the north, then sally out.
-- Where each wave strikes depends on the seed, and so does who wins.

local function wave(time, skitters, brutes, titans)
  local armies = {
    { caste = "skitter", groups = skitters, z = 95, width = 200, depth = 36, rows = 3, jitter = 3,
      sway = 70 },
    { caste = "brute", groups = brutes, z = 78, width = 160, depth = 24, rows = 2, jitter = 3,
      sway = 90 },
  }
  if titans > 0 then
    armies[3] = { caste = "titan", groups = titans, z = 65, width = 150, jitter = 5, sway = 90 }
  end
  return { time = time, armies = armies }
end

return {
  name = "siege",
  field = { width = 380, depth = 260 },
  armies = {
    { caste = "soldier", groups = 12, z = 0, width = 312 },
    { caste = "soldier", groups = 11, z = -14, width = 286 },
    { caste = "soldier", groups = 7, z = -32, width = 210 },
  },
  waves = {
    wave(0, 30, 4, 0),
    wave(25, 36, 8, 1),
    wave(50, 38, 8, 1),
    wave(75, 40, 10, 2),
    wave(100, 38, 10, 2),
  },
  sally = 140,
}
