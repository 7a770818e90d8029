-- A window with no display: its frames are one step apart, and its events come from a player. The
-- player runs the game as a coroutine, which yields between two frames.

local canvas = require("game.sim.gpu.canvas")
local check = require("game.sim.gpu.check")
local keys = require("game.sim.window.keys")

local FAR = 1e9

---@class kessrel.TestPlayer
---@field window? kessrel.Window the one that the game opened last
---@field game? table what the game gave to `run`
---@field package thread thread
---@field package events kessrel.Event[] for the next frame
---@field package frames integer that the game may still play
local Player = {}
Player.__index = Player
Player.__name = "game.sim.window.player"

---@class kessrel.Script: kessrel.Poll
---@field player? kessrel.TestPlayer
---@field width integer
---@field height integer
local Script = { scale = 1.0, periods = 1, closing = false }
Script.__index = Script

--- The player whose game is running now.
---@type kessrel.TestPlayer?
Script.playing = nil

---@param width integer
---@param height integer
---@return kessrel.Script
function Script.open(width, height)
  return setmetatable({ width = width, height = height, events = {}, drawn = true,
    player = Script.playing }, Script)
end

function Script:poll()
  local player = self.player
  if not player then return end
  if player.frames == 0 then
    if coroutine.running() ~= player.thread or not coroutine.isyieldable() then
      error("window:run: under window.play, a game must not run inside `require` or a coroutine",
        check.caller())
    end
    coroutine.yield()
  end
  player.frames = player.frames - 1
  self.drawn = player.frames == 0
  if player.events[1] then
    table.move(player.events, 1, #player.events, #self.events + 1, self.events)
    player.events = {}
  end
end

function Script.now() return 0 end
function Script.show() end
function Script.setTitle() end
function Script.setFullscreen() end
function Script.close() end

--- Lets the game go on until it yields or ends. An error of the game's is raised here.
---@param self kessrel.TestPlayer
local function resume(self, ...)
  local outer = Script.playing
  Script.playing = self
  local ok, problem = coroutine.resume(self.thread, ...)
  Script.playing = outer
  if ok then return end
  problem = debug.traceback(self.thread, problem)
  coroutine.close(self.thread)
  error(problem, 0)
end

---@param self any
---@param call string
---@return string status of the game's coroutine
local function statusOf(self, call)
  if getmetatable(self) ~= Player then check.refuse(call .. ": self", "a player", self) end
  local status = coroutine.status(self.thread)
  if status == "running" or status == "normal" then
    error(call .. ": the game that it plays cannot call this", check.caller())
  end
  return status
end

local FIELDS = {
  type = function(_, value) return value end,
  key = keys.check,
  text = check.text,
  notches = function(path, value) return check.number(path, value, -1000, 1000) end,
  x = function(path, value) return value ~= nil and check.number(path, value, -FAR, FAR) or nil end,
  width = function(path, value) return check.integer(path, value, 1, canvas.MAX_SIDE) end,
}
FIELDS.y, FIELDS.height = FIELDS.x, FIELDS.width

local function shape(...)
  local fields = {}
  for _, name in ipairs({ "type", "x", "y", ... }) do fields[name] = FIELDS[name] end
  return fields
end

local SHAPES = { press = shape("key"), release = shape("key"), ["repeat"] = shape("key"),
  move = shape(), wheel = shape("notches"), text = shape("text"),
  resize = shape("width", "height") }

---@param self kessrel.TestPlayer
---@param call string
---@param given any
local function send(self, call, given)
  statusOf(self, call)
  if type(given) ~= "table" then check.refuse(call .. ": event", "a table", given) end
  local event = { type = given.type }
  local fields = SHAPES[event.type]
  if not fields then
    check.refuse(call .. ": type", "press, release, repeat, move, wheel, text or resize",
      event.type)
  end
  check.keys(call .. ": event", given, fields)
  for name, checked in pairs(fields) do
    if name ~= "type" then event[name] = checked(call .. ": " .. name, given[name]) end
  end
  table.insert(self.events, event)
end

--- Gives the game an event at its next frame. With no `x` and `y` the pointer stays where it is.
---@param event kessrel.Event
function Player:send(event) send(self, "player:send", event) end

---@param key string
---@param x? number
---@param y? number
function Player:press(key, x, y)
  send(self, "player:press", { type = "press", key = key, x = x, y = y })
end

---@param key string
---@param x? number
---@param y? number
function Player:release(key, x, y)
  send(self, "player:release", { type = "release", key = key, x = x, y = y })
end

--- Plays frames, and draws the last of them. False if the game has ended.
---@param frames? integer 1 if absent
---@return boolean
function Player:wait(frames)
  frames = frames == nil and 1 or check.integer("player:wait: frames", frames, 1, 1 << 30)
  if statusOf(self, "player:wait") == "dead" then return false end
  self.frames = frames
  resume(self)
  return coroutine.status(self.thread) ~= "dead"
end

--- Ends the game where it stands, and closes its window. Safe to repeat.
function Player:close()
  local ok, problem = true, nil
  if statusOf(self, "player:close") ~= "dead" then ok, problem = coroutine.close(self.thread) end
  if self.window then self.window:close() end
  if not ok then error(problem, 0) end
end
Player.__close = Player.close

--- Starts a game with no display, and stops it before its first frame.
---@param main function|string the game, or the path of its script
---@param ... any its arguments
---@return kessrel.TestPlayer
function Script.play(main, ...)
  if type(main) == "string" then
    local chunk, problem = loadfile(check.text("window.play: game", main), "t")
    main = chunk or error("window.play: " .. problem, check.caller())
  elseif type(main) ~= "function" then
    check.refuse("window.play: game", "a function, or the path of a script", main)
  end
  local self = setmetatable({ thread = coroutine.create(main), events = {}, frames = 0 }, Player)
  resume(self, ...)
  return self
end

return Script
