local K = require("game.shared")
local battles = require("spec.support.battles")

local KIND, STATE = K.UNIT_KIND, K.UNIT_STATE
local run, runUntil, small = battles.run, battles.runUntil, battles.small
local distance, slots = battles.distance, battles.slots

local function army(caste, x, z, more)
  local entry = { caste = caste, groups = 1, x = x, z = z }
  for key, value in pairs(more or {}) do entry[key] = value end
  return entry
end

-- Tuning in which nobody hurts anybody, but for the changes given.
local function peace(changes)
  local tuning = {}
  for _, caste in ipairs({ "soldier", "skitter", "brute", "titan" }) do
    tuning[caste] = { damage = 0, missile = "none" }
  end
  for section, values in pairs(changes or {}) do
    tuning[section] = tuning[section] or {}
    for key, value in pairs(values) do tuning[section][key] = value end
  end
  return tuning
end

-- Leaves one unit of a caste, at a place, and gives its slot.
local function lone(battle, caste, x, z)
  local all = slots(battle, caste)
  battle.units.clearRange(all[1] + 1, #all - 1)
  battle.units.fields.x[all[1]], battle.units.fields.z[all[1]] = x, z
  return all[1]
end

local function lost(battle, caste)
  local full, sum = battle.tuning[caste].health, 0
  for _, slot in ipairs(slots(battle, caste)) do sum = sum + full - battle.unit.health[slot] end
  return sum
end

local FAR_PACK = army("skitter", 90, 90, { order = "hold" })

describe("waves", function()
  it("stand a regiment in U.formation() and a pack in a variant of U.scatter", function()
    local battle = small({
      armies = { army("soldier", 10, -20), army("skitter", -30, 40, { heading = 0 }) },
    })
    local U = battle.units
    local function standsIn(first, places, x, z)
      for place = 0, places.count - 1 do
        local dx = U.fields.x[first + place] - x - places.x[place]
        local dz = U.fields.z[first + place] - z - places.z[place]
        if math.abs(dx) + math.abs(dz) > 1e-4 then return false end
      end
      return true
    end
    assert.is_true(standsIn(0, U.formation(), 10, -20))
    local matches = 0
    for variant = 0, 7 do
      local places = U.scatter(KIND.SKITTER, variant)
      if standsIn(U.range(KIND.SKITTER), places, -30, 40) then matches = matches + 1 end
    end
    assert.equal(1, matches)
    assert.equal(140, U.countLive())
  end)

  it("come on the tick that the schedule gives", function()
    local battle = small({
      armies = { army("soldier", 0, 0) },
      waves = { { time = 0.5, armies = { army("brute", 0, 90, { groups = 2, width = 40 }) } } },
    })
    local counts = { soldier = 100, skitter = 0, brute = 0, titan = 0 }
    assert.same({ wave = 0, waves = 1, counts = counts }, run(battle, 30):status())
    assert.is_nil(battle.outcome)
    assert.equal(20, run(battle, 1):status().counts.brute)
    assert.equal(1, battle:status().wave)
  end)

  it("wait for a free block, without holding up another caste", function()
    local battle = small({
      armies = { army("soldier", 0, -90) },
      waves = {
        { time = 0, armies = { army("titan", 0, 90, { groups = 2, width = 100 }) } },
        { time = 0.1, armies = { army("brute", 0, 90) } },
      },
    })
    local titan = battle.units.range(KIND.TITAN)
    run(battle, 20)
    assert.same({ soldier = 100, skitter = 0, brute = 10, titan = 1 }, battle:status().counts)
    assert.near(-25, battle.units.fields.x[titan], 1)
    battles.kill(battle, titan)
    runUntil(battle, 90, function() return battles.fighting(battle, titan) end)
    assert.near(25, battle.units.fields.x[titan], 1)
  end)

  it("start over if the scenario is endless", function()
    local battle = small({
      armies = { army("soldier", 0, -90) }, endless = 1,
      waves = { { time = 0.5, armies = { army("skitter", 0, 90) } } },
    })
    assert.equal(40, run(battle, 90):status().counts.skitter)
    assert.equal(80, run(battle, 1):status().counts.skitter)
    assert.equal(2, battle:status().wave)
    assert.is_nil(battle:status().waves)
  end)
end)

describe("the muster", function()
  it("keeps the dying for K.DYING_TIME, and then gives an empty pack's block back", function()
    local battle = small({ armies = { army("soldier", 0, -90), army("brute", 0, 90) } })
    for _, slot in ipairs(slots(battle, "brute")) do battles.kill(battle, slot) end
    local ticks = runUntil(battle, 100, function() return battle:status().counts.brute == 0 end)
    assert.near(K.DYING_TIME * 60, ticks, 1)
    runUntil(battle, 8, function() return battle.units.freeBlocks(KIND.BRUTE) == 2 end)
  end)
end)

describe("the outcome", function()
  for outcome, dead in pairs({
    victory = { "brute" }, defeat = { "soldier" }, draw = {},
  }) do
    it("is " .. outcome .. " when that is who is left", function()
      local armies = #dead > 0 and { army("soldier", 0, -90), army("brute", 0, 90) } or {}
      local battle = small({ armies = armies })
      for _, caste in ipairs(dead) do
        for _, slot in ipairs(slots(battle, caste)) do battles.kill(battle, slot) end
      end
      runUntil(battle, 90, function() return battle.outcome end)
      assert.equal(outcome, run(battle, 5).outcome)
    end)
  end
end)

describe("targeting", function()
  it("gives each unit the nearest enemy in sight once in 8 ticks", function()
    local battle = run(battles.brawl(), 60)
    local x, z, looked, found = battle.unit.x, battle.unit.z, {}, 0
    local soldiers = slots(battle, "soldier")
    for _ = 1, 8 do
      local expected = {}
      for _, slot in ipairs(soldiers) do
        local nearest, least = -1, battle.tuning.soldier.sight ^ 2
        for other = battle.units.capacity - 1, 200, -1 do
          local squared = (x[other] - x[slot]) ^ 2 + (z[other] - z[slot]) ^ 2
          if squared <= least and battles.fighting(battle, other) then
            nearest, least = other, squared
          end
        end
        expected[slot], battle.unit.target[slot] = nearest, -1
        found = found + (nearest >= 0 and 1 or 0)
      end
      battle:step()
      for _, slot in ipairs(soldiers) do
        looked[slot] = looked[slot] or battle.unit.target[slot] == expected[slot]
      end
    end
    assert.is_true(found > 100)
    for _, slot in ipairs(slots(battle, "soldier")) do assert.is_true(looked[slot]) end
  end)

  it("sends a pack after a routing regiment only when there is no other", function()
    local battle = small({
      armies = { army("soldier", 0, 30), army("soldier", 0, -60), army("titan", 0, 90) },
      tuning = peace(),
    })
    local titan = battle.castes.titan.firstGroup
    assert.equal(0, run(battle, 1).inner.group.enemy[titan])
    for slot = 0, 89 do battles.kill(battle, slot) end
    assert.equal(1, run(battle, 16).inner.group.enemy[titan])
    for slot = 100, 189 do battles.kill(battle, slot) end
    assert.equal(0, run(battle, 16).inner.group.enemy[titan])
  end)

  it("does not follow a target whose slot was freed and reused", function()
    for delay = 0, 7 do
      local battle = small({
        armies = { army("soldier", 0, 0), army("titan", 0, 6.5) },
        waves = { { time = 0, armies = { army("titan", 0, 90) } } },
        tuning = peace(),
      })
      local titan, target = battle.units.range(KIND.TITAN), battle.unit.target
      run(battle, 8 + delay)
      assert.equal(titan, target[10])
      battle.units.clearRange(titan, 1)
      runUntil(battle, 9, function() return battles.fighting(battle, titan) end)
      for slot = 0, 99 do assert.equal(-1, target[slot]) end
    end
  end)
end)

describe("movement", function()
  it("turns no faster than the caste's rate, and keeps near its speed", function()
    local battle = small({
      armies = { army("soldier", 0, -90), army("titan", 0, 50, { heading = 0 }) },
      tuning = peace({ titan = { turnRate = 1.5, speed = 3 } }),
    })
    local titan, fields, fastest = battle.units.range(KIND.TITAN), battle.units.fields, 0
    for _ = 1, 400 do
      local x, z, heading = fields.x[titan], fields.z[titan], fields.heading[titan]
      battle:step()
      local turned = (fields.heading[titan] - heading + math.pi) % (2 * math.pi) - math.pi
      fastest = math.max(fastest, math.abs(turned))
      local stride = math.sqrt((fields.x[titan] - x) ^ 2 + (fields.z[titan] - z) ^ 2)
      assert.is_true(stride <= 1.1 * 3 / 60)
    end
    assert.near(1.5 / 60, fastest, 1e-5)
    assert.near(-1, math.cos(fields.heading[titan]), 0.01)
    assert.is_true(fields.z[titan] < 40)
    assert.equal(STATE.MOVING, fields.state[titan])
  end)

  it("pushes apart units that stand on one spot, on every tick", function()
    local battle = small({ armies = { army("soldier", 0, 0), FAR_PACK } })
    local fields = battle.units.fields
    for _ = 1, 8 do
      fields.x[0], fields.z[0], fields.x[1], fields.z[1] = 50, 0, 50, 0
      battle:step()
      assert.is_true(distance(battle, 0, 1) > 0.04)
    end
  end)

  it("parts titans that start on one spot, and clears a crowd from under them", function()
    local battle = require("game.sim.battle").new({ units = battles.table(1, 2, 0, 8), scenario = {
      field = { width = 200, depth = 200 }, tuning = peace(),
      armies = {
        army("soldier", 0, -90), army("titan", 0, 50, { groups = 8, order = "hold" }),
        army("skitter", 0, 50, { groups = 2, order = "hold" }),
      },
    } })
    local function mean(caste)
      local sum, all = 0, slots(battle, caste)
      for _, slot in ipairs(all) do
        sum = sum + math.sqrt(battle.unit.x[slot] ^ 2 + (battle.unit.z[slot] - 50) ^ 2)
      end
      return sum / #all
    end
    local before = mean("skitter")
    run(battle, 120)
    assert.is_true(mean("titan") > 3)
    assert.is_true(mean("skitter") > before + 1)
  end)

  it("keeps a pack in its scatter until contact", function()
    local battle = small({ armies = { army("soldier", 0, -60), army("brute", 0, 0) } })
    local pack, before = slots(battle, "brute"), {}
    for index, slot in ipairs(pack) do before[index] = distance(battle, pack[1], slot) end
    local start = battle.unit.z[pack[1]]
    run(battle, 240)
    assert.is_true(battle.unit.z[pack[1]] < start - 8)
    for index, slot in ipairs(pack) do
      assert.near(before[index], distance(battle, pack[1], slot), 0.1)
    end
  end)

  it("keeps everyone on the field", function()
    local battle = small({ armies = { army("soldier", 0, -100), army("skitter", 100, 100) } })
    run(battle, 5)
    for slot = 0, battle.units.capacity - 1 do
      assert.is_true(math.max(math.abs(battle.unit.x[slot]), math.abs(battle.unit.z[slot])) <= 100)
    end
  end)
end)

describe("ranks", function()
  it("close toward the front and the middle as men fall", function()
    local battle = small({
      armies = { army("soldier", 0, 0), FAR_PACK }, tuning = { morale = { lossShock = 0 } },
    })
    for slot = 0, 99 do
      if slot < 20 or slot % 20 == 4 or slot % 7 == 0 then battles.kill(battle, slot) end
    end
    run(battle, 400)
    local places, taken = battle.units.formation(), {}
    for _, slot in ipairs(slots(battle, "soldier")) do
      local place = battle.inner.unit.place[slot]
      assert.is_nil(taken[place])
      taken[place] = true
      assert.near(places.x[place], battle.unit.x[slot], 0.05)
      assert.near(places.z[place], battle.unit.z[slot], 0.05)
    end
    for place in pairs(taken) do
      local file = place % 20
      assert.is_true(place < 20 or taken[place - 20])
      assert.is_true(taken[file < 9 and place + 1 or file > 10 and place - 1 or place])
    end
  end)
end)

describe("damage", function()
  it("lands a blow once a cooldown, less the armour's share", function()
    local battle = small({
      armies = { army("soldier", 0, 0), army("brute", 0, 3) },
      tuning = peace({
        brute = { damage = 8, cooldown = 0.5 }, soldier = { health = 100, armour = 0.25 },
        morale = { lossShock = 0 },
      }),
    })
    local soldier = lone(battle, "soldier", 0, 0)
    lone(battle, "brute", 0, 2)
    runUntil(battle, 60, function() return battle.unit.health[soldier] < 100 end)
    assert.equal(94, battle.unit.health[soldier])
    assert.near(30, runUntil(battle, 60, function() return battle.unit.health[soldier] < 94 end), 1)
    runUntil(battle, 600, function() return battle.deaths == 1 end)
    assert.equal(STATE.DYING, battle.unit.state[soldier])
    assert.equal(-2, battle.unit.health[soldier])
  end)

  it("lands only on a target within reach", function()
    local battle = small({
      armies = { army("soldier", 0, 0), army("brute", 0, 14) },
      tuning = peace({ brute = { damage = 1, cooldown = 0.1, reach = 1, radius = 1 } }),
    })
    local brute, blows = lone(battle, "brute", 0, 9), 0
    for tick = 1, 400 do
      -- Now and then the brute is snatched away in the middle of its attack.
      if tick % 50 == 0 then battle.unit.z[brute] = battle.unit.z[brute] + 1.5 end
      local before, nearest = lost(battle, "soldier"), math.huge
      for slot = 0, 99 do nearest = math.min(nearest, distance(battle, brute, slot)) end
      battle:step()
      if lost(battle, "soldier") > before then
        blows = blows + 1
        assert.is_true(nearest <= 1 + 1 + battle.tuning.soldier.radius + 1e-5)
      end
    end
    assert.is_true(blows > 10)
  end)

  it("spreads a titan's blow over all within its blast", function()
    local battle = small({
      armies = { army("soldier", 0, 0), army("titan", 0, 8) },
      tuning = peace({ titan = { damage = 10, blast = 3 }, soldier = { armour = 0 } }),
    })
    local titan, x, z = battle.units.range(KIND.TITAN), {}, {}
    runUntil(battle, 300, function()
      if lost(battle, "soldier") > 0 then return true end
      for slot = 0, 99 do x[slot], z[slot] = battle.unit.x[slot], battle.unit.z[slot] end
    end)
    local target, caught = battle.unit.target[titan], 0
    for slot = 0, 99 do
      local inside = (x[slot] - x[target]) ^ 2 + (z[slot] - z[target]) ^ 2 <= 9
      assert.equal(inside and 10 or 0, battle.tuning.soldier.health - battle.unit.health[slot])
      caught = caught + (inside and 1 or 0)
    end
    assert.is_true(caught > 5)
  end)
end)

describe("missiles", function()
  local function archery(z, volley)
    return small({
      armies = { army("soldier", 0, 0), army("brute", 0, z, { order = "hold" }) },
      tuning = peace({ soldier = { missile = "volley" }, brute = { armour = 0 }, volley = volley }),
    })
  end

  it("are entities that fly in an arc, land, hurt and go", function()
    local battle = archery(40, { reload = 2, accuracy = 1, damage = 7, radius = 9, burnChance = 0 })
    runUntil(battle, 130, function() return battle.inner.sky.world:count() == 1 end)
    local last, highest = -1, 0
    local ticks = runUntil(battle, 100, function()
      local missile = battle:missiles()[1]
      if not missile then return true end
      assert.same({ "volley", 100, 0 }, { missile.kind, missile.count, lost(battle, "brute") })
      assert.is_true(missile.z > last)
      last, highest = missile.z, math.max(highest, missile.y)
    end)
    assert.near(40 / battle.tuning.volley.speed * 60, ticks, 1.5)
    assert.near(8, highest, 0.1)
    assert.equal(70, lost(battle, "brute"))
    assert.equal(0, battle.inner.sky.world:count())
  end)

  it("are not loosed beyond their range, or short of it", function()
    for _, z in ipairs({ 25, 45 }) do
      local battle = archery(z, { reload = 0.5, minRange = 30, range = 40 })
      for _ = 1, 60 do assert.equal(0, #run(battle, 1):missiles()) end
    end
  end)

  it("leave acid that burns, as an accessory, for its time", function()
    local battle = small({
      armies = { army("soldier", 0, 0), army("titan", 0, 30, { order = "hold" }) },
      tuning = peace({
        titan = { missile = "acid" }, soldier = { armour = 0 },
        acid = { reload = 5, damage = 0, burnTime = 2, burnDamage = 3 },
      }),
    })
    local sky = battle.inner.sky
    runUntil(battle, 420, function() return sky.world:count(sky.Burning) == 1 end)
    local pool = battle:missiles()[1]
    assert.same({ "acid", true, true, 0 }, { pool.kind, pool.landed, pool.burning, pool.y })
    assert.equal(120, runUntil(battle, 200, function() return sky.world:count() == 0 end))
    assert.equal(battle.tuning.soldier.health - 6, battle.unit.health[50])
    assert.equal(battle.tuning.soldier.health, battle.unit.health[40])
  end)
end)

describe("morale", function()
  it("falls with losses; the regiment routs to the rear, rallies and returns", function()
    local battle = small({
      armies = { army("soldier", 0, 0), FAR_PACK },
      tuning = { morale = { lossShock = 2, recovery = 0.15 } },
    })
    local function regiment() return battle:regiments()[1] end
    for slot = 0, 19 do battles.kill(battle, slot) end
    run(battle, 8)
    assert.near(0.6, regiment().morale, 1e-6)
    assert.is_false(regiment().routing)
    for slot = 20, 39 do battles.kill(battle, slot) end
    run(battle, 8)
    assert.is_true(regiment().routing)
    assert.equal(STATE.ROUTING, battle.unit.state[50])
    runUntil(battle, 200, function() return not regiment().routing end)
    assert.is_true(regiment().z < -3)
    runUntil(battle, 400, function() return regiment().z > 0 end)
  end)

  it("never rallies a regiment that has too few men left, and they drop as they run", function()
    local battle = small({
      armies = { army("soldier", 0, 0), FAR_PACK }, tuning = { morale = { recovery = 1 } },
    })
    for slot = 0, 79 do battles.kill(battle, slot) end
    local regiment = run(battle, 120):regiments()[1]
    assert.same({ 1, true }, { regiment.morale, regiment.routing })
    runUntil(battle, 1200, function() return battle.outcome == "defeat" end)
    assert.equal(20, battle.deaths)
  end)

  it("falls while a titan is near, and not while it is far", function()
    for z, fall in pairs({ [18] = 0.1, [22] = 0 }) do
      local battle = small({
        armies = { army("soldier", 0, 0), army("titan", 0, z, { order = "hold" }) },
        tuning = peace({ morale = { dread = 0.05, dreadRange = 20 } }),
      })
      assert.near(1 - fall, run(battle, 120):regiments()[1].morale, 1e-4)
    end
  end)
end)

describe("orders", function()
  local raises = require("spec.support.helpers").raises
  local function parade()
    return small({
      armies = {
        army("soldier", 0, 0, { groups = 2, width = 100 }),
        army("brute", -25, 40, { order = "hold" }), army("brute", -80, 40, { order = "hold" }),
      },
      tuning = peace({ formation = { wheelRate = 1 }, soldier = { speed = 10 } }),
    })
  end

  it("move a regiment in its ranks from the given tick, and it then holds", function()
    local battle = parade()
    battle:order({ regiment = 1, kind = "move", x = 40, z = 0, heading = 0, tick = 10 })
    local x = run(battle, 10).unit.x[100]
    assert.equal("hold", battle:regiments()[2].order)
    assert.equal("move", run(battle, 1):regiments()[2].order)
    assert.is_true(battle.unit.x[100] > x)
    assert.near(1.2 * 19, distance(run(battle, 50), 100, 119), 0.1)
    local regiment = run(battle, 100):regiments()[2]
    assert.same({ 1, "hold" }, { regiment.id, regiment.order })
    assert.near(40, regiment.x, 0.05)
    assert.near(-25, battle:regiments()[1].x, 0.05)
  end)

  it("stop a regiment where it is, with hold", function()
    local battle = parade()
    battle:order({ regiment = 0, kind = "move", x = -25, z = -90, heading = 0 })
    battle:order({ regiment = 0, kind = "hold", tick = 60 })
    assert.near(-8, run(battle, 150):regiments()[1].z, 0.1)
  end)

  it("attack the nearest pack, or the one that holds the target", function()
    local battle = parade()
    battle:order({ regiment = 0, kind = "attack" })
    assert.near(-25, run(battle, 90):regiments()[1].x, 0.1)
    assert.is_true(battle:regiments()[1].z > 9)
    battle:order({ regiment = 0, kind = "attack", target = battle.units.range(KIND.BRUTE) + 13 })
    assert.is_true(run(battle, 90):regiments()[1].x < -32)
  end)

  it("turn from hold to attack at the scenario's sally", function()
    local battle = small({
      armies = { army("soldier", 0, 0, { groups = 2, width = 100 }), FAR_PACK }, sally = 0.5,
    })
    battle:order({ regiment = 1, kind = "move", x = 0, z = -90 })
    assert.equal("hold", run(battle, 30):regiments()[1].order)
    local regiments = run(battle, 1):regiments()
    assert.same({ "attack", "move" }, { regiments[1].order, regiments[2].order })
  end)

  it("give one hash in whichever order they were given", function()
    local a, b = parade(), parade()
    local first = { regiment = 0, kind = "attack", tick = 5 }
    local second = { regiment = 1, kind = "move", x = 1, z = 2, tick = 5 }
    a:order(first)
    assert.not_equal(a:hash(), b:hash())
    a:order(second)
    b:order(second)
    b:order(first)
    assert.equal(a:hash(), b:hash())
    assert.equal(run(a, 10):hash(), run(b, 10):hash())
  end)

  it("are refused with the key and the rule, and change nothing", function()
    local battle = run(parade(), 3)
    local hash = battle:hash()
    for text, order in pairs({
      ["order must be a table"] = "move",
      ['order.kind must be one of "attack", "hold", "move"'] = { regiment = 0, kind = "go", x = 1 },
      ["order.regiment must be an integer from 0 to 1"] = { regiment = 2, kind = "hold" },
      ["order.tick must be an integer from 3"] = { regiment = 0, kind = "hold", tick = 2 },
      ["order.x must be a number from -100"] = { regiment = 0, kind = "move", x = 0 / 0, z = 0 },
      ["order.z must be a number"] = { regiment = 0, kind = "move", x = 0 },
      ["order.group must be an integer from 0 to 7"] = { group = 8, kind = "hold" },
      ["a group or a regiment, and not both"] = { group = 0, regiment = 0, kind = "hold" },
      ["order.x is an unknown key"] = { regiment = 0, kind = "hold", x = 0 },
      ["order.target must be a slot that an enemy"] = { regiment = 0, kind = "attack", target = 5 },
    }) do
      raises(text, battle.order, battle, order)
    end
    assert.equal(hash, battle:hash())
  end)
end)

describe("a unit that a script wakes where no group has been", function()
  it("does not stop the ranks from closing", function()
    local battle = small({ armies = { army("soldier", 0, 0), army("skitter", 0, 80) } })
    local stray = battle.units.allocBlock(KIND.SOLDIER)
    battle.units.write(stray, 5, 0, 5, 0, KIND.SOLDIER, STATE.IDLE, 0, 0.5)
    assert.equal(60, run(battle, 60).tick)
  end)
end)
