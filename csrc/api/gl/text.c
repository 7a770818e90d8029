// Fonts, for lua/game/sim/draw/font.lua, which keeps their glyphs and lays text out.
#include "gl/text.h"
#include "api/gl/module.h"
#include "api/memory.h"

#define FONT "game.sim.gl.font"

static const ks_gl_font *self(lua_State *L) { return luaL_checkudata(L, 1, FONT); }

static float arg_size(lua_State *L) { return (float)ks_arg_integer(L, 3, "size", 1, 1024); }

static ks_gl_glyph arg_glyph(lua_State *L) {
  return ks_gl_font_glyph(self(L), (int)ks_arg_integer(L, 2, "code", 0, 0x10ffff), arg_size(L));
}

// glyph(code, size) gives the fields of a ks_gl_glyph.
static int font_glyph(lua_State *L) {
  ks_gl_glyph glyph = arg_glyph(L);
  const int fields[] = {glyph.index, glyph.left, glyph.top, glyph.width, glyph.height};
  for (int k = 0; k < 5; k++) lua_pushinteger(L, fields[k]);
  lua_pushnumber(L, glyph.advance);
  return 6;
}

// shade(code, size, sheet, pitch, x, y) writes the glyph into a buffer, if it fits there.
static int font_shade(lua_State *L) {
  ks_gl_glyph glyph = arg_glyph(L);
  ks_buffer *sheet = ks_arg_buffer(L, 4, "sheet");
  int64_t pitch = ks_arg_integer(L, 5, "pitch", 1, INT16_MAX);
  int64_t x = ks_arg_integer(L, 6, "x", 0, pitch - glyph.width);
  int64_t y = ks_arg_integer(L, 7, "y", 0, sheet->size / pitch - glyph.height);
  ks_gl_font_shade(self(L), glyph, arg_size(L), ks_buffer_data(sheet) + y * pitch + x, (int)pitch);
  return 0;
}

// kerning(first, second) takes what `glyph` gave as their indices.
static int font_kerning(lua_State *L) {
  lua_pushnumber(L, ks_gl_font_kerning(self(L), (int)ks_arg_integer(L, 2, "first", 0, INT32_MAX),
                                       (int)ks_arg_integer(L, 3, "second", 0, INT32_MAX)));
  return 1;
}

// newFont([bytes]) gives a font, its ascent and its descent, or nil and what is wrong with it.
static int gl_new_font(lua_State *L) {
  size_t size;
  lua_settop(L, 1);
  const char *bytes =
      lua_isnil(L, 1) ? ks_gl_font_builtin(&size) : ks_arg_string(L, 1, "bytes", &size);
  ks_gl_font *font = lua_newuserdatauv(L, sizeof *font, 1);
  ks_error error;
  if (!ks_gl_font_open(font, bytes, size, &error)) {
    luaL_pushfail(L);
    lua_pushstring(L, error.text);
    return 2;
  }
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1);
  luaL_setmetatable(L, FONT);
  lua_pushnumber(L, font->ascent);
  lua_pushnumber(L, font->descent);
  return 3;
}

void ks_open_gl_text(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"glyph", font_glyph}, {"shade", font_shade}, {"kerning", font_kerning}, {NULL, NULL}};
  ks_push_metatable(L, FONT, methods);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
  lua_pushcfunction(L, gl_new_font);
  lua_setfield(L, -2, "newFont");
}
