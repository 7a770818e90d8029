-- Each query against brute force, on seeded crowds of many shapes.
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

shapes["a few strays"] = function(roll)
  return 1, function()
    if roll(0, 1) > 0.03 then return roll(-9, 9), roll(-9, 9) end
    return roll(-1, 1) * 10 ^ roll(2, 9), roll(-1, 1) * 10 ^ roll(0, 9)
  end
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

-- Each places slot i of a crush, in metres. The cells are 16 across.
local crushes = {
  ["one spot"] = function() return 3, 3 end,
  ["a few spots"] = function(roll) return roll(0, 3) // 1, roll(14, 18) // 1 end,
  ["a speck"] = function(roll) return roll(0, 1e-5), roll(0, 1e-5) end,
  ["a line"] = function(roll) return 5, roll(0, 32) end,
  ["a ring"] = function(_, i) return 8 + 7 * math.sin(i), 8 + 7 * math.cos(i) end,
  ["a lattice"] = function(_, i) return i * 7 % 32 * 0.75, i // 32 * 0.5 end,
  ["two far spots"] = function(roll, i) return i % 2 * 1e9 + roll(0, 9), roll(0, 9) end,
  ["a mob among strays"] = function(roll, i)
    if i % 4 == 0 then return 10 ^ roll(0, 30), -10 ^ roll(0, 30) end
    return roll(0, 20), roll(0, 9)
  end,
}

describe("grid:nearest equals brute force in a crush", function()
  local CRUSH, ASKERS = 1500, 60
  for name, place in pairs(crushes) do
    it("on " .. name, function()
      local g, found = grid.new(16), view.new("i32", CRUSH)
      for seed = 1, tonumber(os.getenv("GRID_SEEDS")) or 2 do
        local roll = neighbours.dice(seed)
        local x, z = neighbours.crowd(seed % 2 == 0 and "f64" or "f32", CRUSH, function(i)
          return place(roll, i)
        end)
        g:build(x, z, seed % 7, CRUSH - 7)
        local entries = neighbours.entries(x, z, seed % 7, CRUSH - 7)
        local radius = view.new("f64", CRUSH)
        for i = 0, CRUSH - 1 do
          radius[i] = i % 4 == 3 and math.huge or roll(0, 3) // 1 * 2.5
          if i % 3 == 2 then x[i], z[i] = roll(-4, 20) // 0.25 / 4, roll(-4, 20) // 0.25 / 4 end
        end
        g:nearest(x, z, 0, CRUSH, radius, found)
        for i = 0, CRUSH - 1, CRUSH // ASKERS do
          local _, nearest = neighbours.circle(entries, i, x[i], z[i], radius[i])
          assert.equal(nearest, found[i], ("seed %d, asker %d"):format(seed, i))
        end
      end
    end)
  end
end)

describe("grid:separation equals brute force", function()
  it("in a far-off squad that is larger than the cap, and a small part of the army", function()
    local ARMY, SQUAD = 40000, 150
    local x, z = neighbours.crowd("f32", ARMY + SQUAD, function(i)
      if i < ARMY then return i % 200, i // 200 end
      return 1e5 + (i - ARMY) % 15 * 0.75, 1e5 + (i - ARMY) // 15 * 0.75
    end)
    local g, outX, outZ = grid.new(2), view.new("f32", #x), view.new("f32", #x)
    for first = 0, 3 do
      g:build(x, z, first * 1000, #x - first * 1000, nil, 0.5)
      g:separation(x, z, ARMY, SQUAD, 0.5, outX, outZ)
      local entries = neighbours.entries(x, z, ARMY, SQUAD, nil, 0.5)
      for i = ARMY, #x - 1 do
        local pushX, pushZ, margin = neighbours.push(entries, i, x[i], z[i], 0.5)
        assert.is_true(math.abs(outX[i] - pushX) <= margin and math.abs(outZ[i] - pushZ) <= margin)
      end
    end
  end)
end)
