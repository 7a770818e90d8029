-- Units take their height from a height map, and their pace from the ground under them.

---@type bench.Pass
return function(array, N, random)
  local SIZE, CELL = 128, 3.5
  local PACE = { [0] = 1.0, 0.6, 0.3 }
  local heights, ground = array("f32", SIZE * SIZE), array("u8", SIZE * SIZE)
  local x, y, z, pace = array("f32", N), array("f32", N), array("f32", N), array("f32", N)
  for k = 0, SIZE * SIZE - 1 do heights[k], ground[k] = random() * 9, math.floor(random() * 4) end
  for i = 0, N - 1 do x[i], z[i] = random() * 460 - 5, random() * 460 - 5 end

  local function clamp(value, low, high)
    if value < low then return low elseif value > high then return high end
    return value
  end
  local function lerp(a, b, t) return a + (b - a) * t end

  return function(i)
    local u, v = clamp(x[i] / CELL, 0, SIZE - 2), clamp(z[i] / CELL, 0, SIZE - 2)
    local column, row = math.floor(u), math.floor(v)
    local at = row * SIZE + column
    local near = lerp(heights[at], heights[at + 1], u - column)
    local far = lerp(heights[at + SIZE], heights[at + SIZE + 1], u - column)
    y[i] = lerp(near, far, v - row)
    pace[i] = PACE[ground[at]] or 0
  end, { heights, ground, x, y, z, pace }
end
