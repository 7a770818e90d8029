-- Reading Lua tables. A key that differs by lane turns the table into a run of cells, which each
-- run fills afresh; a row that differs by lane turns its field into one, so `STATS[kind].range` is
-- a single look-up.

local Bindings = require("game.sim.kernel.front.bindings")
local cases = require("game.sim.kernel.front.cases")
local number = require("game.sim.kernel.front.number")
local value = require("game.sim.kernel.front.value")

local lookup = {}

local INT, FLOAT, REF = value.INT, value.FLOAT, value.REF

lookup.MAX_ENTRIES = 4096

---@param g kessrel.Context
---@param key string
---@param cells table
---@return kessrel.Cells
local function share(g, key, cells)
  if not g.tables[key] then
    g.count = g.count + 1
    g.tables[key], cells.id = cells, g.count
  end
  return g.tables[key]
end

--- The node that is `nodeOf(entries[k])` where `selector` is `first + k - 1`.
---@param g kessrel.Context
---@param selector kessrel.Node
---@param entries {first: integer, count: integer, [integer]: kessrel.Value}
---@param nodeOf fun(entry: kessrel.Value): kessrel.Node?
---@return kessrel.Node?
local function column(g, selector, entries, nodeOf)
  local nodes, ids, one, differs = {}, { entries.first }, nil, false
  local lo, hi = math.maxinteger, math.mininteger
  for k = 1, entries.count do
    local node = entries[k] and nodeOf(entries[k]) or nil
    nodes[k], ids[k + 1] = node, node and node.id or 0
    if node then
      one, differs = node, differs or one ~= nil and one ~= node
      lo, hi = math.min(lo, node.lo), math.max(hi, node.hi)
    end
  end
  if not differs then return one end
  local cells = { first = entries.first, count = entries.count, nodes = nodes, lo = lo, hi = hi }
  return g:op("LOOKUP", selector, share(g, table.concat(ids, " "), cells))
end

