// The trigonometry of base/wide_maths.h.
#ifndef KS_BASE_WIDE_TRIG_H
#define KS_BASE_WIDE_TRIG_H

#include "base/wide_terms.h"

// An angle as whole quarter turns, of which the lowest two bits count, and what is left over: about
// pi / 4 at most, with the error of its rounding.
typedef struct {
  wu quarters;
  wd rest, error;
} wide_angle;

// Below this, the count of quarter turns times each leading part of pi / 2 is exact.
#define WIDE_MODEST_ANGLE 0x1p24
WIDE_INLINE wi wide_is_modest(wd x) { return (wi)(wide_abs(x) < WIDE_MODEST_ANGLE); }

WIDE_INLINE wide_angle wide_reduce(wd x) {
  wd shifted = x * KS_MATHS_TWO_OVER_PI + WIDE_MAGIC, n = shifted - WIDE_MAGIC;
  wd exact = x - n * KS_MATHS_QUARTER_A - n * KS_MATHS_QUARTER_B;
  wd third = n * KS_MATHS_QUARTER_C, fourth = n * KS_MATHS_QUARTER_REST;
  wd near = exact - third, rest = near - fourth;
  return (wide_angle){(wu)shifted, rest, ((exact - near) - third) + ((near - rest) - fourth)};
}

// Payne and Hanek's reduction, for a finite size of 2^24 or more. The bits of 2 / pi that would
// only add whole turns are skipped, and the next 192 multiply the size's 53 as integers. It gives
// the quarter turns, and three parts that sum to the fraction of one that is left, times 2^64.
WIDE_INLINE uint64_t wide_reduce_huge(uint64_t size, double parts[3]) {
  __extension__ typedef unsigned __int128 product;
  static const uint64_t words[] = {KS_MATHS_TWO_OVER_PI_WORDS};
  uint64_t digits = (size & (UINT64_MAX >> 12)) | UINT64_C(1) << 52, window[3];
  unsigned skipped = (unsigned)(size >> 52) - 1075 + 62, shift = skipped % 64;
  const uint64_t *word = words + skipped / 64;
  WIDE_EACH(k, 3) window[k] = word[k] << shift | word[k + 1] >> 1 >> (63 - shift);

  product turns = ((product)digits * window[2] >> 64) + (product)digits * window[1] +
                  ((product)(digits * window[0]) << 64);
  // As a signed number the fraction is within a half, and the count is rounded to match.
  uint64_t high = (uint64_t)(turns >> 62), low = (uint64_t)turns << 2;
  parts[0] = (double)(int64_t)(high & ~UINT64_C(0x7ff));
  parts[1] = (double)(int64_t)((high & 0x7ff) << 42 | low >> 22) * 0x1p-42;
  parts[2] = (double)(int64_t)(low & 0x3fffff) * 0x1p-64;
  return (uint64_t)(turns >> 126) + (high >> 63);
}

// For any finite angle.
WIDE_OUTLINE void wide_reduce_any(wd x, wide_angle *angle) {
  wi modest = wide_is_modest(x);
  *angle = wide_reduce(x);
  if (wide_all(modest | ~(wi)(wide_abs(x) < WIDE_INFINITY))) return;

  wu size = wide_pick(modest, (wu)wide_d(WIDE_MODEST_ANGLE), (wu)wide_abs(x));
  wu quarters = {0};
  wd first = {0}, second = {0}, third = {0};
  WIDE_EACH(lane, WIDTH) {
    double parts[3];
    quarters[lane] = wide_reduce_huge(size[lane], parts);
    first[lane] = parts[0], second[lane] = parts[1], third[lane] = parts[2];
  }
  wide_pair left = wide_sum(first, second);
  wd head = wide_cut(left.head, 26), tail = (left.head - head) + (left.tail + third);
  wide_pair rest =
      wide_sum(head * KS_MATHS_HALF_PI_A, head * KS_MATHS_HALF_PI_REST + tail * (KS_MATHS_PI / 2));
  wd scale = wide_copysign(wide_d(0x1p-64), x);
  quarters = wide_pick((wi)(x < 0), -quarters, quarters);
  angle->quarters = wide_pick(modest, angle->quarters, quarters);
  angle->rest = wide_choose(modest, angle->rest, rest.head * scale);
  angle->error = wide_choose(modest, angle->error, rest.tail * scale);
}

