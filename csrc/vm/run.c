// A run from start to end: the prologue, the judgement, and the blocks shared among threads.
#include <stdatomic.h>
#include <stdlib.h>

#include "vm/worker.h"

// Work is counted in additions on a block, about 5 ns each. Handing out less than this loses time.
#define LEAST_SHARED_WORK 4000
#define LEAST_TASK_WORK 1000
#define TASKS_PER_THREAD 16
#define MAX_TASKS (KS_MAX_THREADS * TASKS_PER_THREAD)
// Threads' effects wait in logs until a round ends. A worker whose log is full leaves its blocks to
// the caller, which then has the applying of effects to do anyway.
#define ROUND_WITH_EFFECTS (1 << 16)
#define FULL_LOG (1 << 19)
#define KEPT_EFFECTS (1 << 17)

typedef struct task_result {
  ks_vm_outcome outcome;
  const ks_vm_log *log;
  size_t from, to;
  int64_t rest, end; // the indices that it left
} task_result;

struct ks_vm_machine {
  ks_vm_worker workers[KS_MAX_THREADS];
  task_result results[MAX_TASKS];
};

void ks_vm_release(ks_vm_machine **machine) {
  if (!*machine) return;
  for (int k = 0; k < KS_MAX_THREADS; k++) {
    free((*machine)->workers[k].registers);
    free((*machine)->workers[k].masks);
    free((*machine)->workers[k].log.effects);
  }
  free(*machine);
  *machine = NULL;
}

// Replaces `block` with zeroed memory of at least `size` bytes, in whole cache lines.
static void *renew(void *block, size_t size) {
  free(block);
  size = (size + 64) & ~(size_t)63;
  block = aligned_alloc(64, size);
  return block ? memset(block, 0, size) : NULL;
}

static bool equip(ks_vm_worker *worker, const ks_vm_job *job) {
  const ks_vm_header *size = &job->program.size;
  if (!worker->registers || worker->register_room < size->registers) {
    worker->registers = renew(worker->registers, size->registers * sizeof(ks_vm_register));
    worker->register_room = size->registers;
  }
  if (!worker->masks || worker->mask_room < size->masks) {
    worker->masks = renew(worker->masks, size->masks * sizeof(uint64_t));
    worker->mask_room = size->masks;
  }
  worker->job = job;
  worker->ready = false;
  return worker->registers && worker->masks;
}

static void run_prologue(ks_vm_worker *worker, ks_isa isa) {
  worker->alive = KS_VM_ALL;
  KS_LANES_FOR(isa, ks_vm_execute)(worker, 0);
  worker->ready = true;
}

// Fills in a port. False if its memory is not what the access needs.
static bool open_port(ks_vm_port *port, const ks_vm_access *access, const ks_vm_worker *worker,
                      bool *changed) {
  const ks_vm_memory *memory = &worker->job->memories[access->memory];
  int64_t count = memory->span.count, stride = memory->span.stride;
  int size = ks_type_size(access->type);
  if (memory->raw)
    count = count < size ? 0 : count - size + 1;
  else if (memory->span.type != access->type)
    return false;
  if (access->role == KS_VM_APPEND) count = memory->capacity;
  if (count < 0 || (access->role != KS_VM_READ && !memory->writable)) return false;

  int64_t room = memory->capacity >= 0 ? memory->capacity : count;
  bool differs = false;
#define SET(field, value) (differs |= port->field != (value), port->field = (value))
  SET(span.data, memory->span.data);
  SET(span.stride, stride);
  SET(span.count, count);
  SET(extent, room ? (room - 1) * stride + size : 0);
  SET(low, worker->registers[access->low].i[0]);
  SET(high, worker->registers[access->high].i[0]);
  SET(residue, worker->registers[access->residue].i[0]);
  SET(enabled, worker->masks[access->enabled] != 0);
#undef SET
  port->span.type = access->type;
  port->scale = access->scale;
  port->modulus = access->modulus;
  port->role = access->role;
  *changed |= differs;
  return true;
}

// A game repeats a run every tick, so the last judgement is kept while nothing that it saw changes.
static ks_vm_outcome prepare(ks_vm_job *job, const ks_vm_worker *worker, int64_t first,
                             int64_t count) {
  bool changed = job->judged_count == 0 || job->judged_first != first || job->judged_count != count;
  job->judged_count = 0;
  for (uint32_t k = 0; k < job->program.size.accesses; k++)
    if (!open_port(&job->ports[k], &job->program.accesses[k], worker, &changed))
      return (ks_vm_outcome){.status = KS_VM_MISMATCH, .first = k};
  ks_vm_outcome outcome = {KS_VM_DONE, 0, 0, 0};
  if (changed && count > 0) outcome = ks_vm_judge(job, first, count);
  if (outcome.status == KS_VM_DONE) {
    job->judged_first = first;
    job->judged_count = count;
  }
  return outcome;
}

