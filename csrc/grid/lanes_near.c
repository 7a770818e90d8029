// The neighbours of a block of askers, as base/near.h hands them over. Each lane filters its own
// runs of entries into a short list of hits, and a trip reads across those lists.
#include "grid/lanes.h"

// A batch has this many trips. One step of the filter may find up to STEP - 1 hits beyond them.
#define TRIPS 32
#define STEP 16
_Static_assert(STEP <= KS_GRID_PADDING, "a step may start at the last entry");

typedef struct __attribute__((may_alias)) cursor {
  _Alignas(64) int32_t hits[KS_NEAR_LANES][TRIPS + STEP]; // entries
  double x[KS_NEAR_LANES], z[KS_NEAR_LANES], limit[KS_NEAR_LANES], reach[KS_NEAR_LANES];
  int32_t row[KS_NEAR_LANES], row_end[KS_NEAR_LANES];
  int32_t column[KS_NEAR_LANES], column_end[KS_NEAR_LANES];
  ks_run rest[KS_NEAR_LANES]; // of the row before `row`
  int32_t found[KS_NEAR_LANES];
  uint64_t ended[TRIPS + 1]; // the lanes whose list has that length, or TRIPS and more
  const ks_grid *grid;
  uint64_t lanes; // those that had the last trip
  int width, trip;
} cursor;
_Static_assert(sizeof(cursor) <= sizeof(ks_near_cursor), "the cursor must fit");

// The places of the bits of each number below 256, lowest first, a byte each.
#define BIT(n, k) (((n) >> (k)) & 1)
#define BELOW(n, k) __builtin_popcount((n) & ((1 << (k)) - 1))
#define PLACE(n, k) ((uint64_t)(BIT(n, k) * (k)) << 8 * BELOW(n, k))
#define PLACES(n)                                                                                  \
  PLACE(n, 1) | PLACE(n, 2) | PLACE(n, 3) | PLACE(n, 4) | PLACE(n, 5) | PLACE(n, 6) | PLACE(n, 7)
#define FOUR(f, n) f(n), f((n) + 1), f((n) + 2), f((n) + 3)
#define SIXTEEN(f, n) FOUR(f, n), FOUR(f, (n) + 4), FOUR(f, (n) + 8), FOUR(f, (n) + 12)
#define SIXTY_FOUR(f, n)                                                                           \
  SIXTEEN(f, n), SIXTEEN(f, (n) + 16), SIXTEEN(f, (n) + 32), SIXTEEN(f, (n) + 48)
#define TABLE(f)                                                                                   \
  { SIXTY_FOUR(f, 0), SIXTY_FOUR(f, 64), SIXTY_FOUR(f, 128), SIXTY_FOUR(f, 192) }

// Appends `first` plus the place of each of eight bits. It writes eight elements whatever they are.
KS_INLINE int32_t *append(int32_t *to, int32_t first, unsigned bits) {
  static const uint64_t places[] = TABLE(PLACES);
#ifdef KS_LANES_AVX2
  AT(ints, to) = (ints)_mm256_cvtepu8_epi32(_mm_loadu_si64(places + bits)) + first;
  return to + __builtin_popcount(bits);
#else
  static const uint8_t counts[] = TABLE(__builtin_popcount);
  const uint8_t *place = (const uint8_t *)(places + bits);
  for (int k = 0; k < 8; k++) to[k] = first + place[k];
  return to + counts[bits];
#endif
}

KS_INLINE unsigned in_circle(const ks_grid *grid, int32_t entry, double x, double z, double limit) {
  unsigned bits = 0;
  EACH(vector, STEP / DOUBLES) {
    doubles dx = coordinates(grid->x, grid->wide, entry + vector * DOUBLES) - x;
    doubles dz = coordinates(grid->z, grid->wide, entry + vector * DOUBLES) - z;
    bits |= long_bits((longs)(dx * dx + dz * dz <= limit)) << vector * DOUBLES;
  }
  return bits;
}

// Goes on with a lane's search until it ends or has the hits of a batch.
KS_INLINE void search(cursor *c, const ks_grid *grid, int lane) {
  const double x = c->x[lane], z = c->z[lane], limit = c->limit[lane];
  int32_t *const hits = c->hits[lane], *to = hits + c->found[lane], row = c->row[lane];
  const int32_t row_end = c->row_end[lane];
  const int32_t *from = grid->starts + c->column[lane], *end = grid->starts + c->column_end[lane];
  ks_run run = c->rest[lane];
  for (;;) {
    for (; run.from < run.to && to < hits + TRIPS; run.from += STEP) {
      int32_t count = run.to - run.from < STEP ? run.to - run.from : STEP;
      unsigned bits = in_circle(grid, run.from, x, z, limit) & ((1u << count) - 1);
      to = append(to, run.from, bits & 255);
      to = append(to, run.from + 8, bits >> 8);
    }
    if (row >= row_end || to >= hits + TRIPS) break;
    ptrdiff_t cell = (ptrdiff_t)row * grid->columns;
    run = grid->sparse ? ks_grid_sparse_run(grid, row, x - c->reach[lane], x + c->reach[lane])
                       : (ks_run){from[cell], end[cell]};
    row++;
  }
  int32_t found = (int32_t)(to - hits);
  c->rest[lane] = run;
  c->row[lane] = row;
  c->found[lane] = found;
  c->ended[found < TRIPS ? found : TRIPS] |= UINT64_C(1) << lane;
}

