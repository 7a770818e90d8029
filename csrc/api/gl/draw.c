// Draws and canvases, for game.sim.crowd, draw, window and gpu.canvas.
#include "gl/draw.h"
#include "api/gl/module.h"
#include "api/memory.h"
#include "gl/canvas.h"

#define CANVAS "game.sim.gl.canvas"

static GLint arg_size(lua_State *L, int arg, const char *name) {
  return (GLint)ks_arg_integer(L, arg, name, 0, INT32_MAX);
}

static GLuint opt_buffer(lua_State *L, int arg, const char *name) {
  return lua_isnoneornil(L, arg) ? 0 : ks_arg_gpu_buffer(L, arg, name)->object.id;
}

static ks_gl_attribute arg_attribute(lua_State *L, int arg) {
  static const char *const names[] = {"f32", "f16", "i16", "i8", "u8", NULL};
  static const GLenum types[] = {GL_FLOAT, GL_HALF_FLOAT, GL_SHORT, GL_BYTE, GL_UNSIGNED_BYTE};
  return (ks_gl_attribute){
      .buffer = ks_arg_gpu_buffer(L, arg, "an attribute's buffer")->object.id,
      .type = types[luaL_checkoption(L, arg + 1, NULL, names)],
      .count = (GLint)ks_arg_integer(L, arg + 2, "count", 1, 4),
      .offset = arg_size(L, arg + 3, "offset"),
      .stride = arg_size(L, arg + 4, "stride"),
      .instanced = lua_toboolean(L, arg + 5),
  };
}

// draw(program, pass, count, instances, indices, commands, offset, textures, ...) takes a
// ks_gl_draw. Each attribute follows the list of textures as buffer, type, count, offset, stride,
// instanced.
static int gl_draw(lua_State *L) {
  static const char *const passes[] = {"backdrop", "solid", "blended", "glaze", "overlay", NULL};
  ks_gl_draw draw = {
      .program = ks_arg_program(L, 1),
      .pass = (ks_gl_pass)luaL_checkoption(L, 2, NULL, passes),
      .count = arg_size(L, 3, "count"),
      .instances = arg_size(L, 4, "instances"),
      .indices = opt_buffer(L, 5, "indices"),
      .commands = opt_buffer(L, 6, "commands"),
      .offset = arg_size(L, 7, "offset"),
  };
  luaL_checktype(L, 8, LUA_TTABLE);
  while (lua_rawgeti(L, 8, draw.texture_count + 1) != LUA_TNIL) {
    if (draw.texture_count == KS_GL_MAX_TEXTURES) ks_raise(L, "too many textures");
    draw.textures[draw.texture_count++] = ks_arg_texture(L, lua_gettop(L));
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  for (int arg = 9; arg <= lua_gettop(L); arg += 6) {
    if (draw.attribute_count == KS_GL_MAX_ATTRIBUTES) ks_raise(L, "too many attributes");
    draw.attributes[draw.attribute_count++] = arg_attribute(L, arg);
  }
  ks_gl_draw_run(&draw);
  return 0;
}

// viewport() gives its width and height, or nothing if the bound framebuffer cannot be drawn into.
static int gl_viewport(lua_State *L) {
  ks_need_context(L);
  if (glCheckFramebufferStatus(GL_DRAW_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) return 0;
  GLint viewport[4] = {0};
  glGetIntegerv(GL_VIEWPORT, viewport);
  lua_pushinteger(L, viewport[2]);
  lua_pushinteger(L, viewport[3]);
  return 2;
}

static ks_gl_canvas *any_canvas(lua_State *L) { return luaL_checkudata(L, 1, CANVAS); }

static ks_gl_canvas *self(lua_State *L) {
  ks_gl_canvas *canvas = any_canvas(L);
  ks_need_object(L, 1, "the canvas", &canvas->framebuffer);
  return canvas;
}

// begin(red, green, blue, alpha) gives the values that make gl.retarget undo it.
static int canvas_begin(lua_State *L) {
  float color[4];
  for (int k = 0; k < 4; k++) color[k] = (float)ks_arg_number(L, 2 + k, "color");
  ks_gl_target before = ks_gl_canvas_begin(self(L), color);
  lua_pushinteger(L, before.framebuffer);
  for (int k = 0; k < 4; k++) lua_pushnumber(L, before.viewport[k]);
  lua_pushboolean(L, before.scissor);
  return 6;
}

static int gl_retarget(lua_State *L) {
  ks_gl_target target = {.framebuffer = arg_size(L, 1, "framebuffer"),
                         .scissor = lua_toboolean(L, 6)};
  for (int k = 0; k < 4; k++) target.viewport[k] = (float)ks_arg_number(L, 2 + k, "viewport");
  ks_need_context(L);
  ks_gl_target_set(target);
  return 0;
}

static unsigned char *push_pixels(lua_State *L) {
  const ks_gl_canvas *canvas = any_canvas(L);
  unsigned char *rgba =
      ks_buffer_data(ks_push_buffer(L, INT64_C(4) * canvas->width * canvas->height));
  ks_gl_canvas_read(self(L), rgba);
  return rgba;
}

static int canvas_pixels(lua_State *L) {
  push_pixels(L);
  return 1;
}

// save(path) gives true, or nil and a message.
static int canvas_save(lua_State *L) {
  const char *path = ks_arg_string(L, 2, "path", NULL);
  const ks_gl_canvas *canvas = any_canvas(L);
  bool saved = ks_gl_write_png(path, push_pixels(L), canvas->width, canvas->height);
  return luaL_fileresult(L, saved, path);
}

static int canvas_show(lua_State *L) {
  ks_gl_canvas_show(self(L));
  return 0;
}

static int canvas_valid(lua_State *L) {
  lua_pushboolean(L, ks_gl_object_exists(&any_canvas(L)->framebuffer));
  return 1;
}

static int canvas_close(lua_State *L) {
  ks_gl_canvas_close(any_canvas(L));
  return 0;
}

// newCanvas(width, height, samples)
static int gl_new_canvas(lua_State *L) {
  ks_gl_canvas shape = {.width = (int)ks_arg_integer(L, 1, "width", 1, KS_GL_MAX_SIDE),
                        .height = (int)ks_arg_integer(L, 2, "height", 1, KS_GL_MAX_SIDE),
                        .samples = (int)ks_arg_integer(L, 3, "samples", 1, 4)};
  ks_charge_collector(L, INT64_C(8) * shape.width * shape.height * shape.samples);
  ks_gl_canvas *canvas = lua_newuserdatauv(L, sizeof *canvas, 0);
  *canvas = shape;
  luaL_setmetatable(L, CANVAS);
  ks_need_context(L);
  ks_error error;
  if (!ks_gl_canvas_create(canvas, &error)) ks_raise(L, "%s", error.text);
  return 1;
}

void ks_open_gl_draw(lua_State *L) {
  static const luaL_Reg methods[] = {{"begin", canvas_begin}, {"pixels", canvas_pixels},
                                     {"save", canvas_save},   {"show", canvas_show},
                                     {"valid", canvas_valid}, {NULL, NULL}};
  static const luaL_Reg functions[] = {{"draw", gl_draw},
                                       {"viewport", gl_viewport},
                                       {"retarget", gl_retarget},
                                       {"newCanvas", gl_new_canvas},
                                       {NULL, NULL}};
  ks_define_gl_type(L, CANVAS, methods, canvas_close, NULL);
  luaL_setfuncs(L, functions, 0);
}
