-- Lua's operators on numbers, as lvm.c defines them, for lanes that may mix integers and floats.

local cases = require("game.sim.kernel.front.cases")
local fold = require("game.sim.kernel.ir.fold")
local value = require("game.sim.kernel.front.value")

local number = {}

local INT, FLOAT, asFloat = value.INT, value.FLOAT, value.asFloat

--- `v` as a number. Where it is none its lanes fault, and if that is all of them a 0 stands in.
---@param g kessrel.Context
---@param v kessrel.Value
---@param action? string
---@return kessrel.Value
function number.of(g, v, action)
  return value.expect(g, v, INT, FLOAT, action or "perform arithmetic on") or value.constant(g, 0)
end

--- A number that is `int` on the lanes of `whole`, and `float` on the others.
---@param g kessrel.Context
---@param whole kessrel.Node
---@param int kessrel.Node
---@param float kessrel.Node
---@param wide? boolean
---@return kessrel.Value
function number.mixed(g, whole, int, float, wide)
  return value.settle(g, {
    [INT] = whole, [FLOAT] = g:invert(whole), int = int, float = float, wide = wide,
  })
end

--- The lanes of a number as integers, by `convert` where they are floats.
---@param g kessrel.Context
---@param v kessrel.Value
---@param convert fun(g: kessrel.Context, float: kessrel.Node): kessrel.Node
---@return kessrel.Node
function number.asInt(g, v, convert)
  if not v[FLOAT] then return v.int end
  if not v[INT] then return convert(g, v.float) end
  return g:op("SELECT", v[INT], v.int, g:under(v[FLOAT], convert, v.float))
end

--- The lanes on which a float has an integer's value.
---@param g kessrel.Context
---@param float kessrel.Node
---@return kessrel.Node
function number.isWhole(g, float)
  return g:both(g:op("FEQ", g:op("TRUNC", float), float), g:op("FITS", float))
end

local function exactly(g, float)
  g:fault(g:invert(number.isWhole(g, float)), "number has no integer representation")
  return g:op("TOINT", float)
end

--- An operand of a bit operator.
---@param g kessrel.Context
---@param v kessrel.Value
---@return kessrel.Node
function number.bits(g, v)
  return number.asInt(g, number.of(g, v, "perform bitwise operation on"), exactly)
end

---@param op string
local function plain(op)
  return function(g, a, b) return g:op(op, a, b) end
end

---@param op string
---@param message string
---@return fun(g: kessrel.Context, a: kessrel.Node, b: kessrel.Node): kessrel.Node
function number.dividing(op, message)
  return function(g, a, b)
    g.bindings:pin(g, b)
    g:fault(g:op("IEQ", b, g:int(0)), message)
    return g:op(op, a, b)
  end
end

local function small(a, b) return fold.within(a, 1 << 52) and fold.within(b, 1 << 52) end

--- `agrees` says that on these integers the float operation gives the integer's result, converted.
---@class kessrel.Rule
---@field int fun(g: kessrel.Context, a: kessrel.Node, b: kessrel.Node): kessrel.Node
---@field float fun(g: kessrel.Context, a: kessrel.Node, b: kessrel.Node): kessrel.Node
---@field agrees? fun(a: kessrel.Node, b: kessrel.Node): boolean
---@field faults? boolean

---@param g kessrel.Context
---@param rule kessrel.Rule
---@param a kessrel.Value
---@param b kessrel.Value
---@return kessrel.Value
function number.apply(g, rule, a, b)
  a, b = number.of(g, a), number.of(g, b)
  if a.only == INT and b.only == INT then return value.int(g, rule.int(g, a.int, b.int)) end
  local function floats() return rule.float(g, asFloat(g, a), asFloat(g, b)) end
  if not (a[INT] and b[INT]) then return value.float(g, floats()) end

  local whole = g:both(a[INT], b[INT])
  local int = g:under(rule.faults and whole or g.ALL, rule.int, a.int, b.int)
  local wide = rule.agrees and rule.agrees(a.int, b.int)
    and value.floatIsFree(g, a) and value.floatIsFree(g, b)
  return number.mixed(g, whole, int, g:under(wide and g.ALL or g:invert(whole), floats), wide)
