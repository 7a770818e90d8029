// The push that each asker gets from the bodies that overlap it.
//
// The order of every sum is fixed: entry n of a run adds to partial sum n % GROUP, and `total` adds
// those up in one way. So vectors of any width give the same bits.
#include "grid/lanes.h"

#define GROUP 8
_Static_assert(GROUP <= KS_GRID_PADDING, "a group may start at the last entry");

// Added to every squared distance, so that none is 0. Bodies whose distance is lost beside it are
// on one spot.
#define TINY 1e-30f

// A batch of askers, the cells that each must search, and the pushes that they get.
typedef struct askers {
  ks_grid_batch batch;
  double radius[BATCH], reach[BATCH];
  float x[BATCH], z[BATCH], body[BATCH];
  int32_t self[BATCH];
  int32_t row[BATCH], row_end[BATCH], column[BATCH], column_end[BATCH];
  float push[BATCH][2];
} askers;

typedef struct sums {
  floats x[GROUP / FLOATS], z[GROUP / FLOATS];
  ints together; // whether another body is on the asker's spot
} sums;

// The difference of two floats is the same whether or not it passes through a double.
KS_INLINE floats offsets(const void *values, bool wide, ptrdiff_t entry, double from) {
  floats result = {0};
  EACH(lane, FLOATS) {
    result[lane] = (float)(from - ks_grid_coordinate(values, wide, (int32_t)entry + lane));
  }
  return result;
}

// For bodies on one spot: a line that the two slots choose, and opposite ways along it.
KS_INLINE void part(int32_t asker, ints other, floats *dx, floats *dz) {
  typedef uint32_t words VECTOR(VECTOR_BYTES);
  ints lower = other < asker;
  words hash = (words)(other + asker) * 0x9e3779b1u ^ (words)(other ^ asker) * 0x85ebca6bu;
  hash = (hash ^ hash >> 15) * 0x2c1b3c6du;
  hash = (hash ^ hash >> 13) * 0x297a2d39u;
  // Each is half of an odd number, and so never 0. Flipping every bit negates it.
  ints bits = (ints)(hash ^ hash >> 16) ^ lower;
  *dx = __builtin_convertvector(bits >> 16, floats) + 0.5f;
  *dz = __builtin_convertvector((ints)((words)bits << 16) >> 16, floats) + 0.5f;
}

// Adds the pushes on asker k of a run that is not empty: those of the bodies on its spot, or those
// of the others.
KS_INLINE void push_run(sums *sum, const askers *a, int32_t k, const ks_grid *grid, ks_run run,
                        bool usual, bool on_spot) {
  static const int32_t leading[2 * GROUP] = {-1, -1, -1, -1, -1, -1, -1, -1};
  ptrdiff_t from = run.from;
  do {
    ptrdiff_t count = run.to - from < GROUP ? run.to - from : GROUP;
    EACH(vector, GROUP / FLOATS) {
      ptrdiff_t lane = (ptrdiff_t)vector * FLOATS, entry = from + lane;
      if (lane > 0 && lane >= count) break;
      floats dx, dz;
      if (usual) {
        dx = a->x[k] - AT(const floats, (const float *)grid->x + entry);
        dz = a->z[k] - AT(const floats, (const float *)grid->z + entry);
      } else {
        dx = offsets(grid->x, grid->wide, entry, a->batch.x[k]);
        dz = offsets(grid->z, grid->wide, entry, a->batch.z[k]);
      }
      floats contact =
          a->body[k] + AT(const floats, grid->size + (entry & -(ptrdiff_t)grid->sized));
      floats squared = dx * dx + (dz * dz + TINY), share;
      ints slot = AT(const ints, grid->slot + entry);
      ints counted = AT(const ints, leading + GROUP - count + lane) & (slot != a->self[k]);
      ints together = counted & (squared == TINY);
      if (on_spot) {
        part(a->batch.first + k, slot, &dx, &dz);
        share = contact / root(dx * dx + dz * dz);
        counted = together;
      } else {
        floats distance = root(squared);
        share = (contact - distance) / distance;
        counted &= distance < contact;
        sum->together |= together;
      }
      sum->x[vector] += (floats)((ints)(dx * share) & counted);
      sum->z[vector] += (floats)((ints)(dz * share) & counted);
    }
    from += GROUP;
  } while (from < run.to);
}

