// game.sim.store: one archetype's rows, driven column by column from Lua.
#include "api/column.h"
#include "api/core.h"

#define STORE "game.sim.store"
#define DEF "game.sim.columnDef"

static inline ks_holder *self(lua_State *L) {
  void *memory = ks_is_self(L, 1);
  if (!memory) ks_arg_refuse(L, 1, "self", "a store");
  return ks_align_to_line(memory);
}

static int32_t arg_id(lua_State *L, int arg) {
  return (int32_t)ks_arg_integer(L, arg, "id", 0, KS_MAX_COMPONENTS - 1);
}

static const ks_column *arg_column(lua_State *L, const ks_holder *holder) {
  const ks_column *column = &holder->store.columns[arg_id(L, 2)];
  if (!column->shape) ks_arg_refuse(L, 2, "id", "one of the store's components");
  return column;
}

static int64_t arg_row(lua_State *L, int arg, const ks_holder *holder) {
  if (holder->store.count == 0) ks_arg_refuse(L, arg, "row", "a live row, and the store has none");
  return ks_arg_integer(L, arg, "row", 0, holder->store.count - 1);
}

static _Noreturn void refuse_during_delete(lua_State *L, const ks_holder *holder) {
  ks_raise(L, "row %I is half deleted: end that with dropRow(%I) first",
           (lua_Integer)holder->dropping, (lua_Integer)holder->dropping);
}

static int64_t arg_row_to_drop(lua_State *L, int arg, const ks_holder *holder) {
  int64_t row = arg_row(L, arg, holder);
  if (holder->dropping >= 0 && holder->dropping != row) refuse_during_delete(L, holder);
  return row;
}

static int store_ensure_alloced(lua_State *L) {
  self(L);
  ks_claim(L, 1);
  return 0;
}

static int store_reserve(lua_State *L) {
  ks_holder *holder = self(L);
  ks_store *store = &holder->store;
  lua_Integer entity, row;
  if (!ks_to_integer(L, 2, &entity)) ks_arg_refuse(L, 2, "entity", "an integer");
  while ((row = ks_store_reserve(store, entity)) < 0) {
    ks_claim(L, 1);
    if (holder->dropping >= 0) refuse_during_delete(L, holder);
    if (store->count == store->capacity) {
      luaL_pushfail(L);
      lua_pushfstring(L, "the store of archetype %I is full: its capacity is %I rows",
                      (lua_Integer)holder->id, (lua_Integer)store->capacity);
      return 2;
    }
    ks_store_prepare(store, store->count + 1);
  }
  lua_pushinteger(L, row);
  return 1;
}

static int store_rows(lua_State *L) {
  lua_pushinteger(L, self(L)->store.count);
  return 1;
}

static int store_add_len(lua_State *L) {
  int64_t count = self(L)->store.count;
  lua_pushinteger(L, ks_arg_integer(L, 2, "total", LUA_MININTEGER, LUA_MAXINTEGER - count) + count);
  return 1;
}

static int store_bytes(lua_State *L) {
  lua_pushinteger(L, ks_store_bytes(&self(L)->store));
  return 1;
}

static int store_entities(lua_State *L) {
  ks_push_array(L, 1, self(L)->arrays);
  return 1;
}

static int store_entity_id(lua_State *L) {
  const ks_holder *holder = self(L);
  lua_pushinteger(L, holder->store.entities[arg_row(L, 2, holder)]);
  return 1;
}

// Its upvalues are the store, the epoch at the start and the next row.
static int next_entity_id(lua_State *L) {
  const ks_store *store = &ks_to_holder(L, lua_upvalueindex(1))->store;
  if (store->epoch != (uint64_t)lua_tointeger(L, lua_upvalueindex(2)))
    ks_raise(L, "entityIds is stale: %s",
             store->cause == KS_ROW_DROPPED
                 ? "a row has left the store; to delete as you go, count down from rows() - 1"
                 : ks_why_stale(store->cause));
  lua_Integer row = lua_tointeger(L, lua_upvalueindex(3));
  if (row >= store->count) {
    lua_pushnil(L);
    return 1;
  }
  lua_pushinteger(L, row + 1);
  lua_replace(L, lua_upvalueindex(3));
  lua_pushinteger(L, store->entities[row]);
  return 1;
}

static int store_entity_ids(lua_State *L) {
  uint64_t epoch = self(L)->store.epoch;
  lua_settop(L, 1);
  lua_pushinteger(L, (lua_Integer)epoch);
  lua_pushinteger(L, 0);
  lua_pushcclosure(L, next_entity_id, 3);
  return 1;
}

