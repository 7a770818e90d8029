-- Lua arrays whose length keeps changing. Each run copies what the kernel reads of their elements
-- into columns of memory, so one program serves every length. An element that is a table is a row:
-- an object that knows only its column and its index.

local Bindings = require("game.sim.kernel.front.bindings")
local History = require("game.sim.kernel.history")
local heap = require("game.sim.kernel.front.heap")
local memory = require("game.sim.kernel.front.memory")
local number = require("game.sim.kernel.front.number")
local value = require("game.sim.kernel.front.value")
local vm = require("game.sim.core").kernel

local lists = {}

local INT, REF, TABLE = value.INT, value.REF, vm.kinds.TABLE
local MAX_KNOWN = 64

local OFFSETS, ENTRY = {}, vm.records.entry.size
for _, field in ipairs(vm.records.entry) do OFFSETS[field.name] = field.offset end

--- It is also the object whose memory the loads read.
---@class kessrel.ListColumn: kessrel.Object
---@field tables table[] those of its values at this compile
---@field depth integer
---@field kinds integer with `width`, what it may hold; see csrc/api/kernel.h
---@field width integer
---@field ids table<any, integer> of the strings and functions that it may hold
---@field refs kessrel.Object[] the same

--- The compile is then tried again, with a program for each length.
---@param g kessrel.Context
---@param what string
function lists.refuse(g, what)
  g:refuse(what .. " in an array whose length changes", "keep such data in views")
end

--- Whether a table from outside is to be read through columns.
---@param g kessrel.Context
---@param object kessrel.Object
---@return boolean
function lists.covers(g, object)
  if object.isArray == nil then
    local array, count = object.now, 0
    object.isArray = g.bindings.history:isList(object.binding.place)
      and Bindings.metamethod(array, "__len") == nil and #array <= vm.limits.ELEMENTS
    for key, element in next, object.isArray and array or {} do
      if math.type(key) then
        count = count + 1
        object.isArray = object.isArray and key % 1 == 0 and key > 0 and key <= #array
          and type(element) ~= "userdata"
      end
    end
    object.isArray = object.isArray and count == #array
  end
  return object.isArray
end

