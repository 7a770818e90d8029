-- The command's flags: their one list, the help text made from it, and the parser.

local setup = require("game.sim.battle.setup")

local MAX_THREADS, MAX_PIXELS = 64, 8192

local flags = {}

---@class kessrel.Flag
---@field name string
---@field help string
---@field value? string what the help calls its value; a switch has none
---@field repeats? boolean it may be given again, and its option is a list
---@field expects? string
---@field read? fun(text: string): any nil if the text will not do

---@param flag kessrel.Flag
---@param min integer
---@param max integer
---@return kessrel.Flag
local function integer(flag, min, max)
  flag.expects = ("an integer from %d to %d"):format(min, max)
  function flag.read(text)
    local number = text:find("^%-?%d+$") and tonumber(text)
    return math.type(number) == "integer" and number >= min and number <= max and number or nil
  end
  return flag
end

---@param flag kessrel.Flag
---@return kessrel.Flag
local function path(flag)
  flag.expects = "a path"
  function flag.read(text) return text ~= "" and not text:find("^%-%-") and text or nil end
  return flag
end

local MODES = { plain = true, portable = true, best = true }
local NATIVE = { auto = true, never = true, compile = true, require = true }

---@param text string
local function readSize(text)
  local width, height = text:match("^(%d+)x(%d+)$")
  local size = { width = tonumber(width or 0), height = tonumber(height or 0) }
  local fits = math.min(size.width, size.height) >= 1
    and math.max(size.width, size.height) <= MAX_PIXELS
  return fits and size or nil
end

---@param text string
local function readModel(text)
  local caste, file = text:match("^([^=]+)=(.+)$")
  return caste and { caste = caste, path = file }
end

---@type kessrel.Flag[]
local FLAGS = {
  { name = "headless", help = "open no window" },
  { name = "no-gpu", help = "use no OpenGL at all, and so no window" },
  integer({ name = "ticks", value = "N", help = "stop after N more ticks; 60 are a second" },
    0, 1000000000),
  integer({ name = "seed", value = "S", help = "the seed (1)" }, math.mininteger, math.maxinteger),
  integer({ name = "scale", value = "K", help = "K times the armies and the field's area (1)" },
    1, setup.MAX_SCALE),
  integer({ name = "threads", value = "N", help = "threads for the kernels and the grids (1)" },
    1, MAX_THREADS),
  { name = "mode", value = "MODE", help = "how kernels run: plain, portable or best (best)",
    expects = "plain, portable or best", read = function(text) return MODES[text] and text end },
  { name = "native", value = "CHOICE", help = "baked code: auto, never, compile or require (auto)",
    expects = "auto, never, compile or require",
    read = function(text) return NATIVE[text] and text end },
  path({ name = "rules", value = "FILE", help = "add a rule; may be repeated", repeats = true }),
  path({ name = "load", value = "FILE", help = "go on from a save" }),
  path({ name = "save", value = "FILE", help = "write a save at the end" }),
  path({ name = "record", value = "FILE", help = "write a replay as the battle goes" }),
  path({ name = "replay", value = "FILE", help = "play a replay, and check its hashes" }),
  path({ name = "screenshot", value = "FILE", help = "write a PNG at the end" }),
  path({ name = "film", value = "FOLDER", help = "write numbered PNGs into a folder that exists" }),
  integer({ name = "every", value = "N", help = "the ticks between the film's frames (2)" },
    1, 1000000000),
  { name = "model", value = "CASTE=FILE", help = "draw a caste as a model; may be repeated",
    repeats = true, expects = "CASTE=FILE", read = readModel },
  { name = "size", value = "WxH", help = "the window's and the pictures' pixels (1280x720)",
    expects = ("WxH, each from 1 to %d"):format(MAX_PIXELS), read = readSize },
  { name = "json", help = "print the summary as one JSON object" },
  { name = "profile", help = "add each rule's share of the step to the summary" },
  { name = "help", help = "print this and stop" },
  { name = "version", help = "print the version and stop" },
}

--- Pairs of flags that cannot be given together.
local CONFLICTS = {
  { "load", "seed" }, { "load", "scale" }, { "no-gpu", "screenshot" }, { "no-gpu", "film" },
  { "replay", "seed" }, { "replay", "scale" }, { "replay", "load" }, { "no-gpu", "model" },
}

---@return string
function flags.help()
  local lines = {
    "usage: kessrel [SCENARIO] [FLAG]...",
    "",
    "Runs a battle until its outcome. SCENARIO is siege (the default), castle, full, skirmish, or",
    "the path of a scenario file.",
    "",
  }
  for _, flag in ipairs(FLAGS) do
    lines[#lines + 1] = ("  --%-18s %s"):format(flag.name .. " " .. (flag.value or ""), flag.help)
  end
  return table.concat(lines, "\n")
end

---@param options table<string, any>
---@return string?
local function conflict(options)
  for _, pair in ipairs(CONFLICTS) do
    if options[pair[1]] and options[pair[2]] then
      return ("--%s cannot go with --%s"):format(pair[2], pair[1])
    end
  end
  if options.load and options.scenario then return "a scenario cannot go with --load" end
  if options.replay and options.scenario then return "a scenario cannot go with --replay" end
  if options.every and not options.film then return "--every needs --film" end
end

--- The options by flag name, with `scenario`; or nil and what is wrong.
---@param words string[]
---@return table<string, any>?, string?
function flags.parse(words)
  local byName, options, index = {}, {}, 1
  for _, flag in ipairs(FLAGS) do byName["--" .. flag.name] = flag end
  while words[index] do
    local word = words[index] == "-h" and "--help" or words[index]
    local name, text = word:match("^(%-%-[^=]+)=(.*)$")
    local flag = byName[name or word]
    if flag and flag.read then
      if not text then index, text = index + 1, words[index + 1] end
      local value = text and flag.read(text)
      if not value then
        local got = text and ('"%s"'):format(text) or "nothing"
        return nil, ("--%s needs %s, got %s"):format(flag.name, flag.expects, got)
      end
      options[flag.name] = flag.repeats and (options[flag.name] or {}) or value
      if flag.repeats then table.insert(options[flag.name], value) end
    elseif flag then
      if text then return nil, ("--%s takes no value"):format(flag.name) end
      options[flag.name] = true
    elseif word:find("^%-") then
      return nil, ("unknown flag %s; --help lists them"):format(word)
    elseif options.scenario then
      return nil, ("one scenario at a time, got %s and %s"):format(options.scenario, word)
    else
      options.scenario = word
    end
    index = index + 1
  end
  local problem = conflict(options)
  return not problem and options or nil, problem
end

return flags