static int store_column(lua_State *L) {
  const ks_holder *holder = self(L);
  ks_column column = holder->store.columns[arg_id(L, 2)];
  if (column.shape)
    ks_push_column(L, 1, column);
  else
    lua_pushnil(L);
  return 1;
}

static int store_set_component(lua_State *L) {
  const ks_holder *holder = self(L);
  const ks_column *column = arg_column(L, holder);
  uint64_t cells[KS_MAX_FIELDS];
  lua_settop(L, 4);
  ks_read_cells(L, 4, 4, column->shape, cells);
  int64_t row = arg_row(L, 3, holder); // only now, since an __index may have changed the rows
  if (row == holder->store.count - 1 && ks_set_has(&holder->dropped, column->shape->id))
    refuse_during_delete(L, holder);
  if (column->shape->form == KS_BOXED) ks_boxes_reserve(L, 1, 1);
  ks_write_cells(L, 1, column, row, 4, cells);
  return 0;
}

static int store_read(lua_State *L) {
  const ks_holder *holder = self(L);
  const ks_column *column = &holder->store.columns[arg_id(L, 2)];
  int64_t row = arg_row(L, 3, holder);
  if (column->shape)
    ks_push_cells(L, 1, column, row, 0);
  else
    lua_pushnil(L);
  return 1;
}

static int store_clear_column(lua_State *L) {
  const ks_holder *holder = self(L);
  const ks_column *column = arg_column(L, holder);
  ks_clear_cells(L, 1, column, arg_row(L, 3, holder));
  return 0;
}

static int64_t arg_cell_to_drop(lua_State *L, const ks_holder *holder, const ks_column *column) {
  int64_t row = arg_row_to_drop(L, 3, holder);
  if (ks_set_has(&holder->dropped, column->shape->id))
    ks_arg_fail(L, 2, "column %d of row %I is already dropped: end the delete with dropRow",
                column->shape->id, (lua_Integer)row);
  return row;
}

static void drop_cells(lua_State *L, const ks_store *store, const ks_column *column, int64_t row) {
  ks_clear_cells(L, 1, column, row);
  for (int32_t k = 0; k < column->shape->fields; k++)
    ks_array_drop(&column->arrays[k], row, store->count - 1);
}

static int store_drop_column(lua_State *L) {
  ks_holder *holder = self(L);
  const ks_column *column = arg_column(L, holder);
  holder->dropping = arg_cell_to_drop(L, holder, column);
  holder->store.limit = 0;
  ks_set_add(&holder->dropped, column->shape->id);
  drop_cells(L, &holder->store, column, holder->dropping);
  return 0;
}

static int store_take_column(lua_State *L) {
  const ks_holder *holder = self(L);
  const ks_column *column = arg_column(L, holder);
  lua_settop(L, 3);
  // A record needs a new table. If a finaliser removes a row meanwhile, it is read again.
  for (bool current = false; !current;) {
    uint64_t epoch = holder->store.epoch;
    lua_settop(L, 3);
    ks_push_cells(L, 1, column, arg_cell_to_drop(L, holder, column), 0);
    current = epoch == holder->store.epoch;
  }
  store_drop_column(L);
  return 1;
}

static int store_drop_row(lua_State *L) {
  ks_holder *holder = self(L);
  ks_store *store = &holder->store;
  int64_t row = arg_row_to_drop(L, 2, holder), last = store->count - 1;
  // A column that is dropped already is put back, so that all of them can go the same way. Its last
  // row is cleared first: a view may have written there.
  KS_EACH_MEMBER(id, &holder->dropped) {
    const ks_column *column = &store->columns[id];
    ks_clear_cells(L, 1, column, last);
    for (int32_t k = 0; k < column->shape->fields; k++)
      ks_array_drop(&column->arrays[k], last, row);
  }
  if (store->boxed) ks_unbox_rows(L, 1, store, row, 1);
  lua_pushinteger(L, ks_store_drop(store, row, KS_ROW_DROPPED));
  holder->dropping = -1;
  holder->dropped = (ks_set){0};
  return 1;
}

static int store_destroy_column(lua_State *L) {
  const ks_holder *holder = self(L);
  const ks_column *column = arg_column(L, holder);
  for (int32_t k = 0; k < column->shape->fields; k++) {
    ks_unbox(L, 1, &column->arrays[k], 0, holder->store.count);
    ks_array_fill(&column->arrays[k], 0, holder->store.count, 0);
  }
  return 0;
}

