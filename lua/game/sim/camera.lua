-- A camera that orbits a point on the ground, and what lies under a pixel. It needs no GL.

require("game.sim.core") -- first, so that another Lua version is told why it fails

local check = require("game.sim.gpu.check")
local lens = require("game.sim.camera.lens")
local pick = require("game.sim.camera.pick")

local FAR = 1e9
local LEAST_PITCH, MOST_PITCH = 0.08, 1.5
local DEFAULTS = { x = 0, y = 0, z = 0, yaw = math.pi, pitch = 0.7, distance = 40,
  fov = math.rad(36), nearest = 4, farthest = 4000 }
local OPTIONS = { ground = true, light = true, width = true, depth = true }
for name in pairs(DEFAULTS) do OPTIONS[name] = true end

---@class kessrel.CameraOptions
---@field x? number the point that it looks at
---@field y? number above the ground
---@field z? number
---@field yaw? number the heading that it looks along
---@field pitch? number radians below level
---@field distance? number from that point to the eye
---@field fov? number from the top of the picture to the bottom, in radians
---@field ground? kessrel.Map whose heights it follows
---@field light? number[] towards the sun
---@field width? number of a field about the origin, which `pan` stays over
---@field depth? number
---@field nearest? number the least distance that `zoom` goes to
---@field farthest? number

---@class kessrel.OrbitCamera: kessrel.CameraOptions
---@field screen {width: number, height: number} a window or a canvas
---@field lens kessrel.Lens private
---@field package last table the pointer, at the last `control`
local Camera = {}
Camera.__index = Camera
Camera.__name = "game.sim.camera"

local function clamp(value, low, high) return math.max(low, math.min(high, value)) end

local function finite(path, value) return check.number(path, value, -FAR, FAR) end

local function positive(path, value) return check.number(path, value, 1e-3, FAR) end

---@param self any
local function checkSelf(self)
  if getmetatable(self) ~= Camera then check.refuse("camera: self", "a camera", self) end
  lens.check(self)
  positive("camera.farthest", self.farthest)
  positive("camera.nearest", self.nearest)
end

---@param self kessrel.OrbitCamera
---@return kessrel.Lens
local function lensOf(self)
  checkSelf(self)
  local screen = self.screen
  if type(screen) ~= "table" then check.refuse("camera.screen", "a window or a canvas", screen) end
  return lens.of(self, positive("camera.screen.width", screen.width),
    positive("camera.screen.height", screen.height))
end

--- Moves by metres to the right of the picture, and into it.
---@param right number
---@param ahead number
function Camera:pan(right, ahead)
  checkSelf(self)
  right, ahead = finite("camera:pan: right", right), finite("camera:pan: ahead", ahead)
  local sin, cos = math.sin(self.yaw), math.cos(self.yaw)
  local halfWidth, halfDepth = (self.width or FAR) / 2, (self.depth or FAR) / 2
  self.x = clamp(self.x + ahead * sin - right * cos, -halfWidth, halfWidth)
  self.z = clamp(self.z + ahead * cos + right * sin, -halfDepth, halfDepth)
end

--- Adds to its angles, and keeps the pitch between nearly level and nearly straight down.
---@param yaw number
---@param pitch number
function Camera:orbit(yaw, pitch)
  checkSelf(self)
  yaw, pitch = finite("camera:orbit: yaw", yaw), finite("camera:orbit: pitch", pitch)
  self.yaw = math.fmod(self.yaw + yaw, 2 * math.pi)
  self.pitch = clamp(self.pitch + pitch, LEAST_PITCH, MOST_PITCH)
end

--- Multiplies its distance.
---@param factor number
function Camera:zoom(factor)
  checkSelf(self)
  self.distance =
    clamp(self.distance * positive("camera:zoom: factor", factor), self.nearest, self.farthest)
end

--- Takes in the whole of a field that is centred on the origin, from the side that it is on.
---@param width number
---@param depth number
function Camera:fit(width, depth)
  local seen = lensOf(self)
  width, depth = positive("camera:fit: width", width), positive("camera:fit: depth", depth)
  local sin, cos = math.abs(math.sin(self.yaw)), math.abs(math.cos(self.yaw))
  local across, along = (width * cos + depth * sin) / 2, (width * sin + depth * cos) / 2
  self.x, self.z = -0.2 * along * math.sin(self.yaw), -0.2 * along * math.cos(self.yaw)
  local fall, level = math.sin(self.pitch), math.cos(self.pitch)
  local wide, tall = 2.04 * seen.focal / seen.width, 2.04 * seen.focal / seen.height
  local near, far = 0.8 * along, 1.2 * along
  self.distance = clamp(math.max(near * level + math.max(across * wide, near * fall * tall),
    far * (fall * tall - level)), 1e-3, FAR)
end

---@param w kessrel.Window
local function axis(w, less, more)
  return (w:isDown(more) and 1 or 0) - (w:isDown(less) and 1 or 0)
