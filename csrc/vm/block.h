// A block's lanes as a row of vectors, and its masks as bits: what the interpreter adds to the wide
// type.
#ifndef KS_VM_BLOCK_H
#define KS_VM_BLOCK_H

#include "base/wide.h"
#include "vm/worker.h"

#define VECTORS (KS_VM_LANES / WIDTH)
#define INLINE WIDE_INLINE
#define OUTLINE WIDE_OUTLINE

// Unrolled whole, an instruction has no branch of its own to mispredict. With a sanitizer's checks
// in every copy that takes minutes to compile, so those builds ask for none.
#ifdef KS_NO_UNROLLING
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif
#define EACH_VECTOR(k) UNROLLED for (int k = 0; k < VECTORS; k++)

#ifdef KS_LANES_AVX2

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

#endif
