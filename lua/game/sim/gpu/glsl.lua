-- Shader source as text: the prelude that every shader gets, and the driver's log in the user's
-- terms. It calls no GL.

local K = require("game.shared")
local gl = require("game.sim.gpu.native")

local glsl = {}

--- A number as GLSL reads it. C writes the locale's decimal point, which may be a comma.
---@param value number
---@return string
local function literal(value)
  if math.type(value) == "integer" then return ("%d"):format(value) end
  return (("%#.9g"):format(value):gsub("^(%-?%d+)[^%de]+", "%1."))
end

--- K's numbers as #defines, such as UNIT_STATE_DYING, and the unit record as `struct Unit`.
---@return string
local function prelude()
  local lines = {}
  local function define(name, value)
    if math.type(value) and name:find("^[A-Z][A-Z%d_]*$") then
      lines[#lines + 1] = ("#define %s %s"):format(name, literal(value))
    end
  end
  for name, value in pairs(K) do
    define(name, value)
    for key, entry in pairs(type(value) == "table" and value or {}) do
      if type(key) == "string" then define(name .. "_" .. key, entry) end
    end
  end
  table.sort(lines) -- one text from run to run, for the driver's shader cache
  lines[#lines + 1] = ("struct Unit { float %s; };"):format(table.concat(K.UNIT_FIELDS, ", "))
  return table.concat(lines, "\n")
end

--- The text for the driver. Every line keeps its number. #version and #extension must come before
--- the prelude's struct, so they are moved there.
---@param source string
---@return string
function glsl.complete(source)
  local version, extensions = "#version 430 core", {}
  local body = ("\n" .. source:gsub("^\u{feff}", ""):gsub("\r\n?", "\n"))
    :gsub("\n[ \t]*(#[ \t]*(%a+)[^\n]*)", function(line, directive)
      if directive == "version" then
        version = line
      elseif directive == "extension" then
        extensions[#extensions + 1] = line .. "\n"
      else
        return nil
      end
      return "\n"
    end)
  return ("%s\n%s%s\n#line 1%s\n"):format(version, table.concat(extensions), prelude(), body)
end

--- One of our own shaders, with each `#include "name"` replaced by that file of shaders/.
---@param source string
---@return string
function glsl.withIncludes(source)
  return (source:gsub('#include "([%w_.]+)"', function(name)
    return glsl.withIncludes(gl.shaders[name])
  end))
end

--- One of our own shaders, with a #define for each word of `switches`.
---@param source string
---@param switches string
---@return string
function glsl.switched(source, switches) return switches:gsub("%S+", "#define %0\n") .. source end

--- The driver's log with each place as `name:line:`, where the source began at line `first`.
---@param log string
---@param name string
---@param first integer
---@return string
function glsl.explain(log, name, first)
  local lines = {}
  for text in log:gmatch("[^\n]+") do
    -- Mesa writes "0:12(5): ", NVIDIA "0(12) : " and AMD "ERROR: 0:12: ".
    local line, rest = text:match("^%u*:? ?%d+[:(](%d+)[%d()]* ?: (.*)")
    lines[#lines + 1] = line and ("%s:%d: %s"):format(name, line + first - 1, rest)
      or ("%s: %s"):format(name, text)
  end
  return #lines > 0 and table.concat(lines, "\n") or name .. ": the driver refused it"
end

return glsl
