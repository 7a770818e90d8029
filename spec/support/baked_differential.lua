-- Bakes a batch of generated functions into one C file, builds it, and compares each with its plain
-- loop again, this time as baked code.

local check = require("spec.support.differential")
local file = require("game.sim.kernel.native.file")
local granted = require("game.sim.kernel.native.granted")
local kernel = require("game.sim.kernel")
local native = require("game.sim.core").native

-- A sanitizer that the specs run under must not check the compiler.
local COMMAND = "env -u LD_PRELOAD %s -Wall -Wextra -Wshadow -Werror -shared -fPIC "
  .. "-I${LUA_INCDIR:-/usr/include/lua5.4} %s $BAKED_LIBS -o %s"

-- The form of each program at each of its runs on the lanes.
local function formsOf(seeds, mode, forAnyMemory)
  local new, forms, seen = kernel.new, {}, {}
  local function note(program, ok, problem)
    if program then
      local text, key = native.text(program)
      local form = { text = text, key = key, granted = granted.of(program) }
      if forAnyMemory then form.granted = nil end
      local name = text .. granted.spell(form.granted)
      if not seen[name] then seen[name], forms[#forms + 1] = true, form end
    end
    if not ok then error(problem, 0) end
  end
  function kernel.new(fn)
    local k = new(fn)
    local run = k.run
    function k.run(...)
      local ok, problem = pcall(run, ...)
      note(k[1], ok, problem)
    end
    return k
  end
  local before = kernel.setNative("never")
  for _, seed in ipairs(seeds) do check(seed, { mode }) end
  kernel.setNative(before)
  kernel.new = new
  return forms
end

-- `compiler` is a command with its flags, and `mode` picks the instruction set. Gives the reports
-- of those that differ, and how many ended in a fault.
return function(seeds, compiler, mode, forAnyMemory)
  local forms, stem = formsOf(seeds, mode, forAnyMemory), os.tmpname()
  local source, library, name = stem .. ".c", stem .. ".so", "generated"
  kernel.setMode(mode)
  do
    local out <close> = assert(io.open(source, "wb"))
    assert(out:write(file.module(name, forms, native.instructions())))
  end
  assert(os.execute(COMMAND:format(compiler, source, library)), "cannot build " .. source)
  assert(package.loadlib(library, "luaopen_" .. name))()
  for _, path in ipairs({ stem, source, library }) do os.remove(path) end

  local failures, faults, before = {}, 0, kernel.setNative("require")
  for _, seed in ipairs(seeds) do
    local failure, faulted = check(seed, { mode })
    failures[#failures + 1], faults = failure, faults + (faulted and 1 or 0)
  end
  kernel.setNative(before)
  return failures, faults
end
