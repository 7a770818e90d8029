// What each opcode of ops.h that only computes does to one vector of lanes. The interpreter and
// baked code both call these. wide_NAME takes the operands that NAME reads, in their order: a lane
// register as a wu, and a mask as a wide_mask. The baker takes the opcodes that it can print this
// way from the lines that start with `MEANING`. This header keeps the rules of base/wide.h.
#ifndef KS_VM_MEANINGS_H
#define KS_VM_MEANINGS_H

#include "base/element.h"
#include "base/mix.h"
#include "vm/masks.h"

WIDE_OUTLINE wu wide_to_int_slowly(wd x) {
#define LANE(k) (uint64_t) ks_truncate(x[k])
  return WIDE_OF(wu, LANE);
#undef LANE
}

WIDE_INLINE wu wide_to_int(wd x) {
  if (__builtin_expect(!wide_all((wi)(wide_abs(x) < 0x1p51)), 0)) return wide_to_int_slowly(x);
  return wide_small_to_int(wide_trunc(x));
}

WIDE_INLINE wu wide_to_index(wd x, bool exact) {
  wd whole = wide_trunc(x);
  wi good = (wi)(wide_abs(x) < 0x1p51);
  if (exact) good &= (wi)(whole == x);
  return wide_pick(good, wide_small_to_int(whole), wide_u(WIDE_SIGN));
}

WIDE_OUTLINE wu wide_to_key_slowly(wd x) {
#define LANE(k) ks_maths_key(x[k])
  return WIDE_OF(wu, LANE);
#undef LANE
}

WIDE_INLINE wu wide_to_key(wd x) {
  if (__builtin_expect(!wide_all((wi)(wide_abs(x) < 0x1p51)), 0)) return wide_to_key_slowly(x);
  return wide_pick((wi)(wide_trunc(x) == x), wide_small_to_int(wide_trunc(x)), (wu)x);
}

WIDE_INLINE wu wide_mix(wu h, wu key) {
  h += key + KS_MIX_STEP;
  h = (h ^ (h >> 30)) * KS_MIX_FIRST;
  h = (h ^ (h >> 27)) * KS_MIX_SECOND;
  return h ^ (h >> 31);
}

// Lua's `%` is fmod, moved to the divisor's side of zero. Lanes outside `live` keep `others`.
WIDE_INLINE wd wide_each_remainder(wd x, wd y, wi live, wd others, bool floored) {
  WIDE_EACH(k, WIDTH) {
    if (live[k] >= 0) continue;
    double rest = fmod(x[k], y[k]);
    others[k] = floored && (rest > 0 ? y[k] < 0 : rest < 0 && y[k] > 0) ? rest + y[k] : rest;
  }
  return others;
}

WIDE_OUTLINE wd wide_remainder_slowly(wd x, wd y, wi live, wd others, bool floored) {
  return wide_each_remainder(x, y, live, others, floored);
}

WIDE_INLINE wd wide_remainder(wd x, wd y, wi live, bool floored) {
#if WIDTH >= 4
  // Below 2^52 the rounded quotient is the true one or one more, and a fused multiply-subtract
  // gives the remainder exactly: this is fmod, for all but huge quotients and infinite divisors.
  wd size = wide_abs(y), quotient = wide_trunc(wide_abs(x) / size);
  wd rest = wide_fused_rest(wide_abs(x), quotient, size);
  rest += (wd)((wu)size & (wu)(rest < 0));
  wd result = (wd)((wu)rest | ((wu)x & WIDE_SIGN));
  wi opposed = (wi)(((wi)x ^ (wi)y) < 0);
  if (floored) result = wide_choose(opposed & (wi)(rest != 0), result + y, result);
  wi hard = live & ~((wi)(quotient < 0x1p52) & (wi)(size < INFINITY));
  if (__builtin_expect(!wide_any(hard), 1)) return result;
  return wide_remainder_slowly(x, y, hard, result, floored);
#else
  return wide_each_remainder(x, y, live, x, floored);
#endif
}

// Lua's `//` and `%`. C would trap on a divisor of 0, and on the least integer over -1.
WIDE_OUTLINE wu wide_divide_slowly(wi a, wi b, bool wants_rest) {
  wu results = {0};
  for (int k = 0; k < WIDTH; k++) {
    if (b[k] == -1 && !wants_rest) results[k] = -(uint64_t)a[k];
    if (b[k] == 0 || b[k] == -1) continue;
    int64_t quotient = a[k] / b[k], rest = a[k] % b[k];
    bool moves = rest != 0 && (rest ^ b[k]) < 0;
    results[k] = (uint64_t)(wants_rest ? rest + (moves ? b[k] : 0) : quotient - moves);
  }
  return results;
}

