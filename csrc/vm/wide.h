// One wide type over AVX2 and over any other target, for the files that are built for both. The
// compiler's vector operators do the arithmetic; this has what they lack.
#ifndef KS_VM_WIDE_H
#define KS_VM_WIDE_H

#include <math.h>

#include "vm/worker.h"

#ifdef KS_LANES_AVX2
#include <immintrin.h>
#define WIDTH 4
#else
#define WIDTH 2
#endif
#define VECTORS (KS_VM_LANES / WIDTH)

#define WIDE_TYPE(element, name)                                                                   \
  typedef element name __attribute__((vector_size(WIDTH * sizeof(element)), may_alias))
WIDE_TYPE(double, wd);
WIDE_TYPE(int64_t, wi); // also the result of a comparison: all ones or all zeros
WIDE_TYPE(uint64_t, wu);
WIDE_TYPE(float, half_f);
WIDE_TYPE(int32_t, half_i);

#define INLINE static inline __attribute__((always_inline))
#define OUTLINE static __attribute__((noinline))

// Unrolled whole, an instruction has no branch of its own to mispredict. With a sanitizer's checks
// in every copy that takes minutes to compile, so those builds ask for none.
#ifdef KS_NO_UNROLLING
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif
#define EACH_VECTOR(k) UNROLLED for (int k = 0; k < VECTORS; k++)

#define SIGN UINT64_C(0x8000000000000000)

INLINE wu wide_u(uint64_t x) { return (wu){0} + x; }
INLINE wd wide_d(double x) { return x - (wd){0}; }
INLINE wd wide_abs(wd x) { return (wd)((wu)x & ~SIGN); }

#ifdef KS_LANES_AVX2

#define WIDE_STEPS ((wu){0, 1, 2, 3})
#define WIDE_OF(type, element) ((type){element(0), element(1), element(2), element(3)})

INLINE wu wide_pick(wi when, wu yes, wu no) {
  return (wu)_mm256_blendv_pd((wd)no, (wd)yes, (wd)when);
}
INLINE bool wide_all(wi test) { return _mm256_movemask_pd((wd)test) == 15; }
INLINE wd wide_sqrt(wd x) { return _mm256_sqrt_pd(x); }
INLINE wd wide_floor(wd x) { return _mm256_floor_pd(x); }
INLINE wd wide_ceil(wd x) { return _mm256_ceil_pd(x); }
INLINE wd wide_trunc(wd x) { return _mm256_round_pd(x, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC); }
INLINE wd wide_min(wd a, wd b) { return _mm256_min_pd(b, a); }
INLINE wd wide_max(wd a, wd b) { return _mm256_max_pd(b, a); }
INLINE wu wide_mul32(wu a, wu b) { return (wu)_mm256_mul_epi32((__m256i)a, (__m256i)b); }
INLINE wd wide_widen(half_f x) { return _mm256_cvtps_pd(x); }
INLINE half_f wide_narrow(wd x) { return _mm256_cvtpd_ps(x); }
INLINE wi wide_extend(half_i x) { return (wi)_mm256_cvtepi32_epi64((__m128i)x); }
INLINE half_i wide_low_halves(wi x) {
  __m256i even = _mm256_setr_epi32(0, 2, 4, 6, 0, 2, 4, 6);
  return (half_i)_mm256_castsi256_si128(_mm256_permutevar8x32_epi32((__m256i)x, even));
}

// A count of 64 or more, as unsigned, gives 0.
INLINE wu wide_shift(wu x, wu left) {
  return (wu)(_mm256_sllv_epi64((__m256i)x, (__m256i)left) |
              _mm256_srlv_epi64((__m256i)x, (__m256i)-left));
}

// The mask of a block's comparisons. Packing first spares a move to a general register per vector.
INLINE uint64_t wide_bits(const wi tests[VECTORS]) {
  uint64_t bits = 0;
  _Pragma("GCC unroll 2") for (int half = 0; half < 2; half++) {
    const wi *t = tests + (ptrdiff_t)8 * half;
#define PAIR(k) ((__m256i)_mm256_shuffle_ps((__m256)t[k], (__m256)t[(k) + 1], 0x88))
    __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(PAIR(0), PAIR(2)),
                                       _mm256_packs_epi32(PAIR(4), PAIR(6)));
#undef PAIR
    __m128i order = _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    bytes = _mm256_shuffle_epi8(_mm256_permute4x64_epi64(bytes, 0xd8),
                                _mm256_broadcastsi128_si256(order));
    bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(bytes) << 32 * half;
  }
  return bits;
}

