-- What many specs need.
local assert = require("luassert")

local helpers = {}

-- Whether this is the Windows build, under Wine, and what each of its Lua states then runs first.
helpers.WINE = package.config:sub(1, 1) == "\\"
helpers.PRELUDE = helpers.WINE and ("dofile(%q) "):format(os.getenv("SPEC_LINUX")) or ""

-- What the C library says when it is asked to open a folder as a file.
helpers.IS_A_FOLDER = helpers.WINE and "Permission denied" or "Is a directory"

-- Calls fn(...), and asserts that it raises a message that contains `text`. Returns the message.
function helpers.raises(text, fn, ...)
  local ok, message = pcall(fn, ...)
  assert.is_false(ok, "expected an error that contains: " .. text)
  assert.is_string(message)
  assert.matches(text, message, 1, true)
  return message
end

-- The bytes of Lua garbage that one call of fn makes, once it is warm.
function helpers.garbage(fn)
  fn()
  collectgarbage("stop")
  fn()
  local before = collectgarbage("count")
  fn()
  local after = collectgarbage("count")
  collectgarbage("restart")
  return (after - before) * 1024
end

function helpers.quote(word) return "'" .. word:gsub("'", "'\\''") .. "'" end

function helpers.readFile(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

function helpers.writeFile(path, text)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
end

-- Runs a shell command. Returns its status (128 + N for signal N), its output and its error output.
function helpers.run(command)
  local errors = os.tmpname()
  local pipe = assert(io.popen(("(%s) 2>%s"):format(command, errors)))
  local output = pipe:read("a")
  local _, how, status = pipe:close()
  local errorOutput = helpers.readFile(errors)
  if helpers.WINE then errorOutput = errorOutput:gsub("\r\n", "\n") end
  os.remove(errors)
  return how == "signal" and 128 + status or status, output, errorOutput
end

-- The interpreter that runs the specs.
local first = 0
while arg[first - 1] do first = first - 1 end
helpers.LUA = helpers.WINE and os.getenv("SPEC_LUA") .. " -e " .. helpers.quote(helpers.PRELUDE)
  or helpers.quote(arg[first])

-- Runs Lua source in a process of its own, after an optional prefix such as "xvfb-run -a".
function helpers.runLua(source, prefix)
  return helpers.run(("%s %s -e %s"):format(prefix or "", helpers.LUA, helpers.quote(source)))
end

return helpers
