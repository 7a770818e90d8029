-- Random calls on a world or a store, with finalisers that make more of them from inside. Each
-- function returns how many finalisers ran in the middle of a call into C.
local Store = require("game.sim.store")
local collector = require("spec.support.collector")
local worlds = require("spec.support.worlds")

local C, random = worlds.C, math.random

-- What a call may rightly say when the ground has moved under it.
local EXCUSES = { "not alive", "stale", "inside a w:query", "restored during", "row must be",
  "half deleted", "already dropped", "out of bounds" }

local function attempt(calls)
  local ok, message = pcall(calls[random(#calls)])
  if ok then return end
  for _, excuse in ipairs(EXCUSES) do
    if message:find(excuse, 1, true) then return end
  end
  error(message, 0)
end

-- `start` gives the calls on a new object, and a function that checks it.
local function run(start)
  math.randomseed(1)
  local calls, failure
  local inside, meta = 0, {}
  function meta.__gc()
    setmetatable({}, meta)
    if not calls then return end
    if debug.getinfo(2, "S").what == "C" then inside = inside + 1 end
    for _ = 1, 3 do
      local ok, message = pcall(attempt, calls)
      failure = failure or not ok and message
    end
  end
  collector.every(1)
  setmetatable({}, meta)
  for _ = 1, 600 do
    local fresh, check = start()
    calls = fresh
    for _ = 1, 40 do attempt(calls) end
    calls = nil
    assert(not failure, failure)
    check()
  end
  return inside
end

local intruders = {}

-- With a large capacity, the blocks of empty archetypes change hands too.
function intruders.world(capacity)
  return run(function()
    local w, last = worlds.new(capacity or random(1, 3) == 1 and 2000 or 12), 0
    local saved = w:snapshot()
    local TOGGLED = { C.Enemy, C.Marked, C.Name, C.Note }

    local function values()
      local n = random(100)
      return { [C.Position] = { x = n, z = -n }, [C.Health] = n, [TOGGLED[random(4)]] = true }
    end
    local function sound(e)
      local p = w:get(e, C.Position)
      assert(p.x > 0 and p.x == -p.z and p.x == w:get(e, C.Health), "a torn entity")
    end

    return {
      function() last = w:spawn(values()) or last end,
      function() w:spawnMany(random(0, 9), values()) end,
      function() w:delete(last) end,
      function() w:set(last, TOGGLED[random(4)], true) end,
      function() w:remove(last, TOGGLED[random(4)]) end,
      function() w:deleteMany({ last }) end,
      function() w:setMany(worlds.byChunk(w), TOGGLED[random(4)], true) end,
      function() w:removeMany(worlds.byChunk(w), TOGGLED[random(4)]) end,
      function()
        local chunk = worlds.firstChunk(w, C.Enemy)
        if chunk then w:deleteMany(chunk:entities()) end
      end,
      function()
        for e in w:each(C.Position) do
          local p = w:get(e, C.Position)
          assert(p.x == -p.z, "a torn record")
          last = e
        end
      end,
      function()
        for chunk in w:query(C.Health) do
          local p, health = chunk:column(C.Position), chunk:column(C.Health)
          assert(p.x[#chunk - 1] == health[#chunk - 1], "a torn chunk")
        end
      end,
      function() saved = w:snapshot() end,
      function() w:restore(saved) end,
    }, function()
      for _, text in ipairs({ w:snapshot(), saved }) do
        for e in w:each() do sound(e) end
        w:restore(text)
        assert(w:snapshot() == text)
      end
    end
  end)
end

function intruders.store()
  local defs = {
    Store.columnDef(0, { { "x", "f32" }, { "z", "f64" } }),
    Store.columnDef(1, "value"),
  }
  return run(function()
    local s = Store.new(0, 500, defs)
    local function add()
      local n = random(100)
      local value, row = { x = n, z = n }, s:reserve(n)
      if row then s:setComponent(0, row, value) end
    end
    return {
      add, add,
      function() s:release() end,
      function() s:ensureAlloced() end,
      function() s:dropRow(0) end,
      function() s:setComponent(1, 0, {}) end,
      function() s:column(1)[0] = s:column(1)[#s - 1] end,
      function()
        local p = s:column(0)
        assert(p.x[0] == p.z[0], "a torn column")
      end,
      function()
        local p = s:takeColumn(0, 0)
        assert(p.x == p.z, "a torn record")
        s:dropRow(0)
      end,
    }, function()
      if #s > 0 then s:dropRow(0) end
      local row = s:reserve(1)
      assert(s:column(0).z[row] == 0 and s:read(1, row) == nil, "a row that is not zero")
    end
  end)
end

return intruders
