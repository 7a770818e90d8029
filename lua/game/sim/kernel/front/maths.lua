-- The functions of `math` and of game.sim.math, each as the lane operations that give its results.

local arguments = require("game.sim.kernel.front.arguments")
local cases = require("game.sim.kernel.front.cases")
local number = require("game.sim.kernel.front.number")
local operators = require("game.sim.kernel.front.operators")
local simMath = require("game.sim.math")
local value = require("game.sim.kernel.front.value")
local vm = require("game.sim.core").kernel

local INT, FLOAT, NIL, REF = value.INT, value.FLOAT, value.NIL, value.REF
local argument, numeric, floats = arguments.any, arguments.number, arguments.float
local optional = arguments.optional

---@type table<function, kessrel.Builtin>
local builtins = {}

for name, op in pairs({
  sin = "SIN", cos = "COS", tan = "TAN", asin = "ASIN", acos = "ACOS", exp = "EXP", sqrt = "SQRT",
}) do
  builtins[math[name]] = function(g, given)
    return value.float(g, g:op(op, floats(g, given, 1)))
  end
end

for name, factor in pairs({ deg = 180 / math.pi, rad = math.pi / 180 }) do
  builtins[math[name]] = function(g, given)
    return value.float(g, g:op("FMUL", floats(g, given, 1), g:float(factor)))
  end
end

builtins[math.atan] = function(g, given)
  local y = floats(g, given, 1)
  return value.float(g, g:op("ATAN2", y, value.asFloat(g, optional(g, given, 2, 1.0))))
end

builtins[math.log] = function(g, given)
  local x = floats(g, given, 1)
  return cases.byKind(g, argument(g, given, 2), function(part)
    if part.only == NIL then return value.float(g, g:op("LOG", x)) end
    local base = value.asFloat(g, numeric(g, given, 2, part))
    local two, ten = g:op("FEQ", base, g:float(2.0)), g:op("FEQ", base, g:float(10.0))
    local lanes = { LOG2 = two, LOG10 = ten, LOGBASE = g:invert(g:either(two, ten)) }
    return cases.each(g, { "LOG2", "LOG10", "LOGBASE" }, function(op) return lanes[op] end,
      function(op)
      return value.float(g, op == "LOGBASE" and g:op(op, x, base) or g:op(op, x))
    end)
  end)
end

for _, name in ipairs({ "sin", "cos", "tan", "asin", "acos", "atan", "exp", "log" }) do
  builtins[simMath[name]] = builtins[math[name]]
end

builtins[simMath.pow] = function(g, given)
  return value.float(g, g:op("POW", floats(g, given, 1), floats(g, given, 2)))
end

--- A function that only some builds of Lua have, and that stays the C library's.
local function deprecated(name, build)
  if math[name] then builtins[math[name]] = build end
end

local function libm(g, name, x, y) return g:op("LIBM", x, y or x, vm.libm[name]) end

for _, name in ipairs({ "cosh", "sinh", "tanh", "log10", "pow", "ldexp" }) do
  deprecated(name, function(g, given)
    local x = floats(g, given, 1)
    local y = name == "pow" and floats(g, given, 2)
      or name == "ldexp" and number.bits(g, argument(g, given, 2))
    return value.float(g, libm(g, name, x, y))
  end)
end

deprecated("frexp", function(g, given)
  local x = floats(g, given, 1)
  local exponent = g:op("TOINT", libm(g, "exponent", x))
  return { value.float(g, libm(g, "frexp", x)), value.int(g, exponent), count = 2 }
end)

local function asKey(g, float) return g:op("KEY", float) end

-- ks_maths_random, a step at a time so that the steps with no per-unit key run once.
builtins[simMath.random] = function(g, given)
  local hash = g:int(0)
  for place = 1, 4 do
    local key = place == 1 and numeric(g, given, 1) or optional(g, given, place, 0)
    local mixed = g:op("MIX", hash, number.asInt(g, key, asKey))
    local absent = place == 4 and argument(g, given, place)[NIL]
    hash = absent and g:op("SELECT", absent, hash, mixed) or mixed
  end
  -- 51 bits under the exponent of 2 make a double from 2 up to 3.
  local bits = g:op("OR", g:op("SHR", hash, 13), g:int(0x4000000000000000))
  return value.float(g, g:op("FSUB", bits, g:float(2.0)))
end

builtins[math.floor] = function(g, given)
  return number.round(g, numeric(g, given, 1), "FLOOR")
end
builtins[math.ceil] = function(g, given)
  return number.round(g, numeric(g, given, 1), "CEIL")
end

builtins[math.modf] = function(g, given)
  local v = numeric(g, given, 1)
  local x = value.asFloat(g, v)
  local whole = g:op("TRUNC", x)
  local fraction = g:op("SELECT", g:op("FEQ", x, whole), g:float(0.0), g:op("FSUB", x, whole))
  return { number.round(g, v, "TRUNC"), value.float(g, fraction), count = 2 }
end

builtins[math.abs] = function(g, given)
  return number.map(g, numeric(g, given, 1),
    function(_, a) return g:op("IMAX", a, number.negate(g, a)) end, "FABS")
end

local floored = number.dividing("IMOD", "bad argument #2 to 'fmod' (zero)")
local FMOD = {
  faults = true,
  float = function(g, a, b) return g:op("FREM", a, b) end,
  int = function(g, a, b)
    local rest, zero = floored(g, a, b), g:int(0)
    local moved = g:except(g:op("ILT", g:op("XOR", a, b), zero), g:op("IEQ", rest, zero))
    return g:op("SELECT", moved, g:op("ISUB", rest, b), rest)
  end,
}
builtins[math.fmod] = function(g, given)
  return number.apply(g, FMOD, numeric(g, given, 1), numeric(g, given, 2))
end

for name, which in pairs({ min = "MIN", max = "MAX" }) do
  builtins[math[name]] = function(g, given)
    local result = given[1] or numeric(g, given, 1)
    for place = 2, given.count do
      local other = given[place]
      if result[REF] or other[REF] then -- they are compared by __lt
        local less, more = which == "MIN" and other or result, which == "MIN" and result or other
        result = value.merge(g, operators.order(g, "lt", less, more), other, result)
      else
        result = number.extreme(g, which, result, other)
      end
    end
    return result
  end
end

builtins[math.ult] = function(g, given)
  local function unsigned(place)
    return g:op("XOR", number.bits(g, argument(g, given, place)), g:int(math.mininteger))
  end
  return value.boolean(g, g:op("ILT", unsigned(1), unsigned(2)))
end

builtins[math.tointeger] = function(g, given)
  return cases.byKind(g, arguments.present(g, given, 1), function(part)
    if part.only == INT or part.only == REF then return numeric(g, given, 1, part) end
    if part.only ~= FLOAT then return value.constant(g, nil) end
    return value.merge(g, number.isWhole(g, part.float), value.int(g, g:op("TOINT", part.float)),
      value.constant(g, nil))
  end)
end

builtins[math.type] = function(g, given)
  return cases.byKind(g, arguments.present(g, given, 1), function(part)
    return value.constant(g, ({ "integer", "float" })[part.only])
  end)
end

return builtins
