-- What the compiler knows of each lane operation: its result on constants, the cheaper operation
-- that gives the same bits, and the range of an integer result.

local simMath = require("game.sim.math")

local fold = {}

local MIN, MAX = math.mininteger, math.maxinteger

--- Each takes constants. An operation with no entry is left to the prologue.
---@type table<string, fun(a: any, b: any): any>
fold.constant = {
  FADD = function(a, b) return a + b end,
  FSUB = function(a, b) return a - b end,
  FMUL = function(a, b) return a * b end,
  FDIV = function(a, b) return a / b end,
  FMOD = function(a, b) return a % b end,
  FPOW = function(a, b) return a ^ b end,
  FNEG = function(a) return -a end,
  FLOOR = function(a) return a // 1 end,
  CEIL = function(a) return -(-a // 1) end,
  TRUNC = function(a) return a < 0 and -(-a // 1) or a // 1 end,
  FLT = function(a, b) return a < b end,
  FLE = function(a, b) return a <= b end,
  FEQ = function(a, b) return a == b end,
  FITS = function(a) return a >= -2 ^ 63 and a < 2 ^ 63 end,
  IDIV = function(a, b) return b == 0 and 0 or a // b end,
  IMOD = function(a, b) return b == 0 and 0 or a % b end,
  AND = function(a, b) return a & b end,
  OR = function(a, b) return a | b end,
  XOR = function(a, b) return a ~ b end,
  SHL = function(a, n) return a << n end,
  SHR = function(a, n) return a >> n end,
  TOFLOAT = function(a) return a + 0.0 end,
  TOINT = function(a) return math.tointeger((math.modf(a))) or 0 end,
  FMIN = math.min, FMAX = math.max, FABS = math.abs, SQRT = math.sqrt, LOG = simMath.log,
}
for int, float in pairs({
  IADD = "FADD", ISUB = "FSUB", IMUL = "FMUL", IMIN = "FMIN", IMAX = "FMAX", ILT = "FLT",
  IEQ = "FEQ", SHIFT = "SHL",
}) do
  fold.constant[int] = fold.constant[float]
end

--- Sorting their operands puts a constant second, and lets `a + b` serve for `b + a`.
fold.commutes = {
  FADD = true, FMUL = true, FEQ = true, IADD = true, IMUL = true, IMIN = true, IMAX = true,
  IEQ = true, AND = true, OR = true, XOR = true,
}

---@param n any
---@return integer? k such that n is 2^k
local function exponent(n)
  if not n or n <= 0 or n & n - 1 ~= 0 then return nil end
  local k = 0
  while 1 << k ~= n do k = k + 1 end
  return k
end

---@param node kessrel.Node
---@param limit integer
---@return boolean
function fold.within(node, limit) return node.lo >= -limit and node.hi <= limit end

local function withoutZero(_, a, b) return b.value == 0 and a or nil end

--- Each may give a node that stands for the operation.
---@type table<string, fun(g: kessrel.Graph, a: any, b: any, c: any): kessrel.Node?>
fold.simpler = {
  IADD = withoutZero, ISUB = withoutZero, OR = withoutZero, XOR = withoutZero,
  SHL = function(_, a, n) return n == 0 and a or nil end,
  SAR = function(g, a, n) return a.lo >= 0 and g:op("SHR", a, n) or nil end,
  SHR = function(_, a, n) return n == 0 and a or nil end,
  IMUL = function(g, a, b)
    if b.value == 0 then return b end
    if exponent(b.value) then return g:op("SHL", a, exponent(b.value)) end
    local small = a.lo >= -0x80000000 and b.lo >= -0x80000000 and math.max(a.hi, b.hi) <= 0x7fffffff
    return small and g:op("IMUL32", a, b) or nil
  end,
  IDIV = function(g, a, b) return exponent(b.value) and g:op("SAR", a, exponent(b.value)) end,
  IMOD = function(g, a, b) return exponent(b.value) and g:op("AND", a, g:int(b.value - 1)) end,
  SHIFT = function(g, a, b)
    local n = b.value
    if not n then return nil end
    if n <= -64 or n >= 64 then return g:int(0) end
    return n >= 0 and g:op("SHL", a, n) or g:op("SHR", a, -n)
  end,
  ILT = function(g, a, b) return a.hi < b.lo and g.ALL or a.lo >= b.hi and g.NONE or nil end,
  IEQ = function(g, a, b)
    return a == b and g.ALL or (a.hi < b.lo or b.hi < a.lo) and g.NONE or nil
  end,
  FMUL = function(_, a, b) return b.value == 1 and a or nil end,
  FPOW = function(g, a, b) return b.value == 2 and g:op("FMUL", a, a) or nil end,
  -- The reciprocal of a power of two is exact.
  FDIV = function(g, a, b)
    local by = b.value and math.abs(b.value)
    local exact = by and (exponent(math.tointeger(by)) or exponent(math.tointeger(1 / by)))
    if not exact or string.unpack("j", string.pack("n", by)) << 12 ~= 0 then return nil end
    return g:op("FMUL", a, g:float(1 / b.value))
  end,
  TOINT = function(_, a)
    return a.op == "TOFLOAT" and fold.within(a[1], 1 << 53) and a[1] or nil
  end,
  SELECT = function(g, mask, yes, no)
    return (mask == g.ALL or yes == no) and yes or mask == g.NONE and no or nil
  end,
  WITHIN = function(g, key, keys)
    return key.lo >= keys.first and key.hi < keys.first + keys.count and g.ALL or nil
  end,
}

--- The range of `apply` over the corners of two ranges, unless it may wrap. Doubles can tell that.
---@param apply fun(a: number, b: number): any
---@return fun(a: table, b: table): integer?, integer?
local function corners(apply)
  return function(a, b)
    local lo, hi = MAX, MIN
    for k = 0, 3 do
      local x, y = k & 1 == 0 and a.lo or a.hi, k & 2 == 0 and b.lo or b.hi
      if math.abs(apply(x + 0.0, y + 0.0)) > 2 ^ 63 - 2 ^ 20 then return nil end
      local result = apply(x, y)
      lo, hi = math.min(lo, result), math.max(hi, result)
    end
    return lo, hi
  end
end

local product = corners(fold.constant.IMUL)

local function bitwise(a, b)
  if a.lo < 0 or b.lo < 0 then return nil end
  local all = a.hi | b.hi
  for k = 0, 5 do all = all | all >> (1 << k) end
  return 0, all
end

--- Each gives bounds that hold on every lane that matters, or nothing.
---@type table<string, fun(a: any, b: any, c: any): integer?, integer?>
fold.range = {
  IADD = corners(fold.constant.IADD), ISUB = corners(fold.constant.ISUB), IMUL = product,
  IMUL32 = product, OR = bitwise, XOR = bitwise,
  SHL = function(a, n) return product(a, { lo = n < 63 and 1 << n or MIN, hi = 1 << n }) end,
  SAR = function(a, n) return a.lo // (1 << n), a.hi // (1 << n) end,
  SHR = function(a, n) return a.lo >= 0 and a.lo >> n or 0, (a.lo >= 0 and a.hi or -1) >> n end,
  IMIN = function(a, b) return math.min(a.lo, b.lo), math.min(a.hi, b.hi) end,
  IMAX = function(a, b) return math.max(a.lo, b.lo), math.max(a.hi, b.hi) end,
  IDIV = function(a, b)
    if b.value and b.value > 0 then return a.lo // b.value, a.hi // b.value end
    if a.lo == MIN then return nil end
    local size = math.max(-a.lo, a.hi)
    return a.lo >= 0 and b.lo >= 0 and 0 or -size, size
  end,
  IMOD = function(_, b) return b.lo < 0 and b.lo + 1 or 0, b.hi > 0 and b.hi - 1 or 0 end,
  AND = function(a, b)
    if a.lo < 0 and b.lo < 0 then return nil end
    return 0, math.min(a.lo >= 0 and a.hi or MAX, b.lo >= 0 and b.hi or MAX)
  end,
  SELECT = function(_, a, b) return math.min(a.lo, b.lo), math.max(a.hi, b.hi) end,
  LOOKUP = function(_, cells) return cells.lo, cells.hi end,
}

return fold
