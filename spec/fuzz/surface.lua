-- Finds the public functions by walking the modules and the objects that they return. A name is
-- "module.function", "kind:method", "units.function", or "kind:__index" and so on for an operator.
local book = require("spec.fuzz.book")
local helpers = require("spec.support.helpers")

local Battle = require("game.sim.battle")

local surface = {}

-- C hides its metatables, so a script reaches a metamethod only through its operator.
local OPERATORS = {
  __index = function(object, key) return object[key] end,
  __newindex = function(object, key, value) object[key] = value end,
  __len = function(object) return #object end,
  __pairs = pairs,
  __tostring = tostring,
  __close = function(object) local _ <close> = object end,
  __gc = false,
  __state = false, -- a State calls it
}
surface.OPERATORS = OPERATORS

-- What kind of the library's objects this is, if any.
function surface.kind(value)
  local metatable = debug.getmetatable(value)
  if metatable == Battle then return "battle" end
  if type(value) == "table" and not metatable and value.allocBlock then return "units" end
  local kind = metatable and tostring(rawget(metatable, "__name")):match("^game%.sim%.(.*)")
  return kind == "view" and tostring(value):find("^list") and "list" or kind
end

-- The functions of every module that has a file in lua/game/sim/, by name.
function surface.modules()
  local found = {}
  local _, files = helpers.run("ls " .. helpers.quote(book.root) .. "lua/game/sim/*.lua")
  for module in files:gmatch("(%w+)%.lua\n") do
    for key, value in pairs((require("game.sim." .. module))) do
      local method = module == "battle" and key ~= "new" and key ~= "load"
      local ofTable = module == "units" and key ~= "new"
      if type(value) == "function" and not method and not ofTable then
        found[module .. "." .. key] = value
      end
    end
  end
  return found
end

-- The methods and operators of an object, by name.
function surface.methods(object)
  local kind, metatable, found = surface.kind(object), debug.getmetatable(object) or {}, {}
  local function add(functions)
    for key, value in next, type(functions) == "table" and functions or {} do
      local ofModule = key == "new" or key == "load"
      if type(value) == "function" and not ofModule and not tostring(key):find("^__") then
        found[kind .. (kind == "units" and "." or ":") .. key] = value
      end
    end
  end
  if kind == "units" or kind == "world" then add(object) end
  if kind == "list" then add({ clear = object.clear }) end
  add(metatable.__index)
  if kind == "gpu.buffer" then add(select(2, debug.getupvalue(metatable.__index, 1))) end
  for key, value in pairs(metatable) do
    if type(value) == "function" and key:find("^__") then
      assert(OPERATORS[key] ~= nil, "the fuzzer has no operator for " .. key)
      found[kind .. ":" .. key] = OPERATORS[key] or nil
    end
  end
  return found
end

return surface
