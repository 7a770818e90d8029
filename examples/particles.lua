-- A fountain of sparks: a world, and kernels as its systems. Run `lua5.4 examples/particles.lua`.
-- It uses an installed Kessrel, or else the checkout that it is in, after `make`.

local root = (arg[0]:match("^(.*)/") or ".") .. "/.."
package.path = ("%s;%s/lua/?.lua;%s/lua/?/init.lua"):format(package.path, root, root)
package.cpath = ("%s;%s/build/?.so"):format(package.cpath, root)

local World = require("game.sim.world")
local kernel = require("game.sim.kernel")
local random = require("game.sim.math").random

local DT, GRAVITY = 1 / 60, 9.8
local SPARKS_PER_TICK, CAPACITY = 200, 65536

local w = World.new({ capacity = CAPACITY })
local Position = w:component("Position", { { "x", "f32" }, { "y", "f32" } })
local Velocity = w:component("Velocity", { { "x", "f32" }, { "y", "f32" } })
local spark = { [Position] = {}, [Velocity] = {} }
local landed = kernel.list("i64", CAPACITY)

local launch = kernel.new(function(i, vx, vy, tick)
  vx[i] = 4 * random(tick, i, 0) - 2
  vy[i] = 4 * random(tick, i, 1) + 6
end)

local fly = kernel.new(function(i, x, y, vx, vy, entities)
  vy[i] = vy[i] - GRAVITY * DT
  x[i] = x[i] + vx[i] * DT
  y[i] = y[i] + vy[i] * DT
  if y[i] < 0 then kernel.append(landed, entities[i]) end
end)

local fallen = 0
for tick = 1, 300 do
  local sparks, first = assert(w:spawnMany(SPARKS_PER_TICK, spark))
  local thrown = sparks:column(Velocity)
  launch:run(first, SPARKS_PER_TICK, thrown.x, thrown.y, tick)

  for chunk in w:query(Position, Velocity) do
    local p, v = chunk:column(Position), chunk:column(Velocity)
    fly:run(0, #chunk, p.x, p.y, v.x, v.y, chunk:entities())
  end

  -- No row may leave during a walk by chunk, so the kernel listed them.
  fallen = fallen + w:deleteMany(landed)
  landed:clear()

  if tick % 60 == 0 then
    print(("%d s: %d sparks in the air, %d landed"):format(tick // 60, w:count(), fallen))
  end
end
