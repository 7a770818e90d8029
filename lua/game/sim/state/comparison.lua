-- Two saves side by side, and the list of their differences so far. Places count from 1, as in any
-- string.

local mismatch = require("game.sim.core").state.mismatch

local FORMATS = { i8 = "<i1", u8 = "<I1", i16 = "<i2", u16 = "<I2", i32 = "<i4", u32 = "<I4",
  i64 = "<i8", f32 = "<f", f64 = "<d" }

--- One part of a save that C has checked.
---@class kessrel.Body
---@field at integer
---@field size integer
---@field data? table

---@class kessrel.Comparison
---@field ours string
---@field theirs string
---@field limit number
---@field found kessrel.Difference[]
---@field leaf kessrel.Leaf the one that is being compared
local Comparison = {}
Comparison.__index = Comparison

---@param element kessrel.Type
---@return integer
function Comparison.sizeOf(element) return FORMATS[element]:packsize() end

---@param text string
---@param at integer
---@param element kessrel.Type
---@return number
function Comparison.read(text, at, element) return (FORMATS[element]:unpack(text, at)) end

---@return boolean
function Comparison:full() return #self.found >= self.limit end

---@param field? string
---@param index? integer
---@param ours any
---@param theirs any
function Comparison:note(field, index, ours, theirs)
  if self:full() then return end
  local member = self.leaf.member
  if member then field = field and member .. "." .. field or member end
  self.found[#self.found + 1] =
    { part = self.leaf.name, field = field, index = index, ours = ours, theirs = theirs }
end

--- Whether `size` bytes are the same, from a place in each save.
---@param ours integer
---@param theirs integer
---@param size integer
---@return boolean
function Comparison:same(ours, theirs, size)
  return mismatch(self.ours, ours, self.theirs, theirs, size) == size
end

--- Walks two arrays of `count` elements. For each element whose bytes differ it gives the index,
--- from 0, and both values. It stops when the list is full.
---@param ours integer
---@param theirs integer
---@param count integer
---@param element kessrel.Type
---@return fun(): integer?, any, any
function Comparison:differing(ours, theirs, count, element)
  local size, index, read = Comparison.sizeOf(element), -1, Comparison.read
  return function()
    local from = (index + 1) * size
    index = (from + mismatch(self.ours, ours + from, self.theirs, theirs + from,
      count * size - from)) // size
    if index == count or self:full() then return nil end
    return index, read(self.ours, ours + index * size, element),
      read(self.theirs, theirs + index * size, element)
  end
end

--- Notes each element that differs between two arrays, or that only the longer has.
---@param field? string
---@param ours kessrel.Body
---@param theirs kessrel.Body
---@param element kessrel.Type
function Comparison:arrays(field, ours, theirs, element)
  local size, read = Comparison.sizeOf(element), Comparison.read
  local common = math.min(ours.size, theirs.size) // size
  for index, a, b in self:differing(ours.at, theirs.at, common, element) do
    self:note(field, index, a, b)
  end
  for index = common, math.max(ours.size, theirs.size) // size - 1 do
    if self:full() then return end
    local offset = index * size
    self:note(field, index,
      offset < ours.size and read(self.ours, ours.at + offset, element) or nil,
      offset < theirs.size and read(self.theirs, theirs.at + offset, element) or nil)
  end
end

return Comparison
