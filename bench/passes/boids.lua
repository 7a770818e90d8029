-- Boids: each bird steers by the flockmates that it can see.

---@type bench.Pass
return function(array, N, random)
  local FLOCK, SIGHT, TOO_CLOSE, MAX_SPEED = 32, 12, 2, 6
  local x, y, vx, vy = array("f32", N), array("f32", N), array("f32", N), array("f32", N)
  local newVx, newVy = array("f32", N), array("f32", N)
  for i = 0, N - 1 do
    x[i], y[i], vx[i], vy[i] = random() * 40, random() * 40, random() * 8 - 4, random() * 8 - 4
  end

  local function limit(dx, dy, most)
    local length = math.sqrt(dx * dx + dy * dy)
    if length > most then return dx / length * most, dy / length * most end
    return dx, dy
  end

  return function(i, dt)
    local px, py = x[i], y[i]
    local first = i - i % FLOCK
    local seen, centreX, centreY, alignX, alignY, awayX, awayY = 0, 0, 0, 0, 0, 0, 0
    for j = first, first + FLOCK - 1 do
      if j ~= i then
        local dx, dy = x[j] - px, y[j] - py
        local d2 = dx * dx + dy * dy
        if d2 < SIGHT * SIGHT then
          seen = seen + 1
          centreX, centreY = centreX + dx, centreY + dy
          alignX, alignY = alignX + vx[j], alignY + vy[j]
          if d2 < TOO_CLOSE * TOO_CLOSE then awayX, awayY = awayX - dx, awayY - dy end
        end
      end
    end
    local ax, ay = 0, 0
    if seen > 0 then
      ax = centreX / seen * 0.5 + (alignX / seen - vx[i]) + awayX * 3
      ay = centreY / seen * 0.5 + (alignY / seen - vy[i]) + awayY * 3
    end
    newVx[i], newVy[i] = limit(vx[i] + ax * dt, vy[i] + ay * dt, MAX_SPEED)
  end, { x, y, vx, vy, newVx, newVy }
end
