-- The viewer's window and its frame: take input, step the battle, upload, draw.

local Battle = require("game.sim.battle")
local Pace = require("game.sim.viewer.pace")
local Rig = require("game.sim.viewer.rig")
local Scene = require("game.sim.viewer.scene")
local canvas = require("game.sim.gpu.canvas")
local controls = require("game.sim.viewer.controls")
local gl = require("game.sim.gpu.native")
local gpu = require("game.sim.gpu")
local now = require("game.sim.clock").now

local SHORTEST_FRAME, IDLE_FRAME, NOTE_TIME = 1 / 125, 1 / 20, 4 -- seconds

---@class kessrel.Window
---@field battle kessrel.Battle
---@field commander kessrel.Commander
---@field scene kessrel.Scene
---@field canvas? kessrel.Canvas
---@field software boolean the renderer is no graphics card
---@field rig kessrel.Rig
---@field pace kessrel.Pace
---@field width integer as it last was when it was not minimised
---@field height integer
---@field pointer {x: number, y: number}
---@field down table<string, table> the keys and buttons that are down, with their press events
---@field chosen? integer a regiment's id
---@field help boolean
---@field times table<string, number> seconds, smoothed
---@field note? string
---@field noteEnd number
---@field title? string
---@field ending? string
local Window = {}
Window.__index = Window

--- Shows a line for a few seconds.
---@param text string
function Window:say(text) self.note, self.noteEnd = text:sub(1, 200), now() + NOTE_TIME end

---@return number
function Window:aspect() return self.width / self.height end

---@param name string
---@param seconds number
function Window:record(name, seconds)
  -- A frame in which the driver compiled its shaders must not linger in the figure.
  self.times[name] = 0.8 * math.min(self.times[name] or seconds, 2 * seconds) + 0.2 * seconds
end

--- What the player should know now: the latest note, or else the state of play.
---@return string
function Window:status()
  if now() < self.noteEnd then return self.note or "" end
  for _, regiment in ipairs(self.chosen and self.battle:groups() or {}) do
    if regiment.id == self.chosen then
      return ("regiment %d: %d men, morale %.0f%%, %s"):format(regiment.id, regiment.alive,
        100 * regiment.morale, regiment.routing and "routing" or regiment.order)
    end
  end
  return "H lists the keys"
end

---@return kessrel.HudRow[]
function Window:timeRows()
  local rows = { { "speed", self.pace.paused and "paused" or ("x%g"):format(self.pace:speed()) } }
  for _, name in ipairs({ "step", "upload", "draw" }) do
    rows[#rows + 1] = { name, ("%.2f ms"):format(1000 * (self.times[name] or 0)) }
  end
  return rows
end

function Window:retitle()
  local title = ("Kessrel: %s%s%s"):format(self.battle.name, self.pace.paused and ", paused" or "",
    self.chosen and (", regiment %d"):format(self.chosen) or "")
  if title ~= self.title then gl.setTitle(title) end
  self.title = title
end

function Window:draw()
  local width = math.min(self.width, canvas.MAX_SIDE)
  local height = math.min(self.height, canvas.MAX_SIDE)
  if not (self.canvas and self.canvas.width == width and self.canvas.height == height) then
    if self.canvas then self.canvas:close() end
    self.canvas = canvas.new(width, height, not self.software)
  end

  local start = now()
  self.battle.units.upload()
  local uploaded = now()
  self.scene:draw(self.canvas, {
    rig = self.rig, detail = self.software and 1 or 4, chosen = self.chosen,
    times = self:timeRows(), note = self:status(), keys = self.help and controls.HELP or nil,
  })
  canvas.show(self.canvas)
  gl.finish() -- or the time would be that of queueing the work, not of doing it
  self:record("upload", uploaded - start)
  self:record("draw", now() - uploaded)
  gl.swap()
end

--- Runs frames until the player, `step` or `stop` ends it, and says which.
---@param step fun(): boolean?
---@param stop? fun(): boolean?
---@return string
function Window:loop(step, stop)
  local last, visible = now(), true
  while true do
    local shortest = visible and SHORTEST_FRAME or IDLE_FRAME
    local events, x, y, width, height, ending =
      gl.poll(last + shortest - now(), self.pointer.x, self.pointer.y)
    local start = now()
    local seconds = start - last
    last, visible, self.pointer = start, width > 0 and height > 0, { x = x, y = y }
    if visible then self.width, self.height = width, height end
    controls.apply(self, events, seconds)
    ending = ending or self.ending or stop and stop() and "interrupted"
    if ending then return ending end

    start = now()
    local steps, ended = self.pace:advance(seconds, step)
    if ended then return "done" end
    if steps > 0 then self:record("step", (now() - start) / steps) end
    if visible then self:draw() end
    self:retitle()
  end
end

function Window:__close()
  self.scene:close()
  if self.canvas then self.canvas:close() end
  gl.hideWindow()
end

---@param battle kessrel.Battle
---@param width integer
---@param height integer
---@param commander kessrel.Commander
---@return kessrel.Window
function Window.open(battle, width, height, commander)
  assert(gl.claimWindow())
  local self = setmetatable({
    battle = battle, commander = commander, scene = Scene.new(battle), rig = Rig.new(battle),
    pace = Pace.new(Battle.RATE, now), software = gpu.info().renderer:find("llvmpipe") ~= nil,
    width = width, height = height, pointer = { x = 0, y = 0 }, down = {}, help = false,
    times = {}, noteEnd = 0,
  }, Window)
  gl.showWindow(width, height)
  return self
end

return Window
