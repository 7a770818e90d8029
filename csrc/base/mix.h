// The hash behind game.sim.math's `random`.
#ifndef KS_BASE_MIX_H
#define KS_BASE_MIX_H

#include "base/element.h"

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
