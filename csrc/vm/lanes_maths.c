// The instructions of the maths, ours and the C library's: they cost enough to look at their lanes
// first.
#include "base/maths.h"
#include "base/wide_maths.h"
#include "vm/block.h"

// With fewer live lanes than this, packing them together costs less than the vectors that it saves.
#define WORTH_PACKING 48

// A function is one long chain of dependent steps, and the CPU overlaps only a few such chains. So
// these take all the vectors through half of the steps at a time. With a rare lane they do nothing,
// and return false.

static bool sines(wd *to, const wd *x, uint64_t more, int vectors) {
  wu quarters[VECTORS];
  wd rests[VECTORS];
  wi usual = ~(wi){0};
  for (int k = 0; k < vectors; k++) {
    wide_angle angle = wide_reduce(x[k]);
    quarters[k] = angle.quarters + more, rests[k] = angle.rest;
    usual &= wide_is_modest(x[k]);
  }
  if (!wide_all(usual)) return false;
  for (int k = 0; k < vectors; k++)
    to[k] = wide_sin_of((wide_angle){.quarters = quarters[k], .rest = rests[k]});
  return true;
}

static bool directions(wd *to, const wd *y, const wd *x, int vectors) {
  wd starts[VECTORS], ratios[VECTORS];
  wi usual = ~(wi){0};
  for (int k = 0; k < vectors; k++) {
    wide_slope slope = wide_slope_of(y[k], x[k]);
    starts[k] = slope.start, ratios[k] = slope.ratio;
    usual &= slope.usual;
  }
  if (!wide_all(usual)) return false;
  for (int k = 0; k < vectors; k++)
    to[k] = wide_atan2_of((wide_slope){.start = starts[k], .ratio = ratios[k]}, y[k]);
  return true;
}

// This one also needs the same bases in every vector, whose logarithms it then takes once.
static bool logarithms(wd *to, const wd *x, const wd *base, int vectors) {
  wi usual = wide_is_usual_base(base[0]);
  for (int k = 0; k < vectors; k++) usual &= wide_is_normal(x[k]) & (wi)(base[k] == base[0]);
  if (!wide_all(usual)) return false;
  wide_pair per = wide_per_log(wide_fine_log_normal(base[0])), ln[VECTORS];
  for (int k = 0; k < vectors; k++) ln[k] = wide_fine_log_normal(x[k]);
  for (int k = 0; k < vectors; k++) to[k] = wide_change_base(ln[k], per);
  return true;
}

static bool compute_by_halves(ks_vm_op op, wd *to, const wd *a, const wd *b, int vectors) {
  switch (op) {
  case KS_OP_SIN: return sines(to, a, 0, vectors);
  case KS_OP_COS: return sines(to, a, 1, vectors);
  case KS_OP_ATAN2: return directions(to, a, b, vectors);
  case KS_OP_LOGBASE: return logarithms(to, a, b, vectors);
  default: return false;
  }
}

static void compute(ks_vm_op op, wd *to, const wd *a, const wd *b, int vectors) {
  if (compute_by_halves(op, to, a, b, vectors)) return;
#define UNARY_CASE(NAME, name)                                                                     \
  case KS_OP_##NAME:                                                                               \
    for (int k = 0; k < vectors; k++) to[k] = wide_##name(a[k]);                                   \
    break;
#define BINARY_CASE(NAME, name)                                                                    \
  case KS_OP_##NAME:                                                                               \
    for (int k = 0; k < vectors; k++) to[k] = wide_##name(a[k], b[k]);                             \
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
    compute(op, (wd *)to, (const wd *)a, (const wd *)b, VECTORS);
    return;
  }
  ks_vm_register x, y;
  ((wd *)&x)[0] = ((wd *)&y)[0] = wide_d(1);
  int count = 0;
  KS_VM_EACH_LANE(lane, live) {
    x.f[count] = a->f[lane];
    y.f[count++] = b->f[lane];
  }
  for (; count % WIDTH; count++) x.f[count] = x.f[0], y.f[count] = y.f[0];
  compute(op, (wd *)&x, (const wd *)&x, (const wd *)&y, count / WIDTH);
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
#define UNARY_LABEL(NAME, name) case KS_OP_##NAME:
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