end

--- Pans, orbits and zooms by the viewer's keys and mouse. Call it once a frame.
---@param seconds number since the last frame
function Camera:control(seconds)
  local focal, w, last = lensOf(self).focal, self.screen --[[@as kessrel.Window]], self.last
  if type(w.isDown) ~= "function" then
    error("camera:control: the camera was not made for a window", check.caller())
  end
  seconds = math.min(check.number("camera:control: seconds", seconds, 0, FAR), 0.25)
  local right = clamp(axis(w, "a", "d") + axis(w, "left", "right"), -1, 1)
  local ahead = clamp(axis(w, "s", "w") + axis(w, "down", "up"), -1, 1)
  local metres = 0.7 * self.distance * seconds
  if right ~= 0 or ahead ~= 0 then self:pan(right * metres, ahead * metres) end
  local turn, tilt = axis(w, "q", "e"), axis(w, "f", "r")
  if turn ~= 0 or tilt ~= 0 then self:orbit(1.4 * turn * seconds, 0.8 * tilt * seconds) end
  local notches = clamp(w.wheel - (last.wheel or w.wheel), -40, 40)
  local factor = 0.3 ^ (axis(w, "x", "z") * seconds) * 0.85 ^ notches
  if factor ~= 1 then self:zoom(factor) end

  local button = w:isDown("mouse2") and "mouse2" or w:isDown("mouse3") and "mouse3"
  if button and button == last.button and w.clicks == last.clicks then
    local dx, dy = w.mouseX - last.x, w.mouseY - last.y
    if button == "mouse2" then
      metres = self.distance / focal
      self:pan(-dx * metres, dy * metres / math.max(math.sin(self.pitch), LEAST_PITCH))
    else
      self:orbit(-4 * dx / w.height, 2 * dy / w.height)
    end
  end
  last.button, last.x, last.y, last.wheel = button, w.mouseX, w.mouseY, w.wheel
  last.clicks = w.clicks
end

--- Projection times view, column by column, in a list that the camera keeps and fills again.
---@param aspect? number the picture's width over its height; the screen's if absent
---@return number[]
function Camera:matrix(aspect)
  if aspect == nil then return lensOf(self).matrix end
  checkSelf(self)
  return lens.of(self, check.number("camera:matrix: aspect", aspect, 1e-6, FAR), 1).matrix
end

--- The pixel at which a point shows, and the pixels to a metre there. Nil behind the eye.
---@param x number
---@param y number
---@param z number
---@return number? px, number? py, number? pixelsPerMetre
function Camera:toScreen(x, y, z)
  local seen = lensOf(self)
  local px, py, ahead = lens.project(seen, finite("camera:toScreen: x", x),
    finite("camera:toScreen: y", y), finite("camera:toScreen: z", z))
  if ahead <= 0 then return nil end
  return px, py, seen.focal / ahead
end

--- The point of the ground that shows at a pixel. Nil in the sky.
---@param px number
---@param py number
---@return number? x, number? y, number? z
function Camera:toGround(px, py)
  local seen = lensOf(self)
  local dx, dy, dz =
    lens.ray(seen, finite("camera:toGround: x", px), finite("camera:toGround: y", py))
  local eye = seen.eye
  local range = pick.ground(self.ground, eye, dx, dy, dz)
  if not range then return nil end
  return eye[1] + dx * range, eye[2] + dy * range, eye[3] + dz * range
end

--- The slot of the unit under a pixel, or nil.
---@param units kessrel.Units|kessrel.DrawRows
---@param px number
---@param py number
---@return integer?
function Camera:pick(units, px, py)
  return (pick.unit(lensOf(self), units, finite("camera:pick: x", px),
    finite("camera:pick: y", py)))
end

--- The slots of the units in a box with these two corners, in order.
---@param units kessrel.Units|kessrel.DrawRows
---@return integer[]
function Camera:pickBox(units, x1, y1, x2, y2)
  return (pick.box(lensOf(self), units, finite("camera:pickBox: x1", x1),
    finite("camera:pickBox: y1", y1), finite("camera:pickBox: x2", x2),
    finite("camera:pickBox: y2", y2)))
end

---@class kessrel.camera
local camera = {}

---@param screen {width: number, height: number} a window or a canvas, whose size it follows
---@param options? kessrel.CameraOptions
---@return kessrel.OrbitCamera
function camera.new(screen, options)
  if options == nil then options = {} end
  check.keys("camera.new: options", options, OPTIONS)
  local self = {} ---@type any
  for name in pairs(OPTIONS) do
    local value = options[name]
    self[name] = value == nil and DEFAULTS[name] or value
  end
  self.screen, self.lens, self.last = screen, lens.new(), {}
  setmetatable(self, Camera)
  if self.light == nil then self.light = { -0.45, 0.75, 0.48 } end
  lensOf(self)
  return self
end

return camera
