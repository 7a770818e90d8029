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

// The cells of one dense axis that hold the coordinates from `low` to `high`.
KS_INLINE ks_run ks_grid_axis(double scale, double origin, int32_t cells, double low, double high) {
  double from = low * scale - origin, to = high * scale - origin, last = cells - 1;
  from = from > 0 ? from : 0;
  to = to > -1 ? to : -1;
  return (ks_run){(int32_t)(from < cells ? from : cells), (int32_t)(to < last ? to : last) + 1};
}

__attribute__((pure)) ks_run ks_grid_sparse_rows(const ks_grid *grid, double low, double high);
__attribute__((pure)) ks_run ks_grid_sparse_run(const ks_grid *grid, int32_t row, double low,
                                                double high);

// The rows that hold every z from `low` to `high`.
KS_INLINE ks_run ks_grid_rows(const ks_grid *grid, double low, double high) {
  if (grid->sparse) return ks_grid_sparse_rows(grid, low, high);
  return ks_grid_axis(grid->scale, grid->row0, grid->rows, low, high);
}

// The entries of the cells of `row` that hold every x from `low` to `high`.
KS_INLINE ks_run ks_grid_run(const ks_grid *grid, int32_t row, double low, double high) {
  if (grid->sparse) return ks_grid_sparse_run(grid, row, low, high);
  ks_run columns = ks_grid_axis(grid->scale, grid->column0, grid->columns, low, high);
  const int32_t *starts = grid->starts + (ptrdiff_t)row * grid->columns;
  return (ks_run){starts[columns.from], starts[columns.to]};
}

// The entries of the cell that holds `entry`, which is in `row`.
KS_INLINE ks_run ks_grid_cell_of(const ks_grid *grid, int32_t row, int32_t entry) {
  double x = ks_grid_coordinate(grid->x, grid->wide, entry);
  return ks_grid_run(grid, row, x, x);
}

// Takes from the front of `rest`, whole cells of `row`, the next entries that are to be examined.
KS_INLINE ks_run ks_grid_take(const ks_grid *grid, int32_t row, ks_run *rest) {
  ks_run taken = *rest;
  if (!grid->crowded || taken.to - taken.from <= KS_GRID_EXAMINED) {
    rest->from = rest->to;
    return taken;
  }
  rest->from = taken.to = ks_grid_cell_of(grid, row, taken.from).to;
  if (taken.to - taken.from > KS_GRID_EXAMINED) taken.to = taken.from + KS_GRID_EXAMINED;
  return taken;
}

#endif
