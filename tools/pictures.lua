-- `make pictures`: draws the README's pictures of the siege. A change to the battle's rules moves
-- the fighting, and the cameras may then have to follow it.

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
