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
