-- Writes glTF 2.0, for the example's characters, the specs and the benchmarks. `json` is the
-- document as the specification has it, so whatever has no method here can be put in directly.

local Gltf = {}
Gltf.__index = Gltf

local TYPES = { "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4" }
local COMPONENTS = { f = 5126, I4 = 5125, I2 = 5123 }
local ATTRIBUTES = { { "positions", "POSITION" }, { "normals", "NORMAL" }, { "uvs", "TEXCOORD_0" },
  { "colors", "COLOR_0" }, { "joints", "JOINTS_0", "I2" }, { "weights", "WEIGHTS_0" } }

local function encode(value)
  if type(value) == "string" then
    return '"' .. value:gsub('[%c"\\]', function(c) return ("\\u%04x"):format(c:byte()) end) .. '"'
  elseif math.type(value) == "float" then
    return (("%.9g"):format(value):gsub(",", "."))
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  local parts = {}
  for index, item in ipairs(value) do parts[index] = encode(item) end
  if parts[1] then return "[" .. table.concat(parts, ",") .. "]" end
  for key, item in pairs(value) do parts[#parts + 1] = encode(key) .. ":" .. encode(item) end
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

local function padded(text, filler) return text .. filler:rep(-#text % 4) end

function Gltf.new()
  local json = { asset = { version = "2.0" }, scene = 0, scenes = { { nodes = {} } } }
  return setmetatable({ json = json, bytes = "" }, Gltf)
end

-- Appends to one of the document's lists, and gives the index.
function Gltf:add(list, item)
  self.json[list] = self.json[list] or {}
  table.insert(self.json[list], item)
  return #self.json[list] - 1
end

function Gltf:view(bytes)
  local view = { buffer = 0, byteOffset = #self.bytes, byteLength = #bytes }
  self.bytes = self.bytes .. padded(bytes, "\0")
  return self:add("bufferViews", view)
end

-- `rows` are numbers, or lists of them.
function Gltf:accessor(rows, code)
  local packed, min, max = {}, {}, {}
  for index, given in ipairs(rows) do
    local row = type(given) == "table" and given or { given }
    packed[index] = string.pack("<" .. (code or "f"):rep(#row), table.unpack(row))
    for k, value in ipairs(row) do
      min[k], max[k] = math.min(min[k] or value, value), math.max(max[k] or value, value)
    end
  end
  return self:add("accessors", { bufferView = self:view(table.concat(packed)), count = #rows,
    componentType = COMPONENTS[code or "f"], type = TYPES[#min], min = min, max = max })
end

-- A material of a linear `color`, with an image that is a file's `uri` or its `bytes`.
function Gltf:material(given)
  local paint = { baseColorFactor = given.color }
  if given.uri or given.bytes then
    local source = self:add("images", { uri = given.uri, mimeType = "image/png",
      bufferView = given.bytes and self:view(given.bytes) })
    local sampler = given.wrap and self:add("samplers", { wrapS = given.wrap, wrapT = given.wrap })
    local texture = self:add("textures", { source = source, sampler = sampler })
    paint.baseColorTexture = { index = texture }
  end
  return self:add("materials",
    { pbrMetallicRoughness = paint, doubleSided = given.doubleSided, alphaMode = given.alphaMode })
end

-- A mesh of the lists in ATTRIBUTES, with any `indices` and `material`.
function Gltf:mesh(given)
  local attributes = {}
  for _, entry in ipairs(ATTRIBUTES) do
    attributes[entry[2]] = given[entry[1]] and self:accessor(given[entry[1]], entry[3])
  end
  return self:add("meshes", { primitives = { { attributes = attributes, material = given.material,
    indices = given.indices and self:accessor(given.indices, "I4") } } })
end

function Gltf:node(node, parent)
  local index, above = self:add("nodes", node), parent and self.json.nodes[parent + 1]
  if above then above.children = above.children or {} end
  table.insert(above and above.children or self.json.scenes[1].nodes, index)
  return index
end

-- `places` has where each joint is, unturned, when the mesh is bound to it.
function Gltf:skin(joints, places)
  local inverses = {}
  for index, at in ipairs(places) do
    inverses[index] = { 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -at[1], -at[2], -at[3], 1 }
  end
  return self:add("skins", { joints = joints, inverseBindMatrices = self:accessor(inverses) })
end

-- Each track is a node, "translation", "rotation" or "scale", and values evenly spaced in time.
function Gltf:clip(name, seconds, tracks)
  local clip = { name = name, samplers = {}, channels = {} }
  for index, track in ipairs(tracks) do
    local node, path, values = table.unpack(track)
    local times = {}
    for key = 1, #values do times[key] = seconds * (key - 1) / (#values - 1) end
    clip.samplers[index] = { input = self:accessor(times), output = self:accessor(values) }
    clip.channels[index] = { sampler = index - 1, target = { node = node, path = path } }
  end
  self:add("animations", clip)
end

-- The text of a .gltf, whose `bytes` belong in the file `uri`.
function Gltf:text(uri)
  self.json.buffers = { { uri = uri, byteLength = #self.bytes } }
  return encode(self.json)
end

function Gltf:glb()
  local text = padded(self:text(), " ")
  return string.pack("<c4I4I4I4c4", "glTF", 2, 28 + #text + #self.bytes, #text, "JSON") .. text
    .. string.pack("<I4c4", #self.bytes, "BIN") .. self.bytes
end

return Gltf
