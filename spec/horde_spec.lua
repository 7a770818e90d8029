local Desktop = require("spec.support.desktop")
local State = require("game.sim.state")
local buffer = require("game.sim.buffer")
local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local window = require("game.sim.window")

local SOURCE = helpers.readFile("examples/horde.lua")

local function tutorialSteps()
  local steps = {}
  for block in helpers.readFile("docs/tutorial.md"):gmatch("```lua file=horde.lua\n(.-)```") do
    steps[#steps + 1] = block
  end
  return steps
end

local function play(source)
  local player = window.play(assert(load(source or SOURCE, "@examples/horde.lua")))
  player:send({ type = "resize", width = 160, height = 90 })
  return player, player.game
end

describe("examples/horde.lua", function()
  it("is the tutorial's steps, in at most 500 lines, on public modules alone", function()
    assert.equal(SOURCE:match("\n\n(.*)"), table.concat(tutorialSteps(), "\n"))
    assert.is_true(select(2, SOURCE:gsub("\n", "")) <= 500)
    for name in SOURCE:gmatch('require%("(.-)"%)') do
      assert.is_truthy(name:find("^game%.sim%.%w+$") or name == "game.shared", name)
      assert.is_truthy(package.searchpath(name, "lua/?.lua"), name)
    end
  end)

  it("runs after each step of the tutorial, with a picture from the first #gl", function()
    local steps = tutorialSteps()
    for last = 1, #steps - 1 do
      local player <close> = play(table.concat(steps, "\n", 1, last) .. "w:run(game)")
      assert.is_true(player:wait(20))
      assert.is_nil(buffer.tostring(player.window:pixels()):find(("\0\0\0\255"):rep(40), 1, true))
    end
  end)

  it("brings the horde round the walls to a hero who stands, and starts again #gl", function()
    local player <close>, game = play()
    local hero, start = game.unit[0], game.state:hash()
    while hero.health > 0 and game.progress.tick < 120 * 60 do player:wait(600) end
    assert.equal("lost", game.progress.ending)
    assert.is_true(game.progress.score > 0)
    player.window.speed = 0
    player:press("r")
    player:wait()
    assert.equal(start, game.state:hash())
  end)

  it("is won at dawn, sells gifts for gems, and blasts under the pointer #gl", function()
    local player <close>, game = play()
    local progress, ghoul = game.progress, game.unit[1]
    player:wait()
    ghoul.x, ghoul.z, progress.gems = -10, 0, progress.price + 1
    player:press("1")
    player:press("2")
    local x, y = game.camera:toScreen(-10, 1.3, 0)
    player:press("mouse1", x, y)
    player:wait(2)
    assert.same({ 0, 10, 3, 4, 1 },
      { ghoul.health, progress.score, progress.bolts, progress.power, progress.gems })
    progress.tick = 180 * 60 - 1
    player:wait(40)
    assert.same({ "won", 0 }, { progress.ending, game.unit[2].health })
  end)

  it("plays the same game as a plain Lua loop #gl", function()
    finally(function() kernel.setMode("best") end)
    local function hash(mode)
      kernel.setMode(mode)
      local player <close>, game = play()
      game.progress.tick = 6000
      player:wait()
      for i = 1, 30 do game.unit[i].x, game.unit[i].z = i % 6 - 2.5, i // 6 - 2.5 end
      player:wait(45)
      assert.is_true(game.progress.score > 0 and game.unit[0].health < 100)
      return game.state:hash()
    end
    assert.equal(hash("plain"), hash("best"))
  end)

  it("makes under 1 KB of garbage in a frame #gl", function()
    local player <close> = play()
    player:send({ type = "resize", width = 16, height = 9 })
    player:wait(900)
    local bytes = helpers.garbage(function()
      for _ = 1, 30 do player:wait() end
    end)
    assert.is_true(bytes / 30 < 1024, bytes / 30)
  end)

  it("is played on a display with real keys, and saves and loads #gl", function()
    local desktop = Desktop.new()
    finally(function() desktop:close() end)
    local path = desktop.folder .. "/horde.save"
    local player <close>, game = play() -- to read the saves with
    local function quickSave()
      desktop:xdotool("key F5")
      local text = Desktop.await("a save", function()
        local ok, text = pcall(helpers.readFile, path)
        return ok and os.remove(path) and text
      end)
      game.state:restore(text)
      return text
    end

    desktop:launch("", "Horde", Desktop.example("horde"))
    desktop:xdotool(("windowsize --sync %s 240 135"):format(desktop.window))
    desktop:xdotool("keydown d")
    Desktop.await("the hero to run", function() return quickSave() and game.unit[0].x > 2 end)
    desktop:xdotool("keyup d")
    desktop:click(60, 40, 1)
    Desktop.await("a blast", function() return quickSave() and game.progress.blastTick > 0 end)
    assert.is_true(game.progress.blastX < game.unit[0].x and game.progress.blastZ < 0)

    game.progress.score = 12345
    local planted = game.state:save()
    assert(State.write(path, planted))
    desktop:xdotool("key F9 F5")
    Desktop.await("the loaded game", function()
      desktop:xdotool("key F5")
      return helpers.readFile(path) ~= planted
    end)
    game.state:restore(helpers.readFile(path))
    assert.is_true(game.progress.score >= 12345)
    desktop:xdotool("key Escape")
    assert.same({ 0, "" }, { desktop:finish() })
    assert.is_true(player:wait())
  end)
end)
