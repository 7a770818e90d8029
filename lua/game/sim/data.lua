-- Plain data from outside: scenarios, options, orders. It reads such data safely and checks it. A
-- check takes a value and the path to it, and returns a clean copy with its defaults filled in, or
-- raises with that path.

local core = require("game.sim.core")

local data = {}

---@alias kessrel.Check fun(value: any, path?: string): any

--- What Lua source returns, run with no globals and with caps on its time and its memory.
---@type fun(text: string): any
data.read = core.data.read

--- XXH3-64 of each string or buffer in turn, seeded with the result for the one before.
---@type fun(...: string|kessrel.Buffer): integer
data.checksum = core.hash.of

--- With a point, whatever the locale.
---@param number number
---@return string
local function numeral(number)
  if number ~= number then return "NaN" end
  return (("%.14g"):format(number):gsub("[^-+0-9a-z]+", "."))
end

--- Short and on one line, whatever the value holds.
---@param value any
---@return string
local function describe(value)
  if type(value) == "string" then
    return ('"%s"'):format((value:sub(1, 40):gsub("[^ -~]", "?")) .. (#value > 40 and "..." or ""))
  elseif math.type(value) == "float" then
    return numeral(value)
  elseif type(value) == "number" or type(value) == "boolean" then
    return tostring(value)
  elseif type(value) == "table" and rawlen(value) > 0 then
    return ("a list of %d"):format(rawlen(value))
  end
  return value == nil and "nothing" or "a " .. type(value)
end

---@param path any
---@return string
local function named(path) return type(path) == "string" and path or "the value" end

--- Raises "<path> must be <rule>, got <value>". Each %s of the rule takes one of the numbers.
---@param path? string
---@param rule string
---@param value any
---@param ... number
function data.refuse(path, rule, value, ...)
  local numbers, used = { ... }, 0
  rule = tostring(rule):gsub("%%s", function()
    used = used + 1
    return math.type(numbers[used]) and numeral(numbers[used]) or nil
  end)
  error(("%s must be %s, got %s"):format(named(path), rule, describe(value)), 0)
end

local refuse = data.refuse

---@param path string
---@param kind type
---@param value any
local function expect(path, kind, value)
  if type(value) ~= kind then refuse(path, "a " .. kind, value) end
end

--- Numbers come first, and strings go by their bytes: `<` would ask the locale.
---@param a string|number
---@param b string|number
---@return boolean
local function precedes(a, b)
  if type(a) ~= type(b) then return type(a) == "number" end
  if type(a) ~= "string" then return a < b end
  ---@cast b string
  local at = 1
  while at <= #a and a:byte(at) == b:byte(at) do at = at + 1 end
  return (a:byte(at) or -1) < (b:byte(at) or -1)
end

--- A table's keys, which must be numbers or strings, in one order on every machine.
---@param map table
---@return any[]
function data.keys(map)
  expect("data.keys: map", "table", map)
  local keys = {}
  for key in next, map do
    if type(key) ~= "number" then expect("data.keys: a key", "string", key) end
    keys[#keys + 1] = key
  end
  table.sort(keys, precedes)
  return keys
end

--- Gives a float, so that 2 and 2.0 are one scenario, and one program to the kernel compiler.
---@param min number
---@param max number
---@return kessrel.Check
function data.number(min, max)
  expect("data.number: min", "number", min)
  expect("data.number: max", "number", max)
  return function(value, path)
    if not (math.type(value) and value >= min and value <= max) then
      refuse(path, "a number from %s to %s", value, min, max)
    end
    return value * 1.0
  end
end

---@param min integer
---@param max integer
---@return kessrel.Check
function data.integer(min, max)
  if math.type(min) ~= "integer" then refuse("data.integer: min", "an integer", min) end
  if math.type(max) ~= "integer" then refuse("data.integer: max", "an integer", max) end
  return function(value, path)
    local integer = math.type(value) and math.tointeger(value)
    if not integer or integer < min or integer > max then
      refuse(path, ("an integer from %d to %d"):format(min, max), value)
    end
    return integer
  end
end

---@param longest integer
---@return kessrel.Check
function data.text(longest)
  expect("data.text: longest", "number", longest)
  return function(value, path)
    local short = type(value) == "string" and #value <= longest
    if not short or value:find("[\0-\31\127]") or not utf8.len(value) then
      refuse(path, "one line of UTF-8, of at most %s bytes", value, longest)
    end
    return value
  end
end

--- Any value of one of Lua's types, such as "boolean". It is not copied.
---@param kind type
---@return kessrel.Check
function data.type(kind)
  expect("data.type: kind", "string", kind)
  return function(value, path)
    expect(named(path), kind, value)
    return value
  end
end

--- One of a table's keys.
---@param choices table<string, any>
---@return kessrel.Check
function data.oneOf(choices)
  expect("data.oneOf: choices", "table", choices)
  local rule = ('one of "%s"'):format(table.concat(data.keys(choices), '", "'))
  return function(value, path)
    if type(value) ~= "string" or rawget(choices, value) == nil then refuse(path, rule, value) end
    return value
  end
end

--- A value that may be left out. It then takes the default, or stays nil.
---@param check kessrel.Check
---@param default any
---@return kessrel.Check
function data.optional(check, default)
  expect("data.optional: check", "function", check)
  return function(value, path)
    if value == nil then value = default end
    if value == nil then return nil end
    return check(value, path)
  end
end

---@param check kessrel.Check
---@param longest integer
---@return kessrel.Check
function data.list(check, longest)
  expect("data.list: check", "function", check)
  expect("data.list: longest", "number", longest)
  local rule = "a list of at most " .. numeral(longest)
  return function(value, path)
    if type(value) ~= "table" then refuse(path, rule, value) end
    local copy, count, name = {}, 0, named(path)
    for key in next, value do
      count = count + 1
      if math.type(key) ~= "integer" or key < 1 then
        error(("%s must be %s, but has the key %s"):format(name, rule, describe(key)), 0)
      end
    end
    if count > longest then error(("%s must be %s, but has %d"):format(name, rule, count), 0) end
    for index = 1, count do
      copy[index] = check(rawget(value, index), ("%s[%d]"):format(name, index))
    end
    return copy
  end
end

---@param path any "" or nil at the top of the data
---@param key any
---@return string
local function pathTo(path, key)
  path = type(path) == "string" and path or ""
  local plain = type(key) == "string" and #key <= 40 and key:find("^[A-Za-z0-9_]+$")
  if not plain then return ("%s[%s]"):format(path, describe(key)) end
  return path == "" and key or path .. "." .. key
end

local NAME = data.text(40)

--- A table whose keys are names of the user's choice.
---@param check kessrel.Check
---@param most integer
---@return kessrel.Check
function data.map(check, most)
  expect("data.map: check", "function", check)
  expect("data.map: most", "number", most)
  return function(value, path)
    expect(named(path), "table", value)
    local copy, count = {}, 0
    for key in next, value do
      count = count + 1
      NAME(key, "each key of " .. named(path))
    end
    if count > most then refuse(path, "a table of at most %s names", count, most) end
    for _, key in ipairs(data.keys(value)) do copy[key] = check(value[key], pathTo(path, key)) end
    return copy
  end
end

--- A table with these keys and no others, so that a misspelt one is not ignored.
---@param fields table<string, kessrel.Check>
---@return kessrel.Check
function data.record(fields)
  expect("data.record: fields", "table", fields)
  local names, checks = data.keys(fields), {}
  for _, name in ipairs(names) do
    checks[name] = rawget(fields, name)
    expect(pathTo("data.record: fields", name), "function", checks[name])
  end
  return function(value, path)
    expect(named(path), "table", value)
    local unknown, copy = nil, {}
    for key in next, value do
      local stray = not checks[key] and pathTo(path, key)
      if stray and (not unknown or precedes(stray, unknown)) then unknown = stray end
    end
    if unknown then
      local expected = #names > 0 and table.concat(names, ", ") or "none"
      error(("%s is an unknown key: expected %s"):format(unknown, expected), 0)
    end
    for _, name in ipairs(names) do copy[name] = checks[name](value[name], pathTo(path, name)) end
    return copy
  end
end

return data
