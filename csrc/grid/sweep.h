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

#define GROUP 8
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

// Looks at the GROUP entries from `from`, of which `left` or all are in the asker's window. False
// stops that asker.
typedef bool sweep_visitor(void *context, const ks_grid *grid, ptrdiff_t asker, ptrdiff_t from,
                           int32_t left);

// One vector, so that a run is moved and shortened in one step.
enum { FROM, LEFT, ASKER };
WIDE_TYPE(sweep_run, int32_t, 4);

KS_INLINE void sweep_stop(ks_grid_sweep *s, int32_t asker, int32_t step, ks_run run) {
  s->stops[s->stopped++] = (ks_grid_stop){asker, s->cells.row[asker] + step + 1, run};
}

// Ends when each of `count` askers is done or is in `stops`: by the visitor, or before a run of
// more than `longest` entries. `grid` is a copy of `shared` that the compiler can see through.
KS_INLINE void sweep_windows(ks_grid_sweep *s, const ks_grid *shared, const ks_grid *grid,
                             int32_t count, int32_t longest, sweep_visitor *visit, void *context) {
  ks_grid_windows *w = &s->cells;
  _Alignas(32) int32_t cell[BATCH], cell_end[BATCH], rows[BATCH], askers[BATCH + 8];
  sweep_run runs[BATCH];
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
    sweep_run *end = runs;
#pragma GCC unroll 2
    for (ptrdiff_t n = 0; n < waiting; n++) {
      int32_t k = askers[n], from = starts[cell[k]], left = starts[cell_end[k]] - from;
      if (longest < INT32_MAX && __builtin_expect(left > longest, 0)) {
        sweep_stop(s, k, step, (ks_run){from, from + left});
        rows[k] = 0;
        continue;
      }
      int32_t *fields = (int32_t *)end;
      fields[FROM] = from;
      fields[ASKER] = k;
      fields[LEFT] = left;
      end += left != 0;
    }

    while (end > runs) {
      sweep_run *longer = runs;
      for (const sweep_run *run = runs; run < end;) {
        const sweep_run *pause = end;
        if (s->next && s->next->fetched < s->next->colds && end - run > FETCH_EVERY) {
          KS_LANES(ks_grid_fetch_some)(s->next, shared);
          pause = run + FETCH_EVERY;
        }
        for (; run < pause; run++) {
          const int32_t *fields = (const int32_t *)run;
          int32_t k = fields[ASKER], from = fields[FROM], left = fields[LEFT];
          if (__builtin_expect(!visit(context, grid, k, from, left), 0)) {
            sweep_stop(s, k, step, (ks_run){from + GROUP, from + left});
            rows[k] = 0;
            continue;
          }
          *longer = *run + (sweep_run){GROUP, -GROUP, 0, 0};
          longer += left > GROUP;
        }
      }
      end = longer;
    }
  }
}

#endif
