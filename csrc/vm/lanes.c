// The interpreter: one instruction at a time, on all the lanes of a block. A result may share its
// register with an operand, so every instruction reads a lane before it writes it.
#include "base/maths.h"
#include "vm/block.h"

OUTLINE wu to_int_slowly(wd x) {
#define LANE(k) (uint64_t) ks_truncate(x[k])
  return WIDE_OF(wu, LANE);
#undef LANE
}

INLINE wu to_int(wd x) {
  wd whole = wide_trunc(x);
  return wide_all(wide_abs(x) < 0x1p51) ? wide_small_to_int(whole) : to_int_slowly(x);
}

INLINE wu to_index(wd x, bool exact) {
  wd whole = wide_trunc(x);
  wi good = wide_abs(x) < 0x1p51;
  if (exact) good &= whole == x;
  return wide_pick(good, wide_small_to_int(whole), wide_u(WIDE_SIGN));
}

INLINE wu to_key(wd x) {
  if (wide_all(wide_abs(x) < 0x1p51))
    return wide_pick(wide_trunc(x) == x, wide_small_to_int(wide_trunc(x)), (wu)x);
#define LANE(k) ks_maths_key(x[k])
  return WIDE_OF(wu, LANE);
#undef LANE
}

INLINE wu mix(wu h, wu key) {
  h += key + KS_MIX_STEP;
  h = (h ^ (h >> 30)) * KS_MIX_FIRST;
  h = (h ^ (h >> 27)) * KS_MIX_SECOND;
  return h ^ (h >> 31);
}

INLINE wu shift_with_sign(wu x, int count) {
  uint64_t sign = WIDE_SIGN >> count;
  return ((x >> count) ^ sign) - sign;
}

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

// Each takes the type of its operands, and an expression of the vectors a[k], b[k] and so on.
#define WITH(NAME, type, declarations, result)                                                     \
  OP(NAME) {                                                                                       \
    wu *to = VECTOR(wu, 0);                                                                        \
    const type *a = VECTOR(type, 1);                                                               \
    declarations;                                                                                  \
    EACH_VECTOR(k) to[k] = (wu)(result);                                                           \
    NEXT;                                                                                          \
  }
#define UNARY(NAME, type, result) WITH(NAME, type, (void)0, result)
#define BINARY(NAME, type, result) WITH(NAME, type, const type *b = VECTOR(type, 2), result)
#define TERNARY(NAME, result)                                                                      \
  WITH(NAME, wd, const wd *b = VECTOR(wd, 2); const wd *c = VECTOR(wd, 3), result)
#define SHIFTED(NAME, result) WITH(NAME, wu, int n = OPERAND(2), result)
#define TEST(NAME, type, declarations, result)                                                     \
  OP(NAME) {                                                                                       \
    const type *a = VECTOR(type, 1);                                                               \
    declarations;                                                                                  \
    wi tests[VECTORS];                                                                             \
    EACH_VECTOR(k) tests[k] = (result);                                                            \
    MASK(0) = wide_bits(tests);                                                                    \
    NEXT;                                                                                          \
  }
#define COMPARE(NAME, type, result) TEST(NAME, type, const type *b = VECTOR(type, 2), result)
#define WHERE(NAME, type, result)                                                                  \
  OP(NAME) {                                                                                       \
    wu *to = VECTOR(wu, 0);                                                                        \
    const type *a = VECTOR(type, 2), *b = VECTOR(type, 3);                                         \
    uint64_t mask = MASK(1);                                                                       \
    if (mask == 0)                                                                                 \
      copy(to, (const wu *)a);                                                                     \
    else                                                                                           \
      EACH_VECTOR(k) to[k] = wide_pick(wide_part(mask, k), (wu)(result), (wu)a[k]);                \
    NEXT;                                                                                          \
  }
