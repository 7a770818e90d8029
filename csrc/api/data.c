// Reads Lua source that holds plain data, such as a scenario, which nobody has vouched for. It runs
// in a Lua state of its own, with no libraries and with caps on time and memory, and what it
// returns is copied out. Private: game.sim.battle is its user.
#include <stdlib.h>

#include "api/core.h"

#define MAX_MEGABYTES 16
#define MAX_SECONDS 1
#define MAX_DEPTH 16
#define HOOK_PERIOD 64 // instructions; one of them may copy or compare megabytes
#define MAX_BYTES ((size_t)MAX_MEGABYTES << 20)
#define VALUE_BYTES 64 // what the copy is charged for a value, beside a string's bytes

typedef struct sandbox {
  lua_State *state;
  size_t held, copied;
  double deadline;
  bool late;
} sandbox;

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
  sandbox *box = context;
  size_t others = box->held - (block ? old_size : 0);
  if (size == 0) {
    free(block);
    box->held = others;
    return NULL;
  }
  void *grown = size <= MAX_BYTES - others ? realloc(block, size) : NULL;
  if (grown) box->held = others + size;
  return grown;
}

static void watch_time(lua_State *inner, lua_Debug *where) {
  (void)where;
  void *context;
  lua_getallocf(inner, &context);
  sandbox *box = context;
  if (ks_system_thread_seconds() < box->deadline) return;
  box->late = true;
  lua_pushnil(inner);
  lua_error(inner);
}

static int sandbox_close(lua_State *L) {
  sandbox *box = lua_touserdata(L, 1);
  if (box->state) lua_close(box->state);
  box->state = NULL;
  return 0;
}

// Takes a function's place in the copy, so that the caller's check can name the key that held it.
static int stand_in(lua_State *L) {
  (void)L;
  return 0;
}

// Pushes a copy of the value at `index` of the sandbox, in which nothing here can raise. A table
// that is shared is copied each time that it is met, so the copy has a cap of its own.
// NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep
static void copy_out(lua_State *L, sandbox *box, int index, int depth) {
  lua_State *inner = box->state;
  int type = lua_type(inner, index);
  size_t size = 0;
  const char *text = type == LUA_TSTRING ? lua_tolstring(inner, index, &size) : NULL;
  box->copied += VALUE_BYTES + size;
  if (box->copied > MAX_BYTES) ks_raise(L, "holds more than %d MiB of data", MAX_MEGABYTES);
  if (depth > MAX_DEPTH) ks_raise(L, "has tables more than %d deep, or in a cycle", MAX_DEPTH);
  luaL_checkstack(L, 3, NULL);
  if (text) {
    lua_pushlstring(L, text, size);
  } else if (lua_isinteger(inner, index)) {
    lua_pushinteger(L, lua_tointeger(inner, index));
  } else if (type == LUA_TNUMBER) {
    lua_pushnumber(L, lua_tonumber(inner, index));
  } else if (type == LUA_TBOOLEAN) {
    lua_pushboolean(L, lua_toboolean(inner, index));
  } else if (type == LUA_TTABLE) {
    lua_newtable(L);
    for (lua_pushnil(inner); lua_next(inner, index); lua_pop(inner, 1)) {
      copy_out(L, box, lua_gettop(inner) - 1, depth + 1);
      copy_out(L, box, lua_gettop(inner), depth + 1);
      lua_rawset(L, -3);
    }
  } else if (type == LUA_TFUNCTION) {
    lua_pushcfunction(L, stand_in);
  } else {
    lua_pushnil(L);
  }
}

// read(text) gives what the chunk returns. Its own errors start with "?:line:".
static int data_read(lua_State *L) {
  size_t size;
  const char *text = ks_arg_string(L, 1, "text", &size);
  sandbox *box = lua_newuserdatauv(L, sizeof *box, 0);
  *box = (sandbox){.deadline = ks_system_thread_seconds() + MAX_SECONDS};
  static const luaL_Reg metamethods[] = {
      {"__close", sandbox_close}, {"__gc", sandbox_close}, {NULL, NULL}};
  ks_push_metatable(L, "game.sim.sandbox", metamethods);
  lua_setmetatable(L, -2);
  lua_toclose(L, -1);

  lua_State *inner = box->state = ks_new_state(L, allocate, box);
  if (!inner || !lua_checkstack(inner, 2 * MAX_DEPTH + 8)) ks_raise(L, "not enough memory");
  lua_sethook(inner, watch_time, LUA_MASKCOUNT, HOOK_PERIOD);
  int status = luaL_loadbufferx(inner, text, size, "=?", "t");
  if (status == LUA_OK) status = lua_pcall(inner, 0, 1, 0);
  if (box->late) ks_raise(L, "takes more than %d s of time to run", MAX_SECONDS);
  if (status == LUA_ERRMEM) ks_raise(L, "takes more than %d MiB of memory to run", MAX_MEGABYTES);
  copy_out(L, box, 1, 0);
  return status == LUA_OK ? 1 : lua_error(L);
}

void ks_open_data(lua_State *L) {
  static const luaL_Reg functions[] = {{"read", data_read}, {NULL, NULL}};
  luaL_newlib(L, functions);
}
