-- Prints faults and skips. The vectors of a function take a branch together.

local Body = require("game.sim.kernel.native.body")
local masks = require("game.sim.kernel.native.masks")
local vm = require("game.sim.core").kernel

local control = {}

-- A skip of less than this many additions' work costs more in mispredictions than it saves.
local WORTH_SKIPPING = 14

--- Prints the instructions from one up to another.
---@alias kessrel.native.Range fun(body: kessrel.native.Body, from: integer, to: integer)

--- Faults the lowest of `lanes`, if `test` holds.
---@param body kessrel.native.Body
---@param test string
---@param status string
---@param at kessrel.native.Instruction
---@param lanes kessrel.native.Value
function control.fault(body, test, status, at, lanes)
  test = ("UNLIKELY(%swide_some(<<%s>>))"):format(test, lanes.c)
  if body.mayLeave then return body:sayOnce("if (%s) LEAVE;", test) end
  local alive = body:loosenAlive()
  body:open()
  body:say("%s &= wide_fault(frame, KS_VM_%s, %d, i, %s);", alive, status, at.pc, lanes.c)
  body:place(("if (%s) {"):format(test), body:close(), "}", true)
end

--- Whether a skip is worth a branch, and lands inside what is being printed.
---@param body kessrel.native.Body
---@param at kessrel.native.Instruction
---@param to integer
---@return boolean
function control.branches(body, at, to)
  local mask, some = body:peek(at.names[1]), body.scope.known.some
  if at.target > to or mask == masks.ALL or some and masks.implies(some, mask) then return false end
  local work, written = mask.uniform and WORTH_SKIPPING or 0, {}
  for pc = at.pc + 1, at.target - 1 do
    local each = body.program.code[pc]
    local access = each.kinds:find("^w") and body.program.accesses[each.operand[1]]
    local granted = access and body.granted and body.granted[access.number + 1]
    local isStrided = access and granted and granted.stride * access.scale > 8
      and not body.fields[access.number]
    local isShared = each.op == "GATHER" and not written[each.names[3]]
      and body:peek(each.names[3]).uniform
    work = work + ((each.finish or isStrided) and WORTH_SKIPPING or isShared and 1
      or vm.ops[each.op].cost)
    for _, name in ipairs(each.writes) do written[name] = true end
  end
  return work >= WORTH_SKIPPING
end

local UPDATES = { SELECT = true, ADDIF = true, SUBIF = true, IADDIF = true, PICK = true }

--- Whether an instruction does nothing outside `mask`, so that a skip on it may pass that too.
---@param body kessrel.native.Body
---@param at kessrel.native.Instruction
---@param mask kessrel.native.Value
---@return boolean
local function isConfined(body, at, mask)
  local function within(place) return masks.implies(body:peek(at.names[place]), mask) end
  if at.op == "BOTH" then return within(2) or within(3) end
  if not UPDATES[at.op] and at.op ~= "EXCEPT" or not within(2) then return false end
  return at.op == "EXCEPT" or not body:peek(at.names[at.op:find("IF$") and 3 or 4]).scope
    or body:peek(at.names[at.op:find("IF$") and 3 or 4]).scope ~= body.scope
end

--- What a value of a block is when the block is skipped, if that is known; and the mask outside
--- which it is that anyway.
---@param value kessrel.native.Value
---@param scope kessrel.native.Scope
---@param mask kessrel.native.Value
---@return kessrel.native.Value?
local function unskipped(value, scope, mask)
  if value.scope ~= scope then return value end
  if masks.implies(value, mask) then return masks.NONE end
  local keeps = value.keeps
  return keeps and masks.implies(keeps.unless, mask) and unskipped(keeps.from, scope, mask) or nil
end

--- Gives the instruction to go on from. The lanes that a skipped instruction would have written
--- hold anything, unless it builds on what was there.
---@param body kessrel.native.Body
---@param at kessrel.native.Instruction
---@param to integer
---@param range kessrel.native.Range
---@return integer
function control.skip(body, at, to, range)
  local mask, live, pc = body:read(at.names[1]), body:live(at.names[1]), assert(at.target)
  body:open()
  body.scope.known.some = mask
  range(body, at.pc + 1, pc)
  while pc < to and isConfined(body, body.program.code[pc], mask) do
    range(body, pc, pc + 1)
    pc = pc + 1
  end
  local scope, results = body:close(), {}
  for _, name in ipairs(scope.order) do
    local inner = scope.values[name]
    local known = unskipped(inner, scope, mask)
    local before = known or (scope.needs[name] or name == "alive") and body:read(name)
    local merged = inner
    if known ~= inner then
      merged = body:value(Body.typeOf(name), before and before.c or "{0}")
      table.insert(scope.lines, { text = ("%s = %s;"):format(merged.c, inner.c), name = merged.c })
      merged.within = name == "alive" and { before } or known == masks.NONE and { mask } or nil
      merged.keeps = known and { from = known, unless = mask }
      if not known then
        merged.bits, merged.slope, merged.ramp = inner.bits, inner.slope, inner.ramp
      end
    end
    results[name] = merged
  end
  body:place(("if (wide_some(<<%s>>)) {"):format(live.c), scope, "}", true)
  for _, name in ipairs(scope.order) do body:write(name, results[name]) end
  return pc
end

return control
