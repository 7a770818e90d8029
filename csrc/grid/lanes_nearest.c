// The nearest entry to each asker. Rows are searched outward from the asker's, and each find
// shrinks what is left to search. Distances are doubles, computed as a Lua loop would.
#include "grid/lanes.h"

// Shrinking the search takes as long as examining this many entries, or skipping this many rows.
#define WORTH_ENTRIES 24
#define WORTH_ROWS 6

// A longer run is first narrowed to the part of its row that can still hold a nearer entry.
#define SHORT_RUN 32
#define NOBODY 0x1p40

typedef struct search {
  doubles squared, slot; // the best of each lane
  double x, z, self;
  double bound; // no entry matters whose squared distance is more
} search;

KS_INLINE void examine(search *s, const ks_grid *grid, ks_run run) {
  static const int64_t past_end[] = {0, 0, 0, 0, -1, -1, -1, -1};
  for (int32_t entry = run.from; entry < run.to; entry += DOUBLES) {
    doubles dx = coordinates(grid->x, grid->wide, entry) - s->x;
    doubles dz = coordinates(grid->z, grid->wide, entry) - s->z;
    doubles slot = from_ints(AT(const half_ints, grid->slot + entry));
    longs ignored = (longs)(slot == s->self);
    // Entries past the run are real ones or padding, and do harm only if they are past a cap.
    if (grid->crowded && run.to - entry < DOUBLES)
      ignored |= AT(const longs, past_end + 4 - (run.to - entry));
    doubles squared = (doubles)((longs)(dx * dx + dz * dz) | ignored);
    doubles tied = choose((longs)(squared == s->squared), lesser(slot, s->slot), s->slot);
    s->slot = choose((longs)(squared < s->squared), slot, tied);
    s->squared = lesser(squared, s->squared);
  }
}

// Lowers the bound by an entry that is sure to be examined: `entry`, or the first of its cell.
KS_INLINE void probe(search *s, const ks_grid *grid, int32_t row, int32_t entry) {
  if (grid->crowded) entry = ks_grid_cell_of(grid, row, entry).from;
  double dx = ks_grid_coordinate(grid->x, grid->wide, entry) - s->x;
  double dz = ks_grid_coordinate(grid->z, grid->wide, entry) - s->z;
  double squared = dx * dx + dz * dz;
  if (squared < s->bound && grid->slot[entry] != s->self) s->bound = squared;
}

// The entries of `run` that the circle of the bound can reach.
KS_INLINE ks_run narrow(search *s, const ks_grid *grid, int32_t row, ks_run run) {
  ks_run home = ks_grid_run(grid, row, s->x, s->x);
  if (home.from > run.from) probe(s, grid, row, home.from - 1);
  if (home.to > home.from) probe(s, grid, row, home.from);
  if (home.to < run.to) probe(s, grid, row, home.to);

  // How far the asker is from the row, in cells, less all that rounding could have added.
  double z = s->z * grid->scale, edge = grid->row0 + row;
  if (grid->sparse) edge = floor(ks_grid_coordinate(grid->z, grid->wide, run.from) * grid->scale);
  double gap = fabs(edge + 0.5 - z) - 0.5 - 1e-14 * (fabs(z) + fabs(edge) + grid->rows);
  gap = gap > 0 ? gap / grid->scale : 0;
  double left = s->bound * (1 + 1e-14) + 1e-300 - gap * gap;
  if (left != left) return run;
  double reach = ks_grid_reach(left > 0 ? left : 0);
  return ks_grid_run(grid, row, s->x - reach, s->x + reach);
}

// Drops the rows at either end that have nothing in `columns`. False if that is all of them.
KS_INLINE bool trim(const ks_grid *grid, ks_run *rows, ks_run columns) {
  const int32_t *from = grid->starts + columns.from, *to = grid->starts + columns.to;
  ptrdiff_t step = grid->columns;
  for (ptrdiff_t cell = rows->from * step; from[cell] == to[cell]; cell += step)
    if (++rows->from == rows->to) return false;
  for (ptrdiff_t cell = (rows->to - 1) * step; from[cell] == to[cell]; cell -= step) rows->to--;
  return true;
}

