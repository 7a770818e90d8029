// kernel.add and kernel.append. Lanes reach an instruction together, but the plain loop finishes
// one index before it starts the next, so effects are logged and then applied in that order.
#include <stdlib.h>

#include "vm/worker.h"

static bool make_room(ks_vm_worker *worker, size_t more) {
  ks_vm_log *log = &worker->log;
  if (log->room - log->count >= more) return true;
  size_t room = 2 * (log->count + more);
  ks_vm_effect *effects = realloc(log->effects, room * sizeof *effects);
  if (!effects) {
    worker->outcome = (ks_vm_outcome){.status = KS_VM_NO_MEMORY};
    worker->alive = worker->deferred = 0;
    return false;
  }
  log->effects = effects;
  log->room = room;
  return true;
}

void ks_vm_log_effect(ks_vm_worker *worker, const ks_vm_instruction *at) {
  bool appends = at->op == KS_OP_APPEND;
  uint64_t live = worker->masks[at->operand[appends ? 2 : 3]] & worker->alive;
  ks_vm_log *log = &worker->log;
  if (!live || !make_room(worker, KS_VM_LANES)) return;
  if (log->count - log->block >= KS_VM_MAX_EFFECTS) {
    ks_vm_fault(worker, KS_VM_TOO_MANY_EFFECTS, at, __builtin_ctzll(live), 0);
    return;
  }

  uint16_t pc = (uint16_t)(at - worker->job->program.code);
  const uint64_t *values = worker->registers[at->operand[appends ? 1 : 2]].u;
  const int64_t *indices = worker->registers[at->operand[1]].i;
  uint64_t count = (uint64_t)worker->job->ports[at->operand[0]].span.count;
  ks_vm_effect *next = log->effects + log->count;
  KS_VM_EACH_LANE(lane, live) {
    int64_t where = appends ? worker->base + (int64_t)lane : indices[lane];
    if (!appends && (uint64_t)where >= count) {
      ks_vm_fault(worker, KS_VM_OUT_OF_BOUNDS, at, lane, where);
      break;
    }
    *next++ = (ks_vm_effect){values[lane], (int32_t)where, pc, (uint16_t)lane};
  }
  log->count = (size_t)(next - log->effects);
  log->batches++;
}

// A counting sort by lane, which keeps each lane's effects in program order.
void ks_vm_order_effects(ks_vm_worker *worker) {
  ks_vm_log *log = &worker->log;
  size_t count = log->count - log->block;
  if (count < 2 || !make_room(worker, count)) return;
  ks_vm_effect *effects = log->effects + log->block, *aside = effects + count;
  uint32_t place[KS_VM_LANES] = {0};
  uint64_t lanes = 0;
  for (size_t k = 0; k < count; k++) {
    aside[k] = effects[k];
    place[effects[k].lane]++;
    lanes |= UINT64_C(1) << effects[k].lane;
  }
  uint32_t sum = 0;
  KS_VM_EACH_LANE(lane, lanes) {
    uint32_t own = place[lane];
    place[lane] = sum;
    sum += own;
  }
  for (size_t k = 0; k < count; k++) effects[place[aside[k].lane]++] = aside[k];
}

// As `v[k] = v[k] + amount` in Lua: two integers wrap, and anything else adds as doubles.
static inline void add(unsigned char *to, ks_type type, bool whole, uint64_t bits) {
  if (whole && !ks_type_is_float(type)) {
    ks_store_bits(to, ks_type_size(type), (uint64_t)ks_load_integer(to, type) + bits);
    return;
  }
  double amount = (double)(int64_t)bits;
  if (!whole) memcpy(&amount, &bits, sizeof amount);
  if (type == KS_F32)
    ks_store_number(to, KS_F32, ks_load_number(to, KS_F32) + amount);
  else
    ks_store_number(to, type, ks_load_number(to, type) + amount);
}

// The value is a double for a list of floats, and an integer for any other.
static inline void append(const ks_span *list, int64_t *length, uint64_t bits) {
  unsigned char *to = ks_span_at(list, (*length)++);
  double value;
  memcpy(&value, &bits, sizeof value);
  if (ks_type_is_float(list->type))
    ks_store_number(to, list->type, value);
  else
    ks_store_bits(to, ks_type_size(list->type), bits);
}

void ks_vm_apply_effects(const ks_vm_job *job, const ks_vm_log *log, size_t from, size_t to,
                         ks_vm_outcome *outcome) {
  const ks_vm_effect *effects = log->effects;
  for (size_t k = from; k < to;) {
    uint16_t pc = effects[k].pc;
    const ks_vm_instruction *at = &job->program.code[pc];
    ks_span span = job->ports[at->operand[0]].span;
    if (at->op != KS_OP_APPEND) {
      bool whole = at->op == KS_OP_IADDTO;
      for (; k < to && effects[k].pc == pc; k++)
        add(ks_span_at(&span, effects[k].where), span.type, whole, effects[k].value);
      continue;
    }
    int64_t *length = job->memories[job->program.accesses[at->operand[0]].memory].length;
    if (*length >= span.count) {
      // A lane logs nothing after its own fault, so at the same index the list filled first.
      if (outcome->status == KS_VM_DONE || effects[k].where <= outcome->index)
        *outcome = (ks_vm_outcome){KS_VM_LIST_FULL, pc, span.count, effects[k].where};
      return;
    }
    append(&span, length, effects[k++].value);
  }
}
