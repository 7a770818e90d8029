// A world's snapshot as a Lua string, and the steps of restoring one.
#include "api/world/world.h"

static int world_snapshot(lua_State *L) {
  ks_world *world = &ks_world_self(L)->world;
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  size_t size = ks_snapshot_size(world), room;
  char *bytes;
  do { // a finaliser may add to the world while the room is made
    room = size;
    bytes = luaL_prepbuffsize(&text, room);
    size = ks_snapshot_size(world);
  } while (size > room);
  ks_snapshot_write(world, (unsigned char *)bytes);
  luaL_pushresultsize(&text, size);
  return 1;
}

bool ks_restore_check(lua_State *L, const ks_lua_world *self, ks_snapshot snapshot,
                      ks_error *error) {
  unsigned char *seen = ks_new_block(L, snapshot.slots, 0);
  bool sound = ks_snapshot_check(snapshot, &self->world, seen, error);
  lua_pop(L, 1);
  return sound;
}

// None of this room shows to a script, so running out of memory here changes nothing.
bool ks_restore_make_room(lua_State *L, ks_lua_world *self, ks_snapshot snapshot) {
  ks_world *world = &self->world;
  int64_t allocations = self->allocations;
  ks_check_no_walk(L, self, "restore");
  ks_make_slots(L, self, snapshot.slots);
  ks_section section;
  for (uint32_t k = 0; k < snapshot.archetypes; k++) {
    ks_snapshot_section(&snapshot, world, &section);
    ks_archetype *archetype = ks_make_archetype(L, self, &section.components);
    KS_EACH_MEMBER(id, &section.accessories) {
      ks_make_accessory(L, self, archetype, world->shapes[id]);
    }
    if (section.rows > 0) ks_make_rows(L, self, archetype, 1);
  }
  return self->allocations != allocations;
}

void ks_rest_all_empty(lua_State *L, ks_world *world) {
  for (int32_t k = 0; k < world->archetype_count; k++)
    ks_rest_if_empty(L, world, world->archetypes[k]);
}

void ks_restore_apply(lua_State *L, ks_lua_world *self, ks_snapshot snapshot) {
  ks_world *world = &self->world;
  for (int32_t k = 0; k < world->archetype_count; k++) {
    const ks_store *store = &world->archetypes[k]->store;
    if (store->boxed) ks_unbox_rows(L, 1, store, 0, store->count);
  }
  ks_snapshot_apply(snapshot, world);
  ks_rest_all_empty(L, world);
  self->restores++;
}

// Takes the world and the address of its checked snapshot, under a pcall.
static int replace_entities(lua_State *L) {
  ks_lua_world *self = lua_touserdata(L, 1);
  const ks_snapshot *snapshot = lua_touserdata(L, 2);
  while (ks_restore_make_room(L, self, *snapshot)) continue;
  ks_restore_apply(L, self, *snapshot);
  return 0;
}

static int world_restore(lua_State *L) {
  ks_lua_world *self = ks_world_self(L);
  size_t size;
  const char *text = ks_arg_string(L, 2, "text", &size);
  ks_check_no_walk(L, self, "restore");
  ks_snapshot snapshot;
  ks_error error;
  if (!ks_snapshot_open(&snapshot, &self->world, text, size, &error) ||
      !ks_restore_check(L, self, snapshot, &error))
    ks_arg_fail(L, 2, "text %s", error.text);
  lua_pushcfunction(L, replace_entities);
  lua_pushvalue(L, 1);
  lua_pushlightuserdata(L, &snapshot);
  if (lua_pcall(L, 2, 0, 0) == LUA_OK) return 0;
  ks_rest_all_empty(L, &self->world);
  return lua_error(L);
}

const luaL_Reg ks_snapshot_methods[] = {
    {"snapshot", world_snapshot}, {"restore", world_restore}, {NULL, NULL}};
