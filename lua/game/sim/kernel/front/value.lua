-- A Lua value on every lane. Lanes may differ in type, so a value has a mask for each kind that it
-- can be, and a node for each kind that has a payload. What no instruction needs is dropped later.

local fold = require("game.sim.kernel.ir.fold")
local KINDS = require("game.sim.core").kernel.kinds

local value = {}

local INT, FLOAT, YES, NO, NIL, REF = KINDS.INT, KINDS.FLOAT, KINDS.YES, KINDS.NO, KINDS.NIL,
  KINDS.REF
value.INT, value.FLOAT, value.YES, value.NO, value.NIL, value.REF = INT, FLOAT, YES, NO, NIL, REF

--- `v[kind]` is the mask of that kind's lanes. It means something only on the path that made it.
---@class kessrel.Value
---@field [integer] kessrel.Node
---@field only? integer the kind, if there is just one
---@field int? kessrel.Node
---@field float? kessrel.Node
---@field wide? boolean `float` also holds the integer lanes, converted
---@field exact? boolean that conversion loses nothing, whatever the range of `int` says
---@field ref? kessrel.Node the id of a string, table, function, buffer or view
---@field refs? kessrel.Object[] those that it can be, by id
---@field kind? kessrel.Node a cell with the number of its kind, if that is an input
---@field name? string for messages

---@param g kessrel.Context
---@param node kessrel.Node
---@return kessrel.Value
function value.int(g, node) return { [INT] = g.ALL, only = INT, int = node } end

---@param g kessrel.Context
---@param node kessrel.Node
---@return kessrel.Value
function value.float(g, node) return { [FLOAT] = g.ALL, only = FLOAT, float = node } end

---@param g kessrel.Context
---@param object kessrel.Object
---@return kessrel.Value
function value.object(g, object)
  return { [REF] = g.ALL, only = REF, ref = g:int(object.id), refs = { object } }
end

---@param g kessrel.Context
---@param constant number|boolean|string|nil
---@return kessrel.Value
function value.constant(g, constant)
  if type(constant) == "string" then return value.object(g, g.bindings:intern(constant)) end
  if math.type(constant) == "integer" then
    return value.int(g, g:constant(constant --[[@as any]]))
  end
  if math.type(constant) then return value.float(g, g:constant(constant --[[@as any]])) end
  local kind = constant == nil and NIL or constant and YES or NO
  return { [kind] = g.ALL, only = kind }
end

--- Drops the kinds that have no lanes, and notices when one is left.
---@param g kessrel.Context
---@param v kessrel.Value
---@return kessrel.Value
function value.settle(g, v)
  local count, last = 0, nil
  for kind = INT, REF do
    if v[kind] == g.NONE then v[kind] = nil end
    if v[kind] then count, last = count + 1, kind end
  end
  if last and count == 1 then v[last], v.only = g.ALL, last end
  return v
end

---@param g kessrel.Context
---@param mask kessrel.Node
---@return kessrel.Value
function value.boolean(g, mask) return value.settle(g, { [YES] = mask, [NO] = g:invert(mask) }) end

--- A copy with the same payloads and no kinds yet.
---@param v kessrel.Value
---@return kessrel.Value
function value.payloads(v)
  return {
    int = v.int, float = v.float, wide = v.wide, exact = v.exact, ref = v.ref, refs = v.refs,
    name = v.name,
  }
end

--- `v` without the kinds that the lanes of `mask` cannot be.
---@param g kessrel.Context
---@param v kessrel.Value
---@param mask kessrel.Node
---@return kessrel.Value
function value.narrow(g, v, mask)
  if v.only then return v end
  local narrowed, dropped, kept = value.payloads(v), false, false
  for kind = INT, REF do
    if v[kind] and g:excludes(mask, v[kind]) then
      dropped = true
    elseif v[kind] then
      narrowed[kind], kept = v[kind], true
    end
  end
  return dropped and kept and value.settle(g, narrowed) or v
end

--- Gives `v` the kinds in `kinds`, each with the lanes that `lanesOf` gives and no earlier one
--- took.
--- The last has the rest, so the logic knows that exactly one holds.
---@param g kessrel.Context
---@param v kessrel.Value
---@param kinds table<integer, any>
---@param lanesOf fun(kind: integer): kessrel.Node
---@return kessrel.Value
function value.partition(g, v, kinds, lanesOf)
  local rest, previous = g.ALL, nil
  for kind = INT, REF do
    if kinds[kind] and previous then
      v[previous] = g:both(rest, lanesOf(previous))
      rest = g:except(rest, v[previous])
    end
    if kinds[kind] then previous = kind end
  end
  v[previous or NIL] = rest
  return value.settle(g, v)
end

--- Gives `v` the kinds that have a bit in `bits`. `number` says which of them each lane is.
---@param g kessrel.Context
---@param v kessrel.Value
---@param bits integer
---@param number kessrel.Node
---@return kessrel.Value
function value.ofKinds(g, v, bits, number)
  local kinds = {}
  for kind = INT, REF do kinds[kind] = bits >> kind & 1 == 1 end
  return value.partition(g, v, kinds, function(kind) return g:op("IEQ", number, g:int(kind)) end)
end

---@param v kessrel.Value
---@param name string
---@return kessrel.Value
function value.named(v, name)
  local copy = table.move(v, INT, REF, INT, value.payloads(v))
  copy.only, copy.name = v.only, name
  return copy
end

