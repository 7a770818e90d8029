-- What the command shows of a battle: a window, a screenshot or the frames of a film.

local Rig = require("game.sim.viewer.rig")
local Scene = require("game.sim.viewer.scene")
local Window = require("game.sim.viewer.window")
local canvas = require("game.sim.gpu.canvas")
local gl = require("game.sim.gpu.native")

local WIDTH, HEIGHT = 1280, 720
local STILL_DETAIL = 3 -- nobody is waiting for the next frame

---@class kessrel.Commander what takes the player's orders and loads: a battle is one
---@field order fun(self: any, order: kessrel.Order)
---@field restore fun(self: any, text: string)

---@class kessrel.ViewerOptions
---@field width? integer
---@field height? integer
---@field commander? kessrel.Commander the battle, if absent
---@field step? fun(): boolean? one tick of a window's battle; false ends the run
---@field stop? fun(): boolean? asked once a frame, even while paused; true ends the run

local viewer = { MAX_SIZE = canvas.MAX_SIDE }

--- Whether a window can be opened, and if not why.
---@return boolean, string?
function viewer.hasDisplay()
  local ok, claimed, reason = pcall(function() return gl.claimWindow() end)
  return ok and claimed == true, ok and reason or not ok and claimed or nil
end

--- Shows the battle in a window until that is closed.
---@param battle kessrel.Battle
---@param options? kessrel.ViewerOptions
---@return "closed"|"interrupted"|"done"
function viewer.run(battle, options)
  options = options or {}
  local window <close> = Window.open(battle, options.width or WIDTH, options.height or HEIGHT,
    options.commander or battle --[[@as kessrel.Commander]])
  return window:loop(options.step or function() battle:step() end, options.stop)
end

---@class kessrel.Film
---@field battle kessrel.Battle
---@field rig kessrel.Rig one for all its frames
---@field scene kessrel.Scene
---@field canvas kessrel.Canvas
local Film = {}
Film.__index = Film

--- Writes the battle as it stands, as a PNG.
---@param path string
function Film:write(path)
  self.battle.units.upload()
  self.scene:draw(self.canvas, { rig = self.rig, detail = STILL_DETAIL })
  self.canvas:save(path)
end

function Film:__close()
  self.scene:close()
  self.canvas:close()
end

--- Keeps what drawing needs from one picture to the next. It needs no display.
---@param battle kessrel.Battle
---@param options? kessrel.ViewerOptions
---@return kessrel.Film
function viewer.film(battle, options)
  options = options or {}
  return setmetatable({
    battle = battle, rig = Rig.new(battle), scene = Scene.new(battle),
    canvas = canvas.new(options.width or WIDTH, options.height or HEIGHT, true),
  }, Film)
end

---@param battle kessrel.Battle
---@param path string
---@param options? kessrel.ViewerOptions
function viewer.screenshot(battle, path, options)
  local film <close> = viewer.film(battle, options)
  film:write(path)
end

return viewer
