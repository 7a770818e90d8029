// Checking arguments and raising errors, for every binding of core.so and gl.so. A message names
// the argument, the rule and what came. Nothing here runs a metamethod.
#ifndef KS_API_ARGS_H
#define KS_API_ARGS_H

// Lua resolves a module's symbols as it loads it, and another version lacks some of them. Declared
// weak, they let the module load and say what is wrong: see api/version.c.
#include <luaconf.h>

#include "base/system.h"
#undef LUA_API
#define LUA_API extern KS_WEAK

#include <lauxlib.h>
#include <lua.h>

#include "base/element.h"
#include "base/error.h"

// Raises unless the running Lua is the headers', with its numbers. Every luaopen_* calls it first.
void ks_check_version(lua_State *L);

// From 5.5, Lua takes a seed for its hashes.
#if LUA_VERSION_NUM == 504
#define ks_new_state(L, allocate, context) lua_newstate(allocate, context)
#else
#define ks_new_state(L, allocate, context) lua_newstate(allocate, context, luaL_makeseed(L))
#endif

// lua_newuserdatauv, for a size that a script chooses. The collector then works in proportion to
// it.
void *ks_new_block(lua_State *L, size_t size, int values);

// Has a running collector work as if Lua had allocated `bytes`.
void ks_collector_step(lua_State *L, size_t bytes);

// Both take lua_pushfstring's formats. Users' text goes in as a "%s", never as the format.
_Noreturn void ks_raise(lua_State *L, const char *format, ...);
_Noreturn void ks_arg_fail(lua_State *L, int arg, const char *format, ...);

// "<name> must be <rule>, got <the value>"
_Noreturn void ks_arg_refuse(lua_State *L, int arg, const char *name, const char *rule);

// A few words for a value in a message: a number, a short string, or a type. It may push.
const char *ks_describe(lua_State *L, int index);

// Whether the value is an integer, or a float with an integer's value. A string is neither.
static inline bool ks_to_integer(lua_State *L, int index, lua_Integer *value) {
  int whole;
  *value = lua_tointegerx(L, index, &whole);
  return whole && lua_type(L, index) == LUA_TNUMBER;
}

lua_Integer ks_arg_integer(lua_State *L, int arg, const char *name, lua_Integer min,
                           lua_Integer max);
double ks_arg_number(lua_State *L, int arg, const char *name);
const char *ks_arg_string(lua_State *L, int arg, const char *name, size_t *size);
ks_type ks_arg_type(lua_State *L, int arg);

// Reads `first` at `arg` and `count` after it; the range lies within 0 to `limit`.
void ks_arg_range(lua_State *L, int arg, int64_t limit, int64_t *first, int64_t *count);

// Pushes the registry's metatable `name`, filled with `metamethods` and hidden from getmetatable.
// Each function has the metatable as its first upvalue, for ks_is_self.
void ks_push_metatable(lua_State *L, const char *name, const luaL_Reg *metamethods);

// luaL_testudata at half the cost, for a function whose first upvalue is the metatable.
static inline void *ks_is_self(lua_State *L, int index) {
  if (!lua_getmetatable(L, index)) return NULL;
  bool same = lua_rawequal(L, -1, lua_upvalueindex(1));
  lua_pop(L, 1);
  return same ? lua_touserdata(L, index) : NULL;
}

#endif
