-- fuzz.lua [seed=N] [rounds=N] [seconds=N] [gl=1]: calls the public functions at random, with good
-- and bad arguments. spec/fuzz/ does that in a child process, so that this one can still print the
-- seed and the calls after a crash.

package.path = "./?.lua;" .. package.path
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
  os.exit(require("spec.fuzz.session").run(options) and 0 or REPORTED, true)
end

local trace = os.tmpname()
local _, how, status = os.execute(("timeout --foreground %d %s %s %s trace=%s"):format(
  options.seconds + 120, helpers.LUA, helpers.quote(arg[0]), table.concat(arg, " "), trace))
if status ~= 0 and (how ~= "exit" or status ~= REPORTED) then
  local calls = helpers.readFile(trace)
  print(("%sfailed with %s: %s %d"):format(calls, calls:match("[^\n]*"), how, status))
end
os.remove(trace)
os.remove(trace .. ".file")
os.exit(status == 0)
