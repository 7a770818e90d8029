// One worker's blocks, one after another.
//
// A loop may log any number of effects, and none of a lane's can be applied before the lanes below
// it have ended. So a block that fills its log is taken back and run again on fewer lanes, down to
// one, which applies its effects as it goes. Taking it back needs only what its stores replaced.
#include <stdlib.h>

#include "vm/worker.h"

// A thread leaves its blocks to the caller from this many effects, which wait for the round's end.
#define FULL_LOG (1 << 18)
#define MAX_UNDO_BYTES (1 << 20)
#define NARROWING 8
// After a block with fewer effects than this, the next is twice as wide.
#define FEW_EFFECTS (1 << 15)

// A store that is never read back gives the same bytes when it is made again.
static bool needs_undo(const ks_vm_job *job, const ks_vm_port *port) {
  return port->role == KS_VM_WRITE && port->enabled && (port->reread || job->program.updates) &&
         port->low <= port->high;
}

static int64_t spacing(const ks_vm_port *port) {
  return port->periodic && port->modulus > 1 ? port->modulus : 1;
}

// At least what one index needs.
static int64_t undo_bytes(const ks_vm_job *job) {
  int64_t bytes = 0;
  for (const ks_vm_port *port = job->ports; port < job->ports + job->program.size.accesses;
       port++) {
    if (!needs_undo(job, port)) continue;
    uint64_t reach = (uint64_t)port->high - (uint64_t)port->low;
    if (reach > (uint64_t)port->span.count) reach = (uint64_t)port->span.count;
    bytes += ((int64_t)reach / spacing(port) + 1) * ks_type_size(port->span.type);
  }
  return bytes;
}

// Copies the elements that index `i` claims through `port` to `kept`, or back, and gives its end.
// They are that index's alone, by the judgement of independence.
static unsigned char *exchange(const ks_vm_port *port, int64_t i, unsigned char *kept, bool back) {
  int64_t own = port->scale * i, step = spacing(port); // within 2^62
  int64_t rest = port->low > -own ? port->low : -own, last = port->span.count - 1 - own;
  if (last > port->high) last = port->high;
  if (rest > last) return kept;
  if (step > 1) rest += ((port->residue % step - rest) % step + step) % step;
  for (int size = ks_type_size(port->span.type); rest <= last; rest += step, kept += size) {
    unsigned char *element = ks_span_at(&port->span, own + rest);
    memcpy(back ? element : kept, back ? kept : element, (size_t)size);
  }
  return kept;
}

// The same for all the lanes at once, if they have a stretch of packed elements. NULL if not.
static unsigned char *exchange_column(const ks_vm_port *port, const ks_vm_worker *worker,
                                      unsigned char *kept, bool back) {
  int64_t size = ks_type_size(port->span.type), first = port->low;
  if (port->scale != 1 || port->high != first || port->span.stride != size || spacing(port) != 1 ||
      first < -worker->base || first > port->span.count - worker->base - worker->width)
    return NULL;
  unsigned char *column = ks_span_at(&port->span, worker->base + first);
  memcpy(back ? column : kept, back ? kept : column, (size_t)(size * worker->width));
  return kept + size * worker->width;
}

static void exchange_block(ks_vm_worker *worker, bool back) {
  const ks_vm_job *job = worker->job;
  unsigned char *kept = worker->undo;
  for (uint32_t k = 0; k < job->program.size.accesses; k++) {
    const ks_vm_port *port = &job->ports[k];
    if (!needs_undo(job, port)) continue;
    unsigned char *after = exchange_column(port, worker, kept, back);
    for (int lane = 0; !after && lane < worker->width; lane++)
      kept = exchange(port, worker->base + lane, kept, back);
    if (after) kept = after;
  }
}

static void execute_body(ks_vm_worker *worker, ks_isa isa) {
  const ks_baked_program *baked = worker->job->forms.chosen;
  if (baked && ks_vm_may_use_segments(worker)) worker->segment = baked->segments;
  KS_LANES_FOR(isa, ks_vm_execute)(worker, worker->job->program.size.body);
  worker->segment = NULL;
}

