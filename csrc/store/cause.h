// What can end a store's epoch. The store keeps the latest, so that a stale view can say why.
#ifndef KS_STORE_CAUSE_H
#define KS_STORE_CAUSE_H

typedef enum ks_cause {
  // Outside a world.
  KS_ROW_DROPPED,
  KS_STORE_RELEASED,

  // In a world.
  KS_ENTITY_SPAWNED,
  KS_ENTITY_DELETED,
  KS_ENTITY_MOVED_IN,
  KS_ENTITY_MOVED_OUT,
  KS_WORLD_RESTORED,
} ks_cause;

#endif
