// One archetype's rows: an array per field, all in one block that the caller supplies. It never
// allocates and knows nothing of Lua: a "value" column holds the numbers of boxes that api/ keeps.
//
// Rows from `count` up to `ready` are zero in every array, so that reserving one writes only its
// entity. The rest of the block is zeroed as rows approach it, and its pages stay untouched.
#ifndef KS_STORE_STORE_H
#define KS_STORE_STORE_H

#include "base/element.h"
#include "store/cause.h"

#ifndef KS_MAX_COMPONENTS
#define KS_MAX_COMPONENTS 256
#endif
_Static_assert(KS_MAX_COMPONENTS >= 1 && KS_MAX_COMPONENTS <= 65536, "component ids have 16 bits");

#define KS_MAX_FIELDS 64
#define KS_MAX_ROWS (1 << 24)
#define KS_MAX_BLOCK (INT64_C(16) << 30)
#define KS_CACHE_LINE 64

// For the steps of a spawn or a delete, where one more call shows in the time.
#define KS_INLINE static inline __attribute__((always_inline))

typedef enum ks_form { KS_TAG, KS_SCALAR, KS_RECORD, KS_BOXED } ks_form;

// What a component holds. A tag has no field, a scalar one, and a box one u32.
typedef struct ks_shape {
  int32_t id, fields;
  ks_form form;
  bool accessory;
  const char *signature; // in a world: its name and type as text, which snapshots compare
  ks_type types[KS_MAX_FIELDS];
} ks_shape;

typedef struct ks_array {
  unsigned char *data; // NULL while its group has no block
  int64_t offset;
  ks_type type;
  uint8_t size;
  bool boxed;
} ks_array;

// Memory for a group, of any content and alignment.
typedef struct ks_block {
  void *memory;
  int64_t bytes;
  int64_t serial; // the caller's name for it, which stays when the group gives the block up
} ks_block;

// The arrays that share a block: a store's own, or one accessory's.
typedef struct ks_group {
  struct ks_group *next;
  const ks_shape *accessory;
  ks_array *arrays;
  int32_t count;
  int64_t bytes; // the least that its block can have
  ks_block block;
} ks_group;

typedef struct ks_column {
  const ks_shape *shape; // NULL if the store lacks the component
  ks_array *arrays;      // one per field, and after them an accessory's presence
} ks_column;

typedef struct ks_store {
  uint64_t epoch; // rises whenever a row leaves
  int64_t count;
  ks_cause cause; // why the epoch last rose
  bool boxed;     // some array holds boxes
  int64_t limit;  // what reserve checks: `ready`, or 0 while a delete is under way
  int64_t *entities;

  int64_t ready, capacity;
  ks_group own; // its first array is `entities`, and the accessories follow it
  ks_column columns[KS_MAX_COMPONENTS];
} ks_store;

_Static_assert(offsetof(ks_store, entities) + sizeof(int64_t *) <= KS_CACHE_LINE &&
                   offsetof(ks_store, limit) < offsetof(ks_store, entities) &&
                   offsetof(ks_store, count) < offsetof(ks_store, entities) &&
                   offsetof(ks_store, entities) < offsetof(ks_store, columns),
               "what reserve needs fits in the first cache line, ahead of the column table");

static inline void *ks_align_to_line(void *memory) {
  return (unsigned char *)memory + (-(uintptr_t)memory & (KS_CACHE_LINE - 1));
}

// Makes every view of the store stale.
static inline void ks_store_end_epoch(ks_store *store, ks_cause cause) {
  store->epoch++;
  store->cause = cause;
}

// `arrays` has room for the entities and for every field of the columns to come.
void ks_store_init(ks_store *store, int64_t capacity, ks_array *arrays);
void ks_store_add_column(ks_store *store, const ks_shape *shape);

// Gives a group its block, or takes it from the group of a store with no rows. No row can be
// prepared while ks_store_unplaced finds a group without one.
void ks_store_place(ks_store *store, ks_group *group, ks_block block);
void ks_store_unplace(ks_store *store, ks_group *group);
ks_group *ks_store_unplaced(ks_store *store);

