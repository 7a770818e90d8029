-- Integers that run evenly across the lanes: a row of a map, or the members of a pack, which share
-- an index. A gather through one is a single load. Whether `i % 128` or `i // 40` runs so is only
-- likely, so it is tested where it is computed, and sums of it are then followed in scalars.

local Body = require("game.sim.kernel.native.body")

local ramps = {}

local STEEPEST = 1 << 16

local SAME = {
  AND = true, IMOD = true, FMOD = true, IMIN = true, IMAX = true, FMIN = true, FMAX = true,
  TOFLOAT = true, TOINT = true, NARROW = true, TOINDEX = true, TOOFFSET = true, FLOOR = true,
  FADD = true, FSUB = true, TRUNC = true,
}
local SLOWER = { IDIV = true, SAR = true, SHR = true, FDIV = true, FMUL = true }

---@param value kessrel.native.Value
---@return number?
local function slopeOf(value) return value.uniform and 0 or value.slope end

--- Guesses the slope of an operation that is no sum or product of integers.
---@param op string
---@param values kessrel.native.Value[] its lane operands
---@return number?
local function guess(op, values)
  local varying
  for _, value in ipairs(values) do
    if not slopeOf(value) or varying and slopeOf(value) ~= 0 then return nil end
    if slopeOf(value) ~= 0 then varying = value end
  end
  if not varying or SLOWER[op] then return 0 end
  return SAME[op] and varying.slope or nil
end

---@param value kessrel.native.Value
---@return kessrel.native.Ramp?
function ramps.of(value)
  if value.ramp or not value.uniform then return value.ramp end
  local base = value.constant and Body.integer(value.constant --[[@as integer]]) or value.c .. "[0]"
  return value.steady and { base = base, slope = 0, holds = "true" } or nil
end

--- Its scalars stand at the top of the function, so they outlive the block that sets them.
---@param body kessrel.native.Body
---@param base string
---@param slope integer
---@param holds string
---@return kessrel.native.Ramp
function ramps.new(body, base, slope, holds)
  local ramp = { base = body:declare("uint64_t", "0", true, body.entry), slope = slope }
  body:assign(ramp.base, base, true)
  ramp.holds = holds:find("^%w+$") and holds or body:declare("bool", "false", true, body.entry)
  if ramp.holds ~= holds then body:assign(ramp.holds, holds, true) end
  return ramp
end

--- Tests whether a value has that slope.
---@param body kessrel.native.Body
---@param value kessrel.native.Value
---@param slope integer
---@return kessrel.native.Ramp
function ramps.test(body, value, slope)
  if value.uniform then return ramps.new(body, value.c .. "[0]", slope, "true") end
  local base = body:declare("uint64_t", value.c .. "[0]", true)
  local off = body:let("wide_mask", "wide_off_ramp(%s, %s, %d, i - group)", value.c, base, slope)
  return ramps.new(body, base, slope, ("!wide_some(<<%s>>)"):format(off.c))
end

--- The scalar form of a sum or a product, and its slope.
---@param op string
---@param a kessrel.native.Ramp
---@param b kessrel.native.Ramp?
---@param factor integer? the second operand, if it is known
---@return string?, integer?
local function linear(op, a, b, factor)
  if op == "SHL" and factor then return ("%s << %d"):format(a.base, factor), a.slope << factor end
  if not b then return nil end
  if op == "IADD" then return ("%s + %s"):format(a.base, b.base), a.slope + b.slope end
  if op == "ISUB" then return ("%s - %s"):format(a.base, b.base), a.slope - b.slope end
  if op:find("^IMUL") and b.slope == 0 and (factor or a.slope == 0) then
    return ("%s * %s"):format(a.base, b.base), a.slope * (factor or 0)
  end
  return nil
end

--- Notes what is known or likely of an instruction's result.
---@param body kessrel.native.Body
---@param at kessrel.native.Instruction
---@param values kessrel.native.Value[] its lane operands
---@param result kessrel.native.Value
function ramps.follow(body, at, values, result)
  if result.ramp or result.steady or not values[1] then return end
  local a, b = ramps.of(values[1]), values[2] and ramps.of(values[2])
  local factor = at.op == "SHL" and at.operand[3] or values[2] and values[2].constant
  local base, slope
  if a then base, slope = linear(at.op, a, b, factor --[[@as integer?]]) end
  if a and base and slope and slope > -STEEPEST and slope < STEEPEST then
    local also = b and b.holds or "true"
    local holds = (also == "true" or also == a.holds) and a.holds
      or a.holds == "true" and also or ("%s & %s"):format(a.holds, also)
    result.ramp, result.slope = ramps.new(body, base, slope, holds), slope
    return
  end
  result.slope = guess(at.op, values)
  if result.slope then result.ramp = ramps.test(body, result, result.slope --[[@as integer]]) end
end

return ramps
