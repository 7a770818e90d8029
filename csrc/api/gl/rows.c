// Views on their way to a draw, for game.sim.draw and gpu/ground.lua.
#include "gl/rows.h"
#include "api/gl/module.h"
#include "api/memory.h"
#include "base/xxh.h"

// A view that has `end` elements, or a number, which is kept in `room`.
static ks_span arg_column(lua_State *L, int arg, int64_t end, double *room) {
  if (lua_type(L, arg) == LUA_TNUMBER) {
    *room = lua_tonumber(L, arg);
    return (ks_span){(unsigned char *)room, 0, end, KS_F64};
  }
  ks_span span = ks_arg_view(L, arg, "a column")->span;
  if (span.count < end) ks_arg_fail(L, arg, "a column is shorter than the rows");
  return span;
}

// writeRows(buffer, first, count, mask, column, ...) gives the two results of ks_gl_rows_write.
static int gl_write_rows(lua_State *L) {
  ks_gl_buffer *buffer = ks_arg_gpu_buffer(L, 1, "buffer");
  ks_gl_rows rows = {.first = ks_arg_integer(L, 2, "first", 0, INT32_MAX),
                     .count = ks_arg_integer(L, 3, "count", 1, 1 << 20),
                     .width = lua_gettop(L) - 4};
  if (rows.width < 1 || rows.width > KS_GL_MAX_COLUMNS) ks_raise(L, "too few or too many columns");
  double numbers[1 + KS_GL_MAX_COLUMNS];
  rows.mask = arg_column(L, 4, rows.first + rows.count, numbers);
  for (int k = 0; k < rows.width; k++)
    rows.columns[k] = arg_column(L, 5 + k, rows.first + rows.count, numbers + 1 + k);
  float greatest;
  int64_t kept = ks_gl_rows_write(&rows, buffer, &greatest);
  if (kept < 0) ks_raise(L, "not enough memory");
  lua_pushinteger(L, kept);
  lua_pushnumber(L, greatest);
  return 2;
}

// digest(view) gives a hash of the bytes that the view spans, to tell whether they have changed.
static int gl_digest(lua_State *L) {
  ks_span span = ks_arg_view(L, 1, "view")->span;
  lua_pushinteger(L, (lua_Integer)XXH3_64bits(span.data, (size_t)ks_span_extent(&span)));
  return 1;
}

void ks_open_gl_rows(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"writeRows", gl_write_rows}, {"digest", gl_digest}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
