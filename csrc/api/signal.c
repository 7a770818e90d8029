// Lets the battle command end a run between two ticks. Private, and never used by a library module:
// signals belong to the whole process, and so to the host.
#include "api/core.h"
#include "base/system.h"

#define SIGNALS "game.sim.signals"

static int signal_release(lua_State *L) {
  bool *catching = luaL_checkudata(L, 1, SIGNALS);
  if (*catching) ks_system_release_signals();
  *catching = false;
  return 0;
}

// catch() notes Ctrl-C and other requests to end, in place of dying of them, until the value that
// it gives is closed. A Ctrl-C after that ends the process.
static int signal_catch(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__close", signal_release}, {NULL, NULL}};
  *(bool *)lua_newuserdatauv(L, sizeof(bool), 0) = true;
  ks_push_metatable(L, SIGNALS, metamethods);
  lua_setmetatable(L, -2);
  ks_system_catch_signals();
  return 1;
}

static int signal_caught(lua_State *L) {
  lua_pushboolean(L, ks_system_caught_signal());
  return 1;
}

void ks_open_signal(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"catch", signal_catch}, {"caught", signal_caught}, {NULL, NULL}};
  luaL_newlib(L, functions);
}
