local U = require("game.sim.units")
local crowd = require("game.sim.crowd")
local gpu = require("game.sim.gpu")
local helpers = require("spec.support.helpers")

describe("a mistake in a call of gpu or crowd #gl", function()
  it("is reported at the caller's line, however deep it is found", function()
    local army <close> = crowd.new(U.new())
    local canvas <close> = gpu.canvas(8, 8)
    for _, mistake in ipairs({
      function() crowd.new() end,
      function() army:setMesh(1, { vertices = { { 0, 0, 0 }, { 1, 0, 0 }, { 0, 1, "z" } } }) end,
      function() canvas:render(function() army:draw({ eye = { 0, 0, 0 } }) end) end,
      function() canvas:save("no/such/folder.png") end,
      function() gpu.buffer(nil, -1) end,
    }) do
      local at = debug.getinfo(mistake, "S")
      local message = helpers.raises(("%s:%d: "):format(at.short_src, at.linedefined), mistake)
      assert.is_nil(message:find("%.lua:.*%.lua:"))
    end
  end)

  it("that is an unknown key lists the keys that are known", function()
    local army <close> = crowd.new(U.new())
    helpers.raises("colour is an unknown key: expected color, indices, vertices",
      army.setMesh, army, 1, { colour = { 1, 0, 0 } })
  end)
end)
