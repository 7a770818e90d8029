local clock = require("game.sim.clock")
local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local view = require("game.sim.view")

describe("kernel.profile", function()
  local v = view.new("f64", 1000)
  local function fill(i, x) v[i] = x end
  after_each(function() kernel.profile(false) end)

  it("counts runs, indices and compiles, by file and line", function()
    local k = kernel.new(fill)
    k:run(0, 10, 1.0)
    kernel.profile(true)
    local start = clock.now()
    k:run(0, 1000, 2.0)
    k:run(5, 20, 3)
    local elapsed, rows = clock.now() - start, kernel.profile()
    assert.equal(1, #rows)
    assert.equal("spec/kernel/profile_spec.lua:8", rows[1].name)
    assert.same({ 2, 1020, 1 }, { rows[1].runs, rows[1].indices, rows[1].compiles })
    assert.equal(k.reason, rows[1].reason)
    assert.is_true(rows[1].seconds > 0 and rows[1].seconds <= elapsed)
  end)

  it("lists the slowest first, with kernels that have failed or been collected", function()
    kernel.profile(true)
    kernel.new(fill):run(0, 1, 1.0)
    local failing = kernel.new(fill)
    helpers.raises("out of bounds", failing.run, failing, 0, 1001, 1.0)
    for _ = 1, 5 do kernel.new(fill):run(0, 7, 1.0) end
    collectgarbage()
    local rows, indices = kernel.profile(), 0
    for place, row in ipairs(rows) do
      indices = indices + row.indices
      assert.is_true(place == 1 or rows[place - 1].seconds >= row.seconds)
    end
    assert.same({ 7, 1037 }, { #rows, indices })
  end)

  it("keeps its figures when it stops, and forgets them when it starts", function()
    local k = kernel.new(fill)
    kernel.profile(true)
    k:run(0, 10, 1.0)
    kernel.profile()[1].runs = 99
    kernel.profile(false)
    assert.equal(0, helpers.garbage(function() k:run(0, 10, 1.0) end))
    assert.equal(1, kernel.profile()[1].runs)
    kernel.profile(true)
    assert.same({}, kernel.profile())
  end)

  it("refuses anything but a boolean", function()
    helpers.raises("on must be true or false, got string", kernel.profile, "on")
  end)
end)
