-- Random calls, legal and not, on a store and on a world, against models made of plain tables.
-- A failure names its seed. KESSREL_SEED=N runs that one, and KESSREL_SEEDS=N the first N.
local Store = require("game.sim.store")
local worlds = require("spec.support.worlds")

local C, random = worlds.C, math.random
local STEPS = 1500

local function pick(list) return list[random(#list)] end

local function same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then return a == b end
  return a.x == b.x and a.z == b.z
end

local function check(condition, what)
  if not condition then error(what, 2) end
end

local function refused(fn, ...) check(not pcall(fn, ...), "an illegal call was taken") end

local function eachSeed(newScene)
  local only = tonumber(os.getenv("KESSREL_SEED"))
  for seed = only or 1, only or tonumber(os.getenv("KESSREL_SEEDS")) or 12 do
    math.randomseed(seed)
    local actions, compare = newScene()
    for step = 1, STEPS do
      local ok, message = pcall(function()
        pick(actions)()
        compare()
      end)
      if not ok then error(("seed %d, step %d: %s"):format(seed, step, message), 0) end
    end
  end
end

local JUNK = { "text", 0.5, -1000, 1 << 40, 0 / 0, io.stdout, print, false }

local function record() return { x = random(99), z = random(99) } end
local function number() return random(99) end
local function text() return "value " .. random(99) end
local function tag() return true end

local function storeScene()
  local capacity = random(12)
  local s = Store.new(0, capacity, {
    Store.columnDef(0, { { "x", "f32" }, { "z", "u8" } }),
    Store.columnDef(1, "i16"),
    Store.columnDef(2, "value"),
  })
  local MAKE, ZERO = { [0] = record, number, text }, { [0] = { x = 0, z = 0 }, 0 }
  local rows, dropping, dropped, kept, stale = {}, nil, {}, s:column(1), false

  -- An id and a row, either of which may be wrong.
  local function cell()
    local id, row = random(0, 3), random(2) == 1 and dropping or random(-1, #rows)
    return id, row, MAKE[id] and rows[row + 1]
  end

  local function drop(id, values)
    values[id] = rows[#rows][id]
    rows[#rows][id] = ZERO[id]
  end

  local function reserve()
    if dropping then return refused(s.reserve, s, 1) end
    local entity = random(0)
    check(s:reserve(entity) == (#rows < capacity and #rows or nil), "reserve")
    if #rows < capacity then rows[#rows + 1] = { entity = entity, [0] = ZERO[0], 0 } end
  end

  local function set()
    local id, row, values = cell()
    if not values or dropped[id] and row == #rows - 1 then
      return refused(s.setComponent, s, id, row, (MAKE[id] or number)())
    end
    values[id] = MAKE[id]()
    s:setComponent(id, row, values[id])
  end

  return {
    reserve, reserve, set, set, set, set,
    function()
      local id, row, values = cell()
      if not values then return refused(s.clearColumn, s, id, row) end
      s:clearColumn(id, row)
      values[id] = ZERO[id]
    end,
    function()
      local id, row, values = cell()
      local method = pick({ s.dropColumn, s.takeColumn })
      if not values or dropped[id] or (dropping or row) ~= row then
        return refused(method, s, id, row)
      end
      local taken = method(s, id, row)
      check(method == s.dropColumn or same(taken, values[id]), "takeColumn")
      drop(id, values)
      dropping, dropped[id] = row, true
    end,
    function()
      local _, row = cell()
      local values = rows[row + 1]
      if not values or (dropping or row) ~= row then return refused(s.dropRow, s, row) end
      values.entity = rows[#rows].entity
      check(s:dropRow(row) == values.entity, "dropRow")
      for id = 0, 2 do
        if not dropped[id] then drop(id, values) end
      end
      rows[#rows], dropping, dropped, stale = nil, nil, {}, true
    end,
    function()
      local choice = random(0, 15)
      if choice <= 2 then
        s:destroyColumn(choice)
        for _, values in ipairs(rows) do values[choice] = ZERO[choice] end
      elseif choice == 3 then
        s:release()
        rows, dropping, dropped, stale = {}, nil, {}, true
      else
        kept, stale = s:column(1), false
      end
    end,
    function()
      local method = pick({ s.setComponent, s.read, s.clearColumn, s.dropColumn, s.takeColumn })
      refused(method, s, pick(JUNK), 0, 1)
      refused(method, s, 1, pick(JUNK), 1)
      refused(method, pick(JUNK), 1, 0, 1)
      refused(s.setComponent, s, 0, 0, pick(JUNK))
    end,
  }, function()
    check(#s == #rows, "the row count")
    check(pcall(function() return #kept end) ~= stale, "a kept view's staleness")
    for k, values in ipairs(rows) do
      check(s:entityId(k - 1) == values.entity, "an entity")
      check(stale or kept[k - 1] == values[1], "a kept view")
      for id = 0, 2 do check(same(s:read(id, k - 1), values[id]), "a value") end
    end
  end
end

local MAKE = { [C.Position] = record, [C.Velocity] = record, [C.Health] = number, [C.Name] = text,
  [C.Enemy] = tag, [C.Burning] = number, [C.Marked] = tag, [C.Note] = text }
local LAST_COMPONENT, LAST = C.Enemy, C.Note
local LOST = {} -- a Lua value after a restore: present, and nil

local function copy(values) return table.move(values, 0, LAST, 0, {}) end

local function archetypeOf(values)
  local bits = 0
  for c = 0, LAST_COMPONENT do bits = bits | (values[c] and 1 << c or 0) end
  return bits
end

local function randomValues()
  local values = {}
  for c = 0, LAST do values[c] = random(4) == 1 and MAKE[c]() or nil end
  return values
end

local function worldScene()
  local capacity = random(5)
  local w = worlds.new(capacity)
  local model, issued, known, walking, saved = {}, { 0 }, {}, false, nil

  local function room(values)
    local left, bits = capacity, archetypeOf(values)
    for _, other in pairs(model) do left = left - (archetypeOf(other) == bits and 1 or 0) end
    return left
  end

  local function add(e, values)
    check(not known[e], "an id was given out twice")
    model[e], known[e], issued[#issued + 1] = copy(values), true, e
  end

  local function anyEntity() return issued[math.max(1, #issued - random(0, 25))] end

  local function spawn()
    local values = randomValues()
    if walking then return refused(w.spawn, w, values) end
    local e = w:spawn(values)
    check((e ~= nil) == (room(values) > 0), "spawn")
    if e then add(e, values) end
  end

  local function spawnMany()
    local values, count = randomValues(), random(0, 3)
    if walking then return refused(w.spawnMany, w, count, values) end
    local chunk, first = w:spawnMany(count, values)
    check((chunk ~= nil) == (room(values) >= count), "spawnMany")
    for k = 0, chunk and count - 1 or -1 do add(chunk:entities()[first + k], values) end
  end

  local function change()
    local e, c = anyEntity(), random(0, LAST)
    local value = random(2) == 1 and MAKE[c]() or nil
    local method = value and w.set or w.remove
    if not model[e] then return refused(method, w, e, c, value) end
    local after = copy(model[e])
    after[c] = value
    local moves = archetypeOf(after) ~= archetypeOf(model[e])
    if moves and walking then return refused(method, w, e, c, value) end
    local fits = not moves or room(after) > 0
    check(method(w, e, c, value) == (fits or nil), "set or remove")
    if fits then model[e] = after end
  end

  local function delete()
    local e, other = anyEntity(), anyEntity()
    if walking or not model[e] then return refused(w.delete, w, e) end
    if random(2) == 1 then
      w:delete(e)
    elseif model[other] then
      check(w:deleteMany({ e, other, e }) == (e == other and 1 or 2), "deleteMany")
      model[other] = nil
    else
      return refused(w.deleteMany, w, { e, other })
    end
    model[e] = nil
  end

  local function junk()
    local values, e = randomValues(), anyEntity()
    values[C.Velocity] = random(2) == 1 and pick(JUNK) or { z = pick({ "1", print }) }
    refused(w.spawn, w, values)
    refused(w.set, w, e, C.Velocity, values[C.Velocity])
    local method = pick({ w.get, w.has, w.set, w.remove })
    refused(method, w, pick(JUNK), C.Enemy)
    refused(method, w, e, pick(JUNK))
    refused(method, pick(JUNK), e, C.Enemy)
    refused(pick({ w.query, w.each, w.count, w.restore, w.deleteMany }), w, pick(JUNK))
  end

  local changes = { spawn, spawnMany, change, change, change, delete, delete, delete, delete, junk }

  -- Two terms, the model's test of them, and the entities that pass it now.
  local function filter(last)
    local with, without, due = random(0, last), random(0, last), {}
    local function matches(e) return model[e] and model[e][with] and not model[e][without] end
    for e in pairs(model) do due[e] = matches(e) or nil end
    return with, w:without(without), matches, due
  end

  local function byChunk()
    local with, without, _, due = filter(LAST_COMPONENT)
    for chunk in w:query(with, without) do
      walking = true
      pick(changes)()
      local health, presence = chunk:column(C.Health), chunk:presence(C.Burning)
      for row, e in pairs(chunk:entities()) do
        check(due[e], "a walk by chunk met an entity twice, or a wrong one")
        check((health and health[row]) == model[e][C.Health], "a column")
        check((presence ~= nil and presence[row] == 1) == (model[e][C.Burning] ~= nil), "presence")
        due[e] = nil
      end
    end
    walking = false
    check(not next(due), "a walk by chunk missed an entity")
  end

  local function byEntity()
    local with, without, matches, due = filter(LAST)
    local order = worlds.byEntity(w, with, without)
    check(#order == w:count(with, without), "count")
    for _, e in ipairs(order) do
      check(due[e], "a walk by entity met an entity twice, or a wrong one")
      due[e] = nil
    end
    check(not next(due), "a walk by entity missed an entity")
    local function nextDue()
      while order[1] and not matches(order[1]) do table.remove(order, 1) end
      return table.remove(order, 1)
    end
    for e in w:each(with, without) do
      check(e == nextDue(), "a walk by entity under change")
      pick(changes)()
    end
    check(not nextDue(), "a walk by entity ended early")
  end

  local function saveOrRestore()
    if saved and random(3) == 1 then
      w:restore(saved.text)
      check(w:snapshot() == saved.text, "a snapshot of a restored world")
      for k = #issued, saved.issued + 1, -1 do known[table.remove(issued, k)] = nil end
      model, saved = saved.model, nil
    else
      saved = { text = w:snapshot(), model = {}, issued = #issued }
      for e, values in pairs(model) do
        values = copy(values)
        values[C.Name], values[C.Note] = values[C.Name] and LOST, values[C.Note] and LOST
        saved.model[e] = values
      end
    end
  end

  -- Keeps the world small enough to compare whole after every step.
  local function thin()
    for k, e in ipairs(worlds.byEntity(w)) do
      if k > 12 then
        w:delete(e)
        model[e] = nil
      end
    end
  end

  return { byChunk, byEntity, saveOrRestore, thin, table.unpack(changes) }, function()
    local count, probe = 0, anyEntity()
    for e, values in pairs(model) do
      count = count + 1
      for c = 0, LAST do
        check(w:has(e, c) == (values[c] ~= nil), "has")
        check(same(w:get(e, c), values[c] ~= LOST and values[c] or nil), "get")
      end
    end
    check(w:count() == count, "the number of entities")
    check(w:alive(probe) == (model[probe] ~= nil), "alive")
  end
end

describe("under random calls, legal and not,", function()
  it("a store agrees with its model", function() eachSeed(storeScene) end)
  it("a world agrees with its model", function() eachSeed(worldScene) end)
end)
