local helpers = require("spec.support.helpers")

-- Danish in Latin-1 has a decimal comma, sorts by other rules than bytes, and takes some bytes of
-- UTF-8 for control characters.
local LOCALE = helpers.WINE and "Danish_Denmark.1252" or "da_DK.ISO-8859-1"

local PROGRAM = [[
  local Battle = require("game.sim.battle")
  local battle = Battle.new({ scenario = "skirmish", scale = 2 })
  battle:order({ regiment = 0, kind = "move", x = 0.5, z = 1.5, tick = 9 })
  battle:step()
  print(battle:hash(), Battle.load(battle:save()):hash(), #battle:save())
  local field, army = { width = 10.5, depth = 10 }, { caste = "brute", groups = 1, x = 7.5 }
  local named = Battle.new({ scenario = { name = "Straße", field = field, armies = {} } })
  print(require("game.sim.cli.summary").json({ { "name", named.name }, { "share", 0.25 } }))
  print(pcall(Battle.new, { scenario = { field = field, armies = { army } } }))
  print(pcall(battle.order, battle, { regiment = 0.5, kind = "hold" }))
  print(pcall(Battle.new, { scenario = { field = field, armies = {}, tuning = { x = 1 } } }))
  io.write(battle:save())]]

describe("under a host's locale", function()
  it("a battle has the same hash, save, JSON and messages", function()
    local folder = select(2, helpers.run("mktemp -d")):gsub("\n", "")
    finally(function() helpers.run("rm -r " .. folder) end)
    local status, _, errors = helpers.run(
      ("env -u LD_PRELOAD localedef -i da_DK -f ISO-8859-1 %s/%s"):format(folder, LOCALE))
    assert.equal(0, status, errors)
    local expected = select(2, helpers.runLua(PROGRAM))
    assert.matches('{"name":"Straße","share":0.2500}', expected, 1, true)
    local set = ("assert(os.setlocale(%q) and tostring(0.5) == '0,5')"):format(LOCALE)
    assert.same({ 0, expected, "" }, { helpers.runLua(set .. PROGRAM, "LOCPATH=" .. folder) })
  end)
end)
