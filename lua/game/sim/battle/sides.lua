-- Sides and their alliances. A side is a number in a column, so any block may serve any side. A set
-- of sides is an integer with bit n for side n.

local sides = {}

---@class kessrel.Side
---@field name string
---@field number integer its place in `battle.sides`, which its units hold in their `side` column
---@field alliance integer the number of the first side of its alliance
---@field friends integer a set of sides: its alliance
---@field foes integer a set of sides: all the others

--- Kernels call this too.
---@param set integer
---@param number integer
---@return boolean
function sides.has(set, number) return set & 1 << number ~= 0 end

--- Alliances are mutual and transitive.
---@param given {name: string, allies: string[]}[]
---@return kessrel.Side[]
function sides.new(given)
  local list, named = {}, {}
  for number, side in ipairs(given) do
    list[number] = { name = side.name, number = number, alliance = number, friends = 0, foes = 0 }
    named[side.name] = list[number]
  end
  for number, side in ipairs(given) do
    for _, name in ipairs(side.allies) do
      local ours, theirs = list[number].alliance, named[name].alliance
      local kept, merged = math.min(ours, theirs), math.max(ours, theirs)
      for _, member in ipairs(list) do
        if member.alliance == merged then member.alliance = kept end
      end
    end
  end
  for _, side in ipairs(list) do
    for _, other in ipairs(list) do
      local set = other.alliance == side.alliance and "friends" or "foes"
      side[set] = side[set] | 1 << other.number
    end
  end
  return list
end

return sides
