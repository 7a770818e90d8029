-- What a loop hands from one trip to the next. A slot is a register, or a field of an object, and a
-- hint is what the loop is known to do to it. Hints grow until a walk of the body shows nothing
-- new. A slot that changes and holds a table gets a twin of its own, whose fields are slots too.

local heap = require("game.sim.kernel.front.heap")
local links = require("game.sim.kernel.front.links")
local value = require("game.sim.kernel.front.value")

local carry = {}

local INT, FLOAT, REF = value.INT, value.FLOAT, value.REF
local PAYLOADS = { [INT] = "int", [FLOAT] = "float", [REF] = "ref" }
local WITH_PAYLOAD = { INT, FLOAT, REF }
local MAX_NESTING = 6

-- The value of a field of no object.
local UNSET = {}

---@class kessrel.Hint
---@field [integer] true the kinds that come round
---@field tags? boolean a lane's kind can change
---@field int? integer the variance of a payload that changes; likewise `float` and `ref`
---@field float? integer
---@field ref? integer
---@field constant? integer the integer that comes round, if it starts as none
---@field narrow? boolean keeping the integer lanes in `float` as well would cost instructions
---@field refs kessrel.Object[] those from outside the kernel
---@field spreads integer how often they have grown
---@field shapes kessrel.Shape[] one for each class of made object

---@class kessrel.Shape
---@field class kessrel.Class
---@field name string
---@field keys any[]
---@field hints table<any, kessrel.Hint|false> by each of them; false while it does not change

---@class kessrel.Slot
---@field start kessrel.Value before the loop
---@field top kessrel.Value at the top of every trip
---@field hint? kessrel.Hint
---@field inits table<integer, kessrel.Node?> the payloads of `start`
---@field phis table<integer|string, kessrel.Phi> by kind, and by the name of a payload
---@field parts {shape: kessrel.Shape, source: kessrel.Made?, twin: kessrel.Made, slots: table}[]

--- A node that the open loop sets at the end of each trip to its `next`.
---@param g kessrel.Context
---@param init kessrel.Node?
---@param variance integer
---@return kessrel.Phi
function carry.phi(g, init, variance)
  local phi = { op = "PHI", init = init }
  phi.next = phi
  table.insert(g.scope.phis, g:adopt(phi, math.max(variance, init and init.variance or 0), g.scope))
  return phi
end

local function newHint() return { refs = {}, spreads = 0, shapes = {} } end

local function isWide(start, hint)
  return (start[INT] or hint[INT]) and (start[FLOAT] or hint[FLOAT]) and not hint.narrow
end

--- A payload of `v`, if it has one.
local function payloadOf(g, v, kind, wide)
  if kind == FLOAT and wide and v[INT] then return value.asFloat(g, v) end
  return v[kind] and v[PAYLOADS[kind]]
end

