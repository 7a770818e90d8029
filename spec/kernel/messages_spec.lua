local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local kernels = require("spec.support.kernels")
local view = require("game.sim.view")

local raises = helpers.raises

-- A kernel of this body, and the lines that it has printed.
local function printing(body)
  local lines = {}
  local env = setmetatable({ v = view.new("f64", 200), print = function(...)
    local words = table.pack(...)
    for place = 1, words.n do words[place] = tostring(words[place]) end
    lines[#lines + 1] = table.concat(words, "|")
  end }, { __index = _G })
  return kernel.new(load("return function(i) " .. body .. " end", "=rules.lua", "t", env)()), lines
end

describe("print in a kernel", function()
  it("prints in the plain loop's order, with each value's own type", function()
    kernels.inEveryMode(function()
      local k, lines = printing([[
        if i % 70 == 0 then print(i, i / 2, i > 0, nil, "at " .. i .. "!") end
        for n = 1, i == 1 and 2 or 0 do print(("%03d %5.1f %s%%"):format(n, n / 4, n > 1)) end
        if i == 3 then print() end]])
      k:run(0, 100)
      assert.same({ "0|0.0|false|nil|at 0!", "001   0.2 false%", "002   0.5 true%", "",
        "70|35.0|true|nil|at 70!" }, lines)
    end)
  end)

  it("prints up to a fault, and no further", function()
    kernels.inEveryMode(function()
      local k, lines = printing("print('before', i) v[i] = 1 // (i - 1) print('after', i)")
      raises("(at index 1)", k.run, k, 0, 200)
      assert.same({ "before|0", "after|0", "before|1" }, lines)
    end)
  end)

  it("writes to the standard output, through __tostring", function()
    local status, output = helpers.runLua([[
      local Point = { __tostring = function(p) return "(" .. p[1] .. ")" end }
      require("game.sim.kernel").new(function(i) print(setmetatable({ i }, Point), 1) end):run(4, 2)
    ]])
    assert.same({ 0, "(4)\t1\n(5)\t1\n" }, { status, output })
  end)
end)

describe("a kernel's error", function()
  it("may be built from the values of the lowest index that meets it", function()
    kernels.inEveryMode(function()
      local k = printing("assert(i < 150, ('%d%% of %s'):format(i, 'it')) "
        .. "if i > 99 then error('unit ' .. i .. ' has ' .. i / 8) end")
      raises("rules.lua:1: unit 100 has 12.5 (at index 100)", k.run, k, 0, 200)
      raises("150% of it (at index 150)", k.run, k, 150, 9)
    end)
  end)

  it("names a misspelt field, however its table was reached", function()
    local out, STATS = view.new("f64", 9), { { speed = 1 }, { speed = 2 } }
    for name, fn in pairs({
      ["STATS[...].sped"] = function(i) out[i] = STATS[i % 2 + 1].sped * 2 end,
      ["STATS[1].sped"] = function(i) out[i] = STATS[1].sped * 2 end,
      ["field 'sped'"] = function(i) out[i] = ({ speed = i }).sped * 2 end,
      ["math.flor"] = function(i) out[i] = math.flor(i) end, -- luacheck: ignore 143
    }) do
      local k = kernel.new(fn)
      raises(("a nil value (%s)"):format(name), k.run, k, 0, 9)
    end
  end)

  it("keeps its traceback in plain mode", function()
    local function culprit(i) return 1 // (i - 3) end
    local k = kernel.new(function(i) return culprit(i) + 1 end)
    kernel.setMode("plain")
    local _, traced = xpcall(k.run, debug.traceback, k, 0, 9)
    local _, bare = pcall(k.run, k, 0, 9)
    kernel.setMode("best")
    assert.matches("zero %(at index 3%)\nstack traceback:.*culprit", traced)
    assert.matches("zero %(at index 3%)$", bare)
  end)

  it("gives advice that compiles", function()
    local out, KEYS, T = view.new("f64", 70), { "a", "b" }, { a = 1, b = 2 }
    kernels.agrees(70, function(i)
      local total, own = 0, {}
      for _, key in ipairs(KEYS) do total = total + T[key] end
      for k = 0, #out - 1 do total = total + out[k] end
      own[math.floor(i / 3) % 8] = i
      return total + (own[1] or 0)
    end)
  end)
end)
