-- What the command shows of a battle: a window, a screenshot or the frames of a film. The viewer
-- uses only public modules, so a game can copy any part of it.

local Scene = require("game.sim.viewer.scene")
local Session = require("game.sim.viewer.session")
local gpu = require("game.sim.gpu")
local window = require("game.sim.window")

local WIDTH, HEIGHT = 1280, 720
local STILL = { detail = 3 } -- nobody is waiting for the next frame

---@class kessrel.Commander what takes the player's orders and loads: a battle is one
---@field order fun(self: any, order: kessrel.Order)
---@field restore fun(self: any, text: string)

---@class kessrel.ViewerOptions
---@field width? integer
---@field height? integer
---@field models? table<string, kessrel.Model> by the name of a caste
---@field commander? kessrel.Commander the battle, if absent
---@field step? fun(): boolean? one tick of a window's battle; false ends the run
---@field stop? fun(): boolean? asked once a frame, even while paused; true ends the run

local viewer = {}

--- Shows the battle in a window until that is closed.
---@param battle kessrel.Battle
---@param options? kessrel.ViewerOptions
---@return "closed"|"interrupted"|"done"
function viewer.run(battle, options)
  options = options or {}
  local w <close> = window.open({ width = options.width or WIDTH, height = options.height or HEIGHT,
    rate = battle.RATE })
  local scene <close> = Scene.new(battle, w, options.models)
  return Session.new(w, scene, options):run()
end

---@class kessrel.Film
---@field scene kessrel.Scene
---@field canvas kessrel.Canvas
local Film = {}
Film.__index = Film

--- Writes the battle as it stands, as a PNG.
---@param path string
function Film:write(path)
  self.scene.battle.units.upload()
  self.canvas:render(function() self.scene:draw(STILL) end)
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
  local canvas = gpu.canvas(options.width or WIDTH, options.height or HEIGHT, true)
  return setmetatable({ scene = Scene.new(battle, canvas, options.models), canvas = canvas }, Film)
end

---@param battle kessrel.Battle
---@param path string
---@param options? kessrel.ViewerOptions
function viewer.screenshot(battle, path, options)
  local film <close> = viewer.film(battle, options)
  film:write(path)
end

return viewer
