-- Draws a unit table from its GPU buffer, with no work per unit on the CPU. This file checks what a
-- script passes; crowd/passes.lua does the drawing.

require("game.sim.core") -- first, so that another Lua version is told why it fails

local Passes = require("game.sim.crowd.passes")
local camera = require("game.sim.crowd.camera")
local check = require("game.sim.gpu.check")
local clips = require("game.sim.crowd.clips")
local gl = require("game.sim.gpu.native")
local ground = require("game.sim.gpu.ground")
local mesh = require("game.sim.crowd.mesh")
local shape = require("game.sim.model.shape")
local shapes = require("game.sim.crowd.shapes")

-- The least size on screen of a unit that gets its near mesh, and its middle one.
local NEAR_PIXELS, MIDDLE_PIXELS = 48, 14

local LIGHT = { -0.08, 0.66, -0.75 }
local OPTIONS = { light = true, shadows = true, detail = true, tint = true, scale = true,
  ground = true }
local NO_OPTIONS = {}

---@class kessrel.CrowdOptions
---@field light? number[] towards the sun, which is above the horizon
---@field shadows? boolean true if absent
---@field detail? number above 1, the finer meshes are kept to a greater distance
---@field tint? kessrel.View a u32 for each slot: 0xRRGGBB multiplies its colours, and 0 is none
---@field scale? kessrel.View an f32 for each slot, which multiplies its size
---@field ground? kessrel.Map|false that the shadows fall on, or none; the camera's if absent

---@class kessrel.Crowd
---@field package passes kessrel.Passes? nil once it is closed
local Crowd = {}
Crowd.__index = Crowd
Crowd.__name = "game.sim.crowd"

---@param self any
---@param call string
local function checkSelf(self, call)
  if getmetatable(self) ~= Crowd then check.refuse(call .. ": self", "a crowd", self) end
end

---@param self kessrel.Crowd
---@param call string
---@return kessrel.Passes
local function passesOf(self, call)
  checkSelf(self, call)
  return self.passes or error(call .. ": the crowd is closed", check.caller())
end

