-- Indexing a value, assigning to its fields and taking its length, with their metamethods.

local Bindings = require("game.sim.kernel.front.bindings")
local cases = require("game.sim.kernel.front.cases")
local lists = require("game.sim.kernel.front.lists")
local lookup = require("game.sim.kernel.front.lookup")
local memory = require("game.sim.kernel.front.memory")
local raw = require("game.sim.kernel.front.raw")
local site = require("game.sim.kernel.ir.site")
local value = require("game.sim.kernel.front.value")

local object = {}

local NIL, REF = value.NIL, value.REF
local MAX_HANDLERS, LONGEST_NAME = 32, 120

local ADVICE = {
  buffer = "use buffer.read*, buffer.write* and buffer.len, or a view",
  userdata = "call its methods before the run, and pass the views",
}

local function refuseOn(g, action, target)
  local name = target.binding and target.binding.name
  g:refuse(("%s %sa %s"):format(action, name and name .. ", " or "", target.kind),
    ADVICE[target.kind] or "keep per-unit data in views")
end

local function isC(fn) return type(fn) == "function" and debug.getinfo(fn, "S").what == "C" end

--- Whether it is a view whose metamethod is still ours, which each run then checks.
---@param g kessrel.Context
---@param each kessrel.Object
---@param name string
---@return boolean
local function isPlainView(g, each, name)
  if each.kind ~= "view" then return false end
  if g.viewMethods[name] == nil then
    local metatable = g.bindings:root(g, debug.getmetatable(each.now), "the metatable of views")
    g.viewMethods[name] = isC(g.bindings:field(g, metatable, name, true).now)
  end
  return g.viewMethods[name]
end

--- The metamethod of something that is no table, which must have one that can be compiled.
---@param g kessrel.Context
---@param each kessrel.Object
---@return kessrel.Value
local function required(g, each, name, action)
  local handler = raw.metamethod(g, value.object(g, each), name)
  if handler.only ~= REF or isC(handler.refs[1].now) then refuseOn(g, action, each) end
  return handler
end

--- Calls the handlers that are functions with `given`, and passes each other one to `onward`.
---@param g kessrel.Context
---@param handler kessrel.Value
---@param given kessrel.List
---@param depth integer
---@param onward fun(handler: kessrel.Value): kessrel.Value
---@return kessrel.Value
local function handle(g, handler, given, depth, onward)
  if depth == MAX_HANDLERS then site.tooMany(g.site, MAX_HANDLERS, "tables in an __index chain") end
  local functions = cases.lanesWith(g, handler, function(each) return each.kind == "function" end)
  local function only(wanted)
    return cases.filter(g, handler, function(each) return (each.kind == "function") == wanted end)
  end
  return cases.split(g, functions,
    function() return g:call(only(true), given)[1] or value.constant(g, nil) end,
    function() return onward(only(false)) end)
end

local get

---@param g kessrel.Context
---@param each kessrel.Object|kessrel.Made
---@param key kessrel.Value
---@param depth integer
---@return kessrel.Value
local function getFrom(g, each, key, depth)
  if isPlainView(g, each, "__index") then return memory.load(g, each, each.type, key) end
  local self = value.object(g, each)
  local function through(handler)
    return handle(g, handler, { self, key, count = 2 }, depth,
      function(holder) return get(g, holder, key, depth + 1) end)
  end
  if each.kind ~= "table" then return through(required(g, each, "__index", "index")) end
  ---@cast each kessrel.Made
  if each.class and each.class.isRow and not lists.inheritsCode(each) then
    return raw.rowField(g, each, key, false)
  end
  local own = raw.get(g, each, key)
  -- The columns of an array that inherits nothing hold only while that is so.
  local isColumn = each.isArray and value.varies(key) and value.isNumber(key)
  if not own[NIL] or isColumn and not Bindings.inherits(each.now) then return own end
  local handler = g:under(own[NIL], raw.metamethod, self, "__index")
  return raw.dispatch(g, handler, own[NIL], through,
    function() return value.narrow(g, own, g.path) end)
end

