// The hook under kernel.profile. While it is off, a run pays one test of a flag.
#include "api/core.h"
#include "api/kernel.h"

#define PROFILER "game.sim.profiler"

int ks_profile_set(lua_State *L) {
  lua_settop(L, 1);
  bool on = lua_isfunction(L, 1);
  lua_setfield(L, LUA_REGISTRYINDEX, PROFILER);
  ks_get_runtime(L)->profiling = on;
  return 0;
}

void ks_profile_note(lua_State *L, int64_t count, double began, int compiles) {
  double seconds = ks_system_seconds() - began;
  luaL_checkstack(L, 5, "profiling a kernel");
  // The run itself may have stopped the profile.
  if (lua_getfield(L, LUA_REGISTRYINDEX, PROFILER) != LUA_TFUNCTION) {
    lua_pop(L, 1);
    return;
  }
  lua_pushvalue(L, 1);
  lua_pushinteger(L, count);
  lua_pushnumber(L, seconds);
  lua_pushinteger(L, compiles);
  lua_call(L, 4, 0);
}
