-- Three sides, each against both others. The crown's knights ride at the rebels' crossbows, and the
-- wild comes down on whoever is left.
--   kessrel examples/scenarios/cavalry.lua --rules examples/rules/charge.lua

local WEST = -1.5708

return {
  name = "cavalry",
  field = { width = 220, depth = 180 },
  sides = { { name = "crown" }, { name = "rebels" }, { name = "wild" } },
  castes = {
    knight = {
      like = "soldier", files = 10, ranks = 3, spacing = 2, radius = 0.7,
      speed = 7, health = 200, damage = 14, leash = 20, missile = "none",
    },
    crossbow = { like = "soldier", size = 60, health = 60, missile = "bolt" },
  },
  missiles = { bolt = { like = "volley", range = 55, speed = 60, damage = 30, burnChance = 0 } },
  armies = {
    { caste = "knight", side = "crown", groups = 4, z = -50, width = 104, order = "attack" },
    { caste = "soldier", side = "crown", groups = 2, z = -64, width = 60, order = "attack" },
    { caste = "soldier", side = "rebels", groups = 2, z = 20, width = 40, files = 10, ranks = 10 },
    { caste = "crossbow", side = "rebels", groups = 2, z = 26, width = 150 },
  },
  waves = {
    { time = 20, armies = {
      { caste = "skitter", side = "wild", groups = 6, x = 90, depth = 90, rows = 6,
        heading = WEST },
      { caste = "brute", side = "wild", groups = 3, x = 80, depth = 90, rows = 3, heading = WEST },
    } },
  },
  sally = 60,
}
