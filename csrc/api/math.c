// game.sim.math and game.sim.clock.

#include "api/core.h"
#include "base/maths.h"

#define UNARY(name)                                                                                \
  static int math_##name(lua_State *L) {                                                           \
    lua_pushnumber(L, ks_maths_##name(ks_arg_number(L, 1, "x")));                                  \
    return 1;                                                                                      \
  }
UNARY(sin)
UNARY(cos)
UNARY(tan)
UNARY(asin)
UNARY(acos)
UNARY(exp)

static int math_atan(lua_State *L) {
  double y = ks_arg_number(L, 1, "y");
  lua_pushnumber(L, ks_maths_atan2(y, lua_isnoneornil(L, 2) ? 1 : ks_arg_number(L, 2, "x")));
  return 1;
}

static double logarithm(double x, double base) {
  if (base == 2) return ks_maths_log2(x);
  if (base == 10) return ks_maths_log10(x);
  return ks_maths_log_base(x, base);
}

static int math_log(lua_State *L) {
  double x = ks_arg_number(L, 1, "x");
  bool natural = lua_isnoneornil(L, 2);
  lua_pushnumber(L, natural ? ks_maths_log(x) : logarithm(x, ks_arg_number(L, 2, "base")));
  return 1;
}

static int math_pow(lua_State *L) {
  double x = ks_arg_number(L, 1, "x");
  lua_pushnumber(L, ks_maths_pow(x, ks_arg_number(L, 2, "y")));
  return 1;
}

static uint64_t arg_key(lua_State *L, int arg, const char *name) {
  if (lua_isinteger(L, arg)) return (uint64_t)lua_tointeger(L, arg);
  return arg > 1 && lua_isnoneornil(L, arg) ? 0 : ks_maths_key(ks_arg_number(L, arg, name));
}

static int math_random(lua_State *L) {
  uint64_t seed = arg_key(L, 1, "seed"), a = arg_key(L, 2, "a"), b = arg_key(L, 3, "b");
  uint64_t h = ks_maths_hash(seed, a, b);
  if (!lua_isnoneornil(L, 4)) h = ks_maths_mix(h, arg_key(L, 4, "c"));
  lua_pushnumber(L, ks_maths_fraction(h));
  return 1;
}

void ks_open_math(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"sin", math_sin},   {"cos", math_cos},       {"tan", math_tan}, {"asin", math_asin},
      {"acos", math_acos}, {"atan", math_atan},     {"exp", math_exp}, {"log", math_log},
      {"pow", math_pow},   {"random", math_random}, {NULL, NULL}};
  luaL_newlib(L, functions);
}

static int clock_now(lua_State *L) {
  lua_pushnumber(L, ks_system_seconds());
  return 1;
}

void ks_open_clock(lua_State *L) {
  static const luaL_Reg functions[] = {{"now", clock_now}, {NULL, NULL}};
  luaL_newlib(L, functions);
}
