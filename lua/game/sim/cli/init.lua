-- The `kessrel` command: runs a battle as its flags say, and prints a summary.

local flags = require("game.sim.cli.flags")

local VERSION = "0.1.0"

local cli = {}

---@param options table<string, any>
local function run(options)
  local buffer, clock = require("game.sim.buffer"), require("game.sim.clock")
  local Battle = require("game.sim.battle")
  local battle = Battle.new({ scenario = options.scenario, seed = options.seed })
  local U, gpu = battle.units --[[@as any]], not options["no-gpu"]
  local steps, peak = {}, 0
  while battle.tick ~= options.ticks and not battle.outcome do
    local start = clock.now()
    battle:step()
    steps[battle.tick], peak = (clock.now() - start) * 1000, math.max(peak, U.countLive())
    if gpu then U.upload() end
  end
  table.sort(steps)
  local rows = {
    { "ticks", battle.tick }, { "outcome", battle.outcome or "undecided" }, { "mode", "plain" },
    { "slots", U.capacity }, { "live", U.countLive() }, { "peak_live", peak },
    { "deaths", battle.deaths }, { "hash", battle:hash() },
    { "step_ms", steps[#steps // 2 + 1] or 0 },
    { "step_ms_p99", steps[math.ceil(#steps * 0.99)] or 0 },
    gpu and { "gpu_matches", buffer.tostring(U.download()) == buffer.tostring(U.mem) } or nil,
  }
  local lines = {}
  for index, row in ipairs(rows) do
    local json = type(row[2]) == "string" and '"%s":"%s"' or '"%s":%s'
    lines[index] = (options.json and json or "%-12s %s"):format(row[1], row[2])
  end
  print(options.json and "{" .. table.concat(lines, ",") .. "}" or table.concat(lines, "\n"))
end

--- Runs the command and gives its exit status.
---@param words string[]
---@return integer
function cli.main(words)
  local options, problem = flags.parse(words)
  if not options then
    io.stderr:write("kessrel: ", problem, "\n")
    return 2
  elseif options.help or options.version then
    print(options.help and flags.help() or "kessrel " .. VERSION)
    return 0
  end
  local ok, message = pcall(run, options)
  if not ok then io.stderr:write("kessrel: ", tostring(message), "\n") end
  return ok and 0 or 1
end

return cli
