-- Checks of what a script passes to the modules that draw. A message names the call, the argument,
-- the rule and what came.

local check = {}

local LIBRARY = debug.getinfo(1, "S").source:match("^(.*)gpu/check%.lua$") or "@"
local USERS = { gpu = true, crowd = true, model = true, window = true, camera = true, draw = true }

--- The level for `error` of the script that called one of USERS. A call from another part of
--- Kessrel, such as the command, gets 0, which adds no line.
---@return integer
function check.caller()
  local level = 1
  while true do
    local frame = debug.getinfo(level + 1, "S")
    if not frame or frame.source:sub(1, #LIBRARY) ~= LIBRARY then return level end
    if not USERS[frame.source:match("^[^/.]*", #LIBRARY + 1)] then return 0 end
    level = level + 1
  end
end

---@param path string the call and the argument, such as "gpu.buffer: size"
---@param rule string
---@param value any
function check.refuse(path, rule, value)
  local got = type(value) --[[@as string]]
  if got == "number" or got == "boolean" then
    got = value ~= value and "NaN" or tostring(value)
  elseif got == "string" and #value <= 40 then
    got = ("%q"):format(value)
  elseif got == "table" and rawlen(value) > 0 then
    got = ("a list of %d"):format(rawlen(value))
  end
  error(("%s must be %s, got %s"):format(path, rule, got), check.caller())
end

---@param path string
---@param value any
---@param min integer
---@param max integer
---@return integer
function check.integer(path, value, min, max)
  local integer = math.type(value) and math.tointeger(value)
  if not integer or integer < min or integer > max then
    check.refuse(path, ("an integer from %d to %d"):format(min, max), value)
  end
  return integer --[[@as integer]]
end

---@param path string
---@param value any
---@param min number
---@param max number
---@return number
function check.number(path, value, min, max)
  if not (math.type(value) and value >= min and value <= max) then
    check.refuse(path, ("a number from %g to %g"):format(min, max), value)
  end
  return value + 0.0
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

--- A table with no key but the known ones, so that a misspelt option is not ignored.
---@param path string
---@param value any
---@param known table<string, any>
function check.keys(path, value, known)
  if type(value) ~= "table" then check.refuse(path, "a table", value) end
  for key in pairs(value) do
    if not known[key] then
      local names = {}
      for name in pairs(known) do names[#names + 1] = type(name) == "string" and name or nil end
      table.sort(names)
      error(("%s has an unknown key %s: it takes %s")
        :format(path, tostring(key), table.concat(names, ", ")), check.caller())
    end
  end
end

return check
