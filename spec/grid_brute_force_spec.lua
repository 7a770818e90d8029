-- Each query against brute force, on seeded crowds of many shapes. No cell here passes the cap.
local grid = require("game.sim.grid")
local neighbours = require("spec.support.neighbours")
local view = require("game.sim.view")

local COUNT, SEEDS = 260, 6

-- Each gives a typical distance between neighbours, and a function that places a slot.
local shapes = {}

function shapes.melee(roll)
  return 1, function() return roll(-8, 8), roll(-8, 8) end
end

function shapes.lattice(roll)
  return 1, function() return roll(-9, 9) // 1, roll(-9, 9) // 1 end
end

function shapes.column(roll)
  return 1, function() return -7, roll(-200, 200) end
end

function shapes.rank(roll)
  return 1, function() return roll(-60, 60), 4 end
end

function shapes.scattered(roll)
  return 3, function() return roll(-3000, 3000), roll(-3000, 3000) end
end

shapes["two armies"] = function(roll)
  return 1, function(i) return roll(0, 12) + i // 130 * 40, roll(0, 12) - i // 130 * 35 end
end

shapes["far from the origin"] = function(roll)
  return 1, function() return roll(-9, 9) - 4e6, roll(-9, 9) + 2e6 end
end

shapes["far-off crowds"] = function(roll)
  return 1, function(i) return roll(-6, 6) + (i % 5 == 0 and 1e7 or 0), roll(-6, 6) end
end

shapes["every magnitude"] = function(roll)
  local extremes = { 0, -0.0, 1e-300, 1e-40, 3e38, -3e38, 1e200, -1.7e308, 1.7e308, 1 / 0, 0 / 0 }
  local function any()
    if roll(0, 1) < 0.2 then return extremes[roll(1, #extremes + 1) // 1] end
    return roll(-1, 1) * 10 ^ roll(0, roll(0, 1) < 0.5 and 2 or 20)
  end
  return 10, function() return any(), any() end
end

function shapes.specks(roll)
  return 1e-7, function() return roll(-1e-6, 1e-6), roll(-1e-6, 1e-6) end
end

local function compare(shape, seed)
  local roll = neighbours.dice(seed)
  local spacing, place = shape(roll)
  local x, z = neighbours.crowd(seed % 3 == 0 and "f64" or "f32", COUNT, place)
  local mask, size = view.new("u8", COUNT), view.new("f32", COUNT)
  local radius = view.new("f64", COUNT)
  local radii = { 0, 1, 1, 2, 5, 30, 1e4, 1e160, math.huge }
  for i = 0, COUNT - 1 do
    mask[i], size[i] = roll(0, 9), spacing * roll(0, roll(0, 1) < 0.02 and 5 or 1)
    radius[i] = spacing * radii[roll(1, #radii + 1) // 1]
  end
  local first, count = roll(0, 9) // 1, COUNT - 9
  local g = grid.new(spacing * ({ 0.3, 1, 3, 4 })[seed % 4 + 1])
  g:build(x, z, first, count, mask, size)
  local entries = neighbours.entries(x, z, first, count, mask, size)

  local builtX, builtZ = x, z
  local options = { outsiders = seed % 5 == 0 }
  if options.outsiders then x, z = neighbours.crowd("f64", COUNT, place) end
  local found, hits = view.new("i32", COUNT), view.new("i32", COUNT)
  local outX, outZ = view.new("f32", COUNT), view.new("f32", COUNT)
  g:nearest(x, z, 0, COUNT, radius, found, options)
  g:separation(x, z, 0, COUNT, size, outX, outZ, options)
  for i = 0, COUNT - 1 do
    local function check(agrees, query)
      if not agrees then error(("seed %d, asker %d: %s differs"):format(seed, i, query)) end
    end
    local asker = options.outsiders and -1 or i
    local slots, nearest = neighbours.circle(entries, asker, x[i], z[i], radius[i])
    check(found[i] == nearest, "nearest")
    check(g:within(x, z, i, 1, radius, hits, options) == #slots, "the circle's total")
    for k, slot in ipairs(slots) do check(hits[k - 1] == slot, "the circle") end
    local left = {}
    for _, slot in ipairs((neighbours.circle(entries, -1, x[i], z[i], radius[i]))) do
      left[slot] = true
    end
    for j, dx, dz in g:near(x[i], z[i], radius[i]) do
      check(left[j] and dx == builtX[j] - x[i] and dz == builtZ[j] - z[i], "a step of near")
      left[j] = nil
    end
    check(next(left) == nil, "near")
    local pushX, pushZ, margin = neighbours.push(entries, asker, x[i], z[i], size[i])
    check(math.abs(outX[i] - pushX) <= margin and math.abs(outZ[i] - pushZ) <= margin, "separation")
  end
end

describe("the grid's queries equal brute force", function()
  for name, shape in pairs(shapes) do
    it("on the shape " .. name, function()
      for seed = 1, tonumber(os.getenv("GRID_SEEDS")) or SEEDS do compare(shape, seed) end
    end)
  end
end)
