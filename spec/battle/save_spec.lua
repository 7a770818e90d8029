local Battle = require("game.sim.battle")
local State = require("game.sim.state")
local battles = require("spec.support.battles")
local data = require("game.sim.data")
local helpers = require("spec.support.helpers")

local raises, run = helpers.raises, battles.run

-- Version 1, as docs/determinism.md gives it.
local HEADER = "<c8I4I4I4I4I4I4i8"
local function split(text)
  local header, sections, at = { HEADER:unpack(text) }, {}, HEADER:packsize()
  for index = 1, 5 do
    sections[index], at = text:sub(at + 1, at + header[index + 2]), at + header[index + 2]
  end
  return sections
end
local function join(parts)
  return HEADER:pack("KESSREL\x1a", 1, #parts[1], #parts[2], #parts[3], #parts[4], #parts[5],
    data.checksum(table.unpack(parts))) .. table.concat(parts)
end
local function poke(text, at, byte)
  return text:sub(1, at - 1) .. string.char(byte) .. text:sub(at + 1)
end

describe("a save", function()
  local text, savedHash, laterHash
  setup(function()
    local battle = run(battles.brawl(), 200)
    assert.is_true(#battle:missiles() > 1 and battle.deaths > 0)
    text, savedHash = battle:save(), battle:hash()
    laterHash = run(battle, 100):hash()
  end)

  it("is a state's, with each column by its name", function()
    local progress, health = {}, require("game.sim.view").new("f32", 341)
    State.new({ progress = progress, ["unit.health"] = health }):restore(text, { partial = true })
    assert.same({ 200, Battle.load(text).unit.health[3] }, { progress.tick, health[3] })
  end)

  it("loads onto a table of its own, and goes on as the saved battle would have", function()
    local battle, other = Battle.load(text), Battle.load(text)
    assert.not_equal(battle.units, other.units)
    assert.same({ 200, savedHash, "brawl" }, { battle.tick, battle:hash(), battle.name })
    assert.equal(text, battle:save())
    assert.equal(laterHash, run(battle, 100):hash())
  end)

  it("of version 2 still loads, and goes on", function()
    local rules = { (dofile("examples/rules/charge.lua")) }
    local battle = Battle.load(helpers.readFile("spec/fixtures/version2.save"), { rules = rules })
    assert.same({ "cavalry", 700, 3 }, { battle.name, battle.tick, #battle.sides })
    assert.is_true(#battle:missiles() > 0 and battle.deaths > 0)
    assert.equal("move", run(battle, 11):groups()[1].order)
  end)

  it("holds all that matters, on whichever tick it is made", function()
    local battle = battles.brawl()
    for _ = 1, 300 do
      battle:step()
      battle:restore(battle:save())
    end
    assert.equal(laterHash, battle:hash())
  end)

  it("is restored in place, for rollback", function()
    local battle = Battle.load(text)
    local units = battle.units
    battle:order({ regiment = 0, kind = "move", x = 0, z = -50 })
    battle:order({ regiment = 1, kind = "attack", tick = 280 })
    run(battle, 50):restore(text)
    assert.equal(units, battle.units)
    assert.equal(laterHash, run(battle, 100):hash())
  end)

  it("carries its scenario and seed into a battle that had others", function()
    local battle = battles.small({ armies = {}, tuning = { soldier = { radius = 2 } } }, 99)
    assert.equal("draw", run(battle, 1).outcome)
    battle:restore(text)
    assert.equal(laterHash, run(battle, 100):hash())
  end)

  it("is not restored onto a table with other castes", function()
    local battle = Battle.new({ scenario = "skirmish" })
    raises("other castes, or another scale: use Battle.load", battle.restore, battle, text)
  end)

  it("is refused with the cause if it is cut, damaged or newer", function()
    local battle = battles.brawl()
    local before = battle:hash()
    for _, case in ipairs({
      { "text must be a string", 5 }, { "not a Kessrel save", "" },
      { "not a Kessrel save", "hello" },
      { "cut short", text:sub(1, 5) }, { "cut short", text:sub(1, -2) },
      { "damaged", text .. "\n" },
      { "newer than this release", poke(text, 9, 3) },
      { "not of a battle", State.new({ other = {} }):save() },
      { "damaged", poke(text, 5000, text:byte(5000) ~ 1) },
    }) do
      raises(case[1], Battle.load, case[2])
      raises(case[1], battle.restore, battle, case[2])
    end
    assert.equal(before, battle:hash())
  end)

  -- The small parts of the save, changed, with nothing else.
  local function forge(change)
    local parts, inner = { setup = {}, progress = {}, orders = {} }, {}
    State.new(parts):restore(text, { partial = true })
    State.new({ setup = inner }):restore(parts.setup[1])
    change(inner, parts.progress, parts.orders)
    parts.setup[1], parts.padding = State.new({ setup = inner }):save(), { text }
    return State.new(parts):save()
  end

  it("is refused if it is forged, before a huge table is allocated", function()
    local battle = battles.brawl()
    local before = battle:hash()
    for cause, change in pairs({
      ["wrong size"] = function(setup) setup.castes[2].blocks = 300000 end,
      ["its castes must be"] = function(setup) setup.castes = nil end,
      ["tuning.titan.speed must be"] = function(setup) setup.scenario.tuning.titan.speed = -1 end,
      ["progress.tick must be"] = function(_, progress) progress.tick = "soon" end,
      ["order.group must be"] = function(_, _, orders) orders[250][1].group = 99 end,
      ["out of its place"] = function(_, _, orders) orders[250][1].tick = 251 end,
      ["no part"] = function(setup) setup.seed = 5 end,
    }) do
      local forged = forge(change)
      assert.is_true(helpers.garbage(function() raises(cause, Battle.load, forged) end) < 3e6)
      raises(cause, battle.restore, battle, forged)
    end
    assert.equal(before, battle:hash())
  end)

  it("is refused wherever a byte is changed or it is cut", function()
    math.randomseed(11)
    for trial = 1, 1000 do
      local at = trial <= 40 and trial or math.random(#text)
      raises("save", Battle.load, poke(text, at, text:byte(at) ~ math.random(255)))
      raises("save", Battle.load, text:sub(1, at - 1))
    end
  end)
end)

describe("a save of version 1", function()
  local text = helpers.readFile("spec/fixtures/version1.save")

  local function totalHealth(battle)
    local sum = 0
    for _, health in pairs(battle.unit.health) do sum = sum + health end
    return sum
  end

  -- The figures are those that the release which wrote it gives.
  it("opens with every unit, order and missile in place, and plays on", function()
    local battle = Battle.load(text)
    assert.same({ "brawl", 200, 13 }, { battle.name, battle.tick, battle.deaths })
    assert.equal(split(text)[3], battle.units.snapshot())
    assert.near(21500.00025177, totalHealth(battle), 1e-6)
    local missile, regiment = battle:missiles()[6], battle:regiments()[1]
    assert.same({ 7, 67108869, "acid" }, { #battle:missiles(), missile.id, missile.kind })
    assert.near(13.994346567102, missile.z, 1e-9)
    assert.same({ 100, "attack" }, { regiment.alive, regiment.order })
    assert.near(-17.4655418396, regiment.x, 1e-9)
    assert.equal("move", run(battle, 51):regiments()[2].order)
    battles.runUntil(battle, 6000, function() return battle.outcome end)
    assert.equal(battle.outcome == "victory" and "army" or "swarm", battle.winner)
  end)

  it("is restored in place too, and differs in nothing from itself", function()
    local battle = battles.brawl()
    battle:restore(text)
    assert.equal(Battle.load(text):hash(), battle:hash())
    assert.same({}, battle:diff(text))
  end)

  it("keeps its groups, their quarries and their sides on a table in another order", function()
    local battle = Battle.load(helpers.readFile("spec/fixtures/version1-reversed.save"))
    local seen, quarry = {}, battle.inner.group.quarry
    for index, group in ipairs(battle:groups()) do
      seen[index] = ("%d %s %s %d+%d"):format(group.id, group.side, group.caste, group.first,
        group.count)
      assert.equal(battle.sides[group.side].number, battle.unit.side[group.first + group.count - 1])
    end
    assert.same({ "0 army soldier 31+100", "1 army soldier 131+100" }, { seen[1], seen[2] })
    assert.same({ "5 swarm brute 3+3", "6 swarm titan 6+1" }, { seen[#seen - 1], seen[#seen] })
    assert.near(18127.250091553, totalHealth(battle), 1e-6)
    assert.same({ 5, 7 }, { quarry[1], #battle:missiles() })
    for _, missile in ipairs(battle:missiles()) do
      local sky = battle.inner.sky
      assert.equal(missile.kind == "acid" and 2 or 1, sky.world:get(missile.id, sky.Side))
    end
    local regiment = run(battle, 21):regiments()[1]
    assert.same({ "move", -30.5, -10 }, { regiment.order, regiment.goalX, regiment.goalZ })
    assert.equal(6, run(battle, 40).inner.group.quarry[1])
  end)

  it("is refused if it is cut, damaged or asks for a huge table", function()
    raises("cut short", Battle.load, text:sub(1, 20))
    raises("cut short", Battle.load, text:sub(1, -2))
    raises("checksum", Battle.load, poke(text, 5000, text:byte(5000) ~ 1))
    local parts = split(text)
    parts[1] = parts[1]:gsub("blocks=3,", "blocks=300000,")
    local forged = join(parts)
    assert.is_true(helpers.garbage(function() raises("wrong size", Battle.load, forged) end) < 1e6)
  end)

  it("with a forged checksum is taken whole, or refused with nothing changed", function()
    math.randomseed(12)
    local battle, good, taken, refused = battles.brawl(), split(text), 0, 0
    local start, startHash = battle:save(), battle:hash()
    for trial = 1, 250 do
      local parts, index = table.move(good, 1, 5, 1, {}), trial % 5 + 1
      local part = parts[index]
      for _ = 1, math.random(3) do
        local at = math.random(math.random(2) == 1 and #part or math.min(#part, 80))
        part = poke(part, at, math.random(0, 255))
      end
      parts[index] = math.random(8) == 1 and part:sub(1, math.random(#part)) or part
      if pcall(battle.restore, battle, join(parts)) then
        taken = taken + 1
        pcall(run, battle, 2) -- nonsense in a column may raise, and must do no worse
        battle:restore(start)
      else
        refused = refused + 1
      end
      assert.equal(startHash, battle:hash())
    end
    assert.is_true(taken > 30 and refused > 30)
    assert.equal(run(battles.brawl(), 200):hash(), run(battle, 200):hash())
  end)
end)
