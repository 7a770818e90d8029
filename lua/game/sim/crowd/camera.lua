-- A script's camera table, turned into what the crowd's shaders take. Space is right-handed with +Y
-- up, and a matrix is 16 numbers, column by column, as OpenGL has it.

local check = require("game.sim.gpu.check")

local FAR, FOV = 1e9, math.rad(45)
local KEYS = { eye = true, target = true, up = true, fov = true, near = true, far = true }

---@class kessrel.Camera
---@field eye? number[] x, y and z
---@field target? number[] what it looks at; the origin if absent
---@field up? number[] +Y if absent
---@field fov? number from the top of the picture to the bottom, in radians; 45 degrees if absent
---@field near? number a hundredth of the way to the target if absent
---@field far? number endless if absent
---@field matrix? number[] a host's own projection times view, in place of all the others

local camera = {}

local function dot(a, b) return a[1] * b[1] + a[2] * b[2] + a[3] * b[3] end

local function cross(a, b)
  return { a[2] * b[3] - a[3] * b[2], a[3] * b[1] - a[1] * b[3], a[1] * b[2] - a[2] * b[1] }
end

--- The direction of `v`, or nil if it has none, and its length.
---@param v number[]
---@return number[]?, number
function camera.direction(v)
  local length = math.sqrt(dot(v, v))
  return length > 1e-9 and { v[1] / length, v[2] / length, v[3] / length } or nil, length
end

---@param given table
---@param key string
---@param default? number[]
---@return number[]
local function point(given, key, default)
  if given[key] == nil and default then return default end
  return check.numbers("crowd:draw: camera." .. key, given[key], 3, -FAR, FAR)
end

--- The camera's eye, its right, up and forward, and how far away its target is.
---@param given kessrel.Camera
---@return number[] eye, number[] right, number[] up, number[] forward, number distance
function camera.axes(given)
  local eye, target = point(given, "eye"), point(given, "target", { 0, 0, 0 })
  local forward, distance =
    camera.direction({ target[1] - eye[1], target[2] - eye[2], target[3] - eye[3] })
  if not forward then
    error("crowd:draw: camera.eye must differ from camera.target", check.caller())
  end
  local right = camera.direction(cross(forward, point(given, "up", { 0, 1, 0 })))
  if not right and given.up then
    error("crowd:draw: camera.up must point across the line from eye to target", check.caller())
  end
  right = right or { 1, 0, 0 } -- straight down, with -Z at the top of the picture
  return eye, right, cross(right, forward), forward, distance
end

---@param given any
---@param aspect number width over height
---@return number[]
function camera.matrix(given, aspect)
  if type(given) == "table" and given.matrix ~= nil then
    check.keys("crowd:draw: a camera with a matrix", given, { matrix = true })
    return check.numbers("crowd:draw: camera.matrix", given.matrix, 16, -1e18, 1e18)
  end
  check.keys("crowd:draw: camera", given, KEYS)
  local eye, right, up, forward, distance = camera.axes(given)
  local fov, near, far = given.fov, given.near, given.far
  fov = fov == nil and FOV or check.number("crowd:draw: camera.fov, in radians,", fov, 1e-4, 3.1)
  near = near == nil and distance / 100 or check.number("crowd:draw: camera.near", near, 1e-6, FAR)
  -- With no far plane, depth still stops short of 1, where it would fail against a cleared buffer.
  local slope = far == nil and 1 - 2 ^ -20
    or (check.number("crowd:draw: camera.far", far, near * 1.001, FAR) + near) / (far - near)

  local zoom, matrix = 1 / math.tan(fov / 2), {}
  local rows = { { right, zoom / aspect }, { up, zoom }, { forward, slope }, { forward, 1 } }
  for row, pair in ipairs(rows) do
    local axis, scale = pair[1], pair[2]
    for column = 1, 3 do matrix[4 * column - 4 + row] = axis[column] * scale end
    matrix[12 + row] = -dot(axis, eye) * scale
  end
  matrix[15] = matrix[15] - (slope + 1) * near
  return matrix
end

--- The four planes at the picture's edges, as a, b, c, d each, with a, b, c of length 1.
---@param matrix number[]
---@return number[]
function camera.planes(matrix)
  local planes = {}
  for side = 0, 3 do
    local row, sign, plane = 1 + side // 2, 1 - side % 2 * 2, {}
    for at = 4, 16, 4 do plane[at // 4] = matrix[at] + sign * matrix[at - 4 + row] end
    local found, length = camera.direction(plane)
    if not found then
      error("crowd:draw: camera.matrix must be a projection, and is flat", check.caller())
    end
    for column = 1, 4 do planes[4 * side + column] = plane[column] / length end
  end
  return planes
end

--- The pixels that a metre takes up where clip w is 1.
---@param matrix number[]
---@param height integer of the viewport
---@return number
function camera.pixelsPerMetre(matrix, height)
  return select(2, camera.direction({ matrix[2], matrix[6], matrix[10] })) * height / 2
end

return camera
