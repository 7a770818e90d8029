// Giving entities a component, or taking it: one entity, or a list of them a column at a time.
#ifndef KS_STORE_MOVE_H
#define KS_STORE_MOVE_H

#include "store/world.h"

// A component or an accessory to set or to remove.
typedef struct ks_change {
  const ks_shape *shape;
  bool setting;
  const uint64_t *cells; // what to write, or NULL to write nothing
} ks_change;

static inline bool ks_change_moves(const ks_change *change, const ks_archetype *archetype) {
  return !change->shape->accessory &&
         ks_set_has(&archetype->components, change->shape->id) != change->setting;
}

// An accessory that `to` lacks and a move from `from` would need, or NULL. With no `slot`, any of
// the rows may move.
const ks_shape *ks_move_lacks(const ks_archetype *from, const ks_slot *slot,
                              const ks_archetype *to);

// Moves an entity with what both archetypes hold, and with its accessories. `to` has room.
void ks_move_one(ks_world *world, ks_slot *slot, ks_archetype *to);

// Links the archetypes of the listed entities from `world->listed`, and sets each one's `listed`.
// An entity counts each time that it is listed, unless `distinct`. Returns the index of one that is
// not alive, or -1.
int64_t ks_move_tally(ks_world *world, ks_span ids, bool distinct);

// Leaves what a change of each entity in turn would. The list was the last to be tallied, and each
// of its archetypes has the accessory to set, or if its entities move a `target` that has its
// blocks and the capacity for them.
void ks_move_many(ks_world *world, ks_span ids, const ks_change *change);

#endif