--- The objects of a value that come from outside, and by their class those that the kernel made.
---@param v kessrel.Value
---@return kessrel.Object[], table<kessrel.Class, kessrel.Made>
local function sorted(v)
  local outer, made = {}, {}
  for _, object in ipairs(v[REF] and v.refs or {}) do
    if object.class then made[object.class] = object else outer[#outer + 1] = object end
  end
  return outer, made
end

--- The hint's shape for an object's class, with that object's keys.
---@param hint kessrel.Hint
---@param object kessrel.Made
---@return kessrel.Shape
local function shapeFor(hint, object)
  local shape
  for _, each in ipairs(hint.shapes) do shape = each.class == object.class and each or shape end
  if not shape then
    shape = { class = object.class, name = object.name, keys = {}, hints = {} }
    table.insert(hint.shapes, shape)
  end
  for _, key in ipairs(object.keys) do
    if shape.hints[key] == nil then shape.keys[#shape.keys + 1], shape.hints[key] = key, false end
  end
  return shape
end

--- Builds, ahead of the loop, what a slot starts from.
---@param g kessrel.Context
---@param v kessrel.Value
---@param hint kessrel.Hint|false|nil
---@return kessrel.Slot
function carry.prepare(g, v, hint)
  local start = value.narrow(g, v, g.path)
  local slot = { start = start, top = start, hint = hint or nil, inits = {}, phis = {}, parts = {} }
  if not hint then return slot end
  g:spend(2)
  for _, kind in ipairs(WITH_PAYLOAD) do
    slot.inits[kind] = payloadOf(g, start, kind, isWide(start, hint))
  end
  local _, made = sorted(start)
  for _, object in ipairs(start[REF] and start.refs or {}) do
    if object.class then shapeFor(hint, object --[[@as kessrel.Made]]) end
  end
  for place, shape in ipairs(hint.shapes) do
    local source, slots = made[shape.class], {}
    for _, key in ipairs(shape.keys) do
      if not source then shape.hints[key] = shape.hints[key] or newHint() end
      slots[key] = carry.prepare(g, source and heap.read(g, source, key) or UNSET, shape.hints[key])
    end
    slot.parts[place] = { shape = shape, source = source, slots = slots }
  end
  return slot
end

--- The objects of a slot at the top of a trip.
---@param g kessrel.Context
---@param slot kessrel.Slot
---@return kessrel.Object[]
local function objectsAtTop(g, slot)
  local refs = value.union((sorted(slot.start)), slot.hint.refs)
  for _, part in ipairs(slot.parts) do
    part.twin = heap.twin(g, part.shape.class, part.shape.name)
    if part.source then heap.relate(g, part.source, part.twin) end
    for _, key in ipairs(part.shape.keys) do
      if part.slots[key] then
        heap.put(g, part.twin, key, { value = carry.enter(g, part.slots[key]) })
      end
    end
    refs = value.union(refs, { part.twin })
  end
  return refs
end

--- Gives a slot its PHIs, in the loop that has just been opened.
---@param g kessrel.Context
---@param slot kessrel.Slot
---@return kessrel.Value top
function carry.enter(g, slot)
  local start, hint, inits, phis = slot.start, slot.hint, slot.inits, slot.phis
  if not hint then return start end
  local v, kinds = { wide = isWide(start, hint), name = start.name }, {}
  for kind = INT, REF do kinds[kind] = start[kind] or hint[kind] end
  v.refs = objectsAtTop(g, slot)
  for _, kind in ipairs(WITH_PAYLOAD) do
    local name = PAYLOADS[kind]
    v[name] = inits[kind] or kind == INT and hint.constant and g:int(hint.constant) or nil
    if kind == REF and #v.refs == 1 then
      v.ref = g:int(v.refs[1].id)
    elseif kinds[kind] and (hint[name] or not v[name]) then
      v[name] = carry.phi(g, inits[kind], hint[name] or g.PER_BLOCK)
      phis[name] = v[name]
    end
  end
  if not hint.tags and start ~= UNSET then
    slot.top = value.settle(g, table.move(start, INT, REF, INT, v))
  else
    slot.top = value.partition(g, v, kinds, function(kind)
      phis[kind] = g:asMask(carry.phi(g, start[kind] or g.NONE, g.PER_LANE))
      return phis[kind]
    end)
  end
  return slot.top
end

--- Sets a slot's own PHIs from what comes round. True if the hint had to grow.
---@param g kessrel.Context
---@param slot kessrel.Slot
---@param round kessrel.Value
---@param hint kessrel.Hint
---@return boolean
local function learnValue(g, slot, round, hint)
  local top, phis, grew = slot.top, slot.phis, false
  local function know(key, fact)
    if hint[key] ~= fact then hint[key], grew = fact, true end
  end
  for kind = INT, REF do
    if round[kind] and not top[kind] then know(kind, true) end
    if round[kind] ~= top[kind] then know("tags", true) end
    if phis[kind] then phis[kind].next = round[kind] or g.NONE end
  end
  local before, after = sorted(top), sorted(round)
  if #value.union(before, after) > #before then
    know("spreads", hint.spreads + 1)
    hint.refs = links.spread(g, before, value.union(hint.refs, after), hint.spreads)
  end
  if top.wide and not value.floatIsFree(g, round) then know("narrow", true) end

  for _, kind in ipairs(WITH_PAYLOAD) do
    local name = PAYLOADS[kind]
    local node = payloadOf(g, round, kind, top.wide and not hint.narrow)
    if kind == REF and top[REF] and node and #value.union(top.refs, round.refs) == 1 then break end
    if node and kind == INT and node.value and not top[INT] and not hint.constant then
      know("constant", node.value)
    elseif node and phis[name] and node.variance <= phis[name].variance then
      phis[name].next = node
    elseif node and (node ~= top[name] or not (top[kind] or top.wide)) then
      know(name, math.max(hint[name] or g.PER_BLOCK, node.variance))
    end
  end
  return grew
end

local function learn(g, slot, v, hints, key, depth)
  if v == slot.top and not slot.parts[1] then return false end
  if depth > MAX_NESTING then
    g:refuse("carry round a loop a chain of tables or strings that grows, or that is a circle",
      "keep numbers in locals or in a view")
  end
  local round, hint = value.narrow(g, v, g.path), hints[key] or newHint()
  local grew = learnValue(g, slot, round, hint) or not slot.hint
  hints[key] = hint

  local _, atTop = sorted(slot.top)
  for _, object in ipairs(round[REF] and round.refs or {}) do
    ---@cast object kessrel.Made
    if object.class then
      local shape, part = shapeFor(hint, object), nil
      for _, each in ipairs(slot.parts) do part = each.shape == shape and each or part end
      if part then heap.relate(g, part.twin, object) else grew = true end
      -- The object that the loop starts with tells what does not change, once it has a twin.
      for _, field in ipairs((part or not atTop[object.class]) and shape.keys or {}) do
        local inner = part and part.slots[field] or carry.prepare(g, UNSET)
        grew = learn(g, inner, heap.read(g, object, field), shape.hints, field, depth + 1) or grew
      end
    end
  end
  return grew
end

--- Takes in what a slot holds at the end of a trip. True if `hints[key]` had to grow.
---@param g kessrel.Context
---@param slot kessrel.Slot
---@param v kessrel.Value
---@param hints table<any, kessrel.Hint|false>
---@return boolean
function carry.learn(g, slot, v, hints, key) return learn(g, slot, v, hints, key, 0) end

return carry
