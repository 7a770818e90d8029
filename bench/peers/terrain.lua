-- terrain for LuaJIT: a flat loop with no branch.

local ffi = require("ffi")
local min, max, floor, tobit = math.min, math.max, math.floor, require("bit").tobit

---@type bench.Peer
return function(N, heights, ground, x, y, z, pace)
  local PACE = ffi.new("float[256]", { 1.0, 0.6, 0.3 })
  return function()
    for i = 0, N - 1 do
      local u, v = min(max(x[i] / 3.5, 0), 126), min(max(z[i] / 3.5, 0), 126)
      local column, row = floor(u), floor(v)
      local at = tobit(row * 128 + column)
      local corner, along = heights + at, u - column
      local near = corner[0] + (corner[1] - corner[0]) * along
      local far = corner[128] + (corner[129] - corner[128]) * along
      y[i], pace[i] = near + (far - near) * (v - row), PACE[ground[at]]
    end
  end
end
