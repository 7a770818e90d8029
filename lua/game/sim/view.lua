-- Typed, strided windows on memory, indexed from 0: what the parts hand to each other. Views are in
-- C; this file gives them their types, and adds records.

local core = require("game.sim.core")

---@alias kessrel.Type "i8"|"u8"|"i16"|"u16"|"i32"|"u32"|"i64"|"f32"|"f64"

---@class kessrel.View
---@field [number] number
---@operator len: integer

---@class kessrel.view
---@field new fun(type: kessrel.Type, count: integer, value?: number): kessrel.View
---@field of fun(b: kessrel.Buffer, type: kessrel.Type, offset, stride, count): kessrel.View
---@field fill fun(v: kessrel.View, value: number, first?: integer, count?: integer)
---@field copy fun(to: kessrel.View, from: kessrel.View, toFirst?: integer, fromFirst?: integer,
---  count?: integer)
local view = core.view

-- Records and a record keep their views at the key `true`, which is no index and no field's name,
-- and their length or index at `false`. No function has them as upvalues, so one program serves all
-- records with the same fields.
local Record, Records = { __name = "game.sim.record" }, { __name = "game.sim.records" }
local error, setmetatable, tostring, type = error, setmetatable, tostring, type

function Record.__index(record, name)
  local field = record[true][name]
  if not field then error("a record has no field '" .. tostring(name) .. "'", 2) end
  return field[record[false]]
end

function Record.__newindex(record, name, value)
  local field = record[true][name]
  if not field then error("a record has no field '" .. tostring(name) .. "'", 2) end
  field[record[false]] = value
end

function Records.__index(records, index)
  if type(index) ~= "number" then
    error("records are indexed by a number, got " .. type(index), 2)
  end
  return setmetatable({ [true] = records[true], [false] = index }, Record)
end

function Records.__newindex() error("a whole record cannot be assigned; assign its fields", 2) end

function Records.__len(records) return #records[false] end

-- A kernel's messages give the user's line, and none of these.
local hidden = setmetatable(core.lasting("kernel twins"), { __mode = "k" })
for _, method in ipairs({
  Record.__index, Record.__newindex, Records.__index, Records.__newindex, Records.__len,
}) do
  hidden[method] = true
end

--- Several views as one array of records: `records[i].x` is `fields.x[i]`.
---@param fields table<string, kessrel.View>
---@return table<integer, table<string, number>>
function view.records(fields)
  local function refuse(rule, got)
    error(("bad argument #1 to 'records' (%s, got %s)"):format(rule, got), 3)
  end
  if type(fields) ~= "table" then refuse("fields must be a table of views", type(fields)) end
  local own, shortest = {}, nil
  for name, field in pairs(fields) do
    local kind = core.kernel.inspect(field)
    if type(name) ~= "string" then refuse("a field's name must be a string", type(name)) end
    if kind ~= "view" then
      local got = kind == "stale" and "a stale one: " .. core.kernel.whyStale(field) or type(field)
      refuse("fields." .. name .. " must be a view", got)
    end
    own[name], shortest = field, shortest and #shortest <= #field and shortest or field
  end
  if not shortest then refuse("fields must name at least one view", "an empty table") end
  return setmetatable({ [true] = own, [false] = shortest }, Records)
end

return view
