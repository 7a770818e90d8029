local Battle = require("game.sim.battle")
local battles = require("spec.support.battles")
local helpers = require("spec.support.helpers")

local FIELD = "field = { width = 100, depth = 100 }"
local CLEAN = ([[
-- A regiment and a pack.
return {
  name = "Sturm über Köln",
  %s,
  armies = {
    { caste = "soldier", groups = 1 },
    { caste = "skitter", groups = 1, z = 20, jitter = 2 },
  },
}
]]):format(FIELD)

describe("a scenario file", function()
  local stem, path, units
  setup(function()
    stem, units = os.tmpname(), battles.table(2, 3, 2, 0)
    path = stem .. " my 100% battle.lua"
  end)
  teardown(function()
    os.remove(stem)
    os.remove(path)
  end)

  local function open(text)
    helpers.writeFile(path, text)
    return Battle.new({ scenario = path, units = units })
  end
  local function refused(cause, text)
    local message = helpers.raises(cause, open, text)
    assert.equal(path .. ": ", message:sub(1, #path + 2))
  end

  it("reads the same with CRLF, a byte-order mark and a path with spaces", function()
    local hash = Battle.new({ scenario = load(CLEAN)(), units = units }):hash()
    assert.equal(hash, open(CLEAN):hash())
    assert.equal(hash, open("\xEF\xBB\xBF" .. CLEAN:gsub("\n", "\r\n")):hash())
    assert.equal("Sturm über Köln", open(CLEAN).name)
  end)

  it("is refused, with the cause, if it is not UTF-8 text", function()
    refused("UTF-16", "\xFF\xFE" .. CLEAN:gsub(".", "%0\0"))
    refused("UTF-16", (CLEAN:gsub(".", "\0%0")))
    refused("name must be one line of UTF-8", (CLEAN:gsub("ü", "\xFC")))
    refused("binary chunk", string.dump(load(CLEAN)))
    refused("larger than 1 MiB", CLEAN .. (" "):rep(1 << 20))
  end)

  it("has its syntax errors reported by line", function()
    refused("line 2: unexpected symbol", "return {\n , }")
    refused("what a scenario returns must be a table, got nothing", "")
  end)

  it("runs in an empty environment, with no string methods", function()
    refused("global 'os'", "os.exit(3)")
    refused("attempt to index a string", "return ('x'):rep(10)")
    open("LEAKED = 1 " .. CLEAN)
    assert.is_nil(rawget(_G, "LEAKED"))
  end)

  it("has a cap on its time and on its memory", function()
    refused("takes more than 1 s", "while true do end")
    refused("more than 16 MiB of memory", "local s = 'x' while true do s = s .. s end")
    refused("more than 16 MiB of memory", "local function f() return f() + 1 end f()")
    refused("more than 16 MiB of data",
      "local t = {} for _ = 1, 9 do t = { t, t, t, t, t, t, t, t } end return t")
    refused("cycle", "local t = {} t.field = t return t")
  end)

  local function with(text) return ("return { %s, %s }"):format(FIELD, text) end
  local function withArmy(text)
    return with("armies = { { caste = 'brute', " .. text .. " } }")
  end
  for cause, text in pairs({
    ["armys is an unknown key: expected armies, castes, endless"] = with("armys = {}"),
    ["armies must be a list"] = with(""),
    ['but has the key "caste"'] = with("armies = { caste = 'brute' }"),
    ["armies[1] must be a table, got nothing"] = with("armies = { [2] = {} }"),
    ["armies[1].grups is an unknown key"] = withArmy("grups = 1"),
    ["armies[1].groups must be an integer from 1 to 1000000, got 1.5"] = withArmy("groups = 1.5"),
    ['armies[1].x must be a number from -10000 to 10000, got "1"'] =
      withArmy("groups = 1, x = '1'"),
    ["armies[1].z must be a number"] = withArmy("groups = 1, z = 0 / 0"),
    ["got a function"] = withArmy("groups = function() end"),
    ["armies[1] must stand on the field"] = withArmy("groups = 1, x = 40, width = 30"),
    ['caste must be one of "brute", "skitter", "soldier", "titan", got "orc"'] =
      with("armies = { { caste = 'orc', groups = 1 } }"),
    ["tuning.titan.helth is an unknown key"] =
      with("armies = {}, tuning = { titan = { helth = 1 } }"),
    ["tuning.brute.armour must be a number from 0 to 1"] =
      with("armies = {}, tuning = { brute = { armour = 2 } }"),
    ["tuning.morale.rallyAt must be at least routAt"] =
      with("armies = {}, tuning = { morale = { rallyAt = 0 } }"),
    ["waves[2].time must be at least the time of the wave before"] =
      with("armies = {}, waves = { { time = 5, armies = {} }, { time = 4, armies = {} } }"),
    ["endless must be at least the last wave's time"] =
      with("armies = {}, endless = 2, waves = { { time = 5, armies = {} } }"),
    ["armies[2].groups does not fit: that makes 3 groups of brute, and the table has room for 2"] =
      with("armies = { { caste = 'brute', groups = 2 }, { caste = 'brute', groups = 1 } }"),
    ["waves[1].armies[1].groups does not fit"] =
      with("armies = {}, waves = { { time = 5, armies = { { caste = 'titan', groups = 1 } } } }"),
  }) do
    it("is refused with its path and: " .. cause, function() refused(cause, text) end)
  end

  it("that is refused leaves the table to the battle that holds it", function()
    local battle = open(CLEAN)
    local hash = battle:hash()
    refused("does not fit", withArmy("groups = 3"))
    assert.equal(hash, battle:hash())
  end)

  it("that is missing is refused with the names that there are", function()
    local message = helpers.raises("seige: No such file", Battle.new, { scenario = "seige" })
    local _, files = helpers.run("ls lua/game/sim/battle/scenarios")
    for name in files:gmatch("(%w+)%.lua") do
      assert.matches(name, message)
      assert.equal(name, Battle.new({ scenario = name }).name)
    end
    helpers.raises(helpers.IS_A_FOLDER, Battle.new, { scenario = "spec/" })
  end)
end)

describe("the tuning", function()
  it("has the defaults that docs/scenarios.md gives", function()
    local documented, sections = {}, nil
    local page = helpers.readFile("docs/scenarios.md")
    for line in page:match("## Tuning(.-)## Limits"):gmatch("|.-\n") do
      local cells = {}
      for cell in line:gmatch("| ([^|]+) ") do cells[#cells + 1] = cell:gsub('[`"]', "") end
      if cells[1] == "key" then sections = cells end
      for column = 2, #cells - 1 do
        local section = documented[sections[column]] or {}
        if cells ~= sections then section[cells[1]] = tonumber(cells[column]) or cells[column] end
        documented[sections[column]] = section
      end
    end
    assert.same(battles.small({ armies = {} }).tuning, documented)
  end)
end)
