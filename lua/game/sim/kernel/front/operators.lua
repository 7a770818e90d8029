-- Lua's operators on any values: numbers go to number.lua, and objects to their metamethods.

local Bindings = require("game.sim.kernel.front.bindings")
local cases = require("game.sim.kernel.front.cases")
local heap = require("game.sim.kernel.front.heap")
local lists = require("game.sim.kernel.front.lists")
local lookup = require("game.sim.kernel.front.lookup")
local number = require("game.sim.kernel.front.number")
local object = require("game.sim.kernel.front.object")
local raw = require("game.sim.kernel.front.raw")
local text = require("game.sim.kernel.front.text")
local value = require("game.sim.kernel.front.value")

local operators = {}

local INT, FLOAT, YES, REF = value.INT, value.FLOAT, value.YES, value.REF

-- A Lua that is built to be like 5.3, as Debian's is, takes `a <= b` for `not (b < a)`.
local LE_FROM_LT = pcall(function(t) return t <= t end, setmetatable({}, { __lt = rawequal }))

local function isNoString(each) return each.kind ~= "string" end

--- The lanes on which `v` has metamethods that a kernel follows. Those of strings convert them.
local function objectLanes(g, v) return v[REF] and cases.lanesWith(g, v, isNoString) or g.NONE end

--- The first operand's handler, or else the second's.
---@param g kessrel.Context
---@param name string
---@param a kessrel.Value
---@param b kessrel.Value
---@return kessrel.Value
local function handlerOf(g, name, a, b)
  local function own(v)
    return cases.split(g, objectLanes(g, v),
      function() return raw.metamethod(g, cases.filter(g, v, isNoString), name) end,
      function() return value.constant(g, nil) end)
  end
  return raw.dispatch(g, own(a), g.ALL, function(found) return found end,
    function() return own(b) end)
end

--- The result of the handler on the lanes that have one, and of `plain(a, b)` on the others.
---@param g kessrel.Context
---@param name string
---@param a kessrel.Value
---@param b kessrel.Value
---@param plain fun(): kessrel.Value
---@return kessrel.Value
local function overloaded(g, name, a, b, plain)
  if not (a[REF] or b[REF]) then return plain() end
  return raw.dispatch(g, handlerOf(g, name, a, b), g.ALL, function(handler)
    return g:call(handler, { a, b, count = 2 })[1] or value.constant(g, nil)
  end, plain)
end

---@param g kessrel.Context
---@param v kessrel.Value
---@return kessrel.Node
local function truth(g, v) return g:invert(value.falsy(g, value.narrow(g, v, g.path))) end
operators.truth = truth

--- A metamethod sees the operation as it was written, which is `event`, with `x` and `y`.
---@param g kessrel.Context
---@param operator string
---@param a kessrel.Value
---@param b kessrel.Value
---@param event string
---@param x kessrel.Value
---@param y kessrel.Value
---@return kessrel.Value
function operators.binary(g, operator, a, b, event, x, y)
  return overloaded(g, "__" .. event, x, y, function() return number.binary[operator](g, a, b) end)
end

---@param g kessrel.Context
---@param operator string
---@param v kessrel.Value
---@return kessrel.Value
function operators.unary(g, operator, v)
  if operator == "not" then return value.boolean(g, value.falsy(g, v)) end
  if operator == "len" then return object.length(g, v) end
  return overloaded(g, "__" .. operator, v, v, function()
    if operator == "unm" then return number.map(g, v, number.negate, "FNEG") end
    return number.binary.bxor(g, v, value.constant(g, -1))
  end)
end

