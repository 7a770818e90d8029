-- Prints a segment of a program as a C function, which takes one vector of indices at a time
-- through all of the segment's instructions. The names that it calls are those of
-- csrc/vm/meanings.h and csrc/vm/segment.h.

local Body = require("game.sim.kernel.native.body")
local listing = require("game.sim.kernel.native.listing")
local memory = require("game.sim.kernel.native.memory")

local core = require("game.sim.core")

local printer = {}

-- A skip of less than this many additions' work costs more in mispredictions than it saves.
local WORTH_SKIPPING = 12

---@type table<string, true>
local MEANINGS = {}
for op in core.native.header("vm/meanings.h"):gmatch("\nMEANING%(([%w_]+),") do
  MEANINGS[op] = true
end

-- One of these on two f32s rounds to the f32 that it would by way of a double.
local SINGLE = { FADD = "+", FSUB = "-", FMUL = "*", FDIV = "/" }

---@param body kessrel.native.Body
---@param number integer
---@param kind "t"|"k"
---@return string
local function tableOf(body, number, kind)
  local cells = body.program.tables[number]
  local keys = ("%s, %d"):format(Body.integer(cells.first), cells.count)
  if kind == "k" then return keys end
  return body:once("wide_table", "wide_open_table(frame->cells + %d, %s)", cells.cell, keys)
end