--- Tables from outside are looked up all at once, unless one needs its metamethod or its length.
---@param g kessrel.Context
---@param container kessrel.Value
---@param key kessrel.Value
---@param depth integer
---@return kessrel.Value
function get(g, container, key, depth)
  local v = value.expect(g, container, REF, REF, "index")
  if not v then return value.constant(g, nil) end
  local varies = value.varies(key)
  local function isSimple(each)
    if each.kind ~= "table" or each.class then return false end
    local inherits = Bindings.inherits(each.now)
    if varies then return not inherits and not lists.covers(g, each) end
    return inherits ~= "code" or each.binding.name == "_ENV" and key.only == REF
  end
  return cases.bySort(g, v, isSimple, function(simple) return lookup.index(g, simple, key) end,
    function(each) return getFrom(g, each, key, depth) end)
end

--- `container[key]`, named so that a message can show a misspelt field.
---@param g kessrel.Context
---@param container kessrel.Value
---@param key kessrel.Value
---@return kessrel.Value
function object.get(g, container, key)
  local v, from = get(g, container, key, 0), container.only == REF and container.refs[1]
  local isBound = from and from.kind == "table" and from.binding and not container.refs[2]
  if value.isNumber(v) or v.name and isBound then return v end
  local field, owner = value.text(key), container.name
  if not owner then return field and value.named(v, ("field '%s'"):format(field)) or v end
  return value.named(v, owner:sub(-LONGEST_NAME) .. (field and "." .. field or "[...]"))
end

local function set(g, container, key, new, depth)
  local v = value.expect(g, container, REF, REF, "index")
  if not v then return new end
  return cases.byObject(g, v, function(each)
    if isPlainView(g, each, "__newindex") then
      if new.only == REF then raw.refuseToKeep(g, new, "store a " .. new.refs[1].kind,
        each.binding.name, "use numbers") end
      memory.store(g, each, each.type, key, new)
      return new
    end
    local self = value.object(g, each)
    local function through(handler)
      handle(g, handler, { self, key, new, count = 3 }, depth,
        function(holder) return set(g, holder, key, new, depth + 1) end)
      return new
    end
    if each.kind ~= "table" then return through(required(g, each, "__newindex", "write to")) end
    local handler = raw.metamethod(g, self, "__newindex")
    local absent = handler.only ~= NIL and raw.get(g, each, key)[NIL] or g.NONE
    return raw.dispatch(g, handler, absent, through, function()
      raw.set(g, each, key, new)
      return new
    end)
  end)
end

--- `container[key] = new`
---@param g kessrel.Context
---@param container kessrel.Value
---@param key kessrel.Value
---@param new kessrel.Value
function object.set(g, container, key, new) set(g, container, key, new, 0) end

---@param g kessrel.Context
---@param each kessrel.Object
---@return kessrel.Value
local function measured(g, each)
  if each.kind == "string" then return value.constant(g, #each.now) end
  -- Appending changes a list's length, so taking it counts as a read.
  if each.isList then memory.access(g, each, each.type, "read") end
  return g.bindings:value(g, g.bindings:measure(g, "LENGTH", each.binding, #each.now))
end

--- `#of`
---@param g kessrel.Context
---@param of kessrel.Value
---@return kessrel.Value
function object.length(g, of)
  local v = value.expect(g, of, REF, REF, "get length of")
  if not v then return value.constant(g, 0) end
  local function isSimple(each)
    return not each.class and (each.kind == "string" or isPlainView(g, each, "__len")
      or each.kind == "table" and Bindings.metamethod(each.now, "__len") == nil)
  end
  return cases.bySort(g, v, isSimple, function(simple)
    return lookup.map(g, simple, function(each) return measured(g, each) end)
  end, function(each)
    if each.kind == "string" then return raw.length(g, each) end
    local self = value.object(g, each)
    local handler = each.kind == "table" and raw.metamethod(g, self, "__len")
      or required(g, each, "__len", "take the length of")
    return raw.dispatch(g, handler, g.ALL,
      function(fn) return g:call(fn, { self, self, count = 2 })[1] or value.constant(g, nil) end,
      function() return raw.length(g, each) end)
  end)
end

return object
