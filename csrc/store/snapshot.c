// Writing a world's snapshot, checking one that may hold any bytes, and applying it.
#include "store/snapshot.h"

#include <inttypes.h>

#include "base/xxh.h"

#define MAGIC "KSWD"
#define VERSION 1
#define CHECKSUM_AT 8
#define BODY_AT 16

static void put32(ks_sink *out, int64_t number) { ks_put(out, &(uint32_t){(uint32_t)number}, 4); }

// The arrays that a snapshot holds of a column: all but the boxes.
#define EACH_SAVED(array, column)                                                                  \
  for (const ks_array *array = (column)->arrays + ((column)->shape->form == KS_BOXED);             \
       array < ks_column_presence(column) + (column)->shape->accessory; array++)

static int64_t saved_row_bytes(const ks_shape *shape) {
  int64_t bytes = shape->accessory;
  for (int32_t k = shape->form == KS_BOXED; k < shape->fields; k++)
    bytes += ks_type_size(shape->types[k]);
  return bytes;
}

// Collects the ids of an archetype's columns. False if nothing would show that it was left out.
static bool saved_columns(const ks_archetype *archetype, ks_set *ids) {
  const ks_store *store = &archetype->store;
  *ids = archetype->components;
  for (const ks_group *group = store->own.next; group; group = group->next)
    if (store->columns[group->accessory->id].shape) ks_set_add(ids, group->accessory->id);
  return store->count > 0 || !ks_set_equal(ids, &archetype->components);
}

static void put_section(ks_sink *out, const ks_store *store, const ks_set *ids) {
  int64_t columns = 0;
  KS_EACH_MEMBER(id, ids) { columns++; }
  put32(out, store->count);
  put32(out, columns);
  KS_EACH_MEMBER(id, ids) { put32(out, id); }
  ks_put(out, store->entities, (size_t)store->count * 8);
  KS_EACH_MEMBER(id, ids) {
    EACH_SAVED(array, &store->columns[id]) {
      ks_put(out, array->data, (size_t)store->count * array->size);
    }
  }
}

// Ids on their way to a sink, a piece at a time.
typedef struct id_piece {
  size_t count;
  int64_t ids[KS_SMALL_PIECE / 8];
} id_piece;

static inline void put_id(ks_sink *out, id_piece *piece, int64_t id) {
  piece->ids[piece->count++] = id;
  if (piece->count < sizeof piece->ids / 8) return;
  ks_put(out, piece->ids, sizeof piece->ids);
  piece->count = 0;
}

// The free slots as the ids that they will give out, in that order, and then the retired ones.
static void put_vacant(ks_sink *out, const ks_world *world) {
  int32_t vacant = world->slot_count - world->live;
  if (!out->take) {
    out->size += (size_t)vacant * 8;
    return;
  }
  id_piece piece;
  piece.count = 0;
  for (int32_t slot = world->free; slot >= 0; slot = world->slots[slot].row)
    put_id(out, &piece, ks_entity_of(slot, world->slots[slot].generation));
  for (int32_t slot = 0; vacant > world->free_count && slot < world->slot_count; slot++)
    if (world->slots[slot].generation == 0) put_id(out, &piece, slot);
  ks_put(out, piece.ids, piece.count * 8);
}

void ks_snapshot_write_body(ks_world *world, ks_sink *out) {
  ks_archetype *const *ordered = ks_world_ordered(world);
  ks_set ids;
  int32_t sections = 0;
  for (int32_t k = 0; k < world->archetype_count; k++) sections += saved_columns(ordered[k], &ids);

  put32(out, world->component_count);
  put32(out, world->slot_count);
  put32(out, world->slot_count - world->live);
  put32(out, sections);
  for (int32_t id = 0; id < world->component_count; id++)
    ks_put(out, world->shapes[id]->signature, strlen(world->shapes[id]->signature) + 1);
  for (int32_t k = 0; k < world->archetype_count; k++)
    if (saved_columns(ordered[k], &ids)) put_section(out, &ordered[k]->store, &ids);
  put_vacant(out, world);
}

size_t ks_snapshot_size(ks_world *world) {
  ks_sink count = {.size = BODY_AT};
  ks_snapshot_write_body(world, &count);
  return count.size;
}

