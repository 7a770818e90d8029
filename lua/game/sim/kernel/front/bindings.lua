-- Everything that a kernel takes from outside: arguments, upvalues, fields and metatables. Each is
-- a step that C repeats at every run (see steps.lua), so a program sees values as they stand then.
--
-- A number is an input of the program, and any view or table of the same type serves. Strings and
-- functions are compiled in. So are a boolean and a number's type, until they are seen to change,
-- and so is a number that has been pinned.

local History = require("game.sim.kernel.history")
local ir = require("game.sim.kernel.ir")
local site = require("game.sim.kernel.ir.site")
local value = require("game.sim.kernel.front.value")
local vm = require("game.sim.core").kernel

local INT, FLOAT, NIL = value.INT, value.FLOAT, value.NIL

local MAX_INDEX_CHAIN = 16
local MAX_BINDINGS = vm.limits.STEPS // 2 -- a number can take a second step
local LONGEST_NAME = 120
-- So many fields deep, a table that has been met before must stay that table. That ends a cycle.
local SHARED_DEPTH = 4

---@class kessrel.Binding
---@field step integer from 0
---@field source string
---@field parent? kessrel.Binding
---@field key any
---@field now any its value at this compile
---@field name string for messages
---@field depth integer how many fields lead to it
---@field place kessrel.Place
---@field children table<string, table<any, kessrel.Binding>> by source, and then by key
---@field alias? kessrel.Binding an earlier one, whose value it must have
---@field pinned? boolean
---@field kinds? integer with `width`, what it may be if it is a number, a boolean or nil
---@field width? integer
---@field object? kessrel.Object
---@field column? kessrel.ListColumn if it stands for each element of an array

--- What a value of the kind REF can be.
---@class kessrel.Object
---@field id integer
---@field kind string string, function, table, buffer, view, grid, or the type of something else
---@field now any
---@field binding? kessrel.Binding
---@field class? kessrel.Class if the kernel itself makes it; see heap.lua
---@field memory? kessrel.Memory
---@field shape? integer
---@field type? kessrel.Type
---@field readonly? boolean
---@field isList? boolean a kernel.list
---@field identified? boolean the program holds only for this very object
---@field bare? boolean and only while it has no __eq
---@field isArray? boolean its length is an input; see lists.lua
---@field loop? fun(self: kessrel.For, entry: kessrel.State, at: kessrel.Statement) an iterator's

---@class kessrel.BoundInput: kessrel.Input
---@field binding kessrel.Binding
---@field demand "WHOLE"|"NUMBER"|"KIND" what the cell takes of it

---@class kessrel.Bindings
---@field steps kessrel.Binding[]
---@field interned table<any, kessrel.Object>
---@field first table<any, kessrel.Binding> the first to reach each table, and each upvalue's id
---@field children table<string, table<any, kessrel.Binding>> those with no parent
---@field classes table<any, kessrel.Class>
---@field endless table<string, true> the loops over an iterator that are too long to unroll
---@field objects integer
---@field memories integer
---@field history kessrel.History
local Bindings = {}
Bindings.__index = Bindings

---@param history kessrel.History
---@return kessrel.Bindings
function Bindings.new(history)
  return setmetatable({
    steps = {}, interned = {}, first = {}, children = {}, classes = {}, endless = {}, objects = 0,
    memories = 0, history = history,
  }, Bindings)
end

local FIELDS = { FIELD = true, ELEMENT = true, RAW = true }
local UNKEYED = {
  COUNT = true, METATABLE = true, LENGTH = true, KEYS = true, EACH = true, PARENT = true,
}

--- The step of that source and key under `parent`, if there is one.
---@param parent kessrel.Binding?
---@param source string
---@return kessrel.Binding?
function Bindings:find(parent, source, key)
  local byKey = (parent or self).children[source]
  return byKey and byKey[key]
end

