-- What a baked program may take for granted of its memory: the facts of a run that are the same on
-- every machine, in the form of csrc/vm/baked.h's ks_baked_access. The library checks them before
-- it runs the code.

local native = require("game.sim.core").native

local granted = {}

---@class kessrel.native.Granted
---@field stride integer
---@field offset integer
---@field record integer
---@field peer integer
---@field free boolean

-- Records are looked for among no more accesses than this, as every pair is compared.
local MOST_ACCESSES = 128

--- The accesses that touch the same memory as the first of them, if they are all words of one
--- record.
---@param ports table[]
---@param first integer
---@return table<integer, integer>? their offsets from it
local function recordAt(ports, first)
  local leader, offsets, low, high = ports[first], {}, 0, 0
  local step, from, to = leader.scale * leader.stride, leader.data, leader.data + leader.extent
  for number, port in ipairs(ports) do
    if port.enabled and port.data < to and port.data + port.extent > from then
      local offset = port.data + port.low * port.stride - leader.data - leader.low * leader.stride
      if not (port.fixed and (port.reads or port.writes)) or number < first or port.size ~= 4
        or port.scale * port.stride ~= step or offset % 4 ~= 0 or math.ult(2 * step,
          offset + step) then
        return nil
      end
      offsets[number], low, high = offset, math.min(low, offset), math.max(high, offset)
    end
  end
  return high + 4 - low <= step and offsets or nil
end

--- From a program's last run. Nothing if it has had none.
---@param program userdata
---@return kessrel.native.Granted[]?
function granted.of(program)
  local ports, facts, byCount = native.ports(program), {}, {}
  if not ports or #ports == 0 then return nil end
  for number, port in ipairs(ports) do
    local fact = { stride = port.stride, offset = 0, record = 0, peer = 0, free = false }
    if not port.fixed and port.reads then
      fact.free = not port.policed
      if not port.grows then
        fact.peer = byCount[port.count] or 0
        byCount[port.count] = byCount[port.count] or number
      end
    end
    facts[number] = fact
  end
  for first = 1, #ports <= MOST_ACCESSES and #ports or 0 do
    for number, offset in pairs(ports[first].enabled and recordAt(ports, first) or {}) do
      facts[number].record, facts[number].offset = first, offset
    end
  end
  return facts
end

--- As the elements of a C array.
---@param facts kessrel.native.Granted[]?
---@return string
function granted.spell(facts)
  local parts = {}
  for number, fact in ipairs(facts or {}) do
    parts[number] = ("{%d, %d, %d, %d, %s}"):format(fact.stride, fact.offset, fact.record,
      fact.peer,
      fact.free)
  end
  return table.concat(parts, ", ")
end

return granted
