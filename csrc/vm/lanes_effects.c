// The instructions that reach outside an iteration's own record. Where the order of lanes is the
// plain loop's order they apply at once, and otherwise they go to the log of effects.c.
#include "vm/block.h"
#include "vm/effects.h"

INLINE bool all_equal(const ks_vm_register *values) {
  if (values->u[0] != values->u[KS_VM_LANES - 1]) return false;
  wu first = wide_u(values->u[0]), strays = {0};
  EACH_VECTOR(k) strays |= ((const wu *)values)[k] ^ first;
  return wide_all(strays == 0);
}

// False, with nothing done, unless every amount is an f32. A sum of two of those rounds to an f32
// as it would by way of a double.
INLINE bool total_singles(unsigned char *to, const ks_vm_register *amounts, uint64_t live) {
  float singles[KS_VM_LANES], sum;
  wi exact = ~(wi){0};
  EACH_VECTOR(k) {
    wd amount = ((const wd *)amounts)[k];
    half_f single = wide_narrow(amount);
    exact &= wide_widen(single) == amount;
    memcpy(singles + (ptrdiff_t)k * WIDTH, &single, sizeof single);
  }
  if (!wide_all(exact)) return false;
  __asm__("" : "+m"(singles)); // loading a lane costs less than extracting it
  memcpy(&sum, to, sizeof sum);
  if (live == KS_VM_ALL)
    UNROLLED for (int lane = 0; lane < KS_VM_LANES; lane++) sum += singles[lane];
  else
    KS_VM_EACH_LANE(lane, live) sum += singles[lane];
  ks_store_number(to, KS_F32, sum);
  return true;
}

// Many additions to one element, with the sum kept in a register. False if these are not that.
INLINE bool total(unsigned char *to, ks_type type, ks_vm_op op, const ks_vm_register *amounts,
                  uint64_t live) {
  if (op == KS_OP_IADDTO && !ks_type_is_float(type)) {
    wu sums = {0};
    EACH_VECTOR(k) sums += wide_pick(wide_part(live, k), ((const wu *)amounts)[k], (wu){0});
    uint64_t sum = 0;
    for (int lane = 0; lane < WIDTH; lane++) sum += sums[lane];
    ks_vm_combine(to, type, op, sum);
    return true;
  }
  if (op != KS_OP_FADDTO || !ks_type_is_float(type)) return false;
  if (type == KS_F32 && total_singles(to, amounts, live)) return true;
  double sum = ks_load_number(to, type);
  if (type == KS_F32)
    KS_VM_EACH_LANE(lane, live) sum = (float)(sum + amounts->f[lane]);
  else if (live == KS_VM_ALL)
    UNROLLED for (int lane = 0; lane < KS_VM_LANES; lane++) sum += amounts->f[lane];
  else
    KS_VM_EACH_LANE(lane, live) sum += amounts->f[lane];
  ks_store_number(to, type, sum);
  return true;
}

// Many mins or maxes of one float element. Only the lanes that beat it now can change it, and they
// are soon few. False if these are not that.
INLINE bool extreme(unsigned char *to, ks_type type, ks_vm_op op, const ks_vm_register *values,
                    uint64_t live) {
  if ((op != KS_OP_FMINTO && op != KS_OP_FMAXTO) || !ks_type_is_float(type)) return false;
  wd old = wide_d(ks_load_number(to, type));
  wi tests[VECTORS];
  const wd *each = (const wd *)values;
  EACH_VECTOR(k) tests[k] = (wi)(op == KS_OP_FMINTO ? each[k] < old : old < each[k]);
  KS_VM_EACH_LANE(lane, live & wide_bits(tests)) ks_vm_combine(to, type, op, values->u[lane]);
  ks_store_number(to, type, ks_load_number(to, type)); // a NaN becomes the one NaN
  return true;
}

INLINE void combine_lanes(ks_span span, const ks_vm_register *indices, const ks_vm_register *values,
                          uint64_t live, ks_vm_op op, ks_type type) {
  KS_VM_EACH_LANE(lane, live)
  ks_vm_combine(ks_span_at(&span, indices->i[lane]), type, op, values->u[lane]);
}

OUTLINE void affect_apart(ks_vm_worker *worker, const ks_vm_instruction *at, uint64_t live) {
  ks_span span = worker->job->ports[at->operand[0]].span;
  const ks_vm_register *indices = &worker->registers[at->operand[1]];
  const ks_vm_register *values = &worker->registers[at->operand[2]];
  wi tests[VECTORS], count = (wi)wide_u((uint64_t)span.count ^ WIDE_SIGN);
  EACH_VECTOR(k) tests[k] = (wi)(((const wu *)indices)[k] ^ WIDE_SIGN) < count;
  uint64_t outside = live & ~wide_bits(tests);
  if (outside) {
    uint64_t lane = __builtin_ctzll(outside);
    ks_vm_fault(worker, KS_VM_OUT_OF_BOUNDS, at, lane, indices->i[lane]);
    live &= worker->alive;
  }
#define COMBINE(op, type) combine_lanes(span, indices, values, live, op, type)
  if (ks_vm_is_in_order(worker))
    KS_VM_SPECIALISE((ks_vm_op)at->op, span.type, COMBINE);
  else
    ks_vm_log_lanes(worker, at, live, values->u, indices->i);
}

void KS_LANES(ks_vm_affect)(ks_vm_worker *worker, const ks_vm_instruction *at) {
  uint64_t live = worker->masks[at->operand[3]] & worker->alive;
  if (!live) return;
  const ks_vm_port *port = &worker->job->ports[at->operand[0]];
  const ks_span *span = &port->span;
  const ks_vm_register *indices = &worker->registers[at->operand[1]];
  bool one_element = ks_vm_is_in_order(worker) && indices->u[0] < (uint64_t)span->count &&
                     (ks_vm_is_fixed(port) || all_equal(indices));
  unsigned char *to = one_element ? ks_span_at(span, indices->i[0]) : NULL;
  const ks_vm_register *values = &worker->registers[at->operand[2]];
  if (!to || !(total(to, span->type, (ks_vm_op)at->op, values, live) ||
               extreme(to, span->type, (ks_vm_op)at->op, values, live)))
    affect_apart(worker, at, live);
}

void KS_LANES(ks_vm_append)(ks_vm_worker *worker, const ks_vm_instruction *at) {
  uint64_t live = worker->masks[at->operand[2]] & worker->alive;
  const uint64_t *values = worker->registers[at->operand[1]].u;
  if (!live) return;
  if (!ks_vm_is_in_order(worker)) {
    ks_vm_log_lanes(worker, at, live, values, NULL);
    return;
  }
  ks_span list = worker->job->ports[at->operand[0]].span;
  int64_t *length = ks_vm_list_length(worker->job, at), count = *length;
  KS_VM_EACH_LANE(lane, live) {
    if (count >= list.count) {
      ks_vm_fault(worker, KS_VM_LIST_FULL, at, lane, list.count);
      break;
    }
    ks_vm_combine(ks_span_at(&list, count++), list.type, KS_OP_APPEND, values[lane]);
  }
  *length = count;
}
