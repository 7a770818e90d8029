local Battle = require("game.sim.battle")
local Desktop = require("spec.support.desktop")
local Scene = require("game.sim.viewer.scene")
local U = require("game.sim.units")
local helpers = require("spec.support.helpers")

local WIDTH, HEIGHT = 480, 320
local FLAGS = ("drill.lua --size %dx%d --json --save end.save"):format(WIDTH, HEIGHT)

-- One regiment, and an enemy that will not come for a long time.
local DRILL = [[return {
  name = "drill", field = { width = 200, depth = 200 },
  armies = { { caste = "soldier", groups = 1, z = 0 } },
  waves = { { time = 3000, armies = { { caste = "skitter", groups = 1, z = 90 } } } },
}]]

describe("the viewer's window #gl", function()
  local desktop

  local function file(name) return desktop.folder .. "/" .. name end

  -- The text of a file that the window is about to write, which is then removed.
  local function take(name)
    return Desktop.await(name, function()
      local ok, text = pcall(helpers.readFile, file(name))
      return ok and os.remove(file(name)) and text
    end)
  end

  local function quickSave()
    desktop:xdotool("key F5")
    return take("kessrel-quick.save")
  end

  -- The pixel at which the window first shows a point of the field.
  local function pixelOf(x, z)
    local battle = Battle.new({ scenario = file("drill.lua"), units = U.new() })
    return Scene.new(battle, { width = WIDTH, height = HEIGHT }).camera:toScreen(x, 0, z)
  end

  setup(function()
    desktop = Desktop.new()
    helpers.writeFile(file("drill.lua"), DRILL)
  end)

  teardown(function() desktop:close() end)

  it("pauses, steps, takes an order, saves, loads, resizes and quits with status 0", function()
    desktop:launch(FLAGS, "Kessrel: drill")
    desktop:xdotool("key F9 space") -- there is no save to load yet, and that is no reason to stop
    desktop:awaitTitle("Kessrel: drill, paused")
    local paused = quickSave()
    local tick = Battle.load(paused).tick

    local x, y = pixelOf(0, 0)
    desktop:click(x, y, 1)
    desktop:awaitTitle("Kessrel: drill, paused, regiment 0")
    x, y = pixelOf(10, 25)
    desktop:click(x, y, 3)
    desktop:xdotool("key period period")
    local ordered = Desktop.await("two ticks", function()
      local battle = Battle.load(quickSave())
      return battle.tick ~= tick and battle.tick ~= tick + 1 and battle
    end)
    local regiment = ordered:regiments()[1]
    assert.same({ tick + 2, "move" }, { ordered.tick, regiment.order })
    assert.near(10, regiment.goalX, 1)
    assert.near(25, regiment.goalZ, 1)

    helpers.writeFile(file("kessrel-quick.save"), paused)
    desktop:xdotool("key F9")
    desktop:awaitTitle("Kessrel: drill, paused")

    for _, action in ipairs({ "unmap --sync %s", "size --sync %s 1 1", "map --sync %s",
      "size --sync %s 333 222", "focus --sync %s" }) do
      -- With no window manager, Wine never learns that a window is back.
      if not (helpers.WINE and action:find("map")) then
        desktop:xdotool("window" .. action:format(desktop.window))
      end
    end
    desktop:xdotool("key h w q z Home click 4")
    Desktop.await("a picture of the new size", function()
      local ok, png = pcall(helpers.readFile, file(("kessrel-%06d.png"):format(tick)))
      if ok and png:sub(17, 24) == string.pack(">I4I4", 333, 222) then return true end
      desktop:xdotool(("windowfocus %s key F12 sleep 0.5"):format(desktop.window))
    end)

    desktop:xdotool("key Escape")
    local status, output = desktop:finish()
    assert.equal(0, status, output)
    assert.matches('"gpu_matches": ?true', output)
    assert.equal(Battle.load(paused):hash(), Battle.load(take("end.save")):hash())
  end)

  it("ends between two ticks at Ctrl-C, with its summary and status 0", function()
    desktop:launch(FLAGS, "Kessrel: drill")
    os.execute("kill -INT " .. desktop.gameId)
    local status, output = desktop:finish()
    assert.equal(0, status, output)
    local ended = Battle.load(take("end.save"))
    local again = Battle.new({ scenario = file("drill.lua"), units = U.new() })
    for _ = 1, ended.tick do again:step() end
    assert.matches(again:hash(), output, 1, true)
  end)

  for _, verb in ipairs({ "close", "kill" }) do
    it(("ends with its save and picture when another program %ss the window"):format(verb)
      .. " #linux: Wine itself ends when X takes its window",
      function()
        desktop:launch(FLAGS .. " --screenshot end.png", "Kessrel: drill")
        desktop:xdotool(("window%s %s"):format(verb, desktop.window))
        local status, output = desktop:finish()
        assert.equal(0, status, output)
        assert.matches('"gpu_matches": ?true', output)
        assert.matches(Battle.load(take("end.save")):hash(), output, 1, true)
        assert.matches("IEND....$", take("end.png"))
      end)
  end

  it("opens while an EGL context is current #linux: Windows has no EGL", function()
    local status, output, errors = helpers.runLua([[
      local host = require("spec.support.glhost")
      host.use(host.create())
      local battle = require("game.sim.battle").new({ scenario = "skirmish" })
      battle.units.upload()
      io.write(require("game.sim.viewer").run(battle, { width = 64, height = 64,
        step = function() battle:step() return battle.tick < 3 end }), " ", battle.tick)]],
      desktop.display)
    assert.same({ 0, "done 3", "" }, { status, output, errors })
  end)
end)
