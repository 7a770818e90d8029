-- The tables that a kernel makes, without their metatables: reading, writing and measuring them by
-- keys that may differ by lane.

local cases = require("game.sim.kernel.front.cases")
local heap = require("game.sim.kernel.front.heap")
local ir = require("game.sim.kernel.ir")
local lookup = require("game.sim.kernel.front.lookup")
local number = require("game.sim.kernel.front.number")
local value = require("game.sim.kernel.front.value")

local tables = {}

local INT, FLOAT, NIL, REF = value.INT, value.FLOAT, value.NIL, value.REF

-- With fewer entries, choosing among them is quicker than a look-up.
local LEAST_LOOKED_UP = 5
local MAX_GROWTHS, MAX_WRITTEN = 32, 256

---@param g kessrel.Context
---@return kessrel.Made
function tables.new(g) return heap.new(g, heap.class(g, "table", { kind = "table" })) end

--- Calls use(key) with a Lua value for each key that is no number, and a value for those that are.
---@param g kessrel.Context
---@param key kessrel.Value
---@param use fun(key: any): any
---@param useNumber fun(key: kessrel.Value): any
---@return any
function tables.byKey(g, key, use, useNumber)
  local function ofKind(part)
    if part.only == NIL then return use(nil) end
    if part.only == REF then
      return cases.byObject(g, part, function(object)
        lookup.identify(g, object)
        return use(object.now)
      end)
    end
    if part.only and part.only > FLOAT then return use(part.only == value.YES) end
    local constant = part.only and (part.only == INT and part.int or part.float).value
    if constant then return use(math.tointeger(constant) or constant) end
    return useNumber(part)
  end
  key = value.narrow(g, key, g.path)
  if value.isNumber(key) then return ofKind(key) end
  return cases.byKind(g, key, ofKind)
end

--- The lanes on which a number is that key.
---@param g kessrel.Context
---@param varying kessrel.Value
---@param key number
---@return kessrel.Node
local function lanesOf(g, varying, key)
  if varying.only == INT and math.type(key) == "integer" then
    return cases.where(g, varying.int, key --[[@as integer]])
  end
  return number.compare(g, "EQ", varying, value.constant(g, key))
end

--- Whether a look-up can hold the value: it is the same in every run, or an input.
---@param v kessrel.Value
local function isCell(v)
  local payload = v.only == INT and v.int or v.only == FLOAT and v.float
  return v.only and (v.only == REF and not v.refs[2] and not v.refs[1].class
    or payload and payload.op == "CELL" or v.only > FLOAT and v.only < REF)
end

