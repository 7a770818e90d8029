-- Runs each method of a state with its first allocation failing, then its second, and so on until
-- it succeeds. A failure must leave every part as it was, down to which tables are which.
local states = require("spec.support.states")

local SAVED = select(2, states.new(9)):save()
local failures = 0

for _, ticks in ipairs({ 0, 2, 14 }) do
  for _, name in ipairs({ "restore", "save", "hash", "hashes", "diff" }) do
    local before = select(2, states.new(ticks)):save()
    for ration = 0, math.huge do
      local game, s = states.new(ticks)
      local score = game.progress.score
      local ok, result = _G.rationed(ration + (name == "diff" and ration * ration // 8 or 0),
        s[name], s, SAVED)
      assert(ok or result:find("not enough memory"), result)
      assert(s:save() == (ok and name == "restore" and SAVED or before), name .. " left a mixture")
      assert(game.progress.score == score)
      if ok then break end
      failures = failures + 1
    end
  end
end
print(failures .. " failures")
