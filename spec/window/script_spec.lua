local buffer = require("game.sim.buffer")
local draw = require("game.sim.draw")
local helpers = require("spec.support.helpers")
local window = require("game.sim.window")

local raises = helpers.raises

describe("a window with no display #gl", function()
  local ending

  local function play(game, options)
    ending = nil
    local player = window.play(function()
      local w <close> = window.open(options or { width = 32, height = 24 })
      ending = w:run(game)
    end)
    finally(function() player:close() end)
    return player, player.window
  end

  local function logger(log)
    local game = {}
    for _, name in ipairs({ "event", "update", "step", "draw" }) do
      game[name] = function() log[#log + 1] = name end
    end
    return game
  end

  it("takes events, updates and steps in each frame, and draws the last of a wait", function()
    local log = {}
    local player = play(logger(log))
    assert.same({}, log)
    player:press("a")
    assert.is_true(player:wait(2))
    assert.same({ "event", "update", "step", "update", "step", "draw" }, log)
  end)

  it("steps at its rate and its speed, and tells `draw` how far it is past the step", function()
    local time, ahead = 0, nil
    local player, w = play({ step = function(seconds) time = time + seconds end,
      draw = function(share) ahead = share end }, { width = 8, height = 8, rate = 16 })
    player:wait(16)
    assert.equal(1, time)
    w.speed = 0
    player:wait(5)
    assert.equal(1, time)
    w.speed = 2.25
    player:wait(2)
    assert.same({ 1.25, 0.5 }, { time, ahead })
    w.speed = -1
    raises("window.speed must be a number from 0 to 1000, got -1", player.wait, player)
  end)

  it("gives each event with the keys and the pointer as they were then", function()
    local seen = {}
    local player, w
    player, w = play({ event = function(e)
      seen[#seen + 1] = { e.type, e.key or e.notches or e.text, e.x, w.mouseY, w:isDown("shift") }
    end })
    player:press("rshift")
    player:press("mouse1", 5, 6)
    player:release("rshift")
    player:send({ type = "wheel", notches = -2, y = 9 })
    player:send({ type = "text", text = "é" })
    player:wait()
    assert.same({ { "press", "rshift", 0, 0, true }, { "press", "mouse1", 5, 6, true },
      { "release", "rshift", 5, 6, false }, { "wheel", -2, 5, 9, false },
      { "text", "é", 5, 9, false } }, seen)
    assert.equal(-2, w.wheel)
  end)

  it("counts a tap as down for one frame, and a held key until it is released", function()
    local seen = {}
    local player, w
    player, w = play({ step = function() seen[#seen + 1] = w:isDown("tab") end })
    player:press("tab")
    player:release("tab")
    player:wait(2)
    player:press("tab")
    player:wait(2)
    player:release("tab")
    player:wait()
    assert.same({ true, false, true, true, false }, seen)
  end)

  it("keeps a tap for one step, however many a frame has, but not through a pause", function()
    local seen = {}
    local player, w
    player, w = play({ step = function() seen[#seen + 1] = w:isDown("tab") end })
    local function tap(speed, frames)
      w.speed, seen = speed, {}
      player:press("tab")
      player:release("tab")
      player:wait(frames)
      return seen
    end
    assert.same({ true, false }, tap(0.25, 8))
    assert.same({ true, false, false }, tap(3, 1))
    tap(0, 1)
    w.speed = 1
    player:wait()
    assert.same({ false }, seen)
  end)

  it("is resized, and gives its last frame as pixels and as a PNG", function()
    local player, w = play({ draw = function() draw.rectangle(0, 0, 1, 1, 0xff0000) end },
      { width = 8, height = 8, background = 0x102030 })
    raises("window:save: no frame has been drawn yet", w.save, w, "x.png")
    player:send({ type = "resize", width = 2, height = 1 })
    player:wait()
    assert.equal("\255\0\0\255\16\32\48\255", buffer.tostring(w:pixels()))
    local path = os.tmpname()
    w:save(path)
    assert.same({ 2, 1, 25 }, { string.unpack(">I4I4", helpers.readFile(path), 17) })
    os.remove(path)
  end)

  for how, expected in pairs({ step = "stopped", stop = "stopped", close = "closed" }) do
    it(("ends at once by %s"):format(how), function()
      local steps = 0
      local player, w
      player, w = play({ draw = error, step = function()
        steps = steps + 1
        if how == "step" then return false end
        w[how](w)
      end })
      w.speed = 4
      assert.is_false(player:wait())
      assert.same({ expected, 1 }, { ending, steps })
      assert.is_false(player:wait())
    end)
  end

  it("runs a script by its path, with arguments, and passes its error on with the line", function()
    local path = os.tmpname()
    finally(function() os.remove(path) end)
    helpers.writeFile(path, [[local w <close> = require("game.sim.window").open()
      local word = ...
      w:run({ score = 3, step = function() error(word) end })]])
    local player <close> = window.play(path, "boom")
    assert.equal(3, player.game.score)
    raises(":3: boom", player.wait, player)
    raises("the window is closed", player.window.pixels, player.window)
    raises("window.play: cannot open no/such.lua", window.play, "no/such.lua")
  end)

  it("runs by itself, as fast as it can, with `headless`", function()
    local w <close> = window.open({ headless = true, width = 4, height = 4 })
    local steps = 0
    assert.equal("stopped", w:run({ step = function()
      steps = steps + 1
      return steps < 50
    end }))
    assert.equal(50, steps)
  end)

  it("names what is wrong with an option, a key, an event or a game", function()
    local player, w = play({ step = function() end })
    raises("options.titel is an unknown key", window.open, { titel = "x" })
    raises("width must be an integer from 1 to 8192, got 0", window.open, { width = 0 })
    raises("fullscreen must be a boolean", window.open, { fullscreen = 1 })
    raises('key must be the name of a key or a button, such as "a"', w.isDown, w, "Space")
    raises("player:press: key must be", player.press, player, "shift")
    raises("type must be press, release", player.send, player, { type = "click" })
    raises("notches must be a number", player.send, player, { type = "wheel" })
    raises("step must be a function, got 3", w.run, w, { step = 3 })
    raises("game has no event, update, step or draw", w.run, w, { darw = print })
    raises("running already", w.run, w, { step = print })
  end)

  it("makes no garbage in a frame", function()
    local player = play({ step = function() end, draw = function() draw.text("hello", 0, 0) end })
    assert.equal(0, helpers.garbage(function() player:wait() end))
  end)
end)
