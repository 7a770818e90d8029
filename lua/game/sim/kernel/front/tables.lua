-- The tables that a kernel makes, without their metatables: reading, writing and measuring them by
-- keys that may differ by lane.

local cases = require("game.sim.kernel.front.cases")
local heap = require("game.sim.kernel.front.heap")
local lookup = require("game.sim.kernel.front.lookup")
local number = require("game.sim.kernel.front.number")
local value = require("game.sim.kernel.front.value")

local tables = {}

local INT, FLOAT, NIL, REF = value.INT, value.FLOAT, value.NIL, value.REF

-- With fewer entries, choosing among them is quicker than a look-up.
local LEAST_LOOKED_UP = 5
local MAX_GROWTHS = 32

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
    local lanes = int and cases.where(g, int, each)
      or number.compare(g, "EQ", key, value.constant(g, each))
    result = value.merge(g, lanes, entries[each], result)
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

local UNBOUNDED = "write a key that could be any number to a table of its own"
local BOUND_IT = "keep it to a few integers, as t[math.floor(k) % 8] does"

---@param g kessrel.Context
---@param object kessrel.Made
---@param key kessrel.Value
---@param v kessrel.Value
function tables.set(g, object, key, v)
  local function put(constant)
    if constant == nil or constant ~= constant then
      g:typeFault(g.ALL, "index is " .. (constant and "NaN" or "nil"))
    else
      heap.write(g, object, constant, v)
    end
    return v
  end
  tables.byKey(g, key, put, function(lanes)
    local range = lanes.int
    if not (lanes[INT] and range) then g:refuse(UNBOUNDED, BOUND_IT) end
    ---@cast range -nil
    -- The floats that math.floor can give are NaN and those past the integers.
    local index = number.asInt(g, lanes, function(_, float) return g:op("TOINDEX", float) end)
    if lanes[FLOAT] then
      g:fault(g:either(g:op("ILT", index, g:int(range.lo)), g:op("ILT", g:int(range.hi), index)),
        "a key of a table that a kernel makes must be one of the integers that it could be")
    end
    return cases.byInteger(g, index, range, put, UNBOUNDED, BOUND_IT)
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
