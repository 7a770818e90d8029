local Grid = require("game.sim.grid")
local kernel = require("game.sim.kernel")
local kernels = require("spec.support.kernels")
local raises = require("spec.support.helpers").raises
local view = require("game.sim.view")

local function crowd(count, side, type)
  math.randomseed(count)
  local function place() return math.random() * side end
  local x, z = kernels.viewOf(type or "f32", count, place), kernels.viewOf("f32", count, place)
  local g = Grid.new(2)
  g:build(x, z, 0, count)
  return g, x, z
end

-- Asserts that the lanes leave in `out` what the plain loop does, and gives that.
local function agrees(count, fn, ...)
  local expected, k = view.new("f64", count), kernel.new(fn)
  for i = 0, count - 1 do fn(i, expected, ...) end
  for _, setting in ipairs({ { "plain", 1 }, { "portable", 1 }, { "best", 1 }, { "best", 3 } }) do
    local out = view.new("f64", count)
    kernel.setMode(setting[1])
    kernel.setThreads(setting[2])
    k:run(0, count, out, ...)
    assert.is_true(kernels.bytes(expected) == kernels.bytes(out), table.concat(setting, " "))
  end
  return expected
end

-- Its result depends on every neighbour, and on their order.
local function digest(i, out, g, x, z, radius)
  local sum = 0.0
  for j, dx, dz in g:near(x[i], z[i], radius) do sum = sum * 0.99 + j + dx - 2 * dz + 1 end
  out[i] = sum
end

local function tally(i, out, g, x, z, radius)
  local count = 0
  for _ in g:near(x[i], z[i], radius) do count = count + 1 end
  out[i] = count
end

