-- The castes, and every number that a scenario's `tuning` may change: its default and its range.
-- Distances are metres, times seconds and angles radians. docs/scenarios.md says what each means.

local K = require("game.shared")
local schema = require("game.sim.battle.schema")

local number, optional, record = schema.number, schema.optional, schema.record

local tuning = {}

--- Ticks in a second, and seconds in a tick.
tuning.RATE = 60
tuning.DT = 1 / tuning.RATE

---@param seconds number
---@return integer
function tuning.ticks(seconds) return math.floor(seconds * tuning.RATE + 0.5) end

--- Groups take turns to think: each counts its units, picks its targets and tests its morale once
--- in this many ticks.
tuning.TURNS = 8

--- What a caste is, which no scenario changes. A drilled caste stands in ranks, has morale and
--- takes orders. A giant wades through crowds and frightens regiments.
---@type table<string, {kind: integer, side: "army"|"swarm", drilled: true?, giant: true?}>
tuning.CASTES = {
  soldier = { kind = K.UNIT_KIND.SOLDIER, side = "army", drilled = true },
  skitter = { kind = K.UNIT_KIND.SKITTER, side = "swarm" },
  brute = { kind = K.UNIT_KIND.BRUTE, side = "swarm" },
  titan = { kind = K.UNIT_KIND.TITAN, side = "swarm", giant = true },
}

local DEFAULTS = {
  soldier = {
    health = 90, armour = 0.3, radius = 0.45, speed = 2.6, turnRate = 6, sight = 7,
    reach = 1.3, damage = 8, cooldown = 1.4, blast = 0, leash = 8, haltAt = 0.1, missile = "volley",
  },
  skitter = {
    health = 38, armour = 0, radius = 0.35, speed = 4.5, turnRate = 9, sight = 5,
    reach = 0.5, damage = 6, cooldown = 1.1, blast = 0, leash = 25, haltAt = 1, missile = "none",
  },
  brute = {
    health = 90, armour = 0.25, radius = 0.9, speed = 3.2, turnRate = 3, sight = 6,
    reach = 0.9, damage = 16, cooldown = 1.8, blast = 0, leash = 25, haltAt = 1, missile = "none",
  },
  titan = {
    health = 450, armour = 0.4, radius = 3, speed = 2.4, turnRate = 1, sight = 12,
    reach = 2.5, damage = 70, cooldown = 3, blast = 2.5, leash = 15, haltAt = 1, missile = "acid",
  },
  volley = {
    range = 70, minRange = 14, reload = 7, speed = 35, radius = 6, accuracy = 0.005,
    damage = 14, burnChance = 0.2, burnTime = 3, burnDamage = 2,
  },
  acid = {
    range = 50, minRange = 10, reload = 10, speed = 20, radius = 3.5, accuracy = 1,
    damage = 15, burnChance = 1, burnTime = 5, burnDamage = 5,
  },
  morale = {
    lossShock = 1.1, dread = 0.015, dreadRange = 20, recovery = 0.04, routAt = 0.25, rallyAt = 0.6,
    rallyStrength = 0.3, exhaustion = 7,
  },
  formation = { marchPace = 0.8, wheelRate = 0.25, holdLeash = 2.5 },
}

--- The kinds of missile, each a section above.
tuning.MISSILES = { "volley", "acid" }

local missileNames = { none = true }
for _, name in ipairs(tuning.MISSILES) do missileNames[name] = true end

local SHARE, AMOUNT, SECONDS = number(0, 1), number(0, 1e6), number(0, 3600)

--- A key has one range, in whichever section it stands.
local RANGES = {
  health = number(0.001, 1e6), armour = SHARE, radius = number(0.05, 20), speed = number(0.01, 100),
  turnRate = number(0.01, 100), sight = number(0, 50), reach = number(0.05, 50), damage = AMOUNT,
  cooldown = SECONDS, blast = number(0, 20), leash = number(0, 1000),
  haltAt = SHARE, missile = schema.oneOf(missileNames),

  range = number(0, 1000), minRange = number(0, 1000), reload = number(0.5, 3600), accuracy = SHARE,
  burnChance = SHARE, burnTime = number(0, 60), burnDamage = AMOUNT,

  lossShock = number(0, 100), dread = number(0, 100), dreadRange = number(0, 200),
  recovery = number(0, 100), routAt = SHARE, rallyAt = SHARE, rallyStrength = SHARE,
  exhaustion = AMOUNT,

  marchPace = number(0.01, 1), wheelRate = number(0.01, 100), holdLeash = number(0, 1000),
}

local sections = {}
for section, defaults in pairs(DEFAULTS) do
  local fields = {}
  for key, default in pairs(defaults) do fields[key] = optional(RANGES[key], default) end
  sections[section] = optional(record(fields), {})
end

--- Checks a scenario's `tuning`, and gives it back with every default filled in.
tuning.check = optional(record(sections), {})

return tuning
