-- An influence map spreads: each cell moves toward the mean of the cells around it.

---@type bench.Pass
return function(array, N, random)
  local WIDTH = 128
  local HEIGHT = N / WIDTH
  local old, new = array("f32", N), array("f32", N)
  for i = 0, N - 1 do old[i] = random() end

  return function(i, dt)
    local column, row = i % WIDTH, math.floor(i / WIDTH)
    local sum, count = 0, 0
    for dy = -1, 1 do
      for dx = -1, 1 do
        local cx, cy = column + dx, row + dy
        if cx >= 0 and cx < WIDTH and cy >= 0 and cy < HEIGHT then
          sum, count = sum + old[cy * WIDTH + cx], count + 1
        end
      end
    end
    new[i] = old[i] + (sum / count - old[i]) * 10 * dt
  end, { old, new }
end
