// The nearest entry to each asker. Two sweeps, of the cells next to it and then of a few more,
// settle most. For the rest, rows are searched outward from the asker's, and each find shrinks what
// is left to search. Distances are doubles, computed as a Lua loop would.
#include "grid/sweep.h"
#include "grid/tree.h"

// How far the two sweeps reach, in cells, and the longest run that they take on.
#define FIRST_SWEEP 0.5
#define SECOND_SWEEP 4
#define SWEPT_RUN 64

// Shrinking the search takes as long as examining this many entries, or skipping this many rows.
#define WORTH_ENTRIES 24
#define WORTH_ROWS 6

// A longer run is first narrowed to the part of its row that can still hold a nearer entry.
#define SHORT_RUN 32
#define NOBODY INT32_MAX

typedef struct best {
  wd squared, slot; // of each lane
} best;

typedef struct search {
  best found;
  double x, z, self;
  double bound; // no entry matters whose squared distance is more
} search;

KS_INLINE void offer(best *found, wd squared, wd slot) {
  wd tied = wide_choose((wi)(squared == found->squared), wide_min(found->slot, slot), found->slot);
  found->slot = wide_choose((wi)(squared < found->squared), slot, tied);
  found->squared = wide_min(found->squared, squared);
}

// It may go past the end of a run: what lies there is padding, or a real entry and so fair to find.
KS_INLINE void examine(best *found, const ks_grid *grid, bool wide, ptrdiff_t entry, double x,
                       double z, double self) {
  wd dx = coordinates(grid->x, wide, entry) - x, dz = coordinates(grid->z, wide, entry) - z;
  wd slot = wide_from_ints(WIDE_AT(const half_i, grid->slot + entry));
  offer(found, (wd)((wi)(dx * dx + dz * dz) | (wi)(slot == self)), slot);
}

KS_INLINE int32_t winner(best found) {
  wi nearest = (wi)(found.squared == wide_least(found.squared));
  return (int32_t)wide_least(wide_choose(nearest, found.slot, wide_d(NOBODY)));
}

KS_INLINE void examine_run(search *s, const ks_grid *grid, int32_t row, ks_run rest) {
  while (rest.from < rest.to) {
    ks_run run = ks_grid_take(grid, row, &rest, KS_GRID_TREELESS);
    if (grid->crowded && run.to - run.from > KS_GRID_TREELESS) {
      ks_grid_find find = {s->x, s->z, wide_least(s->found.squared), (int32_t)s->self,
                           winner(s->found)};
      ks_grid_climb(grid, run, &find);
      s->found = (best){wide_d(find.squared), wide_d(find.slot)};
      continue;
    }
    for (; run.from < run.to; run.from += WIDTH)
      examine(&s->found, grid, grid->wide, run.from, s->x, s->z, s->self);
  }
}

// Lowers the bound by one entry.
KS_INLINE void probe(search *s, const ks_grid *grid, int32_t entry) {
  double dx = ks_grid_coordinate(grid->x, grid->wide, entry) - s->x;
  double dz = ks_grid_coordinate(grid->z, grid->wide, entry) - s->z;
  double squared = dx * dx + dz * dz;
  if (squared < s->bound && grid->slot[entry] != s->self) s->bound = squared;
}

// The entries of `run` that the circle of the bound can reach.
KS_INLINE ks_run narrow(search *s, const ks_grid *grid, int32_t row, ks_run run) {
  ks_run home = ks_grid_run(grid, row, s->x, s->x);
  if (!grid->sparse && home.from == home.to && s->x * grid->scale > grid->columns.high)
    home.from = home.to = run.to;
  if (home.from > run.from) probe(s, grid, home.from - 1);
  if (home.to > home.from) probe(s, grid, home.from);
  if (home.to < run.to) probe(s, grid, home.to);

  // How far the asker is from the row, in cells, less all that rounding could have added.
  double z = s->z * grid->scale, low, high;
  if (grid->sparse) {
    low = floor(ks_grid_coordinate(grid->z, grid->wide, run.from) * grid->scale);
    high = low + 1;
  } else {
    low = ks_grid_place_of(&grid->rows, row);
    high = ks_grid_place_of(&grid->rows, row + 1);
  }
  double edge = z < low ? low : z > high ? high : z;
  double gap = fabs(edge - z) - 1e-14 * (fabs(z) + fabs(edge) + 1);
  gap = gap > 0 ? gap / grid->scale : 0;
  double left = s->bound * (1 + 1e-14) + 1e-300 - gap * gap;
  if (left != left) return run;
  double reach = ks_grid_reach(left > 0 ? left : 0);
  return ks_grid_run(grid, row, s->x - reach, s->x + reach);
}