--- A new step. One under a column is a column too, and lists.lua looks at its values.
---@param g kessrel.Context
---@param parent kessrel.Binding?
---@param source string
---@param name string
---@return kessrel.Binding
function Bindings:add(g, parent, source, key, now, name)
  if #self.steps == MAX_BINDINGS then
    site.tooMany(g.site, MAX_BINDINGS, "upvalues, fields and table entries")
  end
  if #name > LONGEST_NAME then name = "..." .. name:sub(-LONGEST_NAME // 2) end
  local history, isField, siblings = self.history, FIELDS[source], (parent or self).children
  local place = history:place(parent and parent.place, UNKEYED[source] and source or key,
    isField or source == "METATABLE")
  local binding = {
    step = #self.steps, source = source, parent = parent, key = key, now = now, name = name,
    depth = parent and isField and parent.depth + 1 or 0, place = place, children = {},
  }
  self.steps[#self.steps + 1], siblings[source] = binding, siblings[source] or {}
  siblings[source][key] = binding
  if source == "EACH" or parent and parent.column then return binding end

  local kind, shape = vm.inspect(now)
  if history:see(place, name, now, kind and (shape or 0)) then
    g.outdated, g.unbound = true, true
  end
  if type(now) == "table" then
    binding.alias = binding.depth >= SHARED_DEPTH and self.first[now] or nil
    self.first[now] = self.first[now] or binding
  end
  return binding
end

--- A value that the program holds on to.
---@param g kessrel.Context
---@param name? string
---@return kessrel.Binding
function Bindings:root(g, now, name)
  return self:find(nil, "CONSTANT", now)
    or self:add(g, nil, "CONSTANT", now, now, name or "the function")
end

---@param g kessrel.Context
---@param place integer
---@param name string?
---@return kessrel.Binding
function Bindings:argument(g, place, name, now)
  return self:find(nil, "ARGUMENT", place)
    or self:add(g, nil, "ARGUMENT", place, now, name or ("argument " .. place))
end

--- Makes the program hold only for runs with this many arguments.
---@param g kessrel.Context
---@param count integer
function Bindings:argumentCount(g, count)
  if self:find(nil, "COUNT", 0) then return end
  self:add(g, nil, "COUNT", 0, count, "the number of arguments").pinned = true
end

--- Functions that share an upvalue share its value, and each run checks that they still agree.
---@param g kessrel.Context
---@param owner kessrel.Binding a function
---@param place integer from 1
---@return kessrel.Binding
function Bindings:upvalue(g, owner, place)
  local binding = self:find(owner, "UPVALUE", place)
  if not binding then
    local id, name, now = debug.upvalueid(owner.now, place), debug.getupvalue(owner.now, place)
    name = name:find("^[^(]") and name or "upvalue " .. place
    binding = self:add(g, owner, "UPVALUE", place, now, name)
    binding.alias, self.first[id] = self.first[id], self.first[id] or binding
  end
  return binding.alias or binding
end

---@param name string
---@return any
function Bindings.metamethod(of, name) return rawget(debug.getmetatable(of) or {}, name) end

--- What a table's missing keys come from: nil for nothing, "tables", or "code".
---@param holder table
---@return string?
function Bindings.inherits(holder)
  for depth = 1, MAX_INDEX_CHAIN do
    holder = Bindings.metamethod(holder, "__index")
    if holder == nil then return depth > 1 and "tables" or nil end
    if type(holder) ~= "table" then break end
  end
  return "code"
end

--- The source, the key and the name of a step to a field.
---@param owner kessrel.Binding
---@param raw? boolean
---@return string, any, string
function Bindings.fieldStep(owner, key, raw)
  key = math.type(key) and math.tointeger(key) or key
  local small = math.type(key) == "integer" and key >= -0x80000000 and key <= 0x7fffffff
  if owner.name == "_ENV" and type(key) == "string" and not raw then return "GLOBAL", key, key end
  local name = type(key) == "string" and "." .. key
    or ("[%s]"):format(math.type(key) and key or type(key))
  return raw and "RAW" or small and "ELEMENT" or "FIELD", key, owner.name .. name
end

--- Unless it is `raw` or a global, the table must inherit from no code.
---@param g kessrel.Context
---@param owner kessrel.Binding a table
---@param raw? boolean
---@return kessrel.Binding
function Bindings:field(g, owner, given, raw)
  local source, key, name = Bindings.fieldStep(owner, given, raw)
  local binding = self:find(owner, source, key)
  if not binding then
    local found, now = true, rawget(owner.now, key)
    if now == nil and not raw then found, now = pcall(function() return owner.now[key] end) end
    if not found then g:refuse("read the global " .. key, tostring(now)) end
    binding = self:add(g, owner, source, key, now, name)
  end
  return binding.alias or binding
end

---@param g kessrel.Context
---@param owner kessrel.Binding
---@return kessrel.Binding
function Bindings:metatable(g, owner)
  return self:find(owner, "METATABLE", 0) or self:add(g, owner, "METATABLE", 0,
    debug.getmetatable(owner.now), ("getmetatable(%s)"):format(owner.name))
end

local SAMPLES = { [INT] = 0, [FLOAT] = 0, [value.YES] = true, [value.NO] = true }

--- The metatable of every number, of every boolean, or of nil.
---@param g kessrel.Context
---@param kind integer
---@return kessrel.Binding
function Bindings:typeMetatable(g, kind)
  -- No run has an argument number 0, so that one is nil.
  return self:metatable(g, SAMPLES[kind] and self:root(g, SAMPLES[kind], value.TYPE_NAMES[kind])
    or self:argument(g, 0, "nil", nil))
end

--- The length of a table, view or buffer, or how many of a table's keys are numbers.
---@param g kessrel.Context
---@param source "LENGTH"|"KEYS"
---@param owner kessrel.Binding
---@param now integer
---@param raw? boolean
---@return kessrel.Binding
function Bindings:measure(g, source, owner, now, raw)
  local key = raw and 1 or 0
  local binding = self:find(owner, source, key)
    or self:add(g, owner, source, key, now, "#" .. owner.name)
  if source == "KEYS" then binding.pinned = true end
  return binding
end

--- Makes the program hold only for this very object.
---@param g kessrel.Context
---@param object kessrel.Object
function Bindings:identify(g, object)
  if object.identified or self.interned[object.now] == object then return end
  object.identified = true
  self:add(g, object.binding, "PARENT", 0, object.now, object.binding.name).pinned = true
end

---@param kind string
---@return kessrel.Object
function Bindings:newObject(kind, now)
  self.objects = self.objects + 1
  return { id = self.objects, kind = kind, now = now }
end

--- A string or a function: the same one is the same object, however it was reached.
---@return kessrel.Object
function Bindings:intern(now)
  self.interned[now] = self.interned[now] or self:newObject(type(now), now)
  return self.interned[now]
end

---@param g kessrel.Context
---@param name string
---@param isBuffer boolean
---@return kessrel.Memory
function Bindings:newMemory(g, name, isBuffer)
  if self.memories == vm.limits.MEMORIES then site.tooMany(g.site, self.memories, "views") end
  self.memories = self.memories + 1
  return { number = self.memories - 1, name = name, isBuffer = isBuffer }
end

---@param g kessrel.Context
---@param binding kessrel.Binding
---@return kessrel.Object
function Bindings:objectOf(g, binding)
  if binding.object then return binding.object end
  local now = binding.now
  local kind, shape, elementType, readonly, isList = vm.inspect(now)
  if kind == "stale" then
    g:refuse(("use %s, a stale view"):format(binding.name), vm.whyStale(now))
  end
  local object = (kind or type(now) == "table") and self:newObject(kind or "table", now)
    or self:intern(now)
  object.binding = object.binding or binding
  if kind then
    object.memory = self:newMemory(g, binding.name, kind == "buffer")
    object.shape, object.type, object.readonly, object.isList = shape, elementType, readonly, isList
  end
  binding.object = object
  return object
end

--- A cell that each run fills from a binding.
---@param g kessrel.Context
---@param binding kessrel.Binding
---@param demand "WHOLE"|"NUMBER"|"KIND"
---@return kessrel.Node
function Bindings.cell(g, binding, demand)
  local key = binding.step .. demand
  if not g.cells[key] then
    local input = { name = binding.name, binding = binding, demand = demand }
    local cell = { op = "CELL", input = input }
    if demand == "WHOLE" then
      cell.hi = (1 << binding.width - 1) - 1
      cell.lo = binding.source == "LENGTH" and 0 or ~cell.hi
    elseif demand == "KIND" then
      cell.lo, cell.hi, input.name = INT, NIL, "the type of " .. binding.name
    end
    g.cells[key] = g:add(cell, g.PER_RUN, g.prologue)
  end
  return g.cells[key]
end

--- A number, a boolean or nil, as an input where it may change.
---@param g kessrel.Context
---@param binding kessrel.Binding
---@return kessrel.Value
function Bindings:scalar(g, binding)
  local now, own = binding.now, History.kindOf(binding.now)
  local kinds, width = self.history:allows(binding.place, now)
  if binding.source == "LENGTH" then kinds, width = 1 << INT, History.widthOf(now) end
  -- Which numbers are keys of a table is compiled in.
  if math.type(binding.key) and FIELDS[binding.source] then
    kinds = now == nil and 1 << NIL or kinds & ~(1 << NIL)
  end
  binding.kinds, binding.width = kinds, width
  if kinds == 1 << own then
    return own == INT and value.int(g, Bindings.cell(g, binding, "WHOLE"))
      or own == FLOAT and value.float(g, Bindings.cell(g, binding, "NUMBER"))
      or value.constant(g, now)
  end
  g.job.loose = true
  local v = { kind = Bindings.cell(g, binding, "KIND"), wide = kinds & 1 << INT ~= 0 }
  if v.wide then v.int = Bindings.cell(g, binding, "WHOLE") end
  if kinds & History.NUMBERS ~= 0 then v.float = Bindings.cell(g, binding, "NUMBER") end
  return value.ofKinds(g, v, kinds, v.kind)
end

---@param g kessrel.Context
---@param binding kessrel.Binding
---@return kessrel.Value
function Bindings:value(g, binding)
  if g.bound[binding] then return g.bound[binding] end
  local v
  if History.kindOf(binding.now) > NIL then
    v = value.object(g, self:objectOf(g, binding))
  else
    v = binding.pinned and value.constant(g, binding.now) or self:scalar(g, binding)
  end
  v.name, g.bound[binding] = binding.name, v
  return v
end

--- Whether a number looks like a named constant: no argument, no view's length, never yet changed.
---@param binding kessrel.Binding
---@return boolean
function Bindings:isSteady(binding)
  local array = binding.source == "LENGTH" and binding.parent
  if array and type(array.now) ~= "table" then return false end
  if array and self.history:isList(array.place) then return false end
  return binding.source ~= "ARGUMENT" and not binding.place.unsteady
    and not self.history.general and binding.kinds & binding.kinds - 1 == 0
end

--- Asks for a node that is the same on every lane to be a constant, as a stride or a divisor is
--- best. Its inputs are compiled in when the walk is done again. Unless the program `must` have
--- that, it is only for steady inputs, so that a changing number costs one more compile and not one
--- a run.
---@param g kessrel.Context
---@param node kessrel.Node
---@param must? boolean
function Bindings:pin(g, node, must)
  if node.variance ~= g.PER_RUN then return end
  local nodes, seen, inputs = { node }, {}, {}
  for _, each in ipairs(nodes) do
    local binding = each.input and (each.input --[[@as kessrel.BoundInput]]).binding
    if binding and not must and not self:isSteady(binding) then return end
    inputs[#inputs + 1] = binding
    for _, operand in ipairs(each) do
      if ir.isNode(operand) and not seen[operand] then
        seen[operand], nodes[#nodes + 1] = true, operand --[[@as kessrel.Node]]
      end
    end
  end
  g:spend(#nodes // 8)
  for _, binding in ipairs(inputs) do
    binding.pinned, binding.place.pinned, g.outdated = true, binding.now, true
  end
end

return Bindings
