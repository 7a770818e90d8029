local State = require("game.sim.state")
local helpers = require("spec.support.helpers")
local states = require("spec.support.states")

local raises, random = helpers.raises, math.random

describe("a save", function()
  local text = select(2, states.new(7)):save()
  local _, s = states.new(3)
  local before = s:save()
  after_each(function() assert.equal(before, s:save()) end)

  it("that is cut anywhere, or is longer, is refused", function()
    for size = 1, #text - 1 do raises("cut short", s.restore, s, text:sub(1, size)) end
    raises("damaged", s.restore, s, text .. "\n")
  end)

  it("with any byte changed is refused, even in a part that would be skipped", function()
    local none = State.new({})
    for at = 13, #text do
      local damaged = text:sub(1, at - 1) .. string.char(text:byte(at) ~ 1 << at % 8)
        .. text:sub(at + 1)
      raises("damaged", s.restore, s, damaged)
      raises("damaged", none.restore, none, damaged, { partial = true })
    end
  end)

  it("of another version or format is refused with the cause", function()
    raises("newer than this release: its version is 3", s.restore, s,
      text:sub(1, 8) .. "\3" .. text:sub(10))
    raises("Battle.load", s.restore, s, helpers.readFile("spec/fixtures/version1.save"))
    for _, other in ipairs({ "", "os.exit(1)", string.dump(raises), "\xEF\xBB\xBF" .. text }) do
      raises("not a Kessrel save", s.restore, s, other)
    end
    raises("text must be a string, got nil", s.restore, s)
  end)

  it("with a forged table is refused before it takes much memory", function()
    local t = State.new({ t = {} })
    local function integer(n) return ("<Bi8"):pack(2, n) end
    local function float(x) return ("<Bd"):pack(3, x) end
    local function forged(body)
      return states.join({ { name = "t", type = "table", body = body } })
    end
    t:restore(forged("\1\1\1" .. integer(3) .. "\0"))
    for _, body in ipairs({
      "", "\0\0\0", "\1\0\6", "\1\0\4\9ab", "\x80\0\0",
      "\xFF\xFF\xFF\xFF\7\0", "\0\xFF\xFF\xFF\xFF\7", ("\xFF"):rep(20),
      "\1\0" .. ("\5\1\0"):rep(100) .. "\1",
      "\1\0" .. ("\5\xFF\xFF\3\0"):rep(90) .. ("\1"):rep(65536),
      "\0\1" .. float(0 / 0) .. "\1", "\0\1" .. float(2) .. "\1", "\0\1\5\0\0\1",
      "\1\1\1" .. integer(1) .. "\1", "\0\2" .. (integer(5) .. "\1"):rep(2),
    }) do
      local save = forged(body)
      assert.is_true(helpers.garbage(function()
        raises('part "t" of the save is damaged', t.restore, t, save)
      end) < 2 << 20)
    end
  end)

  it("that is forged at random is refused whole, or restored whole", function()
    local function mangled(bytes)
      local at = random(#bytes + 1)
      local patch = ({ "", "\0", "\1", "\5", "\xFF", "\xFF\xFF\xFF\x7F",
        string.char(random(0, 255)), bytes:sub(random(#bytes + 1)):sub(1, 8) })[random(8)]
      local replaced = random(4) > 1 and #patch or random(0, 9)
      return bytes:sub(1, at - 1) .. patch .. bytes:sub(at + replaced)
    end
    local seed, accepted = tonumber(os.getenv("SEED")) or 1, 0
    local rounds = tonumber(os.getenv("SAVES")) or 4000
    math.randomseed(seed)
    for round = 1, rounds do
      local forged
      if random(6) == 1 then
        local headSize = ("<I4"):unpack(text, 13)
        forged = states.seal(mangled(text:sub(33, headSize)), text:sub(headSize + 1))
      else
        local parts = states.split(text)
        local part = parts[({ 4, 4, 7, 7, 7, random(7) })[random(6)]] -- mostly the table and world
        for _ = 1, random(3) do part.body = mangled(part.body) end
        forged = states.join(parts)
      end
      local compared, differences = pcall(s.diff, s, forged)
      local ok, message = pcall(s.restore, s, forged)
      local where = ("seed %d, round %d: %s"):format(seed, round, message or differences)
      assert(ok == compared, where)
      if ok then
        accepted = accepted + 1
        assert(#differences > 0 and #s:diff(s:save()) == 0, where)
        s:restore(before)
      else
        assert(message:find("^s:restore: .*save"), where)
      end
      assert(s:save() == before, where)
    end
    assert.is_true(accepted > rounds // 20 and accepted < rounds * 0.8)
  end)
end)
