-- The ten passes of bench/passes/ as kernels, against the same source under LuaJIT with FFI arrays.

local measure = require("bench.measure")

local logSum, count = 0, 0
for name in measure.output("ls bench/passes"):gmatch("([%w_]+)%.lua") do
  local checksums = {}
  local function peer(command)
    return function()
      local time, checksum = measure.output(command):match("(%S+) (%S+)")
      checksums[#checksums + 1] = checksum
      assert(checksum == checksums[1], "another checksum from " .. command)
      return tonumber(time)
    end
  end
  local rounds = measure.inTurn({
    kernel = peer(("%s bench/pass.lua %s best"):format(measure.LUA, name)),
    luajit = peer("luajit bench/pass.lua " .. name),
  })
  local ratio = rounds.ratio("luajit", "kernel")
  logSum, count = logSum + math.log(ratio), count + 1
  measure.report(("%s (%.1f ns a unit), against LuaJIT"):format(name, rounds.time("kernel")), ratio,
    "x speed", { least = 0.6 })
end
measure.report("the geometric mean", math.exp(logSum / count), "x speed", { least = 1.5 })
