// The passes of a build: a counting sort of the slots, which keeps those of a cell in order, and
// then a copy of their positions.
#include "grid/lanes.h"

void KS_LANES(ks_grid_bound)(void *context, int task, int worker) {
  ks_grid_job *job = context;
  ks_grid_box *box = &job->boxes[worker];
  doubles low_x = ALL(doubles, box->low_x), high_x = ALL(doubles, box->high_x);
  doubles low_z = ALL(doubles, box->low_z), high_z = ALL(doubles, box->high_z);
  ks_run slots = ks_grid_task_slots(job->points, task);
  for (ks_grid_batch batch; KS_LANES(ks_grid_next_batch)(&batch, job->points, &slots);) {
    for (int32_t k = 0; k < batch.count; k += DOUBLES) {
      doubles x = AT(doubles, batch.x + k), z = AT(doubles, batch.z + k);
      low_x = lesser(x, low_x);
      low_z = lesser(z, low_z);
      high_x = greater(x, high_x);
      high_z = greater(z, high_z);
    }
  }
  *box = (ks_grid_box){least(low_x), least(low_z), -least(-high_x), -least(-high_z)};
}

void KS_LANES(ks_grid_place)(void *context, int task, int worker) {
  (void)worker;
  const ks_grid_job *job = context;
  const ks_grid grid = *job->grid;
  ks_run slots = ks_grid_task_slots(job->points, task);
  for (ks_grid_batch batch; KS_LANES(ks_grid_next_batch)(&batch, job->points, &slots);) {
    int32_t *cells = job->cells + (batch.first - job->points->first);
    for (int32_t k = 0; k < batch.count; k += DOUBLES) {
      // A NaN goes to column -1 of row 0.
      doubles column = AT(doubles, batch.x + k) * grid.scale - grid.column0;
      doubles row = AT(doubles, batch.z + k) * grid.scale - grid.row0;
      AT(half_ints, cells + k) = truncated(greater(row, ALL(doubles, 0.0))) * grid.columns +
                                 truncated(greater(column, ALL(doubles, -1.0)));
    }
  }
}

KS_INLINE bool holds(ks_run cells, int32_t cell) {
  return (uint32_t)(cell - cells.from) < (uint32_t)(cells.to - cells.from);
}

// Both passes keep cell c's tally at starts[c + 1]: its count, then its next free entry, which
// ends as the start of the cell after it. The slots that are left out are too scattered for a
// branch, so the first band sorts them as cell -1, to places after the last entry.
void KS_LANES(ks_grid_count)(void *context, int task, int worker) {
  (void)worker;
  ks_grid_job *job = context;
  ks_grid_band *band = &job->bands[task];
  const ks_run own = band->cells;
  const int32_t *cells = job->cells;
  int32_t *tallies = job->grid->starts + 1, count = 0, fullest = 0;
  memset(tallies + own.from, 0, (size_t)(own.to - own.from) * sizeof *tallies);
  if (own.from < 0) tallies[-1] = INT32_MIN;
  for (int32_t k = 0, slots = job->points->count; k < slots; k++) {
    if (!holds(own, cells[k])) continue;
    int32_t tally = ++tallies[cells[k]];
    fullest = tally > fullest ? tally : fullest;
    count++;
  }
  band->count = own.from < 0 ? count - (tallies[-1] - INT32_MIN) : count;
  band->fullest = fullest;
}

// Replaces each tally with `sum` plus those before it.
static void accumulate(int32_t *tallies, ks_run cells, int32_t sum) {
  typedef int32_t four VECTOR(16);
  const four zero = {0};
  four before = zero + sum;
  for (; cells.from + 4 <= cells.to; cells.from += 4) {
    four counts = AT(four, tallies + cells.from);
    four sums = counts + __builtin_shufflevector(zero, counts, 3, 4, 5, 6);
    sums += __builtin_shufflevector(zero, sums, 2, 3, 4, 5);
    AT(four, tallies + cells.from) = before + sums - counts;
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
  int32_t *tallies = job->grid->starts + 1, *slots = job->grid->slot;
  accumulate(tallies, (ks_run){own.from < 0 ? 0 : own.from, own.to}, job->bands[task].first);
  if (own.from < 0) tallies[-1] = job->grid->count;
  for (int32_t k = 0, count = job->points->count; k < count; k++)
    if (holds(own, cells[k])) slots[tallies[cells[k]]++] = first + k;
}

static void gather_coordinates(const ks_grid *grid, ks_run entries, ks_span from, void *to) {
  const int32_t *slots = grid->slot;
  if (grid->wide) {
    for (int32_t k = entries.from; k < entries.to; k++)
      ((double *)to)[k] = ks_load_number(ks_span_at(&from, slots[k]), from.type);
  } else {
#pragma GCC unroll 4
    for (ptrdiff_t k = entries.from; k < entries.to; k++)
      memcpy((float *)to + k, ks_span_at(&from, slots[k]), sizeof(float));
  }
}

// Returns the largest. A NaN or a negative size is 0.
KS_INLINE double gather_sizes(const ks_grid *grid, ks_run entries, ks_span from, ks_type type) {
  const int32_t *slots = grid->slot;
  float *to = grid->size;
  doubles largest = {0};
  for (int32_t k = entries.from; k < entries.to; k += DOUBLES) {
    doubles sizes = {0};
    half_floats narrow = {0};
    EACH(lane, DOUBLES) {
      int32_t slot = slots[k + lane < entries.to ? k + lane : k];
      sizes[lane] = ks_load_number(ks_span_at(&from, slot), type);
      narrow[lane] = (float)sizes[lane];
    }
    if (type == KS_F32) sizes = from_floats(narrow);
    sizes = lesser(greater(sizes, ALL(doubles, 0.0)), ALL(doubles, KS_GRID_MAX_SIZE));
    AT(half_floats, to + k) = __builtin_convertvector(sizes, half_floats);
    largest = greater(sizes, largest);
  }
  return -least(-largest);
}

void KS_LANES(ks_grid_gather)(void *context, int task, int worker) {
  ks_grid_job *job = context;
  const ks_grid *grid = job->grid;
  const ks_span sizes = job->points->radius.span;
  ks_run entries = ks_grid_task_part(0, grid->count, task);
  gather_coordinates(grid, entries, job->points->x, grid->x);
  gather_coordinates(grid, entries, job->points->z, grid->z);
  if (!grid->sized) return;
  float largest = (float)(sizes.type == KS_F32 ? gather_sizes(grid, entries, sizes, KS_F32)
                                               : gather_sizes(grid, entries, sizes, sizes.type));
  if (largest > job->largest[worker]) job->largest[worker] = largest;
}
