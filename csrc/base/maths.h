// Maths that gives the same bits on every CPU: SLEEF's `cinz` family.
#ifndef KS_BASE_MATHS_H
#define KS_BASE_MATHS_H

#include <sleef.h>

#include "base/mix.h"

// X(NAME, name, accuracy). u35 is ample for values stored as f32, and faster; some have only u10.
#define KS_UNARY_MATHS(X)                                                                          \
  X(SIN, sin, u35)                                                                                 \
  X(COS, cos, u35)                                                                                 \
  X(TAN, tan, u35)                                                                                 \
  X(ASIN, asin, u35)                                                                               \
  X(ACOS, acos, u35)                                                                               \
  X(EXP, exp, u10)                                                                                 \
  X(LOG, log, u35)                                                                                 \
  X(LOG2, log2, u10)                                                                               \
  X(LOG10, log10, u10)
#define KS_BINARY_MATHS(X) X(ATAN2, atan2, u35) X(POW, pow, u10)

// SLEEF 3.5's sse2 and avx forms agree, but its purec form rounds 0.5 + 2^-53 another way as it
// reduces an argument, which changes the last bit of cos(4e-16). So on x86 one number is a vector
// too.
#ifdef __SSE2__
#define KS_SLEEF(name, accuracy, ...) Sleef_cinz_##name##d2_##accuracy##sse2(__VA_ARGS__)[0]
#define KS_SLEEF_ARGUMENT(x) ((__m128d){x, x})
#else
#define KS_SLEEF(name, accuracy, ...) Sleef_cinz_##name##d1_##accuracy##purec(__VA_ARGS__)
#define KS_SLEEF_ARGUMENT(x) x
#endif

#define KS_UNARY_SCALAR(NAME, name, accuracy)                                                      \
  static inline double ks_maths_##name(double x) {                                                 \
    return KS_SLEEF(name, accuracy, KS_SLEEF_ARGUMENT(x));                                         \
  }
#define KS_BINARY_SCALAR(NAME, name, accuracy)                                                     \
  static inline double ks_maths_##name(double x, double y) {                                       \
    return KS_SLEEF(name, accuracy, KS_SLEEF_ARGUMENT(x), KS_SLEEF_ARGUMENT(y));                   \
  }
KS_UNARY_MATHS(KS_UNARY_SCALAR)
KS_BINARY_MATHS(KS_BINARY_SCALAR)

#endif
