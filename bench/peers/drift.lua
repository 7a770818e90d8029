-- drift for LuaJIT: a flat loop. Unrolling it gains nothing.

---@type bench.Peer
return function(N, x, z, vx, vz)
  return function(dt)
    for i = 0, N - 1 do x[i], z[i] = x[i] + vx[i] * dt, z[i] + vz[i] * dt end
  end
end
