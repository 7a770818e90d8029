-- A total by kernel.add, against the plain C loop of bench/total.c, which must reach the same bits.

local clock = require("game.sim.clock")
local kernel = require("game.sim.kernel")
local measure = require("bench.measure")
local view = require("game.sim.view")

local COUNT, PASSES = 10608, 200

local peer = measure.BUILD .. "/total"
measure.output("cc -O2 -ffp-contract=off bench/total.c -o " .. peer)

for _, type in ipairs({ "f32", "f64" }) do
  local values, sum, expected = view.new(type, COUNT), view.new(type, 1), nil
  for i = 0, COUNT - 1 do values[i] = (i * 7919 % 1013 - 500) / 3 end
  local total = kernel.new(function(i) kernel.add(sum, 0, values[i]) end)
  local rounds = measure.inTurn({
    c = function()
      local output = measure.output(("%s %s %d"):format(peer, type, COUNT))
      local time, result = output:match("(%S+) (%S+)")
      expected = tonumber(result)
      return tonumber(time)
    end,
    kernel = function()
      local best = math.huge
      sum[0] = 0
      for _ = 1, PASSES do
        local began = clock.now()
        total:run(0, COUNT)
        best = math.min(best, clock.now() - began)
      end
      assert(sum[0] == expected, "another total from the kernel")
      return best / COUNT * 1e9
    end,
  })
  measure.report(type .. ": a total, an element", rounds.time("kernel"), "ns")
  measure.report(type .. ": against C", rounds.ratio("kernel", "c"), "x time", { most = 1.5 })
end
