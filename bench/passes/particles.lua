-- Particles fall, bounce, fade, and start again from the fountain.

---@type bench.Pass
return function(array, N, random)
  local config = { gravity = 9.8, drag = 0.2, bounce = 0.6, lifetime = 2.5 }
  local x, y, vx, vy = array("f32", N), array("f32", N), array("f32", N), array("f32", N)
  local age, alpha, seed = array("f32", N), array("f32", N), array("f32", N)
  for i = 0, N - 1 do
    y[i], vy[i], age[i], seed[i] = random() * 3, random() * 10 - 5, random() * 2.5, random()
  end

  return function(i, dt)
    local t = age[i] + dt
    if t > config.lifetime then
      x[i], y[i], t = 0, 0, 0
      vx[i], vy[i] = (seed[i] - 0.5) * 4, 6 + seed[i] * 3
    else
      local keep = 1 - config.drag * dt
      vx[i] = vx[i] * keep
      vy[i] = (vy[i] - config.gravity * dt) * keep
      x[i] = x[i] + vx[i] * dt
      y[i] = y[i] + vy[i] * dt
      if y[i] < 0 then
        y[i] = -y[i]
        vy[i] = -vy[i] * config.bounce
      end
    end
    age[i] = t
    alpha[i] = math.max(0, 1 - t / config.lifetime)
  end, { x, y, vx, vy, age, alpha, seed }
end
