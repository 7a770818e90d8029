// Restoring a state, all or nothing. It checks every part, then makes room for every part, and only
// then changes them, with no allocation and no Lua.
#include <inttypes.h>

#include "api/state/state.h"

// The stack of a restore. The world's functions want their world in the first place.
enum { WORLD = 1, SELF, TEXT, OBJECTS, ENTRIES, MODELS, PLAN, TOP = PLAN + KS_GRAFT_TABLES - 1 };

static bool refuse(ks_error *error, const ks_entry *entry, const char *why) {
  return ks_fail(error, "part \"%.100s\" of the save %s", entry->name, why);
}

// It allocates nothing, so a view that fits still does when the change is made.
static bool fits(const ks_part *part, const ks_entry *entry, ks_error *error) {
  if (!ks_part_usable(part, entry->name, error)) return false;
  ks_error why;
  if (part->kind == KS_UNITS_PART)
    return ks_units_check(part->object, entry->body, entry->size, &why) ||
           refuse(error, entry, why.text);
  if (part->kind == KS_BUFFER_PART) {
    int64_t size = ((ks_buffer *)part->object)->size;
    return entry->size == (uint64_t)size ||
           ks_fail(error, "part \"%.100s\" has %" PRIu64 " bytes in the save, and %" PRId64 " here",
                   entry->name, entry->size, size);
  }
  if (part->kind != KS_VIEW_PART) return true;
  const ks_view *view = part->object;
  uint64_t size = (uint64_t)ks_type_size(view->span.type), count = entry->size / size;
  bool list = view->capacity >= 0;
  if (entry->size % size != 0) return refuse(error, entry, "is damaged: it ends in an element");
  return (list ? count <= (uint64_t)view->capacity : count == (uint64_t)view->span.count) ||
         ks_fail(
             error, "part \"%.100s\" has %" PRIu64 " elements in the save, and %s%" PRId64 " here",
             entry->name, count, list ? "room for " : "", list ? view->capacity : view->span.count);
}

static bool all_fit(const ks_parts *self, const ks_entry *entries, ks_error *error) {
  for (int32_t k = 0; k < self->count; k++)
    if (entries[k].body && !fits(&self->parts[k], &entries[k], error)) return false;
  return true;
}

static void place_world(lua_State *L, int32_t index) {
  lua_rawgeti(L, OBJECTS, index + 1);
  lua_replace(L, WORLD);
}

// Puts the world in its place on the stack, and opens its snapshot.
static bool open_world(lua_State *L, int32_t index, const ks_entry *entry, ks_snapshot *snapshot,
                       ks_error *error) {
  place_world(L, index);
  return ks_snapshot_open_body(snapshot, lua_touserdata(L, WORLD), entry->body, entry->size, error);
}

// Takes the parts and the text, and builds the stack up to MODELS: the table that each part of
// plain data is to be like. NULL if the text is refused.
static const ks_entry *check(lua_State *L, bool partial, ks_error *error) {
  const ks_parts *self = luaL_checkudata(L, 1, KS_PARTS);
  size_t size;
  const char *text = ks_arg_string(L, 2, "text", &size);
  lua_settop(L, 2);
  luaL_checkstack(L, KS_PLAIN_STACK + TOP, NULL);
  lua_pushnil(L);
  lua_insert(L, WORLD);
  lua_getiuservalue(L, SELF, KS_OBJECTS);
  size_t bytes = (size_t)self->count * sizeof(ks_entry);
  ks_entry *entries = memcpy(lua_newuserdatauv(L, bytes, 0), self->entries, bytes);
  lua_newtable(L);
  if (!ks_save_read(entries, self->count, text, size, partial, error) ||
      !all_fit(self, entries, error))
    return NULL;

  for (int32_t k = 0; k < self->count; k++) {
    const ks_entry *entry = &entries[k];
    ks_snapshot snapshot;
    ks_error why = {"is damaged: its table is malformed"};
    bool sound = true;
    if (entry->body && self->parts[k].kind == KS_WORLD_PART) {
      sound = open_world(L, k, entry, &snapshot, &why) &&
              ks_restore_check(L, self->parts[k].object, snapshot, &why);
    } else if (entry->body && self->parts[k].kind == KS_PLAIN_PART) {
      sound = ks_plain_read(L, entry->body, entry->size);
      if (sound) lua_rawseti(L, MODELS, k + 1);
    }
    if (!sound) {
      refuse(error, entry, why.text);
      return NULL;
    }
  }
  return entries;
}

