-- How groups and units behave on terrain.
local Battle = require("game.sim.battle")
local K = require("game.shared")
local battles = require("spec.support.battles")
local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")

local run, runUntil, slots = battles.run, battles.runUntil, battles.slots
local IDLE = K.UNIT_STATE.IDLE

-- Soldiers are quick here, and shoot only when a spec says so.
local function on(terrain, armies, tuning)
  tuning = tuning or {}
  tuning.soldier = tuning.soldier or { speed = 8, missile = "none" }
  return battles.small({
    field = { width = 120, depth = 120 }, terrain = terrain, armies = armies, tuning = tuning,
  })
end

local function army(caste, x, z, more)
  local entry = { caste = caste, groups = 1, x = x, z = z }
  for key, value in pairs(more or {}) do entry[key] = value end
  return entry
end

local WALL = { width = 120, depth = 4 }

local function gateway()
  return { walls = { WALL }, gates = { { width = 8, depth = 4, opens = 0 } } }
end

local function move(battle, id, x, z)
  battle:order({ regiment = id, kind = "move", x = x, z = z, heading = 0 })
  return battle
end

local function assertOnOpenGround(battle)
  local map, unit = battle.map, battle.unit
  for slot, state in pairs(map and unit.state or {}) do
    if state ~= K.UNIT_STATE.EMPTY and map.cost[map:cell(unit.x[slot], unit.z[slot])] == 0 then
      error(("slot %d is in a wall at tick %d"):format(slot, battle.tick))
    end
  end
end

-- Steps until every soldier has stood idle for half a second. Gives the seconds that it took.
local function settle(battle, seconds)
  for second = 1, seconds do
    assertOnOpenGround(run(battle, 60))
    local still = true
    for _, slot in ipairs(slots(battle, "soldier")) do
      still = still and battle.unit.state[slot] == IDLE and battle.unit.stateTime[slot] > 0.5
    end
    for _, regiment in ipairs(battle:regiments()) do still = still and regiment.order == "hold" end
    if still then return second end
  end
  error(("they had not settled after %d s"):format(seconds), 2)
end

-- A man who was jostled on terrain may have stood at ease within his own radius of his place.
local function assertFormedAt(battle, first, x, z)
  local places, unit, atEase = battle.units.formation(), battle.unit, 0
  for place = 0, 99 do
    local dx, dz = x + places.x[place] - unit.x[first + place],
      z + places.z[place] - unit.z[first + place]
    local off = math.sqrt(dx * dx + dz * dz)
    assert.near(0, off, battle.map and 0.45 or 0.05)
    atEase = atEase + (off > 0.05 and 1 or 0)
  end
  assert.is_true(atEase <= 1)
end

local function flowsInUse(battle)
  local count = 0
  for _, stage in pairs(battle.inner.flows.stage) do count = count + math.min(stage, 1) end
  return count
end

