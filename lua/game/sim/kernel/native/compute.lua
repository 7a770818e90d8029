-- Prints the instructions that only compute, as calls of their meanings, and notes what is known of
-- their results.

local Body = require("game.sim.kernel.native.body")
local masks = require("game.sim.kernel.native.masks")
local native = require("game.sim.core").native
local ramps = require("game.sim.kernel.native.ramps")

local compute = {}

--- The opcodes that have a meaning.
---@type table<string, true>
compute.OPS = {}
for _, header in ipairs({ "vm/meanings.h", "vm/segment.h" }) do
  for op in native.header(header):gmatch("\nMEANING%(([%w_]+),") do compute.OPS[op] = true end
end

-- One of these on two f32s rounds to the f32 that it would by way of a double.
local SINGLE = { FADD = "+", FSUB = "-", FMUL = "*", FDIV = "/" }

--- By opcode, the bits that its result needs, from those of its operands and its number.
---@type table<string, fun(a: integer, b: integer, n: integer): integer>
local BITS = {
  IADD = function(a, b) return math.max(a, b) + 1 end,
  IMUL = function(a, b) return a + b end,
  SHL = function(a, _, n) return a + n end,
  SHR = function(_, _, n) return 65 - n end,
  SAR = function(a, _, n) return math.max(1, a - n) end,
  SELECT = function(a, b) return math.max(a, b) end,
  IMOD = function(_, b) return b end,
}
BITS.ISUB, BITS.IADDIF, BITS.IMUL32 = BITS.IADD, BITS.IADD, BITS.IMUL
BITS.IMIN, BITS.IMAX, BITS.OR, BITS.XOR = BITS.SELECT, BITS.SELECT, BITS.SELECT, BITS.SELECT
BITS.AND = BITS.SELECT

---@param body kessrel.native.Body
---@param number integer
---@param kind "t"|"k"
---@return string
local function tableOf(body, number, kind)
  local cells = body.program.tables[number]
  local keys = ("%s, %d"):format(Body.integer(cells.first), cells.count)
  if kind == "k" then return keys end
  return body:once("wide_table", "wide_open_table(frame->cells + %d, %s)", cells.cell, keys)
end

--- A cheaper call with the same result, where what is known of the operands allows one.
---@param body kessrel.native.Body
---@param op string
---@param a kessrel.native.Value
---@param b kessrel.native.Value|string
---@param c kessrel.native.Value
---@return kessrel.native.Value?
local function shortcut(body, op, a, b, c)
  if op == "SELECT" and (a.constant ~= nil or b == c) then
    return a.constant and b --[[@as kessrel.native.Value]] or c
  end
  if op == "SELECT" and c.constant == 0 then return body:call("wu", "wide_where", a, b) end
  if op == "SELECT" and b.constant == 0 then return body:call("wu", "wide_where_not", a, c) end
  if op == "IADDIF" and c.constant == 1 then return body:call("wu", "wide_count", a, b) end
  if op == "IADDIF" then
    return body:call("wu", "wide_IADD", b, body:call("wu", "wide_where", a, c))
  end
  if op == "IMUL" and a.sum and b.constant then
    -- Neighbours share the product, which is costly in 64 bits.
    local product = body:call("wu", "wide_IMUL", a.sum.root, b)
    return body:call("wu", "wide_IADD", product, body:constant(a.sum.offset * b.constant))
  end
  if op == "TOFLOAT" and (a.bits or 64) <= 51 then
    return body:call("wu", "(wu)wide_small_to_float", a)
  end
  local ramp = op == "ENTRY" and a.uniform and a.ramp
  if ramp then return body:value("wu", ("wide_u(wide_cell(%s, %s))"):format(ramp.base, b), true) end
  return nil
end

---@type kessrel.native.Printer
function compute.print(body, at)
  local op, arguments, values = at.op, {}, {}
  for place, kind in at.kinds:gmatch("()([^VM])") do
    local number, name = at.operand[place], at.names[place]
    local argument = name and body:read(name) or kind == "n" and tostring(number)
      or tableOf(body, number, kind)
    arguments[#arguments + 1], values[#values + 1] = argument, kind == "v" and argument or nil
  end
  local count = body.count
  local result = masks[op] and masks[op](body, table.unpack(arguments))
    or shortcut(body, op, table.unpack(arguments))
    or body:call(Body.typeOf(at.names[1]), "wide_" .. op, table.unpack(arguments))
  body:write(at.names[1], result)
  if body.count == count then return end

  local a, b = values[1], values[2] or {}
  if op == "PICK" then
    result.keeps = { unless = arguments[1], yes = arguments[2], from = arguments[3] }
  elseif op == "ILT" and a.uniform and b.uniform and ramps.of(a) and ramps.of(b) then
    result.test = body:declare("bool", ("(int64_t)%s < (int64_t)%s"):format(ramps.of(a).base,
      ramps.of(b).base), true)
  end
  if not at.kinds:find("^V") then return end

  if SINGLE[op] and a.exact and b.exact then
    result.words = body:let("half_f", "%s %s %s", a.words, SINGLE[op], b.words).c
  elseif op == "IADD" and b.constant then
    local sum = a.sum or { root = a, offset = 0 }
    result.sum = { root = sum.root, offset = sum.offset + b.constant }
  elseif op == "SELECT" then
    result.keeps = { unless = arguments[1], yes = a, from = b }
  elseif op:find("IF$") then
    result.keeps = { unless = arguments[1], from = a }
  end
  result.bits = BITS[op] and math.min(64, BITS[op](a.bits or 64, b.bits or 64, at.operand[3]))
  if not result.keeps then ramps.follow(body, at, values, result) end
end

return compute
