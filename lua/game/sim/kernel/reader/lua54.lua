-- What is Lua 5.4's own in a dump and in its instructions.

local opcodes = require("game.sim.kernel.reader.opcodes")

local own = {}

function own.SELF(at) return { at.b, at:operandC(), op = "method", to = at.a, results = 2 } end

---@type kessrel.DumpFormat
return {
  header = "\27Lua\x54\0\x19\x93\r\n\x1a\n" .. string.pack("BBBjn", 4, 8, 8, 0x5678, 370.5),
  alignment = 1, lastByte = 0x80, sourceFirst = true,

  string = function(self)
    local size = self:size()
    if size == 0 then return nil end
    local at = self:skip(size - 1)
    return self.text:sub(at, self.at - 1)
  end,
  integer = function(self) return (string.unpack("j", self.text, self:skip(8))) end,
  absoluteLine = function(self) return self:size(), self:size() end,

  translate = opcodes.translator({
    countSlots = 3, iterateSlots = 4, sizeBits = 8, own = own,
    names = [[
      MOVE LOADI LOADF LOADK LOADKX LOADFALSE LFALSESKIP LOADTRUE LOADNIL GETUPVAL SETUPVAL GETTABUP
      GETTABLE GETI GETFIELD SETTABUP SETTABLE SETI SETFIELD NEWTABLE SELF ADDI ADDK SUBK MULK MODK
      POWK DIVK IDIVK BANDK BORK BXORK SHRI SHLI ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR
      MMBIN MMBINI MMBINK UNM BNOT NOT LEN CONCAT CLOSE TBC JMP EQ LT LE EQK EQI LTI LEI GTI GEI
      TEST TESTSET CALL TAILCALL RETURN RETURN0 RETURN1 FORLOOP FORPREP TFORPREP TFORCALL TFORLOOP
      SETLIST CLOSURE VARARG VARARGPREP EXTRAARG
    ]],
  }),
}
