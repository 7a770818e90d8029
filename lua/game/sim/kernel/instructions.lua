-- The bytecode instructions that do not move control, and the conditions of those that test.

local number = require("game.sim.kernel.number")
local object = require("game.sim.kernel.object")
local value = require("game.sim.kernel.value")

local instructions = {}

local constant = value.constant

-- Signed operands are stored with these added.
local BX_BIAS, BYTE_BIAS = 0xffff, 0x7f

---@alias kessrel.Handler fun(g: kessrel.Graph, r: any, at: kessrel.Bytecode, K: table, frame): any

--- Each gives the new value of register A. `r` has the registers, and `K` the constants.
---@type table<string, kessrel.Handler>
local RESULTS = {
  MOVE = function(_, r, at) return r[at.b] end,
  LOADI = function(g, _, at) return constant(g, at.bx - BX_BIAS) end,
  LOADF = function(g, _, at) return constant(g, at.bx - BX_BIAS + 0.0) end,
  LOADK = function(g, _, at, K) return constant(g, K[at.bx]) end,
  LOADFALSE = function(g) return constant(g, false) end,
  LOADTRUE = function(g) return constant(g, true) end,
  GETTABLE = function(g, r, at) return object.get(g, r[at.b], r[at.c]) end,
  GETI = function(g, r, at) return object.get(g, r[at.b], constant(g, at.c)) end,
  GETFIELD = function(g, r, at, K) return object.get(g, r[at.b], constant(g, K[at.c])) end,
  ADDI = function(g, r, at) return number.binary.ADD(g, r[at.b], constant(g, at.c - BYTE_BIAS)) end,
  SHRI = function(g, r, at) return number.binary.SHR(g, r[at.b], constant(g, at.c - BYTE_BIAS)) end,
  SHLI = function(g, r, at) return number.binary.SHL(g, constant(g, at.c - BYTE_BIAS), r[at.b]) end,
  UNM = function(g, r, at) return number.map(g, r[at.b], number.negate, "FNEG") end,
  BNOT = function(g, r, at) return number.binary.BXOR(g, r[at.b], constant(g, -1)) end,
  NOT = function(g, r, at) return value.boolean(g, value.falsy(g, r[at.b])) end,
  LEN = function(g, r, at) return object.length(g, r[at.b]) end,
}

for name, apply in pairs(number.binary) do
  RESULTS[name] = function(g, r, at) return apply(g, r[at.b], r[at.c]) end
  RESULTS[name .. "K"] = function(g, r, at, K) return apply(g, r[at.b], constant(g, K[at.c])) end
end

local function upvalue(g, frame, index)
  return g.bindings:value(g, g.bindings:upvalue(g, frame.binding, index + 1))
end

local function operandC(g, r, at, K) return at.k and constant(g, K[at.c]) or r[at.c] end

function RESULTS.GETUPVAL(g, _, at, _, frame) return upvalue(g, frame, at.b) end

function RESULTS.GETTABUP(g, _, at, K, frame)
  return object.get(g, upvalue(g, frame, at.b), constant(g, K[at.c]))
end

function RESULTS.SELF(g, r, at, K)
  local self, key = r[at.b], operandC(g, r, at, K)
  r[at.a + 1] = self
  return object.get(g, self, key)
end

local function nothing() end

---@type table<string, kessrel.Handler>
local ACTIONS = {
  LOADNIL = function(g, r, at)
    for register = at.a, at.a + at.b do r[register] = constant(g, nil) end
  end,
  SETTABLE = function(g, r, at, K) object.set(g, r[at.a], r[at.b], operandC(g, r, at, K)) end,
  SETI = function(g, r, at, K) object.set(g, r[at.a], constant(g, at.b), operandC(g, r, at, K)) end,
  SETFIELD = function(g, r, at, K)
    object.set(g, r[at.a], constant(g, K[at.b]), operandC(g, r, at, K))
  end,
  SETTABUP = function(g, r, at, K, frame)
    object.set(g, upvalue(g, frame, at.a), constant(g, K[at.b]), operandC(g, r, at, K))
  end,
  SETUPVAL = function(g, _, at, _, frame)
    local name = g.bindings:upvalue(g, frame.binding, at.b + 1).name
    g:refuse("assign to the upvalue " .. name,
      "use kernel.add(view, 0, amount) for a sum, or write a view of one element per unit")
  end,
  -- These follow an operator, and run only for a metamethod.
  MMBIN = nothing, MMBINI = nothing, MMBINK = nothing,
  -- A kernel makes no closure and has nothing to close; unused varargs cost nothing.
  CLOSE = nothing, VARARGPREP = nothing,
}

local REFUSED = {
  NEWTABLE = { "make a table", "use locals and several results, or make it outside the kernel" },
  CLOSURE = { "make a function", "define it outside the kernel, and pass it what it needs" },
  CONCAT = { "join strings", "use numbers, and build text after the run" },
  VARARG = { "use ...", "name the parameters" },
  TBC = { "have a <close> variable", "close it around the run" },
  LOADKX = { "have more than 131071 constants", "split it into several" },
}

---@param g kessrel.Graph
---@param frame kessrel.Frame
---@param registers kessrel.State
---@param at kessrel.Bytecode
function instructions.run(g, frame, registers, at)
  local op, K = at.op, frame.proto.constants
  if RESULTS[op] then
    registers[at.a] = RESULTS[op](g, registers, at, K, frame)
  elseif ACTIONS[op] then
    ACTIONS[op](g, registers, at, K, frame)
  else
    g:refuse(table.unpack(REFUSED[op] or { "run the instruction " .. op, "load it from source" }))
  end
end

local function ordered(g, op, a, b)
  a, b = number.of(g, a, "compare"), number.of(g, b, "compare")
  return number.compare(g, op, a, b)
end

local function immediate(g, at) return constant(g, at.b - BYTE_BIAS) end
local function truthy(g, v) return g:invert(value.falsy(g, value.narrow(g, v, g.path))) end

--- Each gives the lanes on which its condition holds.
---@type table<string, fun(g: kessrel.Graph, r: any, at: kessrel.Bytecode, K: table): kessrel.Node>
instructions.tests = {
  EQ = function(g, r, at) return object.equal(g, r[at.a], r[at.b]) end,
  EQK = function(g, r, at, K) return object.equal(g, r[at.a], constant(g, K[at.b])) end,
  EQI = function(g, r, at) return object.equal(g, r[at.a], immediate(g, at)) end,
  LT = function(g, r, at) return ordered(g, "LT", r[at.a], r[at.b]) end,
  LE = function(g, r, at) return ordered(g, "LE", r[at.a], r[at.b]) end,
  LTI = function(g, r, at) return ordered(g, "LT", r[at.a], immediate(g, at)) end,
  LEI = function(g, r, at) return ordered(g, "LE", r[at.a], immediate(g, at)) end,
  GTI = function(g, r, at) return ordered(g, "LT", immediate(g, at), r[at.a]) end,
  GEI = function(g, r, at) return ordered(g, "LE", immediate(g, at), r[at.a]) end,
  TEST = function(g, r, at) return truthy(g, r[at.a]) end,
  TESTSET = function(g, r, at) return truthy(g, r[at.b]) end,
}

return instructions
