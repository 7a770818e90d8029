// The exponentials, logarithms and powers of base/wide_maths.h. Each errs by less than half a unit
// in the last place before its last rounding, so a result that a double can hold is exact.
#ifndef KS_BASE_WIDE_EXP_H
#define KS_BASE_WIDE_EXP_H

#include "base/wide_terms.h"

// Up to this size of x, exp(x) is a normal number.
#define WIDE_MODEST_POWER 708.0

// exp(a - b), for a difference within half of log(2), and a small `b`.
WIDE_INLINE wd wide_exp_near(wd a, wd b) {
  static const double c[] = {KS_MATHS_EXP_TERMS};
  wd r = a - b, terms = wide_terms4(r, c) + wide_fourth(r) * wide_terms6(r, c + 4);
  wide_pair linear = wide_sum(wide_d(1), a);
  return linear.head + ((linear.tail - b) + r * r * terms);
}

// exp(x), as a number near 1 and a whole power of two.
typedef struct {
  wd near, shifted; // the power is `shifted` - WIDE_MAGIC
} wide_scaled;

// `sum` is x to a double's precision. Beyond the range of doubles the result is unspecified.
WIDE_INLINE wide_scaled wide_exp_scaled(wide_pair x, wd sum) {
  wd shifted = sum * KS_MATHS_LOG2_E + WIDE_MAGIC, n = shifted - WIDE_MAGIC;
  wd near = wide_exp_near(x.head - n * KS_MATHS_LN2_A, n * KS_MATHS_LN2_REST - x.tail);
  return (wide_scaled){near, shifted};
}

WIDE_INLINE wd wide_scale(wd x, wd shifted) { return (wd)((wu)x + ((wu)shifted << 52)); }

// For any x but NaN. The power is applied in two halves, so that only the second can round.
WIDE_INLINE wd wide_exp_any(wide_pair x, wd sum) {
  wide_scaled power = wide_exp_scaled(x, sum);
  wd n = power.shifted - WIDE_MAGIC, half = n * 0.5 + WIDE_MAGIC;
  wd rest = n - (half - WIDE_MAGIC) + WIDE_MAGIC;
  wi within = (wi)(wide_abs(sum) < 746);
  wd result = wide_if(within, wide_scale(power.near, half)) * wide_scale(wide_d(1), rest);
  return wide_choose(within, result, wide_if((wi)(sum > 0), wide_d(WIDE_INFINITY)));
}

WIDE_OUTLINE wd wide_exp_rare(wd x) {
  return wide_nan_unless((wi)(x <= WIDE_INFINITY), wide_exp_any((wide_pair){x, wide_d(0)}, x));
}

WIDE_INLINE wd wide_exp(wd x) {
  if (WIDE_RARELY(!wide_all((wi)(wide_abs(x) < WIDE_MODEST_POWER)))) return wide_exp_rare(x);
  wide_scaled power = wide_exp_scaled((wide_pair){x, wide_d(0)}, x);
  return wide_scale(power.near, power.shifted);
}

// A positive number as 2^power * digits.
typedef struct {
  wd power, digits;
} wide_split;

WIDE_INLINE wi wide_is_normal(wd x) { return (wi)(x >= 0x1p-1022) & (wi)(x < WIDE_INFINITY); }

// The digits are from `least` up to twice that. `x` is normal.
WIDE_INLINE wide_split wide_split_normal(wd x, double least) {
  wu moved = (wu)x + ((wu)wide_d(1) - (wu)wide_d(least));
  wd power = (wd)(moved >> 52 | (wu)wide_d(0x1p52)) - (0x1p52 + 1023);
  return (wide_split){power, (wd)((moved & UINT64_MAX >> 12) + (wu)wide_d(least))};
}

WIDE_INLINE wide_split wide_split_any(wd x, double least) {
  wi tiny = (wi)(x < 0x1p-1022);
  wide_split split = wide_split_normal(wide_choose(tiny, x * 0x1p54, x), least);
  split.power -= wide_if(tiny, wide_d(54));
  return split;
}

// The least digits for wide_log_of and wide_fine_log: about 2^(-1/2) and 2^(-1/4).
#define WIDE_LOG_LEAST 0x1.6a09e6p-1
#define WIDE_FINE_LEAST 0x1.ae89f9p-1

