-- Sides, alliances, castes and missiles as a scenario's data.
local Battle = require("game.sim.battle")
local U = require("game.sim.units")
local battles = require("spec.support.battles")
local raises = require("spec.support.helpers").raises

local run, runUntil = battles.run, battles.runUntil

local function fight(scenario, options)
  scenario.field, options = scenario.field or { width = 200, depth = 200 }, options or {}
  options.scenario = scenario
  return Battle.new(options)
end

local function army(caste, side, x, z, more)
  local entry = { caste = caste, side = side, groups = 1, x = x, z = z }
  for key, value in pairs(more or {}) do entry[key] = value end
  return entry
end

local function named(...)
  local sides = {}
  for index, name in ipairs({ ... }) do sides[index] = { name = name } end
  return sides
end

local function destroy(battle, side)
  for _, group in ipairs(battle:groups()) do
    if group.side == side then battle.units.clearRange(group.first, group.count) end
  end
  return run(battle, 9)
end

local function isHurt(battle, side)
  for slot, number in pairs(battle.unit.side) do
    if number == battle.sides[side].number and battle.unit.health[slot] < 90 then return true end
  end
  return false
end

describe("sides", function()
  it("share a caste, and each of eight finds its nearest enemy once in 8 ticks", function()
    local scenario = { sides = named("a", "b", "c", "d", "e", "f", "g", "h"), armies = {} }
    for index, side in ipairs(scenario.sides) do
      scenario.armies[index] = army("brute", side.name, 7 * index, 0, { order = "hold" })
    end
    scenario.sides[3].allies = { "d" }
    local battle = run(fight(scenario, { units = battles.table(0, 0, 8, 0) }), 1)
    local unit, found = battle.unit, {}
    for _ = 1, 8 do
      local expected = {}
      for slot = 0, 79 do
        local least, ours = 6, battle.sides[unit.side[slot]].alliance
        for other = 0, 79 do
          local distance = battles.distance(battle, slot, other)
          if battle.sides[unit.side[other]].alliance ~= ours and distance < least then
            expected[slot], least = other, distance
          end
        end
        unit.target[slot] = -1
      end
      battle:step()
      for slot = 0, 79 do
        assert.is_true(unit.target[slot] == -1 or unit.target[slot] == expected[slot])
        found[slot] = found[slot] or unit.target[slot] == (expected[slot] or -1)
      end
    end
    for slot = 0, 79 do assert.is_true(found[slot]) end
  end)

  it("that are allied, even through another, never hurt or frighten each other", function()
    local battle = fight({
      sides = { { name = "a" }, { name = "b", allies = { "a" } }, { name = "c", allies = { "b" } },
        { name = "d" } },
      armies = { army("soldier", "a", 0, 0), army("titan", "c", 0, 6), army("brute", "b", 0, -6),
        army("brute", "d", 95, 95, { order = "hold" }) },
    })
    run(battle, 200)
    assert.is_false(isHurt(battle, "a") or isHurt(battle, "b"))
    assert.equal(1, battle:regiments()[1].morale)
    assert.same({ "victory", "a" }, { destroy(battle, "d").outcome, battle.winner })
  end)

  it("are spared by their own missiles", function()
    local battle = fight({
      sides = named("a", "b", "c"),
      armies = { army("soldier", "a", 0, 0), army("brute", "a", -12, 30, { order = "hold" }),
        army("brute", "b", 0, 30, { order = "hold" }),
          army("brute", "c", 12, 34, { order = "hold" }) },
      tuning = { brute = { sight = 0 }, volley = { radius = 20, accuracy = 1, reload = 0.5 } },
    })
    run(battle, 120)
    assert.same({ false, true, true },
      { isHurt(battle, "a"), isHurt(battle, "b"), isHurt(battle, "c") })
  end)

  local function standOff(waves)
    local hold = { order = "hold" }
    return fight({
      sides = { { name = "a" }, { name = "b" }, { name = "c", allies = { "d" } }, { name = "d" } },
      armies = { army("brute", "a", -80, 0, hold), army("brute", "b", -30, 0, hold),
        army("brute", "c", 30, 0, hold), army("brute", "d", 80, 0, hold) }, waves = waves,
    })
  end

  it("have an outcome for the first, and a winner once one alliance is left", function()
    local battle = destroy(standOff(), "c")
    assert.same({}, { battle.outcome, battle.winner })
    assert.same({ "defeat" }, { destroy(battle, "a").outcome, battle.winner })
    assert.same({ "defeat", "d" }, { destroy(battle, "b").outcome, battle.winner })
    assert.equal("d", Battle.load(battle:save()).winner)
  end)

  it("are not beaten while a wave of theirs is to come, which may take another's block", function()
    local battle = standOff({ { time = 1, armies = { army("brute", "b", 0, 80) } } })
    for _, side in ipairs({ "a", "b", "c", "d" }) do destroy(battle, side) end
    assert.same({ "defeat", "b" }, { battle.outcome, battle.winner })
    local group = run(battle, 30):groups()[1]
    assert.same({ "b", "brute", battle.castes.brute.first },
      { group.side, group.caste, group.first })
    assert.same({ 2, 2 }, { battle.group.side[group.id], battle.unit.side[group.first] })
  end)
end)

