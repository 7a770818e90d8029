local Battle = require("game.sim.battle")
local K = require("game.shared")
local U = require("game.sim.units")
local battles = require("spec.support.battles")
local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")

local raises, run, STATE = helpers.raises, battles.run, K.UNIT_STATE

describe("Battle.new", function()
  it("takes U and resets it, and the older battle then raises", function()
    local older = Battle.new({ scenario = "full" })
    assert.equal(U, older.units)
    local newer = Battle.new({ scenario = "skirmish" })
    assert.equal(500, U.countLive())
    raises("a newer battle has taken this one's unit table", older.step, older)
    raises("a newer battle", older.save, older)
    assert.equal(1, run(newer, 1).tick)
  end)

  it("fights siege with seed 1 unless it is told otherwise", function()
    assert.equal(Battle.new({ scenario = "siege", seed = 1 }):hash(), Battle.new():hash())
  end)

  it("scales the armies and the field's area, on a table of its own", function()
    local one = Battle.new({ scenario = "full" })
    local six = Battle.new({ scenario = "full", scale = 6 })
    assert.not_equal(U, six.units)
    assert.equal(6 * U.capacity, six.units.countLive())
    assert.equal(6 * one.field.width * one.field.depth, six.field.width * six.field.depth)
    local seen = {}
    for _, regiment in ipairs(six:regiments()) do
      local spot = regiment.x .. " " .. regiment.z
      assert.is_nil(seen[spot])
      assert.is_true(math.abs(regiment.x) < six.field.width / 2)
      assert.is_true(math.abs(regiment.z) < six.field.depth / 2)
      seen[spot] = true
    end
    one:step()
  end)

  it("fights on a table that lacks some castes, in any order", function()
    local units = U.new({ castes = {
      { kind = K.UNIT_KIND.BRUTE, blocks = 1, size = 3, spacing = 2 }, K.CASTES[1],
    } })
    local battle = Battle.new({ units = units, scenario = {
      field = { width = 50, depth = 50 },
      armies = { { caste = "soldier", groups = 1 }, { caste = "brute", groups = 1, z = 5 } },
    } })
    assert.equal(0, battle:regiments()[1].id)
    battles.runUntil(battle, 1200, function() return battle.outcome == "victory" end)
    assert.equal(battle:hash(), Battle.load(battle:save()):hash())
  end)

  it("refuses bad options by name", function()
    local function tableOf(...) return { units = U.new({ castes = { ... } }) } end
    for text, options in pairs({
      ["options must be a table"] = "siege",
      ["options.sead is an unknown key"] = { sead = 1 },
      ["options.seed must be an integer"] = { seed = 0.5 },
      ["options.scale must be an integer from 1 to 1000"] = { scale = 0 },
      ["options.scenario must be a name, a path or a table"] = { scenario = 5 },
      ["options.units must be a unit table"] = { units = {} },
      ["kind 9, for which Battle has no rules"] = tableOf({ kind = 9, blocks = 1, size = 1 }),
      ["must be 100, as in U.formation()"] = tableOf({ kind = 1, blocks = 1, size = 64 }),
    }) do
      raises(text, Battle.new, options)
    end
    raises("call it with a colon", Battle.new().step)
  end)
end)

describe("Battle's code", function()
  it("requires only its own files and the public modules, and so does the viewer", function()
    local _, files =
      helpers.run("LD_PRELOAD= find lua/game/sim/battle* lua/game/sim/viewer -name '*.lua'")
    local count = 0
    for file in files:gmatch("[^\n]+") do
      local source = helpers.readFile(file):gsub("%-%-[^\n]*", "")
      assert.is_nil(source:match("debug%.") or source:match("package%.loaded"), file)
      for call in source:gmatch("require[^\n]*") do
        local name = call:match('^require%("([%w.]+)"%)') or call
        local public = name:find("^game%.sim%.%w+$") and package.searchpath(name, "lua/?.lua")
        local own = name:find("^game%.sim%." .. file:match("sim/(%a+)") .. "%.")
        assert.is_truthy(own or public or name == "game.shared", name)
        count = count + 1
      end
    end
    assert.is_true(count > 50)
  end)

  it("names no caste and no side in a rule", function()
    assert.same({ 1, "", "" }, { helpers.run(
      "LD_PRELOAD= grep -rniE 'soldier|skitter|brute|titan|swarm|UNIT_KIND' "
      .. "lua/game/sim/battle/rules") })
  end)
end)

