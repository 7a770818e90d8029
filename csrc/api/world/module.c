// game.sim.world: making a world, and registering its components.
#include "api/world/world.h"

#define DEFAULT_CAPACITY 4096

// Pushes text such as `component Position (x f32, z f32)`.
static const char *push_signature(lua_State *L, const ks_def *def) {
  const ks_shape *shape = &def->shape;
  lua_pushfstring(L, "%s %s (", shape->accessory ? "accessory" : "component", def->label);
  for (int32_t k = 0; k < shape->fields; k++) {
    const char *type = shape->form == KS_BOXED ? "value" : ks_type_name(shape->types[k]);
    if (shape->form == KS_RECORD)
      lua_pushfstring(L, "%s%s %s", k ? ", " : "", def->names[k], type);
    else
      lua_pushstring(L, type);
    lua_concat(L, 2);
  }
  lua_pushliteral(L, ")");
  lua_concat(L, 2);
  return lua_tostring(L, -1);
}

static int define(lua_State *L, bool accessory) {
  ks_world *world = &ks_world_self(L)->world;
  size_t size;
  const char *name = ks_arg_string(L, 2, "name", &size);
  if (size == 0 || size != strlen(name))
    ks_arg_refuse(L, 2, "name", "a string that is not empty and has no zero byte");
  lua_settop(L, 3);
  lua_pushvalue(L, 2);
  ks_def *def = ks_push_def(L, 3);
  def->shape.accessory = accessory;
  lua_getiuservalue(L, 4, 1);
  def->shape.signature = push_signature(L, def);
  lua_setfield(L, -2, "signature");

  lua_getiuservalue(L, 1, KS_NAMES);
  if (lua_getfield(L, -1, name) != LUA_TNIL)
    ks_arg_fail(L, 2, "name %s is already one of this world's components", ks_describe(L, 2));
  if (world->component_count == KS_MAX_COMPONENTS)
    ks_raise(L, "a world can have at most %d components and accessories", KS_MAX_COMPONENTS);
  lua_pushvalue(L, 4);
  ks_keep(L, 1, def);
  lua_pushboolean(L, true);
  lua_setfield(L, -3, name);
  def->shape.id = world->component_count++;
  world->shapes[def->shape.id] = &def->shape;
  lua_pushinteger(L, def->shape.id);
  return 1;
}

static int world_component(lua_State *L) { return define(L, false); }
static int world_accessory(lua_State *L) { return define(L, true); }

static int world_bytes(lua_State *L) {
  lua_pushinteger(L, ks_world_bytes(&ks_world_self(L)->world));
  return 1;
}

ks_lua_world *ks_push_world_of(lua_State *L, int index) {
  if (!ks_push_upvalue_of(L, index, "bytes", world_bytes)) return NULL;
  return lua_touserdata(L, -1);
}

static int64_t arg_capacity(lua_State *L) {
  lua_Integer capacity = DEFAULT_CAPACITY;
  if (lua_isnoneornil(L, 1)) return capacity;
  if (!lua_istable(L, 1)) ks_arg_refuse(L, 1, "options", "a table");
  lua_settop(L, 1);
  lua_pushliteral(L, "capacity");
  for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) {
    if (!lua_rawequal(L, 2, 3))
      ks_arg_fail(L, 1, "options has an unknown key %s", ks_describe(L, 3));
    if (!ks_to_integer(L, 4, &capacity) || capacity < 1 || capacity > KS_MAX_ROWS)
      ks_arg_fail(L, 1, "capacity must be an integer from 1 to %d, got %s", KS_MAX_ROWS,
                  ks_describe(L, 4));
  }
  return capacity;
}

static int world_new(lua_State *L) {
  static const luaL_Reg own[] = {{"component", world_component},
                                 {"accessory", world_accessory},
                                 {"bytes", world_bytes},
                                 {NULL, NULL}};
  static const luaL_Reg *const methods[] = {ks_entity_methods,   ks_walk_methods,
                                            ks_spawn_methods,    ks_many_methods,
                                            ks_snapshot_methods, own};
  int64_t capacity = arg_capacity(L);
  lua_settop(L, 0);
  ks_lua_world *self = lua_newuserdatauv(L, sizeof *self, KS_IDLE_WALKS);
  memset(self, 0, sizeof *self);
  self->world.capacity = capacity;
  self->world.free = -1;
  ks_push_boxes(L);
  lua_setiuservalue(L, 1, KS_BOXES);
  for (int table = KS_KEPT; table <= KS_IDLE_WALKS; table++) {
    lua_newtable(L);
    if (table == KS_BLOCKS || table == KS_WALKS) {
      lua_createtable(L, 0, 1);
      lua_pushstring(L, table == KS_WALKS ? "k" : "v");
      lua_setfield(L, -2, "__mode");
      lua_setmetatable(L, -2);
    }
    lua_setiuservalue(L, 1, table);
  }
  lua_pushvalue(L, 1);
  ks_keep(L, 1, self);

  lua_createtable(L, 0, 64); // sparse, so that a method is found at the first probe
  for (size_t k = 0; k < sizeof methods / sizeof(void *); k++) {
    lua_pushvalue(L, 1);
    luaL_setfuncs(L, methods[k], 1);
  }
  ks_push_spawn(L);
  lua_setfield(L, -2, "spawn");
  self->methods = lua_topointer(L, -1);
  lua_pushvalue(L, -1);
  ks_keep(L, 1, self->methods);
  luaL_setmetatable(L, KS_WORLD);
  return 1;
}

void ks_open_world(lua_State *L) {
  static const luaL_Reg none[] = {{NULL, NULL}};
  static const luaL_Reg functions[] = {{"new", world_new}, {NULL, NULL}};
  ks_define_chunk(L);
  ks_define_walk(L);
  ks_define_class(L, KS_WORLD, none, NULL);
  luaL_newlib(L, functions);
}