describe("groups", function()
  it("are listed with their side and caste, and a pack takes orders", function()
    local battle = fight({ armies = { army("skitter", nil, 0, 60), army("soldier", nil, 0, -90) } })
    local regiment, pack = table.unpack(battle:groups())
    assert.same({ 0, "army", "soldier" }, { regiment.id, regiment.side, regiment.caste })
    assert.same({ 30, "swarm", "skitter" }, { pack.id, pack.side, pack.caste })
    regiment.side, regiment.caste = nil, nil
    assert.same({ regiment }, battle:regiments())
    battle:order({ group = pack.id, kind = "move", x = 15, z = 60 })
    pack = run(battle, 400):groups()[2]
    assert.equal("hold", pack.order)
    assert.near(15, pack.x, 0.5)
    battle:order({ group = pack.id, kind = "attack", target = 0 })
    assert.is_true(run(battle, 120):groups()[2].z < 57)
  end)

  it("stand in the files and ranks that their army names, and close up in them", function()
    local battle = fight({
      armies = { army("soldier", nil, 0, 0, { files = 5, ranks = 3 }),
        army("soldier", nil, 50, 0, { files = 30 }),
        army("skitter", nil, 0, 95, { ranks = 2, order = "hold", heading = 0 }) },
      tuning = { morale = { lossShock = 0 } },
    })
    local x, z, groups = battle.unit.x, battle.unit.z, battle:groups()
    assert.same({ U, 15, 100, 40 },
      { battle.units, groups[1].count, groups[2].count, groups[3].count })
    assert.same({ 155, 0 }, { U.countLive(), battle.unit.state[15] })
    assert.near(29 * 1.2, x[129] - x[100], 1e-4)
    assert.near(19 * 0.9, x[3019] - x[3000], 1e-4)
    local frontX, frontZ = x[1], z[1]
    battles.kill(battle, 1)
    run(battle, 300)
    assert.near(0, math.abs(x[6] - frontX) + math.abs(z[6] - frontZ), 0.05)
  end)
end)

