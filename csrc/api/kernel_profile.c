// The hook under kernel.profile. While it is off, a run pays one test of a flag.
#include <time.h>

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

double ks_profile_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void ks_profile_note(lua_State *L, int64_t count, double began, int compiles) {
  double seconds = ks_profile_now() - began;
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
