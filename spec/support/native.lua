-- For the specs of baking, which run each game in a process of its own: a state keeps its baked
-- files.
local assert = require("luassert")
local helpers = require("spec.support.helpers")

local native = {}

-- A sanitizer that the specs run under must not check the compiler.
native.CC = helpers.WINE and "x86_64-w64-mingw32-gcc" or "env -u LD_PRELOAD cc"
native.INCLUDE = "-I${LUA_INCDIR:-/usr/include/lua5.4}"

local Folder = {}
Folder.__index = Folder

function native.folder()
  local path = select(2, helpers.run("LD_PRELOAD= mktemp -d")):gsub("\n", "")
  return setmetatable({ path = path }, Folder)
end

function Folder:remove() helpers.run("LD_PRELOAD= rm -r " .. helpers.quote(self.path)) end
function Folder:read(name) return helpers.readFile(self.path .. "/" .. name) end
function Folder:write(name, text) helpers.writeFile(self.path .. "/" .. name, text) end

-- Runs a command in the folder, which is also its cache. Gives what helpers.run does.
function Folder:try(command)
  return helpers.run(('cd %s && export XDG_CACHE_HOME="$PWD" CC=%s && { %s\n}'):format(
    helpers.quote(self.path), helpers.quote(native.CC), command))
end

-- The output of a command that must succeed.
function Folder:run(command)
  local status, output, errors = self:try(command)
  assert.same({ 0, "" }, { status, errors })
  return output
end

-- The same, for a command that starts no Lua.
function Folder:shell(command) return self:run("unset LD_PRELOAD; " .. command) end

-- The error output of a command that must fail.
function Folder:refusal(command)
  local status, _, errors = self:try(command)
  assert.equal(1, status, errors)
  return errors
end

-- The command that runs Lua source, with `kernel` and `view` at hand.
function native.lua(source)
  return helpers.LUA .. " -e " .. helpers.quote(
    'local kernel, view = require("game.sim.kernel"), require("game.sim.view") ' .. source)
end

-- The command that builds NAME.c as a module.
function native.build(name, flags)
  return ("%s %s -shared -fPIC %s %s.c $BAKED_LIBS -o %s.%s"):format(native.CC, flags or "",
    native.INCLUDE, name, name, helpers.WINE and "dll" or "so")
end

return native