// The divider takes several cycles a vector, so a few live lanes are quicker one by one.
#define DIVIDING(NAME, mask, wide, single)                                                         \
  OP(NAME) {                                                                                       \
    uint64_t live = MASK(mask) & worker->alive;                                                    \
    wd *to = VECTOR(wd, 0);                                                                        \
    const wd *a = VECTOR(wd, 1), *b = VECTOR(wd, (mask)-1);                                        \
    double *each = VECTOR(double, 0);                                                              \
    const double *x = VECTOR(double, 1), *y = VECTOR(double, (mask)-1);                            \
    (void)b, (void)y;                                                                              \
    if (__builtin_popcountll(live) <= VECTORS * 3 / 4)                                             \
      KS_VM_EACH_LANE(k, live) each[k] = (single);                                                 \
    else                                                                                           \
      EACH_VECTOR(k) to[k] = (wide);                                                               \
    NEXT;                                                                                          \
  }
#define LOGIC(NAME, result)                                                                        \
  OP(NAME) MASK(0) = (result);                                                                     \
  NEXT;
#define CALL(NAME, function)                                                                       \
  OP(NAME) function(worker, at);                                                                   \
  NEXT;
#define MATHS(NAME, name, accuracy) OP(NAME)
#define START(NAME, operands, cost, meaning) &&run_##NAME,

