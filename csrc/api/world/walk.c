// Queries, and the walks over them by chunk and by entity.
//
// A walk is both the state and the closing value of a generic `for`, so a `break` or an error ends
// it. A closed walk is kept for the next loop, which therefore makes no garbage.
#include "api/world/world.h"
#include "base/xxh.h"
#include "store/query.h"

#define WALK "game.sim.walk"
#define SEAL ((uintptr_t)UINT64_C(0x6b7377616c6b6572))
#define MAX_CACHED_QUERIES 4096
#define MAX_IDLE_WALKS 16

typedef enum stage { IDLE, BEFORE_CHUNKS, IN_CHUNKS, IN_ENTITIES, OVER } stage;

enum { WALK_WORLD = 1, WALK_QUERY, WALK_THREAD, WALK_ENTITIES };

typedef struct walk {
  uintptr_t seal;
  ks_lua_world *owner;
  ks_filter filter;
  stage stage;
  int64_t next;
  const ks_query *matches; // by chunk
  int64_t *entities;       // by entity: those that matched at the start
  int64_t count, room;
  uint64_t restores;
} walk;

// w:without(c) is the complement of c's number, so that it allocates nothing.
static int world_without(lua_State *L) {
  const ks_shape *shape = ks_arg_component(L, 2, &ks_world_self(L)->world);
  if (lua_gettop(L) > 2) ks_arg_fail(L, 3, "without takes one component: call it for each");
  lua_pushinteger(L, ~(lua_Integer)shape->id);
  return 1;
}

static void arg_filter(lua_State *L, const ks_world *world, bool by_chunk, ks_filter *filter) {
  *filter = (ks_filter){0};
  for (int arg = 2, last = lua_gettop(L); arg <= last; arg++) {
    lua_Integer term;
    if (!ks_to_integer(L, arg, &term) || (term < 0 ? ~term : term) >= world->component_count)
      ks_arg_refuse(L, arg, "term", "one of this world's components, or w:without of one");
    const ks_shape *shape = world->shapes[term < 0 ? ~term : term];
    if (!shape->accessory)
      ks_set_add(term < 0 ? &filter->without : &filter->with, shape->id);
    else if (term < 0 && by_chunk)
      ks_arg_fail(L, arg,
                  "%s is an accessory, so a chunk mixes rows with and without it: test "
                  "chunk:presence, or loop with w:each",
                  ks_def_of(shape)->label);
    else
      ks_set_add(term < 0 ? &filter->without_accessories : &filter->with_accessories, shape->id);
  }
}

// Pushes the filter's query, up to date. The world is at `owner`.
static const ks_query *push_query(lua_State *L, int owner, const ks_filter *filter) {
  ks_lua_world *self = lua_touserdata(L, owner);
  const ks_world *world = &self->world;
  lua_Integer key = (lua_Integer)XXH3_64bits(filter, sizeof *filter);
  for (int top = lua_gettop(L);; lua_settop(L, top)) {
    lua_getiuservalue(L, owner, KS_QUERIES);
    lua_rawgeti(L, -1, key);
    ks_query *found = lua_touserdata(L, -1);
    if (!found && self->queries++ >= MAX_CACHED_QUERIES) {
      lua_newtable(L);
      lua_setiuservalue(L, owner, KS_QUERIES);
      self->queries = 0;
      continue;
    }
    ks_query fresh = {.filter = *filter};
    if (!found || memcmp(&found->filter, filter, sizeof *filter) != 0) found = &fresh;
    int32_t room = ks_query_room(found, world);
    if (found != &fresh && room <= found->room) {
      ks_query_update(found, world);
      lua_remove(L, -2);
      return found;
    }
    // A finaliser may add to the old query meanwhile, but only within its smaller room.
    room += found->count;
    ks_query *made = lua_newuserdatauv(L, sizeof *made + (size_t)room * sizeof(void *), 0);
    memcpy(made, found, sizeof *made + (size_t)found->count * sizeof(void *));
    made->room = room;
    lua_rawseti(L, top + 1, key);
  }
}

static int world_count(lua_State *L) {
  ks_filter filter;
  arg_filter(L, &ks_world_self(L)->world, false, &filter);
  lua_pushinteger(L, ks_query_gather(push_query(L, 1, &filter), NULL));
  return 1;
}

// Ends the walk at `index`, and lets the world change again.
static void finish(lua_State *L, int index, walk *self) {
  if (self->stage == IN_CHUNKS) {
    self->owner->open_walks--;
    lua_pushnil(L);
    lua_setiuservalue(L, index, WALK_THREAD);
  }
  self->stage = OVER;
}

// A coroutine that dies of an error closes nothing, and neither does one that is dropped. So the
// walks are counted again here, leaving out those of dead coroutines and those already collected.
void ks_refuse_if_walking(lua_State *L, ks_lua_world *self, const char *action) {
  int32_t open = 0;
  lua_getiuservalue(L, 1, KS_WALKS);
  int walks = lua_gettop(L), key = walks + 1;
  for (lua_pushnil(L); lua_next(L, walks); lua_settop(L, key)) {
    walk *other = lua_touserdata(L, key);
    if (other->stage != IN_CHUNKS) continue;
    lua_getiuservalue(L, key, WALK_THREAD);
    lua_State *thread = lua_tothread(L, -1);
    lua_Debug frame;
    if (lua_status(thread) <= LUA_YIELD && lua_getstack(thread, 0, &frame))
      open++;
    else
      finish(L, key, other);
  }
  lua_pop(L, 1);
  self->open_walks = open;
  if (open)
    ks_raise(L,
             "cannot %s inside a w:query loop: append the entities to a kernel.list and act on it "
             "after the loop, as w:deleteMany(list) does, or loop with w:each",
             action);
}

