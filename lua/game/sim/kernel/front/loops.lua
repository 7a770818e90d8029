-- Loops whose lanes leave at different trips. The body runs while any lane is in it. It is walked
-- again until carry.lua has learnt what it changes, and then each way out keeps what it needs.

local carry = require("game.sim.kernel.front.carry")
local heap = require("game.sim.kernel.front.heap")
local site = require("game.sim.kernel.ir.site")
local state = require("game.sim.kernel.front.state")
local value = require("game.sim.kernel.front.value")
local MAX_DEPTH = require("game.sim.core").kernel.limits.DEPTH

local loops = { phi = carry.phi }

local INT, FLOAT, REF = value.INT, value.FLOAT, value.REF

--- What is known of a loop. Its array part has the hints of the registers.
---@class kessrel.Hints
---@field [integer] kessrel.Hint
---@field stores? boolean it changes memory
---@field kin string[][] the names of objects that may be the same one at the top of a trip
---@field names string[] of the objects from outside it whose fields it changes
---@field fields table<string, {keys: any[], hints: table<any, kessrel.Hint|false>}> by those names

--- The lanes that leave by one way, and what they find in the objects.
---@class kessrel.Exit
---@field state kessrel.State
---@field written kessrel.Value[] the outer fields, in the order of the journal
---@field objects kessrel.Made[] the inner objects that they can still reach
---@field fields table<kessrel.Made, table<any, kessrel.Value>>

