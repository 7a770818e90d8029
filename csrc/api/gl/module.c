// The entry point of gl.so, the context that it keeps in the registry, and the embedded shaders.
#include "api/gl/module.h"

#define CONTEXT "game.sim.gl.context"
#define LEAST_CHARGE (32 << 20) // for which a full collection is worth its time

typedef struct holder {
  ks_gl_context context;
  int64_t charged; // the bytes of video memory taken since the last full collection of ours
  bool closed;     // the state is closing, and a user's finaliser must make no new context
} holder;

static holder *get_holder(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, CONTEXT);
  holder *held = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return held;
}

static int holder_close(lua_State *L) {
  holder *held = lua_touserdata(L, 1);
  ks_gl_release(&held->context);
  held->closed = true;
  return 0;
}

static void create_holder(lua_State *L) {
  holder *held = lua_newuserdatauv(L, sizeof *held, 0);
  *held = (holder){0};
  static const luaL_Reg metamethods[] = {{"__gc", holder_close}, {NULL, NULL}};
  ks_push_metatable(L, CONTEXT ".type", metamethods);
  lua_setmetatable(L, -2);
  lua_setfield(L, LUA_REGISTRYINDEX, CONTEXT);
}

ks_gl_context *ks_get_context(lua_State *L) {
  holder *held = get_holder(L);
  if (held->closed) ks_raise(L, "the GPU is closed, because the Lua state is closing");
  return &held->context;
}

void ks_need_context(lua_State *L) {
  ks_error error;
  if (!ks_gl_acquire(ks_get_context(L), &error)) ks_raise(L, "%s", error.text);
}

void ks_need_object(lua_State *L, int arg, const char *name, const ks_gl_object *object) {
  if (!object->id) ks_arg_fail(L, arg, "%s is closed", name);
  if (!ks_gl_object_exists(object))
    ks_arg_fail(L, arg, "%s is lost: its context is gone or is not current; make it again", name);
}

void ks_charge_collector(lua_State *L, int64_t bytes) {
  holder *held = get_holder(L);
  held->charged += bytes;
  if (bytes < 1024 || lua_gc(L, LUA_GCISRUNNING) != 1) return;
  // In generational mode no step looks at an old object until Lua's own heap has doubled, which
  // video memory never makes it do.
  if (held->charged > LEAST_CHARGE && held->charged / 1024 > lua_gc(L, LUA_GCCOUNT)) {
    held->charged = 0;
    lua_gc(L, LUA_GCCOLLECT);
  } else {
    ks_collector_step(L, (size_t)bytes);
  }
}

void ks_define_gl_type(lua_State *L, const char *name, const luaL_Reg *methods, lua_CFunction close,
                       lua_CFunction index) {
  const luaL_Reg metamethods[] = {{"__gc", close}, {"__close", close}, {NULL, NULL}};
  ks_push_metatable(L, name, metamethods);
  lua_newtable(L);
  luaL_setfuncs(L, methods, 0);
  lua_pushcfunction(L, close);
  lua_setfield(L, -2, "close");
  if (index) lua_pushcclosure(L, index, 1);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
}

// info() gives the renderer, the version, who made the context, and the largest SSBO block.
static int gl_info(lua_State *L) {
  ks_need_context(L);
  char renderer[256], version[256];
  (void)snprintf(renderer, sizeof renderer, "%s", (const char *)glGetString(GL_RENDERER));
  (void)snprintf(version, sizeof version, "%s", (const char *)glGetString(GL_VERSION));
  const char *owner = ks_gl_owner(ks_get_context(L));
  GLint64 block = 0;
  glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &block);
  lua_pushstring(L, renderer);
  lua_pushstring(L, version);
  lua_pushstring(L, owner);
  lua_pushinteger(L, block);
  return 4;
}

static int gl_release(lua_State *L) {
  ks_gl_release(&get_holder(L)->context);
  return 0;
}

// finish() waits until the GPU has done all that it was given.
static int gl_finish(lua_State *L) {
  ks_need_context(L);
  glFinish();
  return 0;
}

// Pushes the text of each file of shaders/, by its name.
static void push_shaders(lua_State *L) {
  lua_newtable(L);
#define SHADER(name, text)                                                                         \
  lua_pushliteral(L, text);                                                                        \
  lua_setfield(L, -2, name);
#include "shaders.inc"
}

KS_EXPORT int luaopen_game_sim_gl(lua_State *L) {
  ks_check_version(L);
  if (!get_holder(L)) create_holder(L);
  static const luaL_Reg functions[] = {
      {"info", gl_info}, {"release", gl_release}, {"finish", gl_finish}, {NULL, NULL}};
  luaL_newlib(L, functions);
  push_shaders(L);
  lua_setfield(L, -2, "shaders");
#define OPEN_PART(part) ks_open_gl_##part(L);
  KS_GL_PARTS(OPEN_PART)
  return 1;
}