static walk *push_walk(lua_State *L, ks_lua_world *owner) {
  if (owner->idle_walks > 0) {
    lua_getiuservalue(L, 1, KS_IDLE_WALKS);
    lua_rawgeti(L, -1, owner->idle_walks);
    lua_pushboolean(L, false);
    lua_rawseti(L, -3, owner->idle_walks--);
    lua_remove(L, -2);
    return lua_touserdata(L, -1);
  }
  walk *made = lua_newuserdatauv(L, sizeof *made, WALK_ENTITIES);
  *made = (walk){.seal = (uintptr_t)made ^ SEAL, .owner = owner};
  luaL_setmetatable(L, WALK);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, WALK_WORLD);
  lua_getiuservalue(L, 1, KS_WALKS);
  lua_pushvalue(L, -2);
  lua_pushboolean(L, true);
  lua_rawset(L, -3);
  lua_pop(L, 1);
  return made;
}

static int walk_close(lua_State *L) {
  walk *self = ks_sealed_self(L, sizeof *self, SEAL);
  if (!self || self->stage == IDLE) return 0;
  finish(L, 1, self);
  if (self->owner->idle_walks == MAX_IDLE_WALKS) return 0;
  lua_getiuservalue(L, 1, WALK_WORLD);
  lua_getiuservalue(L, -1, KS_IDLE_WALKS);
  lua_pushvalue(L, 1);
  lua_rawseti(L, -2, self->owner->idle_walks + 1);
  self->owner->idle_walks++;
  self->stage = IDLE;
  return 0;
}

static int next_entity(lua_State *L, walk *self) {
  if (self->restores != self->owner->restores)
    ks_raise(L, "the world was restored during this w:each loop: start another");
  while (self->next < self->count) {
    int64_t entity = self->entities[self->next++];
    if (ks_filter_entity(&self->filter, &self->owner->world, entity)) {
      lua_pushinteger(L, entity);
      return 1;
    }
  }
  return 0;
}

// The world is locked from the first step, so a query that is never walked locks nothing.
static bool lock(lua_State *L, walk *self) {
  lua_getiuservalue(L, 1, WALK_WORLD);
  ks_filter filter = self->filter;
  const ks_query *matches = push_query(L, lua_gettop(L), &filter);
  if (self->stage != BEFORE_CHUNKS) return false;
  lua_setiuservalue(L, 1, WALK_QUERY);
  lua_pushthread(L);
  lua_setiuservalue(L, 1, WALK_THREAD);
  self->matches = matches;
  self->stage = IN_CHUNKS;
  self->owner->open_walks++;
  return true;
}

static int next_chunk(lua_State *L, walk *self) {
  if (self->stage == BEFORE_CHUNKS && !lock(L, self)) return 0;
  ks_archetype *archetype = ks_query_next(self->matches, &self->next);
  if (!archetype) return 0;
  lua_getiuservalue(L, 1, WALK_WORLD);
  ks_push_chunk(L, lua_gettop(L), archetype, archetype->store.epoch);
  return 1;
}

static int walk_next(lua_State *L) {
  walk *self = ks_sealed_self(L, sizeof *self, SEAL);
  if (!self)
    ks_raise(L, "a walk needs all the results of w:query or w:each: make that call in the `for` "
                "itself, where it costs little");
  if (self->stage != IDLE && self->stage != OVER) {
    if (self->stage == IN_ENTITIES ? next_entity(L, self) : next_chunk(L, self)) return 1;
    if (self->stage != IDLE) finish(L, 1, self);
  }
  lua_pushnil(L);
  return 1;
}

// Returns what a generic `for` takes, given the walk on top of the stack.
static int start(lua_State *L, walk *self, const ks_filter *filter, stage first) {
  self->filter = *filter;
  self->stage = first;
  self->next = 0;
  luaL_getmetafield(L, -1, "next");
  lua_pushvalue(L, -2);
  lua_pushnil(L);
  lua_pushvalue(L, -2);
  return 4;
}

static int world_query(lua_State *L) {
  ks_lua_world *owner = ks_world_self(L);
  ks_filter filter;
  arg_filter(L, &owner->world, true, &filter);
  return start(L, push_walk(L, owner), &filter, BEFORE_CHUNKS);
}

static int world_each(lua_State *L) {
  ks_lua_world *owner = ks_world_self(L);
  ks_filter filter;
  arg_filter(L, &owner->world, false, &filter);
  walk *self = push_walk(L, owner);
  int index = lua_gettop(L);
  for (;; lua_settop(L, index)) {
    const ks_query *matches = push_query(L, 1, &filter);
    int64_t count = ks_query_gather(matches, NULL);
    if (count <= self->room) {
      self->count = ks_query_gather(matches, self->entities);
      break;
    }
    int64_t room = count + count / 2;
    self->entities = ks_new_block(L, (size_t)room * sizeof(int64_t), 0);
    self->room = room;
    lua_setiuservalue(L, index, WALK_ENTITIES);
  }
  lua_settop(L, index);
  self->restores = owner->restores;
  return start(L, self, &filter, IN_ENTITIES);
}

void ks_define_walk(lua_State *L) {
  static const luaL_Reg metamethods[] = {
      {"__close", walk_close}, {"next", walk_next}, {NULL, NULL}};
  ks_define_class(L, WALK, metamethods, NULL);
}

const luaL_Reg ks_walk_methods[] = {{"query", world_query},
                                    {"each", world_each},
                                    {"count", world_count},
                                    {"without", world_without},
                                    {NULL, NULL}};
