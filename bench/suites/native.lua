-- bench/march.lua and bench/flock.lua as baked code, and what kernel.setNative("compile") costs.
-- The suite `passes` has the other baked figures.

local measure = require("bench.measure")

local scalar = measure.BUILD .. "/march"
measure.output("cc -O2 -ffp-contract=off -fno-math-errno bench/march.c -lm -o " .. scalar)

--- Reports a script's baked speed against its peers, which must all print one checksum.
---@param title string
---@param script string with `%s` for its mode
---@param target number against LuaJIT
---@param c? string the command of a peer in C
local function contest(title, script, target, c)
  local peers, expected = {}, nil
  for name, command in pairs({
    baked = measure.baked() .. " " .. script:format("kernel"),
    avx2 = measure.HAS_AVX512 and measure.baked(nil, "avx2") .. " " .. script:format("kernel")
      or nil,
    luajit = "luajit " .. script:format("plain"),
    scalar = c,
  }) do
    peers[name] = function()
      local time, checksum = measure.output(command):match("(%S+) (%S+)")
      expected = expected or checksum
      assert(checksum == expected, "another checksum from " .. command)
      return tonumber(time)
    end
  end
  local rounds = measure.inTurn(peers)
  measure.report(title .. ": baked, a unit", rounds.time("baked"), "ns")
  measure.report(title .. ": baked against LuaJIT", rounds.ratio("luajit", "baked"), "x speed",
    { least = target })
  if peers.avx2 then
    measure.report(title .. ": baked for AVX2 against LuaJIT", rounds.ratio("luajit", "avx2"),
      "x speed")
  end
  if c then
    measure.report(title .. ": baked against scalar C", rounds.ratio("scalar", "baked"), "x speed",
      { least = 1 })
  end
end

contest("march heading", "bench/march.lua %s heading", 3.5, scalar .. " heading")
contest("march flat", "bench/march.lua %s flat", 2, scalar .. " flat")
contest("flock", "bench/flock.lua %s", 2.5)

--- A peer that gives the nanoseconds of a whole process.
---@param command string
---@return fun(): number
local function process(command)
  return measure.timed(1, function() measure.output(command) end)
end

local empty = ("rm -rf %s/bench-empty; "):format(measure.BUILD)
local first = measure.inTurn({
  cold = process(empty .. measure.baked("bench-empty") .. " bench/march.lua kernel"),
}, 3)
measure.report('"compile": a first run of march', first.time("cold") / 1e9, "s", { most = 2 })

-- With so few slots, what the baked code saves does not hide what finding it costs.
local brief = measure.baked("bench-empty") .. " bench/march.lua kernel heading 64"
measure.output(brief)
local starts = measure.inTurn({
  warm = process(brief), lanes = process((brief:gsub('"compile"', '"never"'))),
}, 31)
measure.report('"compile": a start with a warm cache, more than on the lanes',
  (starts.time("warm") - starts.time("lanes")) / 1e6, "ms", { most = 10 })
