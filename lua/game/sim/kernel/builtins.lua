-- The C functions that a kernel may call, each as the lane operations that give its results.

local buffer = require("game.sim.buffer")
local memory = require("game.sim.kernel.memory")
local number = require("game.sim.kernel.number")
local simMath = require("game.sim.math")
local value = require("game.sim.kernel.value")
local vm = require("game.sim.core").kernel

local INT, FLOAT, NIL, REF = value.INT, value.FLOAT, value.NIL, value.REF

--- Arguments or results. `ragged` says that some lanes have fewer, and the rest are padded with
--- nil.
---@class kessrel.List
---@field [integer] kessrel.Value
---@field count integer
---@field ragged? boolean
---@field callee? string for messages

--- By function. Each takes the arguments, nil where they are missing, and gives a value or a list.
---@type table<function, fun(g: kessrel.Graph, arguments: kessrel.List): any>
local builtins = {}

local function nothing() return { count = 0 } end

local function argument(g, arguments, place) return arguments[place] or value.constant(g, nil) end

local function given(arguments, place)
  return ("give argument #%d of %s"):format(place, arguments.callee)
end

--- An argument as a number; or `part`, which is some of its lanes.
local function numeric(g, arguments, place, part)
  return number.of(g, part or argument(g, arguments, place), given(arguments, place))
end

local function floats(g, arguments, place) return value.asFloat(g, numeric(g, arguments, place)) end

--- An argument, or `default` on the lanes where it is nil.
local function optional(g, arguments, place, default)
  local v = argument(g, arguments, place)
  if not v[NIL] then return numeric(g, arguments, place) end
  return value.byKind(g, v, function(part)
    return part.only == NIL and value.constant(g, default) or numeric(g, arguments, place, part)
  end)
end

for _, name in ipairs({ "sin", "cos", "tan", "asin", "acos", "exp", "sqrt" }) do
  builtins[math[name]] = function(g, arguments)
    return value.float(g, g:op(name:upper(), floats(g, arguments, 1)))
  end
end

for name, factor in pairs({ deg = 180 / math.pi, rad = math.pi / 180 }) do
  builtins[math[name]] = function(g, arguments)
    return value.float(g, g:op("FMUL", floats(g, arguments, 1), g:float(factor)))
  end
end

builtins[math.atan] = function(g, arguments)
  local y = floats(g, arguments, 1)
  return value.float(g, g:op("ATAN2", y, value.asFloat(g, optional(g, arguments, 2, 1.0))))
end

builtins[math.log] = function(g, arguments)
  local x = floats(g, arguments, 1)
  return value.byKind(g, argument(g, arguments, 2), function(part)
    if part.only == NIL then return value.float(g, g:op("LOG", x)) end
    local base = value.asFloat(g, numeric(g, arguments, 2, part))
    local two, ten = g:op("FEQ", base, g:float(2.0)), g:op("FEQ", base, g:float(10.0))
    local lanes = { LOG2 = two, LOG10 = ten, LOG = g:invert(g:either(two, ten)) }
    return value.cases(g, { "LOG2", "LOG10", "LOG" }, function(op) return lanes[op] end,
      function(op)
      local logarithm = g:op(op, x)
      return value.float(g, op == "LOG" and g:op("FDIV", logarithm, g:op("LOG", base)) or logarithm)
    end)
  end)
end

for _, name in ipairs({ "sin", "cos", "tan", "asin", "acos", "atan", "exp", "log" }) do
  builtins[simMath[name]] = builtins[math[name]]
end

builtins[simMath.pow] = function(g, arguments)
  return value.float(g, g:op("POW", floats(g, arguments, 1), floats(g, arguments, 2)))
end

--- A function that only some builds of Lua have, and that stays the C library's.
local function deprecated(name, build)
  if math[name] then builtins[math[name]] = build end
end

local function libm(g, name, x, y) return g:op("LIBM", x, y or x, vm.libm[name]) end

