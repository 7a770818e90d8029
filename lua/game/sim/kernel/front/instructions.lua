-- The statements that do not move control, and the conditions of those that branch.

local closures = require("game.sim.kernel.front.closures")
local heap = require("game.sim.kernel.front.heap")
local object = require("game.sim.kernel.front.object")
local operators = require("game.sim.kernel.front.operators")
local tables = require("game.sim.kernel.front.tables")
local value = require("game.sim.kernel.front.value")

local instructions = {}

local read, write = closures.read, closures.write

--- A statement's list.
---@param g kessrel.Context
---@param frame kessrel.Frame
---@param now kessrel.State
---@param at kessrel.Statement
---@return kessrel.List
function instructions.list(g, frame, now, at)
  local fixed, open = at.count or 0, at.count < 0 and now.open
  if open then fixed = open.first - at.first end
  local list = { count = fixed }
  for place = 1, fixed do list[place] = read(g, frame, now, at.first + place - 1) end
  if not open then return list end
  list.count = fixed + open.list.count
  list.size = open.list.size and g:op("IADD", open.list.size, g:int(fixed))
  return table.move(open.list, 1, open.list.count, fixed + 1, list)
end

--- Sets a statement's results.
---@param g kessrel.Context
---@param frame kessrel.Frame
---@param now kessrel.State
---@param at kessrel.Statement
---@param list kessrel.List
local function deliver(g, frame, now, at, list)
  if at.results < 0 then now.open = { first = at.to, list = list } end
  for place = 1, at.results do
    write(g, frame, now, at.to + place - 1, list[place] or value.constant(g, nil))
  end
end

local EMPTY = { count = 0 }

--- Each takes the values of the statement's operands, and may give the value of its register `to`.
---@type table<string, fun(g: kessrel.Context, frame: kessrel.Frame, now, at, x, y, z): any>
local ACTIONS = {
  nothing = function() end,
  move = function(_, _, _, _, x) return x end,
  clear = function(g, frame, now, at) deliver(g, frame, now, at, EMPTY) end,
  get = function(g, _, _, _, x, y) return object.get(g, x, y) end,
  set = function(g, _, _, _, x, y, z) object.set(g, x, y, z) end,
  table = function(g) return value.object(g, tables.new(g)) end,
  unary = function(g, _, _, at, x) return operators.unary(g, at.operator, x) end,
  closure = closures.make,
  close = function(g, frame, now, at) closures.close(g, frame, now, at.first) end,
  guard = function(g) g:refuse("have a <close> variable", "close it around the run") end,
  varargs = function(g, frame, now, at) deliver(g, frame, now, at, frame.varargs) end,
}

function ACTIONS.setUpvalue(g, frame, _, at, _, y)
  closures.writeUpvalue(g, frame, at[1].upvalue, y)
end

function ACTIONS.method(g, _, now, at, x, y)
  now[at.to + 1] = x
  return object.get(g, x, y)
end

function ACTIONS.binary(g, frame, now, at, x, y)
  local event = (x[value.REF] or y[value.REF]) and at.event
  return operators.binary(g, at.operator, x, y, (event or at).operator,
    event and read(g, frame, now, event[1]) or x, event and read(g, frame, now, event[2]) or y)
end

function ACTIONS.concat(g, frame, now, at)
  return operators.concat(g, instructions.list(g, frame, now, at))
end

function ACTIONS.items(g, frame, now, at, x)
  local list = instructions.list(g, frame, now, at)
  for place = 1, list.count do heap.write(g, x.refs[1], at.offset + place, list[place]) end
end

function ACTIONS.call(g, frame, now, at, x)
  deliver(g, frame, now, at, g:call(x, instructions.list(g, frame, now, at)))
end

---@param g kessrel.Context
---@param frame kessrel.Frame
---@param now kessrel.State
---@param at kessrel.Statement
function instructions.run(g, frame, now, at)
  local x, y, z = at[1], at[2], at[3]
  local result = ACTIONS[at.op](g, frame, now, at, x and read(g, frame, now, x),
    y and read(g, frame, now, y), z and read(g, frame, now, z))
  if result then write(g, frame, now, at.to, result) end
end

--- The lanes on which a branch's condition holds.
---@param g kessrel.Context
---@param frame kessrel.Frame
---@param now kessrel.State
---@param at kessrel.Statement
---@return kessrel.Node
function instructions.test(g, frame, now, at)
  local x = read(g, frame, now, at[1])
  if at.operator == "true" then return operators.truth(g, x) end
  local y = read(g, frame, now, at[2])
  if at.operator == "eq" then return operators.equal(g, x, y) end
  return operators.order(g, at.operator --[[@as any]], x, y)
end

return instructions
