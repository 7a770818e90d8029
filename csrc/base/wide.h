// One wide type over AVX2, SSE2 and NEON, and over any other target that the compiler has vectors
// for. The compiler's operators do the arithmetic and the comparisons, a cast between vectors of
// one size keeps the bits, and this has what they lack. Every operation rounds as its scalar twin
// does. KS_LANES_AVX2 chooses the width: see base/isa.h. Baked code also has KS_LANES_AVX512.
//
// A baked file holds this text once for each instruction set, and is built with no -m flag. So it
// does with every header that stands on this one and that baked code needs. Such a header:
// - gives each function, type and constant a name that starts with `wide_`, as the second copy is
//   renamed by that prefix. Only the WIDE_TYPEs below are exempt. Macros may have any name;
// - declares each function WIDE_INLINE or WIDE_OUTLINE, which name the instruction set;
// - asks those two for the width, and never __AVX2__ or __FMA__;
// - includes the C library's headers and the project's, and calls nothing that needs linking but
//   the C library. A project header that does not include this one is copied once, as it is;
// - leaves nothing unused but functions, and is valid from -std=c99 on, with no warning.
#ifndef KS_BASE_WIDE_H
#define KS_BASE_WIDE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// WIDE_X86(min_pd) is the intrinsic of this width.
#if defined(KS_LANES_AVX512)
#include <immintrin.h>
#define WIDTH 8
#define WIDE_X86(name) _mm512_##name
#define WIDE_TARGET __attribute__((target("avx512f,avx512vl,avx512dq,avx512bw,bmi,bmi2,popcnt")))
#elif defined(KS_LANES_AVX2)
#include <immintrin.h>
#define WIDTH 4
#define WIDE_X86(name) _mm256_##name
#define WIDE_TARGET __attribute__((target("avx2,bmi,bmi2,popcnt")))
#else
#define WIDTH 2
#define WIDE_TARGET
#if defined(__SSE2__)
#include <emmintrin.h>
#define WIDE_X86(name) _mm_##name
#elif defined(__aarch64__)
#include <arm_neon.h>
#define WIDE_NEON
#endif
#endif

// Inlining without optimising only makes a build slow.
#ifdef __OPTIMIZE__
#define WIDE_INLINE static inline __attribute__((always_inline, unused)) WIDE_TARGET
#else
#define WIDE_INLINE static inline __attribute__((unused)) WIDE_TARGET
#endif
#define WIDE_OUTLINE static __attribute__((noinline, unused)) WIDE_TARGET

#define WIDE_TYPE(name, element, lanes)                                                            \
  typedef element name __attribute__((vector_size((lanes) * sizeof(element)), may_alias))
WIDE_TYPE(wd, double, WIDTH);
WIDE_TYPE(wi, int64_t, WIDTH); // also a test, which a comparison gives: all ones or all zeros
WIDE_TYPE(wu, uint64_t, WIDTH);
// As many lanes in half the room, and twice as many in the same room.
WIDE_TYPE(half_f, float, WIDTH);
WIDE_TYPE(half_i, int32_t, WIDTH);
WIDE_TYPE(full_f, float, 2 * WIDTH);
WIDE_TYPE(full_i, int32_t, 2 * WIDTH);

// The vector at any address, to read or to assign.
#define WIDE_AT(type, address)                                                                     \
  (((struct __attribute__((packed, may_alias)) { type vector; } *)(address))->vector)

// `value` in every lane. Subtracting zero keeps every value, -0 too, so only the broadcast is left.
#define WIDE_ALL(type, value) ((value) - (type){0})

// WIDE_OF(wd, F) is {F(0), F(1), ...}, for a macro F.
#if WIDTH == 8
#define WIDE_OF(type, element)                                                                     \
  ((type){element(0), element(1), element(2), element(3), element(4), element(5), element(6),      \
          element(7)})
#define WIDE_STEPS ((wu){0, 1, 2, 3, 4, 5, 6, 7})
#elif WIDTH == 4
#define WIDE_OF(type, element) ((type){element(0), element(1), element(2), element(3)})
#define WIDE_STEPS ((wu){0, 1, 2, 3})
#else
#define WIDE_OF(type, element) ((type){element(0), element(1)})
#define WIDE_STEPS ((wu){0, 1})
#endif

#define WIDE_EACH(lane, count) _Pragma("GCC unroll 8") for (int lane = 0; lane < (count); lane++)

#define WIDE_SIGN UINT64_C(0x8000000000000000)