--- An instruction that only computes: a call of its meaning.
---@type kessrel.native.Printer
local function compute(body, at)
  local arguments, values, steady = {}, {}, true
  for place, kind in at.kinds:gmatch("()([^VM])") do
    local number, name = at.operand[place], at.names[place]
    local value = name and body:read(name)
    values[#values + 1], steady = value, steady and (not value or value.steady or false)
    arguments[#arguments + 1] = value and value.c or kind == "n" and tostring(number)
      or tableOf(body, number, kind)
  end
  local result = body:let(Body.typeOf(at.names[1]), "wide_%s(%s)", at.op,
    table.concat(arguments, ", "))
  result.steady = steady
  if SINGLE[at.op] and values[1].exact and values[2].exact then
    result.words = body:let("half_f", "%s %s %s", values[1].words, SINGLE[at.op], values[2].words).c
  elseif at.op == "EXCEPT" then
    result.within = { values[1] }
  end
  body:write(at.names[1], result)
end

--- Faults the lowest of `lanes`, if `test` holds.
---@param body kessrel.native.Body
---@param test string
---@param status string
---@param at kessrel.native.Instruction
---@param lanes kessrel.native.Value
local function fault(body, test, status, at, lanes)
  if body.mayLeave then return body:say("if (UNLIKELY(%s)) LEAVE;", test) end
  body:say("if (UNLIKELY(%s)) %s &= wide_fault(frame, KS_VM_%s, %d, i, %s);", test,
    body:loosenAlive(), status, at.pc, lanes.c)
end

--- The instructions that are no plain call of a meaning.
---@type table<string, kessrel.native.Printer>
local SPECIAL = {
  LOAD = memory.LOAD, GATHER = memory.GATHER, STORE = memory.STORE, STOREADD = memory.STOREADD,
  STORESUB = memory.STORESUB, SCATTER = memory.SCATTER,
}

function SPECIAL.ALL(body, at) body:write(at.names[1], Body.ALL) end
function SPECIAL.NONE(body, at) body:write(at.names[1], Body.NONE) end
function SPECIAL.MOVE(body, at) body:write(at.names[1], body:read(at.names[2])) end
SPECIAL.COPY = SPECIAL.MOVE

function SPECIAL.BOTH(body, at)
  body:write(at.names[1], body:both(body:read(at.names[2]), body:read(at.names[3])))
end

function SPECIAL.INDEX(body, at) body:write(at.names[1], body:let("wu", "wide_indices(i)")) end

function SPECIAL.CELL(body, at)
  local bits = body.program.cells[at.operand[2]]
  body:write(at.names[1], bits and body:constant(bits)
    or { c = body:once("wu", "wide_u(frame->cells[%d])", at.operand[2]), steady = true })
end

function SPECIAL.FAULT(body, at)
  local live = body:live(at.names[1])
  fault(body, ("wide_any(%s)"):format(live.c), "FAULT", at, live)
end

function SPECIAL.NARROW(body, at)
  local from, live = body:read(at.names[2]), body:live(at.names[3])
  local narrow = body:let("wi", "wide_is_narrow(%s)", from.c)
  local action = "LEAVE;"
  if not body.mayLeave then
    local large = ("(%s & ~%s)"):format(live.c, narrow.c)
    action = ("{ frame->deferred |= (uint64_t)wide_signs%s << lane; %s &= ~%s; }"):format(large,
      body:loosenAlive(), large)
  end
  body:say("if (UNLIKELY(wide_any_except(%s, %s))) %s", live.c, narrow.c, action)
  body:write(at.names[1], body:let("wu", "wide_NARROW(%s)", from.c))
end

--- The names of a walk's batch of trips, of how many it holds, and of the next one.
---@param body kessrel.native.Body
---@param number integer
---@return string, string, string
local function walkOf(body, number)
  local key = "walk " .. number
  if not body.shared[key] then
    local trips = body:fresh()
    table.insert(body.setup, { text = ("wide_trips %s;"):format(trips), name = trips })
    body.shared[key] = { trips, body:declare("int", "0", body.entry),
      body:declare("int", "0", body.entry) }
  end
  return table.unpack(body.shared[key])
end

function SPECIAL.SEEK(body, at)
  local names, _, count, trip = at.names, walkOf(body, at.operand[5])
  body:say("wide_seek(&frame->walks[%d], &frame->memories[%d].near, %s, %s, %s, %s);",
    at.operand[5],
    at.operand[1], body:read(names[2]).c, body:read(names[3]).c, body:read(names[4]).c,
    body:live(names[6]).c)
  body:say("%s = %s = 0;", count, trip)
end

function SPECIAL.MEET(body, at)
  local live, trips, count, trip = body:live(at.names[6]), walkOf(body, at.operand[5])
  body:say("if (UNLIKELY(%s == %s)) %s = wide_meet(&frame->walks[%d], &%s, %s), %s = 0;", trip,
    count, count, at.operand[5], trips, live.c, trip)
  local met = { c = body:declare("wi", ("wide_spread(%s.masks[%s])"):format(trips, trip)) }
  body:write(at.names[1], body:both(met, live))
  for place, field in ipairs({ "j", "dx", "dz" }) do
    body:write(at.names[place + 1],
      { c = body:declare("wu", ("WIDE_AT(wu, %s.%s[%s])"):format(trips, field, trip)) })
  end
  body:say("%s++;", trip)
end

local CONTROL = { SKIP = true, LOOP = true, AGAIN = true, ONWARD = true }

---@param at kessrel.native.Instruction
---@return boolean
function printer.canPrint(at)
  return (CONTROL[at.op] or SPECIAL[at.op] or MEANINGS[at.op]) ~= nil
end

local range

--- Whether a skip is worth a branch, and lands inside what is being printed.
---@param body kessrel.native.Body
---@param at kessrel.native.Instruction
---@param to integer
---@return boolean
local function branches(body, at, to)
  local mask, some = body:read(at.names[1]), body.scope.known.some
  if at.target > to or mask == Body.ALL or some and Body.implies(some, mask) then return false end
  local work = mask.steady and WORTH_SKIPPING or 0
  for pc = at.pc + 1, at.target - 1 do
    local each = body.program.code[pc]
    work = work + (each.finish and WORTH_SKIPPING or core.kernel.ops[each.op].cost)
  end
  return work >= WORTH_SKIPPING
end

--- What a skipped instruction would have written is 0, unless it builds on what was there.
---@type kessrel.native.Printer
local function skip(body, at)
  local mask, live = body:read(at.names[1]), body:live(at.names[1])
  body:open()
  body.scope.known.some = mask
  range(body, at.pc + 1, at.target)
  local scope, otherwise = body:close(), {}
  for _, name in ipairs(scope.order) do
    local inner, type = scope.values[name], Body.typeOf(name)
    local before = (scope.needs[name] or name == "alive") and body:read(name)
    local merged = { c = body:declare(type, before and before.c or "{0}") }
    if name == "alive" then merged.within = { before } end
    if not before and type == "wi" and Body.implies(inner, mask) then merged.within = { mask } end
    table.insert(scope.lines, { text = ("%s = %s;"):format(merged.c, inner.c), name = merged.c })
    otherwise[name] = merged
  end
  body:place(("if (wide_any(%s)) {"):format(live.c), scope, "}")
  for _, name in ipairs(scope.order) do body:write(name, otherwise[name]) end
end

---@type kessrel.native.Printer
local function loop(body, at)
  local program = body.program
  local closing = program.code[at.finish]
  local written, needed = listing.usage(program, at.pc, closing.pc)
  for pc = at.pc, closing.pc do
    if program.code[pc].kinds:find("w") then body.mayLeave = false end
  end
  if not body.mayLeave then written[#written + 1], needed.alive = "alive", true end
  local carried = {}
  for _, name in ipairs(written) do
    carried[name] = body:declare(Body.typeOf(name), needed[name] and body:read(name).c or "{0}")
  end
  local trips = body:declare("uint32_t", "0")
  local function take(name)
    body:write(name, { c = body:declare(Body.typeOf(name), carried[name]) })
  end

  body:open()
  for _, name in ipairs(written) do
    if needed[name] then take(name) end
  end
  range(body, at.pc + 1, closing.pc)
  if closing.op == "AGAIN" then
    local going = body:live(closing.names[1])
    fault(body, ("++%s >= %d && wide_any(%s)"):format(trips, program.header.trips, going.c),
      "TOO_MANY_TRIPS", closing, going)
  end
  local live = body:live(closing.names[1])
  for _, name in ipairs(written) do body:assign(carried[name], body:read(name).c) end
  body:say("if (!wide_any(%s)) break;", live.c)
  body:place("for (;;) {", body:close(), "}")
  for _, name in ipairs(written) do take(name) end
end

---@param body kessrel.native.Body
---@param from integer
---@param to integer
function range(body, from, to)
  local pc = from
  while pc < to do
    local at = body.program.code[pc]
    pc = pc + 1
    if at.finish then
      loop(body, at)
      pc = at.finish + 1
    elseif at.op ~= "SKIP" then
      (SPECIAL[at.op] or compute)(body, at)
    elseif branches(body, at, to) then
      skip(body, at)
      pc = at.target
    end
  end
end

local FUNCTION = [[
(ks_baked_frame *frame, int64_t first, int64_t end) {
  uint64_t(*registers)[64] = frame->registers;
%s  int64_t i = first;
  for (; i < end; i += WIDTH) {
    int64_t lane = i - first;
%s%s  }
%s  return i;
}
]]

local function indented(text, by) return (text:gsub("[^\n]+", by .. "%0")) end

--- A function's text, from the parenthesis after its name.
---@param program kessrel.native.Listing
---@param segment kessrel.native.Segment
---@param granted kessrel.native.Granted[]?
---@return string
function printer.segment(program, segment, granted)
  local body, ending = Body.new(program, segment, granted), {}
  if not segment.whole then
    body:say("if (!wide_any(%s)) continue;", body:read("alive").c)
  end
  range(body, segment.from, segment.to)
  for _, name in ipairs(segment.whole and {} or segment.results) do
    local value, number = body:read(name).c, name:sub(2)
    if Body.typeOf(name) == "wu" then
      body:say("WIDE_AT(wu, registers[%s] + lane) = %s;", number, value)
    else
      local bits = body:declare("uint64_t", "0", body.setup)
      body:say("%s |= (uint64_t)wide_signs(%s) << lane;", bits, value)
      ending[#ending + 1] = { text = ("frame->masks[%s] = %s;"):format(number, bits) }
    end
  end
  if body.mayFault then body:say("if (UNLIKELY(frame->fault.status)) break;") end
  local texts = Body.prune({ body.setup, body.entry, body.scope.lines, ending })
  return FUNCTION:format(indented(texts[1], "  "), indented(texts[2], "    "),
    indented(texts[3], "    "), indented(texts[4], "  "))
end

return printer
