// Finding archetypes, moving and deleting entities, and matching them against a filter.
#include "store/world.h"

// Where the set is in the world's order, or would go.
static int32_t position(const ks_world *world, const ks_set *components) {
  int32_t low = 0, high = world->archetype_count;
  while (low < high) {
    int32_t middle = (low + high) / 2;
    if (ks_set_compare(&world->archetypes[middle]->components, components) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

ks_archetype *ks_world_archetype(const ks_world *world, const ks_set *components) {
  int32_t at = position(world, components);
  if (at == world->archetype_count) return NULL;
  ks_archetype *archetype = world->archetypes[at];
  return ks_set_equal(&archetype->components, components) ? archetype : NULL;
}

void ks_world_insert(ks_world *world, ks_archetype *archetype) {
  int32_t at = position(world, &archetype->components);
  for (int32_t k = world->archetype_count++; k > at; k--)
    world->archetypes[k] = world->archetypes[k - 1];
  world->archetypes[at] = archetype;
}

static inline void leave(ks_world *world, const ks_slot *slot) {
  int32_t row = slot->row;
  world->slots[ks_entity_slot(ks_store_drop(&slot->archetype->store, row))].row = row;
}

static void copy(const ks_array *to, int64_t to_row, const ks_array *from, int64_t from_row,
                 int32_t count) {
  for (int32_t k = 0; k < count; k++)
    ks_array_set(&to[k], to_row, ks_array_get(&from[k], from_row));
}

void ks_world_move(ks_world *world, ks_slot *slot, ks_archetype *to) {
  const ks_store *from = &slot->archetype->store;
  int64_t row = ks_store_reserve(&to->store, from->entities[slot->row]);
  to->store.epoch++;
  KS_EACH_MEMBER(id, &to->components) {
    const ks_column *column = &from->columns[id];
    if (column->shape)
      copy(to->store.columns[id].arrays, row, column->arrays, slot->row, column->shape->fields);
  }
  for (const ks_group *group = from->own.next; group; group = group->next) {
    int32_t id = group->accessory->id;
    if (!ks_slot_column(slot, id)) continue;
    ks_store_show(&to->store, group->accessory);
    copy(to->store.columns[id].arrays, row, group->arrays, slot->row, group->count);
  }
  leave(world, slot);
  slot->archetype = to;
  slot->row = (int32_t)row;
}

void ks_world_delete(ks_world *world, ks_slot *slot) {
  leave(world, slot);
  world->live--;
  if (slot->generation == KS_LAST_GENERATION) { // the slot retires, so that no id comes round again
    *slot = (ks_slot){0};
    return;
  }
  *slot = (ks_slot){.row = world->free, .generation = slot->generation + 1};
  world->free = (int32_t)(slot - world->slots);
  world->free_count++;
}

bool ks_filter_archetype(const ks_filter *filter, const ks_archetype *archetype) {
  uint64_t wrong = 0;
  for (int k = 0; k < KS_SET_WORDS; k++) {
    uint64_t has = archetype->components.words[k];
    wrong |= (filter->with.words[k] & ~has) | (filter->without.words[k] & has);
  }
  return !wrong;
}

bool ks_filter_chunk(const ks_filter *filter, const ks_archetype *archetype) {
  KS_EACH_MEMBER(id, &filter->with_accessories) {
    if (!archetype->store.columns[id].shape) return false;
  }
  return true;
}

static bool names_accessories(const ks_filter *filter) {
  uint64_t any = 0;
  for (int k = 0; k < KS_SET_WORDS; k++)
    any |= filter->with_accessories.words[k] | filter->without_accessories.words[k];
  return any;
}

bool ks_filter_row(const ks_filter *filter, const ks_slot *slot) {
  if (!names_accessories(filter)) return true;
  KS_EACH_MEMBER(id, &filter->with_accessories) {
    if (!ks_slot_column(slot, id)) return false;
  }
  KS_EACH_MEMBER(id, &filter->without_accessories) {
    if (ks_slot_column(slot, id)) return false;
  }
  return true;
}

int64_t ks_filter_gather(const ks_filter *filter, ks_archetype *archetype, int64_t *out) {
  const ks_store *store = &archetype->store;
  if (store->count == 0 || !ks_filter_chunk(filter, archetype)) return 0;
  if (!names_accessories(filter)) {
    if (out) memcpy(out, store->entities, (size_t)store->count * sizeof *out);
    return store->count;
  }
  int64_t count = 0;
  for (ks_slot at = {.archetype = archetype}; at.row < store->count; at.row++) {
    if (!ks_filter_row(filter, &at)) continue;
    if (out) out[count] = store->entities[at.row];
    count++;
  }
  return count;
}
