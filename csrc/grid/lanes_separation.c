// The push that each asker gets from the bodies that overlap it.
//
// An asker meets a few short runs of entries, of lengths that no branch predictor could learn. So
// the loops are turned inside out: every asker of a batch takes its first row, then its second, and
// the askers that have more to do are kept in lists that are written without a branch.
//
// The order of every sum is fixed: entry n of a run adds to partial sum n % GROUP of its asker, and
// `total` adds those up in one way. So vectors of any width give the same bits.
#include "grid/lanes.h"

#define GROUP 8
_Static_assert(GROUP <= KS_GRID_PADDING, "a group may start at the last entry");

// Below this squared distance f32 gives no direction, and two bodies count as on one spot.
#define ONE_SPOT 1e-30f

typedef struct pushes {
  _Alignas(64) float sum[BATCH][2][GROUP]; // along x, then along z
  ks_grid_batch batch;
  double radius[BATCH], reach[BATCH];
  float x[BATCH], z[BATCH], body[BATCH];
  int32_t self[BATCH];
  int32_t row[BATCH], row_end[BATCH], column[BATCH], column_end[BATCH];
} pushes;

// Pushes two bodies on one spot apart, opposite ways along a line that their slots choose.
static __attribute__((noinline)) void part(pushes *p, int32_t k, int lane, int32_t other,
                                           float contact) {
  int32_t asker = p->batch.first + k;
  uint64_t low = (uint64_t)(asker < other ? asker : other), high = (uint64_t)(asker ^ other) ^ low;
  uint64_t hash = (high << 32 | low) * UINT64_C(0x9e3779b97f4a7c15);
  hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
  float x = (float)(hash >> 48) - 32767.5f, z = (float)(hash >> 32 & 0xffff) - 32767.5f;
  float length = (asker < other ? contact : -contact) / sqrtf(x * x + z * z);
  p->sum[k][0][lane] += x * length;
  p->sum[k][1][lane] += z * length;
}

// The difference of two floats is the same whether or not it passes through a double.
KS_INLINE floats offsets(const void *values, bool wide, int32_t entry, double from) {
  floats result = {0};
  EACH(lane, FLOATS) result[lane] = (float)(from - ks_grid_coordinate(values, wide, entry + lane));
  return result;
}

