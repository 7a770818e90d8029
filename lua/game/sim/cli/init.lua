-- The `kessrel` command: turns flags into a battle, runs it, and prints a summary or one line about
-- what went wrong.

local flags = require("game.sim.cli.flags")
local inputs = require("game.sim.cli.inputs")
local kernel = require("game.sim.kernel")
local run = require("game.sim.cli.run")
local summary = require("game.sim.cli.summary")

local VERSION = "0.1.0"

--- Exit statuses: something failed on the way; the flags, or a file to read, will not do.
local FAILED, REFUSED = 1, 2

local cli = {}

---@param status integer
---@param message any
---@return integer
local function complain(status, message)
  io.stderr:write("kessrel: ", (tostring(message):gsub("[\0-\31\127]+", " ")), "\n")
  return status
end

---@param options table<string, any>
---@return kessrel.Start
local function begin(options)
  kernel.setMode(options.mode or "best")
  kernel.setNative(options.native or "auto")
  kernel.setThreads(options.threads or 1)
  return inputs.read(options, VERSION)
end

--- Runs the command, and gives its exit status.
---@param words string[]
---@return integer
function cli.main(words)
  local options, problem = flags.parse(words)
  if not options then return complain(REFUSED, problem) end
  local output = options.help and flags.help() or options.version and "kessrel " .. VERSION
  if not output then
    local begun, start = pcall(begin, options)
    if not begun then return complain(REFUSED, start) end
    local finished, rows = pcall(run, start, options)
    if not finished then return complain(FAILED, rows) end
    output = options.json and summary.json(rows) or summary.text(rows)
  end
  local written, cause = io.stdout:write(output, "\n")
  if written then written, cause = io.stdout:flush() end
  return written and 0 or complain(FAILED, "cannot write to standard output: " .. cause)
end

return cli
