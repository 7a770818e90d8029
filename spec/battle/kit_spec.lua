-- A user's rules.
local Battle = require("game.sim.battle")
local K = require("game.shared")
local battles = require("spec.support.battles")
local raises = require("spec.support.helpers").raises
local view = require("game.sim.view")

local run = battles.run

local function rule(name, more)
  local made = { name = name, step = function() end }
  for key, value in pairs(more or {}) do made[key] = value end
  return made
end

local function duel(rules, more)
  local scenario = {
    field = { width = 200, depth = 200 },
    armies = { { caste = "soldier", groups = 1 }, { caste = "brute", groups = 1, z = 9 } },
  }
  for key, value in pairs(more or {}) do scenario[key] = value end
  return Battle.new({ scenario = scenario, rules = rules, units = battles.table(1, 0, 1, 0) })
end

-- Counts the ticks of each unit that is on the field, and of each group.
local AGE = rule("age", {
  columns = { unit = { age = "i32" }, group = { age = "f64" } }, tuning = { rate = 1 },
  step = function(battle)
    for slot, state in pairs(battle.unit.state) do
      if state ~= 0 then battle.unit.age[slot] = battle.unit.age[slot] + battle.tuning.age.rate end
    end
    for g, age in pairs(battle.group.age) do battle.group.age[g] = age + 1 end
  end,
})

