-- Walks a function's statements in order, for all lanes at once, and builds its graph. A branch
-- splits the lanes between two places, and they join again when the walk gets to the later one.
-- This file has the control flow; instructions.lua has the rest.

local closures = require("game.sim.kernel.front.closures")
local counting = require("game.sim.kernel.front.counting")
local instructions = require("game.sim.kernel.front.instructions")
local iterators = require("game.sim.kernel.front.iterators")
local loops = require("game.sim.kernel.front.loops")
local state = require("game.sim.kernel.front.state")
local value = require("game.sim.kernel.front.value")

local walk = {}

local walkRange

--- The control statements. Each gives the states that go on, with their targets.
---@type table<string, fun(g: kessrel.Context, frame: kessrel.Frame, now, at, pc: integer): any>
local CONTROL = {}

--- Takes the lanes of a state to a statement's target, after the copy that it makes on the way.
local function jump(g, frame, now, at)
  if at.to and now.mask ~= g.NONE then
    g.path = now.mask
    closures.write(g, frame, now, at.to, closures.read(g, frame, now, at[1]))
  end
  now.target = at.target
  return now
end

function CONTROL.jump(g, frame, now, at) return { jump(g, frame, now, at) } end

function CONTROL.branch(g, frame, now, at)
  local holds = instructions.test(g, frame, now, at)
  local yes, no = g:both(g.path, holds), g:except(g.path, holds)
  local jumping = jump(g, frame, state.fork(frame, now, at.expected and yes or no), at)
  now.target, now.mask = at.otherwise, at.expected and no or yes
  return { jumping, now }
end

-- How many results a lane has is its result number 0, so that lanes may differ in that too.
CONTROL["return"] = function(g, frame, now, at)
  local results = frame.parent and instructions.list(g, frame, now, at) or { count = 0 }
  ---@cast results table
  results[0] = value.int(g, results.size or g:int(results.count))
  results.mask, results.target = now.mask, #frame.proto.code + 1
  return { results }
end

local function forLoop(g, frame, pc, at)
  return counting.For.new(g, frame, pc, at,
    function(top) return walkRange(g, frame, pc + 1, at.last, top) end)
end

function CONTROL.count(g, frame, now, at, pc)
  return counting.numeric(forLoop(g, frame, pc, at), now, at)
end

function CONTROL.iterate(g, frame, now, at, pc)
  return iterators.run(forLoop(g, frame, pc, at), now, at)
end

--- A `while`, a `repeat`, or a `goto` that goes back.
local function jumpLoop(g, frame, pc, entry)
  return loops.run(g, frame, pc, entry, "", function(top)
    local round, leaving = state.take(walkRange(g, frame, pc, frame.proto.loopEnd[pc], top, true),
      pc)
    return round[1] and state.join(g, frame, pc, round), leaving
  end)
end

local function checkNesting(g, waiting, pc, loopEnd, last)
  for inside = pc + 1, loopEnd do
    if waiting[inside] or inside > last then
      g:refuse("goto the middle of a loop", "use while, break and goto continue")
    end
  end
end

--- Walks statements `first` to `last`, and gives the states that leave that range or jump back.
---@param g kessrel.Context
---@param frame kessrel.Frame
---@param first integer
---@param last integer
---@param entry kessrel.State
---@param inLoop? boolean the loop that starts at `first` is the caller's
---@return kessrel.State[]
function walkRange(g, frame, first, last, entry, inLoop)
  local proto, waiting, exits = frame.proto, {}, {}
  local now = entry --[[@as kessrel.State?]]
  local where, line = g.site, nil
  g.path, g.frame = entry.mask, frame
  for pc = first, last do
    local at, loopEnd = proto.code[pc], not (inLoop and pc == first) and proto.loopEnd[pc]
    local acts = now and at.op ~= "nothing" or waiting[pc] or loopEnd
    if acts then
      if not (line and line == proto.lines[pc]) then
        where = frame.hidden and frame.caller or { proto = proto, pc = pc, caller = frame.caller }
      end
      g.site, g.pc, line = where, pc, proto.lines[pc]
    end
    if loopEnd then checkNesting(g, waiting, pc, loopEnd, last) end
    if waiting[pc] then
      table.insert(waiting[pc], now)
      now, waiting[pc] = state.join(g, frame, pc, waiting[pc]), nil
    end
    if now and acts then
      g:spend(1)
      local onward
      if loopEnd then
        onward = jumpLoop(g, frame, pc, now)
      elseif CONTROL[at.op] then
        onward = CONTROL[at.op](g, frame, now, at, pc)
      else
        instructions.run(g, frame, now, at)
      end
      for _, each in ipairs(onward or {}) do
        local to = each.target --[[@as integer]]
        if each.mask ~= g.NONE and to > pc and to <= last then
          waiting[to] = waiting[to] or {}
          table.insert(waiting[to], each)
        elseif each.mask ~= g.NONE then
          exits[#exits + 1] = each
        end
      end
      if onward or g.path == g.NONE then now = nil else now.mask = g.path end
    end
  end
  if now then exits[#exits + 1], now.target = now, last + 1 end
  return exits
end

--- Inlines one call, and gives its results. Afterwards the path has the lanes that returned.
---@param g kessrel.Context
---@param frame kessrel.Frame
---@param given kessrel.List no lane has fewer than another, if the function takes `...`
---@return kessrel.List
function walk.call(g, frame, given)
  local proto, entry, where, pc = frame.proto, { mask = g.path }, g.site, g.pc
  for place = 1, proto.parameters do entry[place - 1] = given[place] or value.constant(g, nil) end
  closures.close(g, frame, entry, 0)
  if proto.variadic then
    frame.varargs = table.move(given, proto.parameters + 1, given.count, 1,
      { count = math.max(given.count - proto.parameters, 0) })
  end
  local returns = walkRange(g, frame, 1, #proto.code, entry)
  g.site, g.pc, g.frame, g.path = where, pc, frame.parent or frame, g.NONE
  if #returns == 0 then return { count = 0 } end
  local results = state.join(g, frame, #proto.code + 1, returns) --[[@as table]]
  local size = results[0].int
  results.size, results.count = not size.value and size or nil, size.value or results.count
  return results
end

return walk
