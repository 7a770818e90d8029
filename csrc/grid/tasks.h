// The pieces of a build and of a query that run on the workers. Each is a ks_task, compiled once
// for each instruction set.
#ifndef KS_GRID_TASKS_H
#define KS_GRID_TASKS_H

#include "grid/cells.h"

// The slots of one task, and the fewest for which a build is shared among the workers.
#define KS_GRID_TASK_SLOTS 512
#define KS_GRID_SHARED_BUILD 4096

static inline int ks_grid_task_count(const ks_grid_points *points) {
  return (points->count + KS_GRID_TASK_SLOTS - 1) / KS_GRID_TASK_SLOTS;
}

static inline ks_run ks_grid_task_slots(const ks_grid_points *points, int task) {
  int32_t from = points->first + task * KS_GRID_TASK_SLOTS, end = points->first + points->count;
  return (ks_run){from, end - from < KS_GRID_TASK_SLOTS ? end : from + KS_GRID_TASK_SLOTS};
}

typedef struct ks_grid_box {
  double low_x, low_z, high_x, high_z;
} ks_grid_box;

// Consecutive cells that one worker sorts by itself.
typedef struct ks_grid_band {
  _Alignas(64) ks_run cells;
  int32_t first, count; // its entries
  int32_t fullest;      // the most in one cell
  float largest;
} ks_grid_band;

typedef struct ks_grid_job {
  ks_grid *grid;
  const ks_grid_points *points;
  ks_grid_box boxes[KS_MAX_THREADS]; // by worker
  ks_grid_band bands[KS_MAX_THREADS];
} ks_grid_job;

typedef struct ks_grid_query {
  const ks_grid *grid;
  const ks_grid_points *askers;
  ks_span out[2];
  bool add;
} ks_grid_query;

// On a ks_grid_job, by slots: grows the worker's box; leaves each slot's cell, or -1, in `scratch`.
ks_task ks_grid_bound_portable, ks_grid_bound_avx2;
ks_task ks_grid_place_portable, ks_grid_place_avx2;

// On a ks_grid_job, by bands: counts each cell's entries; copies them to their places.
ks_task ks_grid_count_portable, ks_grid_count_avx2;
ks_task ks_grid_fill_portable, ks_grid_fill_avx2;

// On a ks_grid_query, by slots.
ks_task ks_grid_nearest_portable, ks_grid_nearest_avx2;
ks_task ks_grid_separation_portable, ks_grid_separation_avx2;

// Builds the sparse form, on one thread.
void ks_grid_build_sparse(ks_grid *grid, const ks_grid_points *points);

// A size or a radius as separation takes it. NaN gives 0.
KS_INLINE float ks_grid_body(double size) {
  size = size > 0 ? size : 0;
  return (float)(size < KS_GRID_MAX_SIZE ? size : KS_GRID_MAX_SIZE);
}

// Copies a slot's position and size to an entry, and returns the size.
KS_INLINE float ks_grid_enter(const ks_grid *grid, int32_t entry, const ks_grid_points *points,
                              int32_t slot) {
  const unsigned char *x = ks_span_at(&points->x, slot), *z = ks_span_at(&points->z, slot);
  grid->slot[entry] = slot;
  if (grid->wide) {
    ((double *)grid->x)[entry] = ks_load_number(x, points->x.type);
    ((double *)grid->z)[entry] = ks_load_number(z, points->z.type);
  } else {
    memcpy((float *)grid->x + entry, x, sizeof(float));
    memcpy((float *)grid->z + entry, z, sizeof(float));
  }
  if (!grid->sized) return 0;
  return grid->size[entry] = ks_grid_body(ks_grid_amount_at(&points->radius, slot));
}

#endif
