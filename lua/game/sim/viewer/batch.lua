-- Records that Lua packs afresh for a frame, in a GPU buffer that grows to hold them.

local gpu = require("game.sim.gpu")

---@class kessrel.Batch
---@field stride integer
---@field count integer
---@field buffer? kessrel.GpuBuffer
local Batch = {}
Batch.__index = Batch

---@param stride integer
---@return kessrel.Batch
function Batch.new(stride) return setmetatable({ stride = stride, count = 0 }, Batch) end

---@param parts string[]
---@return kessrel.GpuBuffer
function Batch:fill(parts)
  local bytes = table.concat(parts)
  if not (self.buffer and self.buffer:valid() and self.buffer.size >= #bytes) then
    self:close()
    self.buffer = gpu.buffer(nil, 2 * #bytes + self.stride, self.stride)
  end
  self.buffer:upload(bytes)
  self.count = #bytes // self.stride
  return self.buffer
end

function Batch:close()
  if self.buffer then self.buffer:close() end
end

return Batch
