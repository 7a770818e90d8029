local Battle = require("game.sim.battle")
local battles = require("spec.support.battles")
local hash = require("game.sim.core").hash
local helpers = require("spec.support.helpers")

local raises, run = helpers.raises, battles.run

-- The format as docs/determinism.md gives it.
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
    hash.of(table.unpack(parts))) .. table.concat(parts)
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

  it("has the documented header and sections", function() assert.equal(text, join(split(text))) end)

  it("loads onto a table of its own, and goes on as the saved battle would have", function()
    local battle, other = Battle.load(text), Battle.load(text)
    assert.not_equal(battle.units, other.units)
    assert.same({ 200, savedHash, "brawl" }, { battle.tick, battle:hash(), battle.name })
    assert.equal(text, battle:save())
    assert.equal(laterHash, run(battle, 100):hash())
  end)

  it("of version 1 still loads, and goes on", function()
    local battle = Battle.load(helpers.readFile("spec/fixtures/version1.save"))
    assert.same({ "brawl", 200, 13, 7 },
      { battle.name, battle.tick, battle.deaths, #battle:missiles() })
    assert.equal("9a84a7343b87ddc0", battle:hash())
    assert.equal("move", run(battle, 51):regiments()[2].order)
    assert.equal("9047bc8fab80768a", run(battle, 349):hash())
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
      { "newer than this release: its version is 2", poke(text, 9, 2) },
      { "checksum", poke(text, 5000, text:byte(5000) ~ 1) },
    }) do
      raises(case[1], Battle.load, case[2])
      raises(case[1], battle.restore, battle, case[2])
    end
    assert.equal(before, battle:hash())
  end)

  it("that asks for a huge table is refused before that is allocated", function()
    local parts = split(text)
    parts[1] = parts[1]:gsub("blocks=3,", "blocks=300000,")
    local forged = join(parts)
    assert.is_true(helpers.garbage(function() raises("wrong size", Battle.load, forged) end) < 1e6)
  end)

  it("is refused wherever a byte is changed or it is cut", function()
    math.randomseed(11)
    for trial = 1, 1000 do
      local at = trial <= 40 and trial or math.random(#text)
      raises("save", Battle.load, poke(text, at, text:byte(at) ~ math.random(255)))
      raises("save", Battle.load, text:sub(1, at - 1))
    end
  end)

  it("with a forged checksum is taken whole, or refused with nothing changed", function()
    math.randomseed(12)
    local battle, good, taken, refused = battles.brawl(), split(text), 0, 0
    local start, startHash = battle:save(), battle:hash()
    for trial = 1, 400 do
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
    assert.is_true(taken > 50 and refused > 50)
    assert.equal(savedHash, run(battle, 200):hash())
  end)
end)
