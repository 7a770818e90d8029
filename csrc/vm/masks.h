// The lanes of one vector that an instruction applies to. With AVX-512 a mask is a bit for each,
// and otherwise it is a test. C's `&`, `|` and `~` serve both. It keeps the rules of base/wide.h.
#ifndef KS_VM_MASKS_H
#define KS_VM_MASKS_H

#include "base/wide.h"

#ifdef KS_LANES_AVX512

typedef __mmask8 wide_mask;
#define EVERY_LANE ((wide_mask)0xff)
#define NO_LANE ((wide_mask)0)
// The lanes where doubles compare so, given as C's operator and as the instruction's predicate.
#define WIDE_IS(a, sign, PREDICATE, b) _mm512_cmp_pd_mask(a, b, _CMP_##PREDICATE##_OQ)

WIDE_INLINE wide_mask wide_spread(uint64_t bits) { return (wide_mask)bits; }
WIDE_INLINE unsigned wide_lanes(wide_mask mask) { return mask; }
WIDE_INLINE wi wide_test_of(wide_mask mask) { return (wi)_mm512_movm_epi64(mask); }
WIDE_INLINE wu wide_select(wide_mask when, wu yes, wu no) {
  return (wu)_mm512_mask_blend_epi64(when, (__m512i)no, (__m512i)yes);
}
// As doubles, so that the compiler can give the mask to the sum itself.
WIDE_INLINE wd wide_update(wide_mask when, wd sum, wd old) {
  return _mm512_mask_mov_pd(old, when, sum);
}
WIDE_INLINE wu wide_where(wide_mask when, wu x) {
  return (wu)_mm512_maskz_mov_epi64(when, (__m512i)x);
}
WIDE_INLINE wu wide_where_not(wide_mask when, wu x) { return wide_select(when, wide_u(0), x); }
WIDE_INLINE wu wide_count(wide_mask when, wu x) { return wide_select(when, x + 1, x); }
WIDE_INLINE wide_mask wide_same(wu a, wu b) {
  return _mm512_cmpeq_epi64_mask((__m512i)a, (__m512i)b);
}
WIDE_INLINE wide_mask wide_lower(wu a, wu b) {
  return _mm512_cmplt_epi64_mask((__m512i)a, (__m512i)b);
}
WIDE_INLINE wide_mask wide_under(wu x, uint64_t count) {
  return _mm512_cmplt_epu64_mask((__m512i)x, (__m512i)wide_u(count));
}

#else

typedef wi wide_mask;
#define EVERY_LANE ((wi)wide_u(UINT64_MAX))
#define NO_LANE ((wi)wide_u(0))
#define WIDE_IS(a, sign, PREDICATE, b) wide_test((wi)((a)sign(b)))

// The lowest bits of a block's mask.
WIDE_INLINE wide_mask wide_spread(uint64_t bits) {
#define LANE(k) UINT64_C(1) << (k)
  return wide_equal(wide_u(bits) & WIDE_OF(wu, LANE), WIDE_OF(wu, LANE));
#undef LANE
}
WIDE_INLINE unsigned wide_lanes(wide_mask mask) { return wide_signs(mask); }
WIDE_INLINE wi wide_test_of(wide_mask mask) { return mask; }
WIDE_INLINE wu wide_select(wide_mask when, wu yes, wu no) { return wide_pick(when, yes, no); }
WIDE_INLINE wd wide_update(wide_mask when, wd sum, wd old) { return wide_choose(when, sum, old); }
// `x` on the mask's lanes, or off them, and 0 on the rest.
WIDE_INLINE wu wide_where(wide_mask when, wu x) { return (wu)when & x; }
WIDE_INLINE wu wide_where_not(wide_mask when, wu x) { return ~(wu)when & x; }
// `x`, and one more on the mask's lanes.
WIDE_INLINE wu wide_count(wide_mask when, wu x) { return x - (wu)when; }
WIDE_INLINE wide_mask wide_same(wu a, wu b) { return wide_equal(a, b); }
WIDE_INLINE wide_mask wide_lower(wu a, wu b) { return wide_less(a, b); }
WIDE_INLINE wide_mask wide_under(wu x, uint64_t count) { return wide_below(x, count); }

#endif

WIDE_INLINE bool wide_some(wide_mask mask) { return wide_lanes(mask) != 0; }

WIDE_INLINE bool wide_some_except(wide_mask mask, wide_mask except) {
#if defined(KS_LANES_AVX2)
  return !_mm256_testc_pd((wd)except, (wd)mask);
#else
  return wide_some(mask & ~except);
#endif
}

#endif
