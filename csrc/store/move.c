#include "store/move.h"

// Rows that move at a time. Their numbers stay in the first cache while each array is moved.
#define BATCH 512

// Set in a slot's generation while a tally counts each entity once.
#define COUNTED (KS_LAST_GENERATION + 1)

// Rows on their way from one store to the end of another. Each leaves in turn, and the row that is
// last by then takes its place.
typedef struct batch {
  const int32_t *rows; // NULL when they are all of the rows, in order
  int64_t count;
  int64_t last, first; // the last row of the one store, and the first new row of the other
} batch;

KS_INLINE void move_sized(unsigned char *to, unsigned char *from, batch moving, size_t size) {
  unsigned char *last = from + (size_t)moving.last * size;
  for (int64_t k = 0; k < moving.count; k++) {
    unsigned char *hole = from + (size_t)moving.rows[k] * size;
    if (to) memcpy(to + (size_t)(moving.first + k) * size, hole, size);
    memmove(hole, last - (size_t)k * size, size);
  }
  if (moving.count == 1)
    memset(last, 0, size);
  else
    memset(last - (size_t)(moving.count - 1) * size, 0, (size_t)moving.count * size);
}

// With no `to`, the elements are dropped.
static void move_arrays(const ks_array *to, const ks_array *from, int32_t arrays,
                        const batch *moving) {
  for (int32_t k = 0; k < arrays; k++) {
    unsigned char *target = to ? to[k].data : NULL, *source = from[k].data;
    size_t size = from[k].size;
    if (!moving->rows) {
      if (to) memcpy(ks_array_at(&to[k], moving->first), source, (size_t)moving->count * size);
      memset(source, 0, (size_t)moving->count * size);
    } else if (size == 4) {
      move_sized(target, source, *moving, 4);
    } else if (size == 8) {
      move_sized(target, source, *moving, 8);
    } else if (size == 1) {
      move_sized(target, source, *moving, 1);
    } else {
      move_sized(target, source, *moving, 2);
    }
  }
}

static void move_accessory(ks_store *to, const ks_group *from, const batch *moving) {
  const ks_group *group = ks_store_accessory(to, from->accessory);
  move_arrays(group ? group->arrays : NULL, from->arrays, from->count, moving);
  if (!group) return;
  // A row whose presence a kernel cleared still has its value, which does not move.
  const unsigned char *presence = group->arrays[group->count - 1].data + moving->first;
  unsigned char any = 0;
  for (int64_t k = 0; k < moving->count; k++) any |= presence[k];
  for (int32_t field = 0; field < group->count - 1; field++) {
    ks_array array = group->arrays[field];
    for (int64_t k = 0; k < moving->count; k++)
      if (!presence[k]) ks_array_set(&array, moving->first + k, 0);
  }
  if (any) ks_store_show(to, from->accessory);
}

// Moves all but the entities and their slots, which have moved already.
static void move_columns(ks_archetype *to, ks_archetype *from, const batch *moving) {
  KS_EACH_MEMBER(id, &from->components) {
    const ks_column *column = &from->store.columns[id];
    move_arrays(to->store.columns[id].arrays, column->arrays, column->shape->fields, moving);
  }
  for (const ks_group *group = from->store.own.next; group; group = group->next)
    move_accessory(&to->store, group, moving);
  memset(from->store.entities + moving->last + 1 - moving->count, 0,
         (size_t)moving->count * sizeof(int64_t));
  from->store.count -= moving->count;
  to->store.count += moving->count;
  ks_store_end_epoch(&from->store, KS_ENTITY_MOVED_OUT);
  ks_store_end_epoch(&to->store, KS_ENTITY_MOVED_IN);
}

// Moves the entity and its slot as the next of a batch, and returns the row that it left.
KS_INLINE int32_t move_entity(ks_slot *slots, ks_slot *slot, int64_t *entities, int64_t last,
                              ks_archetype *to, int64_t *to_entities, int64_t to_row) {
  int32_t row = slot->row;
  int64_t filler = entities[last];
  to_entities[to_row] = entities[row];
  entities[row] = filler;
  slots[ks_entity_slot(filler)].row = row;
  slot->archetype = to;
  slot->row = (int32_t)to_row;
  return row;
}

const ks_shape *ks_move_lacks(const ks_archetype *from, const ks_slot *slot,
                              const ks_archetype *to) {
  for (const ks_group *group = from->store.own.next; group; group = group->next) {
    int32_t id = group->accessory->id;
    bool moves = slot ? ks_slot_column(slot, id) != NULL : from->store.columns[id].shape != NULL;
    if (moves && !ks_store_accessory(&to->store, group->accessory)) return group->accessory;
  }
  return NULL;
}

void ks_move_one(ks_world *world, ks_slot *slot, ks_archetype *to) {
  ks_archetype *from = slot->archetype;
  int64_t last = from->store.count - 1, first = to->store.count;
  int32_t row =
      move_entity(world->slots, slot, from->store.entities, last, to, to->store.entities, first);
  move_columns(to, from, &(batch){&row, 1, last, first});
}

static inline int64_t id_at(const ks_span *ids, int64_t index) {
  return ks_load_integer(ks_span_at(ids, index), KS_I64);
}

