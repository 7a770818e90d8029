-- bench/nav.lua: solving a maze, and walking it, against LuaJIT.

local measure = require("bench.measure")

local checksums = {}

--- Peers of one `work` must agree on its checksum.
---@param work string
---@param command string
---@return fun(): number
local function peer(work, command)
  return function()
    local time, checksum = measure.output(command):match("(%S+)%s+(%S+)")
    checksums[work] = checksums[work] or checksum
    assert(checksum == checksums[work], "another checksum from " .. command)
    return tonumber(time) --[[@as number]]
  end
end

local OURS, THEIRS = measure.LUA .. " bench/nav.lua ", "luajit bench/nav.lua "

local solves = measure.inTurn({
  ours = peer("512", OURS .. "solve"),
  luajit = peer("512", THEIRS .. "solve"),
  large = peer("4096", OURS .. "solve 4096"),
}, 3)
measure.report("a solve of a maze of 512 by 512", solves.time("ours") * 512 * 512 / 1e6, "ms")
measure.report("against a binary heap under LuaJIT", solves.ratio("luajit", "ours"), "x speed",
  { least = 3 })
measure.report("a cell at 4,096 each way, against 512", solves.ratio("large", "ours"), "x time",
  { most = 3 })

local walks = measure.inTurn({
  baked = peer("walk", OURS .. "walk compile"),
  lanes = peer("walk", OURS .. "walk never"),
  luajit = peer("walk", THEIRS .. "walk " .. measure.LUA),
}, 5)
measure.report("direction and slide for a unit, baked", walks.time("baked"), "ns")
measure.report("against the same Lua under LuaJIT", walks.ratio("luajit", "baked"), "x speed",
  { least = 1.5 })
measure.report("on the lanes, against that", walks.ratio("luajit", "lanes"), "x speed")
