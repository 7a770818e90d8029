-- A function's variables: its registers, its upvalues, and the functions that capture them. Most
-- are captured by value. One that can still be assigned moves to a box that all its users share,
-- and a register of its own holds that box for as long as the variable is in scope.

local cases = require("game.sim.kernel.front.cases")
local heap = require("game.sim.kernel.front.heap")
local raw = require("game.sim.kernel.front.raw")
local value = require("game.sim.kernel.front.value")

local closures = {}

local REF = value.REF

---@param held kessrel.Value
---@return kessrel.Made
local function boxIn(held) return held.refs[1] --[[@as kessrel.Made]] end

--- `open(box)` on the lanes where a register's variable is in a box, and `plain()` on the others.
---@param g kessrel.Context
---@param held kessrel.Value the box, or nil
---@param open fun(box: kessrel.Made): kessrel.Value
---@param plain fun(): kessrel.Value
---@return kessrel.Value
local function byBox(g, held, open, plain)
  return cases.split(g, held[REF] or g.NONE, function() return open(boxIn(held)) end, plain)
end

--- What a function holds for an upvalue that is not from outside: its value, or its box.
---@param g kessrel.Context
---@param frame kessrel.Frame
---@param place integer
---@return kessrel.Value
local function captured(g, frame, place)
  local closure = frame.closure --[[@as kessrel.Made]]
  if frame.proto.captures[place].itself then return value.object(g, closure) end
  return heap.read(g, closure, place)
end

---@param g kessrel.Context
---@param frame kessrel.Frame
---@param now kessrel.State
---@param operand kessrel.Operand
---@return kessrel.Value
function closures.read(g, frame, now, operand)
  if math.type(operand) then
    local box = frame.proto.boxes[operand]
    if not box then return now[operand] end
    return byBox(g, now[box], function(open) return heap.read(g, open, 1) end,
      function() return now[operand] end)
  end
  ---@cast operand -integer
  if not operand.upvalue then return value.constant(g, operand.value) end
  local capture = frame.proto.captures[operand.upvalue]
  if capture.outer then
    return g.bindings:value(g, g.bindings:upvalue(g, frame.binding, capture.outer))
  end
  local held = captured(g, frame, operand.upvalue)
  return capture.boxed and heap.read(g, boxIn(held), 1) or held
end

---@param g kessrel.Context
---@param frame kessrel.Frame
---@param now kessrel.State
---@param register integer
---@param v kessrel.Value
function closures.write(g, frame, now, register, v)
  local held = now[frame.proto.boxes[register]]
  now[register] = v
  if held and not g:excludes(g.path, held[REF] or g.NONE) then
    g:under(held[REF], heap.write, boxIn(held), 1, v)
  end
end

---@param g kessrel.Context
---@param frame kessrel.Frame
---@param place integer
---@param v kessrel.Value
function closures.writeUpvalue(g, frame, place, v)
  local outer = frame.proto.captures[place].outer
  if not outer then return heap.write(g, boxIn(captured(g, frame, place)), 1, v) end
  local name = g.bindings:upvalue(g, frame.binding, outer).name
  raw.refuseToKeep(g, v, "assign to the upvalue " .. name, "the upvalue " .. name,
    "use kernel.add(view, 0, amount) for a sum, or write a view of one element per unit")
end

--- Ends the scope of the variables from `first`. Their boxes stay with the functions.
---@param g kessrel.Context
---@param frame kessrel.Frame
---@param now kessrel.State
---@param first integer
function closures.close(g, frame, now, first)
  for register, box in pairs(frame.proto.boxes) do
    if register >= first then now[box] = value.constant(g, nil) end
  end
end

--- The box of a register's variable, which is made if it has none yet.
---@param g kessrel.Context
---@param frame kessrel.Frame
---@param now kessrel.State
---@param register integer
---@param current kessrel.Value
---@return kessrel.Value
local function boxOf(g, frame, now, register, current)
  local place = frame.proto.boxes[register]
  now[place] = byBox(g, now[place], function(open) return value.object(g, open) end, function()
    local box = heap.new(g, g.census.class, register)
    heap.put(g, box, 1, { value = current })
    return value.object(g, box)
  end)
  return now[place]
end

---@param g kessrel.Context
---@param frame kessrel.Frame
---@param now kessrel.State
---@param at kessrel.Statement
---@return kessrel.Value
function closures.make(g, frame, now, at)
  local proto, held = at.proto --[[@as kessrel.Proto]], {}
  for place, capture in ipairs(proto.captures) do
    local register = capture.register
    if register and capture.boxed then
      held[place] = boxOf(g, frame, now, register,
        register ~= at.to and now[register] or value.constant(g, nil))
    elseif register and not capture.itself then
      held[place] = closures.read(g, frame, now, register)
    elseif capture.upvalue and not capture.outer then
      held[place] = captured(g, frame, capture.upvalue)
    end
  end
  local closure = heap.new(g,
    heap.class(g, proto, { kind = "function", proto = proto, binding = frame.binding }))
  for place = 1, #proto.captures do
    if held[place] then heap.put(g, closure, place, { value = held[place] }) end
  end
  return value.object(g, closure)
end

return closures