--- `..` of the whole list, from the right.
---@param g kessrel.Context
---@param list kessrel.List
---@return kessrel.Value
function operators.concat(g, list)
  local result, first = list[list.count], list.count - 1
  while first > 0 do
    local left, right, last = list[first], result, first
    if objectLanes(g, left) == g.NONE and objectLanes(g, right) == g.NONE then
      while first > 1 and objectLanes(g, list[first - 1]) == g.NONE do first = first - 1 end
    end
    local parts = table.move(list, first, last, 1, {})
    parts[#parts + 1] = right
    result = overloaded(g, "__concat", left, right, function() return text.join(g, parts) end)
    first = first - 1
  end
  return result
end

--- The lanes on which `a < b`, or `a <= b`.
---@param g kessrel.Context
---@param operator "lt"|"le"
---@param a kessrel.Value
---@param b kessrel.Value
---@return kessrel.Node
function operators.order(g, operator, a, b)
  local function numeric()
    local x, y = number.of(g, a, "compare"), number.of(g, b, "compare")
    return number.compare(g, operator == "lt" and "LT" or "LE", x, y)
  end
  if not (a[REF] or b[REF]) then return numeric() end
  return truth(g, overloaded(g, "__" .. operator, a, b, function()
    if operator == "lt" or not LE_FROM_LT then return value.boolean(g, numeric()) end
    return value.boolean(g, g:invert(truth(g, overloaded(g, "__lt", b, a,
      function() return value.boolean(g, g:invert(numeric())) end))))
  end))
end

local function numbersOf(g, v)
  local part = value.payloads(v)
  part[INT], part[FLOAT] = v[INT], v[FLOAT]
  return value.settle(g, part), g:either(v[INT] or g.NONE, v[FLOAT] or g.NONE)
end

--- The lanes on which two objects are the same one.
---@param g kessrel.Context
---@param a kessrel.Value
---@param b kessrel.Value
---@return kessrel.Node
local function sameObject(g, a, b)
  local same = lookup.same(g, a, b)
  for _, sides in ipairs({ { a, b }, { b, a } }) do
    for _, ours in ipairs(sides[1].refs) do
      for _, theirs in ipairs(ours.class and sides[2].refs or {}) do
        if ours.kind == "string" and theirs.kind == "string" then
          g:refuse("compare a string that it builds", "compare the numbers that are in it")
        elseif ours.class.isRow and theirs.class and theirs.class.isRow then
          lists.refuse(g, "compare tables")
        elseif ours.class.isRow and theirs.kind == "table" and not theirs.class then
          local lanes = g:both(g:both(sides[1][REF], cases.where(g, sides[1].ref, ours.id)),
            cases.where(g, sides[2].ref, theirs.id))
          same = g:either(same, g:both(lanes, g:under(lanes, lists.is, ours, theirs)))
        elseif ours.class == theirs.class and sides[1] == a then
          local lanes = cases.where(g, a.ref, ours.id)
          local identical = heap.same(g, ours --[[@as kessrel.Made]], theirs --[[@as kessrel.Made]])
          same = g:except(same, g:except(lanes, identical))
        end
      end
    end
  end
  return same
end

--- The lanes on which `rawequal(a, b)`.
---@param g kessrel.Context
---@param a kessrel.Value
---@param b kessrel.Value
---@return kessrel.Node
function operators.rawEqual(g, a, b)
  a, b = value.narrow(g, a, g.path), value.narrow(g, b, g.path)
  local equal = g.NONE
  if (a[INT] or a[FLOAT]) and (b[INT] or b[FLOAT]) then
    local x, first = numbersOf(g, a)
    local y, second = numbersOf(g, b)
    equal = g:both(g:both(first, second), number.compare(g, "EQ", x, y))
  end
  for kind = YES, REF do
    local alike = a[kind] and b[kind] and g:both(a[kind], b[kind])
    if alike then
      equal = g:either(equal, kind == REF and g:both(alike, sameObject(g, a, b)) or alike)
    end
  end
  return equal
end

--- Whether every table that either can be is from outside and has no __eq. If so, each run checks.
---@param sides kessrel.Value[]
---@return boolean
local function areBare(sides)
  for _, v in ipairs(sides) do
    for _, each in ipairs(v.refs) do
      if each.kind == "table" then
        if each.class or Bindings.metamethod(each.now, "__eq") ~= nil then return false end
        each.bare = true
      end
    end
  end
  return true
end

local function isTable(each) return each.kind == "table" end
local function isUserdata(each) return type(each.now) == "userdata" end

--- The lanes on which `a == b`.
---@param g kessrel.Context
---@param a kessrel.Value
---@param b kessrel.Value
---@return kessrel.Node
function operators.equal(g, a, b)
  local equal = operators.rawEqual(g, a, b)
  if not (a[REF] and b[REF]) then return equal end
  local function both(test)
    return g:both(cases.lanesWith(g, a, test), cases.lanesWith(g, b, test))
  end
  local asking = both(isTable)
  asking = g:either(asking ~= g.NONE and areBare({ a, b }) and g.NONE or asking, both(isUserdata))
  return truth(g, cases.split(g, g:except(asking, equal), function()
    return overloaded(g, "__eq", a, b, function() return value.constant(g, false) end)
  end, function() return value.boolean(g, equal) end))
end

return operators
