-- Prints GATHER. Unless the run also writes that memory, lanes that are masked off may read any of
-- its elements, so that gathers with one index share a check and their addresses.

local Body = require("game.sim.kernel.native.body")
local masks = require("game.sim.kernel.native.masks")
local memory = require("game.sim.kernel.native.memory")
local ramps = require("game.sim.kernel.native.ramps")

local gathers = {}

-- Indices that differ by a constant below this, as the corners of a map's cell do, go together.
local NEAR = 1 << 16

---@param body kessrel.native.Body
---@param p kessrel.native.Port
---@return string
local function dataOf(body, p)
  return body:once("const unsigned char *", "wide_elements(%s)", p.first)
end

---@param p kessrel.native.Port
---@param data string
---@param places string
---@return string
local function reading(p, data, places)
  return ("wide_gather_%s(%s, %s, %s)"):format(memory.suffixOf(p.access.type), data, p.stride,
    places)
end

--- Gives the expression that reads any elements, after a check of the live lanes' bounds.
---@param body kessrel.native.Body
---@param p kessrel.native.Port
---@param live kessrel.native.Value
---@param indices kessrel.native.Value
---@param outside string the statement for lanes that are out of bounds
---@return string
local function anywhere(body, p, live, indices, outside)
  local inside = body:let("wide_mask", "wide_under(%s, %s)", indices.c, p.count)
  local known, key = body.scope.known, "checked " .. inside.c
  if not (known[key] and masks.implies(live, known[key])) then
    known[key] = live
    body:say("if (UNLIKELY(wide_some_except(%s, %s))) { %s }", live.c, inside.c, outside)
  end
  local places = body:let("wide_places", "wide_place(%s, %s)", indices.c, inside.c)
  return reading(p, dataOf(body, p), places.c)
end

--- For an index that runs evenly across the vectors: a test, and what reads the elements then.
---@param body kessrel.native.Body
---@param p kessrel.native.Port
---@param ramp kessrel.native.Ramp
---@return string, string
local function along(body, p, ramp)
  local fits = body:letOnce("bool", "%s & wide_fits(%s, %d, LANES, %s)", ramp.holds, ramp.base,
    ramp.slope, p.count)
  local address = ("%s + ((int64_t)%s + (i - group) * %d) * %s"):format(dataOf(body, p), ramp.base,
    ramp.slope, p.stride)
  return fits, memory.reading(p.access.type, address, ("%d * %s"):format(ramp.slope, p.stride))
end

--- Likewise for an index that is a little past one that has been gathered through. The addresses
--- of that one serve, where it is far enough from the end for the furthest of its followers.
---@param body kessrel.native.Body
---@param p kessrel.native.Port
---@param live kessrel.native.Value
---@param root kessrel.native.Value
---@param offset integer
---@return string?, string?
local function beside(body, p, live, root, offset)
  local known = body.scope.known
  local inside = known[("wide_under(%s, %s)"):format(root.c, p.count)]
  local places = inside and known[("wide_place(%s, %s)"):format(root.c, inside.c)]
  if not places then return nil end
  if not places.reach then
    -- The line is finished once all the followers are known.
    places.reach, places.room = 0, body:declare("uint64_t", nil, true, body.setup)
    places.line = body.setup[#body.setup]
  end
  places.reach = math.max(places.reach, offset)
  places.line.text = ("uint64_t %s = wide_room(%s, %d);"):format(places.room, p.count, places.reach)
  local roomy = body:let("wide_mask", "wide_under(%s, %s)", root.c, places.room)
  local cramped = body:let("wide_mask", "(%s | %s) & ~%s", live.c, inside.c, roomy.c)
  local fits = body:letOnce("bool", "(%s > 0) & !wide_some(<<%s>>)", places.room, cramped.c)
  return fits, reading(p, ("%s + %d * %s"):format(dataOf(body, p), offset, p.stride), places.c)
end

--- Where every lane has the same index, so has the result.
---@param body kessrel.native.Body
---@param p kessrel.native.Port
---@param base string
---@param outside string
---@param live kessrel.native.Value
---@return kessrel.native.Value
local function shared(body, p, base, outside, live)
  local known, key = body.scope.known, ("checked %s < %s"):format(base, p.count)
  if not (known[key] and masks.implies(live, known[key])) then
    known[key] = live
    body:say("if (UNLIKELY(%s >= %s) && wide_some(%s)) { %s }", base, p.count, live.c, outside)
  end
  local type = p.access.type
  local place = body:letOnce("uint64_t", "%s < %s ? %s : 0", base, p.count, base)
  local address = ("%s + %s * %s"):format(dataOf(body, p), place, p.stride)
  return memory.valueOf(body, memory.reading(type, address, "0"), type, true)
end

---@param body kessrel.native.Body
---@param at kessrel.native.Instruction
---@param p kessrel.native.Port
---@param live kessrel.native.Value
---@param indices kessrel.native.Value
---@return kessrel.native.Value
local function freely(body, at, p, live, indices)
  local type, ramp, sum = p.access.type, ramps.of(indices), indices.sum
  local outside = body.mayLeave and "LEAVE;" or memory.apart(body, at, p, live, indices.c,
    indices.c)
  if ramp and indices.uniform then return shared(body, p, ramp.base, outside, live) end
  local test, quickly
  if ramp then
    test, quickly = along(body, p, ramp)
  elseif sum and sum.offset > 0 and sum.offset < NEAR then
    test, quickly = beside(body, p, live, sum.root, sum.offset)
  end
  if not test then return memory.valueOf(body, anywhere(body, p, live, indices, outside), type) end

  local read = body:declare(memory.holderOf(type), nil)
  body:open()
  body:assign(read, quickly --[[@as string]])
  body:place(("if (LIKELY(%s)) {"):format(test), body:close(), "}", true)
  body:open()
  body:assign(read, anywhere(body, p, live, indices, outside))
  body:place("else {", body:close(), "}", true)
  local value = memory.valueOf(body, read, type)
  if ramp and ramp.slope == 0 then value.slope, value.ramp = 0, ramps.test(body, value, 0) end
  return value
end

---@type kessrel.native.Printer
function gathers.print(body, at)
  local p, indices = memory.portOf(body, at.operand[2]), body:read(at.names[3])
  local live = body:live(at.names[4])
  if p.policed == "false" and not p.enabled then
    return body:write(at.names[1], freely(body, at, p, live, indices))
  end
  local value = body:value(Body.typeOf(at.names[1]), "{0}")
  local slow = memory.apart(body, at, p, live, indices.c, value.c, value.c)
  local inside = body:let("wide_mask", "wide_under(%s, %s)", indices.c, p.count)
  local test = ("!%s && %s!wide_some_except(%s, %s)"):format(p.policed,
    p.enabled and p.enabled .. " && " or "", live.c, inside.c)
  body:open()
  body.scope.known["checked " .. inside.c] = live
  body:assign(value.c, memory.valueOf(body, anywhere(body, p, live, indices, ""), p.access.type).c)
  body:place(("if (LIKELY(%s)) {"):format(test), body:close(), ("} else { %s }"):format(slow))
  body:write(at.names[1], value)
end

return gathers
