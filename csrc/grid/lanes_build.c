// The passes of a build: a counting sort of the slots, which keeps those of a cell in order, and
// then a copy of their positions.
#include "grid/batch.h"

KS_INLINE void keep(void *values, bool wide, ptrdiff_t at, wd vector) {
  if (wide)
    WIDE_AT(wd, (double *)values + at) = vector;
  else
    WIDE_AT(half_f, (float *)values + at) = wide_narrow(vector);
}

void KS_LANES(ks_grid_bound)(void *context, int task, int worker) {
  ks_grid_job *job = context;
  ks_grid_box *box = &job->boxes[worker];
  void *const xs = job->grid->x, *const zs = job->grid->z;
  const bool wide = job->grid->wide;
  wd low_x = wide_d(box->low[0]), high_x = wide_d(box->high[0]);
  wd low_z = wide_d(box->low[1]), high_z = wide_d(box->high[1]);
  ks_run slots = ks_grid_task_slots(job->points, task);
  for (ks_grid_batch batch; KS_LANES(ks_grid_next_batch)(&batch, job->points, &slots);) {
    const ptrdiff_t at = batch.first - job->points->first;
    for (ptrdiff_t k = 0, count = batch.count; k < count; k += WIDTH) {
      wd x = WIDE_AT(wd, batch.x + k), z = WIDE_AT(wd, batch.z + k);
      keep(xs, wide, at + k, x);
      keep(zs, wide, at + k, z);
      low_x = wide_min(low_x, x);
      low_z = wide_min(low_z, z);
      high_x = wide_max(high_x, x);
      high_z = wide_max(high_z, z);
    }
  }
  *box = (ks_grid_box){
      {wide_least(low_x), wide_least(low_z)}, {-wide_least(-high_x), -wide_least(-high_z)}, 0};
}

KS_INLINE void place(const ks_grid *grid, bool usual, ks_run part, int32_t *cells) {
  const ks_grid own = *grid;
  const int across = usual ? 1 : own.columns.pieces, down = usual ? 1 : own.rows.pieces;
  for (ptrdiff_t k = part.from; k < part.to; k += WIDTH) {
    wd x = coordinates(own.x, !usual && own.wide, k), z = coordinates(own.z, !usual && own.wide, k);
    wd column = cell_at(&own.columns, across, wide_floor(x * own.scale));
    wd row = cell_at(&own.rows, down, wide_floor(z * own.scale));
    // Zero times NaN is NaN.
    WIDE_AT(half_i, cells + k) =
        wide_to_ints(wide_max(wide_d(-1), row * (double)own.columns.cells + column + x * 0));
  }
}

void KS_LANES(ks_grid_place)(void *context, int task, int worker) {
  (void)worker;
  const ks_grid_job *job = context;
  const ks_grid *grid = job->grid;
  ks_run part = ks_grid_task_part(0, job->points->count, task);
  if (!grid->wide && grid->columns.pieces == 1 && grid->rows.pieces == 1)
    place(grid, true, part, job->cells);
  else
    place(grid, false, part, job->cells);
}

// Every band looks through all the slots for its own, which takes a small part of a cycle each.
// This lists those of one stretch, by their place in `cells`, and returns how many.
#define STRETCH 1024
KS_INLINE ptrdiff_t find_own(const ks_grid_job *job, ks_run own, int32_t from,
                             int32_t list[STRETCH + 8]) {
  const int32_t *cells = job->cells, left = job->points->count - from;
  const int32_t end = from + (left < STRETCH ? left : STRETCH);
  ptrdiff_t count = 0;
  for (; from + 32 <= end; from += 32) {
    uint32_t bits = 0;
    WIDE_EACH(vector, 16 / WIDTH) {
      full_i cell = WIDE_AT(const full_i, cells + from + (ptrdiff_t)vector * 2 * WIDTH);
      bits |= wide_full_signs((cell - own.to) & ~(cell - own.from)) << vector * 2 * WIDTH;
    }
    if (!bits) continue;
    WIDE_EACH(byte, 4) count += wide_list(list + count, from + 8 * byte, bits >> 8 * byte & 255);
  }
  for (; from < end; from++) {
    list[count] = from;
    count += cells[from] >= own.from && cells[from] < own.to;
  }
  return count;
}

// This counts each cell's entries in `starts`, and gives each slot its rank in its cell.
void KS_LANES(ks_grid_count)(void *context, int task, int worker) {
  (void)worker;
  ks_grid_job *job = context;
  ks_grid_band *band = &job->bands[task];
  const ks_run own = band->cells;
  const int32_t *cells = job->cells;
  int32_t *tallies = job->grid->starts, *ranks = job->ranks, list[STRETCH + 8], total = 0,
          fullest = 0;
  memset(tallies + own.from, 0, (size_t)(own.to - own.from) * sizeof *tallies);
  for (int32_t from = 0; from < job->points->count; from += STRETCH) {
    ptrdiff_t count = find_own(job, own, from, list);
    total += (int32_t)count;
#pragma GCC unroll 4
    for (ptrdiff_t k = 0; k < count; k++) {
      int32_t at = list[k], rank = tallies[cells[at]]++;
      ranks[at] = rank;
      fullest = rank >= fullest ? rank + 1 : fullest;
    }
  }
  band->count = total;
  band->fullest = fullest;
}

