-- Lists how two saves of one state differ, by unit and field, element or key.

local Comparison = require("game.sim.state.comparison")
local K = require("game.shared")
local compareWorlds = require("game.sim.state.worlds")
local parts = require("game.sim.state.parts")

--- docs/units.md has the format. Both tables have the same castes.
---@param c kessrel.Comparison
---@param ours kessrel.Body
---@param theirs kessrel.Body
local function compareUnits(c, ours, theirs)
  local castes, FIELDS = ("<i4"):unpack(c.ours, ours.at + 8), #K.UNIT_FIELDS
  local offset, first = 12 + 12 * castes, 0
  for caste = 1, castes do
    local blocks, size = ("<i4i4"):unpack(c.ours, ours.at + 12 * caste + 4)
    local bytes = (blocks + 63) // 64 * 8
    for index, a, b in c:differing(ours.at + offset, theirs.at + offset, bytes, "u8") do
      for bit = 0, 7 do
        if (a ~ b) >> bit & 1 == 1 then
          c:note("taken", first + (index * 8 + bit) * size, a >> bit & 1 == 1, b >> bit & 1 == 1)
        end
      end
    end
    offset, first = offset + bytes, first + blocks * size
  end
  for index, a, b in c:differing(ours.at + offset, theirs.at + offset, first * FIELDS, "f32") do
    c:note(K.UNIT_FIELDS[index % FIELDS + 1], index // FIELDS, a, b)
  end
end

--- As a save tells them apart: 1 is not 1.0, 0.0 is not -0.0, and there is one NaN.
---@param a any
---@param b any
---@return boolean
local function sameValue(a, b)
  if math.type(a) ~= math.type(b) then return false end
  return a == b and (a ~= 0 or 1 / a == 1 / b) or a ~= a and b ~= b
end

---@param c kessrel.Comparison
---@param ours table
---@param theirs table
---@param path? string
local function compareTables(c, ours, theirs, path)
  local unlike = {}
  for _, side in ipairs({ ours, theirs }) do
    for key in next, side do unlike[key] = not sameValue(ours[key], theirs[key]) or nil end
  end
  for _, key in ipairs(parts.sortedKeys(unlike)) do
    if c:full() then return end
    local a, b, field = ours[key], theirs[key], parts.join(path, key)
    if type(a) == "table" and type(b) == "table" then
      compareTables(c, a, b, field)
    else
      c:note(field, nil, a, b)
    end
  end
end

---@param leaves kessrel.Leaf[]
---@param ourText string
---@param ourBodies kessrel.Body[]
---@param theirText string
---@param theirBodies kessrel.Body[]
---@param limit number
---@return kessrel.Difference[]
return function(leaves, ourText, ourBodies, theirText, theirBodies, limit)
  local c =
    setmetatable({ ours = ourText, theirs = theirText, limit = limit, found = {} }, Comparison)
  for index, leaf in ipairs(leaves) do
    local ours, theirs = ourBodies[index], theirBodies[index]
    c.leaf = leaf
    if not (c:full() or ours.size == theirs.size and c:same(ours.at, theirs.at, ours.size)) then
      if leaf.kind == "unit table" then
        compareUnits(c, ours, theirs)
      elseif leaf.kind == "world" then
        compareWorlds(c, ours, theirs)
      elseif leaf.kind == "table" then
        compareTables(c, ours.data, theirs.data)
      else
        c:arrays(nil, ours, theirs, leaf.element or "u8")
      end
    end
  end
  return c.found
end
