local compare = require("spec.support.baked_differential")

-- `make sanitize` gives its flags here.
local CC = os.getenv("BAKED_CC") or "cc -O1"

describe("generated functions, baked", function()
  for _, case in ipairs({ { "their own memory", 1 }, { "any memory", 11, true } }) do
    it("give the plain loop's bytes or its fault, when baked for " .. case[1], function()
      local seeds = {}
      for k = 1, 10 do seeds[k] = case[2] + k - 1 end
      assert.same({}, (compare(seeds, CC, case[3])))
    end)
  end
end)
