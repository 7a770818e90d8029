-- A flock in two kernels: one reads the neighbours and steers, the next moves. They are two because
-- a kernel may not read, in another bird, a field that it writes.
--
--   make && LUA_PATH='lua/?.lua;lua/?/init.lua' LUA_CPATH='build/?.so' lua5.4 examples/boids.lua

local kernel = require("game.sim.kernel")
local random = require("game.sim.math").random
local view = require("game.sim.view")

local BIRDS, FLOCK = 4096, 32
local tuning = { sight = 12, tooClose = 2, cohesion = 0.5, separation = 3, speed = 6 }

local function column() return view.new("f32", BIRDS) end
local x, y, vx, vy, ax, ay = column(), column(), column(), column(), column(), column()

local scatter = kernel.new(function(i, seed)
  x[i], y[i] = random(seed, i, 1) * 30, random(seed, i, 2) * 30
  vx[i], vy[i] = random(seed, i, 3) * 8 - 4, random(seed, i, 4) * 8 - 4
end)

local steer = kernel.new(function(i)
  local px, py, first = x[i], y[i], i - i % FLOCK
  local seen, pullX, pullY, pushX, pushY = 0, 0, 0, 0, 0
  for j = first, first + FLOCK - 1 do
    local dx, dy = x[j] - px, y[j] - py
    local d2 = dx * dx + dy * dy
    if j ~= i and d2 < tuning.sight ^ 2 then
      seen = seen + 1
      pullX, pullY = pullX + dx * tuning.cohesion + vx[j], pullY + dy * tuning.cohesion + vy[j]
      if d2 < tuning.tooClose ^ 2 then pushX, pushY = pushX - dx, pushY - dy end
    end
  end
  ax[i] = seen > 0 and pullX / seen - vx[i] + pushX * tuning.separation or 0
  ay[i] = seen > 0 and pullY / seen - vy[i] + pushY * tuning.separation or 0
end)

local fly = kernel.new(function(i, dt)
  local u, v = vx[i] + ax[i] * dt, vy[i] + ay[i] * dt
  local scale = tuning.speed / math.max(math.sqrt(u * u + v * v), 1e-6)
  vx[i], vy[i] = u * scale, v * scale
  x[i], y[i] = x[i] + u * scale * dt, y[i] + v * scale * dt
end)

--- From 0, when a flock's birds fly every way, to 1 when they all fly the same way.
---@return number
local function agreement()
  local total = 0
  for first = 0, BIRDS - 1, FLOCK do
    local u, v = 0, 0
    for i = first, first + FLOCK - 1 do u, v = u + vx[i], v + vy[i] end
    total = total + math.sqrt(u * u + v * v)
  end
  return total / BIRDS / tuning.speed
end

scatter:run(0, BIRDS, 7)
for tick = 0, 300 do
  steer:run(0, BIRDS)
  fly:run(0, BIRDS, 1 / 60)
  if tick % 100 == 0 then print(("tick %3d: agreement %.2f"):format(tick, agreement())) end
end
