-- Unit tables.
local pick = require("spec.fuzz.pick")
local recipes = require("spec.fuzz.book")

local R, random = recipes.of, math.random
local oneOf, maybe, below, number = pick.oneOf, pick.maybe, pick.below, pick.number
local listOf, range, saved, castes = pick.listOf, pick.range, pick.saved, pick.castes

recipes.makes({ units = "units.new" })
recipes.caps({ ["units.new"] = 300, ["units.formation"] = 300 })

local function caste(units) return units.castes[random(#units.castes)] end
local function kindOf(units) return caste(units).kind end

R["units.new"] = function()
  local odd = listOf(random(3), function(index)
    return { kind = index * 7, blocks = below(70), size = random(9), spacing = maybe(random()) }
  end)
  return { name = random(8) == 1 and "fuzz" or nil, castes = oneOf(castes(), odd) }
end
R["units.write"] = function(units)
  return below(units.capacity), number(), 0, number(), number(), kindOf(units), below(6), 0.5, 0.5
end
R["units.read"] = function(units) return below(units.capacity), below(6) end
R["units.setState"] = function(units) return below(units.capacity), below(256), maybe(number()) end
R["units.formation"] = function() return random(30), random(9), maybe(random()) end
R["units.clearRange"] = function(units) return range(units.capacity) end
R["units.countLive"] = R["units.clearRange"]
for _, name in ipairs({ "range", "blockSize", "allocBlock", "freeBlocks", "scatter" }) do
  R["units." .. name] = function(units) return kindOf(units), maybe(random(0)) end
end
R["units.freeBlock"] = function(units)
  local kind = kindOf(units)
  return kind, oneOf(units.allocBlock(kind), (units.range(kind)))
end
R["units.restore"] = function(units) return saved("units.snapshot", units.snapshot()) end
