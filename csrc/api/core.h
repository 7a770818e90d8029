// What the bindings inside core.so share: the list of its parts, and a Lua state's runtime.
#ifndef KS_API_CORE_H
#define KS_API_CORE_H

#include "api/args.h"
#include "base/isa.h"
#include "base/workers.h"

// require("game.sim.core") has a table for each of these, pushed by ks_open_<part>. It is private:
// the modules under lua/game/sim/ are the public names.
#define KS_CORE_PARTS(X)                                                                           \
  X(buffer)                                                                                        \
  X(view)                                                                                          \
  X(units)                                                                                         \
  X(store)                                                                                         \
  X(world)                                                                                         \
  X(state)                                                                                         \
  X(grid)                                                                                          \
  X(nav)                                                                                           \
  X(kernel)                                                                                        \
  X(native)                                                                                        \
  X(math)                                                                                          \
  X(hash)                                                                                          \
  X(data)                                                                                          \
  X(file)                                                                                          \
  X(signal)                                                                                        \
  X(clock)

#define KS_DECLARE_PART(part) void ks_open_##part(lua_State *L);
KS_CORE_PARTS(KS_DECLARE_PART)

#define KS_NATIVE_CHOICES(X) X(AUTO, auto) X(NEVER, never) X(COMPILE, compile) X(REQUIRE, require)
#define KS_NATIVE_CONSTANT(NAME, name) KS_NATIVE_##NAME,
typedef enum ks_native { KS_NATIVE_CHOICES(KS_NATIVE_CONSTANT) } ks_native;

// One per Lua state. It outlives a reload of the modules, and its memory lasts as long as the
// state.
typedef struct ks_runtime {
  ks_workers *workers; // NULL for one thread
  struct ks_vm_machine *machine;
  ks_isa isa;
  bool capped; // the mode names an instruction set, which baked code must not go beyond
  ks_native native;
  bool plain;     // kernels run as Lua loops
  bool profiling; // each run of a kernel is reported
  bool closed;    // the state is closing, and a user's finaliser must start no threads
} ks_runtime;

ks_runtime *ks_get_runtime(lua_State *L);

// Raises if there is a number at `arg`, which the call does not take but its caller surely meant.
// Any other surplus passes, as the message of an `assert(x, "...")` in last place must.
static inline void ks_arg_no_more(lua_State *L, int arg, const char *advice) {
  if (lua_type(L, arg) == LUA_TNUMBER) ks_arg_fail(L, arg, "one argument too many: %s", advice);
}

// A world or a unit table is a table of closures over its userdata. If the value at `index` is a
// table with a closure of `function` under `name`, this pushes that closure's first upvalue.
static inline bool ks_push_upvalue_of(lua_State *L, int index, const char *name,
                                      lua_CFunction function) {
  if (!lua_istable(L, index)) return false;
  index = lua_absindex(L, index);
  lua_pushstring(L, name);
  lua_rawget(L, index);
  bool found = lua_tocfunction(L, -1) == function && lua_getupvalue(L, -1, 1);
  lua_remove(L, found ? -2 : -1);
  return found;
}

// Sets a field of the table on top of the stack.
static inline void ks_set_integer(lua_State *L, const char *key, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, key);
}

#endif