// clang-format off
void KS_LANES(ks_vm_execute)(ks_vm_worker *worker, uint32_t pc) {
  static const void *const starts[] = {KS_VM_OPS(START)};
  const ks_vm_program *program = &worker->job->program;
  const ks_vm_instruction *at;
  ks_vm_register *registers = worker->registers;
  uint64_t *masks = worker->masks;
  GO(program->code + pc);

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
  OP(FAULT) {
    uint64_t live = MASK(0) & worker->alive;
    if (live) ks_vm_fault(worker, KS_VM_FAULT, at, __builtin_ctzll(live), 0);
    NEXT;
  }

  LOGIC(ALL, KS_VM_ALL)
  LOGIC(NONE, 0)
  LOGIC(COPY, MASK(1))
  LOGIC(BOTH, MASK(1) & MASK(2))
  LOGIC(EITHER, MASK(1) | MASK(2))
  LOGIC(EXCEPT, MASK(1) & ~MASK(2))
  LOGIC(PICK, (MASK(1) & MASK(2)) | (~MASK(1) & MASK(3)))

  OP(CELL) {
    spread(VECTOR(wu, 0), program->cells[OPERAND(1)]);
    NEXT;
  }
  OP(ENTRY) {
    ks_vm_table table = program->tables[OPERAND(2)];
    uint64_t place = registers[OPERAND(1)].u[0] - (uint64_t)table.first;
    spread(VECTOR(wu, 0), program->cells[table.cell + (place < table.count ? place : 0)]);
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
    else EACH_VECTOR(k) to[k] = wide_pick(wide_part(mask, k), yes[k], no[k]);
    NEXT;
  }
  OP(NARROW) {
    wu *to = VECTOR(wu, 0);
    const wd *a = VECTOR(wd, 1);
    wi small[VECTORS];
    EACH_VECTOR(k) {
      small[k] = wide_abs(a[k]) < 0x1p31;
      to[k] = wide_small_to_int(a[k]);
    }
    uint64_t large = MASK(2) & worker->alive & ~wide_bits(small);
    worker->deferred |= large;
    worker->alive &= ~large;
    NEXT;
  }
  TEST(WITHIN, wu, ks_vm_table table = program->tables[OPERAND(2)],
       a[k] - (uint64_t)table.first < table.count)

  BINARY(FADD, wd, a[k] + b[k])
  BINARY(FSUB, wd, a[k] - b[k])
  BINARY(FMUL, wd, a[k] * b[k])
  DIVIDING(FDIV, 3, a[k] / b[k], x[k] / y[k])
  BINARY(FMIN, wd, wide_min(a[k], b[k]))
  BINARY(FMAX, wd, wide_max(a[k], b[k]))
  UNARY(FNEG, wd, -a[k])
  UNARY(FABS, wd, wide_abs(a[k]))
  DIVIDING(SQRT, 2, wide_sqrt(a[k]), sqrt(x[k]))
  UNARY(FLOOR, wd, wide_floor(a[k]))
  UNARY(CEIL, wd, wide_ceil(a[k]))
  UNARY(TRUNC, wd, wide_trunc(a[k]))
  COMPARE(FLT, wd, a[k] < b[k])
  COMPARE(FLE, wd, a[k] <= b[k])
  COMPARE(FEQ, wd, a[k] == b[k])
  TEST(FITS, wd, wd limit = wide_d(0x1p63), (a[k] >= -limit) & (a[k] < limit))
  TERNARY(MULADD, a[k] * b[k] + c[k])
  TERNARY(MULSUB, a[k] * b[k] - c[k])
  TERNARY(SUBPROD, c[k] - a[k] * b[k])
  TERNARY(MULMUL, a[k] * b[k] * c[k])
  TERNARY(ADDMUL, (a[k] + b[k]) * c[k])
  TERNARY(SUBMUL, (a[k] - b[k]) * c[k])
  TERNARY(ADDADD, a[k] + b[k] + c[k])
  WITH(DOT, wd, const wd *b = VECTOR(wd, 2); const wd *c = VECTOR(wd, 3);
       const wd *d = VECTOR(wd, 4), a[k] * b[k] + c[k] * d[k])
  BINARY(NORM, wd, a[k] * a[k] + b[k] * b[k])
  WHERE(ADDIF, wd, a[k] + b[k])
  WHERE(SUBIF, wd, a[k] - b[k])
  WHERE(IADDIF, wu, a[k] + b[k])

  BINARY(IADD, wu, a[k] + b[k])
  BINARY(ISUB, wu, a[k] - b[k])
  BINARY(IMUL, wu, a[k] * b[k])
  BINARY(IMUL32, wu, wide_mul32(a[k], b[k]))
  BINARY(IMIN, wi, wide_pick(b[k] < a[k], (wu)b[k], (wu)a[k]))
  BINARY(IMAX, wi, wide_pick(a[k] < b[k], (wu)b[k], (wu)a[k]))
  BINARY(AND, wu, a[k] & b[k])
  BINARY(OR, wu, a[k] | b[k])
  BINARY(XOR, wu, a[k] ^ b[k])
  BINARY(SHIFT, wu, wide_shift(a[k], b[k]))
  SHIFTED(SHL, a[k] << n)
  SHIFTED(SHR, a[k] >> n)
  SHIFTED(SAR, shift_with_sign(a[k], n))
  SHIFTED(XORSHR, a[k] ^ (a[k] >> n))
  COMPARE(ILT, wi, a[k] < b[k])
  COMPARE(IEQ, wi, a[k] == b[k])

  UNARY(TOFLOAT, wu, wide_to_float(a[k]))
  UNARY(TOINT, wd, to_int(a[k]))
  UNARY(TOOFFSET, wd, to_index(a[k], false))
  UNARY(TOINDEX, wd, to_index(a[k], true))
  UNARY(KEY, wd, to_key(a[k]))
  BINARY(MIX, wu, mix(a[k], b[k]))

  KS_UNARY_MATHS(MATHS)
  KS_BINARY_MATHS(MATHS)
  OP(FMOD) OP(FREM) OP(FPOW) OP(LIBM) OP(IDIV)
  CALL(IMOD, KS_LANES(ks_vm_maths))
  CALL(LOOKUP, KS_LANES(ks_vm_lookup))
  CALL(LOAD, KS_LANES(ks_vm_read))
  CALL(GATHER, KS_LANES(ks_vm_gather))
  CALL(STORE, KS_LANES(ks_vm_write))
  OP(STOREADD)
  CALL(STORESUB, KS_LANES(ks_vm_update))
  CALL(SCATTER, KS_LANES(ks_vm_scatter))
  OP(IADDTO) OP(FADDTO)
  CALL(APPEND, ks_vm_log_effect)
}
// clang-format on
