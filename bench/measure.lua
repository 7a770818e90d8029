-- How every suite measures and reports. Machines are noisy, so peers run in turn, round after
-- round, and a figure is the median of the rounds' ratios.

local clock = require("game.sim.clock")

local measure = {}

--- The interpreter and the build folder that `make bench` was given.
measure.LUA = arg[-1]
measure.BUILD = os.getenv("BUILD") or "build"

--- The start of a command that runs a Lua script with its kernels baked.
---@param cache? string a folder of the build for the compiled code
---@param mode? string one for kernel.setMode
---@return string
function measure.baked(cache, mode)
  local setting = 'local k = require("game.sim.kernel") k.setNative("compile") k.setMode("%s")'
  return ([[XDG_CACHE_HOME="$(realpath %s)/%s" %s -e '%s']]):format(measure.BUILD,
    cache or "bench-cache", measure.LUA, setting:format(mode or "best"))
end

--- Whether baked code has AVX-512 here, so that its figures with AVX2 are worth having too.
measure.HAS_AVX512 = require("game.sim.core").native.instructions() == 3

---@param values number[]
---@return number
function measure.median(values)
  local sorted = table.move(values, 1, #values, 1, {})
  table.sort(sorted)
  return (sorted[(#sorted + 1) // 2] + sorted[#sorted // 2 + 1]) / 2
end

--- A peer that gives the nanoseconds that `body(count)` takes, divided by `count`.
---@param count integer
---@param body fun(count: integer)
---@return fun(): number
function measure.timed(count, body)
  return function()
    collectgarbage()
    local start = clock.now()
    body(count)
    return (clock.now() - start) / count * 1e9
  end
end

--- A peer that gives the nanoseconds of one call of a C function that does nothing.
---@type fun(): number
measure.emptyCall = measure.timed(2000000, function(count)
  local nothing = require("game.sim.core").nothing
  for _ = 1, count do nothing() end
end)

--- Runs a command, and gives its output.
---@param command string
---@return string
function measure.output(command)
  local pipe = assert(io.popen(command))
  local text = pipe:read("a")
  assert(pipe:close(), "failed: " .. command)
  return text
end

---@class bench.Rounds
---@field time fun(name: string): number a peer's median
---@field ratio fun(over: string, under: string): number the median of the rounds' ratios

--- Calls each peer in turn, `rounds` times. A peer returns its time.
---@param peers table<string, fun(): number>
---@param rounds? integer
---@return bench.Rounds
function measure.inTurn(peers, rounds)
  local names, times = {}, {}
  for name in pairs(peers) do
    names[#names + 1], times[name] = name, {}
  end
  table.sort(names)
  for round = 1, rounds or 9 do
    for _, name in ipairs(names) do times[name][round] = peers[name]() end
  end
  return {
    time = function(name) return measure.median(times[name]) end,
    ratio = function(over, under)
      local ratios = {}
      for round, time in ipairs(times[over]) do ratios[round] = time / times[under][round] end
      return measure.median(ratios)
    end,
  }
end

--- The bytes of Lua garbage that `body` makes.
---@param body fun()
---@return number
function measure.garbage(body)
  collectgarbage("stop")
  local before = collectgarbage("count")
  body()
  local after = collectgarbage("count")
  collectgarbage("restart")
  return (after - before) * 1024
end

--- Prints one row. A target is `{ least = x }` or `{ most = x }`.
---@param name string
---@param value number
---@param unit string
---@param target? {least: number?, most: number?}
function measure.report(name, value, unit, target)
  local verdict = ""
  if target then
    local met = value >= (target.least or -math.huge) and value <= (target.most or math.huge)
    verdict = ("%s %g: %s"):format(target.least and "at least" or "at most",
      target.least or target.most, met and "met" or "MISSED")
  end
  print((("  %-62s %9.2f %-7s %s"):format(name, value, unit, verdict):gsub(" +$", "")))
  io.stdout:flush()
end

return measure
