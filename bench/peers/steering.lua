-- steering for LuaJIT: a flat loop for each call of the C library, so that none spills registers.

local ffi = require("ffi")
local atan2, sin, cos, pi = rawget(math, "atan2"), math.sin, math.cos, math.pi
local min, max = math.min, math.max

---@type bench.Peer
return function(N, x, z, heading, kind, goalX, goalZ)
  local TURN_RATE = ffi.new("double[5]", 0, 3.0, 6.0, 2.0, 0.8)
  local SPEED = ffi.new("double[5]", 0, 1.5, 4.0, 2.0, 1.2)
  local angle = ffi.new("double[?]", N)

  return function(dt)
    for i = 0, N - 1 do angle[i] = atan2(goalX[i] - x[i], goalZ[i] - z[i]) end
    for i = 0, N - 1 do
      local most, facing = TURN_RATE[kind[i]] * dt, heading[i]
      local turn = max(-most, min(most, (angle[i] - facing + pi) % (2 * pi) - pi))
      angle[i] = (facing + turn + pi) % (2 * pi) - pi
    end
    for i = 0, N - 1 do
      local dx, dz = goalX[i] - x[i], goalZ[i] - z[i]
      if dx * dx + dz * dz >= 1 then
        local facing, stride = angle[i], SPEED[kind[i]] * dt
        heading[i] = facing
        x[i] = x[i] + sin(facing) * stride
        z[i] = z[i] + cos(facing) * stride
      end
    end
  end
end
