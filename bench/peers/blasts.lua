-- blasts for LuaJIT: the loops are swapped, so that the inner one is long and its blast is in
-- registers. An unrolled loop with no branch lists the units that it hits, and another hurts them.

local bit, ffi = require("bit"), require("ffi")
local rshift, tobit, sqrt = bit.rshift, bit.tobit, math.sqrt

---@type bench.Peer
return function(N, x, z, health, kind, pushX, pushZ, blasts)
  local HURT = ffi.new("double[5]", 0, 1 - 0.1, 1, 1 - 0.4, 1 - 0.7)
  local at, hits = ffi.new("struct { double x, z; }[?]", N), ffi.new("int32_t[?]", N)
  local sums = ffi.new("struct { double taken, x, z; }[?]", N)

  -- tobit rounds, so the sign bit says whether the unit may be within reach.
  local function look(count, i, bx, bz, beyond)
    local dx, dz = at[i].x - bx, at[i].z - bz
    hits[count] = i
    return tobit(count + rshift(dx * dx + dz * dz - beyond, 31))
  end

  local function hit(bx, bz, radius, damage)
    local count, beyond = 0, radius * radius + 1
    for i = 0, N - 1, 4 do
      count = look(look(count, i, bx, bz, beyond), i + 1, bx, bz, beyond)
      count = look(look(count, i + 2, bx, bz, beyond), i + 3, bx, bz, beyond)
    end
    for k = 0, count - 1 do
      local i = hits[k]
      local dx, dz = at[i].x - bx, at[i].z - bz
      local d2 = dx * dx + dz * dz
      if d2 < radius * radius then
        local distance, sum = sqrt(d2), sums[i]
        local force = 1 - distance / radius
        sum.taken = sum.taken + damage * force
        if distance > 0 then
          sum.x, sum.z = sum.x + dx / distance * force, sum.z + dz / distance * force
        end
      end
    end
  end

  return function(dt)
    for i = 0, N - 1 do at[i].x, at[i].z = x[i], z[i] end
    for _, blast in ipairs(blasts) do hit(blast.x, blast.z, blast.radius, blast.damage) end
    for i = 0, N - 1 do
      local sum = sums[i]
      if health[i] > 0 then
        health[i] = health[i] - sum.taken * HURT[kind[i]] * dt
        pushX[i], pushZ[i] = sum.x, sum.z
      end
      sum.taken, sum.x, sum.z = 0, 0, 0
    end
  end
end