describe("a regiment on terrain", function()
  it("narrows before a gate, and forms up again beyond it", function()
    local battle = on(gateway(), { army("soldier", 0, -35) }, { soldier = { speed = 3 } })
    move(battle, 0, 0, 15)
    local function extent(column)
      local low, high = math.huge, -math.huge
      for slot = 0, 99 do low, high = math.min(low, column[slot]), math.max(high, column[slot]) end
      return high - low, high
    end
    assert.is_true(extent(battle.unit.x) > 22)
    runUntil(battle, 1200, function() return select(2, extent(battle.unit.z)) > -2 end)
    assert.is_true(extent(battle.unit.x) < 10 and extent(battle.unit.z) > 12)
    settle(battle, 30)
    assertFormedAt(battle, 0, 0, 15)
  end)

  it("finds its way through a maze with gaps of one cell", function()
    local battle = on({ walls = {
      { x = -2, z = -21, width = 116, depth = 2 }, { x = 1, z = 1, width = 118, depth = 2 },
      { x = -40, z = 20, x2 = 60, z2 = 12 },
    } }, { army("soldier", 30, -45) }, { soldier = { speed = 16, missile = "none" } })
    settle(move(battle, 0, 0, 45), 120)
    assertFormedAt(battle, 0, 0, 45)
  end)

  it("goes as near as it can to a goal that is walled in, or is in a wall", function()
    -- The yard that it starts in opens away from the goal, so sliding along walls would not do.
    local yard = { { z = -30, width = 40, depth = 2 }, { x = -19, z = -40, width = 2, depth = 20 },
      { x = 19, z = -40, width = 2, depth = 20 } }
    for _, thickness in ipairs({ 2, false }) do
      yard[4] = { z = 20, radius = 15, thickness = thickness or nil }
      local battle = on({ walls = yard }, { army("soldier", 0, -40, { files = 4, ranks = 4 }) })
      settle(move(battle, 0, 10, 20), 40)
      local regiment = battle:regiments()[1]
      assert.equal(thickness and 17 or 15, regiment.goalX)
      assert.near(20, regiment.goalZ, 1)
      assert.near(regiment.goalX, regiment.x, 3)
    end
  end)

  it("stands still where a wall leaves no room for its ranks", function()
    local alley = { { x = -13, width = 20, depth = 40 }, { x = 13, width = 20, depth = 40 } }
    for _, walls in ipairs({ { WALL }, alley }) do
      local battle = move(on({ walls = walls }, { army("soldier", 0, -30) }), 0, 0, -3)
      settle(battle, 20)
      local x, z = battle.unit.x[50], battle.unit.z[50]
      assert.near(x, run(battle, 120).unit.x[50], 0.05)
      assert.near(z, battle.unit.z[50], 0.05)
      assert.near(-3, battle:regiments()[1].z, 9)
    end
  end)

  it("goes round slow ground, or crosses it as slowly as it costs", function()
    local function seconds(slow)
      local battle = on({ slow = { slow } }, { army("soldier", 0, -30, { files = 1, ranks = 1 }) })
      move(battle, 0, 0, 30):step()
      return runUntil(battle, 3000, function() return battle.unit.z[0] > 29 end) / 60
    end
    local open = seconds({ width = 120, depth = 20, cost = 1 })
    assert.near(open * (40 + 20 * 4) / 60, seconds({ width = 120, depth = 20, cost = 4 }), 1)
    assert.is_true(seconds({ width = 20, depth = 20, cost = 20 }) < 1.3 * open)
  end)

  it("stands at the ground's height, and climbs more slowly than it descends", function()
    local function metres(toZ)
      local battle = on({ heights = { "9", "0" }, rise = 2 }, { army("soldier", 0, 0) })
      for _, ticks in ipairs({ 0, 200 }) do
        run(move(battle, 0, 0, toZ), ticks)
        for slot = 0, 99 do
          assert.near(9 + 0.3 * battle.unit.z[slot], battle.unit.y[slot], 1e-4)
        end
      end
      return math.abs(battle:regiments()[1].z)
    end
    assert.near(1 + 3 * 0.3, metres(-50) / metres(50), 0.15)
  end)

  it("shares a flow with those whose goals are near, and waits if there is none free", function()
    local terrain, two = gateway(), { army("soldier", 0, -30, { groups = 2, width = 80 }) }
    assert.equal(1, flowsInUse(run(move(move(on(terrain, two), 0, -15, 30), 1, 15, 30), 9)))
    assert.equal(2, flowsInUse(run(move(move(on(terrain, two), 0, -40, 30), 1, 40, 30), 9)))
    terrain.flows = 1
    local battle = move(move(on(terrain, two), 0, -40, 30), 1, 40, 30)
    settle(battle, 60)
    assertFormedAt(battle, 0, -40, 30)
    assertFormedAt(battle, 100, 40, 30)
    assert.equal(0, flowsInUse(battle))
  end)

  it("has its flow after as many ticks as the budget takes", function()
    for budget, ticks in pairs({ [100] = 35, [700] = 5 }) do
      local terrain = gateway()
      terrain.budget = budget
      local battle = move(on(terrain, { army("soldier", 30, -30) }), 0, 30, 30)
      local flow = battle.inner.flows[1]
      assert.near(ticks, runUntil(battle, 99, function() return flow:distance(30, -30) < 99 end), 1)
    end
  end)
end)

