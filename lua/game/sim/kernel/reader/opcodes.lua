-- Lua's instructions, each as the statement that means the same. Statement k is instruction k.
-- lua54.lua and lua55.lua number them, and have those whose meaning depends on the version.

local opcodes = {}

-- In the order of their metamethods from number FIRST_EVENT.
local OPERATORS = {
  "add", "sub", "mul", "mod", "pow", "div", "idiv", "band", "bor", "bxor", "shl", "shr",
}
local OPERATOR_NAMES = {
  "ADD", "SUB", "MUL", "MOD", "POW", "DIV", "IDIV", "BAND", "BOR", "BXOR", "SHL", "SHR",
}
local FIRST_EVENT = 6

-- Signed operands are stored with these added.
local BX_BIAS, BYTE_BIAS, JUMP_BIAS = 0xffff, 0x7f, 0xffffff

local NOTHING = { op = "nothing" }

---@param why string
function opcodes.damaged(why) error(("not a function of %s: %s"):format(_VERSION, why), 0) end

--- The instruction being translated, with what surrounds it.
---@class kessrel.Bytecode
---@field pc integer
---@field word integer
---@field a integer
---@field b integer
---@field c integer
---@field k boolean
---@field bx integer
---@field names string[] of the opcodes, from 1
---@field words integer[]
---@field constants table<integer, any>
---@field operands table<integer, kessrel.Operand> those that have been used
---@field children kessrel.Proto[]
local Instruction = {}
Instruction.__index = Instruction

local function literal(value) return { value = value } end
local function upvalue(index) return { upvalue = index + 1 } end

---@param index integer
---@return kessrel.Operand
function Instruction:constant(index)
  self.operands[index] = self.operands[index] or { value = self.constants[index] }
  return self.operands[index]
end

---@return kessrel.Operand
function Instruction:operandC() return self.k and self:constant(self.c) or self.c end

---@param pc integer
---@return integer
function Instruction:inside(pc)
  if not self.words[pc] then opcodes.damaged("a jump leaves the function") end
  return pc
end

---@return integer
function Instruction:following() return self.words[self:inside(self.pc + 1)] end

---@type table<string, fun(at: kessrel.Bytecode): kessrel.Statement>
local AS = {}

local function move(at, from) return { from, op = "move", to = at.a } end
function AS.MOVE(at) return move(at, at.b) end
function AS.LOADI(at) return move(at, literal(at.bx - BX_BIAS)) end
function AS.LOADF(at) return move(at, literal(at.bx - BX_BIAS + 0.0)) end
function AS.LOADK(at) return move(at, at:constant(at.bx)) end
function AS.LOADKX(at) return move(at, at:constant(at:following() >> 7)) end
function AS.LOADFALSE(at) return move(at, literal(false)) end
function AS.LOADTRUE(at) return move(at, literal(true)) end
function AS.GETUPVAL(at) return move(at, upvalue(at.b)) end
function AS.LOADNIL(at) return { op = "clear", to = at.a, results = at.b + 1 } end
function AS.SETUPVAL(at) return { upvalue(at.b), at.a, op = "setUpvalue" } end

local function get(at, from, key) return { from, key, op = "get", to = at.a } end
function AS.GETTABUP(at) return get(at, upvalue(at.b), at:constant(at.c)) end
function AS.GETTABLE(at) return get(at, at.b, at.c) end
function AS.GETI(at) return get(at, at.b, literal(at.c)) end
function AS.GETFIELD(at) return get(at, at.b, at:constant(at.c)) end

local function set(at, into, key) return { into, key, at:operandC(), op = "set" } end
function AS.SETTABUP(at) return set(at, upvalue(at.a), at:constant(at.b)) end
function AS.SETTABLE(at) return set(at, at.a, at.b) end
function AS.SETI(at) return set(at, at.a, literal(at.b)) end
function AS.SETFIELD(at) return set(at, at.a, at:constant(at.b)) end

function AS.NEWTABLE(at) return { op = "table", to = at.a } end

--- Lua turns `2 * x` round, and makes `x - 1` a sum. The next instruction says what was written.
---@param at kessrel.Bytecode
local function withConstant(at, operator, x, y)
  local word = at:following()
  local statement = { x, y, op = "binary", operator = operator, to = at.a }
  local b, turned = word >> 16 & 0xff, word & 0x8000 ~= 0
  local event = OPERATORS[(word >> 24) - FIRST_EVENT + 1]
  if turned or event ~= operator then
    local isImmediate = at.names[(word & 0x7f) + 1] == "MMBINI"
    local written = isImmediate and literal(b - BYTE_BIAS) or at:constant(b)
    statement.event = turned and { written, at.b, operator = event }
      or { at.b, written, operator = event }
  end
  return statement
end

for place, operator in ipairs(OPERATORS) do
  local name = OPERATOR_NAMES[place]
  AS[name] = function(at) return { at.b, at.c, op = "binary", operator = operator, to = at.a } end
  AS[name .. "K"] = function(at) return withConstant(at, operator, at.b, at:constant(at.c)) end
end
function AS.ADDI(at) return withConstant(at, "add", at.b, literal(at.c - BYTE_BIAS)) end
function AS.SHRI(at) return withConstant(at, "shr", at.b, literal(at.c - BYTE_BIAS)) end
function AS.SHLI(at) return withConstant(at, "shl", literal(at.c - BYTE_BIAS), at.b) end

for name, operator in pairs({ UNM = "unm", BNOT = "bnot", NOT = "not", LEN = "len" }) do
  AS[name] = function(at) return { at.b, op = "unary", operator = operator, to = at.a } end
end

