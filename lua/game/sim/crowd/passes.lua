-- The crowd's work on the GPU: the compute passes that cull the units and sort them by mesh
-- (shaders/crowd.glsl says how), and the indirect draws that follow. Every table that a frame needs
-- is kept, so that it makes no garbage.

local Art = require("game.sim.crowd.art")
local K = require("game.shared")
local buffer = require("game.sim.buffer")
local gpu = require("game.sim.gpu")
local ground = require("game.sim.gpu.ground")
local mesh = require("game.sim.crowd.mesh")
local program = require("game.sim.gpu.program")
local shape = require("game.sim.model.shape")

local LEVELS = 3

-- The structs of the shaders.
local COMMAND_STRIDE, POSE_STRIDE = 20, 32
local MESH_POSE, MODEL_POSE = "f32x3 u8x4 i16x4 f16x2 f16x2", "f32x3 u8x4 i16x4 f32x1 f16x2"

-- A range starts on a multiple of ALIGNMENT bytes, and is at most 65,535 work groups of 128 slots.
local ALIGNMENT, MAX_RANGE = 256, 1 << 22

-- Each draw of a batch: its shaders, its first level and how many, and how it blends.
local BODY = { "crowd.vert", "crowd.frag", level = 0, levels = 2, pass = "solid" }
local SHADOW = { "crowd_shadow.vert", "plain.frag", level = 0, levels = 2, pass = "glaze" }
local FAR = { "crowd_far.vert", "plain.frag", level = 2, levels = 1, pass = "blended" }

--- What a camera and the options come to.
---@class kessrel.CrowdView
---@field matrix number[]
---@field pixelsPerMetre number
---@field planes number[]
---@field levelPixels number[]
---@field light number[]
---@field shadowLength number
---@field shadows boolean
---@field tint? kessrel.View
---@field scale? kessrel.View
---@field ground? kessrel.Map

---@class kessrel.Passes
---@field units kessrel.Units
---@field kinds integer[]
---@field looks table<integer, kessrel.Look> by kind
---@field view kessrel.CrowdView the caller fills it before each draw
---@field buckets integer
---@field commandBytes integer from one range's draw commands to the next's
---@field range integer the most slots to a pass
---@field work table? the programs, and the buffers that pass between them
---@field art kessrel.Art?
---@field drawn table? the buckets of the last draw
---@field inputs table<string, table> of each program
local Passes = {}
Passes.__index = Passes