// `rows` and `columns` hold all that is within `reach`. A sparse grid has no use for columns.
KS_INLINE int32_t find(const ks_grid *grid, search s, double reach, ks_run rows, ks_run columns) {
  // Rows `done.from` to `done.to` have been searched. Each step takes one more, on either side.
  int32_t home = ks_grid_rows(grid, s.z, s.z).from, examined = 0;
  home = home < rows.from ? rows.from : home;
  home = home > rows.to ? rows.to : home;
  for (ks_run done = {home, home}; done.from > rows.from || done.to < rows.to;) {
    bool up =
        (done.from <= rows.from) | ((done.to < rows.to) & (done.to - home <= home - done.from));
    done.to += up;
    done.from -= !up;
    int32_t row = up ? done.to - 1 : done.from;
    const int32_t *starts = grid->starts + (ptrdiff_t)row * grid->columns;
    ks_run run = grid->sparse ? ks_grid_sparse_run(grid, row, s.x - reach, s.x + reach)
                              : (ks_run){starts[columns.from], starts[columns.to]};
    if (run.from >= run.to) continue;
    examined += run.to - run.from;
    if (run.to - run.from > SHORT_RUN) run = narrow(&s, grid, row, run);
    while (run.from < run.to) examine(&s, grid, ks_grid_take(grid, row, &run));
    if (examined < WORTH_ENTRIES && rows.to - rows.from <= WORTH_ROWS) continue;

    examined = 0;
    s.bound = least(s.squared);
    reach = ks_grid_reach(s.bound);
    ks_run left = ks_grid_rows(grid, s.z - reach, s.z + reach);
    rows.from = left.from > rows.from ? left.from : rows.from;
    rows.to = left.to < rows.to ? left.to : rows.to;
    columns = ks_grid_axis(grid->scale, grid->column0, grid->columns, s.x - reach, s.x + reach);
  }
  double slot = least(choose((longs)(s.squared == least(s.squared)), s.slot, ALL(doubles, NOBODY)));
  return slot == NOBODY ? -1 : (int32_t)slot;
}

KS_INLINE void answer(const ks_grid *grid, const ks_grid_query *query, ks_run slots) {
  const ks_span out = query->out[0];
  const int32_t nobody = -query->askers->outsiders;
  double limit[BATCH], reach[BATCH];
  ks_grid_windows cells;
  for (ks_grid_batch batch; KS_LANES(ks_grid_next_batch)(&batch, query->askers, &slots);) {
    KS_LANES(ks_grid_read)(&batch, &query->askers->radius, limit);
    for (int32_t k = 0; k < batch.count; k += DOUBLES) {
      doubles radius = AT(doubles, limit + k);
      AT(doubles, limit + k) = radius * radius;
      AT(doubles, reach + k) = reach_of(radius);
    }
    KS_LANES(ks_grid_find_windows)(&cells, grid, &batch, reach);
    for (int32_t k = 0; k < batch.count; k++) {
      if (!is_asking(&batch, k)) continue;
      double x = batch.x[k], z = batch.z[k];
      ks_run rows = {cells.row[k], cells.row_end[k]},
             columns = {cells.column[k], cells.column_end[k]};
      if (grid->sparse && !isnan(z + reach[k]))
        rows = ks_grid_sparse_rows(grid, z - reach[k], z + reach[k]);
      int32_t asker = batch.first + k, found = -1;
      if (rows.from < rows.to && (grid->sparse || trim(grid, &rows, columns))) {
        search s = {ALL(doubles, limit[k]), ALL(doubles, NOBODY), x, z, asker | nobody, limit[k]};
        found = find(grid, s, reach[k], rows, columns);
      }
      ks_store_integer(ks_span_at(&out, asker), out.type, found);
    }
  }
}

void KS_LANES(ks_grid_nearest)(void *context, int task, int worker) {
  (void)worker;
  const ks_grid_query *query = context;
  ks_run slots = ks_grid_task_slots(query->askers, task);
  const ks_grid *shared = query->grid;
  if (shared->sparse || shared->crowded || shared->wide) {
    answer(shared, query, slots);
  } else {
    // The same code, compiled knowing that the grid is of the usual kind.
    ks_grid grid = *shared;
    grid.sparse = grid.crowded = grid.wide = false;
    answer(&grid, query, slots);
  }
}