// Makes room in each world, or else restores each. True if it allocated.
static bool visit_worlds(lua_State *L, const ks_parts *self, const ks_entry *entries, bool apply) {
  bool allocated = false;
  for (int32_t k = 0; k < self->count; k++) {
    ks_snapshot snapshot;
    ks_error unused; // it has opened before, and a world only gains components
    if (!entries[k].body || self->parts[k].kind != KS_WORLD_PART ||
        !open_world(L, k, &entries[k], &snapshot, &unused))
      continue;
    if (apply)
      ks_restore_apply(L, self->parts[k].object, snapshot);
    else
      allocated |= ks_restore_make_room(L, self->parts[k].object, snapshot);
  }
  return allocated;
}

static void plan_tables(lua_State *L, const ks_parts *self, const ks_entry *entries) {
  for (int32_t k = 0; k < self->count; k++) {
    if (self->parts[k].kind != KS_PLAIN_PART) continue;
    lua_rawgeti(L, OBJECTS, k + 1);
    ks_graft_exclude(L, PLAN);
  }
  for (int32_t k = 0; k < self->count; k++) {
    if (self->parts[k].kind != KS_PLAIN_PART || !entries[k].body) continue;
    lua_rawgeti(L, OBJECTS, k + 1);
    lua_rawgeti(L, MODELS, k + 1);
    ks_graft_plan(L, PLAN);
  }
}

static void copy_in(const ks_part *part, const ks_entry *entry) {
  if (part->kind == KS_UNITS_PART) {
    ks_units_apply(part->object, entry->body);
  } else if (part->kind == KS_BUFFER_PART) {
    memcpy(ks_buffer_data(part->object), entry->body, entry->size);
  } else if (part->kind == KS_VIEW_PART) {
    ks_span *span = &((ks_view *)part->object)->span;
    int size = ks_type_size(span->type);
    span->count = (int64_t)entry->size / size;
    ks_span_copy_bits(*span,
                      (ks_span){(unsigned char *)entry->body, size, span->count, span->type});
  }
}

// Takes the whole stack, under a pcall that can undo the new keys.
static int change(lua_State *L) {
  const ks_parts *self = lua_touserdata(L, SELF);
  const ks_entry *entries = lua_touserdata(L, ENTRIES);
  luaL_checkstack(L, KS_PLAIN_STACK, NULL);
  while (visit_worlds(L, self, entries, false)) continue;
  ks_error error;
  if (!all_fit(self, entries, &error)) return ks_push_failure(L, &error);
  plan_tables(L, self, entries);
  ks_graft_add_keys(L, PLAN);

  ks_graft_finish(L, PLAN);
  for (int32_t k = 0; k < self->count; k++)
    if (entries[k].body) copy_in(&self->parts[k], &entries[k]);
  visit_worlds(L, self, entries, true); // last, as a view may be a column of one
  lua_pushboolean(L, true);
  return 1;
}

// restore(text, partial) gives true, or nil and a message.
static int parts_restore(lua_State *L) {
  ks_error error;
  if (!check(L, lua_toboolean(L, 3), &error)) return ks_push_failure(L, &error);
  for (int k = 0; k < KS_GRAFT_TABLES; k++) lua_newtable(L);
  lua_pushcfunction(L, change);
  for (int k = 1; k <= TOP; k++) lua_pushvalue(L, k);
  if (lua_pcall(L, TOP, 2, 0) == LUA_OK) return 2;
  ks_graft_undo(L, PLAN);
  const ks_parts *self = lua_touserdata(L, SELF);
  for (int32_t k = 0; k < self->count; k++) {
    if (self->parts[k].kind != KS_WORLD_PART) continue;
    place_world(L, k);
    ks_rest_all_empty(L, self->parts[k].object);
  }
  return lua_error(L);
}

// read(text) checks as a restore does, and gives each part's {at, size, data}: where its body is in
// the text, from 1, and the table of plain data that it holds, if it is one.
static int parts_read(lua_State *L) {
  ks_error error;
  const ks_entry *entries = check(L, false, &error);
  if (!entries) return ks_push_failure(L, &error);
  const ks_parts *self = lua_touserdata(L, SELF);
  lua_createtable(L, self->count, 0);
  for (int32_t k = 0; k < self->count; k++) {
    lua_createtable(L, 0, 3);
    ks_set_integer(L, "at", (const char *)entries[k].body - lua_tostring(L, TEXT) + 1);
    ks_set_integer(L, "size", (lua_Integer)entries[k].size);
    lua_rawgeti(L, MODELS, k + 1);
    lua_setfield(L, -2, "data");
    lua_rawseti(L, -2, k + 1);
  }
  return 1;
}

const luaL_Reg ks_reading_methods[] = {
    {"restore", parts_restore}, {"read", parts_read}, {NULL, NULL}};
