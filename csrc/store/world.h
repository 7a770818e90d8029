// Entities over stores: the index from an id to its row, and the archetypes by their components.
// Nothing in this folder allocates: the caller makes room first, and then nothing can fail.
#ifndef KS_STORE_WORLD_H
#define KS_STORE_WORLD_H

#include "store/store.h"

// An entity is `generation << KS_SLOT_BITS | slot`. It is below 2^53, so a double holds it too.
#define KS_SLOT_BITS 26
#define KS_MAX_ENTITIES (1 << KS_SLOT_BITS)
#define KS_LAST_GENERATION ((UINT32_C(1) << (53 - KS_SLOT_BITS)) - 1)
#define KS_MAX_ARCHETYPES 65536

#define KS_SET_WORDS ((KS_MAX_COMPONENTS + 63) / 64)

// A set of components.
typedef struct ks_set {
  uint64_t words[KS_SET_WORDS];
} ks_set;

static inline bool ks_set_has(const ks_set *set, int32_t id) {
  return set->words[id >> 6] >> (id & 63) & 1;
}

static inline void ks_set_add(ks_set *set, int32_t id) {
  set->words[id >> 6] |= UINT64_C(1) << (id & 63);
}

static inline void ks_set_flip(ks_set *set, int32_t id) {
  set->words[id >> 6] ^= UINT64_C(1) << (id & 63);
}

// The lowest member from `id` on, or -1.
static inline int32_t ks_set_next(const ks_set *set, int32_t id) {
  for (; id < KS_MAX_COMPONENTS; id = (id | 63) + 1) {
    uint64_t rest = set->words[id >> 6] >> (id & 63);
    if (rest) return id + __builtin_ctzll(rest);
  }
  return -1;
}

#define KS_EACH_MEMBER(id, set)                                                                    \
  for (int32_t id = ks_set_next(set, 0); id >= 0; id = ks_set_next(set, id + 1))

static inline bool ks_set_equal(const ks_set *a, const ks_set *b) {
  return memcmp(a, b, sizeof *a) == 0;
}

// Orders sets as the numbers that their bits spell.
static inline int ks_set_compare(const ks_set *a, const ks_set *b) {
  for (int k = KS_SET_WORDS - 1; k >= 0; k--)
    if (a->words[k] != b->words[k]) return a->words[k] < b->words[k] ? -1 : 1;
  return 0;
}

// In a world a store's epoch also rises when a row enters.
typedef struct ks_archetype {
  ks_store store;
  ks_set components; // no accessory is among them
  int32_t component_count;
  int32_t number; // its place in the world's `archetypes`

  // For rest.h.
  bool resting;
  struct ks_archetype *older, *newer;

  // For move.h.
  uint64_t tally; // the last that counted it
  int64_t listed;
  struct ks_archetype *next_listed, *target;
} ks_archetype;

typedef struct ks_slot {
  ks_archetype *archetype; // NULL if the slot is vacant
  int32_t row;             // of a free slot: the next free one, or -1
  uint32_t generation;     // of its entity, or of its next one; 0 once they are used up
} ks_slot;

typedef struct ks_world {
  ks_slot *slots;
  int32_t slot_count, slot_room;
  int32_t free, free_count; // the head of a stack of slots, and its depth
  int32_t live;
  int32_t component_count;
  int64_t capacity;
  ks_archetype **archetypes; // in the order of their making
  ks_archetype **ordered;    // the same, of which the first `ordered_count` are in walk order
  ks_archetype **index;      // a hash table of them, of twice the room
  int32_t archetype_count, archetype_room, ordered_count;

  // For rest.h.
  int32_t resting;
  int64_t resting_bytes;
  ks_archetype *oldest, *newest;

  // For move.h.
  uint64_t tallies;
  ks_archetype *listed;

  const ks_shape *shapes[KS_MAX_COMPONENTS];
} ks_world;

static inline int32_t ks_entity_slot(int64_t entity) {
  return (int32_t)(entity & (KS_MAX_ENTITIES - 1));
}

static inline int64_t ks_entity_of(int32_t slot, uint32_t generation) {
  return (int64_t)generation << KS_SLOT_BITS | slot;
}

// NULL unless the entity is alive.
static inline ks_slot *ks_world_find(const ks_world *world, int64_t entity) {
  if (ks_entity_slot(entity) >= world->slot_count) return NULL;
  ks_slot *slot = &world->slots[ks_entity_slot(entity)];
  return slot->generation == (uint64_t)entity >> KS_SLOT_BITS && slot->archetype ? slot : NULL;
}

// The entity's column of a component or an accessory, or NULL if it does not have it.
static inline const ks_column *ks_slot_column(const ks_slot *slot, int32_t id) {
  const ks_column *column = &slot->archetype->store.columns[id];
  if (!column->shape) return NULL;
  return !column->shape->accessory || ks_column_presence(column)->data[slot->row] ? column : NULL;
}

// The slots that the index must have room for before `count` more entities are spawned.
static inline int64_t ks_world_slots_needed(const ks_world *world, int64_t count) {
  return world->slot_count + (count > world->free_count ? count - world->free_count : 0);
}

// Makes an entity in a zeroed row, which is ready. The index has room.
KS_INLINE int64_t ks_world_spawn(ks_world *world, ks_archetype *archetype) {
  int32_t index = world->free;
  uint32_t generation = 1;
  if (index >= 0) {
    generation = world->slots[index].generation;
    world->free = world->slots[index].row;
    world->free_count--;
  } else {
    index = world->slot_count++;
  }
  int64_t entity = ks_entity_of(index, generation);
  int64_t row = ks_store_reserve(&archetype->store, entity);
  world->slots[index] = (ks_slot){archetype, (int32_t)row, generation};
  ks_store_end_epoch(&archetype->store, KS_ENTITY_SPAWNED);
  world->live++;
  return entity;
}

// NULL if the world has no such archetype yet.
ks_archetype *ks_world_archetype(const ks_world *world, const ks_set *components);

// Adds an archetype that the world lacks and has room for.
void ks_world_insert(ks_world *world, ks_archetype *archetype);

// Gives the world room for that many archetypes, a power of two, in ks_world_lists_bytes of memory.
size_t ks_world_lists_bytes(int32_t room);
void ks_world_move_lists(ks_world *world, void *memory, int32_t room);

// Walk order is that of the archetypes' sets, which no history changes. The first `sorted` of the
// list are in it already.
void ks_sort_archetypes(ks_archetype **list, int32_t sorted, int32_t count);
ks_archetype *const *ks_world_ordered(ks_world *world);

// The bytes of every archetype's blocks.
int64_t ks_world_bytes(const ks_world *world);

void ks_world_delete(ks_world *world, ks_slot *slot);

#endif