describe("a rule", function()
  it("runs where it asks to, as it was listed among those that ask the same", function()
    local seen, times = {}, {}
    local function noting(name, key, other)
      return rule(name, { [key or "create"] = other, step = function()
        seen[#seen + 1] = name .. (times.damage and "+" or "") .. (times.outcome and "+" or "")
      end })
    end
    duel({
      noting("last"), noting("c", "after", "b"), noting("a", "before", "damage"),
      noting("b", "after", "damage"), noting("d", "after", "damage"), noting("e", "before", "a"),
      noting("f", "replaces", "movement"), noting("g", "before", "movement"),
    }):step(times)
    assert.same({ "e", "a", "b+", "c+", "d+", "g+", "f+", "last++" }, seen)
    assert.is_true(times.movement == nil and times.f > 0)
  end)

  it("has columns that are hashed and saved, and tuning that a scenario may change", function()
    local battle = run(duel({ AGE }, { tuning = { age = { rate = 3 } } }), 5)
    local hash, twin = battle:hash(), Battle.load(battle:save(), { rules = { AGE } })
    assert.same({ 15, 5, hash }, { twin.unit.age[7], twin.group.age[1], twin:hash() })
    assert.equal(run(battle, 5):hash(), run(twin, 5):hash())
    twin.unit.age[7] = 0
    assert.same({ { part = "unit.age", index = 7, ours = 30, theirs = 0 } },
      battle:diff(twin:save()))
  end)

  it("finds its columns zero for a newcomer, and may then fill them", function()
    local arrivals = {}
    local greet = rule("greet", { enter = function(battle, group)
      arrivals[#arrivals + 1] = { group.id, group.first, group.count, group.caste.name,
        group.side.name, battle.unit.age[group.first], battle.group.age[group.id] }
    end })
    local wave = { time = 0.1, armies = { { caste = "brute", groups = 1, z = 90 } } }
    local battle = run(duel({ AGE, greet }, { waves = { wave } }), 20)
    battle.units.clearRange(100, 10)
    run(battle, 10)
    local brutes = { 1, 100, 10, "brute", "swarm", 0, 0 }
    assert.same({ { 0, 0, 100, "soldier", "army", 0, 0 }, brutes, brutes }, arrivals)
  end)

  it("has scratch that is zero at each tick, and is not hashed", function()
    local battle = duel({ rule("note", { scratch = { unit = { note = "u8" } }, step = function(b)
      b.unit.note[0] = b.unit.note[0] + 1
    end }) })
    local hash = run(battle, 3):hash()
    assert.equal(1, battle.unit.note[0])
    battle.unit.note[0] = 9
    assert.equal(hash, battle:hash())
  end)

  it("may give every caste a stat", function()
    local battle = duel({ rule("faith", { stats = { zeal = { 2, min = 0 } } }) },
      { castes = { soldier = { zeal = 5 } } })
    assert.same({ 5, 2 }, { battle.castes.soldier.stats.zeal, battle.castes[3].stats.zeal })
  end)

  it("sees the published columns, and may use the names of the private ones", function()
    local keys = require("game.sim.data").keys
    assert.same({ "group", "heading", "health", "hurt", "kind", "seed", "side", "state",
      "stateTime", "target", "x", "y", "z" }, keys(duel().unit))
    assert.same({ "side" }, keys(duel().group))
    local battle = duel({ rule("clash", {
      columns = { unit = { cooldown = "f32" }, group = { morale = "u8" } },
      step = function(b) view.fill(b.unit.cooldown, 99) end,
    }) })
    assert.equal(run(duel(), 200).units.snapshot(), run(battle, 200).units.snapshot())
  end)

  it("kills by `hurt` or by `health`, once, wherever it runs", function()
    local battle = duel({ rule("plague", { step = function(b)
      b.unit.hurt[0], b.unit.health[1] = 1000, 0
    end }) })
    local twin = Battle.load(run(battle, 1):save(), { rules = { rule("plague") } })
    assert.equal(2, run(twin, 1).deaths)
    assert.equal(2, run(battle, 90).deaths)
    assert.equal(K.UNIT_STATE.EMPTY, battle.unit.state[0])
  end)

  it("may choose the targets in place of `targeting`", function()
    local battle = duel({ rule("targeting", { replaces = "targeting", step = function(b)
      view.fill(b.unit.target, 10, 100, 10)
    end }) }, { tuning = { soldier = { missile = "none" } } })
    battles.runUntil(battle, 600, function() return battle.deaths > 0 end)
    for slot = 0, 109 do assert.equal(slot == 10, battle.unit.health[slot] < 90) end
  end)

  it("may replace any built-in rule, and the battle still saves and goes on", function()
    for name in ([[orders waves muster neighbours targeting missiles morale damage ranks
        separation movement outcome]]):gmatch("%a+") do
      local rules = { rule("mine", { replaces = name }) }
      local battle = run(duel(rules, { tuning = { morale = { dread = 1 } } }), 70)
      local twin = Battle.load(battle:save(), { rules = rules })
      assert.equal(run(battle, 30):hash(), run(twin, 30):hash(), name)
    end
  end)

  it("may give an order, for the next tick, but may not step, save or restore", function()
    local battle = run(duel({ rule("general", { step = function(b)
      if b.tick == 0 then b:order({ group = 0, kind = "move", x = 50, z = 0 }) end
      for _, method in ipairs({ "step", "save", "restore" }) do
        raises("in the middle of another call", b[method], b)
      end
    end }) }), 2)
    assert.equal("move", battle:regiments()[1].order)
  end)

  it("that raises in a step leaves a battle that only a restore mends", function()
    local battle = duel({ rule("bomb", { step = function(b)
      if b.tick == 2 then error("boom") end
    end }) })
    local text = run(battle, 1):save()
    raises("boom", run, battle, 2)
    raises("a step failed", battle.save, battle)
    battle:restore(text)
    assert.equal(2, run(battle, 1).tick)
  end)

  it("that raises as the battle is made leaves the table to the battle that held it", function()
    local battle = run(Battle.new({ scenario = "skirmish" }), 3)
    local hash = battle:hash()
    raises("boom", Battle.new, { rules = { rule("a", { enter = function() error("boom") end }) } })
    assert.equal(hash, battle:hash())
  end)

  local function columns(name, key) return rule(name, { [key] = { unit = { mana = "f32" } } }) end
  for message, rules in pairs({
    ["options.rules[1] must be a rule's table, got 5"] = { 5 },
    ["options.rules[1].name must be"] = { { step = print } },
    ['rule "a": step must be a function, got nothing'] = { { name = "a" } },
    ['rule "a": aftr is an unknown key'] = { rule("a", { aftr = "damage" }) },
    ['rule "a": after names no rule: got "damge"'] = { rule("a", { after = "damge" }) },
    ['rule "a": only one of after'] = { rule("a", { after = "damage", before = "ranks" }) },
    ["a circle: b, c, b"] = {
      rule("a", { after = "b" }), rule("b", { before = "c" }), rule("c", { after = "b" }) },
    ["a circle: a, a"] = { rule("a", { replaces = "a" }) },
    ['rule "damage": there is another rule of that name'] = { rule("damage") },
    ['rule "b": "ranks" is already replaced by "a"'] = {
      rule("a", { replaces = "ranks" }), rule("b", { replaces = "ranks" }) },
    ['rule "b": the unit column mana is declared twice: rule "a" has it'] = {
      columns("a", "columns"), columns("b", "scratch") },
    ['column health is declared twice: rule "damage"'] = {
      rule("a", { columns = { unit = { health = "u8" } } }) },
    ["column x is declared twice"] = { rule("a", { columns = { unit = { x = "u8" } } }) },
    ["columns.unit.m must be one of"] = { rule("a", { columns = { unit = { m = "float" } } }) },
    ["columns.units is an unknown key"] = { rule("a", { columns = { units = {} } }) },
    ["the stat speed is declared twice"] = { rule("a", { stats = { speed = 1 } }) },
    ["the stat size, which is a key of any caste"] = { rule("a", { stats = { size = 1 } }) },
    ["tuning.k must be a number from 0 to 1, got 2"] = {
      rule("a", { tuning = { k = { 2, min = 0, max = 1 } } }) },
    ['"formation" has the name of a built-in section'] = { rule("formation", { tuning = {} }) },
    ['"titan" is the name of a caste and of a rule'] = { rule("titan", { tuning = {} }) },
  }) do
    it("is refused with: " .. message, function() raises(message, duel, rules) end)
  end

  it("has its tuning checked in a scenario", function()
    raises("tuning.age is an unknown key", duel, {}, { tuning = { age = {} } })
    raises("tuning.age.rat is an unknown key", duel, { AGE }, { tuning = { age = { rat = 1 } } })
    raises("tuning.age.rate must be a number", duel, { AGE }, { tuning = { age = { rate = "1" } } })
  end)
end)

describe("a save with rules", function()
  it("says which rule it needs", function()
    local text, plain = duel({ AGE }):save(), duel()
    raises('the save needs the rule "age"', Battle.load, text)
    raises('the save needs the rule "age"', plain.restore, plain, text)
  end)

  it("names a column that has changed its type", function()
    local changed = rule("age", { tuning = AGE.tuning, columns = {
      unit = { age = "f32" }, group = { age = "f64" } } })
    raises("unit.age", Battle.load, duel({ AGE }):save(), { rules = { changed } })
  end)

  it("takes its rules in any order, and new ones too", function()
    local other = rule("other")
    local battle = run(duel({ other, AGE }), 3)
    assert.equal(battle:hash(), Battle.load(battle:save(), { rules = { AGE, other } }):hash())
    local older = run(duel(), 9):save()
    assert.equal(2, run(Battle.load(older, { rules = { AGE } }), 2).unit.age[0])
    battle:restore(older)
    assert.same({ 11, 2 }, { run(battle, 2).tick, battle.unit.age[0] })
  end)
end)
