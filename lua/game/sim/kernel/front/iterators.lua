-- The generic `for`. Over an array from outside it is a numeric loop; otherwise it calls its
-- iterator, and is written out for as long as the iterator is sure to go on.

local Bindings = require("game.sim.kernel.front.bindings")
local lists = require("game.sim.kernel.front.lists")
local lookup = require("game.sim.kernel.front.lookup")
local loops = require("game.sim.kernel.front.loops")
local state = require("game.sim.kernel.front.state")
local value = require("game.sim.kernel.front.value")

local iterators = {}

local INT, NIL, REF = value.INT, value.NIL, value.REF
local IPAIRS = ipairs({})

---@param g kessrel.Context
---@param top kessrel.State
---@param at kessrel.Statement
---@param values kessrel.Value[]
local function setVariables(g, top, at, values)
  for place = 1, at.results do top[at.to + place - 1] = values[place] or value.constant(g, nil) end
end

--- `ipairs` over tables from outside, each of which has the length that it has now.
---@param self kessrel.For
---@param entry kessrel.State
---@param at kessrel.Statement
---@param arrays kessrel.Value
local function overTables(self, entry, at, arrays)
  local g, where, longest = self.g, self.g.site, 0
  for _, object in ipairs(arrays.refs) do
    local length = 0
    while g.bindings:field(g, object.binding, length + 1).now ~= nil do length = length + 1 end
    longest = math.max(longest, length)
  end
  function self.enter(top, counter)
    g.site = where
    local element = lookup.index(g, arrays, counter)
    setVariables(g, top, at, { counter, element })
    local ending = element[NIL] or g.NONE
    local leaving = state.fork(self.frame, top, g:both(top.mask, ending))
    top.mask = g:except(top.mask, ending)
    return leaving
  end
  self:overIntegers(entry, g:int(1), value.constant(g, longest), g:int(1))
end

--- `ipairs` over an array whose length is an input.
---@param self kessrel.For
---@param entry kessrel.State
---@param at kessrel.Statement
---@param array kessrel.Object
local function overList(self, entry, at, array)
  local g, where = self.g, self.g.site
  function self.enter(top, counter)
    g.site = where
    setVariables(g, top, at, { counter, lists.element(g, array, counter.int) })
  end
  self:overIntegers(entry, g:int(1), lists.length(g, array), g:int(1))
end

---@param self kessrel.For
---@param entry kessrel.State
---@param at kessrel.Statement
---@param endless boolean how often it goes on is not to be compiled in
local function byCalls(self, entry, at, endless)
  local g, frame, where, pc = self.g, self.frame, self.g.site, self.g.pc
  local iterator, over = entry[at.first], entry[at.first + 1]

  --- The lanes that make another trip, if any, and whether that is all of them.
  local function advance(from, control, exits)
    g.site, g.pc, g.frame, g.path = where, pc, frame, from.mask
    local results = g:call(iterator, { over, control, count = 2 })
    local first = results.count > 0 and results[1] or value.constant(g, nil)
    local ending = g:both(g.path, first[NIL] or g.NONE)
    self:finish(from, ending, exits)
    local going = state.fork(frame, from, g:except(g.path, ending))
    for place = 1, math.min(at.results, results.count) do
      results[place] = value.narrow(g, results[place], going.mask)
    end
    setVariables(g, going, at, table.move(results, 1, results.count, 1, {}))
    return going.mask ~= g.NONE and going or nil, ending == g.NONE
  end
  local function trip(top, exits)
    local control = top[at.to]
    local ended = self:trip(top, control, exits)
    if ended then return advance(ended, control, exits) end
  end
  function self.enter() end

  local name, copies = frame.key .. ":" .. pc, g.unrolled
  local most, trips = (endless or g.bindings.endless[name]) and 0 or self:mostCopies(), 0
  local now, sure = advance(entry, entry[at.first + 2], self.exits)
  while now and sure and trips < most do
    trips, g.job.lavish = trips + 1, true
    g.unrolled = copies * math.max(trips, 3)
    now, sure = trip(now, self.exits)
  end
  g.unrolled = copies
  if not now then return end
  if sure and trips > 0 then g.bindings.endless[name], g.outdated = true, true end
  local left = loops.run(g, frame, at.again, now, "each", function(top)
    local exits = {}
    return trip(top, exits), exits
  end)
  table.move(left, 1, #left, #self.exits + 1, self.exits)
end

---@param self kessrel.For
---@param entry kessrel.State
---@param at kessrel.Statement
---@return kessrel.State[] exits
function iterators.run(self, entry, at)
  local g, iterator, over, control = self.g, table.unpack(entry, at.first, at.first + 2)
  local closing = value.narrow(g, entry[at.first + 3], g.path)
  if value.falsy(g, closing) ~= g.ALL then
    g:refuse("loop with a closing value", "close it around the run")
  end
  iterator, over = value.narrow(g, iterator, g.path), value.narrow(g, over, g.path)
  local fn = iterator.only == REF and not iterator.refs[2] and iterator.refs[1]
  local isPlain = fn and fn.now == IPAIRS and control.only == INT and control.int.value == 0
    and over.only == REF
  local isList = false
  for _, each in ipairs(isPlain and over.refs or {}) do
    local isOuter = each.kind == "table" and not each.class
    isPlain = isPlain and isOuter and not Bindings.inherits(each.now)
    isList = isList or isOuter and lists.covers(g, each)
  end
  if fn and fn.loop then
    fn.loop(self, entry, at)
  elseif isPlain and not isList then
    overTables(self, entry, at, over)
  elseif isPlain and not over.refs[2] then
    overList(self, entry, at, over.refs[1])
  else
    byCalls(self, entry, at, isList)
  end
  return self.exits
end

return iterators
