// The interpreter: one instruction at a time, on all the lanes of a block. A result may share its
// register with an operand, so every instruction reads a lane before it writes it.
#include "base/maths.h"
#include "vm/block.h"
#include "vm/meanings.h"

INLINE void spread(wu *to, uint64_t value) { EACH_VECTOR(k) to[k] = wide_u(value); }

INLINE void copy(wu *to, const wu *from) {
  if (to != from) EACH_VECTOR(k) to[k] = from[k];
}

#define OPERAND(n) (at->operand[n])
#define MASK(n) masks[OPERAND(n)]
#define VECTOR(type, n) ((type *)&registers[OPERAND(n)])

// Each instruction ends in a jump of its own. One shared jump, as a switch has, is mispredicted all
// through a long program.
#define OP(NAME) run_##NAME:
#define GO(to) goto *starts[(at = (to))->op]
#define NEXT GO(at + 1)

// Each names the operands, and calls the meaning with its arguments: a[k], b[k] and so on.
#define WITH(NAME, declarations, ...)                                                              \
  OP(NAME) {                                                                                       \
    wu *to = VECTOR(wu, 0);                                                                        \
    const wu *a = VECTOR(wu, 1);                                                                   \
    declarations;                                                                                  \
    EACH_VECTOR(k) to[k] = wide_##NAME(__VA_ARGS__);                                               \
    NEXT;                                                                                          \
  }
#define ALSO(name, n) const wu *name = VECTOR(wu, n)
#define UNARY(NAME) WITH(NAME, (void)0, a[k])
#define BINARY(NAME) WITH(NAME, ALSO(b, 2), a[k], b[k])
#define TERNARY(NAME) WITH(NAME, ALSO(b, 2); ALSO(c, 3), a[k], b[k], c[k])
#define SHIFTED(NAME) WITH(NAME, int n = OPERAND(2), a[k], n)
#define TEST(NAME, declarations, ...)                                                              \
  OP(NAME) {                                                                                       \
    const wu *a = VECTOR(wu, 1);                                                                   \
    declarations;                                                                                  \
    wi tests[VECTORS];                                                                             \
    EACH_VECTOR(k) tests[k] = wide_##NAME(__VA_ARGS__);                                            \
    MASK(0) = wide_bits(tests);                                                                    \
    NEXT;                                                                                          \
  }
#define COMPARE(NAME) TEST(NAME, ALSO(b, 2), a[k], b[k])
#define WHERE(NAME)                                                                                \
  OP(NAME) {                                                                                       \
    wu *to = VECTOR(wu, 0);                                                                        \
    const wu *a = VECTOR(wu, 2), *b = VECTOR(wu, 3);                                               \
    uint64_t mask = MASK(1);                                                                       \
    if (mask == 0)                                                                                 \
      copy(to, a);                                                                                 \
    else                                                                                           \
      EACH_VECTOR(k) to[k] = wide_##NAME(wide_part(mask, k), a[k], b[k]);                          \
    NEXT;                                                                                          \
  }
// The divider takes several cycles a vector, so a few live lanes are quicker one by one.
#define DIVIDING(NAME, mask, single, ...)                                                          \
  OP(NAME) {                                                                                       \
    uint64_t live = MASK(mask) & worker->alive;                                                    \
    wu *to = VECTOR(wu, 0);                                                                        \
    const wu *a = VECTOR(wu, 1), *b = VECTOR(wu, (mask)-1);                                        \
    double *each = VECTOR(double, 0);                                                              \
    const double *x = VECTOR(double, 1), *y = VECTOR(double, (mask)-1);                            \
    (void)b, (void)y;                                                                              \
    if (__builtin_popcountll(live) <= VECTORS * 3 / 4)                                             \
      KS_VM_EACH_LANE(k, live) each[k] = (single);                                                 \
    else                                                                                           \
      EACH_VECTOR(k) to[k] = wide_##NAME(__VA_ARGS__, ~(wi){0});                                   \
    NEXT;                                                                                          \
  }
#define LOGIC(NAME, result)                                                                        \
  OP(NAME) MASK(0) = (result);                                                                     \
  NEXT;
#define CALL(NAME, function)                                                                       \
  OP(NAME) function(worker, at);                                                                   \
  NEXT;
#define MATHS(NAME, name) OP(NAME)
#define START(NAME, operands, cost, meaning) &&run_##NAME,
#define DETOUR(NAME, operands, cost, meaning) &&segments,

