#!/usr/bin/env lua5.4
-- The battle command, installed as `kessrel`. Try --help.

-- In a checkout, use its modules. A LUA_CPATH that is set comes first, to pick another build.
local root = (arg[0]:match("^(.*)/") or ".") .. "/.."
if package.searchpath("game.sim.cli", root .. "/lua/?/init.lua") then
  package.path = root .. "/lua/?.lua;" .. root .. "/lua/?/init.lua;" .. package.path
  local built, chosen = root .. "/build/?.so", os.getenv("LUA_CPATH_5_4") or os.getenv("LUA_CPATH")
  package.cpath = chosen and package.cpath .. ";" .. built or built .. ";" .. package.cpath
end

os.exit(require("game.sim.cli.init").main(arg), true)
