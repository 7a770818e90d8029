// Finding and ordering archetypes, and deleting entities.
#include "store/world.h"

#include <stdlib.h>

// More new archetypes than this are sorted afresh with the old, and fewer are inserted among them.
#define MOST_INSERTED 64

// The place in the index that has the set, or would get it. The world's address is the seed, so
// that no forged snapshot can pick sets that collide.
static ks_archetype **index_place(const ks_world *world, const ks_set *components) {
  uint64_t hash = (uintptr_t)world, mask = (uint64_t)world->archetype_room * 2 - 1;
  for (int k = 0; k < KS_SET_WORDS; k++) {
    hash = (hash ^ components->words[k]) * UINT64_C(0x9e3779b97f4a7c15);
    hash ^= hash >> 32;
  }
  while (world->index[hash & mask] &&
         !ks_set_equal(&world->index[hash & mask]->components, components))
    hash++;
  return &world->index[hash & mask];
}

ks_archetype *ks_world_archetype(const ks_world *world, const ks_set *components) {
  return world->index ? *index_place(world, components) : NULL;
}

void ks_world_insert(ks_world *world, ks_archetype *archetype) {
  archetype->number = world->archetype_count++;
  world->archetypes[archetype->number] = world->ordered[archetype->number] = archetype;
  *index_place(world, &archetype->components) = archetype;
}

size_t ks_world_lists_bytes(int32_t room) { return (size_t)room * 4 * sizeof(void *); }

void ks_world_move_lists(ks_world *world, void *memory, int32_t room) {
  ks_archetype **old = world->archetypes;
  int32_t count = world->archetype_count;
  world->archetypes = memset(memory, 0, ks_world_lists_bytes(room));
  world->ordered = world->archetypes + room;
  world->index = world->ordered + room;
  world->archetype_room = room;
  world->archetype_count = world->ordered_count = 0;
  for (int32_t k = 0; k < count; k++) ks_world_insert(world, old[k]);
}

static int compare(const void *a, const void *b) {
  return ks_set_compare(&(*(ks_archetype *const *)a)->components,
                        &(*(ks_archetype *const *)b)->components);
}

void ks_sort_archetypes(ks_archetype **list, int32_t sorted, int32_t count) {
  if (count - sorted > MOST_INSERTED) {
    qsort(list, (size_t)count, sizeof(void *), compare);
    return;
  }
  for (; sorted < count; sorted++) {
    ks_archetype *next = list[sorted];
    int32_t low = 0;
    for (int32_t high = sorted; low < high;) {
      int32_t middle = (low + high) / 2;
      if (compare(&list[middle], &next) < 0)
        low = middle + 1;
      else
        high = middle;
    }
    memmove(list + low + 1, list + low, (size_t)(sorted - low) * sizeof(void *));
    list[low] = next;
  }
}

ks_archetype *const *ks_world_ordered(ks_world *world) {
  ks_sort_archetypes(world->ordered, world->ordered_count, world->archetype_count);
  world->ordered_count = world->archetype_count;
  return world->ordered;
}

int64_t ks_world_bytes(const ks_world *world) {
  int64_t bytes = 0;
  for (int32_t k = 0; k < world->archetype_count; k++)
    bytes += ks_store_bytes(&world->archetypes[k]->store);
  return bytes;
}

void ks_world_delete(ks_world *world, ks_slot *slot) {
  int32_t row = slot->row;
  int64_t moved = ks_store_drop(&slot->archetype->store, row, KS_ENTITY_DELETED);
  world->slots[ks_entity_slot(moved)].row = row;
  world->live--;
  if (slot->generation == KS_LAST_GENERATION) { // the slot retires, so that no id comes round again
    *slot = (ks_slot){0};
    return;
  }
  *slot = (ks_slot){.row = world->free, .generation = slot->generation + 1};
  world->free = (int32_t)(slot - world->slots);
  world->free_count++;
}