// Within 2^51 the floor of a quotient of doubles is exact, and so is the product that follows it.
WIDE_INLINE wu wide_divide(wu a, wu b, bool wants_rest) {
  wu beyond = ((a + (UINT64_C(1) << 50)) | (b + (UINT64_C(1) << 50))) >> 51;
  if (__builtin_expect(!wide_all(wide_equal(beyond, wide_u(0)) & ~wide_equal(b, wide_u(0))), 0))
    return wide_divide_slowly((wi)a, (wi)b, wants_rest);
  wd x = wide_small_to_float(a), y = wide_small_to_float(b), quotient = wide_floor(x / y);
  if (wants_rest) return wide_small_to_int(x - quotient * y);
  return wide_small_to_int(quotient);
}

// A table of the program's, made ready for LOOKUP and ENTRY.
typedef struct wide_table {
  wu low, high; // its first cells
  const uint64_t *cells;
  uint64_t first, last;
} wide_table;

WIDE_INLINE wide_table wide_open_table(const uint64_t *cells, uint64_t first, uint64_t count) {
#define LOW(n) cells[(n) < count ? (n) : 0]
#define HIGH(n) LOW(WIDTH + (n))
  return (wide_table){WIDE_OF(wu, LOW), WIDE_OF(wu, HIGH), cells, first, count - 1};
#undef LOW
#undef HIGH
}

WIDE_INLINE uint64_t wide_cell(uint64_t key, wide_table table) {
  uint64_t place = key - table.first;
  return table.cells[place < table.last ? place : table.last];
}

WIDE_INLINE wu wide_look_up(wu keys, wide_table table) {
#ifdef KS_LANES_AVX2
  // Up to eight cells fit in two vectors. Each is two halves, at 2 * place and the next.
  if (table.last < 8) {
    __m256i bias = _mm256_sub_epi32(_mm256_set1_epi64x(INT64_C(1) << 32),
                                    _mm256_set1_epi32((int)(uint32_t)(2 * table.first)));
    __m256i twice = _mm256_slli_epi32(_mm256_shuffle_epi32((__m256i)keys, 0xa0), 1);
    __m256i halves = _mm256_add_epi32(twice, bias);
    wu low = (wu)_mm256_permutevar8x32_epi32((__m256i)table.low, halves);
    if (table.last < 4) return low;
    wu high = (wu)_mm256_permutevar8x32_epi32((__m256i)table.high, halves);
    return wide_pick((wi)((wu)halves << 60), high, low);
  }
#elif defined(KS_LANES_AVX512)
  __m512i places = (__m512i)(keys - table.first);
  if (table.last < 8) return (wu)_mm512_permutexvar_epi64(places, (__m512i)table.low);
  if (table.last < 16)
    return (wu)_mm512_permutex2var_epi64((__m512i)table.low, places, (__m512i)table.high);
#endif
#define LANE(k) wide_cell(keys[k], table)
  return WIDE_OF(wu, LANE);
#undef LANE
}

// clang-format off
// These four serve a block's mask of bits as well as a test.
#define MEANING_BOTH(a, b) ((a) & (b))
#define MEANING_EITHER(a, b) ((a) | (b))
#define MEANING_EXCEPT(a, b) ((a) & ~(b))
#define MEANING_PICK(when, yes, no) (((when) & (yes)) | (~(when) & (no)))

#define MEANING(NAME, type, parameters, result)                                                    \
  WIDE_INLINE type wide_##NAME parameters { return (type)(result); }
#define A ((wd)a)
#define B ((wd)b)
#define C ((wd)c)
#define wm wide_mask

MEANING(BOTH,     wm, (wm a, wm b),             MEANING_BOTH(a, b))
MEANING(EITHER,   wm, (wm a, wm b),             MEANING_EITHER(a, b))
MEANING(EXCEPT,   wm, (wm a, wm b),             MEANING_EXCEPT(a, b))
MEANING(PICK,     wm, (wm m, wm a, wm b),       MEANING_PICK(m, a, b))

MEANING(SELECT,   wu, (wm m, wu a, wu b),       wide_select(m, a, b))
MEANING(LOOKUP,   wu, (wu a, wide_table t),     wide_look_up(a, t))
MEANING(ENTRY,    wu, (wu a, wide_table t),     wide_u(wide_cell(a[0], t)))
MEANING(WITHIN,   wm, (wu a, uint64_t first, uint64_t count), wide_under(a - first, count))

