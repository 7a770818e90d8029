-- A battle in a window: what the player has chosen, what the screen says, and the frame.

local controls = require("game.sim.viewer.controls")
local gpu = require("game.sim.gpu")
local now = require("game.sim.clock").now

local NOTE_TIME = 4 -- seconds
local SLOWEST, FASTEST = 1 / 8, 16

---@class kessrel.Session
---@field window kessrel.Window
---@field scene kessrel.Scene
---@field camera kessrel.OrbitCamera
---@field battle kessrel.Battle
---@field commander kessrel.Commander
---@field options kessrel.ViewerOptions
---@field detail number as for crowd:draw
---@field speed number
---@field paused boolean
---@field singles integer ticks that the player has asked for one by one
---@field chosen table<integer, true> the ids of groups
---@field pressed table<string, kessrel.Event> for each mouse button that is down
---@field help boolean
---@field times table<string, number> seconds, smoothed
---@field note? string
---@field noteEnd number
---@field ending? string
local Session = {}
Session.__index = Session

---@param w kessrel.Window
---@param scene kessrel.Scene
---@param options kessrel.ViewerOptions
---@return kessrel.Session
function Session.new(w, scene, options)
  return setmetatable({
    window = w, scene = scene, camera = scene.camera, battle = scene.battle, options = options,
    commander = options.commander or scene.battle,
    detail = gpu.info().renderer:find("llvmpipe") and 1 or 4,
    speed = 1, paused = false, singles = 0, chosen = {}, pressed = {}, help = false, times = {},
    noteEnd = 0,
  }, Session)
end

--- Shows a line for a few seconds.
---@param text string
function Session:say(text) self.note, self.noteEnd = text:sub(1, 200), now() + NOTE_TIME end

---@param ending "closed"|"interrupted"|"done"
function Session:finish(ending)
  self.ending = self.ending or ending
  self.window:stop()
end

---@param factor number
function Session:hasten(factor)
  self.speed = math.max(SLOWEST, math.min(FASTEST, self.speed * factor))
end

---@param name string
---@param seconds number
function Session:record(name, seconds)
  -- A frame in which the driver compiled its shaders must not linger in the figure.
  self.times[name] = 0.8 * math.min(self.times[name] or seconds, 2 * seconds) + 0.2 * seconds
end

function Session:step()
  local start, step = now(), self.options.step
  if not step then
    self.battle:step()
  elseif step() == false then
    self:finish("done")
  end
  self:record("step", now() - start)
end

--- The chosen groups that are still on the field.
---@return kessrel.Group[]
function Session:choice()
  local groups, kept = {}, {}
  for _, group in ipairs(next(self.chosen) and self.battle:groups() or {}) do
    if self.chosen[group.id] then groups[#groups + 1], kept[group.id] = group, true end
  end
  self.chosen = kept
  return groups
end

--- Such as "regiment 3", or "5 groups".
---@param groups kessrel.Group[]
---@return string
function Session:nameOf(groups)
  if #groups > 1 then return #groups .. " groups" end
  local drilled = self.battle.castes[groups[1].caste].drilled
  return ("%s %d"):format(drilled and "regiment" or "pack", groups[1].id)
end

--- What the player should know now: the latest note, or else the state of the choice.
---@param groups kessrel.Group[]
---@return string
function Session:status(groups)
  if now() < self.noteEnd then return self.note or "" end
  if #groups == 0 then return "H lists the keys" end
  local first, alive = groups[1], 0
  for _, group in ipairs(groups) do alive = alive + group.alive end
  if #groups > 1 then return ("%s: %d units"):format(self:nameOf(groups), alive) end
  return ("%s of %s: %d units, morale %.0f%%, %s"):format(self:nameOf(groups), first.side, alive,
    100 * first.morale, first.routing and "routing" or first.order)
end

---@return kessrel.HudRow[]
function Session:timeRows()
  local rows = { { "speed", self.paused and "paused" or ("x%g"):format(self.speed) } }
  for _, name in ipairs({ "step", "upload", "frame" }) do
    rows[#rows + 1] = { name, ("%.2f ms"):format(1000 * (self.times[name] or 0)) }
  end
  return rows
end

---@param seconds number
function Session:update(seconds)
  if self.options.stop and self.options.stop() then self:finish("interrupted") end
  self.camera:control(seconds)
  self.window.speed = self.paused and 0 or self.speed
  while self.singles > 0 and not self.ending do
    self.singles = self.singles - 1
    self:step()
  end
  if seconds > 0 then self:record("frame", seconds) end
end

function Session:draw()
  local start = now()
  self.battle.units.upload()
  self:record("upload", now() - start)
  local groups = self:choice()
  self.scene:draw({
    detail = self.detail, chosen = groups, box = controls.box(self), times = self:timeRows(),
    note = self:status(groups), keys = self.help and controls.HELP or nil,
  })
  self.window:setTitle(("Kessrel: %s%s%s"):format(self.battle.name,
    self.paused and ", paused" or "", #groups > 0 and ", " .. self:nameOf(groups) or ""))
end

--- Runs frames until the player, `step` or `stop` ends it, and says which.
---@return "closed"|"interrupted"|"done"
function Session:run()
  self.window:run({
    event = function(event) controls.handle(self, event) end,
    update = function(seconds) self:update(seconds) end,
    step = function() self:step() end,
    draw = function() self:draw() end,
  })
  return self.ending or "closed"
end

return Session
