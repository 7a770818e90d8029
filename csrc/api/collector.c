// Keeps Lua's collector in step with large blocks. Lua 5.4 works in proportion to what is
// allocated. Lua 5.5 takes one step of a fixed length whatever the size, so dropped blocks would
// pile up.
#include "api/args.h"

#if LUA_VERSION_NUM == 504

void *ks_new_block(lua_State *L, size_t size, int values) {
  return lua_newuserdatauv(L, size, values);
}

void ks_collector_step(lua_State *L, size_t bytes) { lua_gc(L, LUA_GCSTEP, (int)(bytes / 1024)); }

#else

enum { LEAST_LARGE = 1 << 16, MOST_SPEED = 390000 }; // Lua holds no greater percentage

// Adds `debt` to the collector's. If a step is then due, it is as long as `bytes` deserve.
static void long_step(lua_State *L, size_t debt, size_t bytes) {
  int speed = lua_gc(L, LUA_GCPARAM, LUA_GCPSTEPMUL, -1);
  int usual = lua_gc(L, LUA_GCPARAM, LUA_GCPSTEPSIZE, -1);
  double faster = speed * (1 + (double)bytes / (usual + 1));
  lua_gc(L, LUA_GCPARAM, LUA_GCPSTEPMUL, faster < MOST_SPEED ? (int)faster : MOST_SPEED);
  lua_gc(L, LUA_GCSTEP, debt);
  lua_gc(L, LUA_GCPARAM, LUA_GCPSTEPMUL, speed);
}

void *ks_new_block(lua_State *L, size_t size, int values) {
  void *block = lua_newuserdatauv(L, size, values);
  // Lua has counted the block. This much more brings on a step only if a cycle is under way.
  if (size >= LEAST_LARGE && lua_gc(L, LUA_GCISRUNNING) == 1) long_step(L, LEAST_LARGE, size);
  return block;
}

void ks_collector_step(lua_State *L, size_t bytes) { long_step(L, bytes, bytes); }

#endif
