// The cells that a search has reached and not settled, in a ring of buckets by distance. A bucket
// is narrower than the shortest step, so its cells can settle in any order, and the ring is longer
// than the longest. Each bucket is a stack of chunks from one pool.
#ifndef KS_NAV_QUEUE_H
#define KS_NAV_QUEUE_H

#include "nav/search.h"

enum { KS_NAV_BUCKET_BITS = 27, KS_NAV_BUCKETS = 512, KS_NAV_CHUNK = 64 };

_Static_assert(1 << KS_NAV_BUCKET_BITS <= 2 * KS_NAV_STRAIGHT, "a step leaves its bucket");
_Static_assert((510ULL * KS_NAV_DIAGONAL >> KS_NAV_BUCKET_BITS) + 1 < KS_NAV_BUCKETS,
               "a step stays within the ring");

// What lasts from one call to the next. A chunk is known by the index in the pool of its end. Its
// first word is the chunk under it, or 0.
typedef struct ks_nav_ring {
  uint64_t bucket; // the one being settled, counted from the goals
  uint32_t entries;
  uint32_t spare;                // a stack of empty chunks
  uint32_t tops[KS_NAV_BUCKETS]; // the index after each bucket's last entry, or 0
} ks_nav_ring;

typedef struct ks_nav_queue {
  ks_nav_ring *ring;
  uint32_t *pool, used, room;
  uint64_t occupied[KS_NAV_BUCKETS / 64];
  bool damaged;
} ks_nav_queue;

// The words of a pool that cannot run out. A cell enters as a goal, or by one of four steps a cell.
static inline int64_t ks_nav_pool_room(int64_t cells) {
  return (5 * cells / (KS_NAV_CHUNK - 1) + KS_NAV_BUCKETS + 2) * KS_NAV_CHUNK;
}

static inline void ks_nav_queue_open(ks_nav_queue *queue) {
  queue->damaged = queue->used % KS_NAV_CHUNK != 0 || queue->ring->entries > queue->used;
  for (uint32_t slot = 0; slot < KS_NAV_BUCKETS; slot++) {
    uint32_t top = queue->ring->tops[slot];
    queue->damaged |= top > queue->used || top % KS_NAV_CHUNK == 1;
    queue->occupied[slot / 64] |= (uint64_t)(top != 0) << slot % 64;
  }
}

static inline bool ks_nav_is_chunk(const ks_nav_queue *queue, uint32_t end) {
  return end <= queue->used && end % KS_NAV_CHUNK == 0;
}

// Puts an empty chunk on a bucket, and gives where its first entry goes; or 0.
static inline uint32_t ks_nav_queue_grow(ks_nav_queue *queue, uint32_t slot) {
  ks_nav_ring *ring = queue->ring;
  if (!ring->spare && queue->used < queue->room) {
    memset(queue->pool + queue->used, 0, KS_NAV_CHUNK * sizeof *queue->pool);
    ring->spare = queue->used += KS_NAV_CHUNK;
  }
  if (!ring->spare || !ks_nav_is_chunk(queue, ring->spare)) {
    queue->damaged = true;
    return 0;
  }
  uint32_t link = ring->spare - KS_NAV_CHUNK;
  ring->spare = queue->pool[link];
  queue->pool[link] = ring->tops[slot];
  queue->occupied[slot / 64] |= UINT64_C(1) << slot % 64;
  return link + 1;
}

static inline void ks_nav_queue_push(ks_nav_queue *queue, uint64_t bucket, uint32_t entry) {
  uint32_t slot = bucket % KS_NAV_BUCKETS, top = queue->ring->tops[slot];
  if (top % KS_NAV_CHUNK == 0 && !(top = ks_nav_queue_grow(queue, slot))) return;
  queue->pool[top] = entry;
  queue->ring->tops[slot] = top + 1;
  queue->ring->entries++;
}

// Moves on to the first bucket that holds anything, and gives how many entries its top chunk has.
// They end at *top. It gives 0 if the queue is empty or damaged.
static inline uint32_t ks_nav_queue_peek(ks_nav_queue *queue, uint32_t *top) {
  ks_nav_ring *ring = queue->ring;
  for (int word = 0; word <= KS_NAV_BUCKETS / 64 && !queue->damaged; word++) {
    uint32_t slot = ring->bucket % KS_NAV_BUCKETS;
    uint64_t ahead = queue->occupied[slot / 64] >> slot % 64;
    ring->bucket += ahead ? (uint32_t)__builtin_ctzll(ahead) : 64 - slot % 64;
    if (!ahead) continue;
    *top = ring->tops[ring->bucket % KS_NAV_BUCKETS];
    uint32_t count = (*top - 1) % KS_NAV_CHUNK;
    queue->damaged = count > ring->entries;
    return queue->damaged ? 0 : count;
  }
  return 0;
}

// Drops `count` of the entries that a peek gave, from their end.
static inline void ks_nav_queue_drop(ks_nav_queue *queue, uint32_t count) {
  ks_nav_ring *ring = queue->ring;
  uint32_t slot = ring->bucket % KS_NAV_BUCKETS, top = ring->tops[slot] - count;
  ring->entries -= count;
  if (top % KS_NAV_CHUNK == 1) {
    uint32_t link = top - 1;
    top = queue->pool[link];
    queue->pool[link] = ring->spare;
    ring->spare = link + KS_NAV_CHUNK;
    queue->damaged |= !ks_nav_is_chunk(queue, top);
    if (!top) queue->occupied[slot / 64] &= ~(UINT64_C(1) << slot % 64);
  }
  ring->tops[slot] = top;
}

#endif