// Adds the pushes on asker k of the first GROUP entries of `run`. With `narrow`, the grid and the
// askers both have f32 positions.
KS_INLINE void push(pushes *p, const ks_grid *grid, bool narrow, int32_t k, ks_run run) {
  static const int32_t lanes[GROUP] = {0, 1, 2, 3, 4, 5, 6, 7};
  EACH(vector, GROUP / FLOATS) {
    int lane = vector * FLOATS;
    ptrdiff_t entry = (ptrdiff_t)run.from + lane;
    floats dx, dz;
    if (narrow) {
      dx = p->x[k] - AT(const floats, (const float *)grid->x + entry);
      dz = p->z[k] - AT(const floats, (const float *)grid->z + entry);
    } else {
      dx = offsets(grid->x, grid->wide, (int32_t)entry, p->batch.x[k]);
      dz = offsets(grid->z, grid->wide, (int32_t)entry, p->batch.z[k]);
    }
    floats contact = p->body[k] + AT(const floats, grid->size + (grid->sized ? entry : 0));
    floats squared = dx * dx + dz * dz, distance = root(squared);
    ints touching = (AT(const ints, lanes + lane) < run.to - run.from) & (distance < contact) &
                    (AT(const ints, grid->slot + entry) != p->self[k]);
    ints together = touching & (squared < ONE_SPOT), apart = touching ^ together;
    floats share = (contact - distance) / distance;
    AT(floats, p->sum[k][0] + lane) += (floats)((ints)(dx * share) & apart);
    AT(floats, p->sum[k][1] + lane) += (floats)((ints)(dz * share) & apart);
    for (unsigned bits = lane_bits(together); __builtin_expect(bits, 0); bits &= bits - 1) {
      int n = __builtin_ctz(bits);
      part(p, k, lane + n, grid->slot[entry + n], contact[n]);
    }
    if (lane + FLOATS >= run.to - run.from) break;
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
KS_INLINE void prepare(pushes *p, const ks_grid *grid, bool outsiders) {
  static const int32_t lanes[] = {0, 1, 2, 3};
  for (int32_t k = 0; k < p->batch.count; k += DOUBLES) {
    doubles x = AT(doubles, p->batch.x + k), z = AT(doubles, p->batch.z + k);
    doubles radius = lesser(ALL(doubles, KS_GRID_MAX_SIZE), AT(doubles, p->radius + k));
    doubles reach = (radius + (double)grid->largest) * (1 + 1e-6);
    reach = (doubles)((longs)reach | (longs)(radius < 0));
    AT(doubles, p->reach + k) = reach;
    AT(half_floats, p->x + k) = __builtin_convertvector(x, half_floats);
    AT(half_floats, p->z + k) = __builtin_convertvector(z, half_floats);
    AT(half_floats, p->body + k) = __builtin_convertvector(radius, half_floats);
    AT(half_ints, p->self + k) = (AT(const half_ints, lanes) + p->batch.first + k) | -outsiders;
    find_cells(x, reach, grid->scale, grid->column0, grid->columns, p->column + k,
               p->column_end + k);
    find_cells(z, reach, grid->scale, grid->row0, grid->rows, p->row + k, p->row_end + k);
  }
  for (int32_t k = 0; grid->sparse && k < p->batch.count; k++) {
    double low = p->batch.z[k] - p->reach[k], high = p->batch.z[k] + p->reach[k];
    ks_run rows = low <= high ? ks_grid_sparse_rows(grid, low, high) : (ks_run){0, 0};
    p->row[k] = rows.from;
    p->row_end[k] = rows.to;
  }
}

KS_INLINE void push_batch(pushes *p, const ks_grid *grid, bool narrow) {
  int32_t active[BATCH], owners[BATCH], count = 0;
  ks_run runs[BATCH];
  for (int32_t k = 0; k < p->batch.count; k++) {
    active[count] = k;
    count += (p->row[k] < p->row_end[k]) & (grid->sparse | (p->column[k] < p->column_end[k]));
  }
  for (int32_t step = 0; count > 0; step++) {
    int32_t waiting = 0, kept = 0;
    for (int32_t n = 0; n < count; n++) {
      int32_t k = active[n], row = p->row[k] + step;
      const int32_t *starts = grid->starts + (ptrdiff_t)row * grid->columns;
      double x = p->batch.x[k], reach = p->reach[k];
      ks_run run = grid->sparse ? ks_grid_sparse_run(grid, row, x - reach, x + reach)
                                : (ks_run){starts[p->column[k]], starts[p->column_end[k]]};
      while (grid->crowded && run.to - run.from > KS_GRID_EXAMINED)
        for (ks_run cell = ks_grid_take(grid, row, &run); cell.from < cell.to; cell.from += GROUP)
          push(p, grid, narrow, k, cell);
      owners[waiting] = k;
      runs[waiting] = run;
      waiting += run.from < run.to;
      active[kept] = k;
      kept += row + 1 < p->row_end[k];
    }
    count = kept;
    for (; waiting > 0; waiting = kept) {
      kept = 0;
      for (int32_t n = 0; n < waiting; n++) {
        int32_t k = owners[n];
        ks_run run = runs[n];
        push(p, grid, narrow, k, run);
        owners[kept] = k;
        runs[kept] = (ks_run){run.from + GROUP, run.to};
        kept += run.from + GROUP < run.to;
      }
    }
  }
}

KS_INLINE float total(const float *sum) {
  typedef float four VECTOR(16);
  four half = AT(const four, sum) + AT(const four, sum + 4);
  half += __builtin_shufflevector(half, half, 2, 3, 2, 3);
  return half[0] + half[1];
}

KS_INLINE void write_axis(const pushes *p, int axis, ks_span out, ks_type type, bool add) {
  for (int32_t k = 0; k < p->batch.count; k++) {
    if (p->batch.mask[k] == 0) continue;
    unsigned char *to = ks_span_at(&out, p->batch.first + k);
    double sum = total(p->sum[k][axis]);
    ks_store_number(to, type, add ? ks_load_number(to, type) + sum : sum);
  }
}

void KS_LANES(ks_grid_separation)(void *context, int task, int worker) {
  (void)worker;
  const ks_grid_query *query = context;
  const ks_grid_points *askers = query->askers;
  ks_grid grid = *query->grid;
  bool narrow = !grid.wide && askers->x.type == KS_F32 && askers->z.type == KS_F32;
  bool usual = narrow && !grid.sparse && !grid.crowded;
  ks_run slots = ks_grid_task_slots(askers, task);
  for (pushes p; KS_LANES(ks_grid_next_batch)(&p.batch, askers, &slots);) {
    KS_LANES(ks_grid_read)(&p.batch, &askers->radius, p.radius);
    memset(p.sum, 0, (size_t)p.batch.count * sizeof *p.sum);
    prepare(&p, query->grid, askers->outsiders);
    if (usual) {
      // The same code, compiled knowing the kind of grid.
      grid.sparse = grid.crowded = false;
      push_batch(&p, &grid, true);
    } else {
      push_batch(&p, query->grid, narrow);
    }
    for (int axis = 0; axis < 2; axis++) {
      ks_span out = query->out[axis];
      if (out.type == KS_F32)
        write_axis(&p, axis, out, KS_F32, query->add);
      else
        write_axis(&p, axis, out, out.type, query->add);
    }
  }
}
