#include "store/query.h"

static bool fits_archetype(const ks_filter *filter, const ks_archetype *archetype) {
  uint64_t wrong = 0;
  for (int k = 0; k < KS_SET_WORDS; k++) {
    uint64_t has = archetype->components.words[k];
    wrong |= (filter->with.words[k] & ~has) | (filter->without.words[k] & has);
  }
  return !wrong;
}

static bool names_accessories(const ks_filter *filter) {
  uint64_t any = 0;
  for (int k = 0; k < KS_SET_WORDS; k++)
    any |= filter->with_accessories.words[k] | filter->without_accessories.words[k];
  return any;
}

static bool has_columns(const ks_filter *filter, const ks_archetype *archetype) {
  KS_EACH_MEMBER(id, &filter->with_accessories) {
    if (!archetype->store.columns[id].shape) return false;
  }
  return true;
}

static bool fits_row(const ks_filter *filter, const ks_slot *slot) {
  KS_EACH_MEMBER(id, &filter->with_accessories) {
    if (!ks_slot_column(slot, id)) return false;
  }
  KS_EACH_MEMBER(id, &filter->without_accessories) {
    if (ks_slot_column(slot, id)) return false;
  }
  return true;
}

bool ks_filter_entity(const ks_filter *filter, const ks_world *world, int64_t entity) {
  const ks_slot *slot = ks_world_find(world, entity);
  return slot && fits_archetype(filter, slot->archetype) &&
         (!names_accessories(filter) || fits_row(filter, slot));
}

int32_t ks_query_room(const ks_query *query, const ks_world *world) {
  int32_t count = query->count;
  for (int32_t k = query->seen; k < world->archetype_count; k++)
    count += fits_archetype(&query->filter, world->archetypes[k]);
  return count;
}

void ks_query_update(ks_query *query, const ks_world *world) {
  int32_t sorted = query->count;
  for (; query->seen < world->archetype_count; query->seen++)
    if (fits_archetype(&query->filter, world->archetypes[query->seen]))
      query->archetypes[query->count++] = world->archetypes[query->seen];
  ks_sort_archetypes(query->archetypes, sorted, query->count);
}

ks_archetype *ks_query_next(const ks_query *query, int64_t *next) {
  bool plain = !names_accessories(&query->filter);
  while (*next < query->count) {
    ks_archetype *archetype = query->archetypes[(*next)++];
    if (archetype->store.count > 0 && (plain || has_columns(&query->filter, archetype)))
      return archetype;
  }
  return NULL;
}

int64_t ks_query_gather(const ks_query *query, int64_t *out) {
  int64_t count = 0, next = 0;
  for (ks_archetype *archetype; (archetype = ks_query_next(query, &next));) {
    const ks_store *store = &archetype->store;
    if (!names_accessories(&query->filter)) {
      if (out) memcpy(out + count, store->entities, (size_t)store->count * sizeof *out);
      count += store->count;
      continue;
    }
    for (ks_slot at = {.archetype = archetype}; at.row < store->count; at.row++) {
      if (!fits_row(&query->filter, &at)) continue;
      if (out) out[count] = store->entities[at.row];
      count++;
    }
  }
  return count;
}