local function ceiling(count, each) return -(-count // each) end

---@param units kessrel.Units
---@param kinds integer[]
---@param looks table<integer, kessrel.Look>
---@return kessrel.Passes
function Passes.new(units, kinds, looks)
  local buckets = #kinds * LEVELS
  local view = { matrix = {}, planes = {}, levelPixels = {}, light = {} }
  local slots, commands, scales = {}, {}, {}
  return setmetatable({
    units = units, kinds = kinds, looks = looks, buckets = buckets, view = view,
    commandBytes = ceiling(buckets * COMMAND_STRIDE, ALIGNMENT) * ALIGNMENT,
    inputs = {
      pick = { viewProjection = view.matrix, planes = view.planes, levelPixels = view.levelPixels,
        Units = slots, Scales = scales, Tints = {} },
      count = { Commands = commands }, countGroups = { 1, buckets },
      pose = { viewProjection = view.matrix, Units = slots, Scales = scales, Commands = commands },
      uniforms = { viewProjection = view.matrix, light = view.light }, heights = {},
      draw = { { instanced = true }, {} },
    },
  }, Passes)
end

--- With 64 castes a slot has 192 bits in the rows, so nothing here outgrows the range's own units.
function Passes:createWork()
  local capacity = self.units.capacity
  local fitting = gpu.info().blockSize // K.UNIT_STRIDE // ALIGNMENT * ALIGNMENT
  local range = math.min(capacity, fitting, MAX_RANGE)
  local rowBytes = self.buckets * ceiling(range, 32) * 4
  local work = {
    pick = program.embedded({ "crowd.comp" }),
    count = program.embedded({ "crowd_count.comp" }),
    pose = program.embedded({ "crowd_pose.comp" }),
    buckets = gpu.buffer(nil, range * 4),
    rows = gpu.buffer(nil, rowBytes),
    before = gpu.buffer(nil, rowBytes),
    poses = gpu.buffer(nil, range * POSE_STRIDE, POSE_STRIDE),
    commands = gpu.buffer(nil, ceiling(capacity, range) * self.commandBytes, COMMAND_STRIDE),
  }
  local pick, count, pose = self.inputs.pick, self.inputs.count, self.inputs.pose
  pick.Rows, count.Rows, pose.Rows = work.rows, work.rows, work.rows
  pick.Buckets, pose.Buckets = work.buckets, work.buckets
  count.Before, pose.Before, pose.Poses = work.before, work.before, work.poses
  self.range, self.work = range, work
end

--- Makes whatever is missing, or went with its context.
---@return table work, kessrel.Art art
function Passes:ensure()
  if not (self.work and self.work.poses:valid()) then self:createWork() end
  if not (self.art and self.art.castes:valid()) then self.art = Art.new(self.kinds, self.looks) end
  return self.work, self.art
end

---@param kind integer
---@param look kessrel.Look
function Passes:setLook(kind, look)
  if self.art then self.art:close() end
  self.looks[kind], self.art = look, nil
end

--- Sends up the view's "tint" or "scale", if it has one.
---@param name string
function Passes:uploadColumn(name)
  local work, column = assert(self.work), self.view[name]
  if not column then return end
  if not work[name] or work[name].size < 4 * #column then
    if work[name] then work[name]:close() end
    work[name] = gpu.buffer(nil, 4 * #column)
  end
  work[name]:upload(column)
end

local function setRange(range, object, first, count, stride)
  range[1], range[2], range[3] = object, first * stride, count * stride
end

--- Leaves the poses of a range of slots in their buffer, and its draw commands from byte `at`.
---@param first integer
---@param at integer
function Passes:sortRange(first, at)
  local work, art, view = assert(self.work), assert(self.art), self.view
  local pick, count, pose = self.inputs.pick, self.inputs.count, self.inputs.pose
  local slots, units = math.min(self.range, self.units.capacity - first), self.units.ensure()
  setRange(pick.Units, units, first, slots, K.UNIT_STRIDE)
  -- A block that is not read still needs a buffer.
  setRange(pick.Tints, view.tint and work.tint or units, first, slots, 4)
  setRange(pick.Scales, view.scale and work.scale or units, first, slots, 4)
  setRange(pose.Commands, work.commands, at, self.buckets * COMMAND_STRIDE, 1)
  work.rows:clear()
  work.commands:upload(art.commands[view.shadows], at)

  pick.slots, count.slots, pose.slots = slots, slots, slots
  pick.Castes, pick.meshCount, pick.pixelsPerMetre = art.castes, art.meshCount, view.pixelsPerMetre
  pose.Castes, pose.meshCount, pose.pixelsPerMetre = art.castes, art.meshCount, view.pixelsPerMetre
  pick.tinted, pick.scaled, pose.scaled = view.tint ~= nil, view.scale ~= nil, view.scale ~= nil
  pick.shadowLength = view.shadowLength
  work.pick:run(slots, pick)
  work.count:run(self.inputs.countGroups, count)
  work.pose:run(slots, pose)
end

--- The program for one of a batch's draws, with only the switches that it needs. It is compiled at
--- first use, so that a crowd of plain meshes on level ground pays for nothing else.
---@param step table BODY, SHADOW or FAR
---@param batch kessrel.Batch
---@return kessrel.Program
function Passes:programFor(step, batch)
  local work, view = assert(self.work), self.view
  local extra = step == BODY and (batch.image and "TEXTURED" or "")
    or view.ground and view.shadows and "GROUND" or ""
  local kind = batch.model and "MODEL " or ""
  local key = step[1] .. kind .. extra -- short enough to be interned
  work[key] = work[key] or program.embedded({ step[1], step[2] }, kind .. extra)
  return work[key]
end

---@param step table
---@param at integer the range's first draw command, in bytes
function Passes:drawBatches(step, at)
  local work, uniforms, draw = assert(self.work), self.inputs.uniforms, self.inputs.draw
  local heights = self.inputs.heights
  uniforms.heights = step ~= BODY and heights.heights or nil
  uniforms.cells = step ~= BODY and heights.cells or nil
  draw[1][1], draw.commands, draw.pass = work.poses, work.commands, step.pass
  for _, batch in ipairs(self.art.batches) do
    local model = batch.model
    uniforms.skeleton, uniforms.image = batch.skeleton, step == BODY and batch.image or nil
    uniforms.fit, uniforms.lastTexel = model and model.matrix, model and model.lastTexel
    draw[1][2] = model and MODEL_POSE or MESH_POSE
    draw[2][1], draw[2][2] = batch.vertices, model and shape.LAYOUT or mesh.LAYOUT
    draw.indices, draw.count = batch.indices, step.levels * batch.castes
    draw.offset = at + (batch.first + step.level * batch.castes) * COMMAND_STRIDE
    program.draw(self:programFor(step, batch), uniforms, draw)
  end
end

function Passes:draw()
  local view = self.view
  self.drawn = select(2, self:ensure()).buckets
  self:uploadColumn("tint")
  self:uploadColumn("scale")
  if view.ground and view.shadows then ground.set(self.inputs.heights, view.ground) end
  for first = 0, self.units.capacity - 1, self.range do
    local at = first // self.range * self.commandBytes
    self:sortRange(first, at)
    self:drawBatches(BODY, at)
    if view.shadows then self:drawBatches(SHADOW, at) end
    self:drawBatches(FAR, at)
  end
  view.tint, view.scale, view.ground = nil, nil, nil
end

--- Reads the instance counts back from the draw commands.
---@return integer total, table<integer, integer[]> byKind
function Passes:counts()
  local work, art = self:ensure()
  local commands, total, byKind = work.commands:download(), 0, {}
  for index, bucket in ipairs(self.drawn or art.buckets) do
    local count = 0
    for at = (index - 1) * COMMAND_STRIDE, buffer.len(commands) - 1, self.commandBytes do
      count = count + buffer.readu32(commands, at + 4)
    end
    byKind[bucket.kind] = byKind[bucket.kind] or {}
    byKind[bucket.kind][bucket.level], total = count, total + count
  end
  return total, byKind
end

function Passes:close()
  for _, object in pairs(self.work or {}) do object:close() end
  if self.art then self.art:close() end
end

return Passes
