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

// The visits between two steps of fetching ahead.
#define FETCH_EVERY 12

// What is left of an asker's run in the row before `row`.
typedef struct ks_grid_stop {
  int32_t asker, row;
  ks_run run;
} ks_grid_stop;

typedef struct ks_grid_sweep {
  ks_grid_windows cells;
  ks_grid_windows *next; // of the sweep that will follow, to fetch meanwhile, or NULL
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

KS_INLINE void sweep_stop(ks_grid_sweep *s, int32_t asker, int32_t step, ks_run run) {
  s->stops[s->stopped++] = (ks_grid_stop){asker, s->cells.row[asker] + step + 1, run};
}

// Ends when each of `count` askers is done or is in `stops`: by the visitor, or before a run of
// more than `longest` entries. `grid` is a copy of `shared` that the compiler can see through.
KS_INLINE void sweep_windows(ks_grid_sweep *s, const ks_grid *shared, const ks_grid *grid,
                             int32_t count, int32_t longest, sweep_visitor *visit, void *context) {
  ks_grid_windows *w = &s->cells;
  _Alignas(32) int32_t cell[BATCH], cell_end[BATCH], rows[BATCH], askers[BATCH + 8];
  sweep_group runs[BATCH];
  for (int32_t k = 0; k < count; k += 2 * WIDTH) {
    full_i row = WIDE_AT(full_i, w->row + k), first = row * grid->columns.cells;
    WIDE_AT(full_i, cell + k) = first + WIDE_AT(full_i, w->column + k);
    WIDE_AT(full_i, cell_end + k) = first + WIDE_AT(full_i, w->column_end + k);
    WIDE_AT(full_i, rows + k) = WIDE_AT(full_i, w->row_end + k) - row;
  }
  s->stopped = 0;
  if (w->colds > 0) KS_LANES(ks_grid_fetch_rest)(w, shared);
  for (int32_t step = 0;; step++) {
    ptrdiff_t waiting = 0;
    for (int32_t k = 0; k < count; k += 2 * WIDTH)
      waiting += wide_list(askers + waiting, k, wide_full_signs(step - WIDE_AT(full_i, rows + k)));
    if (waiting == 0) return;

    const int32_t *starts = grid->starts + (ptrdiff_t)step * grid->columns.cells;
    sweep_group *end = runs;
#pragma GCC unroll 2
    for (ptrdiff_t n = 0; n < waiting; n++) {
      int32_t k = askers[n], from = starts[cell[k]], left = starts[cell_end[k]] - from;
      if (longest < INT32_MAX && __builtin_expect(left > longest, 0)) {
        sweep_stop(s, k, step, (ks_run){from, from + left});
        rows[k] = 0;
        continue;
      }
      *end = (sweep_group){from, left, 0, k};
      end += left != 0;
    }

    while (end > runs) {
      sweep_group *longer = runs;
      for (const sweep_group *run = runs; run < end;) {
        const sweep_group *pause = end;
        if (s->next && s->next->fetched < s->next->colds && end - run > FETCH_EVERY) {
          KS_LANES(ks_grid_fetch_some)(s->next, shared);
          pause = run + FETCH_EVERY;
        }
        for (; run < pause; run++) {
          const sweep_group group = *run;
          if (__builtin_expect(!visit(context, grid, group), 0)) {
            sweep_stop(s, group.asker, step, (ks_run){group.from + GROUP, group.from + group.left});
            rows[group.asker] = 0;
            continue;
          }
          WIDE_TYPE(fields, int32_t, 4);
          *(fields *)longer = *(const fields *)run + (fields){GROUP, -GROUP, GROUP, 0};
          longer += group.left > GROUP;
        }
      }
      end = longer;
    }
  }
}

#endif
