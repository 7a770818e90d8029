// The interpreter: one instruction at a time, on all the lanes of a block. A result may share its
// register with an operand, so every instruction reads a lane before it writes it.
#include "base/maths.h"
#include "vm/wide.h"

static __attribute__((noinline)) wu to_int_slowly(wd x) {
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
  return wide_pick(good, wide_small_to_int(whole), wide_u(SIGN));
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
  uint64_t sign = SIGN >> count;
  return ((x >> count) ^ sign) - sign;
}

INLINE void copy(wu *to, const wu *from) {
  if (to != from) EACH_VECTOR(k) to[k] = from[k];
}

#define OPERAND(n) (at->operand[n])
#define MASK(n) masks[OPERAND(n)]
#define VECTOR(type, n) ((type *)&registers[OPERAND(n)])

// Each takes the type of its operands, and an expression of the vectors a[k], b[k] and so on.
#define WITH(NAME, type, declarations, result)                                                     \
  case KS_OP_##NAME: {                                                                             \
    wu *to = VECTOR(wu, 0);                                                                        \
    const type *a = VECTOR(type, 1);                                                               \
    declarations;                                                                                  \
    EACH_VECTOR(k) to[k] = (wu)(result);                                                           \
    break;                                                                                         \
  }
#define UNARY(NAME, type, result) WITH(NAME, type, (void)0, result)
#define BINARY(NAME, type, result) WITH(NAME, type, const type *b = VECTOR(type, 2), result)
#define TERNARY(NAME, result)                                                                      \
  WITH(NAME, wd, const wd *b = VECTOR(wd, 2); const wd *c = VECTOR(wd, 3), result)
#define SHIFTED(NAME, result) WITH(NAME, wu, int n = OPERAND(2), result)
#define TEST(NAME, type, declarations, result)                                                     \
  case KS_OP_##NAME: {                                                                             \
    const type *a = VECTOR(type, 1);                                                               \
    declarations;                                                                                  \
    wi tests[VECTORS];                                                                             \
    EACH_VECTOR(k) tests[k] = (result);                                                            \
    MASK(0) = wide_bits(tests);                                                                    \
    break;                                                                                         \
  }
#define COMPARE(NAME, type, result) TEST(NAME, type, const type *b = VECTOR(type, 2), result)
#define WHERE(NAME, type, result)                                                                  \
  case KS_OP_##NAME: {                                                                             \
    wu *to = VECTOR(wu, 0);                                                                        \
    const type *a = VECTOR(type, 2), *b = VECTOR(type, 3);                                         \
    uint64_t mask = MASK(1);                                                                       \
    if (mask == 0)                                                                                 \
      copy(to, (const wu *)a);                                                                     \
    else                                                                                           \
      EACH_VECTOR(k) to[k] = wide_pick(wide_part(mask, k), (wu)(result), (wu)a[k]);                \
    break;                                                                                         \
  }
// The divider takes several cycles a vector, so a few live lanes are quicker one by one.
#define DIVIDING(NAME, second, wide, single)                                                       \
  case KS_OP_##NAME: {                                                                             \
    ks_vm_register *to = &registers[OPERAND(0)];                                                   \
    const ks_vm_register *x = &registers[OPERAND(1)], *y = &registers[OPERAND(second)];            \
    const wd *a = (const wd *)x, *b = (const wd *)y;                                               \
    uint64_t live = MASK((second) + 1) & worker->alive;                                            \
    if (__builtin_popcountll(live) <= VECTORS * 3 / 4)                                             \
      KS_VM_EACH_LANE(lane, live) to->f[lane] = (single);                                          \
    else                                                                                           \
      EACH_VECTOR(k)((wd *)to)[k] = (wide);                                                        \
    break;                                                                                         \
  }
#define MATHS_CASE(NAME, name, accuracy) case KS_OP_##NAME:

