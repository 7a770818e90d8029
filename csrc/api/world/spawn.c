// Spawning. In general a spawn's table is converted aside, and written once there is room for it.
// Calls into Lua are most of the time, so a run of like spawns is read with the fewest of them,
// straight into its rows.
#include "api/world/world.h"

// The components and fields that one spawn can name.
#define MAX_WORDS 1024
#define WARY_SPAWNS 16

// The upvalues of `spawn` are the world, and then names of fields.
#define UPVALUES 255

// A spawn's argument, converted: each component's id and then its cells. The cell of a "value" is
// where it lies on the Lua stack.
typedef struct staged {
  ks_set components;
  int32_t boxes;
  bool accessories;
  const uint64_t *end;
  uint64_t words[MAX_WORDS];
} staged;

#define EACH_STAGED(at, values, world)                                                             \
  for (const uint64_t *at = (values)->words; at < (values)->end;                                   \
       at += 1 + (world)->shapes[*at]->fields)

static _Noreturn void refuse_key(lua_State *L, int arg, int key) {
  ks_arg_fail(L, arg, "every key must be one of this world's components, got %s",
              ks_describe(L, key));
}

// The table is argument `arg`.
static void stage(lua_State *L, int arg, const ks_world *world, staged *values) {
  values->components = (ks_set){0};
  values->boxes = 0;
  values->accessories = false;
  values->end = values->words;
  int type = lua_type(L, arg);
  if (type <= LUA_TNIL) return;
  if (type != LUA_TTABLE) ks_arg_refuse(L, arg, "components", "a table of values by component");

  uint64_t *at = values->words;
  lua_pushnil(L);
  for (int key = lua_gettop(L); lua_next(L, arg); lua_settop(L, key)) {
    if (!lua_isinteger(L, key)) refuse_key(L, arg, key);
    uint64_t id = (uint64_t)lua_tointeger(L, key);
    if (id >= (uint64_t)world->component_count) refuse_key(L, arg, key);
    const ks_shape *shape = world->shapes[id];
    if (shape->fields >= values->words + MAX_WORDS - at)
      ks_arg_fail(L, arg, "a spawn can name at most %d components and fields in all", MAX_WORDS);
    *at++ = id;
    if (shape->accessory)
      values->accessories = true;
    else
      ks_set_add(&values->components, (int32_t)id);
    if (shape->form == KS_BOXED) {
      luaL_checkstack(L, LUA_MINSTACK, NULL);
      lua_insert(L, key);
      *at = (uint64_t)key++;
      values->boxes++;
    } else {
      ks_read_cells(L, arg, key + 1, shape, at);
    }
    at += shape->fields;
  }
  values->end = at;
}

static const ks_shape *missing_accessory(const ks_world *world, const staged *values,
                                         const ks_archetype *archetype) {
  EACH_STAGED(at, values, world) {
    const ks_shape *shape = world->shapes[*at];
    if (shape->accessory && !ks_store_accessory(&archetype->store, shape)) return shape;
  }
  return NULL;
}

// The archetype, with room for `count` such entities; or NULL, with nil and a message pushed.
static ks_archetype *room_to_spawn(lua_State *L, ks_lua_world *self, const staged *values,
                                   int64_t count) {
  ks_world *world = &self->world;
  for (;;) {
    ks_check_no_walk(L, self, "spawn");
    ks_archetype *archetype = ks_world_archetype(world, &values->components);
    int64_t rows = count + (archetype ? archetype->store.count : 0);
    int64_t slots = ks_world_slots_needed(world, count);
    const ks_shape *missing;
    if (rows > world->capacity) {
      ks_push_full(L, world, &values->components);
      return NULL;
    } else if (slots > KS_MAX_ENTITIES) {
      luaL_pushfail(L);
      lua_pushfstring(L, "the world is full: it can hold %d entities", KS_MAX_ENTITIES);
      return NULL;
    } else if (!archetype) {
      ks_make_archetype(L, self, &values->components);
    } else if (rows > archetype->store.limit) {
      ks_make_rows(L, self, archetype, rows);
    } else if (slots > world->slot_room) {
      ks_make_slots(L, self, slots);
    } else if (values->accessories && (missing = missing_accessory(world, values, archetype))) {
      ks_make_accessory(L, self, archetype, missing);
    } else {
      if (values->boxes) ks_boxes_reserve(L, 1, values->boxes * count);
      return archetype;
    }
  }
}

static void fill_rows(lua_State *L, const ks_world *world, const staged *values, ks_store *store,
                      int64_t first, int64_t count) {
  EACH_STAGED(at, values, world) {
    const ks_shape *shape = world->shapes[*at];
    const ks_column *column = &store->columns[*at];
    if (shape->accessory) {
      ks_store_show(store, shape);
      ks_array_fill(ks_column_presence(column), first, count, 1);
    }
    if (shape->form == KS_BOXED) {
      for (int64_t row = first; row < first + count; row++)
        ks_array_set(column->arrays, row, ks_box(L, 1, (int)at[1]));
    } else if (count == 1) {
      ks_column_write(column, first, at + 1);
    } else {
      for (int32_t k = 0; k < shape->fields; k++)
        if (at[1 + k]) ks_array_fill(&column->arrays[k], first, count, at[1 + k]);
    }
  }
}

