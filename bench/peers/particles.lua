-- particles for LuaJIT: a short flat loop for each step, since one long one waits on its stores.

local max = math.max

---@type bench.Peer
return function(N, x, y, vx, vy, age, alpha, seed)
  return function(dt)
    local keep, fall = 1 - 0.2 * dt, 9.8 * dt
    for i = 0, N - 1 do vx[i], vy[i] = vx[i] * keep, (vy[i] - fall) * keep end
    for i = 0, N - 1 do
      local speed = vy[i]
      local height = y[i] + speed * dt
      if height < 0 then height, vy[i] = -height, -speed * 0.6 end
      x[i], y[i] = x[i] + vx[i] * dt, height
    end
    for i = 0, N - 1 do
      local t = age[i] + dt
      if t > 2.5 then
        x[i], y[i], t = 0, 0, 0
        vx[i], vy[i] = (seed[i] - 0.5) * 4, 6 + seed[i] * 3
      end
      age[i], alpha[i] = t, max(0, 1 - t / 2.5)
    end
  end
end
