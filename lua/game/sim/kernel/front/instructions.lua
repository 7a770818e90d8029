-- The statements that do not move control, and the conditions of those that branch.

local number = require("game.sim.kernel.front.number")
local object = require("game.sim.kernel.front.object")
local value = require("game.sim.kernel.front.value")

local instructions = {}

local constant = value.constant

local function operand(g, frame, now, which)
  if math.type(which) then return now[which] end
  if not which.upvalue then return constant(g, which.value) end
  return g.bindings:value(g, g.bindings:upvalue(g, frame.binding, which.upvalue))
end
instructions.operand = operand

local UNARY = {
  unm = function(g, x) return number.map(g, x, number.negate, "FNEG") end,
  bnot = function(g, x) return number.binary.bxor(g, x, constant(g, -1)) end,
  ["not"] = function(g, x) return value.boolean(g, value.falsy(g, x)) end,
  len = object.length,
}

local ACTIONS = {
  nothing = function() end,
  close = function() end,
  move = function(_, _, now, at, x) now[at.to] = x end,
  clear = function(g, _, now, at)
    for register = at.to, at.to + at.results - 1 do now[register] = constant(g, nil) end
  end,
  get = function(g, _, now, at, x, y) now[at.to] = object.get(g, x, y) end,
  method = function(g, _, now, at, x, y) now[at.to], now[at.to + 1] = object.get(g, x, y), x end,
  set = function(g, _, _, _, x, y, z) object.set(g, x, y, z) end,
  unary = function(g, _, now, at, x) now[at.to] = UNARY[at.operator](g, x) end,
  binary = function(g, _, now, at, x, y) now[at.to] = number.binary[at.operator](g, x, y) end,
  setUpvalue = function(g, frame, _, at)
    local name = g.bindings:upvalue(g, frame.binding, at[1].upvalue).name
    g:refuse("assign to the upvalue " .. name,
      "use kernel.add(view, 0, amount) for a sum, or write a view of one element per unit")
  end,
}

local REFUSED = {
  table = { "make a table", "use locals and several results, or make it outside the kernel" },
  closure = { "make a function", "define it outside the kernel, and pass it what it needs" },
  concat = { "join strings", "use numbers, and build text after the run" },
  varargs = { "use ...", "name the parameters" },
  guard = { "have a <close> variable", "close it around the run" },
}

function instructions.run(g, frame, now, at)
  if REFUSED[at.op] then g:refuse(table.unpack(REFUSED[at.op])) end
  ACTIONS[at.op](g, frame, now, at, at[1] and operand(g, frame, now, at[1]),
    at[2] and operand(g, frame, now, at[2]), at[3] and operand(g, frame, now, at[3]))
end

function instructions.test(g, frame, now, at)
  local x = operand(g, frame, now, at[1])
  if at.operator == "true" then return g:invert(value.falsy(g, value.narrow(g, x, g.path))) end
  local y = operand(g, frame, now, at[2])
  if at.operator == "eq" then return object.equal(g, x, y) end
  x, y = number.of(g, x, "compare"), number.of(g, y, "compare")
  return number.compare(g, at.operator == "lt" and "LT" or "LE", x, y)
end

return instructions
