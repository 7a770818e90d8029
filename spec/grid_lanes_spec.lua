-- The grid with the kernels' modes, threads and lists.
local buffer = require("game.sim.buffer")
local grid = require("game.sim.grid")
local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local neighbours = require("spec.support.neighbours")
local view = require("game.sim.view")

-- Enough for a build to be shared among threads, and no multiple of any vector.
local COUNT, FIRST = 6007, 3

local layouts = {}

function layouts.melee(roll) return roll(-35, 35), roll(-35, 35) end

layouts["shared spots"] = function(roll) return roll(-30, 30) // 1, roll(-30, 30) // 1 end

layouts["a pile"] = function(roll, i)
  if i % 9 == 0 then return 5, 5 end
  return layouts.melee(roll)
end

layouts["far-off crowds"] = function(roll, i) return roll(-20, 20) + i % 3 * 1e6, roll(-20, 20) end

layouts["strays at every distance"] = function(roll, i)
  if i % 9 == 0 then return 10 ^ roll(0, 30), 10 ^ roll(0, 30) end
  return layouts.melee(roll)
end

layouts["doubled cells"] = function(roll) return roll(-900, 900), roll(-900, 900) end

-- The bytes of every query's results.
local function results(type, layout)
  local roll = neighbours.dice(11)
  local x, z = neighbours.crowd(type, COUNT, function(i) return layout(roll, i) end)
  local mask, size = view.new("u8", COUNT), view.new("f32", COUNT)
  for i = 0, COUNT - 1 do mask[i], size[i] = roll(0, 7), roll(0.3, 1) end
  local memory, g, options = buffer.create(COUNT * 16), grid.new(2), { mask = mask }
  local function field(as, offset) return view.of(memory, as, offset, 16, COUNT) end
  return function()
    buffer.fill(memory, 0, 0)
    g:build(x, z, FIRST, COUNT - FIRST, mask, size)
    g:nearest(x, z, FIRST, COUNT - FIRST, 9, field("i32", 0), options)
    g:separation(x, z, FIRST, COUNT - FIRST, size, field("f32", 4), field("f32", 8), options)
    assert(g:within(x, z, FIRST, 5, 3, field("i32", 12)))
    return buffer.tostring(memory)
  end
end

