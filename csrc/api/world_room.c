// All that a world allocates for its entities: archetypes, their blocks and the index. A finaliser
// may have made the same thing during the allocation, so each looks again before it installs.
#include "api/world.h"

// The room to ask for, so that growing one at a time costs constant time each.
static int32_t grown(int64_t room, int64_t needed, int64_t most) {
  int64_t wanted = room * 2 > needed ? room * 2 : needed;
  return (int32_t)(wanted < 16 ? 16 : wanted < most ? wanted : most);
}

void ks_make_slots(lua_State *L, ks_world *world, int64_t count) {
  if (count <= world->slot_room) return;
  int32_t room = grown(world->slot_room, count, KS_MAX_ENTITIES);
  ks_slot *slots = lua_newuserdatauv(L, (size_t)room * sizeof *slots, 0);
  if (room <= world->slot_room) {
    lua_pop(L, 1);
    return;
  }
  if (world->slot_count) memcpy(slots, world->slots, (size_t)world->slot_count * sizeof *slots);
  ks_keep(L, 1, &world->slot_room);
  world->slots = slots;
  world->slot_room = room;
}

static void grow_archetypes(lua_State *L, ks_world *world) {
  if (world->archetype_count == KS_MAX_ARCHETYPES)
    ks_raise(L, "a world can have at most %d archetypes: use accessories for what comes and goes",
             KS_MAX_ARCHETYPES);
  int32_t room = grown(world->archetype_room, 1, KS_MAX_ARCHETYPES);
  ks_archetype **archetypes = lua_newuserdatauv(L, (size_t)room * sizeof(void *), 0);
  if (room <= world->archetype_room) {
    lua_pop(L, 1);
    return;
  }
  for (int32_t k = 0; k < world->archetype_count; k++) archetypes[k] = world->archetypes[k];
  ks_keep(L, 1, &world->archetype_room);
  world->archetypes = archetypes;
  world->archetype_room = room;
}

ks_archetype *ks_make_archetype(lua_State *L, ks_world *world, const ks_set *components) {
  ks_archetype *archetype = ks_world_archetype(world, components);
  if (archetype) return archetype;

  int64_t fields = 0;
  KS_EACH_MEMBER(id, components) { fields += world->shapes[id]->fields; }
  ks_holder *holder = ks_push_holder(L, world->capacity, fields);
  holder->archetype.components = *components;
  KS_EACH_MEMBER(id, components) {
    ks_store_add_column(&holder->store, world->shapes[id]);
    holder->archetype.component_count++;
  }
  for (int shared = KS_BOXES; shared <= KS_KEPT; shared++) {
    lua_getiuservalue(L, 1, shared);
    lua_setiuservalue(L, -2, shared);
  }
  while (world->archetype_count == world->archetype_room) grow_archetypes(L, world);

  archetype = ks_world_archetype(world, components);
  if (archetype) {
    lua_pop(L, 1);
    return archetype;
  }
  ks_keep(L, 1, &holder->archetype);
  ks_world_insert(world, &holder->archetype);
  return &holder->archetype;
}

void ks_make_rows(lua_State *L, ks_archetype *archetype, int64_t rows) {
  if (rows == 0) return;
  ks_push_kept(L, 1, archetype);
  ks_claim(L, lua_gettop(L));
  lua_pop(L, 1);
  ks_store_prepare(&archetype->store, rows);
}

void ks_make_accessory(lua_State *L, ks_archetype *archetype, const ks_shape *shape) {
  ks_store *store = &archetype->store;
  if (ks_store_accessory(store, shape)) return;
  void *block = ks_push_block(L, ks_store_accessory_bytes(store, shape));
  if (ks_store_accessory(store, shape)) {
    lua_pop(L, 1);
    return;
  }
  ks_keep(L, 1, block);
  ks_store_attach(store, shape, block);
}

int ks_push_full(lua_State *L, const ks_world *world, const ks_set *components) {
  luaL_pushfail(L);
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  luaL_addstring(&text, "the archetype {");
  const char *gap = "";
  KS_EACH_MEMBER(id, components) {
    luaL_addstring(&text, gap);
    luaL_addstring(&text, ks_def_of(world->shapes[id])->label);
    gap = ", ";
  }
  lua_pushfstring(L, "} is full: the world's capacity is %I rows", (lua_Integer)world->capacity);
  luaL_addvalue(&text);
  luaL_pushresult(&text);
  return 2;
}
