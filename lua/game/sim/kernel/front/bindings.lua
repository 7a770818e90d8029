-- Everything that a kernel takes from outside: arguments, upvalues and table fields. Each becomes a
-- step that C repeats at every run (csrc/api/kernel.h), so a program sees values as they stand
-- then.
--
-- A number is an input of the program, and any view or table of the same type serves. Booleans,
-- strings and functions are compiled in. So is a number that has been pinned.

local value = require("game.sim.kernel.front.value")
local site = require("game.sim.kernel.ir.site")
local vm = require("game.sim.core").kernel

local MAX_INDEX_CHAIN = 16

---@class kessrel.Binding
---@field step integer from 0
---@field source string
---@field parent? kessrel.Binding
---@field key any
---@field now any its value at this compile
---@field name string for messages
---@field path string the same at every compile
---@field children table<any, kessrel.Binding>
---@field pinned? boolean
---@field object? kessrel.Object

---@class kessrel.Object
---@field id integer
---@field kind string string, function, table, buffer, view, or the type of something else
---@field now any
---@field binding? kessrel.Binding
---@field memory? kessrel.Memory
---@field shape? integer
---@field type? kessrel.Type
---@field readonly? boolean
---@field isList? boolean
---@field identified? boolean
---@field loop? fun(self: kessrel.For, entry: kessrel.State, at: kessrel.Statement) an iterator's

---@class kessrel.Bindings
---@field steps kessrel.Binding[]
---@field interned table<any, kessrel.Object>
---@field upvalues table<userdata, kessrel.Binding>
---@field roots table<any, kessrel.Binding>
---@field objects integer
---@field memories integer
---@field history table<string, number|false> what a kernel pinned before; false if it has changed
local Bindings = {}
Bindings.__index = Bindings

---@param history table<string, number|false>
---@return kessrel.Bindings
function Bindings.new(history)
  return setmetatable({
    steps = {}, interned = {}, upvalues = {}, roots = {}, objects = 0, memories = 0,
    history = history,
  }, Bindings)
end

