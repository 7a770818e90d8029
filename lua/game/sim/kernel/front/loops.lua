-- Loops whose lanes leave at different trips. The body runs while any lane is in it.
--
-- A PHI node is what a trip hands to the next; it is overwritten on all lanes, so one that starts
-- and stays the same on every lane still is. A KEPT node takes a lane's value as that lane leaves.
-- Which registers change, and to which kinds, is found by walking the body until nothing new shows.

local site = require("game.sim.kernel.ir.site")
local state = require("game.sim.kernel.front.state")
local value = require("game.sim.kernel.front.value")
local MAX_DEPTH = require("game.sim.core").kernel.limits.DEPTH

local loops = {}

local INT, FLOAT, REF = value.INT, value.FLOAT, value.REF
local PAYLOADS = { [INT] = "int", [FLOAT] = "float", [REF] = "ref" }
local WITH_PAYLOAD = { INT, FLOAT, REF }

--- What a loop is known to do to one register.
---@class kessrel.Hint
---@field [integer] true the kinds that come round
---@field tags? boolean a lane's kind can change
---@field int? integer the variance of a payload that changes; likewise `float` and `ref`
---@field float? integer
---@field ref? integer
---@field constant? integer the integer that comes round, if it starts as none
---@field narrow? boolean keeping the integer lanes in `float` as well would cost instructions
---@field refs kessrel.Object[]

--- A node that the open loop sets at the end of each trip to its `next`.
---@param g kessrel.Context
---@param init kessrel.Node?
---@param variance integer
---@return kessrel.Node
function loops.phi(g, init, variance)
  local phi = { op = "PHI", init = init }
  phi.next = phi
  table.insert(g.scope.phis, g:adopt(phi, math.max(variance, init and init.variance or 0), g.scope))
  return phi
end

local function asMask(g, node, truth)
  node.truth = truth or g.logic.fresh()
  g.masks[node.truth] = node
  return node
end

local function isWide(start, hint)
  return (start[INT] or hint[INT]) and (start[FLOAT] or hint[FLOAT]) and not hint.narrow
end

--- A payload of `v`, if it has one.
local function payloadOf(g, v, kind, wide)
  if kind == FLOAT and wide and v[INT] then return value.asFloat(g, v) end
  return v[kind] and v[PAYLOADS[kind]]
end

--- The value of a register at the top of every trip.
---@param g kessrel.Context
---@param start kessrel.Value
---@param inits table<integer, kessrel.Node?> its payloads
---@param hint kessrel.Hint
---@return kessrel.Value
---@return table<integer|string, kessrel.Node> phis by kind, and by the name of a payload
local function carried(g, start, inits, hint)
  local v, kinds, phis = {}, {}, {}
  v.wide, v.name = isWide(start, hint), start.name
  for kind = INT, REF do kinds[kind] = start[kind] or hint[kind] end
  for _, kind in ipairs(WITH_PAYLOAD) do
    local name = PAYLOADS[kind]
    v[name] = inits[kind] or kind == INT and hint.constant and g:int(hint.constant) or nil
    if kinds[kind] and (hint[name] or not v[name]) then
      v[name] = loops.phi(g, inits[kind], hint[name] or g.PER_BLOCK)
      phis[name] = v[name]
    end
  end
  if kinds[REF] then v.refs = value.union(start[REF] and start.refs or {}, hint.refs) end
  if not hint.tags then return value.settle(g, table.move(start, INT, REF, INT, v)), phis end
  return value.partition(g, v, kinds, function(kind)
    phis[kind] = asMask(g, loops.phi(g, start[kind] or g.NONE, g.PER_LANE))
    return phis[kind]
  end), phis
end

--- Sets the PHIs of `top` from what comes round. True if the hint had to grow.
---@param g kessrel.Context
---@param top kessrel.Value
---@param round kessrel.Value
---@param hint kessrel.Hint
---@param phis table<integer|string, kessrel.Node>
---@return boolean
local function learn(g, top, round, hint, phis)
  local grew = false
  local function know(key, fact)
    if hint[key] ~= fact then hint[key], grew = fact, true end
  end
  for kind = INT, REF do
    if round[kind] and not top[kind] then know(kind, true) end
    if round[kind] ~= top[kind] then know("tags", true) end
    if phis[kind] then phis[kind].next = round[kind] or g.NONE end
  end
  local refs = top[REF] and top.refs or {}
  if round[REF] and #value.union(round.refs, refs) > #refs then
    know("refs", value.union(hint.refs, round.refs))
  end
  if top.wide and not value.floatIsFree(g, round) then know("narrow", true) end

  for _, kind in ipairs(WITH_PAYLOAD) do
    local name = PAYLOADS[kind]
    local node = payloadOf(g, round, kind, top.wide and not hint.narrow)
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

