-- One picture of a battle, drawn into a canvas: the same for the window, a screenshot and a film.

local Batch = require("game.sim.viewer.batch")
local Battle = require("game.sim.battle")
local camera = require("game.sim.crowd.camera")
local crowd = require("game.sim.crowd")
local effects = require("game.sim.viewer.effects")
local hud = require("game.sim.viewer.hud")
local plantWoods = require("game.sim.viewer.woods")
local program = require("game.sim.gpu.program")
local shapes = require("game.sim.crowd.shapes")

---@class kessrel.Scene
---@field battle kessrel.Battle
---@field field {width: number, depth: number} the one that the woods stand round
---@field parts table<string, any> all that must be closed
local Scene = {}
Scene.__index = Scene

--- A new caste is drawn as the built-in one that it is like.
---@param battle kessrel.Battle
---@return kessrel.Crowd
local function dress(battle)
  local army = crowd.new(battle.units)
  for _, caste in ipairs(battle.castes) do
    local model = battle.castes[battle.scenario.castes[caste.name].like or false]
    if model then army:setMesh(caste.kind, table.unpack(shapes(model.kind))) end
  end
  return army
end

---@param battle kessrel.Battle
---@return kessrel.Scene
function Scene.new(battle)
  return setmetatable({
    battle = battle,
    parts = {
      ground = program.embedded({ "ground.vert", "ground.frag" }),
      mark = program.embedded({ "mark.vert", "mark.frag" }),
      sprite = program.embedded({ "sprite.vert", "sprite.frag" }),
      hud = program.embedded({ "hud.vert", "plain.frag" }),
      army = dress(battle),
      marks = Batch.new(effects.STRIDE),
      sprites = Batch.new(effects.STRIDE),
      text = Batch.new(hud.STRIDE),
    },
  }, Scene)
end

--- Loading a save can change the field.
---@param self kessrel.Scene
local function ensureWoods(self)
  local parts = self.parts
  if self.field == self.battle.field and parts.trees:valid() then return end
  if parts.woods then parts.woods:close() end
  local woods, trees = plantWoods(self.battle.field)
  self.field, parts.woods, parts.trees = self.battle.field, woods, trees.ensure()
end

local function drawEffects(shader, uniforms, batch, records, pass, pieces)
  if #records == 0 then return end
  program.draw(shader, uniforms, { { batch:fill(records), effects.LAYOUT, instanced = true },
    pass = pass, count = 6 * pieces, instances = #records })
end

---@class kessrel.Shot: kessrel.HudExtras
---@field rig kessrel.Rig
---@field detail number as for crowd:draw
---@field chosen? integer a regiment's id

--- Draws the units as they were last uploaded.
---@param canvas kessrel.Canvas
---@param shot kessrel.Shot
function Scene:draw(canvas, shot)
  ensureWoods(self)
  local battle, parts, width, height = self.battle, self.parts, canvas.width, canvas.height
  local view, lens = shot.rig:camera(), shot.rig:lens(width, height)
  local matrix, options = camera.matrix(view, width / height), { detail = shot.detail }
  local marks, sprites = effects.list(battle, shot.chosen)

  canvas:render(function()
    program.draw(parts.ground, {
      eye = lens.eye, forward = lens.forward, right = lens.right, up = lens.up,
      pixelAngle = lens.pixelAngle, halfField = { battle.field.width / 2, battle.field.depth / 2 },
    }, { pass = "backdrop", count = 3 })
    drawEffects(parts.mark, { viewProjection = matrix }, parts.marks, marks, "overlay", 1)
    parts.woods:draw(view, options)
    parts.army:draw(view, options)
    drawEffects(parts.sprite, {
      viewProjection = matrix, eye = lens.eye, right = camera.direction(lens.right),
      pixelAngle = lens.pixelAngle, time = battle.tick / Battle.RATE % 3600,
    }, parts.sprites, sprites, "glaze", effects.SPRITE_PIECES)

    local text = parts.text:fill(hud.layOut(battle, width, height, shot))
    program.draw(parts.hud, { viewport = { width, height } },
      { { text, hud.LAYOUT }, pass = "overlay", count = parts.text.count })
  end)
end

function Scene:close()
  for _, part in pairs(self.parts) do part:close() end
end
Scene.__close = Scene.close

return Scene
