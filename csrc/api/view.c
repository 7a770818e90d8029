// game.sim.view: typed, strided windows. api/memory.h says what a view is.
#include "api/core.h"
#include "api/memory.h"

static inline ks_view *self(lua_State *L) {
  ks_view *view = ks_is_self(L, 1);
  if (!view) ks_arg_refuse(L, 1, "v", "a view");
  if (!ks_view_refresh(view)) ks_raise(L, "this view is stale: %s", ks_view_why_stale(view));
  return view;
}

_Noreturn void ks_refuse_index(lua_State *L, int64_t count) {
  lua_Integer index;
  if (!ks_to_integer(L, 2, &index))
    ks_raise(L, "view index must be an integer, got %s%s", ks_describe(L, 2),
             lua_type(L, 2) == LUA_TSTRING ? "; a view has no methods but a list's clear: write "
                                             "view.fill(v, x) or kernel.append(list, x)"
                                           : "");
  // A C function that indexes a view takes it for a sequence. The mistake is in that one's caller.
  lua_Debug caller;
  bool by_library =
      lua_getstack(L, 1, &caller) && lua_getinfo(L, "S", &caller) && strcmp(caller.what, "C") == 0;
  luaL_where(L, by_library ? 2 : 1);
  lua_pushfstring(L, "view index %I is out of bounds: the view has %I elements, from 0%s", index,
                  (lua_Integer)count,
                  by_library ? "; ipairs and table.* count from 1: use pairs" : "");
  lua_concat(L, 2);
  lua_error(L);
  __builtin_unreachable();
}

static inline unsigned char *element(lua_State *L, const ks_view *view) {
  return ks_span_at(&view->span, ks_arg_index(L, view->span.count));
}

static int list_clear(lua_State *L) {
  ks_arg_list(L, 1)->span.count = 0;
  return 0;
}

static int view_index(lua_State *L) {
  ks_view *view = self(L);
  if (view->capacity >= 0 && lua_type(L, 2) == LUA_TSTRING &&
      strcmp(lua_tostring(L, 2), "clear") == 0)
    lua_pushcfunction(L, list_clear);
  else
    ks_push_element(L, element(L, view), view->span.type);
  return 1;
}

static int view_newindex(lua_State *L) {
  ks_view *view = self(L);
  if (view->readonly) ks_raise(L, "this view is read-only");
  if (!ks_store_element(L, 3, element(L, view), view->span.type))
    ks_raise(L, "a view's value must be a number, got %s", ks_describe(L, 3));
  return 0;
}

static int view_len(lua_State *L) {
  lua_pushinteger(L, self(L)->span.count);
  return 1;
}

static int view_next(lua_State *L) {
  const ks_span *span = &ks_arg_view(L, 1, "v")->span;
  lua_Integer index = ks_arg_integer(L, 2, "index", -1, KS_MAX_BYTES) + 1;
  if (index >= span->count) return 0;
  lua_pushinteger(L, index);
  ks_push_element(L, ks_span_at(span, index), span->type);
  return 2;
}

static int view_pairs(lua_State *L) {
  lua_pushcfunction(L, view_next);
  lua_pushvalue(L, 1);
  lua_pushinteger(L, -1);
  return 3;
}

static int view_tostring(lua_State *L) {
  ks_view *view = luaL_checkudata(L, 1, KS_VIEW);
  if (ks_view_refresh(view))
    lua_pushfstring(L, "%s of %I %s: %p", view->capacity < 0 ? "view" : "list",
                    (lua_Integer)view->span.count, ks_type_name(view->span.type), (void *)view);
  else
    lua_pushfstring(L, "stale view: %p", (void *)view);
  return 1;
}

// An element's bytes, in the low end of a word.
static uint64_t arg_bits(lua_State *L, int arg, ks_type type) {
  uint64_t bits = 0;
  if (!ks_store_element(L, arg, &bits, type)) ks_arg_refuse(L, arg, "value", "a number");
  return bits;
}

static void fill(ks_span span, uint64_t bits) {
  int size = ks_type_size(span.type);
  if (bits == 0 && span.stride == size && span.count > 0)
    memset(span.data, 0, (size_t)ks_span_extent(&span));
  else
    for (int64_t k = 0; k < span.count; k++) ks_store_bits(ks_span_at(&span, k), size, bits);
}

static int view_new(lua_State *L) {
  ks_type type = ks_arg_type(L, 1);
  int64_t count = ks_arg_integer(L, 2, "count", 0, KS_MAX_BYTES / ks_type_size(type));
  uint64_t bits = lua_isnoneornil(L, 3) ? 0 : arg_bits(L, 3, type);
  const ks_view *view = ks_push_fresh_view(L, type, count);
  if (bits) fill(view->span, bits);
  return 1;
}

