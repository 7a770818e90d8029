// Textures, and the images that fill them, for game.sim.draw and game.sim.crowd.
#include "gl/texture.h"
#include "api/gl/module.h"
#include "api/memory.h"
#include "gl/image.h"

#define TEXTURE "game.sim.gl.texture"

static ks_gl_texture *any_texture(lua_State *L, int arg) {
  return luaL_checkudata(L, arg, TEXTURE);
}

GLuint ks_arg_texture(lua_State *L, int arg) {
  ks_need_object(L, arg, "the texture", &any_texture(L, arg)->object);
  return any_texture(L, arg)->object.id;
}

// upload(texels) takes all of them, as a string, a buffer or a view with no gaps.
static int texture_upload(lua_State *L) {
  ks_arg_texture(L, 1);
  ks_span from = ks_arg_bytes(L, 2, "texels");
  size_t size = ks_gl_texture_bytes(any_texture(L, 1));
  if (from.stride != ks_type_size(from.type) || (size_t)ks_span_extent(&from) != size)
    ks_arg_fail(L, 2, "texels must be %I bytes with no gaps", (lua_Integer)size);
  ks_gl_texture_write(any_texture(L, 1), from.data);
  return 0;
}

static int texture_valid(lua_State *L) {
  lua_pushboolean(L, ks_gl_object_exists(&any_texture(L, 1)->object));
  return 1;
}

static int texture_close(lua_State *L) {
  ks_gl_object_close(&any_texture(L, 1)->object);
  return 0;
}

// newTexture(format, width, height [, sampling])
static int gl_new_texture(lua_State *L) {
#define NAME(name, ...) name,
  static const char *const formats[] = {KS_GL_FORMATS(NAME) NULL};
  static const char *const samplings[] = {"data", "clamp", "repeat", NULL};
  ks_gl_texture shape = {.format = luaL_checkoption(L, 1, NULL, formats),
                         .width = (int)ks_arg_integer(L, 2, "width", 1, KS_GL_MAX_TEXTURE_SIDE),
                         .height = (int)ks_arg_integer(L, 3, "height", 1, KS_GL_MAX_TEXTURE_SIDE),
                         .sampling = (ks_gl_sampling)luaL_checkoption(L, 4, "data", samplings)};
  ks_charge_collector(L, (int64_t)ks_gl_texture_bytes(&shape));
  ks_gl_texture *texture = lua_newuserdatauv(L, sizeof *texture, 0);
  *texture = shape;
  luaL_setmetatable(L, TEXTURE);
  ks_need_context(L);
  ks_error error;
  if (!ks_gl_texture_create(texture, &error)) ks_raise(L, "%s", error.text);
  return 1;
}

// decodeImage(bytes [, premultiply]) gives a buffer, the width and the height, or nil and what is
// wrong with the file.
static int gl_decode_image(lua_State *L) {
  size_t size;
  const char *file = ks_arg_string(L, 1, "bytes", &size);
  bool premultiply = lua_toboolean(L, 2);
  int width, height;
  ks_error error;
  if (ks_gl_image_measure(file, size, &width, &height, &error)) {
    unsigned char *rgba = ks_buffer_data(ks_push_buffer(L, INT64_C(4) * width * height));
    lua_pushinteger(L, width);
    lua_pushinteger(L, height);
    if (ks_gl_image_decode(file, size, premultiply, rgba, (size_t)width * (size_t)height, &error))
      return 3;
  }
  luaL_pushfail(L);
  lua_pushstring(L, error.text);
  return 2;
}

void ks_open_gl_texture(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"upload", texture_upload}, {"valid", texture_valid}, {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"newTexture", gl_new_texture}, {"decodeImage", gl_decode_image}, {NULL, NULL}};
  ks_define_gl_type(L, TEXTURE, methods, texture_close, NULL);
  luaL_setfuncs(L, functions, 0);
}
