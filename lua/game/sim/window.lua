-- A game's window and its loop: events, then steps at a fixed rate, then a picture. Where the
-- events come from, and where the picture goes, is left to window/screen.lua or window/script.lua.

require("game.sim.core") -- first, so that another Lua version is told why it fails

local Pace = require("game.sim.window.pace")
local Screen = require("game.sim.window.screen")
local Script = require("game.sim.window.script")
local canvas = require("game.sim.gpu.canvas")
local check = require("game.sim.gpu.check")
local finally = require("game.sim.window.finally")
local gpu = require("game.sim.gpu")
local keys = require("game.sim.window.keys")

local MAX_RATE, MAX_SPEED = 1000, 1000
local CALLBACKS = { "event", "update", "step", "draw" }
local DEFAULTS = { title = "Kessrel", width = 1280, height = 720, rate = 60, background = 0,
  fullscreen = false, headless = false, smooth = true }
local OPTIONS = {}
for name in pairs(DEFAULTS) do OPTIONS[name] = true end

---@class kessrel.WindowOptions
---@field title? string
---@field width? integer in points, which on most displays are pixels
---@field height? integer
---@field rate? number steps a second
---@field background? integer 0xRRGGBB
---@field fullscreen? boolean
---@field smooth? boolean four samples a pixel; if absent, true but for a software renderer
---@field headless? boolean use no display

---@class kessrel.Event
---@field type "press"|"release"|"repeat"|"move"|"wheel"|"text"|"resize"
---@field x? number the pointer, in pixels from the top left
---@field y? number
---@field key? string
---@field notches? number above 0 away from the user
---@field text? string
---@field width? integer
---@field height? integer

---@class kessrel.Game
---@field event? fun(event: kessrel.Event)
---@field update? fun(seconds: number) once a frame, even while the window is out of sight
---@field step? fun(seconds: number): boolean? at the window's rate; false ends the run
---@field draw? fun(ahead: number) with the share of a step that has passed since the last one

---@class kessrel.Window
---@field width integer in pixels
---@field height integer
---@field scale number pixels to a point
---@field mouseX number
---@field mouseY number
---@field wheel number the notches that it has turned in all
---@field speed number of the steps; 0 pauses them
---@field title string
---@field fullscreen boolean
---@field clicks integer private: presses of mouse buttons, by which a camera tells drags apart
---@field package display (kessrel.Screen|kessrel.Script)? nil once it is closed
---@field package rate number
---@field package smooth boolean
---@field package background number[]
---@field package down table<string, boolean>
---@field package tapped table<string, true> pressed within this frame
---@field package unseen table<string, true> pressed since the last step
---@field package stepping? boolean
---@field package canvas? kessrel.Canvas
---@field package running? boolean
---@field package ending? "stopped"|"closed"
local Window = {}
Window.__index = Window
Window.__name = "game.sim.window"

---@param self any
---@param call string
local function checkSelf(self, call)
  if getmetatable(self) ~= Window then check.refuse(call .. ": self", "a window", self) end
end

---@param self kessrel.Window
---@param call string
---@return kessrel.Screen|kessrel.Script
local function displayOf(self, call)
  checkSelf(self, call)
  return self.display or error(call .. ": the window is closed", check.caller())
end

local function checkFlag(path, value)
  if type(value) ~= "boolean" then check.refuse(path, "a boolean", value) end
end

--- Whether a key or a button is down. One that went down and up within a frame counts for it, and
--- for the next step too, since not every frame has one.
---@param key string
---@return boolean
function Window:isDown(key)
  checkSelf(self, "window:isDown")
  local both = keys.EITHER[key]
  if both then return self:isDown(both[1]) or self:isDown(both[2]) end
  return self.down[keys.check("window:isDown: key", key)]
    or (self.stepping and self.unseen or self.tapped)[key] or false
end

local function clear(set)
  for key in next, set do set[key] = nil end
end

local pressed = {} -- in this frame

--- Hands the events over in turn, each with the window's state as it was then.
---@param self kessrel.Window
---@param events kessrel.Event[]
---@param handle? fun(event: kessrel.Event)
local function deliver(self, events, handle)
  clear(self.tapped)
  clear(pressed)
  while events[1] and not self.ending do
    local event = table.remove(events, 1)
    local type = event.type
    event.x, event.y = event.x or self.mouseX, event.y or self.mouseY
    self.mouseX, self.mouseY = event.x, event.y
    if type == "press" then
      self.down[event.key], pressed[event.key] = true, true
      if event.key:find("^mouse") then self.clicks = self.clicks + 1 end
    elseif type == "release" then
      self.down[event.key] = false
    elseif type == "wheel" then
      self.wheel = self.wheel + event.notches
    elseif type == "resize" then
      self.width, self.height = event.width, event.height
    end
    if handle then handle(event) end
  end
  for key in next, pressed do self.tapped[key], self.unseen[key] = true, true end
end

---@param self kessrel.Window
---@return kessrel.Canvas
local function fittedCanvas(self)
  local old = self.canvas
  if old and old.width == self.width and old.height == self.height then return old end
  self.canvas = canvas.new(self.width, self.height, self.smooth)
  if old then old:close() end
  return self.canvas
end