// With s = f / (2 + f), log(1 + f) is 2 atanh(s), and 2s is f - h + sh, where h is f^2 / 2. So the
// quotient's rounding reaches only a small term.
WIDE_INLINE wd wide_log_of(wide_split x) {
  static const double c[] = {KS_MATHS_LOG_TERMS};
  wd f = x.digits - 1, s = f / (x.digits + 1), z = s * s, h = 0.5 * f * f;
  wd terms = wide_terms4(z, c) + wide_fourth(z) * wide_terms3(z, c + 4);
  wide_pair linear = wide_sum(x.power * KS_MATHS_LN2_A, f);
  return linear.head + (linear.tail + x.power * KS_MATHS_LN2_REST + s * (h + z * terms) - h);
}

// The logarithm to about 66 bits, with 26 in its head. The digits are compared with the nearer of 1
// and the root of 2. Three times atanh(s) starts 3s + s^3, and both are exact for 17 bits of s.
WIDE_INLINE wide_pair wide_fine_log(wide_split x) {
  static const double c[] = {KS_MATHS_FINE_LOG_TERMS};
  wi upper = (wi)(x.digits > WIDE_FINE_LEAST * KS_MATHS_ROOT_2);
  wd centre = wide_choose(upper, wide_d(KS_MATHS_ROOT_2), wide_d(1));
  wd power = x.power + wide_if(upper, wide_d(0.5));

  wd over = x.digits - centre, under = x.digits + centre, inverse = 1 / under;
  wd under_head = wide_cut(under, 26), under_tail = x.digits - (under_head - centre);
  wd s = over * inverse, s_head = wide_cut(s, 17), z = s * s, z_head = s_head * s_head;
  wd s_tail = (over - s_head * under_head - s_head * under_tail) * inverse;

  wd linear = 3 * s_head, cube = s_head * z_head;
  wd small = s_tail * (3 + (z + s * s_head + z_head)) + s * (z * z) * wide_terms6(z, c);
  wd thrice = wide_cut(linear + cube, 26), thrice_tail = (linear - thrice + cube) + small;

  wd whole = power * KS_MATHS_LN2_A, part = thrice * KS_MATHS_TWO_THIRDS_A;
  wd rest = power * KS_MATHS_LN2_REST + wide_if(upper, wide_d(KS_MATHS_ROOT_2_EXCESS)) +
            thrice * KS_MATHS_TWO_THIRDS_REST + thrice_tail * (2.0 / 3);
  wd head = wide_cut(whole + part + rest, 26);
  return (wide_pair){head, (whole - head + part) + rest};
}

WIDE_INLINE wd wide_log2_of(wide_split x) {
  wide_pair ln = wide_fine_log(x);
  return ln.head * KS_MATHS_LOG2_E_A + (ln.head * KS_MATHS_LOG2_E_REST + ln.tail * KS_MATHS_LOG2_E);
}

WIDE_INLINE wd wide_log10_of(wide_split x) {
  wide_pair ln = wide_fine_log(x);
  return ln.head * KS_MATHS_LOG10_E_A +
         (ln.head * KS_MATHS_LOG10_E_REST + ln.tail * KS_MATHS_LOG10_E);
}

// The logarithm of 0, infinity, NaN or a negative number, and otherwise `usual`.
WIDE_INLINE wd wide_log_special(wd x, wd usual) {
  wd result = wide_choose((wi)(x == 0), wide_d(-WIDE_INFINITY), usual);
  return wide_nan_unless((wi)(x >= 0), wide_choose((wi)(x == WIDE_INFINITY), x, result));
}

#define WIDE_LOGARITHM(usual, rare, of_split, least)                                               \
  WIDE_OUTLINE wd rare(wd x) { return wide_log_special(x, of_split(wide_split_any(x, least))); }   \
  WIDE_INLINE wd usual(wd x) {                                                                     \
    if (WIDE_RARELY(!wide_all(wide_is_normal(x)))) return rare(x);                                 \
    return of_split(wide_split_normal(x, least));                                                  \
  }
