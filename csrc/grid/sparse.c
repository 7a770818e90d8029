// The form for crowds that lie very far apart: entries sorted by comparison, and a start for each
// row that has any. A cell's number is a double here, so no position is too far off.
#include <stdlib.h>

#include "grid/tasks.h"

typedef struct record {
  double row, column;
  int32_t slot;
} record;

static int compare_records(const void *left, const void *right) {
  const record *a = left, *b = right;
  if (a->row != b->row) return a->row < b->row ? -1 : 1;
  if (a->column != b->column) return a->column < b->column ? -1 : 1;
  return a->slot - b->slot;
}

void ks_grid_sort_sparse(ks_grid *grid, const ks_grid_points *points) {
  grid->sparse = true;
  grid->crowded = false;
  grid->scale = 1 / grid->cell_size;
  grid->columns = grid->rows = (ks_grid_axis){0};
  grid->count = 0;

  // `starts` has 32 bytes a slot and more: the rows need 4, and the records take 24 after those.
  record *records = (record *)(grid->starts + (points->count | 1) + 1);
  for (int32_t slot = points->first; slot < grid->slot_limit; slot++) {
    double x = ks_load_number(ks_span_at(&points->x, slot), points->x.type);
    double z = ks_load_number(ks_span_at(&points->z, slot), points->z.type);
    if (isfinite(x) && isfinite(z) && ks_grid_amount_at(&points->mask, slot) != 0)
      records[grid->count++] = (record){floor(z * grid->scale), floor(x * grid->scale), slot};
  }
  qsort(records, (size_t)grid->count, sizeof *records, compare_records);

  for (int32_t k = 0; k < grid->count; k++) {
    const record *now = records + k;
    if (k == 0 || now->row != now[-1].row) grid->starts[grid->rows.cells++] = k;
    grid->crowded |= k >= KS_GRID_EXAMINED && now->row == now[-KS_GRID_EXAMINED].row &&
                     now->column == now[-KS_GRID_EXAMINED].column;
    grid->slot[k] = now->slot;
  }
  grid->starts[grid->rows.cells] = grid->count;
}

// The coordinate, in cells, of an entry, or with `starts` of the first entry of a row.
KS_INLINE double in_cells(const ks_grid *grid, const void *values, const int32_t *starts,
                          int32_t index) {
  return ks_grid_coordinate(values, grid->wide, starts ? starts[index] : index) * grid->scale;
}

// The part of `run` in the cells that hold `low` to `high`. Both ends are bisected together, with
// no branch to mispredict. Past 2^53, last + 1 is last.
KS_INLINE ks_run narrow(const ks_grid *grid, const void *values, const int32_t *starts, ks_run run,
                        double low, double high) {
  double first = floor(low * grid->scale), last = floor(high * grid->scale);
  ks_run part = {run.from, run.from};
  for (int32_t count = run.to - run.from; count > 0; count /= 2) {
    int32_t half = count / 2;
    double at_from = in_cells(grid, values, starts, part.from + half);
    double at_to = in_cells(grid, values, starts, part.to + half);
    part.from += (count - half) & -(at_from < first);
    part.to += (count - half) & -((at_to < last + 1) | (at_to == last));
  }
  return part;
}

ks_run ks_grid_sparse_rows(const ks_grid *grid, double low, double high) {
  return narrow(grid, grid->z, grid->starts, (ks_run){0, grid->rows.cells}, low, high);
}

ks_run ks_grid_sparse_run(const ks_grid *grid, int32_t row, double low, double high) {
  return narrow(grid, grid->x, NULL, (ks_run){grid->starts[row], grid->starts[row + 1]}, low, high);
}
