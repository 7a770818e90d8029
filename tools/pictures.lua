-- `make pictures`: draws the manual's pictures of the siege and the horde. A change to the rules
-- moves the fighting, and the cameras may then have to follow it.

local Battle = require("game.sim.battle")
local viewer = require("game.sim.viewer")

local SHOTS = {
  { name = "close", tick = 7478, x = 35, z = 8, yaw = -0.9, pitch = 0.2, distance = 39 },
  { name = "wide", tick = 7478, x = -36, z = 10, yaw = 1.1, pitch = 0.25, distance = 128 },
}

local battle = Battle.new({ scenario = "siege", seed = 1 })
local film <close> = viewer.film(battle)
for _, shot in ipairs(SHOTS) do
  while battle.tick < shot.tick do battle:step() end
  for _, key in ipairs({ "x", "z", "yaw", "pitch", "distance" }) do
    film.scene.camera[key] = shot[key]
  end
  film:write(("docs/images/%s.png"):format(shot.name))
end

-- The horde, late in a night whose hero has been given his gifts and kept alive.
local player <close> = require("game.sim.window").play("examples/horde.lua")
local game = player.game
local progress, hero = game.progress, game.unit[0]
progress.tick, progress.bolts, progress.power, hero.x, hero.z = 8400, 7, 8, 3, -2
player:send({ type = "resize", width = 96, height = 54 })
player:send({ type = "move", x = 44, y = 44 })
for _ = 1, 62 do
  hero.health = 1000
  player:wait(10)
end
hero.health = 70
player:send({ type = "resize", width = 1280, height = 720 })
player:press("mouse1", 470, 560)
player:wait(12)
player.window:save("docs/images/horde.png")
