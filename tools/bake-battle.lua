-- bake-battle.lua FILE SCENARIO...: plays the start of each scenario, and bakes the programs that
-- Battle's rules compile. tools/check-install plays each to its end with `--native require`.

local kernel = require("game.sim.kernel")

local TICKS = 600

kernel.setNative("never")
local alive = {} -- luacheck: ignore (only live kernels are baked)
for place = 2, #arg do
  -- Each scenario gets kernels with no history, as it does in a process of its own.
  for name, module in pairs(package.loaded) do
    if name:find("^game%.sim%.battle") then
      alive[#alive + 1], package.loaded[name] = module, nil
    end
  end
  package.loaded["game.sim.battle.baked"] = true -- an old one is of no use here
  local battle = require("game.sim.battle").new({ scenario = arg[place] })
  for _ = 1, TICKS do battle:step() end
  alive[#alive + 1] = battle
end
kernel.bake(arg[1])
