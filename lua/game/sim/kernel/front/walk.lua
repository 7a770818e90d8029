-- Walks a function's bytecode in order, for all lanes at once, and builds its graph. A test splits
-- the lanes between two places, and they join again when the walk gets to the later one. Calls are
-- inlined. This file has the control flow; instructions.lua has the rest.

local builtins = require("game.sim.kernel.front.builtins")
local counting = require("game.sim.kernel.front.counting")
local instructions = require("game.sim.kernel.front.instructions")
local loops = require("game.sim.kernel.front.loops")
local reader = require("game.sim.kernel.reader")
local site = require("game.sim.kernel.ir.site")
local state = require("game.sim.kernel.front.state")
local value = require("game.sim.kernel.front.value")

local twins = require("game.sim.core").lasting("kernel twins")

local walk = {}

local MAX_CALL_DEPTH = 64
local MAX_WALKED = 250000 -- bytecode instructions, over all calls and all walks of loops

local walkRange

--- Inlines a Lua function. Afterwards the path has the lanes that returned.
---@param g kessrel.Context
---@param parent kessrel.Frame?
---@param binding kessrel.Binding
---@param arguments kessrel.List
---@param hidden? boolean
---@return kessrel.List
function walk.inline(g, parent, binding, arguments, hidden)
  local caller, above = parent and g.site, parent
  while above do
    if above.binding.now == binding.now then
      g:refuse(("call %s, which is recursive"):format(binding.name), "write it as a loop")
    end
    above = above.parent
  end
  local proto = reader.of(binding.now)
  local frame = {
    proto = proto, binding = binding, parent = parent, caller = caller, hidden = hidden,
    depth = parent and parent.depth + 1 or 0,
    key = parent and ("%s/%d:%d"):format(parent.key, g.site.pc, binding.step) or "",
  }
  if frame.depth > MAX_CALL_DEPTH then site.tooMany(g.site, MAX_CALL_DEPTH, "levels of calls") end

  local entry = { mask = g.path }
  for place = 1, proto.parameters do
    entry[place - 1] = arguments[place] or value.constant(g, nil)
  end
  local returns = walkRange(g, frame, 1, #proto.code, entry)
  g.site, g.path = caller or g.site, g.NONE
  if #returns == 0 then return { count = 0 } end
  return state.join(g, frame, #proto.code + 1, returns) --[[@as kessrel.List]]
end

---@param g kessrel.Context
---@param frame kessrel.Frame
---@param callee kessrel.Value
---@param arguments kessrel.List
---@return kessrel.List
local function call(g, frame, callee, arguments)
  local v = value.expect(g, callee, value.REF, value.REF, "call")
  if not v then return { count = 0 } end
  return value.byObject(g, v, function(object)
    local fn = object.now
    if object.kind ~= "function" then
      local name = object.binding and object.binding.name or "it"
      g:refuse(("call %s, a %s"):format(name, object.kind),
        name == "assert" and "use error, as busted replaces assert" or "call a plain function")
    end
    if twins[fn] then
      return walk.inline(g, frame, g.bindings:root(g, twins[fn]), arguments, true)
    end
    if debug.getinfo(fn, "S").what == "C" then return builtins.call(g, object, arguments) end
    return walk.inline(g, frame, object.binding, arguments)
  end)
end

--- `count` registers from `first`; or, if `count` is negative, all that the last call left.
---@param now kessrel.State|table
---@return kessrel.List
local function listAt(now, first, count)
  local list = { count = count, ragged = count < 0 and now.open.ragged }
  if count < 0 then list.count = now.open.top - first end
  return table.move(now, first, first + list.count - 1, 1, list)
end

--- The control instructions. Each gives the states that go on, with their targets; with no result,
--- the lanes go on to the next instruction.
---@type table<string, fun(g: kessrel.Context, frame: kessrel.Frame, now, at, pc: integer): any>
local CONTROL = {}

local function going(now, target)
  now.target = target
  return { now }
end

function CONTROL.jump(g, frame, now, at)
  if at.to then now[at.to] = instructions.operand(g, frame, now, at[1]) end
  return going(now, at.target)
end

function CONTROL.branch(g, frame, now, at)
  local holds = instructions.test(g, frame, now, at)
  local yes, no = g:both(g.path, holds), g:except(g.path, holds)
  local jumping = state.fork(frame, now, at.expected and yes or no)
  if at.to then jumping[at.to] = now[at[1]] end
  jumping.target, now.target, now.mask = at.target, at.otherwise, at.expected and no or yes
  return { jumping, now }
end

function CONTROL.call(g, frame, now, at)
  local results = call(g, frame, now[at[1]], listAt(now, at.first, at.count))
  local wanted = at.results
  if wanted < 0 then
    wanted, now.open = results.count, { top = at.to + results.count, ragged = results.ragged }
  end
  for place = 1, wanted do now[at.to + place - 1] = results[place] or value.constant(g, nil) end
end

CONTROL["return"] = function(_, frame, now, at)
  local results = listAt(now, at.first, frame.parent and at.count or 0) --[[@as table]]
  results.mask = now.mask
  return going(results, #frame.proto.code + 1)
end

local function forLoop(g, frame, pc, at)
  return {
    g = g, frame = frame, first = pc + 1, last = at.last, after = at.target,
    walk = function(top) return walkRange(g, frame, pc + 1, at.last, top) end,
  }
end

function CONTROL.count(g, frame, now, at, pc)
  return counting.numeric(forLoop(g, frame, pc, at), now, at)
end

function CONTROL.iterate(g, frame, now, at, pc)
  return counting.ipairs(forLoop(g, frame, pc, at), now, at)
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

--- Walks instructions `first` to `last`, and gives the states that leave that range or jump back.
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
  g.path = entry.mask
  for pc = first, last do
    local loopEnd = not (inLoop and pc == first) and proto.loopEnd[pc]
    if now or waiting[pc] or loopEnd then
      g.site = frame.hidden and frame.caller or { proto = proto, pc = pc, caller = frame.caller }
    end
    if loopEnd then checkNesting(g, waiting, pc, loopEnd, last) end
    if waiting[pc] then
      table.insert(waiting[pc], now)
      now = state.join(g, frame, pc, waiting[pc])
    end
    if now then
      g.walked = g.walked + 1
      if g.walked > MAX_WALKED then site.tooMany(g.site, MAX_WALKED, "bytecode instructions") end
      local at = proto.code[pc]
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

return walk