// Forgets the rows and the block of a store that has no accessories.
void ks_store_release(ks_store *store);

// An accessory's group is laid out in ks_accessory_bytes of the caller's. Once attached it moves
// with the rows, so a store that has some places it first. It becomes one of the store's columns at
// ks_store_show.
size_t ks_accessory_bytes(const ks_shape *shape);
void ks_accessory_init(ks_group *group, const ks_shape *shape, int64_t capacity);
void ks_store_attach(ks_store *store, ks_group *group);
ks_group *ks_store_accessory(const ks_store *store, const ks_shape *shape);
void ks_store_show(ks_store *store, const ks_shape *shape);

// The bytes of every block that is claimed.
int64_t ks_store_bytes(const ks_store *store);

// Makes at least `rows` rows of a claimed store ready. They are within its capacity.
void ks_store_prepare(ks_store *store, int64_t rows);

// Zeroes the row after the last, which is ready, when it was written but will not be reserved.
void ks_store_clear_next(ks_store *store);

// Removes every row and hides the accessories. The blocks stay.
void ks_store_empty(ks_store *store, ks_cause cause);

// The next row, or -1 if the store is full, is not claimed or needs ks_store_prepare.
static inline int64_t ks_store_reserve(ks_store *store, int64_t entity) {
  int64_t row = store->count;
  if (row >= store->limit) return -1;
  store->entities[row] = entity;
  store->count = row + 1;
  return row;
}

static inline unsigned char *ks_array_at(const ks_array *array, int64_t row) {
  return array->data + row * array->size;
}

// A cell is an element's bytes, in the low end of a word.
KS_INLINE uint64_t ks_array_get(const ks_array *array, int64_t row) {
  const unsigned char *data = array->data;
  if (array->size == 4) return (uint64_t)ks_load_integer(data + row * 4, KS_U32);
  if (array->size == 8) return (uint64_t)ks_load_integer(data + row * 8, KS_I64);
  return array->size == 1 ? data[row] : (uint64_t)ks_load_integer(data + row * 2, KS_U16);
}

KS_INLINE void ks_array_set(const ks_array *array, int64_t row, uint64_t cell) {
  unsigned char *data = array->data;
  if (__builtin_expect(array->size == 4, 1))
    ks_store_bits(data + row * 4, 4, cell);
  else if (array->size == 8)
    ks_store_bits(data + row * 8, 8, cell);
  else if (array->size == 1)
    ks_store_bits(data + row, 1, cell);
  else
    ks_store_bits(data + row * 2, 2, cell);
}

void ks_array_fill(const ks_array *array, int64_t first, int64_t count, uint64_t cell);

// Moves the last row's element into `row`, and leaves zero behind it.
KS_INLINE void ks_array_drop(const ks_array *array, int64_t row, int64_t last) {
  ks_array held = *array; // a copy, which the stores below cannot alias
  ks_array_set(&held, row, ks_array_get(&held, last));
  ks_array_set(&held, last, 0);
}

static inline ks_array *ks_column_presence(const ks_column *column) {
  return &column->arrays[column->shape->fields];
}

KS_INLINE void ks_column_write(const ks_column *column, int64_t row, const uint64_t *cells) {
  const ks_array *arrays = column->arrays;
  int64_t fields = column->shape->fields;
  for (int64_t k = 0; k < fields; k++) ks_array_set(&arrays[k], row, cells[k]);
}

KS_INLINE void ks_column_clear(const ks_column *column, int64_t row) {
  for (int32_t k = 0, fields = column->shape->fields; k < fields; k++)
    ks_array_set(&column->arrays[k], row, 0);
}

// Removes a row from every array. Returns the entity that was in the last row.
static inline int64_t ks_store_drop(ks_store *store, int64_t row, ks_cause cause) {
  int64_t last = --store->count, moved = store->entities[last];
  ks_store_end_epoch(store, cause);
  for (const ks_group *group = &store->own; group; group = group->next)
    for (const ks_array *array = group->arrays, *end = array + group->count; array < end; array++)
      ks_array_drop(array, row, last);
  return moved;
}

#endif
