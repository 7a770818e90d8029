// A world's calls on a list of entities. Each changes all of them, or none.
#include "api/world/world.h"
#include "store/move.h"

#define NO_RANGE "it takes a whole list"

// A world keeps the memory of the last list that it copied, under this key of KS_KEPT. A call takes
// it out while it works, so that a finaliser's call gets other memory.
static const char SPARE_IDS = 0;

static ks_span push_ids(lua_State *L, int64_t count) {
  if (count > KS_MAX_BYTES / 8)
    ks_arg_fail(L, 2, "list can hold at most %I entities", (lua_Integer)(KS_MAX_BYTES / 8));
  size_t bytes = (size_t)count * 8;
  ks_push_kept(L, 1, &SPARE_IDS);
  if (!lua_isuserdata(L, -1) || lua_rawlen(L, -1) < bytes) {
    lua_pop(L, 1);
    ks_new_block(L, bytes + bytes / 4, 0);
  }
  lua_pushboolean(L, false);
  ks_keep(L, 1, &SPARE_IDS);
  return (ks_span){lua_touserdata(L, -1), 8, count, KS_I64};
}

// Gives back what push_ids left on top of the stack, if the ids are there. It allocates nothing.
static void spare_ids(lua_State *L, const ks_span *ids) {
  if (lua_type(L, -1) == LUA_TUSERDATA && lua_touserdata(L, -1) == ids->data)
    ks_keep(L, 1, &SPARE_IDS);
}

static ks_span read_array(lua_State *L) {
  enum { UNPOPPED = 64 }; // elements stay on the stack, since a pop is one more call into Lua
  ks_span ids = push_ids(L, (int64_t)lua_rawlen(L, 2));
  luaL_checkstack(L, UNPOPPED + LUA_MINSTACK, NULL);
  int top = lua_gettop(L);
  for (lua_Integer k = 0; k < ids.count; k++) {
    int type = lua_rawgeti(L, 2, k + 1), whole;
    lua_Integer entity = lua_tointegerx(L, -1, &whole);
    if (type != LUA_TNUMBER || !whole)
      ks_arg_fail(L, 2, "list[%I] must be an entity, got %s", k + 1, ks_describe(L, -1));
    memcpy(ids.data + k * 8, &entity, 8);
    if (k % UNPOPPED == UNPOPPED - 1) lua_settop(L, top);
  }
  lua_settop(L, top);
  return ids;
}

// The ids of argument 2, in memory that a change of the world leaves alone.
static ks_span arg_ids(lua_State *L) {
  if (lua_istable(L, 2)) return read_array(L);
  const ks_view *view = luaL_testudata(L, 2, KS_VIEW);
  if (!view) ks_arg_refuse(L, 2, "list", "an array of entities, or a kernel.list or a view of i64");
  if (view->span.type != KS_I64)
    ks_arg_fail(L, 2, "list must be of i64, to hold entities, but is of %s",
                ks_type_name(view->span.type));
  if (!view->lease) return view->span;
  int top = lua_gettop(L);
  for (ks_span ids = {0};; ids = push_ids(L, view->span.count)) { // a column, perhaps of this world
    if (ks_arg_view(L, 2, "list")->span.count == ids.count) {
      if (ids.count) memcpy(ids.data, view->span.data, (size_t)ids.count * 8);
      return ids;
    }
    lua_settop(L, top);
  }
}

static ks_slot *slot_at(const ks_world *world, const ks_span *ids, int64_t index) {
  return ks_world_find(world, ks_load_integer(ks_span_at(ids, index), KS_I64));
}

static void tally(lua_State *L, ks_world *world, ks_span ids, bool distinct) {
  lua_Integer dead = ks_move_tally(world, ids, distinct);
  if (dead >= 0)
    ks_arg_fail(L, 2, "list[%I] is entity %I, which is not alive", dead + lua_istable(L, 2),
                (lua_Integer)ks_load_integer(ks_span_at(&ids, dead), KS_I64));
}

static int world_delete_many(lua_State *L) {
  ks_lua_world *self = ks_world_self(L);
  ks_world *world = &self->world;
  ks_span ids = arg_ids(L);
  ks_check_no_walk(L, self, "delete");
  tally(L, world, ids, false);
  int32_t before = world->live;
  for (int64_t k = 0; k < ids.count; k++) {
    ks_slot *slot = slot_at(world, &ids, k);
    if (slot) ks_delete_entity(L, world, slot);
  }
  spare_ids(L, &ids);
  lua_pushinteger(L, before - world->live);
  return 1;
}

static ks_set target_of(const ks_archetype *from, const ks_change *change) {
  ks_set components = from->components;
  ks_set_flip(&components, change->shape->id);
  return components;
}

