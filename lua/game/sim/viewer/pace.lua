-- Keeps the simulation's fixed step whatever the frame rate. When the steps cannot keep up, the
-- time that is owed is forgotten, so the battle slows down and the frames go on.

local SPEEDS = { 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16 }
local NORMAL = 4

-- In seconds: the longest frame that is made up for, and the most that one frame spends stepping.
local LONGEST_FRAME, STEP_BUDGET = 0.5, 0.1

---@class kessrel.Pace
---@field rate integer ticks to a second of game time
---@field now fun(): number
---@field gear integer
---@field paused boolean
---@field owed number ticks
local Pace = {}
Pace.__index = Pace

---@param rate integer
---@param now fun(): number
---@return kessrel.Pace
function Pace.new(rate, now)
  return setmetatable({ rate = rate, now = now, gear = NORMAL, paused = false, owed = 0 }, Pace)
end

---@return number
function Pace:speed() return SPEEDS[self.gear] end

---@param gears integer up, or down if it is negative
function Pace:shift(gears) self.gear = math.max(1, math.min(#SPEEDS, self.gear + gears)) end

function Pace:togglePause() self.paused, self.owed = not self.paused, 0 end

--- Pauses, and lets one more tick through.
function Pace:single()
  self.paused, self.owed = true, self.paused and self.owed + 1 or 1
end

--- Takes the steps that are due after a frame of this length.
---@param seconds number
---@param step fun(): boolean? false ends the run
---@return integer steps, boolean ended
function Pace:advance(seconds, step)
  if not self.paused then
    self.owed = self.owed + math.min(seconds, LONGEST_FRAME) * self:speed() * self.rate
  end
  local steps, deadline = 0, self.now() + STEP_BUDGET
  while self.owed >= 1 do
    self.owed, steps = self.owed - 1, steps + 1
    if step() == false then return steps, true end
    if not self.paused and self.now() >= deadline then self.owed = self.owed % 1 end
  end
  return steps, false
end

return Pace
