-- threat for LuaJIT: a flat loop, four units a trip.

---@type bench.Peer
return function(N, damage, rate, health, threat)
  return function()
    for i = 0, N - 1, 4 do
      threat[i] = damage[i] * rate[i] * health[i] * 0.01
      threat[i + 1] = damage[i + 1] * rate[i + 1] * health[i + 1] * 0.01
      threat[i + 2] = damage[i + 2] * rate[i + 2] * health[i + 2] * 0.01
      threat[i + 3] = damage[i + 3] * rate[i + 3] * health[i + 3] * 0.01
    end
  end
end