void ks_snapshot_write(ks_world *world, unsigned char *to) {
  ks_copier out = {{ks_copier_take, 0}, to};
  ks_put(&out.sink, MAGIC, 4);
  put32(&out.sink, VERSION);
  out.sink.size = BODY_AT;
  ks_snapshot_write_body(world, &out.sink);
  ks_store_bits(to + CHECKSUM_AT, 8, XXH3_64bits(to + BODY_AT, out.sink.size - BODY_AT));
}

static int64_t left(const ks_snapshot *snapshot) { return snapshot->end - snapshot->at; }

static bool take32(ks_snapshot *snapshot, uint32_t *number) {
  if (left(snapshot) < 4) return false;
  memcpy(number, snapshot->at, 4);
  snapshot->at += 4;
  return true;
}

static int64_t entity_at(const unsigned char *entities, int64_t index) {
  return ks_load_integer(entities + index * 8, KS_I64);
}

static bool damaged(ks_error *error, const char *how) {
  return ks_fail(error, "is a damaged snapshot: %s", how);
}

static bool check_components(ks_snapshot *snapshot, const ks_world *world, ks_error *error) {
  for (uint32_t id = 0; id < snapshot->components; id++) {
    const unsigned char *stop = memchr(snapshot->at, 0, (size_t)left(snapshot));
    if (!stop) return damaged(error, "it ends among its components");
    const char *theirs = (const char *)snapshot->at;
    bool known = id < (uint32_t)world->component_count;
    if (!known || strcmp(theirs, world->shapes[id]->signature) != 0)
      return ks_fail(error,
                     "is of a world with other components: it has %.200s where this world "
                     "has %.200s",
                     theirs, known ? world->shapes[id]->signature : "none");
    snapshot->at = stop + 1;
  }
  return true;
}

bool ks_snapshot_open(ks_snapshot *snapshot, const ks_world *world, const void *text, size_t size,
                      ks_error *error) {
  const unsigned char *bytes = text;
  if (size < BODY_AT || memcmp(bytes, MAGIC, 4) != 0)
    return ks_fail(error, "is not a world's snapshot");
  int64_t version = ks_load_integer(bytes + 4, KS_U32);
  if (version != VERSION)
    return ks_fail(error, "is a snapshot of version %" PRId64 ", and only %d can be read", version,
                   VERSION);
  uint64_t checksum = XXH3_64bits(bytes + BODY_AT, size - BODY_AT);
  if (checksum != (uint64_t)ks_load_integer(bytes + CHECKSUM_AT, KS_I64))
    return ks_fail(error, "is a damaged snapshot: its checksum is not %016" PRIx64, checksum);
  return ks_snapshot_open_body(snapshot, world, bytes + BODY_AT, size - BODY_AT, error);
}

bool ks_snapshot_open_body(ks_snapshot *snapshot, const ks_world *world, const void *body,
                           size_t size, ks_error *error) {
  *snapshot = (ks_snapshot){.at = body, .end = (const unsigned char *)body + size};
  if (!take32(snapshot, &snapshot->components) || !take32(snapshot, &snapshot->slots) ||
      !take32(snapshot, &snapshot->vacant) || !take32(snapshot, &snapshot->archetypes))
    return damaged(error, "it ends in its header");
  // Every slot has an id in the text, so no short text can ask for a large index.
  if (snapshot->slots > KS_MAX_ENTITIES || snapshot->slots > left(snapshot) / 8 ||
      snapshot->archetypes > KS_MAX_ARCHETYPES)
    return damaged(error, "its header counts more than it can hold");
  return check_components(snapshot, world, error);
}

bool ks_snapshot_section(ks_snapshot *snapshot, const ks_world *world, ks_section *section) {
  *section = (ks_section){0};
  uint32_t columns;
  if (!take32(snapshot, &section->rows) || !take32(snapshot, &columns)) return false;
  int64_t row_bytes = 8, previous = -1; // at most 2^26, so the product below fits
  for (uint32_t k = 0, id; k < columns; k++, previous = id) {
    if (!take32(snapshot, &id) || id >= snapshot->components || id <= previous) return false;
    const ks_shape *shape = world->shapes[id];
    ks_set_add(shape->accessory ? &section->accessories : &section->components, shape->id);
    row_bytes += saved_row_bytes(shape);
  }
  if (section->rows * row_bytes > left(snapshot)) return false;
  section->entities = snapshot->at;
  snapshot->at += section->rows * row_bytes;
  return true;
}

