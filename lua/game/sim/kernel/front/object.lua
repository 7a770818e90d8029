-- Lua's operations on values that may be objects: indexing, length and equality.

local Bindings = require("game.sim.kernel.front.bindings")
local lookup = require("game.sim.kernel.front.lookup")
local memory = require("game.sim.kernel.front.memory")
local number = require("game.sim.kernel.front.number")
local value = require("game.sim.kernel.front.value")

local object = {}

local INT, FLOAT, REF = value.INT, value.FLOAT, value.REF

local function allTables(v)
  for _, each in ipairs(v.refs) do
    if each.kind ~= "table" then return false end
  end
  return true
end

local function refuseOn(g, action, target)
  local name = target.binding and target.binding.name
  g:refuse(("%s %sa %s"):format(action, name and name .. ", " or "", target.kind),
    target.kind == "buffer" and "use buffer.read*, buffer.write* and buffer.len, or a view"
      or target.kind == "userdata" and "call its methods before the run, and pass the views"
      or "keep per-unit data in views")
end

--- `container[key]`
---@param g kessrel.Context
---@param container kessrel.Value
---@param key kessrel.Value
---@return kessrel.Value
function object.get(g, container, key)
  local v = value.expect(g, container, REF, REF, "index")
  if not v then return value.constant(g, nil) end
  if allTables(v) then return lookup.index(g, v, key) end
  return value.byObject(g, v, function(each)
    if each.kind == "table" then return lookup.index(g, value.object(g, each), key) end
    if each.kind == "grid" then
      local methods = g.bindings:root(g, Bindings.metamethod(each.now, "__index"))
      return lookup.index(g, g.bindings:value(g, methods), key)
    end
    if each.kind ~= "view" then refuseOn(g, "index", each) end
    return memory.load(g, each, each.type, key)
  end)
end

--- `container[key] = new`
---@param g kessrel.Context
---@param container kessrel.Value
---@param key kessrel.Value
---@param new kessrel.Value
function object.set(g, container, key, new)
  local v = value.expect(g, container, REF, REF, "index")
  if not v then return end
  value.byObject(g, v, function(each)
    if each.kind == "table" and each.binding.name == "_ENV" then
      g:refuse("assign to a global", "declare it local, or use kernel.add for a sum")
    elseif each.kind ~= "view" then
      refuseOn(g, "write to", each)
    end
    memory.store(g, each, each.type, key, new)
    return new
  end)
end

--- `#v`
---@param g kessrel.Context
---@param of kessrel.Value
---@return kessrel.Value
function object.length(g, of)
  local v = value.expect(g, of, REF, REF, "get length of")
  if not v then return value.constant(g, 0) end
  return lookup.map(g, v, function(each)
    if each.kind == "string" then return value.constant(g, #each.now) end
    if each.kind == "table" and Bindings.metamethod(each.now, "__len") ~= nil then
      g:refuse("take a length through __len", "put it in a local")
    elseif each.kind ~= "table" and each.kind ~= "view" then
      refuseOn(g, "take the length of", each)
    end
    -- Appending changes a list's length, so taking it counts as a read.
    if each.isList then memory.access(g, each, each.type, "read") end
    return g.bindings:value(g, g.bindings:measure(g, "LENGTH", each.binding, #each.now))
  end)
end

local function numbersOf(g, v)
  local part = value.payloads(v)
  part[INT], part[FLOAT] = v[INT], v[FLOAT]
  return value.settle(g, part), g:either(v[INT] or g.NONE, v[FLOAT] or g.NONE)
end

--- The lanes on which `a == b`.
---@param g kessrel.Context
---@param a kessrel.Value
---@param b kessrel.Value
---@return kessrel.Node
function object.equal(g, a, b)
  a, b = value.narrow(g, a, g.path), value.narrow(g, b, g.path)
  local equal = g.NONE
  if (a[INT] or a[FLOAT]) and (b[INT] or b[FLOAT]) then
    local x, first = numbersOf(g, a)
    local y, second = numbersOf(g, b)
    equal = g:both(g:both(first, second), number.compare(g, "EQ", x, y))
  end
  for kind = value.YES, REF do
    local alike = a[kind] and b[kind] and g:both(a[kind], b[kind])
    if alike then
      equal = g:either(equal, kind == REF and g:both(alike, lookup.same(g, a, b)) or alike)
    end
  end
  return equal
end

return object
