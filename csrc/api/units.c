// The part of game.sim.units that touches bytes. Every function is a closure over its table, so
// that a script calls it with a dot. lua/game/sim/units.lua adds names, views and the GPU.
#include "api/units.h"

#include <math.h>

#include "api/core.h"
#include "api/memory.h"
#include "units/offsets.h"

static ks_units *self(lua_State *L) { return lua_touserdata(L, lua_upvalueindex(1)); }

static ks_unit *arg_unit(lua_State *L) {
  ks_units *units = self(L);
  return &units->slots[ks_arg_integer(L, 1, "slot", 0, units->capacity - 1)];
}

static ks_caste *arg_caste(lua_State *L, int arg) {
  lua_Integer kind;
  ks_caste *caste = ks_to_integer(L, arg, &kind) ? ks_units_caste(self(L), kind) : NULL;
  if (!caste) ks_arg_refuse(L, arg, "kind", "the kind of one of the table's castes");
  return caste;
}

static float arg_state(lua_State *L, int arg) {
  return (float)ks_arg_integer(L, arg, "state", KS_STATE_EMPTY, KS_STATE_LAST);
}

static float arg_finite(lua_State *L, int arg, const char *name) {
  float value = (float)ks_arg_number(L, arg, name);
  if (!isfinite(value)) ks_arg_refuse(L, arg, name, "finite as an f32");
  return value;
}

static int units_write(lua_State *L) {
  ks_unit *slot = arg_unit(L), unit;
  unit.x = arg_finite(L, 2, "x");
  unit.y = arg_finite(L, 3, "y");
  unit.z = arg_finite(L, 4, "z");
  unit.heading = arg_finite(L, 5, "heading");
  unit.state = arg_state(L, 7);
  // An empty slot reads as kind 0, and what was read can be written back.
  bool blank = unit.state == KS_STATE_EMPTY && ks_arg_number(L, 6, "kind") == 0;
  unit.kind = blank ? 0 : (float)arg_caste(L, 6)->kind;
  unit.state_time = arg_finite(L, 8, "stateTime");
  unit.seed = arg_finite(L, 9, "seed");
  *slot = unit;
  return 0;
}

static int units_read(lua_State *L) {
  const ks_unit *unit = arg_unit(L);
  lua_pushnumber(L, unit->x);
  lua_pushnumber(L, unit->y);
  lua_pushnumber(L, unit->z);
  lua_pushnumber(L, unit->heading);
  lua_pushinteger(L, ks_truncate(unit->kind));
  lua_pushinteger(L, ks_truncate(unit->state));
  lua_pushnumber(L, unit->state_time);
  lua_pushnumber(L, unit->seed);
  return 8;
}

static int units_set_state(lua_State *L) {
  ks_unit *unit = arg_unit(L);
  float state = arg_state(L, 2), time = lua_isnoneornil(L, 3) ? 0 : arg_finite(L, 3, "stateTime");
  unit->state = state;
  unit->state_time = time;
  return 0;
}

static int units_clear_range(lua_State *L) {
  int64_t first, count;
  ks_arg_range(L, 1, self(L)->capacity, &first, &count);
  ks_units_clear(self(L), (int32_t)first, (int32_t)count);
  return 0;
}

static int units_count_live(lua_State *L) {
  int64_t first = 0, count = self(L)->capacity;
  if (!lua_isnoneornil(L, 1) || !lua_isnoneornil(L, 2)) ks_arg_range(L, 1, count, &first, &count);
  lua_pushinteger(L, ks_units_count_live(self(L), (int32_t)first, (int32_t)count));
  return 1;
}

static int units_range(lua_State *L) {
  const ks_caste *caste = arg_caste(L, 1);
  lua_pushinteger(L, caste->first);
  lua_pushinteger(L, (lua_Integer)caste->blocks * caste->size);
  return 2;
}

static int units_block_size(lua_State *L) {
  lua_pushinteger(L, arg_caste(L, 1)->size);
  return 1;
}

static int units_alloc_block(lua_State *L) {
  ks_caste *caste = arg_caste(L, 1);
  int32_t first = ks_units_alloc(self(L), caste);
  if (first >= 0) {
    lua_pushinteger(L, first);
    return 1;
  }
  luaL_pushfail(L);
  lua_pushfstring(L, "no free block of kind %d: all %d are in use", caste->kind, caste->blocks);
  return 2;
}

static int units_free_block(lua_State *L) {
  ks_caste *caste = arg_caste(L, 1);
  int32_t first = (int32_t)ks_arg_integer(L, 2, "first", 0, self(L)->capacity - 1);
  ks_error error;
  if (!ks_units_free(self(L), caste, first, &error)) ks_arg_fail(L, 2, "%s", error.text);
  return 0;
}

static int units_free_blocks(lua_State *L) {
  lua_pushinteger(L, arg_caste(L, 1)->free);
  return 1;
}

static int units_reset(lua_State *L) {
  ks_units_reset(self(L));
  return 0;
}

static int units_snapshot(lua_State *L) {
  luaL_Buffer text;
  size_t size = ks_units_snapshot_size(self(L));
  ks_copier out = {{ks_copier_take, 0}, (unsigned char *)luaL_buffinitsize(L, &text, size)};
  ks_units_write(self(L), &out.sink);
  luaL_pushresultsize(&text, size);
  return 1;
}

