-- Maps and flows.
local pick = require("spec.fuzz.pick")
local recipes = require("spec.fuzz.book")

local R, random = recipes.of, math.random
local a, oneOf, maybe, below, listOf = pick.a, pick.oneOf, pick.maybe, pick.below, pick.listOf

recipes.makes({ ["nav.map"] = "nav.map", ["nav.flow"] = "nav.map:flow" })
recipes.caps({ ["nav.map"] = 300 })

local function coordinate()
  return oneOf(random() * 20 - 10, random(-9, 9), random() - 0.5, 1e308)
end
local function coordinates(count)
  return function() return table.unpack(listOf(count, coordinate)) end
end
local function budget() return maybe(oneOf(below(9), below(400), math.huge)) end

R["nav.map"] = function()
  return { width = random(24), depth = random(24), cellSize = maybe(oneOf(2, 1e-6, random())) }
end
R["nav.map:flow"] = function(map)
  for _ = 1, below(#map.cost) do
    map.cost[below(#map.cost)] = oneOf(0, below(256))
    map.height[below(#map.cost)] = oneOf(random(), random(), 1e38, 0 / 0)
  end
end
R["nav.map:centre"] = function(map) return below(#map.cost) end
R["nav.map:cell"], R["nav.map:heightAt"] = coordinates(2), coordinates(2)
R["nav.map:sees"], R["nav.map:slide"] = coordinates(6), coordinates(4)
R["nav.flow:distance"], R["nav.flow:direction"] = coordinates(2), coordinates(2)
R["nav.flow:resume"] = budget
R["nav.flow:solve"] = function(flow)
  local cells = listOf(below(4), function() return below(#flow.map.cost) end)
  return oneOf(cells, cells, a("view"), a("list")), budget()
end