describe("the grid's results", function()
  after_each(function()
    kernel.setMode("best")
    kernel.setThreads(1)
  end)

  for name, layout in pairs(layouts) do
    it("have the same bits in every mode and on any number of threads, for " .. name, function()
      for _, type in ipairs({ "f32", "f64" }) do
        local run = results(type, layout)
        local expected = run()
        assert.is_truthy(expected:find("[^\0\255]"))
        for _, mode in ipairs({ "plain", "portable", "best" }) do
          for _, threads in ipairs({ 2, 5, 1 }) do
            kernel.setMode(mode)
            kernel.setThreads(threads)
            assert.is_true(run() == expected, ("%s, %s, %d threads"):format(type, mode, threads))
          end
        end
      end
    end)
  end

  it("are right on a lattice too large for the cache", function()
    local SIDE = 340
    local x, z = neighbours.crowd("f32", SIDE * SIDE, function(i) return i % SIDE, i // SIDE end)
    local g, found = grid.new(2), view.new("i32", #x)
    local pushX, pushZ = view.new("f32", #x), view.new("f32", #x)
    kernel.setThreads(3)
    g:build(x, z, 0, #x)
    g:nearest(x, z, 0, #x, math.huge, found)
    g:separation(x, z, 0, #x, 1.25, pushX, pushZ)
    local function outward(at) return at == 0 and -0.25 or at == SIDE - 1 and 0.25 or 0 end
    for i = 1, #x - 1 do
      local right = found[i] == (i < SIDE and i - 1 or i - SIDE)
        and pushX[i] == outward(x[i]) and pushZ[i] == outward(z[i])
      if not right then error("wrong at slot " .. i) end
    end
  end)

  it("have the same bits whether the same positions come as f32 or f64", function()
    local function rounded(roll)
      local x, z = layouts.melee(roll)
      return x * 2 ^ 12 // 1 / 2 ^ 12, z * 2 ^ 12 // 1 / 2 ^ 12
    end
    assert.is_true(results("f32", rounded)() == results("f64", rounded)())
  end)
end)

describe("grid:near, on the lanes,", function()
  after_each(function() kernel.setMode("best") end)

  local function digest(i, out, g, x, z, radius)
    local sum = 0.0
    for j, dx, dz in g:near(x[i], z[i], radius[i]) do sum = sum * 0.99 + j + dx - 2 * dz + 1 end
    out[i] = sum
  end
  local walk = kernel.new(digest)

  local function agrees(g, x, z, radius)
    local expected, out = view.new("f64", #x), view.new("f64", #x)
    for i = 0, #x - 1 do digest(i, expected, g, x, z, radius) end
    for _, mode in ipairs({ "portable", "best" }) do
      kernel.setMode(mode)
      walk:run(0, #x, out, g, x, z, radius)
      assert.same(neighbours.values(expected), neighbours.values(out), mode)
    end
  end

  it("judges the very edge of a circle as plain Lua does, at every scale", function()
    for origin, step in pairs({ [0] = 1, [2 ^ 22] = 1, [2 ^ -79] = 2 ^ -80, [2 ^ 63] = 2 ^ 62 }) do
      local roll = neighbours.dice(3)
      local function place(i) return origin + i % 14 * step, origin + i // 14 * step end
      local function hair() return roll(-1, 2) // 1 * step * 10 ^ roll(-16, -1) end
      local g, builtX, builtZ = grid.new(2 * step), neighbours.crowd("f32", 196, place)
      g:build(builtX, builtZ, 0, 196)
      local x, z = neighbours.crowd("f64", 196, place)
      local radius = view.new("f64", 196)
      for i = 0, 195 do x[i], radius[i] = x[i] + hair(), math.abs(i % 6 * step + hair()) end
      agrees(g, x, z, radius)
    end
  end)

  it("gives lanes of every length their own slots, in a dense grid and a sparse one", function()
    for _, strays in ipairs({ 0, 200 }) do
      local x, z = neighbours.crowd("f32", 300 + strays, function(i)
        return i < 300 and i / 256 or 1e3 * 1.4 ^ (i - 300), 0
      end)
      local g, radius = grid.new(2), view.new("f64", 300)
      g:build(x, z, 0, #x)
      for i = 0, 299 do radius[i] = i * 7 % 300 / 256 end
      agrees(g, view.new("f32", 300), view.new("f32", 300), radius)
    end
  end)
end)

describe("grid:within, into a kernel.list,", function()
  local g, x, z = grid.new(2), neighbours.viewOf("f32", { 0, 1, 2, 9 }), view.new("f32", 4)
  g:build(x, z, 0, 4)

  it("replaces what the list held, and makes no garbage", function()
    local hits, askers = kernel.list("i32", 4), kernel.list("u8", 9)
    local options = { askers = askers }
    kernel.append(hits, 77)
    assert.equal(4, g:within(x, z, 0, 4, 1, hits, options))
    assert.same({ 1, 0, 2, 1 }, neighbours.values(hits))
    assert.same({ 0, 1, 1, 2 }, neighbours.values(askers))
    assert.equal(0, helpers.garbage(function() g:within(x, z, 0, 1, 1, hits, options) end))
    assert.same({ 1 }, neighbours.values(hits))
  end)

  it("leaves the list empty if the hits do not fit", function()
    local hits = kernel.list("i32", 3)
    kernel.append(hits, 77)
    assert.is_nil((g:within(x, z, 0, 4, 1, hits)))
    assert.equal(0, #hits)
  end)
end)
