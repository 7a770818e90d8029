local K = require("game.shared")
local U = require("game.sim.units")
local helpers = require("spec.support.helpers")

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