// Makes a batch for `lanes`, each of which has at most STEP - 1 hits so far.
static void fill(cursor *c) {
  ks_grid grid = *c->grid;
  memset(c->ended, 0, sizeof c->ended);
  c->trip = 0;
  if (grid.sparse || grid.wide) {
    for (uint64_t left = c->lanes; left; left &= left - 1) search(c, &grid, __builtin_ctzll(left));
  } else {
    grid.sparse = grid.wide = false;
    for (uint64_t left = c->lanes; left; left &= left - 1) search(c, &grid, __builtin_ctzll(left));
  }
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
  for (int k = 0; k < width; k += DOUBLES) {
    doubles at_x = AT(const doubles, x + k), at_z = AT(const doubles, z + k);
    doubles around = AT(const doubles, radius + k);
    doubles reach = (doubles)((longs)reach_of(around) | (longs)(at_x * 0 != at_z * 0));
    AT(doubles, c->x + k) = at_x;
    AT(doubles, c->z + k) = at_z;
    AT(doubles, c->limit + k) = around * around;
    AT(doubles, c->reach + k) = reach;
    window cells = find_window(grid, at_x, at_z, reach);
    AT(half_ints, c->row + k) = cells.row;
    AT(half_ints, c->row_end + k) = cells.row_end;
    AT(half_ints, c->column + k) = cells.column;
    AT(half_ints, c->column_end + k) = cells.column_end;
    AT(half_ints, c->found + k) = (half_ints){0};
    AT(longs, c->rest + k) = (longs){0};
  }
  for (int k = 0; grid->sparse && k < width; k++) {
    if (isnan(c->reach[k])) continue;
    ks_run rows = ks_grid_sparse_rows(grid, z[k] - c->reach[k], z[k] + c->reach[k]);
    c->row[k] = rows.from;
    c->row_end[k] = rows.to;
  }
  fill(c);
}

// Writes a trip for each group of four lanes that has one of `lanes`. The others get entry 0.
KS_INLINE void write_trip(const cursor *c, const ks_grid *grid, bool wide, uint64_t lanes,
                          int64_t *j, double *dx, double *dz) {
  const void *xs = grid->x, *zs = grid->z;
  const int32_t *slots = grid->slot, *hits = c->hits[0] + c->trip;
  uint64_t pairs = lanes | lanes >> 1, groups = (pairs | pairs >> 2) & UINT64_C(0x1111111111111111);
  for (; groups; groups &= groups - 1) {
    ptrdiff_t first = __builtin_ctzll(groups);
    EACH(vector, 4 / DOUBLES) {
      ptrdiff_t at = first + vector * DOUBLES;
      doubles x = {0}, z = {0};
      half_floats narrow_x = {0}, narrow_z = {0};
      EACH(lane, DOUBLES) {
        uint32_t entry = (uint32_t)hits[(at + lane) * (TRIPS + STEP)] & -(lanes >> (at + lane) & 1);
        j[at + lane] = slots[entry];
        if (wide) {
          x[lane] = ((const double *)xs)[entry];
          z[lane] = ((const double *)zs)[entry];
        } else {
          narrow_x[lane] = ((const float *)xs)[entry];
          narrow_z[lane] = ((const float *)zs)[entry];
        }
      }
      AT(doubles, dx + at) = (wide ? x : from_floats(narrow_x)) - AT(const doubles, c->x + at);
      AT(doubles, dz + at) = (wide ? z : from_floats(narrow_z)) - AT(const doubles, c->z + at);
    }
  }
}

int KS_LANES(ks_grid_near_next)(ks_near_cursor *memory, uint64_t walking,
                                const ks_near_trips *trips) {
  cursor *c = (cursor *)memory;
  int count = 0;
  for (c->lanes &= walking; c->lanes && count < trips->room; c->trip++, count++) {
    if (c->trip == TRIPS) {
      for (uint64_t left = c->lanes; left; left &= left - 1) {
        int lane = __builtin_ctzll(left);
        memcpy(c->hits[lane], c->hits[lane] + TRIPS, STEP * sizeof(int32_t));
        c->found[lane] -= TRIPS;
      }
      fill(c);
    }
    uint64_t lanes = c->lanes &= ~c->ended[c->trip];
    if (!lanes) break;
    ptrdiff_t at = (ptrdiff_t)count * c->width;
    trips->masks[count] = lanes;
    if (c->grid->wide)
      write_trip(c, c->grid, true, lanes, trips->j + at, trips->dx + at, trips->dz + at);
    else
      write_trip(c, c->grid, false, lanes, trips->j + at, trips->dx + at, trips->dz + at);
  }
  return count;
}
