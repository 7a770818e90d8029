-- Runs a battle's calls with their first allocation failing, then their second, and so on.
local battles = require("spec.support.battles")

--- Calls `failed` after each failure, and gives how many there were.
local function starve(call, failed)
  for ration = 0, math.huge do
    local ok, message = _G.rationed(ration, call)
    if ok then return ration end
    assert(message:find("not enough memory"), message)
    failed(ration)
  end
end

local function changesNothing(battle, call)
  local before = battle:hash()
  local failures = starve(call, function(ration)
    assert(battle:hash() == before, ("changed with %d allocations"):format(ration))
  end)
  assert(failures > 0)
end

-- A save of the same battle, and one of another seed that has been won.
local later, won = battles.run(battles.brawl(), 70), battles.small({ armies = {} }, 2)
won:step()
assert(won.outcome and #later:missiles() > 0)
for _, saved in ipairs({ later, won }) do
  local battle, text = battles.brawl(), saved:save()
  changesNothing(battle, function() battle:restore(text) end)
  assert(battle:hash() == saved:hash() and battle.outcome == saved.outcome)
  assert(battles.run(battle, 9):hash() == battles.run(saved, 9):hash())
end

local battle, twin = battles.brawl(), battles.brawl()
local order = { regiment = 1, kind = "hold", tick = 5 }
changesNothing(battle, function() battle:order(order) end)
twin:order(order)

local refusals, times = 0, nil
local function step() battle:step(times) end
for _ = 1, 70 do
  local before = battle:save()
  times = {}
  starve(step, function()
    local whole, text = pcall(battle.save, battle)
    if whole then return assert(text == before, "half a tick, in silence") end
    for _, method in ipairs({ "step", "order", "hash", "status", "groups", "missiles" }) do
      assert(select(2, pcall(battle[method], battle)):find("a step failed"), method)
    end
    refusals, times = refusals + 1, {}
    battle:restore(before)
  end)
  twin:step()
  assert(battle:hash() == twin:hash())
end
print(refusals > 0)
