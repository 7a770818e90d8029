-- C functions that are simplest to say in Lua. A kernel inlines these in their place.

local error, select = error, select

local library = {}

--- What `pairs` gives for a view.
---@param v kessrel.View
---@param index integer?
---@return integer?, number?
function library.nextElement(v, index)
  index = index and index + 1 or 0
  if index < #v then return index, v[index] end
  return nil
end

local function nextEntry(list, index)
  local entry = list[index + 1]
  if entry == nil then return nil end
  return index + 1, entry
end

local function insert(list, ...)
  local last, count, place, entry = #list + 1, select("#", ...), ...
  if count == 1 then
    list[last] = place
    return
  end
  if count ~= 2 then error("wrong number of arguments to 'insert'") end
  if place < 1 or place > last or place % 1 ~= 0 then
    error("bad argument #2 to 'insert' (position out of bounds)")
  end
  for key = last, 1, -1 do
    if key >= place then
      if key == place then list[key] = entry else list[key] = list[key - 1] end
    end
  end
end

local function remove(list, place)
  local last = #list
  if place == nil then place = last end
  if place ~= last and (place < 1 or place > last + 1 or place % 1 ~= 0) then
    error("bad argument #2 to 'remove' (position out of bounds)")
  end
  local entry = list[place]
  for key = 1, last - 1 do
    if key >= place then list[key] = list[key + 1] end
  end
  if place <= last then list[last] = nil end
  return entry
end

---@type table<function, function|true>
library.twins = {
  [ipairs({})] = nextEntry, [table.insert] = insert, [table.remove] = remove,
  [library.nextElement] = true,
}

return library
