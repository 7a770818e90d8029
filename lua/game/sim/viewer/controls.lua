-- What each key and button does to the window's state. The list of keys on screen is made from the
-- same table.

local State = require("game.sim.state")
local orders = require("game.sim.viewer.orders")

local QUICK_SAVE = "kessrel-quick.save"
local CLICK_PIXELS = 6 -- a press that moves less is a click, and it reaches as far round itself
local CHEST_HEIGHT, LEAST_REACH = 0.8, 1.5

---@param w kessrel.Window
local function quickSave(w)
  assert(State.write(QUICK_SAVE, w.battle:save()))
  w:say("saved to " .. QUICK_SAVE)
end

---@param w kessrel.Window
local function quickLoad(w)
  local file <close> = assert(io.open(QUICK_SAVE, "rb"))
  w.commander:restore(assert(file:read("a")))
  w.rig.field, w.chosen = w.battle.field, nil
  w:say("loaded " .. QUICK_SAVE)
end

---@param w kessrel.Window
local function screenshot(w)
  local path = ("kessrel-%06d.png"):format(w.battle.tick)
  for copy = 2, math.maxinteger do
    local taken <close> = io.open(path)
    if not taken then break end
    path = ("kessrel-%06d-%d.png"):format(w.battle.tick, copy)
  end
  assert(w.canvas, "nothing has been drawn yet"):save(path)
  w:say("wrote " .. path)
end

---@param w kessrel.Window
local function hold(w)
  if not w.chosen then return w:say("click a regiment first") end
  w.commander:order({ group = w.chosen, kind = "hold" })
  w:say(("regiment %d will hold"):format(w.chosen))
end

local function pan(right, ahead)
  return function(w, seconds)
    local metres = 0.7 * w.rig.distance * seconds
    w.rig:pan(right * metres, ahead * metres)
  end
end

local function orbit(yaw, pitch)
  return function(w, seconds) w.rig:orbit(yaw * seconds, pitch * seconds) end
end

local function zoom(rate)
  return function(w, seconds) w.rig:zoom(rate ^ seconds) end
end

local function toggleHelp(w) w.help = not w.help end

--- Each has its keys and its effect in words. `press` acts once, and `held` on every frame.
local BINDINGS = {
  { "W A S D, arrows, drag", "pan", held = {
    w = pan(0, 1), a = pan(-1, 0), s = pan(0, -1), d = pan(1, 0),
    up = pan(0, 1), left = pan(-1, 0), down = pan(0, -1), right = pan(1, 0) } },
  { "Q E R F, middle drag", "orbit",
    held = { q = orbit(-1.4, 0), e = orbit(1.4, 0), r = orbit(0, 0.8), f = orbit(0, -0.8) } },
  { "Z X, wheel", "zoom", held = { z = zoom(0.3), x = zoom(1 / 0.3) } },
  { "Home", "the whole field", press = { home = function(w) w.rig:overlook(w:aspect()) end } },
  { "click", "choose a regiment" },
  { "right click", "move there, or attack" },
  { "G", "hold this ground", press = { g = hold } },
  { "Space", "pause", press = { space = function(w) w.pace:togglePause() end } },
  { ".", "one tick", repeats = true, press = { ["."] = function(w) w.pace:single() end } },
  { "- +", "slower, faster", press = {
    ["-"] = function(w) w.pace:shift(-1) end, ["="] = function(w) w.pace:shift(1) end } },
  { "F5", "quick save", press = { f5 = quickSave } },
  { "F9", "quick load", press = { f9 = quickLoad } },
  { "F12", "screenshot", press = { f12 = screenshot } },
  { "H, F1", "this list", press = { h = toggleHelp, f1 = toggleHelp } },
  { "Esc", "quit", press = { escape = function(w) w.ending = "closed" end } },
}

local controls = { HELP = {} }

local pressed, held = {}, {}
for index, binding in ipairs(BINDINGS) do
  controls.HELP[index] = { binding[1], binding[2] }
  for key in pairs(binding.press or {}) do pressed[key] = binding end
  for key, action in pairs(binding.held or {}) do held[key] = action end
end

--- The point of the field under a click, and how far round it the click reaches.
---@param w kessrel.Window
---@return number? x, number z, number reach
local function under(w, event)
  local x, z, pixel = w.rig:pick(event, w.width, w.height, CHEST_HEIGHT)
  if not x then return nil, 0, 0 end
  x, z = w.rig:onField(x, z)
  return x, z, math.max(LEAST_REACH, CLICK_PIXELS * pixel)
end

---@param w kessrel.Window
local function choose(w, event)
  local x, z, reach = under(w, event)
  w.chosen = x and orders.choose(w.battle, x, z, reach)
end

---@param w kessrel.Window
local function command(w, event)
  if not w.chosen then return w:say("click a regiment first") end
  local x, z, reach = under(w, event)
  if not x then return end
  local order = orders.compose(w.battle, w.chosen, x, z, reach)
  w.commander:order(order)
  w:say(("regiment %d will %s"):format(w.chosen, order.kind))
end

local function isClick(from, to)
  return math.abs(to.x - from.x) < CLICK_PIXELS and math.abs(to.y - from.y) < CLICK_PIXELS
end

--- Follows the pointer for whichever button is down.
---@param w kessrel.Window
local function drag(w, pointer)
  local left, middle = w.down.mouse1, w.down.mouse3
  if left and (left.dragged or not isClick(left, pointer)) then
    local metres = w.rig.distance * w.rig:lens(w.width, w.height).pixelAngle
    w.rig:pan((left.x - pointer.x) * metres, (pointer.y - left.y) * metres / math.sin(w.rig.pitch))
    left.x, left.y, left.dragged = pointer.x, pointer.y, true
  elseif middle then
    w.rig:orbit(4 * (middle.x - pointer.x) / w.height, 2 * (pointer.y - middle.y) / w.height)
    middle.x, middle.y = pointer.x, pointer.y
  end
end

---@param w kessrel.Window
local function handle(w, event)
  local name, binding = event.name, pressed[event.name]
  if event.action == "scroll" then
    w.rig:zoom(0.85 ^ event.y)
  elseif event.action == "release" then
    drag(w, event)
    if name == "mouse1" and w.down[name] and not w.down[name].dragged then choose(w, event) end
    w.down[name] = nil
  elseif event.action == "press" or binding and binding.repeats then
    w.down[name] = event
    if name == "mouse2" then command(w, event) end
    if binding then binding.press[name](w) end
  end
end

--- Acts on a frame's events, and on the keys that are down. What fails, such as loading a save
--- that is not there, is said on screen and the battle goes on.
---@param w kessrel.Window
---@param events table[] from gl.poll
---@param seconds number since the last frame
function controls.apply(w, events, seconds)
  local active = {} -- a key that went down and up within one slow frame still counts for it
  for _, event in ipairs(events) do
    if event.action == "press" then active[event.name] = math.min(seconds, 0.05) end
    local ok, problem = pcall(handle, w, event)
    if not ok then w:say(tostring(problem)) end
  end
  for name in pairs(w.down) do active[name] = math.min(seconds, 0.25) end
  for name, time in pairs(active) do
    if held[name] then held[name](w, time) end
  end
  drag(w, w.pointer)
end

return controls
