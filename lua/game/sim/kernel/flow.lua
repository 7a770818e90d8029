-- What the walk needs to know of a function before it starts: where its loops end, and which
-- registers are still needed at each instruction.

local bytecode = require("game.sim.kernel.bytecode")

local flow = {}

--- How each opcode uses its operands: a lower-case letter is a register read, and A is written.
local USES = {
  MOVE = "Ab", GETTABLE = "Abc", GETI = "Ab", GETFIELD = "Ab", SETUPVAL = "a", SETTABLE = "ab",
  SETI = "a", SETFIELD = "a", EQ = "ab", LT = "ab", LE = "ab", TESTSET = "b",
}
for uses, names in pairs({
  A = "LOADI LOADF LOADK LOADKX LOADFALSE LFALSESKIP LOADTRUE GETUPVAL GETTABUP",
  Ab = "ADDI ADDK SUBK MULK MODK POWK DIVK IDIVK BANDK BORK BXORK SHRI SHLI UNM BNOT NOT LEN SELF",
  Abc = "ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR",
  a = "EQK EQI LTI LEI GTI GEI TEST RETURN1",
}) do
  for name in names:gmatch("%S+") do USES[name] = uses end
end

local TESTS = {
  EQ = true, LT = true, LE = true, EQK = true, EQI = true, LTI = true, LEI = true, GTI = true,
  GEI = true, TEST = true,
}
local STORES = { SETTABLE = true, SETI = true, SETFIELD = true, SETTABUP = true }

--- The set of `count` registers from `first`; of all from `first`, if `count` is negative.
---@param first integer
---@param count integer
---@return integer
local function span(first, count) return (count < 0 and -1 or ~(-1 << count)) << first end

--- The registers that an instruction reads, and those that it leaves with no old value.
---@param at kessrel.Bytecode
---@return integer, integer
local function effect(at)
  local op, a = at.op, at.a
  if op == "CALL" or op == "TAILCALL" then return span(a, at.b > 0 and at.b or -1), span(a, -1) end
  if op == "RETURN" then return span(a, at.b - 1), 0 end
  if op == "LOADNIL" then return 0, span(a, at.b + 1) end
  if op == "FORPREP" or op == "TFORPREP" then return span(a, 3), span(a, -1) end
  if op == "FORLOOP" or op == "TFORCALL" then return 0, span(a, -1) end
  local uses, reads, writes = USES[op] or "", 0, 0
  for k = 1, #uses do
    local letter = uses:sub(k, k)
    if letter == "A" then writes = 1 << a else reads = reads | 1 << at[letter] end
  end
  if STORES[op] and not at.k then reads = reads | 1 << at.c end
  return reads, op == "SELF" and span(a, 2) or writes
end

---@param at kessrel.Bytecode
---@param pc integer
---@param live integer[]
---@return integer
local function liveAfter(at, pc, live)
  local op, following, second = at.op, live[pc + 1] or 0, live[pc + 2] or 0
  if TESTS[op] then return following | second end
  if op == "TESTSET" then return following & ~(1 << at.a) | second end
  if op == "LFALSESKIP" then return second end
  if op == "RETURN" or op == "RETURN0" or op == "RETURN1" then return 0 end
  if not at.target then return following end
  return (live[at.target] or 0) | (op == "JMP" and 0 or following)
end

---@param proto kessrel.Proto
local function analyse(proto)
  local code, live, loopEnd, reads, writes, loops = proto.code, {}, {}, {}, {}, false
  for pc, at in ipairs(code) do
    live[pc], reads[pc], writes[pc] = 0, effect(at)
    if at.target and at.target <= pc then
      loops = true
      if at.op == "JMP" then loopEnd[at.target] = pc end
    end
  end
  repeat
    local changed = false
    for pc = #code, 1, -1 do
      local before = liveAfter(code[pc], pc, live) & ~writes[pc] | reads[pc]
      if before ~= live[pc] then live[pc], changed = before, true end
    end
  until not (changed and loops)
  proto.live, proto.loopEnd = live, loopEnd
end

--- A set is an integer, so it has no room for the registers from 64: those count as needed.
---@param live integer
---@param register integer
---@return boolean
function flow.needs(live, register) return register >= 64 or live >> register & 1 == 1 end

---@type table<function, kessrel.Proto>
local known = setmetatable({}, { __mode = "k" })

---@param fn function
---@return kessrel.Proto
function flow.of(fn)
  if not known[fn] then
    local proto, info = bytecode.read(string.dump(fn)), debug.getinfo(fn, "S")
    proto.file, proto.source = info.short_src, info.source
    analyse(proto)
    known[fn] = proto
  end
  return known[fn]
end

return flow
