-- The arguments of a call to a C function, checked as that function would check them.

local cases = require("game.sim.kernel.front.cases")
local number = require("game.sim.kernel.front.number")
local value = require("game.sim.kernel.front.value")

local arguments = {}

--- Arguments or results.
---@class kessrel.List
---@field [integer] kessrel.Value
---@field count integer
---@field size? kessrel.Node how many each lane has, if some have fewer; the rest are then nil
---@field callee? string for messages

--- What a C function does on lanes. It gives a value, a list, or nothing.
---@alias kessrel.Builtin fun(g: kessrel.Context, given: kessrel.List): any

--- Calls build(list) for each number of arguments that some lanes have.
---@param g kessrel.Context
---@param given kessrel.List
---@param build fun(given: kessrel.List): kessrel.List
---@return kessrel.List
function arguments.byCount(g, given, build)
  local size, counts = given.size, {}
  if not size then return build(given) end
  for count = math.max(size.lo, 0), given.count do counts[#counts + 1] = count end
  return cases.each(g, counts, function(count) return cases.where(g, size, count) end,
    function(count) return build(table.move(given, 1, count, 1, { count = count })) end)
end

--- Nil, if it is missing.
---@param g kessrel.Context
---@param given kessrel.List
---@param place integer
---@return kessrel.Value
function arguments.any(g, given, place)
  return place <= given.count and given[place] or value.constant(g, nil)
end

local function action(given, place)
  return ("give argument #%d of %s"):format(place, given.callee)
end

--- An argument as a number; or `part`, which is some of its lanes.
---@param g kessrel.Context
---@param given kessrel.List
---@param place integer
---@param part? kessrel.Value
---@return kessrel.Value
function arguments.number(g, given, place, part)
  return number.of(g, part or arguments.any(g, given, place), action(given, place))
end

---@param g kessrel.Context
---@param given kessrel.List
---@param place integer
---@return kessrel.Node
function arguments.float(g, given, place)
  return value.asFloat(g, arguments.number(g, given, place))
end

--- A number, or `default` on the lanes where it is nil.
---@param g kessrel.Context
---@param given kessrel.List
---@param place integer
---@param default number
---@return kessrel.Value
function arguments.optional(g, given, place, default)
  local v = arguments.any(g, given, place)
  if not v[value.NIL] then return arguments.number(g, given, place) end
  return cases.byKind(g, v, function(part)
    return part.only == value.NIL and value.constant(g, default)
      or arguments.number(g, given, place, part)
  end)
end

--- Any value, but not none.
---@param g kessrel.Context
---@param given kessrel.List
---@param place integer
---@return kessrel.Value
function arguments.present(g, given, place)
  if given.count < place then
    g:typeFault(g.ALL, ("bad argument #%d to '%s' (value expected)"):format(place, given.callee))
  end
  return arguments.any(g, given, place)
end

--- Calls use(object) for whichever object the first argument is, and merges the lists it gives.
---@param g kessrel.Context
---@param given kessrel.List
---@param kind string an object's, or "kernel.list"
---@param use fun(object: kessrel.Object): kessrel.List?
---@return kessrel.List
function arguments.object(g, given, kind, use)
  local v = value.expect(g, arguments.any(g, given, 1), value.REF, value.REF, action(given, 1))
  return v and cases.byObject(g, v, function(object)
    if object.kind == kind or kind == "kernel.list" and object.isList then
      return use(object) or { count = 0 }
    end
    g:typeFault(g.ALL, ("bad argument #1 to '%s' (%s expected, got %s)"):format(given.callee, kind,
      object.kind))
    return { count = 0 }
  end) or { count = 0 }
end

return arguments
