-- Units turn toward a goal by the shorter way round, and walk where they face.

---@type bench.Pass
return function(array, N, random)
  local atan, pi = rawget(math, "atan2") or math.atan, math.pi
  local TURN_RATE, SPEED = { 3.0, 6.0, 2.0, 0.8 }, { 1.5, 4.0, 2.0, 1.2 }
  local x, z, heading, kind = array("f32", N), array("f32", N), array("f32", N), array("u8", N)
  local goalX, goalZ = array("f32", N), array("f32", N)
  for i = 0, N - 1 do
    x[i], z[i], goalX[i], goalZ[i] = random() * 400, random() * 400, random() * 400, random() * 400
    heading[i], kind[i] = random() * 6 - 3, 1 + math.floor(random() * 4)
  end

  local function wrap(angle) return (angle + pi) % (2 * pi) - pi end
  local function clamp(value, low, high) return math.max(low, math.min(high, value)) end

  return function(i, dt)
    local dx, dz = goalX[i] - x[i], goalZ[i] - z[i]
    if dx * dx + dz * dz < 1 then return end
    local most = TURN_RATE[kind[i]] * dt
    local facing = wrap(heading[i] + clamp(wrap(atan(dx, dz) - heading[i]), -most, most))
    local stride = SPEED[kind[i]] * dt
    heading[i] = facing
    x[i] = x[i] + math.sin(facing) * stride
    z[i] = z[i] + math.cos(facing) * stride
  end, { x, z, heading, kind, goalX, goalZ }
end
