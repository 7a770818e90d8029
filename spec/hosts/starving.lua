-- Runs each call with its first allocation failing, then its second, and so on until it succeeds.
-- A failure must leave the state as it was, and the success as that of an undisturbed call.
local Battle = require("game.sim.battle")
local Store = require("game.sim.store")
local U = require("game.sim.units")
local battles = require("spec.support.battles")
local grid = require("game.sim.grid")
local kernel = require("game.sim.kernel")
local view = require("game.sim.view")
local worlds = require("spec.support.worlds")

local C = worlds.C

local function join(v)
  local parts = {}
  for index, value in pairs(v) do parts[index + 1] = tostring(value) end
  return table.concat(parts, " ")
end

local function populated()
  local w = worlds.new(99)
  w:spawnMany(15, { [C.Health] = 1, [C.Name] = "many" })
  return w, w:spawn({ [C.Name] = "one", [C.Note] = "noted", [C.Burning] = 2 })
end

-- A case gives a call on fresh objects, and a function that gives their state as text.
local function onWorld(call)
  return function()
    local w, e = populated()
    return function() call(w, e) end, function()
      local parts = { w:snapshot() }
      for each in w:each() do
        parts[#parts + 1] = ("%s %s"):format(w:get(each, C.Name), w:get(each, C.Note))
      end
      w:delete(w:spawn()) -- no walk is left open
      w:restore(parts[1])
      return table.concat(parts)
    end
  end
end

local function onStore(call)
  return function()
    local defs = { Store.columnDef(0, "value"), Store.columnDef(1, { { "x", "u8" } }) }
    local s, empty = Store.new(0, 9, defs), Store.new(1, 9, defs)
    s:setComponent(0, s:reserve(7), "seven")
    s:setComponent(1, s:reserve(8), { x = 8 })
    return function() call(s, empty) end,
      function() return #s > 0 and join(s:column(0)) .. join(s:column(1).x) .. #empty end
  end
end

local VALUES = { [C.Position] = { x = 1 }, [C.Name] = "new", [C.Note] = "note", [C.Marked] = true }
local SAVED = populated()
SAVED:spawnMany(40, VALUES)
SAVED = SAVED:snapshot()

local CASES = {
  spawn = onWorld(function(w) w:spawn(VALUES) end),
  spawnMany = onWorld(function(w) w:spawnMany(30, VALUES) end),
  set = onWorld(function(w, e) w:set(e, C.Enemy) end),
  remove = onWorld(function(w, e) w:remove(e, C.Name) end),
  deleteMany = onWorld(function(w, e) w:deleteMany({ e }) end),
  setMany = onWorld(function(w) w:setMany(worlds.byChunk(w), C.Position, { x = 1 }) end),
  setManyValues = onWorld(function(w) w:setMany(worlds.byChunk(w), C.Note, "all") end),
  removeMany = onWorld(function(w) w:removeMany(worlds.byChunk(w), C.Name) end),
  component = onWorld(function(w) w:component("Record", { { "a", "u8" }, { "b", "f64" } }) end),
  restore = onWorld(function(w) w:restore(SAVED) end),
  query = onWorld(function(w) for chunk in w:query(C.Name) do chunk:column(C.Name) end end),
  each = onWorld(function(w) for e in w:each(C.Name) do w:has(e, C.Name) end end),
  reserve = onStore(function(_, empty) empty:reserve(1) end),
  setComponent = onStore(function(s) s:setComponent(0, 1, "eight") end),
  takeColumn = onStore(function(s) s:takeColumn(1, 0) end),
  release = onStore(function(s) s:release() end),
}

function CASES.build()
  local g, x, out = grid.new(1), view.new("f32", 99), view.new("i32", 99)
  for k = 0, 98 do x[k] = k end
  g:build(x, x, 0, 2)
  return function() g:build(x, x, 0, 99) end, function()
    g:nearest(x, x, 0, 99, 2, out)
    return join(out)
  end
end

function CASES.run()
  local v = view.new("f32", 9)
  local k = kernel.new(function(i) v[i] = v[i] + i end)
  return function() k:run(0, 9) end, function() return join(v) end
end

function CASES.units()
  return function() U.new({ castes = { { kind = 1, blocks = 2, size = 9 } } }).scatter(1) end, type
end

local SAVE = battles.run(battles.brawl(2), 5):save()

function CASES.battleLoad() return function() Battle.load(SAVE) end, type end

-- Past the first hundred, the steps lengthen, so that a call that allocates much ends in time.
local function starve(name, case)
  local call, state = case()
  local before = select(2, case())(0)
  call()
  local after, ration = state(0), 0
  while true do
    call, state = case()
    local ok, message = _G.rationed(ration, call)
    if ok then break end
    assert(message:find("not enough memory"), message)
    if state(0) ~= before then error(("%s changed with %d allocations"):format(name, ration)) end
    ration = ration + 1 + ration // (name:find("^battle") and 8 or 100)
  end
  assert(state(0) == after, name .. " ended otherwise")
  assert(ration > 0, name .. " allocates nothing")
end

local count = 0
for name, case in pairs(CASES) do
  starve(name, case)
  count = count + 1
end
print(count .. " calls")