// `usual` is a dense grid that is not crowded, with f32 positions in it and in the askers.
// Returns whether it met any entry.
KS_INLINE bool push_rows(sums *sum, const askers *a, int32_t k, const ks_grid *grid, bool usual,
                         bool on_spot) {
  bool met = false;
  if (usual) {
    ptrdiff_t columns = grid->columns, width = a->column_end[k] - a->column[k];
    ptrdiff_t cell = a->row[k] * columns + a->column[k];
    for (int32_t rows = a->row_end[k] - a->row[k]; rows > 0; rows--, cell += columns) {
      ks_run run = {grid->starts[cell], grid->starts[cell + width]};
      if (run.from == run.to) continue;
      push_run(sum, a, k, grid, run, true, on_spot);
      met = true;
    }
    return met;
  }
  double low = a->batch.x[k] - a->reach[k], high = a->batch.x[k] + a->reach[k];
  for (int32_t row = a->row[k]; row < a->row_end[k]; row++)
    for (ks_run rest = ks_grid_run(grid, row, low, high); rest.from < rest.to; met = true)
      push_run(sum, a, k, grid, ks_grid_take(grid, row, &rest), false, on_spot);
  return met;
}

KS_INLINE void total(const sums *sum, float push[2]) {
  typedef float four VECTOR(16);
#ifdef KS_LANES_AVX2
  floats both = __builtin_shufflevector(sum->x[0], sum->z[0], 0, 1, 2, 3, 8, 9, 10, 11) +
                __builtin_shufflevector(sum->x[0], sum->z[0], 4, 5, 6, 7, 12, 13, 14, 15);
  four x = __builtin_shufflevector(both, both, 0, 1, 2, 3);
  four z = __builtin_shufflevector(both, both, 4, 5, 6, 7);
#else
  four x = sum->x[0] + sum->x[1], z = sum->z[0] + sum->z[1];
#endif
  four pairs =
      __builtin_shufflevector(x, z, 0, 4, 1, 5) + __builtin_shufflevector(x, z, 2, 6, 3, 7);
  pairs += __builtin_shufflevector(pairs, pairs, 2, 3, 2, 3);
  memcpy(push, &pairs, 2 * sizeof *push);
}

static __attribute__((noinline)) void push_off_spot(askers *a, int32_t k, const ks_grid *grid) {
  sums sum = {0};
  float push[2];
  push_rows(&sum, a, k, grid, false, true);
  total(&sum, push);
  a->push[k][0] += push[0];
  a->push[k][1] += push[1];
}

KS_INLINE void push_batch(askers *a, const ks_grid *shared, bool usual) {
  const ks_grid grid = *shared;
  const int32_t count = a->batch.count;
  sums all[BATCH];
  int32_t owners[BATCH], kept = 0;
  for (int32_t k = 0; k < count; k++) {
    sums sum = {0};
    if (!push_rows(&sum, a, k, usual ? &grid : shared, usual, false)) continue;
    all[kept] = sum;
    owners[kept++] = k;
  }
  // In a loop of its own, no asker waits for the last one's roots.
  memset(a->push, 0, sizeof a->push);
  for (int32_t n = 0; n < kept; n++) {
    total(&all[n], a->push[owners[n]]);
    if (__builtin_expect(lane_bits(all[n].together), 0)) push_off_spot(a, owners[n], shared);
  }
}

// ks_grid_axis, for a vector of askers.
KS_INLINE void find_cells(doubles centre, doubles reach, double scale, double origin, int32_t cells,
                          int32_t *from, int32_t *to) {
  doubles low = greater((centre - reach) * scale - origin, ALL(doubles, 0.0));
  doubles high = greater((centre + reach) * scale - origin, ALL(doubles, -1.0));
  AT(half_ints, from) = truncated(lesser(low, ALL(doubles, (double)cells)));
  AT(half_ints, to) = truncated(lesser(high, ALL(doubles, cells - 1.0))) + 1;
}

