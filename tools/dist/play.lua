-- play.lua MAIN SCRIPT [FILE]: stands in for the game's script in a scratch copy of its folder, and
-- runs the maker's script with the path of the real one. With FILE it then bakes every kernel that
-- ran into that. Without, a kernel that is not baked is an error.

local kernel = require("game.sim.kernel")

local name, script, bakeTo = ...
local main = arg[0]:match("^.*/") .. name
_G.arg = { [0] = main }

-- bake writes the kernels that are alive, and by then the game has ended.
local new, held = kernel.new, {}
function kernel.new(...) -- luacheck: ignore
  held[#held + 1] = new(...)
  return held[#held]
end

-- The game's own choice would hide what this run is for.
local choice = bakeTo and "never" or "require"
kernel.setNative(choice)
function kernel.setNative() return choice end

local function finish()
  if not bakeTo then return end
  if #held == 0 then error(script .. " made no kernel, so there is nothing to bake", 0) end
  kernel.bake(bakeTo)
end

local exit = os.exit
function os.exit(status, close) -- luacheck: ignore
  if status == nil or status == true or status == 0 then finish() end
  exit(status, close)
end

assert(loadfile(script))(main)
finish()
