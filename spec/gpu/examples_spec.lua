local Desktop = require("spec.support.desktop")
local helpers = require("spec.support.helpers")
local program = require("spec.support.hosts").program

describe("examples/host.c #gl", function()
  local desktop
  setup(function() desktop = Desktop.new() end)
  teardown(function() desktop:close() end)

  local function run(command) return helpers.run(desktop.display .. " " .. command) end

  local function pixelsDrawn(command)
    local status, output, errors = run(command .. " examples/host.lua 3")
    assert.equal(0, status, errors)
    return tonumber(output:match("^drew 3 frames, the last with (%d+) pixels of units\n$"))
  end

  it("draws the battle with its own shader, with the modules loaded or linked in", function()
    local pixels = pixelsDrawn(program("host"))
    -- Its shader gives 9,400 units 4 pixels each, 1,200 of them 16 and 8 of them 121.
    assert.near(9400 * 4 + 1200 * 16 + 8 * 121, pixels, 500)
    assert.equal(pixels, pixelsDrawn("env LUA_CPATH=/nowhere/?.so " .. program("host-static")))
  end)

  it("reports a script's error and fails", function()
    local status, _, errors = run(program("host") .. " nothing.lua")
    assert.equal(1, status)
    assert.matches("^host: cannot open nothing.lua", errors)
  end)
end)

describe("examples/heatmap.lua #gl", function()
  it("counts on the GPU the living that the CPU counts", function()
    local status, output, errors = helpers.run(helpers.LUA .. " examples/heatmap.lua 60")
    assert.equal(0, status, errors)
    local K, U = require("game.shared"), require("game.sim.units").new()
    local battle, living = require("game.sim.battle").new({ scenario = "full", units = U }), 0
    for _ = 1, 60 do battle:step() end
    for _, state in pairs(U.fields.state) do
      if state ~= K.UNIT_STATE.EMPTY and state ~= K.UNIT_STATE.DYING then living = living + 1 end
    end
    assert.is_true(living < U.capacity)
    assert.matches(("@.*\n%d living units at tick 60"):format(living), output)
  end)
end)
