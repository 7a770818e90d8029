// `make check-maths`: holds game.sim.math to its bounds against MPFR, and to the C library's
// results for special arguments. spec/math_spec.lua shows that the lanes give these same bits.
//
//   check-maths SEED SAMPLES
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mpfr.h>

#include "base/maths.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

typedef struct Arguments {
  double a, b;
} Arguments;

typedef struct Function {
  const char *name;
  double bound; // in units in the last place. Under a bound of 1, what can be exact must be.
  Arguments (*sample)(void);
  double (*ours)(double), (*theirs)(double);
  int (*truth)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  double (*ours2)(double, double), (*theirs2)(double, double);
  int (*truth2)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
} Function;

static uint64_t seed, drawn;
static uint64_t bits(void) { return ks_maths_hash(seed, drawn++, 0); }
static int below(int limit) { return (int)(bits() % (uint64_t)limit); }
static double between(double low, double high) {
  return low + (high - low) * ((double)(bits() >> 11) * 0x1p-53);
}
static double either_sign(double x) { return below(2) ? x : -x; }

static double from_bits(uint64_t pattern) {
  double x;
  memcpy(&x, &pattern, sizeof x);
  return x;
}

static uint64_t to_bits(double x) {
  uint64_t pattern;
  memcpy(&pattern, &x, sizeof x);
  return pattern;
}

// Every binade is as likely as another.
static double sized(int least, int most) {
  return ldexp(between(1, 2), least + below(most - least + 1));
}
static double any_size(void) { return below(8) ? sized(-1074, 1023) : sized(-1074, -1020); }
static double nudged(double x) { return from_bits(to_bits(x) + (uint64_t)(below(9) - 4)); }
static double near(double x) { return x + either_sign(x * sized(-54, -2)); }

static double quarter_turns(double count) {
  MPFR_DECL_INIT(angle, 128);
  mpfr_const_pi(angle, MPFR_RNDN);
  mpfr_mul_d(angle, angle, count / 2, MPFR_RNDN);
  return mpfr_get_d(angle, MPFR_RNDN);
}

static Arguments signed_size(double size) { return (Arguments){either_sign(size), 0}; }

static Arguments angle(void) {
  // Doubles that lie nearest a multiple of pi / 2: for small ones, below 2^24, and of all.
  static const double HARDEST[] = {0x1.6c6cbc45dc8dep5, 0x1.b951f1572eba5p23,
                                   0x1.6ac5b262ca1ffp849};
  double multiple = quarter_turns(floor(sized(0, 26)) / (1 + below(2)));
  double hard = ldexp(HARDEST[below(COUNT(HARDEST))], below(20));
  switch (below(8)) {
  case 0: return signed_size(between(0, 7));
  case 1: return signed_size(between(0, 1000));
  case 2: return signed_size(sized(-30, 30));
  case 3: return signed_size(nudged(multiple));
  case 4: return signed_size(near(multiple));
  case 5: return signed_size(hard);
  default: return signed_size(any_size());
  }
}

static Arguments sine(void) {
  double sizes[] = {between(0, 1), between(0.4, 0.6), near(1),
                    near(0.5),     sized(-40, 0),     any_size()};
  return signed_size(sizes[below(COUNT(sizes))]);
}

static Arguments direction(void) {
  double x = below(2) ? sized(-10, 10) : below(4) ? any_size() : sized(1021, 1023);
  double ys[] = {x * between(0, 1), x * between(0.4, 0.6), x * sized(-60, 0), near(x / 2), near(x),
                 any_size()};
  double y = either_sign(ys[below(COUNT(ys))]);
  return below(2) ? (Arguments){y, either_sign(x)} : (Arguments){either_sign(x), y};
}

static Arguments exponent(void) {
  double xs[] = {between(-2, 2),    between(-750, 715),          between(-746, -707),
                 between(707, 710), either_sign(sized(-60, 10)), either_sign(any_size())};
  return (Arguments){xs[below(COUNT(xs))], 0};
}

static Arguments positive(void) {
  double xs[] = {
      between(0.5, 2),   between(0, 1000), near(1), any_size(), ldexp(1, below(2098) - 1074),
      pow(10, below(23))};
  return (Arguments){xs[below(COUNT(xs))], 0};
}

static Arguments power(void) {
  double x = positive().a;
  switch (below(6)) {
  case 0: return (Arguments){x, between(-4, 4)};
  case 1: return (Arguments){either_sign(1 + below(40)), below(60) - 20};
  case 2: return (Arguments){either_sign(x), either_sign(below(2) ? any_size() : below(9))};
  case 3: return (Arguments){ldexp(pow(1 + below(99), 4), 4 * below(400) - 800), below(12) / 4.0};
  default: return (Arguments){x, x == 1 ? any_size() : exponent().a / log(x)};
  }
}

static Arguments with_base(void) {
  double base = below(2) ? 2 + below(99) : positive().a;
  return (Arguments){below(2) ? pow(base, below(9)) : positive().a, base};
}

// Neither library has this one.
static double log_base(double x, double base) { return log(x) / log(base); }

