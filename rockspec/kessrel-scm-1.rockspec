rockspec_format = "3.0"
package = "kessrel"
version = "scm-1"
-- `luarocks make` uses the checkout. `make rock` writes a copy of this with its absolute URL.
source = { url = "git+file://." }
description = {
  summary = "Mass battles from stock Lua 5.4 or 5.5, on SIMD lanes with no JIT",
  detailed = [[
    A flat unit table, an archetype store and a neighbour grid in C; a compiler that runs ordinary
    Lua functions over them many units at a time; and an OpenGL 4.3 crowd renderer.
  ]],
  license = "MIT",
}
supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.6" }
-- The core's alone, so that GL=0 installs where there is no GL. The build names what graphics lack.
external_dependencies = { XXHASH = { header = "xxhash.h" } }
build = {
  type = "make",
  copy_directories = { "docs", "examples" },
  variables = {
    BUILD = "build/rock",
    CFLAGS = "$(CFLAGS)",
    ROCK_GL = "$(GL)", -- `luarocks make GL=0`; LuaRocks warns if it is not given
    LUA = "$(LUA)",
    LUA_INCDIR = "$(LUA_INCDIR)",
    XXHASH_INCDIR = "$(XXHASH_INCDIR)",
    LUADIR = "$(LUADIR)",
    LIBDIR = "$(LIBDIR)",
    BINDIR = "$(BINDIR)",
  },
}
test = { type = "command", command = "make test" }
