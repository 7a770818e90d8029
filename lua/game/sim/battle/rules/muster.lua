-- The muster: units age, the dying leave their slots, and each group in its turn counts who is
-- left. A group with nobody gives its block back.

local K = require("game.shared")
local kernel = require("game.sim.kernel")
local time = require("game.sim.battle.time")

local STATE, DT = K.UNIT_STATE, time.DT

---@class kessrel.MusterRule: kessrel.BuiltInRule
local muster = {
  name = "muster",
  columns = {
    group = {
      used = "u8", -- 1 while it holds its block
      alive = "i32", -- at its last muster: units that fight,
      engaged = "i32", -- those of them in a melee,
      x = "f32", z = "f32", -- and their centre
    },
    side = { groups = "i32" }, -- on the field
  },
  scratch = {
    unit = { fighting = "u8" }, -- 1 unless it is dying or the slot is empty
    group = { losses = "i32" }, -- since the muster before
  },
}

local age = kernel.new(function(i, unit)
  local state = unit.state[i]
  unit.fighting[i] = (state == STATE.EMPTY or state == STATE.DYING) and 0 or 1
  if state == STATE.EMPTY then return end
  local seconds = unit.stateTime[i] + DT
  if state == STATE.DYING and seconds >= K.DYING_TIME then
    unit.state[i], seconds = STATE.EMPTY, 0.0
  end
  unit.stateTime[i] = seconds
end)

local count = kernel.new(function(g, unit, group, side, emptied)
  if group.used[g] == 0 then return end
  local alive, engaged, dying, sumX, sumZ = 0, 0, 0, 0.0, 0.0
  for i = group.first[g], group.first[g] + group.size[g] - 1 do
    local state = unit.state[i]
    if state == STATE.DYING then
      dying = dying + 1
    elseif state ~= STATE.EMPTY then
      alive, sumX, sumZ = alive + 1, sumX + unit.x[i], sumZ + unit.z[i]
      if state == STATE.ATTACKING then engaged = engaged + 1 end
    end
  end

  group.losses[g] = group.alive[g] - alive
  group.alive[g], group.engaged[g] = alive, engaged
  if alive > 0 then
    group.x[g], group.z[g] = sumX / alive, sumZ / alive
  elseif dying == 0 then
    group.used[g] = 0
    kernel.add(side.groups, group.side[g], -1)
    kernel.append(emptied, g)
  end
end)

function muster.enter(battle, arrival)
  local group, groups, g = battle.inner.group, battle.inner.side.groups, arrival.id
  group.used[g], group.alive[g], group.x[g], group.z[g] = 1, arrival.count, arrival.x, arrival.z
  groups[arrival.side.number] = groups[arrival.side.number] + 1
end

function muster.step(battle)
  local U, inner = battle.units, battle.inner
  local unit, group, emptied = inner.unit, inner.group, inner.events
  age:run(0, U.capacity, unit)
  for _, caste in ipairs(inner.fielded) do
    local first, groups = time.turn(caste, battle.tick)
    emptied:clear()
    count:run(first, groups, unit, group, inner.side, emptied)
    for k = 0, #emptied - 1 do U.freeBlock(caste.kind, group.first[emptied[k]]) end
  end
end

return muster