static int units_restore(lua_State *L) {
  size_t size;
  const char *text = ks_arg_string(L, 1, "text", &size);
  ks_error error;
  if (!ks_units_check(self(L), text, size, &error)) ks_arg_fail(L, 1, "text %s", error.text);
  ks_units_apply(self(L), text);
  return 0;
}

ks_units *ks_push_units_of(lua_State *L, int index) {
  return ks_push_upvalue_of(L, index, "restore", units_restore) ? lua_touserdata(L, -1) : NULL;
}

// create(kind, blocks, size, ...) gives a table of the functions above, with `mem` and `capacity`.
static int units_create(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"write", units_write},          {"read", units_read},
      {"setState", units_set_state},   {"clearRange", units_clear_range},
      {"countLive", units_count_live}, {"range", units_range},
      {"blockSize", units_block_size}, {"allocBlock", units_alloc_block},
      {"freeBlock", units_free_block}, {"freeBlocks", units_free_blocks},
      {"reset", units_reset},          {"snapshot", units_snapshot},
      {"restore", units_restore},      {NULL, NULL}};
  ks_units layout = {0};
  for (int arg = 1, last = lua_gettop(L); arg <= last; arg += 3) {
    int32_t kind = (int32_t)ks_arg_integer(L, arg, "kind", 1, KS_MAX_KIND);
    int32_t blocks = (int32_t)ks_arg_integer(L, arg + 1, "blocks", 0, KS_MAX_SLOTS);
    int32_t size = (int32_t)ks_arg_integer(L, arg + 2, "size", 1, KS_MAX_SLOTS);
    ks_error error;
    if (!ks_units_add_caste(&layout, kind, blocks, size, &error)) ks_raise(L, "%s", error.text);
  }

  luaL_newlibtable(L, functions);
  lua_pushinteger(L, layout.capacity);
  lua_setfield(L, -2, "capacity");
  ks_units *units = ks_new_block(L, sizeof *units + layout.words * sizeof(uint64_t), 1);
  *units = layout;
  units->taken = memset(units + 1, 0, layout.words * sizeof(uint64_t));
  ks_buffer *memory = ks_push_buffer(L, layout.capacity * (int64_t)sizeof(ks_unit));
  units->slots = (ks_unit *)ks_buffer_data(memory);
  lua_pushvalue(L, -1);
  lua_setfield(L, -4, "mem");
  lua_setiuservalue(L, -2, 1);
  luaL_setfuncs(L, functions, 1);
  return 1;
}

// Pushes a read-only view of part of the fresh f32 view at `whole`, and returns its first float.
static float *push_places(lua_State *L, int whole, int64_t first, int64_t count) {
  ks_span span = ((ks_view *)lua_touserdata(L, whole))->span;
  span.data = ks_span_at(&span, first);
  span.count = count;
  ks_push_view(L, whole, span)->readonly = true;
  return (float *)span.data;
}

// scatter(kind, size, spacing, variants) gives x and z of all the variants, then of each in turn.
static int units_scatter(lua_State *L) {
  uint64_t kind = (uint64_t)ks_arg_integer(L, 1, "kind", 1, KS_MAX_KIND);
  int64_t size = ks_arg_integer(L, 2, "size", 1, KS_MAX_SLOTS);
  double spacing = ks_arg_number(L, 3, "spacing");
  int64_t variants = ks_arg_integer(L, 4, "variants", 1, 8), total = variants * size;
  luaL_checkstack(L, 24, NULL);
  ks_push_fresh_view(L, KS_F32, 2 * total);
  int whole = lua_gettop(L);
  push_places(L, whole, 0, total);
  push_places(L, whole, total, total);
  for (int64_t variant = 0; variant < variants; variant++) {
    float *x = push_places(L, whole, variant * size, size);
    float *z = push_places(L, whole, total + variant * size, size);
    ks_offsets_scatter(x, z, (int32_t)size, spacing, kind << 8 | (uint64_t)variant);
  }
  return lua_gettop(L) - whole;
}

// formation(files, ranks, spacing) gives x and z.
static int units_formation(lua_State *L) {
  int64_t files = ks_arg_integer(L, 1, "files", 1, KS_MAX_SLOTS);
  int64_t ranks = ks_arg_integer(L, 2, "ranks", 1, KS_MAX_SLOTS / files), count = files * ranks;
  double spacing = ks_arg_number(L, 3, "spacing");
  ks_push_fresh_view(L, KS_F32, 2 * count);
  int whole = lua_gettop(L);
  float *x = push_places(L, whole, 0, count), *z = push_places(L, whole, count, count);
  ks_offsets_formation(x, z, (int32_t)files, (int32_t)ranks, spacing);
  return 2;
}

void ks_open_units(lua_State *L) {
  static const luaL_Reg functions[] = {{"create", units_create},
                                       {"scatter", units_scatter},
                                       {"formation", units_formation},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  ks_set_integer(L, "MAX_SLOTS", KS_MAX_SLOTS);
  ks_set_integer(L, "MAX_KIND", KS_MAX_KIND);
  ks_set_integer(L, "MAX_STATE", KS_STATE_LAST);
  ks_set_integer(L, "MAX_CASTES", KS_MAX_CASTES);
}
