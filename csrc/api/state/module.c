// The private half of game.sim.state: telling kinds of part, binding a list of parts, and what a
// diff needs of C.
#include "api/state/state.h"

// Replaces a unit table or a world on top of the stack by its userdata. False if it is no part.
static bool to_part(lua_State *L, ks_part *part) {
  void *object;
  if ((object = ks_push_units_of(L, -1))) {
    *part = (ks_part){KS_UNITS_PART, object};
    lua_remove(L, -2);
  } else if ((object = ks_push_world_of(L, -1))) {
    *part = (ks_part){KS_WORLD_PART, object};
    lua_remove(L, -2);
  } else if ((object = ks_buffer_test(L, -1))) {
    *part = (ks_part){KS_BUFFER_PART, object};
  } else if ((object = luaL_testudata(L, -1, KS_VIEW))) {
    *part = (ks_part){KS_VIEW_PART, object};
  } else {
    *part = (ks_part){KS_PLAIN_PART, NULL};
    return lua_istable(L, -1);
  }
  return true;
}

// kind(value) gives "unit table", "world", "buffer", "table", "view", "list" or "read-only view",
// and for the last three their element type. It gives nothing for any other value.
static int state_kind(lua_State *L) {
  static const char *const names[] = {[KS_UNITS_PART] = "unit table",
                                      [KS_WORLD_PART] = "world",
                                      [KS_BUFFER_PART] = "buffer",
                                      [KS_PLAIN_PART] = "table"};
  lua_settop(L, 1);
  ks_part part;
  if (!to_part(L, &part)) return 0;
  if (part.kind != KS_VIEW_PART) {
    lua_pushstring(L, names[part.kind]);
    return 1;
  }
  const ks_view *view = part.object;
  lua_pushstring(L, view->readonly ? "read-only view" : view->capacity < 0 ? "view" : "list");
  lua_pushstring(L, ks_type_name(view->span.type));
  return 2;
}

// The stack of `bind`.
enum { LIST = 1, SELF, OBJECTS, ITEM };

static const char *keep_text(lua_State *L, const char *key) {
  if (lua_getfield(L, ITEM, key) != LUA_TSTRING) ks_arg_fail(L, LIST, "a part has no %s", key);
  const char *text = lua_tostring(L, -1);
  lua_rawsetp(L, OBJECTS, text);
  return text;
}

// bind(list) takes a {name, type, object} for each part, in the order of their names' bytes, and
// gives the parts with their methods; or nil and a message.
static int state_bind(lua_State *L) {
  luaL_checktype(L, LIST, LUA_TTABLE);
  lua_settop(L, LIST);
  size_t count = lua_rawlen(L, LIST);
  if (count > KS_MAX_PARTS) ks_raise(L, "a state can have at most %d parts", KS_MAX_PARTS);
  ks_parts *self = lua_newuserdatauv(L, sizeof *self + count * (sizeof(ks_entry) + sizeof(ks_part)),
                                     KS_FIRST_SCRATCH + KS_SCRATCHES - 1);
  *self = (ks_parts){.count = (int32_t)count, .entries = (ks_entry *)(self + 1)};
  self->parts = (ks_part *)(self->entries + count);
  lua_newtable(L);
  for (int32_t k = 0; k < self->count; k++, lua_settop(L, OBJECTS)) {
    ks_entry *entry = &self->entries[k];
    ks_part *part = &self->parts[k];
    lua_rawgeti(L, LIST, k + 1);
    *entry = (ks_entry){.name = keep_text(L, "name")};
    entry->type = keep_text(L, "type");
    lua_getfield(L, ITEM, "object");
    if (!to_part(L, part)) ks_arg_fail(L, LIST, "a part has no object");
    // A world that came twice would lose, to the first restore, room that the second counts on.
    if (part->kind != KS_PLAIN_PART && lua_rawgetp(L, OBJECTS, part->object) != LUA_TNIL)
      ks_arg_fail(L, LIST, "parts has one object twice");
    lua_settop(L, ITEM + 1);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, OBJECTS, part->object);
    lua_rawseti(L, OBJECTS, k + 1);
    ks_error error;
    if (!ks_part_usable(part, entry->name, &error)) return ks_push_failure(L, &error);
  }
  lua_setiuservalue(L, SELF, KS_OBJECTS);
  self->head_size = ks_save_head_size(self->entries, self->count);
  if (self->head_size > KS_MAX_BYTES) ks_raise(L, "the parts' names can have at most 1 GiB in all");
  self->head = lua_newuserdatauv(L, self->head_size, 0);
  lua_setiuservalue(L, SELF, KS_HEAD);
  ks_save_start_head(self->entries, self->count, self->head);
  luaL_setmetatable(L, KS_PARTS);
  return 1;
}

// components(world) gives each one's {name, accessory} by its id, with a {name, type} for each
// field in the list part. A lone number has no name.
static int state_components(lua_State *L) {
  const ks_lua_world *self = ks_push_world_of(L, 1);
  if (!self) ks_arg_refuse(L, 1, "world", "a world");
  lua_newtable(L);
  for (int32_t id = 0; id < self->world.component_count; id++) {
    const ks_def *def = ks_def_of(self->world.shapes[id]);
    lua_newtable(L);
    lua_pushstring(L, def->label);
    lua_setfield(L, -2, "name");
    lua_pushboolean(L, def->shape.accessory);
    lua_setfield(L, -2, "accessory");
    for (int32_t k = 0; k < def->shape.fields; k++) {
      lua_newtable(L);
      lua_pushstring(L, def->names[k]);
      lua_setfield(L, -2, "name");
      lua_pushstring(L, ks_type_name(def->shape.types[k]));
      lua_setfield(L, -2, "type");
      lua_rawseti(L, -2, k + 1);
    }
    lua_rawseti(L, -2, id);
  }
  return 1;
}

// mismatch(a, i, b, j, count) gives how many of the `count` bytes from a[i] and b[j] are the same
// before the first that is not.
static int state_mismatch(lua_State *L) {
  enum { STRETCH = 256 };
  size_t a_size, b_size;
  const char *a = ks_arg_string(L, 1, "a", &a_size), *b = ks_arg_string(L, 3, "b", &b_size);
  lua_Integer count =
      ks_arg_integer(L, 5, "count", 0, (lua_Integer)(a_size < b_size ? a_size : b_size));
  a += ks_arg_integer(L, 2, "i", 1, (lua_Integer)a_size - count + 1) - 1;
  b += ks_arg_integer(L, 4, "j", 1, (lua_Integer)b_size - count + 1) - 1;
  lua_Integer same = 0;
  while (count - same >= STRETCH && memcmp(a + same, b + same, STRETCH) == 0) same += STRETCH;
  while (same < count && a[same] == b[same]) same++;
  lua_pushinteger(L, same);
  return 1;
}

void ks_open_state(lua_State *L) {
  static const luaL_Reg none[] = {{NULL, NULL}};
  static const luaL_Reg functions[] = {{"kind", state_kind},
                                       {"bind", state_bind},
                                       {"components", state_components},
                                       {"mismatch", state_mismatch},
                                       {NULL, NULL}};
  ks_push_metatable(L, KS_PARTS, none);
  lua_newtable(L);
  luaL_setfuncs(L, ks_reading_methods, 0);
  ks_add_writing_methods(L);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
  luaL_newlib(L, functions);
  ks_set_integer(L, "MAX_DEPTH", KS_MAX_PLAIN_DEPTH);
}
