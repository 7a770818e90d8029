-- Prints loops. The vectors of a function make their trips together.

local Body = require("game.sim.kernel.native.body")
local control = require("game.sim.kernel.native.control")
local listing = require("game.sim.kernel.native.listing")
local masks = require("game.sim.kernel.native.masks")
local memory = require("game.sim.kernel.native.memory")
local ramps = require("game.sim.kernel.native.ramps")
local records = require("game.sim.kernel.native.records")

local loops = {}

local LINEAR = { IADD = true, ISUB = true, IMUL = true, IMUL32 = true, SHL = true }

--- What can be told of a loop before it is printed.
---@class kessrel.native.Loop
---@field from integer its LOOP
---@field closing kessrel.native.Instruction
---@field written string[]
---@field needed table<string, true> the registers that a trip reads before it writes them
---@field steps table<string, kessrel.native.Value> what each counter gains on every trip
---@field stores boolean
---@field faults boolean it may fault or defer
---@field walks boolean it moves on a walk over a grid
---@field inner boolean it holds no other loop

---@param body kessrel.native.Body
---@param at kessrel.native.Instruction
---@return kessrel.native.Loop
local function survey(body, at)
  local program = body.program
  local written, needed = listing.usage(program, at.pc, at.finish)
  local loop = {
    from = at.pc, closing = program.code[at.finish], written = written, needed = needed, steps = {},
    stores = false, faults = false, walks = false, inner = true,
  }
  local seen, conditional = {}, at.pc
  for pc = at.pc + 1, at.finish do
    local each = program.code[pc]
    local name, step = each.names[1], each.names[3]
    local counts = each.op == "IADD" and pc >= conditional and not seen[name]
      and each.names[2] == name and not program.varies[step]
    for _, result in ipairs(each.writes) do
      loop.steps[result], seen[result] = counts and body:peek(step) or nil, true
    end
    conditional = math.max(conditional, each.target or 0, each.finish or 0)

    local field = each.kinds:find("^w") and body.fields[each.operand[1]]
    if field and not needed[field.name] then
      written[#written + 1], needed[field.name] = records.register(body, field), true
    end
    loop.stores = loop.stores or each.kinds:find("w") ~= nil
    loop.walks = loop.walks or each.kinds:find("u") ~= nil
    loop.inner = loop.inner and not each.finish
    loop.faults = loop.faults or each.op == "FAULT" or each.op == "NARROW" or each.op == "AGAIN"
      or each.kinds:find("[rw]") ~= nil and not records.isFixed(program, each)
  end
  return loop
end

--- Whether a trip changes a value only on lanes that are in the loop.
---@param value kessrel.native.Value at its end
---@param head kessrel.native.Value? at its start
---@param active kessrel.native.Value
---@return boolean
local function changesOnly(value, head, active)
  while value ~= head and value.keeps and masks.implies(value.keeps.unless, active) do
    value = value.keeps.from
  end
  return value == head
end

--- The test that a trip's lanes must pass to go on, if there is just one.
---@param going kessrel.native.Value
---@param active kessrel.native.Value?
---@return kessrel.native.Value?
local function conditionOf(going, active)
  return going.both and going.both[1] == active and going.both[2] or nil
end

--- A loop copies a value aside on every trip, for the lanes that leave then. If those lanes never
--- change it again, one copy after the loop will do. Gives those registers, each with the register
--- of its value and an expression for the lanes that have left.
---@param body kessrel.native.Body
---@param loop kessrel.native.Loop
---@param heads table<string, kessrel.native.Value>
---@param entered kessrel.native.Value the lanes that made the first trip
---@return table<string, {from: string, left: string}>
local function findKept(body, loop, heads, entered)
  local going, active = body:peek(loop.closing.names[1]), heads[loop.closing.names[1]]
  local kept, sources, unions = {}, {}, {}
  if not (active and masks.implies(going, active)) then return kept end
  for _, name in ipairs(loop.written) do
    local value = body:peek(name)
    if changesOnly(value, heads[name], active) then sources[value] = sources[value] or name end
  end
  for _, name in ipairs(loop.written) do
    local keeps = body:peek(name).keeps
    local from = keeps and keeps.from == heads[name] and sources[keeps.yes or false]
    local exit = keeps and from and from ~= name and keeps.unless
    if exit and masks.implies(exit, active) and masks.excludes(exit, going) then
      if exit.without and exit.within[1] == active and exit.without == conditionOf(going,
        active) then
        unions[exit] = entered.c
      elseif not unions[exit] then
        unions[exit] = body:declare("wide_mask", "{0}", false, body.scope.outer.lines)
        body:assign(unions[exit], ("%s | %s"):format(unions[exit], exit.c))
      end
      kept[name] = { from = from, left = unions[exit] }
    end
  end
  return kept
end

--- The end of a trip: its faults, the values for the next, and the way out. Gives the register of
--- the lanes that are in the loop if it was not carried, because they all leave together.
---@param body kessrel.native.Body
---@param loop kessrel.native.Loop
---@param heads table<string, kessrel.native.Value>
---@param carried table<string, kessrel.native.Value>
---@return string?
local function closeTrip(body, loop, heads, carried)
  local closing = loop.closing
  local going = closing.names[1]
  if closing.op == "AGAIN" then
    local trips = body:declare("uint32_t", "0", true, body.scope.outer.lines)
    control.fault(body, ("++%s >= %d && "):format(trips, body.program.header.trips),
      "TOO_MANY_TRIPS", closing, body:live(going))
  end
  if loop.needed.alive then
    -- One vector's fault must end the trips of those after it.
    body:say("if (UNLIKELY(frame->fault.status)) %s &= wide_sound(frame, i);", body:loosenAlive())
  end
  local condition = conditionOf(body:peek(going), heads[going])
  local test = condition and condition.test
  local live = test and masks.BOTH(body, heads[going], body:read("alive")) or body:live(going)
  for _, name in ipairs(loop.written) do
    local variable = carried[name]
    if not (test and name == going) then
      body:assign(variable.c, body:read(name).c, variable.uniform)
    end
    if variable.ramp then
      body:assign(variable.ramp.base, ("%s + %s"):format(variable.ramp.base,
        assert(ramps.of(loop.steps[name])).base), true)
    end
  end
  body:sayOnce("if (!(%swide_some(<<%s>>))) break;", test and test .. " && " or "", live.c)
  return test and going or nil
end

---@param body kessrel.native.Body
---@param loop kessrel.native.Loop
---@param range kessrel.native.Range
local function printLoop(body, loop, range)
  local starts, carried, heads = {}, {}, {}
  for _, name in ipairs(loop.written) do
    local start = loop.needed[name] and body:read(name)
    local ramp = loop.steps[name] and start.uniform and ramps.of(start)
    starts[name] = start
    carried[name] = body:value(Body.typeOf(name), start and start.c or "{0}", ramp and true)
    carried[name].ramp = ramp and ramps.new(body, ramp.base, 0, "true")
  end

  body:open()
  for _, name in ipairs(loop.written) do
    local variable = carried[name]
    if loop.needed[name] then
      heads[name] = body:value(Body.typeOf(name), variable.c, variable.uniform)
      heads[name].ramp = variable.ramp and ramps.new(body, variable.ramp.base, 0, "true")
      body:write(name, heads[name])
    end
  end
  range(body, loop.from + 1, loop.closing.pc)
  local kept = findKept(body, loop, heads, starts[loop.closing.names[1]])
  local emptied = closeTrip(body, loop, heads, carried)
  body:place("for (;;) {", body:close(), "}", true)

  for _, name in ipairs(loop.written) do
    local aside, type, after = kept[name], Body.typeOf(name), carried[name].c
    if aside then
      after = ("wide_%s(%s, %s, %s)"):format(type == "wide_mask" and "PICK" or "SELECT", aside.left,
        carried[aside.from].c, starts[name].c)
    end
    body:write(name, name == emptied and masks.NONE or body:value(type, after))
  end
end

--- The registers that are likely to start a loop the same on every lane, and would make it much
--- cheaper: a counter that it gathers through, as over the members of a pack, and its limit.
---@param body kessrel.native.Body
---@param loop kessrel.native.Loop
---@return string[]
local function likelyShared(body, loop)
  local names, counted, counter, limit = {}, {}, nil, nil
  for name in pairs(loop.steps) do counted[name] = not body:peek(name).uniform and name or nil end
  for pc = loop.from + 1, loop.inner and loop.closing.pc or 0 do
    local at = body.program.code[pc]
    local first, second = counted[at.names[2] or false], counted[at.names[3] or false]
    if at.op == "GATHER" then counter = counter or second end
    if at.op == "ILT" and counter and at.names[2] == counter then limit = at.names[3] end
    for _, name in ipairs(at.writes) do
      if not loop.steps[name] then counted[name] = LINEAR[at.op] and (first or second) end
    end
  end
  names[1] = counter
  for _, name in ipairs(loop.written) do
    if name == limit then return names end
  end
  names[2] = limit
  return names
end

--- One lane of each of those registers, and the lanes that have the same in all of them.
---@param body kessrel.native.Body
---@param names string[]
---@param isLast boolean the last lane of the last vector, and not the first of the first
---@return table<string, string>, kessrel.native.Value
local function sample(body, names, isLast)
  local bases, same = {}, masks.ALL
  for _, name in ipairs(names) do
    local value = body:read(name)
    bases[name] = body:declare("uint64_t", value.c .. "[0]", true)
    if isLast then body:assign(bases[name], value.c .. "[WIDTH - 1]") end
    local like = body:let("wide_mask", "wide_IEQ(%s, wide_u(%s))", value.c, bases[name])
    same = masks.BOTH(body, same, like)
  end
  return bases, same
end

--- Prints the loop for when those registers are the same on every lane.
---@param body kessrel.native.Body
---@param loop kessrel.native.Loop
---@param range kessrel.native.Range
---@param names string[]
---@param bases table<string, string>
local function printShared(body, loop, range, names, bases)
  for _, name in ipairs(names) do
    local value = body:value("wu", ("wide_u(%s)"):format(bases[name]), true)
    value.ramp = { base = bases[name], slope = 0, holds = "true" }
    body:write(name, value)
  end
  printLoop(body, loop, range)
end

--- Prints the loop twice: for when those registers are the same on every lane, and for when not.
--- Where one pack ends and the next begins, a loop that only computes takes the two in turn.
---@param body kessrel.native.Body
---@param loop kessrel.native.Loop
---@param range kessrel.native.Range
---@param names string[]
local function printBoth(body, loop, range, names)
  local going, results = loop.closing.names[1], {}
  local inTurn = body.mayLeave and not loop.walks and loop.needed[going]
  local bases, same = sample(body, names, false)
  local others = masks.EXCEPT(body, masks.ALL, same)
  local lasts, differ = nil, others
  if inTurn then
    lasts, same = sample(body, names, true)
    differ = masks.EXCEPT(body, others, same)
  end
  for _, name in ipairs(loop.written) do results[name] = body:value(Body.typeOf(name), "{0}") end

  local part = lasts and body:value("wide_mask", "~" .. others.c)
  local again = lasts and body:declare("bool", ("wide_some(<<%s>>)"):format(others.c), true)
  body:open()
  if part then body:write(going, masks.BOTH(body, body:read(going), part)) end
  printShared(body, loop, range, names, bases)
  for _, name in ipairs(loop.written) do
    local result, value = results[name].c, body:read(name).c
    local choose = Body.typeOf(name) == "wu" and "SELECT" or "PICK"
    body:assign(result, part and ("wide_%s(%s, %s, %s)"):format(choose, part.c, value, result)
      or value)
  end
  if lasts and part then
    body:sayOnce("if (!%s) break;", again)
    body:sayOnce("%s = false;", again)
    body:assign(part.c, others.c)
    for _, name in ipairs(names) do body:assign(bases[name], lasts[name], true) end
  end
  local opening = ("if (!wide_some(<<%s>>)) {"):format(differ.c)
  body:place(opening .. (lasts and " for (;;) {" or ""), body:close(), lasts and "}}" or "}", true)

  body:open()
  printLoop(body, loop, range)
  for _, name in ipairs(loop.written) do body:assign(results[name].c, body:read(name).c) end
  body:place("else {", body:close(), "}", true)
  for _, name in ipairs(loop.written) do body:write(name, results[name]) end
end

---@param body kessrel.native.Body
---@param at kessrel.native.Instruction its LOOP
---@param range kessrel.native.Range
function loops.print(body, at, range)
  local loop = survey(body, at)
  if loop.stores then body.mayLeave = false end
  if loop.faults and not body.mayLeave then
    loop.written[#loop.written + 1], loop.needed.alive = "alive", true
  end
  for pc = at.pc + 1, loop.stores and 0 or at.finish do
    memory.hoist(body, body.program.code[pc])
  end
  local names = likelyShared(body, loop)
  if names[1] then printBoth(body, loop, range, names) else printLoop(body, loop, range) end
end

return loops
