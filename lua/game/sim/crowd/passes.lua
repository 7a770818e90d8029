-- The crowd's work on the GPU: its buffers, the compute passes that cull the units and sort them by
-- mesh (shaders/crowd.glsl says how), and the two indirect draws that follow.

local K = require("game.shared")
local buffer = require("game.sim.buffer")
local gpu = require("game.sim.gpu")
local mesh = require("game.sim.crowd.mesh")
local program = require("game.sim.gpu.program")

local MAX_KIND, LEVELS = 255, 3

-- The structs of the shaders.
local CASTE_STRIDE, COMMAND_STRIDE, POSE_STRIDE = 16, 20, 32
local POSE_LAYOUT = "f32x3 u8x4 i16x4 f16x4"

-- A range starts on a multiple of ALIGNMENT bytes, and is at most 65,535 work groups of 128 slots.
local ALIGNMENT, MAX_RANGE = 256, 1 << 22

---@class kessrel.Passes
---@field units kessrel.Units
---@field kinds integer[] caste c, from 0, has the buckets from c * LEVELS
---@field meshes table<integer, kessrel.PackedMesh[]> by kind and level
---@field buckets integer
---@field commandBytes integer from one range's draw commands to the next's
---@field range integer the most slots to a pass
---@field work table? the programs, and the buffers that pass between them
---@field art table? the meshes, as buffers
---@field commands string the draw commands of one range, with no instances yet
local Passes = {}
Passes.__index = Passes

