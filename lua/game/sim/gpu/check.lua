-- game.sim.data's checks as the modules that draw use them: one call, whose error has the script's
-- line. A message names the call, the argument, the rule and what came. Every frame checks much,
-- so a good value is passed at once, with no garbage.

local data = require("game.sim.data")

local check = {}

local LIBRARY = debug.getinfo(1, "S").source:match("^(.*)gpu[/\\]check%.lua$") or "@"
local USERS = { gpu = true, crowd = true, model = true, window = true, camera = true, draw = true }

--- The level for `error` of the script that called one of USERS. A call from another part of
--- Kessrel, such as the command, gets 0, which adds no line.
---@return integer
function check.caller()
  local level = 1
  while true do
    local frame = debug.getinfo(level + 1, "S")
    if not frame or frame.source:sub(1, #LIBRARY) ~= LIBRARY then return level end
    if not USERS[frame.source:match("^[^/\\.]*", #LIBRARY + 1)] then return 0 end
    level = level + 1
  end
end

--- Calls a check, and raises its message again at the script's line.
local function blamed(fn, ...)
  local ok, result = pcall(fn, ...)
  if not ok then error(result, check.caller()) end
  return result
end

---@param path string the call and the argument, such as "gpu.buffer: size"
---@param rule string
---@param value any
function check.refuse(path, rule, value) blamed(data.refuse, path, rule, value) end

---@param path string
---@param value any
---@param min integer
---@param max integer
---@return integer
function check.integer(path, value, min, max)
  if math.type(value) == "integer" and value >= min and value <= max then return value end
  return (blamed(data.integer(min, max), value, path))
end

---@param path string
---@param value any
---@param min number
---@param max number
---@return number
function check.number(path, value, min, max)
  if math.type(value) and value >= min and value <= max then return value * 1.0 end
  return (blamed(data.number(min, max), value, path))
end

--- A string that C will read to its end.
---@param path string
---@param value any
---@return string
function check.text(path, value)
  if type(value) ~= "string" then check.refuse(path, "a string", value) end
  if value:find("\0", 1, true) then
    error(path .. " must hold no zero byte (is it UTF-16, not UTF-8?)", check.caller())
  end
  return value
end

--- A checked copy of a list of `count` numbers.
---@param path string
---@param value any
---@param count integer
---@param min number
---@param max number
---@param into? number[] takes the copy, in place of a new list
---@return number[]
function check.numbers(path, value, count, min, max, into)
  if type(value) ~= "table" or #value ~= count then
    check.refuse(path, ("a list of %d numbers"):format(count), value)
  end
  local copy = into or {}
  for index = 1, count do
    local number = value[index]
    if not (math.type(number) and number >= min and number <= max) then
      check.number(("%s[%d]"):format(path, index), number, min, max)
    end
    copy[index] = number + 0.0
  end
  return copy
end

local function anything(value) return value end

---@type table<table, kessrel.Check>
local records = setmetatable({}, { __mode = "k" })

--- A table with no key but the known ones, so that a misspelt option is not ignored.
---@param path string
---@param value any
---@param known table<string, any>
function check.keys(path, value, known)
  if type(value) == "table" then
    local key = next(value)
    while key ~= nil and known[key] do key = next(value, key) end
    if key == nil then return end
  end
  if not records[known] then
    local fields = {}
    for key in pairs(known) do fields[key] = anything end
    records[known] = data.record(fields)
  end
  blamed(records[known], value, path)
end

return check
