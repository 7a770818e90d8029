-- A loop that follows links, as `node = node.next` does, finds one more table in each walk of its
-- body. This finds the rest of them at once.

local value = require("game.sim.kernel.front.value")

local links = {}

local PATIENCE, LONGEST_LINK = 3, 4

--- The steps that lead to an object from one of `known`, if there are few.
---@param object kessrel.Object
---@param known table<kessrel.Object, true>
---@return kessrel.Binding[]?
local function wayTo(object, known)
  local way, binding = {}, object.kind == "table" and object.binding
  while binding and binding.depth > 0 and #way < LONGEST_LINK do
    table.insert(way, 1, binding)
    binding = binding.parent
    if binding and known[binding.object] then return way end
  end
end

--- The table that the same steps lead to from `object`.
---@param g kessrel.Context
---@param object kessrel.Object
---@param way kessrel.Binding[]
---@return kessrel.Object?
local function follow(g, object, way)
  for _, step in ipairs(way) do
    if type(rawget(object.now, step.key)) ~= "table" then return nil end
    local binding = g.bindings:field(g, object.binding, step.key, step.source == "RAW")
    object = g.bindings:objectOf(g, binding)
  end
  return object
end

--- All that a variable may hold, given that it has grown from `before` to `after` so many times.
---@param g kessrel.Context
---@param before kessrel.Object[]
---@param after kessrel.Object[]
---@param times integer
---@return kessrel.Object[]
function links.spread(g, before, after, times)
  local known, seen, ways, names, found = {}, {}, {}, {}, {}
  for _, object in ipairs(before) do known[object], seen[object] = true, true end
  for _, object in ipairs(after) do
    if object.loop then g:refuse("keep g:near for later", "write it in the for statement") end
    local way = times >= PATIENCE and not known[object] and wayTo(object, known)
    local name = way and object.binding.name:sub(#way[1].parent.name + 1)
    if way then found[#found + 1] = object end
    if name and not names[name] then ways[#ways + 1], names[name] = way, true end
    seen[object] = true
  end
  for _, object in ipairs(found) do
    g:spend(#ways)
    for _, way in ipairs(ways) do
      local linked = follow(g, object, way)
      if linked and not seen[linked] then seen[linked], found[#found + 1] = true, linked end
    end
  end
  table.sort(found, function(a, b) return a.id < b.id end)
  return value.union(after, found)
end

return links