// Converts a spawn's table straight into the next row of the archetype, with raw reads, which run
// no Lua. False unless it has just that archetype's components, each as plain numbers or a tag.
KS_INLINE bool write_directly(lua_State *L, const ks_lua_world *self,
                              const ks_archetype *archetype) {
  enum { TABLE = 2, KEY, VALUE };
  if (!lua_istable(L, TABLE)) return false;
  int64_t row = archetype->store.count;
  int32_t unseen = archetype->component_count;
  _Static_assert(VALUE + KS_MAX_KEYS <= TABLE + LUA_MINSTACK, "a record's values fit on the stack");
  for (lua_pushnil(L); lua_next(L, TABLE); lua_settop(L, KEY), unseen--) {
    if (!lua_isinteger(L, KEY)) return false;
    uint64_t id = (uint64_t)lua_tointeger(L, KEY);
    if (id >= (uint64_t)self->world.component_count) return false;
    const ks_shape *shape = archetype->store.columns[id].shape;
    const ks_array *array = archetype->store.columns[id].arrays;
    if (!shape || shape->accessory) return false;
    int type = lua_type(L, VALUE);
    if (shape->form == KS_RECORD && type == LUA_TTABLE) {
      const uint8_t *key = self->keys[id];
      for (; *key; key++, array++) {
        lua_pushvalue(L, lua_upvalueindex(*key));
        if (!ks_write_number(L, -1, lua_rawget(L, VALUE), array, row)) return false;
      }
      if (key - self->keys[id] < shape->fields) return false;
    } else if (shape->form == KS_SCALAR) {
      if (!ks_write_number(L, -1, type, array, row)) return false;
    } else if (shape->form != KS_TAG || type != LUA_TBOOLEAN || !lua_toboolean(L, VALUE)) {
      return false;
    }
  }
  return unseen == 0;
}

// The upvalue that holds the name, or 0 if all are taken.
static uint8_t find_key(lua_State *L, ks_lua_world *self, const char *name) {
  lua_pushstring(L, name);
  int key = 2, end = 2 + self->key_count;
  while (key < end && !lua_rawequal(L, -1, lua_upvalueindex(key))) key++;
  if (key == end && key <= UPVALUES) {
    lua_copy(L, -1, lua_upvalueindex(key));
    self->key_count++;
  }
  lua_pop(L, 1);
  return key <= UPVALUES ? (uint8_t)key : 0;
}

// Readies the records among the components for write_directly.
static void find_keys(lua_State *L, ks_lua_world *self, const ks_set *components) {
  KS_EACH_MEMBER(id, components) {
    const ks_shape *shape = self->world.shapes[id];
    if (shape->form != KS_RECORD || shape->fields > KS_MAX_KEYS) continue;
    if (self->keys[id][0] || self->key_count == UPVALUES - 1) continue;
    for (int32_t k = 0; k < shape->fields; k++)
      self->keys[id][k] = find_key(L, self, ks_def_of(shape)->names[k]);
  }
}

static int spawn_staged(lua_State *L) {
  ks_lua_world *self = ks_world_self(L);
  ks_world *world = &self->world;
  staged values;
  stage(L, 2, world, &values);
  if (self->wary == 0) find_keys(L, self, &values.components);
  ks_archetype *archetype = room_to_spawn(L, self, &values, 1);
  if (!archetype) return 2;
  lua_pushinteger(L, ks_world_spawn(world, archetype));
  fill_rows(L, world, &values, &archetype->store, archetype->store.count - 1, 1);
  self->recent = archetype;
  return 1;
}

// Spawns come in runs of one shape, so this first bets on the archetype of the last one. A lost bet
// reads the table twice, and so the next few spawns make none.
static int spawn(lua_State *L) {
  ks_lua_world *self = ks_world_check_self(L);
  ks_world *world = &self->world;
  ks_archetype *recent = self->recent;
  if (self->wary > 0) {
    self->wary--;
  } else if (recent && !self->open_walks && recent->store.count < recent->store.limit &&
             ks_world_slots_needed(world, 1) <= world->slot_room) {
    int arguments = lua_gettop(L);
    if (arguments == 2 && write_directly(L, self, recent)) {
      lua_pushinteger(L, ks_world_spawn(world, recent));
      return 1;
    }
    lua_settop(L, arguments);
    ks_store_clear_next(&recent->store);
    self->wary = WARY_SPAWNS;
  }
  return spawn_staged(L);
}

void ks_push_spawn(lua_State *L) {
  luaL_checkstack(L, UPVALUES, NULL);
  lua_pushvalue(L, 1);
  lua_settop(L, lua_gettop(L) + UPVALUES - 1);
  lua_pushcclosure(L, spawn, UPVALUES);
}

static int world_spawn_many(lua_State *L) {
  ks_lua_world *self = ks_world_self(L);
  int64_t count = ks_arg_integer(L, 2, "count", 0, KS_MAX_ENTITIES);
  staged values;
  stage(L, 3, &self->world, &values);
  // The chunk is made before the rows, for the epoch that they will bring.
  ks_archetype *archetype = room_to_spawn(L, self, &values, count);
  for (int top = lua_gettop(L); archetype; lua_settop(L, top)) {
    uint64_t epoch = archetype->store.epoch;
    ks_push_chunk(L, 1, archetype, epoch + (uint64_t)count);
    if (!room_to_spawn(L, self, &values, count)) break;
    if (archetype->store.epoch != epoch) continue;

    int64_t first = archetype->store.count;
    for (int64_t k = 0; k < count; k++) ks_world_spawn(&self->world, archetype);
    fill_rows(L, &self->world, &values, &archetype->store, first, count);
    lua_pushinteger(L, first);
    break;
  }
  return 2;
}

const luaL_Reg ks_spawn_methods[] = {{"spawnMany", world_spawn_many}, {NULL, NULL}};
