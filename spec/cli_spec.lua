local Battle = require("game.sim.battle")
local Timings = require("game.sim.cli.timings")
local battles = require("spec.support.battles")
local helpers = require("spec.support.helpers")
local summary = require("game.sim.cli.summary")

local quote, readFile = helpers.quote, helpers.readFile
local SCRIPT = select(2, helpers.run("pwd")):gsub("\n", "") .. "/examples/battle.lua"
local COMMAND = helpers.LUA .. " " .. quote(SCRIPT)
local ENDLESS = quote((SCRIPT:gsub("examples/battle.lua$", "spec/fixtures/stalemate.lua")))

describe("the command", function()
  local folder
  before_each(function() folder = select(2, helpers.run("mktemp -d")):gsub("\n", "") end)
  after_each(function() helpers.run("rm -r " .. quote(folder)) end)

  -- Runs in an empty folder, with no display.
  local function kessrel(words, prefix)
    return helpers.run(("cd %s && unset DISPLAY WAYLAND_DISPLAY LUA_PATH && %s %s %s")
      :format(quote(folder), prefix or "", COMMAND, words))
  end

  local function json(words)
    local status, output, errors = kessrel(words .. " --json")
    assert.equal(0, status, errors)
    assert.matches('^{"[^\n]*}\n$', output)
    return load("return " .. output:gsub('("[%w_]+"):', "[%1]="))(), errors
  end

  local function files() return (select(2, helpers.run("ls " .. quote(folder)))) end

  local function pngSize(name) return { string.unpack(">I4I4", readFile(folder .. name), 17) } end

  it("prints a summary as one JSON object, whose hash is this process's", function()
    local result, errors = json("full --no-gpu --ticks 90 --seed -7")
    local battle = battles.run(Battle.new({ scenario = "full", seed = -7 }), 90)
    assert.equal("", errors)
    assert.is_true(result.step_ms > 0 and result.step_ms_p99 >= result.step_ms)
    result.step_ms, result.step_ms_p99 = nil, nil
    assert.same({
      scenario = "full", seed = -7, scale = 1, ticks = 90, outcome = "undecided", threads = 1,
      mode = require("game.sim.kernel").mode(), slots = 10608, peak_live = 10608,
      live = battle.units.countLive(), deaths = battle.deaths, hash = battle:hash(),
    }, result)
  end)

  it("runs until the outcome", function()
    local result = json("skirmish --no-gpu")
    assert.not_equal("undecided", result.outcome)
    assert.is_true(result.ticks > 1200 and result.ticks < 10800)
  end)

  it("takes the mode, the threads and the scale", function()
    local plain = json("skirmish --no-gpu --ticks 9 --scale=2 --mode plain")
    local portable = json("skirmish --no-gpu --ticks 9 --scale 2 --mode portable --threads 2")
    assert.same({ "plain", "portable", 2 }, { plain.mode, portable.mode, portable.threads })
    assert.same({ 21216, plain.hash }, { portable.slots, portable.hash })
  end)

  it("plays the same battle on the lanes, and names a user's kernel that is not baked", function()
    assert.equal(json("full --no-gpu --ticks 9").hash,
      json("full --no-gpu --ticks 9 --native never").hash)
    local rule = quote((SCRIPT:gsub("battle.lua$", "rules/rest.lua")))
    local status, _, errors = kessrel("full --no-gpu --ticks 1 --native require --rules " .. rule)
    assert.is_true(status ~= 0)
    assert.matches("this kernel is not baked", errors)
  end)

  it("gives each rule's share of the step", function()
    local total = 0
    for _, share in pairs(json("full --no-gpu --ticks 9 --profile").profile) do
      total = total + share
    end
    assert.near(1, total, 0.002)
    assert.matches("\n  targeting +0%.%d+\n", select(2, kessrel("--no-gpu --ticks 9 --profile")))
  end)

  it("saves at the end, and goes on for N more ticks after a load", function()
    json("full --no-gpu --ticks 30 --save 'a b.save'")
    local resumed = json("--no-gpu --ticks 20 --load 'a b.save' --save 'a b.save'")
    assert.same({ 50, json("full --no-gpu --ticks 50").hash }, { resumed.ticks, resumed.hash })
    assert.equal(resumed.hash, Battle.load(readFile(folder .. "/a b.save")):hash())
    assert.equal("a b.save\n", files())
  end)

  it("leaves the old save, and no other file, when a write fails #linux: it uses ulimit", function()
    helpers.writeFile(folder .. "/old", "precious")
    local status, _, errors = kessrel("--no-gpu --ticks 1 --save old", "trap '' XFSZ; ulimit -f 9;")
    assert.same({ 1, "kessrel: cannot save to old: File too large\n" }, { status, errors })
    assert.same({ "precious", "old\n" }, { readFile(folder .. "/old"), files() })
  end)

  it("saves through a link, and never over what is not a file"
    .. " #linux: Wine hides links and pipes", function()
    assert.equal(0, (kessrel("--no-gpu --ticks 1 --save link", "touch real; ln -s real link;")))
    assert.equal(1, Battle.load(readFile(folder .. "/real")).tick)
    local status, _, errors = kessrel("--no-gpu --ticks 1 --save pipe", "mkfifo pipe;")
    assert.same({ 1, "kessrel: cannot save to pipe: not a regular file\n" }, { status, errors })
  end)

  it("saves through links that dangle, and keeps them #linux: Wine hides links", function()
    local links = "mkdir a; ln -s ../real a/second; ln -s a/second first;"
    assert.equal(0, (kessrel("--no-gpu --ticks 1 --save first", links)))
    assert.equal(1, Battle.load(readFile(folder .. "/real")).tick)
    assert.equal(0, (helpers.run(("cd %s; test -L first -a -L a/second"):format(quote(folder)))))
    local status, _, errors = kessrel("--no-gpu --ticks 1 --save loop", "ln -s loop loop;")
    assert.equal(1, status)
    assert.matches("cannot save to loop: Too many levels", errors)
  end)

  it("saves under the longest name that a file may have", function()
    local name = ("n"):rep(255)
    json("skirmish --no-gpu --ticks 1 --save " .. name)
    assert.equal(name .. "\n", files())
  end)

  it("checks every output before the first tick", function()
    json("skirmish --no-gpu --ticks 0 --save old")
    for words, cause in pairs({
      [ENDLESS .. " --save no/a"] = "cannot save to no/a: No such file",
      [ENDLESS .. " --save ."] = "cannot save to .: not a regular file",
      [ENDLESS .. " --screenshot no/a"] = "cannot write the picture to no/a: No such file",
      [ENDLESS .. " --screenshot ."] = "cannot write the picture to .: Is a directory",
      [ENDLESS .. " --film no --every 99999999"] = "cannot film to no/000001.png: No such file",
      [ENDLESS .. " --save a --screenshot ./a"] = "the picture would overwrite --save",
      ["--load old --screenshot old"] = "the picture would overwrite the save",
    }) do
      local status, output, errors = kessrel("--headless " .. words, "timeout -s KILL 60")
      assert.same({ 1, "", "old\n" }, { status, output, files() }, words)
      assert.matches(cause, errors, 1, true)
    end
  end)

  -- Runs `script` once the command, whose process is $p, has a handler for SIGTERM.
  local function signalled(words, script, prefix)
    return kessrel(words .. [[ & p=$!; unset LD_PRELOAD
      until grep -q '^SigCgt:.*[4-7c-f]...$' /proc/$p/status; do kill -0 $p || exit 9; sleep 0.02
      done; ]] .. script .. "; wait $p", "cd .; " .. (prefix or "env --default-signal=HUP"))
  end

  for _, name in ipairs({ "INT", "TERM", "HUP" }) do
    it("ends between two ticks at SIG" .. name .. ", saves and prints the summary"
      .. " #linux: it sends signals", function()
      local status, output, errors =
        signalled(ENDLESS .. " --no-gpu --save a", "sleep 0.1; kill -" .. name .. " $p")
      assert.equal(0, status, errors)
      local saved = Battle.load(readFile(folder .. "/a"))
      assert.matches("hash +" .. saved:hash(), output)
      assert.equal(saved:hash(), json(ENDLESS .. " --no-gpu --ticks " .. saved.tick).hash)
    end)
  end

  it("ends at once at a second Ctrl-C #linux: it sends signals", function()
    local status, output = signalled("full --scale 10 --mode plain --no-gpu --save a",
      "sleep 0.02; while kill -INT $p 2>/dev/null; do sleep 0.03; done & true")
    assert.same({ 130, "", "" }, { status, output, files() })
  end)

  it("goes on after SIGHUP under nohup #linux: it sends signals", function()
    local status, output = signalled(ENDLESS .. " --no-gpu",
      "kill -HUP $p; sleep 0.3; echo later; kill $p", "trap '' HUP;")
    assert.equal(0, status)
    assert.matches("^later\nscenario", output)
  end)

  it("saves when the film fails #gl", function()
    local status, _, errors =
      kessrel("skirmish --headless --size 32x32 --film . --save a", "mkdir 000002.png;")
    assert.equal(1, status)
    assert.matches("000002.png.*; tick 4 is saved in a\n$", errors)
    local saved = Battle.load(readFile(folder .. "/a"))
    assert.equal(json("skirmish --no-gpu --ticks 4").hash, saved:hash())
  end)

  it("answers --help and --version", function()
    assert.same({ 0, "kessrel 0.1.0\n", "" }, { kessrel("--version") })
    local status, help = kessrel("--help")
    assert.equal(0, status)
    local manual = readFile("docs/battle.md")
    for flag in help:gmatch("\n  (%-%-[%w-]+)") do assert.matches("`" .. flag, manual, 1, true) end
    assert.matches("--threads N", help, 1, true)
  end)

  it("gives one line and status 2 for a bad flag or value", function()
    helpers.writeFile(folder .. "/bad.lua", "return { feild = {} }")
    for words, cause in pairs({
      ["--fast"] = "unknown flag --fast", ["--ticks"] = "--ticks needs an integer",
      ["--ticks -1"] = 'from 0 to 1000000000, got "-1"', ["--seed 1.5"] = "--seed needs",
      ["--seed 99999999999999999999"] = "--seed needs", ["--scale 0"] = "--scale needs",
      ["--threads 65"] = "--threads needs", ["--mode 'a\nb'"] = "plain, portable or best",
      ["--native always"] = "auto, never, compile or require",
      ["--size 9000x9"] = "--size needs WxH", ["--json=1"] = "--json takes no value",
      ["--save --json"] = "--save needs a path", ["siege full"] = "one scenario at a time",
      ["--load x --seed 1"] = "--seed cannot go with --load", ["--every 2"] = "needs --film",
      ["--no-gpu --screenshot x"] = "--screenshot cannot go with --no-gpu",
      ["nowhere"] = "nowhere: No such file", ["bad.lua"] = "bad.lua: feild is an unknown key",
      ["--load nothing"] = "nothing: No such file", ["--load bad.lua"] = "bad.lua: not a Kessrel",
    }) do
      local status, output, errors = kessrel(words)
      assert.same({ 2, "" }, { status, output }, words)
      assert.matches("^kessrel: [^\n]+\n$", errors)
      assert.matches(cause, errors, 1, true)
    end
  end)

  it("shows the progress of a long run on a terminal"
    .. " #linux: Wine redraws a console in its own way", function()
    -- `script` itself leaks, so only the command gets the sanitizers.
    local run = ("LD_PRELOAD=%s %s full --no-gpu --mode plain --ticks 40"):format(
      quote(os.getenv("LD_PRELOAD") or ""), COMMAND)
    local status, screen =
      helpers.run("env -u LD_PRELOAD script -qec " .. quote(run) .. " /dev/null </dev/null")
    assert.equal(0, status, screen)
    assert.matches("\rtick %d+ %(%d+%%%), %d+ live", screen)
  end)

  it("uploads every tick, and gets the hash that it gets with no GPU #gl", function()
    local result = json("full --headless --ticks 60")
    assert.is_true(result.gpu_matches)
    assert.is_true(result.upload_ms > 0)
    assert.equal(json("full --no-gpu --ticks 60").hash, result.hash)
    assert.equal("", files())
  end)

  it("writes a screenshot and a film of the size that is asked for #gl", function()
    json("skirmish --headless --ticks 7 --size 64x48 --screenshot end.png --film . --every 3")
    assert.equal("000001.png\n000002.png\nend.png\n", files())
    assert.same({ 64, 48, 25 }, pngSize("/end.png"))
    assert.same({ 64, 48, 25 }, pngSize("/000002.png"))
  end)

  it("draws a caste as a model, and names a caste or a file that is not there #gl", function()
    local ogre = quote((SCRIPT:gsub("battle.lua$", "models/ogre.kmodel")))
    local flags = "skirmish --headless --ticks 1 --size 64x48 --screenshot "
    json(flags .. "plain.png")
    json(flags .. "ogres.png --model soldier=" .. ogre)
    assert.is_false(readFile(folder .. "/plain.png") == readFile(folder .. "/ogres.png"))
    for words, cause in pairs({ soldier = "needs CASTE=FILE", ["soldier=no.glb"] = "no.glb",
      ["elf=" .. ogre] = "no caste elf, only soldier, skitter" }) do
      local status, _, errors = kessrel("skirmish --model " .. words)
      assert.equal(2, status)
      assert.matches(cause, errors, 1, true)
    end
  end)

  it("with no display, says where it put a picture #gl"
    .. " #linux: Windows always has a display", function()
    local result, errors = json("skirmish --ticks 5")
    assert.equal("kessrel.png", result.screenshot)
    assert.matches("no display.*kessrel%.png", errors)
    assert.same({ 1280, 720, 25 }, pngSize("/kessrel.png"))
  end)

  it("with a display, plays the same battle in a window #gl", function()
    local xvfb = require("spec.support.desktop").XVFB_RUN
    local status, output, errors = kessrel("skirmish --ticks 12 --size 160x90", xvfb)
    assert.equal(0, status, errors)
    assert.matches(json("skirmish --ticks 12 --no-gpu").hash, output)
    assert.equal("", files())
  end)
end)

describe("the summary", function()
  it("escapes text in JSON", function()
    assert.equal('{"a":"\\u0022\\u005c\\u000aü%s","b":"\\u00ff"}',
      summary.json({ { "a", '"\\\nü%s' }, { "b", "\xFF" } }))
  end)

  it("has percentiles that are right to a part in 500", function()
    local timings = Timings.new()
    for milliseconds = 200, 1, -1 do timings:add(milliseconds / 1000) end
    assert.near(100, timings:percentile(0.5), 0.2)
    assert.near(198, timings:percentile(0.99), 0.4)
  end)
end)
