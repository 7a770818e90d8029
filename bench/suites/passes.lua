-- The passes of bench/passes/ on the lanes and baked, against their tuned peers of bench/peers/ in
-- LuaJIT and in scalar C, and against their own source under LuaJIT. tools/chart.lua draws them.

local measure = require("bench.measure")

local TITLES = {
  kernel = "the lanes", baked = "baked", avx2 = "baked for AVX2", tuned = "tuned LuaJIT",
  scalar = "scalar C", same = "its own source on LuaJIT",
}

-- Ours and theirs, with the targets for the geometric mean and for the worst pass.
local CONTESTS = {
  { "kernel", "tuned" }, { "kernel", "scalar" }, { "kernel", "same", mean = { least = 1.5 } },
  { "baked", "tuned", mean = { least = 3 }, worst = { least = 1.2 } }, { "baked", "scalar" },
  measure.HAS_AVX512 and { "avx2", "tuned" } or nil,
}
for _, contest in ipairs(CONTESTS) do
  contest.title = TITLES[contest[1]] .. " against " .. TITLES[contest[2]]
  contest.logSum, contest.least = 0, math.huge
end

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
    baked = peer(("%s bench/pass.lua %s best"):format(measure.baked(), name)),
    avx2 = measure.HAS_AVX512 and peer(("%s bench/pass.lua %s avx2"):format(measure.baked(), name))
      or nil,
    tuned = peer(("luajit bench/pass.lua %s tuned"):format(name)),
    same = peer(("luajit bench/pass.lua %s same"):format(name)),
    scalar = peer(scalar),
  })
  measure.report(name .. ": the lanes, a unit", rounds.time("kernel"), "ns")
  measure.report(name .. ": baked, a unit", rounds.time("baked"), "ns")
  for _, contest in ipairs(CONTESTS) do
    local ratio = rounds.ratio(contest[2], contest[1])
    contest.logSum, contest.least = contest.logSum + math.log(ratio), math.min(contest.least, ratio)
    measure.report(name .. ": " .. contest.title, ratio, "x speed")
  end
  count = count + 1
end
for _, contest in ipairs(CONTESTS) do
  measure.report("geometric mean: " .. contest.title, math.exp(contest.logSum / count), "x speed",
    contest.mean)
  if contest.worst then
    measure.report("the worst pass: " .. contest.title, contest.least, "x speed", contest.worst)
  end
end
