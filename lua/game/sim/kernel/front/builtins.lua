-- The C functions that a kernel may call.

local arguments = require("game.sim.kernel.front.arguments")
local buffer = require("game.sim.buffer")
local memory = require("game.sim.kernel.front.memory")
local value = require("game.sim.kernel.front.value")

local REF, argument = value.REF, arguments.any

---@type table<function, kessrel.Builtin>
local builtins = {}
for _, part in ipairs({ "effects", "maths", "near" }) do
  local provided = require("game.sim.kernel.front." .. part)
  for fn, builtin in pairs(provided) do builtins[fn] = builtin end
end

builtins[type] = function(g, given)
  return value.byKind(g, arguments.present(g, given, 1), function(part)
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

builtins[error] = function(g, given)
  g:fault(g.ALL, textOf(g, given[1], "error"))
end

builtins[assert] = function(g, given)
  local v = value.narrow(g, argument(g, given, 1), g.path)
  g:fault(value.falsy(g, v), textOf(g, given[2], "assertion failed!"))
  return given
end

-- counting.lua knows the loop by its first value.
builtins[ipairs] = function(g, given)
  local iterator = value.object(g, g.bindings:intern((ipairs({}))))
  return { iterator, argument(g, given, 1), value.constant(g, 0), count = 3 }
end

for _, type in ipairs({ "i8", "u8", "i16", "u16", "i32", "u32", "f32", "f64" }) do
  builtins[buffer["read" .. type]] = function(g, given)
    return arguments.object(g, given, "buffer", function(object)
      return { memory.load(g, object, type, argument(g, given, 2)), count = 1 }
    end)
  end
  builtins[buffer["write" .. type]] = function(g, given)
    return arguments.object(g, given, "buffer", function(object)
      memory.store(g, object, type, argument(g, given, 2), argument(g, given, 3))
    end)
  end
end

builtins[buffer.len] = function(g, given)
  return arguments.object(g, given, "buffer", function(object)
    local length = g.bindings:measure(g, "LENGTH", object.binding, buffer.len(object.now))
    return { g.bindings:value(g, length), count = 1 }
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
---@param g kessrel.Context
---@param object kessrel.Object
---@param given kessrel.List
---@return kessrel.List
function calls.call(g, object, given)
  local builtin, name = builtins[object.now], object.binding and object.binding.name or "it"
  if object.now == math.random then name = "math.random" end
  if not builtin then
    g:refuse(("call the C function %s"):format(name), ADVICE[name:match("%w*$")] or OTHER_ADVICE)
  end
  given.callee = name
  local result = builtin(g, given)
  return not result and { count = 0 } or result.count and result or { result, count = 1 }
end

return calls