static inline void run_block(ks_vm_worker *worker, ks_isa isa) {
  const ks_vm_job *job = worker->job;
  const ks_vm_header *size = &job->program.size;
  ks_vm_log *log = &worker->log;
  worker->alive = KS_VM_ALL >> (KS_VM_LANES - worker->width);
  worker->deferred = 0;
  worker->overflowed = log->by_index = false;
  log->block = log->count;
  log->said = log->batches = 0;
  execute_body(worker, isa);
  // Each instruction logs in order of index, which is enough if no other reaches its memory.
  bool in_order = job->program.effects_once && !job->effects_meet && !worker->deferred;
  if (worker->deferred && size->fallback < size->instructions) {
    if (job->program.says) ks_vm_drop_deferred(worker);
    worker->alive = worker->deferred;
    KS_LANES_FOR(isa, ks_vm_execute)(worker, size->fallback);
  }
  if (log->batches > 1 && !worker->overflowed && (!in_order || log->by_index))
    ks_vm_order_effects(worker);
}

// The most lanes whose stores can be taken back, at `each` bytes a lane.
static int widest(ks_vm_worker *worker, int64_t each) {
  int64_t lanes = each * KS_VM_LANES > MAX_UNDO_BYTES ? MAX_UNDO_BYTES / each : KS_VM_LANES;
  size_t bytes = (size_t)(lanes * each);
  if (bytes > worker->undo_room) {
    free(worker->undo);
    worker->undo = malloc(bytes);
    worker->undo_room = worker->undo ? bytes : 0;
  }
  return bytes <= worker->undo_room ? (int)lanes : 0;
}

static int64_t run_with_undo(ks_vm_worker *worker, int64_t base, int64_t end, ks_isa isa) {
  ks_vm_log *log = &worker->log;
  int64_t each = undo_bytes(worker->job);
  int most = widest(worker, each), width = most;
  while (base < end && worker->outcome.status == KS_VM_DONE) {
    if (!worker->alone && (width == 0 || log->count >= FULL_LOG)) break;
    if (width == 0) width = 1;
    worker->base = base;
    worker->width = end - base < width ? (int)(end - base) : width;
    if (each > 0 && (worker->width > 1 || !worker->alone)) exchange_block(worker, false);
    worker->logged = 0;
    run_block(worker, isa);
    if (worker->overflowed) {
      exchange_block(worker, true);
      log->count = log->block;
      worker->outcome.status = KS_VM_DONE;
      width = worker->alone ? width / NARROWING : 0;
      continue;
    }
    base += worker->width;
    if (worker->logged < FEW_EFFECTS) width = 2 * width < most ? 2 * width : most;
    if (worker->alone) ks_vm_settle_block(worker);
  }
  return base;
}

int64_t ks_vm_run_blocks(ks_vm_worker *worker, int64_t base, int64_t end, ks_isa isa, bool alone) {
  const ks_vm_job *job = worker->job;
  worker->outcome.status = KS_VM_DONE;
  worker->alone = alone;
  worker->direct = alone && ks_vm_may_be_direct(job);
  if (job->program.effects_loop) return run_with_undo(worker, base, end, isa);
  for (; base < end && worker->outcome.status == KS_VM_DONE; base += KS_VM_LANES) {
    if (!alone && worker->log.count >= FULL_LOG) break;
    if (job->forms.chosen && job->forms.chosen->whole) {
      base = ks_vm_run_whole(worker, base, end);
      if (base == end || worker->outcome.status != KS_VM_DONE) break;
    }
    worker->base = base;
    worker->width = end - base < KS_VM_LANES ? (int)(end - base) : KS_VM_LANES;
    run_block(worker, isa);
    if (alone && worker->log.batches) ks_vm_settle_block(worker);
  }
  return base;
}
