// Maths that gives the same bits on every CPU: SLEEF's `cinz` family, and a counter-based hash.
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

// A hash as a number from 0 up to, but not including, 1.
static inline double ks_maths_fraction(uint64_t h) { return (double)(h >> 13) * 0x1p-51; }

static inline uint64_t ks_maths_hash(uint64_t seed, uint64_t a, uint64_t b) {
  return ks_maths_mix(ks_maths_mix(ks_maths_mix(0, seed), a), b);
}

static inline double ks_maths_random(uint64_t seed, uint64_t a, uint64_t b) {
  return ks_maths_fraction(ks_maths_hash(seed, a, b));
}

#endif
