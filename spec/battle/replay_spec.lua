local Battle = require("game.sim.battle")
local battles = require("spec.support.battles")
local helpers = require("spec.support.helpers")
local replay = require("game.sim.cli.replay")

local quote = helpers.quote
local ROOT = select(2, helpers.run("pwd")):gsub("\n", "")
local REST = " --rules " .. quote(ROOT .. "/examples/rules/rest.lua")

describe("the command", function()
  local folder
  before_each(function() folder = select(2, helpers.run("mktemp -d")):gsub("\n", "") end)
  after_each(function() helpers.run("rm -r " .. quote(folder)) end)

  local function kessrel(words, prefix)
    return helpers.run(("cd %s && %s %s %s %s %s"):format(quote(folder), prefix or "", helpers.LUA,
      quote(ROOT .. "/examples/battle.lua"), prefix and "" or "--no-gpu", words))
  end

  -- The tick and the hash at which a run ends, and what it says besides.
  local function ending(words, prefix)
    local status, output, errors = kessrel(words, prefix)
    assert.equal(0, status, errors)
    return { tonumber(output:match("\nticks +(%d+)")), output:match("\nhash +(%x+)"), errors }
  end

  local function read(name) return helpers.readFile(folder .. "/" .. name) end
  local function write(name, text) helpers.writeFile(folder .. "/" .. name, text) end

  local function refused(status, cause, words)
    local got, output, errors = kessrel(words)
    assert.same({ status, "" }, { got, output }, errors)
    assert.matches(cause, errors, 1, true)
  end

  -- A rule that runs `code` at tick 130.
  local function writeRule(name, code)
    write(name, "return { name = 'odd', step = function(b) if b.tick == 130 then " .. code ..
      " end end }")
  end

  it("takes rules, and needs them again for a save", function()
    writeRule("odd.lua", "b.unit.hurt[0] = 999")
    write("odd.lua", "\xEF\xBB\xBF-- saved on Windows\r\n" .. read("odd.lua"))
    local both = REST .. " --rules odd.lua"
    ending("skirmish --ticks 100 --save a" .. both)
    assert.same(ending("skirmish --ticks 140" .. both), ending("--load a --ticks 40" .. both))
    refused(2, 'a: the save needs the rule "odd"', "--load a" .. REST)
  end)

  it("replays a battle on terrain, from a save in the middle of a solve too", function()
    local storm = battles.run(battles.storm(), 3)
    write("storm.save", storm:save())
    write("storm.lua", [[return { field = { width = 60, depth = 60 }, terrain = {
      rows = { "...", "#A#", "..~" }, gates = { { letter = "A", health = 9 } }, budget = 50 },
      armies = { { caste = "soldier", groups = 1, z = -20 },
      { caste = "brute", groups = 1, z = 14 } } }]])
    for _, start in ipairs({ "storm.lua", "--load storm.save" }) do
      assert.same(ending(start .. " --ticks 130 --record r"), ending("--replay r"))
    end
  end)

  it("refuses a file that is no rule, by name", function()
    for text, cause in pairs({
      ["return {"] = "r.lua:1: unexpected symbol", ["error('no')"] = "r.lua:1: no",
      ["local r = {}"] = "r.lua: must return a rule", ["\xFF\xFEr\0"] = "r.lua: is UTF-16",
      ["return { name = 'r', after = 'x', step = print }"] = 'rule "r": after names no rule',
    }) do
      write("r.lua", text)
      refused(2, cause, "--rules r.lua")
    end
    refused(2, "none.lua: No such file", "--rules none.lua")
  end)

  it("replays what it recorded, from the start or from a save", function()
    local first = ending("skirmish --seed -5 --scale 2 --ticks 130 --record r --save a" .. REST)
    assert.same(first, ending("--replay r --threads 2 --record again" .. REST))
    assert.equal(read("r"), read("again"))
    assert.equal(70, ending("--replay r --ticks 70" .. REST)[1])
    write("crlf", "\xEF\xBB\xBF" .. read("r"):gsub("\n", "\r\n"))
    assert.same(first, ending("--replay crlf" .. REST))
    assert.same(ending("--load a --ticks 70 --record r" .. REST), ending("--replay r" .. REST))
    refused(2, 'r: it needs the rule "rest"', "--replay r")
    refused(1, "--record would overwrite the replay", "--replay r --record r" .. REST)
  end)

  -- As the window does: orders, and a step back to a quick save.
  local function recordOrders()
    local battle = Battle.new({ scenario = "skirmish" })
    local release = select(2, kessrel("--version")):match(" (%S+)")
    local recorder = replay.record(folder .. "/r", battle,
      { release = release, rules = {}, fresh = true })
    local function play(ticks, order)
      for _ = 1, ticks do
        battle:step()
        recorder:stepped()
      end
      battle:order(order)
      recorder:ordered(order)
    end
    play(0, { group = 30, kind = "move", x = 0.1, z = -1 / 3 })
    local text = battle:save()
    play(60, { regiment = 0, kind = "attack", target = 3001 })
    battle:restore(text)
    recorder:restored(60, text)
    play(65, { regiment = 1, kind = "hold", tick = 500 })
    recorder:finish()
    return { 65, battle:hash(), "" }
  end

  it("replays orders and quick loads",
    function() assert.same(recordOrders(), ending("--replay r")) end)

  it("plays a replay of version 1, with its setup and its order", function()
    -- As a later release sees it: a battle's hashes may change from one to the next.
    local text = helpers.readFile("spec/fixtures/version1.replay")
    write("old", (text:gsub('%["release"%]="[^"]*"', '["release"]="0.0.1"')))
    assert.equal(65, ending("--replay old --save s")[1])
    local battle = Battle.load(read("s"))
    local regiment = battle:regiments()[1]
    assert.same({ "skirmish", 7, "move", -30, 5 },
      { battle.name, battle.seed, regiment.order, regiment.goalX, regiment.goalZ })
  end)

  it("replays in a window #gl", function()
    assert.same(recordOrders(),
      ending("--replay r --size 64x48", require("spec.support.desktop").XVFB_RUN))
  end)

  it("stops with status 1 at a hash that differs, and names the tick and the part", function()
    writeRule("a.lua", "")
    writeRule("b.lua", "b.unit.health[5] = 89")
    ending("skirmish --ticks 300 --record r --rules a.lua")
    refused(1, "the replay differs at tick 180, in unit.health; tick 180 is saved in s",
      "--replay r --rules b.lua --save s")
    refused(2, 'r: it was recorded without the rule "rest"', "--replay r --rules a.lua" .. REST)

    write("old", (read("r"):gsub('%["release"%]="[^"]*"', '["release"]="0.0.1"')))
    local result = ending("--replay old --rules b.lua")
    assert.equal(300, result[1])
    assert.matches("from release 0.0.1, so its hashes are not checked", result[3])
  end)

  it("leaves a replay that plays up to a crash", function()
    writeRule("a.lua", "")
    writeRule("kill.lua", "os.execute('kill -KILL ' .. io.open('/proc/self/stat'):read('n'))")
    assert.equal(137, (kessrel("skirmish --record r --rules kill.lua; exit $?")))
    local result = ending("--replay r --rules a.lua")
    assert.equal(120, result[1])
    assert.matches("cut short", result[3])

    writeRule("bug.lua", "error('boom')")
    write("s", "precious")
    refused(1, "boom; cannot save to s", "skirmish --record r --rules bug.lua --save s")
    assert.same({ 130, "precious" }, { ending("--replay r --rules bug.lua")[1], read("s") })
  end)

  it("plays a replay that is cut anywhere, or says that it has no start", function()
    recordOrders()
    local text, played = read("r"), 0
    local spectator = { order = function() end, restore = function() end }
    math.randomseed(5)
    for trial = 1, 60 do
      local cut = trial % 2 == 0 and math.random(9000) or #text - math.random(3000)
      write("cut", text:sub(1, cut))
      local ok, player = pcall(replay.open, folder .. "/cut", "any", {})
      if ok then
        played = played + 1
        battles.run(player.battle, player:catchUp(spectator) and 1 or 0)
        assert.is_false(player.whole)
      else
        assert.is_truthy(player:find("has no start") or player:find("not a Kessrel"), player)
      end
    end
    assert.is_true(played > 30 and played < 60)
  end)

  it("refuses what is no replay, or is damaged or newer", function()
    ending("skirmish --ticks 61 --record r --save a")
    for cause, text in pairs({
      ["not a Kessrel replay"] = read("a"), ["it does not start as one"] = "",
      ["newer than this release"] = read("r"):gsub("replay 1", "replay 2"),
      ["damaged: line 5: its first word"] = read("r"):gsub("hashes {60", "hash {60"),
      ["damaged: line 4:"] = read("r"):gsub("hashes {0", "hashes {os.exit()"),
    }) do
      write("bad", text)
      refused(2, cause, "--replay bad")
    end
    refused(2, "--seed cannot go with --replay", "--replay r --seed 1")
    refused(1, "cannot record to no/r", "--record no/r")
  end)
end)