--- One value from many, each of which is the same on every lane.
---@param g kessrel.Context
---@param selector kessrel.Node
---@param entries {first: integer, count: integer, [integer]: kessrel.Value}
---@return kessrel.Value
local function tabulate(g, selector, entries)
  local kinds, objects, refs, seen, v = {}, {}, {}, {}, {}
  g:spend(entries.count)
  for k = 1, entries.count do
    local entry = entries[k]
    for kind = entry and entry.only or INT, entry and (entry.only or REF) or 0 do
      kinds[kind] = kinds[kind] or entry[kind]
    end
    objects[k] = entry and entry.only == REF and entry.refs[1] or nil
    if objects[k] and not seen[objects[k]] then
      seen[objects[k]], refs[#refs + 1] = true, objects[k]
    end
  end
  table.sort(refs, function(a, b) return a.id < b.id end)

  v.int = column(g, selector, entries, function(entry) return entry[INT] and entry.int end)
  v.refs = refs
  v.ref = column(g, selector, entries, function(entry) return entry[REF] and entry.ref end)
  if v.ref and v.ref.op == "LOOKUP" then g.rows[v.ref[2]] = objects end
  v.wide = kinds[INT]
  v.float = column(g, selector, entries, function(entry)
    local input = entry.only == INT and entry.int.input --[[@as kessrel.BoundInput]]
    if input then return Bindings.cell(g, input.binding, "NUMBER") end
    if not entry.only then return entry.float end
    return entry.only <= FLOAT and value.asFloat(g, entry) or nil
  end)
  local kindOf = column(g, selector, entries, function(entry)
    return entry.only and g:int(entry.only) or entry.kind
  end)
  return value.partition(g, v, kinds, function(kind) return g:op("IEQ", kindOf, g:int(kind)) end)
end

--- The objects that `v` can be, and what chooses among them: nothing, if there is one.
---@param v kessrel.Value
---@return kessrel.Node?, {first: integer, count: integer, [integer]: kessrel.Object}
local function rowsOf(g, v)
  local refs, cells = v.refs or {}, v.ref[2] --[[@as kessrel.Cells]]
  if #refs == 1 then return nil, { refs[1], first = 0, count = 1 } end
  if g.rows[cells] then
    local rows, held = { first = cells.first, count = cells.count }, {}
    for _, object in ipairs(refs) do held[object] = true end
    for k = 1, cells.count do rows[k] = held[g.rows[cells][k]] and g.rows[cells][k] end
    return v.ref[1] --[[@as kessrel.Node]], rows
  end
  local rows = { first = refs[1].id, count = refs[#refs].id - refs[1].id + 1 }
  for _, object in ipairs(refs) do rows[object.id - rows.first + 1] = object end
  return v.ref, rows
end

--- `read(object)` for whichever object `v` is on each lane. It gives a value from a binding.
---@param g kessrel.Context
---@param v kessrel.Value
---@param read fun(object: kessrel.Object): kessrel.Value
---@return kessrel.Value
function lookup.map(g, v, read)
  local selector, rows = rowsOf(g, v)
  if not selector then return read(rows[1]) end
  local entries = { first = rows.first, count = rows.count }
  for k = 1, rows.count do entries[k] = rows[k] and read(rows[k]) end
  return tabulate(g, selector, entries)
end

---@param g kessrel.Context
---@param object kessrel.Object
---@param raw? boolean
---@return kessrel.Value
local function field(g, object, key, raw)
  if key == nil or key ~= key then return value.constant(g, nil) end
  return g.bindings:value(g, g.bindings:field(g, object.binding, key, raw))
end
lookup.field = field

--- The sorted numbers that are keys of any of the tables. Nothing, if there are too many.
---@param g kessrel.Context
---@param tables kessrel.Object[]
---@param raw? boolean
---@return number[]?
local function numericKeys(g, tables, raw)
  local keys, seen, counts, total, looked = {}, {}, {}, 0, 0
  for place, object in ipairs(tables) do
    counts[place] = 0
    for key in next, object.now do
      looked = looked + 1
      if looked % 16 == 0 then g:spend(1) end
      if math.type(key) then
        counts[place], total = counts[place] + 1, total + 1
        if total > lookup.MAX_ENTRIES then return nil end
        if not seen[key] then seen[key], keys[#keys + 1] = true, key end
      end
    end
  end
  for place, object in ipairs(tables) do
    g.bindings:measure(g, "KEYS", object.binding, counts[place], raw)
  end
  table.sort(keys)
  return keys
end

--- The node that numbers `key` among `keys`, the range of those numbers, and the key of each.
---@param g kessrel.Context
---@param key kessrel.Value
---@param keys number[]
---@param rows integer
---@return kessrel.Node, kessrel.Cells, fun(k: integer): number
local function numberKeys(g, key, keys, rows)
  local first, last = keys[1], keys[#keys]
  local dense = first > -2 ^ 31 and last < 2 ^ 31
    and (last - first + 1) * rows <= 2 * lookup.MAX_ENTRIES
  for _, each in ipairs(keys) do dense = dense and math.type(each) == "integer" end
  local function range(from, count)
    return share(g, from .. ":" .. count, { first = from, count = count })
  end
  if dense then
    local index = number.asInt(g, key, function(_, float) return g:op("TOINDEX", float) end)
    return index, range(first, last - first + 1), function(k) return first + k - 1 end
  end
  local place = g:int(0)
  for k, each in ipairs(keys) do
    place = g:op("SELECT", number.compare(g, "EQ", key, value.constant(g, each)), g:int(k), place)
  end
  return place, range(1, #keys), function(k) return keys[k] end
end

--- The entry at `key` of the row that `selector` chooses, or nil. `keys` are sorted.
---@param g kessrel.Context
---@param key kessrel.Value a number
---@param keys number[]
---@param entryOf fun(key: number, row: any): kessrel.Value? the same on every lane
---@param selector? kessrel.Node
---@param rows? {first: integer, count: integer, [integer]: any}
---@return kessrel.Value
function lookup.among(g, key, keys, entryOf, selector, rows)
  rows = rows or { true, first = 0, count = 1 }
  local place, range, keyOf = numberKeys(g, key, keys, rows.count)
  local present = g:op("WITHIN", place, range)
  local entries = { first = range.first + rows.first * range.count,
    count = rows.count * range.count }
  for k = 0, entries.count - 1 do
    local row = rows[k // range.count + 1]
    entries[k + 1] = row and (entryOf(keyOf(k % range.count + 1), row) or value.constant(g, nil))
  end
  if selector then place = g:op("IADD", g:op("IMUL", selector, g:int(range.count)), place) end
  return value.merge(g, present, tabulate(g, place, entries), value.constant(g, nil))
end

---@param g kessrel.Context
---@param tables kessrel.Value
---@param key kessrel.Value a number
---@param raw? boolean
---@return kessrel.Value
local function byNumber(g, tables, key, raw)
  local keys = numericKeys(g, tables.refs, raw)
  if not keys then
    g.bindings:pin(g, key[INT] and key.int or key.float --[[@as kessrel.Node]], true)
    g:refuse(("look up a per-unit key in %s, which %s more than %d entries"):format(
      tables.name or tables.refs[1].binding.name,
      tables.refs[2] and "can be several tables that together have" or "has", lookup.MAX_ENTRIES),
      "keep them in a view")
  end
  ---@cast keys -nil
  if #keys == 0 then return value.constant(g, nil) end

  local selector, rows = rowsOf(g, tables)
  if rows.count * #keys > 4 * lookup.MAX_ENTRIES then
    return cases.byObject(g, tables,
      function(row) return byNumber(g, value.object(g, row), key, raw) end)
  end
  return lookup.among(g, key, keys, function(each, row)
    return rawget(row.now, each) ~= nil and field(g, row, each, raw) or nil
  end, selector, rows)
end

--- Makes the program hold only for this very object, so that it can be a key.
---@param g kessrel.Context
---@param object kessrel.Object
function lookup.identify(g, object)
  if object.class then
    g:refuse(("use as a key a %s that it makes"):format(object.kind), "use a number as the key")
  end
  g.bindings:identify(g, object)
end

--- `tables[key]`, where every object of `tables` is a table from outside. Unless it is `raw`, none
--- may inherit from code, or from anything if the key is a number that varies.
---@param g kessrel.Context
---@param tables kessrel.Value
---@param key kessrel.Value
---@param raw? boolean
---@return kessrel.Value
function lookup.index(g, tables, key, raw)
  local function fixed(constant)
    return lookup.map(g, tables, function(object) return field(g, object, constant, raw) end)
  end
  local function ofKind(part)
    local kind = part.only
    if kind == REF then
      for _, object in ipairs(part.refs) do lookup.identify(g, object) end
      if #tables.refs > 1 then
        return cases.byObject(g, part, function(object) return fixed(object.now) end)
      end
      return lookup.map(g, part,
        function(object) return field(g, tables.refs[1], object.now, raw) end)
    end
    if kind == value.NIL then return part end
    if kind > FLOAT then return fixed(kind == value.YES) end
    local constant = (kind == INT and part.int or part.float).value
    return constant and fixed(constant) or byNumber(g, tables, part, raw)
  end

  key = value.narrow(g, key, g.path)
  return not key.only and value.isNumber(key) and byNumber(g, tables, key, raw)
    or cases.byKind(g, key, ofKind)
end

local function holdsIdentity(g, v)
  for _, object in ipairs(v.refs) do
    if not object.class and g.bindings.interned[object.now] ~= object then return true end
  end
  return false
end

--- The lanes on which two objects are the same one, or are made by the kernel and of one class.
---@param g kessrel.Context
---@param a kessrel.Value
---@param b kessrel.Value
---@return kessrel.Node
function lookup.same(g, a, b)
  local x, y = a.ref, b.ref
  if holdsIdentity(g, a) and holdsIdentity(g, b) then
    -- Two bindings can reach one table, so compare by the first that did.
    local first = {}
    local function identity(object)
      if object.now == nil then return value.constant(g, object.id) end
      g.bindings:identify(g, object)
      first[object.now] = first[object.now] or object.id
      return value.constant(g, first[object.now])
    end
    x, y = lookup.map(g, a, identity).int, lookup.map(g, b, identity).int
  end
  return cases.equal(g, x --[[@as kessrel.Node]], y --[[@as kessrel.Node]])
end

return lookup
