// Effects and lists in plain Lua. In a kernel, csrc/vm/effects.h gives the same results.
#include "api/core.h"
#include "api/kernel.h"

// Checks (view, index, value), and leaves the element's value above them.
static ks_span arg_element(lua_State *L, const char *value) {
  ks_span span = ks_arg_writable_view(L, 1, "view")->span;
  lua_Integer index;
  if (!ks_to_integer(L, 2, &index)) ks_arg_refuse(L, 2, "index", "an integer");
  if (index < 0 || index >= span.count)
    ks_arg_fail(L, 2, "index %I is out of bounds: the view has %I elements, from 0", index,
                (lua_Integer)span.count);
  ks_arg_number(L, 3, value);
  lua_settop(L, 3);
  span.data = ks_span_at(&span, index);
  ks_push_element(L, span.data, span.type);
  return span;
}

static int store(lua_State *L, int index, ks_span element) {
  ks_store_element(L, index, element.data, element.type);
  return 0;
}

static int kernel_add(lua_State *L) {
  ks_span element = arg_element(L, "amount");
  lua_arith(L, LUA_OPADD);
  return store(L, 3, element);
}

static ks_span arg_one_value(lua_State *L) {
  ks_arg_no_more(L, 4, "make a call for each value");
  return arg_element(L, "value");
}

static int kernel_set(lua_State *L) { return store(L, 3, arg_one_value(L)); }

static int kernel_min(lua_State *L) {
  ks_span element = arg_one_value(L);
  return store(L, lua_compare(L, 3, 4, LUA_OPLT) ? 3 : 4, element);
}

static int kernel_max(lua_State *L) {
  ks_span element = arg_one_value(L);
  return store(L, lua_compare(L, 4, 3, LUA_OPLT) ? 3 : 4, element);
}

static int kernel_list(lua_State *L) {
  ks_type type = ks_arg_type(L, 1);
  int64_t capacity = ks_arg_integer(L, 2, "capacity", 0, KS_MAX_BYTES / ks_type_size(type));
  ks_view *list = ks_push_fresh_view(L, type, capacity);
  list->capacity = capacity;
  list->span.count = 0;
  return 1;
}

static int kernel_append(lua_State *L) {
  ks_view *list = ks_arg_list(L, 1);
  if (list->span.count == list->capacity)
    ks_raise(L, "the list is full: its capacity is %I", (lua_Integer)list->capacity);
  if (!ks_store_element(L, 2, ks_span_at(&list->span, list->span.count), list->span.type))
    ks_arg_refuse(L, 2, "value", "a number");
  list->span.count++;
  return 0;
}

void ks_add_kernel_effects(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"add", kernel_add},   {"set", kernel_set},       {"min", kernel_min}, {"max", kernel_max},
      {"list", kernel_list}, {"append", kernel_append}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
