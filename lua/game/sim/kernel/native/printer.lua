-- Prints a segment of a program as a C function, which takes a few vectors of indices at a time
-- through all of the segment's instructions. The names that it calls are those of
-- csrc/vm/meanings.h and csrc/vm/segment.h.

local Body = require("game.sim.kernel.native.body")
local compute = require("game.sim.kernel.native.compute")
local control = require("game.sim.kernel.native.control")
local gathers = require("game.sim.kernel.native.gathers")
local loops = require("game.sim.kernel.native.loops")
local masks = require("game.sim.kernel.native.masks")
local memory = require("game.sim.kernel.native.memory")
local ramps = require("game.sim.kernel.native.ramps")
local records = require("game.sim.kernel.native.records")
local text = require("game.sim.kernel.native.text")

local printer = {}

---@alias kessrel.native.Printer fun(body: kessrel.native.Body, at: kessrel.native.Instruction)

--- The instructions that are no plain call of a meaning.
---@type table<string, kessrel.native.Printer>
local SPECIAL = {
  LOAD = memory.LOAD, GATHER = gathers.print, STORE = memory.STORE, STOREADD = memory.STOREADD,
  STORESUB = memory.STORESUB, SCATTER = memory.SCATTER,
}

function SPECIAL.ALL(body, at) body:write(at.names[1], masks.ALL) end
function SPECIAL.NONE(body, at) body:write(at.names[1], masks.NONE) end
function SPECIAL.MOVE(body, at) body:write(at.names[1], body:read(at.names[2])) end
SPECIAL.COPY = SPECIAL.MOVE

function SPECIAL.INDEX(body, at)
  local index = body:let("wu", "wide_indices(i)")
  index.bits, index.slope = 32, 1
  index.ramp = { base = "(uint64_t)group", slope = 1, holds = "true" }
  body:write(at.names[1], index)
end

function SPECIAL.CELL(body, at)
  local cell = at.operand[2]
  local bits = body.program.cells[cell]
  body:write(at.names[1], bits and body:constant(bits)
    or body:call("wu", "wide_u", ("frame->cells[%d]"):format(cell)))
end

function SPECIAL.FAULT(body, at)
  local mask, known = body:read(at.names[1]), body.scope.known
  if mask == masks.NONE or known[mask] then return end
  known[mask] = true
  control.fault(body, "", "FAULT", at, body:live(at.names[1]))
end

function SPECIAL.NARROW(body, at)
  local from, live = body:read(at.names[2]), body:live(at.names[3])
  local narrow, action = body:call("wide_mask", "wide_is_narrow", from), "LEAVE;"
  if not body.mayLeave then
    local large = ("(%s & ~%s)"):format(live.c, narrow.c)
    action = ("{ frame->deferred |= (uint64_t)wide_lanes%s << lane; %s &= ~%s; }"):format(large,
      body:loosenAlive(), large)
  end
  body:say("if (UNLIKELY(wide_some_except(%s, %s))) %s", live.c, narrow.c, action)
  local result = body:call("wu", "wide_NARROW", from)
  result.bits = 32
  ramps.follow(body, at, { from }, result)
  body:write(at.names[1], result)
end

--- The names of a walk's batch of trips, of how many it holds, and of the next one.
---@param body kessrel.native.Body
---@param number integer
---@return string, string, string
local function walkOf(body, number)
  local key = "walk " .. number
  body.shared[key] = body.shared[key] or {
    body:declare("wide_walk", nil, true, body.setup), body:declare("int", "0", true, body.entry),
    body:declare("int", "0", true, body.entry),
  }
  local names = body.shared[key]
  return names[1], names[2], names[3]
end

--- The name of the bits of every vector's live lanes.
---@param body kessrel.native.Body
---@param live kessrel.native.Value
---@return string
local function bitsOf(body, live)
  return body:declare("uint64_t", ("(uint64_t)wide_lanes(%s) << (i - group)"):format(live.c))
end

function SPECIAL.SEEK(body, at)
  local walk, count, trip = walkOf(body, at.operand[5])
  for place = 2, 4 do
    body:say("WIDE_AT(wu, %s.from[%d] + (i - group)) = %s;", walk, place - 2,
      body:read(at.names[place]).c)
  end
  body:sayOnce("wide_seek(frame, %d, %d, &%s, LANES, <<%s>>);", at.operand[5], at.operand[1], walk,
    bitsOf(body, body:live(at.names[6])))
  body:sayOnce("%s = %s = 0;", count, trip)
