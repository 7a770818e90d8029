local buffer = require("game.sim.buffer")
local grid = require("game.sim.grid")
local helpers = require("spec.support.helpers")
local neighbours = require("spec.support.neighbours")
local view = require("game.sim.view")

local raises, viewOf, values = helpers.raises, neighbours.viewOf, neighbours.values
local NAN, INF = 0 / 0, math.huge

-- A grid of points along the x axis, and their views.
local function line(xs, cellSize, size)
  local g, x, z = grid.new(cellSize or 2), viewOf("f32", xs), view.new("f32", #xs)
  g:build(x, z, 0, #xs, nil, size)
  return g, x, z
end

local function nearest(g, x, z, radius, options)
  local out = view.new("i32", #x)
  view.fill(out, 99)
  g:nearest(x, z, 0, #x, radius, out, options)
  return values(out)
end

local function separation(g, x, z, radius, options)
  local outX, outZ = view.new("f32", #x), view.new("f32", #x)
  g:separation(x, z, 0, #x, radius, outX, outZ, options)
  return values(outX), values(outZ)
end

describe("grid:build", function()
  it("leaves out the slots whose mask is 0 and those outside its range", function()
    local g, x, z = line({ 0, 1, 2, 3, 4 })
    g:build(x, z, 1, 3, viewOf("u8", { 1, 1, 0, 7, 1 }))
    assert.same({ 1, 3, 1, 1, 3 }, nearest(g, x, z, 10))
  end)

  it("leaves out NaN and infinite positions, which as askers find nothing", function()
    local g, x, z = line({ 0, NAN, INF, -INF, 1, 5 })
    z[4] = NAN
    g:build(x, z, 0, 6)
    assert.same({ 5, -1, -1, -1, -1, 0 }, nearest(g, x, z, INF))
    assert.same({ -1, 0, 0, 0, 0, 1 }, (separation(g, x, z, 6)))
  end)

  it("copies the positions, and forgets those of the last build", function()
    local g, x, z = line({ 0, 1, 50 })
    x[1], x[2] = 49, 0.5
    assert.same({ 1, 2, 0 }, nearest(g, x, z, 2))
    g:build(x, z, 0, 3)
    assert.same({ 2, -1, 0 }, nearest(g, x, z, 2))
  end)

  it("answers before any build, and after one of nothing", function()
    local g, x, z = grid.new(1), viewOf("f32", { 0, 0 }), view.new("f32", 2)
    for _, count in ipairs({ 0, 2, 0 }) do
      assert.same({ -1, -1 }, nearest(g, x, z, INF))
      assert.same({ 0, 0 }, (separation(g, x, z, 5)))
      assert.equal(0, g:within(x, z, 0, 2, INF, view.new("i32", 0)))
      g:build(x, z, 0, count, view.new("u8", 2))
    end
  end)

  it("takes views of every type and stride", function()
    for _, type in ipairs({ "i8", "u8", "i16", "u16", "i32", "u32", "i64", "f32", "f64" }) do
      local memory, g = buffer.create(6 * 35), grid.new(3)
      local function field(offset, list)
        local v = view.of(memory, type, offset, 35, 6)
        view.copy(v, viewOf("i32", list))
        return v
      end
      local x, z = field(1, { 0, 3, 4, 9, 20, 22 }), field(9, { 1, 1, 1, 1, 1, 1 })
      local mask, radius = field(17, { 1, 0, 2, 1, 1, 1 }), field(25, { 4, 1, 5, 4, 3, 1 })
      g:build(x, z, 0, 6, mask, radius)
      assert.same({ 2, 2, 0, -1, 5, -1 }, nearest(g, x, z, radius), type)
      assert.same({ -5, 0, 1, 4, -2, 2 }, (separation(g, x, z, radius, { mask = mask })), type)
    end
  end)

  it("tells the collector of its memory, which goes with the grid", function()
    local x = view.new("f32", 100000)
    collectgarbage()
    local before, grids = collectgarbage("count"), { grid.new(1) }
    grids[1]:build(x, x, 0, #x)
    assert.is_true(collectgarbage("count") - before > 1000)
    grids[1] = nil
    collectgarbage()
    assert.is_true(collectgarbage("count") - before < 100)
  end)

  it("survives a finaliser that rebuilds it while it grows", function()
    local g, x, z = line({ 0, 1 })
    local big, runs = view.new("f32", 60000), 0
    local function rebuild()
      runs = runs + 1
      g:build(x, z, 0, 2)
    end
    for round = 1, 20 do
      g = grid.new(1)
      for _ = 1, 50 do setmetatable({}, { __gc = rebuild }) end
      g:build(big, big, 0, 3000 * round)
      assert.equal(0, nearest(g, x, z, 5)[2])
    end
    assert.is_true(runs > 0)
    collectgarbage()
  end)
end)

describe("grid:nearest", function()
  it("never returns the asker, gives ties to the lowest slot and -1 for nobody", function()
    local g, x, z = line({ 3, -3, 0, 100, 100, 200 })
    assert.same({ 2, 2, 0, 4, 3, -1 }, nearest(g, x, z, 10))
  end)

  it("counts a unit exactly at the radius", function()
    local g, x, z = line({ 0, 5, 20, 20 })
    assert.same({ 1, 0, 3, 2 }, nearest(g, x, z, 5))
    assert.same({ -1, -1, 3, 2 }, nearest(g, x, z, 5 - 2 ^ -50))
    assert.same({ -1, -1, 3, 2 }, nearest(g, x, z, 0))
  end)

  it("takes a radius for each asker, where a negative one or a NaN finds nothing", function()
    local g, x, z = line({ 0, 4, 8, 12 })
    assert.same({ 1, -1, -1, -1 }, nearest(g, x, z, viewOf("f32", { 4, 3, -9, NAN })))
  end)

  it("writes only the askers of its range whose mask is not 0", function()
    local g, x, z = line({ 0, 1, 3, 6 })
    local out = viewOf("f32", { 9, 9, 9, 9 })
    g:nearest(x, z, 1, 2, 10, out, { mask = viewOf("f32", { 1, 0, 0.5, 1 }) })
    assert.same({ 9, 9, 1, 9 }, values(out))
  end)

  it("lets an outsider find the slot that has its own index", function()
    local g, _, z = line({ 0, 10 })
    local arrows = viewOf("f32", { 1, 9 })
    assert.same({ 1, 0 }, nearest(g, arrows, z, 20))
    assert.same({ 0, 1 }, nearest(g, arrows, z, 20, { outsiders = true }))
  end)
end)

describe("grid:separation", function()
  it("pushes by the overlap of the asker's radius and each neighbour's size", function()
    local sizes = viewOf("f32", { 0.5, 0.5, 4, 0.5 })
    local g, x, z = line({ 0, 0.75, 5, 30 }, 1, sizes)
    local pushX, pushZ = separation(g, x, z, sizes)
    for k, expected in ipairs({ -0.25, 0, 0.25, 0 }) do assert.near(expected, pushX[k], 1e-6) end
    assert.same({ 0, 0, 0, 0 }, pushZ)
  end)

  it("takes one size for all, which is 0 unless given", function()
    local g, x, z = line({ 0, 1 })
    assert.same({ -1, 1 }, (separation(g, x, z, 2)))
    g:build(x, z, 0, 2, nil, 3)
    assert.same({ -4, 4 }, (separation(g, x, z, 2)))
  end)

  it("pushes two units on one spot opposite ways, and other pairs other ways", function()
    local g, x, z = line({ 0, 0, 50, 50 })
    local pushX, pushZ = separation(g, x, z, 1.5)
    assert.same({ -pushX[1], -pushZ[1] }, { pushX[2], pushZ[2] })
    assert.near(1.5, math.sqrt(pushX[1] ^ 2 + pushZ[1] ^ 2), 1e-6)
    assert.is_true(math.abs(pushX[1] - pushX[3]) > 0.01)
  end)

  it("adds to its outputs if asked, and leaves a masked asker's alone", function()
    local g, x, z = line({ 0, 1, 9 })
    local outX, outZ = viewOf("f64", { 10, 10, 10 }), viewOf("f32", { 7, 7, 7 })
    g:separation(x, z, 0, 3, 2, outX, outZ, { add = true })
    assert.same({ { 9, 11, 10 }, { 7, 7, 7 } }, { values(outX), values(outZ) })
    g:separation(x, z, 0, 3, 2, outX, outZ, { mask = viewOf("u8", { 1, 0, 1 }) })
    assert.same({ { -1, 11, 0 }, { 0, 7, 0 } }, { values(outX), values(outZ) })
  end)

  it("pushes an outsider away from the slot that has its own index", function()
    local g, _, z = line({ 0 })
    assert.same({ 0 }, (separation(g, viewOf("f32", { 1 }), z, 2)))
    assert.same({ 1 }, (separation(g, viewOf("f32", { 1 }), z, 2, { outsiders = true })))
  end)

  it("keeps every push finite, whatever a view of sizes holds", function()
    local sizes = viewOf("f64", { INF, NAN, -1, 1e300, 1, 1 })
    local g, x, z = line({ 0, 1e-14, 1e-20, 1, 3e38, -3e38 }, 1, sizes)
    local pushX = separation(g, x, z, sizes)
    assert.same({ 0, 0 }, { pushX[2], pushX[3] })
    for _, push in ipairs(pushX) do assert.is_true(math.abs(push) < 1e10) end
  end)
end)

describe("grid:within", function()
  it("gives each asker's slots in ascending order, and who asked", function()
    local g, x, z = line({ 4, 0, 2, 50, -1 })
    local out, askers = view.new("u8", 8), view.new("f32", 8)
    assert.equal(5, g:within(x, z, 1, 3, 3, out, { askers = askers }))
    assert.same({ 2, 4, 0, 1, 4 }, values(out, 5))
    assert.same({ 1, 1, 2, 2, 2 }, values(askers, 5))
  end)

  it("takes outsiders and a mask", function()
    local g, x, z = line({ 0, 1 })
    local out = view.new("i32", 4)
    local options = { outsiders = true, mask = viewOf("u8", { 0, 1 }) }
    assert.equal(2, g:within(x, z, 0, 2, 3, out, options))
    assert.same({ 0, 1, 0, 0 }, values(out))
  end)

  it("returns nil, a message and the total when the hits do not fit", function()
    local g, x, z = line({ 0, 1, 2 })
    local expected = { nil, "found 6 slots, but there is room for 5", 6 }
    assert.same(expected, { g:within(x, z, 0, 3, 9, view.new("i32", 5)) })
    local options = { askers = view.new("i32", 5) }
    assert.same(expected, { g:within(x, z, 0, 3, 9, view.new("i32", 6), options) })
  end)
end)

describe("grid:near", function()
  local function walk(g, ...)
    local steps = {}
    for j, dx, dz in g:near(...) do steps[#steps + 1] = { j, dx, dz } end
    return steps
  end

  it("gives each slot in the circle, and the way to the grid's copy of it", function()
    local g, x = line({ 4, 0, 1, 50, -1 })
    x[0] = 99
    assert.same({ { 4, -1, 0 }, { 1, 0, 0 }, { 2, 1, 0 }, { 0, 4, 0 } }, walk(g, 0, 0, 4))
    assert.same({ { 3, 3, -4 } }, walk(g, 47, 4, 5))
    local j, dx, dz = g:near(0, 0, 0)()
    assert.same({ "integer", "float", "float" }, { math.type(j), math.type(dx), math.type(dz) })
  end)

  it("finds nothing in an empty grid, from nowhere, or with no real radius", function()
    assert.same({}, walk(grid.new(1), 0, 0, INF))
    local g = line({ 0, 1 })
    assert.equal(2, #walk(g, 1e300, -1e300, INF))
    for _, bad in ipairs({ NAN, INF, -INF }) do
      assert.same({ {}, {} }, { walk(g, bad, 0, INF), walk(g, 0, bad, INF) })
    end
    assert.same({ {}, {} }, { walk(g, 0, 0, NAN), walk(g, 0, 0, -5) })
  end)

  it("nests, stays ended, and keeps its grid alive", function()
    local g, count = line({ 0, 1, 2 }), 0
    for _, dx in g:near(0, 0, 9) do count = count + #walk(g, dx, 0, 1) end
    assert.equal(7, count)
    local step = line({ 7 }):near(0, 0, 9)
    collectgarbage()
    assert.same({ { 0, 7, 0 }, {}, {} }, { { step() }, { step() }, { step() } })
  end)

  it("raises if the grid is rebuilt during the walk, but not after a break", function()
    local g, x, z = line({ 0, 1, 2 })
    raises("rebuilt during a walk", function()
      for _ in g:near(0, 0, 9) do g:build(x, z, 0, 1) end
    end)
    assert.equal(1, #walk(g, 0, 0, 9))
  end)

  it("names an argument that is no number", function()
    local g, x = line({ 0 })
    raises("g must be a grid", g.near, 0, 0, 1)
    raises("x must be a number", g.near, g, x, 0, 1)
    raises("z must be a number", g.near, g, 0, "0", 1)
    raises("radius must be a number", g.near, g, 0, 0)
  end)
end)

describe("a crowded cell", function()
  local COUNT, EXAMINED = 10000, grid.EXAMINED

  -- The pile's highest slots are the nearest to the last slot, which stands in the next cell.
  -- Strays at many distances leave no dense form.
  local function pile(count, strays)
    local x, z = neighbours.crowd("f32", count + strays + 1, function(i)
      if i < count then return 1 + i / 2 ^ 14, 1 end
      return 1e3 * 1.4 ^ (i - count), 1
    end)
    x[#x - 1] = 2.5
    local g = grid.new(2)
    g:build(x, z, 0, #x)
    return g, x, z
  end

  for name, strays in pairs({ dense = 1, sparse = 200 }) do
    it("pushes as far as its lowest slots, in a " .. name .. " grid", function()
      assert.is_true(EXAMINED >= 64)
      for _, count in ipairs({ EXAMINED - 1, EXAMINED, EXAMINED + 1, 2000 }) do
        local g, x, z = pile(count, strays)
        local seen = math.min(count, EXAMINED)
        local push, _, margin = neighbours.push(neighbours.entries(x, z, 0, seen), -1, 2.5, 1, 2)
        assert.near(push, separation(g, x, z, 2)[#x], margin)
      end
    end)

    it("is never capped for the other queries, in a " .. name .. " grid", function()
      local g, x, z = pile(COUNT, strays)
      assert.equal(COUNT - 1, nearest(g, x, z, 3)[#x])
      local steps = 0
      for _ in g:near(2.5, 1, 2) do steps = steps + 1 end
      assert.equal(COUNT + 1, steps)
      local out = view.new("i32", COUNT)
      assert.equal(COUNT, g:within(x, z, #x - 1, 1, 2, out))
      assert.equal(COUNT - 1, out[COUNT - 1])
    end)
  end

  it("of ten thousand on one spot is pushed apart, and finds its lowest slots", function()
    local g, x = grid.new(2), view.new("f32", COUNT)
    g:build(x, x, 0, COUNT)
    local found, pushX, distinct, seen = nearest(g, x, x, 1), separation(g, x, x, 1), 0, {}
    assert.same({ 1, 0, 0 }, { found[1], found[2], found[COUNT] })
    for _, push in ipairs(pushX) do
      distinct, seen[push] = distinct + (seen[push] and 0 or 1), true
    end
    assert.is_true(distinct > 0.99 * COUNT)
  end)
end)

describe("a grid's outputs", function()
  it("may be fields beside the inputs, or the inputs themselves", function()
    local memory, g = buffer.create(3 * 12), grid.new(2)
    local function field(offset) return view.of(memory, "f32", offset, 12, 3) end
    local x, z, out = field(0), field(4), field(8)
    x[1], x[2] = 1, 9
    g:build(x, z, 0, 3)
    g:nearest(x, z, 0, 3, 20, out)
    assert.same({ 1, 0, 1 }, values(out))
    g:separation(x, z, 0, 3, 2, x, z, { add = true })
    assert.same({ -1, 2, 9 }, values(x))
  end)

  it("may not overlap an input in any other way, or each other", function()
    local memory, g = buffer.create(64), grid.new(2)
    local x, shifted = view.of(memory, "f32", 0, 4, 4), view.of(memory, "f32", 4, 4, 4)
    local z, out = view.new("f32", 4), view.new("f32", 4)
    raises("out must not overlap x", g.nearest, g, x, z, 0, 4, 1, shifted)
    raises("out must not overlap z", g.nearest, g, z, shifted, 0, 4, 1, x)
    local wider, masked = view.of(memory, "f64", 0, 8, 4), { mask = shifted }
    raises("out must not overlap radius", g.nearest, g, z, z, 0, 4, x, wider)
    raises("outZ must not overlap options.mask", g.separation, g, z, z, 0, 4, 1, out, x, masked)
    raises("outZ must not overlap outX", g.separation, g, x, z, 0, 4, 1, out, out)
    raises("out must not overlap x", g.within, g, x, z, 0, 4, 1, x)
    raises("askers must not overlap out", g.within, g, x, z, 0, 4, 1, out, { askers = out })
  end)

  it("must be of a type that holds the results", function()
    local g, x = grid.new(1), view.new("f32", 200)
    g:build(x, x, 0, 128)
    g:nearest(x, x, 0, 200, 1, view.new("i8", 200))
    raises("options.askers must be of a type that holds 199", g.within, g, x, x, 0, 200, 1,
      view.new("i8", 9), { askers = view.new("i8", 9) })
    g:build(x, x, 0, 129)
    raises("out must be of a type that holds 128", g.nearest, g, x, x, 0, 9, 1, view.new("i8", 9))
    raises("out must be of a type that holds 128", g.within, g, x, x, 0, 9, 1, view.new("i8", 9))
    raises("holds -1, such as i32, but is u32", g.nearest, g, x, x, 0, 9, 1, view.new("u32", 9))
    raises("outX must be of f32 or f64", g.separation, g, x, x, 0, 9, 1, view.new("i32", 9), x)
  end)

  it("come with no Lua garbage, and nor does a rebuild", function()
    local g, x, z = line({ 0, 1, 2, 3 })
    local a, b, hits = view.new("f32", 4), view.new("f32", 4), view.new("i32", 99)
    local options = { mask = x, outsiders = true }
    assert.equal(0, helpers.garbage(function()
      g:build(x, z, 0, 4, x, x)
      g:nearest(x, z, 0, 4, 5, a, options)
      g:separation(x, z, 0, 4, x, a, b, options)
      g:within(x, z, 0, 4, 5, hits, options)
    end))
  end)
end)

describe("a caller's mistake", function()
  it("in grid.new names cellSize", function()
    for _, bad in ipairs({ 0, -1, NAN, INF, "2", false }) do
      raises("cellSize must be a", grid.new, bad)
    end
  end)

  it("in a build names the argument and leaves the grid as it was", function()
    local g, x, z = line({ 0, 1, 2 })
    local short = view.new("f32", 2)
    raises("g must be a grid", g.build, x, z, 0, 3)
    raises("g must be a grid", g.build, io.stdout, x, z, 0, 3)
    raises("x must be a view", g.build, g, {}, z, 0, 3)
    raises("z must be a view", g.build, g, x, buffer.create(12), 0, 3)
    raises("first must be an integer from 0 to 3", g.build, g, x, z, -1, 1)
    raises("count must be an integer from 0 to 2", g.build, g, x, z, 1, math.maxinteger)
    raises("z must have first + count = 3 elements or more, but has 2", g.build, g, x, short, 1, 2)
    raises("mask must have", g.build, g, x, z, 0, 3, short)
    raises("mask must be a view, got true", g.build, g, x, z, 0, 3, true)
    raises("size must be a view or a number from 0 to 1e9", g.build, g, x, z, 0, 1, nil, INF)
    local huge = view.new("u8", (1 << 24) + 1)
    raises("count must be an integer from 0 to 16777216", g.build, g, huge, huge, 0, #huge)
    assert.same({ 1, 0, 1 }, nearest(g, x, z, 5))
  end)

  it("in a query names the argument and writes nothing", function()
    local g, x, z = line({ 0, 1, 2 })
    local out, short = view.new("f32", 3), view.new("f32", 2)
    local function refused(text, ...) raises(text, g.nearest, g, x, z, 0, 3, ...) end
    for _, bad in ipairs({ -1, NAN, "5" }) do refused("radius must be a view or a", bad, out) end
    refused("radius must have", short, out)
    refused("out must be a view, got nil", 5)
    refused("out must have", 5, short)
    refused("out is a read-only view", 5, require("game.sim.units").formation().x)
    refused("options must be a table", 5, out, x)
    refused('unknown key "add": this query takes mask, outsiders', 5, out, { add = true })
    refused("options has an unknown key 1", 5, out, { x })
    refused("options.mask must have", 5, out, { mask = short })
    refused("options.outsiders must be true or false, got 1", 5, out, { outsiders = 1 })
    raises("radius must be a view or a number from 0 to 1e9", g.separation, g, x, z, 0, 3, INF)
    raises("outZ must be a view", g.separation, g, x, z, 0, 3, 5, out)
    assert.same({ 0, 0, 0 }, values(out))
  end)
end)