---@param path string
---@param value any
---@param element string
---@param capacity integer
---@return kessrel.View?
local function checkColumn(path, value, element, capacity)
  local found = gl.viewType(value)
  if value == nil or found == element and #value >= capacity then return value end
  local rule = ("a view of %s with an element for each of the %d slots"):format(element, capacity)
  if not found then check.refuse(path, rule, value) end
  error(("%s must be %s, got %d of %s"):format(path, rule, #value, found), check.caller())
end

---@param options any
---@param given any the camera, which may have a light and a ground of its own
---@param view kessrel.CrowdView takes what they come to
---@param capacity integer
local function checkOptions(options, given, view, capacity)
  check.keys("crowd:draw: options", options, OPTIONS)
  local light, detail, shadows = options.light, options.detail, options.shadows
  local map = options.ground
  if type(given) == "table" and type(given.matrix) == "function" then
    if light == nil then light = given.light end
    if map == nil then map = given.ground end
  end
  view.ground = map and ground.check("crowd:draw: ground", map) or nil
  light = camera.direction(
    check.numbers("crowd:draw: light", light == nil and LIGHT or light, 3, -1e9, 1e9, view.light))
  if not light or light[2] < 0.1 then
    error("crowd:draw: light must point at least 6 degrees above the horizon", check.caller())
  end
  detail = detail == nil and 1 or check.number("crowd:draw: detail", detail, 1e-3, 1e3)
  if shadows ~= nil and type(shadows) ~= "boolean" then
    check.refuse("crowd:draw: shadows", "a boolean", shadows)
  end
  view.levelPixels[1], view.levelPixels[2] = NEAR_PIXELS / detail, MIDDLE_PIXELS / detail
  view.shadows = shadows ~= false
  view.shadowLength = view.shadows and math.sqrt(math.abs(1 - light[2] ^ 2)) / light[2] or 0
  view.tint = checkColumn("crowd:draw: tint", options.tint, "u32", capacity)
  view.scale = checkColumn("crowd:draw: scale", options.scale, "f32", capacity)
end

--- Draws what was last uploaded into the bound framebuffer, which should have a depth buffer.
---@param given kessrel.Camera|kessrel.OrbitCamera
---@param options? kessrel.CrowdOptions
function Crowd:draw(given, options)
  local passes = passesOf(self, "crowd:draw")
  local view = passes.view
  if options == nil then options = NO_OPTIONS end
  checkOptions(options, given, view, passes.units.capacity)
  local width, height = gl.viewport()
  if not width then
    error("crowd:draw: no framebuffer is bound; draw inside gpu.canvas(...):render", check.caller())
  end
  local matrix = camera.matrix(given, math.max(width, 1) / math.max(height, 1), view.matrix)
  camera.planes(matrix, view.planes)
  view.pixelsPerMetre = camera.pixelsPerMetre(matrix, height)
  passes:draw()
end

--- How many units the last draw drew, and by kind how many at each level: near, middle and far.
--- It waits for the GPU, which `draw` never does.
---@return integer total, table<integer, integer[]> byKind
function Crowd:counts() return passesOf(self, "crowd:counts"):counts() end

---@param self kessrel.Crowd
---@param call string
---@param kind any
---@return kessrel.Passes, kessrel.Look
local function lookOf(self, call, kind)
  local passes = passesOf(self, call)
  local look = passes.looks[kind]
  if not look then check.refuse(call .. ": kind", "the kind of one of the table's castes", kind) end
  return passes, look
end

--- Replaces a caste's shape, and forgets its clips. A level that is left out uses the one before
--- it. A model has its own levels.
---@param kind integer
---@param near kessrel.Mesh|kessrel.Model
---@param middle? kessrel.Mesh
---@param far? kessrel.Mesh
function Crowd:setMesh(kind, near, middle, far)
  local passes, model = lookOf(self, "crowd:setMesh", kind), shape.of(near)
  if model and middle == nil and far == nil then
    return passes:setLook(kind, { model = model, clips = clips.pack(model, {}) })
  elseif model or shape.of(middle) or shape.of(far) then
    error("crowd:setMesh: a model has its own levels of detail, so give it alone", check.caller())
  end
  local levels = { mesh.pack("crowd:setMesh: mesh", near) }
  levels[2] = middle == nil and levels[1] or mesh.pack("crowd:setMesh: middle", middle)
  levels[3] = far == nil and levels[2] or mesh.pack("crowd:setMesh: far", far)
  passes:setLook(kind, { levels = levels })
end

--- Says which of its model's clips a caste plays in each state. It replaces the last call's.
---@param kind integer
---@param byState table<integer, string|kessrel.ClipChoice>
function Crowd:setClips(kind, byState)
  local passes, look = lookOf(self, "crowd:setClips", kind)
  if not look.model then
    error(("crowd:setClips: kind %d has no model: give it one with setMesh first"):format(kind),
      check.caller())
  end
  passes:setLook(kind, { model = look.model, clips = clips.pack(look.model, byState) })
end

--- Frees its video memory now. The table's buffer stays. Safe to repeat.
function Crowd:close()
  checkSelf(self, "crowd:close")
  if self.passes then self.passes:close() end
  self.passes = nil
end
Crowd.__close = Crowd.close

---@type table<integer, kessrel.PackedMesh[]>
local packedShapes = {}

---@param kind integer
---@return kessrel.PackedMesh[]
local function shapeOf(kind)
  if not packedShapes[kind] then
    local levels = {}
    for level, made in ipairs(shapes(kind)) do levels[level] = mesh.pack("shape", made) end
    packedShapes[kind] = levels
  end
  return packedShapes[kind]
end

local function copied(value)
  if type(value) ~= "table" then return value end
  local copy = {}
  for key, item in pairs(value) do copy[key] = copied(item) end
  return copy
end

---@class kessrel.crowd
local crowd = {}

--- The meshes that a kind starts with, as new tables that a script may change and give to setMesh.
---@param kind integer
---@return kessrel.Mesh near, kessrel.Mesh middle, kessrel.Mesh far
function crowd.shape(kind)
  local levels = copied(shapes(check.integer("crowd.shape: kind", kind, 1, 255)))
  return levels[1], levels[2], levels[3]
end

--- A crowd for a unit table. It first touches the GPU when it draws.
---@param units kessrel.Units
---@return kessrel.Crowd
function crowd.new(units)
  if type(units) ~= "table" or not (units.castes and units.ensure) then
    check.refuse("crowd.new: units", "a unit table", units)
  end
  local kinds, looks = {}, {}
  for index, caste in ipairs(units.castes) do
    kinds[index], looks[caste.kind] = caste.kind, { levels = shapeOf(caste.kind) }
  end
  return setmetatable({ passes = Passes.new(units, kinds, looks) }, Crowd)
end

return crowd