WIDE_INLINE wd wide_d(double x) { return WIDE_ALL(wd, x); }
WIDE_INLINE wu wide_u(uint64_t x) { return WIDE_ALL(wu, x); }
WIDE_INLINE wd wide_abs(wd x) { return (wd)((wu)x & ~WIDE_SIGN); }
WIDE_INLINE wd wide_copysign(wd size, wd sign) {
  return (wd)((wu)wide_abs(size) | ((wu)sign & WIDE_SIGN));
}

// Tests. With AVX2, these read only the sign of each lane.

WIDE_INLINE wu wide_pick(wi when, wu yes, wu no) {
#if defined(KS_LANES_AVX2) && !defined(__clang__)
  // GCC 12 would compare `when` with zero first.
  wu result;
  __asm__("vblendvpd {%3, %2, %1, %0|%0, %1, %2, %3}"
          : "=x"(result)
          : "x"(no), "xm"(yes), "x"(when));
  return result;
#elif defined(KS_LANES_AVX2)
  return (wu)_mm256_blendv_pd((wd)no, (wd)yes, (wd)when);
#elif defined(KS_LANES_AVX512)
  return (wu)_mm512_ternarylogic_epi64((__m512i)when, (__m512i)yes, (__m512i)no, 0xca);
#else
  return (yes & (wu)when) | (no & ~(wu)when);
#endif
}

WIDE_INLINE wd wide_choose(wi when, wd yes, wd no) { return (wd)wide_pick(when, (wu)yes, (wu)no); }

// A comparison's result, kept as plain bits. GCC 12 otherwise turns logic on tests into blends, or
// without SSE4 takes it apart, lane by lane.
WIDE_INLINE wi wide_test(wi test) {
#if defined(__SSE2__) && !defined(__clang__)
  __asm__("" : "+v"(test));
#endif
  return test;
}

// Of signed integers. SSE2 compares only their halves.
#if defined(__SSE2__) && WIDTH == 2
WIDE_INLINE wi wide_equal(wu a, wu b) {
  __m128i halves = _mm_cmpeq_epi32((__m128i)a, (__m128i)b);
  return (wi)_mm_and_si128(halves, _mm_shuffle_epi32(halves, 0xb1));
}
WIDE_INLINE wi wide_less(wu a, wu b) {
  wu gap = a - b, sign = gap ^ ((a ^ b) & (gap ^ a));
  return (wi)_mm_shuffle_epi32(_mm_srai_epi32((__m128i)sign, 31), 0xf5);
}
#else
WIDE_INLINE wi wide_equal(wu a, wu b) { return wide_test((wi)(a == b)); }
WIDE_INLINE wi wide_less(wu a, wu b) { return wide_test((wi)((wi)a < (wi)b)); }
#endif

// Whether each lane is from 0 up to, but not including, `count`.
WIDE_INLINE wi wide_below(wu x, uint64_t count) {
  return wide_less(x ^ WIDE_SIGN, wide_u(count ^ WIDE_SIGN));
}

// A bit for each lane's sign, and so for each lane of a test that holds.
WIDE_INLINE unsigned wide_signs(wi test) {
#if defined(KS_LANES_AVX512)
  return _mm512_movepi64_mask((__m512i)test);
#elif defined(WIDE_X86)
  return (unsigned)WIDE_X86(movemask_pd)((wd)test);
#else
  test >>= 63;
  return (unsigned)((test[0] & 1) | (test[1] & 2));
#endif
}

WIDE_INLINE unsigned wide_full_signs(full_i test) {
#if defined(KS_LANES_AVX512)
  return _mm512_movepi32_mask((__m512i)test);
#elif defined(WIDE_X86)
  return (unsigned)WIDE_X86(movemask_ps)((full_f)test);
#elif defined(WIDE_NEON)
  return (unsigned)vaddvq_s32(test >> 31 & (full_i){1, 2, 4, 8});
#else
  test >>= 31;
  return (unsigned)((test[0] & 1) | (test[1] & 2) | (test[2] & 4) | (test[3] & 8));
#endif
}

WIDE_INLINE bool wide_any(wi test) { return wide_signs(test) != 0; }
WIDE_INLINE bool wide_all(wi test) { return wide_signs(test) == (1U << WIDTH) - 1; }

// As Lua's: `a`, unless `b` is less, or greater. So both give `a` where either is NaN.
WIDE_INLINE wd wide_min(wd a, wd b) {
#ifdef WIDE_X86
  return WIDE_X86(min_pd)(b, a);
#else
  return wide_choose((wi)(b < a), b, a);
#endif
}

