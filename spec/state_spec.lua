local State = require("game.sim.state")
local U = require("game.sim.units")
local buffer = require("game.sim.buffer")
local helpers = require("spec.support.helpers")
local hosts = require("spec.support.hosts")
local kernel = require("game.sim.kernel")
local states = require("spec.support.states")
local view = require("game.sim.view")

local raises, C = helpers.raises, states.C

describe("a state", function()
  it("restores a game that goes on exactly as the first, whatever its own past", function()
    local game, s = states.new(10)
    local text, hash = s:save(), s:hash()
    states.play(game, 10)
    local future = s:save()
    assert.matches("^" .. ("%x"):rep(16) .. "$", hash)
    assert.not_equal(hash, s:hash())
    for _, other in ipairs({ game, states.game(), (states.new(37)) }) do
      local theirs = State.new(other)
      theirs:restore(text)
      assert.same({ text, hash, 10 }, { theirs:save(), theirs:hash(), #other.queue })
      states.play(other, 10)
      assert.equal(future, theirs:save())
    end
  end)

  it("keeps each part's identity, so that a kernel goes on working", function()
    local game, s = states.new(2)
    local health, score, x = game.health, game.progress.score, game.units.fields.x
    local add = kernel.new(function(i) health[i] = score.red + x[i] end)
    local text = s:save()
    states.play(game, 8)
    add:run(0, 15)
    s:restore(text)
    add:run(0, 15)
    assert.same({ 3, 1 }, { health[0], health[1] })
  end)

  it("has a hash for each part, which only that part changes", function()
    local game, s = states.new(3)
    for name, change in pairs({
      units = function() game.units.allocBlock(2) end,
      world = function() game.world:delete(game.world:spawn()) end,
      bytes = function() buffer.writeu8(game.bytes, 8, 1) end,
      health = function() game.health[14] = -0.0 end,
      odd = function() game.odd[11] = 256 end,
      queue = function() kernel.append(game.queue, 0) end,
      progress = function() game.progress.tick = 3.0 end,
    }) do
      local before, whole = s:hashes(), s:hash()
      change()
      local after = s:hashes()
      assert.not_equal(whole, s:hash())
      assert.not_equal(before[name], after[name])
      before[name] = after[name]
      assert.same(before, after)
    end
  end)

  it("saves a strided view's elements, and leaves the bytes between them", function()
    local b = buffer.create(8 * 3000)
    local strided, dense = view.of(b, "f32", 4, 8, 3000), view.new("f32", 3000)
    for k = 0, 2999 do strided[k], dense[k] = k, k end
    local text = State.new({ v = dense }):save()
    assert.equal(text, State.new({ v = strided }):save())
    buffer.fill(b, 0, 7)
    State.new({ v = strided }):restore(text)
    assert.same({ 2999, 7 }, { strided[2999], buffer.readu8(b, 8 * 2999) })
  end)

  it("saves a large world, and parts of no size", function()
    local w, other = states.world(), states.world()
    w:deleteMany(w:spawnMany(300):entities())
    w:spawnMany(140, { [C.Position] = { z = 2 }, [C.Burning] = 1 })
    State.new({ w = other, v = view.new("u8", 0) })
      :restore(State.new({ w = w, v = view.new("u8", 0) }):save())
    assert.equal(w:snapshot(), other:snapshot())
    State.new({}):restore(State.new({}):save())
  end)

  it("refuses a save of other parts by name, and changes nothing", function()
    local _, s = states.new(1)
    local before = s:save()
    local function refused(message, name, part)
      local other = states.new(9)
      other[name] = part
      local text = State.new(other):save()
      raises(message, s.restore, s, text)
      raises(message, s.diff, s, text)
      assert.equal(before, s:save())
    end
    refused('the save has no part "queue"', "queue", nil)
    refused('the save has a part "zeal", which this state lacks', "zeal", {})
    refused('part "health" is a view of f64 in the save, and a view of f32 here', "health",
      view.new("f64", 15))
    refused('part "health" has 16 elements in the save, and 15 here', "health", view.new("f32", 16))
    refused('part "bytes" has 8 bytes in the save, and 9 here', "bytes", buffer.create(8))
    refused('part "units" of the save is a snapshot of a table with other', "units", U.new())
    local long, w = kernel.list("i32", 99), states.world()
    for k = 1, 65 do kernel.append(long, k) end
    refused('part "queue" has 65 elements in the save, and room for 64 here', "queue", long)
    w:component("More")
    refused('part "world" of the save is of a world with other components', "world", w)
  end)

  it("takes names of any bytes, in any order", function()
    local names, a, b = { "a", "B", "a.b", "a b", "\xC3\xA9", "10", "9" }, {}, {}
    for k, name in ipairs(names) do a[name], b[names[#names + 1 - k]] = { k }, {} end
    State.new(b):restore(State.new(a):save())
    assert.same(a, b)
  end)

  it("opens an old save in part, when asked to", function()
    local old = { a = { 1 }, c = { 3 }, e = view.new("u8", 1, 5), z = {} }
    local new = { b = { 2 }, c = {}, d = view.new("u8", 1, 4), e = view.new("u8", 1) }
    local text = State.new(old):save()
    State.new(new):restore(text, { partial = true })
    assert.same({ { 2 }, { 3 }, 4, 5 }, { new.b, new.c, new.d[0], new.e[0] })
    local s = State.new({ e = {} })
    raises('part "e" is a view of u8 in the save', s.restore, s, text, { partial = true })
    raises("unknown key parital", s.restore, s, text, { parital = true })
  end)

  it("refuses what is no part, by name", function()
    local v, t, w = view.new("u8", 1), {}, states.world()
    raises('part "k" is a table (game.sim.kernel): a part is', State.new,
      { k = kernel.new(raises) })
    raises('part "g" is a userdata (game.sim.grid)', State.new,
      { g = require("game.sim.grid").new(1) })
    raises('part "n" is a number', State.new, { n = 1 })
    raises('part "x" is a read-only view', State.new, { x = U.formation().x })
    raises("b is the same view as a", State.new, { a = v, b = v })
    raises("b is the same table as a", State.new, { a = t, b = t })
    raises("name must be a string", State.new, { v })
    raises("parts must be a table of parts by name, got a unit table", State.new, U)
    raises("with a dot", function() State:new({}) end)
    local s = State.new({ w = w })
    local text = s:save()
    w:accessory("Owner", "value")
    for _, call in ipairs({ s.save, s.hash, s.restore, function() State.new({ w = w }) end }) do
      raises('part "w" is a world with the "value" component Owner', call, s, text)
    end
    raises("write s:save()", s.save)
  end)

  it("changes nothing during a walk by chunk, or for a stale view", function()
    local game, s = states.new(4)
    local text = s:save()
    states.play(game, 1)
    local before = s:save()
    for _ in game.world:query() do raises("inside a w:query loop", s.restore, s, text) end
    assert.equal(before, s:save())
    local column = game.world:spawnMany(1, { [C.Health] = 1 }):column(C.Health)
    local both = State.new({ column = column, world = game.world })
    both:restore(both:save())
    raises('part "column" is stale', both.hash, both)
  end)

  it("takes an object that says what it is made of", function()
    local Map = { __name = "map" }
    function Map.__state(map) return { cost = map.cost, work = map.work }, map.shape end
    local function newMap(shape)
      return setmetatable({ cost = view.new("u8", 6), work = { at = 0 }, shape = shape }, Map)
    end
    local map = newMap("2 by 3")
    local s = State.new({ ground = map })
    local text, hash = s:save(), s:hashes().ground
    map.cost[4] = 9
    assert.not_equal(hash, s:hashes().ground)
    map.work.at = 1
    assert.same({ { part = "ground", field = "cost", index = 4, ours = 9, theirs = 0 },
      { part = "ground", field = "work.at", ours = 1, theirs = 0 } }, s:diff(text))
    s:restore(text)
    assert.same({ ground = hash }, s:hashes())
    local other = State.new({ ground = newMap("3 by 2") })
    raises("is a map of 2 by 3 whose cost is a view of u8 in the save", other.restore, other, text)
    local short = states.join({ states.split(text)[1] })
    raises('part "ground" has other members', s.restore, s, short, { partial = true })
  end)

  it("opens a save of version 2, and writes the same bytes", function()
    local text = helpers.readFile("spec/fixtures/state2.save")
    local _, s = states.new(0)
    s:restore(text)
    assert.equal(text, s:save())
    assert.equal(text, select(2, states.new(12)):save())
  end)

  it("needs no more memory for a save than its text, and next to none for a hash", function()
    assert.equal("true\ntrue\ntrue\n", hosts.states(1, 1, [[
      local s = require("game.sim.state").new({ v = require("game.sim.view").new("f64", 1 << 20) })
      print((capped(64 << 10, s.hash, s)))
      local ok, text = capped((8 << 20) + (64 << 10), s.save, s)
      print(ok)
      print((capped(64 << 10, s.restore, s, text)))]]))
  end)

  it("leaves no AVX register in use, which would slow all the code that follows", function()
    assert.equal("false\tfalse\tfalse\n", hosts.states(1, 1, [[
      local s = require("game.sim.state").new({ v = require("game.sim.view").new("f64", 999, 7) })
      print(leavesAvx(s.hash, s), leavesAvx(s.save, s), leavesAvx(s.restore, s, s:save()))]]))
  end)

  it("has changed nothing when any one allocation fails", function()
    assert.matches("^%d%d%d+ failures\n$",
      hosts.states(1, 1, 'dofile("spec/hosts/starving_state.lua")'))
  end)

  it("gives whole saves while finalisers change, save and restore it", function()
    local status, output, errors = helpers.runLua([[
      package.path = "./?.lua;" .. package.path
      local states = require("spec.support.states")
      local game, s = states.new(1)
      local start, inside, busy, meta = s:save(), 0, false, {}
      local checker = select(2, states.new(0))
      local ours, whole = start, {}
      for tick = 1, 60 do whole[select(2, states.new(tick)):hash()] = true end
      local function act()
        local choice = math.random(4)
        if game.progress.tick > 50 or choice == 1 then return s:restore(start) end
        if choice == 2 then ours = s:save() elseif choice == 3 then s:restore(ours) end
      end
      function meta.__gc()
        setmetatable({}, meta)
        if not busy then return end
        inside = inside + 1
        act()
        states.play(game, 1)
      end
      require("spec.support.collector").every(1)
      setmetatable({}, meta)
      while inside < 400 do
        busy = true
        if math.random(4) == 1 then collectgarbage("restart") end -- the next allocation collects
        act()
        local text = s:save()
        busy = false
        checker:restore(text)
        assert(whole[checker:hash()] and whole[s:hash()], "a torn state")
      end]])
    assert.same({ 0, "", "" }, { status, output, errors })
  end)
end)

describe("State.write", function()
  it("replaces a file, and says why it cannot", function()
    local path = os.tmpname()
    finally(function() os.remove(path) end)
    assert.is_true(State.write(path, "a\0b"))
    local done, message = State.write(path .. "/inside", "c")
    assert.is_nil(done)
    assert.matches(path, message, 1, true)
    assert.equal("a\0b", helpers.readFile(path))
  end)
end)
