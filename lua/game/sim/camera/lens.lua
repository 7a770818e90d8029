-- What a camera's fields come to: its eye, its axes and its matrix. For the camera's own methods
-- and for game.sim.draw. It makes no garbage.

local check = require("game.sim.gpu.check")
local ground = require("game.sim.gpu.ground")

local FAR, CLEARANCE = 1e9, 1 -- the eye stays this far above the ground

-- Depth stops short of 1, where it would fail against a cleared buffer.
local DEPTH_SLOPE = 1 - 2 ^ -20

---@class kessrel.Lens
---@field eye number[]
---@field forward number[] each of the three axes has length 1
---@field right number[]
---@field up number[]
---@field sun number[] towards it, of length 1
---@field matrix number[] projection times view, column by column
---@field width number of the picture, in pixels
---@field height number
---@field focal number the pixels that a metre takes up, a metre ahead
---@field near number
---@field ground? kessrel.Map

local lens = {
  --- The least and the most of each number of a camera.
  RANGES = {
    x = { -FAR, FAR }, y = { -FAR, FAR }, z = { -FAR, FAR }, yaw = { -FAR, FAR },
    pitch = { -math.pi / 2, math.pi / 2 }, distance = { 1e-3, FAR }, fov = { 1e-3, 3.1 },
  },
}

local PATHS = {}
for name in pairs(lens.RANGES) do PATHS[name] = "camera." .. name end

---@return kessrel.Lens
function lens.new()
  return { eye = {}, forward = {}, right = {}, up = {}, sun = {}, matrix = {}, width = 1,
    height = 1, focal = 1, near = 1 }
end

local function set(v, x, y, z) v[1], v[2], v[3] = x, y, z end

--- A script may have written anything into a camera's fields.
---@param camera table
function lens.check(camera)
  for name, range in next, lens.RANGES do
    check.number(PATHS[name], camera[name], range[1], range[2])
  end
  if camera.width ~= nil then check.number("camera.width", camera.width, 1e-3, FAR) end
  if camera.depth ~= nil then check.number("camera.depth", camera.depth, 1e-3, FAR) end
  if camera.ground ~= nil then ground.check("camera.ground", camera.ground) end
  local sun = check.numbers("camera.light", camera.light, 3, -FAR, FAR, camera.lens.sun)
  local length = math.sqrt(sun[1] * sun[1] + sun[2] * sun[2] + sun[3] * sun[3])
  set(sun, sun[1] / length, sun[2] / length, sun[3] / length)
  if length == 0 or sun[2] < 0.1 then
    error("camera.light must point at least 6 degrees above the horizon", check.caller())
  end
end

local function setRow(m, row, axis, scale, eye)
  m[row], m[row + 4], m[row + 8] = axis[1] * scale, axis[2] * scale, axis[3] * scale
  m[row + 12] = -(axis[1] * eye[1] + axis[2] * eye[2] + axis[3] * eye[3]) * scale
end

---@param map kessrel.Map?
local function heightAt(map, x, z)
  local height = map and map:heightAt(x, z) or 0
  return math.abs(height) < FAR and height or 0
end

--- The camera's lens for a picture of this size. It is one table, which each call fills again.
---@param camera kessrel.OrbitCamera
---@param width number
---@param height number
---@return kessrel.Lens
function lens.of(camera, width, height)
  lens.check(camera)
  local self, map, pitch = camera.lens, camera.ground, camera.pitch
  local sin, cos = math.sin(camera.yaw), math.cos(camera.yaw)
  local back, y = camera.distance * math.cos(pitch), camera.y + heightAt(map, camera.x, camera.z)
  local eye = self.eye
  set(eye, camera.x - back * sin, y + camera.distance * math.sin(pitch), camera.z - back * cos)
  local lowest = map and heightAt(map, eye[1], eye[3]) + CLEARANCE or -math.huge
  if eye[2] < lowest then eye[2], pitch = lowest, math.atan(lowest - y, back) end

  local fall, level = math.sin(pitch), math.cos(pitch)
  set(self.forward, level * sin, -fall, level * cos)
  set(self.right, -cos, 0.0, sin)
  set(self.up, fall * sin, level, fall * cos)
  local m, zoom = self.matrix, 1 / math.tan(camera.fov / 2)
  self.width, self.height, self.ground = width, height, map
  self.focal, self.near = zoom * height / 2, camera.distance / 40
  setRow(m, 1, self.right, zoom * height / width, eye)
  setRow(m, 2, self.up, zoom, eye)
  setRow(m, 3, self.forward, DEPTH_SLOPE, eye)
  setRow(m, 4, self.forward, 1, eye)
  m[15] = m[15] - (DEPTH_SLOPE + 1) * self.near
  return self
end

--- A point's pixel and how far ahead it is. The pixel means nothing unless that is above 0.
---@param self kessrel.Lens
---@return number px, number py, number ahead
function lens.project(self, x, y, z)
  local m = self.matrix
  local ahead = m[4] * x + m[8] * y + m[12] * z + m[16]
  return (1 + (m[1] * x + m[5] * y + m[9] * z + m[13]) / ahead) * self.width / 2,
    (1 - (m[2] * x + m[6] * y + m[10] * z + m[14]) / ahead) * self.height / 2, ahead
end

--- The direction from the eye through a pixel, of length 1.
---@param self kessrel.Lens
---@return number dx, number dy, number dz
function lens.ray(self, px, py)
  local across, over = (px - self.width / 2) / self.focal, (self.height / 2 - py) / self.focal
  local f, r, u = self.forward, self.right, self.up
  local length = math.sqrt(1 + across * across + over * over)
  return (f[1] + across * r[1] + over * u[1]) / length,
    (f[2] + across * r[2] + over * u[2]) / length, (f[3] + across * r[3] + over * u[3]) / length
end

return lens