end

---@type table<string, kessrel.Rule>
local RULES = {
  add = { int = plain("IADD"), float = plain("FADD"), agrees = small },
  sub = { int = plain("ISUB"), float = plain("FSUB"), agrees = small },
  mul = {
    int = plain("IMUL"), float = plain("FMUL"),
    -- As floats, 0 times a negative number is -0.
    agrees = function(a, b) return a.lo >= 0 and b.lo >= 0 and math.max(a.hi, b.hi) < 1 << 26 end,
  },
  mod = {
    int = number.dividing("IMOD", "attempt to perform 'n%0'"), faults = true,
    float = plain("FMOD"),
  },
  idiv = {
    int = number.dividing("IDIV", "attempt to divide by zero"), faults = true,
    float = function(g, a, b) return g:op("FLOOR", g:op("FDIV", a, b)) end,
  },
}

--- The binary operators, by the name of their metamethod.
---@type table<string, fun(g: kessrel.Context, a: kessrel.Value, b: kessrel.Value): kessrel.Value>
number.binary = {}

for name, rule in pairs(RULES) do
  number.binary[name] = function(g, a, b) return number.apply(g, rule, a, b) end
end

for name, op in pairs({ div = "FDIV", pow = "FPOW" }) do
  number.binary[name] = function(g, a, b)
    a, b = number.of(g, a), number.of(g, b)
    return value.float(g, g:op(op, asFloat(g, a), asFloat(g, b)))
  end
end

for name, op in pairs({ band = "AND", bor = "OR", bxor = "XOR", shl = "SHIFT", shr = "SHIFT" }) do
  number.binary[name] = function(g, a, b)
    local x, y = number.bits(g, a), number.bits(g, b)
    if op == "SHIFT" then g.bindings:pin(g, y) end
    return value.int(g, g:op(op, x, name == "shr" and g:op("ISUB", g:int(0), y) or y))
  end
end

--- An operation that keeps a number's type.
---@param g kessrel.Context
---@param v kessrel.Value
---@param int fun(g: kessrel.Context, a: kessrel.Node): kessrel.Node
---@param op string
---@return kessrel.Value
function number.map(g, v, int, op)
  v = number.of(g, v)
  if not v[FLOAT] then return value.int(g, int(g, v.int)) end
  if not v[INT] then return value.float(g, g:op(op, v.float)) end
  local wide = op == "FABS" and v.wide and v.int.lo > math.mininteger
  return number.mixed(g, v[INT], int(g, v.int), g:op(op, v.float), wide)
end

---@param g kessrel.Context
---@param a kessrel.Node
---@return kessrel.Node
function number.negate(g, a) return g:op("ISUB", g:int(0), a) end

--- A rounded number as math.floor gives it: an integer, or a float where none holds it. Carrying
--- that rare float through all that follows is costly, so such a lane is left to the fallback if it
--- can be.
---@param g kessrel.Context
---@param v kessrel.Value
---@param op "FLOOR"|"CEIL"|"TRUNC"
---@return kessrel.Value
function number.round(g, v, op)
  if v.only == INT then return v end
  if not (value.isExact(v) and value.floatIsFree(g, v)) then
    return cases.byKind(g, v, function(part) return number.round(g, part, op) end)
  end
  local whole = g:op(op, asFloat(g, v))
  local result
  if whole.variance > g.PER_RUN and g:mayDefer() then
    local narrow = { whole, op = "NARROW", lo = -0x7fffffff, hi = 0x7fffffff }
    result, g.defers = value.int(g, g:effect(narrow, whole.variance)), true
  else
    result = number.mixed(g, g:op("FITS", whole), g:op("TOINT", whole), whole)
  end
  -- Adding 0 turns -0 into the 0 that the integer converts to.
  result.float, result.wide, result.exact = g:op("FADD", whole, g:float(0.0)), true, true
  -- Comparisons of a mixed number are made on its floats, so footprint.lua must look there.
  if not result.only then g.like[result.int] = result.float end
  return result