// How many ids from `at` on are the whole of the archetype in the order of its rows: all or none.
static int64_t whole_run(const ks_span *ids, int64_t at, const ks_slot *slot) {
  const ks_store *store = &slot->archetype->store;
  bool whole = slot->row == 0 && ids->stride == 8 && ids->count - at >= store->count &&
               id_at(ids, at + store->count - 1) == store->entities[store->count - 1] &&
               memcmp(ks_span_at(ids, at), store->entities, (size_t)store->count * 8) == 0;
  return whole ? store->count : 0;
}

static void list(ks_world *world, ks_archetype *archetype, int64_t count) {
  if (archetype->tally != world->tallies) {
    archetype->tally = world->tallies;
    archetype->listed = 0;
    archetype->next_listed = world->listed;
    world->listed = archetype;
  }
  archetype->listed += count;
}

// Every entity is alive, and its archetype is linked.
static void recount_distinct(ks_world *world, const ks_span *ids) {
  for (ks_archetype *archetype = world->listed; archetype; archetype = archetype->next_listed)
    archetype->listed = 0;
  for (int64_t k = 0; k < ids->count; k++) {
    ks_slot *slot = &world->slots[ks_entity_slot(id_at(ids, k))];
    slot->archetype->listed += !(slot->generation & COUNTED);
    slot->generation |= COUNTED;
  }
  for (int64_t k = 0; k < ids->count; k++)
    world->slots[ks_entity_slot(id_at(ids, k))].generation &= ~COUNTED;
}

int64_t ks_move_tally(ks_world *world, ks_span ids, bool distinct) {
  world->tallies++;
  world->listed = NULL;
  for (int64_t k = 0; k < ids.count;) {
    const ks_slot *slot = ks_world_find(world, id_at(&ids, k));
    if (!slot) return k;
    ks_archetype *archetype = slot->archetype;
    int64_t start = k;
    if (archetype->tally != world->tallies) k += whole_run(&ids, k, slot);
    while (k < ids.count && (slot = ks_world_find(world, id_at(&ids, k))) &&
           slot->archetype == archetype)
      k++;
    list(world, archetype, k - start);
  }
  if (distinct) recount_distinct(world, &ids);
  return -1;
}

// Moves the entities from `at` on that share its archetype, or some of them. Returns how many.
static int64_t move_run(ks_world *world, ks_span ids, int64_t at, const ks_change *change) {
  ks_slot *slots = world->slots, *slot = &slots[ks_entity_slot(id_at(&ids, at))];
  ks_archetype *from = slot->archetype, *to = from->target;
  int64_t *entities = from->store.entities, *to_entities = to->store.entities;
  int64_t last = from->store.count - 1, first = to->store.count;
  // Only the first run of an archetype is tried as a whole, so no ids are compared twice.
  int64_t count = from->listed > 0 ? whole_run(&ids, at, slot) : 0;
  from->listed = 0;
  int32_t rows[BATCH];
  bool whole = count > 0;
  int64_t most = whole ? count : ids.count - at < BATCH ? ids.count - at : BATCH;
  // Rows are zeroed only now, so that they are still in the cache when they are written.
  ks_store_prepare(&to->store,
                   most < to->store.capacity - first ? first + most : to->store.capacity);
  if (whole) {
    memcpy(to_entities + first, entities, (size_t)count * sizeof *entities);
    for (int64_t k = 0; k < count; k++) {
      slot = &slots[ks_entity_slot(entities[k])];
      slot->archetype = to;
      slot->row = (int32_t)(first + k);
    }
  } else {
    for (; count < most; count++) {
      slot = &slots[ks_entity_slot(id_at(&ids, at + count))];
      if (slot->archetype != from) break;
      rows[count] =
          move_entity(slots, slot, entities, last - count, to, to_entities, first + count);
    }
  }
  move_columns(to, from, &(batch){whole ? NULL : rows, count, last, first});
  for (int32_t k = 0; change->cells && k < change->shape->fields; k++)
    ks_array_fill(&to->store.columns[change->shape->id].arrays[k], first, count, change->cells[k]);
  return count;
}

// The same for entities that stay where they are.
static int64_t change_run(ks_world *world, ks_span ids, int64_t at, const ks_change *change) {
  const ks_slot *slots = world->slots;
  ks_archetype *archetype = slots[ks_entity_slot(id_at(&ids, at))].archetype;
  int32_t rows[BATCH];
  int64_t count = 0;
  for (int64_t most = ids.count - at < BATCH ? ids.count - at : BATCH; count < most; count++) {
    const ks_slot *slot = &slots[ks_entity_slot(id_at(&ids, at + count))];
    if (slot->archetype != archetype) break;
    rows[count] = slot->row;
  }
  const ks_shape *shape = change->shape;
  if (shape->accessory && change->setting) ks_store_show(&archetype->store, shape);
  const ks_column *column = &archetype->store.columns[shape->id];
  for (int32_t field = 0; column->shape && field < shape->fields + shape->accessory; field++) {
    bool presence = field == shape->fields;
    if (change->setting && !presence && !change->cells) continue;
    uint64_t cell = !change->setting ? 0 : presence ? 1 : change->cells[field];
    ks_array array = column->arrays[field];
    for (int64_t k = 0; k < count; k++) ks_array_set(&array, rows[k], cell);
  }
  return count;
}

void ks_move_many(ks_world *world, ks_span ids, const ks_change *change) {
  for (int64_t at = 0; at < ids.count;) {
    bool moves = ks_change_moves(change, world->slots[ks_entity_slot(id_at(&ids, at))].archetype);
    at += moves ? move_run(world, ids, at, change) : change_run(world, ids, at, change);
  }
}
