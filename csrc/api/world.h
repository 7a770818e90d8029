// What the bindings of game.sim.world share. In each method the world's userdata is argument 1.
//
// A call that changes the world has three steps. It converts its values, which can run an __index.
// It makes room, which can run a finaliser, and looks again after every allocation. Then it makes
// the change, which runs no Lua and cannot fail. So a script may re-enter the world at any point.
#ifndef KS_API_WORLD_H
#define KS_API_WORLD_H

#include "api/column.h"

#define KS_WORLD "game.sim.world"

// A world's user values, after KS_BOXES and KS_KEPT.
enum {
  KS_NAMES = KS_KEPT + 1, // the names of its components, as keys
  KS_QUERIES,             // the archetypes that each filter matches, by its hash
  KS_WALKS,               // every walk, as weak keys
  KS_IDLE_WALKS,          // a stack of the walks that can be used again
};

// The most fields of a record that a spawn can read directly.
#define KS_MAX_KEYS 15

typedef struct ks_lua_world {
  ks_world world;
  const void *methods; // the table that a script holds
  int32_t open_walks;  // by chunk; it may still count one that was abandoned
  int32_t idle_walks, queries;
  uint64_t restores;

  // For world_spawn.c.
  ks_archetype *recent; // where the last spawn went
  int32_t wary;         // spawns to go before the next bet on it
  int32_t key_count;
  uint8_t keys[KS_MAX_COMPONENTS][KS_MAX_KEYS + 1]; // the upvalue of each field's name, then a 0
} ks_lua_world;

// A script holds a table of closures over the world's userdata, since Lua finds a method there
// sooner than through an __index.
KS_INLINE ks_lua_world *ks_world_check_self(lua_State *L) {
  ks_lua_world *self = lua_touserdata(L, lua_upvalueindex(1));
  if (lua_topointer(L, 1) != self->methods)
    ks_arg_refuse(L, 1, "self", "the world that has this method");
  return self;
}

// Also puts the userdata in the table's place, as argument 1.
KS_INLINE ks_lua_world *ks_world_self(lua_State *L) {
  ks_lua_world *self = ks_world_check_self(L);
  lua_copy(L, lua_upvalueindex(1), 1);
  return self;
}

KS_INLINE const ks_shape *ks_arg_component(lua_State *L, int arg, const ks_world *world) {
  lua_Integer id;
  if (!ks_to_integer(L, arg, &id) || id < 0 || id >= world->component_count)
    ks_arg_refuse(L, arg, "component", "one of this world's components");
  return world->shapes[id];
}

// world_room.c. Each of these may run finalisers. What they make is never taken away.
ks_archetype *ks_make_archetype(lua_State *L, ks_world *world, const ks_set *components);
void ks_make_rows(lua_State *L, ks_archetype *archetype, int64_t rows);
void ks_make_accessory(lua_State *L, ks_archetype *archetype, const ks_shape *shape);
void ks_make_slots(lua_State *L, ks_world *world, int64_t count);

// Pushes nil and a message that names the archetype, and returns 2.
int ks_push_full(lua_State *L, const ks_world *world, const ks_set *components);

// world_walk.c
void ks_refuse_if_walking(lua_State *L, ks_lua_world *self, const char *action);

static inline void ks_check_no_walk(lua_State *L, ks_lua_world *self, const char *action) {
  if (self->open_walks) ks_refuse_if_walking(L, self, action);
}

void ks_define_walk(lua_State *L);
int ks_world_query(lua_State *L);
int ks_world_each(lua_State *L);
int ks_world_count(lua_State *L);
int ks_world_without(lua_State *L);

// world_chunk.c. `owner` is the index of the world.
void ks_define_chunk(lua_State *L);
void ks_push_chunk(lua_State *L, int owner, const ks_archetype *archetype, uint64_t epoch);

// world_spawn.c
void ks_push_spawn(lua_State *L);
int ks_world_spawn_many(lua_State *L);

// world_entity.c
int ks_world_delete_one(lua_State *L);
int ks_world_delete_many(lua_State *L);
int ks_world_alive(lua_State *L);
int ks_world_has(lua_State *L);
int ks_world_get(lua_State *L);
int ks_world_set(lua_State *L);
int ks_world_remove(lua_State *L);

#endif
