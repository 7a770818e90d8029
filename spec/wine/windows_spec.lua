-- What only the Windows build does.
local helpers = require("spec.support.helpers")
if not helpers.WINE then return end

local Battle = require("game.sim.battle")
local State = require("game.sim.state")
local file = require("game.sim.core").file
local kernel = require("game.sim.kernel")

local quote, readFile = helpers.quote, helpers.readFile

describe("on Windows", function()
  local folder
  before_each(function() folder = select(2, helpers.run("mktemp -d")):gsub("\n", "") end)
  after_each(function() helpers.run("rm -r " .. quote(folder)) end)

  -- As Linux sees them, in UTF-8.
  local function files() return (select(2, helpers.run("ls " .. quote(folder)))) end

  it("a path is UTF-8, to Kessrel, to Lua's io and loadfile, and in arguments", function()
    local path = folder .. "/żółw 戦.lua"
    assert.is_true(State.write(path, "return 7"))
    assert.same({ "żółw 戦.lua\n", "return 7", 7 }, { files(), readFile(path), dofile(path) })
    assert.equal(0, (helpers.run(("%s examples/battle.lua --no-gpu --ticks 1 --save %s")
      :format(helpers.LUA, quote(path)))))
    assert.equal(1, Battle.load(readFile(path)).tick)
  end)

  it("a write replaces a file byte for byte, by either slash, and leaves no other", function()
    local text = "a\nb\r\n\26\0c"
    helpers.writeFile(folder .. "/a", "the old and longer text")
    assert.is_true(State.write("Z:" .. folder:gsub("/", "\\") .. "\\a", text))
    assert.same({ text, "a\n" }, { readFile(folder .. "/a"), files() })
  end)

  it("a write over a file that is held open fails, and leaves it whole", function()
    helpers.writeFile(folder .. "/a", "precious")
    local held <close> = assert(io.open(folder .. "/a", "rb"))
    local done, problem = State.write(folder .. "/a", "new")
    assert.same({ nil, folder .. "/a: Permission denied" }, { done, problem })
    assert.same({ "precious", "a\n" }, { held:read("a"), files() })
  end)

  it("a device's name, or one that Windows forbids, is refused", function()
    for name, cause in pairs({ NUL = "not a regular file", ["a?b"] = "Invalid argument" }) do
      local path = folder .. "/" .. name
      assert.equal(path .. ": " .. cause, select(2, State.write(path, "text")))
      assert.equal(path .. ": " .. cause, select(2, file.canReplace(path)))
    end
    assert.equal("", files())
  end)

  it("names that differ only in case are one file's", function()
    assert.equal(assert(file.identify(folder .. "/żółw")), file.identify(folder .. "/./ŻÓŁW"))
    assert.not_equal(file.identify(folder .. "/a"), file.identify(folder .. "/b"))
  end)

  it('setNative("compile") is refused at once, and the choice stays', function()
    helpers.raises("not available on Windows", kernel.setNative, "compile")
    assert.equal("auto", kernel.setNative("auto"))
  end)

  -- Wine turns SIGINT into Ctrl-C. The rule runs in a tick, and so while Ctrl-C is caught.
  local function interrupted(times)
    helpers.writeFile(folder .. "/rule.lua", ([[
      local calls = require("spec.wine.calls")
      return { name = "interrupt", after = "damage", step = function(battle)
        for _ = 1, battle.tick == 5 and %d or 0 do
          os.execute("kill -INT " .. calls.linuxId())
          calls.sleep(1)
        end
      end }]]):format(times))
    return helpers.run(("%s examples/battle.lua --no-gpu --ticks 600 --rules %s/rule.lua --save %s")
      :format(helpers.LUA, folder, folder .. "/a"))
  end

  it("Ctrl-C ends the command between two ticks, with its save and summary", function()
    local status, output, errors = interrupted(1)
    assert.equal(0, status, errors)
    assert.matches("\nticks +[56]\n", output)
    assert.equal("a\nrule.lua\n", files())
  end)

  it("a second Ctrl-C ends it at once", function()
    local _, output = interrupted(2)
    assert.same({ "", "rule.lua\n" }, { output, files() })
  end)

  -- A wrong one faults only when the stack happens to lie badly, so the code itself is read.
  it("no module moves a 32-byte vector with an instruction that needs it aligned", function()
    for _, name in ipairs({ "game.sim.core", "game.sim.battle.baked" }) do
      local path = assert(package.searchpath(name, package.cpath)):gsub("\\", "/")
      local _, found = helpers.run(("x86_64-w64-mingw32-objdump -d %s | grep ymm |"
        .. " grep -Eo 'vmov(ap|up|dqa|dqu)' | sort -u"):format(quote(path)))
      assert.equal("vmovdqu\nvmovup\n", found, name)
    end
  end)
end)
