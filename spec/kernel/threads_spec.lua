local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local kernels = require("spec.support.kernels")
local random = require("game.sim.math").random
local view = require("game.sim.view")

local N = 70001

local function threadCount()
  return tonumber(helpers.readFile("/proc/self/status"):match("Threads:%s*(%d+)"))
end

-- Asserts that `run` gives the same on any number of threads, and gives that.
local function onAnyThreads(run)
  local expected = run()
  for _, threads in ipairs({ 2, 3, 8 }) do
    kernel.setThreads(threads)
    assert.is_true(expected == run(), "another result on " .. threads .. " threads")
  end
  return expected
end

describe("threads", function()
  after_each(function() kernel.setThreads(1) end)

  it("do not change the bytes or the order of effects", function()
    local x, sums, picked = view.new("f32", N), view.new("f32", 7), kernel.list("i32", N)
    local k = kernel.new(function(i)
      x[i] = math.sin(i) * 1000
      kernel.add(sums, i % 7, x[i])
      if random(1, i) < 0.1 then kernel.append(picked, i) end
    end)
    onAnyThreads(function()
      view.fill(x, 0)
      view.fill(sums, 0)
      picked:clear()
      k:run(5, N - 5)
      return kernels.bytes(x) .. kernels.bytes(sums) .. kernels.bytes(picked)
    end)
    assert.near(N / 10, #picked, 500)
  end)

  it("do not hold all the effects of a run that has very many", function()
    local function peak()
      return tonumber(helpers.readFile("/proc/self/status"):match("VmHWM:%s*(%d+)"))
    end
    local sums = view.new("f32", 250)
    local k = kernel.new(function(i)
      for n = 0, 249 do kernel.add(sums, n, i + 0.5) end
    end)
    local function run()
      view.fill(sums, 0)
      k:run(0, 65536)
      return kernels.bytes(sums)
    end
    local expected = run()
    helpers.writeFile("/proc/self/clear_refs", "5") -- the peak starts again from here
    local before = peak()
    kernel.setThreads(2)
    assert.is_true(expected == run())
    assert.is_true(peak() - before < 150 * 1024, "they take 250 MB in all")
  end)

  it("do not change which fault is reported", function()
    local x, list = view.new("f32", N), kernel.list("i32", 30000)
    local k = kernel.new(function(i, from)
      x[i] = math.sin(i)
      kernel.append(list, i)
      if i >= from and i % 1000 == 999 then error("failed!") end
    end)
    for from, text in pairs({ [20000] = "failed! (at index 20999)",
      [40000] = "(at index 30000)" }) do
      onAnyThreads(function()
        list:clear()
        return helpers.raises(text, k.run, k, 0, N, from)
      end)
    end
  end)

  it("are started and joined by setThreads", function()
    kernel.setThreads(2) -- a sanitizer may start one of its own with the first
    local before = threadCount()
    kernel.setThreads(5)
    kernel.setThreads(5)
    os.execute("sleep 0.05") -- the system counts a thread for a moment after it is joined
    assert.equal(before + 3, threadCount())
  end)

  it("are joined when the state closes, and a later finaliser can still run a kernel", function()
    local status, output = helpers.runLua([[
      local kernel, view
      Last = setmetatable({}, { __gc = function()
        kernel.setThreads(4)
        local v = view.new("f32", 50000)
        kernel.new(function(i) v[i] = math.sqrt(i) end):run(0, #v)
        os.execute("sleep 0.05")
        print(v[49], io.open("/proc/self/status"):read("a"):match("Threads:%s*(%d+)") - Before)
      end })
      kernel, view = require("game.sim.kernel"), require("game.sim.view")
      kernel.setThreads(4)
      Before = io.open("/proc/self/status"):read("a"):match("Threads:%s*(%d+)")
    ]])
    assert.same({ 0, "7.0\t-3\n" }, { status, output })
  end)
end)