MEANING(FADD,     wu, (wu a, wu b),             A + B)
MEANING(FSUB,     wu, (wu a, wu b),             A - B)
MEANING(FMUL,     wu, (wu a, wu b),             A * B)
MEANING(FDIV,     wu, (wu a, wu b, wm live),    ((void)live, A / B))
MEANING(FMOD,     wu, (wu a, wu b, wm live),    wide_remainder(A, B, wide_test_of(live), true))
MEANING(FREM,     wu, (wu a, wu b, wm live),    wide_remainder(A, B, wide_test_of(live), false))
MEANING(FMIN,     wu, (wu a, wu b),             wide_min(A, B))
MEANING(FMAX,     wu, (wu a, wu b),             wide_max(A, B))
MEANING(FNEG,     wu, (wu a),                   -A)
MEANING(FABS,     wu, (wu a),                   wide_abs(A))
MEANING(SQRT,     wu, (wu a, wm live),          ((void)live, wide_sqrt(A)))
MEANING(FLOOR,    wu, (wu a),                   wide_floor(A))
MEANING(CEIL,     wu, (wu a),                   wide_ceil(A))
MEANING(TRUNC,    wu, (wu a),                   wide_trunc(A))
MEANING(FLT,      wm, (wu a, wu b),             WIDE_IS(A, <, LT, B))
MEANING(FLE,      wm, (wu a, wu b),             WIDE_IS(A, <=, LE, B))
MEANING(FEQ,      wm, (wu a, wu b),             WIDE_IS(A, ==, EQ, B))
MEANING(FITS,     wm, (wu a),                   WIDE_IS(A, >=, GE, wide_d(-0x1p63)) &
                                                WIDE_IS(A, <, LT, wide_d(0x1p63)))
MEANING(MULADD,   wu, (wu a, wu b, wu c),       A * B + C)
MEANING(MULSUB,   wu, (wu a, wu b, wu c),       A * B - C)
MEANING(SUBPROD,  wu, (wu a, wu b, wu c),       C - A * B)
MEANING(MULMUL,   wu, (wu a, wu b, wu c),       A * B * C)
MEANING(ADDMUL,   wu, (wu a, wu b, wu c),       (A + B) * C)
MEANING(SUBMUL,   wu, (wu a, wu b, wu c),       (A - B) * C)
MEANING(ADDADD,   wu, (wu a, wu b, wu c),       A + B + C)
MEANING(DOT,      wu, (wu a, wu b, wu c, wu d), A * B + C * (wd)d)
MEANING(NORM,     wu, (wu a, wu b),             A * A + B * B)
MEANING(ADDIF,    wu, (wm m, wu a, wu b),       wide_update(m, A + B, A))
MEANING(SUBIF,    wu, (wm m, wu a, wu b),       wide_update(m, A - B, A))
MEANING(IADDIF,   wu, (wm m, wu a, wu b),       wide_select(m, a + b, a))

MEANING(IADD,     wu, (wu a, wu b),             a + b)
MEANING(ISUB,     wu, (wu a, wu b),             a - b)
MEANING(IMUL,     wu, (wu a, wu b),             a * b)
MEANING(IMUL32,   wu, (wu a, wu b),             wide_mul32(a, b))
MEANING(IDIV,     wu, (wu a, wu b),             wide_divide(a, b, false))
MEANING(IMOD,     wu, (wu a, wu b),             wide_divide(a, b, true))
MEANING(IMIN,     wu, (wu a, wu b),             wide_select(wide_lower(b, a), b, a))
MEANING(IMAX,     wu, (wu a, wu b),             wide_select(wide_lower(a, b), b, a))
MEANING(AND,      wu, (wu a, wu b),             a & b)
MEANING(OR,       wu, (wu a, wu b),             a | b)
MEANING(XOR,      wu, (wu a, wu b),             a ^ b)
MEANING(SHIFT,    wu, (wu a, wu b),             wide_shift(a, b))
MEANING(SHL,      wu, (wu a, int n),            a << n)
MEANING(SHR,      wu, (wu a, int n),            a >> n)
MEANING(SAR,      wu, (wu a, int n),            ((a >> n) ^ (WIDE_SIGN >> n)) - (WIDE_SIGN >> n))
MEANING(XORSHR,   wu, (wu a, int n),            a ^ (a >> n))
MEANING(ILT,      wm, (wu a, wu b),             wide_lower(a, b))
MEANING(IEQ,      wm, (wu a, wu b),             wide_same(a, b))

MEANING(TOFLOAT,  wu, (wu a),                   wide_to_float(a))
MEANING(TOINT,    wu, (wu a),                   wide_to_int(A))
MEANING(NARROW,   wu, (wu a),                   wide_small_to_int(A))
MEANING(TOOFFSET, wu, (wu a),                   wide_to_index(A, false))
MEANING(TOINDEX,  wu, (wu a),                   wide_to_index(A, true))
MEANING(KEY,      wu, (wu a),                   wide_to_key(A))
MEANING(MIX,      wu, (wu a, wu b),             wide_mix(a, b))

// The lanes that a NARROW does not defer.
WIDE_INLINE wm wide_is_narrow(wu a) { return WIDE_IS(wide_abs(A), <, LT, wide_d(0x1p31)); }

#undef MEANING
#undef A
#undef B
#undef C
#undef wm
// clang-format on

#endif
