-- A light pass: each unit moves by its velocity.

---@type bench.Pass
return function(array, N, random)
  local x, z, vx, vz = array("f32", N), array("f32", N), array("f32", N), array("f32", N)
  for i = 0, N - 1 do
    x[i], z[i], vx[i], vz[i] = random() * 400, random() * 400, random() * 8 - 4, random() * 8 - 4
  end

  return function(i, dt)
    x[i] = x[i] + vx[i] * dt
    z[i] = z[i] + vz[i] * dt
  end, { x, z, vx, vz }
end
