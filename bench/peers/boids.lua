-- boids for LuaJIT: a flock is widened once, an unrolled loop with no branch lists who sees whom,
-- and one flat loop sums over that list.

local bit, ffi = require("bit"), require("ffi")
local band, rshift, tobit, sqrt = bit.band, bit.rshift, bit.tobit, math.sqrt

local flock = ffi.new("struct { double x, y, vx, vy; }[32]")
local sums = ffi.new("struct { double seen, x, y, vx, vy, awayX, awayY, unused; }[32]")
local sightings = ffi.new("int32_t[1024]")

-- tobit rounds, so the sign bit says whether the squared distance is below 144.
local function look(count, own, px, py, j)
  local dx, dy = flock[j].x - px, flock[j].y - py
  sightings[count] = own + j
  return (tobit(count + rshift(dx * dx + dy * dy - 144.5, 31))) -- the JIT allows few tail calls
end

local function lookAtEight(count, own, px, py, j)
  count = look(look(count, own, px, py, j), own, px, py, j + 1)
  count = look(look(count, own, px, py, j + 2), own, px, py, j + 3)
  count = look(look(count, own, px, py, j + 4), own, px, py, j + 5)
  return (look(look(count, own, px, py, j + 6), own, px, py, j + 7))
end

local function sumFlock()
  local count = 0
  for i = 0, 31 do
    local own, px, py = i * 32, flock[i].x, flock[i].y
    flock[i].x = 1000 -- out of its own sight
    count = lookAtEight(lookAtEight(count, own, px, py, 0), own, px, py, 8)
    count = lookAtEight(lookAtEight(count, own, px, py, 16), own, px, py, 24)
    flock[i].x = px
  end
  for k = 0, count - 1 do
    local i = rshift(sightings[k], 5)
    local own, other, sum = flock[i], flock[band(sightings[k], 31)], sums[i]
    local dx, dy = other.x - own.x, other.y - own.y
    sum.seen, sum.x, sum.y = sum.seen + 1, sum.x + dx, sum.y + dy
    sum.vx, sum.vy = sum.vx + other.vx, sum.vy + other.vy
    if dx * dx + dy * dy < 4 then sum.awayX, sum.awayY = sum.awayX - dx, sum.awayY - dy end
  end
end

---@type bench.Peer
return function(N, x, y, vx, vy, newVx, newVy)
  return function(dt)
    for first = 0, N - 1, 32 do
      for j = 0, 31 do
        local bird = flock[j]
        bird.x, bird.y, bird.vx, bird.vy = x[first + j], y[first + j], vx[first + j], vy[first + j]
      end
      ffi.fill(sums, 32 * 64)
      sumFlock()
      for j = 0, 31 do
        local sum, wantX, wantY = sums[j], flock[j].vx, flock[j].vy
        local seen = sum.seen
        if seen > 0 then
          wantX = wantX + (sum.x / seen * 0.5 + (sum.vx / seen - wantX) + sum.awayX * 3) * dt
          wantY = wantY + (sum.y / seen * 0.5 + (sum.vy / seen - wantY) + sum.awayY * 3) * dt
        end
        local length = sqrt(wantX * wantX + wantY * wantY)
        if length > 6 then wantX, wantY = wantX / length * 6, wantY / length * 6 end
        newVx[first + j], newVy[first + j] = wantX, wantY
      end
    end
  end
end
