-- A script's mesh, checked and packed as the vertices of shaders/crowd_vertex.glsl. Each triangle
-- is lit as the flat face that it is.

local check = require("game.sim.gpu.check")

local MAX_TRIANGLES, FAR = 65536, 1e4
local MESH_KEYS = { vertices = true, indices = true, color = true }
local VERTEX_KEYS = { true, true, true, color = true, gait = true, strike = true }
local STILL, GREY = { 0, 0, 0 }, { 0.7, 0.7, 0.7 }

---@class kessrel.Vertex
---@field [integer] number x, y and z in metres; the unit stands on the origin and faces +Z
---@field color? number[] red, green and blue, from 0 to 1
---@field gait? number[] how far it moves in a step; the next step moves it the opposite way
---@field strike? number[] how far it moves in a blow

---@class kessrel.Mesh
---@field vertices kessrel.Vertex[]
---@field indices? integer[] into `vertices`, three to a triangle, anticlockwise from outside
---@field color? number[] for the vertices that have none

---@class kessrel.PackedMesh
---@field vertices string
---@field indices string
---@field size number its largest extent
---@field reach number how far from the origin a vertex can be
---@field flank number half its width
---@field top number its greatest y

local mesh = { LAYOUT = "f32x3 f32x3 f32x3 i8x4 u8x4", STRIDE = 44 }

local function length(v) return math.sqrt(v[1] * v[1] + v[2] * v[2] + v[3] * v[3]) end

local function optional(path, value, default, min, max)
  return value == nil and default or check.numbers(path, value, 3, min, max)
end

---@param path string
---@param given any
---@return kessrel.Vertex[]
local function checkVertices(path, given)
  local color = optional(path .. ".color", given.color, GREY, 0, 1)
  local list, vertices = given.vertices, {}
  if type(list) ~= "table" or #list < 3 or #list > 3 * MAX_TRIANGLES then
    check.refuse(path .. ".vertices", ("a list of 3 to %d"):format(3 * MAX_TRIANGLES), list)
  end
  for index = 1, #list do
    local at, vertex = ("%s.vertices[%d]"):format(path, index), list[index]
    local copy = check.numbers(at, vertex, 3, -FAR, FAR) --[[@as kessrel.Vertex]]
    check.keys(at, vertex, VERTEX_KEYS)
    copy.color = optional(at .. ".color", vertex.color, color, 0, 1)
    copy.gait = optional(at .. ".gait", vertex.gait, STILL, -FAR, FAR)
    copy.strike = optional(at .. ".strike", vertex.strike, STILL, -FAR, FAR)
    vertices[index] = copy
  end
  return vertices
end

--- The vertices of each triangle in turn.
---@param path string
---@param given any
---@return kessrel.Vertex[]
local function checkCorners(path, given)
  check.keys(path, given, MESH_KEYS)
  local vertices, indices = checkVertices(path, given), given.indices
  local list = indices == nil and vertices or indices
  if type(list) ~= "table" or #list == 0 or #list % 3 ~= 0 or #list > 3 * MAX_TRIANGLES then
    check.refuse(path .. (indices == nil and ".vertices" or ".indices"),
      ("a list with three for each of 1 to %d triangles"):format(MAX_TRIANGLES), list)
  end
  if indices == nil then return vertices end
  local corners = {}
  for at = 1, #indices do
    local index = check.integer(("%s.indices[%d]"):format(path, at), indices[at], 1, #vertices)
    corners[at] = vertices[index]
  end
  return corners
end

local function packNormal(a, b, c)
  local ux, uy, uz, vx, vy, vz = b[1] - a[1], b[2] - a[2], b[3] - a[3], c[1] - a[1], c[2] - a[2],
    c[3] - a[3]
  local normal = { uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx }
  local scale = 127 / math.max(length(normal), 1e-30)
  for axis = 1, 3 do normal[axis] = math.floor(normal[axis] * scale + 0.5) end
  return string.pack("bbbx", table.unpack(normal))
end

local function packVertex(v, normal)
  local gait, strike, color = v.gait, v.strike, v.color
  return string.pack("<fffffffffc4BBBx", v[1], v[2], v[3], gait[1], gait[2], gait[3], strike[1],
    strike[2], strike[3], normal, math.floor(color[1] * 255 + 0.5),
    math.floor(color[2] * 255 + 0.5), math.floor(color[3] * 255 + 0.5))
end

---@param corners kessrel.Vertex[]
---@return kessrel.PackedMesh
local function measure(corners)
  local low, high, reach = { FAR, FAR, FAR }, { -FAR, -FAR, -FAR }, 0.0
  for _, v in ipairs(corners) do
    for axis = 1, 3 do
      low[axis], high[axis] = math.min(low[axis], v[axis]), math.max(high[axis], v[axis])
    end
    reach = math.max(reach, length(v) + 1.5 * length(v.gait) + length(v.strike))
  end
  local width = high[1] - low[1]
  return {
    size = math.max(width, high[2] - low[2], high[3] - low[3], 1e-3),
    reach = reach + width / 2, flank = width / 2, top = high[2], vertices = "", indices = "",
  }
end

---@param path string the argument, for errors
---@param given any
---@return kessrel.PackedMesh
function mesh.pack(path, given)
  local corners = checkCorners(path, given)
  local vertices, indices, seen = {}, {}, {}
  for first = 1, #corners, 3 do
    local normal = packNormal(table.unpack(corners, first, first + 2))
    for at = first, first + 2 do
      local bytes = packVertex(corners[at], normal)
      if not seen[bytes] then
        seen[bytes], vertices[#vertices + 1] = string.pack("<I4", #vertices), bytes
      end
      indices[at] = seen[bytes]
    end
  end
  local packed = measure(corners)
  packed.vertices, packed.indices = table.concat(vertices), table.concat(indices)
  return packed
end

--- The three vertices of the shadow that shaders/crowd_far.vert draws with a mesh.
---@param packed kessrel.PackedMesh
---@return string
function mesh.shadow(packed)
  local function corner(x, y)
    return packVertex({ x, y, 0, gait = STILL, strike = STILL, color = STILL }, "\0\0\0\127")
  end
  return corner(-packed.flank, 0) .. corner(packed.flank, 0) .. corner(0, packed.top)
end

return mesh
