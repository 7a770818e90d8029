// A chunk: one archetype's rows, as they are until a row enters or leaves.
#include "api/world/world.h"

#define CHUNK "game.sim.chunk"
#define SEAL ((uintptr_t)UINT64_C(0x6b736368756e6b73))

// A chunk's user values are the archetype's holder, which keeps the world alive, and then a place
// for each of the first arrays. A column that starts at one is kept there, where one call finds it.
// The holder keeps the other columns.
enum { HOLDER = 1, FIRST_ARRAY, MOST_ARRAYS = 32 };

// The upvalue of the methods.
#define VIEW_METATABLE lua_upvalueindex(1)

typedef struct chunk {
  uintptr_t seal;
  const ks_world *world;
  const ks_store *store;
  uint64_t epoch;
} chunk;

void ks_push_chunk(lua_State *L, int owner, ks_archetype *archetype, uint64_t epoch) {
  ks_holder *holder = (ks_holder *)archetype;
  lua_getiuservalue(L, owner, KS_CHUNKS);
  if (holder->chunk == epoch + 1) {
    lua_rawgeti(L, -1, archetype->number + 1);
    return;
  }
  int32_t arrays = archetype->store.own.count;
  chunk *made =
      lua_newuserdatauv(L, sizeof *made, HOLDER + (arrays < MOST_ARRAYS ? arrays : MOST_ARRAYS));
  *made = (chunk){(uintptr_t)made ^ SEAL, lua_touserdata(L, owner), &archetype->store, epoch};
  ks_push_kept(L, owner, archetype);
  lua_setiuservalue(L, -2, HOLDER);
  luaL_setmetatable(L, CHUNK);
  lua_pushvalue(L, -1);
  lua_rawseti(L, -3, archetype->number + 1);
  holder->chunk = epoch + 1;
}

KS_INLINE const chunk *self(lua_State *L) {
  const chunk *rows = ks_sealed_self(L, sizeof *rows, SEAL);
  if (!rows) ks_arg_refuse(L, 1, "self", "a chunk");
  if (rows->epoch != rows->store->epoch)
    ks_raise(L, "this chunk is stale: %s", ks_why_stale(rows->store->cause));
  return rows;
}

static int push_holder(lua_State *L) {
  lua_getiuservalue(L, 1, HOLDER);
  return lua_gettop(L);
}

// Returns the view on top of the stack, unless a finaliser changed the rows while it was made.
static int if_current(lua_State *L) {
  self(L);
  return 1;
}

// Makes a column that the chunk keeps at `place`. Only a record gives its shape.
static int keep_column(lua_State *L, int place, const ks_array *arrays, const ks_shape *record) {
  int holder = push_holder(L);
  if (record) {
    lua_createtable(L, 0, record->fields);
    for (int32_t k = 0; k < record->fields; k++) {
      ks_push_new_array(L, holder, &arrays[k], VIEW_METATABLE);
      lua_setfield(L, -2, ks_def_of(record)->names[k]);
    }
  } else {
    ks_push_new_array(L, holder, arrays, VIEW_METATABLE);
  }
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, 1, place);
  return if_current(L);
}

static int chunk_len(lua_State *L) {
  lua_pushinteger(L, self(L)->store->count);
  return 1;
}

static int chunk_entities(lua_State *L) {
  const ks_store *store = self(L)->store;
  if (lua_getiuservalue(L, 1, FIRST_ARRAY) != LUA_TNIL) return 1;
  return keep_column(L, FIRST_ARRAY, store->own.arrays, NULL);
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
  if (!column.shape) {
    lua_pushnil(L);
    return 1;
  }
  ptrdiff_t array = shape->accessory ? MOST_ARRAYS : column.arrays - rows->store->own.arrays;
  if (array >= MOST_ARRAYS) {
    ks_push_column(L, push_holder(L), column);
    return if_current(L);
  }
  int place = FIRST_ARRAY + (int)array;
  if (lua_getiuservalue(L, 1, place) != LUA_TNIL) return 1;
  return keep_column(L, place, column.arrays, shape->form == KS_RECORD ? shape : NULL);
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
  ks_push_metatable(L, CHUNK, metamethods);
  lua_createtable(L, 0, 64); // sparse, so that a method is found at the first probe
  luaL_getmetatable(L, KS_VIEW);
  luaL_setfuncs(L, methods, 1);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
}
