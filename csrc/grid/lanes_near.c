// The neighbours of a block of askers, as base/near.h hands them over. Each lane filters its own
// runs of entries into a short list of hits, and a trip reads across those lists.
#include "grid/sweep.h"

// A batch has this many trips. The filter may find up to GROUP - 1 hits beyond them.
#define TRIPS 32
#define LIST ((ptrdiff_t)TRIPS + 16) // whole cache lines, with room for what wide_list writes
_Static_assert(KS_NEAR_LANES <= BATCH, "a sweep takes all the lanes");

typedef struct __attribute__((may_alias)) cursor {
  _Alignas(64) int32_t hits[KS_NEAR_LANES][LIST]; // the first TRIPS are entries, hits or not
  double x[KS_NEAR_LANES], z[KS_NEAR_LANES], limit[KS_NEAR_LANES], reach[KS_NEAR_LANES];
  // The asker in f32, and the squared distances from there that are surely in or may be.
  float rough_x[KS_NEAR_LANES], rough_z[KS_NEAR_LANES], sure[KS_NEAR_LANES], maybe[KS_NEAR_LANES];
  int32_t found[KS_NEAR_LANES];
  ks_run rows[KS_NEAR_LANES], run[KS_NEAR_LANES]; // what a lane with a full list has left
  uint64_t ended[TRIPS + 1]; // the lanes whose list has that length, or TRIPS and more
  const ks_grid *grid;
  uint64_t lanes; // those that had the last trip
  int width, trip;
} cursor;
_Static_assert(sizeof(cursor) <= sizeof(ks_near_cursor), "the cursor must fit");

// A bit for each entry of a group that is in a lane's circle.
KS_INLINE unsigned in_circle(const cursor *c, const ks_grid *grid, bool wide, ptrdiff_t lane,
                             ptrdiff_t from) {
  if (!wide) {
    // Floats are twice as many to a vector, and settle all but what lies on the very edge.
    full_f dx = c->rough_x[lane] - WIDE_AT(const full_f, (const float *)grid->x + from);
    full_f dz = c->rough_z[lane] - WIDE_AT(const full_f, (const float *)grid->z + from);
    full_f squared = dx * dx + dz * dz;
    unsigned sure = wide_full_signs(squared < c->sure[lane]);
    if (__builtin_expect(sure == wide_full_signs(squared <= c->maybe[lane]), 1)) return sure;
  }
  unsigned bits = 0;
  WIDE_EACH(vector, GROUP / WIDTH) {
    wd dx = coordinates(grid->x, wide, from + (ptrdiff_t)vector * WIDTH) - c->x[lane];
    wd dz = coordinates(grid->z, wide, from + (ptrdiff_t)vector * WIDTH) - c->z[lane];
    bits |= wide_signs((wi)(dx * dx + dz * dz <= c->limit[lane])) << vector * WIDTH;
  }
  return bits;
}

// The margins cover the rounding of the asker, of four steps in f32, and of what underflows.
KS_INLINE void set_rough(cursor *c, ptrdiff_t lane, wd x, wd z, wd radius) {
  half_f rough_x = wide_narrow(x), rough_z = wide_narrow(z);
  wd moved = wide_abs(x - wide_widen(rough_x)) + wide_abs(z - wide_widen(rough_z));
  wd least = wide_max(wide_d(0), radius - moved * (1 + 1e-6)), most = radius + moved;
  WIDE_AT(half_f, c->rough_x + lane) = rough_x;
  WIDE_AT(half_f, c->rough_z + lane) = rough_z;
  WIDE_AT(half_f, c->sure + lane) = wide_narrow(least * least * (1 - 1e-6) - 1e-37);
  WIDE_AT(half_f, c->maybe + lane) = wide_narrow(most * most * (1 + 1e-6) + 1e-37);
}

// Lists the hits of a group. False if the list is full.
KS_INLINE bool filter(cursor *c, const ks_grid *grid, bool wide, sweep_group group) {
  const ptrdiff_t lane = group.asker, from = group.from;
  const int32_t left = group.left;
  unsigned bits = in_circle(c, grid, wide, lane, from);
  bits &= (1U << (left < GROUP ? left : GROUP)) - 1;
  int32_t found = c->found[lane];
  found += wide_list(c->hits[lane] + found, (int32_t)from, bits);
  c->found[lane] = found;
  return found < TRIPS;
}

KS_INLINE bool filter_floats(void *context, const ks_grid *grid, sweep_group group) {
  return filter(context, grid, false, group);
}

KS_INLINE bool filter_doubles(void *context, const ks_grid *grid, sweep_group group) {
  return filter(context, grid, true, group);
}

// Goes on with one lane's search until it ends or the list is full.
static void search(cursor *c, ptrdiff_t lane) {
  const ks_grid *grid = c->grid;
  const double low = c->x[lane] - c->reach[lane], high = c->x[lane] + c->reach[lane];
  ks_run rows = c->rows[lane], run = c->run[lane];
  for (bool room = true; room; run.from += GROUP) {
    while (run.from >= run.to && rows.from < rows.to)
      run = ks_grid_run(grid, rows.from++, low, high);
    if (run.from >= run.to) break;
    room =
        filter(c, grid, grid->wide, (sweep_group){run.from, run.to - run.from, 0, (int32_t)lane});
  }
  c->rows[lane] = rows;
  c->run[lane] = run;
}

static void begin_batch(cursor *c) {
  memset(c->ended, 0, sizeof c->ended);
  for (int lane = 0; lane < c->width; lane++)
    c->ended[c->found[lane] < TRIPS ? c->found[lane] : TRIPS] |= UINT64_C(1) << lane;
  c->trip = 0;
}

