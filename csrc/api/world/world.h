// What the bindings of game.sim.world share. Below, the world's userdata is at index 1 of the
// stack. Each file calls only those that come before it here, and module.c puts them together.
//
// A call that changes the world has three steps. It converts its values, which can run an __index.
// It makes room, which can run a finaliser, and looks again after every allocation. Then it makes
// the change, which runs no Lua and cannot fail. So a script may re-enter the world at any point.
#ifndef KS_API_WORLD_WORLD_H
#define KS_API_WORLD_WORLD_H

#include "api/column.h"
#include "api/core.h"
#include "store/snapshot.h"

#define KS_WORLD "game.sim.world"

// A world's user values, after KS_BOXES and KS_KEPT.
enum {
  KS_NAMES = KS_KEPT + 1, // the names of its components, as keys
  KS_QUERIES,             // the archetypes that each filter matches, by its hash
  KS_CHUNKS,              // each archetype's latest chunk, by its number from 1
  KS_BLOCKS,              // every block that the collector has not taken, by serial, as weak values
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
  int64_t allocations; // by room.c. While it stands still, making room has run no finaliser

  // For spawn.c.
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

// Argument 1, if it is a userdata of `size` bytes that starts with its own address xor `seal`. As
// for a buffer, that takes half the calls of a look at its metatable.
KS_INLINE void *ks_sealed_self(lua_State *L, size_t size, uintptr_t seal) {
  uintptr_t *object = lua_touserdata(L, 1);
  return object && lua_rawlen(L, 1) == size && *object == ((uintptr_t)object ^ seal) ? object
                                                                                     : NULL;
}

// chunk.c
void ks_define_chunk(lua_State *L);

// Pushes a spare value and then the chunk. `owner` is the index of the world. `epoch` may be one
// that the rows have yet to reach.
void ks_push_chunk(lua_State *L, int owner, ks_archetype *archetype, uint64_t epoch);

// walk.c
void ks_define_walk(lua_State *L);
extern const luaL_Reg ks_walk_methods[];
void ks_refuse_if_walking(lua_State *L, ks_lua_world *self, const char *action);

static inline void ks_check_no_walk(lua_State *L, ks_lua_world *self, const char *action) {
  if (self->open_walks) ks_refuse_if_walking(L, self, action);
}

// room.c. Each ks_make may run finalisers. What it makes stays, but for the blocks of an archetype
// that a finaliser leaves empty.
ks_archetype *ks_make_archetype(lua_State *L, ks_lua_world *self, const ks_set *components);
void ks_make_rows(lua_State *L, ks_lua_world *self, ks_archetype *archetype, int64_t rows);
void ks_make_accessory(lua_State *L, ks_lua_world *self, ks_archetype *archetype,
                       const ks_shape *shape);
void ks_make_slots(lua_State *L, ks_lua_world *self, int64_t count);

// Ends a change that may have taken the archetype's last row. It allocates nothing.
void ks_rest(lua_State *L, ks_world *world, ks_archetype *archetype);

static inline void ks_rest_if_empty(lua_State *L, ks_world *world, ks_archetype *archetype) {
  if (archetype->store.count == 0) ks_rest(L, world, archetype);
}

// Pushes nil and a message that names the archetype, and returns 2.
int ks_push_full(lua_State *L, const ks_world *world, const ks_set *components);

// spawn.c
void ks_push_spawn(lua_State *L);
extern const luaL_Reg ks_spawn_methods[];

// entity.c
extern const luaL_Reg ks_entity_methods[];

static inline void ks_delete_entity(lua_State *L, ks_world *world, ks_slot *slot) {
  ks_archetype *archetype = slot->archetype;
  if (archetype->store.boxed) ks_unbox_rows(L, 1, &archetype->store, slot->row, 1);
  ks_world_delete(world, slot);
  ks_rest_if_empty(L, world, archetype);
}

// Lets go of the Lua values that will not move with the entity: that of the component which it
// loses, and those of accessories whose presence a kernel has cleared.
void ks_unbox_left_behind(lua_State *L, const ks_slot *slot, const ks_shape *changed);

// many.c
extern const luaL_Reg ks_many_methods[];

// snapshot.c. A restore takes these steps in turn, and game.sim.state takes each for all its parts.
extern const luaL_Reg ks_snapshot_methods[];
bool ks_restore_check(lua_State *L, const ks_lua_world *self, ks_snapshot snapshot,
                      ks_error *error);
// True if it allocated, and so must be called again. It raises during a walk by chunk.
bool ks_restore_make_room(lua_State *L, ks_lua_world *self, ks_snapshot snapshot);
void ks_restore_apply(lua_State *L, ks_lua_world *self, ks_snapshot snapshot);
// After a step has raised, this lets go of the blocks that were claimed.
void ks_rest_all_empty(lua_State *L, ks_world *world);

// module.c. If the value at `index` is a world, pushes its userdata. NULL, with nothing pushed, if
// it is not.
ks_lua_world *ks_push_world_of(lua_State *L, int index);

#endif