--- Reads, while the loop is open, all that a way out needs.
---@param g kessrel.Context
---@param frame kessrel.Frame
---@param leaving kessrel.State
---@param journal kessrel.Journal
---@return kessrel.Exit
local function gather(g, frame, leaving, journal)
  local exit = { state = leaving, written = {}, objects = {}, fields = {} }
  local function note(v)
    v = value.narrow(g, v, leaving.mask)
    for _, object in ipairs(v[REF] and v.refs or {}) do
      ---@cast object kessrel.Made
      if object.class and object.serial > journal.before and not exit.fields[object] then
        exit.objects[#exit.objects + 1], exit.fields[object] = object, {}
      end
    end
    return v
  end
  g.path = leaving.mask
  state.eachNeeded(frame, leaving.target, leaving, function(register)
    leaving[register] = note(leaving[register])
  end)
  for place, entry in ipairs(journal) do
    exit.written[place] = note(heap.read(g, entry.object, entry.key))
  end
  for _, object in ipairs(exit.objects) do
    for _, key in ipairs(object.keys) do
      exit.fields[object][key] = note(heap.read(g, object, key))
    end
  end
  return exit
end

--- The state of a way out once the loop has ended, for the lanes of the path.
---@param g kessrel.Context
---@param frame kessrel.Frame
---@param loop kessrel.Loop
---@param exit kessrel.Exit
---@param journal kessrel.Journal
---@return kessrel.State
local function keep(g, frame, loop, exit, journal)
  local leaving, kept, twins = exit.state, {}, {}
  local function after(node)
    if not node or node.scope ~= loop.inside then return node end
    if not kept[node] then
      kept[node] = { op = "KEPT", next = node, when = leaving.mask, lo = node.lo, hi = node.hi }
      table.insert(loop.kept, g:adopt(kept[node], g.PER_LANE, g.scope))
      if node.truth then g:asMask(kept[node]) end
    end
    return kept[node]
  end
  local function outside(inside)
    local v, changes, same = value.payloads(inside), false, true
    v.int, v.ref = after(inside[INT] and inside.int), after(inside[REF] and inside.ref)
    v.float, v.refs = after((inside[FLOAT] or inside.wide) and inside.float), {}
    for place, object in ipairs(inside[REF] and inside.refs or {}) do
      v.refs[place], same = twins[object] or object, same and not twins[object]
    end
    for kind = INT, REF do
      changes = changes or inside[kind] and inside[kind].scope == loop.inside
    end
    if changes then
      return value.partition(g, v, inside, function(kind) return after(inside[kind]) end)
    end
    same = same and v.int == inside.int and v.float == inside.float and v.ref == inside.ref
    return same and inside or value.settle(g, table.move(inside, INT, REF, INT, v))
  end

  for _, object in ipairs(exit.objects) do
    twins[object] = heap.twin(g, object.class, object.name)
    heap.relate(g, object, twins[object])
  end
  for _, object in ipairs(exit.objects) do
    for _, key in ipairs(object.keys) do
      heap.put(g, twins[object], key, { value = outside(exit.fields[object][key]) })
    end
  end
  for place, v in ipairs(exit.written) do
    heap.assign(g, journal[place].object, journal[place].key, outside(v))
  end
  local result = { mask = g.path, target = leaving.target, count = leaving.count }
  state.eachNeeded(frame, leaving.target, leaving, function(register)
    result[register] = outside(leaving[register])
  end)
  return result
end

--- The slots of those fields of outer objects that the loop is known to change.
---@param g kessrel.Context
---@param hints kessrel.Hints
---@return {object: kessrel.Made, key: any, slot: kessrel.Slot}[]
local function outerSlots(g, hints)
  local slots = {}
  for _, name in ipairs(hints.names) do
    local known = hints.fields[name]
    for _, object in ipairs(g.made[name] or {}) do
      for _, key in ipairs(g:reaches(object) and not g:excludes(g.path, object.home) and known.keys
        or {}) do
        local slot = carry.prepare(g, heap.read(g, object, key), known.hints[key])
        slots[#slots + 1] = { object = object, key = key, slot = slot }
      end
    end
  end
  return slots
end

--- Learns what the lanes of the path have done to the fields of outer objects.
---@param g kessrel.Context
---@param hints kessrel.Hints
---@param journal kessrel.Journal
---@param outer {object: kessrel.Made, key: any, slot: kessrel.Slot}[]
---@return boolean grew
local function learnFields(g, hints, journal, outer)
  local grew = false
  -- The journal starts with the slots, as their PHIs were its first writes.
  for place, entry in ipairs(journal) do
    local name, write = entry.object.name, entry.object.fields[entry.key]
    while write.older and write ~= entry.was and g:excludes(g.path, write.mask) do
      write = write.older
    end
    if outer[place] or write ~= entry.was then
      if not hints.fields[name] then
        hints.names[#hints.names + 1], hints.fields[name] = name, { keys = {}, hints = {} }
      end
      local known = hints.fields[name]
      if outer[place] then
        local round = heap.read(g, entry.object, entry.key)
        grew = carry.learn(g, outer[place].slot, round, known.hints, entry.key) or grew
      elseif known.hints[entry.key] == nil then
        known.keys[#known.keys + 1], known.hints[entry.key], grew = entry.key, false, true
        if entry.was and not entry.was.older then -- which saves a walk
          carry.learn(g, carry.prepare(g, entry.was.value), heap.read(g, entry.object, entry.key),
            known.hints, entry.key)
        end
      end
    end
  end
  return grew
end

--- Notes, by their names, which of the objects that the body found have turned out to be related.
---@param hints kessrel.Hints
---@param journal kessrel.Journal
local function learnKin(hints, journal)
  for _, object in ipairs(journal.tangled) do
    local names = {}
    for _, member in ipairs(object.family) do
      names[#names + 1] = member.serial <= journal.top and member.name or nil
    end
    table.insert(hints.kin, names)
  end
end

--- Relates the objects that an earlier walk found to be.
---@param g kessrel.Context
---@param hints kessrel.Hints
local function relateKin(g, hints)
  for _, names in ipairs(hints.kin) do
    local first, seen = nil, {}
    for _, name in ipairs(names) do
      local objects = not seen[name] and g.made[name] or {}
      seen[name] = true
      g:spend(#objects // 4 + 1)
      for _, object in ipairs(objects) do
        if g:reaches(object) then
          first = first or object
          heap.relate(g, first, object)
        end
      end
    end
  end
end

--- One walk of the body. Gives the loop, and its ways out unless a hint had to grow.
---@param g kessrel.Context
---@param hints kessrel.Hints
---@return kessrel.Loop, kessrel.Journal, kessrel.Exit[]?
local function attempt(g, frame, pc, entry, hints, trip)
  local slots, top, loads, stores, uses = {}, {}, g.loads, g.stores, #g.uses
  g.path = entry.mask
  if hints.stores then g:commit() end
  state.eachNeeded(frame, pc, entry, function(register)
    slots[register] = carry.prepare(g, entry[register], hints[register])
  end)
  local outer = outerSlots(g, hints)

  g:open(entry.mask)
  local journal = { before = g.serial, top = 0, written = {}, tangled = {} }
  local active = carry.phi(g, entry.mask, g.PER_LANE)
  g:asMask(active, g.logic.choose(entry.mask.truth, g.logic.fresh(), 0))
  local loop = { op = "LOOP", inside = g.scope, active = active, kept = {}, effect = true }
  g.going[g.scope], g.journals[#g.journals + 1] = active, journal
  g.path, g.loads = active, hints.stores and {} or loads
  state.eachNeeded(frame, pc, entry, function(register)
    top[register] = carry.enter(g, slots[register])
  end)
  for _, each in ipairs(outer) do
    heap.put(g, each.object, each.key, { value = carry.enter(g, each.slot) })
  end
  relateKin(g, hints)
  journal.top = g.serial

  local round, leaving = trip(state.fork(frame, top, active))
  local grew = g.stores ~= stores and not hints.stores
  hints.stores = hints.stores or grew
  active.next = round and round.mask or g.NONE
  if round then
    g.path = round.mask
    state.eachNeeded(frame, pc, top, function(register)
      grew = round[register] and carry.learn(g, slots[register], round[register], hints, register)
        or grew
    end)
    grew = learnFields(g, hints, journal, outer) or grew
    if journal.tangled[1] and journal.top > journal.before then
      learnKin(hints, journal)
      grew = true
    end
  end

  local exits = {}
  while not grew and #leaving > 0 do
    local bound, pending = state.take(leaving, leaving[1].target)
    local joined = state.join(g, frame, bound[1].target, bound)
    exits[#exits + 1], leaving = gather(g, frame, joined, journal), pending
  end
  g:close()
  g.journals[#g.journals] = nil
  heap.undo(journal)
  if not grew then return loop, journal, exits end
  for k = #g.uses, uses + 1, -1 do g.uses[k] = nil end
  g.loads = loads
  return loop, journal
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
  g.hints[key] = g.hints[key] or { names = {}, fields = {}, kin = {} }
  local loop, journal, exits
  repeat
    loop, journal, exits = attempt(g, frame, pc, entry, g.hints[key], trip)
    g.site = where
  until exits
  ---@cast exits -nil
  loop.counted = name ~= ""
  g:add(loop, g.PER_LANE, g.scope)

  -- Every lane that came in has left or faulted, so the last way out has the rest.
  local rest, states = entry.mask, {}
  for place, exit in ipairs(exits) do
    g.path = rest
    if place < #exits then
      local left = g:adopt({ op = "KEPT", when = exit.state.mask }, g.PER_LANE, g.scope)
      table.insert(loop.kept, g:asMask(left))
      g.path, rest = g:both(rest, left), g:except(rest, left)
    end
    states[place] = keep(g, frame, loop, exit, journal)
  end
  return states
end

return loops
