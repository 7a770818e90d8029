// What the bindings inside gl.so share: the list of its parts, and a Lua state's context.
#ifndef KS_API_GL_MODULE_H
#define KS_API_GL_MODULE_H

#include "api/args.h"
#include "gl/buffer.h"

// ks_open_gl_<part> adds its functions to the table of require("game.sim.gl"), which is on top of
// the stack. That table is private: game.sim.gpu and game.sim.crowd are the public names.
#define KS_GL_PARTS(X) X(buffer) X(program) X(texture) X(draw) X(window) X(text) X(rows)

#define KS_DECLARE_GL_PART(part) void ks_open_gl_##part(lua_State *L);
KS_GL_PARTS(KS_DECLARE_GL_PART)

// Registers the metatable of a type that owns GL objects: `close` is its method of that name, its
// __close and its __gc. An `index`, if there is one, gets the table of methods as its upvalue.
void ks_define_gl_type(lua_State *L, const char *name, const luaL_Reg *methods, lua_CFunction close,
                       lua_CFunction index);

// This state's own context, which may not have been made. Raises if the state is closing.
ks_gl_context *ks_get_context(lua_State *L);

// Makes a context current, or raises. A finaliser can release it, so nothing may be allocated in
// Lua between this and the GL calls that rely on it.
void ks_need_context(lua_State *L);

// Raises unless the object, which is argument `arg` or lies in it, exists in the current context.
void ks_need_object(lua_State *L, int arg, const char *name, const ks_gl_object *object);

// The collector cannot see video memory, so it is made to work as if `bytes` were Lua's.
void ks_charge_collector(lua_State *L, int64_t bytes);

// Each exists in the current context.
ks_gl_buffer *ks_arg_gpu_buffer(lua_State *L, int arg, const char *name);
GLuint ks_arg_program(lua_State *L, int arg);
GLuint ks_arg_texture(lua_State *L, int arg);

// The memory of a buffer, a view or a string, for reading.
ks_span ks_arg_bytes(lua_State *L, int arg, const char *name);

#endif
