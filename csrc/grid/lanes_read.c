// Reads views of any type and stride into batches of doubles.
#include "grid/batch.h"

KS_INLINE int32_t read_vectors(const unsigned char *from, int64_t stride, ks_type type,
                               int32_t count, double *to) {
  int32_t k = 0;
  for (; k + WIDTH <= count; k += WIDTH, from += WIDTH * stride) {
#define REAL(lane) WIDE_AT(const float, from + (lane)*stride)
#define INTEGER(lane) (int32_t) ks_load_integer(from + (lane)*stride, type)
    WIDE_AT(wd, to + k) = type == KS_F32 ? wide_widen(WIDE_OF(half_f, REAL))
                          : stride == 1  ? wide_from_ints(wide_load_bytes(from))
                                         : wide_from_ints(WIDE_OF(half_i, INTEGER));
  }
  return k;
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
      k = read_vectors(data, 1, KS_U8, count, to);
    else if (span.type == KS_I32)
      k = read_vectors(data, span.stride, KS_I32, count, to);
    for (; k < count; k++) to[k] = ks_load_number(data + k * span.stride, span.type);
  } else {
    wd constant = WIDE_ALL(wd, from->constant);
    for (; k < count; k += WIDTH) WIDE_AT(wd, to + k) = constant;
  }
  for (k = count; k % WIDTH; k++) to[k] = 0;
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
  for (int32_t k = 0; k < count; k += WIDTH) {
    wd x = WIDE_AT(wd, batch->x + k), z = WIDE_AT(wd, batch->z + k);
    // Zero times an infinity is NaN, and so is a lane with every bit set.
    wi absent =
        wide_test((wi)(x * 0 != z * 0)) | wide_test((wi)(WIDE_AT(wd, batch->mask + k) == 0));
    WIDE_AT(wi, batch->x + k) |= absent;
    WIDE_AT(wi, batch->z + k) |= absent;
  }
  return true;
}
