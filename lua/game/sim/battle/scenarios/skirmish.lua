-- A small fight, over in a minute or two: three regiments against two waves and a young titan.

return {
  name = "skirmish",
  field = { width = 140, depth = 140 },
  armies = {
    { caste = "soldier", groups = 3, z = -10, width = 78 },
    { caste = "skitter", groups = 5, z = 30, width = 70, jitter = 3 },
  },
  waves = {
    { time = 10, armies = {
      { caste = "skitter", groups = 4, z = 50, width = 70, jitter = 3, sway = 15 },
      { caste = "brute", groups = 2, z = 40, width = 90, jitter = 3 },
    } },
    { time = 30, armies = { { caste = "titan", groups = 1, z = 45, sway = 20 } } },
  },
  tuning = { titan = { health = 300 }, morale = { lossShock = 0.8 } },
}
