-- Keeps a game's fixed step whatever the frame rate. When the steps cannot keep up, the time that
-- is owed is forgotten, so the game slows down and the frames go on.

local STEP_BUDGET = 0.1 -- the most seconds that one frame spends stepping

---@class kessrel.Pace
---@field now fun(): number
---@field owed number steps
local Pace = {}
Pace.__index = Pace

---@param now fun(): number
---@return kessrel.Pace
function Pace.new(now) return setmetatable({ now = now, owed = 0 }, Pace) end

--- Owes `steps` more, and takes the whole ones that are due.
---@param steps number
---@param step fun(): boolean? false takes no more
function Pace:advance(steps, step)
  self.owed = self.owed + steps
  local deadline = self.now() + STEP_BUDGET
  while self.owed >= 1 do
    self.owed = self.owed - 1
    if step() == false or self.now() >= deadline then self.owed = self.owed % 1 end
  end
end

return Pace