end

function SPECIAL.MEET(body, at)
  local live, walk, count, trip = body:live(at.names[6]), walkOf(body, at.operand[5])
  body:open()
  body:sayOnce("%s = wide_meet(frame, %d, &%s, <<%s>>);", count, at.operand[5], walk,
    bitsOf(body, live))
  body:sayOnce("%s = 0;", trip)
  body:place(("if (UNLIKELY(%s == %s)) {"):format(trip, count), body:close(), "}", true)
  local met = body:value("wide_mask",
    ("wide_spread(%s.masks[%s] >> (i - group))"):format(walk, trip))
  body:write(at.names[1], masks.BOTH(body, met, live))
  for place, field in ipairs({ "j", "dx", "dz" }) do
    body:write(at.names[place + 1], body:value("wu",
      ("WIDE_AT(wu, %s.%s + %s * WALKERS(LANES) + (i - group))"):format(walk, field, trip)))
  end
  body:peek(at.names[2]).bits = 32
  body:sayOnce("%s++;", trip)
end

local CONTROL = { SKIP = true, LOOP = true, AGAIN = true, ONWARD = true }

---@param at kessrel.native.Instruction
---@return boolean
function printer.canPrint(at)
  return (CONTROL[at.op] or SPECIAL[at.op] or compute.OPS[at.op]) ~= nil
end

---@type kessrel.native.Range
local function range(body, from, to)
  local pc = from
  while pc < to do
    local at = body.program.code[pc]
    pc = pc + 1
    if at.finish then
      loops.print(body, at, range)
      pc = at.finish + 1
    elseif at.op ~= "SKIP" then
      (SPECIAL[at.op] or compute.print)(body, at)
    elseif control.branches(body, at, to) then
      pc = control.skip(body, at, to, range)
    end
  end
end

--- How many vectors a segment's function takes together. More of them hide a long chain's waits,
--- and cost registers and the C compiler's time.
---@param segment kessrel.native.Segment
---@param granted kessrel.native.Granted[]?
---@return integer
function printer.vectors(segment, granted)
  return granted and segment.to - segment.from <= 250 and 2 or 1
end

--- Hands the registers that later instructions read to the lanes. Gives the lines for the end.
---@param body kessrel.native.Body
---@return kessrel.native.Line[]
local function handOver(body)
  local ending = {}
  for _, name in ipairs(body.segment.results) do
    local value, number = body:read(name).c, name:sub(2)
    if Body.typeOf(name) == "wu" then
      body:say("WIDE_AT(wu, registers[%s] + lane) = %s;", number, value)
    else
      local bits = body:declare("uint64_t", "0", true, body.setup)
      body:say("%s |= (uint64_t)wide_lanes(%s) << lane;", bits, value)
      table.insert(ending, { text = ("frame->masks[%s] = %s;"):format(number, bits),
        shared = true })
    end
  end
  return ending
end

local FUNCTION = [[
(ks_baked_frame *frame, int64_t first, int64_t end) {
  enum { LANES = %d * WIDTH };
  uint64_t(*registers)[64] = frame->registers;
  int64_t group = first;
%s%s%s  return group;
}
]]

--- A function's text, from the parenthesis after its name.
---@param program kessrel.native.Listing
---@param segment kessrel.native.Segment
---@param granted kessrel.native.Granted[]?
---@return string
function printer.segment(program, segment, granted)
  local body, vectors = Body.new(program, segment, granted), printer.vectors(segment, granted)
  body.entry[1] = { text = "int64_t i = group, lane = i - first;", shared = true }
  if not segment.whole then
    body:sayOnce("if (!wide_some(<<%s>>)) continue;", body:read("alive").c)
  end
  body.fields = records.fields(program, segment, granted)
  range(body, segment.from, segment.to)
  records.flush(body)
  local ending = segment.whole and {} or handOver(body)
  if body.mayFault then body:sayOnce("if (UNLIKELY(frame->fault.status)) break;") end
  local lines = table.move(body.scope.lines, 1, #body.scope.lines, #body.entry + 1, body.entry)
  local loop = { text = "for (; group < end; group += LANES) {", inner = lines, closing = "}",
    shared = true }
  return FUNCTION:format(vectors, table.unpack(text.of({ body.setup, { loop }, ending }, vectors)))
end

return printer
