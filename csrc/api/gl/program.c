// Shader programs as Lua holds them. lua/game/sim/gpu/program.lua adds the prelude, and checks a
// script's inputs against what is reported here.
#include "gl/program.h"
#include "api/gl/module.h"

#define PROGRAM "game.sim.gl.program"

GLuint ks_arg_program(lua_State *L, int arg) {
  const ks_gl_object *program = luaL_checkudata(L, arg, PROGRAM);
  ks_need_object(L, arg, "the program", program);
  return program->id;
}

static void set_integer(lua_State *L, const char *key, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, key);
}

// resource(kind, index), from index 0, gives the fields of a ks_gl_resource and of its type's
// ks_gl_shape, or nothing past the last.
static int program_resource(lua_State *L) {
  static const char *const names[] = {"uniform", "block", "variable", NULL};
  static const GLenum kinds[] = {GL_UNIFORM, GL_SHADER_STORAGE_BLOCK, GL_BUFFER_VARIABLE};
  GLenum kind = kinds[luaL_checkoption(L, 2, NULL, names)];
  GLint index = (GLint)ks_arg_integer(L, 3, "index", 0, INT32_MAX);
  ks_gl_resource resource;
  if (!ks_gl_program_resource(ks_arg_program(L, 1), kind, index, &resource)) return 0;
  ks_gl_shape shape = ks_gl_shape_of((GLenum)resource.type);
  lua_newtable(L);
  lua_pushstring(L, resource.name);
  lua_setfield(L, -2, "name");
  lua_pushlstring(L, &shape.scalar, shape.scalar != 0);
  lua_setfield(L, -2, "scalar");
  set_integer(L, "width", (lua_Integer)shape.rows * shape.columns);
  set_integer(L, "columns", shape.columns);
  set_integer(L, "type", resource.type);
  set_integer(L, "length", resource.length);
  set_integer(L, "location", resource.location);
  set_integer(L, "size", resource.size);
  set_integer(L, "block", resource.block);
  set_integer(L, "offset", resource.offset);
  set_integer(L, "stride", resource.stride);
  set_integer(L, "matrixStride", resource.matrix_stride);
  set_integer(L, "topLength", resource.top_length);
  set_integer(L, "topStride", resource.top_stride);
  return 1;
}

// groupSize() gives a compute program's local size: x, y and z.
static int program_group_size(lua_State *L) {
  GLint size[3] = {1, 1, 1};
  glGetProgramiv(ks_arg_program(L, 1), GL_COMPUTE_WORK_GROUP_SIZE, size);
  for (int axis = 0; axis < 3; axis++) lua_pushinteger(L, size[axis]);
  return 3;
}

// set(location, type, scalars) takes a list of numbers that the type can hold.
static int program_set(lua_State *L) {
  GLint location = (GLint)ks_arg_integer(L, 2, "location", 0, INT32_MAX);
  ks_gl_shape shape = ks_gl_shape_of((GLenum)ks_arg_integer(L, 3, "type", 0, INT32_MAX));
  if (!shape.scalar) ks_arg_refuse(L, 3, "type", "the type of a uniform");
  luaL_checktype(L, 4, LUA_TTABLE);
  int count = (int)(lua_rawlen(L, 4) & 0xffffff);
  luaL_Buffer room;
  char *bytes = luaL_buffinitsize(L, &room, 4 * (size_t)count);
  for (int k = 0; k < count; k++) {
    lua_rawgeti(L, 4, k + 1);
    ks_store_number(bytes + 4 * (size_t)k, shape.scalar == 'f' ? KS_F32 : KS_U32,
                    lua_tonumber(L, -1));
    lua_pop(L, 1);
  }
  ks_gl_program_set(ks_arg_program(L, 1), location, shape, count / (shape.rows * shape.columns),
                    bytes);
  return 0;
}

// dispatch(x, y, z, buffer, offset, size, ...) takes work groups, then a range for each block.
static int program_dispatch(lua_State *L) {
  GLuint program = ks_arg_program(L, 1), groups[3];
  for (int axis = 0; axis < 3; axis++)
    groups[axis] = (GLuint)ks_arg_integer(L, 2 + axis, "groups", 0, UINT16_MAX);
  ks_gl_range ranges[KS_GL_MAX_BLOCKS];
  int count = 0;
  for (int arg = 5; arg <= lua_gettop(L); arg += 3) {
    if (count == KS_GL_MAX_BLOCKS) ks_raise(L, "a program has at most %d blocks", count);
    const ks_gl_buffer *buffer = ks_arg_gpu_buffer(L, arg, "a block's buffer");
    int64_t offset = ks_arg_integer(L, arg + 1, "offset", 0, buffer->size - 1);
    int64_t size = ks_arg_integer(L, arg + 2, "size", 1, buffer->size - offset);
    ranges[count++] = (ks_gl_range){buffer->object.id, offset, size};
  }
  ks_gl_program_dispatch(program, groups, ranges, count);
  return 0;
}

static int program_valid(lua_State *L) {
  lua_pushboolean(L, ks_gl_object_exists(luaL_checkudata(L, 1, PROGRAM)));
  return 1;
}

static int program_close(lua_State *L) {
  ks_gl_object_close(luaL_checkudata(L, 1, PROGRAM));
  return 0;
}

// newProgram(compute) or newProgram(vertex, fragment) gives a program, or nil and the driver's log.
static int gl_new_program(lua_State *L) {
  int count = lua_isnoneornil(L, 2) ? 1 : 2;
  const char *sources[2];
  for (int k = 0; k < count; k++) sources[k] = ks_arg_string(L, 1 + k, "source", NULL);
  ks_charge_collector(L, INT64_C(64) * 1024); // roughly what a driver keeps for one
  ks_gl_object *program = lua_newuserdatauv(L, sizeof *program, 0);
  *program = (ks_gl_object){0};
  luaL_setmetatable(L, PROGRAM);
  ks_need_context(L);
  ks_gl_log log;
  if (ks_gl_program_create(program, sources, count, &log)) return 1;
  luaL_pushfail(L);
  lua_pushstring(L, log.text);
  return 2;
}

void ks_open_gl_program(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"resource", program_resource}, {"groupSize", program_group_size}, {"set", program_set},
      {"dispatch", program_dispatch}, {"valid", program_valid},          {NULL, NULL}};
  ks_define_gl_type(L, PROGRAM, methods, program_close, NULL);
  lua_pushcfunction(L, gl_new_program);
  lua_setfield(L, -2, "newProgram");
}
