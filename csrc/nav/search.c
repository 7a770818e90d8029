// A search's words are the queue's ring, the costs as they stood at the start, a bit for each goal,
// and the queue's pool. An entry of the queue is a cell's row and column, 16 bits each.
#include "nav/search.h"

#include "nav/aim.h"
#include "nav/queue.h"

enum { CLEARED_A_CELL = 64, RING_WORDS = sizeof(ks_nav_ring) / sizeof(uint32_t) };

// There is a spare byte, as three costs are read as one word.
static int32_t cost_words(const ks_nav_layout *layout) { return layout->elements / 4 + 1; }
static int32_t goal_words(const ks_nav_layout *layout) { return layout->elements / 32 + 1; }

ks_nav_layout ks_nav_lay_out(int32_t width, int32_t depth) {
  // The rows share one column of border. A wide map has more, so that neither the cells of a column
  // nor those of a diagonal all fall in the same sets of the cache.
  int32_t stride = width + (width < 256 ? 1 : 21);
  ks_nav_layout layout = {width, depth, stride, stride + 1, stride * (depth + 2) + 1, 0, 0};
  layout.least = RING_WORDS + cost_words(&layout) + goal_words(&layout);
  layout.most = layout.least + (int32_t)ks_nav_pool_room((int64_t)width * depth);
  return layout;
}

static uint8_t *costs_of(const ks_nav_search *search) {
  return (uint8_t *)(search->words + RING_WORDS);
}

static uint32_t *goals_of(const ks_nav_search *search) {
  return search->words + RING_WORDS + cost_words(&search->layout);
}

void ks_nav_start(ks_nav_search *search, const ks_span *costs) {
  const ks_nav_layout *layout = &search->layout;
  memset(search->words, 0, (size_t)layout->least * sizeof *search->words);
  for (int64_t row = 0; row < layout->depth; row++) {
    uint8_t *to = costs_of(search) + layout->origin + row * layout->stride;
    const unsigned char *from = ks_span_at(costs, row * layout->width);
    if (costs->stride == 1)
      memcpy(to, from, (size_t)layout->width);
    else
      for (int64_t k = 0; k < layout->width; k++) to[k] = from[k * costs->stride];
  }
  search->used = layout->least;
  search->cleared = 0;
}

void ks_nav_add_goal(ks_nav_search *search, int32_t cell) {
  const ks_nav_layout *layout = &search->layout;
  int32_t at = layout->origin + cell / layout->width * layout->stride + cell % layout->width;
  if (costs_of(search)[at]) goals_of(search)[at / 32] |= UINT32_C(1) << at % 32;
}

// Clears more of the field, and queues the goals in that part.
static void clear(ks_nav_search *search, ks_nav_queue *queue, int64_t count) {
  const ks_nav_layout layout = search->layout;
  int32_t first = search->cleared;
  int32_t end = count < layout.elements - first ? first + (int32_t)count : layout.elements;
  uint64_t *distances = search->distances;
  memset(search->aims + first, 0, (size_t)(end - first) * sizeof *search->aims);
  for (int32_t at = first; at < end; at++) distances[at] = KS_NAV_NO_WAY;

  for (int32_t word = first / 32; word * 32 < end; word++)
    for (uint32_t bits = goals_of(search)[word]; bits; bits &= bits - 1) {
      int32_t at = word * 32 + __builtin_ctz(bits), inner = at - layout.origin;
      if (at < first || at >= end) continue;
      distances[at] = 0;
      ks_nav_queue_push(
          queue, 0, (uint32_t)(inner / layout.stride) << 16 | (uint32_t)(inner % layout.stride));
    }
  search->cleared = end;
}

// A cell that is being settled: its elements, and the way from them to each neighbour's.
typedef struct spot {
  const uint8_t *cost;
  uint64_t *distance;
  uint32_t *aim;
  uint32_t entry;
  int64_t stride;
} spot;

static inline int64_t offset(spot cell, int step) {
  return ks_nav_step_x[step] + ks_nav_step_z[step] * cell.stride;
}

static inline uint32_t three_costs(const uint8_t *middle) {
  uint32_t word;
  memcpy(&word, middle - 1, sizeof word);
  return word & 0xFFFFFF;
}

static inline bool is_even_ground(spot cell) {
  uint32_t same = *cell.cost * UINT32_C(0x010101);
  return ((three_costs(cell.cost - cell.stride) ^ same) | (three_costs(cell.cost) ^ same) |
          (three_costs(cell.cost + cell.stride) ^ same)) == 0;
}

// Offers a neighbour the way through this cell. Gives the step's bit if it starts a shortest way.
static inline unsigned relax(spot cell, ks_nav_queue *queue, int step, uint64_t ours,
                             uint64_t length) {
  uint64_t *theirs = cell.distance + offset(cell, step), known = *theirs, offer = ours + length;
  if (offer < known) {
    *theirs = offer;
    if ((offer ^ known) >> KS_NAV_BUCKET_BITS)
      ks_nav_queue_push(queue, offer >> KS_NAV_BUCKET_BITS,
                        cell.entry + (uint32_t)(ks_nav_step_x[step] + ks_nav_step_z[step] * 65536));
  }
  return (unsigned)(known + length == ours) << step;
}

