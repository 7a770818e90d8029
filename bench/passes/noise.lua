-- Three octaves of value noise, from a 64-bit hash, give each unit the wind where it stands.

-- LuaJIT has no bit operators, so it gets the same hash over its own 64-bit integers.
local HASH = rawget(_G, "jit") and [[
  local bit, int64 = require("bit"), require("ffi").typeof("int64_t")
  local bxor, rshift = bit.bxor, bit.rshift
  return function(x, y)
    local h = int64(x) * 0x1b873593cc9e2d51LL + int64(y) * 0x27d4eb2f165667c5LL
    h = bxor(h, rshift(h, 31)) * 0x3f58476d1ce4e5b9LL
    return tonumber(rshift(bxor(h, rshift(h, 29)), 40)) / 0x1000000
  end
]] or [[
  return function(x, y)
    local h = x * 0x1b873593cc9e2d51 + y * 0x27d4eb2f165667c5
    h = (h ~ h >> 31) * 0x3f58476d1ce4e5b9
    return ((h ~ h >> 29) >> 40) / 0x1000000
  end
]]

---@type bench.Pass
return function(array, N, random)
  local hash = assert(load(HASH))()
  local x, z, wind = array("f32", N), array("f32", N), array("f32", N)
  for i = 0, N - 1 do x[i], z[i] = random() * 400, random() * 400 end

  local function smooth(t) return t * t * (3 - 2 * t) end
  local function lerp(a, b, t) return a + (b - a) * t end
  local function noise(px, pz)
    local cx, cz = math.floor(px), math.floor(pz)
    local u, v = smooth(px - cx), smooth(pz - cz)
    return lerp(lerp(hash(cx, cz), hash(cx + 1, cz), u),
      lerp(hash(cx, cz + 1), hash(cx + 1, cz + 1), u), v)
  end

  return function(i)
    local sum, amplitude, frequency = 0, 1, 0.05
    for _ = 1, 3 do
      sum = sum + noise(x[i] * frequency, z[i] * frequency) * amplitude
      amplitude, frequency = amplitude * 0.5, frequency * 2
    end
    wind[i] = sum
  end, { x, z, wind }
end
