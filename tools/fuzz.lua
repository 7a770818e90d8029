-- fuzz.lua [seed=N] [rounds=N] [seconds=N] [gl=1]: calls the public functions at random, with good
-- and bad arguments. spec/fuzz/ does that in a child process, so that this one can still print the
-- seed and the calls after a crash. The child works in a scratch folder, where a function that
-- takes a junk string for a path does no harm.

local root = arg[0]:match("^(.*)tools/fuzz%.lua$") or error("run it as tools/fuzz.lua", 0)
package.path = root .. "?.lua;" .. package.path
local helpers = require("spec.support.helpers")

local options = { seed = 1, rounds = math.maxinteger, seconds = 60, gl = 0, trace = false }
for _, word in ipairs(arg) do
  local key, value = word:match("^(%a+)=(.*)")
  value = key == "trace" and value or math.tointeger(tonumber(value or ""))
  if options[key] == nil or not value then error("fuzz.lua cannot use " .. word, 0) end
  options[key] = value
end

local REPORTED = 3 -- the child's status when it has printed its own failures

if options.trace then
  options.gl = options.gl ~= 0
  require("spec.fuzz.book").root = root
  os.exit(require("spec.fuzz.session").run(options) and 0 or REPORTED, true)
end

local function line(command) return (select(2, helpers.run(command)):gsub("\n$", "")) end

local folder, script = line("mktemp -d"), line("realpath " .. helpers.quote(arg[0]))
local trace = folder .. "/trace"
local _, how, status = os.execute(("cd %s && timeout --foreground %d %s %s %s trace=%s"):format(
  helpers.quote(folder), options.seconds + 120, helpers.LUA, helpers.quote(script),
  table.concat(arg, " "), helpers.quote(trace)))
if status ~= 0 and (how ~= "exit" or status ~= REPORTED) then
  local calls = helpers.readFile(trace)
  print(("%sfailed with %s: %s %d"):format(calls, calls:match("[^\n]*"), how, status))
end
helpers.run("rm -r " .. helpers.quote(folder))
os.exit(status == 0)
