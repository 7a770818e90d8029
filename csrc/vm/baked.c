// Choosing a baked form for a run, and calling its segments. See vm/baked.h.
#include "vm/worker.h"

static bool is_fixed(const ks_vm_port *port) {
  return port->enabled && port->modulus == 0 && port->role <= KS_VM_WRITE;
}

// Where an access with a modulus of 0 is for index 0. The difference of two of these does not wrap.
static uint64_t origin(const ks_vm_port *port) {
  return (uint64_t)(uintptr_t)port->span.data + (uint64_t)port->low * (uint64_t)port->span.stride;
}

// Whether the accesses of a record have their memory to themselves.
static bool is_sealed(const ks_vm_job *job, const ks_baked_access *granted, uint32_t record) {
  uintptr_t from = UINTPTR_MAX, to = 0;
  bool writes = false;
  for (uint32_t k = 0; k < job->program.size.accesses; k++) {
    if (granted[k].record != record) continue;
    uintptr_t data = (uintptr_t)job->ports[k].span.data, end = data + job->ports[k].extent;
    // Memories that overlap are one allocation, so the bytes between their elements exist.
    if (to > 0 && (data >= to || end <= from)) return false;
    from = data < from ? data : from;
    to = end > to ? end : to;
    writes |= job->ports[k].role != KS_VM_READ;
  }
  for (uint32_t k = 0; k < job->program.size.accesses; k++) {
    const ks_vm_port *port = &job->ports[k];
    uintptr_t data = (uintptr_t)port->span.data;
    if (granted[k].record != record && port->enabled && (writes || port->role != KS_VM_READ) &&
        data < to && data + port->extent > from)
      return false;
  }
  return true;
}

// AVX2 code serves where a form has none for AVX-512.
static ks_baked_set set_of(const ks_baked_program *form, ks_baked_set best) {
  bool lacks = form->segment_count > 0 && !form->segments->code[best];
  return lacks && best == KS_BAKED_AVX512 ? KS_BAKED_AVX2 : best;
}

static bool suits(const ks_vm_job *job, const ks_baked_program *form, ks_baked_set best) {
  if (form->segment_count > 0 && !form->segments->code[set_of(form, best)]) return false;
  const ks_vm_port *ports = job->ports;
  for (uint32_t k = 0; form->accesses && k < job->program.size.accesses; k++) {
    ks_baked_access granted = form->accesses[k];
    if (granted.stride != ports[k].span.stride || (granted.free && ports[k].policed)) return false;
    if (granted.peer && ports[granted.peer - 1].span.count != ports[k].span.count) return false;
    if (!granted.record) continue;
    if (origin(&ports[k]) - origin(&ports[granted.record - 1]) != (uint64_t)(int64_t)granted.offset)
      return false;
    if (granted.record == k + 1 && !is_sealed(job, form->accesses, granted.record)) return false;
  }
  return true;
}

static int64_t floor_div(int64_t a, int64_t b) { return b == 1 ? a : a / b - (a % b < 0); }

// Narrows the forms' range to the indices at which `scale * i + low` is in bounds.
static void keep_in_bounds(ks_vm_forms *forms, const ks_vm_port *port) {
  const int64_t far = INT64_C(1) << 62; // more than any index times any scale
  int64_t last = port->span.count - 1, low = port->low, scale = port->scale, first = 0, end = 0;
  if (low < -far || low > far) {
    end = 0;
  } else if (scale == 0) {
    end = low >= 0 && low <= last ? far : 0;
  } else {
    if (scale < 0) low = last - low, scale = -scale; // counted from the other end
    first = -floor_div(low, scale);
    end = floor_div(last - low, scale) + 1;
  }
  if (first > forms->first) forms->first = first;
  if (end < forms->end) forms->end = end;
}

void ks_vm_choose_form(ks_vm_job *job, ks_baked_set best) {
  ks_vm_forms *forms = &job->forms;
  forms->chosen = NULL;
  // One that takes more for granted is faster.
  for (int k = 0; k < forms->count && !(forms->chosen && forms->chosen->accesses); k++)
    if (suits(job, forms->all[k], best)) forms->chosen = forms->all[k];
  forms->settled = true;
  forms->best = best;
  forms->set = forms->chosen ? set_of(forms->chosen, best) : best;
  forms->first = 0;
  forms->end = INT64_MAX;
  forms->step = 1;
  for (uint32_t k = 0; forms->chosen && k < forms->chosen->segment_count; k++) {
    int step = (int)forms->chosen->segments[k].vectors * (2 << forms->set);
    if (step > forms->step) forms->step = step;
  }
  for (uint32_t k = 0; forms->chosen && k < job->program.size.accesses; k++)
    if (is_fixed(&job->ports[k])) keep_in_bounds(forms, &job->ports[k]);
}

static ks_baked_frame frame_of(const ks_vm_worker *worker) {
  const ks_vm_job *job = worker->job;
  return (ks_baked_frame){.ports = job->ports,
                          .memories = job->memories,
                          .cells = job->program.cells,
                          .registers = (uint64_t(*)[KS_VM_LANES])worker->registers,
                          .masks = worker->masks,
                          .walks = worker->walks,
                          .alive = worker->alive,
                          .fault = {KS_VM_DONE, 0, 0, INT64_MAX}};
}

int64_t ks_vm_run_whole(ks_vm_worker *worker, int64_t base, int64_t end) {
  const ks_vm_forms *forms = &worker->job->forms;
  int64_t count = (end < forms->end ? end : forms->end) - base;
  int64_t rest = count & (forms->step - 1);
  // If the lanes must take the last few indices, a block of them costs no more.
  if (base < forms->first || count <= 0 || (rest > 0 && end - base <= KS_VM_LANES)) return base;
  ks_baked_frame frame = frame_of(worker);
  base = forms->chosen->segments->code[forms->set](&frame, base, base + count - rest);
  if (frame.fault.status != KS_VM_DONE) worker->outcome = frame.fault;
  return base;
}

bool ks_vm_may_use_segments(const ks_vm_worker *worker) {
  const ks_vm_forms *forms = &worker->job->forms;
  return !forms->chosen->whole && (worker->width & (forms->step - 1)) == 0 &&
         worker->base >= forms->first && worker->base + worker->width <= forms->end;
}

uint32_t ks_vm_run_segments(ks_vm_worker *worker, uint32_t pc) {
  const ks_vm_job *job = worker->job;
  const ks_baked_program *form = job->forms.chosen;
  const ks_baked_segment *at = worker->segment, *end = form->segments + form->segment_count;
  while (at > form->segments && at[-1].from >= pc) at--;
  while (at < end && at->from < pc) at++;
  for (; at < end && at->from == pc; pc = at++->to) {
    ks_baked_frame frame = frame_of(worker);
    at->code[job->forms.set](&frame, worker->base, worker->base + worker->width);
    worker->deferred |= frame.deferred;
    worker->alive &= ~frame.deferred;
    if (frame.fault.status != KS_VM_DONE)
      ks_vm_fault(worker, frame.fault.status, job->program.code + frame.fault.first,
                  (uint64_t)(frame.fault.index - worker->base), frame.fault.second);
  }
  worker->segment = at;
  return pc;
}
