-- Runs a generated function as a plain Lua loop and as a kernel, on each instruction set and on one
-- thread and several, and compares every byte, what it prints, and a fault's index and text.

local buffer = require("game.sim.buffer")
local checkIR = require("game.sim.kernel.ir.check")
local front = require("game.sim.kernel.front")
local generate = require("spec.support.generator")
local kernel = require("game.sim.kernel")
local scenery = require("spec.support.scenery")
local view = require("game.sim.view")
local vm = require("game.sim.core").kernel

local env, N, written, records = scenery.env, scenery.N, scenery.written, scenery.records
local START = { buffer.tostring(written), buffer.tostring(records) }

local listed = buffer.create(8 * 20000)
local function bytesOf(list, type)
  view.copy(view.of(listed, type, 0, 8, #list), list)
  return buffer.readstring(listed, 0, 8 * #list)
end

-- The bytes that `run` leaves, or the index that it faults at.
local function outcome(run)
  buffer.writestring(written, 0, START[1])
  buffer.writestring(records, 0, START[2])
  env.listF:clear()
  env.listI:clear()
  local ok, problem = pcall(run)
  if not ok then
    local text = (problem:match("<<.*>>") or ""):gsub("%-nan", "nan")
    return ("fault at %s %s %s"):format(problem:match("%(at index (%d+)%)$") or problem, text,
      scenery.printed()), problem
  end
  return buffer.tostring(written) .. buffer.tostring(records) .. bytesOf(env.listF, "f64")
    .. bytesOf(env.listI, "i64") .. scenery.printed()
end

local function difference(expected, actual)
  if expected:find("^fault at") or actual:find("^fault at") then return "the outcome" end
  local at = 1
  while expected:byte(at) == actual:byte(at) do at = at + 1 end
  return "byte " .. at - 1
end

local MODES = { "portable", "best" }

local function compare(fn, k, modes, shared, first, count, ...)
  local arguments = table.pack(...)
  local expected, plainProblem = outcome(function()
    for i = first, first + count - 1 do
      local ok, problem = pcall(fn, i, table.unpack(arguments))
      if not ok then error(("%s (at index %d)"):format(problem, i), 0) end
    end
  end)
  for place, mode in ipairs(modes) do
    local threads = shared and 1 + place or 1
    kernel.setMode(mode)
    kernel.setThreads(threads)
    local actual, problem = outcome(function() k:run(first, count, table.unpack(arguments)) end)
    if problem and problem:find("split it into several") then return nil, "too large" end
    if actual ~= expected then
      return ("%s differs on %s with %d threads, over (%d, %d)\nplain: %s\nkernel: %s"):format(
        difference(expected, actual), mode, threads, first, count, plainProblem, problem)
    end
  end
  return nil, plainProblem and "fault"
end

-- A count that is just enough for the threads, if the memory has room for it.
local function sharedCount(k)
  for count = 192, N - 64, 64 do
    if vm.shares(k[1], count) then return count + math.random(0, 63) end
  end
end

local function rounds(fn, k, modes)
  local failure, ending, threaded
  for round = 1, ({ 1, 1, 1, 1, 1, 2, 3 })[math.random(7)] do
    -- Later rounds find other numbers, types, flags and lengths where the first left off.
    scenery.arrange(round > 1)
    local arguments = { ({ 1 / 60, 2.0, 1 })[math.random(3)], math.random(0, 4),
      math.random() < 0.5, { scale = math.random() } }
    local count = math.random(1, 130)
    failure, ending = compare(fn, k, modes, false, math.random(0, 1) * math.random(0, N - count),
      count, table.unpack(arguments))
    if failure or ending == "too large" then break end
    count = round == 1 and sharedCount(k)
    if count then
      threaded, failure, ending = true, compare(fn, k, modes, true, math.random(0, N - count),
        count, table.unpack(arguments))
    end
    if failure then break end
  end
  return failure, ending, threaded
end

-- Gives nil, or a report with the seed and the source; then whether a run faulted; and then which
-- of "too large" and "threaded" it was.
return function(seed, modes)
  local source = generate(seed)
  local chunk = assert(load(source, "=generated", "t", env))
  local fn = chunk(math.random() < 0.5 and 0.25 or 3, math.random(1, 9), math.random() < 0.5)
  local run = front.run
  function front.run(job)
    local program, bindings = run(job)
    checkIR(program)
    return program, bindings
  end
  local failure, ending, threaded = rounds(fn, kernel.new(fn), modes or MODES)
  front.run = run
  kernel.setMode("best")
  kernel.setThreads(1)
  return failure and ("seed %d: %s\n%s"):format(seed, failure, source), ending == "fault",
    ending == "too large" and ending or threaded and "threaded"
end