WIDE_INLINE wd wide_max(wd a, wd b) {
#ifdef WIDE_X86
  return WIDE_X86(max_pd)(b, a);
#else
  return wide_choose((wi)(a < b), b, a);
#endif
}

#if WIDTH <= 4
// The least of the lanes, none of which is NaN.
WIDE_INLINE double wide_least(wd x) {
#if WIDTH == 4
  x = wide_min((wd){x[2], x[3], x[0], x[1]}, x);
#endif
  return x[0] < x[1] ? x[0] : x[1];
}
#endif

WIDE_INLINE wd wide_sqrt(wd x) {
#if defined(WIDE_X86)
  return WIDE_X86(sqrt_pd)(x);
#elif defined(WIDE_NEON)
  return vsqrtq_f64(x);
#else
  return (wd){sqrt(x[0]), sqrt(x[1])};
#endif
}

WIDE_INLINE full_f wide_full_sqrt(full_f x) {
#if defined(WIDE_X86)
  return WIDE_X86(sqrt_ps)(x);
#elif defined(WIDE_NEON)
  return vsqrtq_f32(x);
#else
  return (full_f){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
#endif
}

// To a whole number. wide_round takes a half to the even one.
#if defined(KS_LANES_AVX2)

WIDE_INLINE wd wide_round(wd x) { return _mm256_round_pd(x, _MM_FROUND_NO_EXC); }
WIDE_INLINE wd wide_trunc(wd x) {
  return _mm256_round_pd(x, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}
WIDE_INLINE wd wide_floor(wd x) { return _mm256_floor_pd(x); }
WIDE_INLINE wd wide_ceil(wd x) { return _mm256_ceil_pd(x); }

#elif defined(KS_LANES_AVX512)

// GCC 12's intrinsic for this draws warnings.
#define WIDE_ROUNDING(name, how)                                                                   \
  WIDE_INLINE wd name(wd x) {                                                                      \
    __asm__("vrndscalepd {%2, %1, %0|%0, %1, %2}" : "=v"(x) : "v"(x), "i"(8 + (how)));             \
    return x;                                                                                      \
  }
WIDE_ROUNDING(wide_round, 0)
WIDE_ROUNDING(wide_floor, 1)
WIDE_ROUNDING(wide_ceil, 2)
WIDE_ROUNDING(wide_trunc, 3)

#elif defined(WIDE_NEON)

WIDE_INLINE wd wide_round(wd x) { return vrndnq_f64(x); }
WIDE_INLINE wd wide_trunc(wd x) { return vrndq_f64(x); }
WIDE_INLINE wd wide_floor(wd x) { return vrndmq_f64(x); }
WIDE_INLINE wd wide_ceil(wd x) { return vrndpq_f64(x); }

#else

// Adding and removing 2^52 rounds to a whole number, and from 2^52 every double is one.
WIDE_INLINE wd wide_round(wd x) {
  wd size = wide_abs(x);
  return wide_choose((wi)(size < 0x1p52), wide_copysign(size + 0x1p52 - 0x1p52, x), x);
}
WIDE_INLINE wd wide_trunc(wd x) {
  wd size = wide_abs(x), near = size + 0x1p52 - 0x1p52;
  wd whole = near - (wd)((wu)wide_d(1) & (wu)(near > size));
  return wide_choose((wi)(size < 0x1p52), wide_copysign(whole, x), x);
}
WIDE_INLINE wd wide_floor(wd x) {
  wd whole = wide_trunc(x);
  return whole - (wd)((wu)wide_d(1) & (wu)(whole > x));
}
WIDE_INLINE wd wide_ceil(wd x) { return -wide_floor(-x); }

#endif

// Conversions between widths. GCC 12 converts a generic vector of 32 bytes by halves.
#ifdef KS_LANES_AVX2

WIDE_INLINE wd wide_widen(half_f x) { return _mm256_cvtps_pd(x); }
WIDE_INLINE half_f wide_narrow(wd x) { return _mm256_cvtpd_ps(x); }
WIDE_INLINE wd wide_from_ints(half_i x) { return _mm256_cvtepi32_pd((__m128i)x); }
WIDE_INLINE wi wide_extend(half_i x) { return (wi)_mm256_cvtepi32_epi64((__m128i)x); }
WIDE_INLINE half_i wide_low_halves(wi x) {
  __m256i even = _mm256_setr_epi32(0, 2, 4, 6, 0, 2, 4, 6);
  return (half_i)_mm256_castsi256_si128(_mm256_permutevar8x32_epi32((__m256i)x, even));
}
WIDE_INLINE half_i wide_load_bytes(const unsigned char *from) {
  return (half_i)_mm_cvtepu8_epi32(_mm_cvtsi32_si128(WIDE_AT(const int32_t, from)));
}

#elif defined(KS_LANES_AVX512)

WIDE_INLINE wd wide_widen(half_f x) { return _mm512_cvtps_pd(x); }
WIDE_INLINE half_f wide_narrow(wd x) { return _mm512_cvtpd_ps(x); }
WIDE_INLINE wi wide_extend(half_i x) { return (wi)_mm512_cvtepi32_epi64((__m256i)x); }
WIDE_INLINE half_i wide_low_halves(wi x) { return (half_i)_mm512_cvtepi64_epi32((__m512i)x); }

#else

WIDE_INLINE wd wide_widen(half_f x) { return __builtin_convertvector(x, wd); }
WIDE_INLINE half_f wide_narrow(wd x) { return __builtin_convertvector(x, half_f); }
WIDE_INLINE wd wide_from_ints(half_i x) { return (wd){x[0], x[1]}; }
WIDE_INLINE wi wide_extend(half_i x) { return __builtin_convertvector(x, wi); }
WIDE_INLINE half_i wide_low_halves(wi x) { return __builtin_convertvector(x, half_i); }
WIDE_INLINE half_i wide_load_bytes(const unsigned char *from) { return (half_i){from[0], from[1]}; }

#endif

// From any address. Without AVX2, GCC 12 would convert what it loads one by one.
WIDE_INLINE wd wide_load_floats(const void *from) {
#if defined(__SSE2__) && WIDTH == 2
  return _mm_cvtps_pd((__m128)_mm_loadl_epi64((const __m128i *)from));
#else
  return wide_widen(WIDE_AT(const half_f, from));
#endif
}

// Toward zero. Every lane must fit 32 bits.
WIDE_INLINE half_i wide_to_ints(wd x) { return __builtin_convertvector(x, half_i); }

// Between -2^51 and 2^51, an integer is the low bits of its sum with this double.
#define WIDE_MAGIC 0x1.8p52
WIDE_INLINE wu wide_small_to_int(wd whole) {
#ifdef KS_LANES_AVX512
  return (wu)_mm512_cvttpd_epi64(whole);
#else
  return (wu)(whole + WIDE_MAGIC) - (wu)wide_d(WIDE_MAGIC);
#endif
}
WIDE_INLINE wd wide_small_to_float(wu x) {
#ifdef KS_LANES_AVX512
  return _mm512_cvtepi64_pd((__m512i)x);
#else
  return (wd)(x + (wu)wide_d(WIDE_MAGIC)) - WIDE_MAGIC;
#endif
}

// Of any signed integer. Each half converts exactly, so their sum rounds once, as a cast does.
WIDE_INLINE wd wide_to_float(wu x) {
#if defined(WIDE_NEON) || defined(KS_LANES_AVX512)
  return __builtin_convertvector((wi)x, wd);
#else
  wd high = (wd)((x >> 32) ^ UINT64_C(0x4530000080000000)) - (0x1p84 + 0x1p63 + 0x1p52);
  return high + (wd)((x & UINT32_MAX) | UINT64_C(0x4330000000000000));
#endif
}

// The product of signed integers that fit 32 bits.
WIDE_INLINE wu wide_mul32(wu a, wu b) {
#ifdef KS_LANES_AVX2
  return (wu)_mm256_mul_epi32((__m256i)a, (__m256i)b);
#elif defined(KS_LANES_AVX512)
  return (wu)_mm512_mul_epi32((__m512i)a, (__m512i)b);
#else
  return a * b;
#endif
}

// As Lua's `<<`: to the right if the count is negative, and 0 from 64 places either way.
WIDE_INLINE wu wide_shift(wu x, wu left) {
#ifdef KS_LANES_AVX2
  return (wu)(_mm256_sllv_epi64((__m256i)x, (__m256i)left) |
              _mm256_srlv_epi64((__m256i)x, (__m256i)-left));
#else
  return ((x << (left & 63)) & (wu)(left < 64)) | ((x >> (-left & 63)) & (wu)(-left < 64));
#endif
}

#if WIDTH >= 4
// c - a * b, rounded once. It is spelt out so that baked code need not be built for FMA, which
// would let a compiler fuse what must round twice.
WIDE_INLINE wd wide_fused_rest(wd c, wd a, wd b) {
  __asm__("vfnmadd231pd {%2, %1, %0|%0, %1, %2}" : "+v"(c) : "v"(a), "v"(b));
  return c;
}
#endif

#endif
