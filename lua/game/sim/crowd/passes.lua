-- The crowd's work on the GPU: its buffers, the compute passes that cull the units and sort them by
-- mesh (shaders/crowd.glsl says how), and the indirect draws that follow.

local K = require("game.shared")
local buffer = require("game.sim.buffer")
local gpu = require("game.sim.gpu")
local mesh = require("game.sim.crowd.mesh")
local program = require("game.sim.gpu.program")

local MAX_KIND, LEVELS = 255, 3

-- The structs of the shaders.
local CASTE_STRIDE, COMMAND_STRIDE, POSE_STRIDE = 16, 20, 32
local COMMAND, POSE_LAYOUT = "<I4I4I4I4I4", "f32x3 u8x4 i16x4 f16x4"

-- A range starts on a multiple of ALIGNMENT bytes, and is at most 65,535 work groups of 128 slots.
local ALIGNMENT, MAX_RANGE = 256, 1 << 22

---@class kessrel.Passes
---@field units kessrel.Units
---@field kinds integer[]
---@field meshes table<integer, kessrel.PackedMesh[]> by kind and level
---@field buckets integer
---@field commandBytes integer from one range's draw commands to the next's
---@field range integer the most slots to a pass
---@field work table? the programs, and the buffers that pass between them
---@field art table? the meshes, as buffers
---@field commands table<boolean, string> a range's draw commands, empty, with shadows and without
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

---@param bucket integer from 1
---@return integer kind, integer level
function Passes:bucket(bucket)
  return self.kinds[(bucket - 1) % #self.kinds + 1], (bucket - 1) // #self.kinds + 1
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
    far = program.embedded({ "crowd_far.vert", "plain.frag" }),
    shadow = program.embedded({ "crowd_shadow.vert", "plain.frag" }),
    buckets = gpu.buffer(nil, range * 4),
    rows = gpu.buffer(nil, rowBytes),
    before = gpu.buffer(nil, rowBytes),
    poses = gpu.buffer(nil, range * POSE_STRIDE, POSE_STRIDE),
    commands = gpu.buffer(nil, ceiling(capacity, range) * self.commandBytes, COMMAND_STRIDE),
  }
end

function Passes:createArt()
  local castes = {}
  for kind = 0, MAX_KIND do castes[kind + 1] = string.pack("<ffff", -1, 1, 1, 1) end
  for index, kind in ipairs(self.kinds) do
    local near, middle, far = table.unpack(self.meshes[kind])
    local reach = math.max(near.reach, middle.reach, far.reach)
    castes[kind + 1] = string.pack("<ffff", index - 1, near.size, reach, near.flank)
  end

  local vertices, indices, shadowed, bare = {}, {}, {}, {}
  local firstVertex, firstIndex = 0, 0
  for bucket = 1, self.buckets do
    local kind, level = self:bucket(bucket)
    local packed = self.meshes[kind][level]
    vertices[bucket], indices[bucket] = packed.vertices, packed.indices
    if level == LEVELS then vertices[bucket], indices[bucket] = mesh.withShadow(packed) end
    local count, body = #indices[bucket] // 4, #packed.indices // 4
    shadowed[bucket] = string.pack(COMMAND, count, 0, firstIndex, firstVertex, 0)
    bare[bucket] = string.pack(COMMAND, body, 0, firstIndex + count - body, firstVertex, 0)
    firstVertex, firstIndex = firstVertex + #vertices[bucket] // mesh.STRIDE, firstIndex + count
  end
  self.commands = { [true] = table.concat(shadowed), [false] = table.concat(bare) }
  self.art = {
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
  local commands = { work.commands, at, self.buckets * COMMAND_STRIDE }
  work.rows:clear()
  work.commands:upload(self.commands[view.shadows], at)

  work.pick:run(slots, {
    slots = slots, viewProjection = view.viewProjection, pixelsPerMetre = view.pixelsPerMetre,
    planes = view.planes, levelPixels = view.levelPixels, shadowLength = view.shadowLength,
    casteCount = #self.kinds, Units = units, Castes = castes, Buckets = work.buckets,
    Rows = work.rows,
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
  local function draw(shader, pass, at, levels)
    program.draw(shader, uniforms, {
      { art.vertices, mesh.LAYOUT }, { work.poses, POSE_LAYOUT, instanced = true }, pass = pass,
      indices = art.indices, commands = work.commands, offset = at, count = levels * #self.kinds,
    })
  end
  for first = 0, self.units.capacity - 1, self.range do
    local at = first // self.range * self.commandBytes
    self:sortRange(view, first, at)
    draw(work.body, "solid", at, 2)
    if view.shadows then draw(work.shadow, "glaze", at, 2) end
    draw(work.far, "blended", at + 2 * #self.kinds * COMMAND_STRIDE, 1)
  end
end

--- Reads the instance counts back from the draw commands.
---@return integer total, table<integer, integer[]> byKind
function Passes:counts()
  local commands, total, byKind = self:ensure().commands:download(), 0, {}
  for bucket = 1, self.buckets do
    local kind, level = self:bucket(bucket)
    local count = 0
    for at = (bucket - 1) * COMMAND_STRIDE, buffer.len(commands) - 1, self.commandBytes do
      count = count + buffer.readu32(commands, at + 4)
    end
    byKind[kind] = byKind[kind] or {}
    byKind[kind][level], total = count, total + count
  end
  return total, byKind
end

function Passes:close()
  closeAll(self.work)
  closeAll(self.art)
end

return Passes
