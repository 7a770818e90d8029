-- What a loaded model holds, for the modules that draw it. A script has only a handle, so nothing
-- that it does can change what was checked.

--- One level of detail: vertices of LAYOUT, and u32 indices.
---@class kessrel.Level
---@field vertices string
---@field indices string

---@class kessrel.BakedClip
---@field name string
---@field seconds number
---@field first integer its first frame
---@field frames integer evenly spaced, from its start to its end

--- A point p of the file is drawn at turned((p - origin) * scale).
---@class kessrel.Fit
---@field scale number
---@field turn number
---@field origin number[]

---@class kessrel.Shape
---@field path string
---@field levels kessrel.Level[] near, middle and far
---@field bones integer
---@field frames integer frame 0 is the rest pose
---@field skeleton string by frame and bone, the three rows of a matrix as f32
---@field image? string an image file
---@field clips kessrel.BakedClip[]
---@field low number[] the bounds at rest, in the file's space
---@field high number[]
---@field sweptLow number[] the bounds in all frames
---@field sweptHigh number[]
---@field foot number[] the middle of what it stands on
---@field parts string[] its body in a saved file
---@field fit kessrel.Fit
---@field matrix number[] the fit's, column by column
---@field lastTexel integer[] of the skeleton
---@field size number these three are as a kessrel.PackedMesh has them
---@field reach number
---@field flank number
---@field rest? {vertices: string, indices: string, image: string?}

-- A vertex is its position, uv, normal, colour, bones and their weights, as in csrc/model/model.h.
local shape = {
  LAYOUT = "f32x3 f32x2 i8x4 u8x4 u8x4 u8x4", STRIDE = 36,
  REST_LAYOUT = "f32x3 f32x2 i8x4 u8x4", REST_STRIDE = 28,
}

---@type table<any, kessrel.Shape>
local held = setmetatable({}, { __mode = "k" })

--- The shape of a loaded model, or nil for any other value.
---@param value any
---@return kessrel.Shape?
function shape.of(value) return held[value] end

---@param m number[]
---@param w number 1 for a point, 0 for a direction
local function transform(m, x, y, z, w)
  return m[1] * x + m[5] * y + m[9] * z + m[13] * w, m[2] * x + m[6] * y + m[10] * z + m[14] * w,
    m[3] * x + m[7] * y + m[11] * z + m[15] * w
end

--- Makes `handle` stand for a shape, and works out what follows from the shape's fit.
---@param handle table
---@param self kessrel.Shape
function shape.attach(handle, self)
  local scale, origin = self.fit.scale, self.fit.origin
  local sin, cos = math.sin(self.fit.turn) * scale, math.cos(self.fit.turn) * scale
  local m = { cos, 0, -sin, 0, 0, scale, 0, 0, sin, 0, cos, 0, 0, 0, 0, 1 }
  m[13], m[14], m[15] = transform(m, -origin[1], -origin[2], -origin[3], 0)
  local extent, squared = {}, 0
  for axis = 1, 3 do
    extent[axis] = self.high[axis] - self.low[axis]
    squared = squared + math.max(math.abs(self.sweptLow[axis] - origin[axis]),
      math.abs(self.sweptHigh[axis] - origin[axis])) ^ 2
  end
  self.matrix, self.lastTexel = m, { 3 * self.bones - 1, self.frames - 1 }
  self.size = math.max(math.max(table.unpack(extent)) * scale, 1e-3)
  -- A rest pose often holds the arms out, so the width alone would make too broad a shadow.
  self.flank = math.min(math.abs(extent[1] * cos) + math.abs(extent[3] * sin),
    0.6 * self.size) / 2
  self.reach = math.sqrt(squared) * scale + self.flank
  held[handle] = self
end

--- A function that gives the position and the normal at rest of the vertex at a byte of `vertices`.
---@param self kessrel.Shape
local function poser(self)
  local bones = {}
  for bone = 0, self.bones - 1 do
    bones[bone] = { string.unpack("<ffffffffffff", self.skeleton, 48 * bone + 1) }
  end
  return function(vertices, at)
    local x, y, z, a, b, c = string.unpack("<fffxxxxxxxxbbb", vertices, at)
    local px, py, pz, nx, ny, nz = 0, 0, 0, 0, 0, 0
    for k = 28, 31 do
      local m, weight = bones[vertices:byte(at + k)], vertices:byte(at + k + 4) / 255
      if weight == 0 or not m then break end
      px = px + weight * (m[1] * x + m[2] * y + m[3] * z + m[4])
      py = py + weight * (m[5] * x + m[6] * y + m[7] * z + m[8])
      pz = pz + weight * (m[9] * x + m[10] * y + m[11] * z + m[12])
      nx = nx + weight * (m[1] * a + m[2] * b + m[3] * c)
      ny = ny + weight * (m[5] * a + m[6] * b + m[7] * c)
      nz = nz + weight * (m[9] * a + m[10] * b + m[11] * c)
    end
    px, py, pz = transform(self.matrix, px, py, pz, 1)
    return px, py, pz, transform(self.matrix, nx, ny, nz, 0)
  end
end

local function signedByte(share)
  return math.abs(share) <= 1.001 and (share * 127 + 0.5) // 1 or 0
end

--- The near level at rest, as vertices of REST_LAYOUT. The alpha of a colour is 0 where there is no
--- texture, a half where it is opaque, and 1 where its own alpha cuts holes.
---@param self kessrel.Shape
---@return {vertices: string, indices: string, image: string?}
function shape.rest(self)
  if self.rest then return self.rest end
  local pose, near, vertices = poser(self), self.levels[1], {}
  for at = 1, #near.vertices, shape.STRIDE do
    local x, y, z, a, b, c = pose(near.vertices, at)
    local length = math.sqrt(a * a + b * b + c * c)
    local uv, color = string.unpack("c8xxxxc4", near.vertices, at + 12)
    vertices[#vertices + 1] = string.pack("<fffc8bbbxc4", x, y, z, uv, signedByte(a / length),
      signedByte(b / length), signedByte(c / length), color)
  end
  self.rest = { vertices = table.concat(vertices), indices = near.indices, image = self.image }
  return self.rest
end

--- The three vertices of the shadow that shaders/crowd_far.vert draws with a model. Each is a copy
--- of the far level's highest, whose uv says how far across the shadow it is, and how far along.
---@param self kessrel.Shape
---@return string
function shape.shadow(self)
  local pose, vertices, top, highest = poser(self), self.levels[3].vertices, 1, -math.huge
  for at = 1, #vertices, shape.STRIDE do
    local _, y = pose(vertices, at)
    if y > highest then top, highest = at, y end
  end
  local function corner(across, along)
    return vertices:sub(top, top + 11) .. string.pack("<ffbbbb", across, along, 0, 127, 0, 127)
      .. vertices:sub(top + 24, top + shape.STRIDE - 1)
  end
  return corner(-self.flank, 0) .. corner(self.flank, 0) .. corner(0, 1)
end

return shape
