// A world's calls on one entity: deleting, reading, and setting or removing components.
#include "api/world/world.h"
#include "store/move.h"

static _Noreturn void refuse_entity(lua_State *L) {
  lua_Integer entity;
  if (!ks_to_integer(L, 2, &entity)) ks_arg_refuse(L, 2, "entity", "an integer");
  ks_arg_fail(L, 2, "entity %I is not alive: its id is stale, or not this world's", entity);
}

// An allocation can move or delete the entity, so ask again after one.
KS_INLINE ks_slot *arg_entity(lua_State *L, const ks_world *world) {
  lua_Integer entity;
  ks_slot *slot = ks_to_integer(L, 2, &entity) ? ks_world_find(world, entity) : NULL;
  if (!slot) refuse_entity(L);
  return slot;
}

static int world_delete(lua_State *L) {
  ks_lua_world *self = ks_world_self(L);
  ks_slot *slot = arg_entity(L, &self->world);
  ks_check_no_walk(L, self, "delete");
  ks_delete_entity(L, &self->world, slot);
  return 0;
}

static int world_alive(lua_State *L) {
  const ks_world *world = &ks_world_self(L)->world;
  lua_Integer entity;
  if (!ks_to_integer(L, 2, &entity)) refuse_entity(L);
  lua_pushboolean(L, ks_world_find(world, entity) != NULL);
  return 1;
}

static int world_has(lua_State *L) {
  const ks_world *world = &ks_world_self(L)->world;
  const ks_slot *slot = arg_entity(L, world);
  lua_pushboolean(L, ks_slot_column(slot, ks_arg_component(L, 3, world)->id) != NULL);
  return 1;
}

static int world_get(lua_State *L) {
  const ks_world *world = &ks_world_self(L)->world;
  const ks_slot *slot = arg_entity(L, world);
  const ks_column *column = ks_slot_column(slot, ks_arg_component(L, 3, world)->id);
  int into = lua_type(L, 4);
  if (into > LUA_TNIL && into != LUA_TTABLE) ks_arg_refuse(L, 4, "into", "a table");
  if (column)
    ks_push_cells(L, 1, column, slot->row, into == LUA_TTABLE ? 4 : 0);
  else
    lua_pushnil(L);
  return 1;
}

void ks_unbox_left_behind(lua_State *L, const ks_slot *slot, const ks_shape *changed) {
  const ks_store *store = &slot->archetype->store;
  if (store->columns[changed->id].shape)
    ks_clear_cells(L, 1, &store->columns[changed->id], slot->row);
  for (const ks_group *group = store->own.next; group; group = group->next)
    if (!ks_slot_column(slot, group->accessory->id)) ks_unbox(L, 1, group->arrays, slot->row, 1);
}

typedef enum progress { MOVED, MADE_ROOM, FULL } progress;

// One step towards giving the entity the component that it lacks, or taking the one that it has.
// FULL pushes nil and a message.
static progress try_move(lua_State *L, ks_lua_world *self, ks_slot *slot, const ks_shape *shape) {
  ks_world *world = &self->world;
  ks_check_no_walk(L, self, "move an entity to another archetype");
  ks_archetype *from = slot->archetype;
  ks_set components = from->components;
  ks_set_flip(&components, shape->id);
  ks_archetype *to = ks_world_archetype(world, &components);
  const ks_shape *lacking;
  if (!to) {
    ks_make_archetype(L, self, &components);
  } else if (to->store.count == world->capacity) {
    ks_push_full(L, world, &components);
    return FULL;
  } else if (to->store.count >= to->store.limit) {
    ks_make_rows(L, self, to, to->store.count + 1);
  } else if ((lacking = ks_move_lacks(from, slot, to))) {
    ks_make_accessory(L, self, to, lacking);
  } else {
    if (from->store.boxed) ks_unbox_left_behind(L, slot, shape);
    ks_move_one(world, slot, to);
    ks_rest_if_empty(L, world, from);
    return MOVED;
  }
  return MADE_ROOM;
}

static int set_any(lua_State *L) {
  ks_lua_world *self = ks_world_self(L);
  const ks_shape *shape = ks_arg_component(L, 3, &self->world);
  uint64_t cells[KS_MAX_FIELDS];
  ks_read_cells(L, 4, 4, shape, cells);
  if (shape->form == KS_BOXED) lua_settop(L, 4);
  for (;;) {
    ks_slot *slot = arg_entity(L, &self->world);
    ks_store *store = &slot->archetype->store;
    const ks_column *column = &store->columns[shape->id];
    if (shape->form == KS_BOXED) ks_boxes_reserve(L, 1, 1);
    if (column->shape) {
      if (shape->accessory) ks_column_presence(column)->data[slot->row] = 1;
      ks_write_cells(L, 1, column, slot->row, 4, cells);
      lua_pushboolean(L, true);
      return 1;
    } else if (!shape->accessory) {
      if (try_move(L, self, slot, shape) == FULL) return 2;
    } else if (ks_store_accessory(store, shape)) {
      ks_store_show(store, shape);
    } else {
      ks_make_accessory(L, self, slot->archetype, shape);
    }
  }
}

// A number for a column that the archetype has runs no Lua and needs no room.
static int world_set(lua_State *L) {
  const ks_world *world = &ks_world_check_self(L)->world;
  const ks_shape *shape = ks_arg_component(L, 3, world);
  if (shape->form != KS_SCALAR) return set_any(L);
  const ks_slot *slot = arg_entity(L, world);
  const ks_column *column = &slot->archetype->store.columns[shape->id];
  if (!column->shape || !ks_write_number(L, 4, lua_type(L, 4), column->arrays, slot->row))
    return set_any(L);
  if (shape->accessory) column->arrays[1].data[slot->row] = 1;
  lua_pushboolean(L, true);
  return 1;
}

static int world_remove(lua_State *L) {
  ks_lua_world *self = ks_world_self(L);
  const ks_shape *shape = ks_arg_component(L, 3, &self->world);
  for (progress step = MADE_ROOM; step != MOVED;) {
    ks_slot *slot = arg_entity(L, &self->world);
    const ks_column *column = &slot->archetype->store.columns[shape->id];
    if (!column->shape) break;
    if (shape->accessory) {
      ks_column_presence(column)->data[slot->row] = 0;
      ks_clear_cells(L, 1, column, slot->row);
      break;
    }
    step = try_move(L, self, slot, shape);
    if (step == FULL) return 2;
  }
  lua_pushboolean(L, true);
  return 1;
}

const luaL_Reg ks_entity_methods[] = {{"delete", world_delete},
                                      {"set", world_set},
                                      {"remove", world_remove},
                                      {"get", world_get},
                                      {"has", world_has},
                                      {"alive", world_alive},
                                      {NULL, NULL}};
