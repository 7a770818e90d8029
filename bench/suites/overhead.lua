-- What a kernel costs besides its lanes: a run of one slot, the first compile, and many views.

local clock = require("game.sim.clock")
local kernel = require("game.sim.kernel")
local measure = require("bench.measure")
local view = require("game.sim.view")

--- A fresh copy of bench/march.lua's function for one unit, over a deployed table.
---@return function
local function marchStep()
  local step
  local recorder = setmetatable({
    new = function(fn)
      step = fn
      return { run = function() end }
    end,
  }, { __index = kernel })
  local env = setmetatable({
    print = function() end,
    require = function(name) return name == "game.sim.kernel" and recorder or require(name) end,
  }, { __index = _G })
  assert(loadfile("bench/march.lua", "t", env))("kernel", "heading")
  return step
end

local k = kernel.new(marchStep())
local function runs(count)
  for _ = 1, count do k:run(1, 1, 1e-9) end
end
runs(1)
local rounds = measure.inTurn({ run = measure.timed(50000, runs), empty = measure.emptyCall })
measure.report("a run of one slot of march", rounds.ratio("run", "empty"), "calls", { most = 100 })
measure.report("its garbage", measure.garbage(function() runs(1) end), "bytes", { most = 0 })

--- A peer that times `body` on a function that no kernel has seen.
local function once(body)
  return function()
    local step = marchStep()
    collectgarbage()
    local start = clock.now()
    body(step)
    return clock.now() - start
  end
end
rounds = measure.inTurn({
  compile = once(function(step) kernel.new(step):run(0, 1, 1 / 60) end),
  plain = once(function(step)
    for i = 0, 10607 do step(i, 1 / 60) end
  end),
})
measure.report("a first compile of march, against a plain pass", rounds.ratio("compile", "plain"),
  "x time", { most = 1 })

--- A peer that copies a column to each of `count` views, and gives the time for one. The range
--- moves, so that every run is judged afresh.
local function copier(count)
  local layers, from = {}, view.new("f32", 1025)
  for place = 1, count do layers[place] = view.new("f32", 1025) end
  local copy = kernel.new(function(i)
    for place = 1, #layers do layers[place][i] = from[i] end
  end)
  copy:run(0, 1024)
  return measure.timed(4000, function(total)
    for run = 1, total // count do copy:run(run % 2, 1024) end
  end)
end
rounds = measure.inTurn({ few = copier(100), many = copier(1000) })
measure.report("a view of a thousand against one of a hundred", rounds.ratio("many", "few"),
  "x time", { most = 3 })