static int mpfr_log_base(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr base, mpfr_rnd_t rounding) {
  MPFR_DECL_INIT(over, 120);
  MPFR_DECL_INIT(under, 120);
  mpfr_log(over, x, rounding);
  mpfr_log(under, base, rounding);
  mpfr_div(result, over, under, rounding);
  return !mpfr_integer_p(result);
}

#define UNARY(name, bound, sample)                                                                 \
  { #name, bound, sample, ks_maths_##name, name, mpfr_##name, 0, 0, 0 }
#define BINARY(name, bound, sample)                                                                \
  { #name, bound, sample, 0, 0, 0, ks_maths_##name, name, mpfr_##name }
static const Function FUNCTIONS[] = {
    UNARY(sin, 3.5, angle),    UNARY(cos, 3.5, angle),  UNARY(tan, 3.5, angle),
    UNARY(asin, 3.5, sine),    UNARY(acos, 3.5, sine),  BINARY(atan2, 3.5, direction),
    UNARY(exp, 1, exponent),   UNARY(log, 1, positive), UNARY(log2, 1, positive),
    UNARY(log10, 1, positive), BINARY(pow, 1, power),   BINARY(log_base, 1, with_base),
};

static double ours(const Function *f, Arguments x) {
  return f->ours ? f->ours(x.a) : f->ours2(x.a, x.b);
}

static bool same(double a, double b) { return isnan(b) ? isnan(a) : to_bits(a) == to_bits(b); }

// In units in the last place of the true result.
static double error_of(const Function *f, Arguments x) {
  MPFR_DECL_INIT(a, 53);
  MPFR_DECL_INIT(b, 53);
  MPFR_DECL_INIT(truth, 80);
  mpfr_set_d(a, x.a, MPFR_RNDN);
  mpfr_set_d(b, x.b, MPFR_RNDN);
  int inexact = f->truth ? f->truth(truth, a, MPFR_RNDN) : f->truth2(truth, a, b, MPFR_RNDN);
  double result = ours(f, x), rounded = mpfr_get_d(truth, MPFR_RNDN);
  bool exact = !inexact && mpfr_cmp_d(truth, rounded) == 0;
  if (!isfinite(rounded) || !mpfr_regular_p(truth) || (exact && f->bound == 1))
    return same(result, rounded) ? 0 : INFINITY;
  if (isnan(result) || !signbit(result) != !signbit(rounded)) return INFINITY;

  long last_place = mpfr_get_exp(truth) - 53;
  mpfr_sub_d(truth, truth, result, MPFR_RNDN);
  mpfr_mul_2si(truth, truth, last_place < -1074 ? 1074 : -last_place, MPFR_RNDN);
  return fabs(mpfr_get_d(truth, MPFR_RNDN));
}

static bool is_special(double x) { return x == 0 || fabs(x) == 1 || !isfinite(x); }

// C fixes a result that is 0, 1, infinite or NaN, and all for 0 and infinity. atan2(1, 1) and the
// arcs of 1 are held to it too. Others of these edges are held to the bound.
static int check_edges(const Function *f) {
  static const double SIZES[] = {0,      0x1p-1074,  DBL_MIN, 0.5,    1,       1.5,      2,  3,
                                 0x1p24, 0x1p52 + 1, 0x1p53,  0x1p64, DBL_MAX, INFINITY, NAN};
  int failures = 0;
  for (int i = 0; i < 2 * COUNT(SIZES); i++) {
    for (int j = 0; j < (f->ours ? 1 : 2 * COUNT(SIZES)); j++) {
      Arguments x = {copysign(SIZES[i / 2], i % 2 - 0.5), copysign(SIZES[j / 2], j % 2 - 0.5)};
      double theirs = f->ours ? f->theirs(x.a) : f->theirs2(x.a, x.b);
      bool fixed = f->ours ? x.a == 0 || !isfinite(x.a) || (f->sample == sine && fabs(x.a) == 1)
                           : is_special(x.a) && is_special(x.b);
      if (fixed || is_special(theirs) ? same(ours(f, x), theirs) : error_of(f, x) < f->bound)
        continue;
      printf("%s(%a, %a) is %a, and C has %a\n", f->name, x.a, x.b, ours(f, x), theirs);
      failures++;
    }
  }
  return failures;
}

int main(int count, char **arguments) {
  if (count != 3) {
    fputs("usage: check-maths SEED SAMPLES\n", stderr);
    return 2;
  }
  seed = strtoull(arguments[1], NULL, 10);
  long samples = strtol(arguments[2], NULL, 10);
  int failures = 0;
  for (const Function *f = FUNCTIONS; f < FUNCTIONS + COUNT(FUNCTIONS); f++) {
    double worst = 0;
    Arguments where = {0, 0};
    for (long k = 0; k < samples; k++) {
      Arguments x = f->sample();
      double error = error_of(f, x);
      if (error > worst) worst = error, where = x;
    }
    printf("%-8s %s %.3f of %g, at %a", f->name, worst < f->bound ? "errs by" : "FAILS with", worst,
           f->bound, where.a);
    printf(f->ours ? "\n" : ", %a\n", where.b);
    failures += (worst >= f->bound) + check_edges(f);
  }
  return failures > 0;
}