---@param g kessrel.Context
---@param object kessrel.Made
---@param key kessrel.Value a number
---@return kessrel.Value
local function choose(g, object, key)
  local keys, entries, allCells, int = {}, {}, true, key.only == INT and key.int
  g:spend(#object.keys)
  for _, each in ipairs(object.keys) do
    if math.type(each) and not (int and (each < int.lo or each > int.hi or each % 1 ~= 0)) then
      keys[#keys + 1], entries[each] = each, heap.read(g, object, each)
      allCells = allCells and isCell(entries[each])
    end
  end
  table.sort(keys)
  if allCells and #keys >= LEAST_LOOKED_UP and #keys <= lookup.MAX_ENTRIES then
    return lookup.among(g, key, keys, function(each) return entries[each] end)
  end
  local covered = int and #keys > 0 and int.hi - int.lo == #keys - 1
  local result = covered and entries[table.remove(keys)] or value.constant(g, nil)
  for _, each in ipairs(keys) do
    result = value.merge(g, lanesOf(g, key, each), entries[each], result)
  end
  return result
end

---@param g kessrel.Context
---@param object kessrel.Made
---@param key kessrel.Value
---@return kessrel.Value
function tables.get(g, object, key)
  return tables.byKey(g, key, function(constant) return heap.read(g, object, constant) end,
    function(lanes) return choose(g, object, lanes) end)
end

local UNBOUNDED = "add a key that could be any number to a table of its own"
local BOUND_IT = "make the table with all its keys, or bound the key, as math.floor(k) % 8 does"

--- Has the inputs that decide an integer compiled in: its own, or the bounds of its `for` loop.
---@param g kessrel.Context
---@param node kessrel.Node
---@param depth integer
local function pinRange(g, node, depth)
  local bounds = g.counters[node]
  if depth == 0 then g.bindings:pin(g, node, true) end
  for _, bound in ipairs(bounds and { bounds.init, bounds.limit } or {}) do
    g.bindings:pin(g, bound, true)
  end
  for _, operand in ipairs(depth < 3 and not node.effect and node or {}) do
    if ir.isNode(operand) then pinRange(g, operand --[[@as kessrel.Node]], depth + 1) end
  end
end

--- The keys that a number may write: the few integers that it can be, or those that the table has.
---@param g kessrel.Context
---@param object kessrel.Made
---@param key kessrel.Value
---@return number[] keys
---@return boolean complete it can be no other
local function writable(g, object, key)
  local keys, int = {}, key[INT] and key.int
  local few = int and math.ult(int.hi - int.lo, MAX_WRITTEN)
  if int and few then
    for each = int.lo, int.hi do keys[#keys + 1] = each end
  elseif int then
    pinRange(g, int, 0)
  end
  for _, each in ipairs(few and not key[FLOAT] and {} or object.keys) do
    local isNew = math.type(each) == "float" or math.type(each)
      and not (int and few and each >= int.lo and each <= int.hi)
    keys[#keys + 1] = isNew and each or nil
  end
  if #keys == 0 then g:refuse(UNBOUNDED, BOUND_IT) end
  return keys, few and not key[FLOAT] or false
end

---@param g kessrel.Context
---@param object kessrel.Made
---@param key kessrel.Value
---@param v kessrel.Value
function tables.set(g, object, key, v)
  tables.byKey(g, key, function(constant)
    if constant == nil or constant ~= constant then
      g:typeFault(g.ALL, "index is " .. (constant and "NaN" or "nil"))
    else
      heap.write(g, object, constant, v)
    end
    return v
  end, function(varying)
    local keys, complete = writable(g, object, varying)
    local others = g.ALL
    g:spend(#keys)
    for _, each in ipairs(keys) do
      local lanes = lanesOf(g, varying, each)
      others = complete and g.NONE or g:except(others, lanes)
      if not g:excludes(g.path, lanes) then g:under(lanes, heap.write, object, each, v) end
    end
    g:fault(others, ("a kernel cannot %s; %s"):format(UNBOUNDED, BOUND_IT))
    return v
  end)
end

--- A loop that appends to a table finds it longer in each walk of its body, and would never end.
---@param g kessrel.Context
---@param object kessrel.Made
local function checkGrowth(g, object)
  local journal = g.journals[#g.journals]
  if not journal or object.serial > journal.top then return end
  local name = ("%s:%d:%d"):format(g.frame.key, g.pc, g.unrolled)
  local seen = g.lengths[name] or { keys = 0, growths = 0 }
  if #object.keys > seen.keys and seen.journal ~= journal then seen.growths = seen.growths + 1 end
  g.lengths[name], seen.keys, seen.journal = seen, #object.keys, journal
  if seen.growths > MAX_GROWTHS then
    g:refuse("make a table longer in a loop with no small, constant number of trips",
      "keep a total or the best so far in locals, or use kernel.append")
  end
end

--- Lua may give any border of a table with holes, so a lane that has one faults.
---@param g kessrel.Context
---@param object kessrel.Made
---@return kessrel.Value
function tables.length(g, object)
  local function holds(key) return g:invert(heap.read(g, object, key)[NIL] or g.NONE) end
  g:spend(#object.keys)
  checkGrowth(g, object)
  local holes = g.NONE
  for _, key in ipairs(object.keys) do
    if math.type(key) == "integer" and key > 1 then
      holes = g:either(holes, g:except(holds(key), holds(key - 1)))
    end
  end
  g:typeFault(holes, "a kernel cannot take the length of a table that has holes; count its entries "
    .. "in a local")
  local length, key = g:int(0), 1
  while object.fields[key] do
    local lanes = holds(key)
    length = g:implies(g.path, lanes) and g:int(key) or g:excludes(g.path, lanes) and length
      or g:op("SELECT", lanes, g:int(key), length)
    key = key + 1
  end
  return value.int(g, length)
end

return tables
