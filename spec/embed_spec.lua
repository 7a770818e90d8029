local Battle = require("game.sim.battle")
local U = require("game.sim.units")
local battles = require("spec.support.battles")
local grid = require("game.sim.grid")
local hosts = require("spec.support.hosts")
local kernel = require("game.sim.kernel")
local raises = require("spec.support.helpers").raises
local view = require("game.sim.view")
local worlds = require("spec.support.worlds")

local C = worlds.C

local function skirmishHash(seed, ticks)
  local battle = Battle.new({ scenario = "skirmish", seed = seed, units = U.new() })
  return battles.run(battle, ticks):hash()
end

describe("a host", function()
  it("can open and close a state a hundred times, with threads and with late finalisers", function()
    -- The process has its own thread, the state's and two workers, and so none of an earlier state.
    local life = "open\t29998.0\t19998\t20000\t4\nearly\t29998.0\t19998\t20000\t4\n"
      .. "late\t29998.0\t19998\t20000\t\n"
    assert.equal(life:rep(100), hosts.states(1, 100, 'dofile("spec/hosts/closing.lua")'))
  end)

  it("can run two states on two threads, which share nothing and give the same hash", function()
    local output = hosts.states(2, 2, [[
      local thread = ...
      local kernel = require("game.sim.kernel")
      kernel.setThreads(thread + 1)
      kernel.setMode(thread == 1 and "portable" or "best")
      local mode = kernel.mode()
      local battle = require("game.sim.battle").new({ scenario = "skirmish", seed = 5 })
      for _ = 1, 200 do battle:step() end
      assert(battle.units == require("game.sim.units") and kernel.mode() == mode)
      io.write(battle:hash())]])
    assert.equal(skirmishHash(5, 200):rep(4), output)
  end)

  it("can reload every module again and again during a battle on U, which goes on", function()
    local output = hosts.states(1, 1, [[
      local battle = require("game.sim.battle").new({ scenario = "skirmish", seed = 6 })
      require("game.sim.kernel").setThreads(2)
      for tick = 1, 200 do
        if tick % 70 == 0 then
          local before = require("game.sim.battle")
          for name in pairs(package.loaded) do
            if name:find("^game%.") then package.loaded[name] = nil end
          end
          for path in io.popen("ls lua/game/sim/*.lua"):lines() do
            require("game.sim." .. path:match("(%w+)%.lua"))
          end
          assert(require("game.sim.battle") ~= before and require("game.sim.units") == battle.units)
          collectgarbage()
        end
        -- The battle's own methods are the old code, and the module's are the new.
        if tick % 2 == 0 then battle:step() else require("game.sim.battle").step(battle) end
      end
      io.write(battle:hash())]])
    assert.equal(skirmishHash(6, 200), output)
  end)
end)

describe("a coroutine", function()
  it("can be the first to load the modules and start threads, and be gone afterwards", function()
    local output = hosts.states(1, 1, [[
      local battle = coroutine.wrap(function()
        require("game.sim.kernel").setThreads(2)
        local made = require("game.sim.battle").new({ scenario = "skirmish", seed = 7 })
        made:step()
        return made
      end)()
      collectgarbage()
      for _ = 2, 50 do battle:step() end
      io.write(battle:hash())]])
    assert.equal(skirmishHash(7, 50), output)
  end)

  it("can take turns with others at the same kernels, each with a battle of its own", function()
    local players, hashes = {}, {}
    for seed = 1, 3 do
      players[seed] = coroutine.wrap(function()
        local battle = battles.brawl(seed)
        for _ = 1, 60 do coroutine.yield(battle:step()) end
        return battle:hash()
      end)
    end
    for _ = 0, 60 do
      for seed, play in ipairs(players) do hashes[seed] = play() end
    end
    for seed = 1, 3 do assert.equal(battles.run(battles.brawl(seed), 60):hash(), hashes[seed]) end
  end)

  it("can yield in the middle of a walk, a view's pairs and a grid's use", function()
    local w, g, out = worlds.new(), grid.new(4), view.new("i32", 3)
    for k = 0, 2 do w:spawn({ [C.Position] = { x = k * k } }) end
    local seen = {}
    for slot in coroutine.wrap(function()
      for chunk in w:query(C.Position) do
        local p = chunk:column(C.Position)
        g:build(p.x, p.z, 0, #chunk)
        for row in pairs(p.x) do
          g:nearest(p.x, p.z, row, 1, 9, out)
          coroutine.yield(out[row])
        end
      end
    end) do seen[#seen + 1] = slot end
    assert.same({ 1, 0, 1 }, seen)
    assert.is_number(w:spawn())
  end)

  it("can die of a kernel's fault, and leave the kernel fit for another", function()
    local v = view.new("i32", 4)
    local divide = kernel.new(function(i, by) v[i] = i // by end)
    raises("at index 0", coroutine.wrap(divide.run), divide, 0, 4, 0)
    coroutine.wrap(divide.run)(divide, 0, 4, 2)
    assert.equal(1, v[3])
  end)
end)
