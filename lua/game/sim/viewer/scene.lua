-- One picture of a battle, and the camera that takes it: the same for the window, a screenshot and
-- a film.

local Effects = require("game.sim.viewer.effects")
local Land = require("game.sim.viewer.land")
local camera = require("game.sim.camera")
local draw = require("game.sim.draw")
local dress = require("game.sim.viewer.dress")
local hud = require("game.sim.viewer.hud")
local plantWoods = require("game.sim.viewer.woods")
local view = require("game.sim.view")

local SUN = { -0.08, 0.66, -0.75 } -- behind the first side
local CHOSEN = 0xffe890

---@class kessrel.Scene
---@field battle kessrel.Battle
---@field camera kessrel.OrbitCamera
---@field models table<string, kessrel.Model>
---@field effects kessrel.Effects
---@field chosen kessrel.View 1 for each slot of a chosen group
---@field scenario? kessrel.Scenario the one that the rest was made for
---@field dress kessrel.Dress
---@field land? kessrel.Land
---@field woods kessrel.Crowd
---@field trees kessrel.Units
---@field planted? kessrel.GpuBuffer that the trees were uploaded to
local Scene = {}
Scene.__index = Scene

--- Takes in the whole field, from behind the first side.
function Scene:overlook()
  self.camera.yaw, self.camera.pitch = 0, 0.7
  self.camera:fit(self.battle.field.width, self.battle.field.depth)
end

--- Looks along the line from behind one flank, so that the near ranks have faces and the far ones
--- have numbers.
---@param self kessrel.Scene
local function frame(self)
  local west, east, south, north = math.huge, -math.huge, math.huge, -math.huge
  for _, regiment in ipairs(self.battle:regiments()) do
    west, east = math.min(west, regiment.x), math.max(east, regiment.x)
    south, north = math.min(south, regiment.z), math.max(north, regiment.z)
  end
  if west > east then return self:overlook() end
  local cam, span = self.camera, math.max(east - west, north - south)
  cam.x, cam.z = (west + east) / 2 - 0.17 * span, (south + north) / 2 + 0.06 * span
  cam.distance = 70 + 0.48 * span
end

--- Loading a save can change the scenario.
---@param self kessrel.Scene
local function refresh(self)
  local battle, cam = self.battle, self.camera
  cam.ground = battle.map
  if self.scenario == battle.scenario then return end
  self:close()
  cam.width, cam.depth = battle.field.width, battle.field.depth
  cam.farthest = 4 * math.max(cam.width, cam.depth)
  self.scenario, self.dress, self.planted = battle.scenario, dress.new(battle, self.models), nil
  self.woods, self.trees = plantWoods(battle.field)
  self.land = Land.new(battle)
end

---@param battle kessrel.Battle
---@param screen kessrel.Window|kessrel.Canvas
---@param models? table<string, kessrel.Model>
---@return kessrel.Scene
function Scene.new(battle, screen, models)
  local self = setmetatable({
    battle = battle, models = models or {}, effects = Effects.new(),
    camera = camera.new(screen, { y = 1, yaw = 1, pitch = 0.38, nearest = 8, light = SUN }),
    chosen = view.new("u8", battle.units.capacity),
  }, Scene)
  refresh(self)
  frame(self)
  return self
end

--- A ring under each unit of the chosen groups.
---@param self kessrel.Scene
---@param groups kessrel.Group[]
local function drawChoice(self, groups)
  if #groups == 0 then return end
  local unit = self.battle.unit
  view.fill(self.chosen, 0)
  for _, group in ipairs(groups) do
    view.copy(self.chosen, unit.state, group.first, group.first, group.count)
  end
  draw.circles(self.camera, { x = unit.x, z = unit.z, radius = self.dress.radius, thickness = 0.15,
    color = CHOSEN, mask = self.chosen })
end

---@class kessrel.Shot: kessrel.HudExtras
---@field detail number as for crowd:draw
---@field chosen? kessrel.Group[]

--- Draws the units as they were last uploaded, into the screen that it was made for.
---@param shot kessrel.Shot
function Scene:draw(shot)
  refresh(self)
  local battle, cam, tint = self.battle, self.camera, self.dress.tint
  local groups, chosen = battle:groups(), shot.chosen or {}
  if tint then
    for _, group in ipairs(groups) do
      view.fill(tint, self.dress.colors[battle.sides[group.side].number], group.first, group.count)
    end
  end
  if self.planted ~= self.trees.ensure() then self.trees.upload() end
  self.planted = self.trees.ensure()
  self.effects:list(self, groups, chosen)
  if self.land then self.land:list() end

  draw.ground(cam)
  if self.land then self.land:drawBelow(cam) end
  self.effects:drawBelow(cam)
  drawChoice(self, chosen)
  self.woods:draw(cam, { detail = shot.detail, ground = false }) -- they stand beyond the map
  self.dress.crowd:draw(cam, { detail = shot.detail, tint = tint })
  self.effects:drawAbove(cam)
  if self.land then self.land:drawAbove(cam) end
  hud.draw(self, shot)
end

function Scene:close()
  if self.dress then self.dress.crowd:close() end
  if self.woods then self.woods:close() end
end
Scene.__close = Scene.close

return Scene
