-- A light pass: each unit's threat is the damage that it deals in a second, by the health it has.

---@type bench.Pass
return function(array, N, random)
  local damage, rate, health = array("f32", N), array("f32", N), array("f32", N)
  local threat = array("f32", N)
  for i = 0, N - 1 do
    damage[i], rate[i], health[i] = random() * 30, random() * 2, random() * 100
  end

  return function(i)
    threat[i] = damage[i] * rate[i] * health[i] * 0.01
  end, { damage, rate, health, threat }
end
