-- Makes the columns that the rules declare: a number for each unit, group, caste or side.

local buffer = require("game.sim.buffer")
local data = require("game.sim.data")
local view = require("game.sim.view")

local OWNERS = { "unit", "group", "caste", "side" }

local columns = {}

---@alias kessrel.Columns table<string, kessrel.View>
---@alias kessrel.Counts {unit: integer, group: integer, caste: integer, side: integer?}

---@class kessrel.Column
---@field rule kessrel.BattleRule
---@field owner string
---@field name string
---@field part string its name in a save
---@field view kessrel.View
---@field bytes kessrel.Buffer

--- Calls `visit` on each column that the rules declare under `key`, "columns" or "scratch".
---@param rules kessrel.BattleRule[]
---@param key string
---@param counts kessrel.Counts
---@param visit fun(column: kessrel.Column)
local function each(rules, key, counts, visit)
  for _, rule in ipairs(rules) do
    for _, owner in ipairs(OWNERS) do
      local types = (rule[key] or {})[owner] or {}
      for _, name in ipairs(data.keys(types)) do
        local size = tonumber(types[name]:sub(2)) // 8
        local bytes = buffer.create(size * counts[owner])
        visit({
          rule = rule, owner = owner, name = name, part = owner .. "." .. name, bytes = bytes,
          view = view.of(bytes, types[name], 0, size, counts[owner]),
        })
      end
    end
  end
end

--- Fills `battle.unit` and `battle.group` with what users' rules see, and the same names under
--- `battle.inner` with what the built-in rules see.
---@param battle kessrel.Battle
---@param counts kessrel.Counts
function columns.create(battle, counts)
  local inner, book = battle.inner, battle.inner.book
  battle.unit, battle.group = {}, {}
  for _, owner in ipairs(OWNERS) do inner[owner] = {} end
  for name, field in pairs(battle.units.fields) do
    battle.unit[name], inner.unit[name] = field, field
  end

  local function addBuiltIn(column)
    inner[column.owner][column.name] = column.view
    for _, name in ipairs((column.rule.publishes or {})[column.owner] or {}) do
      if name == column.name then
        battle[column.owner][name] = column.view
        return column
      end
    end
    column.part = column.rule.name .. "." .. column.part
    return column
  end
  local function addUsers(column)
    battle[column.owner][column.name] = column.view
    return column
  end

  local saved, scratch, usersScratch = {}, {}, {}
  each(book.builtIn, "columns", counts, function(c) table.insert(saved, addBuiltIn(c)) end)
  each(book.builtIn, "scratch", counts, function(c) table.insert(scratch, addBuiltIn(c)) end)
  each(book.added, "columns", counts, function(c) table.insert(saved, addUsers(c)) end)
  each(book.added, "scratch", counts, function(c) table.insert(usersScratch, addUsers(c)) end)
  inner.saved, inner.scratch, inner.usersScratch = saved, scratch, usersScratch
end

---@param list kessrel.Column[]
function columns.clear(list)
  for index = 1, #list do buffer.fill(list[index].bytes, 0, 0) end
end

--- Zeroes all that is saved of a group and of its block.
---@param battle kessrel.Battle
---@param g integer
---@param first integer
---@param count integer
function columns.clearGroup(battle, g, first, count)
  for _, column in ipairs(battle.inner.saved) do
    if column.owner == "unit" then view.fill(column.view, 0, first, count) end
    if column.owner == "group" then column.view[g] = 0 end
  end
end

return columns
