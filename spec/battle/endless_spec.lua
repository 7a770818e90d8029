-- ENDLESS_MINUTES=60 make test SPEC=spec/battle/endless_spec.lua runs the full hour.
local Battle = require("game.sim.battle")
local battles = require("spec.support.battles")

local MINUTES = tonumber(os.getenv("ENDLESS_MINUTES") or 1)

-- Every block is free and empty, or else held by a group that has somebody or has just lost them.
local function checkBlocks(battle, idle)
  local U, group = battle.units, battle.inner.group
  for _, caste in ipairs(battle.castes) do
    local free = 0
    for g = caste.firstGroup, caste.firstGroup + caste.groups - 1 do
      local empty = U.countLive(group.first[g], caste.size) == 0
      if group.used[g] == 0 then
        assert.is_true(empty)
        free = free + 1
      end
      idle[g] = empty and group.used[g] == 1 and (idle[g] or 0) + 1 or 0
      assert.is_true(idle[g] < 3, "an empty group has kept its block")
    end
    assert.equal(free, U.freeBlocks(caste.kind))
  end
end

local function kilobytes()
  collectgarbage()
  collectgarbage()
  return collectgarbage("count")
end

describe("endless waves", function()
  it("leave memory flat and every block accounted for", function()
    local battle, idle = Battle.new({ scenario = "spec/fixtures/endless.lua" }), {}
    local function play(seconds)
      local deaths = battle.deaths
      for _ = 1, seconds do checkBlocks(battles.run(battle, 60), idle) end
      assert.is_true(battle.deaths > deaths, "the fighting has stopped")
    end
    play(30)
    local before = kilobytes()
    for _ = 2, MINUTES * 2 do play(30) end
    assert.near(before, kilobytes(), 64)
    assert.is_nil(battle.outcome)
    assert.is_true(battle.inner.sky.world:count() < 100)
  end)
end)
