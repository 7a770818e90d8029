-- One steering pass, written twice: with locals, and with a class of vectors and view.records. Each
-- unit seeks its goal, shies from the obstacles, and keeps to a top speed.

local view = require("game.sim.view")

local sqrt = math.sqrt
local SPEED, FORCE, SHY = 4.5, 2.5, 30.0
local steering = {}

local Vec = {}
Vec.__index = Vec
setmetatable(Vec, { __call = function(_, x, z) return setmetatable({ x = x, z = z }, Vec) end })
function Vec.__add(a, b) return Vec(a.x + b.x, a.z + b.z) end
function Vec.__sub(a, b) return Vec(a.x - b.x, a.z - b.z) end
function Vec.__mul(a, by) return Vec(a.x * by, a.z * by) end
function Vec:dot(b) return self.x * b.x + self.z * b.z end
function Vec:length() return sqrt(self:dot(self)) end

function Vec:clamped(most)
  local length = self:length()
  if length > most then return self * (most / length) end
  return self
end

local rockX, rockZ = view.new("f32", 4), view.new("f32", 4)
for k = 0, 3 do rockX[k], rockZ[k] = k * 25, 80 - k * 20 end

---@param count integer
---@return table<string, kessrel.View>
function steering.units(count)
  local units = {}
  for place, name in ipairs({ "x", "z", "vx", "vz", "goalX", "goalZ" }) do
    local column, scale = view.new("f32", count), name:find("^v") and 0.04 or 1
    for i = 0, count - 1 do column[i] = (i * 37 * place + i // 7) % 101 * scale end
    units[name] = column
  end
  return units
end

---@param units table<string, kessrel.View>
---@return fun(i: integer, dt: number)
function steering.locals(units)
  local x, z, vx, vz, goalX, goalZ = units.x, units.z, units.vx, units.vz, units.goalX, units.goalZ
  local function clamped(a, b, most)
    local length = sqrt(a * a + b * b)
    if length > most then return a * (most / length), b * (most / length) end
    return a, b
  end
  return function(i, dt)
    local atX, atZ, goX, goZ = x[i], z[i], vx[i], vz[i]
    local wantX, wantZ = clamped(goalX[i] - atX, goalZ[i] - atZ, SPEED)
    for k = 0, #rockX - 1 do
      local awayX, awayZ = atX - rockX[k], atZ - rockZ[k]
      local square = awayX * awayX + awayZ * awayZ
      if square < SHY and square > 0 then
        wantX, wantZ = wantX + awayX * (SHY / square), wantZ + awayZ * (SHY / square)
      end
    end
    local pushX, pushZ = clamped(wantX - goX, wantZ - goZ, FORCE)
    goX, goZ = clamped(goX + pushX * dt, goZ + pushZ * dt, SPEED)
    atX, atZ = atX + goX * dt, atZ + goZ * dt
    x[i], z[i], vx[i], vz[i] = atX, atZ, goX, goZ
  end
end

---@param units table<string, kessrel.View>
---@return fun(i: integer, dt: number)
function steering.vectors(units)
  local records, rocks = view.records(units), view.records({ x = rockX, z = rockZ })
  return function(i, dt)
    local u = records[i]
    local at, go = Vec(u.x, u.z), Vec(u.vx, u.vz)
    local want = (Vec(u.goalX, u.goalZ) - at):clamped(SPEED)
    for k = 0, #rocks - 1 do
      local away = at - Vec(rocks[k].x, rocks[k].z)
      local square = away:dot(away)
      if square < SHY and square > 0 then want = want + away * (SHY / square) end
    end
    go = (go + (want - go):clamped(FORCE) * dt):clamped(SPEED)
    at = at + go * dt
    u.x, u.z, u.vx, u.vz = at.x, at.z, go.x, go.z
  end
end

return steering
