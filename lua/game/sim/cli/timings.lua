-- Percentiles of many durations in bounded memory: each is counted in a bucket 0.2% wide.

local FLOOR, STEP = 1e-9, math.log(1.002)

---@class kessrel.Timings
---@field count integer
---@field buckets table<integer, integer>
local Timings = {}
Timings.__index = Timings

---@return kessrel.Timings
function Timings.new() return setmetatable({ count = 0, buckets = {} }, Timings) end

---@param seconds number
function Timings:add(seconds)
  local bucket = math.floor(math.log(math.max(seconds, FLOOR) / FLOOR) / STEP)
  self.buckets[bucket], self.count = (self.buckets[bucket] or 0) + 1, self.count + 1
end

--- The milliseconds that this share of the durations do not exceed; 0 if there are none.
---@param share number
---@return number
function Timings:percentile(share)
  if self.count == 0 then return 0 end
  local bucket, left = -1, math.ceil(self.count * share)
  while left > 0 do
    bucket = bucket + 1
    left = left - (self.buckets[bucket] or 0)
  end
  return FLOOR * math.exp((bucket + 0.5) * STEP) * 1000
end

return Timings
