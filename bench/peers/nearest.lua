-- nearest for LuaJIT: an enemy pack is widened once, with its dead put far away, and the search is
-- unrolled and has no branch. The last enemy to improve on the best is the greatest that did.

local ffi = require("ffi")
local min, max = math.min, math.max

local pack = ffi.new("struct { double x, z; }[40]")

local function look(px, pz, k, least, after)
  local dx, dz = pack[k].x - px, pack[k].z - pz
  local distance = dx * dx + dz * dz
  return min(least, distance), max(after, min((least - distance) * 1e300, k + 1))
end

local function lookAtEight(px, pz, k, least, after)
  least, after = look(px, pz, k + 1, look(px, pz, k, least, after))
  least, after = look(px, pz, k + 3, look(px, pz, k + 2, least, after))
  least, after = look(px, pz, k + 5, look(px, pz, k + 4, least, after))
  least, after = look(px, pz, k + 7, look(px, pz, k + 6, least, after))
  return least, after
end

---@type bench.Peer
return function(N, x, z, health, target, enemy)
  return function()
    for own = 0, N / 40 - 1 do
      local first = enemy[own] * 40
      for k = 0, 39 do
        local far = max(0, (1e-300 - health[first + k]) * 1e308)
        pack[k].x, pack[k].z = x[first + k] + min(far, 1e6), z[first + k]
      end
      for i = own * 40, own * 40 + 39 do
        if health[i] > 0 then
          local px, pz = x[i], z[i]
          local least, after = lookAtEight(px, pz, 8, lookAtEight(px, pz, 0, 60 * 60, 0))
          least, after = lookAtEight(px, pz, 24, lookAtEight(px, pz, 16, least, after))
          after = select(2, lookAtEight(px, pz, 32, least, after))
          target[i] = min(first + after, after * N) - 1 -- -1 if none did
        end
      end
    end
  end
end
