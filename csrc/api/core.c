// The entry point of core.so, and the state that it keeps in the registry.
#include "api/core.h"
#include "vm/run.h"

#define RUNTIME "game.sim.runtime"
#define LASTING "game.sim.lasting"

static int runtime_close(lua_State *L) {
  ks_runtime *runtime = lua_touserdata(L, 1);
  ks_workers_stop(runtime->workers);
  runtime->workers = NULL;
  ks_vm_release(&runtime->machine);
  runtime->closed = true;
  return 0;
}

ks_runtime *ks_get_runtime(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, RUNTIME);
  ks_runtime *runtime = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return runtime;
}

static void create_runtime(lua_State *L) {
  ks_runtime *runtime = lua_newuserdatauv(L, sizeof *runtime, 0);
  *runtime = (ks_runtime){.isa = ks_isa_best()};
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, runtime_close);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  lua_setfield(L, LUA_REGISTRYINDEX, RUNTIME);
}

// lasting(name) gives the registry's table of that name, for what must survive a reload.
static int core_lasting(lua_State *L) {
  const char *name = ks_arg_string(L, 1, "name", NULL);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LASTING);
  luaL_getsubtable(L, -1, name);
  return 1;
}

// The unit in which the benchmarks state the cost of a call.
static int core_nothing(lua_State *L) {
  (void)L;
  return 0;
}

// For the benchmarks too: what is left of a wall time runs on one thread, however many there are.
static int core_shared_seconds(lua_State *L) {
  lua_pushnumber(L, ks_workers_shared_seconds(ks_get_runtime(L)->workers));
  return 1;
}

KS_EXPORT int luaopen_game_sim_core(lua_State *L) {
  ks_check_version(L);
  if (!ks_get_runtime(L)) create_runtime(L);
  static const luaL_Reg functions[] = {{"lasting", core_lasting},
                                       {"nothing", core_nothing},
                                       {"sharedSeconds", core_shared_seconds},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
#define OPEN_PART(part)                                                                            \
  ks_open_##part(L);                                                                               \
  lua_setfield(L, -2, #part);
  KS_CORE_PARTS(OPEN_PART)
  return 1;
}
