-- What the versions of Lua write differently. Each runs these with its own reader.
local generate = require("spec.support.generator")
local kernels = require("spec.support.kernels")
local reader = require("game.sim.kernel.reader")
local view = require("game.sim.view")

local function compiled(source, ...) return assert(load(source, "=rules.lua"))(...) end

describe("the reader", function()
  it("reads integers of every size and sign", function()
    for bits = 0, 63, 7 do
      for _, constant in ipairs({ 1 << bits, -(1 << bits), (1 << bits) - 1, ~(1 << bits) }) do
        kernels.agrees(3, compiled(("return function(i) return i ~ 0x%x end"):format(constant)))
      end
    end
  end)

  it("reads a string that several functions share, and a method with a long name", function()
    local name = ("long"):rep(20)
    kernels.agrees(5, compiled((([[
      return function(i)
        local t = { shared = i, [""] = 2 }
        function t:NAME() return self.shared + #"shared" * self[""] end
        return t:NAME() + t.shared
      end]]):gsub("NAME", name))))
  end)

  it("places each item of a long constructor", function()
    local items = {}
    for k = 1, 1200 do items[k] = k * 3 end
    local source = "return function(i) local t = { %s } return t[70] + t[300] * t[1200] + i end"
    kernels.agrees(3, compiled(source:format(table.concat(items, ", "))))
  end)

  it("keeps the variables of nested loops apart, with closures and early exits", function()
    kernels.agrees(40, function(i)
      local sum, last = 0, nil
      for a = 1, i % 5 do
        for place, b in ipairs({ 3, a, i }) do
          local function add() sum, b = sum + a * place, b + 1 end
          if b > 20 then break end
          if b % 4 == 0 then goto continue end
          add()
          last = b
          ::continue::
        end
      end
      return sum * 100 + (last or -1)
    end)
  end)

  it("knows the line of a statement after a long gap, whatever the length of the names", function()
    for length = 1, 4 do
      local v = view.new("f64", 70)
      local source = "local v = ... return function(i) v[i] = #'%s'%s v[i] = os.time() end"
      local fn = compiled(source:format(("x"):rep(length), ("\n"):rep(300)), v)
      assert.matches("^rules.lua:301: ", kernels.refuses("os.time", v, fn))
    end
  end)

  it("reads a damaged dump, or says that it is none", function()
    local refused = 0
    for seed = 1, 100 do
      local dump = string.dump(assert(load(generate(seed), "=generated")), seed % 2 == 0)
      for _ = 1, 30 do
        local at, way = math.random(#dump), math.random(3)
        local damaged = dump:sub(1, at - 1) .. (way == 1 and "" or string.char(math.random(0, 255))
          .. dump:sub(at + way - 2 + math.random(0, 1)))
        local ok, result = pcall(reader.undump, damaged, 1 << 20)
        assert(ok or result:find("^not a function of " .. _VERSION), "seed " .. seed)
        refused = refused + (ok and 0 or 1)
      end
    end
    assert.is_true(refused > 1000)
  end)
end)

if _VERSION == "Lua 5.4" then return end

describe("under Lua 5.5 a kernel", function()
  it("reads declared globals, and ignores a name for its ... that it does not use", function()
    kernels.agrees(9, compiled([[
      global <const> math
      local function largest(...unused) return math.max(...) end
      return function(i) global select return largest(i, select(2, 3, 4)) end]]))
  end)

  for statement, text in pairs({
    ["local function f(...t) return t[1] end v[i] = f(i)"] = "name its ...; write local args",
    ["local function f(...t) t[1] = 2 return ... end v[i] = f(i)"] = "name its ...",
    ["global fresh = i"] = "define a global; make it a local",
  }) do
    it("refuses " .. statement, function()
      local v = view.new("f64", 70)
      local fn = compiled("local v = ... return function(i) v[i] = 1\n" .. statement .. " end", v)
      assert.matches("^rules.lua:2: ", kernels.refuses(text, v, fn))
    end)
  end
end)
