-- bench/flock.lua: a game's own neighbour rule, against a tuned LuaJIT peer. It is run as it is, so
-- each figure is its own best of twelve.

local measure = require("bench.measure")

local CHECKSUM = "139660.246"

---@param command string
---@return fun(): number
local function peer(command)
  return function()
    local time, checksum = measure.output(command):match("(%S+) (%S+)")
    assert(checksum == CHECKSUM, "another checksum from " .. command)
    return tonumber(time) --[[@as number]]
  end
end

local rounds = measure.inTurn({
  one = peer(measure.LUA .. " bench/flock.lua kernel"),
  two = peer(measure.LUA .. " bench/flock.lua kernel 50000 2"),
  luajit = peer("luajit bench/flock.lua plain"),
})
measure.report("the kernel and the build, a unit", rounds.time("one"), "ns")
measure.report("against LuaJIT", rounds.ratio("luajit", "one"), "x speed", { least = 1.5 })
measure.report("two threads against one", rounds.ratio("one", "two"), "x speed", { least = 1.6 })
