// The instructions that divide or call a library: they cost enough to look at their lanes first.
#include "base/maths.h"
#include "vm/block.h"

// SLEEF 3.5 has no avx2 form of the `cinz` family. base/maths.h says which forms give equal bits.
#if defined(KS_LANES_AVX2)
#define WIDE_UNARY(name, accuracy, x) Sleef_cinz_##name##d4_##accuracy##avx(x)
#define WIDE_BINARY(name, accuracy, x, y) Sleef_cinz_##name##d4_##accuracy##avx(x, y)
#elif defined(__SSE2__)
#define WIDE_UNARY(name, accuracy, x) Sleef_cinz_##name##d2_##accuracy##sse2(x)
#define WIDE_BINARY(name, accuracy, x, y) Sleef_cinz_##name##d2_##accuracy##sse2(x, y)
#else
#define WIDE_UNARY(name, accuracy, x) ((wd){ks_maths_##name(x[0]), ks_maths_##name(x[1])})
#define WIDE_BINARY(name, accuracy, x, y)                                                          \
  ((wd){ks_maths_##name(x[0], y[0]), ks_maths_##name(x[1], y[1])})
#endif

// With fewer live lanes than this, packing them together costs less than the vectors that it saves.
#define WORTH_PACKING 48

static void call_sleef(ks_vm_op op, wd *to, const wd *a, const wd *b, int vectors) {
#define UNARY_CASE(NAME, name, accuracy)                                                           \
  case KS_OP_##NAME:                                                                               \
    for (int k = 0; k < vectors; k++) to[k] = WIDE_UNARY(name, accuracy, a[k]);                    \
    break;
#define BINARY_CASE(NAME, name, accuracy)                                                          \
  case KS_OP_##NAME:                                                                               \
    for (int k = 0; k < vectors; k++) to[k] = WIDE_BINARY(name, accuracy, a[k], b[k]);             \
    break;
  switch (op) {
    KS_UNARY_MATHS(UNARY_CASE)
    KS_BINARY_MATHS(BINARY_CASE)
  default: break;
  }
}

static void transcend(ks_vm_op op, ks_vm_register *to, const ks_vm_register *a,
                      const ks_vm_register *b, uint64_t live) {
  if (__builtin_popcountll(live) >= WORTH_PACKING) {
    call_sleef(op, (wd *)to, (const wd *)a, (const wd *)b, VECTORS);
    return;
  }
  ks_vm_register x, y;
  ((wd *)&x)[0] = ((wd *)&y)[0] = wide_d(1);
  int count = 0;
  KS_VM_EACH_LANE(lane, live) {
    x.f[count] = a->f[lane];
    y.f[count++] = b->f[lane];
  }
  for (; count % WIDTH; count++) x.f[count] = y.f[count] = 1;
  call_sleef(op, (wd *)&x, (const wd *)&x, (const wd *)&y, count / WIDTH);
  count = 0;
  KS_VM_EACH_LANE(lane, live) to->f[lane] = x.f[count++];
}

// Lua's `%` is fmod, moved to the divisor's side of zero.
static double remainder_of(double a, double b, bool floored) {
  double rest = fmod(a, b);
  return floored && (rest > 0 ? b < 0 : rest < 0 && b > 0) ? rest + b : rest;
}

INLINE void float_remainders(ks_vm_register *to, const ks_vm_register *a, const ks_vm_register *b,
                             uint64_t live, bool floored) {
#ifdef KS_LANES_AVX2
  // Below 2^52 the rounded quotient is the true one or one more, and a fused multiply-subtract
  // gives the remainder exactly: this is fmod, for all but huge quotients and infinite divisors.
  ks_vm_register result;
  wi hard[VECTORS];
  EACH_VECTOR(k) {
    wd x = ((const wd *)a)[k], y = ((const wd *)b)[k], size = wide_abs(y);
    wd quotient = wide_trunc(wide_abs(x) / size);
    wd rest = _mm256_fnmadd_pd(quotient, size, wide_abs(x));
    rest += (wd)((wu)size & (wu)(rest < 0));
    wd signed_rest = (wd)((wu)rest | ((wu)x & WIDE_SIGN));
    wi moves = ((wi)x ^ (wi)y) & (rest != 0);
    ((wu *)&result)[k] =
        floored ? wide_pick(moves, (wu)(signed_rest + y), (wu)signed_rest) : (wu)signed_rest;
    hard[k] = ~((quotient < 0x1p52) & (size < INFINITY));
  }
  KS_VM_EACH_LANE(lane, live & wide_bits(hard))
  result.f[lane] = remainder_of(a->f[lane], b->f[lane], floored);
  EACH_VECTOR(k)((wu *)to)[k] = ((wu *)&result)[k];
#else
  KS_VM_EACH_LANE(lane, live) to->f[lane] = remainder_of(a->f[lane], b->f[lane], floored);
#endif
}

// Lua's `//` and `%`. C would trap on a divisor of 0, and on the least integer over -1.
static uint64_t divide(int64_t a, int64_t b, bool wants_rest) {
  if (b == 0 || b == -1) return wants_rest || b == 0 ? 0 : -(uint64_t)a;
  int64_t quotient = a / b, rest = a % b;
  bool moves = rest != 0 && (rest ^ b) < 0;
  return (uint64_t)(wants_rest ? rest + (moves ? b : 0) : quotient - moves);
}

// Within 2^51 the floor of a quotient of doubles is exact, and so is the product that follows it.
INLINE void divide_integers(wu *to, const wu *a, const wu *b, bool wants_rest) {
  for (int k = 0; k < VECTORS; k++) {
    wu beyond = ((a[k] + (UINT64_C(1) << 50)) | (b[k] + (UINT64_C(1) << 50))) >> 51;
    if (wide_all((beyond == 0) & (b[k] != 0))) {
      wd x = wide_small_to_float(a[k]), y = wide_small_to_float(b[k]);
      wd quotient = wide_floor(x / y);
      to[k] = wants_rest ? wide_small_to_int(x - quotient * y) : wide_small_to_int(quotient);
    } else {
#define LANE(n) divide((int64_t)a[k][n], (int64_t)b[k][n], wants_rest)
      to[k] = WIDE_OF(wu, LANE);
#undef LANE
    }
  }
}

static void call_libm(int which, ks_vm_register *to, const ks_vm_register *a,
                      const ks_vm_register *b, uint64_t live) {
#define LIBM_CASE(name, result)                                                                    \
  case KS_LIBM_##name: to->f[lane] = (result); break;
  KS_VM_EACH_LANE(lane, live) {
    double x = a->f[lane], y = b->f[lane];
    int exponent;
    switch (which) {
      KS_VM_LIBM(LIBM_CASE)
    default: break;
    }
  }
}

void KS_LANES(ks_vm_maths)(ks_vm_worker *worker, const ks_vm_instruction *at) {
  ks_vm_register *to = &worker->registers[at->operand[0]];
  const ks_vm_register *a = &worker->registers[at->operand[1]];
#define UNARY_LABEL(NAME, name, accuracy) case KS_OP_##NAME:
#define SECOND (&worker->registers[at->operand[2]])
#define LIVE(n) (worker->masks[at->operand[n]] & worker->alive)
  switch (at->op) {
    KS_UNARY_MATHS(UNARY_LABEL)
    transcend(at->op, to, a, a, LIVE(2));
    break;
  case KS_OP_IDIV: divide_integers((wu *)to, (const wu *)a, (const wu *)SECOND, false); break;
  case KS_OP_IMOD: divide_integers((wu *)to, (const wu *)a, (const wu *)SECOND, true); break;
  case KS_OP_FMOD: float_remainders(to, a, SECOND, LIVE(3), true); break;
  case KS_OP_FREM: float_remainders(to, a, SECOND, LIVE(3), false); break;
  case KS_OP_LIBM: call_libm(at->operand[3], to, a, SECOND, LIVE(4)); break;
  case KS_OP_FPOW:
    KS_VM_EACH_LANE(lane, LIVE(3)) {
      double x = a->f[lane], y = SECOND->f[lane];
      to->f[lane] = y == 2 ? x * x : pow(x, y);
    }
    break;
  default: transcend(at->op, to, a, SECOND, LIVE(3)); break;
  }
}
