-- stencil for LuaJIT: a window of three column sums slides along each row, with the edges apart.
-- Sums of a few floats are exact in a double, so their order does not matter.

local WIDTH = 128

---@type bench.Peer
return function(N, old, new)
  local nothing = require("ffi").new("float[?]", WIDTH)

  local function spread(to, above, row, below, rows, dt)
    local own = row[0]
    local left, middle, count = 0, above[0] + own + below[0], rows * 2
    for column = 0, WIDTH - 2 do
      local following = row[column + 1]
      local right = above[column + 1] + following + below[column + 1]
      to[column] = own + ((left + middle + right) / count - own) * 10 * dt
      left, middle, own, count = middle, right, following, rows * 3
    end
    to[WIDTH - 1] = own + ((left + middle) / (rows * 2) - own) * 10 * dt
  end

  return function(dt)
    local last = N - WIDTH
    spread(new + 0, nothing + 0, old + 0, old + WIDTH, 2, dt)
    for at = WIDTH, last - WIDTH, WIDTH do
      spread(new + at, old + (at - WIDTH), old + at, old + (at + WIDTH), 3, dt)
    end
    spread(new + last, old + (last - WIDTH), old + last, nothing + 0, 2, dt)
  end
end
