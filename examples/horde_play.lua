-- Plays horde.lua for `make dist`, so that each of its kernels runs. See docs/shipping.md.

local window = require("game.sim.window")

local player <close> = window.play(...)
player:send({ type = "resize", width = 320, height = 180 })
player:press("w")
player:wait(300)
player:press("mouse1", 160, 60)
player:wait(900)
player:press("f5")
player:press("f9")
player:wait(60)
