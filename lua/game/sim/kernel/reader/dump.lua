-- Reads what string.dump writes: a function, and those inside it. A damaged dump raises, and is
-- never half believed. lua54.lua and lua55.lua say how each version spells the parts.

local opcodes = require("game.sim.kernel.reader.opcodes")

local dump = {}

local MAX_NESTING = 200 -- Lua's parser stops before this
local ABSOLUTE_LINE = -128

local damaged = opcodes.damaged

--- What one version of Lua writes in its own way.
---@class kessrel.DumpFormat
---@field header string
---@field alignment integer of the instructions
---@field lastByte integer the top bit of the byte that ends a size: 0x80 or 0
---@field sourceFirst boolean the source's name starts a function, and does not follow its children
---@field string fun(self: kessrel.DumpReader): string?
---@field integer fun(self: kessrel.DumpReader): integer a constant
---@field absoluteLine fun(self: kessrel.DumpReader): integer, integer an instruction, and its line
---@field translate fun(words: integer[], constants: table, children: table): kessrel.Statement[]
---@field finish? fun(proto: kessrel.Proto, flags: integer)

---@class kessrel.DumpReader
---@field format kessrel.DumpFormat
---@field strings string[] those that may be named again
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

function Reader:align() self:skip((1 - self.at) % self.format.alignment) end

--- Seven bits a byte, the highest first.
---@return integer
function Reader:unsigned()
  local bits, lastByte = 0, self.format.lastByte
  repeat
    if bits >> 57 ~= 0 then damaged("a number is too large") end
    local byte = self:byte()
    bits = bits << 7 | byte & 0x7f
  until byte & 0x80 == lastByte
  return bits
end

---@return integer
function Reader:size()
  local size = self:unsigned()
  if size >> 31 ~= 0 then damaged("a size is too large") end
  return size
end

---@return string?
function Reader:string() return self.format.string(self) end

---@return any
function Reader:constant()
  local tag = self:byte()
  if tag == 0 then return nil end
  if tag == 1 or tag == 17 then return tag == 17 end
  if tag == 3 then return self.format.integer(self) end
  if tag == 19 then return (string.unpack("n", self.text, self:skip(8))) end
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
    local pc, itsLine = self.format.absoluteLine(self)
    absolute[pc + 1] = itsLine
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
  local format = self.format
  if format.sourceFirst then self:string() end
  local firstLine = self:size()
  self:size()
  local parameters, flags, registers = self:byte(), self:byte(), self:byte()

  local count, words, constants, captures, children = self:size(), {}, {}, {}, {}
  self:align()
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

  if not format.sourceFirst then self:string() end
  local lines = self:lines(firstLine, count)
  for _ = 1, self:size() do -- the names of locals, with their ranges
    self:string()
    self:size()
    self:size()
  end
  for _ = 1, self:size() do self:string() end -- the names of upvalues
  local proto = {
    code = format.translate(words, constants, children), parameters = parameters,
    variadic = flags ~= 0, registers = registers, captures = captures, children = children,
    lines = lines,
  }
  if format.finish then format.finish(proto, flags) end
  return proto
end

--- Gives nothing if it has more than `most` instructions, with those of the functions inside it.
---@param format kessrel.DumpFormat
---@param text string
---@param most integer
---@return kessrel.Proto?
function dump.read(format, text, most)
  if text:sub(1, #format.header) ~= format.header then damaged("its header is another's") end
  return setmetatable({
    format = format, text = text, at = #format.header + 2, room = most, strings = {},
  }, Reader):proto(0)
end

return dump
