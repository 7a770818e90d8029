-- The passes of bench/passes/ as kernels, against their tuned peers of bench/peers/ in LuaJIT and
-- in scalar C, and against their own source under LuaJIT.

local measure = require("bench.measure")

local PEERS = {
  { key = "tuned", title = "tuned LuaJIT", logSum = 0 },
  { key = "scalar", title = "scalar C", logSum = 0 },
  { key = "same", title = "its own source on LuaJIT", logSum = 0, target = { least = 1.5 } },
}

local count = 0
for name in measure.output("ls bench/passes"):gmatch("([%w_]+)%.lua") do
  local expected
  local function peer(command)
    return function()
      local time, checksum = measure.output(command):match("(%S+) (%S+)")
      expected = expected or checksum
      assert(checksum == expected, "another checksum from " .. command)
      return tonumber(time)
    end
  end
  local scalar = ("%s/pass-%s"):format(measure.BUILD, name)
  measure.output(("cc -O2 -ffp-contract=off -fno-math-errno bench/peers/%s.c -lm -o %s")
    :format(name, scalar))
  local rounds = measure.inTurn({
    kernel = peer(("%s bench/pass.lua %s best"):format(measure.LUA, name)),
    tuned = peer(("luajit bench/pass.lua %s tuned"):format(name)),
    same = peer(("luajit bench/pass.lua %s same"):format(name)),
    scalar = peer(scalar),
  })
  measure.report(name .. ": the kernel, a unit", rounds.time("kernel"), "ns")
  for _, other in ipairs(PEERS) do
    local ratio = rounds.ratio(other.key, "kernel")
    other.logSum = other.logSum + math.log(ratio)
    measure.report(name .. ": against " .. other.title, ratio, "x speed")
  end
  count = count + 1
end
for _, other in ipairs(PEERS) do
  measure.report("the geometric mean against " .. other.title, math.exp(other.logSum / count),
    "x speed", other.target)
end