void KS_LANES(ks_grid_near_start)(ks_near_cursor *memory, const void *shared, int width,
                                  uint64_t lanes, const double *x, const double *z,
                                  const double *radius) {
  cursor *c = (cursor *)memory;
  const ks_grid *grid = shared;
  c->lanes = lanes && grid->count ? lanes : 0;
  if (!c->lanes) return;
  c->grid = grid;
  c->width = width;
  for (int k = 0; k < width; k += WIDTH) {
    wd at_x = WIDE_AT(const wd, x + k), at_z = WIDE_AT(const wd, z + k);
    wd around = WIDE_AT(const wd, radius + k);
    wi absent = wide_test((wi)(at_x * 0 != at_z * 0)) |
                wide_equal(wide_u(lanes >> k) & 1 << WIDE_STEPS, wide_u(0));
    WIDE_AT(wd, c->x + k) = at_x;
    WIDE_AT(wd, c->z + k) = at_z;
    WIDE_AT(wd, c->limit + k) = around * around;
    WIDE_AT(wi, c->reach + k) = (wi)reach_of(around) | absent;
    WIDE_AT(half_i, c->found + k) = (half_i){0};
    set_rough(c, k, at_x, at_z, around);
    WIDE_EACH(lane, WIDTH) {
      WIDE_EACH(vector, TRIPS / (2 * WIDTH)) {
        WIDE_AT(full_i, c->hits[k + lane] + (ptrdiff_t)vector * 2 * WIDTH) = (full_i){0};
      }
    }
  }

  ks_grid_sweep sweep;
  sweep.next = NULL;
  KS_LANES(ks_grid_find_windows)(&sweep.cells, grid, width, c->x, c->z, c->reach);
  if (grid->sparse) {
    for (int lane = 0; lane < width; lane++) {
      c->rows[lane] = (ks_run){sweep.cells.row[lane], sweep.cells.row_end[lane]};
      c->run[lane] = (ks_run){0, 0};
      search(c, lane);
    }
  } else {
    const ks_grid own = *grid;
    if (grid->wide)
      sweep_windows(&sweep, grid, &own, width, INT32_MAX, false, filter_doubles, c);
    else
      sweep_windows(&sweep, grid, &own, width, INT32_MAX, false, filter_floats, c);
    for (const ks_grid_stop *stop = sweep.stops; stop < sweep.stops + sweep.stopped; stop++) {
      c->rows[stop->asker] = (ks_run){stop->row, sweep.cells.row_end[stop->asker]};
      c->run[stop->asker] = stop->run;
    }
  }
  begin_batch(c);
}

// Every lane that is still walking had a full list.
static void next_batch(cursor *c) {
  for (uint64_t left = c->lanes; left; left &= left - 1) {
    int lane = __builtin_ctzll(left);
    c->found[lane] -= TRIPS;
    memcpy(c->hits[lane], c->hits[lane] + TRIPS, (size_t)c->found[lane] * sizeof(int32_t));
    search(c, lane);
  }
  begin_batch(c);
}

// Writes a trip for each group of four lanes that has one of `lanes`.
KS_INLINE void write_trip(const cursor *c, bool wide, uint64_t lanes, int64_t *j, double *dx,
                          double *dz) {
  const void *xs = c->grid->x, *zs = c->grid->z;
  const int32_t *slots = c->grid->slot, *hits = (const int32_t *)c->hits + c->trip;
  uint64_t pairs = lanes | lanes >> 1, groups = (pairs | pairs >> 2) & UINT64_C(0x1111111111111111);
  for (; groups; groups &= groups - 1) {
    WIDE_EACH(vector, 4 / WIDTH) {
      ptrdiff_t at = __builtin_ctzll(groups) + vector * WIDTH, entry[WIDTH];
      const int32_t *across = hits + at * LIST;
      WIDE_EACH(lane, WIDTH) entry[lane] = across[lane * LIST];
#define SLOT(lane) slots[entry[lane]]
#define DOUBLE(lane) ((const double *)values)[entry[lane]]
#define FLOAT(lane) ((const float *)values)[entry[lane]]
      WIDE_AT(wi, j + at) = wide_extend(WIDE_OF(half_i, SLOT));
      WIDE_EACH(axis, 2) {
        const void *values = axis ? zs : xs;
        wd there = wide ? WIDE_OF(wd, DOUBLE) : wide_widen(WIDE_OF(half_f, FLOAT));
        WIDE_AT(wd, (axis ? dz : dx) + at) = there - WIDE_AT(const wd, (axis ? c->z : c->x) + at);
      }
    }
  }
}

// Out of line, it has registers for all its pointers.
WIDE_OUTLINE void write_floats(const cursor *c, uint64_t lanes, int64_t *j, double *dx,
                               double *dz) {
  write_trip(c, false, lanes, j, dx, dz);
}

int KS_LANES(ks_grid_near_next)(ks_near_cursor *memory, uint64_t walking,
                                const ks_near_trips *trips) {
  cursor *c = (cursor *)memory;
  int count = 0;
  for (c->lanes &= walking; c->lanes && count < trips->room; c->trip++, count++) {
    if (c->trip == TRIPS) next_batch(c);
    uint64_t lanes = c->lanes &= ~c->ended[c->trip];
    if (!lanes) break;
    ptrdiff_t at = (ptrdiff_t)count * c->width;
    trips->masks[count] = lanes;
    if (c->grid->wide)
      write_trip(c, true, lanes, trips->j + at, trips->dx + at, trips->dz + at);
    else
      write_floats(c, lanes, trips->j + at, trips->dx + at, trips->dz + at);
  }
  return count;
}
