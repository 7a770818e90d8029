// The push that each asker gets from the bodies that overlap it.
//
// The order of every sum is fixed: entry n of a run adds to partial sum n % PARTIALS, and `total`
// adds those up in one way. So vectors of any width give the same bits.
#include "grid/sweep.h"

#define PARTIALS 8

typedef struct sums {
  full_f x[PARTIALS / GROUP], z[PARTIALS / GROUP];
} sums;

// A batch of askers, the cells that each must search, and the pushes that they get.
typedef struct askers {
  ks_grid_batch batch;
  double reach[BATCH];
  float x[BATCH], z[BATCH], body[BATCH];
  int32_t self[BATCH];
  ks_grid_sweep sweep;
  sums *all;
  float push[2][BATCH];
} askers;

// The difference of two floats is the same whether or not it passes through a double.
KS_INLINE full_f offsets(const void *values, bool wide, ptrdiff_t entry, double from) {
  full_f result = {0};
  WIDE_EACH(lane, GROUP) {
    result[lane] = (float)(from - ks_grid_coordinate(values, wide, (int32_t)entry + lane));
  }
  return result;
}

// Gives bodies on one spot a line that their two slots choose, and opposite ways along it.
KS_INLINE void part(int32_t asker, full_i other, full_i together, full_f *dx, full_f *dz) {
  WIDE_TYPE(words, uint32_t, GROUP);
  full_i lower = other < asker;
  words hash = (words)(other + asker) * 0x9e3779b1u ^ (words)(other ^ asker) * 0x85ebca6bu;
  hash = (hash ^ hash >> 15) * 0x2c1b3c6du;
  hash = (hash ^ hash >> 13) * 0x297a2d39u;
  // Each is half of an odd number, and so never 0. Flipping every bit negates it.
  full_i bits = (full_i)(hash ^ hash >> 16) ^ lower;
  full_f x = __builtin_convertvector(bits >> 16, full_f) + 0.5f;
  full_f z = __builtin_convertvector((full_i)((words)bits << 16) >> 16, full_f) + 0.5f;
  *dx = (full_f)(((full_i)x & together) | ((full_i)*dx & ~together));
  *dz = (full_f)(((full_i)z & together) | ((full_i)*dz & ~together));
}

// Adds the pushes of a group on its asker. The `usual` code makes a sum that is not
// finite if a body is on the asker's spot, and otherwise gives the bits that the general code does.
KS_INLINE void push_group(sums *sum, const askers *a, const ks_grid *grid, sweep_group group,
                          bool usual) {
  static const int32_t steps[] = {0, 1, 2, 3, 4, 5, 6, 7};
  const ptrdiff_t k = group.asker, entry = group.from;
  full_f dx, dz;
  if (usual) {
    dx = a->x[k] - WIDE_AT(const full_f, (const float *)grid->x + entry);
    dz = a->z[k] - WIDE_AT(const full_f, (const float *)grid->z + entry);
  } else {
    dx = offsets(grid->x, grid->wide, entry, a->batch.x[k]);
    dz = offsets(grid->z, grid->wide, entry, a->batch.z[k]);
  }
  full_f contact =
      a->body[k] + WIDE_AT(const full_f, grid->size + (entry & -(ptrdiff_t)grid->sized));
  full_f distance = wide_full_sqrt(dx * dx + dz * dz), overlap = contact - distance;
  full_i slot = WIDE_AT(const full_i, grid->slot + entry);
  full_i counted =
      (WIDE_AT(const full_i, steps) < group.left) & (slot != a->self[k]) & (overlap > 0);
  if (!usual && wide_full_signs(counted & (distance == 0))) {
    part(a->batch.first + group.asker, slot, distance == 0, &dx, &dz);
    distance = wide_full_sqrt(dx * dx + dz * dz);
  }
  full_f share = overlap / distance;
  uint32_t vector = (uint32_t)group.done / GROUP % (PARTIALS / GROUP);
  sum->x[vector] += (full_f)((full_i)(dx * share) & counted);
  sum->z[vector] += (full_f)((full_i)(dz * share) & counted);
}

WIDE_TYPE(four, float, 4);