// A test, for wide_choose alone.
WIDE_INLINE wi wide_is_odd(wu quarters) {
#ifdef KS_LANES_AVX2
  return (wi)(quarters << 63);
#else
  return (wi)(0 - (quarters & 1));
#endif
}

// The sine of the angle after `more` quarter turns. A sine and a cosine of one angle share all but
// the last two lines.
WIDE_INLINE wd wide_sine_of(wide_angle angle, uint64_t more) {
  static const double sines[] = {KS_MATHS_SIN_TERMS}, cosines[] = {KS_MATHS_COS_TERMS};
  wd r = angle.rest, z = r * r;
  // Subtracting from zero first makes the correction +0 for either zero, so sin(-0) is -0.
  wd sine = r - (0 - r * z * wide_terms6(z, sines)), cosine = 1 + z * wide_terms6(z, cosines);
  wu quarters = angle.quarters + more;
  return (wd)(wide_pick(wide_is_odd(quarters), (wu)cosine, (wu)sine) ^
              (quarters << 62 & WIDE_SIGN));
}

WIDE_INLINE wd wide_sin_of(wide_angle angle) { return wide_sine_of(angle, 0); }
WIDE_INLINE wd wide_cos_of(wide_angle angle) { return wide_sine_of(angle, 1); }

WIDE_INLINE wd wide_tan_of(wide_angle angle) {
  static const double overs[] = {KS_MATHS_TAN_TERMS}, unders[] = {KS_MATHS_TAN_DIVISOR_TERMS};
  wd r = angle.rest, z = r * r;
  wd over = r - (0 - angle.error - r * z * wide_terms4(z, overs));
  wd under = 1 + z * wide_terms4(z, unders);
  wi odd = wide_is_odd(angle.quarters);
  return wide_choose(odd, -under, over) / wide_choose(odd, over, under);
}

#define WIDE_PERIODIC(usual, rare, of_angle)                                                       \
  WIDE_OUTLINE wd rare(wd x) {                                                                     \
    wide_angle angle;                                                                              \
    wide_reduce_any(x, &angle);                                                                    \
    return wide_nan_unless((wi)(wide_abs(x) < WIDE_INFINITY), of_angle(angle));                    \
  }                                                                                                \
  WIDE_INLINE wd usual(wd x) {                                                                     \
    if (WIDE_RARELY(!wide_all(wide_is_modest(x)))) return rare(x);                                 \
    return of_angle(wide_reduce(x));                                                               \
  }
WIDE_PERIODIC(wide_sin, wide_sin_rare, wide_sin_of)
WIDE_PERIODIC(wide_cos, wide_cos_rare, wide_cos_of)
WIDE_PERIODIC(wide_tan, wide_tan_rare, wide_tan_of)
#undef WIDE_PERIODIC

// The direction of (x, |y|) is |start + atan(ratio)|. The start is the nearest axis or diagonal, so
// the ratio is within a half, and its dividend is exact. It means nothing unless `usual` holds:
// there is no NaN or infinity, and no sum has overflowed.
typedef struct {
  wd start, ratio;
  wi usual;
} wide_slope;

