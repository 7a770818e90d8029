// The push that each asker gets from the bodies that overlap it.
//
// The order of every sum is fixed: entry n of a run adds to partial sum n % GROUP, and `total` adds
// those up in one way. So vectors of any width give the same bits.
#include "grid/lanes.h"

#define GROUP 8
_Static_assert(GROUP <= KS_GRID_PADDING, "a group may start at the last entry");

// A larger grid does not stay in the cache.
#define CACHED_ENTRIES 100000

// A batch of askers, the cells that each must search, and the pushes that they get.
typedef struct askers {
  ks_grid_batch batch;
  double reach[BATCH];
  float x[BATCH], z[BATCH], body[BATCH];
  int32_t self[BATCH];
  ks_grid_windows cells;
  float push[BATCH][2];
} askers;

typedef struct sums {
  floats x[GROUP / FLOATS], z[GROUP / FLOATS];
} sums;

// The difference of two floats is the same whether or not it passes through a double.
KS_INLINE floats offsets(const void *values, bool wide, ptrdiff_t entry, double from) {
  floats result = {0};
  EACH(lane, FLOATS) {
    result[lane] = (float)(from - ks_grid_coordinate(values, wide, (int32_t)entry + lane));
  }
  return result;
}

// Gives bodies on one spot a line that their two slots choose, and opposite ways along it.
KS_INLINE void part(int32_t asker, ints other, ints together, floats *dx, floats *dz) {
  typedef uint32_t words VECTOR(VECTOR_BYTES);
  ints lower = other < asker;
  words hash = (words)(other + asker) * 0x9e3779b1u ^ (words)(other ^ asker) * 0x85ebca6bu;
  hash = (hash ^ hash >> 15) * 0x2c1b3c6du;
  hash = (hash ^ hash >> 13) * 0x297a2d39u;
  // Each is half of an odd number, and so never 0. Flipping every bit negates it.
  ints bits = (ints)(hash ^ hash >> 16) ^ lower;
  floats x = __builtin_convertvector(bits >> 16, floats) + 0.5f;
  floats z = __builtin_convertvector((ints)((words)bits << 16) >> 16, floats) + 0.5f;
  *dx = (floats)(((ints)x & together) | ((ints)*dx & ~together));
  *dz = (floats)(((ints)z & together) | ((ints)*dz & ~together));
}

// Adds the pushes on asker k of a run that is not empty. The `usual` code makes a sum that is not
// finite if a body is on the asker's spot, and otherwise gives the bits that the general code does.
KS_INLINE void push_run(sums *sum, const askers *a, int32_t k, const ks_grid *grid, ks_run run,
                        bool usual) {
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
      floats distance = root(dx * dx + dz * dz), overlap = contact - distance;
      ints slot = AT(const ints, grid->slot + entry);
      ints counted =
          AT(const ints, leading + GROUP - count + lane) & (slot != a->self[k]) & (overlap > 0);
      if (!usual && lane_bits(counted & (distance == 0))) {
        part(a->batch.first + k, slot, distance == 0, &dx, &dz);
        distance = root(dx * dx + dz * dz);
      }
      floats share = overlap / distance;
      sum->x[vector] += (floats)((ints)(dx * share) & counted);
      sum->z[vector] += (floats)((ints)(dz * share) & counted);
    }
    from += GROUP;
  } while (from < run.to);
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

static void push_general(askers *a, int32_t k, const ks_grid *grid) {
  double x = a->batch.x[k], z = a->batch.z[k], reach = a->reach[k];
  ks_run rows = {a->cells.row[k], a->cells.row_end[k]};
  if (grid->sparse && !isnan(z + reach)) rows = ks_grid_sparse_rows(grid, z - reach, z + reach);
  sums sum = {0};
  for (int32_t row = rows.from; row < rows.to; row++)
    for (ks_run rest = ks_grid_run(grid, row, x - reach, x + reach); rest.from < rest.to;)
      push_run(&sum, a, k, grid, ks_grid_take(grid, row, &rest), false);
  total(&sum, a->push[k]);
}

// Neighbours in slot order tend to be neighbours on the ground, so some askers fetch for all. The
// loads of one loop do not wait for each other, as those between the roots would.
// It must be inlined: GCC drops the call of a function that only prefetches.
KS_INLINE void fetch_ahead(const askers *a, const ks_grid *grid) {
  enum { EVERY = 4, MOST = 4 * BATCH / EVERY };
  const int32_t *starts[MOST];
  int count = 0;
  for (int32_t k = 0; k < a->batch.count; k += EVERY) {
    for (ptrdiff_t row = a->cells.row[k]; row < a->cells.row_end[k] && count < MOST; row++) {
      starts[count] = grid->starts + row * grid->columns + a->cells.column[k];
      __builtin_prefetch(starts[count++]);
    }
  }
  for (int n = 0; n < count; n++) {
    ptrdiff_t entry = *starts[n] + (n & 1) * GROUP;
    __builtin_prefetch((const float *)grid->x + entry);
    __builtin_prefetch((const float *)grid->z + entry);
    __builtin_prefetch(grid->slot + entry);
    __builtin_prefetch(grid->size + (grid->sized ? entry : 0));
  }
}