describe("a step", function()
  it("adds each rule's time to a table, and is whole whatever that holds", function()
    local battle = battles.brawl()
    local times = setmetatable({ damage = {}, waves = 5 }, { __newindex = error })
    battle:step(times)
    assert.is_true(times.damage > 0 and times.waves >= 5 and times.movement > 0)
    raises("times must be a table or nothing", battle.step, battle, 1 / 60)
    assert.equal(run(battles.brawl(), 1):hash(), battle:hash())
  end)
end)

describe("full", function()
  it("fills every slot, keeps most of the living busy and kills a tenth to a half", function()
    local battle = Battle.new({ scenario = "full" })
    assert.equal(U.capacity, run(battle, 1).units.countLive())
    for tick = 1, 600 do
      if tick > 1 then battle:step() end
      if tick % 50 == 1 then
        local counts = { [0] = 0, 0, 0, 0, 0, 0 }
        for _, state in pairs(U.fields.state) do counts[state] = counts[state] + 1 end
        assert.is_true(counts[STATE.MOVING] + counts[STATE.ATTACKING] > 2 * counts[STATE.IDLE])
        assert.is_true(tick < 50 or counts[STATE.ATTACKING] > 500)
      end
    end
    assert.is_true(battle.deaths > U.capacity / 10 and battle.deaths < U.capacity / 2)
  end)

  it("makes under 1 KB of garbage in any tick after the first", function()
    local battle = run(Battle.new({ scenario = "full" }), 1)
    local most = 0
    collectgarbage("stop")
    finally(function() collectgarbage("restart") end)
    for _ = 1, 400 do
      local before = collectgarbage("count")
      battle:step()
      most = math.max(most, collectgarbage("count") - before)
    end
    assert.is_true(most < 1, most .. " KB")
  end)
end)

describe("the hash", function()
  after_each(function()
    kernel.setMode("best")
    kernel.setThreads(1)
  end)

  -- A change to the rules, the tuning or the grid's sums changes this, and breaks lockstep with
  -- earlier releases. Nothing else may.
  it("is pinned", function()
    assert.equal("a1d2b4fffe2d96af", run(Battle.new({ scenario = "full", seed = 7 }), 300):hash())
  end)

  it("is one in every mode", function()
    local expected = run(battles.brawl(), 300):hash()
    for _, mode in ipairs({ "plain", "portable" }) do
      kernel.setMode(mode)
      assert.equal(expected, run(battles.brawl(), 300):hash(), mode)
    end
  end)

  it("is one for any number of threads", function()
    local function play() return run(Battle.new({ scenario = "full", scale = 4 }), 40):hash() end
    local expected = play()
    kernel.setThreads(3)
    assert.equal(expected, play())
  end)

  it("differs with the seed", function()
    local a, b = run(battles.brawl(1), 10), run(battles.brawl(2), 10)
    assert.not_equal(a:hash(), b:hash())
    assert.not_equal(a.units.snapshot(), b.units.snapshot())
  end)

  it("covers the units, the rules' columns and the missiles", function()
    local battle = run(battles.brawl(), 200)
    local sky = battle.inner.sky
    local seen = { [battle:hash()] = true }
    for _, change in ipairs({
      function() battle.units.fields.x[0] = 77 end,
      function() assert(battle.units.allocBlock(K.UNIT_KIND.BRUTE)) end,
      function() battle.inner.unit.cooldown[0] = 77 end,
      function() battle.inner.group.morale[1] = 0.77 end,
      function() sky.world:set(battle:missiles()[1].id, sky.Flight, 77) end,
      function() sky.world:set(battle:missiles()[1].id, sky.Burning, 777) end,
    }) do
      change()
      assert.is_nil(seen[battle:hash()])
      seen[battle:hash()] = true
    end
  end)

  it("is not disturbed by another battle, by being looked at, or by a coroutine", function()
    local expected = run(battles.brawl(), 150):hash()
    local battle, other = battles.brawl(), battles.brawl(5)
    for _ = 1, 150 do
      coroutine.wrap(battle.step)(battle, {})
      other:step()
      assert(battle:status() and battle:regiments() and battle:missiles() and battle:save())
    end
    assert.equal(expected, battle:hash())
  end)

  it("is not disturbed by a reload of every module in the middle of the battle", function()
    local status, output, errors = helpers.runLua([[
      package.path = "./?.lua;" .. package.path
      local battles = require("spec.support.battles")
      local battle = battles.run(battles.brawl(), 70)
      for name in pairs(package.loaded) do
        if name:find("^game%.") then package.loaded[name] = nil end
      end
      local twin = require("game.sim.battle").load(battle:save())
      collectgarbage()
      io.write(battles.run(battle, 80):hash(), battles.run(twin, 80):hash())
    ]])
    assert.equal(0, status, errors)
    assert.equal(run(battles.brawl(), 150):hash():rep(2), output)
  end)
end)