--- Plays frames until the user closes the window, or the game stops it, and says which.
---@param game kessrel.Game its functions are looked up at each frame, so they may be replaced
---@return "closed"|"stopped"
function Window:run(game)
  local display, given = displayOf(self, "window:run"), false
  if type(game) ~= "table" then check.refuse("window:run: game", "a table of functions", game) end
  for _, name in ipairs(CALLBACKS) do
    local callback = game[name]
    if callback ~= nil and type(callback) ~= "function" then
      check.refuse("window:run: " .. name, "a function", callback)
    end
    given = given or callback ~= nil
  end
  if not given then error("window:run: game has no event, update, step or draw", check.caller()) end
  if self.running then error("window:run: the window is running already", check.caller()) end
  self.ending = nil
  if display.player then display.player.game = game end

  local pace = Pace.new(display.now)
  local function step()
    self.stepping = true
    if not self.ending and game.step and game.step(1 / self.rate) == false then self:stop() end
    self.stepping = false
    clear(self.unseen)
    return not self.ending and self.speed ~= 0
  end
  local function draw()
    if game.draw then game.draw(pace.owed) end
  end
  local function stopRunning()
    self.running, self.stepping = false, false
    clear(self.unseen)
  end
  finally(stopRunning, function()
    self.running = true
    repeat
      display:poll(self.rate)
      self.scale, self.ending = display.scale, display.closing and "closed" or self.ending
      deliver(self, display.events, game.event)
      if game.update and not self.ending then game.update(display.periods / self.rate) end
      pace:advance(display.periods * check.number("window.speed", self.speed, 0, MAX_SPEED), step)
      if self.speed == 0 then clear(self.unseen) end
      if display.drawn and not self.ending then
        fittedCanvas(self):render(draw, self.background)
        if self.display then display:show(self.canvas) end
      end
    until self.ending
  end)
  return self.ending
end

--- Makes `run` return, with no more calls of the game's functions.
function Window:stop()
  checkSelf(self, "window:stop")
  self.ending = self.ending or "stopped"
end

---@param title string
function Window:setTitle(title)
  local display = displayOf(self, "window:setTitle")
  if check.text("window:setTitle: title", title) ~= self.title then display:setTitle(title) end
  self.title = title
end

---@param on boolean
function Window:setFullscreen(on)
  local display = displayOf(self, "window:setFullscreen")
  checkFlag("window:setFullscreen: on", on)
  if on ~= self.fullscreen then display:setFullscreen(on) end
  self.fullscreen = on
end

---@param self kessrel.Window
---@param call string
---@return kessrel.Canvas
local function lastFrame(self, call)
  displayOf(self, call)
  return self.canvas or error(call .. ": no frame has been drawn yet", check.caller())
end

--- Writes the last frame as a PNG file.
---@param path string
function Window:save(path)
  lastFrame(self, "window:save"):save(check.text("window:save: path", path))
end

--- The last frame, as a new buffer of red, green, blue and alpha bytes, the top row first.
---@return kessrel.Buffer
function Window:pixels() return lastFrame(self, "window:pixels"):pixels() end

--- Safe to repeat.
function Window:close()
  checkSelf(self, "window:close")
  local display, picture = self.display, self.canvas
  self.display, self.canvas, self.ending = nil, nil, self.ending or "closed"
  if picture then picture:close() end
  if display then display:close() end
end
Window.__close = Window.close
Window.__gc = Window.close

---@param given any
---@return kessrel.WindowOptions
local function checkOptions(given)
  check.keys("window.open: options", given, OPTIONS)
  local options = {}
  for name, default in pairs(DEFAULTS) do
    local value = given[name]
    if value ~= nil and type(default) == "boolean" then
      checkFlag("window.open: " .. name, value)
    end
    if value == nil and name ~= "smooth" then value = default end
    options[name] = value
  end
  check.text("window.open: title", options.title)
  options.width = check.integer("window.open: width", options.width, 1, canvas.MAX_SIDE)
  options.height = check.integer("window.open: height", options.height, 1, canvas.MAX_SIDE)
  options.rate = check.number("window.open: rate", options.rate, 1, MAX_RATE)
  options.background = check.integer("window.open: background", options.background, 0, 0xffffff)
  return options
end

---@class kessrel.window
local window = { play = Script.play }

--- Whether `open` would find a display: true, or nil and why not.
---@return true?, string?
function window.available()
  if Script.playing then return true end
  return Screen.claim()
end

---@param options? kessrel.WindowOptions
---@return kessrel.Window
function window.open(options)
  options = checkOptions(options == nil and {} or options)
  local display, problem
  if options.headless or Script.playing then
    display = Script.open(options.width, options.height)
  else
    display, problem = Screen.open(options.title, options.width, options.height)
    if not display then error("window.open: " .. problem, check.caller()) end
  end
  local red, green, blue = string.pack(">I3", options.background):byte(1, 3)
  local self = setmetatable({
    display = display, width = display.width, height = display.height, scale = display.scale,
    mouseX = 0.0, mouseY = 0.0, wheel = 0.0, speed = 1, title = options.title, fullscreen = false,
    rate = options.rate, smooth = options.smooth, down = {}, tapped = {}, unseen = {}, clicks = 0,
    background = { red / 255, green / 255, blue / 255 },
  }, Window)
  if Script.playing then Script.playing.window = self end
  if self.smooth == nil then self.smooth = not gpu.info().renderer:find("llvmpipe") end
  self:setFullscreen(options.fullscreen)
  return self
end

return window