local function ceiling(count, each) return -(-count // each) end

---@param units kessrel.Units
---@param kinds integer[]
---@param meshes table<integer, kessrel.PackedMesh[]>
---@return kessrel.Passes
function Passes.new(units, kinds, meshes)
  local buckets = #kinds * LEVELS
  return setmetatable({
    units = units, kinds = kinds, meshes = meshes, buckets = buckets,
    commandBytes = ceiling(buckets * COMMAND_STRIDE, ALIGNMENT) * ALIGNMENT,
  }, Passes)
end

---@param objects table?
local function closeAll(objects)
  for _, object in pairs(objects or {}) do object:close() end
end

---@param parts string[]
---@param stride integer
---@return kessrel.GpuBuffer
local function filled(parts, stride)
  local bytes = table.concat(parts)
  local made = gpu.buffer(nil, #bytes, stride)
  made:upload(bytes)
  return made
end

--- With 64 castes a slot has 192 bits in the rows, so nothing here outgrows the range's own units.
function Passes:createWork()
  local capacity = self.units.capacity
  local fitting = gpu.info().blockSize // ALIGNMENT * ALIGNMENT // K.UNIT_STRIDE
  local range = math.min(capacity, fitting, MAX_RANGE)
  local rowBytes = self.buckets * ceiling(range, 32) * 4
  self.range, self.work = range, {
    pick = program.embedded({ "crowd.comp" }),
    count = program.embedded({ "crowd_count.comp" }),
    pose = program.embedded({ "crowd_pose.comp" }),
    body = program.embedded({ "crowd.vert", "crowd.frag" }),
    shadow = program.embedded({ "shadow.vert", "plain.frag" }),
    buckets = gpu.buffer(nil, range * 4),
    rows = gpu.buffer(nil, rowBytes),
    before = gpu.buffer(nil, rowBytes),
    poses = gpu.buffer(nil, range * POSE_STRIDE, POSE_STRIDE),
    commands = gpu.buffer(nil, ceiling(capacity, range) * self.commandBytes, COMMAND_STRIDE),
  }
end

function Passes:createArt()
  local vertices, indices, commands, castes = {}, {}, {}, {}
  local vertexCount, indexCount = 0, 0
  for kind = 0, MAX_KIND do castes[kind + 1] = string.pack("<ffff", -1, 1, 1, 1) end
  for _, kind in ipairs(self.kinds) do
    local levels, reach = self.meshes[kind], 0.0
    for _, level in ipairs(levels) do reach = math.max(reach, level.reach) end
    castes[kind + 1] = string.pack("<ffff", #commands, levels[1].size, reach, levels[1].flank)
    for _, level in ipairs(levels) do
      local count = #level.indices // 4
      commands[#commands + 1] = string.pack("<I4I4I4I4I4", count, 0, indexCount, vertexCount, 0)
      vertices[#commands], indices[#commands] = level.vertices, level.indices
      vertexCount, indexCount = vertexCount + #level.vertices // mesh.STRIDE, indexCount + count
    end
  end
  self.commands, self.art = table.concat(commands), {
    vertices = filled(vertices, mesh.STRIDE),
    indices = filled(indices, 4),
    castes = filled(castes, CASTE_STRIDE),
  }
end

--- Makes whatever is missing, or went with its context.
---@return table work, table art
function Passes:ensure()
  if not (self.work and self.work.poses:valid()) then self:createWork() end
  if not (self.art and self.art.castes:valid()) then self:createArt() end
  return self.work, self.art
end

---@param kind integer
---@param levels kessrel.PackedMesh[]
function Passes:setMesh(kind, levels)
  closeAll(self.art)
  self.meshes[kind], self.art = levels, nil
end

--- What a camera and the options come to: the shaders' uniforms, and `shadows`.
---@class kessrel.CrowdView
---@field viewProjection number[]
---@field pixelsPerMetre number
---@field planes number[]
---@field levelPixels number[]
---@field light number[]
---@field shadowLength number
---@field shadows boolean

--- Leaves the poses of a range of slots in their buffer, and its draw commands from byte `at`.
---@param view kessrel.CrowdView
---@param first integer
---@param at integer
function Passes:sortRange(view, first, at)
  local work, castes = assert(self.work), self.art.castes
  local slots = math.min(self.range, self.units.capacity - first)
  local units = { self.units.ensure(), first * K.UNIT_STRIDE, slots * K.UNIT_STRIDE }
  local commands = { work.commands, at, #self.commands }
  work.rows:clear()
  work.commands:upload(self.commands, at)

  work.pick:run(slots, {
    slots = slots, viewProjection = view.viewProjection, pixelsPerMetre = view.pixelsPerMetre,
    planes = view.planes, levelPixels = view.levelPixels, shadowLength = view.shadowLength,
    Units = units, Castes = castes, Buckets = work.buckets, Rows = work.rows,
  })
  work.count:run({ 1, self.buckets },
    { slots = slots, Rows = work.rows, Before = work.before, Commands = commands })
  work.pose:run(slots, {
    slots = slots, viewProjection = view.viewProjection, pixelsPerMetre = view.pixelsPerMetre,
    Units = units, Castes = castes, Buckets = work.buckets, Rows = work.rows, Before = work.before,
    Commands = commands, Poses = work.poses,
  })
end

---@param view kessrel.CrowdView
function Passes:draw(view)
  local work, art = self:ensure()
  local uniforms = { viewProjection = view.viewProjection, light = view.light }
  local draw = {
    { art.vertices, mesh.LAYOUT }, { work.poses, POSE_LAYOUT, instanced = true },
    indices = art.indices, commands = work.commands, count = self.buckets,
  }
  for first = 0, self.units.capacity - 1, self.range do
    draw.offset, draw.pass = first // self.range * self.commandBytes, "solid"
    self:sortRange(view, first, draw.offset)
    program.draw(work.body, uniforms, draw)
    draw.pass = "glaze"
    if view.shadows then program.draw(work.shadow, uniforms, draw) end
  end
end

--- Reads the instance counts back from the draw commands.
---@return integer total, table<integer, integer[]> byKind
function Passes:counts()
  local commands, total, byKind = self:ensure().commands:download(), 0, {}
  for caste, kind in ipairs(self.kinds) do
    byKind[kind] = { 0, 0, 0 }
    for level = 1, LEVELS do
      local first = ((caste - 1) * LEVELS + level - 1) * COMMAND_STRIDE + 4
      for at = first, buffer.len(commands) - 1, self.commandBytes do
        local count = buffer.readu32(commands, at)
        byKind[kind][level], total = byKind[kind][level] + count, total + count
      end
    end
  end
  return total, byKind
end

function Passes:close()
  closeAll(self.work)
  closeAll(self.art)
end

return Passes