for _, name in ipairs({ "cosh", "sinh", "tanh", "log10", "pow", "ldexp" }) do
  deprecated(name, function(g, arguments)
    local x = floats(g, arguments, 1)
    local y = name == "pow" and floats(g, arguments, 2)
      or name == "ldexp" and number.bits(g, argument(g, arguments, 2))
    return value.float(g, libm(g, name, x, y))
  end)
end

deprecated("frexp", function(g, arguments)
  local x = floats(g, arguments, 1)
  local exponent = g:op("TOINT", libm(g, "exponent", x))
  return { value.float(g, libm(g, "frexp", x)), value.int(g, exponent), count = 2 }
end)

-- ks_maths_random, a step at a time so that the steps with no per-unit key run once.
builtins[simMath.random] = function(g, arguments)
  local hash = g:int(0)
  for place = 1, 3 do
    local key = place == 1 and numeric(g, arguments, 1) or optional(g, arguments, place, 0)
    hash = g:op("MIX", hash, number.asInt(g, key, function(_, float) return g:op("KEY", float) end))
  end
  -- 51 bits under the exponent of 2 make a double from 2 up to 3.
  local bits = g:op("OR", g:op("SHR", hash, 13), g:int(0x4000000000000000))
  return value.float(g, g:op("FSUB", bits, g:float(2.0)))
end

builtins[math.floor] = function(g, arguments)
  return number.round(g, numeric(g, arguments, 1), "FLOOR")
end
builtins[math.ceil] = function(g, arguments)
  return number.round(g, numeric(g, arguments, 1), "CEIL")
end

builtins[math.modf] = function(g, arguments)
  local v = numeric(g, arguments, 1)
  local x = value.asFloat(g, v)
  local whole = g:op("TRUNC", x)
  local fraction = g:op("SELECT", g:op("FEQ", x, whole), g:float(0.0), g:op("FSUB", x, whole))
  return { number.round(g, v, "TRUNC"), value.float(g, fraction), count = 2 }
end