// Finds each listed archetype's target, and returns one whose target is too full, or NULL.
static const ks_archetype *find_targets(lua_State *L, ks_lua_world *self, const ks_change *change) {
  for (ks_archetype *from = self->world.listed; from; from = from->next_listed) {
    if (!ks_change_moves(change, from)) continue;
    ks_check_no_walk(L, self, "move an entity to another archetype");
    ks_set components = target_of(from, change);
    from->target = ks_world_archetype(&self->world, &components);
    int64_t rows = from->listed < from->store.count ? from->listed : from->store.count;
    if (rows + (from->target ? from->target->store.count : 0) > self->world.capacity) return from;
  }
  return NULL;
}

static void make_room(lua_State *L, ks_lua_world *self, ks_archetype *from,
                      const ks_change *change) {
  if (change->shape->accessory && change->setting) ks_make_accessory(L, self, from, change->shape);
  if (!ks_change_moves(change, from)) return;
  ks_set components = target_of(from, change);
  ks_archetype *to = ks_make_archetype(L, self, &components);
  for (const ks_shape *lacking; (lacking = ks_move_lacks(from, NULL, to));)
    ks_make_accessory(L, self, to, lacking);
  ks_make_rows(L, self, to, 1);
}

// Returns with room for the change, or false with nil and a message pushed.
static bool make_all_room(lua_State *L, ks_lua_world *self, ks_span ids, const ks_change *change) {
  ks_world *world = &self->world;
  for (bool distinct = false;;) {
    tally(L, world, ids, distinct);
    const ks_archetype *blocked = find_targets(L, self, change);
    if (blocked && distinct) {
      ks_set components = target_of(blocked, change);
      ks_push_full(L, world, &components);
      return false;
    }
    if (blocked) { // it may fit yet, if the list repeats itself
      distinct = true;
      continue;
    }
    int64_t allocations = self->allocations;
    uint64_t tallies = world->tallies; // a finaliser's own tally links the archetypes anew
    for (ks_archetype *from = world->listed; from && world->tallies == tallies;
         from = from->next_listed)
      make_room(L, self, from, change);
    if (self->allocations == allocations) return true;
  }
}

// A "value" to set is argument 4.
static int change_many(lua_State *L, ks_lua_world *self, const ks_change *change) {
  ks_world *world = &self->world;
  const ks_shape *shape = change->shape;
  ks_span ids = arg_ids(L);
  if (!make_all_room(L, self, ids, change)) return 2;
  bool boxing = shape->form == KS_BOXED && change->setting, boxed = false;
  if (boxing) ks_boxes_reserve(L, 1, ids.count);

  for (const ks_archetype *from = world->listed; from; from = from->next_listed)
    boxed |= from->store.boxed;
  for (int64_t k = 0; boxed && k < ids.count; k++) {
    const ks_slot *slot = slot_at(world, &ids, k);
    const ks_column *column = &slot->archetype->store.columns[shape->id];
    if (ks_change_moves(change, slot->archetype))
      ks_unbox_left_behind(L, slot, shape);
    else if (column->shape && shape->form == KS_BOXED)
      ks_clear_cells(L, 1, column, slot->row);
  }
  ks_move_many(world, ids, change);
  for (int64_t k = 0; boxing && k < ids.count; k++) {
    const ks_slot *slot = slot_at(world, &ids, k);
    const ks_array *array = slot->archetype->store.columns[shape->id].arrays;
    if (!ks_array_get(array, slot->row)) ks_array_set(array, slot->row, ks_box(L, 1, 4));
  }
  for (ks_archetype *from = world->listed; from; from = from->next_listed)
    ks_rest_if_empty(L, world, from);
  spare_ids(L, &ids);
  lua_pushboolean(L, true);
  return 1;
}

static int world_set_many(lua_State *L) {
  ks_lua_world *self = ks_world_self(L);
  const ks_shape *shape = ks_arg_component(L, 3, &self->world);
  ks_arg_no_more(L, 5, NO_RANGE ", one component and one value");
  lua_settop(L, 4);
  uint64_t cells[KS_MAX_FIELDS];
  ks_read_cells(L, 4, 4, shape, cells);
  return change_many(L, self, &(ks_change){shape, true, shape->form == KS_BOXED ? NULL : cells});
}

static int world_remove_many(lua_State *L) {
  ks_lua_world *self = ks_world_self(L);
  const ks_shape *shape = ks_arg_component(L, 3, &self->world);
  ks_arg_no_more(L, 4, NO_RANGE " and one component");
  return change_many(L, self, &(ks_change){.shape = shape});
}

const luaL_Reg ks_many_methods[] = {{"deleteMany", world_delete_many},
                                    {"setMany", world_set_many},
                                    {"removeMany", world_remove_many},
                                    {NULL, NULL}};
