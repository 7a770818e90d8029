-- A script's camera table, turned into what the crowd's shaders take. Space is right-handed with +Y
-- up, and a matrix is 16 numbers, column by column, as OpenGL has it.

local check = require("game.sim.gpu.check")

local FAR, FOV = 1e9, math.rad(45)
local KEYS = { eye = true, target = true, up = true, fov = true, near = true, far = true }
local MATRIX_KEYS = { matrix = true }

---@class kessrel.Camera
---@field eye? number[] x, y and z
---@field target? number[] what it looks at; the origin if absent
---@field up? number[] +Y if absent
---@field fov? number from the top of the picture to the bottom, in radians; 45 degrees if absent
---@field near? number a hundredth of the way to the target if absent
---@field far? number endless if absent
---@field matrix? number[] a host's own projection times view, in place of all the others

local ORIGIN, UP = { 0, 0, 0 }, { 0, 1, 0 }

local camera = {}

-- Filled again at each use, so that a draw makes no garbage.
local eye, aim, right, up, forward = {}, {}, {}, {}, {}

local function dot(a, b) return a[1] * b[1] + a[2] * b[2] + a[3] * b[3] end

local function cross(a, b, into)
  into[1], into[2], into[3] =
    a[2] * b[3] - a[3] * b[2], a[3] * b[1] - a[1] * b[3], a[1] * b[2] - a[2] * b[1]
  return into
end

--- Scales `v` to a length of 1, in place. It gives `v`, or nil if it has no direction, and the
--- length that it had.
---@param v number[]
---@return number[]?, number
function camera.direction(v)
  local length = math.sqrt(dot(v, v))
  if length <= 1e-9 then return nil, length end
  v[1], v[2], v[3] = v[1] / length, v[2] / length, v[3] / length
  return v, length
end

local function point(path, value, default, into)
  return check.numbers(path, value == nil and default or value, 3, -FAR, FAR, into)
end

--- The camera's eye, its right, up and forward, and how far away its target is. The next call
--- overwrites the lists.
---@param given kessrel.Camera
---@return number[] eye, number[] right, number[] up, number[] forward, number distance
function camera.axes(given)
  point("crowd:draw: camera.eye", given.eye, nil, eye)
  point("crowd:draw: camera.target", given.target, ORIGIN, aim)
  for axis = 1, 3 do forward[axis] = aim[axis] - eye[axis] end
  local found, distance = camera.direction(forward)
  if not found then
    error("crowd:draw: camera.eye must differ from camera.target", check.caller())
  end
  cross(forward, point("crowd:draw: camera.up", given.up, UP, up), right)
  if not camera.direction(right) then
    if given.up then
      error("crowd:draw: camera.up must point across the line from eye to target", check.caller())
    end
    right[1], right[2], right[3] = 1, 0, 0 -- straight down, with -Z at the top of the picture
  end
  return eye, right, cross(right, forward, up), forward, distance
end

local function setRow(matrix, row, axis, scale)
  for column = 1, 3 do matrix[4 * column - 4 + row] = axis[column] * scale end
  matrix[12 + row] = -dot(axis, eye) * scale
end

---@param given any a table as above, or an object of game.sim.camera
---@param aspect number width over height
---@param into? number[] takes the matrix, in place of a new list
---@return number[]
function camera.matrix(given, aspect, into)
  local own = type(given) == "table" and given.matrix or nil
  if type(own) == "function" then
    own = own(given, aspect) or false
  elseif own then
    check.keys("crowd:draw: camera", given, MATRIX_KEYS)
  end
  if own ~= nil then
    return check.numbers("crowd:draw: camera.matrix", own, 16, -1e18, 1e18, into)
  end
  check.keys("crowd:draw: camera", given, KEYS)
  local distance = select(5, camera.axes(given))
  local fov, near, far = given.fov, given.near, given.far
  fov = fov == nil and FOV or check.number("crowd:draw: camera.fov, in radians,", fov, 1e-4, 3.1)
  near = near == nil and distance / 100 or check.number("crowd:draw: camera.near", near, 1e-6, FAR)
  -- With no far plane, depth still stops short of 1, where it would fail against a cleared buffer.
  local slope = far == nil and 1 - 2 ^ -20
    or (check.number("crowd:draw: camera.far", far, near * 1.001, FAR) + near) / (far - near)

  local zoom, matrix = 1 / math.tan(fov / 2), into or {}
  setRow(matrix, 1, right, zoom / aspect)
  setRow(matrix, 2, up, zoom)
  setRow(matrix, 3, forward, slope)
  setRow(matrix, 4, forward, 1)
  matrix[15] = matrix[15] - (slope + 1) * near
  return matrix
end

--- Writes the four planes at the picture's edges, as a, b, c, d each, with a, b, c of length 1.
---@param matrix number[]
---@param planes number[]
function camera.planes(matrix, planes)
  for side = 0, 3 do
    local row, sign = 1 + side // 2, 1 - side % 2 * 2
    for at = 4, 16, 4 do aim[at // 4] = matrix[at] + sign * matrix[at - 4 + row] end
    local found, length = camera.direction(aim)
    if not found then
      error("crowd:draw: camera.matrix must be a projection, and is flat", check.caller())
    end
    table.move(aim, 1, 3, 4 * side + 1, planes)
    planes[4 * side + 4] = aim[4] / length
  end
end

--- The pixels that a metre takes up where clip w is 1.
---@param matrix number[]
---@param height integer of the viewport
---@return number
function camera.pixelsPerMetre(matrix, height)
  return math.sqrt(matrix[2] ^ 2 + matrix[6] ^ 2 + matrix[10] ^ 2) * height / 2
end

return camera