// Adds up the partial sums of four askers, `stride` floats apart, as ((0 + 4) + (2 + 6)) +
// ((1 + 5) + (3 + 7)).
KS_INLINE four total(const float *partial, ptrdiff_t stride) {
  four halves[4], pairs[2];
  WIDE_EACH(k, 4) {
    halves[k] =
        WIDE_AT(const four, partial + k * stride) + WIDE_AT(const four, partial + k * stride + 4);
  }
  WIDE_EACH(k, 2) {
    pairs[k] = __builtin_shufflevector(halves[k], halves[k + 2], 0, 4, 1, 5) +
               __builtin_shufflevector(halves[k], halves[k + 2], 2, 6, 3, 7);
  }
  return __builtin_shufflevector(pairs[0], pairs[1], 0, 4, 1, 5) +
         __builtin_shufflevector(pairs[0], pairs[1], 2, 6, 3, 7);
}

// Sets the pushes of the four askers from k. False if one is not finite.
KS_INLINE bool total_four(askers *a, ptrdiff_t k) {
  enum { STRIDE = sizeof(sums) / sizeof(float) };
  const float *all = (const float *)a->all + k * STRIDE;
  four x = WIDE_AT(four, a->push[0] + k) = total(all, STRIDE);
  WIDE_AT(four, a->push[1] + k) = total(all + PARTIALS, STRIDE);
  WIDE_TYPE(two, int64_t, 2);
  two lost = (two)(x * 0 != 0);
  return !(lost[0] | lost[1]);
}

static void push_general(askers *a, int32_t k, const ks_grid *grid) {
  double x = a->batch.x[k], reach = a->reach[k];
  sums sum = {0};
  for (int32_t row = a->sweep.cells.row[k]; row < a->sweep.cells.row_end[k]; row++) {
    for (ks_run rest = ks_grid_run(grid, row, x - reach, x + reach); rest.from < rest.to;) {
      ks_run run = ks_grid_take(grid, row, &rest, KS_GRID_EXAMINED);
      if (grid->crowded && run.to - run.from > KS_GRID_EXAMINED)
        run.to = run.from + KS_GRID_EXAMINED;
      for (int32_t done = 0, count = run.to - run.from; done < count; done += GROUP)
        push_group(&sum, a, grid, (sweep_group){run.from + done, count - done, done, k}, false);
    }
  }
  a->all[k] = sum;
}

typedef struct pushing {
  const askers *a;
  sums *all;
} pushing;

KS_INLINE bool visit(void *context, const ks_grid *grid, sweep_group group) {
  const pushing *p = context;
  push_group(&p->all[group.asker], p->a, grid, group, true);
  return true;
}

// For a dense grid, with f32 positions in it and in the askers.
static void push_usual(askers *a, const ks_grid *shared) {
  ks_grid grid = *shared;
  pushing p = {a, a->all};
  if (grid.sized && !grid.crowded) {
    // The same code, compiled knowing that the grid is of the commonest kind.
    grid.sized = true;
    sweep_windows(&a->sweep, shared, &grid, a->batch.count, INT32_MAX, true, visit, &p);
  } else {
    int32_t longest = grid.crowded ? KS_GRID_EXAMINED : INT32_MAX;
    sweep_windows(&a->sweep, shared, &grid, a->batch.count, longest, true, visit, &p);
  }
  for (int32_t n = 0; n < a->sweep.stopped; n++) a->all[a->sweep.stops[n].asker].x[0][0] = NAN;
}

// It needs every sum at zero, and leaves them so.
static void push_all(askers *a, const ks_grid *grid, bool usual) {
  const int32_t count = a->batch.count;
  if (usual)
    push_usual(a, grid);
  else
    for (int32_t k = 0; k < count; k++) push_general(a, k, grid);
  for (int32_t first = 0; first < count; first += 4) {
    if (__builtin_expect(!total_four(a, first), 0)) {
      for (int32_t k = first; k < first + 4; k++)
        if (!isfinite(a->push[0][k])) push_general(a, k, grid);
      total_four(a, first);
    }
    WIDE_EACH(k, 4) {
      WIDE_EACH(v, PARTIALS / GROUP) a->all[first + k].x[v] = a->all[first + k].z[v] = (full_f){0};
    }
  }
}

