// Finding the entries near a place, in a dense grid or a sparse one. The cell of a coordinate never
// falls as the coordinate rises, however it rounds, and that is all that a search relies on.
#ifndef KS_GRID_CELLS_H
#define KS_GRID_CELLS_H

#include <math.h>

#include "grid/grid.h"

#define KS_INLINE static inline __attribute__((always_inline))

KS_INLINE double ks_grid_coordinate(const void *values, bool wide, int32_t entry) {
  return wide ? ((const double *)values)[entry] : ((const float *)values)[entry];
}

KS_INLINE double ks_grid_amount_at(const ks_grid_amount *amount, int32_t slot) {
  const ks_span *span = &amount->span;
  return span->data ? ks_load_number(ks_span_at(span, slot), span->type) : amount->constant;
}

// A little more than the root of `squared`: no offset whose rounded square is within it is longer.
KS_INLINE double ks_grid_reach(double squared) { return sqrt(squared) * (1 + 1e-14) + 1e-150; }

KS_INLINE int32_t ks_grid_cell_at(const ks_grid_axis *axis, double place) {
  double cell = 0;
  for (int k = 0; k < axis->pieces; k++) {
    double along = place - axis->piece[k].origin, length = axis->piece[k].length;
    along = along > 0 ? along : 0;
    cell += along < length ? along : length;
  }
  return (int32_t)cell;
}

// No entry before `cell` has this place or a higher one, and no other entry has a lower one.
KS_INLINE double ks_grid_place_of(const ks_grid_axis *axis, int32_t cell) {
  if (cell == 0) return axis->low;
  double left = cell;
  for (int k = 0; k < axis->pieces; left -= axis->piece[k++].length)
    if (left <= axis->piece[k].length) return axis->piece[k].origin + left;
  return axis->high + 1;
}

// The cells of one dense axis that hold the coordinates from `low` to `high`.
KS_INLINE ks_run ks_grid_cells(const ks_grid_axis *axis, double scale, double low, double high) {
  double from = floor(low * scale), to = floor(high * scale);
  if (!(to >= axis->low && from <= axis->high)) return (ks_run){0, 0};
  return (ks_run){ks_grid_cell_at(axis, from), ks_grid_cell_at(axis, to) + 1};
}

__attribute__((pure)) ks_run ks_grid_sparse_rows(const ks_grid *grid, double low, double high);
__attribute__((pure)) ks_run ks_grid_sparse_run(const ks_grid *grid, int32_t row, double low,
                                                double high);

// The rows that hold every z from `low` to `high`.
KS_INLINE ks_run ks_grid_rows(const ks_grid *grid, double low, double high) {
  if (grid->sparse) return ks_grid_sparse_rows(grid, low, high);
  return ks_grid_cells(&grid->rows, grid->scale, low, high);
}

// The entries of the cells of `row` that hold every x from `low` to `high`.
KS_INLINE ks_run ks_grid_run(const ks_grid *grid, int32_t row, double low, double high) {
  if (grid->sparse) return ks_grid_sparse_run(grid, row, low, high);
  ks_run columns = ks_grid_cells(&grid->columns, grid->scale, low, high);
  const int32_t *starts = grid->starts + (ptrdiff_t)row * grid->columns.cells;
  return (ks_run){starts[columns.from], starts[columns.to]};
}

// The entries of the cell that holds `entry`, which is in `row`.
KS_INLINE ks_run ks_grid_cell_of(const ks_grid *grid, int32_t row, int32_t entry) {
  double x = ks_grid_coordinate(grid->x, grid->wide, entry);
  return ks_grid_run(grid, row, x, x);
}

KS_INLINE int32_t ks_grid_row_of(const ks_grid *grid, int32_t entry) {
  double z = ks_grid_coordinate(grid->z, grid->wide, entry);
  return ks_grid_rows(grid, z, z).from;
}

// Takes from the front of `rest`, whole cells of `row`, either one cell of more than `most` entries
// or some that hold no more than that each.
KS_INLINE ks_run ks_grid_take(const ks_grid *grid, int32_t row, ks_run *rest, int32_t most) {
  ks_run taken = *rest;
  if (grid->crowded && taken.to - taken.from > most)
    taken.to = ks_grid_cell_of(grid, row, taken.from).to;
  rest->from = taken.to;
  return taken;
}

// Each cell of more than `most` entries holds a multiple of `most`. This gives the cell if `entry`
// is the first such multiple in it, and otherwise no entries.
KS_INLINE ks_run ks_grid_crowd_at(const ks_grid *grid, int32_t entry, int32_t most) {
  ks_run cell = ks_grid_cell_of(grid, ks_grid_row_of(grid, entry), entry);
  return cell.to - cell.from > most && entry - cell.from < most ? cell : (ks_run){0, 0};
}

#endif
