// Maths that gives the same bits on every CPU: SLEEF's `cinz` family, whose scalar and vector
// forms agree, and a counter-based hash.
#ifndef KS_BASE_MATHS_H
#define KS_BASE_MATHS_H

#include <sleef.h>

#include "base/element.h"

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

#define KS_UNARY_SCALAR(NAME, name, accuracy)                                                      \
  static inline double ks_maths_##name(double x) {                                                 \
    return Sleef_cinz_##name##d1_##accuracy##purec(x);                                             \
  }
#define KS_BINARY_SCALAR(NAME, name, accuracy)                                                     \
  static inline double ks_maths_##name(double x, double y) {                                       \
    return Sleef_cinz_##name##d1_##accuracy##purec(x, y);                                          \
  }
KS_UNARY_MATHS(KS_UNARY_SCALAR)
KS_BINARY_MATHS(KS_BINARY_SCALAR)

// The SplitMix64 constants (Steele, Lea and Flood, with Stafford's 13th mixer).
#define KS_MIX_STEP UINT64_C(0x9e3779b97f4a7c15)
#define KS_MIX_FIRST UINT64_C(0xbf58476d1ce4e5b9)
#define KS_MIX_SECOND UINT64_C(0x94d049bb133111eb)

// Folds `key` into the hash `h`.
static inline uint64_t ks_maths_mix(uint64_t h, uint64_t key) {
  h += key + KS_MIX_STEP;
  h = (h ^ (h >> 30)) * KS_MIX_FIRST;
  h = (h ^ (h >> 27)) * KS_MIX_SECOND;
  return h ^ (h >> 31);
}

// A float as a key. Equal numbers are equal keys, so a slot read from an f32 hashes as its integer.
static inline uint64_t ks_maths_key(double x) {
  int64_t whole = ks_truncate(x);
  if ((double)whole == x) return (uint64_t)whole;
  uint64_t bits;
  ks_store_number(&bits, KS_F64, x);
  return bits;
}

// From 0 up to, but not including, 1.
static inline double ks_maths_random(uint64_t seed, uint64_t a, uint64_t b) {
  uint64_t h = ks_maths_mix(ks_maths_mix(ks_maths_mix(0, seed), a), b);
  return (double)(h >> 13) * 0x1p-51;
}

#endif
