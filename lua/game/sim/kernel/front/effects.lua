-- The calls that reach outside an iteration's own record, and apply in the plain loop's order.

local arguments = require("game.sim.kernel.front.arguments")
local cases = require("game.sim.kernel.front.cases")
local memory = require("game.sim.kernel.front.memory")
local number = require("game.sim.kernel.front.number")
local value = require("game.sim.kernel.front.value")
local vm = require("game.sim.core").kernel

---@type table<function, kessrel.Builtin>
local effects = {}

--- An element that is the same all through a run is claimed, so that totals in different elements
--- of one view need not wait for each other.
---@param g kessrel.Context
---@param object kessrel.Object
---@param index kessrel.Node
---@return kessrel.Access
local function accessOf(g, object, index)
  local fixed = index.variance <= g.PER_RUN and index or nil
  return (memory.access(g, object, object.type, "add", fixed))
end

--- An effect that combines a number with an element, by `I<name>` or `F<name>` as the number is an
--- integer or a float.
---@param name string
---@param action string
---@return kessrel.Builtin
local function combining(name, action)
  return function(g, given)
    return arguments.object(g, given, "view", function(object)
      local index = memory.index(g, object, arguments.any(g, given, 2))
      local operand = number.of(g, arguments.any(g, given, 3), action)
      if g.path == g.NONE then return end
      local access = accessOf(g, object, index)
      if not memory.RANGES[object.type] then operand = value.float(g, value.asFloat(g, operand)) end
      cases.byKind(g, operand, function(part)
        local whole = part.only == value.INT
        local op = (whole and "I" or "F") .. name
        g:effect({ access, index, whole and part.int or part.float, op = op })
        return part
      end)
    end)
  end
end

effects[vm.add] = combining("ADDTO", "add")
effects[vm.min] = combining("MINTO", "take the least with")
effects[vm.max] = combining("MAXTO", "take the greatest with")

effects[vm.set] = function(g, given)
  return arguments.object(g, given, "view", function(object)
    local index = memory.index(g, object, arguments.any(g, given, 2))
    local lanes = memory.converted(g, object.type, arguments.any(g, given, 3))
    if g.path == g.NONE then return end
    g:effect({ accessOf(g, object, index), index, lanes, op = "SETTO" })
  end)
end

-- As plain Lua does, these refuse a second value, which would be dropped.
for _, name in ipairs({ "set", "min", "max" }) do
  local effect = effects[vm[name]]
  effects[vm[name]] = function(g, given)
    local surplus = arguments.any(g, given, 4)
    g:typeFault(g:either(surplus[value.INT] or g.NONE, surplus[value.FLOAT] or g.NONE),
      ("bad argument #4 to '%s' (one argument too many: make a call for each value)"):format(name))
    return effect(g, given)
  end
end

effects[vm.append] = function(g, given)
  return arguments.object(g, given, "kernel.list", function(list)
    local lanes = memory.converted(g, list.type, arguments.any(g, given, 2))
    if g.path == g.NONE then return end
    g:effect({ (memory.access(g, list, list.type, "append")), lanes, op = "APPEND" })
  end)
end

return effects