describe("castes", function()
  local function knights()
    return {
      sides = named("red", "blue"),
      castes = {
        knight = { like = "soldier", speed = 7, health = 200 }, Zealot = { size = 7 },
        paladin = { like = "knight", files = 4, ranks = 2, missile = "bolt" },
      },
      missiles = { bolt = { like = "acid", range = 90, reload = 1 } },
      armies = { army("knight", "red", 0, 0, { groups = 2, width = 60 }),
        army("paladin", "blue", 0, 80) },
      tuning = { knight = { health = 150 }, soldier = { armour = 0.9 }, bolt = { damage = 1 } },
    }
  end

  it("take kinds from 5 in the order of their names, on a table of their own", function()
    local battle = fight(knights(), { scale = 2 })
    local castes = battle.castes
    assert.not_equal(U, fight(knights()).units)
    assert.same({ 5, 6, 7 }, { castes.Zealot.kind, castes.knight.kind, castes.paladin.kind })
    assert.same({ soldier = 0, skitter = 0, brute = 0, titan = 0, Zealot = 0, knight = 400,
      paladin = 16 }, battle:status().counts)
    assert.same({ 6, 150 }, { battle.unit.kind[0], battle.unit.health[0] })
    assert.equal(6, #battle:regiments())
  end)

  it("inherit from what they are like, but not its tuning", function()
    local tuning = fight(knights()).tuning
    assert.same({ 150, 200, 7, 0.3 },
      { tuning.knight.health, tuning.paladin.health, tuning.paladin.speed, tuning.paladin.armour })
    assert.same({ 90, 1, 5 }, { tuning.bolt.range, tuning.bolt.damage, tuning.bolt.burnTime })
  end)

  it("shoot missiles of their own, and are saved", function()
    local battle = fight(knights())
    runUntil(battle, 90, function() return battle:missiles()[1] end)
    assert.same({ "bolt", 8 }, { battle:missiles()[1].kind, battle:missiles()[1].count })
    local twin = Battle.load(battle:save())
    assert.equal(run(battle, 300):hash(), run(twin, 300):hash())
    assert.is_true(battle.unit.health[10] < 150 or battle.unit.health[110] < 150)
  end)

  it("get a table of their own if they are too many or too large for U", function()
    local many = fight({ armies = { army("soldier", nil, 0, 0,
      { groups = 31, depth = 190, rows = 31 }) } })
    assert.equal(3100, many.units.countLive())
    local wide = fight({ armies = { army("brute", nil, 0, 0, { files = 6, ranks = 5 }),
      army("brute") } })
    assert.same({ 60, 40 }, { wide.units.capacity, wide.units.countLive() })
  end)

  for message, scenario in pairs({
    ["sides must be a list of at most 8"] = { sides = named(("123456789"):match(("(.)"):rep(9))) },
    ["sides must have at least one"] = { sides = {} },
    ["sides[2].name must be a name that no other side has"] = { sides = named("a", "a") },
    ['sides[1].allies[1] must be one of "a", got "b"'] =
      { sides = { { name = "a", allies = { "b" } } } },
    ['armies[1].side must be one of "a", got nothing'] =
      { sides = named("a"), armies = { army("brute") } },
    ['armies[1].side must be one of "army", "swarm", got "red"'] =
      { armies = { army("brute", "red") } },
    ["armies[1].files times its ranks must be"] =
      { armies = { army("brute", nil, 0, 0, { files = 99, ranks = 99 }) } },
    ["castes.a.like must be one of"] = { castes = { a = { like = "orc" } } },
    ["castes.a.like leads round in a circle"] =
      { castes = { a = { like = "b" }, b = { like = "a" } } },
    ["castes.brute.like must be left out"] = { castes = { brute = { like = "titan" } } },
    ["castes.a.sped is an unknown key"] = { castes = { a = { sped = 1 } } },
    ["castes.a.speed must be a number from 0.01 to 100"] = { castes = { a = { speed = 0 } } },
    ['castes.a.missile must be one of "acid", "none", "volley"'] =
      { castes = { a = { missile = "x" } } },
    ['"morale" is the name of a caste and of'] = { castes = { morale = {} } },
    ['"acid" is the name of a missile and of a caste'] = { castes = { acid = {} } },
    ["missiles.m.range must be a number"] = { missiles = { m = { range = -1 } } },
    ["the slots that its castes take must be at most 16777216"] = {
      armies = { army("soldier", nil, 0, 0, { groups = 1000000 }) } },
  }) do
    it("are refused with: " .. message, function()
      scenario.armies = scenario.armies or {}
      raises(message, fight, scenario)
    end)
  end
end)