---@param g kessrel.Context
---@param source string
---@param parent kessrel.Binding?
---@param name string
---@return kessrel.Binding
function Bindings:add(g, source, parent, key, now, name)
  -- A number in a look-up table can take a second step.
  local limit = vm.limits.STEPS // 2
  if #self.steps == limit then site.tooMany(g.site, limit, "upvalues, fields and table entries") end
  local binding = {
    step = #self.steps, source = source, parent = parent, key = key, now = now, name = name,
    path = (parent and parent.path or "") .. "/" .. name, children = {},
  }
  self.steps[#self.steps + 1] = binding
  return binding
end

--- A value that the program holds on to: a function.
---@param g kessrel.Context
---@return kessrel.Binding
function Bindings:root(g, now)
  self.roots[now] = self.roots[now] or self:add(g, "CONSTANT", nil, now, now, "the function")
  return self.roots[now]
end

---@param g kessrel.Context
---@param place integer
---@param name string?
---@return kessrel.Binding
function Bindings:argument(g, place, name, now)
  self.roots[place] = self.roots[place]
    or self:add(g, "ARGUMENT", nil, place, now, name or ("argument " .. place))
  return self.roots[place]
end

---@param g kessrel.Context
---@param owner kessrel.Binding a function
---@param place integer from 1
---@return kessrel.Binding
function Bindings:upvalue(g, owner, place)
  local id = debug.upvalueid(owner.now, place)
  if not self.upvalues[id] then
    local name, now = debug.getupvalue(owner.now, place)
    name = name:find("^[%a_]") and name or "upvalue " .. place
    self.upvalues[id] = self:add(g, "UPVALUE", owner, place, now, name)
  end
  return self.upvalues[id]
end

---@param name string
---@return any
function Bindings.metamethod(of, name) return rawget(debug.getmetatable(of) or {}, name) end

---@param g kessrel.Context
---@param owner kessrel.Binding a table
---@return kessrel.Binding
function Bindings:field(g, owner, key)
  key = math.type(key) and math.tointeger(key) or key
  if owner.children[key] then return owner.children[key] end
  if owner.name == "_ENV" and type(key) == "string" then
    local found, now = pcall(function() return owner.now[key] end)
    if not found then g:refuse("read the global " .. key, tostring(now)) end
    owner.children[key] = self:add(g, "GLOBAL", owner, key, now, key)
    return owner.children[key]
  end
  local name = type(key) == "string" and owner.name .. "." .. key
    or ("%s[%s]"):format(owner.name, math.type(key) and key or type(key))

  local now, holder = rawget(owner.now, key), owner.now
  for depth = 1, MAX_INDEX_CHAIN + 1 do
    if now ~= nil then break end
    holder = Bindings.metamethod(holder, "__index")
    if holder == nil then break end
    if type(holder) ~= "table" or depth >= MAX_INDEX_CHAIN then
      g:refuse(("read %s through an __index function"):format(name), "put the value in a local")
    end
    now = rawget(holder, key)
  end
  local small = math.type(key) == "integer" and key >= -0x80000000 and key <= 0x7fffffff
  owner.children[key] = self:add(g, small and "ELEMENT" or "FIELD", owner, key, now, name)
  return owner.children[key]
end

local MEASURES = { LENGTH = {}, KEYS = {} }

--- The length of a table, view or buffer, or how many of a table's keys are numbers.
---@param g kessrel.Context
---@param source "LENGTH"|"KEYS"
---@param owner kessrel.Binding
---@param now integer
---@return kessrel.Binding
function Bindings:measure(g, source, owner, now)
  local key = MEASURES[source]
  owner.children[key] = owner.children[key] or self:add(g, source, owner, 0, now, "#" .. owner.name)
  owner.children[key].pinned = owner.children[key].pinned or source == "KEYS"
  return owner.children[key]
end

--- Makes the program hold only for this very object, and for no __eq on it.
---@param g kessrel.Context
---@param object kessrel.Object
function Bindings:identify(g, object)
  if object.identified or self.interned[object.now] == object then return end
  if Bindings.metamethod(object.now, "__eq") ~= nil then
    g:refuse("compare values that have an __eq", "compare a number that they hold")
  end
  object.identified = true
  self:add(g, "PARENT", object.binding, 0, object.now, object.binding.name).pinned = true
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
---@param binding kessrel.Binding
---@return kessrel.Object
function Bindings:objectOf(g, binding)
  local now = binding.now
  local kind, shape, elementType, readonly, isList = vm.inspect(now)
  if kind == "stale" then
    g:refuse(("use %s, a stale view"):format(binding.name),
      "a row has left its store or the store was released, so ask for the column again")
  end
  local object = (kind or type(now) == "table") and self:newObject(kind or "table", now)
    or self:intern(now)
  object.binding = object.binding or binding
  if kind then
    if self.memories == vm.limits.MEMORIES then site.tooMany(g.site, self.memories, "views") end
    object.memory = { number = self.memories, name = binding.name, isBuffer = kind == "buffer" }
    self.memories = self.memories + 1
    object.shape, object.type, object.readonly, object.isList = shape, elementType, readonly, isList
  end
  return object
end

--- The bits that a program allows an integer to have. Two of 27 bits have a product that a double
--- holds, and two of 32 bits multiply in one instruction.
---@param n integer
---@return integer
local function widthOf(n)
  if n >= -(1 << 26) and n < 1 << 26 then return 27 end
  return n >= -(1 << 31) and n < 1 << 31 and 32 or 64
end

---@param g kessrel.Context
---@param binding kessrel.Binding
---@return kessrel.Value
function Bindings:value(g, binding)
  if g.bound[binding] then return g.bound[binding] end
  local now = binding.now
  local v
  if math.type(now) and not binding.pinned then
    local cell = { op = "CELL", input = { name = binding.name, binding = binding } }
    local isInt = math.type(now) == "integer"
    if isInt then
      cell.hi = (1 << widthOf(now) - 1) - 1
      cell.lo = binding.source == "LENGTH" and 0 or ~cell.hi
    end
    v = (isInt and value.int or value.float)(g, g:add(cell, g.PER_RUN, g.prologue))
  elseif not now or now == true or math.type(now) then
    v = value.constant(g, now)
  else
    binding.object = binding.object or self:objectOf(g, binding)
    v = value.object(g, binding.object)
  end
  v.name, g.bound[binding] = binding.name, v
  return v
end

---@param node kessrel.Node
---@param found kessrel.Binding[]
---@param seen table<kessrel.Node, true>
local function collectInputs(node, found, seen)
  if seen[node] then return end
  seen[node], found[#found + 1] = true, node.input and node.input.binding
  for _, operand in ipairs(node) do
    if type(operand) == "table" and operand.op then collectInputs(operand, found, seen) end
  end
end

--- Whether a number looks like a named constant: no argument, no view's length, never yet changed.
---@param binding kessrel.Binding
---@return boolean
function Bindings:isSteady(binding)
  local before = self.history[binding.path]
  if before and before ~= binding.now then self.history[binding.path] = false end
  local isLength = binding.source == "LENGTH" and type(binding.parent.now) ~= "table"
  return binding.source ~= "ARGUMENT" and not isLength and self.history[binding.path] ~= false
end

--- Asks for a node that is the same on every lane to be a constant, as a stride or a divisor is
--- best.
--- Its inputs are compiled in when the walk is done again. Unless the program `must` have that, it
--- is only for steady inputs, so that a changing number costs one more compile and not one a run.
---@param g kessrel.Context
---@param node kessrel.Node
---@param must? boolean
function Bindings:pin(g, node, must)
  if node.variance ~= g.PER_RUN then return end
  local inputs = {}
  collectInputs(node, inputs, {})
  for _, binding in ipairs(inputs) do
    if not must and not self:isSteady(binding) then return end
  end
  for _, binding in ipairs(inputs) do
    binding.pinned, g.outdated = true, true
    if self.history[binding.path] == nil then self.history[binding.path] = binding.now end
  end
end

local MEMORY_DEMANDS = { view = "VIEW", buffer = "BUFFER", grid = "GRID" }

---@param binding kessrel.Binding
---@return string demand
---@return integer? shape
---@return integer? target
local function demandOf(binding)
  local now, object = binding.now, binding.object
  if binding.pinned then return "SAME" end
  if math.type(now) == "float" then return "FLOAT" end
  if math.type(now) then return "INTEGER", widthOf(now) end
  if object and object.memory then
    return MEMORY_DEMANDS[object.kind], object.shape, object.memory.number
  end
  if type(now) == "table" then return object and object.identified and "BARE" or "TABLE" end
  return "SAME"
end

local KEYED_BY_CONSTANT = { CONSTANT = true, FIELD = true, GLOBAL = true }

--- The steps as C reads them, and the constants that they name.
---@param inputs {input: any, cell: integer}[]
---@param spare integer a cell that nothing reads
---@return string, table
function Bindings:pack(inputs, spare)
  local constants, count, cellOf, packed, extra = {}, 0, {}, {}, {}
  local function keep(now)
    count = count + 1
    constants[count] = now
    return count
  end
  local function step(source, demand, shape, parent, key, target)
    return string.pack("BBI2I4i4I4", vm.sources[source], vm.demands[demand], shape or 0,
      parent and parent.step or 0, key, target)
  end

  for _, wanted in ipairs(inputs) do
    local input = wanted.input
    if input.converts or cellOf[input.binding] or input.binding.pinned then
      local demand = input.converts and "NUMBER" or demandOf({ now = input.binding.now })
      extra[#extra + 1] = step("PARENT", demand, 64, input.binding, 0, wanted.cell)
    else
      cellOf[input.binding] = wanted.cell
    end
  end
  for place, binding in ipairs(self.steps) do
    local source, demand, shape, target = binding.source, demandOf(binding)
    local key = KEYED_BY_CONSTANT[source] and keep(binding.key) or binding.key
    target = target or demand == "SAME" and keep(binding.now) or cellOf[binding] or spare
    packed[place] = step(source, demand, shape, binding.parent, key, target)
  end
  return table.concat(packed) .. table.concat(extra), constants
end

return Bindings
