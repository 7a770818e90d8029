-- Any object without its metamethods, wherever it comes from; and how those are found.

local cases = require("game.sim.kernel.front.cases")
local heap = require("game.sim.kernel.front.heap")
local lists = require("game.sim.kernel.front.lists")
local lookup = require("game.sim.kernel.front.lookup")
local tables = require("game.sim.kernel.front.tables")
local value = require("game.sim.kernel.front.value")

local raw = {}

local NIL, REF = value.NIL, value.REF

---@param g kessrel.Context
---@param row kessrel.Made
---@param key kessrel.Value
---@param isRaw boolean
---@return kessrel.Value
function raw.rowField(g, row, key, isRaw)
  return tables.byKey(g, key, function(constant) return lists.field(g, row, constant, isRaw) end,
    function() lists.refuse(g, "look up a per-unit key in a table") end)
end

--- `rawget` of a table.
---@param g kessrel.Context
---@param object kessrel.Object|kessrel.Made
---@param key kessrel.Value
---@return kessrel.Value
function raw.get(g, object, key)
  ---@cast object kessrel.Made
  if object.class and object.class.isRow then return raw.rowField(g, object, key, true) end
  if object.class then return tables.get(g, object, key) end
  local alone = value.object(g, object)
  if not (value.varies(key) and lists.covers(g, object)) then
    return lookup.index(g, alone, key, true)
  end
  return tables.byKey(g, key, function(constant) return lookup.field(g, object, constant, true) end,
    function(index) return lists.index(g, object, index) end)
end

--- Refuses to keep `v` in something that outlives the iteration.
---@param g kessrel.Context
---@param v kessrel.Value
---@param construct string
---@param place string what it would be kept in
---@param advice string
function raw.refuseToKeep(g, v, construct, place, advice)
  for _, object in ipairs(v[REF] and v.refs or {}) do
    if object.class and not object.class.isRow then
      g:refuse(("let a %s outlive its iteration, and here it escapes into %s"):format(object.kind,
        place), "store its numbers in views")
    end
  end
  g:refuse(construct, advice)
end

--- `rawset` of a table.
---@param g kessrel.Context
---@param object kessrel.Object|kessrel.Made
---@param key kessrel.Value
---@param v kessrel.Value
function raw.set(g, object, key, v)
  ---@cast object kessrel.Made
  if object.class and not object.class.isRow then return tables.set(g, object, key, v) end
  local name = (object.binding or object.class.binding).name
  if name == "_ENV" then
    raw.refuseToKeep(g, v, "assign to a global", "a global",
      "declare it local, or use kernel.add for a sum")
  end
  raw.refuseToKeep(g, v, ("write to %s, a table"):format(name), name,
    "keep per-unit data in views, use kernel.append for a list, and make a scratch table inside "
      .. "the kernel")
end

--- `rawlen` of a table or a string.
---@param g kessrel.Context
---@param object kessrel.Object|kessrel.Made
---@return kessrel.Value
function raw.length(g, object)
  ---@cast object kessrel.Made
  if object.kind == "string" and object.class then
    g:refuse("take the length of a string that it builds", "work with the numbers that are in it")
  end
  if object.kind == "string" then return value.constant(g, #object.now) end
  if object.class and object.class.isRow then return lists.rowLength(g, object) end
  if object.class then return tables.length(g, object) end
  return g.bindings:value(g,
    g.bindings:measure(g, "LENGTH", object.binding, rawlen(object.now), true))
end

local SAMPLES = { string = "", ["function"] = print }

--- Whatever its `__metatable` says.
---@param g kessrel.Context
---@param object kessrel.Object|kessrel.Made
---@return kessrel.Value
function raw.metatable(g, object)
  ---@cast object kessrel.Made
  if object.class and object.class.isRow then return lists.metatable(g, object) end
  if object.class and object.kind == "table" then return heap.read(g, object, heap.METATABLE) end
  local bindings, sample = g.bindings, SAMPLES[object.kind]
  return bindings:value(g,
    bindings:metatable(g, sample and bindings:root(g, sample, object.kind) or object.binding))
end

--- The metamethod of each lane's value, or nil.
---@param g kessrel.Context
---@param v kessrel.Value
---@param name string
---@return kessrel.Value
function raw.metamethod(g, v, name)
  local function onObjects(of, use)
    return cases.byKind(g, of, function(part)
      return part.only == REF and cases.byObject(g, part, use) or value.constant(g, nil)
    end)
  end
  return onObjects(v, function(object)
    return onObjects(raw.metatable(g, object), function(metatable)
      return raw.get(g, metatable, value.constant(g, name))
    end)
  end)
end

--- `handled(handler)` on the lanes of `lanes` that have a handler, and `otherwise()` on the rest.
---@param g kessrel.Context
---@param handler kessrel.Value
---@param lanes kessrel.Node
---@param handled fun(handler: kessrel.Value): any
---@param otherwise fun(): any
---@return any
function raw.dispatch(g, handler, lanes, handled, otherwise)
  return cases.split(g, g:except(lanes, handler[NIL] or g.NONE),
    function() return handled(value.narrow(g, handler, g.path)) end, otherwise)
end

return raw
