-- Rows for game.sim.draw that Lua lists afresh for a frame, in views that grow to hold them.

local view = require("game.sim.view")

---@class kessrel.Sheet
---@field names string[]
---@field rows kessrel.DrawRows
local Sheet = {}
Sheet.__index = Sheet

---@param names string of its columns, with spaces between
---@return kessrel.Sheet
function Sheet.new(names)
  local self = setmetatable({ names = {}, rows = { count = 0 } }, Sheet)
  for name in names:gmatch("%S+") do
    self.names[#self.names + 1], self.rows[name] = name, view.new("f32", 64)
  end
  return self
end

---@param ... number a value for each column, in order
function Sheet:add(...)
  local rows, names = self.rows, self.names
  local at = rows.count --[[@as integer]]
  for index = 1, #names do
    local column = rows[names[index]] --[[@as kessrel.View]]
    if at == #column then
      column = view.new("f32", 2 * at)
      view.copy(column, rows[names[index]] --[[@as kessrel.View]], 0)
      rows[names[index]] = column
    end
    column[at] = select(index, ...)
  end
  rows.count = at + 1
end

function Sheet:clear() self.rows.count = 0 end

return Sheet
