// What one thread holds while it runs a program. Private to vm/.
#ifndef KS_VM_WORKER_H
#define KS_VM_WORKER_H

#include "vm/run.h"

#define KS_VM_LANES 64
#define KS_VM_ALL UINT64_MAX

typedef union ks_vm_register {
  _Alignas(64) double f[KS_VM_LANES];
  int64_t i[KS_VM_LANES];
  uint64_t u[KS_VM_LANES];
} ks_vm_register;

// An addition or an append that waits for its turn.
typedef struct ks_vm_effect {
  uint64_t value;
  int32_t where; // the element to add to, or the index that appends
  uint16_t pc, lane;
} ks_vm_effect;

typedef struct ks_vm_log {
  ks_vm_effect *effects;
  size_t count, room;
  size_t block; // where the current block's effects start
  int batches;  // how many instructions have added to them
} ks_vm_log;

typedef struct ks_vm_worker {
  _Alignas(64) const ks_vm_job *job;
  ks_vm_register *registers;
  uint64_t *masks;
  size_t register_room, mask_room;
  int64_t base;      // the index of lane 0
  uint64_t alive;    // the lanes that are inside the run and below every fault so far
  uint64_t deferred; // those that left `alive` to run the fallback
  uint32_t trips[KS_VM_MAX_DEPTH];
  ks_vm_outcome outcome;
  ks_vm_log log;
  bool ready; // it has run this run's prologue
} ks_vm_worker;

#define KS_VM_EACH_LANE(lane, mask)                                                                \
  for (uint64_t left_ = (mask), lane; left_ && (lane = __builtin_ctzll(left_), 1);                 \
       left_ &= left_ - 1)

// Faults a live lane. The lanes below it go on, since one of them may fault later in the program.
static inline void ks_vm_fault(ks_vm_worker *worker, ks_vm_status status,
                               const ks_vm_instruction *at, uint64_t lane, int64_t detail) {
  worker->outcome =
      (ks_vm_outcome){status, at - worker->job->program.code, detail, worker->base + (int64_t)lane};
  worker->alive &= (UINT64_C(1) << lane) - 1;
  worker->deferred &= (UINT64_C(1) << lane) - 1;
}

// lanes.c: runs from instruction `pc` to an END, on the block at worker->base.
void ks_vm_execute_portable(ks_vm_worker *worker, uint32_t pc);
void ks_vm_execute_avx2(ks_vm_worker *worker, uint32_t pc);

// The other lanes*.c: the instructions that are too long to stand in it.
typedef void ks_vm_step(ks_vm_worker *worker, const ks_vm_instruction *at);
ks_vm_step KS_LANES(ks_vm_read), KS_LANES(ks_vm_gather), KS_LANES(ks_vm_write),
    KS_LANES(ks_vm_update), KS_LANES(ks_vm_scatter), KS_LANES(ks_vm_lookup), KS_LANES(ks_vm_maths),
    KS_LANES(ks_vm_divide);

// effects.c: logs an IADDTO, an FADDTO or an APPEND; puts a finished block's effects in the plain
// loop's order; and applies them. A full list replaces `outcome` unless that has a lower index.
ks_vm_step ks_vm_log_effect;
void ks_vm_order_effects(ks_vm_worker *worker);
void ks_vm_apply_effects(const ks_vm_job *job, const ks_vm_log *log, size_t from, size_t to,
                         ks_vm_outcome *outcome);

// independence.c: DONE, DEPENDENT or NO_MEMORY. It sets the ports' last three flags.
ks_vm_outcome ks_vm_judge(ks_vm_job *job, int64_t first, int64_t count);

#endif