--- `leaving`, as it stands once the loop has ended.
---@param g kessrel.Context
---@param frame kessrel.Frame
---@param loop kessrel.Node
---@param leaving kessrel.State
---@return kessrel.State
local function keep(g, frame, loop, leaving)
  local kept = {}
  local function after(node)
    if not node or node.scope ~= loop.inside then return node end
    if not kept[node] then
      kept[node] = { op = "KEPT", next = node, when = leaving.mask, lo = node.lo, hi = node.hi }
      table.insert(loop.kept, g:adopt(kept[node], g.PER_LANE, g.scope))
      if node.truth then asMask(g, kept[node]) end
    end
    return kept[node]
  end
  local result = { target = leaving.target, count = leaving.count, ragged = leaving.ragged }
  state.eachNeeded(frame, leaving.target, leaving, function(register)
    local inside = value.narrow(g, leaving[register], leaving.mask)
    local v, changes = value.payloads(inside), false
    v.int, v.ref = after(inside[INT] and inside.int), after(inside[REF] and inside.ref)
    v.float = after((inside[FLOAT] or inside.wide) and inside.float)
    for kind = INT, REF do
      changes = changes or inside[kind] and inside[kind].scope == loop.inside
    end
    if changes then
      value.partition(g, v, inside, function(kind) return after(inside[kind]) end)
    else
      value.settle(g, table.move(inside, INT, REF, INT, v))
    end
    local same = not changes and v.int == inside.int and v.float == inside.float
      and v.ref == inside.ref
    result[register] = same and inside or v
  end)
  return result
end

--- One walk of the body. Gives the loop, and the states that leave it unless a hint had to grow.
---@return kessrel.Node, kessrel.State[]?
local function attempt(g, frame, pc, entry, hints, trip)
  local inits, loads, stores, uses = {}, g.loads, g.stores, #g.uses
  g.path = entry.mask
  if hints.stores then g:commit() end
  local top, phis = {}, {}
  state.eachNeeded(frame, pc, entry, function(register)
    local start, hint = value.narrow(g, entry[register], entry.mask), hints[register]
    top[register], inits[register] = start, {}
    for _, kind in ipairs(hint and WITH_PAYLOAD or {}) do
      inits[register][kind] = payloadOf(g, start, kind, isWide(start, hint))
    end
  end)

  g:open(entry.mask)
  local active = loops.phi(g, entry.mask, g.PER_LANE)
  asMask(g, active, g.logic.choose(entry.mask.truth, g.logic.fresh(), 0))
  g.going[g.scope] = active
  local loop = { op = "LOOP", inside = g.scope, active = active, kept = {}, effect = true }
  g.path, g.loads = active, hints.stores and {} or loads
  state.eachNeeded(frame, pc, top, function(register)
    if hints[register] then
      top[register], phis[register] = carried(g, top[register], inits[register], hints[register])
    end
  end)

  local round, leaving = trip(state.fork(frame, top, active))
  local grew = g.stores ~= stores and not hints.stores
  hints.stores = hints.stores or grew
  active.next = round and round.mask or g.NONE
  if round then
    g.path = round.mask
    state.eachNeeded(frame, pc, top, function(register)
      if not round[register] or round[register] == top[register] then return end
      local hint = hints[register] or { refs = {} }
      local v = value.narrow(g, round[register], round.mask)
      grew = learn(g, top[register], v, hint, phis[register] or {}) or grew or not hints[register]
      hints[register] = hint
    end)
  end

  local exits = {}
  while not grew and #leaving > 0 do
    local bound, pending = state.take(leaving, leaving[1].target)
    exits[#exits + 1], leaving = state.join(g, frame, bound[1].target, bound), pending
  end
  g:close()
  if not grew then return loop, exits end
  for k = #g.uses, uses + 1, -1 do g.uses[k] = nil end
  g.loads = loads
  return loop
end

--- Builds a loop for the lanes of `entry`, which carries the registers needed at `pc`. trip(state)
--- walks the body once, and gives the state that goes round again, if any, and those that leave.
---@param g kessrel.Context
---@param frame kessrel.Frame
---@param pc integer
---@param entry kessrel.State
---@param name string tells apart the `for` loops that start at one place; "" for any other
---@param trip fun(top: kessrel.State): kessrel.State?, kessrel.State[]
---@return kessrel.State[] exits
function loops.run(g, frame, pc, entry, name, trip)
  local where, key = g.site, ("%s:%d%s"):format(frame.key, pc, name)
  if g.scope.depth > MAX_DEPTH then site.tooMany(where, MAX_DEPTH, "nested loops") end
  g.hints[key] = g.hints[key] or {}
  local loop, exits
  repeat
    loop, exits = attempt(g, frame, pc, entry, g.hints[key], trip)
    g.site = where
  until exits
  ---@cast exits -nil
  loop.counted = name ~= ""
  g:add(loop, g.PER_LANE, g.scope)

  -- Every lane that came in has left or faulted, so the last way out has the rest.
  local rest = entry.mask
  for place, leaving in ipairs(exits) do
    local after = keep(g, frame, loop, leaving)
    after.mask, exits[place] = rest, after
    if place < #exits then
      local left = g:adopt({ op = "KEPT", when = leaving.mask }, g.PER_LANE, g.scope)
      table.insert(loop.kept, asMask(g, left))
      after.mask = g:both(rest, left)
      rest = g:except(rest, left)
    end
  end
  return exits
end

return loops
