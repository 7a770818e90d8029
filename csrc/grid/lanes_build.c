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
  for (ptrdiff_t k = part.from; k < part.to; k += WIDTH) {
    wd x = coordinates(own.x, !usual && own.wide, k), z = coordinates(own.z, !usual && own.wide, k);
    wd column = cell_at(&own.columns, usual, place_at(x * own.scale, usual));
    wd row = cell_at(&own.rows, usual, place_at(z * own.scale, usual));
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
  if (!grid->wide && is_whole(grid))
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

// Copies the floats of the entries' slots from `count` arrays of one stride.
KS_INLINE void gather_floats(const ks_grid *grid, ks_run entries, ptrdiff_t stride, int count,
                             const unsigned char *const from[], float *const to[]) {
  enum { AHEAD = 64, STEP = 8 };
  const int32_t *slots = grid->slot;
  // In a large grid, each run of slots lies in memory that the last has not brought near.
  const ptrdiff_t fetching = grid->count > CACHED_ENTRIES ? grid->count - AHEAD - STEP : 0;
  ptrdiff_t k = entries.from;
  for (; k + STEP <= entries.to; k += STEP) {
    if (k < fetching)
      WIDE_EACH(n, STEP) __builtin_prefetch(from[0] + slots[k + AHEAD + n] * stride);
    WIDE_EACH(n, STEP) {
      ptrdiff_t offset = slots[k + n] * stride;
      WIDE_EACH(a, count) memcpy(to[a] + k + n, from[a] + offset, sizeof(float));
    }
  }
  for (; k < entries.to; k++)
    WIDE_EACH(a, count) memcpy(to[a] + k, from[a] + slots[k] * stride, sizeof(float));
}

static void gather_values(const ks_grid *grid, ks_run entries, ks_span from, void *to, bool wide) {
  if (!wide && from.type == KS_F32) {
    gather_floats(grid, entries, from.stride, 1, (const unsigned char *[]){from.data},
                  (float *[]){to});
    return;
  }
  for (ptrdiff_t k = entries.from; k < entries.to; k++) {
    double value = ks_load_number(ks_span_at(&from, grid->slot[k]), from.type);
    if (wide)
      ((double *)to)[k] = value;
    else
      ((float *)to)[k] = (float)value;
  }
}

// Returns the largest. A NaN or a negative size becomes 0.
static float limit_sizes(float *sizes, ks_run entries) {
  wd largest = {0};
  for (ptrdiff_t k = entries.to; k % WIDTH; k++) sizes[k] = 0;
  for (ptrdiff_t k = entries.from; k < entries.to; k += WIDTH) {
    wd size = wide_min(wide_max(wide_d(0), wide_load_floats(sizes + k)), wide_d(KS_GRID_MAX_SIZE));
    WIDE_AT(half_f, sizes + k) = wide_narrow(size);
    largest = wide_max(largest, size);
  }
  return (float)-wide_least(-largest);
}

void KS_LANES(ks_grid_gather)(void *context, int task, int worker) {
  ks_grid_job *job = context;
  const ks_grid *grid = job->grid;
  const ks_span x = job->points->x, z = job->points->z;
  ks_run entries = ks_grid_task_part(0, grid->count, task);
  if (!grid->wide && x.stride == z.stride) {
    gather_floats(grid, entries, x.stride, 2, (const unsigned char *[]){x.data, z.data},
                  (float *[]){grid->x, grid->z});
  } else {
    gather_values(grid, entries, x, grid->x, grid->wide);
    gather_values(grid, entries, z, grid->z, grid->wide);
  }
  if (!grid->sized) return;
  gather_values(grid, entries, job->points->radius.span, grid->size, false);
  float largest = limit_sizes(grid->size, entries);
  if (largest > job->boxes[worker].largest) job->boxes[worker].largest = largest;
}
