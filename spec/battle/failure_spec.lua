local hosts = require("spec.support.hosts")

describe("a battle that runs out of memory", function()
  it("is as it was, or after a step refuses everything but restore", function()
    assert.equal("true\n", hosts.states(1, 1, 'dofile("spec/hosts/starving_battle.lua")'))
  end)
end)