describe("g:near in a kernel", function()
  after_each(function()
    kernel.setMode("best")
    kernel.setThreads(1)
  end)

  it("finds what brute force finds", function()
    local g, x, z = crowd(300, 30)
    local counts = agrees(300, tally, g, x, z, 3)
    for i = 0, 299 do
      local count = 0
      for j = 0, 299 do
        if (x[j] - x[i]) ^ 2 + (z[j] - z[i]) ^ 2 <= 9 then count = count + 1 end
      end
      assert.equal(count, counts[i])
    end
  end)

  it("keeps the plain loop's order, in dense and sparse grids and with doubles", function()
    for _, type in ipairs({ "f32", "f64" }) do
      local g, x, z = crowd(1000, 50, type)
      agrees(1000, digest, g, x, z, 2.5)
      x[3], z[4] = 1e9, -1e12
      g:build(x, z, 0, 1000)
      agrees(1000, digest, g, x, z, 2.5)
    end
  end)

  it("takes break, return and goto continue, and a radius for each unit", function()
    agrees(700, function(i, out, g, x, z)
      local last = -1
      for j, dx in g:near(x[i], z[i], i % 5) do
        if j == i then goto continue end
        if dx > 1.5 then break end
        if j % 11 == 0 then
          out[i] = -j - last / 1000
          return
        end
        last = j
        ::continue::
      end
      out[i] = last
    end, crowd(700, 40))
  end)

  it("nests, follows itself, and stands in branches, loops and helpers", function()
    local function around(g, x, z, radius) return g:near(x, z, radius) end
    agrees(400, function(i, out, g, x, z)
      local sum = 0
      for j, dx, _, surplus in g:near(x[i], z[i], 2) do
        if j % 3 > 0 and not surplus then
          for k, _, dz in around(g, x[j], z[j], 1.5) do
            if k == i then break end
            sum = sum * 0.5 + k + dx * dz
          end
        end
        for k in g:near(z[j], x[j], 1) do sum = sum + k end
      end
      for radius = 1, i % 3 do
        for j in g:near(x[i], z[i], radius) do sum = sum - j end
      end
      out[i] = sum
    end, crowd(400, 30))
  end)

  it("carries values that take each other's place", function()
    agrees(400, function(i, out, g, x, z)
      local least, second, a, b = math.huge, math.huge, 1, 2
      for j, dx in g:near(x[i], z[i], 3) do
        if dx < least then
          least, second = dx, least
        elseif dx < second then
          second, a, b = dx, b, a + j
        end
        if a > 900 then break end
      end
      out[i] = least + 3 * math.min(second, 9) + a * 100 - b
    end, crowd(400, 30))
  end)

  it("lets each unit choose its grid", function()
    local g, x, z = crowd(500, 30)
    local other = Grid.new(3)
    other:build(z, x, 100, 300)
    agrees(500, function(i, out, grids) digest(i, out, grids[i % 3], x, z, 2) end,
      { [0] = g, other, g })
  end)

  it("lets a kernel write its own position, and add to its neighbours", function()
    local function shove(i, g, x, z, hits)
      for j, dx, dz in g:near(x[i], z[i], 2) do
        x[i], z[i] = x[i] - dx * 0.1, z[i] - dz * 0.1
        kernel.add(hits, j, dx / 3)
      end
    end
    local function result(run)
      local hits, g, x, z = view.new("f32", 3000), crowd(3000, 70)
      run(g, x, z, hits)
      return kernels.bytes(x) .. kernels.bytes(z) .. kernels.bytes(hits)
    end
    local expected = result(function(...) for i = 0, 2999 do shove(i, ...) end end)
    for threads = 1, 2 do
      kernel.setThreads(threads)
      assert.is_true(expected == result(function(...) kernel.new(shove):run(0, 3000, ...) end))
    end
  end)

  it("finds nobody in an empty grid, or from a place or a radius that is no number", function()
    local g, x, z = crowd(100, 10)
    assert.equal(0, agrees(100, tally, Grid.new(1), x, z, 5)[7])
    for _, radius in ipairs({ 0 / 0, -1.0 }) do
      assert.equal(0, agrees(100, tally, g, x, z, radius)[7])
    end
    x[5], z[6], x[7] = 0 / 0, math.huge, -math.huge
    g:build(x, z, 0, 100)
    local counts = agrees(100, tally, g, x, z, math.huge)
    assert.same({ 97, 0, 0, 0 }, { counts[4], counts[5], counts[6], counts[7] })
  end)

  it("visits all of a crush in one cell", function()
    local g, x, z = crowd(3000, 0.01)
    agrees(70, digest, g, x, z, 1)
    local out = view.new("f64", 3000)
    kernel.new(tally):run(0, 3000, out, g, x, z, 1)
    assert.equal(3000, out[2999])
  end)

  it("sees each run's build, and no grid of an earlier run", function()
    local k, out, watch = kernel.new(tally), view.new("f64", 64), setmetatable({}, { __mode = "k" })
    local x = view.new("f32", 5000)
    for round = 1, 4 do
      local g = Grid.new(1)
      watch[g] = true
      for _, count in ipairs({ round, 1000 * round, 0 }) do
        g:build(x, x, 0, count)
        collectgarbage()
        k:run(0, 64, out, g, x, x, 1)
        assert.equal(count, out[63])
      end
    end
    collectgarbage()
    assert.is_nil(next(watch))
  end)

  it("faults at the lowest index that goes wrong", function()
    local g, x, z = crowd(200, 20)
    local short, expected = view.new("f32", 195), nil
    local k = kernel.new(function(i, out)
      for j in g:near(x[i], z[i], 2) do out[i] = short[j] end
    end)
    kernels.inEveryMode(function()
      local message = raises("out of bounds", k.run, k, 0, 200, view.new("f32", 200))
      expected = expected or message:match("%(at index %d+%)")
      assert.matches(expected, message, 1, true)
    end)
  end)

  it("refuses a second loop over one call, and arguments that are no numbers", function()
    local out, g = view.new("f32", 70), crowd(10, 5)
    kernels.refuses("near", out, function(i)
      local walk = g:near(i, i, 3)
      for j in walk do out[i] = j end
      for j in walk do out[i] = -j end
    end)
    kernels.refuses("near", out, function(i)
      for j in g:near(i, i) do out[i] = j end
    end)
  end)
end)
