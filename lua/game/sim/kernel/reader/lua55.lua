-- What is Lua 5.5's own in a dump and in its instructions.

local opcodes = require("game.sim.kernel.reader.opcodes")

local HAS_VARARG_TABLE = 2 -- of a function's flags

local NAMED_VARARGS = {
  op = "nothing", refusal = { "name its ...", "write local args = table.pack(...)" },
}

local own = {}

function own.SELF(at) return { at.b, at:constant(at.c), op = "method", to = at.a, results = 2 } end
function own.GETVARG() return NAMED_VARARGS end

function own.ERRNNIL()
  return { op = "nothing", refusal = { "define a global", "make it a local" } }
end

--- A string is written once, with a zero after it. Later it is named by its number.
---@param self kessrel.DumpReader
---@return string?
local function readString(self)
  local size = self:size()
  if size == 0 then
    local number = self:size()
    if number > #self.strings then opcodes.damaged("a string is missing") end
    return self.strings[number]
  end
  local at = self:skip(size)
  self.strings[#self.strings + 1] = self.text:sub(at, self.at - 2)
  return self.strings[#self.strings]
end

---@type kessrel.DumpFormat
return {
  header = "\27Lua\x55\0\x19\x93\r\n\x1a\n"
    .. string.pack("Bi4BI4BjBn", 4, -0x5678, 4, 0x12345678, 8, -0x5678, 8, -370.5),
  alignment = 4, lastByte = 0, sourceFirst = false,

  string = readString,
  integer = function(self) -- the lowest bit is the sign
    local bits = self:unsigned()
    return bits >> 1 ~ -(bits & 1)
  end,
  absoluteLine = function(self)
    self:align()
    local pc, line = string.unpack("i4i4", self.text, self:skip(8))
    return pc, line
  end,

  -- The first instruction of a function with `...` is the one that makes that table.
  finish = function(proto, flags)
    if flags & HAS_VARARG_TABLE ~= 0 then proto.code[1] = NAMED_VARARGS end
  end,

  translate = opcodes.translator({
    countSlots = 2, iterateSlots = 3, sizeBits = 6, own = own,
    names = [[
      MOVE LOADI LOADF LOADK LOADKX LOADFALSE LFALSESKIP LOADTRUE LOADNIL GETUPVAL SETUPVAL GETTABUP
      GETTABLE GETI GETFIELD SETTABUP SETTABLE SETI SETFIELD NEWTABLE SELF ADDI ADDK SUBK MULK MODK
      POWK DIVK IDIVK BANDK BORK BXORK SHLI SHRI ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR
      MMBIN MMBINI MMBINK UNM BNOT NOT LEN CONCAT CLOSE TBC JMP EQ LT LE EQK EQI LTI LEI GTI GEI
      TEST TESTSET CALL TAILCALL RETURN RETURN0 RETURN1 FORLOOP FORPREP TFORPREP TFORCALL TFORLOOP
      SETLIST CLOSURE VARARG GETVARG ERRNNIL VARARGPREP EXTRAARG
    ]],
  }),
}