builtins[math.abs] = function(g, arguments)
  return number.map(g, numeric(g, arguments, 1),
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
builtins[math.fmod] = function(g, arguments)
  return number.apply(g, FMOD, numeric(g, arguments, 1), numeric(g, arguments, 2))
end

for name, which in pairs({ min = "MIN", max = "MAX" }) do
  builtins[math[name]] = function(g, arguments)
    if arguments.ragged then
      g:refuse(("give math.%s a call whose number of results differs by path"):format(name),
        "put the call in parentheses")
    end
    local result = arguments[1] or numeric(g, arguments, 1)
    for place = 2, arguments.count do
      result = number.extreme(g, which, result, arguments[place])
    end
    return result
  end
end

builtins[math.ult] = function(g, arguments)
  local function unsigned(place)
    return g:op("XOR", number.bits(g, argument(g, arguments, place)), g:int(math.mininteger))
  end
  return value.boolean(g, g:op("ILT", unsigned(1), unsigned(2)))
end

--- The first argument of a function that takes any value, but not none.
local function anything(g, arguments)
  if arguments.count == 0 then g:typeFault(g.ALL, arguments.callee .. " needs an argument") end
  return argument(g, arguments, 1)
end

builtins[math.tointeger] = function(g, arguments)
  return value.byKind(g, anything(g, arguments), function(part)
    if part.only == INT or part.only == REF then return numeric(g, arguments, 1, part) end
    if part.only ~= FLOAT then return value.constant(g, nil) end
    return value.merge(g, number.isWhole(g, part.float), value.int(g, g:op("TOINT", part.float)),
      value.constant(g, nil))
  end)
end

builtins[math.type] = function(g, arguments)
  return value.byKind(g, anything(g, arguments), function(part)
    return value.constant(g, ({ "integer", "float" })[part.only])
  end)
end

builtins[type] = function(g, arguments)
  return value.byKind(g, anything(g, arguments), function(part)
    if part.only ~= REF then return value.constant(g, value.TYPE_NAMES[part.only]) end
    return value.byObject(g, part, function(object) return value.constant(g, type(object.now)) end)
  end)
end

--- The text of an error, which is known when the kernel is compiled.
local function textOf(g, v, default)
  if not v then return default end
  if v.only ~= REF or #v.refs > 1 or v.refs[1].kind ~= "string" then
    g:refuse("raise a computed error", "give it a constant string; the index is added for you")
  end
  return v.refs[1].now
end

builtins[error] = function(g, arguments)
  g:fault(g.ALL, textOf(g, arguments[1], "error"))
  return nothing()
end

builtins[assert] = function(g, arguments)
  local v = value.narrow(g, argument(g, arguments, 1), g.path)
  g:fault(value.falsy(g, v), textOf(g, arguments[2], "assertion failed!"))
  return arguments
end

-- counting.lua knows the loop by its first value.
builtins[ipairs] = function(g, arguments)
  local iterator = value.object(g, g.bindings:intern((ipairs({}))))
  return { iterator, argument(g, arguments, 1), value.constant(g, 0), count = 3 }
end

--- Calls use(object) for whichever object the first argument is.
local function onMemory(g, arguments, kind, use)
  local v = value.expect(g, argument(g, arguments, 1), REF, REF, given(arguments, 1))
  if not v then return nothing() end
  return value.byObject(g, v, function(object)
    if object.kind == kind or kind == "kernel.list" and object.isList then
      return use(object) or nothing()
    end
    g:typeFault(g.ALL, ("bad argument #1 to '%s' (%s expected, got %s)"):format(arguments.callee,
      kind, object.kind))
    return nothing()
  end)
end

for _, type in ipairs({ "i8", "u8", "i16", "u16", "i32", "u32", "f32", "f64" }) do
  builtins[buffer["read" .. type]] = function(g, arguments)
    return onMemory(g, arguments, "buffer", function(object)
      return { memory.load(g, object, type, argument(g, arguments, 2)), count = 1 }
    end)
  end
  builtins[buffer["write" .. type]] = function(g, arguments)
    return onMemory(g, arguments, "buffer", function(object)
      memory.store(g, object, type, argument(g, arguments, 2), argument(g, arguments, 3))
    end)
  end
end

builtins[buffer.len] = function(g, arguments)
  return onMemory(g, arguments, "buffer", function(object)
    local length = g.bindings:measure(g, "LENGTH", object.binding, buffer.len(object.now))
    return { g.bindings:value(g, length), count = 1 }
  end)
end

builtins[vm.add] = function(g, arguments)
  return onMemory(g, arguments, "view", function(object)
    memory.add(g, object, argument(g, arguments, 2), argument(g, arguments, 3))
  end)
end

builtins[vm.append] = function(g, arguments)
  return onMemory(g, arguments, "kernel.list", function(object)
    memory.append(g, object, argument(g, arguments, 2))
  end)
end

--- What to write in place of a C function that a kernel cannot call, by the last word of its name.
local ADVICE = {
  random = "use random(seed, a, b) from game.sim.math, with the index and the tick as keys",
  pairs = "use ipairs or a numeric for",
  next = "use ipairs or a numeric for",
  print = "write what you want to see to a view, or use kernel.append, and print it after the run",
  insert = "use kernel.append on a kernel.list",
  unpack = "read the entries one by one",
  write = "write the fields through U.fields or U.mem",
  pcall = "test the condition with an if",
}

local OTHER_ADVICE = "call it before the run and pass its result, or kernel.append the index to a "
  .. "list and call it afterwards"

local calls = {}

--- Calls a C function.
---@param g kessrel.Graph
---@param object kessrel.Object
---@param arguments kessrel.List
---@return kessrel.List
function calls.call(g, object, arguments)
  local builtin, name = builtins[object.now], object.binding and object.binding.name or "it"
  if object.now == math.random then name = "math.random" end
  if not builtin then
    g:refuse(("call the C function %s"):format(name), ADVICE[name:match("%w*$")] or OTHER_ADVICE)
  end
  arguments.callee = name
  local result = builtin(g, arguments)
  return result.count and result or { result, count = 1 }
end

return calls
