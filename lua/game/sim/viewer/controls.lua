-- What each key and button does to a session. The list of keys on screen is made from the same
-- table. The camera's own are in camera:control.

local State = require("game.sim.state")
local orders = require("game.sim.viewer.orders")

local QUICK_SAVE = "kessrel-quick.save"
local CLICK_PIXELS = 6 -- a press that moves less is a click

---@param s kessrel.Session
local function quickSave(s)
  assert(State.write(QUICK_SAVE, s.battle:save()))
  s:say("saved to " .. QUICK_SAVE)
end

---@param s kessrel.Session
local function quickLoad(s)
  local file <close> = assert(io.open(QUICK_SAVE, "rb"))
  s.commander:restore(assert(file:read("a")))
  s.chosen = {}
  s:say("loaded " .. QUICK_SAVE)
end

---@param s kessrel.Session
local function screenshot(s)
  local path = ("kessrel-%06d.png"):format(s.battle.tick)
  for copy = 2, math.maxinteger do
    local taken <close> = io.open(path)
    if not taken then break end
    path = ("kessrel-%06d-%d.png"):format(s.battle.tick, copy)
  end
  s.window:save(path)
  s:say("wrote " .. path)
end

--- Gives each chosen group the order that `compose` makes for it.
---@param s kessrel.Session
---@param compose fun(group: kessrel.Group): kessrel.Order?
local function command(s, compose)
  local groups, kind = s:choice(), nil
  if #groups == 0 then return s:say("choose a group first: click it, or drag a box") end
  for _, group in ipairs(groups) do
    local order = compose(group)
    if order then
      s.commander:order(order)
      kind = kind == "attack" and kind or order.kind
    end
  end
  if kind then s:say(("%s will %s"):format(s:nameOf(groups), kind)) end
end

local function hold(s)
  command(s, function(group) return { group = group.id, kind = "hold" } end)
end

local function single(s) s.paused, s.singles = true, s.singles + 1 end
local function slower(s) s:hasten(1 / 2) end
local function faster(s) s:hasten(2) end
local function toggleHelp(s) s.help = not s.help end

--- Each has its keys and its effect in words, and what each key does.
local BINDINGS = {
  { "W A S D, arrows, right drag", "pan" },
  { "Q E R F, middle drag", "orbit" },
  { "Z X, wheel", "zoom" },
  { "Home", "the whole field", { home = function(s) s.scene:overlook() end } },
  { "click, drag", "choose groups" },
  { "Shift and click or drag", "choose more" },
  { "right click", "move there, or attack" },
  { "G", "hold this ground", { g = hold } },
  { "Space", "pause", { space = function(s) s.paused = not s.paused end } },
  { ".", "one tick", { ["."] = single } },
  { "- +", "slower, faster",
    { ["-"] = slower, ["kp-"] = slower, ["="] = faster, ["kp+"] = faster } },
  { "F5", "quick save", { f5 = quickSave } },
  { "F9", "quick load", { f9 = quickLoad } },
  { "F11", "full screen",
    { f11 = function(s) s.window:setFullscreen(not s.window.fullscreen) end } },
  { "F12", "screenshot", { f12 = screenshot } },
  { "H, F1", "this list", { h = toggleHelp, f1 = toggleHelp } },
  { "Esc", "quit", { escape = function(s) s:finish("closed") end } },
}

local controls = { HELP = {} }

local actions = {}
for index, binding in ipairs(BINDINGS) do
  controls.HELP[index] = { binding[1], binding[2] }
  for key, action in pairs(binding[3] or {}) do actions[key] = action end
end

local function isClick(s, from, x, y)
  return math.max(math.abs(x - from.x), math.abs(y - from.y)) < CLICK_PIXELS * s.window.scale
end

--- The corners of the box that the player is dragging, if any.
---@param s kessrel.Session
---@return number[]?
function controls.box(s)
  local from, x, y = s.pressed.mouse1, s.window.mouseX, s.window.mouseY
  return from and not isClick(s, from, x, y) and { from.x, from.y, x, y } or nil
end

---@param s kessrel.Session
---@param event kessrel.Event
local function release(s, event)
  local from, box = s.pressed[event.key], controls.box(s)
  s.pressed[event.key] = nil
  if from and event.key == "mouse1" then
    if not s.window:isDown("shift") then s.chosen = {} end
    local ids = box and orders.inBox(s.scene, table.unpack(box))
      or { orders.under(s.scene, event.x, event.y) }
    for _, id in ipairs(ids) do s.chosen[id] = true end
  elseif from and event.key == "mouse2" and isClick(s, from, event.x, event.y) then
    command(s, orders.toward(s.scene, event.x, event.y))
  end
end

---@param s kessrel.Session
---@param event kessrel.Event
local function handle(s, event)
  local action = actions[event.key]
  if event.type == "release" then
    release(s, event)
  elseif event.type == "press" and event.key:find("^mouse") then
    s.pressed[event.key] = event
  elseif action and (event.type == "press" or action == single) then
    action(s)
  end
end

--- What fails, such as loading a save that is not there, is said on screen and the battle goes on.
---@param s kessrel.Session
---@param event kessrel.Event
function controls.handle(s, event)
  local ok, problem = pcall(handle, s, event)
  if not ok then s:say(tostring(problem)) end
end

return controls