---@param v kessrel.Value
---@return boolean
function value.isNumber(v) return not (v[YES] or v[NO] or v[NIL] or v[REF]) end

--- Whether it can be a number that is no constant.
---@param v kessrel.Value
---@return boolean
function value.varies(v)
  local number = v[INT] and v.int or v[FLOAT] and v.float
  return number ~= nil and (number.value == nil or v[INT] ~= nil and v[FLOAT] ~= nil)
end

--- The string that it is on every lane, if there is one.
---@param v kessrel.Value
---@return string?
function value.text(v)
  local object = v.only == REF and not v.refs[2] and v.refs[1]
  return object and object.kind == "string" and object.now or nil
end

--- Whether `asFloat` adds no instruction to the body.
---@param g kessrel.Context
---@param v kessrel.Value
---@return boolean
function value.floatIsFree(g, v)
  return not v[INT] or v.wide or not v[FLOAT] and v.int.variance <= g.PER_RUN
end

--- The lanes of a number as floats.
---@param g kessrel.Context
---@param v kessrel.Value
---@return kessrel.Node
function value.asFloat(g, v)
  v = value.narrow(g, v, g.path)
  if v.wide or not v[INT] then return v.float end
  local converted = g:op("TOFLOAT", v.int)
  return v[FLOAT] and g:op("SELECT", v[INT], converted, v.float) or converted
end

--- Whether `asFloat` loses nothing.
---@param v kessrel.Value
---@return boolean
function value.isExact(v) return not v[INT] or v.exact or fold.within(v.int, 1 << 53) end

--- The objects of both. Of two that the kernel made and that share an id, it takes `join(a, b)`.
---@param a kessrel.Object[]
---@param b kessrel.Object[]
---@param join? fun(a: kessrel.Made, b: kessrel.Made): kessrel.Made
---@return kessrel.Object[]
function value.union(a, b, join)
  if a == b then return a end
  local all, k = {}, 1
  for _, object in ipairs(a) do
    while b[k] and b[k].id <= object.id do
      if b[k].id < object.id then
        all[#all + 1] = b[k]
      elseif join and b[k] ~= object then
        object = join(object --[[@as any]], b[k] --[[@as any]])
      end
      k = k + 1
    end
    all[#all + 1] = object
  end
  return table.move(b, k, #b, #all + 1, all)
end

local function select(g, mask, yes, no)
  return yes and no and g:op("SELECT", mask, yes, no) or yes or no or nil
end

--- `a` on the lanes of `mask`, and `b` on the others.
---@param g kessrel.Context
---@param mask kessrel.Node
---@param a kessrel.Value
---@param b kessrel.Value
---@return kessrel.Value
function value.merge(g, mask, a, b)
  if a == b or mask == g.ALL then return a end
  if mask == g.NONE then return b end
  local v = { name = a.name or b.name, exact = value.isExact(a) and value.isExact(b) }
  for kind = INT, REF do
    if a[kind] or b[kind] then v[kind] = g:pick(mask, a[kind] or g.NONE, b[kind] or g.NONE) end
  end
  v.int = select(g, mask, a[INT] and a.int, b[INT] and b.int)
  v.ref = select(g, mask, a[REF] and a.ref, b[REF] and b.ref)
  if v.ref then
    v.refs = value.union(a[REF] and a.refs or {}, b[REF] and b.refs or {},
      function(ours, theirs) return ours:join(g, mask, theirs) end)
    g:spend(#v.refs // 16)
  end

  v.wide = v[INT] and v[FLOAT] and value.floatIsFree(g, a) and value.floatIsFree(g, b)
  local function floats(side)
    return side[INT] and v.wide and value.asFloat(g, side) or side[FLOAT] and side.float
  end
  v.float = select(g, mask, floats(a), floats(b))
  return value.settle(g, v)
end

--- The lanes on which `v` is false or nil.
---@param g kessrel.Context
---@param v kessrel.Value
---@return kessrel.Node
function value.falsy(g, v) return g:either(v[NO] or g.NONE, v[NIL] or g.NONE) end

local TYPE_NAMES = { "number", "number", "boolean", "boolean", "nil" }
value.TYPE_NAMES = TYPE_NAMES

--- Faults the lanes of every kind but `first` to `last`, in Lua's words. Nothing, if none is left.
---@param g kessrel.Context
---@param v kessrel.Value
---@param first integer
---@param last integer
---@param action string such as "index"
---@return kessrel.Value?
function value.expect(g, v, first, last, action)
  v = value.narrow(g, v, g.path)
  if v.only and v.only >= first and v.only <= last then return v end
  local good, any, name = value.payloads(v), false, v.name and (" (%s)"):format(v.name) or ""
  for kind = INT, REF do
    if v[kind] and kind >= first and kind <= last then
      good[kind], any = v[kind], true
    elseif v[kind] and g.path ~= g.NONE then
      -- Lua would convert a string, or use a metatable that the debug library has set.
      for _, object in ipairs(kind == REF and v.refs or {}) do
        if object.kind == "string" then g:refuse(action .. " a string", "use numbers") end
      end
      local type = TYPE_NAMES[kind] or v.refs[1].kind
      if kind ~= REF and g.bindings:typeMetatable(g, kind).now then
        g:refuse(("%s a %s through its metatable"):format(action, type), "test for it")
      end
      g:typeFault(v[kind], ("attempt to %s a %s value%s"):format(action, type, name))
    end
  end
  if not any then g.path = g.NONE end
  return any and value.settle(g, good) or nil
end

return value
