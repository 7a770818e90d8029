// Laying a store's arrays out, and keeping the rows ahead of its count zeroed.
#include "store/store.h"

// Rows zeroed at a time: few enough to be still in the cache when they are written.
#define STEP 1024
#define FIRST_STEP 32

// An array starts on a cache line. The spare line after it keeps the arrays of a capacity that is a
// power of two out of each other's cache sets.
static int64_t array_bytes(int64_t capacity, ks_type type) {
  return (capacity * ks_type_size(type) + KS_CACHE_LINE - 1) / KS_CACHE_LINE * KS_CACHE_LINE +
         KS_CACHE_LINE;
}

// `bytes` counts the spare line of the last array, which pays for aligning the block.
static void add_array(ks_group *group, int64_t capacity, ks_type type, bool boxed) {
  group->arrays[group->count++] = (ks_array){
      .offset = group->bytes, .type = type, .size = (uint8_t)ks_type_size(type), .boxed = boxed};
  group->bytes += array_bytes(capacity, type);
}

static void add_fields(ks_group *group, const ks_shape *shape, int64_t capacity) {
  for (int32_t k = 0; k < shape->fields; k++)
    add_array(group, capacity, shape->types[k], shape->form == KS_BOXED);
}

static void zero(const ks_group *group, int64_t first, int64_t count) {
  for (int32_t k = 0; k < group->count; k++) ks_array_fill(&group->arrays[k], first, count, 0);
}

void ks_array_fill(const ks_array *array, int64_t first, int64_t count, uint64_t cell) {
  if (count == 0) return;
  unsigned char *to = ks_array_at(array, first);
  size_t size = array->size, total = (size_t)count * size;
  if (cell == 0) {
    memset(to, 0, total);
    return;
  }
  ks_array_set(array, first, cell);
  for (size_t done = size; done < total; done *= 2)
    memcpy(to + done, to, done < total - done ? done : total - done);
}

void ks_store_init(ks_store *store, int64_t capacity, ks_array *arrays) {
  memset(store, 0, sizeof *store);
  store->capacity = capacity;
  store->own.arrays = arrays;
  add_array(&store->own, capacity, KS_I64, false);
}

void ks_store_add_column(ks_store *store, const ks_shape *shape) {
  store->columns[shape->id] = (ks_column){shape, store->own.arrays + store->own.count};
  add_fields(&store->own, shape, store->capacity);
  store->boxed |= shape->form == KS_BOXED;
}

void ks_store_place(ks_store *store, ks_group *group, ks_block block) {
  group->block = block;
  unsigned char *start = ks_align_to_line(block.memory);
  for (int32_t k = 0; k < group->count; k++)
    group->arrays[k].data = start + group->arrays[k].offset;
  zero(group, 0, store->ready);
  store->entities = (int64_t *)store->own.arrays[0].data;
}

void ks_store_unplace(ks_store *store, ks_group *group) {
  group->block = (ks_block){.serial = group->block.serial};
  for (int32_t k = 0; k < group->count; k++) group->arrays[k].data = NULL;
  store->limit = store->ready = 0;
  store->entities = (int64_t *)store->own.arrays[0].data;
}

ks_group *ks_store_unplaced(ks_store *store) {
  ks_group *group = &store->own;
  while (group && group->block.memory) group = group->next;
  return group;
}

void ks_store_release(ks_store *store) {
  ks_store_empty(store, KS_STORE_RELEASED);
  ks_store_unplace(store, &store->own);
}

size_t ks_accessory_bytes(const ks_shape *shape) {
  return sizeof(ks_group) + (size_t)(shape->fields + 1) * sizeof(ks_array);
}

void ks_accessory_init(ks_group *group, const ks_shape *shape, int64_t capacity) {
  *group = (ks_group){.accessory = shape, .arrays = (void *)(group + 1)};
  add_fields(group, shape, capacity);
  add_array(group, capacity, KS_U8, false);
}

void ks_store_attach(ks_store *store, ks_group *group) {
  if (!group->block.memory) store->limit = store->ready = 0;
  store->boxed |= group->accessory->form == KS_BOXED;
  group->next = store->own.next;
  store->own.next = group;
}

ks_group *ks_store_accessory(const ks_store *store, const ks_shape *shape) {
  ks_group *group = store->own.next;
  while (group && group->accessory != shape) group = group->next;
  return group;
}

void ks_store_show(ks_store *store, const ks_shape *shape) {
  ks_column *column = &store->columns[shape->id];
  if (!column->shape) *column = (ks_column){shape, ks_store_accessory(store, shape)->arrays};
}

int64_t ks_store_bytes(const ks_store *store) {
  int64_t bytes = 0;
  for (const ks_group *group = &store->own; group; group = group->next) bytes += group->block.bytes;
  return bytes;
}

void ks_store_prepare(ks_store *store, int64_t rows) {
  if (rows > store->ready) {
    int64_t ready = rows <= FIRST_STEP ? FIRST_STEP : (rows + STEP - 1) / STEP * STEP;
    if (ready > store->capacity) ready = store->capacity;
    for (const ks_group *group = &store->own; group; group = group->next)
      zero(group, store->ready, ready - store->ready);
    store->ready = ready;
  }
  store->limit = store->ready;
}

void ks_store_clear_next(ks_store *store) { zero(&store->own, store->count, 1); }

void ks_store_empty(ks_store *store, ks_cause cause) {
  ks_store_end_epoch(store, cause);
  store->count = store->limit = store->ready = 0;
  for (const ks_group *group = store->own.next; group; group = group->next)
    store->columns[group->accessory->id] = (ks_column){0};
}
