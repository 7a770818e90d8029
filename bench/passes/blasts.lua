-- Area damage: every blast hurts and pushes the units inside it, less toward its edge.

---@type bench.Pass
return function(array, N, random)
  local ARMOUR = { 0.1, 0, 0.4, 0.7 }
  local x, z, health, kind = array("f32", N), array("f32", N), array("f32", N), array("u8", N)
  local pushX, pushZ, blasts = array("f32", N), array("f32", N), {}
  for k = 1, 24 do
    blasts[k] = { x = random() * 200, z = random() * 200, radius = 6 + random() * 14, damage = 30 }
  end
  for i = 0, N - 1 do
    x[i], z[i], health[i], kind[i] = random() * 200, random() * 200, 100,
      1 + math.floor(random() * 4)
  end

  return function(i, dt)
    if health[i] <= 0 then return end
    local ux, uz, taken, px, pz = x[i], z[i], 0, 0, 0
    for _, blast in ipairs(blasts) do
      local dx, dz = ux - blast.x, uz - blast.z
      local d2 = dx * dx + dz * dz
      if d2 < blast.radius ^ 2 then
        local distance = math.sqrt(d2)
        local force = 1 - distance / blast.radius
        taken = taken + blast.damage * force
        if distance > 0 then px, pz = px + dx / distance * force, pz + dz / distance * force end
      end
    end
    health[i] = health[i] - taken * (1 - ARMOUR[kind[i]]) * dt
    pushX[i], pushZ[i] = px, pz
  end, { x, z, health, kind, pushX, pushZ, blasts }
end
