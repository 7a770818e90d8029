-- What can be a part of a state, and why a value cannot.
--
-- C knows a few kinds, here called leaves. A module adds a kind by making its objects of those:
-- their metatable has `__name`, and `__state(object)`, which gives the members by name and then,
-- optionally, text for what must be the same in the object that a save goes into.

local core = require("game.sim.core")
local data = require("game.sim.data")

local kindOf, MAX_DEPTH = core.state.kind, core.state.MAX_DEPTH
local KINDS = "a unit table, a world, a buffer, a view, a list, a nav map or flow, or a table of "
  .. "plain data"
local SCALAR = { boolean = true, number = true, string = true }

---@class kessrel.Leaf
---@field name string its part's
---@field member? string its dotted path within that part
---@field type string what a save calls it
---@field kind string
---@field element? kessrel.Type of a view or a list
---@field object any

local parts = {}

--- The keys of a table, in an order that is the same everywhere: strings go by their bytes, as C
--- needs of the parts' names. All are plain.
---@param from table
---@return any[]
function parts.sortedKeys(from)
  local others = {}
  for key in next, from do others[key] = true end
  others[false], others[true] = nil, nil
  local keys = data.keys(others)
  for _, key in ipairs({ false, true }) do
    if from[key] ~= nil then keys[#keys + 1] = key end
  end
  return keys
end

--- A float as Lua 5.4 prints it with a point. Saves hold this, so no locale or Lua may change it.
---@param key number
---@return string
local function floatName(key)
  local text = ("%.14g"):format(key):gsub("[^%w+-]+", ".")
  return text:find("^-?%d+$") and text .. ".0" or text
end

--- `path.key`
---@param path? string
---@param key any
---@return string
function parts.join(path, key)
  local text = math.type(key) == "float" and floatName(key) or tostring(key)
  return path and path .. "." .. text or text
end

---@param value any
---@return string
local function describe(value)
  local kind, metatable = kindOf(value), debug.getmetatable(value)
  if kind and kind ~= "table" then
    return "a " .. kind .. (type(value) == "userdata" and " (a userdata)" or "")
  end
  local name = metatable and rawget(metatable, "__name")
  if type(name) == "string" then return ("a %s (%s)"):format(type(value), name) end
  return type(value) == "table" and metatable and "a table with a metatable" or "a " .. type(value)
end

--- Why the table is not plain, if it is not. `met` has the path of each table so far.
---@param value table
---@param met table<table, {parent: table?, key: any}>
---@param depth integer
---@return string?
local function faultIn(value, met, depth)
  local function path(of)
    local place = met[of]
    return parts.join(place.parent and path(place.parent), place.key)
  end
  if getmetatable(value) ~= nil or kindOf(value) ~= "table" then
    return ("%s is %s, and not plain data"):format(path(value), describe(value))
  elseif depth > MAX_DEPTH then
    return ("%s is more than %d tables deep"):format(path(value), MAX_DEPTH)
  end
  for key, field in next, value do
    local fault
    if not SCALAR[type(key)] then
      fault = ("%s has a key that is %s, and not plain data"):format(path(value), describe(key))
    elseif type(field) == "table" and not met[field] then
      met[field] = { parent = value, key = key }
      fault = faultIn(field, met, depth + 1)
    elseif type(field) == "table" then
      local outer = value
      while outer and not rawequal(outer, field) do outer = met[outer].parent end
      fault = ("%s is the same table as %s: %s"):format(parts.join(path(value), key), path(field),
        outer and "that is a cycle" or "a table may not be reached twice")
    elseif not SCALAR[type(field)] then
      fault = ("%s is %s, and not plain data"):format(parts.join(path(value), key), describe(field))
    end
    if fault then return fault end
  end
end

---@param leaf kessrel.Leaf
---@return string
local function pathOf(leaf) return leaf.member and leaf.name .. "." .. leaf.member or leaf.name end

--- The first thing in the leaves' tables that no save can hold, with its path.
---@param leaves kessrel.Leaf[]
---@return string?
function parts.findFault(leaves)
  local met = {}
  for _, leaf in ipairs(leaves) do met[leaf.object] = { key = pathOf(leaf) } end
  for _, leaf in ipairs(leaves) do
    local fault = leaf.kind == "table" and faultIn(leaf.object, met, 1)
    if fault then return fault end
  end
end

---@param named any
---@return string?
local function faultInNames(named)
  if kindOf(named) ~= "table" or getmetatable(named) ~= nil then
    return "parts must be a table of parts by name, got " .. describe(named)
  end
  for name in next, named do
    if type(name) ~= "string" or name == "" or name:find("\0", 1, true) then
      return "a part's name must be a string that is not empty and has no zero byte"
    end
  end
end

--- Adds the leaves of one object. `place` has the name, the member and the start of the type.
---@param leaves kessrel.Leaf[]
---@param paths table<any, string> of the objects so far
---@param place kessrel.Leaf
---@return string? fault
local function add(leaves, paths, place)
  local object, path = place.object, pathOf(place)
  local metatable = debug.getmetatable(object)
  local state = metatable and rawget(metatable, "__state")
  local kind, element = kindOf(object)
  if not (state or kind) or not state and kind == "table" and metatable then
    return ("part %q is %s: a part is %s"):format(path, describe(object), KINDS)
  elseif kind == "read-only view" then
    return ("part %q is a read-only view, which nothing could restore"):format(path)
  elseif paths[object] then
    return ("%s is the same %s as %s: it may not be reached twice")
      :format(path, kind or "object", paths[object])
  end
  paths[object] = path
  if not state then
    place.kind, place.element = kind, element
    place.type = place.type .. (element and kind .. " of " .. element or kind)
    leaves[#leaves + 1] = place
    return
  end
  local members, shape = state(object)
  local fault = faultInNames(members)
  for _, member in ipairs(fault and {} or parts.sortedKeys(members)) do
    fault = fault or add(leaves, paths, {
      name = place.name, member = parts.join(place.member, member), object = members[member],
      kind = "", type = ("%s%s%s whose %s is a "):format(place.type, rawget(metatable, "__name"),
        shape and " of " .. shape or "", member),
    })
  end
  return fault
end

--- The leaves of the parts in the order of their names, or nil and what is wrong.
---@param named any
---@return kessrel.Leaf[]?, string?
function parts.list(named)
  local leaves, paths = {}, {}
  local fault = faultInNames(named)
  for _, name in ipairs(fault and {} or parts.sortedKeys(named)) do
    fault = fault or add(leaves, paths, { name = name, object = named[name], kind = "", type = "" })
  end
  fault = fault or parts.findFault(leaves)
  return not fault and leaves or nil, fault
end

return parts
