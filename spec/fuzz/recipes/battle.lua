-- Battles.
local U = require("game.sim.units")
local data = require("game.sim.data")
local helpers = require("spec.support.helpers")
local pick = require("spec.fuzz.pick")
local recipes = require("spec.fuzz.book")

local R, random = recipes.of, math.random
local a, oneOf, maybe, below = pick.a, pick.oneOf, pick.maybe, pick.below
local saved, castes = pick.saved, pick.castes

recipes.makes({ battle = "battle.new" })
recipes.caps({ ["battle.new"] = 2 })

local function army(name)
  return { caste = name, groups = 1, x = below(9), z = below(9), width = maybe(9), depth = maybe(9),
    rows = maybe(1), jitter = maybe(2), sway = maybe(2), heading = maybe(1), order = maybe("hold"),
    side = maybe(oneOf("army", "swarm", "wild")), files = maybe(random(3)), ranks = maybe(1) }
end

local function rules()
  return maybe({ {
    name = "extra", [oneOf("after", "before", "replaces")] = oneOf("damage", "targeting", "waves"),
    columns = { unit = { mana = pick.aType() } }, scratch = maybe({ group = { note = "u8" } }),
    tuning = maybe({ rate = { 1, min = 0 } }), stats = maybe({ zeal = true }),
    step = function(battle) battle.unit.hurt[0] = 9 end, enter = maybe(function() end),
  } })
end

local function terrain()
  return maybe({
    cellSize = maybe(oneOf(1, 3.3, 9)), rows = maybe({ "....", "#A~.", "...." }),
    heights = maybe({ "09", "31" }), rise = maybe(2), climb = maybe(1),
    hills = maybe({ { x = below(40), radius = 30, height = below(20), top = maybe(5) } }),
    slow = maybe({ { z = below(40), radius = 9, cost = maybe(random(255)) } }),
    walls = { { z = below(20), width = 99, depth = 2 }, { x = 0, z = 0, x2 = below(50), z2 = 9 },
      maybe({ radius = random(30), thickness = 2 }) },
    gates = maybe({ { width = 8, depth = 40, health = maybe(1), opens = maybe(0.1),
      side = maybe("swarm") } }),
    flows = maybe(random(3)), budget = maybe(random(5000)),
  })
end

R["battle.new"] = function()
  local scenario = {
    name = maybe("fuzz"), field = { width = 99, depth = 99 }, endless = maybe(1),
    sides = { { name = "army" }, { name = "swarm" },
      { name = "wild", allies = maybe({ "army" }) } },
    castes = maybe({ orc = { like = oneOf("soldier", "titan"), size = random(9),
      missile = "rock" } }),
    missiles = { rock = { like = maybe("acid"), minRange = 0 } },
    armies = { army("soldier"), army("skitter"), maybe(army("titan")) },
    waves = { { time = oneOf(0, 0.1), armies = { army(oneOf("brute", "soldier")) } } },
    tuning = { soldier = { health = 1, speed = 9, sight = 9, radius = 1 }, acid = { minRange = 0 },
      volley = { minRange = 0, reload = 0.5, burnChance = 1 }, morale = { dread = 1 } },
  }
  local units = oneOf(U.new({ castes = castes() }), a("units"))
  scenario.terrain = terrain()
  if scenario.terrain and scenario.terrain.rows then
    scenario.terrain.gates = { { letter = "A" } }
  end
  if scenario.castes then scenario.armies[2], units = army("orc"), nil end
  return {
    scenario = scenario, seed = maybe(random(0)), scale = maybe(1), units = units, rules = rules(),
  }
end
R["battle:step"] = function() return maybe({}) end
R["battle:order"] = function(battle)
  local order = oneOf({ kind = "hold" }, { kind = "attack", target = maybe(below(500)) },
    { kind = "move", x = below(40), z = -below(40), heading = maybe(1) })
  order[oneOf("regiment", "group")], order.tick = 0, maybe(battle.tick + below(3))
  return order
end

local VERSION1 = helpers.readFile(recipes.root .. "spec/fixtures/version1.save")
local HEADER1 = "<c12I4I4I4I4I4i8"

local function sealVersion1(bytes)
  if #bytes < HEADER1:packsize() then return bytes end
  local header, sections = { HEADER1:unpack(bytes) }, {}
  local at = header[8]
  for index = 1, 5 do
    sections[index], at = bytes:sub(at, at + header[index + 1] - 1), at + header[index + 1]
  end
  header[7] = data.checksum(table.unpack(sections))
  return HEADER1:pack(table.unpack(header)) .. bytes:sub(header[8])
end

R["battle:restore"] = function(battle)
  if random(4) == 1 then return saved("no call", VERSION1, sealVersion1) end
  local ok, own = pcall(battle.save, battle)
  return saved("battle:save", ok and own or "")
end
R["battle:diff"] = function(battle) return R["battle:restore"](battle), maybe(below(9)) end
R["battle.load"] = function()
  return R["battle:restore"](a("battle") or {}), maybe({ rules = rules() })
end

-- game.sim.data. The checks that it makes join the pool of functions, and are called from there.
local function check() return oneOf(data.number(0, 9), data.text(9), data.type("table")) end

R["data.read"] = function() return oneOf("return { 1, a = {} }", "return 1 + 1", "x") end
R["data.checksum"] = function() return pick.text(), maybe(a("buffer")) or "" end
R["data.keys"] = function() return { 1, a = 2, [0.5] = 3 } end
R["data.refuse"] = function() return "path", "at most %s", pick.number(), pick.number() end
R["data.number"] = function() return pick.number(), pick.number() end
R["data.integer"] = function() return below(9), below(99) end
R["data.text"] = function() return below(99) end
R["data.type"] = function() return oneOf("number", "table") end
R["data.oneOf"] = function() return { a = true, b = true } end
R["data.optional"] = function() return check(), maybe(1) end
R["data.list"] = function() return check(), below(9) end
R["data.map"] = R["data.list"]
R["data.record"] = function() return { x = check(), z = check() } end
