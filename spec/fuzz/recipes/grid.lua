-- Grids.
local view = require("game.sim.view")
local pick = require("spec.fuzz.pick")
local recipes = require("spec.fuzz.book")

local R, random = recipes.of, math.random
local a, oneOf, maybe, below = pick.a, pick.oneOf, pick.maybe, pick.below
local size, length, range = pick.size, pick.length, pick.range

recipes.makes({ grid = "grid.new" })

local function coordinates(count)
  if random(3) == 1 then return a("view") end
  local v, spread = view.new(oneOf("f32", "f64", "i16"), count), oneOf(0, 3, 30, 1e4, 1e9, 1e38)
  for k = 0, count - 1 do v[k] = (random() - 0.5) * spread end
  if count > 0 and random(3) == 1 then v[below(count)] = oneOf(0 / 0, 1 / 0, -1e308, 1e308) end
  return v
end

-- A recipe of the points, a length, and then what `rest` gives for that many slots.
local function onPoints(rest)
  return function()
    local slots = random(100) == 1 and 5000 or oneOf(below(20), 64, below(400))
    local x, z = coordinates(slots), coordinates(slots)
    local first, count = range(math.min(length(x), length(z), slots))
    local extent = oneOf(random() * 9, 0, 1e9, coordinates(slots))
    return x, z, first, count, rest(first + count, extent)
  end
end

local function output(type, count) return oneOf(view.new(type, count), a("view"), a("list")) end
local function options(count, key, value)
  return maybe({ mask = maybe(coordinates(count)), outsiders = maybe(true), [key] = value })
end

R["grid.new"] = function() return oneOf(1, 2.5, 40, 1e-30, 1e30, random()) end
R["grid:build"] = onPoints(function(n, extent) return maybe(coordinates(n)), maybe(extent) end)
R["grid:near"] = function()
  local function any() return oneOf(random() * 9, 0, -1, 1e300, 1 / 0, 0 / 0) end
  return any(), any(), any()
end
R["grid:nearest"] = onPoints(function(n, extent)
  return extent, output("i32", n), options(n, "add")
end)
R["grid:separation"] = onPoints(function(n, extent)
  return extent, output("f32", n), view.new("f64", n), options(n, "add", maybe(true))
end)
R["grid:within"] = onPoints(function(n, extent)
  return extent, output("i32", size()), options(n, "askers", maybe(output("i32", size())))
end)
