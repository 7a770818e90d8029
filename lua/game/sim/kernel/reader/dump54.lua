-- Reads what string.dump writes under Lua 5.4: a function, and those inside it. A damaged dump
-- raises, and is never half believed.

local opcodes = require("game.sim.kernel.reader.opcodes54")

local dump = {}

local HEADER = "\27Lua\x54\0\x19\x93\r\n\x1a\n" .. string.pack("BBBjn", 4, 8, 8, 0x5678, 370.5)
local MAX_NESTING = 200 -- Lua's parser stops before this
local ABSOLUTE_LINE = -128

local damaged = opcodes.damaged

---@class kessrel.DumpReader
---@field text string
---@field at integer
---@field room integer how many more instructions it may read
local Reader = {}
Reader.__index = Reader

--- Passes over `size` bytes, and gives where they start.
---@param size integer
---@return integer
function Reader:skip(size)
  local at = self.at
  if size > #self.text - at + 1 then damaged("it is cut short") end
  self.at = at + size
  return at
end

---@return integer
function Reader:byte() return self.text:byte(self:skip(1)) end

--- Seven bits a byte, the highest first; the last byte has its top bit set.
---@return integer
function Reader:size()
  local size = 0
  repeat
    local byte = self:byte()
    size = size << 7 | byte & 0x7f
    if size > 0x7fffffff then damaged("a size is too large") end
  until byte >= 0x80
  return size
end

---@return string?
function Reader:string()
  local size = self:size()
  if size == 0 then return nil end
  local at = self:skip(size - 1)
  return self.text:sub(at, self.at - 1)
end

---@return any
function Reader:constant()
  local tag = self:byte()
  if tag == 0 then return nil end
  if tag == 1 or tag == 17 then return tag == 17 end
  if tag == 3 or tag == 19 then
    return (string.unpack(tag == 3 and "j" or "n", self.text, self:skip(8)))
  end
  return (tag == 4 or tag == 20) and self:string() or damaged("a constant has no type")
end

---@param firstLine integer
---@param count integer
---@return integer[]
function Reader:lines(firstLine, count)
  local size = self:size()
  if size ~= 0 and size ~= count then damaged("its lines do not match its instructions") end
  local at, absolute, lines, line = self:skip(size), {}, {}, firstLine
  for _ = 1, self:size() do
    local pc = self:size() + 1
    absolute[pc] = self:size()
  end
  for pc = 1, size do
    local step = string.unpack("b", self.text, at + pc - 1)
    line = step == ABSOLUTE_LINE and absolute[pc] or line + step
    lines[pc] = line
  end
  return lines
end

---@param depth integer
---@return kessrel.Proto?
function Reader:proto(depth)
  if depth > MAX_NESTING then damaged("functions nest too deep") end
  self:string()
  local firstLine = self:size()
  self:size()
  local parameters, variadic, registers = self:byte(), self:byte() ~= 0, self:byte()

  local count, words, constants, captures, children = self:size(), {}, {}, {}, {}
  local at = self:skip(count * 4)
  if count == 0 then damaged("it has no instructions") end
  self.room = self.room - count
  if self.room < 0 then return nil end
  for pc = 1, count do words[pc] = string.unpack("I4", self.text, at + (pc - 1) * 4) end
  for index = 0, self:size() - 1 do constants[index] = self:constant() end
  for place = 1, self:size() do
    local inRegister, index = self.text:byte(self:skip(3), self.at - 2)
    captures[place] = inRegister ~= 0 and { register = index } or { upvalue = index + 1 }
  end
  for place = 1, self:size() do
    children[place] = self:proto(depth + 1)
    if not children[place] then return nil end
  end

  local lines = self:lines(firstLine, count)
  for _ = 1, self:size() do -- the names of locals, with their ranges
    self:string()
    self:size()
    self:size()
  end
  for _ = 1, self:size() do self:string() end -- the names of upvalues
  return {
    code = opcodes.translate(words, constants, children), parameters = parameters,
    variadic = variadic, registers = registers, captures = captures, children = children,
    lines = lines,
  }
end

--- Gives nothing if it has more than `most` instructions, with those of the functions inside it.
---@param text string
---@param most integer
---@return kessrel.Proto?
function dump.read(text, most)
  if text:sub(1, #HEADER) ~= HEADER then damaged("its header is another's") end
  return setmetatable({ text = text, at = #HEADER + 2, room = most }, Reader):proto(0)
end

return dump
