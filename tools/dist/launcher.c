// The program that a player starts. It runs runtime/start.lua from its own folder, in a Lua that
// takes nothing from the environment.
#include "launcher.h"

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <string.h>

#define PATH_SIZE 8192

static int enter_folder(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  return luaL_fileresult(L, ks_launcher_enter_folder(path), path);
}

static int add_traceback(lua_State *L) {
  luaL_traceback(L, L, luaL_tolstring(L, 1, NULL), 1);
  return 1;
}

// Calls start.lua with the launcher's folder, enter_folder and the player's arguments.
static int start(lua_State *L) {
  char **words = lua_touserdata(L, 1), folder[PATH_SIZE];
  if (!ks_launcher_find_self(folder, sizeof folder))
    return luaL_error(L, "the game cannot find its own folder");
  *strrchr(folder, *LUA_DIRSEP) = '\0';

  lua_pushboolean(L, true);
  lua_setfield(L, LUA_REGISTRYINDEX, "LUA_NOENV");
  luaL_openlibs(L);
  lua_gc(L, LUA_GCGEN, 0, 0); // as the lua command does
  if (luaL_loadfile(L, lua_pushfstring(L, "%s/runtime/start.lua", folder)) != LUA_OK)
    return luaL_error(L, "%s\nUnpack the game's whole folder, and start it there.",
                      lua_tostring(L, -1));
  lua_pushstring(L, folder);
  lua_pushcfunction(L, enter_folder);
  lua_newtable(L);
  for (int k = 1; words[0] && words[k]; k++) {
    lua_pushstring(L, words[k]);
    lua_rawseti(L, -2, k);
  }
  lua_call(L, 3, 0);
  return 0;
}

int main(int count, char **words) {
  (void)count;
  ks_launcher_prepare();
  lua_State *L = luaL_newstate();
  if (!L) {
    ks_launcher_complain("not enough memory");
    return 1;
  }
  lua_pushcfunction(L, add_traceback);
  lua_pushcfunction(L, start);
  lua_pushlightuserdata(L, words);
  bool failed = lua_pcall(L, 1, 0, 1) != LUA_OK;
  if (failed) ks_launcher_complain(lua_tostring(L, -1));
  lua_close(L);
  return failed;
}
