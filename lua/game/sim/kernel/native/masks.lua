-- What is known of how masks lie in one another, and the logic that this makes needless.

local masks = {}

---@type kessrel.native.Value
masks.ALL = { c = "EVERY_LANE", constant = true, steady = true, uniform = true }
---@type kessrel.native.Value
masks.NONE = { c = "NO_LANE", constant = false, steady = true, uniform = true }

-- No search looks at more masks than this.
local PATIENCE = 64

--- A mask, and those that are known to have all of its lanes.
---@param mask kessrel.native.Value
---@return kessrel.native.Value[], table<kessrel.native.Value, true>
local function around(mask)
  local list, seen = { mask }, { [mask] = true }
  for _, each in ipairs(list) do
    for _, wider in ipairs(#list < PATIENCE and each.within or {}) do
      if not seen[wider] then seen[wider], list[#list + 1] = true, wider end
    end
  end
  return list, seen
end

--- Whether `mask` has no lane that `other` lacks.
---@param mask kessrel.native.Value
---@param other kessrel.native.Value
---@return boolean
function masks.implies(mask, other)
  return other == masks.ALL or mask == masks.NONE or select(2, around(mask))[other] or false
end

---@param a kessrel.native.Value
---@param b kessrel.native.Value
---@return boolean
local function leavesOut(a, b)
  local _, wider = around(b)
  for _, each in ipairs((around(a))) do
    if each.without and wider[each.without] then return true end
  end
  return false
end

--- Whether two masks have no lane in common.
---@param a kessrel.native.Value
---@param b kessrel.native.Value
---@return boolean
function masks.excludes(a, b)
  return a == masks.NONE or b == masks.NONE or leavesOut(a, b) or leavesOut(b, a)
end

---@param body kessrel.native.Body
---@param a kessrel.native.Value
---@param b kessrel.native.Value
---@return kessrel.native.Value
function masks.BOTH(body, a, b)
  if masks.implies(a, b) then return a end
  if masks.implies(b, a) then return b end
  local value = body:call("wide_mask", "wide_BOTH", a, b)
  value.within, value.both = { a, b }, { a, b }
  return value
end

---@param body kessrel.native.Body
---@param a kessrel.native.Value
---@param b kessrel.native.Value
---@return kessrel.native.Value
function masks.EXCEPT(body, a, b)
  if masks.implies(a, b) then return masks.NONE end
  if masks.excludes(a, b) then return a end
  local value = body:call("wide_mask", "wide_EXCEPT", a, b)
  value.within, value.without = { a }, b
  return value
end

---@param body kessrel.native.Body
---@param a kessrel.native.Value
---@param b kessrel.native.Value
---@return kessrel.native.Value
function masks.EITHER(body, a, b)
  if masks.implies(a, b) then return b end
  if masks.implies(b, a) then return a end
  local value, _, wider = body:call("wide_mask", "wide_EITHER", a, b), around(b)
  value.within = {}
  for _, each in ipairs((around(a))) do value.within[#value.within + 1] = wider[each] and each end
  return value
end

---@param body kessrel.native.Body
---@param when kessrel.native.Value
---@param yes kessrel.native.Value
---@param no kessrel.native.Value
---@return kessrel.native.Value
function masks.PICK(body, when, yes, no)
  if when.constant ~= nil then return when.constant and yes or no end
  if no == masks.NONE then return masks.BOTH(body, when, yes) end
  if yes == masks.NONE then return masks.EXCEPT(body, no, when) end
  if yes == masks.ALL then return masks.EITHER(body, when, no) end
  return body:call("wide_mask", "wide_PICK", when, yes, no)
end

return masks
