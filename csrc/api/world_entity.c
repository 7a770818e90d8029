// A world's calls on entities: deleting, reading, and setting or removing components.
#include "api/world.h"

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

static inline void delete_entity(lua_State *L, ks_world *world, ks_slot *slot) {
  const ks_store *store = &slot->archetype->store;
  if (store->boxed) ks_unbox_rows(L, 1, store, slot->row, 1);
  ks_world_delete(world, slot);
}

int ks_world_delete_one(lua_State *L) {
  ks_lua_world *self = ks_world_self(L);
  ks_slot *slot = arg_entity(L, &self->world);
  ks_check_no_walk(L, self, "delete");
  delete_entity(L, &self->world, slot);
  return 0;
}

static ks_span push_ids(lua_State *L, int64_t count) {
  if (count > KS_MAX_BYTES / 8)
    ks_arg_fail(L, 2, "list can hold at most %I entities", (lua_Integer)(KS_MAX_BYTES / 8));
  return (ks_span){lua_newuserdatauv(L, (size_t)count * 8, 0), 8, count, KS_I64};
}

// The ids of argument 2, in memory that deleting does not change.
static ks_span arg_ids(lua_State *L) {
  if (lua_istable(L, 2)) {
    ks_span ids = push_ids(L, (int64_t)lua_rawlen(L, 2));
    for (lua_Integer k = 0, entity; k < ids.count; k++) {
      lua_rawgeti(L, 2, k + 1);
      if (!ks_to_integer(L, -1, &entity))
        ks_arg_fail(L, 2, "list[%I] must be an entity, got %s", k + 1, ks_describe(L, -1));
      ks_store_integer(ks_span_at(&ids, k), KS_I64, entity);
      lua_pop(L, 1);
    }
    return ids;
  }
  const ks_view *view = luaL_testudata(L, 2, KS_VIEW);
  if (!view) ks_arg_refuse(L, 2, "list", "an array of entities, or a kernel.list or a view of i64");
  if (view->span.type != KS_I64)
    ks_arg_fail(L, 2, "list must be of i64, to hold entities, but is of %s",
                ks_type_name(view->span.type));
  if (!view->lease) return view->span;
  for (ks_span ids = {0};; ids = push_ids(L, view->span.count)) { // a column, perhaps of this world
    if (ks_arg_view(L, 2, "list")->span.count == ids.count) {
      if (ids.count) memcpy(ids.data, view->span.data, (size_t)ids.count * 8);
      return ids;
    }
    lua_settop(L, 2);
  }
}

int ks_world_delete_many(lua_State *L) {
  ks_lua_world *self = ks_world_self(L);
  ks_world *world = &self->world;
  ks_span ids = arg_ids(L);
  ks_check_no_walk(L, self, "delete");
  for (int64_t k = 0; k < ids.count; k++) {
    lua_Integer entity = ks_load_integer(ks_span_at(&ids, k), KS_I64);
    if (!ks_world_find(world, entity))
      ks_arg_fail(L, 2, "list[%I] is entity %I, which is not alive",
                  (lua_Integer)k + lua_istable(L, 2), entity);
  }
  int32_t before = world->live;
  for (int64_t k = 0; k < ids.count; k++) {
    ks_slot *slot = ks_world_find(world, ks_load_integer(ks_span_at(&ids, k), KS_I64));
    if (slot) delete_entity(L, world, slot);
  }
  lua_pushinteger(L, before - world->live);
  return 1;
}

int ks_world_alive(lua_State *L) {
  const ks_world *world = &ks_world_self(L)->world;
  lua_Integer entity;
  if (!ks_to_integer(L, 2, &entity)) refuse_entity(L);
  lua_pushboolean(L, ks_world_find(world, entity) != NULL);
  return 1;
}

int ks_world_has(lua_State *L) {
  const ks_world *world = &ks_world_self(L)->world;
  const ks_slot *slot = arg_entity(L, world);
  lua_pushboolean(L, ks_slot_column(slot, ks_arg_component(L, 3, world)->id) != NULL);
  return 1;
}

int ks_world_get(lua_State *L) {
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

// An accessory of the entity for which `to` has no block yet, or NULL.
static const ks_shape *unplaced_accessory(const ks_slot *slot, const ks_archetype *to) {
  for (const ks_group *group = slot->archetype->store.own.next; group; group = group->next)
    if (ks_slot_column(slot, group->accessory->id) &&
        !ks_store_accessory(&to->store, group->accessory))
      return group->accessory;
  return NULL;
}

// Lets go of the Lua values that will not move with the entity: that of the component which it
// loses, and those of accessories whose presence a kernel has cleared.
static void unbox_left_behind(lua_State *L, const ks_slot *slot, const ks_shape *changed) {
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
  ks_set components = slot->archetype->components;
  ks_set_flip(&components, shape->id);
  ks_archetype *to = ks_world_archetype(world, &components);
  const ks_shape *unplaced;
  if (!to) {
    ks_make_archetype(L, world, &components);
  } else if (to->store.count == world->capacity) {
    ks_push_full(L, world, &components);
    return FULL;
  } else if (to->store.count >= to->store.limit) {
    ks_make_rows(L, to, to->store.count + 1);
  } else if ((unplaced = unplaced_accessory(slot, to))) {
    ks_make_accessory(L, to, unplaced);
  } else {
    if (slot->archetype->store.boxed) unbox_left_behind(L, slot, shape);
    ks_world_move(world, slot, to);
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
      ks_make_accessory(L, slot->archetype, shape);
    }
  }
}

// A number for a column that the archetype has runs no Lua and needs no room.
int ks_world_set(lua_State *L) {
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

int ks_world_remove(lua_State *L) {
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
