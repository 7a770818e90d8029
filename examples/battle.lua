#!/usr/bin/env lua5.4
-- The battle command, installed as `kessrel`. Try --help.

local version = _VERSION:match("5%.[45]$")
if not version then
  io.stderr:write("kessrel: needs Lua 5.4 or 5.5, not ", _VERSION, "\n")
  os.exit(2)
end

-- Use the modules that came with this file: a checkout's, or those under the same install prefix.
-- A LUA_CPATH that is set comes first, to pick another build.
local root = (arg[0]:match("^(.*)[/\\]") or ".") .. "/.."
local library = package.config:find("^\\") and "/?.dll" or "/?.so"
local places = { { "/lua", "/build" }, { "/share/lua/" .. version, "/lib/lua/" .. version } }
for _, place in ipairs(places) do
  local lua, built = root .. place[1], root .. place[2] .. library
  if package.searchpath("game.sim.battle", lua .. "/?.lua") then
    local chosen = os.getenv("LUA_CPATH_5_" .. version:sub(3)) or os.getenv("LUA_CPATH")
    package.path = lua .. "/?.lua;" .. lua .. "/?/init.lua;" .. package.path
    package.cpath = chosen and package.cpath .. ";" .. built or built .. ";" .. package.cpath
    break
  end
end

os.exit(require("game.sim.cli").main(arg), true)
