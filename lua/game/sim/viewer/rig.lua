-- The viewer's camera: it orbits a point on the ground. It calls no GL.

local camera = require("game.sim.crowd.camera")

local FOV = math.rad(36)
local SLOPE = math.tan(FOV / 2)
local LEAST_PITCH, MOST_PITCH, LEAST_DISTANCE = 0.08, 1.5, 8

---@class kessrel.Rig
---@field field {width: number, depth: number}
---@field x number the point that it looks at
---@field z number
---@field yaw number the heading that it looks along
---@field pitch number radians below level
---@field distance number
local Rig = {}
Rig.__index = Rig

local function clamp(value, low, high) return math.max(low, math.min(high, value)) end

--- Looks along the line from behind one flank, so that the near ranks have faces and the far ones
--- have numbers.
---@param battle kessrel.Battle
---@return kessrel.Rig
function Rig.new(battle)
  local self = setmetatable({ field = battle.field, yaw = 1.0, pitch = 0.38 }, Rig)
  local west, east, south, north = math.huge, -math.huge, math.huge, -math.huge
  for _, regiment in ipairs(battle:regiments()) do
    west, east = math.min(west, regiment.x), math.max(east, regiment.x)
    south, north = math.min(south, regiment.z), math.max(north, regiment.z)
  end
  if west > east then
    self:overlook(16 / 9)
  else
    local span = math.max(east - west, north - south)
    self.x, self.z = (west + east) / 2 - 0.17 * span, (south + north) / 2 + 0.06 * span
    self.distance = 70 + 0.48 * span
  end
  return self
end

--- Takes in the whole field, from behind the soldiers.
---@param aspect number the picture's width over its height
function Rig:overlook(aspect)
  local halfWidth, halfDepth = self.field.width / 2, self.field.depth / 2
  self.x, self.z, self.yaw, self.pitch = 0, -0.2 * halfDepth, 0, 0.7
  -- The near edge is the last to fit.
  local near = halfDepth + self.z
  self.distance = near * math.cos(self.pitch)
    + 1.02 * math.max(halfWidth / aspect, near * math.sin(self.pitch)) / SLOPE
end

--- Moves by metres to the right of the picture and into it, and stays over the field.
---@param right number
---@param ahead number
function Rig:pan(right, ahead)
  local sin, cos = math.sin(self.yaw), math.cos(self.yaw)
  local dx, dz = ahead * sin - right * cos, ahead * cos + right * sin
  self.x, self.z = self:onField(self.x + dx, self.z + dz)
end

---@param yaw number
---@param pitch number
function Rig:orbit(yaw, pitch)
  self.yaw, self.pitch = self.yaw + yaw, clamp(self.pitch + pitch, LEAST_PITCH, MOST_PITCH)
end

---@param factor number
function Rig:zoom(factor)
  local most = 4 * math.max(self.field.width, self.field.depth, LEAST_DISTANCE)
  self.distance = clamp(self.distance * factor, LEAST_DISTANCE, most)
end

--- The nearest point of the field.
---@param x number
---@param z number
---@return number x, number z
function Rig:onField(x, z)
  local halfWidth, halfDepth = self.field.width / 2, self.field.depth / 2
  return clamp(x, -halfWidth, halfWidth), clamp(z, -halfDepth, halfDepth)
end

---@return kessrel.Camera
function Rig:camera()
  local back = self.distance * math.cos(self.pitch)
  local height = 1 + self.distance * math.sin(self.pitch)
  return {
    eye = { self.x - back * math.sin(self.yaw), height, self.z - back * math.cos(self.yaw) },
    target = { self.x, 1, self.z }, fov = FOV, near = self.distance / 40,
  }
end

---@class kessrel.Lens
---@field eye number[]
---@field forward number[]
---@field right number[] from the middle of the picture to its edge, a metre ahead
---@field up number[] the same
---@field pixelAngle number the metres to a pixel, a metre ahead

---@param width integer
---@param height integer
---@return kessrel.Lens
function Rig:lens(width, height)
  local eye, right, up, forward = camera.axes(self:camera())
  for axis = 1, 3 do
    right[axis], up[axis] = right[axis] * SLOPE * width / height, up[axis] * SLOPE
  end
  return { eye = eye, forward = forward, right = right, up = up, pixelAngle = 2 * SLOPE / height }
end

--- Where a pixel's ray meets the level at `y`, and the metres to a pixel there. Nil in the sky.
---@param pointer {x: number, y: number}
---@param width integer
---@param height integer
---@param y number
---@return number? x, number z, number pixel
function Rig:pick(pointer, width, height, y)
  local lens, ray = self:lens(width, height), {}
  local across, over = 2 * pointer.x / width - 1, 1 - 2 * pointer.y / height
  for axis = 1, 3 do
    ray[axis] = lens.forward[axis] + across * lens.right[axis] + over * lens.up[axis]
  end
  if ray[2] > -1e-3 then return nil, 0, 0 end
  local range = (y - lens.eye[2]) / ray[2]
  return lens.eye[1] + ray[1] * range, lens.eye[3] + ray[3] * range, range * lens.pixelAngle
end

return Rig
