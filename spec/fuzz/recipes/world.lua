-- Stores and worlds. A component's number says what it holds, and a world's last four are
-- accessories.
local core = require("game.sim.core")
local pool = require("spec.fuzz.pool")
local pick = require("spec.fuzz.pick")
local recipes = require("spec.fuzz.book")

local R, random = recipes.of, math.random
local a, oneOf, maybe, below = pick.a, pick.oneOf, pick.maybe, pick.below
local number, size, aType, listOf = pick.number, pick.size, pick.aType, pick.listOf
local saved = pick.saved

recipes.makes({ columnDef = "store.columnDef", store = "store.new", values = "store:column",
  world = "world.new", chunk = "world:spawnMany", walk = "world:query",
  ["function"] = "world:each" })
recipes.caps({ ["store.new"] = 5000, ["world.new"] = 5000 })

local function columnType(id)
  return ({ aType(), { { "x", aType() }, { "z", aType() } }, "value" })[id % 4 + 1]
end

local function valueOf(id)
  return ({ number(), { x = number(), z = maybe(1) }, pool.pick(), true })[id % 4 + 1]
end

R["store.columnDef"] = function()
  local id = below(3)
  return id, columnType(id)
end
R["store.new"] = function()
  local columnDef = require("game.sim.store").columnDef
  local defs = listOf(3, function(index) return columnDef(index - 1, columnType(index - 1)) end)
  return below(9), size() + 1, oneOf(defs, defs, { a("columnDef") })
end
for name in ("column read setComponent clearColumn dropColumn takeColumn destroyColumn")
  :gmatch("%a+") do
  R["store:" .. name] = function(s)
    local id = below(3)
    for _ = 1, below(3) do pcall(s.reserve, s, random(0)) end
    return id, below(#s), valueOf(id)
  end
end
for _, name in ipairs({ "reserve", "addLen", "entityId", "dropRow" }) do
  R["store:" .. name] = function(s) return below(#s) end
end

local function component(w)
  for id = 0, pcall(w.without, w, 7) and -1 or 7 do
    pcall(id < 4 and w.component or w.accessory, w, "c" .. id, columnType(id))
  end
  return below(8)
end

local function values(w)
  local byComponent = {}
  for _ = 0, below(4) do
    local id = component(w)
    byComponent[id] = valueOf(id)
  end
  return byComponent
end

local function entity(w)
  local ok, fresh = pcall(w.spawn, w, values(w))
  return oneOf(ok and fresh, ok and fresh, pool.pick("world:spawn"), pool.pick("function:call"))
end

R["world.new"] = function() return maybe({ capacity = size() + 1 }) end
R["world:component"] = function(w) return "d" .. below(999), columnType(component(w)) end
R["world:accessory"] = R["world:component"]
R["world:spawn"], R["world:without"] = values, component
R["world:spawnMany"] = function(w) return oneOf(below(9), size()), values(w) end
for _, name in ipairs({ "delete", "alive", "has", "get", "set", "remove" }) do
  R["world:" .. name] = function(w)
    local id = component(w)
    return entity(w), id, name == "get" and maybe({}) or name == "set" and valueOf(id) or nil
  end
end
R["world:deleteMany"] = function(w)
  return oneOf({ entity(w), entity(w) }, pool.pick("chunk:entities"), a("list"))
end
R["world:setMany"] = function(w)
  local id = component(w)
  return R["world:deleteMany"](w), id, valueOf(id)
end
R["world:removeMany"] = function(w) return R["world:deleteMany"](w), component(w) end
R["world:query"] = function(w)
  return table.unpack(listOf(below(3), function()
    local id = component(w)
    return oneOf(id, id, w:without(id))
  end))
end
R["world:each"], R["world:count"] = R["world:query"], R["world:query"]
R["world:restore"] = function(w)
  return saved("world:snapshot", w:snapshot(), function(bytes)
    return bytes:sub(1, 8) .. string.pack("<i8", core.hash.of(bytes:sub(17))) .. bytes:sub(17)
  end)
end
for _, name in ipairs({ "column", "has", "presence" }) do
  R["chunk:" .. name] = function() return below(8) end
end

-- The functions that calls return are iterators. The session notes the state that came with each.
recipes.states = setmetatable({}, { __mode = "k" })
R["function:call"] = function(iterator) return recipes.states[iterator], below(9) - 1 end
