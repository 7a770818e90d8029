#include "store/rest.h"

// How many of the longest resting are asked for a block.
#define LENDERS 8

void ks_rest_begin(ks_world *world, ks_archetype *archetype) {
  int64_t bytes = ks_store_bytes(&archetype->store);
  if (archetype->resting || bytes == 0) return;
  archetype->store.limit = 0;
  archetype->resting = true;
  archetype->older = world->newest;
  archetype->newer = NULL;
  *(world->newest ? &world->newest->newer : &world->oldest) = archetype;
  world->newest = archetype;
  world->resting++;
  world->resting_bytes += bytes;
}

void ks_rest_end(ks_world *world, ks_archetype *archetype) {
  if (!archetype->resting) return;
  archetype->resting = false;
  *(archetype->older ? &archetype->older->newer : &world->oldest) = archetype->newer;
  *(archetype->newer ? &archetype->newer->older : &world->newest) = archetype->older;
  world->resting--;
  world->resting_bytes -= ks_store_bytes(&archetype->store);
}

static bool too_many(int32_t archetypes, int64_t bytes) {
  return archetypes > KS_RESTING_ARCHETYPES && bytes > KS_RESTING_BYTES;
}

ks_archetype *ks_rest_surplus(const ks_world *world) {
  return too_many(world->resting, world->resting_bytes) ? world->oldest : NULL;
}

bool ks_rest_borrow(ks_world *world, int64_t bytes, ks_block *block) {
  if (!too_many(world->resting + 1, world->resting_bytes + bytes)) return false;
  ks_archetype *lender = NULL, *archetype = world->oldest;
  ks_group *best = NULL;
  for (int asked = 0; archetype && asked < LENDERS; asked++, archetype = archetype->newer) {
    for (ks_group *group = &archetype->store.own; group; group = group->next) {
      if (group->block.bytes < bytes || (best && group->block.bytes >= best->block.bytes)) continue;
      lender = archetype;
      best = group;
    }
  }
  if (!best) return false;
  *block = best->block;
  ks_store_unplace(&lender->store, best);
  best->block.serial = 0;
  world->resting_bytes -= block->bytes;
  if (ks_store_bytes(&lender->store) == 0) ks_rest_end(world, lender);
  return true;
}
