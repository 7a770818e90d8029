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