// clang-format off
void KS_LANES(ks_vm_execute)(ks_vm_worker *worker, uint32_t pc) {
  static const void *const own[] = {KS_VM_OPS(START)}, *const baked[] = {KS_VM_OPS(DETOUR)};
  const void *const *starts = worker->segment ? baked : own;
  const ks_vm_program *program = &worker->job->program;
  const ks_vm_instruction *at;
  ks_vm_register *registers = worker->registers;
  uint64_t *masks = worker->masks;
  GO(program->code + pc);

segments:
  at = program->code + ks_vm_run_segments(worker, (uint32_t)(at - program->code));
  goto *own[at->op];

  OP(END) return;
  OP(SKIP) {
    if (MASK(0) & worker->alive) NEXT;
    GO(program->code + OPERAND(1));
  }
  OP(LOOP) {
    worker->trips[OPERAND(0)] = 0;
    NEXT;
  }
  OP(AGAIN) {
    uint64_t live = MASK(0) & worker->alive;
    if (live && ++worker->trips[OPERAND(2)] < program->size.trips) GO(program->code + OPERAND(1));
    if (live) ks_vm_fault(worker, KS_VM_TOO_MANY_TRIPS, at, __builtin_ctzll(live), 0);
    NEXT;
  }
  OP(ONWARD) {
    if (MASK(0) & worker->alive) GO(program->code + OPERAND(1));
    NEXT;
  }
  OP(FAULT) {
    uint64_t live = MASK(0) & worker->alive;
    if (live) ks_vm_fault(worker, KS_VM_FAULT, at, __builtin_ctzll(live), 0);
    NEXT;
  }

  LOGIC(ALL, KS_VM_ALL)
  LOGIC(NONE, 0)
  LOGIC(COPY, MASK(1))
  LOGIC(BOTH, MEANING_BOTH(MASK(1), MASK(2)))
  LOGIC(EITHER, MEANING_EITHER(MASK(1), MASK(2)))
  LOGIC(EXCEPT, MEANING_EXCEPT(MASK(1), MASK(2)))
  LOGIC(PICK, MEANING_PICK(MASK(1), MASK(2), MASK(3)))

  OP(CELL) {
    spread(VECTOR(wu, 0), program->cells[OPERAND(1)]);
    NEXT;
  }
  OP(ENTRY) {
    ks_vm_table table = program->tables[OPERAND(2)];
    wide_table cells = wide_open_table(program->cells + table.cell, table.first, table.count);
    spread(VECTOR(wu, 0), wide_ENTRY(*VECTOR(wu, 1), cells)[0]);
    NEXT;
  }
  OP(INDEX) {
    wu *to = VECTOR(wu, 0), index = WIDE_STEPS + (uint64_t)worker->base;
    EACH_VECTOR(k) to[k] = index + (uint64_t)k * WIDTH;
    NEXT;
  }
  OP(MOVE) {
    copy(VECTOR(wu, 0), VECTOR(wu, 1));
    NEXT;
  }
  OP(SELECT) {
    wu *to = VECTOR(wu, 0);
    const wu *yes = VECTOR(wu, 2), *no = VECTOR(wu, 3);
    uint64_t mask = MASK(1);
    if (mask == 0 || mask == KS_VM_ALL) copy(to, mask ? yes : no);
    else EACH_VECTOR(k) to[k] = wide_SELECT(wide_part(mask, k), yes[k], no[k]);
    NEXT;
  }
  OP(NARROW) {
    wu *to = VECTOR(wu, 0);
    const wu *a = VECTOR(wu, 1);
    wi small[VECTORS];
    EACH_VECTOR(k) {
      small[k] = wide_is_narrow(a[k]);
      to[k] = wide_NARROW(a[k]);
    }
    uint64_t large = MASK(2) & worker->alive & ~wide_bits(small);
    worker->deferred |= large;
    worker->alive &= ~large;
    NEXT;
  }
  TEST(WITHIN, ks_vm_table table = program->tables[OPERAND(2)],
       a[k], (uint64_t)table.first, table.count)

  BINARY(FADD)
  BINARY(FSUB)
  BINARY(FMUL)
  DIVIDING(FDIV, 3, x[k] / y[k], a[k], b[k])
  BINARY(FMIN)
  BINARY(FMAX)
  UNARY(FNEG)
  UNARY(FABS)
  DIVIDING(SQRT, 2, sqrt(x[k]), a[k])
  UNARY(FLOOR)
  UNARY(CEIL)
  UNARY(TRUNC)
  COMPARE(FLT)
  COMPARE(FLE)
  COMPARE(FEQ)
  TEST(FITS, (void)0, a[k])
  TERNARY(MULADD)
  TERNARY(MULSUB)
  TERNARY(SUBPROD)
  TERNARY(MULMUL)
  TERNARY(ADDMUL)
  TERNARY(SUBMUL)
  TERNARY(ADDADD)
  WITH(DOT, ALSO(b, 2); ALSO(c, 3); ALSO(d, 4), a[k], b[k], c[k], d[k])
  BINARY(NORM)
  WHERE(ADDIF)
  WHERE(SUBIF)
  WHERE(IADDIF)

  BINARY(IADD)
  BINARY(ISUB)
  BINARY(IMUL)
  BINARY(IMUL32)
  BINARY(IMIN)
  BINARY(IMAX)
  BINARY(AND)
  BINARY(OR)
  BINARY(XOR)
  BINARY(SHIFT)
  SHIFTED(SHL)
  SHIFTED(SHR)
  SHIFTED(SAR)
  SHIFTED(XORSHR)
  COMPARE(ILT)
  COMPARE(IEQ)

  UNARY(TOFLOAT)
  UNARY(TOINT)
  UNARY(TOOFFSET)
  UNARY(TOINDEX)
  UNARY(KEY)
  BINARY(MIX)

  KS_UNARY_MATHS(MATHS)
  KS_BINARY_MATHS(MATHS)
  OP(FPOW)
  CALL(LIBM, KS_LANES(ks_vm_maths))
  OP(FMOD) OP(FREM) OP(IDIV)
  CALL(IMOD, KS_LANES(ks_vm_divide))
  CALL(LOOKUP, KS_LANES(ks_vm_lookup))
  CALL(LOAD, KS_LANES(ks_vm_read))
  CALL(GATHER, KS_LANES(ks_vm_gather))
  CALL(STORE, KS_LANES(ks_vm_write))
  OP(STOREADD)
  CALL(STORESUB, KS_LANES(ks_vm_update))
  CALL(SCATTER, KS_LANES(ks_vm_scatter))
  OP(IADDTO) OP(FADDTO) OP(IMINTO) OP(FMINTO) OP(IMAXTO) OP(FMAXTO)
  CALL(SETTO, KS_LANES(ks_vm_affect))
  CALL(APPEND, KS_LANES(ks_vm_append))
  CALL(SAY, ks_vm_say)
  CALL(SEEK, ks_vm_seek)
  CALL(MEET, ks_vm_meet)
}
// clang-format on
