-- The castes' meshes and models in video memory, and the order of their buckets.

local clips = require("game.sim.crowd.clips")
local gl = require("game.sim.gpu.native")
local gpu = require("game.sim.gpu")
local mesh = require("game.sim.crowd.mesh")
local shape = require("game.sim.model.shape")

local MAX_KIND, LEVELS = 255, 3
local CASTE, COMMAND = "<ffff", "<I4I4I4I4I4"

--- A caste's `levels`, or its `model` and packed `clips`.
---@class kessrel.Look
---@field levels? kessrel.PackedMesh[]
---@field model? kessrel.Shape
---@field clips? string

--- Castes that are drawn together: all those that are meshes, or one that is a model. Its buckets
--- are each caste's at the near level, then at the middle and at the far.
---@class kessrel.Batch
---@field first integer its first bucket, from 0
---@field castes integer
---@field vertices kessrel.GpuBuffer
---@field indices kessrel.GpuBuffer
---@field model? kessrel.Shape
---@field skeleton? any a model's two textures
---@field image? any

---@class kessrel.Art
---@field castes kessrel.GpuBuffer the block `Castes` of shaders/crowd_caste.glsl
---@field meshCount integer
---@field batches kessrel.Batch[]
---@field buckets {kind: integer, level: integer}[]
---@field commands table<boolean, string> a range's draw commands, empty, with shadows and without
---@field package owned any[]
local Art = {}
Art.__index = Art

--- Castes and crowds that have one model share its textures.
---@type table<kessrel.Shape, {skeleton: any, image: any}>
local textures = setmetatable({}, { __mode = "k" })

---@param model kessrel.Shape
local function texturesOf(model)
  if textures[model] and textures[model].skeleton:valid() then return textures[model] end
  local made = { skeleton = gl.newTexture("rgba32f", 3 * model.bones, model.frames) }
  made.skeleton:upload(model.skeleton)
  if model.image then
    local pixels, width, height = gl.decodeImage(model.image)
    if not pixels then error(("crowd:draw: the texture of %s %s"):format(model.path, width), 0) end
    made.image = gl.newTexture("rgba8", width, height, "repeat")
    made.image:upload(pixels)
  end
  textures[model] = made
  return made
end

---@param parts string[]
---@param stride integer
---@return kessrel.GpuBuffer
function Art:filled(parts, stride)
  local bytes = table.concat(parts)
  local made = gpu.buffer(nil, #bytes, stride)
  made:upload(bytes)
  self.owned[#self.owned + 1] = made
  return made
end

--- The far level's shadow is three more vertices, and the first triangle.
---@param kinds integer[]
---@param looks table<integer, kessrel.Look>
function Art:addBatch(kinds, looks)
  local model, first, commands = looks[kinds[1]].model, #self.buckets, self.commands
  local stride = model and shape.STRIDE or mesh.STRIDE
  local vertices, indices, firstVertex, firstIndex = {}, {}, 0, 0
  for level = 1, LEVELS do
    for _, kind in ipairs(kinds) do
      local packed = (model or looks[kind]).levels[level]
      local points, corners = packed.vertices, packed.indices
      if level == LEVELS then
        local at = #points // stride
        points = points .. (model and shape.shadow(model) or mesh.shadow(looks[kind].levels[level]))
        corners = string.pack("<I4I4I4", at, at + 1, at + 2) .. corners
      end
      local count, body = #corners // 4, #packed.indices // 4
      commands[true] = commands[true] .. COMMAND:pack(count, 0, firstIndex, firstVertex, 0)
      commands[false] = commands[false]
        .. COMMAND:pack(body, 0, firstIndex + count - body, firstVertex, 0)
      vertices[#vertices + 1], indices[#indices + 1] = points, corners
      firstVertex, firstIndex = firstVertex + #points // stride, firstIndex + count
      table.insert(self.buckets, { kind = kind, level = level })
    end
  end
  local made = model and texturesOf(model) or {}
  table.insert(self.batches, {
    first = first, castes = #kinds, model = model, skeleton = made.skeleton, image = made.image,
    vertices = self:filled(vertices, stride), indices = self:filled(indices, 4),
  })
end

---@param index integer
---@param look kessrel.Look
local function packCaste(index, look)
  local model = look.model
  if model then return CASTE:pack(index, model.size, model.reach, model.flank) end
  local near, middle, far = table.unpack(look.levels)
  return CASTE:pack(index, near.size, math.max(near.reach, middle.reach, far.reach), near.flank)
end

---@param kinds integer[]
---@param looks table<integer, kessrel.Look>
---@return kessrel.Art
function Art.new(kinds, looks)
  local meshes, models, castes = {}, {}, {}
  for _, kind in ipairs(kinds) do table.insert(looks[kind].model and models or meshes, kind) end
  local self = setmetatable({ meshCount = #meshes, batches = {}, buckets = {}, owned = {},
    commands = { [true] = "", [false] = "" } }, Art)

  for kind = 0, MAX_KIND do castes[kind + 1] = CASTE:pack(-1, 1, 1, 1) end
  for index, kind in ipairs(meshes) do castes[kind + 1] = packCaste(index - 1, looks[kind]) end
  if meshes[1] then self:addBatch(meshes, looks) end
  for index, kind in ipairs(models) do
    castes[kind + 1] = packCaste(#meshes + index - 1, looks[kind])
    castes[#castes + 1] = looks[kind].clips
    self:addBatch({ kind }, looks)
  end
  castes[#castes + 1] = ("\0"):rep(clips.STRIDE) -- a block's open array may not be empty
  self.castes = self:filled(castes, clips.STRIDE)
  return self
end

function Art:close()
  for _, object in ipairs(self.owned) do object:close() end
end

return Art
