// A chunk: one archetype's rows, as they are until a row enters or leaves.
#include "api/world.h"

#define CHUNK "game.sim.chunk"

// Its user value is the archetype's holder, which keeps the world alive.
typedef struct chunk {
  const ks_world *world;
  const ks_store *store;
  uint64_t epoch;
} chunk;

void ks_push_chunk(lua_State *L, int owner, const ks_archetype *archetype, uint64_t epoch) {
  const ks_store *store = &archetype->store;
  ks_push_kept(L, owner, archetype);
  int holder = lua_gettop(L);
  if (epoch != store->epoch || !ks_push_cached(L, holder, store)) {
    chunk *made = lua_newuserdatauv(L, sizeof *made, 1);
    *made = (chunk){lua_touserdata(L, owner), store, epoch};
    lua_pushvalue(L, holder);
    lua_setiuservalue(L, -2, 1);
    luaL_setmetatable(L, CHUNK);
    if (epoch == store->epoch) ks_cache(L, holder, store);
  }
  lua_remove(L, holder);
}

static const chunk *self(lua_State *L) {
  const chunk *rows = ks_is_self(L, 1);
  if (!rows) ks_arg_refuse(L, 1, "self", "a chunk");
  if (rows->epoch != rows->store->epoch)
    ks_raise(L, "this chunk is stale: a row has entered or left its archetype; query again");
  return rows;
}

static int push_holder(lua_State *L) {
  lua_getiuservalue(L, 1, 1);
  return lua_gettop(L);
}

// Returns the view on top of the stack, unless a finaliser changed the rows while it was made.
static int if_current(lua_State *L) {
  self(L);
  return 1;
}

static int chunk_len(lua_State *L) {
  lua_pushinteger(L, self(L)->store->count);
  return 1;
}

static int chunk_entities(lua_State *L) {
  const ks_store *store = self(L)->store;
  ks_push_array(L, push_holder(L), store->own.arrays);
  return if_current(L);
}

static int chunk_has(lua_State *L) {
  const chunk *rows = self(L);
  lua_pushboolean(L, rows->store->columns[ks_arg_component(L, 2, rows->world)->id].shape != NULL);
  return 1;
}

static int chunk_column(lua_State *L) {
  const chunk *rows = self(L);
  const ks_shape *shape = ks_arg_component(L, 2, rows->world);
  if (shape->form == KS_TAG)
    ks_arg_fail(L, 2, "%s is a tag, and has no column of values: use chunk:%s",
                ks_def_of(shape)->label, shape->accessory ? "presence" : "has");
  ks_column column = rows->store->columns[shape->id];
  if (column.shape)
    ks_push_column(L, push_holder(L), column);
  else
    lua_pushnil(L);
  return if_current(L);
}

static int chunk_presence(lua_State *L) {
  const chunk *rows = self(L);
  const ks_shape *shape = ks_arg_component(L, 2, rows->world);
  if (!shape->accessory)
    ks_arg_fail(L, 2, "%s is not an accessory, and has no presence column: use chunk:has",
                ks_def_of(shape)->label);
  const ks_column *column = &rows->store->columns[shape->id];
  if (column->shape)
    ks_push_array(L, push_holder(L), ks_column_presence(column));
  else
    lua_pushnil(L);
  return if_current(L);
}

void ks_define_chunk(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__len", chunk_len}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"entities", chunk_entities},
                                     {"has", chunk_has},
                                     {"column", chunk_column},
                                     {"presence", chunk_presence},
                                     {NULL, NULL}};
  ks_define_class(L, CHUNK, metamethods, methods);
}
