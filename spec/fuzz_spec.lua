local helpers = require("spec.support.helpers")

local function fuzz(options, prefix)
  local status, output, errors =
    helpers.run(("%s %s tools/fuzz.lua %s"):format(prefix or "", helpers.LUA, options))
  return status, output .. errors
end

-- Runs the fuzzer on a library that `source` has changed.
local function fuzzAfter(source)
  return fuzz("rounds=3", "LUA_INIT=" .. helpers.quote(source))
end

describe("the fuzzer", function()
  it("reaches every public function but the GPU's, and finds no fault", function()
    local status, output = fuzz("rounds=40")
    assert.equal(0, status, output)
  end)

  it("reaches those of the GPU too, and finds no fault #gl", function()
    local status, output = fuzz("gl=1 seed=1000 rounds=26")
    assert.equal(0, status, output)
  end)

  it("prints the seed and the calls when the process dies", function()
    local status, output = fuzzAfter("require('game.sim.kernel').mode = function() os.exit(9) end")
    assert.equal(1, status)
    assert.matches("^seed (%d+)\n.*kernel.mode%([^\n]*%)\nfailed with seed %1: exit 9\n", output)
  end)

  it("leaves no file where it is run, whatever a function writes", function()
    local status, output = fuzzAfter([[
      require("game.sim.kernel").mode = function() assert(io.open("stray", "w")):close() end]])
    assert.equal(0, status, output)
    assert.is_nil((os.remove("stray")))
  end)

  it("fails on an unclear error, a refusal that changes something, and a new function", function()
    local status, output = fuzzAfter([[
      local kernel, buffer = require("game.sim.kernel"), require("game.sim.buffer")
      function kernel.mode() return #nil end
      function buffer.readu8(b) buffer.fill(b, 0, math.random(255)) error("refused") end
      function kernel.novel() error("refused") end]])
    assert.equal(1, status)
    assert.matches("kernel.novel never accepted a call", output, 1, true)
    assert.matches("kernel.mode raised no clear message", output, 1, true)
    assert.matches("buffer.readu8 raised, and yet changed its object", output, 1, true)
  end)
end)
