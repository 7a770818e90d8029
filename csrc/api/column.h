// What game.sim.store and game.sim.world share: column types, Lua values in and out of columns, the
// userdata that holds a store, and its views.
//
// Every block is a userdata, so the collector counts it and nothing here needs a finaliser. Making
// one can run a user's finaliser, which may change the store: allocate first, then look again.
#ifndef KS_API_COLUMN_H
#define KS_API_COLUMN_H

#include "api/memory.h"
#include "store/world.h"

// The user values of a holder. A world has the first two, and shares them with its archetypes.
enum {
  KS_BOXES = 1, // the Lua values of "value" columns
  KS_KEPT,      // a table of what C points to, each under its own address
  KS_CACHE,     // what has been handed out during this epoch
};

// A shape with its names, whose strings its user value keeps alive.
typedef struct ks_def {
  ks_shape shape;
  const char *label; // what messages call the component
  const char *names[KS_MAX_FIELDS];
} ks_def;

static inline const ks_def *ks_def_of(const ks_shape *shape) { return (const ks_def *)shape; }

// A store as Lua holds it, from the first cache line of its userdata.
typedef struct ks_holder {
  union {
    ks_lease lease;
    ks_store store;
    ks_archetype archetype; // in a world
  };
  uint64_t cached; // the epoch of KS_CACHE
  bool in_world;
  uint64_t chunk; // in a world: 1 more than the epoch of its latest chunk, or 0

  // Outside a world: its id, and the row of a delete that is under way, or -1.
  int64_t id, dropping;
  ks_set dropped;

  ks_array arrays[];
} ks_holder;

_Static_assert(offsetof(ks_lease, epoch) == offsetof(ks_store, epoch) &&
                   offsetof(ks_lease, count) == offsetof(ks_store, count) &&
                   offsetof(ks_lease, cause) == offsetof(ks_store, cause),
               "a store begins with the lease of its views");

static inline ks_holder *ks_to_holder(lua_State *L, int index) {
  return ks_align_to_line(lua_touserdata(L, index));
}

// column_value.c

// Pushes the definition of the type at `arg`, where nil is a tag. Its label is the string on top of
// the stack, which it replaces.
ks_def *ks_push_def(lua_State *L, int arg);

// The value at `index` is a number.
uint64_t ks_to_cell(lua_State *L, int index, ks_type type);

// Writes the value at `index`, of Lua type `type`. False if it is no number.
KS_INLINE bool ks_write_number(lua_State *L, int index, int type, const ks_array *array,
                               int64_t row) {
  if (type != LUA_TNUMBER) return false;
  if (__builtin_expect(array->type == KS_F32, 1)) {
    double number = lua_tonumber(L, index);
    ks_store_number(array->data + row * 4, KS_F32, number);
  } else {
    ks_array_set(array, row, ks_to_cell(L, index, array->type));
  }
  return true;
}

// Converts the value at `index`, part of argument `arg`, to a cell per field, or raises. It may run
// a record's __index. A "value" needs no converting, and its cell is left alone.
void ks_read_cells(lua_State *L, int arg, int index, const ks_shape *shape, uint64_t *cells);

// `owner` is the index of a holder or a world, here and below. A record goes into the table at
// `into`, or into a new one if that is 0.
void ks_push_cells(lua_State *L, int owner, const ks_column *column, int64_t row, int into);

void ks_push_boxes(lua_State *L);

// Only this can run out of memory, so it comes before any change. None of these runs a finaliser.
void ks_boxes_reserve(lua_State *L, int owner, int64_t count);

// Puts the value at `index` in a reserved box, and returns its number: 0 for nil.
uint64_t ks_box(lua_State *L, int owner, int index);

// Lets go of the values in some rows of an array, if it holds boxes, and leaves them nil.
void ks_unbox(lua_State *L, int owner, const ks_array *array, int64_t first, int64_t count);
void ks_unbox_rows(lua_State *L, int owner, const ks_store *store, int64_t first, int64_t count);

// Writes what ks_read_cells gave for the value at `index`. A "value" has a box reserved.
KS_INLINE void ks_write_cells(lua_State *L, int owner, const ks_column *column, int64_t row,
                              int index, const uint64_t *cells) {
  const ks_shape *shape = column->shape;
  if (shape->form == KS_SCALAR) {
    ks_array_set(column->arrays, row, cells[0]);
  } else if (shape->form == KS_RECORD) {
    ks_column_write(column, row, cells);
  } else if (shape->form == KS_BOXED) {
    ks_unbox(L, owner, column->arrays, row, 1);
    ks_array_set(column->arrays, row, ks_box(L, owner, index));
  }
}

static inline void ks_clear_cells(lua_State *L, int owner, const ks_column *column, int64_t row) {
  if (column->shape->form == KS_BOXED) ks_unbox(L, owner, column->arrays, row, 1);
  ks_column_clear(column, row);
}

// column_view.c

// Pushes a holder with room for `fields` fields, and with no columns, boxes or KS_KEPT yet.
ks_holder *ks_push_holder(lua_State *L, int64_t capacity, int64_t fields);

// Pops a value into the owner's KS_KEPT, and pushes one from it.
void ks_keep(lua_State *L, int owner, const void *key);
void ks_push_kept(lua_State *L, int owner, const void *key);

// Pushes a block for columns, or raises if it would be past the limit.
void *ks_push_block(lua_State *L, int64_t bytes);

// Gives the holder at `index`, which is in no world, its block, unless it has it.
void ks_claim(lua_State *L, int index);

// Pushes a new, current view. `metatable` is the index of that of views.
void ks_push_new_array(lua_State *L, int index, const ks_array *array, int metatable);

// Each pushes a current view. The same one comes again until the epoch ends.
void ks_push_array(lua_State *L, int index, const ks_array *array);
void ks_push_column(lua_State *L, int index, ks_column column);

// Makes the metatable `name`, and an __index of `methods` that have it as their first upvalue.
void ks_define_class(lua_State *L, const char *name, const luaL_Reg *metamethods,
                     const luaL_Reg *methods);
void ks_define_value_view(lua_State *L);

#endif
