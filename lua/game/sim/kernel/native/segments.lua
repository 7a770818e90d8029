-- Divides a program's body into the ranges that become C functions. What lies between them stays
-- with the lanes, which run it for a whole block: effects, and calls of the C library.

local listing = require("game.sim.kernel.native.listing")

local segments = {}

-- A C compiler's time grows faster than the length of a function.
local LONGEST = 800

---@class kessrel.native.Segment
---@field from integer
---@field to integer the first instruction after it
---@field whole? boolean it is all of the body
---@field results string[] the registers that it writes for later instructions

--- The end of what starts at `from`: of one instruction, or of a loop or a skip with all that it
--- holds. Nothing if a segment cannot hold that.
---@param program kessrel.native.Listing
---@param from integer
---@param canPrint fun(at: kessrel.native.Instruction): boolean
---@param landings table<integer, true> where the lanes jump to
---@return integer?
local function endOf(program, from, canPrint, landings)
  local pc, to, walking, unmet = from, from + 1, {}, 0
  -- A walk over a grid is for one vector or for one block, so it starts where it is followed.
  while pc < to or unmet > 0 do
    local at = program.code[pc]
    local walk = at.kinds:find("u") and at.operand[at.kinds:find("u")]
    if walk and at.op == "SEEK" then
      walking[walk], unmet = "due", unmet + (walking[walk] == "due" and 0 or 1)
    elseif walk then
      if not walking[walk] then return nil end
      walking[walk], unmet = "met", unmet - (walking[walk] == "due" and 1 or 0)
    end
    if not canPrint(at) or to - from > LONGEST or pc > from and landings[pc] then return nil end
    if at.target and at.target <= from then return nil end
    pc, to = pc + 1, math.max(to, pc + 1, at.target or 0, (at.finish or 0) + 1)
  end
  return to
end

--- Logic on masks is quicker on a block's bits.
---@param program kessrel.native.Listing
---@param segment kessrel.native.Segment
---@return boolean
local function isWorthwhile(program, segment)
  for pc = segment.from, segment.to - 1 do
    if program.code[pc].kinds:find("[Vv]") then return true end
  end
  return false
end

--- Goes backward through the body with the registers that are still to be read.
---@param program kessrel.native.Listing
---@param found kessrel.native.Segment[]
local function findResults(program, found)
  local code, live, masks, ending, inside, landed = program.code, {}, {}, {}, {}, {}
  for _, segment in ipairs(found) do
    ending[segment.to] = segment
    for pc = segment.from, segment.to - 1 do inside[pc] = true end
  end
  for pc = program.header.body, program.header.fallback - 1 do
    if code[pc].op == "SKIP" and not inside[pc] then landed[code[pc].target] = {} end
  end
  local function set(name, isLive)
    live[name] = isLive
    if name:find("^m") then masks[name] = isLive end
  end

  for pc = program.header.fallback - 1, program.header.body, -1 do
    local at = code[pc]
    if at.target and at.target <= pc then
      for name in pairs(select(2, listing.usage(program, at.target, pc))) do set(name, true) end
    elseif at.target and not inside[pc] then
      -- Lanes that are skipped may hold anything afterwards, but a mask keeps what it had.
      for name in pairs(landed[at.target]) do set(name, true) end
    end
    for _, name in ipairs(at.writes) do set(name, nil) end
    for _, name in ipairs(at.reads) do set(name, true) end
    for name in pairs(landed[pc] and masks or {}) do landed[pc][name] = true end
    local segment = ending[pc]
    for _, name in ipairs(segment and listing.usage(program, segment.from, pc - 1) or {}) do
      if live[name] then table.insert(segment.results, name) end
    end
  end
end

--- Whether a lane might be deferred after a store, when it is too late to leave it to the lanes.
---@param program kessrel.native.Listing
---@return boolean
local function defersLate(program)
  local safeUntil, loopFrom, loopTo = math.huge, 0, -1
  for pc = program.header.body, program.header.fallback - 1 do
    local at = program.code[pc]
    if at.finish and pc > loopTo then loopFrom, loopTo = pc, at.finish end
    if at.kinds:find("w") then safeUntil = math.min(safeUntil, pc < loopTo and loopFrom or pc) end
  end
  for pc = math.min(safeUntil, program.header.fallback), program.header.fallback - 1 do
    if program.code[pc].op == "NARROW" then return true end
  end
  return false
end

---@param program kessrel.native.Listing
---@param canPrint fun(at: kessrel.native.Instruction): boolean
---@return kessrel.native.Segment[]
function segments.of(program, canPrint)
  local all, landings, open = {}, {}, nil
  local pc, last = program.header.body, program.header.fallback - 1
  while pc < last do
    local to = endOf(program, pc, canPrint, landings)
    if open and (not to or landings[pc] or to - open.from > LONGEST) then open = nil end
    if to then
      if not open then
        open = { from = pc, results = {} }
        all[#all + 1] = open
      end
      open.to = to
    elseif program.code[pc].target then
      landings[program.code[pc].target] = true
    end
    pc = to or pc + 1
  end

  local found = {}
  for _, segment in ipairs(all) do
    if isWorthwhile(program, segment) then found[#found + 1] = segment end
  end
  findResults(program, found)
  if found[1] and found[1].from == program.header.body and found[1].to == last then
    found[1].whole = not defersLate(program)
  end
  return found
end

return segments
