// The userdata that holds a store, its block, and the views of its columns. A view is made once per
// epoch and then handed out again, so that a steady loop makes no garbage.
#include "api/column.h"

#define VALUE_VIEW "game.sim.values"

void ks_define_class(lua_State *L, const char *name, const luaL_Reg *metamethods,
                     const luaL_Reg *methods) {
  ks_push_metatable(L, name, metamethods);
  if (methods) {
    lua_createtable(L, 0, 64); // sparse, so that a method is found at the first probe
    lua_pushvalue(L, -2);
    luaL_setfuncs(L, methods, 1);
    lua_setfield(L, -2, "__index");
  }
  lua_pop(L, 1);
}

ks_holder *ks_push_holder(lua_State *L, int64_t capacity, int64_t fields) {
  size_t size = sizeof(ks_holder) + (size_t)(fields + 1) * sizeof(ks_array);
  ks_holder *holder = ks_align_to_line(lua_newuserdatauv(L, size + KS_CACHE_LINE - 1, KS_CACHE));
  memset(holder, 0, sizeof *holder);
  ks_store_init(&holder->store, capacity, holder->arrays);
  holder->dropping = -1;
  lua_newtable(L);
  lua_setiuservalue(L, -2, KS_CACHE);
  return holder;
}

void ks_keep(lua_State *L, int owner, const void *key) {
  lua_getiuservalue(L, owner, KS_KEPT);
  lua_insert(L, -2);
  lua_rawsetp(L, -2, key);
  lua_pop(L, 1);
}

void ks_push_kept(lua_State *L, int owner, const void *key) {
  lua_getiuservalue(L, owner, KS_KEPT);
  lua_rawgetp(L, -1, key);
  lua_remove(L, -2);
}

void *ks_push_block(lua_State *L, int64_t bytes) {
  if (bytes > KS_MAX_BLOCK)
    ks_raise(L, "capacity is too large: these columns would take %I bytes, and the limit is 16 GiB",
             (lua_Integer)bytes);
  return ks_new_block(L, (size_t)bytes, 0);
}

// Pushes the cache, emptied of what an earlier epoch left in it.
static void push_cache(lua_State *L, int index) {
  ks_holder *holder = ks_to_holder(L, index);
  lua_getiuservalue(L, index, KS_CACHE);
  if (holder->cached == holder->store.epoch) return;
  holder->cached = holder->store.epoch;
  lua_pushnil(L);
  while (lua_next(L, -2)) {
    lua_copy(L, -2, -1);
    lua_pushnil(L);
    lua_rawset(L, -4);
  }
}

// Pushes what the holder at `index` has handed out under `key` in this epoch; false, with nothing
// pushed, if there is none.
static bool push_cached(lua_State *L, int index, const void *key) {
  push_cache(L, index);
  bool found = lua_rawgetp(L, -1, key) != LUA_TNIL;
  lua_copy(L, -1, -2);
  lua_pop(L, found ? 1 : 2);
  return found;
}

// Records the value on top of the stack, and leaves it there.
static void cache(lua_State *L, int index, const void *key) {
  push_cache(L, index);
  lua_pushvalue(L, -2);
  lua_rawsetp(L, -2, key);
  lua_pop(L, 1);
}

void ks_claim(lua_State *L, int index) {
  ks_store *store = &ks_to_holder(L, index)->store;
  if (store->entities) return;
  void *block = ks_push_block(L, store->own.bytes);
  if (store->entities) {
    lua_pop(L, 1);
    return;
  }
  ks_keep(L, index, &store->own);
  ks_store_place(store, &store->own, (ks_block){.memory = block, .bytes = store->own.bytes});
  // Views that were made while it had no block are empty so far, and will grow with the rest.
  for (const ks_array *array = store->own.arrays; array < store->own.arrays + store->own.count;
       array++) {
    if (array->boxed || !push_cached(L, index, array)) continue;
    ((ks_view *)lua_touserdata(L, -1))->span.data = array->data;
    lua_pop(L, 1);
  }
}

// A "value" column, indexed like a view. Its user value is the holder.
typedef struct value_view {
  const ks_store *store;
  const ks_array *array;
  uint64_t epoch;
} value_view;