// For a dense grid that is not crowded, with f32 positions in it and in the askers.
static void push_usual(askers *a, const ks_grid *shared) {
  const ks_grid grid = *shared;
  const ptrdiff_t count = a->batch.count, columns = grid.columns;
  sums all[BATCH];
  if (grid.count > CACHED_ENTRIES) fetch_ahead(a, shared);
  for (ptrdiff_t k = 0; k < count; k++) {
    sums sum = {0};
    ptrdiff_t cell = a->cells.row[k] * columns + a->cells.column[k];
    ptrdiff_t end = a->cells.row_end[k] * columns + a->cells.column[k];
    for (ptrdiff_t width = a->cells.column_end[k] - a->cells.column[k]; cell < end;
         cell += columns) {
      ks_run run = {grid.starts[cell], grid.starts[cell + width]};
      if (run.from < run.to) push_run(&sum, a, (int32_t)k, &grid, run, true);
    }
    all[k] = sum;
  }
  // In a loop of its own, no asker waits for the last one's roots.
  for (int32_t k = 0; k < count; k++) {
    total(&all[k], a->push[k]);
    if (__builtin_expect(!isfinite(a->push[k][0]), 0)) push_general(a, k, shared);
  }
}

// An asker whose radius is not 0 or more gets a NaN for a reach.
static void prepare(askers *a, const ks_grid *grid, const ks_grid_points *points) {
  static const int32_t lanes[] = {0, 1, 2, 3};
  const double largest = grid->largest;
  const int32_t count = a->batch.count, nobody = -points->outsiders;
  half_ints slots = AT(const half_ints, lanes) + a->batch.first;
  KS_LANES(ks_grid_read)(&a->batch, &points->radius, a->reach);
  for (int32_t k = 0; k < count; k += DOUBLES, slots += DOUBLES) {
    doubles radius = lesser(ALL(doubles, KS_GRID_MAX_SIZE), AT(doubles, a->reach + k));
    AT(longs, a->reach + k) = (longs)((radius + largest) * (1 + 1e-6)) | (longs)(radius < 0);
    AT(half_floats, a->x + k) = __builtin_convertvector(AT(doubles, a->batch.x + k), half_floats);
    AT(half_floats, a->z + k) = __builtin_convertvector(AT(doubles, a->batch.z + k), half_floats);
    AT(half_floats, a->body + k) = __builtin_convertvector(radius, half_floats);
    AT(half_ints, a->self + k) = slots | nobody;
  }
  KS_LANES(ks_grid_find_windows)(&a->cells, grid, &a->batch, a->reach);
}

static void write_pushes(const askers *a, const ks_grid_query *query) {
  const ks_span x = query->out[0], z = query->out[1];
  const ptrdiff_t first = a->batch.first, count = a->batch.count;
  const bool add = query->add;
  if (!add && x.type == KS_F32 && z.type == KS_F32) {
    // A masked asker's push goes to a spare place: the dead are too scattered for a branch.
    unsigned char spare[sizeof(float)];
    for (ptrdiff_t k = 0; k < count; k++) {
      bool asking = is_asking(&a->batch, (int32_t)k);
      unsigned char *to_x[] = {spare, ks_span_at(&x, first + k)};
      unsigned char *to_z[] = {spare, ks_span_at(&z, first + k)};
      memcpy(to_x[asking], &a->push[k][0], sizeof(float));
      memcpy(to_z[asking], &a->push[k][1], sizeof(float));
    }
    return;
  }
  for (int32_t k = 0; k < count; k++) {
    // A masked asker has a push of 0, and adding that can be left out.
    if (add ? ks_load_integer(a->push[k], KS_I64) == 0 : !is_asking(&a->batch, k)) continue;
    unsigned char *to_x = ks_span_at(&x, first + k), *to_z = ks_span_at(&z, first + k);
    ks_store_number(to_x, x.type, (add ? ks_load_number(to_x, x.type) : 0) + a->push[k][0]);
    ks_store_number(to_z, z.type, (add ? ks_load_number(to_z, z.type) : 0) + a->push[k][1]);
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
    prepare(&a, grid, points);
    if (usual)
      push_usual(&a, grid);
    else
      for (int32_t k = 0; k < a.batch.count; k++) push_general(&a, k, grid);
    write_pushes(&a, query);
  }
}
