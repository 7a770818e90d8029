// The pieces of a build and of a query that run on the workers. Each is a ks_task, compiled once
// for each instruction set.
#ifndef KS_GRID_TASKS_H
#define KS_GRID_TASKS_H

#include "grid/cells.h"

// The fewest slots for which a build is shared among the workers.
#define KS_GRID_SHARED_BUILD 4096

// A task starts with nothing fetched ahead, so tasks are longer where there are still many.
static inline int32_t ks_grid_task_size(int32_t count) { return count < 65536 ? 512 : 2048; }

static inline int ks_grid_task_count(int32_t count) {
  return (count + ks_grid_task_size(count) - 1) / ks_grid_task_size(count);
}

static inline ks_run ks_grid_task_part(int32_t first, int32_t count, int task) {
  int32_t size = ks_grid_task_size(count), from = first + task * size, end = first + count;
  return (ks_run){from, end - from < size ? end : from + size};
}

static inline ks_run ks_grid_task_slots(const ks_grid_points *points, int task) {
  return ks_grid_task_part(points->first, points->count, task);
}

// What one worker has seen of the points that the grid takes. Index 0 is x, and 1 is z.
typedef struct ks_grid_box {
  _Alignas(64) double low[2];
  double high[2];
  float largest;
} ks_grid_box;

// Consecutive cells that one worker sorts by itself.
typedef struct ks_grid_band {
  _Alignas(64) ks_run cells;
  int32_t first, count; // its entries
  int32_t fullest;      // the most in one cell
} ks_grid_band;

typedef struct ks_grid_job {
  ks_grid *grid;
  const ks_grid_points *points;
  int32_t *cells, *ranks; // of each slot: its cell or -1, and its place among that cell's entries
  ks_grid_box boxes[KS_MAX_THREADS]; // by worker
  ks_grid_band bands[KS_MAX_THREADS];
} ks_grid_job;

typedef struct ks_grid_query {
  const ks_grid *grid;
  const ks_grid_points *askers;
  ks_span out[2];
  bool add;
} ks_grid_query;

// On a ks_grid_job, by slots. The first copies the positions to the grid in the slots' order, with
// NaN for those left out, and grows the worker's box. The second makes `cells` of that copy.
ks_task ks_grid_bound_portable, ks_grid_bound_avx2;
ks_task ks_grid_place_portable, ks_grid_place_avx2;

// On a ks_grid_job, by bands: counts each cell's entries; gives each entry its slot.
ks_task ks_grid_count_portable, ks_grid_count_avx2;
ks_task ks_grid_fill_portable, ks_grid_fill_avx2;

// On a ks_grid_job, by entries: copies positions and sizes, and raises the worker's `largest`.
ks_task ks_grid_gather_portable, ks_grid_gather_avx2;

// On a ks_grid_query, by slots.
ks_task ks_grid_nearest_portable, ks_grid_nearest_avx2;
ks_task ks_grid_separation_portable, ks_grid_separation_avx2;

ks_near_start ks_grid_near_start_portable, ks_grid_near_start_avx2;
ks_near_next ks_grid_near_next_portable, ks_grid_near_next_avx2;

// Gives each entry its slot in the sparse form, on one thread.
void ks_grid_sort_sparse(ks_grid *grid, const ks_grid_points *points);

#endif