function AS.CONCAT(at) return { op = "concat", to = at.a, first = at.a, count = at.b } end
function AS.CLOSE(at) return { op = "close", first = at.a } end
function AS.TBC(at) return { at.a, op = "guard" } end
function AS.VARARG(at) return { op = "varargs", to = at.a, results = at.c - 1, base = at.a } end

function AS.CLOSURE(at)
  local proto = at.children[at.bx + 1] or opcodes.damaged("a function is missing")
  return { op = "closure", to = at.a, proto = proto }
end

function AS.JMP(at)
  return { op = "jump", target = at:inside(at.pc + 1 + (at.word >> 7) - JUMP_BIAS) }
end

function AS.LFALSESKIP(at)
  return { literal(false), op = "jump", to = at.a, target = at:inside(at.pc + 2) }
end

--- A test is followed by the jump that it takes when its outcome is `k`.
---@param at kessrel.Bytecode
local function branch(at, operator, x, y)
  return {
    x, y, op = "branch", operator = operator, expected = at.k, otherwise = at:inside(at.pc + 2),
    target = at:inside(at.pc + 2 + (at:following() >> 7) - JUMP_BIAS),
  }
end

local function immediate(at) return literal(at.b - BYTE_BIAS + (at.c ~= 0 and 0.0 or 0)) end

for name, operator in pairs({ EQ = "eq", LT = "lt", LE = "le" }) do
  AS[name] = function(at) return branch(at, operator, at.a, at.b) end
  AS[name .. "I"] = function(at) return branch(at, operator, at.a, immediate(at)) end
end
function AS.EQK(at) return branch(at, "eq", at.a, at:constant(at.b)) end
function AS.GTI(at) return branch(at, "lt", immediate(at), at.a) end
function AS.GEI(at) return branch(at, "le", immediate(at), at.a) end
function AS.TEST(at) return branch(at, "true", at.a) end

function AS.TESTSET(at)
  local statement = branch(at, "true", at.b)
  statement.to = at.a
  return statement
end

-- A tail call is followed by a RETURN of all its results.
local function call(at, results)
  return {
    at.a, op = "call", first = at.a + 1, count = at.b - 1, to = at.a, results = results,
    base = at.a,
  }
end
function AS.CALL(at) return call(at, at.c - 1) end
function AS.TAILCALL(at) return call(at, -1) end

function AS.RETURN(at) return { op = "return", first = at.a, count = at.b - 1 } end
function AS.RETURN0(at) return { op = "return", first = at.a, count = 0 } end
function AS.RETURN1(at) return { op = "return", first = at.a, count = 1 } end

function AS.FORLOOP(at)
  return {
    op = "repeat", base = at.a, target = at:inside(at.pc + 1 - at.bx), otherwise = at.pc + 1,
  }
end

function AS.TFORCALL(at) return { op = "nothing", base = at.a } end

--- How one version of Lua differs from another in its instructions.
---@class kessrel.InstructionSet
---@field names string the opcodes in their order
---@field countSlots integer the registers that a numeric `for` keeps below its variable
---@field iterateSlots integer and those of a generic one
---@field sizeBits integer of SETLIST's 16, how many hold the size; the rest hold the offset
---@field own table<string, fun(at: kessrel.Bytecode): kessrel.Statement>

---@param version kessrel.InstructionSet
---@return table<string, fun(at: kessrel.Bytecode): kessrel.Statement>
local function meanings(version)
  local as = setmetatable(version.own, { __index = AS })

  function as.SETLIST(at)
    local size = at.word >> 16 & (1 << version.sizeBits) - 1
    local high = at.k and at:following() >> 7 or 0
    local offset = (high << 16 | at.word >> 16) >> version.sizeBits
    return {
      at.a, op = "items", first = at.a + 1, count = size > 0 and size or -1, offset = offset,
    }
  end

  function as.FORPREP(at)
    local again = at.pc + 1 + at.bx
    return {
      at.a, at.a + 1, at.a + 2, op = "count", to = at.a + version.countSlots, base = at.a,
      last = again - 1, again = again, target = at:inside(again + 1),
    }
  end

  function as.TFORPREP(at)
    local calling = at:inside(at.pc + 1 + at.bx)
    return {
      op = "iterate", first = at.a, count = 4, to = at.a + version.iterateSlots,
      results = at.words[calling] >> 24, base = at.a, last = calling - 1, again = calling + 1,
      target = at:inside(calling + 2),
    }
  end

  function as.TFORLOOP(at)
    return {
      at.a + version.iterateSlots, op = "repeat", target = at:inside(at.pc + 1 - at.bx),
      otherwise = at.pc + 1,
    }
  end

  return as
end

---@param version kessrel.InstructionSet
---@return fun(words: integer[], constants: table, children: kessrel.Proto[]): kessrel.Statement[]
function opcodes.translator(version)
  local byName, names = meanings(version), {}
  for name in version.names:gmatch("%S+") do names[#names + 1] = name end
  return function(words, constants, children)
    local code, previous = {}, NOTHING
    local at = setmetatable({ names = names, words = words, constants = constants,
      children = children, operands = {} }, Instruction)
    for pc, word in ipairs(words) do
      local as = byName[names[(word & 0x7f) + 1] or opcodes.damaged("an opcode is unknown")]
      at.pc, at.word, at.a, at.k = pc, word, word >> 7 & 0xff, word & 0x8000 ~= 0
      at.b, at.c, at.bx = word >> 16 & 0xff, word >> 24, word >> 15
      previous = as and previous.op ~= "branch" and as(at) or NOTHING
      code[pc] = previous
    end
    return code
  end
end

return opcodes
