// What the files that are built for each instruction set share: slots read in batches, and the
// vector forms of cells.h.
#ifndef KS_GRID_BATCH_H
#define KS_GRID_BATCH_H

#include "base/wide_lists.h"
#include "grid/tasks.h"

KS_INLINE wd coordinates(const void *values, bool wide, ptrdiff_t entry) {
  if (wide) return WIDE_AT(const wd, (const double *)values + entry);
  return wide_load_floats((const float *)values + entry);
}

// As ks_grid_reach gives for its square: infinite if that is. A negative radius gets a NaN.
KS_INLINE wd reach_of(wd radius) {
  wd squared = radius * radius;
  wd reach = wide_choose((wi)(squared == INFINITY), squared, radius * (1 + 1e-14) + 1e-150);
  return (wd)((wi)reach | (wi)(radius < 0));
}

// Whether each axis is one piece, and lies where `place_at` may take its short way.
KS_INLINE bool is_whole(const ks_grid *grid) {
  const ks_grid_axis *columns = &grid->columns, *rows = &grid->rows;
  return columns->pieces == 1 && rows->pieces == 1 &&
         fabs(columns->low) + fabs(columns->high) + fabs(rows->low) + fabs(rows->high) < 0x1p50;
}

// Rounds down. SSE2 has a long way to that, and a short one that is exact up to 2^51.
KS_INLINE wd place_at(wd scaled, bool whole) {
  if (WIDTH > 2 || !whole) return wide_floor(scaled);
  wd rounded = scaled + WIDE_MAGIC - WIDE_MAGIC;
  return rounded - (wd)((wu)wide_d(1) & (wu)(rounded > scaled));
}

// As ks_grid_cell_at. A NaN is in cell 0.
KS_INLINE wd cell_at(const ks_grid_axis *axis, bool whole, wd place) {
  wd cell = wide_d(-0.0);
  for (int k = 0; k < (whole ? 1 : axis->pieces); k++)
    cell +=
        wide_min(wide_max(wide_d(0), place - axis->piece[k].origin), wide_d(axis->piece[k].length));
  return cell;
}

// A larger grid does not stay in the cache.
#define CACHED_ENTRIES 30000

// Slots are read this many at a time.
#define BATCH 128

typedef struct ks_grid_batch {
  // NaN where the mask is 0, where the position is not finite, and after `count`.
  _Alignas(64) double x[BATCH];
  double z[BATCH], mask[BATCH];
  int32_t first, count;
} ks_grid_batch;

// The most cells along the side of an area that is fetched ahead.
#define FETCHED_SIDE 16

// The cells that each asker of a batch must search. An asker with no columns has no rows either,
// but for a sparse grid, which has no columns.
typedef struct ks_grid_windows {
  int32_t row[BATCH], row_end[BATCH], column[BATCH], column_end[BATCH];
  ks_run cold[BATCH / 8 * FETCHED_SIDE]; // cells whose entries are worth fetching ahead
  int32_t fetched, colds;
  ks_span later; // more that the caller will soon read, to fetch with them
} ks_grid_windows;

// A NaN for a position or a reach gives no cells. The arrays end with a whole vector, and empty
// windows follow up to a multiple of 8.
void KS_LANES(ks_grid_find_windows)(ks_grid_windows *windows, const ks_grid *grid, int32_t count,
                                    const double *x, const double *z, const double *reach);

// Starts loading the next cold cells, and a little of `later`. Other work must come between two
// calls, because a CPU drops the prefetches that it has no room for.
void KS_LANES(ks_grid_fetch_some)(ks_grid_windows *windows, const ks_grid *grid);

// Loads all that are left, and waits for them.
void KS_LANES(ks_grid_fetch_rest)(ks_grid_windows *windows, const ks_grid *grid);

// Whether the mask is not 0. Comparing bits takes one branch, where doubles take two.
KS_INLINE bool is_asking(const ks_grid_batch *batch, int32_t k) {
  return (uint64_t)ks_load_integer(batch->mask + k, KS_I64) << 1;
}

// Reads a batch's slots into `to`, and fills its last vector with zeros.
void KS_LANES(ks_grid_read)(const ks_grid_batch *batch, const ks_grid_amount *from, double *to);

// Reads the next batch from the front of `slots`. False if none is left.
bool KS_LANES(ks_grid_next_batch)(ks_grid_batch *batch, const ks_grid_points *points,
                                  ks_run *slots);

#endif
