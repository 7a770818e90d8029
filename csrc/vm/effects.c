// The log of effects and of what is said. Lanes reach an instruction together, but the plain loop
// finishes one index before it starts the next, so these wait and are then applied in that order.
#include <stdlib.h>

#include "vm/effects.h"

// A block whose loops log more effects than this is run again on fewer lanes: see blocks.c.
#define BLOCK_EFFECTS (1 << 17)
// One lane is in order as it is, and so is soon told that a list is full.
#define LANE_EFFECTS 1024

static bool reserve(ks_vm_effect **effects, size_t *room, size_t needed) {
  if (needed <= *room) return true;
  ks_vm_effect *larger = realloc(*effects, (needed + needed / 2) * sizeof *larger);
  if (!larger) return false;
  *effects = larger;
  *room = needed + needed / 2;
  return true;
}

static bool make_room(ks_vm_worker *worker, size_t more) {
  if (reserve(&worker->log.effects, &worker->log.room, worker->log.count + more)) return true;
  worker->outcome = (ks_vm_outcome){.status = KS_VM_NO_MEMORY};
  worker->alive = worker->deferred = 0;
  return false;
}

// Keeps the log within its bounds. False if the block cannot go on.
static bool relieve(ks_vm_worker *worker) {
  ks_vm_log *log = &worker->log;
  size_t held = log->count - log->block;
  if (worker->alone && worker->width == 1) {
    if (held >= LANE_EFFECTS) ks_vm_settle_block(worker);
    if (worker->outcome.status != KS_VM_DONE) worker->alive = worker->deferred = 0;
  } else if (held - log->said >= BLOCK_EFFECTS && worker->job->program.effects_loop) {
    worker->overflowed = true;
    worker->alive = worker->deferred = 0;
  }
  return worker->alive != 0;
}

void ks_vm_log_lanes(ks_vm_worker *worker, const ks_vm_instruction *at, uint64_t live,
                     const uint64_t *values, const int64_t *where) {
  if (!live || !relieve(worker) || !make_room(worker, KS_VM_LANES)) return;
  ks_vm_log *log = &worker->log;
  uint16_t pc = (uint16_t)(at - worker->job->program.code);
  ks_vm_effect *first = log->effects + log->count, *next = first;
  int64_t base = worker->base;
  KS_VM_EACH_LANE(lane, live) {
    int64_t place = where ? where[lane] : base + (int64_t)lane;
    *next++ = (ks_vm_effect){values[lane], (int32_t)place, pc, (uint16_t)lane};
  }
  log->count += (size_t)(next - first);
  log->said += at->op == KS_OP_SAY ? (size_t)(next - first) : 0;
  log->batches++;
  worker->logged += (size_t)(next - first);
  log->by_index |= !where;
}

void ks_vm_say(ks_vm_worker *worker, const ks_vm_instruction *at) {
  uint64_t live = worker->masks[at->operand[1]] & worker->alive;
  if (live && worker->log.said >= KS_VM_MAX_SAYINGS)
    ks_vm_fault(worker, KS_VM_TOO_MANY_SAYINGS, at, __builtin_ctzll(live), 0);
  else if (live)
    ks_vm_log_lanes(worker, at, live, worker->registers[at->operand[0]].u, NULL);
}

void ks_vm_drop_deferred(ks_vm_worker *worker) {
  ks_vm_log *log = &worker->log;
  size_t kept = log->block;
  for (size_t k = log->block; k < log->count; k++) {
    ks_vm_effect effect = log->effects[k];
    if (!(worker->deferred >> effect.lane & 1))
      log->effects[kept++] = effect;
    else if (worker->job->program.code[effect.pc].op == KS_OP_SAY)
      log->said--;
  }
  log->count = kept;
  // A single lane's may have left the log already.
  ks_vm_sayings *said = worker->sayings;
  while (worker->alone && said->count && said->records[said->count - 1].where == worker->base)
    said->count--;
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

// Applies the effects that come next and are of one opcode and access, and gives the first other.
KS_VM_INLINE const ks_vm_effect *combine_all(const ks_vm_effect *effect, const ks_vm_effect *end,
                                             const ks_vm_instruction *code, ks_span span,
                                             ks_vm_op op, ks_type type) {
  uint16_t access = code[effect->pc].operand[0];
  for (; effect < end && code[effect->pc].op == op && code[effect->pc].operand[0] == access;
       effect++)
    ks_vm_combine(ks_span_at(&span, effect->where), type, op, effect->value);
  return effect;
}

static ks_vm_outcome append(const ks_vm_job *job, const ks_vm_effect *effect) {
  const ks_vm_instruction *at = &job->program.code[effect->pc];
  const ks_span *list = &job->ports[at->operand[0]].span;
  int64_t *length = ks_vm_list_length(job, at);
  if (*length >= list->count)
    return (ks_vm_outcome){KS_VM_LIST_FULL, effect->pc, list->count, effect->where};
  ks_vm_combine(ks_span_at(list, (*length)++), list->type, KS_OP_APPEND, effect->value);
  return (ks_vm_outcome){.status = KS_VM_DONE};
}

static ks_vm_outcome keep(ks_vm_sayings *said, const ks_vm_effect *effect) {
  if (said->count == KS_VM_MAX_SAYINGS)
    return (ks_vm_outcome){KS_VM_TOO_MANY_SAYINGS, effect->pc, 0, effect->where};
  if (!reserve(&said->records, &said->room, said->count + 1))
    return (ks_vm_outcome){.status = KS_VM_NO_MEMORY};
  said->records[said->count++] = *effect;
  return (ks_vm_outcome){.status = KS_VM_DONE};
}

void ks_vm_apply_effects(const ks_vm_worker *worker, size_t from, size_t to,
                         ks_vm_outcome *outcome) {
  if (from == to || outcome->status == KS_VM_NO_MEMORY) return;
  const ks_vm_job *job = worker->job;
  const ks_vm_effect *effect = worker->log.effects + from, *end = worker->log.effects + to;
  while (effect < end) {
    const ks_vm_instruction *at = &job->program.code[effect->pc];
    if (at->op != KS_OP_APPEND && at->op != KS_OP_SAY) {
      ks_span span = job->ports[at->operand[0]].span;
#define COMBINE(op, type) combine_all(effect, end, job->program.code, span, op, type)
      effect = KS_VM_SPECIALISE((ks_vm_op)at->op, span.type, COMBINE);
      continue;
    }
    // A lane logs nothing after its own fault, so at the same index this came first.
    if (outcome->status != KS_VM_DONE && effect->where > outcome->index) return;
    ks_vm_outcome own = at->op == KS_OP_SAY ? keep(worker->sayings, effect) : append(job, effect);
    if (own.status != KS_VM_DONE) {
      *outcome = own;
      return;
    }
    effect++;
  }
}

void ks_vm_settle_block(ks_vm_worker *worker) {
  ks_vm_log *log = &worker->log;
  ks_vm_apply_effects(worker, log->block, log->count, &worker->outcome);
  log->count = log->block;
  log->said = 0;
}
