// Shares nearest and separation among the workers, and answers the circle query.
#include <stdlib.h>

#include "grid/tasks.h"

void ks_grid_nearest(const ks_grid *grid, const ks_grid_points *askers, ks_span out,
                     ks_grid_engine engine) {
  ks_grid_query query = {grid, askers, {out}, false};
  ks_workers_run(engine.workers, KS_LANES_FOR(engine.isa, ks_grid_nearest), &query,
                 ks_grid_task_count(askers->count));
}

void ks_grid_separation(const ks_grid *grid, const ks_grid_points *askers, ks_span out_x,
                        ks_span out_z, bool add, ks_grid_engine engine) {
  ks_grid_query query = {grid, askers, {out_x, out_z}, add};
  ks_workers_run(engine.workers, KS_LANES_FOR(engine.isa, ks_grid_separation), &query,
                 ks_grid_task_count(askers->count));
}

// Leaves the slots in one asker's circle in `scratch`, and returns how many.
static int32_t collect(const ks_grid *grid, const ks_grid_points *askers, int32_t asker) {
  if (ks_grid_amount_at(&askers->mask, asker) == 0) return 0;
  double x = ks_load_number(ks_span_at(&askers->x, asker), askers->x.type);
  double z = ks_load_number(ks_span_at(&askers->z, asker), askers->z.type);
  double radius = ks_grid_amount_at(&askers->radius, asker);
  if (!(isfinite(x) && isfinite(z) && radius >= 0)) return 0;

  double limit = radius * radius, reach = ks_grid_reach(limit);
  int32_t self = askers->outsiders ? -1 : asker, count = 0;
  ks_run rows = ks_grid_rows(grid, z - reach, z + reach);
  for (int32_t row = rows.from; row < rows.to; row++) {
    ks_run run = ks_grid_run(grid, row, x - reach, x + reach);
    for (int32_t entry = run.from; entry < run.to; entry++) {
      double dx = ks_grid_coordinate(grid->x, grid->wide, entry) - x;
      double dz = ks_grid_coordinate(grid->z, grid->wide, entry) - z;
      grid->scratch[count] = grid->slot[entry];
      count += (dx * dx + dz * dz <= limit) & (grid->slot[entry] != self);
    }
  }
  return count;
}

static int compare_slots(const void *a, const void *b) {
  return *(const int32_t *)a - *(const int32_t *)b;
}

int64_t ks_grid_within(const ks_grid *grid, const ks_grid_points *askers, ks_span out,
                       ks_span who) {
  if (grid->count == 0) return 0;
  int64_t total = 0;
  for (int32_t asker = askers->first; asker < askers->first + askers->count; asker++) {
    int32_t count = collect(grid, askers, asker);
    total += count;
    if (count == 0 || total > out.count) continue;
    qsort(grid->scratch, (size_t)count, sizeof *grid->scratch, compare_slots);
    for (int32_t k = 0; k < count; k++) {
      ks_store_integer(ks_span_at(&out, total - count + k), out.type, grid->scratch[k]);
      if (who.data) ks_store_integer(ks_span_at(&who, total - count + k), who.type, asker);
    }
  }
  return total;
}
