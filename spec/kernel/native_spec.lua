local helpers = require("spec.support.helpers")
local kernel = require("game.sim.kernel")
local native = require("spec.support.native")

local build, lua = native.build, native.lua

-- `play` runs a kernel and its plain loop, and compares them.
local GAME = [[
local kernel, view = require("game.sim.kernel"), require("game.sim.view")
local game = { tuning = { divisor = 4, bonus = 0, steps = { 1, 2 }, frozen = false } }
local tuning = game.tuning
local function share(i, from, to)
  if tuning.frozen then return end
  local sum = from[i] // tuning.divisor + tuning.bonus
  for _, step in ipairs(tuning.steps) do sum = sum + step end
  if sum < 0 then error("a secret */ \" \n #error") end
  to[i] = sum
end
game.share = kernel.new(share)
game.other = kernel.new(function(i, to) to[i] = to[i] * 3 + 1 end)

function game.play(type, from)
  from = from or view.new(type or "i32", 200)
  local to, expected = view.new("f64", 200), view.new("f64", 200)
  for i = 0, 199 do from[i] = 7 * i; share(i, from, expected) end
  game.share:run(0, 200, from, to)
  for i = 0, 199 do assert(to[i] == expected[i]) end
  return game.share:explain():find("baked = true") ~= nil
end
return game
]]

