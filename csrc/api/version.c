// Tells a user who loads a module into the wrong Lua. This file does not include api/args.h, so its
// luaL_error, which every Lua has, is not weak: a host that exports no Lua at all is still refused
// by the dynamic linker.
#include <lauxlib.h>
#include <lua.h>

#include "base/system.h"

#if LUA_VERSION_NUM != 504 && LUA_VERSION_NUM != 505
#error "Kessrel needs the headers of Lua 5.4 or 5.5: set LUA_INCDIR to the folder of their lua.h"
#elif LUA_MAXINTEGER < 0x7fffffffffffffff || LUA_FLOAT_TYPE != LUA_FLOAT_DOUBLE
#error "Kessrel needs a Lua with 64-bit integers and floats, not one built with LUA_32BITS"
#endif

extern KS_WEAK __typeof__(lua_newuserdatauv) lua_newuserdatauv;
extern KS_WEAK __typeof__(lua_version) lua_version;
extern KS_WEAK __typeof__(luaL_checkversion_) luaL_checkversion_;

void ks_check_version(lua_State *L) {
  // Before 5.4 there was no lua_newuserdatauv, and lua_version gave a pointer.
  if (KS_IS_MISSING(lua_newuserdatauv) || lua_version(L) != LUA_VERSION_NUM)
    luaL_error(L, "this build of Kessrel needs " LUA_VERSION
                  ", and this is another version: run it with lua" LUA_VERSION_MAJOR
                  "." LUA_VERSION_MINOR);
  luaL_checkversion(L);
  ks_system_stay_loaded();
}
