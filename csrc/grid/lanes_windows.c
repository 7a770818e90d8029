// Finds the cells that each asker of a batch must search, and brings them to the cache.
#include "grid/batch.h"

// The most entries of one row of an area that are fetched ahead, and those of a cache line.
#define FETCHED_RUN 128
#define LINE 16

#define FAR 0x40000000 // beyond every row and column

// ks_grid_cells, for a vector of askers. It returns the test that there are any.
KS_INLINE wi find_cells(const ks_grid_axis *axis, bool whole, double scale, wd centre, wd reach,
                        int32_t *from, int32_t *to) {
  wd low = place_at((centre - reach) * scale, whole);
  wd high = place_at((centre + reach) * scale, whole);
  WIDE_AT(half_i, from) = wide_to_ints(cell_at(axis, whole, low));
  WIDE_AT(half_i, to) = wide_to_ints(cell_at(axis, whole, high)) + 1;
  return wide_test((wi)(high >= axis->low)) & wide_test((wi)(low <= axis->high));
}

KS_INLINE void find_windows(ks_grid_windows *restrict w, const ks_grid *restrict grid, bool whole,
                            int32_t count, const double *x, const double *z, const double *reach) {
  for (ptrdiff_t k = 0; k < count; k += WIDTH) {
    wd around = WIDE_AT(const wd, reach + k);
    wi any = find_cells(&grid->columns, whole, grid->scale, WIDE_AT(const wd, x + k), around,
                        w->column + k, w->column_end + k);
    any &= find_cells(&grid->rows, whole, grid->scale, WIDE_AT(const wd, z + k), around, w->row + k,
                      w->row_end + k);
    WIDE_AT(half_i, w->row_end + k) &= wide_low_halves(any);
  }
}

typedef struct area {
  int32_t row, row_end, column, column_end;
} area;

KS_INLINE area join(area a, area b) {
  return (area){a.row < b.row ? a.row : b.row, a.row_end > b.row_end ? a.row_end : b.row_end,
                a.column < b.column ? a.column : b.column,
                a.column_end > b.column_end ? a.column_end : b.column_end};
}

KS_INLINE bool is_small(area a) {
  return a.row_end - a.row <= FETCHED_SIDE && a.column_end - a.column <= FETCHED_SIDE;
}

// The area around eight windows. It has no rows if none of them does.
KS_INLINE area area_of(const ks_grid_windows *w, ptrdiff_t first) {
  area all = {FAR, 0, FAR, 0};
  for (ptrdiff_t k = 0; k < 8; k++) {
    int32_t any = -(w->row[first + k] < w->row_end[first + k]);
    all = join(all, (area){w->row[first + k] | (FAR & ~any), w->row_end[first + k] & any,
                           w->column[first + k] | (FAR & ~any), w->column_end[first + k] & any});
  }
  return all;
}

// Neighbours in slot order tend to be neighbours on the ground, so a batch needs a few small areas,
// and a sweep would wait for each in turn. Askers that lie anywhere need no help, as their misses
// overlap by themselves.
static void find_cold(ks_grid_windows *w, const ks_grid *grid, int32_t count) {
  area areas[BATCH / 8];
  int found = 0;
  for (int32_t k = 0; k < count; k += 8) {
    area next = area_of(w, k);
    if (next.row >= next.row_end || !is_small(next)) continue;
    if (found > 0 && is_small(join(areas[found - 1], next))) next = join(areas[--found], next);
    areas[found++] = next;
  }
  for (const area *a = areas; a < areas + found; a++) {
    for (int32_t row = a->row; row < a->row_end; row++) {
      int32_t first = row * grid->columns.cells;
      w->cold[w->colds++] = (ks_run){first + a->column, first + a->column_end};
      __builtin_prefetch(grid->starts + first + a->column);
      __builtin_prefetch(grid->starts + first + a->column_end);
    }
  }
}

KS_INLINE void fetch_line(const float *address, bool wait) {
  if (wait)
    (void)*(const volatile char *)address;
  else
    __builtin_prefetch(address);
}

KS_INLINE void fetch_next(ks_grid_windows *w, const ks_grid *grid, bool wait) {
  ks_run cells = w->cold[w->fetched++];
  ptrdiff_t from = grid->starts[cells.from], to = grid->starts[cells.to];
  if (from == to || to - from > FETCHED_RUN) return;
  for (from &= -LINE; from < to + KS_GRID_PADDING / 2; from += LINE) {
    fetch_line((const float *)grid->x + (from << grid->wide), wait);
    fetch_line((const float *)grid->z + (from << grid->wide), wait);
    fetch_line((const float *)grid->slot + from, wait);
    if (grid->sized) fetch_line(grid->size + from, wait);
  }
}

void KS_LANES(ks_grid_fetch_some)(ks_grid_windows *w, const ks_grid *grid) {
  if (w->fetched < w->colds) fetch_next(w, grid, false);
  enum { LATER = 6 };
  if (w->later.count < LATER) return;
  WIDE_EACH(k, LATER) __builtin_prefetch(ks_span_at(&w->later, k));
  w->later.count -= LATER;
  w->later.data = ks_span_at(&w->later, w->later.count ? LATER : 0);
}

void KS_LANES(ks_grid_fetch_rest)(ks_grid_windows *w, const ks_grid *grid) {
  while (w->fetched < w->colds) fetch_next(w, grid, true);
}

void KS_LANES(ks_grid_find_windows)(ks_grid_windows *w, const ks_grid *grid, int32_t count,
                                    const double *x, const double *z, const double *reach) {
  if (grid->sparse || grid->count == 0) {
    for (int32_t k = 0; k < count; k++) {
      ks_run rows = {0, 0};
      if (grid->count > 0 && !isnan(z[k] + reach[k]))
        rows = ks_grid_sparse_rows(grid, z[k] - reach[k], z[k] + reach[k]);
      w->row[k] = rows.from;
      w->row_end[k] = rows.to;
      w->column[k] = w->column_end[k] = 0;
    }
  } else if (is_whole(grid)) {
    find_windows(w, grid, true, count, x, z, reach);
  } else {
    find_windows(w, grid, false, count, x, z, reach);
  }
  for (int32_t k = count; k % 8; k++)
    w->row[k] = w->row_end[k] = w->column[k] = w->column_end[k] = 0;
  w->later.count = w->fetched = w->colds = 0;
  if (grid->count > CACHED_ENTRIES && !grid->sparse) find_cold(w, grid, count);
}
