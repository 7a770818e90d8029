local Desktop = require("spec.support.desktop")
local helpers = require("spec.support.helpers")

-- It writes a line for each event, and shows its size in its title.
local ECHO = [[
  local window = require("game.sim.window")
  local w <close> = window.open({ title = "echo", width = 120, height = 80 })
  print(pcall(window.open))
  print(w:run({
    event = function(e)
      if e.type == "press" then print(e.key, w:isDown("ctrl")) end
      if e.type == "press" and e.key:find("^mouse") then print(e.x, e.y) end
      if e.type == "wheel" or e.type == "text" then print(e.notches or e.text) end
      if e.type == "press" and e.key == "f11" then w:setFullscreen(not w.fullscreen) end
      if e.key == "escape" then w:stop() end
    end,
    draw = function() w:setTitle(("%dx%d at %g"):format(w.width, w.height, w.scale)) end,
  }))]]

describe("a window on a display #gl", function()
  local desktop

  setup(function()
    desktop = Desktop.new()
    helpers.writeFile(desktop.folder .. "/echo.lua", ECHO)
  end)

  teardown(function() desktop:close() end)

  it("reports modifiers, tab, the keypad, text, buttons and the wheel", function()
    desktop:launch("", "120x80 at 1", "echo.lua")
    desktop:xdotool("key Shift_L Tab ctrl+Delete KP_Enter F7 a")
    desktop:click(30, 20, 3)
    desktop:xdotool("click 8 click 5 key Escape")
    local status, output = desktop:finish()
    assert.equal(0, status, output)
    assert.equal(table.concat({
      "false window.open: a window is open already, and there can be only one",
      "lshift false", "tab false", "lctrl true", "delete true", "kpenter false", "f7 false",
      "a false", "a", "mouse2 false", "30.0 20.0", "mouse4 false", "30.0 20.0", "-1.0",
      "escape false", "stopped", "" }, "\n"), (output:gsub("\t", " ")))
  end)

  it("follows a resize, fills the screen, comes back, and is closed from outside", function()
    desktop:launch("", "120x80 at 1", "echo.lua")
    desktop:xdotool(("windowsize --sync %s 150 70"):format(desktop.window))
    desktop:awaitTitle("150x70 at 1")
    desktop:xdotool("key F11")
    desktop:awaitTitle("800x600 at 1")
    desktop:xdotool("key F11")
    desktop:awaitTitle("150x70 at 1")
    desktop:xdotool(helpers.WINE and "key alt+F4" or "windowclose " .. desktop.window)
    local status, output = desktop:finish()
    assert.equal(0, status, output)
    assert.matches("closed\n$", output)
  end)

  it("takes its size in points on a dense display #linux: it sets X's resources", function()
    local xprop = "env -u LD_PRELOAD " .. desktop.display .. " xprop -root "
    finally(function() helpers.run(xprop .. "-remove RESOURCE_MANAGER") end)
    assert.equal(0, helpers.run(
      xprop .. "-f RESOURCE_MANAGER 8s -set RESOURCE_MANAGER 'Xft.dpi: 192'"))
    desktop:launch("", "240x160 at 2", "echo.lua")
    desktop:xdotool("key Escape")
    assert.equal(0, (desktop:finish()))
  end)

  it("says why it cannot open where there is no display #linux: Windows always has one", function()
    local _, output = helpers.runLua([[local window = require("game.sim.window")
      print(window.available() == nil, select(2, pcall(window.open)))]],
      "env -u DISPLAY -u WAYLAND_DISPLAY")
    assert.matches("^true\twindow.open: cannot open a window", output)
  end)
end)