describe("a wall", function()
  it("holds out a crush, and a group that is placed in it", function()
    local battle = on({ walls = { { radius = 9, thickness = 2 }, { x = 30, radius = 8 } },
      gates = { { z = 9, width = 2, depth = 6, health = 1e9 } } }, {
      army("soldier", 0, 0, { files = 2, ranks = 2 }), army("skitter", 0, 20, { groups = 3 }),
      army("brute", 30, 0, { groups = 2 }), army("titan", 0, 30),
    }, { skitter = { speed = 100 }, brute = { speed = 30 },
      titan = { speed = 9, missile = "none" } })
    for _ = 1, 400 do
      assertOnOpenGround(battle)
      battle:step()
    end
    assert.is_true(battle:gates()[1].health < 1e9)
    for slot = 200, battle.units.capacity - 1 do
      assert.is_true(battle.unit.x[slot] ^ 2 + battle.unit.z[slot] ^ 2 > 8 ^ 2)
    end
  end)

  it("stops blows and blasts, even at a target that a rule has chosen", function()
    local function hurt(walls)
      local battle = Battle.new({ units = battles.table(2, 0, 0, 1), scenario = {
        field = { width = 60, depth = 60 }, terrain = { cellSize = 1, walls = walls },
        armies = { army("soldier", 0, -1, { files = 1, ranks = 1 }), army("titan", 0, 2),
          army("soldier", 2, 2, { files = 1, ranks = 1 }) },
        tuning = { soldier = { reach = 9, health = 1e4, speed = 0.01, damage = 0 },
          titan = { reach = 9, blast = 9, cooldown = 0.2, turnRate = 99, speed = 0.01 } },
      }, rules = { { name = "spite", before = "damage", step = function(b)
        b.unit.target[200] = b.tick < 60 and 0 or 100
      end } } })
      local lost = {}
      for round = 1, 2 do
        run(battle, 60)
        lost[round] = { battle.unit.health[0] < 1e4, battle.unit.health[100] < 1e4 }
      end
      return lost, battle.unit.target[0]
    end
    assert.same({ { { true, true }, { true, true } }, 200 }, { hurt({}) })
    assert.same({ { { false, false }, { false, true } }, -1 },
      { hurt({ { z = 0.5, width = 60, depth = 1 } }) })
  end)

  it("that a rule builds on a regiment puts its men out, and is gone round", function()
    local battle = move(on({}, { army("soldier", 0, -20) }), 0, 0, 30)
    for x = -30, 30 do
      for z = -24, -16 do battle.map.cost[battle.map:cell(x, z)] = 0 end
    end
    assertOnOpenGround(run(battle, 8))
    settle(battle, 40)
    assertFormedAt(battle, 0, 0, 30)
  end)
end)

