// Reads views of any type and stride into batches of doubles, and finds the cells around them.
#include "grid/lanes.h"

KS_INLINE int32_t read_vectors(const unsigned char *from, int64_t stride, ks_type type,
                               int32_t count, double *to) {
  int32_t k = 0;
  for (; k + DOUBLES <= count; k += DOUBLES, from += DOUBLES * stride) {
    half_floats reals = {0};
    half_ints integers = {0};
    EACH(lane, DOUBLES) {
      if (type == KS_F32)
        reals[lane] = (float)ks_load_number(from + lane * stride, type);
      else
        integers[lane] = (int32_t)ks_load_integer(from + lane * stride, type);
    }
    AT(doubles, to + k) = type == KS_F32 ? from_floats(reals) : from_ints(integers);
  }
  return k;
}

KS_INLINE int32_t read_bytes(const unsigned char *from, int32_t count, double *to) {
#ifdef KS_LANES_AVX2
  int32_t k = 0;
  for (; k + DOUBLES <= count; k += DOUBLES)
    AT(doubles, to + k) = _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_loadu_si32(from + k)));
  return k;
#else
  return read_vectors(from, 1, KS_U8, count, to);
#endif
}

void KS_LANES(ks_grid_read)(const ks_grid_batch *batch, const ks_grid_amount *from, double *to) {
  ks_span span = from->span;
  int32_t count = batch->count, k = 0;
  if (span.data) {
    const unsigned char *data = ks_span_at(&span, batch->first);
    if (span.type == KS_F32 && span.stride == sizeof(float))
      k = read_vectors(data, sizeof(float), KS_F32, count, to);
    else if (span.type == KS_F32)
      k = read_vectors(data, span.stride, KS_F32, count, to);
    else if (span.type == KS_U8 && span.stride == 1)
      k = read_bytes(data, count, to);
    else if (span.type == KS_I32)
      k = read_vectors(data, span.stride, KS_I32, count, to);
    for (; k < count; k++) to[k] = ks_load_number(data + k * span.stride, span.type);
  } else {
    doubles constant = ALL(doubles, from->constant);
    for (; k < count; k += DOUBLES) AT(doubles, to + k) = constant;
  }
  for (k = count; k % DOUBLES; k++) to[k] = 0;
}

bool KS_LANES(ks_grid_next_batch)(ks_grid_batch *batch, const ks_grid_points *points,
                                  ks_run *slots) {
  int32_t count = slots->to - slots->from < BATCH ? slots->to - slots->from : BATCH;
  if (count == 0) return false;
  batch->first = slots->from;
  batch->count = count;
  slots->from += count;
  KS_LANES(ks_grid_read)(batch, &(ks_grid_amount){.span = points->x}, batch->x);
  KS_LANES(ks_grid_read)(batch, &(ks_grid_amount){.span = points->z}, batch->z);
  KS_LANES(ks_grid_read)(batch, &points->mask, batch->mask);
  for (int32_t k = 0; k < count; k += DOUBLES) {
    doubles x = AT(doubles, batch->x + k), z = AT(doubles, batch->z + k);
    // Zero times an infinity is NaN, and so is a lane with every bit set.
    longs absent = (longs)(x * 0 != z * 0) | (longs)(AT(doubles, batch->mask + k) == 0);
    AT(longs, batch->x + k) |= absent;
    AT(longs, batch->z + k) |= absent;
  }
  return true;
}

void KS_LANES(ks_grid_find_windows)(ks_grid_windows *windows, const ks_grid *grid,
                                    const ks_grid_batch *batch, const double *reach) {
  const ks_grid own = *grid;
  for (int32_t k = 0, count = batch->count; k < count; k += DOUBLES) {
    window cells = find_window(&own, AT(const doubles, batch->x + k),
                               AT(const doubles, batch->z + k), AT(const doubles, reach + k));
    AT(half_ints, windows->column + k) = cells.column;
    AT(half_ints, windows->column_end + k) = cells.column_end;
    AT(half_ints, windows->row + k) = cells.row;
    AT(half_ints, windows->row_end + k) = cells.row_end;
  }
}