WIDE_INLINE wide_slope wide_slope_of(wd y, wd x) {
  wd up = wide_abs(y), along = wide_abs(x), eighth = wide_d(KS_MATHS_PI / 4);
  wi flat = (wi)(up + up <= along), steep = (wi)(along + along < up);
  wd over = wide_unless(steep, up) - wide_unless(flat, along);
  wd under = wide_unless(steep, along) + wide_unless(flat, up);
  wd ratio = over / wide_max(under, wide_d(0x1p-1074)); // so that 0 / 0 is 0
#if WIDTH >= 4
  wi behind = (wi)((wi)x < 0);
#else
  wi behind = (wi)(0 - ((wu)x >> 63));
#endif
  wd start =
      wide_unless(flat, eighth) + wide_if(steep, eighth) - wide_if(behind, wide_d(KS_MATHS_PI));
  return (wide_slope){start, ratio, (wi)(under < WIDE_INFINITY)};
}

WIDE_INLINE wd wide_atan2_of(wide_slope slope, wd y) {
  static const double c[] = {KS_MATHS_ATAN_TERMS};
  wd t = slope.ratio, z = t * t, z4 = wide_fourth(z);
  wd terms = wide_terms4(z, c) + z4 * (wide_terms4(z, c + 4) + z4 * wide_terms3(z, c + 8));
  return wide_copysign(slope.start + (t + t * z * terms), y);
}

// An infinity becomes 1, and then what is finite becomes 0. Two huge numbers are halved.
WIDE_OUTLINE wd wide_atan2_rare(wd y, wd x) {
  wi endless_y = (wi)(wide_abs(y) == WIDE_INFINITY), endless_x = (wi)(wide_abs(x) == WIDE_INFINITY);
  wd scale = wide_unless(endless_y | endless_x, wide_d(0.5));
  scale = wide_choose(wide_slope_of(y, x).usual, wide_d(1), scale);
  wide_slope slope = wide_slope_of(wide_choose(endless_y, wide_d(1), y * scale),
                                   wide_choose(endless_x, wide_copysign(wide_d(1), x), x * scale));
  return wide_nan_unless(slope.usual, wide_atan2_of(slope, y));
}

WIDE_INLINE wd wide_atan2(wd y, wd x) {
  wide_slope slope = wide_slope_of(y, x);
  if (WIDE_RARELY(!wide_all(slope.usual))) return wide_atan2_rare(y, x);
  return wide_atan2_of(slope, y);
}

// The arcsine of a size up to a half is `head` + `head` z P(z). Above a half, the same gives minus
// the size's arccosine, which is twice the arcsine of the root of z.
typedef struct {
  wd head, z;
} wide_arc;

WIDE_INLINE wide_arc wide_arc_of(wd x) {
  wd size = wide_abs(x), z = wide_min(size * size, 0.5 - 0.5 * size), root = wide_sqrt(z);
  return (wide_arc){wide_choose((wi)(size <= 0.5), size, root * -2), z};
}

WIDE_INLINE wd wide_add_arc(wd start, wide_arc arc) {
  static const double c[] = {KS_MATHS_ASIN_TERMS};
  wd z = arc.z, z4 = wide_fourth(z);
  wd terms = wide_terms4(z, c) + z4 * (wide_terms4(z, c + 4) + z4 * wide_terms4(z, c + 8));
  return start + arc.head + arc.head * z * terms;
}

WIDE_INLINE wd wide_asin(wd x) {
  wide_arc arc = wide_arc_of(x);
  wd start = wide_unless((wi)(wide_abs(x) <= 0.5), wide_d(KS_MATHS_PI / 2));
  return wide_nan_unless((wi)(arc.z >= 0),
                         (wd)((wu)wide_add_arc(start, arc) | ((wu)x & WIDE_SIGN)));
}

WIDE_INLINE wd wide_acos(wd x) {
  wide_arc arc = wide_arc_of(x);
  wi small = (wi)(wide_abs(x) <= 0.5);
  wd start = wide_choose(small, wide_d(KS_MATHS_PI / 2), wide_if((wi)(x < 0), wide_d(KS_MATHS_PI)));
  arc.head = (wd)((wu)arc.head ^ (~(wu)x & WIDE_SIGN));
  return wide_nan_unless((wi)(arc.z >= 0), wide_add_arc(start, arc));
}

#endif