// Stops after the first block that faults, and gives the first index that it did not run. A worker
// that is alone applies its effects as it goes.
static int64_t run_blocks(ks_vm_worker *worker, int64_t base, int64_t end, ks_isa isa, bool alone) {
  const ks_vm_job *job = worker->job;
  const ks_vm_header *size = &job->program.size;
  ks_vm_log *log = &worker->log;
  worker->outcome.status = KS_VM_DONE;
  for (; base < end && worker->outcome.status == KS_VM_DONE; base += KS_VM_LANES) {
    if (!alone && log->count >= FULL_LOG) break;
    worker->base = base;
    worker->alive = end - base < KS_VM_LANES ? (UINT64_C(1) << (end - base)) - 1 : KS_VM_ALL;
    log->block = log->count;
    log->batches = 0;
    worker->deferred = 0;
    KS_LANES_FOR(isa, ks_vm_execute)(worker, size->body);
    // Each instruction logs in order of index, which is enough if no other adds to its memory.
    bool in_order = job->program.adds_once && !job->effects_meet && !worker->deferred;
    if (worker->deferred && size->fallback < size->instructions) {
      worker->alive = worker->deferred;
      KS_LANES_FOR(isa, ks_vm_execute)(worker, size->fallback);
    }
    if (log->batches > 1 && !in_order) ks_vm_order_effects(worker);
    if (alone && log->count > log->block) {
      ks_vm_apply_effects(job, log, log->block, log->count, &worker->outcome);
      log->count = log->block;
    }
  }
  return base;
}

typedef struct shared_round {
  ks_vm_machine *machine;
  ks_isa isa;
  int64_t first, end, task_size;
  atomic_int faulted; // the lowest task known to have faulted
} shared_round;

static void run_task(void *context, int task, int self) {
  shared_round *round = context;
  if (task > atomic_load_explicit(&round->faulted, memory_order_relaxed)) return;
  ks_vm_worker *worker = &round->machine->workers[self];
  if (!worker->ready) run_prologue(worker, round->isa);
  int64_t first = round->first + task * round->task_size, end = first + round->task_size;
  size_t from = worker->log.count;
  if (end > round->end) end = round->end;
  int64_t rest = run_blocks(worker, first, end, round->isa, false);
  round->machine->results[task] =
      (task_result){worker->outcome, &worker->log, from, worker->log.count, rest, end};
  if (worker->outcome.status != KS_VM_DONE)
    atomic_store_explicit(&round->faulted, task, memory_order_relaxed);
}

static ks_vm_outcome run_round(const ks_vm_job *job, int64_t first, int64_t end,
                               ks_vm_setting setting) {
  int threads = ks_workers_count(setting.workers);
  int64_t blocks = (end - first + KS_VM_LANES - 1) / KS_VM_LANES;
  int64_t each = 1 + blocks / ((int64_t)threads * TASKS_PER_THREAD);
  if (each * job->program.cost < LEAST_TASK_WORK) each = LEAST_TASK_WORK / job->program.cost + 1;
  int tasks = (int)((blocks + each - 1) / each);

  shared_round round = {*setting.machine, setting.isa, first, end, each * KS_VM_LANES, tasks};
  ks_workers_run(setting.workers, run_task, &round, tasks);

  // A task is passed over only when a lower one has faulted, so this stops before any such result.
  ks_vm_outcome outcome = {KS_VM_DONE, 0, 0, 0};
  for (int task = 0; task < tasks && outcome.status == KS_VM_DONE; task++) {
    const task_result *result = &round.machine->results[task];
    outcome = result->outcome;
    ks_vm_apply_effects(job, result->log, result->from, result->to, &outcome);
    if (outcome.status != KS_VM_DONE || result->rest >= result->end) continue;
    run_blocks(round.machine->workers, result->rest, result->end, setting.isa, true);
    outcome = round.machine->workers->outcome;
  }
  for (int k = 0; k < threads; k++) round.machine->workers[k].log.count = 0;
  return outcome;
}

static ks_vm_outcome run_shared(const ks_vm_job *job, int64_t first, int64_t end,
                                ks_vm_setting setting) {
  ks_vm_outcome outcome = {KS_VM_DONE, 0, 0, 0};
  for (int k = 1; k < ks_workers_count(setting.workers); k++)
    if (!equip(&(*setting.machine)->workers[k], job))
      return (ks_vm_outcome){.status = KS_VM_NO_MEMORY};
  int64_t size = job->program.has_effects ? ROUND_WITH_EFFECTS : end - first;
  for (; first < end && outcome.status == KS_VM_DONE; first += size)
    outcome = run_round(job, first, end - first < size ? end : first + size, setting);
  return outcome;
}

static void trim_logs(ks_vm_machine *machine, int threads) {
  for (int k = 0; k < threads; k++) {
    ks_vm_log *log = &machine->workers[k].log;
    if (log->room <= KEPT_EFFECTS) continue;
    free(log->effects);
    *log = (ks_vm_log){0};
  }
}

ks_vm_outcome ks_vm_run(ks_vm_job *job, int64_t first, int64_t count, ks_vm_setting setting) {
  if (!*setting.machine) *setting.machine = renew(NULL, sizeof **setting.machine);
  if (!*setting.machine || !equip((*setting.machine)->workers, job))
    return (ks_vm_outcome){.status = KS_VM_NO_MEMORY};
  ks_vm_worker *caller = (*setting.machine)->workers;
  job->program.cells[KS_VM_CELL_FIRST] = (uint64_t)first;
  job->program.cells[KS_VM_CELL_LAST] = (uint64_t)(first + count - 1);
  run_prologue(caller, setting.isa);
  ks_vm_outcome outcome = prepare(job, caller, first, count);
  if (outcome.status != KS_VM_DONE || setting.judge_only) return outcome;

  int threads = ks_workers_count(setting.workers);
  if (threads > 1 && count / KS_VM_LANES * job->program.cost >= LEAST_SHARED_WORK) {
    outcome = run_shared(job, first, first + count, setting);
  } else {
    run_blocks(caller, first, first + count, setting.isa, true);
    outcome = caller->outcome;
  }
  if (job->program.has_effects) trim_logs(*setting.machine, threads);
  return outcome;
}
