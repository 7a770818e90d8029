-- In a process of its own, because a state keeps its baked files.
local helpers = require("spec.support.helpers")

-- `make sanitize` gives its flags here. The shapes are built at -O2, as users build their kernels.
local GIVEN = os.getenv("BAKED_CC")
local CC, SHAPES_CC = GIVEN or "cc -O1", GIVEN or "cc -O2"

-- What is baked for, the first seed, and the mode: "best" goes beyond the lanes' own where it can.
local CASES = {
  { "their own memory", 1, '"best"' }, { "their own memory", 11, "kernel.mode()" },
  { "their own memory", 21, '"portable"' }, { "any memory", 31, "kernel.mode()" },
}

describe("generated functions, baked", function()
  for _, case in ipairs(CASES) do
    it(("match the plain loop, for %s in %s"):format(case[1], case[3]), function()
      local status, output, errors = helpers.runLua(([[
        local compare = require("spec.support.baked_differential")
        local kernel = require("game.sim.kernel")
        local seeds = {}
        for k = 1, 10 do seeds[k] = %d + k - 1 end
        io.write(table.concat(compare(seeds, %q, %s, %s), "\n"))
      ]]):format(case[2], CC, case[3], case[1] == "any memory"))
      assert.same({ 0, "", "" }, { status, output, errors })
    end)
  end
end)

describe("packs, rows, corners, records and maths, baked", function()
  it("match the plain loop on every instruction set", function()
    local build = "env -u LD_PRELOAD " .. SHAPES_CC .. " -Wall -Wextra -Werror -shared -fPIC "
      .. "-I${LUA_INCDIR:-/usr/include/lua5.4} %s $BAKED_LIBS -o %s"
    assert.same({ 0, "", "" },
      { helpers.run(helpers.LUA .. " spec/support/baked_shapes.lua " .. helpers.quote(build)) })
  end)
end)
