-- Lockstep with rollback. Two peers each command a side, and send only their orders, over a network
-- that delays and reorders them. A peer that gets an order too late goes back to a save and plays
-- forward again. Then one peer gets a fault, and the other finds it.

local Battle = require("game.sim.battle")
local U = require("game.sim.units")
local random = require("game.sim.math").random

local TICKS, QUIET = 600, 60 -- the last ticks have no new orders, so that all arrive
local LEAD, LATENCY = 4, 20 -- an order is for so many ticks ahead, and takes up to so many
local SAVE_EVERY = 10

local SCENARIO = {
  field = { width = 120, depth = 120 },
  sides = { { name = "red" }, { name = "blue" } },
  armies = {
    { caste = "soldier", side = "red", groups = 3, z = -9, width = 80 },
    { caste = "soldier", side = "blue", groups = 3, z = 9, width = 80 },
  },
}

local function newPeer(side)
  local units = U.new({ castes = { { kind = 1, blocks = 6, size = 100 } } })
  return {
    side = side, battle = Battle.new({ scenario = SCENARIO, seed = 3, units = units }),
    known = {}, inbox = {}, saves = {}, rollbacks = 0,
  }
end

local function step(peer)
  local battle = peer.battle
  if battle.tick % SAVE_EVERY == 0 then
    peer.saves[battle.tick] = battle:save()
    peer.saves[battle.tick - LATENCY - 2 * SAVE_EVERY] = nil -- nothing comes so late
  end
  battle:step()
end

--- Takes an order, and if its tick has passed, plays the battle again with it.
local function learn(peer, order)
  local battle, now = peer.battle, peer.battle.tick
  table.insert(peer.known, order)
  if order.tick >= now then return battle:order(order) end
  battle:restore(peer.saves[order.tick // SAVE_EVERY * SAVE_EVERY])
  for _, known in ipairs(peer.known) do
    if known.tick >= battle.tick then battle:order(known) end
  end
  while battle.tick < now do step(peer) end
  peer.rollbacks = peer.rollbacks + 1
end

--- A player, who now and then gives one of their groups an order.
local function play(peer, other, dice)
  local tick, ours = peer.battle.tick, {}
  local function roll(key) return random(dice, tick, key) end
  for _, group in ipairs(peer.battle:groups()) do
    if group.side == peer.side then ours[#ours + 1] = group end
  end
  if #ours == 0 or roll(1) > 0.06 then return end
  local group = ours[math.floor(roll(2) * #ours) + 1]
  local order = roll(3) < 0.7 and { kind = "attack" } or { kind = "move", x = group.x, z = 0 }
  order.group, order.tick = group.id, tick + LEAD
  learn(peer, order)
  table.insert(other.inbox, { order = order, arrives = tick + math.ceil(roll(4) * LATENCY) })
end

local red, blue = newPeer("red"), newPeer("blue")
for tick = 0, TICKS - 1 do
  if tick < TICKS - QUIET then
    play(red, blue, 1)
    play(blue, red, 2)
  end
  for _, peer in ipairs({ red, blue }) do
    step(peer)
    for _, letter in ipairs(peer.inbox) do
      if letter.arrives == tick + 1 then learn(peer, letter.order) end
    end
  end
end

for _, peer in ipairs({ red, blue }) do
  print(("%-4s tick %d, %d orders, %d rollbacks, %d dead, hash %s"):format(peer.side,
    peer.battle.tick, #peer.known, peer.rollbacks, peer.battle.deaths, peer.battle:hash()))
end
assert(red.battle:hash() == blue.battle:hash())

-- The fault. Peers compare hashes, and when those differ one sends the other a save.
blue.battle.unit.health[123] = blue.battle.unit.health[123] + 1
assert(red.battle:hash() ~= blue.battle:hash())
for _, found in ipairs(red.battle:diff(blue.battle:save())) do
  print(("desync in unit %d, %s: red has %g, and blue has %g")
    :format(found.index, found.field or found.part, found.ours, found.theirs))
end
