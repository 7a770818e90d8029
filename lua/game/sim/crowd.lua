-- Draws a unit table from its GPU buffer, with no work per unit on the CPU. This file checks what a
-- script passes; crowd/passes.lua does the drawing.

require("game.sim.core") -- first, so that another Lua version is told why it fails

local Passes = require("game.sim.crowd.passes")
local camera = require("game.sim.crowd.camera")
local check = require("game.sim.gpu.check")
local gl = require("game.sim.gpu.native")
local mesh = require("game.sim.crowd.mesh")
local shapes = require("game.sim.crowd.shapes")

-- The least size on screen of a unit that gets its near mesh, and its middle one.
local NEAR_PIXELS, MIDDLE_PIXELS = 48, 14

local LIGHT = { -0.08, 0.66, -0.75 }
local OPTIONS = { light = true, shadows = true, detail = true }

---@class kessrel.CrowdOptions
---@field light? number[] towards the sun, which is above the horizon
---@field shadows? boolean true if absent
---@field detail? number above 1, the finer meshes are kept to a greater distance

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

---@param options any
---@return number[] light, number detail, boolean shadows
local function checkOptions(options)
  check.keys("crowd:draw: options", options, OPTIONS)
  local light, detail, shadows = options.light, options.detail, options.shadows
  light = camera.direction(light == nil and LIGHT
    or check.numbers("crowd:draw: light", light, 3, -1e9, 1e9))
  if not light or light[2] < 0.1 then
    error("crowd:draw: light must point at least 6 degrees above the horizon", check.caller())
  end
  detail = detail == nil and 1 or check.number("crowd:draw: detail", detail, 1e-3, 1e3)
  if shadows ~= nil and type(shadows) ~= "boolean" then
    check.refuse("crowd:draw: shadows", "a boolean", shadows)
  end
  return light, detail, shadows ~= false
end

--- Draws what was last uploaded into the bound framebuffer, which should have a depth buffer.
---@param given kessrel.Camera
---@param options? kessrel.CrowdOptions
function Crowd:draw(given, options)
  local passes = passesOf(self, "crowd:draw")
  local light, detail, shadows = checkOptions(options == nil and {} or options)
  local width, height = gl.viewport()
  if not width then
    error("crowd:draw: no framebuffer is bound; draw inside gpu.canvas(...):render", check.caller())
  end
  local matrix = camera.matrix(given, math.max(width, 1) / math.max(height, 1))
  passes:draw({
    viewProjection = matrix,
    pixelsPerMetre = camera.pixelsPerMetre(matrix, height),
    planes = camera.planes(matrix),
    levelPixels = { NEAR_PIXELS / detail, MIDDLE_PIXELS / detail },
    light = light,
    shadowLength = shadows and math.sqrt(math.abs(1 - light[2] ^ 2)) / light[2] or 0,
    shadows = shadows,
  })
end

--- How many units the last draw drew, and by kind how many at each level: near, middle and far.
--- It waits for the GPU, which `draw` never does.
---@return integer total, table<integer, integer[]> byKind
function Crowd:counts() return passesOf(self, "crowd:counts"):counts() end

--- Replaces a caste's shape. A level that is left out uses the one before it.
---@param kind integer
---@param near kessrel.Mesh
---@param middle? kessrel.Mesh
---@param far? kessrel.Mesh
function Crowd:setMesh(kind, near, middle, far)
  local passes = passesOf(self, "crowd:setMesh")
  if not passes.meshes[kind] then
    check.refuse("crowd:setMesh: kind", "the kind of one of the table's castes", kind)
  end
  local levels = { mesh.pack("crowd:setMesh: mesh", near) }
  levels[2] = middle == nil and levels[1] or mesh.pack("crowd:setMesh: middle", middle)
  levels[3] = far == nil and levels[2] or mesh.pack("crowd:setMesh: far", far)
  passes:setMesh(kind, levels)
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
    for level, shape in ipairs(shapes(kind)) do levels[level] = mesh.pack("shape", shape) end
    packedShapes[kind] = levels
  end
  return packedShapes[kind]
end

---@class kessrel.crowd
local crowd = {}

--- A crowd for a unit table. It first touches the GPU when it draws.
---@param units kessrel.Units
---@return kessrel.Crowd
function crowd.new(units)
  if type(units) ~= "table" or not (units.castes and units.ensure) then
    check.refuse("crowd.new: units", "a unit table", units)
  end
  local kinds, meshes = {}, {}
  for index, caste in ipairs(units.castes) do
    kinds[index], meshes[caste.kind] = caste.kind, shapeOf(caste.kind)
  end
  return setmetatable({ passes = Passes.new(units, kinds, meshes) }, Crowd)
end

return crowd
