// Takes a batch of askers through the entries of their windows in a dense grid, a group at a time.
//
// An asker has a few rows, and a row a few groups, so loops over those would be mispredicted about
// as often as they end. A sweep turns them inside out: it finds the next row's run for every asker,
// visits the first group of each run, then the second of those that have one, and so on. The loops
// are long and their steps do not wait for each other, which also overlaps their cache misses.
// Each asker still meets its entries in order.
#ifndef KS_GRID_SWEEP_H
#define KS_GRID_SWEEP_H

#include "grid/batch.h"

#define GROUP (2 * WIDTH)
_Static_assert(GROUP <= KS_GRID_PADDING, "a group may start at the last entry");

// The rows between two steps of fetching ahead.
#define FETCH_EVERY 10

// What is left of an asker's run in the row before `row`.
typedef struct ks_grid_stop {
  int32_t asker, row;
  ks_run run;
} ks_grid_stop;

typedef struct ks_grid_sweep {
  ks_grid_windows cells;
  ks_grid_windows *next; // of the sweep that will follow, to fetch meanwhile, or NULL
  int32_t rows[BATCH];   // how many each asker takes
  ks_grid_stop stops[BATCH];
  int32_t stopped;
} ks_grid_sweep;

// A group: the GROUP entries from `from`, of which `left` or all are in the asker's window. Its run
// has `done` entries before it.
typedef struct sweep_group {
  _Alignas(16) int32_t from;
  int32_t left, done, asker;
} sweep_group;

// False stops the group's asker.
typedef bool sweep_visitor(void *context, const ks_grid *grid, sweep_group group);

KS_INLINE sweep_group sweep_rest(sweep_group group) {
  return (sweep_group){group.from + GROUP, group.left - GROUP, group.done + GROUP, group.asker};
}

KS_INLINE void sweep_stop(ks_grid_sweep *s, int32_t step, sweep_group rest) {
  s->stops[s->stopped++] = (ks_grid_stop){
      rest.asker, s->cells.row[rest.asker] + step + 1, {rest.from, rest.from + rest.left}};
  s->rows[rest.asker] = 0;
}

// How many of the next `left` steps to take before fetching again.
KS_INLINE ptrdiff_t sweep_fetch(const ks_grid_sweep *s, const ks_grid *grid, ptrdiff_t left) {
  if (!s->next || left <= FETCH_EVERY) return left;
  KS_LANES(ks_grid_fetch_some)(s->next, grid);
  return FETCH_EVERY;
}

// Ends when each of `count` askers is done or is in `stops`: by the visitor, or before a run of
// more than `longest` entries. `grid` is a copy of `shared` that the compiler can see through. An
// `eager` sweep visits each run's first group as it finds it, even an empty one, which
// keeps the integer units busy while a visitor waits for its roots.
KS_INLINE void sweep_windows(ks_grid_sweep *s, const ks_grid *shared, const ks_grid *grid,
                             int32_t count, int32_t longest, bool eager, sweep_visitor *visit,
                             void *context) {
  ks_grid_windows *w = &s->cells;
  _Alignas(32) int32_t cell[BATCH], cell_end[BATCH], askers[BATCH + 8];
  sweep_group runs[BATCH];
  for (int32_t k = 0; k < count; k += GROUP) {
    full_i row = WIDE_AT(full_i, w->row + k), first = row * grid->columns.cells;
    WIDE_AT(full_i, cell + k) = first + WIDE_AT(full_i, w->column + k);
    WIDE_AT(full_i, cell_end + k) = first + WIDE_AT(full_i, w->column_end + k);
    WIDE_AT(full_i, s->rows + k) = WIDE_AT(full_i, w->row_end + k) - row;
  }
  s->stopped = 0;
  if (w->colds > 0) KS_LANES(ks_grid_fetch_rest)(w, shared);
  for (int32_t step = 0;; step++) {
    int32_t *last = askers;
    for (int32_t k = 0; k < count; k += GROUP)
      last += wide_list(last, k, wide_full_signs(step - WIDE_AT(full_i, s->rows + k)));
    if (last == askers) return;

    const int32_t *starts = grid->starts + (ptrdiff_t)step * grid->columns.cells;
    sweep_group *end = runs;
    for (const int32_t *asker = askers; asker < last;) {
      for (const int32_t *pause = asker + sweep_fetch(s, shared, last - asker); asker < pause;) {
        int32_t k = *asker++, from = starts[cell[k]];
        sweep_group group = {from, starts[cell_end[k]] - from, 0, k};
        if (longest < INT32_MAX && __builtin_expect(group.left > longest, 0)) {
          sweep_stop(s, step, group);
          continue;
        }
        if (eager) {
          bool goes_on = visit(context, grid, group);
          group = sweep_rest(group);
          if (__builtin_expect(!goes_on, 0)) {
            sweep_stop(s, step, group);
            continue;
          }
        }
        *end = group;
        end += group.left > 0;
      }
    }

    while (end > runs) {
      sweep_group *longer = runs;
      for (const sweep_group *run = runs; run < end; run++) {
        const sweep_group group = *run;
        if (__builtin_expect(!visit(context, grid, group), 0)) {
          sweep_stop(s, step, sweep_rest(group));
          continue;
        }
        WIDE_TYPE(fields, int32_t, 4);
        *(fields *)longer = *(const fields *)run + (fields){GROUP, -GROUP, GROUP, 0};
        longer += group.left > GROUP;
      }
      end = longer;
    }
  }
}

#endif
