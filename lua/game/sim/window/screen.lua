-- A window on the user's display. window/script.lua has the same methods for one that has none.

local canvas = require("game.sim.gpu.canvas")
local gl = require("game.sim.gpu.native")
local keys = require("game.sim.window.keys")
local now = require("game.sim.clock").now

-- In seconds: a frame in sight, one out of sight, and the longest whose steps are made up for.
local SHORTEST_FRAME, IDLE_FRAME, LONGEST_FRAME = 1 / 125, 1 / 20, 0.5

local ACTIONS = { [0] = "release", "press", "repeat", "wheel", "text" } -- of csrc/gl/window.h

--- What happened between two frames.
---@class kessrel.Poll
---@field events kessrel.Event[]
---@field periods number the time since the last frame, in steps
---@field drawn boolean whether this frame is to be drawn
---@field closing boolean

---@class kessrel.Screen: kessrel.Poll
---@field width integer as it last was when it was not minimised
---@field height integer
---@field scale number
---@field x number the pointer
---@field y number
---@field last? number when the last frame began
---@field fields number[] as gl.poll leaves them
---@field frame? integer[] where it was before it filled the screen
local Screen = { now = now }
Screen.__index = Screen

local showing = setmetatable({}, { __mode = "k" })

--- Makes the context of the window current. It gives nil and the reason if there can be none.
---@return true?, string?
function Screen.claim()
  local ok, claimed, reason = pcall(function() return gl.claimWindow() end)
  if not ok then return nil, claimed end
  return claimed, reason
end

---@param title string
---@param width integer in points
---@param height integer
---@return kessrel.Screen?, string?
function Screen.open(title, width, height)
  if next(showing) then return nil, "a window is open already, and there can be only one" end
  local claimed, reason = Screen.claim()
  if not claimed then return nil, reason end
  local self = setmetatable({ events = {}, fields = {}, x = 0, y = 0, width = width,
    height = height, drawn = true }, Screen)
  gl.setTitle(title)
  gl.showWindow(width, height)
  showing[self] = true
  self:gather(0)
  return self
end

--- Waits, and adds what has happened to the events.
---@param seconds number
function Screen:gather(seconds)
  local fields, events = self.fields, self.events
  local count, x, y, width, height, scale, closing = gl.poll(seconds, self.x, self.y, fields)
  self.drawn, self.scale, self.closing = width > 0 and height > 0, scale, closing
  width, height = math.min(width, canvas.MAX_SIDE), math.min(height, canvas.MAX_SIDE)
  if self.drawn and (width ~= self.width or height ~= self.height) then
    self.width, self.height = width, height
    events[#events + 1] = { type = "resize", width = width, height = height }
  end
  for at = 1, 4 * count, 4 do
    local type, value = ACTIONS[fields[at]], fields[at + 1]
    local event = { type = type, x = fields[at + 2], y = fields[at + 3] }
    if type == "wheel" then
      event.notches = value
    elseif type == "text" then
      event.text = utf8.char(value // 1)
    else
      event.key = keys.NAMES[value] or "unknown"
    end
    events[#events + 1] = event
  end
  if x ~= self.x or y ~= self.y then events[#events + 1] = { type = "move", x = x, y = y } end
  self.x, self.y = x, y
end

---@param rate number
function Screen:poll(rate)
  local last = self.last or now()
  self:gather(last + (self.drawn and SHORTEST_FRAME or IDLE_FRAME) - now())
  self.last = now()
  self.periods = math.min(self.last - last, LONGEST_FRAME) * rate
end

---@param picture kessrel.Canvas
function Screen.show(_, picture)
  canvas.show(picture)
  gl.swap()
end

---@param title string
function Screen.setTitle(_, title) gl.setTitle(title) end

---@param on boolean
function Screen:setFullscreen(on)
  if not on then gl.leaveScreen(table.unpack(self.frame)) end
  self.frame = on and { gl.fillScreen() } or nil
end

function Screen:close()
  showing[self] = nil
  gl.hideWindow()
end

return Screen
