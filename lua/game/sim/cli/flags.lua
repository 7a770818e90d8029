-- The command's flags: their one list, the help text made from it, and the parser.

local flags = {}

---@class kessrel.Flag
---@field name string
---@field help string
---@field value? string what the help calls its value; a switch has none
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

---@type kessrel.Flag[]
local FLAGS = {
  { name = "headless", help = "open no window" },
  { name = "no-gpu", help = "use no OpenGL at all" },
  integer({ name = "ticks", value = "N", help = "stop after N ticks" }, 0, 1000000000),
  integer({ name = "seed", value = "S", help = "the seed (1)" }, math.mininteger, math.maxinteger),
  { name = "json", help = "print the summary as one JSON object" },
  { name = "help", help = "print this and stop" },
  { name = "version", help = "print the version and stop" },
}

---@return string
function flags.help()
  local lines = { "usage: kessrel [SCENARIO] [FLAG]...", "" }
  for _, flag in ipairs(FLAGS) do
    lines[#lines + 1] = ("  --%-18s %s"):format(flag.name .. " " .. (flag.value or ""), flag.help)
  end
  return table.concat(lines, "\n")
end

--- The options by flag name, with `scenario`; or nil and what is wrong.
---@param words string[]
---@return table<string, any>?, string?
function flags.parse(words)
  local byName, options, index = {}, {}, 1
  for _, flag in ipairs(FLAGS) do byName["--" .. flag.name] = flag end
  while words[index] do
    local word = words[index]
    local name, text = word:match("^(%-%-[^=]+)=(.*)$")
    local flag = byName[name or word]
    if flag and flag.read then
      if not text then index, text = index + 1, words[index + 1] end
      options[flag.name] = text and flag.read(text)
      if not options[flag.name] then
        return nil, ("--%s needs %s, got %s"):format(flag.name, flag.expects, text or "nothing")
      end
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
  return options
end

return flags
