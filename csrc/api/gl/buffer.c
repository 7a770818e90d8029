// A GPU buffer as Lua holds it. lua/game/sim/gpu.lua keeps them by name.
#include "api/gl/module.h"
#include "api/memory.h"

#define GPU_BUFFER "game.sim.gpu.buffer"

static ks_gl_buffer *arg_any_buffer(lua_State *L, int arg, const char *name) {
  ks_gl_buffer *buffer = luaL_testudata(L, arg, GPU_BUFFER);
  if (!buffer) ks_arg_refuse(L, arg, name, "a GPU buffer");
  return buffer;
}

ks_gl_buffer *ks_arg_gpu_buffer(lua_State *L, int arg, const char *name) {
  ks_gl_buffer *buffer = arg_any_buffer(L, arg, name);
  ks_need_object(L, arg, name, &buffer->object);
  return buffer;
}

static ks_gl_buffer *self(lua_State *L) { return ks_arg_gpu_buffer(L, 1, "the GPU buffer"); }

// A buffer, a view or, if it is only to be read, a string.
static ks_span arg_memory(lua_State *L, int arg, const char *name, bool written) {
  ks_buffer *buffer = ks_buffer_test(L, arg);
  if (buffer) return (ks_span){ks_buffer_data(buffer), 1, buffer->size, KS_U8};
  if (!written && lua_type(L, arg) == LUA_TSTRING)
    return (ks_span){(unsigned char *)lua_tostring(L, arg), 1, (int64_t)lua_rawlen(L, arg), KS_U8};
  if (!luaL_testudata(L, arg, KS_VIEW))
    ks_arg_refuse(L, arg, name, written ? "a buffer or a view" : "a buffer, a view or a string");
  return (written ? ks_arg_writable_view(L, arg, name) : ks_arg_view(L, arg, name))->span;
}

ks_span ks_arg_bytes(lua_State *L, int arg, const char *name) {
  return arg_memory(L, arg, name, false);
}

// Argument 3, from which the span's elements must fit in the buffer.
static int64_t arg_offset(lua_State *L, const ks_gl_buffer *buffer, const char *name,
                          ks_span span) {
  int64_t offset = lua_isnoneornil(L, 3) ? 0 : ks_arg_integer(L, 3, "offset", 0, buffer->size);
  int64_t size = span.count * ks_type_size(span.type);
  if (size > buffer->size - offset)
    ks_arg_fail(L, 2, "%s has %I bytes, and the GPU buffer has %I from offset %I", name,
                (lua_Integer)size, (lua_Integer)(buffer->size - offset), (lua_Integer)offset);
  return offset;
}

static int buffer_upload(lua_State *L) {
  ks_gl_buffer *buffer = self(L);
  ks_span from = ks_arg_bytes(L, 2, "from");
  ks_error error;
  if (!ks_gl_buffer_write(buffer, arg_offset(L, buffer, "from", from), from, &error))
    ks_raise(L, "%s", error.text);
  return 0;
}

static int buffer_download(lua_State *L) {
  lua_settop(L, 3);
  if (lua_isnil(L, 2)) {
    int64_t size = self(L)->size;
    ks_push_buffer(L, size - (lua_isnil(L, 3) ? 0 : ks_arg_integer(L, 3, "offset", 0, size)));
    lua_replace(L, 2);
  }
  ks_gl_buffer *buffer = self(L);
  ks_span to = arg_memory(L, 2, "to", true);
  ks_error error;
  if (!ks_gl_buffer_read(buffer, arg_offset(L, buffer, "to", to), to, &error))
    ks_raise(L, "%s", error.text);
  lua_settop(L, 2);
  return 1;
}

static int buffer_clear(lua_State *L) {
  ks_gl_buffer_clear(self(L));
  return 0;
}

// The one call that changes a binding, because that is what it is for.
static int buffer_bind(lua_State *L) {
  GLuint id = self(L)->object.id;
  GLint last = ks_gl_integer(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS) - 1;
  lua_Integer binding = lua_isnoneornil(L, 2) ? 0 : ks_arg_integer(L, 2, "binding", 0, last);
  GLuint general = (GLuint)ks_gl_integer(GL_SHADER_STORAGE_BUFFER_BINDING);
  glBindBufferBase(GL_SHADER_STORAGE_BUFFER, (GLuint)binding, id);
  glBindBuffer(GL_SHADER_STORAGE_BUFFER, general);
  return 0;
}

static int buffer_valid(lua_State *L) {
  lua_pushboolean(L, ks_gl_object_exists(&arg_any_buffer(L, 1, "the GPU buffer")->object));
  return 1;
}

static int buffer_close(lua_State *L) {
  ks_gl_object_close(&arg_any_buffer(L, 1, "the GPU buffer")->object);
  return 0;
}

// Its upvalue is the table of methods.
static int buffer_index(lua_State *L) {
  const ks_gl_buffer *buffer = arg_any_buffer(L, 1, "the GPU buffer");
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL || lua_type(L, 2) != LUA_TSTRING) return 1;
  const char *key = lua_tostring(L, 2);
  if (strcmp(key, "id") == 0) lua_pushinteger(L, buffer->object.id);
  if (strcmp(key, "size") == 0) lua_pushinteger(L, buffer->size);
  if (strcmp(key, "stride") == 0 && buffer->stride) lua_pushinteger(L, buffer->stride);
  return 1;
}

// newBuffer(size [, stride])
static int gl_new_buffer(lua_State *L) {
  int64_t size = ks_arg_integer(L, 1, "size", 1, KS_MAX_BYTES);
  int64_t stride = lua_isnoneornil(L, 2) ? 0 : ks_arg_integer(L, 2, "stride", 1, size);
  ks_charge_collector(L, size);
  ks_gl_buffer *buffer = lua_newuserdatauv(L, sizeof *buffer, 0);
  *buffer = (ks_gl_buffer){.size = size, .stride = stride};
  luaL_setmetatable(L, GPU_BUFFER);
  ks_need_context(L);
  ks_error error;
  if (!ks_gl_buffer_create(buffer, &error)) ks_raise(L, "%s", error.text);
  return 1;
}

static int gl_is_buffer(lua_State *L) {
  lua_pushboolean(L, luaL_testudata(L, 1, GPU_BUFFER) != NULL);
  return 1;
}

// viewType(value) gives the type of a view's elements, or nothing for any other value.
static int gl_view_type(lua_State *L) {
  const ks_view *view = luaL_testudata(L, 1, KS_VIEW);
  if (view) lua_pushstring(L, ks_type_name(view->span.type));
  return view != NULL;
}

void ks_open_gl_buffer(lua_State *L) {
  static const luaL_Reg methods[] = {{"upload", buffer_upload}, {"download", buffer_download},
                                     {"clear", buffer_clear},   {"bind", buffer_bind},
                                     {"valid", buffer_valid},   {NULL, NULL}};
  static const luaL_Reg functions[] = {{"newBuffer", gl_new_buffer},
                                       {"isBuffer", gl_is_buffer},
                                       {"viewType", gl_view_type},
                                       {NULL, NULL}};
  ks_define_gl_type(L, GPU_BUFFER, methods, buffer_close, buffer_index);
  luaL_setfuncs(L, functions, 0);
}