void ks_push_new_array(lua_State *L, int index, const ks_array *array, int metatable) {
  ks_holder *holder = ks_to_holder(L, index);
  if (array->boxed) {
    value_view *view = lua_newuserdatauv(L, sizeof *view, 1);
    *view = (value_view){&holder->store, array, holder->store.epoch};
    luaL_getmetatable(L, VALUE_VIEW);
  } else {
    ks_view *view = lua_newuserdatauv(L, sizeof *view, 1);
    // An empty archetype may lose its block while such a view is still current.
    bool placed = holder->in_world ? holder->store.count > 0 : array->data != NULL;
    unsigned char *data = placed ? array->data : (unsigned char *)holder;
    *view = (ks_view){.span = {.data = data, .stride = array->size, .type = array->type},
                      .lease = &holder->lease,
                      .epoch = holder->store.epoch,
                      .capacity = -1,
                      .readonly = array == holder->arrays};
    lua_pushvalue(L, metatable);
  }
  lua_setmetatable(L, -2);
  lua_pushvalue(L, index);
  lua_setiuservalue(L, -2, 1);
}

void ks_push_array(lua_State *L, int index, const ks_array *array) {
  if (push_cached(L, index, array)) return;
  luaL_getmetatable(L, KS_VIEW);
  ks_push_new_array(L, index, array, lua_gettop(L));
  lua_remove(L, -2);
  // ks_claim finds only the cached view, so one that a finaliser made meanwhile must be the one.
  if (push_cached(L, index, array))
    lua_remove(L, -2);
  else
    cache(L, index, array);
}

void ks_push_column(lua_State *L, int index, ks_column column) {
  const ks_shape *shape = column.shape;
  if (shape->form != KS_RECORD) {
    ks_push_array(L, index, column.arrays);
    return;
  }
  const ks_store *store = &ks_to_holder(L, index)->store;
  while (!push_cached(L, index, shape)) {
    uint64_t epoch = store->epoch;
    lua_createtable(L, 0, shape->fields);
    for (int32_t k = 0; k < shape->fields; k++) {
      ks_push_array(L, index, &column.arrays[k]);
      lua_setfield(L, -2, ks_def_of(shape)->names[k]);
    }
    if (store->epoch == epoch) cache(L, index, shape);
    lua_pop(L, 1);
  }
}

// Leaves three arguments, and the holder after them.
enum { HOLDER = 4 };

static const value_view *open_values(lua_State *L) {
  const value_view *view = luaL_testudata(L, 1, VALUE_VIEW);
  if (!view) ks_arg_refuse(L, 1, "v", "a \"value\" column");
  if (view->epoch != view->store->epoch)
    ks_raise(L, "this view is stale: %s", ks_why_stale(view->store->cause));
  lua_settop(L, HOLDER - 1);
  lua_getiuservalue(L, 1, 1);
  return view;
}

static void push_value(lua_State *L, const value_view *view, int64_t row) {
  static const ks_shape boxed = {.form = KS_BOXED};
  ks_push_cells(L, HOLDER, &(ks_column){&boxed, (ks_array *)view->array}, row, 0);
}

static int values_index(lua_State *L) {
  const value_view *view = open_values(L);
  push_value(L, view, ks_arg_index(L, view->store->count));
  return 1;
}

static int values_newindex(lua_State *L) {
  const value_view *view = open_values(L);
  int64_t row = ks_arg_index(L, view->store->count);
  ks_boxes_reserve(L, HOLDER, 1);
  ks_unbox(L, HOLDER, view->array, row, 1);
  ks_array_set(view->array, row, ks_box(L, HOLDER, 3));
  return 0;
}

static int values_len(lua_State *L) {
  lua_pushinteger(L, open_values(L)->store->count);
  return 1;
}

static int values_next(lua_State *L) {
  const value_view *view = open_values(L);
  lua_Integer row = ks_arg_integer(L, 2, "index", -1, KS_MAX_ROWS) + 1;
  if (row >= view->store->count) return 0;
  lua_pushinteger(L, row);
  push_value(L, view, row);
  return 2;
}

static int values_pairs(lua_State *L) {
  lua_pushcfunction(L, values_next);
  lua_pushvalue(L, 1);
  lua_pushinteger(L, -1);
  return 3;
}

void ks_define_value_view(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__index", values_index},
                                         {"__newindex", values_newindex},
                                         {"__len", values_len},
                                         {"__pairs", values_pairs},
                                         {NULL, NULL}};
  ks_define_class(L, VALUE_VIEW, metamethods, NULL);
}
