-- Battles.
local U = require("game.sim.units")
local core = require("game.sim.core")
local pick = require("spec.fuzz.pick")
local recipes = require("spec.fuzz.book")

local R, random = recipes.of, math.random
local a, oneOf, maybe, below = pick.a, pick.oneOf, pick.maybe, pick.below
local saved, castes = pick.saved, pick.castes

recipes.makes({ battle = "battle.new" })
recipes.caps({ ["battle.new"] = 2 })

local function army(name)
  return { caste = name, groups = 1, x = below(9), z = below(9), width = maybe(9), depth = maybe(9),
    rows = maybe(1), jitter = maybe(2), sway = maybe(2), heading = maybe(1), order = maybe("hold") }
end

R["battle.new"] = function()
  local scenario = {
    name = maybe("fuzz"), field = { width = 99, depth = 99 }, endless = maybe(1),
    armies = { army("soldier"), army("skitter"), maybe(army("titan")) },
    waves = { { time = oneOf(0, 0.1), armies = { army(oneOf("brute", "soldier")) } } },
    tuning = { soldier = { health = 1, speed = 9, sight = 9, radius = 1 }, acid = { minRange = 0 },
      volley = { minRange = 0, reload = 0.5, burnChance = 1 }, morale = { dread = 1 } },
  }
  local units = oneOf(U.new({ castes = castes() }), a("units"))
  return { scenario = scenario, seed = maybe(random(0)), scale = maybe(1), units = units }
end
R["battle:step"] = function() return maybe({}) end
R["battle:order"] = function(battle)
  local order = oneOf({ kind = "hold" }, { kind = "attack", target = maybe(below(500)) },
    { kind = "move", x = below(40), z = -below(40), heading = maybe(1) })
  order.regiment, order.tick = 0, maybe(battle.tick + below(3))
  return order
end

local SAVE_HEADER = "<c12I4I4I4I4I4i8"

local function sealSave(bytes)
  if #bytes < SAVE_HEADER:packsize() then return bytes end
  local header, sections = { SAVE_HEADER:unpack(bytes) }, {}
  local at = header[8]
  for index = 1, 5 do
    sections[index], at = bytes:sub(at, at + header[index + 1] - 1), at + header[index + 1]
  end
  header[7] = core.hash.of(table.unpack(sections))
  return SAVE_HEADER:pack(table.unpack(header)) .. bytes:sub(header[8])
end

R["battle:restore"] = function(battle)
  local ok, own = pcall(battle.save, battle)
  return saved("battle:save", ok and own or "", sealSave)
end
R["battle.load"] = function() return R["battle:restore"](a("battle") or {}) end
