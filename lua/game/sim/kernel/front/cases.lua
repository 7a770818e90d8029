-- Doing something different on the lanes of each case, and merging what comes of it. A result is a
-- value, or a list of them.

local value = require("game.sim.kernel.front.value")

local cases = {}

local INT, REF = value.INT, value.REF

-- Past so many objects, the lanes find theirs by halves, so that most cases can be skipped at once.
local MOST_IN_A_ROW = 8
local MAX_INTEGERS, MAX_FOLLOWED = 256, 48

---@param g kessrel.Context
---@param mask kessrel.Node
---@return any
local function mergeResults(g, mask, a, b)
  if not a.count then return value.merge(g, mask, a, b) end
  local all = { count = math.max(a.count, b.count) }
  if a.size or b.size or a.count ~= b.count then
    all.size = g:op("SELECT", mask, a.size or g:int(a.count), b.size or g:int(b.count))
  end
  for k = 1, all.count do
    all[k] = value.merge(g, mask, k <= a.count and a[k] or value.constant(g),
      k <= b.count and b[k] or value.constant(g))
  end
  return all
end

--- Calls build(case) on the lanes of each case, which `lanesOf` gives, and merges the results.
---@param g kessrel.Context
---@param all any[]
---@param lanesOf fun(case: any): kessrel.Node
---@param build fun(case: any): any
---@return any
function cases.each(g, all, lanesOf, build)
  if #all == 1 then return build(all[1]) end
  local path, merged, dead = g.path, nil, nil
  g:spend(#all)
  for _, case in ipairs(all) do
    local lanes = lanesOf(case)
    g.path = g:both(path, lanes)
    if g.path ~= g.NONE then
      local result = build(case)
      local ended = g.path == g.NONE
      g.path = path
      if ended then
        dead = result
      else
        merged = merged and result and mergeResults(g, lanes, result, merged) or result or merged
      end
    end
    g.path = path
  end
  if dead and not merged then g.path = g.NONE end
  return merged or dead or build(all[1])
end

--- `yes()` on the lanes of `mask`, and `no()` on the others.
---@param g kessrel.Context
---@param mask kessrel.Node
---@param yes fun(): any
---@param no fun(): any
---@return any
function cases.split(g, mask, yes, no)
  if mask == g.NONE or g:excludes(g.path, mask) then return no() end
  if g:implies(g.path, mask) then return yes() end
  local lanes = { [yes] = mask, [no] = g:invert(mask) }
  return cases.each(g, { no, yes }, function(case) return lanes[case] end,
    function(case) return case() end)
end

--- Calls build(v) for each kind of `v`, with a value of that kind alone.
---@param g kessrel.Context
---@param v kessrel.Value
---@param build fun(v: kessrel.Value): any
---@return any
function cases.byKind(g, v, build)
  v = value.narrow(g, v, g.path)
  if v.only then return build(v) end
  local kinds = {}
  for kind = REF, INT, -1 do kinds[#kinds + 1] = v[kind] and kind end
  return cases.each(g, kinds, function(kind) return v[kind] end, function(kind)
    local part = value.payloads(v)
    part[kind], part.only = g.ALL, kind
    return build(part)
  end)
end

--- The lanes on which an integer is `n`. Where it is a choice among constants, that is only logic.
---@param g kessrel.Context
---@param integer kessrel.Node
---@param n integer
---@return kessrel.Node
function cases.where(g, integer, n)
  local followed = 0
  local function lanes(node, wanted)
    if node.value or wanted < node.lo or wanted > node.hi then
      return node.value == wanted and g.ALL or g.NONE
    end
    followed = followed + 1
    if followed > MAX_FOLLOWED then return nil end
    if node.op == "IADD" and node[2].value then return lanes(node[1], wanted - node[2].value) end
    local yes = node.op == "SELECT" and lanes(node[2], wanted)
    local no = yes and lanes(node[3], wanted)
    return yes and no and g:pick(node[1], yes, no)
  end
  local found = lanes(integer, n)
  g:spend(followed)
  return found or g:op("IEQ", integer, g:int(n))
end

--- The lanes on which two integers are equal.
---@param g kessrel.Context
---@param a kessrel.Node
---@param b kessrel.Node
---@return kessrel.Node
function cases.equal(g, a, b)
  if a.value then a, b = b, a end
  return b.value and cases.where(g, a, b.value --[[@as integer]]) or g:op("IEQ", a, b)
end

--- Calls build(object) for each object that `v` can be.
---@param g kessrel.Context
---@param v kessrel.Value
---@param build fun(object: any): any
---@return any
function cases.byObject(g, v, build)
  if not v.refs[2] then return build(v.refs[1]) end
  local function among(first, last)
    if last - first < MOST_IN_A_ROW then
      return cases.each(g, table.move(v.refs, first, last, 1, {}),
        function(object) return cases.where(g, v.ref, object.id) end, build)
    end
    local middle = (first + last + 1) // 2
    return cases.split(g, g:op("ILT", v.ref, g:int(v.refs[middle].id)),
      function() return among(first, middle - 1) end, function() return among(middle, last) end)
  end
  return among(1, #v.refs)
end

--- Calls build(n) for each value that an integer can have. If there are too many, it is refused
--- with the last two arguments, unless it is the same on every lane and can be compiled in.
---@param g kessrel.Context
---@param node kessrel.Node
---@param build fun(n: integer): any
---@param construct string
---@param advice string
---@return any
function cases.byInteger(g, node, build, construct, advice)
  if not math.ult(node.hi - node.lo, MAX_INTEGERS) then
    g.bindings:pin(g, node, true)
    g:refuse(construct, advice)
  end
  local all = {}
  for n = node.lo, node.hi do all[#all + 1] = n end
  return cases.each(g, all, function(n) return cases.where(g, node, n) end, build)
end

local function passing(v, test, wanted)
  local refs = {}
  for _, object in ipairs(v[REF] and v.refs or {}) do
    if (test(object) and true or false) == wanted then refs[#refs + 1] = object end
  end
  return refs
end

--- The lanes on which `v` is an object that passes a test.
---@param g kessrel.Context
---@param v kessrel.Value
---@param test fun(object: any): any
---@return kessrel.Node
function cases.lanesWith(g, v, test)
  local passed, lanes = passing(v, test, true), g.NONE
  if #passed == 0 then return lanes end
  local few = #passed * 2 <= #v.refs
  for _, object in ipairs(few and passed or passing(v, test, false)) do
    lanes = g:either(lanes, cases.where(g, v.ref, object.id))
  end
  return few and g:both(v[REF], lanes) or g:except(v[REF], lanes)
end

--- `v`, on a path whose lanes hold no object that fails a test.
---@param g kessrel.Context
---@param v kessrel.Value
---@param test fun(object: any): any
---@return kessrel.Value
function cases.filter(g, v, test)
  local refs = passing(v, test, true)
  if not v[REF] or #refs == #v.refs then return value.narrow(g, v, g.path) end
  local kept = table.move(v, INT, REF, INT, value.payloads(v))
  kept.refs, kept.ref = refs, #refs == 1 and g:int(refs[1].id) or v.ref
  if #refs == 0 then kept[REF] = nil end
  if #refs == 0 and v.only then return value.constant(g, nil) end
  return value.narrow(g, value.settle(g, kept), g.path)
end

--- `together(v)` for all the objects that pass a test, and `alone(object)` for each other one.
---@param g kessrel.Context
---@param v kessrel.Value an object on every lane
---@param test fun(object: any): any
---@param together fun(v: kessrel.Value): any
---@param alone fun(object: any): any
---@return any
function cases.bySort(g, v, test, together, alone)
  if not v.refs[2] then return test(v.refs[1]) and together(v) or alone(v.refs[1]) end
  g:spend(#v.refs // 2)
  return cases.split(g, cases.lanesWith(g, v, test),
    function() return together(cases.filter(g, v, test)) end, function()
    return cases.byObject(g, cases.filter(g, v, function(each) return not test(each) end), alone)
  end)
end

return cases
