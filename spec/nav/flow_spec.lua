local State = require("game.sim.state")
local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local kernels = require("spec.support.kernels")
local maps = require("spec.support.maps")
local nav = require("game.sim.nav")
local view = require("game.sim.view")

local random = math.random

local function solved(map, goals)
  local flow = map:flow()
  assert.is_true(flow:solve(goals))
  return flow
end

local function degreesOff(flow, x, z, toX, toZ)
  local dx, dz = flow:direction(x, z)
  assert(math.abs(dx * dx + dz * dz - 1) < 1e-12)
  return math.deg(math.abs(math.atan(dx * toZ - dz * toX, dx * toX + dz * toZ)))
end

describe("a flow", function()
  it("has the distances of a simple Dijkstra", function()
    for seed = 1, 36 do
      local map, goals = maps.generated(seed)
      local flow, expected = solved(map, goals), maps.dijkstra(map, goals)
      for cell = 0, #map.cost - 1 do
        local ours, theirs = flow:distance(map:centre(cell)), expected[cell] or math.huge
        assert(ours == theirs or math.abs(ours / theirs - 1) < 1e-13, seed)
      end
    end
  end)

  it("is exact along the longest row of the slowest ground", function()
    local map = maps.of(8192, 1, 2, function() return 255 end)
    local flow = solved(map, { 8191 })
    assert.same({ 8191 * 255 * 2, 1, 0 }, { flow:distance(-8191, 0), flow:direction(-8191, 0) })
  end)

  it("has no way before a solve, in a wall, off the map, or to a goal in a wall", function()
    local map = maps.drawn({ "..#." })
    local flow = map:flow()
    local function at(x) return { flow:distance(x, 0), flow:direction(x, 0) } end
    assert.same({ math.huge, 0, 0 }, at(-1.5))
    flow:solve({ 0, 2 })
    assert.same({ { 0, 0, 0 }, { 1, -1, 0 } }, { at(-1.2), at(-0.5) })
    for _, x in ipairs({ 0.5, 1.5, -3 }) do assert.same({ math.huge, 0, 0 }, at(x)) end
    flow:solve({})
    assert.same({ math.huge, 0, 0 }, at(-1.5))
  end)

  it("takes its goals from an array, a view or a list", function()
    local map, list = maps.generated(6), kernel.list("i32", 9)
    for _, cell in ipairs({ 5, 1, 5 }) do kernel.append(list, cell) end
    local expected = maps.field(solved(map, { 1, 5 }))
    assert.equal(expected, maps.field(solved(map, list)))
    assert.equal(expected, maps.field(solved(map, kernels.viewOf("f64", { 5, 1 }))))
  end)

  it("brings every walker home within 1.1 times the distance and a cell", function()
    local walks = 0
    for seed = 1, 36 do
      local map, goals = maps.generated(seed)
      local flow, size = solved(map, goals), map.cellSize
      for _ = 1, 12 do
        local x, z = map:centre(random(0, #map.cost - 1))
        x, z = x + random(-4, 3) / 8 * size, z + random(-4, 3) / 8 * size
        local limit = 1.1 * flow:distance(x, z) + size
        if limit < math.huge then
          assert(maps.walk(flow, x, z, (0.1 + random() * 0.9) * size, limit) <= limit, seed)
          walks = walks + 1
        end
      end
    end
    assert.is_true(walks > 200)
  end)

  it("leads between two slow cells by their corner", function()
    local flow = solved(maps.drawn({ "19", "91" }), { 0 })
    assert.is_true(degreesOff(flow, 0.9, 0.1, -0.9, -0.1) < 1e-9)
    assert.is_true(degreesOff(flow, 0, 0, -1, -1) < 1e-9)
  end)

  it("points straight at a goal in sight, and at the corner that hides one", function()
    local map = maps.of(81, 81, 1, function(c, r) return r == 50 and c <= 43 and 0 or 1 end)
    local flow = solved(map, { map:cell(0, 0) })
    math.randomseed(1)
    for _ = 1, 2000 do
      local x, z = random() * 80 - 40, random() * 80 - 40
      if z < 9 and x * x + z * z > 1 then
        assert(degreesOff(flow, x, z, -x, -z) < 1e-6)
      elseif z > 11 and x > 4.5 / 9.5 * z then
        assert(degreesOff(flow, x, z, -x, -z) < 5)
      elseif z > 14 and x < 0 then
        assert(degreesOff(flow, x, z, 4 - x, 11 - z) < 5)
      end
    end
  end)
end)

describe("a budgeted solve", function()
  it("keeps the old field meanwhile, and ends as one with the costs of its start", function()
    for seed = 1, 12 do
      local map, goals = maps.generated(seed)
      local flow, expected = solved(map, { 0 }), maps.field(solved(map, goals))
      local old, budget = maps.field(flow), random(#map.cost // 4 + 1)
      assert.is_false(flow:solve(goals, 0))
      view.fill(map.cost, 0)
      assert.equal(old, maps.field(flow))
      while not flow:resume(budget) do assert(budget < 50 or old == maps.field(flow)) end
      assert.equal(expected, maps.field(flow))
      assert.is_true(flow:resume(1))
    end
  end)

  it("settles that many cells a call, and gives way to a new solve", function()
    local map = nav.map({ width = 30, depth = 30 })
    local flow, calls = map:flow(), 2
    assert.is_false(flow:solve({ 899 }, 450))
    assert.is_false(flow:solve({ 0 }, 100))
    while not flow:resume(100) do calls = calls + 1 end
    assert.equal(9, calls)
    assert.equal(maps.field(solved(map, { 0 })), maps.field(flow))
  end)
end)

describe("in a State,", function()
  it("a map and a flow go on from the middle of a solve, in place", function()
    local map, goals = maps.generated(8)
    map.height[3] = 7
    local flow = solved(map, { #map.cost // 2 })
    assert.is_false(flow:solve(goals, #map.cost // 3))
    local state, old = State.new({ map = map, flow = flow }), maps.field(flow)
    local text = state:save()
    flow:resume()

    local other = nav.map({ width = map.width, depth = map.depth, cellSize = map.cellSize })
    local twin = other:flow()
    local twins = State.new({ map = other, flow = twin })
    twins:restore(text)
    assert.same({ 7, old }, { other.height[3], maps.field(twin) })
    repeat until twin:resume(17)
    assert.equal(maps.field(flow), maps.field(twin))
    assert.equal(state:hash(), twins:hash())
  end)

  it("a flow hashes the same on every machine", function()
    local map = maps.of(64, 48, 1, function(c, r) return (c * c + r * 7) % 11 // 3 end)
    local flow = solved(map, { 2, 700, 3000 })
    assert.equal("2e183a2dde04ae31", State.new({ flow = flow }):hash())
  end)

  it("a save of another shape is refused", function()
    local text = State.new({ map = nav.map({ width = 2, depth = 3 }) }):save()
    local state = State.new({ map = nav.map({ width = 3, depth = 2 }) })
    helpers.raises("2 by 3 cells", state.restore, state, text)
  end)

  it("a solve that a forged save has damaged ends, and the next is sound", function()
    local map, goals = maps.generated(8)
    local flow, expected, refusals = map:flow(), maps.field(solved(map, goals)), 0
    for _ = 1, 600 do
      flow:solve(goals, random(#map.cost // 2))
      for _ = 1, random(20) do
        local list = flow.lists[({ "search", "search", "nextAims", "nextDistances" })[random(4)]]
        list[random(0, #list - 1)] = ({ random(0), random(0, 9) * 64, random(0, 999) })[random(3)]
      end
      local ok, problem = pcall(flow.resume, flow)
      assert(ok or problem:find("damaged save", 1, true), problem)
      refusals = refusals + (ok and 0 or 1)
    end
    assert.is_true(refusals > 0 and refusals < 600)
    flow:solve(goals)
    assert.equal(expected, maps.field(flow))
  end)
end)
