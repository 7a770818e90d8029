// The entry point of model.so, which lua/game/sim/model.lua loads at the first import.
#include <stdlib.h>

#include "api/args.h"
#include "model/model.h"

static int push_bytes(lua_State *L) {
  const ks_bytes *bytes = lua_touserdata(L, 1);
  lua_pushlstring(L, bytes->data, bytes->size);
  return 1;
}

// import(path) gives the body of a saved model, or nil and the rest of a sentence about the file.
static int model_import(lua_State *L) {
  ks_error error;
  size_t size = 0;
  char *body = ks_guard_run(ks_model_import, ks_arg_string(L, 1, "path", NULL), &size, &error);
  if (!body) {
    luaL_pushfail(L);
    lua_pushstring(L, error.text);
    return 2;
  }
  ks_bytes bytes = {body, size};
  lua_pushcfunction(L, push_bytes);
  lua_pushlightuserdata(L, &bytes);
  int status = lua_pcall(L, 1, 1, 0);
  free(body);
  return status == LUA_OK ? 1 : lua_error(L);
}

KS_EXPORT int luaopen_game_sim_model(lua_State *L) {
  ks_check_version(L);
  static const luaL_Reg functions[] = {{"import", model_import}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
