local History = require("game.sim.kernel.history")
local check = require("game.sim.kernel.ir.check")
local front = require("game.sim.kernel.front")
local generate = require("spec.support.generator")
local helpers = require("spec.support.helpers")
local lanes = require("game.sim.kernel.lanes")
local scenery = require("spec.support.scenery")
local view = require("game.sim.view")

local function irOf(fn, ...)
  return (front.run({ fn = fn, given = table.pack(...), history = History.new(), spent = 0 }))
end

-- Every table that can be reached from the IR, with a copy of each. Inputs and sayings are opaque.
local function survey(program)
  local copies, waiting = { [program] = {} }, { program }
  for _, each in ipairs(waiting) do
    for key, field in pairs(each) do
      copies[each][key] = field == field and field
      if type(field) == "table" and not copies[field] and key ~= "input" and key ~= "site" then
        copies[field], waiting[#waiting + 1] = {}, field
      end
    end
  end
  return copies
end

describe("the IR", function()
  it("is left as it was by the lanes back end", function()
    scenery.arrange(false)
    for seed = 1, 30 do
      local fn = load(generate(seed), "=generated", "t", scenery.env)(0.25, 3, true)
      local program = irOf(fn, 0.5, 2, true, { scale = 2 })
      local before = survey(program)
      lanes.run(program)
      for each, now in pairs(survey(program)) do
        for key, field in pairs(now) do assert(before[each][key] == field, key) end
        for key in pairs(before[each]) do assert(now[key] ~= nil, key) end
      end
    end
  end)

  it("is refused by its checker when it breaks a rule", function()
    local v = view.new("f64", 1)
    for rule, damage in pairs({
      ["undeclared field register"] = function(nodes) nodes[1].register = 1 end,
      ["reads what is not made yet"] = function(nodes) nodes[1], nodes[2] = nodes[2], nodes[1] end,
      ["wrong kind of operand 1"] = function(nodes) nodes[2][1] = nodes[2].home end,
      ["varies less than its operand"] = function(nodes) nodes[2].variance = 2 end,
    }) do
      local program = irOf(function(i) v[i] = -v[i] end)
      check(program)
      damage(program.bodies[1].nodes)
      helpers.raises(rule, check, program)
    end
  end)
end)

describe("the tour of the code", function()
  it("shows what each stage prints", function()
    local status, output = helpers.runLua('arg = {} dofile("tools/stages.lua")')
    assert.equal(0, status)
    local tour, stages = helpers.readFile("docs/tour.md"), 0
    for printed in output:gmatch("== %a+\n(.-\n)\n") do
      assert(tour:find(printed, 1, true), "docs/tour.md lacks:\n" .. printed)
      stages = stages + 1
    end
    assert.equal(3, stages)
  end)
end)

describe("a compile", function()
  local PRELUDE = [[
    local kernel, v = require("game.sim.kernel"), require("game.sim.view").new("f64", 64)
    local function body(text)
      return load("local v = ... return function(i) local x = v[i]\n" .. text .. "v[i] = x end")(v)
    end
    local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
    local chain
    for k = 1, 30000 do chain = { next = chain } end
    local k, peak = kernel.new(%s), 0
    debug.sethook(function() peak = math.max(peak, collectgarbage("count")) end, "", 10000)
    io.write(select(2, pcall(k.run, k, 0, 64)) or "compiled")
    io.write(peak < 100 * 1024 and "" or " TOO BIG")
  ]]
  for source, ending in pairs({
    ["function(i) v[i] = fib(40) end"] = "cannot be so large, with its calls inlined",
    ["function(i) local link = chain for _ = 1, i do link = link.next end end"] = "table entries",
    ["body(('x = x * 1.5 + i\\n'):rep(50000))"] = "bytecode instructions in one function",
    ["body(('x = x * 1.5 + i\\n'):rep(20000))"] = "compiled",
  }) do
    it("ends in bounded memory, for " .. source, function()
      local status, output = helpers.runLua(PRELUDE:format(source))
      assert.equal(0, status)
      assert.matches(ending, output, 1, true)
      assert.is_nil(output:find("TOO BIG"))
    end)
  end
end)
