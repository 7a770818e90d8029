-- In a process of its own, because a state keeps its baked files.
local helpers = require("spec.support.helpers")

-- `make sanitize` gives its flags here.
local CC = os.getenv("BAKED_CC") or "cc -O1"

describe("generated functions, baked", function()
  for _, case in ipairs({ { "their own memory", 1, false }, { "any memory", 11, true } }) do
    it("give the plain loop's bytes or its fault, when baked for " .. case[1], function()
      local status, output, errors = helpers.runLua(([[
        local seeds = {}
        for k = 1, 10 do seeds[k] = %d + k - 1 end
        io.write(table.concat(require("spec.support.baked_differential")(seeds, %q, %s), "\n"))
      ]]):format(case[2], CC, case[3]))
      assert.same({ 0, "", "" }, { status, output, errors })
    end)
  end
end)
