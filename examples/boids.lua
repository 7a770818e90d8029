-- A flock in two kernels: one looks at a bird's neighbours and steers, the next moves. They are two
-- because a kernel may not read, in another bird, a field that it writes.
--
--   make && LUA_PATH='lua/?.lua;lua/?/init.lua' LUA_CPATH='build/?.so' lua5.4 examples/boids.lua

local grid = require("game.sim.grid")
local kernel = require("game.sim.kernel")
local random = require("game.sim.math").random
local view = require("game.sim.view")

local BIRDS, SKY = 4096, 200 -- the sky is a square that wraps round
local tuning = { sight = 6, tooClose = 2, cohesion = 0.5, alignment = 3, separation = 3, speed = 6 }

local function column() return view.new("f32", BIRDS) end
local x, z, vx, vz, ax, az = column(), column(), column(), column(), column(), column()
local sky = grid.new(tuning.sight)

local scatter = kernel.new(function(i, seed)
  local heading = random(seed, i, 3) * 2 * math.pi
  x[i], z[i] = random(seed, i, 1) * SKY, random(seed, i, 2) * SKY
  vx[i], vz[i] = math.sin(heading) * tuning.speed, math.cos(heading) * tuning.speed
end)

--- A bird flies toward those that it sees, turns their way, and avoids the closest.
local steer = kernel.new(function(i)
  local seen, pullX, pullZ, pushX, pushZ = 0, 0.0, 0.0, 0.0, 0.0
  for j, dx, dz in sky:near(x[i], z[i], tuning.sight) do
    if j ~= i then
      seen = seen + 1
      pullX = pullX + dx * tuning.cohesion + (vx[j] - vx[i]) * tuning.alignment
      pullZ = pullZ + dz * tuning.cohesion + (vz[j] - vz[i]) * tuning.alignment
      if dx * dx + dz * dz < tuning.tooClose ^ 2 then pushX, pushZ = pushX - dx, pushZ - dz end
    end
  end
  ax[i] = pullX / math.max(seen, 1) + pushX * tuning.separation
  az[i] = pullZ / math.max(seen, 1) + pushZ * tuning.separation
end)

local fly = kernel.new(function(i, dt)
  local u, v = vx[i] + ax[i] * dt, vz[i] + az[i] * dt
  local scale = tuning.speed / math.max(math.sqrt(u * u + v * v), 1e-6)
  vx[i], vz[i] = u * scale, v * scale
  x[i], z[i] = (x[i] + u * scale * dt) % SKY, (z[i] + v * scale * dt) % SKY
end)

--- From 0, when neighbours fly every way, to 1 when they all fly the same way.
---@return number
local function agreement()
  local total, couples = 0, 0
  for i = 0, BIRDS - 1 do
    for j in sky:near(x[i], z[i], tuning.sight) do -- the same loop works in plain Lua
      if j ~= i then total, couples = total + vx[i] * vx[j] + vz[i] * vz[j], couples + 1 end
    end
  end
  return math.max(total, 0) / couples / tuning.speed ^ 2
end

scatter:run(0, BIRDS, 1)
for tick = 0, 300 do
  sky:build(x, z, 0, BIRDS)
  if tick % 100 == 0 then print(("tick %3d: agreement %.2f"):format(tick, agreement())) end
  steer:run(0, BIRDS)
  fly:run(0, BIRDS, 1 / 30)
end
