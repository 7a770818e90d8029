// The instructions that call a library: they cost enough to look at their lanes first.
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
