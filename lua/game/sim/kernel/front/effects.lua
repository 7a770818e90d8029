-- The calls that reach outside an iteration's own record, and apply in the plain loop's order.

local arguments = require("game.sim.kernel.front.arguments")
local memory = require("game.sim.kernel.front.memory")
local number = require("game.sim.kernel.front.number")
local value = require("game.sim.kernel.front.value")
local vm = require("game.sim.core").kernel

---@type table<function, kessrel.Builtin>
local effects = {}

effects[vm.add] = function(g, given)
  return arguments.object(g, given, "view", function(object)
    local index = memory.index(g, object, arguments.any(g, given, 2))
    local amount = number.of(g, arguments.any(g, given, 3), "add")
    if g.path == g.NONE then return end
    local access = memory.access(g, object, object.type, "add")
    if not memory.RANGES[object.type] then amount = value.float(g, value.asFloat(g, amount)) end
    value.byKind(g, amount, function(part)
      local whole = part.only == value.INT
      g:effect({ access, index, whole and part.int or part.float,
        op = whole and "IADDTO" or "FADDTO" })
      return part
    end)
  end)
end

effects[vm.append] = function(g, given)
  return arguments.object(g, given, "kernel.list", function(list)
    local lanes = memory.converted(g, list.type, arguments.any(g, given, 2))
    if g.path == g.NONE then return end
    g:effect({ (memory.access(g, list, list.type, "append")), lanes, op = "APPEND" })
  end)
end

return effects