describe("a baked game", function()
  local folder
  local function play(source) return lua('local game = require("game") ' .. source) end
  local function demand(source)
    return play('require("baked") kernel.setNative("require") ' .. source)
  end

  setup(function()
    folder = native.folder()
    folder:write("game.lua", GAME)
    folder:run(play('game.play() game.other:run(0, 8, view.new("f32", 8)) kernel.bake("baked.c")'))
    folder:run(build("baked", "-O1 -std=c99 -Wall -Wextra -Wpedantic -Wshadow -Werror"))
  end)
  teardown(function() folder:remove() end)

  it("runs baked on every instruction set, unless told not to, and says so", function()
    assert.equal("false true true true false false true ", folder:run(play([[
      local function say()
        kernel.profile(true)
        local explained = game.play()
        assert(kernel.profile()[1].baked == explained)
        io.write(tostring(explained), " ")
      end
      say()
      require("baked")
      say()
      kernel.setMode(kernel.mode()) say()
      kernel.setMode("portable") say()
      kernel.setMode("plain") say()
      kernel.setMode("best") assert(kernel.setNative("never") == "auto") say()
      assert(kernel.setNative("require") == "never") say()
    ]])))
  end)

  it("is baked for a player whose history is not the maker's", function()
    folder:run(demand([[
      game.tuning.divisor = 3 assert(game.play())
      game.tuning.divisor = 4 assert(game.play())
      game.tuning.bonus = 0.0 assert(game.play())
      game.tuning.bonus = 1 << 40 assert(game.play())
      game.tuning.divisor = 2.5 assert(game.play())
      game.tuning.steps = { 1, 2.5, 3, 4 } assert(game.play())
      game.tuning.frozen = true assert(game.play())
    ]]))
    folder:run(demand([[
      assert(game.play(nil, view.of(require("game.sim.buffer").create(2400), "i32", 4, 12, 200)))
    ]]))
  end)

  it("is baked for a player who has seen fewer changes than the maker", function()
    folder:run(play([[
      for divisor = 5, 7 do game.tuning.divisor, game.tuning.bonus = divisor, 0.5 game.play() end
      kernel.bake("later.c")
    ]]))
    folder:run(build("later"))
    folder:run(play('require("later") kernel.setNative("require") assert(game.play())'))
  end)

  it("names a kernel that is not baked under require, and how it differs", function()
    local message = folder:refusal(demand('game.play("u16")'))
    assert.matches("game.lua:4: this kernel is not baked", message, 1, true)
    assert.matches("from holds u16, and there i32", message, 1, true)
    assert.matches("no baked file has been required",
      folder:refusal(play('kernel.setNative("require") game.play()')))
  end)

  it("leaves an edited kernel to the lanes", function()
    folder:write("edited.lua", (GAME:gsub("sum %+ step", "sum + step + 1")))
    folder:run(lua('require("baked") assert(not require("edited").play())'))
  end)

  it("faults with the message and the index of the lanes", function()
    local source = [[
      local from = view.new("i32", 200, 8)
      from[131], from[170] = -100, -100
      print(select(2, pcall(game.share.run, game.share, 0, 200, from, view.new("f64", 200))))
    ]]
    local message = folder:run(demand(source))
    assert.matches("a secret.*at index 131", message)
    assert.equal(folder:run(play(source)), message)
  end)

  it("is the same file whatever ran first and how, and holds none of the game's text", function()
    folder:shell("mkdir again")
    folder:run(play([[
      kernel.setMode("portable")
      kernel.setThreads(2)
      game.other:run(0, 64, view.new("f32", 64)) game.play() kernel.bake("again/baked.c")
    ]]))
    local text = folder:read("baked.c")
    assert.is_true(text == folder:read("again/baked.c"))
    assert.is_nil(text:find("secret") or text:find("divisor =") or text:find("game%.lua"))
  end)

  it("is never run by another release", function()
    local text, stamps = folder:read("baked.c"):gsub("(_file baked = {UINT64_C%()%w+", "%11")
    assert.equal(1, stamps)
    folder:write("old.c", (text:gsub("luaopen_baked", "luaopen_old")))
    folder:run(build("old"))
    folder:run(play('require("old") assert(not game.play())'))
    assert.matches("a file that another release of Kessrel baked is ignored",
      folder:refusal(play('require("old") kernel.setNative("require") game.play()')))
  end)

  it("does not compile under fast maths", function()
    folder:shell("cp baked.c fast.c")
    for _, flag in ipairs({ "-ffast-math", "-ffinite-math-only" }) do
      assert.matches("fast maths would change", folder:refusal(build("fast", "-E " .. flag)))
    end
  end)

  it("raises as it loads if its arithmetic rounds otherwise", function()
    local text, changed = folder:read("baked.c"):gsub("A %* B %+ C%)", "(A - 1) * B + (B + C))")
    assert.is_true(changed > 0)
    folder:write("fused.c", (text:gsub("luaopen_baked", "luaopen_fused")))
    folder:run(build("fused"))
    assert.matches("flags that change how numbers round", folder:refusal(lua('require("fused")')))
  end)

  it("leaves a finaliser the lanes once Lua has unloaded it", function()
    assert.equal("true\nfalse\n", folder:run(play([[
      LAST = setmetatable({}, { __gc = function() print(game.play()) end })
      require("baked")
      print(game.play())
    ]])))
  end)
end)

describe("kernel.bake and kernel.setNative", function()
  it("refuse what will not do", function()
    helpers.raises("auto, never, compile or require", kernel.setNative, "always")
    helpers.raises("path must be a string", kernel.bake, 1)
    helpers.raises("must end in a module's name", kernel.bake, "x(){}.c")
    helpers.raises("/no/such/folder/baked.c", kernel.bake, "/no/such/folder/baked.c")
  end)
end)

describe("the manual's steps from writing a game to shipping it", function()
  it("run as they are written #linux: they use the cache and cc", function()
    local folder, page = native.folder(), helpers.readFile("docs/native.md")
    finally(function() folder:remove() end)
    folder:write("game.lua", page:match("```lua\n(.-)```"))
    local outputs = {}
    for block in page:gmatch("```sh\n(.-)```") do
      for line in block:gmatch("[^\n]+") do
        local command = line:gsub("^lua5%.4", helpers.LUA):gsub("^cc", native.CC)
          :gsub("%$%(pkg%-config %-%-cflags lua5%.4%)", native.INCLUDE)
        outputs[#outputs + 1] = folder:run(command)
      end
    end
    local baked = "baked = true\n"
    assert.same({ baked, "on the lanes\n", "", baked, baked }, outputs)
  end)
end)
