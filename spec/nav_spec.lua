local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local kernels = require("spec.support.kernels")
local maps = require("spec.support.maps")
local nav = require("game.sim.nav")
local view = require("game.sim.view")

local raises, random, NAN = helpers.raises, math.random, 0 / 0

local function anywhere(map, beyond)
  local scale = map.cellSize * (beyond or 1)
  return (random() - 0.5) * map.width * scale, (random() - 0.5) * map.depth * scale
end

local function hilly(seed)
  local map, goals = maps.generated(seed)
  for cell = 0, #map.height - 1 do map.height[cell] = random() * 4 end
  return map, goals
end

describe("a map", function()
  it("is open and level, with rows along +Z about the origin", function()
    local map = nav.map({ width = 4, depth = 3, cellSize = 2 })
    assert.same({ 12, 1, 0 }, { #map.cost, map.cost[11], map.height[11] })
    assert.same({ 0, 3, 6, 11 },
      { map:cell(-4, -3), map:cell(3.9, -3), map:cell(0, 0), map:cell(3, 2) })
    assert.same({ -1, -1, -1 }, { map:cell(4, 0), map:cell(0, -3.01), map:cell(math.huge, 0) })
    assert.same({ 1, 0 }, { map:centre(6) })
    for cell = 0, 11 do assert.equal(cell, map:cell(map:centre(cell))) end
  end)

  it("refuses bad sizes, cells and numbers", function()
    raises("options.width must be an integer from 1 to 8192, got 0", nav.map,
      { width = 0, depth = 1 })
    raises("options.depth", nav.map, { width = 1, depth = 1.5 })
    raises("options.cellSize", nav.map, { width = 1, depth = 1, cellSize = NAN })
    raises("options.height is an unknown key", nav.map, { width = 1, height = 1 })
    raises("may have 33554432 cells", nav.map, { width = 8192, depth = 8192 })
    local map = nav.map({ width = 2, depth = 2 })
    local flow = map:flow()
    for _, cell in ipairs({ -1, 4, 0.5, NAN, "1" }) do
      raises("map:centre: cell must be", map.centre, map, cell)
      raises("goals[2] must be a cell from 0 to 3", flow.solve, flow, { 0, cell })
    end
    local queries = { [map] = "cell heightAt sees slide", [flow] = "distance direction" }
    for object, names in pairs(queries) do
      for name in names:gmatch("%S+") do
        raises("NaN", object[name], object, 0, NAN, 0, 0, 0, 0)
        raises("numbers", object[name], object, 0)
        raises("with a colon", object[name], 0, 0)
      end
    end
    raises("finite", map.slide, map, 0, 0, math.huge, 0)
    raises("goals must be an array", flow.solve, flow, 3)
    raises("no other keys", flow.solve, flow, { [0] = 1 })
    raises("budget", flow.solve, flow, { 0 }, -1)
    raises("budget", flow.resume, flow, NAN)
  end)

  it("has heights that are bilinear between centres, and level beyond them", function()
    local map = nav.map({ width = 2, depth = 2, cellSize = 2 })
    view.copy(map.height, kernels.viewOf("f32", { 0, 4, 8, 20 }))
    assert.same({ 4, 2, 8, 20, 4 }, { map:heightAt(1, -1), map:heightAt(0, -1), map:heightAt(0, 0),
      map:heightAt(9, math.huge), map:heightAt(-50, 0) })
  end)

  it("sees along a line that no point of the ground is above", function()
    local verdicts = { [true] = 0, [false] = 0 }
    for seed = 1, 150 do
      local map = hilly(seed % 10)
      math.randomseed(seed)
      local x1, z1 = anywhere(map, 1.3)
      local x2, z2 = anywhere(map, 1.3)
      x2 = seed % 7 == 0 and x1 or x2
      local y1, y2, least = 2.5 + random() * 2, 2.5 + random() * 2, math.huge
      for k = 0, 1000 do
        local t = k / 1000
        local ground = map:heightAt(x1 + (x2 - x1) * t, z1 + (z2 - z1) * t)
        least = math.min(least, y1 + (y2 - y1) * t - ground)
      end
      if least < -0.001 or least > 0.1 then
        assert.equal(least > 0, map:sees(x1, y1, z1, x2, y2, z2))
        verdicts[least > 0] = verdicts[least > 0] + 1
      end
    end
    assert.is_true(verdicts[true] > 30 and verdicts[false] > 30)
    assert.is_true(nav.map({ width = 9, depth = 9 }):sees(-1e300, 0, 0, 3, 0, 3))
  end)
end)

describe("slide", function()
  it("takes a free step exactly, and slides along a wall or the edge", function()
    local map = maps.drawn({ "...#..", "...#..", "...#..", "...#.." })
    assert.same({ -2.1 + 1.3, -1.5 + 2.7 }, { map:slide(-2.1, -1.5, 1.3, 2.7) })
    assert.same({ -1 / 1024, 0.75 }, { map:slide(-0.5, -0.5, 1e300, 1.25) })
    assert.same({ -0.75, 2 - 1 / 1024 }, { map:slide(-0.5, 1.9, -0.25, 0.3) })
  end)

  it("never leaves the walker's own ground, however long the step, nor after rounding", function()
    for seed = 1, 55, 6 do
      local map, goals = maps.generated(seed)
      local ground = maps.dijkstra(map, { goals[1] })
      local x, z = map:centre(goals[1])
      for _ = 1, next(ground) and 1500 or 0 do
        local length = ({ 0.1, 0.5, 1, 3, 1e9 })[random(5)] * map.cellSize
        local function part() return random(2) == 1 and random(-1, 1) or random() * 2 - 1 end
        x, z = map:slide(x, z, part() * length, part() * length)
        x, z = maps.f32(x), maps.f32(z)
        assert(ground[map:cell(x, z)], seed)
      end
    end
  end)

  it("does not slip between walls that touch at a corner", function()
    local map = maps.drawn({ ".#", "#." })
    assert.equal(0, map:cell(map:slide(-0.5, -0.5, 1, 1)))
    assert.equal(3, map:cell(map:slide(0, 0, -0.1, -0.1)))
  end)

  it("puts a walker that is in a wall, or off the map, on the nearest open ground", function()
    local map = maps.drawn({ "######", "#.###.", "######" })
    assert.equal(7, map:cell(map:slide(0.4, 0, 5, 0)))
    assert.equal(11, map:cell(map:slide(0.6, 0, 0, 0)))
    assert.equal(7, map:cell(map:slide(-99, -99, 0, 0)))
    assert.same({ 0.25, 0 }, { maps.drawn({ "#" }):slide(0.25, 0, 1, 1) })
  end)
end)

describe("the queries, in a kernel,", function()
  it("give plain Lua's bits in every mode", function()
    local map, goals = hilly(14)
    local flow, xs, zs = map:flow(), view.new("f64", 200), view.new("f64", 200)
    flow:solve(goals)
    for i = 0, 199 do xs[i], zs[i] = anywhere(map, 1.2) end
    kernels.agrees(200, function(i) return map:cell(xs[i], zs[i]) + map:centre(i % 5) end)
    kernels.agrees(200, function(i) return flow:distance(xs[i], zs[i]) + map:heightAt(xs[i], 1) end)
    kernels.agrees(200, function(i) return map:sees(xs[i], 3, zs[i], zs[i], 4, 0) end)
    kernels.agrees(200, function(i)
      local dx, dz = flow:direction(xs[i], zs[i])
      local x, z = map:slide(xs[i], zs[i], (dx + 0.3) * i / 50, dz * i / 50)
      return x * 1000 + z
    end)
  end)

  it("follow each new solve with no new program, and fault at a NaN", function()
    local map = nav.map({ width = 9, depth = 1 })
    local flow, x, out = map:flow(), view.new("f32", 1), view.new("f32", 1, 5)
    local k = kernel.new(function(i) out[i] = flow:direction(x[i], 0) end)
    kernel.profile(true)
    finally(function() kernel.profile(false) end)
    k:run(0, 1)
    assert.equal(0, out[0])
    for _, goal in ipairs({ 0, 8, 0 }) do
      flow:solve({ goal })
      k:run(0, 1)
      assert.equal(goal // 4 - 1, out[0])
    end
    assert.equal(1, kernel.profile()[1].compiles)
    x[0] = NAN
    raises("flow:direction: x and z must be numbers, and not NaN", k.run, k, 0, 1)
  end)
end)
