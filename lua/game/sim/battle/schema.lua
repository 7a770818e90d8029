-- Checks for plain data: scenarios, tuning, options and orders. A check takes a value and the path
-- to it, and returns a clean copy with its defaults filled in, or raises with that path.

local schema = {}

---@alias kessrel.Check fun(value: any, path: string): any

--- A number for a message, with a point whatever the locale.
---@param number number
---@return string
function schema.numeral(number) return (("%.14g"):format(number):gsub(",", ".")) end

--- Short and on one line, whatever the value holds.
---@param value any
---@return string
local function describe(value)
  if type(value) == "string" then
    return ('"%s"'):format((value:sub(1, 40):gsub("[^ -~]", "?")) .. (#value > 40 and "..." or ""))
  elseif type(value) == "number" or type(value) == "boolean" then
    return (tostring(value):gsub(",", "."))
  end
  return value == nil and "nothing" or "a " .. type(value)
end

---@param path string
---@param rule string
---@param value any
function schema.refuse(path, rule, value)
  error(("%s must be %s, got %s"):format(path, rule, describe(value)), 0)
end

--- Orders strings by their bytes: `<` would ask the locale.
---@param a string|number
---@param b string|number
---@return boolean
local function precedes(a, b)
  if type(a) ~= "string" then return a < b end
  ---@cast b string
  local at = 1
  while at <= #a and a:byte(at) == b:byte(at) do at = at + 1 end
  return (a:byte(at) or -1) < (b:byte(at) or -1)
end

--- The keys of a table whose keys are all of one type, in order.
---@param map table
---@return any[]
function schema.keys(map)
  local keys = {}
  for key in next, map do keys[#keys + 1] = key end
  table.sort(keys, precedes)
  return keys
end

--- Gives a float, so that 2 and 2.0 are one scenario, and one program to the kernel compiler.
---@param min number
---@param max number
---@return kessrel.Check
function schema.number(min, max)
  return function(value, path)
    if not (math.type(value) and value >= min and value <= max) then
      local rule = ("a number from %s to %s"):format(schema.numeral(min), schema.numeral(max))
      schema.refuse(path, rule, value)
    end
    return value + 0.0
  end
end

---@param min integer
---@param max integer
---@return kessrel.Check
function schema.integer(min, max)
  return function(value, path)
    local integer = math.type(value) and math.tointeger(value)
    if not integer or integer < min or integer > max then
      schema.refuse(path, ("an integer from %d to %d"):format(min, max), value)
    end
    return integer
  end
end

local radians = schema.number(-6.3, 6.3)

--- Takes up to a full turn either way, so that degrees are refused, and gives -pi to pi.
---@type kessrel.Check
function schema.angle(value, path)
  local angle = radians(value, path)
  if math.abs(angle) <= math.pi then return angle end
  return angle > 0 and angle - 2 * math.pi or angle + 2 * math.pi
end

---@param longest integer
---@return kessrel.Check
function schema.text(longest)
  return function(value, path)
    local short = type(value) == "string" and #value <= longest
    if not short or value:find("[\0-\31\127]") or not utf8.len(value) then
      schema.refuse(path, ("one line of UTF-8, of at most %d bytes"):format(longest), value)
    end
    return value
  end
end

--- One of a table's keys.
---@param choices table<string, any>
---@return kessrel.Check
function schema.oneOf(choices)
  return function(value, path)
    if type(value) ~= "string" or choices[value] == nil then
      schema.refuse(path, ('one of "%s"'):format(table.concat(schema.keys(choices), '", "')), value)
    end
    return value
  end
end

--- A value that may be left out. It then takes the default, or stays nil.
---@param check kessrel.Check
---@param default any
---@return kessrel.Check
function schema.optional(check, default)
  return function(value, path)
    if value == nil then value = default end
    if value == nil then return nil end
    return check(value, path)
  end
end

---@param check kessrel.Check
---@param longest integer
---@return kessrel.Check
function schema.list(check, longest)
  return function(value, path)
    local rule = ("a list of at most %d tables"):format(longest)
    if type(value) ~= "table" then schema.refuse(path, rule, value) end
    local copy, count = {}, 0
    for key in next, value do
      count = count + 1
      if math.type(key) ~= "integer" or key < 1 then
        error(("%s must be %s, but has the key %s"):format(path, rule, describe(key)), 0)
      end
    end
    if count > longest then error(("%s must be %s, but has %d"):format(path, rule, count), 0) end
    for index = 1, count do
      copy[index] = check(rawget(value, index), ("%s[%d]"):format(path, index))
    end
    return copy
  end
end

--- A table with these keys and no others. At the top of the data, the path is "".
---@param fields table<string, kessrel.Check>
---@return kessrel.Check
function schema.record(fields)
  local names = schema.keys(fields)
  return function(value, path)
    if type(value) ~= "table" then schema.refuse(path, "a table", value) end
    local prefix, unknown, copy = path == "" and "" or path .. ".", {}, {}
    for key in next, value do
      if not fields[key] then
        local plain = type(key) == "string" and key:find("^[A-Za-z0-9_]+$") and #key <= 40
        unknown[#unknown + 1] = plain and prefix .. key or ("%s[%s]"):format(path, describe(key))
      end
    end
    if #unknown > 0 then
      table.sort(unknown, precedes)
      error(("%s is an unknown key: expected %s"):format(unknown[1], table.concat(names, ", ")), 0)
    end
    for _, name in ipairs(names) do
      copy[name] = fields[name](rawget(value, name), prefix .. name)
    end
    return copy
  end
end

--- Checked data as a Lua expression: the same text for the same data, on every machine.
---@param value any
---@return string
function schema.write(value)
  if type(value) ~= "table" then return ("%q"):format(value) end
  local parts = {}
  for index, key in ipairs(schema.keys(value)) do
    parts[index] = (type(key) == "string" and key .. "=" or "") .. schema.write(value[key])
  end
  return "{" .. table.concat(parts, ",") .. "}"
end

return schema
