// Shares nearest and separation among the workers, and answers the circle queries.
#include <stdlib.h>

#include "grid/tasks.h"
#include "grid/tree.h"

void ks_grid_nearest(ks_grid *grid, const ks_grid_points *askers, ks_span out,
                     ks_grid_engine engine) {
  ks_grid_plant(grid, engine.workers);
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

ks_near ks_grid_near(const ks_grid *grid, ks_isa isa) {
  return (ks_near){grid, KS_LANES_FOR(isa, ks_grid_near_start),
                   KS_LANES_FOR(isa, ks_grid_near_next)};
}

ks_grid_walk ks_grid_walk_start(const ks_grid *grid, double x, double z, double radius) {
  ks_grid_walk walk = {.x = x, .z = z, .limit = radius * radius};
  if (grid->count == 0 || !(isfinite(x) && isfinite(z) && radius >= 0)) return walk;
  walk.reach = ks_grid_reach(walk.limit);
  walk.rows = ks_grid_rows(grid, z - walk.reach, z + walk.reach);
  return walk;
}

KS_INLINE bool next_run(const ks_grid *grid, ks_grid_walk *walk) {
  if (walk->rows.from >= walk->rows.to) return false;
  walk->run = ks_grid_run(grid, walk->rows.from++, walk->x - walk->reach, walk->x + walk->reach);
  return true;
}

KS_INLINE bool is_hit(const ks_grid *grid, const ks_grid_walk *walk, int32_t entry, double *dx,
                      double *dz) {
  *dx = ks_grid_coordinate(grid->x, grid->wide, entry) - walk->x;
  *dz = ks_grid_coordinate(grid->z, grid->wide, entry) - walk->z;
  return *dx * *dx + *dz * *dz <= walk->limit;
}

int32_t ks_grid_walk_next(const ks_grid *grid, ks_grid_walk *walk, double *dx, double *dz) {
  do {
    while (walk->run.from < walk->run.to) {
      int32_t entry = walk->run.from++;
      if (is_hit(grid, walk, entry, dx, dz)) return grid->slot[entry];
    }
  } while (next_run(grid, walk));
  return -1;
}

// Leaves the slots in one asker's circle in `scratch`, and returns how many.
static int32_t collect(const ks_grid *grid, const ks_grid_points *askers, int32_t asker) {
  if (ks_grid_amount_at(&askers->mask, asker) == 0) return 0;
  double x = ks_load_number(ks_span_at(&askers->x, asker), askers->x.type);
  double z = ks_load_number(ks_span_at(&askers->z, asker), askers->z.type);
  ks_grid_walk walk = ks_grid_walk_start(grid, x, z, ks_grid_amount_at(&askers->radius, asker));
  int32_t self = askers->outsiders ? -1 : asker, count = 0;
  while (next_run(grid, &walk)) {
    for (int32_t entry = walk.run.from; entry < walk.run.to; entry++) {
      double dx, dz;
      grid->scratch[count] = grid->slot[entry];
      count += is_hit(grid, &walk, entry, &dx, &dz) & (grid->slot[entry] != self);
    }
  }
  return count;
}

static int compare_slots(const void *a, const void *b) {
  return *(const int32_t *)a - *(const int32_t *)b;
}

static void sort_slots(int32_t *slots, int32_t count) {
  enum { FEW = 32 };
  if (count > FEW) {
    qsort(slots, (size_t)count, sizeof *slots, compare_slots);
    return;
  }
  for (int32_t k = 1; k < count; k++) {
    int32_t slot = slots[k], at = k;
    for (; at > 0 && slots[at - 1] > slot; at--) slots[at] = slots[at - 1];
    slots[at] = slot;
  }
}

int64_t ks_grid_within(const ks_grid *grid, const ks_grid_points *askers, ks_span out,
                       ks_span who) {
  if (grid->count == 0) return 0;
  int64_t total = 0;
  for (int32_t asker = askers->first; asker < askers->first + askers->count; asker++) {
    int32_t count = collect(grid, askers, asker);
    total += count;
    if (count == 0 || total > out.count) continue;
    sort_slots(grid->scratch, count);
    for (int32_t k = 0; k < count; k++) {
      ks_store_integer(ks_span_at(&out, total - count + k), out.type, grid->scratch[k]);
      if (who.data) ks_store_integer(ks_span_at(&who, total - count + k), who.type, asker);
    }
  }
  return total;
}
