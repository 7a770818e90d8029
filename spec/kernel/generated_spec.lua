local bytecode = require("game.sim.kernel.bytecode")
local check = require("spec.support.differential")
local generate = require("spec.support.generator")

describe("generated functions", function()
  it("give the plain loop's bytes or its fault, on every instruction set and thread count",
    function()
    local faults = 0
    for seed = 1, 400 do
      local failure, faulted = check(seed)
      assert(not failure, failure)
      faults = faults + (faulted and 1 or 0)
    end
    assert.is_true(faults > 0 and faults < 100)
  end)
end)

describe("the bytecode reader", function()
  it("reads a damaged dump, or says that it is none", function()
    local refused = 0
    for seed = 1, 100 do
      local dump = string.dump(assert(load(generate(seed), "=generated")), seed % 2 == 0)
      for _ = 1, 30 do
        local at, way = math.random(#dump), math.random(3)
        local damaged = dump:sub(1, at - 1) .. (way == 1 and "" or string.char(math.random(0, 255))
          .. dump:sub(at + way - 2 + math.random(0, 1)))
        local ok, result = pcall(bytecode.read, damaged)
        assert(ok or result:find("^not a function of Lua 5.4: "), "seed " .. seed)
        refused = refused + (ok and 0 or 1)
      end
    end
    assert.is_true(refused > 1000)
  end)
end)
