-- The numeric `for`, and what it shares with the generic one. A short loop with constant bounds is
-- unrolled, which makes its counter a constant; any other runs in loops.lua.

local loops = require("game.sim.kernel.front.loops")
local number = require("game.sim.kernel.front.number")
local state = require("game.sim.kernel.front.state")
local value = require("game.sim.kernel.front.value")

local counting = {}

local INT, FLOAT, MIN, MAX = value.INT, value.FLOAT, math.mininteger, math.maxinteger

-- The most copies of a body, nested loops multiplied; and of its bytecode instructions in all.
local MAX_COPIES, MAX_UNROLLED = 27, 700

--- One `for` statement.
---@class kessrel.For
---@field g kessrel.Context
---@field frame kessrel.Frame
---@field first integer the body's first instruction
---@field last integer and its last
---@field after integer where it goes when it ends
---@field exits kessrel.State[] what has left it so far
---@field enter fun(top: kessrel.State, counter: kessrel.Value): kessrel.State? sets its variables,
--- and may give lanes that end here
---@field walk fun(top: kessrel.State): kessrel.State[]
local For = {}
For.__index = For
counting.For = For

---@param g kessrel.Context
---@param frame kessrel.Frame
---@param pc integer
---@param at kessrel.Statement
---@param walk fun(top: kessrel.State): kessrel.State[]
---@return kessrel.For
function For.new(g, frame, pc, at, walk)
  return setmetatable({
    g = g, frame = frame, first = pc + 1, last = at.last, after = at.target, walk = walk,
    exits = {},
  }, For)
end

