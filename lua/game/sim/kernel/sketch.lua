-- A likeness of a run's arguments, which compiles as they do and keeps none of their memory alive.
-- From it a program's general form can be made long after the run.

local core = require("game.sim.core")

local MAX_DEPTH, MAX_ENTRIES = 5, 2048

---@type table<any, any> an empty view of each shape, and so on
local blanks = {}

local function blankOf(kind, shape, type, _, isList)
  local key = shape or kind
  blanks[key] = blanks[key] or kind == "buffer" and core.buffer.create(0)
    or kind == "grid" and core.grid.new(1)
    or (isList and core.kernel.list or core.view.new)(type, 0)
  return blanks[key]
end

---@param given table
---@return table
return function(given)
  local copies, waiting, depths, room = {}, {}, {}, MAX_ENTRIES
  local function likeness(now, depth)
    if type(now) == "userdata" then
      local kind = core.kernel.inspect(now)
      return kind and kind ~= "stale" and blankOf(core.kernel.inspect(now)) or nil
    elseif type(now) == "table" and not copies[now] then
      copies[now], depths[now], waiting[#waiting + 1] = {}, depth, now
    end
    return type(now) == "table" and copies[now] or now
  end
  likeness(given, 0)
  for _, original in ipairs(waiting) do
    local copy, metatable = copies[original], debug.getmetatable(original)
    for key, now in next, depths[original] < MAX_DEPTH and original or {} do
      if room == 0 then break end
      room = room - 1
      if type(key) ~= "table" and type(key) ~= "userdata" then
        copy[key] = likeness(now, depths[original] + 1)
      end
    end
    if metatable and rawget(metatable, "__gc") == nil then setmetatable(copy, metatable) end
  end
  return copies[given]
end
