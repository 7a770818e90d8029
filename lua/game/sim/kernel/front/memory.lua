-- Reading and writing buffers and views. An index of the form `scale * i + rest`, where `rest` is
-- the same on every lane, is direct: a block's elements are found with one sum and one bounds
-- check.

local fold = require("game.sim.kernel.ir.fold")
local number = require("game.sim.kernel.front.number")
local value = require("game.sim.kernel.front.value")

local memory = {}

memory.MAX_SCALE = 1 << 30

--- Of each type of integer.
local RANGES = {
  i8 = { -0x80, 0x7f }, u8 = { 0, 0xff }, i16 = { -0x8000, 0x7fff }, u16 = { 0, 0xffff },
  i32 = { -0x80000000, 0x7fffffff }, u32 = { 0, 0xffffffff },
  i64 = { math.mininteger, math.maxinteger },
}
memory.RANGES = RANGES

--- An access, with what footprint.lua needs to give it a port.
---@class kessrel.Use
---@field access kessrel.Access
---@field index? kessrel.Node the index, or for a direct access its `rest`
---@field path kessrel.Node

local INTEGER_FORM = { FADD = "IADD", FSUB = "ISUB", FMUL = "IMUL" }

--- The integer node that a float node provably equals, as `i * 32.0` does.
---@param g kessrel.Context
---@param node kessrel.Node
---@param depth integer
---@return kessrel.Node?
local function wholeOf(g, node, depth)
  ---@type kessrel.Node?, any, any
  local whole, first, second = nil, node[1], node[2]
  if node.value then
    whole = math.tointeger(node.value) and g:int(math.tointeger(node.value) or 0)
  elseif node.op == "TOFLOAT" then
    whole = first
  elseif INTEGER_FORM[node.op] and depth < 8 then
    local a = wholeOf(g, first, depth + 1)
    if a and a.variance == g.PER_LANE then g.bindings:pin(g, second) end
    local b = a and wholeOf(g, second, depth + 1)
    whole = b and g:op(INTEGER_FORM[node.op], a, b)
  end
  return whole and fold.within(whole, 1 << 53) and whole or nil
end

---@param g kessrel.Context
---@param object kessrel.Object
---@param v kessrel.Value
---@return kessrel.Node
function memory.index(g, object, v)
  v = number.of(g, v, object.kind == "view" and "index a view with" or "take an offset from")
  return number.asInt(g, v, function(_, float)
    return wholeOf(g, float, 0) or g:op(object.kind == "view" and "TOINDEX" or "TOOFFSET", float)
  end)
end

--- `scale` and `rest`, if the node has that form. Sums and products wrap, so regrouping is exact.
---@param g kessrel.Context
---@param node kessrel.Node
---@param depth integer
---@return integer?, kessrel.Node?
local function split(g, node, depth)
  if node.variance < g.PER_LANE then return 0, node end
  if node.op == "INDEX" then return 1, g:int(0) end
  ---@type string, any, any
  local op, first, second = node.op, node[1], node[2]
  local isSum, isProduct = op == "IADD" or op == "ISUB", op == "SHL" or op:find("^IMUL")
  if depth > 10 or not (isSum or isProduct) then return nil end
  local scale, rest = split(g, first, depth + 1)
  if not scale then return nil end
  if isSum then
    local otherScale, otherRest = split(g, second, depth + 1)
    if not otherScale then return nil end
    return op == "IADD" and scale + otherScale or scale - otherScale, g:op(op, rest, otherRest)
  end
  if op ~= "SHL" then g.bindings:pin(g, second) end
  local factor = op == "SHL" and 1 << second or second.value
  if not factor then return nil end
  return scale * factor, g:op("IMUL", rest, g:int(factor))
end

--- Notes that the program touches `object`, for the judgement of independence.
---@param g kessrel.Context
---@param object kessrel.Object
---@param type kessrel.Type
---@param role string
---@param index? kessrel.Node
---@return kessrel.Access
---@return kessrel.Node? operand the index, or if it is direct its `rest`
function memory.access(g, object, type, role, index)
  if role ~= "read" and object.readonly then
    g:refuse(("write to %s, a read-only view"):format(object.binding.name), "copy it first")
  end
  local access = {
    memory = object.memory, type = type, role = role, site = g.site, epoch = g.stores,
  }
  if index then
    local scale, rest = split(g, index, 0)
    if scale and scale >= -memory.MAX_SCALE and scale <= memory.MAX_SCALE then
      access.scale, index = scale, rest
    end
  end
  if role ~= "read" then g:commit() end
  if g.path ~= g.NONE then
    table.insert(g.uses, { access = access, index = index, path = g.path })
  end
  return access, index
end

---@param g kessrel.Context
---@param object kessrel.Object
---@param type kessrel.Type
---@param at kessrel.Value
---@return kessrel.Value
function memory.load(g, object, type, at)
  local index, range = memory.index(g, object, at), RANGES[type]
  if g.path == g.NONE then return value.constant(g, 0) end
  local key = ("%d %s %d"):format(object.id, type, index.id)
  local node = g.loads[key]
  if not (node and g:reaches(node) and g:implies(g.path, node.home)) then
    local access, operand = memory.access(g, object, type, "read", index)
    local load = { access, operand, op = access.scale and "LOAD" or "GATHER" }
    if range then load.lo, load.hi = range[1], range[2] end
    node = g:effect(load, access.scale == 0 and g.PER_BLOCK or g.PER_LANE)
    g.loads[key] = node
  end
  return (range and value.int or value.float)(g, node)
end

local function truncate(g, float) return g:op("TOINT", float) end

--- The lanes that a store of `type` takes.
---@param g kessrel.Context
---@param type kessrel.Type
---@param v kessrel.Value
---@return kessrel.Node
function memory.converted(g, type, v)
  v = number.of(g, v, "store")
  return RANGES[type] and number.asInt(g, v, truncate) or value.asFloat(g, v)
end

---@param g kessrel.Context
---@param object kessrel.Object
---@param type kessrel.Type
---@param at kessrel.Value
---@param v kessrel.Value
function memory.store(g, object, type, at, v)
  local index = memory.index(g, object, at)
  local lanes = memory.converted(g, type, v)
  if g.path == g.NONE then return end
  local access, operand = memory.access(g, object, type, "write", index)
  g:effect({ access, operand, lanes, op = access.scale and "STORE" or "SCATTER" })
  -- Any two views may be the same memory.
  g.loads = {}
end

return memory
