-- Each unit finds the nearest living member of the enemy pack that its own pack fights.

---@type bench.Pass
return function(array, N, random)
  local PACK, REACH = 40, 60
  local packs = math.floor(N / PACK)
  local x, z, health, target = array("f32", N), array("f32", N), array("f32", N), array("i32", N)
  local enemy = array("i32", packs + 1)
  for pack = 0, packs do enemy[pack] = math.floor(random() * packs) end
  for i = 0, N - 1 do x[i], z[i], health[i] = random() * 100, random() * 100, random() - 0.15 end

  return function(i)
    if health[i] <= 0 then return end
    local first = enemy[math.floor(i / PACK)] * PACK
    local best, bestDistance = -1, REACH * REACH
    for j = first, first + PACK - 1 do
      if health[j] <= 0 then goto continue end
      do
        local dx, dz = x[j] - x[i], z[j] - z[i]
        local distance = dx * dx + dz * dz
        if distance < bestDistance then best, bestDistance = j, distance end
      end
      ::continue::
    end
    target[i] = best
  end, { x, z, health, target, enemy }
end
