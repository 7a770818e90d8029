-- The C functions that a kernel may call, and what to write in place of the others.

local arguments = require("game.sim.kernel.front.arguments")
local base = require("game.sim.kernel.front.base")
local buffer = require("game.sim.buffer")
local memory = require("game.sim.kernel.front.memory")
local text = require("game.sim.kernel.front.text")

local builtins = {}

---@type table<function, kessrel.Builtin>
local known = {}
for _, part in ipairs({ "base", "effects", "maths", "near" }) do
  local provided = require("game.sim.kernel.front." .. part)
  for fn, builtin in pairs(provided) do known[fn] = builtin end
end

for _, type in ipairs({ "i8", "u8", "i16", "u16", "i32", "u32", "f32", "f64" }) do
  known[buffer["read" .. type]] = function(g, given)
    return arguments.object(g, given, "buffer", function(object)
      return { memory.load(g, object, type, arguments.any(g, given, 2)), count = 1 }
    end)
  end
  known[buffer["write" .. type]] = function(g, given)
    return arguments.object(g, given, "buffer", function(object)
      memory.store(g, object, type, arguments.any(g, given, 2), arguments.any(g, given, 3))
    end)
  end
end

known[buffer.len] = function(g, given)
  return arguments.object(g, given, "buffer", function(object)
    local length = g.bindings:measure(g, "LENGTH", object.binding, buffer.len(object.now))
    return { g.bindings:value(g, length), count = 1 }
  end)
end

-- These tell a missing argument from nil, as do all those of base.lua.
local COUNTING = {
  [math.min] = true, [math.max] = true, [math.type] = true, [math.tointeger] = true,
}

--- What to write in place of a C function that a kernel cannot call.
local ADVICE = {
  [math.random] = "use random(seed, a, b) from game.sim.math, with the index and the tick as keys",
  [next] = "keep the keys in an array, and use ipairs or a numeric for",
  [pcall] = "test the condition with an if", [xpcall] = "test the condition with an if",
  [table.sort] = "keep the least or the greatest in a local as you go",
  [table.concat] = "join the parts with ..", [io.write] = "use print",
  write = "write the fields through U.fields or U.mem",
}

local OTHER_ADVICE = "call it before the run and pass its result, or kernel.append the index to a "
  .. "list and call it afterwards"

--- A host or a test may have put its own function in the global `print`.
---@param object kessrel.Object
---@return boolean
local function isPrint(object)
  local binding = object.binding
  return object.now == print
    or binding ~= nil and binding.source == "GLOBAL" and binding.key == "print"
end

--- Whether a function from outside is one to replace, and not to inline.
---@param object kessrel.Object
---@return boolean
function builtins.takes(object)
  return known[object.now] ~= nil or isPrint(object) or debug.getinfo(object.now, "S").what == "C"
end

---@param g kessrel.Context
---@param object kessrel.Object
---@param given kessrel.List
---@param name string
---@return kessrel.List
function builtins.call(g, object, given, name)
  local fn, prints = object.now, isPrint(object)
  if not (known[fn] or prints) then
    g:refuse("call the C function " .. (fn == math.random and "math.random"
      or name:match("^field '(.*)'$") or name),
      ADVICE[fn] or ADVICE[name:match("[a-z]*$")] or OTHER_ADVICE)
  end
  local function call(exact)
    exact.callee = name
    if prints then text.print(g, fn, exact) end
    local result = not prints and known[fn](g, exact)
    return not result and { count = 0 } or result.count and result or { result, count = 1 }
  end
  return (prints or base[fn] or COUNTING[fn]) and arguments.byCount(g, given, call) or call(given)
end

return builtins
