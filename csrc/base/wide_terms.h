// What the maths is built from: polynomials, and sums that keep their rounding error.
#ifndef KS_BASE_WIDE_TERMS_H
#define KS_BASE_WIDE_TERMS_H

#include "base/maths_constants.h"
#include "base/wide.h"

#define WIDE_RARELY(condition) __builtin_expect(condition, 0)
#define WIDE_INFINITY ((double)INFINITY)

// c[0] + c[1] z + c[2] z^2 + ..., for so many terms. Splitting by powers of z shortens the chain of
// dependent steps, and the compiler computes each power once.
WIDE_INLINE wd wide_terms2(wd z, const double *c) { return c[0] + z * c[1]; }
WIDE_INLINE wd wide_terms3(wd z, const double *c) { return wide_terms2(z, c) + z * z * c[2]; }
WIDE_INLINE wd wide_terms4(wd z, const double *c) {
  return wide_terms2(z, c) + z * z * wide_terms2(z, c + 2);
}
WIDE_INLINE wd wide_terms6(wd z, const double *c) {
  return wide_terms2(z, c) + z * z * wide_terms4(z, c + 2);
}
WIDE_INLINE wd wide_fourth(wd z) { return (z * z) * (z * z); }

// `x` where the test holds, or does not, and +0 elsewhere.
WIDE_INLINE wd wide_if(wi test, wd x) { return (wd)((wu)x & (wu)test); }
WIDE_INLINE wd wide_unless(wi test, wd x) { return (wd)((wu)x & ~(wu)test); }

// CPUs differ in the sign and payload of the NaNs that they make, so the maths gives only this one.
WIDE_INLINE wd wide_nan_unless(wi test, wd x) {
  return wide_choose(test, x, (wd)wide_u(UINT64_C(0x7ff8000000000000)));
}

// The leading bits of `x`. Two such numbers multiply exactly if they have 53 bits between them.
WIDE_INLINE wd wide_cut(wd x, int bits) { return (wd)((wu)x & UINT64_MAX << (53 - bits)); }

// A number with more bits than a double has.
typedef struct {
  wd head, tail;
} wide_pair;

// Exact if `a` is a multiple of the last place of `b`, as it is when it is the larger.
WIDE_INLINE wide_pair wide_sum(wd a, wd b) {
  wd head = a + b;
  return (wide_pair){head, (a - head) + b};
}

#endif
