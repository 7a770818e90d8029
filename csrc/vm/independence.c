// Whether the iterations of a run are independent, judged on addresses and never on names.
#include "vm/worker.h"

// Indices are below 2^31 and strides at most 2^30, so 128 bits hold every product here.
__extension__ typedef __int128 wide;

// The bytes that an access may touch.
typedef struct footprint {
  wide start, end;       // over the whole run; none if start >= end
  wide step, from, to;   // iteration i stays within `step * i + from` and `step * i + to`
  int64_t period, phase; // every element starts at `phase`, modulo `period` unless that is 0
  int size;
} footprint;

static int64_t gcd(int64_t a, int64_t b) {
  while (b) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a < 0 ? -a : a;
}

static wide least(wide a, wide b) { return a < b ? a : b; }
static wide most(wide a, wide b) { return a > b ? a : b; }
static wide floor_div(wide a, wide b) { return a / b - (a % b < 0); }

static int64_t address(const ks_vm_port *port) { return (int64_t)(intptr_t)port->span.data; }

// Anywhere in its memory, at any iteration. This holds whatever the program claims.
static footprint anywhere(const ks_vm_port *port) {
  wide start = address(port), end = start + port->extent;
  return (footprint){
      start, end, 0, start, end, port->span.stride, address(port), ks_type_size(port->span.type)};
}

// Where its claims put it. An index outside the memory faults, and touches nothing.
static footprint claimed(const ks_vm_port *port, int64_t first, int64_t last) {
  footprint print = anywhere(port);
  if (port->role >= KS_VM_ADD) return print;
  wide stride = port->span.stride, start = address(port);
  wide near = (wide)port->scale * first, far = (wide)port->scale * last;
  print.step = port->scale * stride;
  print.from = start + port->low * stride;
  print.to = start + port->high * stride + print.size;
  print.start = most(print.start, print.from + least(near, far) * stride);
  print.end = least(print.end, print.to + most(near, far) * stride);
  int64_t period = gcd(port->scale, port->modulus);
  if (period > 0) {
    print.period = period * port->span.stride;
    print.phase += port->residue % period * port->span.stride;
  }
  return print;
}

static bool lie_apart(const footprint *a, const footprint *b) {
  return most(a->start, b->start) >= least(a->end, b->end);
}

// As different fields of the same records do.
static bool interleave(const footprint *a, const footprint *b) {
  int64_t period = a->period == b->period ? a->period : gcd(a->period, b->period);
  if (period < a->size + b->size) return false;
  int64_t gap = (b->phase - a->phase) % period;
  if (gap < 0) gap += period;
  return gap >= a->size && period - gap >= b->size;
}

// Whether iteration i of `a` can meet `b` at no iteration but i.
static bool meet_only_in_step(const footprint *a, const footprint *b, int64_t count) {
  if (a->step != b->step || a->step == 0) return false;
  wide step = most(a->step, -a->step), below = a->from - b->to, above = a->to - b->from;
  if (below >= -step && above <= step) return true;
  // They overlap at a distance of d iterations when below < step * d < above.
  wide lowest = most(floor_div(below, step) + 1, 1 - count);
  wide highest = least(-floor_div(-above, step) - 1, count - 1);
  return lowest > highest || (lowest == 0 && highest == 0);
}

static bool independent(ks_vm_job *job, ks_vm_port *a, ks_vm_port *b, int64_t first,
                        int64_t count) {
  if (address(a) >= address(b) + b->extent || address(b) >= address(a) + a->extent) return true;
  // Effects of one kind apply in order, so they may meet.
  if (a->role >= KS_VM_ADD && a->role == b->role) {
    job->effects_meet |= a != b;
    return true;
  }
  footprint ours = anywhere(a), theirs = anywhere(b);
  if (lie_apart(&ours, &theirs) || interleave(&ours, &theirs)) return true;
  a->policed = b->policed = true;
  ours = claimed(a, first, first + count - 1);
  theirs = claimed(b, first, first + count - 1);
  if (lie_apart(&ours, &theirs) || meet_only_in_step(&ours, &theirs, count)) return true;
  a->periodic = b->periodic = true;
  return interleave(&ours, &theirs);
}

ks_vm_outcome ks_vm_judge(ks_vm_job *job, int64_t first, int64_t count) {
  ks_vm_port *ports = job->ports;
  job->effects_meet = false;
  uint32_t total = job->program.size.accesses;
  for (uint32_t k = 0; k < total; k++) ports[k].policed = ports[k].periodic = false;
  for (uint32_t a = 0; a < total; a++) {
    if (ports[a].role == KS_VM_READ || !ports[a].enabled) continue;
    for (uint32_t b = 0; b < total; b++) {
      bool judged = ports[b].role != KS_VM_READ && b < a;
      if (ports[b].enabled && !judged && !independent(job, &ports[a], &ports[b], first, count))
        return (ks_vm_outcome){.status = KS_VM_DEPENDENT, .first = a, .second = b};
    }
  }
  return (ks_vm_outcome){.status = KS_VM_DONE};
}