static int store_release(lua_State *L) {
  ks_holder *holder = self(L);
  if (holder->store.boxed) { // new boxes, so that the table of the old ones goes too
    ks_push_boxes(L);
    lua_setiuservalue(L, 1, KS_BOXES);
  }
  ks_store_release(&holder->store);
  holder->dropping = -1;
  holder->dropped = (ks_set){0};
  lua_pushnil(L);
  ks_keep(L, 1, &holder->store.own);
  return 0;
}

static int store_tostring(lua_State *L) {
  const ks_holder *holder = self(L);
  lua_pushfstring(L, "store of archetype %I, %I of %I rows: %p", (lua_Integer)holder->id,
                  (lua_Integer)holder->store.count, (lua_Integer)holder->store.capacity,
                  (const void *)holder);
  return 1;
}

static int store_column_def(lua_State *L) {
  int32_t id = arg_id(L, 1);
  if (lua_isnoneornil(L, 2)) ks_arg_refuse(L, 2, "type", "a view type, a record or \"value\"");
  lua_pushfstring(L, "component %d", id);
  ks_push_def(L, 2)->shape.id = id;
  luaL_setmetatable(L, DEF);
  return 1;
}

// Pushes a table of the definitions at `arg` by their ids, and returns the number of their fields.
static int64_t push_defs(lua_State *L, int arg, ks_set *ids) {
  if (!lua_istable(L, arg)) ks_arg_refuse(L, arg, "defs", "a list of Store.columnDef results");
  lua_newtable(L);
  int kept = lua_gettop(L);
  int64_t fields = 0;
  lua_pushnil(L);
  while (lua_next(L, arg)) {
    const ks_def *def = luaL_testudata(L, -1, DEF);
    if (!def)
      ks_arg_fail(L, arg, "defs[%s] must be a result of Store.columnDef, got %s",
                  ks_describe(L, kept + 1), ks_describe(L, kept + 2));
    if (ks_set_has(ids, def->shape.id)) ks_arg_fail(L, arg, "defs has id %d twice", def->shape.id);
    ks_set_add(ids, def->shape.id);
    fields += def->shape.fields;
    lua_rawseti(L, kept, def->shape.id);
  }
  return fields;
}

static int store_new(lua_State *L) {
  lua_Integer archetype = ks_arg_integer(L, 1, "archetypeId", 0, LUA_MAXINTEGER);
  int64_t capacity = ks_arg_integer(L, 2, "capacity", 1, KS_MAX_ROWS);
  lua_settop(L, 3);
  ks_set ids = {0};
  int64_t fields = push_defs(L, 3, &ids);
  ks_holder *holder = ks_push_holder(L, capacity, fields);
  holder->id = archetype;
  KS_EACH_MEMBER(id, &ids) {
    lua_rawgeti(L, 4, id);
    ks_store_add_column(&holder->store, lua_touserdata(L, -1));
    lua_pop(L, 1);
  }
  if (holder->store.own.bytes > KS_MAX_BLOCK)
    ks_arg_refuse(L, 2, "capacity", "small enough for the columns to fit in 16 GiB");
  lua_pushvalue(L, 4);
  lua_setiuservalue(L, -2, KS_KEPT);
  ks_push_boxes(L);
  lua_setiuservalue(L, -2, KS_BOXES);
  luaL_setmetatable(L, STORE);
  return 1;
}

void ks_open_store(lua_State *L) {
  static const luaL_Reg none[] = {{NULL, NULL}};
  static const luaL_Reg metamethods[] = {
      {"__len", store_rows}, {"__tostring", store_tostring}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"ensureAlloced", store_ensure_alloced},
                                     {"reserve", store_reserve},
                                     {"rows", store_rows},
                                     {"addLen", store_add_len},
                                     {"bytes", store_bytes},
                                     {"entities", store_entities},
                                     {"entityId", store_entity_id},
                                     {"entityIds", store_entity_ids},
                                     {"column", store_column},
                                     {"setComponent", store_set_component},
                                     {"read", store_read},
                                     {"clearColumn", store_clear_column},
                                     {"dropColumn", store_drop_column},
                                     {"takeColumn", store_take_column},
                                     {"dropRow", store_drop_row},
                                     {"destroyColumn", store_destroy_column},
                                     {"release", store_release},
                                     {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"columnDef", store_column_def}, {"new", store_new}, {NULL, NULL}};
  ks_define_value_view(L);
  ks_define_class(L, DEF, none, NULL);
  ks_define_class(L, STORE, metamethods, methods);
  luaL_newlib(L, functions);
}
