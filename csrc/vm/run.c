// A run from start to end: the prologue, the judgement, and the blocks shared among threads.
#include <stdatomic.h>
#include <stdlib.h>

#include "base/system.h"
#include "vm/worker.h"

// Work is counted in additions on a block, about 5 ns each. Handing out less than this loses time.
#define LEAST_SHARED_WORK 4000
#define LEAST_TASK_WORK 1000
#define TASKS_PER_THREAD 16
#define MAX_TASKS (KS_MAX_THREADS * TASKS_PER_THREAD)
// Threads' effects wait in logs until a round ends. A worker whose log is full leaves its blocks to
// the caller, and the rounds after that are shorter.
#define ROUND_WITH_EFFECTS (1 << 16)
#define SHORTEST_ROUND (1 << 10)
#define KEPT_EFFECTS (1 << 17)

typedef struct task_result {
  ks_vm_outcome outcome;
  const ks_vm_worker *worker;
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
    ks_system_free((*machine)->workers[k].registers);
    ks_system_free((*machine)->workers[k].masks);
    ks_system_free((*machine)->workers[k].walks);
    free((*machine)->workers[k].undo);
    free((*machine)->workers[k].log.effects);
  }
  ks_system_free(*machine);
  *machine = NULL;
}

// Replaces `block` with zeroed memory of at least `size` bytes, in whole cache lines.
static void *renew(void *block, size_t size) {
  ks_system_free(block);
  size = (size + 64) & ~(size_t)63;
  block = ks_system_allocate(size);
  return block ? memset(block, 0, size) : NULL;
}

static inline bool equip(ks_vm_worker *worker, const ks_vm_job *job, ks_vm_sayings *sayings) {
  const ks_vm_header *size = &job->program.size;
  if (!worker->registers || worker->register_room < size->registers) {
    worker->registers = renew(worker->registers, size->registers * sizeof(ks_vm_register));
    worker->register_room = size->registers;
  }
  if (!worker->masks || worker->mask_room < size->masks) {
    worker->masks = renew(worker->masks, size->masks * sizeof(uint64_t));
    worker->mask_room = size->masks;
  }
  if (worker->walk_room < job->program.walks) {
    worker->walks = renew(worker->walks, job->program.walks * sizeof(ks_vm_walk));
    worker->walk_room = worker->walks ? job->program.walks : 0;
    if (!worker->walks) return false;
  }
  for (uint32_t k = 0; k < job->program.walks; k++) worker->walks[k].next = NULL;
  worker->job = job;
  worker->sayings = sayings;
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
  ks_span span = {memory->span.data, stride, count, access->type};
  int64_t extent = room ? (room - 1) * stride + size : 0;
  int64_t low = worker->registers[access->low].i[0], high = worker->registers[access->high].i[0];
  int64_t residue = worker->registers[access->residue].i[0];
  bool enabled = worker->masks[access->enabled] != 0;
  *changed = *changed || port->span.data != span.data || port->span.stride != stride ||
             port->span.count != count || port->extent != extent || port->low != low ||
             port->high != high || port->residue != residue || port->enabled != enabled;
  if (!*changed) return true;
  port->span = span;
  port->extent = extent;
  port->scale = access->scale;
  port->low = low;
  port->high = high;
  port->modulus = access->modulus;
  port->residue = residue;
  port->role = access->role;
  port->enabled = enabled;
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
  if (changed) job->forms.settled = false;
  if (changed && count > 0) outcome = ks_vm_judge(job, first, count);
  if (outcome.status == KS_VM_DONE) {
    job->judged_first = first;
    job->judged_count = count;
  }
  return outcome;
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
  int64_t rest = ks_vm_run_blocks(worker, first, end, round->isa, false);
  round->machine->results[task] =
      (task_result){worker->outcome, worker, from, worker->log.count, rest, end};
  if (worker->outcome.status != KS_VM_DONE)
    atomic_store_explicit(&round->faulted, task, memory_order_relaxed);
}