// Drops the rows at either end that have nothing in `columns`.
KS_INLINE void trim(const ks_grid *grid, ks_run *rows, ks_run columns) {
  const int32_t *from = grid->starts + columns.from, *to = grid->starts + columns.to;
  ptrdiff_t step = grid->columns.cells;
  while (rows->from < rows->to && from[rows->from * step] == to[rows->from * step]) rows->from++;
  while (rows->from < rows->to && from[(rows->to - 1) * step] == to[(rows->to - 1) * step])
    rows->to--;
}

// Returns the winner among what `s` has found and all else within its bound.
static int32_t search_rows(const ks_grid *grid, search s) {
  double reach = ks_grid_reach(s.bound);
  ks_run rows = ks_grid_rows(grid, s.z - reach, s.z + reach);
  ks_run columns = ks_grid_cells(&grid->columns, grid->scale, s.x - reach, s.x + reach);
  if (!grid->sparse) trim(grid, &rows, columns);
  int32_t home = grid->sparse ? ks_grid_sparse_rows(grid, s.z, s.z).from
                              : ks_grid_cell_at(&grid->rows, floor(s.z * grid->scale));
  home = home < rows.from ? rows.from : home;
  home = home > rows.to ? rows.to : home;

  // Rows `done.from` to `done.to` have been searched. Each step takes one more, on either side.
  int32_t examined = 0;
  for (ks_run done = {home, home}; done.from > rows.from || done.to < rows.to;) {
    bool up =
        (done.from <= rows.from) | ((done.to < rows.to) & (done.to - home <= home - done.from));
    done.to += up;
    done.from -= !up;
    int32_t row = up ? done.to - 1 : done.from;
    const int32_t *starts = grid->starts + (ptrdiff_t)row * grid->columns.cells;
    ks_run run = grid->sparse ? ks_grid_sparse_run(grid, row, s.x - reach, s.x + reach)
                              : (ks_run){starts[columns.from], starts[columns.to]};
    if (run.from >= run.to) continue;
    examined += run.to - run.from;
    if (run.to - run.from > SHORT_RUN) run = narrow(&s, grid, row, run);
    examine_run(&s, grid, row, run);
    if (examined < WORTH_ENTRIES && rows.to - rows.from <= WORTH_ROWS) continue;

    examined = 0;
    s.bound = wide_least(s.found.squared);
    reach = ks_grid_reach(s.bound);
    ks_run left = ks_grid_rows(grid, s.z - reach, s.z + reach);
    rows.from = left.from > rows.from ? left.from : rows.from;
    rows.to = left.to < rows.to ? left.to : rows.to;
    columns = ks_grid_cells(&grid->columns, grid->scale, s.x - reach, s.x + reach);
  }
  return winner(s.found);
}

typedef struct askers {
  ks_grid_batch batch;
  double self[BATCH];
  double bound[BATCH]; // squared. NaN once the asker is settled, or if it is not to search at all
  double reach[BATCH];
  best found[BATCH];
  ks_grid_sweep sweep;
} askers;