// For wide_pick, which reads sign bits alone: the part of `mask` that vector k has.
INLINE wi wide_part(uint64_t mask, int k) {
  wu top = (wu)_mm256_sllv_epi64((__m256i)wide_u(mask), _mm256_setr_epi64x(3, 2, 1, 0));
  return (wi)(top << (60 - 4 * k));
}

INLINE half_f wide_pick_half(uint64_t mask, int k, half_f yes, half_f no) {
  __m128i word = _mm_set1_epi32((int)(uint32_t)(mask >> k / 8 * 32));
  __m128i top = _mm_sllv_epi32(word, _mm_setr_epi32(3, 2, 1, 0));
  return _mm_blendv_ps(no, yes, (__m128)_mm_slli_epi32(top, 28 - 4 * (k % 8)));
}

#else

#define WIDE_STEPS ((wu){0, 1})
#define WIDE_OF(type, element) ((type){element(0), element(1)})

INLINE wu wide_pick(wi when, wu yes, wu no) { return (yes & (wu)when) | (no & ~(wu)when); }
INLINE bool wide_all(wi test) { return (test[0] & test[1]) != 0; }
INLINE wd wide_sqrt(wd x) { return (wd){sqrt(x[0]), sqrt(x[1])}; }
INLINE wd wide_min(wd a, wd b) { return (wd)wide_pick(b < a, (wu)b, (wu)a); }
INLINE wd wide_max(wd a, wd b) { return (wd)wide_pick(a < b, (wu)b, (wu)a); }
INLINE wu wide_mul32(wu a, wu b) { return a * b; }
INLINE wd wide_widen(half_f x) { return __builtin_convertvector(x, wd); }
INLINE half_f wide_narrow(wd x) { return __builtin_convertvector(x, half_f); }
INLINE wi wide_extend(half_i x) { return __builtin_convertvector(x, wi); }
INLINE half_i wide_low_halves(wi x) { return __builtin_convertvector(x, half_i); }

// Adding and removing 2^52 rounds to a whole number, and from 2^52 every double is one.
INLINE wd wide_trunc(wd x) {
  wd size = wide_abs(x), near = size + 0x1p52 - 0x1p52;
  wu whole = (wu)(near - (wd)((wu)wide_d(1) & (wu)(near > size))) & ~SIGN;
  return (wd)wide_pick(size < 0x1p52, whole | ((wu)x & SIGN), (wu)x);
}
INLINE wd wide_floor(wd x) {
  wd whole = wide_trunc(x);
  return whole - (wd)((wu)wide_d(1) & (wu)(whole > x));
}
INLINE wd wide_ceil(wd x) { return -wide_floor(-x); }

INLINE wu wide_shift(wu x, wu left) {
  return ((x << (left & 63)) & (wu)(left < 64)) | ((x >> (-left & 63)) & (wu)(-left < 64));
}

INLINE uint64_t wide_bits(const wi tests[VECTORS]) {
  wu bits = {0};
  EACH_VECTOR(k) bits |= (wu)tests[k] & ((wu){1, 2} << 2 * k);
  return bits[0] | bits[1];
}

INLINE wi wide_part(uint64_t mask, int k) {
  static const wi parts[4] = {{0, 0}, {-1, 0}, {0, -1}, {-1, -1}};
  return parts[mask >> 2 * k & 3];
}

INLINE half_f wide_pick_half(uint64_t mask, int k, half_f yes, half_f no) {
  static const half_i parts[4] = {{0, 0}, {-1, 0}, {0, -1}, {-1, -1}};
  half_i when = parts[mask >> 2 * k & 3];
  return (half_f)(((half_i)yes & when) | ((half_i)no & ~when));
}

#endif

// Between -2^51 and 2^51, an integer is the low bits of its sum with this double.
#define MAGIC 0x1.8p52
INLINE wu wide_small_to_int(wd whole) { return (wu)(whole + MAGIC) - (wu)wide_d(MAGIC); }
INLINE wd wide_small_to_float(wu x) { return (wd)(x + (wu)wide_d(MAGIC)) - MAGIC; }

// Each half converts exactly, so their sum rounds once, as a cast does.
INLINE wd wide_to_float(wu x) {
  wd high = (wd)((x >> 32) ^ UINT64_C(0x4530000080000000)) - (0x1p84 + 0x1p63 + 0x1p52);
  return high + (wd)((x & UINT32_MAX) | UINT64_C(0x4330000000000000));
}

#endif