--- Notes one of a column's values.
---@param g kessrel.Context
---@param column kessrel.ListColumn
---@param known table<any, integer>
local function admit(g, column, known, now)
  local kind = History.kindOf(now)
  column.kinds = column.kinds | 1 << kind
  if kind == TABLE then column.tables[#column.tables + 1] = now end
  if kind == INT then column.now = math.max(column.now, now < 0 and ~now or now) end
  if kind == REF and not known[now] then
    if type(now) ~= "string" and type(now) ~= "function" or known[0] == MAX_KNOWN then
      lists.refuse(g, "read a " .. type(now))
    end
    known[0], known[now] = known[0] + 1, known[0] + 1
  end
end

--- The column of `pick(each)` for each of `among`. It allows what it has ever been seen to hold.
---@param g kessrel.Context
---@param parent kessrel.Binding
---@param source string
---@param name string
---@param among any[]
---@param pick fun(each: any): any
---@return kessrel.Binding
local function columnOf(g, parent, source, key, name, among, pick)
  local bindings = g.bindings
  local binding = bindings:find(parent, source, key)
  if binding then return binding end
  binding, g.job.loose = bindings:add(g, parent, source, key, nil, name), true
  local history, leeway = bindings.history, binding.place.leeway
  local column = {
    id = bindings:newObject("").id, kind = "buffer", memory = bindings:newMemory(g, name, true),
    now = 0, tables = {}, kinds = 0, ids = {}, refs = {},
    depth = parent.column and parent.column.depth + 1 or 0,
  }
  if column.depth == vm.limits.COLUMN_DEPTH then lists.refuse(g, "follow so many links") end
  leeway.known = leeway.known or setmetatable({ [0] = 0 }, { __mode = "k" })
  for place = 1, #among do admit(g, column, leeway.known, pick(among[place])) end

  if history.general then
    column.kinds, column.width = History.generalise(column.kinds, column.now)
  else
    if leeway.kinds == 0 then leeway.changes = -1 end -- nothing has changed yet
    history:widen(leeway, column.kinds, History.widthOf(column.now))
    column.kinds, column.width = leeway.kinds, leeway.width
  end
  local known = {}
  for now in pairs(leeway.known) do known[#known + 1] = now ~= 0 and now or nil end
  table.sort(known, function(a, b) return leeway.known[a] < leeway.known[b] end)
  for _, now in ipairs(known) do
    local object = bindings:objectOf(g, bindings:root(g, now, name))
    column.ids[now], column.refs = object.id, value.union(column.refs, { object })
  end
  binding.column = column
  return binding
end

--- What a column holds at `index`, which counts from 1 and is within the array.
---@param g kessrel.Context
---@param binding kessrel.Binding
---@param index kessrel.Node
---@return kessrel.Value
local function entry(g, binding, index)
  local column = binding.column --[[@as kessrel.ListColumn]]
  local function has(kind) return column.kinds >> kind & 1 == 1 end
  if not column.refs[1] then column.kinds = column.kinds & ~(1 << REF) end
  if column.kinds == 0 or g.path == g.NONE then return value.constant(g, nil) end
  local function load(field, type)
    local offset = g:op("IADD", g:op("IMUL", index, g:int(ENTRY)), g:int(OFFSETS[field] - ENTRY))
    local loaded = memory.load(g, column, type, value.int(g, offset))
    local node = loaded.int or loaded.float --[[@as kessrel.Node]]
    node.effect = nil -- it cannot fault
    return node
  end

  local v = { name = binding.name, refs = column.refs }
  local kind, whole = load("kind", "i64"), load("whole", "i64")
  whole.hi = (1 << column.width - 1) - 1
  whole.lo = binding.source == "LENGTH" and 0 or ~whole.hi
  v.int, v.float, v.wide, v.ref = whole, load("real", "f64"), has(INT), whole
  if has(TABLE) then
    local class = heap.class(g, binding, { kind = "table", isRow = true, binding = binding })
    local row = heap.new(g, class)
    heap.put(g, row, 1, { value = value.int(g, index) })
    v.ref = has(REF) and g:op("SELECT", g:op("IEQ", kind, g:int(TABLE)), g:int(row.id), whole)
      or g:int(row.id)
    v.refs = value.union(column.refs, { row })
  end
  return value.ofKinds(g, v, column.kinds | (has(TABLE) and 1 << REF or 0), kind)
end

---@param g kessrel.Context
---@param array kessrel.Object
---@return kessrel.Value
function lists.length(g, array)
  return g.bindings:value(g, g.bindings:measure(g, "LENGTH", array.binding, #array.now))
end

--- The element at an index that is known to be within the array.
---@param g kessrel.Context
---@param array kessrel.Object
---@param index kessrel.Node
---@return kessrel.Value
function lists.element(g, array, index)
  local name = array.binding.name .. "[...]"
  local raw = Bindings.inherits(array.now) and 1 or 0
  return entry(g, columnOf(g, array.binding, "EACH", raw, name, array.now,
    function(each) return each end), index)
end

---@param g kessrel.Context
---@param array kessrel.Object
---@param key kessrel.Value a number
---@return kessrel.Value
function lists.index(g, array, key)
  local index = number.asInt(g, key, function(_, float) return g:op("TOINDEX", float) end)
  local length, bounds = lists.length(g, array).int, g.counters[index]
  local counted = bounds and bounds.limit == length and bounds.step.lo > 0 and index.lo > 0
  local within = counted and g.ALL
    or g:except(g:op("ILT", g:int(0), index), g:op("ILT", length, index))
  return value.merge(g, within, g:under(within, lists.element, array, index),
    value.constant(g, nil))
end

---@param g kessrel.Context
---@param row kessrel.Made
---@param pick fun(each: table): any
---@return kessrel.Value
local function ofRow(g, row, source, key, name, pick)
  local parent = row.class.binding --[[@as kessrel.Binding]]
  local binding = columnOf(g, parent, source, key, name, parent.column.tables, pick)
  return entry(g, binding, heap.read(g, row, 1).int)
end

--- Whether any table that a row stands for takes its missing keys from code.
---@param row kessrel.Made
---@return boolean
function lists.inheritsCode(row)
  for _, each in ipairs(row.class.binding.column.tables) do
    if Bindings.inherits(each) == "code" then return true end
  end
  return false
end

--- Unless it is `raw`, the row must inherit from no code.
---@param g kessrel.Context
---@param row kessrel.Made
---@param raw? boolean
---@return kessrel.Value
function lists.field(g, row, constant, raw)
  if constant == nil or constant ~= constant then return value.constant(g, nil) end
  local source, key, name = Bindings.fieldStep(row.class.binding, constant, raw)
  return ofRow(g, row, source, key, name, function(each)
    if raw then return rawget(each, key) end
    return each[key]
  end)
end

---@param g kessrel.Context
---@param row kessrel.Made
---@return kessrel.Value
function lists.metatable(g, row)
  return ofRow(g, row, "METATABLE", 0, "a metatable", debug.getmetatable)
end

--- The lanes on which a row is that table from outside.
---@param g kessrel.Context
---@param row kessrel.Made
---@param other kessrel.Object
---@return kessrel.Node
function lists.is(g, row, other)
  g.bindings:identify(g, other)
  return ofRow(g, row, "EQUALS", other.now, "a comparison",
    function(each) return rawequal(each, other.now) end)[value.YES] or g.NONE
end

---@param g kessrel.Context
---@param row kessrel.Made
---@return kessrel.Value
function lists.rowLength(g, row) return ofRow(g, row, "LENGTH", 1, "a length", rawlen) end

return lists