WIDE_LOGARITHM(wide_log, wide_log_rare, wide_log_of, WIDE_LOG_LEAST)
WIDE_LOGARITHM(wide_log2, wide_log2_rare, wide_log2_of, WIDE_FINE_LEAST)
WIDE_LOGARITHM(wide_log10, wide_log10_rare, wide_log10_of, WIDE_FINE_LEAST)
#undef WIDE_LOGARITHM

// What a fine logarithm is multiplied by to change its base: 1 / log(base), with 26 bits in its
// head.
WIDE_INLINE wide_pair wide_per_log(wide_pair ln) {
  wd inverse = 1 / (ln.head + ln.tail), head = wide_cut(inverse, 26);
  return (wide_pair){head, (1 - head * ln.head - head * ln.tail) * inverse};
}

// The sign is that of the heads' product, even for a zero.
WIDE_INLINE wd wide_change_base(wide_pair ln, wide_pair per) {
  wd head = ln.head * per.head;
  return wide_copysign(head + (ln.head * per.tail + ln.tail * (per.head + per.tail)), head);
}

// The special cases are those of log(x) / log(base).
WIDE_OUTLINE wd wide_log_base_rare(wd x, wd base) {
  wide_pair over = wide_fine_log(wide_split_any(x, WIDE_FINE_LEAST));
  wide_pair under = wide_fine_log(wide_split_any(base, WIDE_FINE_LEAST));
  wd rough = wide_log_special(x, over.head) / wide_log_special(base, under.head);
  wi usual = (wi)(rough != 0) & (wi)(wide_abs(rough) < WIDE_INFINITY);
  wd result = wide_choose(usual, wide_change_base(over, wide_per_log(under)), rough);
  return wide_nan_unless((wi)(rough <= WIDE_INFINITY), result);
}

WIDE_INLINE wi wide_is_usual_base(wd base) { return wide_is_normal(base) & (wi)(base != 1); }
WIDE_INLINE wide_pair wide_fine_log_normal(wd x) {
  return wide_fine_log(wide_split_normal(x, WIDE_FINE_LEAST));
}

WIDE_INLINE wd wide_log_base(wd x, wd base) {
  if (WIDE_RARELY(!wide_all(wide_is_normal(x) & wide_is_usual_base(base))))
    return wide_log_base_rare(x, base);
  return wide_change_base(wide_fine_log_normal(x), wide_per_log(wide_fine_log_normal(base)));
}

// y times a fine logarithm.
WIDE_INLINE wide_pair wide_times(wd y, wide_pair ln) {
  wd head = wide_cut(y, 26);
  return (wide_pair){head * ln.head, (y - head) * ln.head + y * ln.tail};
}

// The special cases are those of C's pow.
WIDE_OUTLINE wd wide_pow_rare(wd x, wd y) {
  wd size = wide_abs(x);
  wide_pair ln = wide_fine_log(wide_split_any(size, WIDE_FINE_LEAST)), power = wide_times(y, ln);
  // This is right in sign and rough size where the pair overflows, or means nothing.
  wd rough = y * wide_log_special(size, ln.head);
  wd result =
      wide_exp_any(power, wide_choose((wi)(wide_abs(rough) < 750), power.head + power.tail, rough));
  result = wide_choose((wi)(size == 1), size, result);

  wi whole = (wi)(wide_round(y) == y), odd = whole & (wi)(wide_round(y * 0.5) != y * 0.5);
  wi real = (wi)(x >= 0) | (wi)(x == -WIDE_INFINITY) | (whole & (wi)(x < 0));
  result = wide_copysign(result, wide_if(odd, x));
  result = wide_nan_unless(real & (wi)(y <= WIDE_INFINITY), result);
  return wide_choose((wi)(x == 1) | (wi)(y == 0), wide_d(1), result);
}

WIDE_INLINE wd wide_pow(wd x, wd y) {
  if (WIDE_RARELY(!wide_all(wide_is_normal(x)))) return wide_pow_rare(x, y);
  wide_pair product = wide_times(y, wide_fine_log_normal(x));
  wd sum = product.head + product.tail;
  if (WIDE_RARELY(!wide_all((wi)(wide_abs(sum) < WIDE_MODEST_POWER)))) return wide_pow_rare(x, y);
  wide_scaled power = wide_exp_scaled(product, sum);
  return wide_scale(power.near, power.shifted);
}

#endif
