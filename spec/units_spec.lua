local K = require("game.shared")
local U = require("game.sim.units")
local buffer = require("game.sim.buffer")
local raises = require("spec.support.helpers").raises

local KIND, STATE = K.UNIT_KIND, K.UNIT_STATE
local BAD_SLOTS = { -1, 0.5, 0 / 0, math.huge, 10608, 2 ^ 32, math.maxinteger, "1", io.stdout }

local function spawn(slot, state)
  U.write(slot, 1, 2, 3, 0.5, KIND.BRUTE, state or 1, 0.25, 0.75)
end

-- Asserts that the call raises, and leaves the bytes and the block owners as they were.
local function refuses(text, fn, ...)
  local before = U.snapshot()
  raises(text, fn, ...)
  assert.is_true(before == U.snapshot(), "the table changed")
end

describe("the unit table", function()
  before_each(U.reset)
  teardown(U.reset)

  it("has 10,608 slots in four castes", function()
    assert.equal(10608, U.capacity)
    assert.equal(339456, buffer.len(U.mem))
    local layout = {}
    for kind = KIND.SOLDIER, KIND.TITAN do
      layout[kind] = { U.freeBlocks(kind), U.blockSize(kind), U.range(kind) }
    end
    assert.same({
      { 30, 100, 0, 3000 }, { 160, 40, 3000, 6400 }, { 120, 10, 9400, 1200 }, { 8, 1, 10600, 8 },
    }, layout)
  end)

  it("lays a record out as K.UNIT_FIELDS says", function()
    local values = { 1, 2, 3, 0.5, KIND.TITAN, STATE.ROUTING, 0.25, 0.75 }
    U.write(10607, table.unpack(values))
    assert.same({ "x", "y", "z", "heading", "kind", "state", "stateTime", "seed" }, K.UNIT_FIELDS)
    for index, field in ipairs(K.UNIT_FIELDS) do
      assert.equal(values[index], buffer.readf32(U.mem, 10607 * K.UNIT_STRIDE + (index - 1) * 4))
      assert.equal(values[index], U.fields[field][10607])
    end
    assert.same(values, { U.read(10607) })
    assert.equal("integer", math.type((select(5, U.read(10607)))))
    assert.equal("integer", math.type((select(6, U.read(10607)))))
  end)

  it("takes back what it read from an empty slot", function()
    spawn(1)
    U.write(1, U.read(0))
    assert.equal(0, U.countLive())
  end)

  it("restarts stateTime with each state up to 255, and knows no other", function()
    for state = 0, 255 do
      spawn(5)
      U.setState(5, state)
      assert.same({ 1, 2, 3, 0.5, KIND.BRUTE, state, 0, 0.75 }, { U.read(5) })
    end
    for _, state in ipairs({ -1, 256, 1.5, 0 / 0, "1" }) do
      refuses("state must be", U.setState, 5, state)
      refuses("state must be", spawn, 5, state)
    end
  end)

  it("refuses a slot that is negative, fractional, NaN, huge or no number", function()
    for _, slot in ipairs(BAD_SLOTS) do
      refuses("slot must be", spawn, slot)
      refuses("slot must be", U.read, slot)
      refuses("slot must be", U.setState, slot, 1)
      refuses("first must be", U.freeBlock, KIND.SOLDIER, slot)
    end
  end)

  it("refuses a number that is not finite as an f32", function()
    for index, field in ipairs(K.UNIT_FIELDS) do
      for _, bad in ipairs({ 0 / 0, math.huge, -1e39 }) do
        local values = { 1, 2, 3, 0.5, 1, 1, 0.25, 0.75 }
        values[index] = bad
        refuses(field .. " must be", U.write, 0, table.unpack(values))
      end
    end
  end)

  it("refuses an unknown kind", function()
    for _, kind in ipairs({ 0, 5, 1.5, 0 / 0, "1", (1 << 32) + 1 }) do
      for _, call in ipairs({ "range", "blockSize", "allocBlock", "freeBlock", "freeBlocks" }) do
        refuses("kind must be", U[call], kind, 0)
      end
      refuses("kind must be", U.scatter, kind, 0)
      refuses("kind must be", U.write, 0, 0, 0, 0, 0, kind, STATE.IDLE, 0, 0)
    end
  end)

  it("counts the slots that are not empty, the dying included", function()
    spawn(0)
    spawn(7, STATE.DYING)
    spawn(8, STATE.EMPTY)
    assert.same({ 2, 1, 0 }, { U.countLive(), U.countLive(1, 10), U.countLive(10608, 0) })
  end)

  it("clears a range, and its blocks keep their owners", function()
    local first = U.allocBlock(KIND.SOLDIER)
    for slot = first, first + 3 do spawn(slot) end
    U.clearRange(first + 1, 2)
    assert.equal(("\0"):rep(64), buffer.readstring(U.mem, 32, 64))
    assert.same({ 2, 29 }, { U.countLive(), U.freeBlocks(KIND.SOLDIER) })
  end)

  it("refuses a range that leaves the table or wraps", function()
    spawn(10607)
    for _, call in ipairs({ U.clearRange, U.countLive }) do
      refuses("first must be", call, -1, 2)
      refuses("first must be", call, math.maxinteger, math.maxinteger)
      refuses("count must be", call, 10600, 9)
      refuses("count must be", call, 1, math.maxinteger)
      refuses("count must be", call, 1, -1)
      refuses("count must be", call, 1)
    end
  end)

  it("gives nil and a message when a caste has no free block", function()
    for k = 0, 7 do assert.equal(10600 + k, U.allocBlock(KIND.TITAN)) end
    local first, message = U.allocBlock(KIND.TITAN)
    assert.is_nil(first)
    assert.matches("no free block", message)
  end)

  it("clears a block that is freed, and refuses any other free", function()
    local first = U.allocBlock(KIND.BRUTE)
    spawn(first + 9)
    spawn(first + 10)
    refuses("another caste", U.freeBlock, KIND.SKITTER, first)
    refuses("inside the block", U.freeBlock, KIND.BRUTE, first + 1)
    U.freeBlock(KIND.BRUTE, first)
    assert.same({ 0, 1 }, { U.countLive(first, 10), U.countLive() })
    refuses("already free", U.freeBlock, KIND.BRUTE, first)
  end)

  it("allocates as a simple model does", function()
    for seed = 1, 5 do
      math.randomseed(seed)
      U.reset()
      local taken = { {}, {}, {}, {} }
      for step = 1, 4000 do
        local kind, where = math.random(4), ("seed %d, step %d"):format(seed, step)
        local caste, start, free, lowest = K.CASTES[kind], U.range(kind), 0, nil
        for block = caste.blocks - 1, 0, -1 do
          if not taken[kind][block] then free, lowest = free + 1, block end
        end
        assert(U.freeBlocks(kind) == free, where)
        if math.random() < (step // 1000 % 2 == 0 and 0.8 or 0.1) then
          assert(U.allocBlock(kind) == (lowest and start + lowest * caste.size), where)
          taken[kind][lowest or 0] = true
        else
          local block = math.random(0, caste.blocks - 1)
          local freed = pcall(U.freeBlock, kind, start + block * caste.size)
          assert(freed == (taken[kind][block] == true), where)
          taken[kind][block] = nil
        end
        if step % 500 == 0 then U.restore(U.snapshot()) end
      end
    end
  end)

  it("restores the bytes and the block owners", function()
    U.allocBlock(KIND.SKITTER)
    spawn(U.allocBlock(KIND.SKITTER))
    U.freeBlock(KIND.SKITTER, 3000)
    local text = U.snapshot()
    U.reset()
    assert.same({ 0, 160 }, { U.countLive(), U.freeBlocks(KIND.SKITTER) })
    U.restore(text)
    assert.equal(1, U.countLive(3040, 1))
    assert.same({ 3000, 3080 }, { U.allocBlock(KIND.SKITTER), (U.allocBlock(KIND.SKITTER)) })
  end)

  it("refuses a snapshot that is cut, foreign, newer or damaged", function()
    local text = U.snapshot()
    spawn(0)
    refuses("not a snapshot", U.restore, "")
    refuses("bytes", U.restore, text:sub(1, -2))
    refuses("bytes", U.restore, text:sub(1, 20))
    refuses("version 2", U.restore, text:sub(1, 4) .. "\2" .. text:sub(6))
    refuses("other castes", U.restore, text:sub(1, 12) .. "\9" .. text:sub(14))
    refuses("does not exist", U.restore, text:sub(1, 67) .. "\128" .. text:sub(69))
    refuses("text must be a string", U.restore, U.mem)
  end)

  it("is the same table after a reload", function()
    spawn(U.allocBlock(KIND.BRUTE))
    package.loaded["game.sim.units"], package.loaded["game.sim.core"] = nil, nil
    local again = require("game.sim.units")
    assert.equal(U.mem, again.mem)
    assert.same({ 1, 119 }, { again.countLive(), again.freeBlocks(KIND.BRUTE) })
  end)
end)

describe("offset tables", function()
  it("centre a pack, and keep its places a spacing apart", function()
    for _, caste in ipairs(K.CASTES) do
      for variant = 0, 7 do
        local pack = U.scatter(caste.kind, variant)
        local sumX, sumZ, closest = 0, 0, math.huge
        assert.same({ caste.size, caste.size, caste.size }, { pack.count, #pack.x, #pack.z })
        for a = 0, pack.count - 1 do
          sumX, sumZ = sumX + pack.x[a], sumZ + pack.z[a]
          for b = 0, a - 1 do
            closest = math.min(closest, (pack.x[a] - pack.x[b]) ^ 2 + (pack.z[a] - pack.z[b]) ^ 2)
          end
        end
        assert.near(0, math.abs(sumX) + math.abs(sumZ), 1e-3)
        assert.is_true(closest >= caste.spacing ^ 2)
      end
    end
  end)

  it("have eight variants, which any integer wraps to", function()
    local seen = {}
    for variant = 0, 7 do
      local x = U.scatter(KIND.SKITTER, variant).x[5]
      assert.is_nil(seen[x])
      seen[x] = true
    end
    assert.equal(U.scatter(KIND.SKITTER, 7), U.scatter(KIND.SKITTER, -1))
    assert.equal(U.scatter(KIND.SKITTER, 7), U.scatter(KIND.SKITTER, math.maxinteger))
    assert.equal(U.scatter(KIND.SKITTER, 2), U.scatter(KIND.SKITTER, 10.0))
    raises("variant must be an integer", U.scatter, KIND.SKITTER, 0.5)
  end)

  it("give all the variants in a row", function()
    local all = U.scatter(KIND.BRUTE)
    assert.same({ 10, 8, 80 }, { all.count, all.variants, #all.x })
    for index = 0, 79 do
      local pack = U.scatter(KIND.BRUTE, index // 10)
      assert.same({ pack.x[index % 10], pack.z[index % 10] }, { all.x[index], all.z[index] })
    end
  end)

  it("are the same on every machine", function()
    local pack = U.scatter(KIND.SKITTER, 3)
    assert.equal("0x1.83a97cp-2 -0x1.54706ep+1", ("%a %a"):format(pack.x[1], pack.z[39]))
  end)

  it("stand a regiment in 20 files by 5 ranks, the front rank first", function()
    local ranks = U.formation()
    assert.equal(100, ranks.count)
    for place = 0, 99 do
      assert.near((place % 20 - 9.5) * 1.2, ranks.x[place], 1e-5)
      assert.near((2 - place // 20) * 1.2, ranks.z[place], 1e-5)
    end
  end)

  it("stand a regiment in the files, ranks and spacing that are asked for", function()
    local ranks = U.formation(3, 2, 2)
    assert.equal(6, ranks.count)
    for place = 0, 5 do
      assert.same({ (place % 3 - 1) * 2, 1 - place // 3 * 2 }, { ranks.x[place], ranks.z[place] })
    end
    assert.equal(ranks, U.formation(3, 2, 2.0))
    assert.equal(U.formation(), U.formation(20, 5))
    assert.near(0.6, U.formation(2, 1).x[1], 1e-6)
    raises("U.formation: ranks must be an integer from 1", U.formation, 10)
    raises("U.formation: files must be", U.formation, 0, 1)
    raises("ranks must be an integer from 1 to 4096", U.formation, 4096, 4097)
    raises("spacing must be", U.formation, 2, 2, 0 / 0)
    raises("with a dot", function() U:formation(2, 2) end)
  end)

  it("are read-only", function()
    raises("read-only", function() U.formation().x[0] = 1 end)
    raises("read-only", require("game.sim.view").fill, U.scatter(KIND.BRUTE).z, 0)
  end)
end)

describe("a snapshot of version 1, as the first release wrote it,", function()
  it("opens whole", function()
    local units = U.new({ castes = { { kind = 7, blocks = 3, size = 2 } } })
    units.restore(require("spec.support.helpers").readFile("spec/fixtures/units1.snapshot"))
    assert.same({ 1, 2, 3, 0.5, 7, 2, 4, 0.25 }, { units.read(2) })
    assert.same({ 0, 4 }, { units.allocBlock(7), (units.allocBlock(7)) })
  end)
end)

describe("an argument that a caller would expect to count", function()
  it("is the time of U.setState, in a kernel too", function()
    local units = U.new()
    local enter = require("game.sim.kernel").new(function(i, time) units.setState(i, 2, time) end)
    units.setState(0, 1, 0.5)
    enter:run(1, 1, 0.25)
    for _, time in ipairs({ 0 / 0, 0x1.ffffffp127, -math.huge }) do
      raises("stateTime must be finite", units.setState, 0, 3, time)
      raises("stateTime must be finite", enter.run, enter, 1, 1, time)
    end
    local state, time = units.fields.state, units.fields.stateTime
    assert.same({ 1, 0.5, 2, 0.25 }, { state[0], time[0], state[1], time[1] })
  end)
end)
