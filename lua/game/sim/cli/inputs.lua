-- The files that the command reads: rules, models, and a scenario, a save or a replay.

local Battle = require("game.sim.battle")
local replay = require("game.sim.cli.replay")

local inputs = {}

--- A rule is a program, and runs as one: with every global, unlike a scenario.
---@param path string
---@return kessrel.BattleRule
local function readRule(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then error(problem, 0) end
  local start = file:read(2) or ""
  if start == "\xFF\xFE" or start == "\xFE\xFF" or start:find("[\0\27]") then
    error(path .. ": is UTF-16 or binary: save it as UTF-8 text", 0)
  end
  local chunk, refusal = loadfile(path, "t")
  if not chunk then error(refusal, 0) end
  local rule = chunk()
  if type(rule) ~= "table" or type(rule.name) ~= "string" then
    error(path .. ": must return a rule: a table with a name and a step", 0)
  end
  return rule
end

--- Only what starts as a save does is read to its end: the path may be a device.
---@param path string
---@return string
local function readSave(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then error(tostring(problem):sub(#path + 3), 0) end
  local start, cause = file:read(1)
  if cause then error(cause, 0) end
  return start == "K" and start .. (file:read("a") or "") or start or ""
end

---@class kessrel.Start
---@field battle kessrel.Battle
---@field release string
---@field rules kessrel.BattleRule[]
---@field models? table<string, kessrel.Model> by the name of a caste
---@field fresh boolean it is at its first tick, and not from a save
---@field player? kessrel.Player

---@param options table<string, any>
---@param start kessrel.Start
local function open(options, start)
  if options.replay then
    local player = replay.open(options.replay, start.release, start.rules)
    start.player, start.battle, start.rules = player, player.battle, player.rules
    start.fresh = player.fresh
  elseif options.load then
    start.battle, start.fresh = Battle.load(readSave(options.load), { rules = start.rules }), false
  else
    start.battle = Battle.new({
      scenario = options.scenario, seed = options.seed, scale = options.scale, rules = start.rules,
    })
  end
end

--- Each stands four of its caste's radii tall, as a soldier does.
---@param given {caste: string, path: string}[]
---@param battle kessrel.Battle
---@return table<string, kessrel.Model>
local function readModels(given, battle)
  local models, names = {}, {}
  for index, caste in ipairs(battle.castes) do names[index] = caste.name end
  for _, entry in ipairs(given) do
    local caste = battle.castes[entry.caste] or error(("--model: there is no caste %s, only %s")
      :format(entry.caste, table.concat(names, ", ")), 0)
    models[entry.caste] =
      require("game.sim.model").load(entry.path, { height = 4 * caste.stats.radius })
  end
  return models
end

--- The battle that the options ask for.
---@param options table<string, any>
---@param release string
---@return kessrel.Start
function inputs.read(options, release)
  local start = { release = release, rules = {}, fresh = true }
  for index, path in ipairs(options.rules or {}) do start.rules[index] = readRule(path) end
  local ok, problem = pcall(open, options, start)
  if ok then
    start.models = readModels(options.model or {}, start.battle)
    return start
  end
  local path = options.replay or options.load
  error((path and path .. ": " or "") .. tostring(problem):gsub("^Battle%.[a-z]+: ", ""), 0)
end

return inputs
