local K = require("game.shared")
local U = require("game.sim.units")
local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")

-- What an example prints, given its arguments and some Lua to run before it.
local function output(name, arguments, before)
  local status, text, errors = helpers.run(("%s -e %s examples/%s.lua %s"):format(
    helpers.LUA, helpers.quote(before or ""), name, arguments or ""))
  assert.same({ 0, "" }, { status, errors })
  return text
end

describe("examples/boids.lua", function()
  it("starts with birds that fly every way, and ends with flocks that agree", function()
    local agreement = {}
    for tick, value in output("boids"):gmatch("tick +(%d+): agreement ([%d.]+)\n") do
      agreement[tonumber(tick) // 100 + 1] = tonumber(value)
    end
    assert.equal(4, #agreement)
    assert.near(0, agreement[1], 0.05)
    for k = 2, 4 do assert.is_true(agreement[k] > agreement[1] + 0.5) end
    assert.is_true(agreement[4] > 0.9)
  end)
end)

describe("examples/blasts.lua", function()
  it("prints what the plain Lua loop gives", function()
    local text = output("blasts")
    assert.equal(output("blasts", "", 'require("game.sim.kernel").setMode("plain")'), text)
    local fell, units = text:match("^(%d+) of (%d+) units fell; the blasts dealt %d+ and %d+\n$")
    assert.equal(6 * U.blockSize(K.UNIT_KIND.BRUTE) + 10 * U.blockSize(K.UNIT_KIND.SKITTER),
      tonumber(units))
    assert.equal(11, tonumber(fell))
  end)
end)

describe("examples/lockstep.lua", function()
  it("rolls back, ends on one hash, and finds the fault that it plants", function()
    local text, hashes = output("lockstep"), {}
    for rollbacks, dead, hash in text:gmatch("(%d+) rollbacks, (%d+) dead, hash (%x+)") do
      assert.is_true(tonumber(rollbacks) > 10 and tonumber(dead) > 0)
      hashes[#hashes + 1] = hash
    end
    assert.same({ hashes[1], hashes[1] }, hashes)
    assert.matches("\ndesync in unit 123, unit.health: [^\n]*\n$", text)
  end)
end)

describe("examples/rules/", function()
  local Battle, battles = require("game.sim.battle"), require("spec.support.battles")

  it("rest heals those who have stood idle, up to their caste's health", function()
    local battle = Battle.new({
      scenario = "spec/fixtures/stalemate.lua", rules = { dofile("examples/rules/rest.lua") },
    })
    battle.unit.health[0], battle.unit.health[1] = 10, 89.9
    assert.equal(10, battles.run(battle, 115).unit.health[0])
    assert.near(10.5, battles.run(battle, 65).unit.health[0], 0.02)
    assert.equal(90, battle.unit.health[1])
  end)

  it("charge makes the cavalry's first blows kill", function()
    local function deaths(...)
      local battle = Battle.new({ scenario = "examples/scenarios/cavalry.lua", rules = { ... } })
      return battles.run(battle, 900).deaths
    end
    assert.is_true(deaths((dofile("examples/rules/charge.lua"))) > deaths() + 10)
  end)
end)

describe("examples/horde.lua", function()
  local GHOUL, OGRE = 11, 12
  local tutorial = helpers.readFile("docs/tutorial.md")
  local function newGame() return assert(loadfile("examples/horde.lua"))("horde") end
  after_each(function() kernel.setMode("best") end)

  it("is the tutorial's blocks, in order", function()
    local blocks = {}
    for block in tutorial:gmatch("```lua\n(.-)```") do blocks[#blocks + 1] = block end
    assert.equal(helpers.readFile("examples/horde.lua"):match("\n\n(.*)"),
      table.concat(blocks, "\n"))
  end)

  it("prints what the tutorial shows", function()
    assert.equal(tutorial:match("%$ lua5.4 horde.lua horde.png\n(.-)```"), output("horde"))
  end)

  it("passes the tutorial's spec", function()
    local name = os.tmpname()
    local path = name .. "_spec.lua"
    finally(function() return os.remove(name), os.remove(path) end)
    helpers.writeFile(path, tutorial:match("```text\n(describe.-)```"))
    local status, text, errors = helpers.run(
      ('%s "$(command -v busted)" --lpath="examples/?.lua" %s'):format(helpers.LUA, path))
    assert.equal(0, status, text .. errors)
    assert.matches("2 successes", text)
  end)

  it("plays the same game as a plain Lua loop", function()
    local function play(mode)
      kernel.setMode(mode)
      local game = newGame()
      for _ = 1, 300 do game.step() end
      assert.is_true(game.kills > 0)
      return game.units.snapshot()
    end
    assert.is_true(play("plain") == play("best"))
  end)

  it("counts each kill once, and gives a pack's block back with its last unit", function()
    local game = newGame()
    local units = game.units
    local blocks = units.freeBlocks(OGRE)
    game.tick = 1 -- past the first wave of ogres, and well short of the next
    local first = game.spawn(OGRE, 500, 0)
    for i = first, first + 3 do game.health[i] = 0 end
    for _ = 1, 60 do game.step() end
    assert.same({ 4, blocks - 1 }, { game.kills, units.freeBlocks(OGRE) })
    for _ = 1, 15 do game.step() end
    assert.same({ 4, blocks }, { game.kills, units.freeBlocks(OGRE) })
    assert.equal(6 * 40, units.countLive(units.range(GHOUL)))
  end)

  it("draws the hero, the ghouls and the ogres in their colours #gl", function()
    local Canvas, pixels = getmetatable(require("game.sim.gpu").canvas(1, 1)), nil
    local save = stub(Canvas, "save", function(canvas) pixels = canvas:pixels() end)
    finally(function() save:revert() end)
    local game = newGame()
    for _ = 1, 600 do game.step() end
    game.photograph("horde.png")

    local seen, text = { red = 0, green = 0, blue = 0 }, require("game.sim.buffer").tostring(pixels)
    for at = 1, #text, 4 do
      local r, g, b = text:byte(at, at + 2)
      local hue = r > 2 * g and "red" or g > 1.3 * r and g > b and "green" or b > 2 * r and "blue"
      if hue then seen[hue] = seen[hue] + 1 end
    end
    assert.is_true(seen.green > seen.red and seen.red > seen.blue and seen.blue > 20)
  end)

  it("writes its picture where it is told to #gl", function()
    local path = os.tmpname()
    finally(function() os.remove(path) end)
    output("horde", path)
    assert.same({ 960, 540, 25 }, { string.unpack(">I4I4", helpers.readFile(path), 17) })
  end)
end)
