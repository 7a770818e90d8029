// The blocks of empty archetypes. An archetype that loses its last row rests: it keeps its blocks
// for the next row, until too many others rest too. Then the one that has rested longest hands them
// to an archetype that needs some, or gives them up. No script sees any of this but in w:bytes().
#ifndef KS_STORE_REST_H
#define KS_STORE_REST_H

#include "store/world.h"

// Resting archetypes keep their blocks until they are past both of these.
#define KS_RESTING_ARCHETYPES 4
#define KS_RESTING_BYTES (INT64_C(8) << 20)

// The archetype has no rows. Its limit becomes 0, so that no row enters before ks_rest_end.
void ks_rest_begin(ks_world *world, ks_archetype *archetype);
void ks_rest_end(ks_world *world, ks_archetype *archetype);

// The archetype that should give its blocks up, or NULL.
ks_archetype *ks_rest_surplus(const ks_world *world);

// Takes a block of at least `bytes` from a resting archetype, if one would soon be surplus.
bool ks_rest_borrow(ks_world *world, int64_t bytes, ks_block *block);

#endif