// Replaces each tally with `sum` plus those before it.
static void accumulate(int32_t *tallies, ks_run cells, int32_t sum) {
  WIDE_TYPE(four, int32_t, 4);
  const four zero = {0};
  four before = zero + sum;
  for (; cells.from + 4 <= cells.to; cells.from += 4) {
    four counts = WIDE_AT(four, tallies + cells.from);
    four sums = counts + __builtin_shufflevector(zero, counts, 3, 4, 5, 6);
    sums += __builtin_shufflevector(zero, sums, 2, 3, 4, 5);
    WIDE_AT(four, tallies + cells.from) = before + sums - counts;
    before += __builtin_shufflevector(sums, sums, 3, 3, 3, 3);
  }
  for (sum = before[0]; cells.from < cells.to; cells.from++) {
    sum += tallies[cells.from];
    tallies[cells.from] = sum - tallies[cells.from];
  }
}

void KS_LANES(ks_grid_fill)(void *context, int task, int worker) {
  (void)worker;
  const ks_grid_job *job = context;
  const ks_run own = job->bands[task].cells;
  const int32_t *cells = job->cells, first = job->points->first;
  const int32_t *ranks = job->ranks;
  int32_t *starts = job->grid->starts, *slots = job->grid->slot, list[STRETCH + 8];
  accumulate(starts, own, job->bands[task].first);
  for (int32_t from = 0; from < job->points->count; from += STRETCH) {
    ptrdiff_t count = find_own(job, own, from, list);
#pragma GCC unroll 4
    for (ptrdiff_t k = 0; k < count; k++) {
      int32_t at = list[k];
      slots[starts[cells[at]] + ranks[at]] = first + at;
    }
  }
}

static void gather_positions(const ks_grid *grid, ks_run entries, ks_span x, ks_span z) {
  const int32_t *slots = grid->slot;
  void *const to_x = grid->x, *const to_z = grid->z;
  if (grid->wide) {
    for (int32_t k = entries.from; k < entries.to; k++) {
      ((double *)to_x)[k] = ks_load_number(ks_span_at(&x, slots[k]), x.type);
      ((double *)to_z)[k] = ks_load_number(ks_span_at(&z, slots[k]), z.type);
    }
    return;
  }
  const ptrdiff_t ahead = entries.to + 64 <= grid->count ? 64 : 0;
#pragma GCC unroll 4
  for (ptrdiff_t k = entries.from; k < entries.to; k++) {
    ptrdiff_t slot = slots[k];
    __builtin_prefetch(ks_span_at(&x, slots[k + ahead]));
    memcpy((float *)to_x + k, ks_span_at(&x, slot), sizeof(float));
    memcpy((float *)to_z + k, ks_span_at(&z, slot), sizeof(float));
  }
}

// Returns the largest. A NaN or a negative size is 0.
static float gather_sizes(const ks_grid *grid, ks_run entries, ks_span from) {
  const int32_t *slots = grid->slot;
  float *to = grid->size;
  wd largest = {0};
  for (ptrdiff_t k = entries.from; k < entries.to; k += WIDTH) {
#define SINGLE(lane) WIDE_AT(const float, ks_span_at(&from, slots[k + (lane)]))
#define ANY(lane)                                                                                  \
  ks_load_number(ks_span_at(&from, slots[k + (lane) < entries.to ? k + (lane) : k]), from.type)
    wd sizes = from.type == KS_F32 && k + WIDTH <= entries.to ? wide_widen(WIDE_OF(half_f, SINGLE))
                                                              : WIDE_OF(wd, ANY);
    sizes = wide_min(wide_max(wide_d(0), sizes), wide_d(KS_GRID_MAX_SIZE));
    WIDE_AT(half_f, to + k) = wide_narrow(sizes);
    largest = wide_max(largest, sizes);
  }
  return (float)-wide_least(-largest);
}

void KS_LANES(ks_grid_gather)(void *context, int task, int worker) {
  ks_grid_job *job = context;
  const ks_grid *grid = job->grid;
  ks_run entries = ks_grid_task_part(0, grid->count, task);
  gather_positions(grid, entries, job->points->x, job->points->z);
  if (!grid->sized) return;
  float largest = gather_sizes(grid, entries, job->points->radius.span);
  if (largest > job->boxes[worker].largest) job->boxes[worker].largest = largest;
}
