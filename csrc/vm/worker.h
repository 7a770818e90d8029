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

// Effects that wait for their turn.
typedef struct ks_vm_log {
  ks_vm_effect *effects;
  size_t count, room;
  size_t block;         // where the current block's effects start
  size_t batches, said; // how many instructions have added to them; how many of them are SAYs
  bool by_index;        // some are APPENDs or SAYs, of which the lowest index must fault first
} ks_vm_log;

typedef struct ks_vm_worker {
  _Alignas(64) const ks_vm_job *job;
  ks_vm_register *registers;
  uint64_t *masks;
  ks_vm_walk *walks;
  unsigned char *undo; // see blocks.c
  size_t register_room, mask_room, walk_room, undo_room;
  int64_t base;      // the index of lane 0
  uint64_t alive;    // the lanes that are inside the run and below every fault so far
  uint64_t deferred; // those that left `alive` to run the fallback
  uint32_t trips[KS_VM_MAX_DEPTH];
  ks_vm_outcome outcome;
  ks_vm_log log;
  ks_vm_sayings *sayings;
  const ks_baked_segment *segment; // while a block runs its segments, one that is near
  size_t logged;                   // by this block
  int width;                       // the lanes that the block started with
  bool ready;                      // it has run this run's prologue
  bool alone;      // all lower indices have had their effects, and no other thread is at work
  bool direct;     // that, and ks_vm_may_be_direct
  bool overflowed; // the block has stopped, because its log is full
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

// Whether an effect's port claims one element for the whole run. That is taken on trust, as only
// the order of effects rests on it.
static inline bool ks_vm_is_fixed(const ks_vm_port *port) {
  return port->role == KS_VM_ADD && port->scale == 0 && port->low == port->high;
}

// Whether the order of lanes is the plain loop's for every effect, unless a lane is deferred first.
static inline bool ks_vm_may_be_direct(const ks_vm_job *job) {
  return job->program.effects_once && !job->program.defers_late && !job->effects_meet;
}

// Whether an instruction's effects may be applied at once.
static inline bool ks_vm_is_in_order(const ks_vm_worker *worker) {
  return worker->direct && !worker->deferred;
}

// blocks.c: stops after the first block that faults, and gives the first index that it did not run.
// A worker that is `alone` applies its effects as it goes; any other may stop when its log is full.
int64_t ks_vm_run_blocks(ks_vm_worker *worker, int64_t base, int64_t end, ks_isa isa, bool alone);

// lanes.c: runs from instruction `pc` to an END, on the block at worker->base.
void ks_vm_execute_portable(ks_vm_worker *worker, uint32_t pc);
void ks_vm_execute_avx2(ks_vm_worker *worker, uint32_t pc);

// The other lanes*.c: the instructions that are too long to stand in it.
typedef void ks_vm_step(ks_vm_worker *worker, const ks_vm_instruction *at);
ks_vm_step KS_LANES(ks_vm_read), KS_LANES(ks_vm_gather), KS_LANES(ks_vm_write),
    KS_LANES(ks_vm_update), KS_LANES(ks_vm_scatter), KS_LANES(ks_vm_lookup), KS_LANES(ks_vm_maths),
    KS_LANES(ks_vm_divide), KS_LANES(ks_vm_affect), KS_LANES(ks_vm_append);

// baked.c. For a form of one whole segment: gives the first index that is left for the lanes.
int64_t ks_vm_run_whole(ks_vm_worker *worker, int64_t base, int64_t end);
// For any other: whether it may run the worker's block; and the instruction to go on from, after
// the segments that start at `pc`.
bool ks_vm_may_use_segments(const ks_vm_worker *worker);
uint32_t ks_vm_run_segments(ks_vm_worker *worker, uint32_t pc);

// near.c
ks_vm_step ks_vm_seek, ks_vm_meet;

// effects.c
ks_vm_step ks_vm_say;
// Forgets what the deferred lanes have said, as they will say it again.
void ks_vm_drop_deferred(ks_vm_worker *worker);
// Puts a finished block's effects in the plain loop's order.
void ks_vm_order_effects(ks_vm_worker *worker);
// Applies a part of the log. A fault on the way replaces `outcome`, unless that has a lower index.
void ks_vm_apply_effects(const ks_vm_worker *worker, size_t from, size_t to,
                         ks_vm_outcome *outcome);
// Applies the current block's part, and empties it.
void ks_vm_settle_block(ks_vm_worker *worker);

// independence.c: DONE, DEPENDENT or NO_MEMORY. It sets the ports' last three flags.
ks_vm_outcome ks_vm_judge(ks_vm_job *job, int64_t first, int64_t count);

#endif
