// The four passes of a dense build: a counting sort, which keeps each cell's slots in order.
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
    int32_t *cells = grid.scratch + (batch.first - job->points->first);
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
// ends as the start of the cell after it.
void KS_LANES(ks_grid_count)(void *context, int task, int worker) {
  (void)worker;
  ks_grid_job *job = context;
  ks_grid_band *band = &job->bands[task];
  const ks_run own = band->cells;
  const int32_t *cells = job->grid->scratch;
  int32_t *tallies = job->grid->starts + 1, count = 0, fullest = 0;
  memset(tallies + own.from, 0, (size_t)(own.to - own.from) * sizeof *tallies);
  for (int32_t k = 0, slots = job->points->count; k < slots; k++) {
    if (!holds(own, cells[k])) continue;
    int32_t tally = ++tallies[cells[k]];
    fullest = tally > fullest ? tally : fullest;
    count++;
  }
  band->count = count;
  band->fullest = fullest;
}

void KS_LANES(ks_grid_fill)(void *context, int task, int worker) {
  (void)worker;
  ks_grid_job *job = context;
  ks_grid_band *band = &job->bands[task];
  const ks_run own = band->cells;
  const ks_grid grid = *job->grid;
  const ks_grid_points points = *job->points;
  int32_t *tallies = grid.starts + 1;
  for (int32_t cell = own.from, next = band->first; cell < own.to; cell++) {
    int32_t count = tallies[cell];
    tallies[cell] = next;
    next += count;
  }
  float largest = 0;
  for (int32_t k = 0; k < points.count; k++) {
    int32_t cell = grid.scratch[k];
    if (!holds(own, cell)) continue;
    float size = ks_grid_enter(&grid, tallies[cell]++, &points, points.first + k);
    largest = size > largest ? size : largest;
  }
  band->largest = largest;
}
