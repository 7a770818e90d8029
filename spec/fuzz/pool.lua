-- What the calls of a round have returned, by kind, and how to write a value in the trace.
local surface = require("spec.fuzz.surface")

local pool = {}

local KEPT = 4 -- of each kind; the rest go to the collector
local byKind, kinds, names, serial

function pool.clear()
  byKind, kinds, names, serial = {}, {}, setmetatable({}, { __mode = "k" }), 0
end

function pool.put(kind, value)
  if not byKind[kind] then byKind[kind], kinds[#kinds + 1] = {}, kind end
  local list = byKind[kind]
  list[#list < KEPT and #list + 1 or math.random(KEPT)] = value
  list.newest = value
end

-- Half of the time it is the newest, so that calls build on each other.
function pool.pick(kind)
  local list = byKind[kind or kinds[math.random(math.max(#kinds, 1))]]
  return list and (math.random(2) == 1 and list.newest or list[math.random(#list)])
end

function pool.label(value, label) names[value] = label end

function pool.describe(value, depth)
  local lua = type(value)
  if lua == "string" then
    local quoted = ("%q"):format(value:sub(1, 40)):gsub("\\\n", "\\n")
    return #value > 40 and ("%s..[%d bytes]"):format(quoted, #value) or quoted
  elseif lua == "number" then
    return math.type(value) == "integer" and tostring(value) or ("%#.17g"):format(value)
  elseif lua == "nil" or lua == "boolean" then
    return tostring(value)
  elseif names[value] then
    return names[value]
  end
  local kind = surface.kind(value)
  if lua == "table" and not kind and (depth or 0) < 4 then
    local parts = {}
    for key, field in next, value do
      if #parts == 12 then return "{" .. table.concat(parts, ", ") .. ", ...}" end
      parts[#parts + 1] = ("[%s] = %s"):format(pool.describe(key, 4),
        pool.describe(field, (depth or 0) + 1))
    end
    return "{" .. table.concat(parts, ", ") .. "}"
  end
  serial = serial + 1
  local name = (kind or lua) .. serial
  names[value] = name
  return name
end

function pool.describeAll(values, first)
  local parts = {}
  for index = first, values.n do parts[#parts + 1] = pool.describe(values[index]) end
  return table.concat(parts, ", ")
end

return pool