// Marks the slots of `count` ids. False if one is out of range, or is named a second time.
static bool mark(const ks_snapshot *snapshot, const unsigned char *ids, int64_t count,
                 uint64_t least_generation, unsigned char *seen) {
  for (int64_t k = 0; k < count; k++) {
    int64_t entity = entity_at(ids, k);
    uint64_t generation = (uint64_t)entity >> KS_SLOT_BITS;
    uint32_t slot = (uint32_t)ks_entity_slot(entity);
    if (generation < least_generation || generation > KS_LAST_GENERATION) return false;
    if (slot >= snapshot->slots || seen[slot]) return false;
    seen[slot] = 1;
  }
  return true;
}

bool ks_snapshot_check(ks_snapshot snapshot, const ks_world *world, unsigned char *seen,
                       ks_error *error) {
  memset(seen, 0, snapshot.slots);
  int64_t live = 0;
  ks_set previous = {0};
  for (uint32_t k = 0; k < snapshot.archetypes; k++) {
    ks_section section;
    if (!ks_snapshot_section(&snapshot, world, &section))
      return damaged(error, "an archetype is malformed");
    if (k > 0 && ks_set_compare(&previous, &section.components) >= 0)
      return damaged(error, "its archetypes are out of order");
    if (section.rows > world->capacity)
      return ks_fail(error,
                     "has an archetype of %" PRIu32 " rows, and this world's capacity is "
                     "%" PRId64,
                     section.rows, world->capacity);
    if (!mark(&snapshot, section.entities, section.rows, 1, seen))
      return damaged(error, "an entity is out of range or repeated");
    previous = section.components;
    live += section.rows;
  }
  if (left(&snapshot) != (int64_t)snapshot.vacant * 8 || live + snapshot.vacant != snapshot.slots)
    return damaged(error, "its slots do not add up");
  if (!mark(&snapshot, snapshot.at, snapshot.vacant, 0, seen))
    return damaged(error, "a vacant slot is out of range or repeated");
  return true;
}

static void apply_section(const ks_section *section, ks_world *world) {
  ks_archetype *archetype = ks_world_archetype(world, &section->components);
  ks_store *store = &archetype->store;
  ks_set ids = section->components;
  KS_EACH_MEMBER(id, &section->accessories) {
    ks_store_show(store, world->shapes[id]);
    ks_set_add(&ids, id);
  }
  if (section->rows == 0) return;

  ks_store_prepare(store, section->rows);
  for (int32_t row = 0; row < (int32_t)section->rows; row++) {
    int64_t entity = entity_at(section->entities, row);
    ks_store_reserve(store, entity);
    world->slots[ks_entity_slot(entity)] =
        (ks_slot){archetype, row, (uint32_t)(entity >> KS_SLOT_BITS)};
  }
  const unsigned char *from = section->entities + store->count * 8;
  KS_EACH_MEMBER(id, &ids) {
    EACH_SAVED(array, &store->columns[id]) {
      memcpy(array->data, from, (size_t)store->count * array->size);
      from += store->count * array->size;
    }
  }
}

void ks_snapshot_apply(ks_snapshot snapshot, ks_world *world) {
  for (int32_t k = 0; k < world->archetype_count; k++)
    ks_store_empty(&world->archetypes[k]->store, KS_WORLD_RESTORED);
  for (uint32_t k = 0; k < snapshot.archetypes; k++) {
    ks_section section;
    if (ks_snapshot_section(&snapshot, world, &section)) apply_section(&section, world);
  }
  world->slot_count = (int32_t)snapshot.slots;
  world->live = (int32_t)(snapshot.slots - snapshot.vacant);
  world->free = -1;
  world->free_count = 0;
  for (int64_t k = (int64_t)snapshot.vacant - 1; k >= 0; k--) {
    int64_t entity = entity_at(snapshot.at, k);
    ks_slot *slot = &world->slots[ks_entity_slot(entity)];
    *slot = (ks_slot){.row = world->free, .generation = (uint32_t)(entity >> KS_SLOT_BITS)};
    if (slot->generation == 0) continue;
    world->free = ks_entity_slot(entity);
    world->free_count++;
  }
}