static inline unsigned relax_even(spot cell, ks_nav_queue *queue, uint64_t ours) {
  uint64_t sum = UINT64_C(2) * *cell.cost;
  unsigned best = 0;
#pragma GCC unroll 8
  for (int step = 0; step < 8; step++)
    best |= relax(cell, queue, step, ours, sum * (step % 2 ? KS_NAV_DIAGONAL : KS_NAV_STRAIGHT));
  return best;
}

// Also gives, in *narrow, the diagonal steps that pass a cell which is slower than this one.
static inline unsigned relax_uneven(spot cell, ks_nav_queue *queue, uint64_t ours,
                                    unsigned *narrow) {
  uint64_t own = *cell.cost;
  unsigned best = 0;
#pragma GCC unroll 8
  for (int step = 0; step < 8; step++) {
    uint64_t other = cell.cost[offset(cell, step)];
    if (!other) continue;
    if (step % 2) {
      uint64_t left = cell.cost[offset(cell, step - 1)];
      uint64_t right = cell.cost[offset(cell, (step + 1) % 8)];
      if (!left || !right) continue;
      *narrow |= (unsigned)((left > own) | (right > own)) << step;
    }
    best |= relax(cell, queue, step, ours,
                  (own + other) * (step % 2 ? KS_NAV_DIAGONAL : KS_NAV_STRAIGHT));
  }
  return best;
}

static inline uint32_t choose_aim(spot cell, unsigned best, unsigned narrow) {
  uint32_t centre = cell.entry * KS_NAV_PARTS + KS_NAV_PARTS / 2 * UINT32_C(0x10001);
  unsigned wide = best & ~narrow, pairs = wide & (wide >> 1 | wide << 7);
  if (pairs) {
    int first = __builtin_ctz(pairs), straight = (first + 1) & 6, diagonal = first | 1;
    return ks_nav_aim_between(ks_nav_wedge_of(centre, straight, diagonal),
                              cell.aim[offset(cell, straight)], cell.aim[offset(cell, diagonal)]);
  }
  if (!wide) return best ? ks_nav_aim_through(centre, __builtin_ctz(best)) : 0;
  int step = __builtin_ctz(wide);
  return ks_nav_aim_along(centre, step, cell.aim[offset(cell, step)]);
}

// Settles up to `budget` cells, and gives whether there are more.
static bool settle(const ks_nav_search *search, ks_nav_queue *queue, int64_t budget) {
  const ks_nav_layout layout = search->layout;
  const spot origin = {costs_of(search) + layout.origin, search->distances + layout.origin,
                       search->aims + layout.origin, 0, layout.stride};
  for (uint32_t top, count; (count = ks_nav_queue_peek(queue, &top));) {
    uint64_t bucket = queue->ring->bucket;
    for (uint32_t taken = 0; taken < count; taken++) {
      uint32_t entry = queue->pool[top - 1 - taken], row = entry >> 16, column = entry & 0xFFFF;
      if (row >= (uint32_t)layout.depth || column >= (uint32_t)layout.width) continue;
      int64_t at = row * origin.stride + column;
      spot cell = {origin.cost + at, origin.distance + at, origin.aim + at, entry, origin.stride};
      uint64_t ours = *cell.distance;
      // A cell whose distance has fallen since was settled from an earlier bucket.
      if (ours >> KS_NAV_BUCKET_BITS != bucket || !*cell.cost) continue;
      if (budget-- == 0) {
        ks_nav_queue_drop(queue, taken);
        return true;
      }
      unsigned narrow = 0;
      unsigned best = is_even_ground(cell) ? relax_even(cell, queue, ours)
                                           : relax_uneven(cell, queue, ours, &narrow);
      *cell.aim = choose_aim(cell, best, narrow);
    }
    ks_nav_queue_drop(queue, count);
  }
  return false;
}

ks_nav_progress ks_nav_resume(ks_nav_search *search, int64_t budget) {
  const ks_nav_layout *layout = &search->layout;
  if (search->used < layout->least) return KS_NAV_DAMAGED;
  ks_nav_queue queue = {.ring = (ks_nav_ring *)search->words,
                        .pool = search->words + layout->least,
                        .used = (uint32_t)(search->used - layout->least),
                        .room = (uint32_t)(layout->most - layout->least)};
  ks_nav_queue_open(&queue);
  if (queue.damaged) return KS_NAV_DAMAGED;
  if (budget > layout->elements) budget = layout->elements;

  if (search->cleared < layout->elements) clear(search, &queue, budget * CLEARED_A_CELL);
  bool more = search->cleared < layout->elements || settle(search, &queue, budget);
  search->used = layout->least + (int32_t)queue.used;
  return queue.damaged ? KS_NAV_DAMAGED : more ? KS_NAV_UNDER_WAY : KS_NAV_DONE;
}