void KS_LANES(ks_vm_execute)(ks_vm_worker *worker, uint32_t pc) {
  const ks_vm_program *program = &worker->job->program;
  ks_vm_register *registers = worker->registers;
  uint64_t *masks = worker->masks;
  uint32_t trips[KS_VM_MAX_DEPTH];
  for (const ks_vm_instruction *at = program->code + pc;; at++) {
    switch ((ks_vm_op)at->op) {
    case KS_OP_END: return;
    case KS_OP_SKIP:
      if (!(MASK(0) & worker->alive)) at = program->code + OPERAND(1) - 1;
      break;
    case KS_OP_LOOP: trips[OPERAND(0)] = 0; break;
    case KS_OP_AGAIN: {
      uint64_t live = MASK(0) & worker->alive;
      if (!live) break;
      // The verifier puts a LOOP, which sets the count, before every way here.
      if (++trips[OPERAND(2)] < program->size.trips) // NOLINT(clang-analyzer-core.uninitialized.*)
        at = program->code + OPERAND(1) - 1;
      else
        ks_vm_fault(worker, KS_VM_TOO_MANY_TRIPS, at, __builtin_ctzll(live), 0);
      break;
    }
    case KS_OP_FAULT: {
      uint64_t live = MASK(0) & worker->alive;
      if (live) ks_vm_fault(worker, KS_VM_FAULT, at, __builtin_ctzll(live), 0);
      break;
    }

    case KS_OP_ALL: MASK(0) = KS_VM_ALL; break;
    case KS_OP_NONE: MASK(0) = 0; break;
    case KS_OP_COPY: MASK(0) = MASK(1); break;
    case KS_OP_BOTH: MASK(0) = MASK(1) & MASK(2); break;
    case KS_OP_EITHER: MASK(0) = MASK(1) | MASK(2); break;
    case KS_OP_EXCEPT: MASK(0) = MASK(1) & ~MASK(2); break;
    case KS_OP_PICK: MASK(0) = (MASK(1) & MASK(2)) | (~MASK(1) & MASK(3)); break;

    case KS_OP_CELL: {
      wu *to = VECTOR(wu, 0), value = wide_u(program->cells[OPERAND(1)]);
      EACH_VECTOR(k) to[k] = value;
      break;
    }
    case KS_OP_INDEX: {
      wu *to = VECTOR(wu, 0), index = WIDE_STEPS + (uint64_t)worker->base;
      EACH_VECTOR(k) to[k] = index + (uint64_t)k * WIDTH;
      break;
    }
    case KS_OP_MOVE: copy(VECTOR(wu, 0), VECTOR(wu, 1)); break;
    case KS_OP_SELECT: {
      wu *to = VECTOR(wu, 0);
      const wu *yes = VECTOR(wu, 2), *no = VECTOR(wu, 3);
      uint64_t mask = MASK(1);
      if (mask == 0 || mask == KS_VM_ALL)
        copy(to, mask ? yes : no);
      else
        EACH_VECTOR(k) to[k] = wide_pick(wide_part(mask, k), yes[k], no[k]);
      break;
    }
    case KS_OP_ENTRY: {
      ks_vm_table table = program->tables[OPERAND(2)];
      uint64_t place = registers[OPERAND(1)].u[0] - (uint64_t)table.first;
      wu *to = VECTOR(wu, 0);
      wu value = wide_u(program->cells[table.cell + (place < table.count ? place : 0)]);
      EACH_VECTOR(k) to[k] = value;
      break;
    }
    case KS_OP_NARROW: {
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
      break;
    }

      // clang-format off
    TEST(WITHIN, wu, ks_vm_table table = program->tables[OPERAND(2)],
         a[k] - (uint64_t)table.first < table.count)

    BINARY(FADD, wd, a[k] + b[k])
    BINARY(FSUB, wd, a[k] - b[k])
    BINARY(FMUL, wd, a[k] * b[k])
    DIVIDING(FDIV, 2, a[k] / b[k], x->f[lane] / y->f[lane])
    BINARY(FMIN, wd, wide_min(a[k], b[k]))
    BINARY(FMAX, wd, wide_max(a[k], b[k]))
    UNARY(FNEG, wd, -a[k])
    UNARY(FABS, wd, wide_abs(a[k]))
    DIVIDING(SQRT, 1, ((void)a, wide_sqrt(b[k])), sqrt(y->f[lane]))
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

    KS_UNARY_MATHS(MATHS_CASE)
    KS_BINARY_MATHS(MATHS_CASE)
    // clang-format on
    case KS_OP_FMOD:
    case KS_OP_FREM:
    case KS_OP_FPOW:
    case KS_OP_IDIV:
    case KS_OP_IMOD: KS_LANES(ks_vm_maths)(worker, at); break;

    case KS_OP_LOOKUP: KS_LANES(ks_vm_lookup)(worker, at); break;
    case KS_OP_LOAD: KS_LANES(ks_vm_read)(worker, at); break;
    case KS_OP_GATHER: KS_LANES(ks_vm_gather)(worker, at); break;
    case KS_OP_STORE: KS_LANES(ks_vm_write)(worker, at); break;
    case KS_OP_SCATTER: KS_LANES(ks_vm_scatter)(worker, at); break;
    case KS_OP_IADDTO:
    case KS_OP_FADDTO:
    case KS_OP_APPEND: ks_vm_log_effect(worker, at); break;
    case KS_OP_COUNT: __builtin_unreachable();
    }
  }
}
