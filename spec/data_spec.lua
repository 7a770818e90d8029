local data = require("game.sim.data")
local raises = require("spec.support.helpers").raises

describe("a check", function()
  local WEAPON = data.record({
    name = data.text(8),
    damage = data.optional(data.number(0, 99.5), 1),
    hands = data.optional(data.integer(1, 2)),
    edge = data.optional(data.oneOf({ sharp = true, blunt = true })),
    magic = data.optional(data.type("boolean"), false),
    runes = data.optional(data.list(data.text(1), 2), {}),
    bonus = data.optional(data.map(data.number(0, 9), 2), {}),
  })

  it("gives a copy with the defaults filled in, and numbers of one type", function()
    local given = { name = "axe", hands = 2.0, runes = { "a" }, bonus = { orc = 2 } }
    local copy = WEAPON(given)
    assert.same({
      name = "axe", damage = 1, hands = 2, magic = false, runes = { "a" }, bonus = { orc = 2 },
    }, copy)
    assert.same({ "float", "integer" }, { math.type(copy.damage), math.type(copy.hands) })
    assert.is_false(copy.runes == given.runes or copy.bonus == given.bonus)
  end)

  for message, given in pairs({
    ["w.name must be one line of UTF-8, of at most 8 bytes, got nothing"] = {},
    ["w.dmg is an unknown key: expected bonus, damage, edge"] = { name = "", dmg = 1, zeal = 1 },
    ["w.damage must be a number from 0 to 99.5, got NaN"] = { name = "", damage = 0 / 0 },
    ["w.hands must be an integer from 1 to 2, got 1.5"] = { name = "", hands = 1.5 },
    ['w.edge must be one of "blunt", "sharp", got "%s"'] = { name = "", edge = "%s" },
    ["w.magic must be a boolean, got 0"] = { name = "", magic = 0 },
    ["w.runes must be a list of at most 2, but has 3"] = { name = "", runes = { "", "", "" } },
    ["w.runes[1] must be one line"] = { name = "", runes = { "\n" } },
    ["each key of w.bonus must be one line"] = { name = "", bonus = { 1 } },
    ['w.bonus["a b"] must be a number'] = { name = "", bonus = { ["a b"] = 10 } },
    ["w.bonus must be a table of at most 2"] = { name = "", bonus = { a = 1, b = 1, c = 1 } },
  }) do
    it("refuses with: " .. message, function() raises(message, WEAPON, given, "w") end)
  end
end)

describe("data", function()
  it("sorts keys by their bytes, after the numbers", function()
    assert.same({ 2, 10, "B", "a", "ab", "é" },
      data.keys({ ab = 0, a = 0, B = 0, ["é"] = 0, [10] = 0, [2] = 0 }))
  end)

  it("reads source that has no globals", function()
    assert.same({ 1, x = "y" }, data.read("return { 1, x = 'y' }"))
    raises("global 'os'", data.read, "return os.time()")
  end)

  it("has XXH3 for a checksum", function()
    assert.equal(0x2D06800538D394C2, data.checksum(""))
    assert.not_equal(data.checksum("a", "b"), data.checksum("ab"))
  end)
end)
