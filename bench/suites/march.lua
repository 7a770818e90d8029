-- bench/march.lua under each runtime. It is run as it is, so each figure is its own best of five.

local measure = require("bench.measure")

local scalar = measure.BUILD .. "/march"
measure.output("cc -O2 -ffp-contract=off -fno-math-errno bench/march.c -lm -o " .. scalar)

local PORTABLE = [[ -e 'require("game.sim.kernel").setMode("portable")']]

--- Peers that run these commands, and must all print one checksum. That of `tables`, which keeps
--- doubles, need only be near.
---@param commands table<string, string>
---@return table<string, fun(): number>
local function agreeing(commands)
  local peers, expected = {}, nil
  for name, command in pairs(commands) do
    peers[name] = function()
      local time, checksum = measure.output(command):match("(%S+) (%S+)")
      expected = expected or checksum
      assert(math.abs(checksum / expected - 1) <= (name == "tables" and 1e-6 or 0),
        "another checksum from " .. command)
      return tonumber(time)
    end
  end
  return peers
end

local function march(arguments, flags)
  return ("%s%s bench/march.lua %s"):format(measure.LUA, flags or "", arguments)
end

for _, variant in ipairs({ "heading", "flat" }) do
  local rounds = measure.inTurn(agreeing({
    kernel = march("kernel " .. variant),
    portable = march("kernel " .. variant, PORTABLE),
    tables = measure.LUA .. " bench/march_tables.lua " .. variant,
    luajit = "luajit bench/march.lua plain " .. variant,
    scalar = scalar .. " " .. variant,
  }))
  measure.report(variant .. ": the kernel, a slot", rounds.time("kernel"), "ns")
  measure.report(variant .. ": against LuaJIT", rounds.ratio("luajit", "kernel"), "x speed",
    { least = variant == "heading" and 2 or 1 })
  measure.report(variant .. ": against scalar C", rounds.ratio("scalar", "kernel"), "x speed")
  measure.report(variant .. ": against Lua tables", rounds.ratio("tables", "kernel"), "x speed")
  measure.report(variant .. ": portable lanes against Lua tables",
    rounds.ratio("tables", "portable"), "x speed")
end

local threads = measure.inTurn(agreeing({
  one = march("kernel heading 300000 1"),
  two = march("kernel heading 300000 2"),
}), 5)
measure.report("two threads against one, 300,000 slots", threads.ratio("one", "two"), "x speed",
  { least = 1.6 })

local sizes = measure.inTurn({
  small = agreeing({ march("kernel heading") })[1],
  large = agreeing({ march("kernel heading 1000000") })[1],
}, 3)
measure.report("a slot of a million against one of 10,608", sizes.ratio("large", "small"), "x time",
  { most = 1.25 })