describe("a hill", function()
  local function volleys(terrain)
    local battle = on(terrain,
      { army("soldier", 0, -25), army("brute", 0, 25, { order = "hold" }) },
      { soldier = {}, volley = { reload = 1 } })
    return run(battle, 70):missiles()
  end

  it("blocks volleys, which fly over a wall, and start and land on the ground", function()
    assert.same({}, volleys({ hills = { { radius = 15, height = 3 } } }))
    assert.is_true(#volleys({ walls = { WALL } }) > 0)
    assert.is_true(volleys({ hills = { { radius = 60, top = 50, height = 30 } } })[1].y >= 30)
  end)
end)

describe("a gate", function()
  local function siege(gate)
    gate.x, gate.width, gate.depth = 30, 8, 4
    return on({ walls = { WALL }, gates = { gate } },
      { army("soldier", -20, -20), army("skitter", -20, 20, { groups = 3, width = 30 }) },
      { skitter = { speed = 12 } })
  end

  it("is found and battered down by its enemies, who then come in", function()
    local battle = siege({ health = 300 })
    local gate = battle:gates()[1]
    assert.same({ "army", "shut", 300, 300, 8 },
      { gate.side, gate.state, gate.health, gate.fullHealth, #gate.cells })
    runUntil(battle, 900, function() return battle:gates()[1].state == "fallen" end)
    assert.same({ 0, 1, 0 },
      { battle:gates()[1].health, battle.map.cost[gate.cells[1]], battle.deaths })
    runUntil(battle, 900, function() return battle.deaths > 0 end)
  end)

  it("is battered down by a lone giant, whose body keeps it more than a cell away", function()
    local battle = on({ walls = { WALL }, gates = { { width = 8, depth = 4, health = 350 } } },
      { army("soldier", 0, -40), army("titan", 0, 12) }, { titan = { missile = "none" } })
    runUntil(battle, 300, function() return battle:gates()[1].health < 350 end)
    assert.is_true(battle.unit.z[battle:groups()[2].first] <= 2 + 2 + 3 + 2.5)
    assert.equal(70, run(battle, 11 * 60):gates()[1].health) -- four blows, 3 s apart
    assert.equal("fallen", run(battle, 2 * 60):gates()[1].state)
  end)

  it("is stormed by a group that has no place within reach of it", function()
    local battle = battles.small({
      field = { width = 60, depth = 60 }, castes = { brute = { spacing = 12 } },
      terrain = { walls = { WALL }, gates = { { width = 4, depth = 4, health = 60 } } },
      armies = { army("soldier", 0, -25), army("brute", 0, 8, { files = 2, ranks = 1 }) },
      tuning = { soldier = { missile = "none" } },
    })
    assert.equal("fallen", run(battle, 20 * 60):gates()[1].state)
    runUntil(battle, 1200, function() return battle.deaths > 0 end)
  end)

  it("keeps out its own side, and all if it has no health, until it opens", function()
    for _, gate in ipairs({ { opens = 8 }, { opens = 8, health = 1, side = "swarm" } }) do
      local battle = run(siege(gate), 8 * 60)
      assert.same({ "shut", gate.health }, { battle:gates()[1].state, battle:gates()[1].health })
      for index = 2, 4 do -- they have come as near as they can
        assert.near(-20, battle:groups()[index].x, 5)
        assert.near(5, battle:groups()[index].z, 4)
      end
      assert.equal("open", run(battle, 1):gates()[1].state)
      runUntil(battle, 1500, function() return battle.deaths > 0 end)
    end
  end)
end)

describe("a battle on terrain", function()
  after_each(function()
    kernel.setMode("best")
    kernel.setThreads(1)
  end)

  it("goes on from a save at any tick, in the middle of a solve too", function()
    local expected, battle, solving = run(battles.storm(), 240):hash(), battles.storm(), 0
    for tick = 1, 240 do
      battle:step()
      solving = solving + math.min(battle.inner.flows.solving[0], 1)
      if tick % 7 == 0 then battle = Battle.load(battle:save()) end
    end
    assert.equal(expected, battle:hash())
    assert.is_true(solving > 100 and battle:gates()[1].state == "fallen" and battle.deaths > 0)
  end)

  it("is restored into a battle without terrain, and the other way", function()
    local storm, brawl = run(battles.storm(), 30), run(battles.brawl(), 30)
    local stormy, plain = storm:save(), brawl:save()
    local hashes = { run(storm, 30):hash(), run(brawl, 30):hash() }
    brawl:restore(stormy)
    storm:restore(plain)
    assert.same(hashes, { run(brawl, 30):hash(), run(storm, 30):hash() })
    assert.is_true(storm.map == nil and #storm:gates() == 0 and brawl.map ~= nil)
  end)

  it("has one hash in every mode", function()
    local expected = run(battles.storm(), 240):hash()
    for _, mode in ipairs({ "plain", "portable" }) do
      kernel.setMode(mode)
      kernel.setThreads(2)
      assert.equal(expected, run(battles.storm(), 240):hash(), mode)
    end
  end)

  it("opens from the save in the fixtures, and plays on", function()
    local battle = Battle.load(helpers.readFile("spec/fixtures/terrain2.save"))
    assert.same({ "storm", 20, "shut" }, { battle.name, battle.tick, battle:gates()[1].state })
    assert.equal("fallen", run(battle, 220):gates()[1].state)
  end)

  it("may have any of its three rules replaced, which a plain battle does not run", function()
    for _, name in ipairs({ "gates", "routes", "footing" }) do
      local times, plain = {}, {}
      battles.storm():step(times)
      battles.brawl():step(plain)
      assert.is_true(times[name] > 0 and plain[name] == nil)
      run(battles.storm({ { name = "mine", replaces = name, step = function() end } }), 30)
    end
  end)
end)

describe("regiments that are sent to one point", function()
  for name, terrain in pairs({ ["on a plain"] = false, ["through a gate"] = gateway() }) do
    it("settle side by side " .. name .. ", and stand still", function()
      local battle = Battle.new({ units = battles.table(5, 0, 0, 0), scenario = {
        field = { width = 120, depth = 120 }, terrain = terrain or nil,
        armies = { army("soldier", 0, -30, { groups = 5, rows = 2, width = 90, depth = 30 }) },
        tuning = { soldier = { speed = 8 } },
      } })
      for id = 0, 3 do move(battle, id, 0, 30) end
      settle(move(run(battle, 60), 4, 0, 30), 60)
      local regiments, there = battle:regiments(), 0
      for index, a in ipairs(regiments) do
        assertFormedAt(battle, a.first, a.goalX, a.goalZ)
        assert.is_true(math.abs(a.x) < 26 and math.abs(a.z - 30) < 8)
        there = there + (a.goalX == 0 and a.goalZ == 30 and 1 or 0)
        for other = 1, index - 1 do
          local b = regiments[other]
          assert.is_true(math.abs(a.x - b.x) > 23.7 or math.abs(a.z - b.z) > 5.7)
        end
      end
      assert.equal(1, there)
    end)
  end

  it("keep their berths on the field, and take no notice of an enemy's", function()
    local battle = battles.small({ armies = { army("soldier", 0, 0, { groups = 2, width = 60 }),
      army("brute", 85, 50, { order = "hold" }) } })
    local regiments = run(move(move(battle, 0, 85, 50), 1, 85, 50), 1):regiments()
    assert.same({ 85, 50, 50 }, { regiments[2].goalX, regiments[2].goalZ, regiments[1].goalZ })
    assert.near(85 - 24.7, regiments[1].goalX, 1e-3)
  end)
end)
