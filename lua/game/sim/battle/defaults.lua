-- The sides, castes and missiles that every scenario starts with, written as a scenario would write
-- its own. Distances are metres, times seconds and angles radians. docs/scenarios.md has each key.

local K = require("game.shared")

local defaults = {}

defaults.sides = { { name = "army" }, { name = "swarm" } }

--- Their sizes, spacings and blocks are those of K.CASTES.
defaults.castes = {
  soldier = {
    side = "army", drilled = true, files = 20,
    health = 90, armour = 0.3, radius = 0.45, speed = 2.6, turnRate = 6, sight = 7,
    reach = 1.3, damage = 8, cooldown = 1.4, blast = 0, leash = 8, haltAt = 0.1, missile = "volley",
  },
  skitter = {
    side = "swarm",
    health = 38, armour = 0, radius = 0.35, speed = 4.5, turnRate = 9, sight = 5,
    reach = 0.5, damage = 6, cooldown = 1.1, blast = 0, leash = 25, haltAt = 1, missile = "none",
  },
  brute = {
    side = "swarm",
    health = 90, armour = 0.25, radius = 0.9, speed = 3.2, turnRate = 3, sight = 6,
    reach = 0.9, damage = 16, cooldown = 1.8, blast = 0, leash = 25, haltAt = 1, missile = "none",
  },
  titan = {
    side = "swarm", giant = true,
    health = 450, armour = 0.4, radius = 3, speed = 2.4, turnRate = 1, sight = 12,
    reach = 2.5, damage = 70, cooldown = 3, blast = 2.5, leash = 15, haltAt = 1, missile = "acid",
  },
}

defaults.kinds = {
  soldier = K.UNIT_KIND.SOLDIER, skitter = K.UNIT_KIND.SKITTER, brute = K.UNIT_KIND.BRUTE,
  titan = K.UNIT_KIND.TITAN,
}

--- Each kind's row of the default table.
---@type table<integer, kessrel.Caste>
defaults.rows = {}
for _, row in ipairs(K.CASTES) do defaults.rows[row.kind] = row end

for name, caste in pairs(defaults.castes) do
  local row = defaults.rows[defaults.kinds[name]]
  caste.size, caste.spacing = row.size, row.spacing * 1.0 -- a float, as a checked one is
end

defaults.missiles = {
  volley = {
    range = 70, minRange = 14, reload = 7, speed = 35, radius = 6, accuracy = 0.005,
    damage = 14, burnChance = 0.2, burnTime = 3, burnDamage = 2,
  },
  acid = {
    range = 50, minRange = 10, reload = 10, speed = 20, radius = 3.5, accuracy = 1,
    damage = 15, burnChance = 1, burnTime = 5, burnDamage = 5,
  },
}

return defaults