// Finds each asker's rows and columns. One that is absent, or whose radius is not 0 or more, has a
// NaN for a centre or a reach, and so gets none.
KS_INLINE void prepare(askers *a, const ks_grid *grid, bool outsiders) {
  static const int32_t lanes[] = {0, 1, 2, 3};
  const double scale = grid->scale, column0 = grid->column0, row0 = grid->row0;
  const double largest = grid->largest;
  const int32_t columns = grid->columns, rows = grid->rows, count = a->batch.count;
  half_ints slots = AT(const half_ints, lanes) + a->batch.first;
  for (int32_t k = 0; k < count; k += DOUBLES, slots += DOUBLES) {
    doubles x = AT(doubles, a->batch.x + k), z = AT(doubles, a->batch.z + k);
    doubles radius = lesser(ALL(doubles, KS_GRID_MAX_SIZE), AT(doubles, a->radius + k));
    doubles reach = (doubles)((longs)((radius + largest) * (1 + 1e-6)) | (longs)(radius < 0));
    AT(doubles, a->reach + k) = reach;
    AT(half_floats, a->x + k) = __builtin_convertvector(x, half_floats);
    AT(half_floats, a->z + k) = __builtin_convertvector(z, half_floats);
    AT(half_floats, a->body + k) = __builtin_convertvector(radius, half_floats);
    AT(half_ints, a->self + k) = slots | -outsiders;
    find_cells(x, reach, scale, column0, columns, a->column + k, a->column_end + k);
    find_cells(z, reach, scale, row0, rows, a->row + k, a->row_end + k);
    AT(half_ints, a->row_end + k) &=
        AT(half_ints, a->column + k) < AT(half_ints, a->column_end + k);
  }
  for (int32_t k = 0; grid->sparse && k < count; k++) {
    double low = a->batch.z[k] - a->reach[k], high = a->batch.z[k] + a->reach[k];
    ks_run found = low <= high ? ks_grid_sparse_rows(grid, low, high) : (ks_run){0, 0};
    a->row[k] = found.from;
    a->row_end[k] = found.to;
  }
}

// A masked asker has a push of 0, and adding that can be left out.
static void write_pushes(const askers *a, const ks_grid_query *query) {
  const ks_span x = query->out[0], z = query->out[1];
  const int32_t first = a->batch.first, count = a->batch.count;
  const bool add = query->add, plain = !add && x.type == KS_F32 && z.type == KS_F32;
  for (int32_t k = 0; k < count; k++) {
    if (add ? ks_load_integer(a->push[k], KS_I64) == 0 : a->batch.mask[k] == 0) continue;
    unsigned char *to_x = ks_span_at(&x, first + k), *to_z = ks_span_at(&z, first + k);
    if (plain) {
      memcpy(to_x, &a->push[k][0], sizeof(float));
      memcpy(to_z, &a->push[k][1], sizeof(float));
    } else {
      ks_store_number(to_x, x.type, (add ? ks_load_number(to_x, x.type) : 0) + a->push[k][0]);
      ks_store_number(to_z, z.type, (add ? ks_load_number(to_z, z.type) : 0) + a->push[k][1]);
    }
  }
}

void KS_LANES(ks_grid_separation)(void *context, int task, int worker) {
  (void)worker;
  const ks_grid_query *query = context;
  const ks_grid_points *points = query->askers;
  const ks_grid *grid = query->grid;
  bool usual = !grid->sparse && !grid->crowded && !grid->wide && points->x.type == KS_F32 &&
               points->z.type == KS_F32;
  ks_run slots = ks_grid_task_slots(points, task);
  for (askers a; KS_LANES(ks_grid_next_batch)(&a.batch, points, &slots);) {
    KS_LANES(ks_grid_read)(&a.batch, &points->radius, a.radius);
    prepare(&a, grid, points->outsiders);
    if (usual)
      push_batch(&a, grid, true);
    else
      push_batch(&a, grid, false);
    write_pushes(&a, query);
  }
}
