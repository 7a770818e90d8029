// All that a world allocates for its entities: archetypes, their blocks and the index. A finaliser
// may have made the same thing during the allocation, so each looks again before it installs.
#include "api/world/world.h"
#include "store/rest.h"

// The room to ask for, so that growing one at a time costs constant time each.
static int32_t grown(int64_t room, int64_t needed, int64_t most) {
  int64_t wanted = room * 2 > needed ? room * 2 : needed;
  return (int32_t)(wanted < 16 ? 16 : wanted < most ? wanted : most);
}

static void *push_room(lua_State *L, ks_lua_world *self, size_t bytes) {
  self->allocations++;
  return ks_new_block(L, bytes, 0);
}

void ks_make_slots(lua_State *L, ks_lua_world *self, int64_t count) {
  ks_world *world = &self->world;
  if (count <= world->slot_room) return;
  int32_t room = grown(world->slot_room, count, KS_MAX_ENTITIES);
  ks_slot *slots = push_room(L, self, (size_t)room * sizeof *slots);
  if (room <= world->slot_room) {
    lua_pop(L, 1);
    return;
  }
  if (world->slot_count) memcpy(slots, world->slots, (size_t)world->slot_count * sizeof *slots);
  ks_keep(L, 1, &world->slot_room);
  world->slots = slots;
  world->slot_room = room;
}

static void grow_archetypes(lua_State *L, ks_lua_world *self) {
  ks_world *world = &self->world;
  if (world->archetype_count == KS_MAX_ARCHETYPES)
    ks_raise(L, "a world can have at most %d archetypes: use accessories for what comes and goes",
             KS_MAX_ARCHETYPES);
  int32_t room = grown(world->archetype_room, 1, KS_MAX_ARCHETYPES);
  void *lists = push_room(L, self, ks_world_lists_bytes(room));
  if (room <= world->archetype_room) {
    lua_pop(L, 1);
    return;
  }
  ks_keep(L, 1, &world->archetype_room);
  ks_world_move_lists(world, lists, room);
}

ks_archetype *ks_make_archetype(lua_State *L, ks_lua_world *self, const ks_set *components) {
  ks_world *world = &self->world;
  ks_archetype *archetype = ks_world_archetype(world, components);
  if (archetype) return archetype;

  int64_t fields = 0;
  KS_EACH_MEMBER(id, components) { fields += world->shapes[id]->fields; }
  self->allocations++;
  ks_holder *holder = ks_push_holder(L, world->capacity, fields);
  holder->in_world = true;
  holder->archetype.components = *components;
  KS_EACH_MEMBER(id, components) {
    ks_store_add_column(&holder->store, world->shapes[id]);
    holder->archetype.component_count++;
  }
  for (int shared = KS_BOXES; shared <= KS_KEPT; shared++) {
    lua_getiuservalue(L, 1, shared);
    lua_setiuservalue(L, -2, shared);
  }
  while (world->archetype_count == world->archetype_room) grow_archetypes(L, self);

  archetype = ks_world_archetype(world, components);
  if (archetype) {
    lua_pop(L, 1);
    return archetype;
  }
  // A finaliser may have left a walk open, whose query must not grow under it.
  ks_check_no_walk(L, self, "make an archetype");
  ks_keep(L, 1, &holder->archetype);
  ks_world_insert(world, &holder->archetype);
  return &holder->archetype;
}

// Pushes a new block, which only KS_BLOCKS has so far.
static ks_block push_block(lua_State *L, ks_lua_world *self, int64_t bytes) {
  int64_t serial = ++self->allocations;
  ks_block block = {ks_push_block(L, bytes), bytes, serial};
  lua_getiuservalue(L, 1, KS_BLOCKS);
  lua_pushvalue(L, -2);
  lua_rawseti(L, -2, serial);
  lua_pop(L, 1);
  return block;
}

// Gives the group the block that it gave up, if the collector has left that. So archetypes that
// fill and empty together, tick after tick, make no garbage however many they are.
static bool take_back(lua_State *L, ks_store *store, ks_group *group) {
  lua_getiuservalue(L, 1, KS_BLOCKS);
  if (lua_rawgeti(L, -1, group->block.serial) == LUA_TNIL) {
    lua_pop(L, 2);
    return false;
  }
  ks_block block = {lua_touserdata(L, -1), (int64_t)lua_rawlen(L, -1), group->block.serial};
  ks_keep(L, 1, block.memory);
  lua_pop(L, 1);
  ks_store_place(store, group, block);
  return true;
}

void ks_make_rows(lua_State *L, ks_lua_world *self, ks_archetype *archetype, int64_t rows) {
  if (rows == 0) return;
  ks_store *store = &archetype->store;
  ks_rest_end(&self->world, archetype);
  for (ks_group *group; (group = ks_store_unplaced(store));) {
    ks_block block;
    if (take_back(L, store, group)) continue;
    if (!ks_rest_borrow(&self->world, group->bytes, &block)) {
      block = push_block(L, self, group->bytes);
      ks_rest_end(&self->world, archetype);
      if (group->block.memory) {
        lua_pop(L, 1);
        continue;
      }
      ks_keep(L, 1, block.memory);
    }
    ks_store_place(store, group, block);
  }
  ks_store_prepare(store, rows);
}

void ks_make_accessory(lua_State *L, ks_lua_world *self, ks_archetype *archetype,
                       const ks_shape *shape) {
  ks_store *store = &archetype->store;
  if (ks_store_accessory(store, shape)) return;
  int top = lua_gettop(L);
  ks_group *group = push_room(L, self, ks_accessory_bytes(shape));
  ks_accessory_init(group, shape, store->capacity);
  ks_block block = store->count > 0 ? push_block(L, self, group->bytes) : (ks_block){0};
  if (!ks_store_accessory(store, shape)) {
    lua_pushvalue(L, top + 1);
    ks_keep(L, 1, group);
    if (store->count > 0) {
      ks_keep(L, 1, block.memory);
      ks_store_place(store, group, block);
    }
    ks_store_attach(store, group);
  }
  lua_settop(L, top);
}

void ks_rest(lua_State *L, ks_world *world, ks_archetype *archetype) {
  ks_rest_begin(world, archetype);
  while ((archetype = ks_rest_surplus(world))) {
    ks_rest_end(world, archetype);
    for (ks_group *group = &archetype->store.own; group; group = group->next) {
      if (!group->block.memory) continue;
      lua_pushnil(L);
      ks_keep(L, 1, group->block.memory);
      ks_store_unplace(&archetype->store, group);
    }
  }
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
