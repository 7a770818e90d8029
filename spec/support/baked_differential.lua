-- Bakes a batch of generated functions into one C file, builds it, and compares each with its plain
-- loop again, this time as baked code.

local check = require("spec.support.differential")
local granted = require("game.sim.kernel.native.granted")
local kernel = require("game.sim.kernel")

-- A sanitizer that the specs run under must not check the compiler.
local COMMAND = "env -u LD_PRELOAD %s -Wall -Wextra -Wshadow -Werror -shared -fPIC "
  .. "-I${LUA_INCDIR:-/usr/include/lua5.4} %s $BAKED_LIBS -o %s"

local function bake(seeds, path, forAnyMemory)
  local new, of, held = kernel.new, granted.of, {}
  function kernel.new(fn)
    held[#held + 1] = new(fn)
    return held[#held]
  end
  granted.of = forAnyMemory and function() end or of
  local before = kernel.setNative("never")
  for _, seed in ipairs(seeds) do check(seed) end
  kernel.bake(path)
  kernel.setNative(before)
  kernel.new, granted.of = new, of
  return #held
end

-- `compiler` is a command with its flags. Gives the reports of those that differ, and how many
-- ended in a fault.
return function(seeds, compiler, forAnyMemory)
  local stem = os.tmpname()
  local source, library = stem .. ".c", stem .. ".so"
  bake(seeds, source, forAnyMemory)
  assert(os.execute(COMMAND:format(compiler, source, library)), "cannot build " .. source)
  assert(package.loadlib(library, "luaopen_" .. stem:match("[^/]*$")))()
  for _, path in ipairs({ stem, source, library }) do os.remove(path) end

  local failures, faults, before = {}, 0, kernel.setNative("require")
  for _, seed in ipairs(seeds) do
    local failure, faulted = check(seed)
    failures[#failures + 1], faults = failure, faults + (faulted and 1 or 0)
  end
  kernel.setNative(before)
  return failures, faults
end
