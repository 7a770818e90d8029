-- Prints what each stage of the compiler makes of one small function, as docs/tour.md shows it.

local History = require("game.sim.kernel.history")
local front = require("game.sim.kernel.front")
local kernel = require("game.sim.kernel")
local printIR = require("game.sim.kernel.ir.print")
local reader = require("game.sim.kernel.reader")
local view = require("game.sim.view")

local heal = load([[
local health = ...
return function(i, rate)
  if health[i] < 100 then health[i] = health[i] + rate * 2 end
end]], "=heal.lua")(view.new("f32", 64))

local job = { fn = heal, given = table.pack(0.5), history = History.new(), spent = 0 }
print("== reader\n" .. reader.print(reader.of(heal)))
print("== ir\n" .. printIR((front.run(job))))
print("== lanes\n" .. kernel.new(heal):explain(0.5):gsub(" +\n", "\n"))