end

local function compareInts(g, op, a, b)
  if op == "LE" then return g:invert(g:op("ILT", b, a)) end
  return g:op("I" .. op, a, b)
end

--- An integer past 2^53 rounds as it converts, so a tie of the floats is settled as integers.
--- The float is then whole and fits, unless it is 2^63.
local function compareUnlike(g, op, a, b)
  local x, y = asFloat(g, a), asFloat(g, b)
  local float, tie = a.only == FLOAT and x or y, g:op("FEQ", x, y)
  local settled = g:under(tie, function()
    local whole = g:op("TOINT", float)
    local asInts = compareInts(g, op, a.only == INT and a.int or whole, b.only == INT and b.int
      or whole)
    return g:pick(g:op("FITS", float), asInts, op ~= "EQ" and a.only == INT and g.ALL or g.NONE)
  end)
  return g:pick(tie, settled, op == "EQ" and g.NONE or g:op("FLT", x, y))
end

--- The lanes on which `a op b` holds, for two numbers.
---@param g kessrel.Context
---@param op "LT"|"LE"|"EQ"
---@param a kessrel.Value
---@param b kessrel.Value
---@return kessrel.Node
function number.compare(g, op, a, b)
  if a.only == INT and b.only == INT then return compareInts(g, op, a.int, b.int) end
  local plainly = a.only and b.only or value.floatIsFree(g, a) and value.floatIsFree(g, b)
  if plainly and value.isExact(a) and value.isExact(b) then
    return g:op("F" .. op, asFloat(g, a), asFloat(g, b))
  end
  if a.only and b.only then return compareUnlike(g, op, a, b) end
  local result = cases.byKind(g, a, function(x)
    return cases.byKind(g, b, function(y) return value.boolean(g, number.compare(g, op, x, y)) end)
  end)
  return result[value.YES] or g.NONE
end

--- A choice of integers, known not to go past `bound` on the lanes that take it as an integer.
---@param g kessrel.Context
---@param choice kessrel.Node
---@param which "MIN"|"MAX"
---@param bound kessrel.Node|false|nil
---@return kessrel.Node
local function bounded(g, choice, which, bound)
  if not bound then return choice end
  local own = { choice[1], choice[2], choice[3], op = "SELECT", lo = choice.lo, hi = choice.hi }
  if which == "MIN" then own.hi = math.min(own.hi, bound.hi) end
  if which == "MAX" then own.lo = math.max(own.lo, bound.lo) end
  return g:add(own, choice.variance, choice.scope)
end

--- math.min or math.max of two: the first, unless the second goes past it. It keeps its type.
---@param g kessrel.Context
---@param which "MIN"|"MAX"
---@param a kessrel.Value
---@param b kessrel.Value
---@return kessrel.Value
function number.extreme(g, which, a, b)
  a, b = number.of(g, a, "compare"), number.of(g, b, "compare")
  if a.only == INT and b.only == INT then return value.int(g, g:op("I" .. which, a.int, b.int)) end
  local function floats() return g:op("F" .. which, asFloat(g, a), asFloat(g, b)) end
  if a.only == FLOAT and b.only == FLOAT then return value.float(g, floats()) end

  local second = which == "MIN" and number.compare(g, "LT", b, a) or number.compare(g, "LT", a, b)
  local result = value.merge(g, second, b, a)
  if result ~= a and result ~= b and result[INT] and result.int.op == "SELECT" then
    result.int = bounded(g, result.int, which, a.only == INT and a.int or b.only == INT and b.int)
  end
  if result ~= a and result ~= b and result.exact then
    result.float, result.wide = floats(), true
    if result[INT] and result.int.op == "SELECT" then g.like[result.int] = result.float end
  end
  return result
end

return number
