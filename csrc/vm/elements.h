// One vector of lanes to and from elements of any type, `step` bytes apart, for the interpreter and
// for baked code. Nothing here checks an address. This header keeps the rules of base/wide.h.
#ifndef KS_VM_ELEMENTS_H
#define KS_VM_ELEMENTS_H

#include "base/element.h"
#include "base/wide.h"

// Lanes hold a float type as doubles, and an integer type as integers.
WIDE_INLINE uint64_t wide_load_one(const unsigned char *from, ks_type type) {
  if (!ks_type_is_float(type)) return (uint64_t)ks_load_integer(from, type);
  double value = ks_load_number(from, type);
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

WIDE_INLINE void wide_store_one(unsigned char *to, ks_type type, uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  if (ks_type_is_float(type))
    ks_store_number(to, type, value);
  else
    ks_store_bits(to, ks_type_size(type), bits);
}

WIDE_INLINE float wide_load_word(const unsigned char *from) {
  float word;
  memcpy(&word, from, sizeof word);
  return word;
}

// The 4-byte elements of one vector, as they are.
WIDE_INLINE half_f wide_load_words(const unsigned char *from, int64_t step) {
  half_f words;
  if (step == sizeof(float)) {
    memcpy(&words, from, sizeof words);
    return words;
  }
#define LANE(n) wide_load_word(from + (n)*step)
  return WIDE_OF(half_f, LANE);
#undef LANE
}

WIDE_INLINE wu wide_widen_words(half_f words, ks_type type) {
  if (type == KS_F32) return (wu)wide_widen(words);
  wu value = (wu)wide_extend((half_i)words);
  return value & (type == KS_U32 ? UINT32_MAX : UINT64_MAX);
}

WIDE_INLINE wu wide_load_vector(const unsigned char *from, int64_t step, ks_type type) {
  if (ks_type_size(type) == 4) return wide_widen_words(wide_load_words(from, step), type);
  wu value;
  if (ks_type_size(type) == 8 && step == 8) {
    memcpy(&value, from, sizeof value);
    return value;
  }
#ifdef KS_LANES_AVX2
  if (type == KS_U8 && step == 1) return (wu)_mm256_cvtepu8_epi64(_mm_loadu_si32(from));
  if (type == KS_I8 && step == 1) return (wu)_mm256_cvtepi8_epi64(_mm_loadu_si32(from));
  if (type == KS_U16 && step == 2) return (wu)_mm256_cvtepu16_epi64(_mm_loadu_si64(from));
  if (type == KS_I16 && step == 2) return (wu)_mm256_cvtepi16_epi64(_mm_loadu_si64(from));
#elif defined(KS_LANES_AVX512)
  const __m128i_u *shorts = (const __m128i_u *)from;
  // GCC 12 crashes if it merges a load of bytes with the choice that follows. wide_test parts them.
  if (type == KS_U8 && step == 1)
    return (wu)wide_test((wi)_mm512_cvtepu8_epi64(_mm_loadu_si64(from)));
  if (type == KS_I8 && step == 1)
    return (wu)wide_test((wi)_mm512_cvtepi8_epi64(_mm_loadu_si64(from)));
  if (type == KS_U16 && step == 2) return (wu)_mm512_cvtepu16_epi64(_mm_loadu_si128(shorts));
  if (type == KS_I16 && step == 2) return (wu)_mm512_cvtepi16_epi64(_mm_loadu_si128(shorts));
#endif
#define LANE(n) wide_load_one(from + (n)*step, type)
  return WIDE_OF(wu, LANE);
#undef LANE
}

WIDE_INLINE wi wide_not_nan(wd x) { return (wi)(x <= INFINITY); }
WIDE_INLINE wd wide_one_nan(wd x) {
  return (wd)wide_pick(wide_not_nan(x), (wu)x, wide_u(KS_NAN_F64));
}

#endif
