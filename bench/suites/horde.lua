-- The garbage of examples/horde.lua, frame by frame, in the thick of a night: the hero runs, shoots
-- and is bitten, the pointer moves, and monsters come and die.

local measure = require("bench.measure")
local window = require("game.sim.window")

local WARM_UP, FRAMES = 900, 600

local player <close> = window.play("examples/horde.lua")
local game = player.game
local progress, hero = game.progress, game.unit[0]
progress.tick, progress.bolts = 6000, 5
player:send({ type = "resize", width = 64, height = 36 })

local function prepare(frame)
  hero.health = 100
  local angle = frame / 50
  player:send({ type = "move", x = 32 + 20 * math.sin(angle), y = 18 + 9 * math.cos(angle) })
  if frame % 60 == 0 then player:press(frame % 120 == 0 and "a" or "d") end
  if frame % 60 == 59 then player:release(frame % 120 == 59 and "a" or "d") end
end

for frame = 1, WARM_UP, 10 do
  prepare(frame)
  player:wait(10)
end

local score, bytes, total = progress.score, {}, 0
for frame = 1, FRAMES do
  prepare(frame)
  bytes[frame] = measure.garbage(function() player:wait() end)
  total = total + bytes[frame]
end
assert(progress.score > score and not progress.ending, "the fight must go on")
table.sort(bytes)

measure.report("garbage in the median frame", bytes[FRAMES // 2], "bytes")
measure.report("garbage in a frame, on average", total / FRAMES, "bytes", { most = 1024 })
measure.report("garbage in the 99th frame of a hundred", bytes[FRAMES * 99 // 100], "bytes")