KS_INLINE bool visit(void *context, const ks_grid *grid, sweep_group group) {
  const ptrdiff_t k = group.asker, from = group.from;
  askers *a = context;
  best found = a->found[k];
  WIDE_EACH(vector, GROUP / WIDTH) {
    examine(&found, grid, grid->wide, from + (ptrdiff_t)vector * WIDTH, a->batch.x[k],
            a->batch.z[k], a->self[k]);
  }
  a->found[k] = found;
  return true;
}

// Searches up to `cells` from each asker, which settles those that need to look no further.
static void sweep_around(askers *a, const ks_grid *grid, double cells) {
  const int32_t count = a->batch.count;
  const double most = cells / grid->scale * (cells / grid->scale);
  for (int32_t k = 0; k < count; k += WIDTH) {
    wd bound = wide_min(WIDE_AT(wd, a->bound + k), wide_d(most));
    WIDE_AT(wd, a->reach + k) = wide_sqrt(bound) * (1 + 1e-14) + 1e-150;
  }
  KS_LANES(ks_grid_find_windows)(&a->sweep.cells, grid, count, a->batch.x, a->batch.z, a->reach);
  ks_grid own = *grid;
  a->sweep.next = NULL;
  if (own.wide) {
    sweep_windows(&a->sweep, grid, &own, count, SWEPT_RUN, false, visit, a);
  } else {
    // The same code, compiled knowing that the grid is of the usual kind.
    own.wide = false;
    sweep_windows(&a->sweep, grid, &own, count, SWEPT_RUN, false, visit, a);
  }
  for (int32_t k = 0; k < count; k += WIDTH) {
#define LEAST(lane) wide_least(a->found[k + (lane)].squared)
    wd bound = wide_min(WIDE_AT(wd, a->bound + k), WIDE_OF(wd, LEAST));
    WIDE_AT(wi, a->bound + k) = (wi)bound | (wi)(bound <= most);
  }
  for (int32_t n = 0; n < a->sweep.stopped; n++) {
    int32_t k = a->sweep.stops[n].asker;
    a->bound[k] = wide_least(a->found[k].squared);
  }
}

static void prepare(askers *a, const ks_grid_points *points) {
  wd slots = wide_small_to_float(WIDE_STEPS) + (double)a->batch.first;
  KS_LANES(ks_grid_read)(&a->batch, &points->radius, a->bound);
  for (int32_t k = 0; k < a->batch.count; k += WIDTH, slots += WIDTH) {
    wd radius = WIDE_AT(wd, a->bound + k), x = WIDE_AT(wd, a->batch.x + k), limit = radius * radius;
    WIDE_AT(wd, a->bound + k) = (wd)((wi)limit | (wi)(radius < 0)) + x * 0;
    WIDE_AT(wd, a->self + k) = points->outsiders ? wide_d(-1) : slots;
    limit = wide_max(wide_d(0), limit);
    WIDE_EACH(lane, WIDTH) a->found[k + lane] = (best){wide_d(limit[lane]), wide_d(NOBODY)};
  }
}

void KS_LANES(ks_grid_nearest)(void *context, int task, int worker) {
  (void)worker;
  const ks_grid_query *query = context;
  const ks_grid *grid = query->grid;
  const ks_span out = query->out[0];
  ks_run slots = ks_grid_task_slots(query->askers, task);
  for (askers a; KS_LANES(ks_grid_next_batch)(&a.batch, query->askers, &slots);) {
    prepare(&a, query->askers);
    if (!grid->sparse && grid->count > 0) {
      sweep_around(&a, grid, FIRST_SWEEP);
      sweep_around(&a, grid, SECOND_SWEEP);
    }
    for (int32_t k = 0; k < a.batch.count; k++) {
      if (!is_asking(&a.batch, k)) continue;
      int32_t slot = isnan(a.bound[k]) || grid->count == 0
                         ? winner(a.found[k])
                         : search_rows(grid, (search){a.found[k], a.batch.x[k], a.batch.z[k],
                                                      a.self[k], a.bound[k]});
      ks_store_integer(ks_span_at(&out, a.batch.first + k), out.type, slot == NOBODY ? -1 : slot);
    }
  }
}
