-- The summary that the command prints, as lines or as JSON. It is a list of {name, value} rows, in
-- which a value may be such a list too.

local summary = {}

---@alias kessrel.Rows {[1]: string, [2]: any}[]

---@param value number|boolean|string
---@return string
local function plain(value)
  if math.type(value) ~= "float" then return tostring(value) end
  return (("%.4f"):format(value):gsub("[^-0-9]+", ".")) -- a host may have set a locale
end

---@param text string
---@return string
local function quote(text)
  local unsafe = utf8.len(text) and '[\0-\31"\\\127]' or '[\0-\31"\\\127-\255]'
  local function escape(char) return ("\\u%04x"):format(char:byte()) end
  return '"' .. text:gsub(unsafe, escape) .. '"'
end

---@param rows kessrel.Rows
---@return string
function summary.json(rows)
  local members = {}
  for index, row in ipairs(rows) do
    local value = row[2]
    local write = type(value) == "table" and summary.json or type(value) == "string" and quote
    members[index] = quote(row[1]) .. ":" .. (write or plain)(value)
  end
  return "{" .. table.concat(members, ",") .. "}"
end

---@param rows kessrel.Rows
---@param indent? string
---@return string
function summary.text(rows, indent)
  local lines = {}
  for index, row in ipairs(rows) do
    local name, value = (indent or "") .. row[1], row[2]
    lines[index] = type(value) == "table" and name .. "\n" .. summary.text(value, "  ")
      or ("%-14s %s"):format(name, plain(value))
  end
  return table.concat(lines, "\n")
end

return summary