// It sets `crowded` if a worker left blocks to the caller.
static ks_vm_outcome run_round(const ks_vm_job *job, int64_t first, int64_t end,
                               const ks_vm_setting *setting, bool *crowded) {
  int threads = ks_workers_count(setting->workers);
  int64_t blocks = (end - first + KS_VM_LANES - 1) / KS_VM_LANES;
  int64_t each = 1 + blocks / ((int64_t)threads * TASKS_PER_THREAD);
  if (each * job->program.cost < LEAST_TASK_WORK) each = LEAST_TASK_WORK / job->program.cost + 1;
  int tasks = (int)((blocks + each - 1) / each);

  shared_round round = {*setting->machine, setting->isa, first, end, each * KS_VM_LANES, tasks};
  ks_workers_run(setting->workers, run_task, &round, tasks);

  // A task is passed over only when a lower one has faulted, so this stops before any such result.
  ks_vm_outcome outcome = {KS_VM_DONE, 0, 0, 0};
  for (int task = 0; task < tasks && outcome.status == KS_VM_DONE; task++) {
    const task_result *result = &round.machine->results[task];
    outcome = result->outcome;
    ks_vm_apply_effects(result->worker, result->from, result->to, &outcome);
    if (outcome.status != KS_VM_DONE || result->rest >= result->end) continue;
    *crowded = true;
    ks_vm_run_blocks(round.machine->workers, result->rest, result->end, setting->isa, true);
    outcome = round.machine->workers->outcome;
  }
  for (int k = 0; k < threads; k++) round.machine->workers[k].log.count = 0;
  return outcome;
}

static ks_vm_outcome run_shared(const ks_vm_job *job, int64_t first, int64_t end,
                                const ks_vm_setting *setting) {
  ks_vm_outcome outcome = {KS_VM_DONE, 0, 0, 0};
  for (int k = 1; k < ks_workers_count(setting->workers); k++)
    if (!equip(&(*setting->machine)->workers[k], job, setting->sayings))
      return (ks_vm_outcome){.status = KS_VM_NO_MEMORY};
  int64_t size = job->program.has_effects ? ROUND_WITH_EFFECTS : end - first;
  while (first < end && outcome.status == KS_VM_DONE) {
    int64_t stop = end - first < size ? end : first + size;
    bool crowded = false;
    outcome = run_round(job, first, stop, setting, &crowded);
    first = stop;
    if (crowded && size > SHORTEST_ROUND) size /= 4;
  }
  return outcome;
}

// Threads must log effects that one thread could apply at once, so those need other work to share.
bool ks_vm_is_worth_sharing(const ks_vm_job *job, int64_t count) {
  const ks_vm_program *program = &job->program;
  if (ks_vm_may_be_direct(job) && program->cost < 3 * program->effect_cost) return false;
  return count / KS_VM_LANES * program->cost >= LEAST_SHARED_WORK;
}

static void trim_logs(ks_vm_machine *machine, int threads) {
  for (int k = 0; k < threads; k++) {
    ks_vm_log *log = &machine->workers[k].log;
    if (log->room <= KEPT_EFFECTS) continue;
    free(log->effects);
    *log = (ks_vm_log){0};
  }
}

ks_vm_outcome ks_vm_run(ks_vm_job *job, int64_t first, int64_t count,
                        const ks_vm_setting *setting) {
  if (!*setting->machine) *setting->machine = renew(NULL, sizeof **setting->machine);
  if (!*setting->machine || !equip((*setting->machine)->workers, job, setting->sayings))
    return (ks_vm_outcome){.status = KS_VM_NO_MEMORY};
  ks_vm_worker *caller = (*setting->machine)->workers;
  job->program.cells[KS_VM_CELL_FIRST] = (uint64_t)first;
  job->program.cells[KS_VM_CELL_LAST] = (uint64_t)(first + count - 1);
  run_prologue(caller, setting->isa);
  ks_vm_outcome outcome = prepare(job, caller, first, count);
  if (outcome.status != KS_VM_DONE || setting->judge_only) return outcome;

  ks_vm_forms *forms = &job->forms;
  if (!setting->baked || forms->count == 0) {
    forms->chosen = NULL;
    forms->settled = false;
  } else if (count > 0 && (!forms->settled || forms->best != setting->set)) {
    ks_vm_choose_form(job, setting->set);
  }
  if (setting->insists && count > 0 && !forms->chosen)
    return (ks_vm_outcome){.status = KS_VM_UNBAKED};

  if (setting->workers && ks_vm_is_worth_sharing(job, count)) {
    outcome = run_shared(job, first, first + count, setting);
  } else {
    ks_vm_run_blocks(caller, first, first + count, setting->isa, true);
    outcome = caller->outcome;
  }
  if (job->program.has_effects || job->program.says)
    trim_logs(*setting->machine, ks_workers_count(setting->workers));
  return outcome;
}
