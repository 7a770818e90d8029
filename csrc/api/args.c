#include "api/args.h"

#include <stdarg.h>

_Noreturn void ks_raise(lua_State *L, const char *format, ...) {
  va_list values;
  va_start(values, format);
  const char *message = lua_pushvfstring(L, format, values);
  va_end(values);
  luaL_error(L, "%s", message);
  __builtin_unreachable();
}

// Raises if the call is such as `U:read(0)`. Of the tables that hold C functions, only a world has
// methods, and only a world has a metatable.
static void refuse_colon(lua_State *L) {
  lua_Debug call;
  if (lua_istable(L, 1) && !lua_getmetatable(L, 1) && lua_getstack(L, 0, &call) &&
      lua_getinfo(L, "nf", &call) && strcmp(call.namewhat, "method") == 0 &&
      lua_getfield(L, 1, call.name) == LUA_TFUNCTION && lua_rawequal(L, -1, -2))
    ks_raise(L, "'%s' is no method: call it with a dot, not a colon", call.name);
}

_Noreturn void ks_arg_fail(lua_State *L, int arg, const char *format, ...) {
  va_list values;
  va_start(values, format);
  const char *message = lua_pushvfstring(L, format, values);
  va_end(values);
  if (arg == 1) refuse_colon(L);
  luaL_argerror(L, arg, message);
  __builtin_unreachable();
}

const char *ks_describe(lua_State *L, int index) {
  switch (lua_type(L, index)) {
  case LUA_TNUMBER: {
    if (lua_isinteger(L, index)) return lua_pushfstring(L, "%I", lua_tointeger(L, index));
    double x = lua_tonumber(L, index);
    return x != x ? "NaN" : lua_pushfstring(L, "%f", x);
  }
  case LUA_TSTRING:
    if (lua_rawlen(L, index) > 40) return "a long string";
    return lua_pushfstring(L, "\"%s\"", lua_tostring(L, index));
  case LUA_TBOOLEAN: return lua_toboolean(L, index) ? "true" : "false";
  case LUA_TLIGHTUSERDATA: return "light userdata";
  case LUA_TUSERDATA:
    return luaL_getmetafield(L, index, "__name") == LUA_TSTRING ? lua_tostring(L, -1) : "userdata";
  default: return luaL_typename(L, index);
  }
}

_Noreturn void ks_arg_refuse(lua_State *L, int arg, const char *name, const char *rule) {
  ks_arg_fail(L, arg, "%s must be %s, got %s", name, rule, ks_describe(L, arg));
}

lua_Integer ks_arg_integer(lua_State *L, int arg, const char *name, lua_Integer min,
                           lua_Integer max) {
  lua_Integer value;
  if (ks_to_integer(L, arg, &value) && value >= min && value <= max) return value;
  ks_arg_fail(L, arg, "%s must be an integer from %I to %I, got %s", name, min, max,
              ks_describe(L, arg));
}

double ks_arg_number(lua_State *L, int arg, const char *name) {
  if (lua_type(L, arg) != LUA_TNUMBER) ks_arg_refuse(L, arg, name, "a number");
  return lua_tonumber(L, arg);
}

const char *ks_arg_string(lua_State *L, int arg, const char *name, size_t *size) {
  if (lua_type(L, arg) != LUA_TSTRING) ks_arg_refuse(L, arg, name, "a string");
  return lua_tolstring(L, arg, size);
}

ks_type ks_arg_type(lua_State *L, int arg) {
  if (lua_type(L, arg) == LUA_TSTRING) {
    size_t size;
    const char *name = lua_tolstring(L, arg, &size);
    for (ks_type type = 0; type < KS_TYPE_COUNT; type++)
      if (size == strlen(name) && strcmp(name, ks_type_name(type)) == 0) return type;
  }
#define LISTED(NAME, name, ctype) " " #name
  ks_arg_refuse(L, arg, "type", "one of" KS_TYPES(LISTED));
}

void ks_arg_range(lua_State *L, int arg, int64_t limit, int64_t *first, int64_t *count) {
  // The count is held against what is left, so no sum is taken that could wrap.
  *first = ks_arg_integer(L, arg, "first", 0, limit);
  *count = ks_arg_integer(L, arg + 1, "count", 0, limit - *first);
}

void ks_push_metatable(lua_State *L, const char *name, const luaL_Reg *metamethods) {
  luaL_newmetatable(L, name);
  lua_pushstring(L, name);
  lua_setfield(L, -2, "__metatable");
  lua_pushvalue(L, -1);
  luaL_setfuncs(L, metamethods, 1);
}
