-- noise for LuaJIT: the octaves are unrolled, and a cell's corners share their products.

local bit, ffi = require("bit"), require("ffi")
local bxor, rshift, tobit, floor = bit.bxor, bit.rshift, bit.tobit, math.floor
local int64 = ffi.typeof("int64_t")

-- Lua 5.4's tools read this file too, and know no 64-bit literals.
local constants = assert(load([[
  return function() return 0x1b873593cc9e2d51LL, 0x27d4eb2f165667c5LL, 0x3f58476d1ce4e5b9LL end
]]))()

-- It is 2^24 times the hash. Scaling by a power of two can wait, and changes no rounding.
local function finish(h, factor)
  h = bxor(h, rshift(h, 31)) * factor
  return tobit(rshift(h, 40)) -- h ~ h >> 29 has the top 24 bits of h
end

local function noise(px, pz)
  local alongX, alongZ, factor = constants()
  local cx, cz = floor(px), floor(pz)
  local u, v = px - cx, pz - cz
  u, v = u * u * (3 - 2 * u), v * v * (3 - 2 * v)
  local h = int64(cx) * alongX + int64(cz) * alongZ
  local a, b = finish(h, factor), finish(h + alongX, factor)
  local c, d = finish(h + alongZ, factor), finish(h + alongZ + alongX, factor)
  local near, far = a + (b - a) * u, c + (d - c) * u
  return near + (far - near) * v
end

---@type bench.Peer
return function(N, x, z, wind)
  return function()
    for i = 0, N - 1 do
      local px, pz = x[i] * 0.05, z[i] * 0.05
      wind[i] = (noise(px, pz) + noise(px * 2, pz * 2) * 0.5 + noise(px * 4, pz * 4) * 0.25)
        * 2 ^ -24
    end
  end
end