// Takes the next batch, if there is one. An asker whose radius is not 0 or more gets a NaN for a
// reach.
static bool prepare(askers *a, const ks_grid *grid, const ks_grid_points *points, ks_run *left) {
  if (!KS_LANES(ks_grid_next_batch)(&a->batch, points, left)) return false;
  static const int32_t lanes[] = {0, 1, 2, 3};
  const double largest = grid->largest;
  const int32_t count = a->batch.count, nobody = -points->outsiders;
  half_i slots = WIDE_AT(const half_i, lanes) + a->batch.first;
  KS_LANES(ks_grid_read)(&a->batch, &points->radius, a->reach);
  for (int32_t k = 0; k < count; k += WIDTH, slots += WIDTH) {
    wd radius = wide_min(WIDE_AT(wd, a->reach + k), wide_d(KS_GRID_MAX_SIZE));
    WIDE_AT(wi, a->reach + k) = (wi)((radius + largest) * (1 + 1e-6)) | (wi)(radius < 0);
    WIDE_AT(half_f, a->x + k) = wide_narrow(WIDE_AT(wd, a->batch.x + k));
    WIDE_AT(half_f, a->z + k) = wide_narrow(WIDE_AT(wd, a->batch.z + k));
    WIDE_AT(half_f, a->body + k) = wide_narrow(radius);
    WIDE_AT(half_i, a->self + k) = slots | nobody;
  }
  KS_LANES(ks_grid_find_windows)(&a->sweep.cells, grid, count, a->batch.x, a->batch.z, a->reach);
  return true;
}

static void write_pushes(const askers *a, const float *push, ks_span out, bool add) {
  unsigned char *to = ks_span_at(&out, a->batch.first);
  const ptrdiff_t count = a->batch.count;
  ptrdiff_t k = 0;
  if (!add && out.type == KS_F32 && out.stride == sizeof(float)) {
    for (; k + WIDTH <= count; k += WIDTH, to += sizeof(half_f)) {
      half_i masked = wide_low_halves(wide_test((wi)(WIDE_AT(const wd, a->batch.mask + k) == 0)));
      WIDE_AT(half_i, to) =
          (WIDE_AT(half_i, to) & masked) | (WIDE_AT(const half_i, push + k) & ~masked);
    }
  } else if (!add && out.type == KS_F32) {
    // A masked asker keeps its bits: the dead are too scattered for a branch.
    for (; k < count; k++, to += out.stride) {
      int32_t asking = -(int32_t)is_asking(&a->batch, (int32_t)k);
      WIDE_AT(int32_t, to) =
          (WIDE_AT(int32_t, to) & ~asking) | (WIDE_AT(const int32_t, push + k) & asking);
    }
  }
  for (; k < count; k++, to += out.stride) {
    // A masked asker has a push of 0, and adding that can be left out.
    if (add ? push[k] == 0 : !is_asking(&a->batch, (int32_t)k)) continue;
    ks_store_number(to, out.type, (add ? ks_load_number(to, out.type) : 0) + push[k]);
  }
}

// Fetches the outputs of a whole batch, and has its sweep fetch the positions of the slots `later`.
KS_INLINE void fetch_views(askers *a, const ks_grid_query *query, ks_run later) {
  for (int32_t k = 0; k < BATCH; k += 16)
    WIDE_EACH(axis, 2) __builtin_prefetch(ks_span_at(&query->out[axis], a->batch.first + k));
  ks_span x = query->askers->x;
  x.count = later.to - later.from < BATCH ? later.to - later.from : BATCH;
  if (x.count > 0) x.data = ks_span_at(&x, later.from);
  a->sweep.next->later = x;
}

void KS_LANES(ks_grid_separation)(void *context, int task, int worker) {
  (void)worker;
  const ks_grid_query *query = context;
  const ks_grid_points *points = query->askers;
  const ks_grid *grid = query->grid;
  bool usual = !grid->sparse && !grid->wide && points->x.type == KS_F32 && points->z.type == KS_F32;
  ks_run slots = ks_grid_task_slots(points, task);
  // Each batch is prepared before the one ahead of it is pushed, which then fetches for it.
  askers both[2], *a = both, *next = both + 1;
  _Alignas(64) sums all[BATCH] = {0};
  a->all = next->all = all;
  for (bool more = prepare(a, grid, points, &slots); more;) {
    more = prepare(next, grid, points, &slots);
    a->sweep.next = more && next->sweep.cells.colds > 0 ? &next->sweep.cells : NULL;
    if (a->sweep.next) fetch_views(a, query, slots);
    push_all(a, grid, usual);
    for (int axis = 0; axis < 2; axis++)
      write_pushes(a, a->push[axis], query->out[axis], query->add);
    askers *done = a;
    a = next;
    next = done;
  }
}