--- How many times the body may be written out.
---@return integer
function For:mostCopies()
  if self.g.job.sparing then return 0 end
  return math.min(MAX_COPIES // self.g.unrolled, MAX_UNROLLED // (self.last - self.first + 2))
end

---@param from kessrel.State
---@param mask kessrel.Node
---@param exits kessrel.State[]
function For:finish(from, mask, exits)
  if mask == self.g.NONE then return end
  exits[#exits + 1] = state.fork(self.frame, from, mask)
  exits[#exits].target = self.after
end

--- Walks the body once. Gives the lanes that reach its end, and adds the others to `exits`.
---@param top kessrel.State
---@param counter kessrel.Value
---@param exits kessrel.State[]
---@return kessrel.State?
function For:trip(top, counter, exits)
  self.g.path = top.mask
  local ending = self.enter(top, counter)
  if ending then self:finish(ending, ending.mask, exits) end
  if top.mask == self.g.NONE then return nil end
  local ended, others = state.take(self.walk(top), self.last + 1)
  table.move(others, 1, #others, #exits + 1, exits)
  return ended[1] and state.join(self.g, self.frame, self.last + 1, ended)
end

--- True if the loop was short enough to be written out.
---@param entry kessrel.State
---@return boolean
function For:unroll(entry, start, limit, step)
  local g, counters = self.g, {}
  if not (start and limit and step) or g.job.sparing then return false end
  local most = self:mostCopies()
  for counter = start, limit, step do
    if #counters >= most then return false end
    counters[#counters + 1] = counter
  end
  g.job.lavish = true
  local copies, current = g.unrolled, entry --[[@as kessrel.State?]]
  g.unrolled = copies * math.max(#counters, 1)
  for _, counter in ipairs(counters) do
    current = current and self:trip(current, value.constant(g, counter), self.exits)
  end
  g.unrolled = copies
  if current then self:finish(current, current.mask, self.exits) end
  return true
end

--- advance(counter) gives the next counter, and the lanes that make another trip.
---@param entry kessrel.State
---@param starts kessrel.Node the lanes that make a first trip
---@param kind integer
---@param bounds {init: kessrel.Node, limit: kessrel.Node, step: kessrel.Node, lo: any, hi: any}
---@param advance fun(counter: kessrel.Node): kessrel.Node, kessrel.Node
function For:iterate(entry, starts, kind, bounds, advance)
  local g, where = self.g, self.g.site
  self:finish(entry, g:except(entry.mask, starts), self.exits)
  entry = state.fork(self.frame, entry, g:both(entry.mask, starts))
  if entry.mask == g.NONE then return end
  -- Lanes may leave at the top of a trip, so the loop carries all that is needed at its bottom.
  local left = loops.run(g, self.frame, self.last + 1, entry, "for" .. kind, function(top)
    local counter, exits = loops.phi(g, bounds.init, math.max(bounds.step.variance, g.PER_BLOCK)),
      {}
    g.counters[counter] = bounds
    if bounds.lo then counter.lo, counter.hi = bounds.lo, bounds.hi end
    local ended = self:trip(top, (kind == INT and value.int or value.float)(g, counter), exits)
    if not ended then return nil, exits end
    local more
    g.site, g.path = where, ended.mask
    counter.next, more = advance(counter)
    self:finish(ended, g:except(ended.mask, more), exits)
    ended.mask = g:both(ended.mask, more)
    return ended.mask ~= g.NONE and ended or nil, exits
  end)
  table.move(left, 1, #left, #self.exits + 1, self.exits)
end

--- `rising()` on the lanes where `up` holds, and `falling()` on the others.
local function byDirection(g, up, rising, falling)
  return g:pick(up, up ~= g.NONE and rising() or up, up ~= g.ALL and falling() or up)
end

--- An integer loop's limit as Lua clips it, and the lanes where no integer is within it.
---@return kessrel.Node, kessrel.Node
local function clip(g, limit, up)
  local hopeless = g.NONE
  local clipped = number.asInt(g, limit, function(_, float)
    local whole = g:op("SELECT", up, g:op("FLOOR", float), g:op("CEIL", float))
    local fits, positive = g:op("FITS", whole), g:op("FLT", g:float(0.0), float)
    hopeless = g:both(limit[FLOAT], g:except(g:pick(up, g:invert(positive), positive), fits))
    return g:op("SELECT", fits, g:op("TOINT", whole),
      g:op("SELECT", positive, g:int(MAX), g:int(MIN)))
  end)
  if limit[FLOAT] and clipped.op == "SELECT" then g.like[clipped] = value.asFloat(g, limit) end
  return clipped, hopeless
end

---@param entry kessrel.State
---@param start kessrel.Node
---@param limit kessrel.Value
---@param step kessrel.Node
function For:overIntegers(entry, start, limit, step)
  local g = self.g
  g:fault(g:op("IEQ", step, g:int(0)), "'for' step is zero")
  if g.path == g.NONE then return end
  local up = g:op("ILT", g:int(0), step)
  local last, hopeless = clip(g, limit, up)
  if start.variance <= g.PER_RUN and last.variance <= g.PER_RUN then
    for _, node in ipairs({ start, last, step }) do g.bindings:pin(g, node) end
  end
  if hopeless == g.NONE and self:unroll(entry, start.value, last.value, step.value) then return end

  local function past(counter, bound)
    return byDirection(g, up, function() return g:op("ILT", bound, counter) end,
      function() return g:op("ILT", counter, bound) end)
  end
  local bounds = {
    init = start, limit = last, step = step,
    lo = up == g.ALL and start.lo or math.min(start.lo, last.lo),
    hi = up == g.NONE and start.hi or math.max(start.hi, last.hi),
  }
  self:iterate(entry, g:invert(g:either(hopeless, past(start, last))), INT, bounds,
    function(counter)
    local more = (step.value == 1 or step.value == -1) and past(last, counter)
    local following = g:op("IADD", counter, step)
    if more then return following, more end
    local mayWrap = following.lo == MIN and following.hi == MAX
    return following, g:except(mayWrap and past(following, counter) or g.ALL, past(following, last))
  end)
end

---@param entry kessrel.State
---@param start kessrel.Node
---@param limit kessrel.Node
---@param step kessrel.Node
function For:overFloats(entry, start, limit, step)
  local g = self.g
  g:fault(g:op("FEQ", step, g:float(0.0)), "'for' step is zero")
  if g.path == g.NONE or self:unroll(entry, start.value, limit.value, step.value) then return end
  local up = g:op("FLT", g:float(0.0), step)
  local function ordered(op, a, b)
    return byDirection(g, up, function() return g:op(op, a, b) end,
      function() return g:op(op, b, a) end)
  end
  local bounds = { init = start, limit = limit, step = step }
  self:iterate(entry, g:invert(ordered("FLT", limit, start)), FLOAT, bounds, function(counter)
    local following = g:op("FADD", counter, step)
    return following, ordered("FLE", following, limit)
  end)
end

---@param self kessrel.For
---@param entry kessrel.State
---@param at kessrel.Statement
---@return kessrel.State[] exits
function counting.numeric(self, entry, at)
  local g = self.g
  function self.enter(top, counter) top[at.to] = counter end
  local start = number.of(g, entry[at[1]], "start a 'for' at")
  local limit = number.of(g, entry[at[2]], "limit a 'for' by")
  local step = number.of(g, entry[at[3]], "step a 'for' by")

  -- Lua counts in integers only if the start and the step both are, and lanes may differ in that.
  local path, where = g.path, g.site
  local whole = g:both(start[INT] or g.NONE, step[INT] or g.NONE)
  g.path = g:both(path, whole)
  if g.path ~= g.NONE then
    self:overIntegers(state.fork(self.frame, entry, g.path), start.int,
      value.narrow(g, limit, g.path), step.int)
  end
  g.path, g.site = g:except(path, whole), where
  if g.path ~= g.NONE then
    self:overFloats(state.fork(self.frame, entry, g.path), value.asFloat(g, start),
      value.asFloat(g, limit), value.asFloat(g, step))
  end
  return self.exits
end

return counting
