local native = require("spec.support.native")

-- The portable code is the quicker to compile.
local GAME = native.lua([[
  kernel.setMode("portable")
  kernel.setNative("compile")
  local x = view.new("f32", 64, 2)
  local k = kernel.new(function(i) x[i] = x[i] * 3 end)
  k:run(0, 64)
  assert(x[63] == 6 and k:explain():find("baked = true"))
]])

describe('kernel.setNative("compile") #linux: Windows refuses it', function()
  local folder
  before_each(function() folder = native.folder() end)
  after_each(function() folder:remove() end)

  local function files()
    local names = {}
    for name in folder:shell("ls kessrel"):gmatch("[^\n]+") do names[#names + 1] = name end
    return names
  end

  it("compiles a program once, into a folder that is the user's alone", function()
    folder:run("umask 0; " .. GAME)
    assert.equal("700\n600\n", folder:shell("stat -c %a kessrel kessrel/*"))
    folder:run("CC=absent " .. GAME)
  end)

  it("raises when there is no compiler, or it fails", function()
    assert.matches("there is no C compiler %(absent: ", folder:refusal("CC=absent " .. GAME))
    assert.matches("the C compiler env failed:.*%-%-no%-such%-flag",
      folder:refusal('CC="$CC --no-such-flag" ' .. GAME))
    assert.same({}, files())
  end)

  it("gives CC and the cache's path to no shell", function()
    folder:refusal('CC="$CC ; touch marked" ' .. GAME)
    folder:run([[XDG_CACHE_HOME="$PWD/"'a $(touch marked) "b' ]] .. GAME)
    assert.equal("", folder:shell("find . -name marked"))
    assert.matches("%.so\n$", folder:shell("ls a*/kessrel"))
  end)

  it("refuses a cache that others can write to, or could replace", function()
    for _, command in ipairs({ "mkdir -m 770 kessrel", "chmod 707 kessrel",
      "chmod 700 kessrel; chmod 777 ." }) do
      folder:shell(command)
      assert.matches("other users can write to it", folder:refusal(GAME))
    end
  end)

  it("compiles a file again if it is cut, damaged or open to others", function()
    folder:run(GAME)
    local name = "kessrel/" .. files()[1]
    local whole = folder:read(name)
    local damaged = whole:sub(1, 999) .. string.char(whole:byte(1000) ~ 1) .. whole:sub(1001)
    for _, text in ipairs({ "", whole:sub(1, 5000), damaged }) do
      folder:write(name, text)
      assert.matches("no C compiler", folder:refusal("CC=absent " .. GAME))
    end
    folder:write(name, whole)
    folder:shell("chmod 666 " .. name)
    assert.matches("no C compiler", folder:refusal("CC=absent " .. GAME))
    folder:write(name, whole:sub(1, 5000))
    folder:run(GAME)
    folder:run("CC=absent " .. GAME)
  end)

  it("serves two processes at once", function()
    folder:run(("%s & %s && wait $!"):format(GAME, GAME))
    assert.equal(1, #files())
    folder:run("CC=absent " .. GAME)
  end)

  it("survives a kill in mid-write, and later clears up after it", function()
    folder:write("dying", 'while [ "$1" != -o ]; do shift; done; echo ELF >"$2"; kill -9 $PPID')
    assert.equal(128 + 9, (folder:try('CC="env -u LD_PRELOAD sh dying" ' .. GAME)))
    assert.is_true(#files() > 0)
    folder:shell("touch -d '2 hours ago' kessrel/*")
    folder:run(GAME)
    assert.equal(1, #files())
  end)

  it("keeps to its size, by dropping what was used longest ago", function()
    folder:shell([[mkdir -m 700 kessrel; cd kessrel; truncate -s 40M old.so recent.so
      touch -d '2 days ago' old.so; touch -d '1 day ago' recent.so]])
    folder:run(GAME)
    assert.same({ 2, "recent.so" }, { #files(), files()[2] })
  end)
end)
