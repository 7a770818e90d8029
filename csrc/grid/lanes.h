// The grid's vectors, as wide as the instruction set's registers, and the reading of views into
// them. Every operation here rounds as its scalar twin does.
#ifndef KS_GRID_LANES_H
#define KS_GRID_LANES_H

#include "grid/tasks.h"

// ON_X86(min_pd) is the intrinsic of this width. The rest of the code is the compilers' vector C.
#if defined(KS_LANES_AVX2)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define ON_X86(name) _mm256_##name
#elif defined(__SSE2__)
#include <emmintrin.h>
#define VECTOR_BYTES 16
#define ON_X86(name) _mm_##name
#else
#define VECTOR_BYTES 16
#endif

enum { DOUBLES = VECTOR_BYTES / 8, FLOATS = VECTOR_BYTES / 4 };

// Each may lie at any element of an array.
#define VECTOR(bytes) __attribute__((vector_size(bytes), aligned(4), may_alias))
typedef double doubles VECTOR(VECTOR_BYTES);
typedef int64_t longs VECTOR(VECTOR_BYTES);
typedef float floats VECTOR(VECTOR_BYTES);
typedef int32_t ints VECTOR(VECTOR_BYTES);
typedef float half_floats VECTOR(VECTOR_BYTES / 2);
typedef int32_t half_ints VECTOR(VECTOR_BYTES / 2);

#define EACH(lane, count) _Pragma("GCC unroll 8") for (int lane = 0; lane < (count); lane++)
#define AT(type, address) (*(type *)(address))

// Subtracting zero keeps every value, -0 too, so the compiler leaves only the broadcast.
#define ALL(type, value) ((value) - (type){0})

KS_INLINE doubles choose(longs mask, doubles yes, doubles no) {
#ifdef KS_LANES_AVX2
  return _mm256_blendv_pd(no, yes, (doubles)mask);
#else
  return (doubles)((mask & (longs)yes) | (~mask & (longs)no));
#endif
}

// Both give `b` where either is NaN.
KS_INLINE doubles lesser(doubles a, doubles b) {
#ifdef ON_X86
  return ON_X86(min_pd)(a, b);
#else
  return choose(a < b, a, b);
#endif
}

KS_INLINE doubles greater(doubles a, doubles b) {
#ifdef ON_X86
  return ON_X86(max_pd)(a, b);
#else
  return choose(a > b, a, b);
#endif
}

// None of the lanes is NaN.
KS_INLINE double least(doubles values) {
#ifdef KS_LANES_AVX2
  values = lesser(values, __builtin_shufflevector(values, values, 2, 3, 0, 1));
#endif
  return values[0] < values[1] ? values[0] : values[1];
}

KS_INLINE floats root(floats values) {
#ifdef ON_X86
  return ON_X86(sqrt_ps)(values);
#else
  EACH(lane, FLOATS) values[lane] = sqrtf(values[lane]);
  return values;
#endif
}

// A bit for each lane of a comparison that holds.
KS_INLINE unsigned lane_bits(ints mask) {
#ifdef ON_X86
  return (unsigned)ON_X86(movemask_ps)((floats)mask);
#else
  unsigned bits = 0;
  EACH(lane, FLOATS) bits |= ((unsigned)mask[lane] & 1) << lane;
  return bits;
#endif
}

// GCC 12 converts a generic vector by halves.
#ifdef KS_LANES_AVX2
KS_INLINE doubles from_floats(half_floats values) { return _mm256_cvtps_pd(values); }
KS_INLINE doubles from_ints(half_ints values) { return _mm256_cvtepi32_pd((__m128i)values); }
#else
KS_INLINE doubles from_floats(half_floats values) { return (doubles){values[0], values[1]}; }
KS_INLINE doubles from_ints(half_ints values) { return (doubles){values[0], values[1]}; }
#endif

KS_INLINE half_ints truncated(doubles values) { return __builtin_convertvector(values, half_ints); }

KS_INLINE unsigned long_bits(longs mask) {
#ifdef ON_X86
  return (unsigned)ON_X86(movemask_pd)((doubles)mask);
#else
  return (unsigned)((mask[0] & 1) | (mask[1] & 2));
#endif
}

KS_INLINE doubles coordinates(const void *values, bool wide, int32_t entry) {
  if (wide) return AT(const doubles, (const double *)values + entry);
  return from_floats(AT(const half_floats, (const float *)values + entry));
}

// As ks_grid_reach gives for its square: infinite if that is. A negative radius gets a NaN.
KS_INLINE doubles reach_of(doubles radius) {
  doubles squared = radius * radius;
  doubles reach = choose((longs)(squared == INFINITY), squared, radius * (1 + 1e-14) + 1e-150);
  return (doubles)((longs)reach | (longs)(radius < 0));
}

// ks_grid_axis, for a vector of askers.
KS_INLINE void find_cells(doubles centre, doubles reach, double scale, double origin, double cells,
                          half_ints *from, half_ints *to) {
  doubles low = greater((centre - reach) * scale - origin, ALL(doubles, 0.0));
  doubles high = greater((centre + reach) * scale - origin, ALL(doubles, -1.0));
  *from = truncated(lesser(low, ALL(doubles, cells)));
  *to = truncated(lesser(high, ALL(doubles, cells - 1))) + 1;
}

typedef struct window {
  half_ints row, row_end, column, column_end;
} window;

KS_INLINE window find_window(const ks_grid *grid, doubles x, doubles z, doubles reach) {
  window w;
  find_cells(x, reach, grid->scale, grid->column0, grid->columns, &w.column, &w.column_end);
  find_cells(z, reach, grid->scale, grid->row0, grid->rows, &w.row, &w.row_end);
  w.row_end &= w.column < w.column_end;
  return w;
}

// Slots are read this many at a time.
#define BATCH 128

typedef struct ks_grid_batch {
  // NaN where the mask is 0, where the position is not finite, and after `count`.
  _Alignas(64) double x[BATCH];
  double z[BATCH], mask[BATCH];
  int32_t first, count;
} ks_grid_batch;

// The cells of a dense grid that each asker of a batch must search. An asker with no columns has no
// rows either.
typedef struct ks_grid_windows {
  int32_t row[BATCH], row_end[BATCH], column[BATCH], column_end[BATCH];
} ks_grid_windows;

// A NaN for a position or a reach gives no cells.
void KS_LANES(ks_grid_find_windows)(ks_grid_windows *windows, const ks_grid *grid,
                                    const ks_grid_batch *batch, const double *reach);

// Whether the mask is not 0. Comparing bits takes one branch, where doubles take two.
KS_INLINE bool is_asking(const ks_grid_batch *batch, int32_t k) {
  return (uint64_t)ks_load_integer(batch->mask + k, KS_I64) << 1;
}

// Reads a batch's slots into `to`, and fills its last vector with zeros.
void KS_LANES(ks_grid_read)(const ks_grid_batch *batch, const ks_grid_amount *from, double *to);

// Reads the next batch from the front of `slots`. False if none is left.
bool KS_LANES(ks_grid_next_batch)(ks_grid_batch *batch, const ks_grid_points *points,
                                  ks_run *slots);

#endif
