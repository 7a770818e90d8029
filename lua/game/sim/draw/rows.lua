-- A table of columns, each a view or one number for every row: how a script names many things to
-- draw or to pick from. Reading one makes no garbage.

local check = require("game.sim.gpu.check")
local whyStale = require("game.sim.core").kernel.whyStale

---@alias kessrel.RowColumn number|kessrel.View

---@class kessrel.DrawRows
---@field mask? kessrel.RowColumn the rows where it is 0 are left out
---@field first? integer 0 if absent
---@field count? integer the rest of the shortest view if absent, or 1 if there are no views
---@field [string] kessrel.RowColumn

---@class kessrel.RowShape
---@field names string[] with "mask" last
---@field defaults table<string, number>
---@field known table<string, true>
---@field columns table<string, kessrel.RowColumn> of the last read

--- For `y`, where a row has none: the ground's height. shaders/draw_world.glsl knows it too.
local rows = { ON_GROUND = -1e30 }

---@param names string[]
---@param defaults table<string, number> a column that has none must be given
---@return kessrel.RowShape
function rows.shape(names, defaults)
  local known = { first = true, count = true }
  names[#names + 1], defaults.mask = "mask", 1.0
  for _, name in ipairs(names) do known[name] = true end
  return { names = names, defaults = defaults, known = known, columns = {} }
end

local function isView(value)
  local metatable = type(value) == "userdata" and debug.getmetatable(value)
  return metatable and metatable.__name == "game.sim.view"
end

local function checkCount(call, name, value, most)
  local integer = math.type(value) and math.tointeger(value)
  if integer and integer >= 0 and integer <= most then return integer end
  return check.integer(call .. ": " .. name, value, 0, most)
end

--- Gives every column by name, in a table that the next read of this shape fills again.
---@param call string
---@param shape kessrel.RowShape
---@param given any
---@return table<string, kessrel.RowColumn> columns, integer first, integer count
function rows.read(call, shape, given)
  if type(given) ~= "table" then check.refuse(call .. ": rows", "a table of columns", given) end
  for key in next, given do
    if not shape.known[key] then check.keys(call .. ": rows", given, shape.known) end
  end
  local columns, length = shape.columns, nil
  for _, name in ipairs(shape.names) do
    local column = rawget(given, name)
    if column == nil then column = shape.defaults[name] end
    if isView(column) then
      local why = whyStale(column)
      if why then error(("%s: %s is stale: %s"):format(call, name, why), check.caller()) end
      length = math.min(length or #column, #column)
    elseif type(column) == "number" then
      column = column + 0.0
    else
      check.refuse(call .. ": " .. name, "a number or a view", column)
    end
    columns[name] = column
  end
  length = length or 1
  local first, count = rawget(given, "first"), rawget(given, "count")
  first = first == nil and 0 or checkCount(call, "first", first, length)
  count = count == nil and length - first or checkCount(call, "count", count, length - first)
  return columns, first, count
end

return rows
