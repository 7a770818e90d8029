-- Reads what string.dump writes under Lua 5.4: one function's instructions, constants and lines.
-- Functions nested in it are passed over. A damaged dump raises, and is never half believed.

local bytecode = {}

local NAMES = {}
for name in ([[
  MOVE LOADI LOADF LOADK LOADKX LOADFALSE LFALSESKIP LOADTRUE LOADNIL GETUPVAL SETUPVAL GETTABUP
  GETTABLE GETI GETFIELD SETTABUP SETTABLE SETI SETFIELD NEWTABLE SELF ADDI ADDK SUBK MULK MODK POWK
  DIVK IDIVK BANDK BORK BXORK SHRI SHLI ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR MMBIN
  MMBINI MMBINK UNM BNOT NOT LEN CONCAT CLOSE TBC JMP EQ LT LE EQK EQI LTI LEI GTI GEI TEST TESTSET
  CALL TAILCALL RETURN RETURN0 RETURN1 FORLOOP FORPREP TFORPREP TFORCALL TFORLOOP SETLIST CLOSURE
  VARARG VARARGPREP EXTRAARG
]]):gmatch("%S+") do
  NAMES[#NAMES + 1] = name
end

local HEADER = "\27Lua\x54\0\x19\x93\r\n\x1a\n" .. string.pack("BBBjn", 4, 8, 8, 0x5678, 370.5)
local MAX_NESTING = 200 -- Lua's parser stops before this
local ABSOLUTE_LINE = -128

--- Instructions count from 1, and registers, constants and upvalues from 0.
---@class kessrel.Bytecode
---@field op string
---@field a integer
---@field b integer
---@field c integer
---@field k boolean
---@field bx integer
---@field target? integer where it jumps

---@class kessrel.Proto
---@field code kessrel.Bytecode[]
---@field constants table<integer, any>
---@field parameters integer
---@field registers integer
---@field lines integer[] empty if the function is stripped
---@field file? string its name in messages
---@field source? string as debug.getinfo gives it
---@field live? integer[] see flow.lua
---@field loopEnd? table<integer, integer> see flow.lua

---@param why string
local function damaged(why) error("not a function of Lua 5.4: " .. why, 0) end

---@class kessrel.DumpReader
---@field text string
---@field at integer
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

---@param word integer
---@param pc integer
---@param count integer
---@return kessrel.Bytecode
local function decode(word, pc, count)
  local op, bx = NAMES[(word & 0x7f) + 1] or damaged("an opcode is unknown"), word >> 15
  local target
  if op == "JMP" then
    target = pc + 1 + (word >> 7) - 0xffffff
  elseif op == "FORPREP" or op == "TFORPREP" then
    target = pc + 1 + bx
  elseif op == "FORLOOP" or op == "TFORLOOP" then
    target = pc + 1 - bx
  end
  if target and (target < 1 or target > count) then damaged("a jump leaves the function") end
  return {
    op = op, a = word >> 7 & 0xff, k = word & 0x8000 ~= 0, b = word >> 16 & 0xff, c = word >> 24,
    bx = bx, target = target,
  }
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
---@return kessrel.Proto
function Reader:proto(depth)
  if depth > MAX_NESTING then damaged("functions nest too deep") end
  self:string()
  local firstLine = self:size()
  self:size()
  local parameters, _, registers = self:byte(), self:byte(), self:byte()

  local count, code, constants = self:size(), {}, {}
  local at = self:skip(count * 4)
  if count == 0 then damaged("it has no instructions") end
  for pc = 1, depth == 0 and count or 0 do
    code[pc] = decode(string.unpack("I4", self.text, at + (pc - 1) * 4), pc, count)
  end
  for index = 0, self:size() - 1 do constants[index] = self:constant() end
  self:skip(self:size() * 3) -- where the upvalues come from
  for _ = 1, self:size() do self:proto(depth + 1) end

  local lines = self:lines(firstLine, count)
  for _ = 1, self:size() do -- the names of locals, with their ranges
    self:string()
    self:size()
    self:size()
  end
  for _ = 1, self:size() do self:string() end -- the names of upvalues
  return {
    code = code, constants = constants, parameters = parameters, registers = registers,
    lines = lines,
  }
end

---@param text string
---@return kessrel.Proto
function bytecode.read(text)
  if text:sub(1, #HEADER) ~= HEADER then damaged("its header is another's") end
  return setmetatable({ text = text, at = #HEADER + 2 }, Reader):proto(0)
end

return bytecode
