local hosts = require("spec.support.hosts")

local MODULES = [[
  local Battle, Store, U = require("game.sim.battle"), require("game.sim.store"),
    require("game.sim.units")
  local World, buffer, gpu = require("game.sim.world"), require("game.sim.buffer"),
    require("game.sim.gpu")
  local grid, kernel, view = require("game.sim.grid"), require("game.sim.kernel"),
    require("game.sim.view")
]]

-- Each takes some tens of bytes for each of `n`.
local MAKERS = {
  { "buffer", "buffer.create(n * 32)" },
  { "list", "kernel.list('f64', n * 4)" },
  { "unit table", "U.new({ castes = { { kind = 1, blocks = n // 64, size = 64 } } })" },
  { "store", [[
    local s = Store.new(0, n, { Store.columnDef(0, { { 'x', 'f64' }, { 'z', 'f64' } }) })
    for entity = 1, n do s:reserve(entity) end]] },
  { "world", [[
    local w = World.new({ capacity = n })
    w:spawnMany(n, { [w:component('X', 'f64')] = 1, [w:accessory('Y', 'f64')] = 1 })]] },
  { "grid", "grid.new(1):build(places, places, 0, n, nil, places)" },
  { "battle", "Battle.new({ scenario = 'skirmish', scale = n // 50000 + 2 }):step()" },
}

local function withMaker(source, places)
  return ("%s local places = view.new('u8', %d) local function make(n) %s end ")
    :format(MODULES, places, source)
end

describe("under a memory cap", function()
  for _, maker in ipairs(MAKERS) do
    local program = withMaker(maker[2], 16000000)

    it("of the host's, a " .. maker[1] .. " that is too large raises, and one fits", function()
      assert.equal("false\tnot enough memory\ntrue\n", hosts.states(1, 1, program .. [[
        print(capped(16 << 20, make, 4000000))
        print(capped(16 << 20, make, 1024))]]))
    end)
  end

  it("of the system's, whatever is too large raises, and the process goes on"
    .. " #linux: it uses ulimit", function()
    local output = hosts.shortOfMemory(MODULES .. [[
      local n, wide = 16000000, {}
      for k = 1, 4 do wide[k] = { "f" .. k, "f64" } end
      local s, places = Store.new(0, n, { Store.columnDef(0, wide) }), view.new("u8", n)
      local exact = view.of(buffer.create(8 * n), "f64", 0, 8, n)
      print(pcall(U.new, { castes = { { kind = 1, blocks = n // 64, size = 64 } } }))
      print(pcall(s.reserve, s, 1))
      print(pcall(function() grid.new(1):build(exact, exact, 0, n, nil, places) end))
      print(pcall(Battle.new, { scale = 1000 }))
      local battle = Battle.new({ scenario = "skirmish" })
      battle:step()
      print(#s, battle.tick)]])
    assert.equal(("false\tnot enough memory\n"):rep(4) .. "0\t1\n", output)
  end)

  it("a kernel run has more effects than there is room to hold at once"
    .. " #linux: it uses ulimit", function()
    local output = hosts.shortOfMemory(MODULES .. [[
      local sum = view.new("i32", 1)
      local count = kernel.new(function(_, trips) for _ = 1, trips do kernel.add(sum, 0, 1) end end)
      count:run(0, 64, 250000)
      print(sum[0])]])
    assert.equal("16000000\n", output)
  end)

  it("a call that fails at any one of its allocations has changed nothing", function()
    assert.equal("20 calls\n", hosts.states(1, 1, 'dofile("spec/hosts/starving.lua")'))
  end)
end)

describe("dropping one in a loop keeps the process small:", function()
  -- Each is 4 MB or more, so that to keep them would take twice what is allowed.
  local LOOP, MOST = "for _ = 1, 40 do make(250000) end", 80

  local function staysSmall(start, loop)
    local growth = hosts.growth(start .. " make(1024)", loop or LOOP)
    assert.is_true(growth < MOST, growth .. " MB")
  end

  for _, maker in ipairs(MAKERS) do
    it("a " .. maker[1], function() staysSmall(withMaker(maker[2], 250000)) end)
  end

  it("a GPU buffer #gl", function() staysSmall(withMaker("gpu.buffer(nil, n * 32)", 0)) end)
  it("a canvas #gl", function() staysSmall(withMaker("gpu.canvas(n // 250, 1000)", 0)) end)

  for _, mode in ipairs({ "generational", "incremental" }) do
    it("a GPU buffer that was first kept for a while, in " .. mode .. " mode #gl", function()
      staysSmall(withMaker("return gpu.buffer(nil, n * 16)", 0), ("collectgarbage(%q)"):format(mode)
        .. " local recent = {} for k = 1, 80 do recent[k % 4] = make(250000) end")
    end)
  end

  it("a crowd with its table #gl", function()
    staysSmall(withMaker([[
      local units = U.new({ castes = { { kind = 1, blocks = n // 256, size = 64 } } })
      local army = require("game.sim.crowd").new(units)
      gpu.canvas(8, 8):render(function() army:draw({ eye = { 0, 9, 9 } }) end)]], 0))
  end)

  it("which the same measure denies when they are kept", function()
    local start = withMaker("kept[#kept + 1] = buffer.create(n * 32)", 0) .. " kept = {}"
    assert.is_true(hosts.growth(start, LOOP) > 2 * MOST)
  end)
end)