static int view_of(lua_State *L) {
  ks_buffer *buffer = ks_arg_buffer(L, 1, "b");
  ks_span span = {.type = ks_arg_type(L, 2)};
  // Each is at most 2^30, so the end is below 2^61.
  int64_t offset = ks_arg_integer(L, 3, "offset", 0, KS_MAX_BYTES);
  span.stride = ks_arg_integer(L, 4, "stride", ks_type_size(span.type), KS_MAX_BYTES);
  span.count = ks_arg_integer(L, 5, "count", 0, KS_MAX_BYTES);
  lua_Integer end = offset + ks_span_extent(&span);
  if (end > buffer->size)
    ks_raise(L, "buffer access out of bounds: offset, stride and count end at byte %I of %I", end,
             (lua_Integer)buffer->size);
  span.data = ks_buffer_data(buffer) + offset;
  ks_push_view(L, 1, span);
  return 1;
}

// Drops the elements before the index at `arg`, if one is given.
static void arg_first(lua_State *L, int arg, const char *name, ks_span *span) {
  if (lua_isnoneornil(L, arg)) return;
  int64_t first = ks_arg_integer(L, arg, name, 0, span->count);
  span->count -= first;
  if (span->count > 0) span->data = ks_span_at(span, first);
}

static int view_fill(lua_State *L) {
  ks_span span = ks_arg_writable_view(L, 1, "v")->span;
  uint64_t bits = arg_bits(L, 2, span.type);
  arg_first(L, 3, "first", &span);
  if (!lua_isnoneornil(L, 4)) span.count = ks_arg_integer(L, 4, "count", 0, span.count);
  fill(span, bits);
  return 0;
}

// Element by element, as `to[k] = from[k]` would. The two do not overlap.
static void convert(ks_span to, ks_span from) {
  if (!ks_type_is_float(from.type) && from.type == to.type) {
    ks_span_copy_bits(to, from);
  } else if (!ks_type_is_float(from.type)) {
    for (int64_t k = 0; k < to.count; k++)
      ks_store_integer(ks_span_at(&to, k), to.type,
                       ks_load_integer(ks_span_at(&from, k), from.type));
  } else if (from.type == KS_F32 && to.type == KS_F32) {
    for (int64_t k = 0; k < to.count; k++)
      ks_store_number(ks_span_at(&to, k), KS_F32, ks_load_number(ks_span_at(&from, k), KS_F32));
  } else {
    for (int64_t k = 0; k < to.count; k++)
      ks_store_number(ks_span_at(&to, k), to.type, ks_load_number(ks_span_at(&from, k), from.type));
  }
}

static bool overlap(const ks_span *a, const ks_span *b) {
  uintptr_t from_a = (uintptr_t)a->data, from_b = (uintptr_t)b->data;
  return from_a < from_b + (uintptr_t)ks_span_extent(b) &&
         from_b < from_a + (uintptr_t)ks_span_extent(a);
}

// What view.copy's arguments name: as many elements on both sides.
static void arg_copy(lua_State *L, ks_span *to, ks_span *from) {
  *to = ks_arg_writable_view(L, 1, "to")->span;
  *from = ks_arg_view(L, 2, "from")->span;
  if (lua_isnil(L, 3) && lua_isnil(L, 4) && lua_isnil(L, 5) && to->count != from->count)
    ks_arg_fail(L, 2, "from must have the %I elements of to, but has %I: give a range to copy part",
                (lua_Integer)to->count, (lua_Integer)from->count);
  arg_first(L, 3, "toFirst", to);
  arg_first(L, 4, "fromFirst", from);
  if (!lua_isnil(L, 5)) from->count = ks_arg_integer(L, 5, "count", 0, from->count);
  if (from->count > to->count)
    ks_arg_fail(L, 1, "to has room for %I elements from toFirst, and the count is %I",
                (lua_Integer)to->count, (lua_Integer)from->count);
  to->count = from->count;
}

static int view_copy(lua_State *L) {
  lua_settop(L, 5);
  for (ks_span to, from, aside = {0};;) {
    arg_copy(L, &to, &from);
    if (!overlap(&to, &from)) {
      convert(to, from);
      return 0;
    }
    if (aside.count == from.count) {
      convert(aside, from);
      convert(to, aside);
      return 0;
    }
    // Allocating can run a finaliser that changes either view, so look at both again.
    lua_settop(L, 5);
    aside = ks_push_fresh_view(L, from.type, from.count)->span;
  }
}

void ks_open_view(lua_State *L) {
  static const luaL_Reg metamethods[] = {
      {"__index", view_index}, {"__newindex", view_newindex}, {"__len", view_len},
      {"__pairs", view_pairs}, {"__tostring", view_tostring}, {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"new", view_new}, {"of", view_of}, {"fill", view_fill}, {"copy", view_copy}, {NULL, NULL}};
  ks_push_metatable(L, KS_VIEW, metamethods);
  lua_pop(L, 1);
  luaL_newlib(L, functions);
}
