// Lists of indices from a vector's tests, made with no branch. Baked code has no use for them.
#ifndef KS_BASE_WIDE_LISTS_H
#define KS_BASE_WIDE_LISTS_H

#include "base/wide.h"

#define WIDE_BELOW(n, bit) __builtin_popcount((n) & ((1U << (bit)) - 1))
#define WIDE_PLACE(n, bit) ((uint64_t)((n) >> (bit)&1) * (bit) << 8 * WIDE_BELOW(n, bit))
#define WIDE_PLACES(n)                                                                             \
  (WIDE_PLACE(n, 1) | WIDE_PLACE(n, 2) | WIDE_PLACE(n, 3) | WIDE_PLACE(n, 4) | WIDE_PLACE(n, 5) |  \
   WIDE_PLACE(n, 6) | WIDE_PLACE(n, 7))
#define WIDE_4(f, n) f(n), f((n) + 1), f((n) + 2), f((n) + 3)
#define WIDE_16(f, n) WIDE_4(f, n), WIDE_4(f, (n) + 4), WIDE_4(f, (n) + 8), WIDE_4(f, (n) + 12)
#define WIDE_64(f, n)                                                                              \
  WIDE_16(f, n), WIDE_16(f, (n) + 16), WIDE_16(f, (n) + 32), WIDE_16(f, (n) + 48)
#define WIDE_256(f) WIDE_64(f, 0), WIDE_64(f, 64), WIDE_64(f, 128), WIDE_64(f, 192)

// Lists `first + k` for each bit k of a byte, lowest first, and returns how many. It writes eight
// elements, and those after the list are `first`.
WIDE_INLINE int wide_list(int32_t *to, int32_t first, unsigned bits) {
  static const uint64_t places[] = {WIDE_256(WIDE_PLACES)}; // a byte each
#ifdef KS_LANES_AVX2
  WIDE_AT(full_i, to) = (full_i)_mm256_cvtepu8_epi32(_mm_loadu_si64(places + bits)) + first;
  return __builtin_popcount(bits);
#else
  static const uint8_t counts[] = {WIDE_256(__builtin_popcount)};
  const uint8_t *restrict place = (const uint8_t *)(places + bits);
  for (int k = 0; k < 8; k++) to[k] = first + place[k];
  return counts[bits];
#endif
}

#endif
