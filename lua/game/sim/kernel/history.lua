-- What a kernel remembers from one compile to the next, so that a value which is seen to change
-- becomes an input of the next program. It holds no table and no function of the user's.

local KINDS = require("game.sim.core").kernel.kinds

local NUMBERS = 1 << KINDS.INT | 1 << KINDS.FLOAT
local BOOLEANS = 1 << KINDS.YES | 1 << KINDS.NO

--- What the values in like places are allowed to be. `STATS[1].flies` and `STATS[2].flies` share
--- one, so that a table of many rows does not cost a compile for each.
---@class kessrel.Leeway
---@field kinds integer a bit for each kind that they have changed from or to
---@field width integer the bits of an integer
---@field changes integer the compiles at which it had to grow
---@field grownAt? integer the last of those
---@field isList? boolean they are arrays whose length changes
---@field used? integer the last compile that has relied on it
---@field known? table<any, integer> for a column: the strings and functions met, in order

--- Places that differ only in their keys.
---@class kessrel.Family
---@field leeways table<any, kessrel.Leeway> by the last key, or by `true` for any number
---@field below? kessrel.Family

--- One way to a value: an argument, an upvalue of a function, a field of a table.
---@class kessrel.Place
---@field leeway kessrel.Leeway
---@field family? kessrel.Family that of the places under it
---@field under? table<any, kessrel.Place>
---@field kind? integer what was there at the last compile
---@field detail? any its width, length, text or address
---@field pinned? number|boolean what was last compiled in
---@field unsteady? boolean that has changed

---@class kessrel.History
---@field roots table<any, kessrel.Place>
---@field compiles integer
---@field general boolean every number, boolean and length is taken to have changed
---@field freedom integer 2 lets lengths be inputs, 1 only numbers and booleans, and 0 nothing
---@field reason? string the first change that this compile has seen
local History = { NUMBERS = NUMBERS, BOOLEANS = BOOLEANS }
History.__index = History

---@param general? boolean
---@return kessrel.History
function History.new(general)
  return setmetatable({
    roots = setmetatable({}, { __mode = "k" }), compiles = 0, general = general or false,
    freedom = 2,
  }, History)
end

--- The bits that a program allows an integer to have. Two of 27 bits have a product that a double
--- holds, and two of 32 bits multiply in one instruction.
---@param n integer
---@return integer
function History.widthOf(n)
  if n >= -(1 << 26) and n < 1 << 26 then return 27 end
  return n >= -(1 << 31) and n < 1 << 31 and 32 or 64
end

local BY_TYPE = {
  integer = KINDS.INT, float = KINDS.FLOAT, ["nil"] = KINDS.NIL, table = KINDS.TABLE,
}

---@return integer
function History.kindOf(now)
  if type(now) == "boolean" then return now and KINDS.YES or KINDS.NO end
  return BY_TYPE[math.type(now) or type(now)] or KINDS.REF
end

local function newLeeway() return { kinds = 0, width = 27, changes = 0 } end

--- `isField` says that `key` is one of a table's, whose like places share their leeway.
---@param parent kessrel.Place?
---@param key any
---@param isField? boolean
---@return kessrel.Place
function History:place(parent, key, isField)
  local places = self.roots
  if parent then
    places = parent.under or setmetatable({}, getmetatable(self.roots))
    parent.under = places
  end
  if places[key] then return places[key] end
  if parent and isField then
    local family, name = parent.family or { leeways = {} }, type(key) ~= "string" or key
    parent.family, family.below = family, family.below or { leeways = {} }
    family.leeways[name] = family.leeways[name] or newLeeway()
    places[key] = { leeway = family.leeways[name], family = family.below }
  else
    places[key] = { leeway = newLeeway() }
  end
  return places[key]
end

--- Lets a leeway take more. At its second growth it takes every number, if it takes any.
---@param leeway kessrel.Leeway
---@param kinds integer
---@param width integer
---@return boolean grew
function History:widen(leeway, kinds, width)
  if kinds & BOOLEANS ~= 0 then kinds = kinds | BOOLEANS end
  if kinds & ~leeway.kinds == 0 and width <= leeway.width then return false end
  if leeway.grownAt ~= self.compiles then
    leeway.changes, leeway.grownAt = leeway.changes + 1, self.compiles
  end
  leeway.kinds, leeway.width = leeway.kinds | kinds, math.max(leeway.width, width)
  if leeway.changes > 1 and kinds & NUMBERS ~= 0 then
    leeway.kinds, leeway.width = leeway.kinds | NUMBERS, 64
  end
  return true
end

local WORDS = { "an integer", "a float", "true", "false", "nil", "an object", "a table" }

--- Notes what a place holds now. True if that widens a leeway which this compile has relied on.
---@param place kessrel.Place
---@param name string
---@param now any
---@param shape? integer a view's
---@return boolean
function History:see(place, name, now, shape)
  local kind, before, leeway = History.kindOf(now), place.kind, place.leeway
  local detail = kind == KINDS.INT and History.widthOf(now) or kind == KINDS.TABLE and rawlen(now)
    or kind == KINDS.REF and (shape or type(now) == "string" and now or ("%p"):format(now))
  local was, reason, grew = place.detail, nil, false
  place.kind, place.detail = kind, detail
  if place.pinned ~= nil and place.pinned ~= now then
    place.pinned, place.unsteady, reason = nil, true, name .. " changed"
  end
  if before and (before ~= kind or kind == KINDS.INT and detail > was) then
    reason = before == kind and ("%s outgrew %d bits"):format(name, was)
      or ("%s changed from %s to %s"):format(name, WORDS[before], WORDS[kind])
    grew = math.max(before, kind) < KINDS.REF and self:widen(leeway, 1 << before | 1 << kind,
      math.max(before == KINDS.INT and was or 0, kind == KINDS.INT and detail or 0))
  elseif before and kind == KINDS.TABLE and detail ~= was then
    reason, grew, leeway.isList = ("the length of %s changed"):format(name), not leeway.isList, true
  elseif before and kind == KINDS.REF and detail ~= was then
    reason = ("%s is another %s"):format(name, shape and "type of view" or type(now))
  end
  self.reason = self.reason or reason
  return grew and leeway.used == self.compiles
end

--- The kinds that a number, a boolean or nil may have, as bits, and an integer's width.
---@param place kessrel.Place
---@param now number|boolean|nil
---@return integer, integer
function History:allows(place, now)
  local leeway, own = place.leeway, 1 << History.kindOf(now)
  local width = own == 1 << KINDS.INT and History.widthOf(now --[[@as integer]]) or 27
  leeway.used = self.compiles
  if self.freedom == 0 then return own, width end
  if not self.general then return own | leeway.kinds, math.max(width, leeway.width) end
  return History.generalise(own, math.type(now) == "integer" and now or 0)
end

--- What the general form allows where there are these kinds, and this largest integer. Up to 52
--- bits, a number of either type can be compared and added as a float.
---@param kinds integer
---@param largest any
---@return integer, integer
function History.generalise(kinds, largest)
  for _, both in ipairs({ NUMBERS, BOOLEANS }) do
    if kinds & both ~= 0 then kinds = kinds | both end
  end
  return kinds, largest >= -(1 << 51) and largest < 1 << 51 and 52 or 64
end

--- Whether an array's length is to be an input.
---@param place kessrel.Place
---@return boolean
function History:isList(place)
  place.leeway.used = self.compiles
  return self.freedom == 2 and (self.general or place.leeway.isList == true)
end

return History
