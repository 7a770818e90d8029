-- What the front end needs to know of a function before it starts: where its loops end, which
-- registers are still needed at each statement, and which captured variables can change.

local flow = {}

--- A set is an integer, so it has no room for the registers from 64: those count as needed.
---@param live integer
---@param register integer
---@return boolean
function flow.needs(live, register) return register >= 64 or live >> register & 1 == 1 end

--- The set of `count` registers from `first`; of all from `first`, if `count` is negative.
---@param first integer
---@param count integer
---@return integer
local function span(first, count) return (count < 0 and -1 or ~(-1 << count)) << first end

--- The registers that a statement reads, and those that it leaves with no old value.
---@param at kessrel.Statement
---@return integer, integer
local function effect(at)
  local reads = at.count and span(at.first, at.count) or 0
  for place = 1, #at do
    if math.type(at[place]) then reads = reads | 1 << at[place] end
  end
  if at.proto then
    for _, capture in ipairs(at.proto.captures) do
      if capture.register and capture.register ~= at.to then
        reads = reads | 1 << capture.register
      end
    end
  end
  return reads, at.base and span(at.base, -1) or at.to and span(at.to, at.results or 1) or 0
end

--- The statements that can follow. What the first sets, the second does not see.
---@param at kessrel.Statement
---@param pc integer
---@return integer?, integer?
local function successors(at, pc)
  if at.op == "return" then return nil end
  if at.last then return pc + 1, at.target end
  return at.target or pc + 1, at.otherwise
end

---@param code kessrel.Statement[]
---@return integer[]
local function liveness(code)
  local live, reads, writes, loops = {}, {}, {}, false
  for pc, at in ipairs(code) do
    live[pc], reads[pc], writes[pc] = 0, effect(at)
    loops = loops or at.target ~= nil and at.target <= pc
  end
  repeat
    local changed = false
    for pc = #code, 1, -1 do
      local at = code[pc]
      local first, second = successors(at, pc)
      local kept = at.base and ~writes[pc] or -1
      local before = (live[first] or 0) & ~writes[pc] | (live[second] or 0) & kept | reads[pc]
      if before ~= live[pc] then live[pc], changed = before, true end
    end
  until not (changed and loops)
  return live
end

--- A loop ends at its last jump back. If that is inside another loop, as `goto retry` can be, it
--- ends with that one.
---@param code kessrel.Statement[]
---@return table<integer, integer>
local function loopEnds(code)
  local ends, later = {}, {}
  for pc = #code, 1, -1 do
    local at = code[pc]
    if at.target and at.target <= pc and at.op ~= "repeat" then
      ends[at.target] = ends[at.target] or pc
    end
    local last = math.max(ends[pc] or 0, at.again or 0)
    if last > 0 then
      while later[1] and later[#later].first <= last do
        last = math.max(last, table.remove(later).last)
      end
      later[#later + 1], ends[pc] = { first = pc, last = last }, ends[pc] and last
    end
  end
  return ends
end

--- The upvalues that a function assigns, itself or through a function inside it; and its registers
--- that such a function assigns.
---@param proto kessrel.Proto
---@param known table<kessrel.Proto, table<integer, true>> the latter, by function
---@return table<integer, true>
local function assignments(proto, known)
  local upvalues, registers = {}, {}
  for _, at in ipairs(proto.code) do
    if at.op == "setUpvalue" then upvalues[at[1].upvalue] = true end
  end
  for _, child in ipairs(proto.children) do
    for place in pairs(assignments(child, known)) do
      local capture = child.captures[place]
      if capture.register then registers[capture.register] = true end
      if capture.upvalue then upvalues[capture.upvalue] = true end
    end
  end
  known[proto] = registers
  return upvalues
end

--- For each statement, the registers below 64 that can be set later in their scope.
---@param code kessrel.Statement[]
---@return integer[]
local function laterWrites(code)
  local later = {}
  repeat
    local changed = false
    for pc = #code, 1, -1 do
      local at = code[pc]
      local first, second = successors(at, pc)
      local set = (later[first] or 0) | (later[second] or 0)
        | (at.to and span(at.to, at.results or 1) or 0)
      if at.op == "close" then set = set & ~span(at.first, -1) end
      if set ~= later[pc] then later[pc], changed = set, true end
    end
  until not changed
  return later
end

--- Decides how each function that `proto` makes holds what it captures.
---@param proto kessrel.Proto
---@param assigned table<integer, true>
local function placeCaptures(proto, assigned)
  local later = laterWrites(proto.code)
  for pc, at in ipairs(proto.code) do
    for _, capture in ipairs(at.proto and at.proto.captures or {}) do
      local register = capture.register
      if not register then
        local above = proto.captures[capture.upvalue]
        capture.outer, capture.boxed = above.outer, above.boxed
      elseif assigned[register] or flow.needs(later[pc + 1], register) then
        capture.boxed = true
        if not proto.boxes[register] then
          proto.boxes[register], proto.registers = proto.registers, proto.registers + 1
        end
      else
        capture.itself = register == at.to
      end
    end
  end
end

--- Fills in the rest of a function that has just been read, and of those inside it.
---@param outermost kessrel.Proto
---@param info debuginfo
function flow.analyse(outermost, info)
  local assigned, all = {}, { outermost }
  if outermost.children[1] then assignments(outermost, assigned) end
  for place in ipairs(outermost.captures) do outermost.captures[place] = { outer = place } end
  for _, proto in ipairs(all) do
    proto.file, proto.source, proto.boxes = info.short_src, info.source, {}
    proto.live, proto.loopEnd = liveness(proto.code), loopEnds(proto.code)
    local firstBox = proto.registers
    if proto.children[1] then placeCaptures(proto, assigned[proto]) end
    for pc = 1, firstBox < proto.registers and #proto.code or 0 do
      proto.live[pc] = proto.live[pc] | span(firstBox, -1)
    end
    table.move(proto.children, 1, #proto.children, #all + 1, all)
  end
end

return flow
