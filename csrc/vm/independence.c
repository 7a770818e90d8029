// Whether the iterations of a run are independent, judged on addresses and never on names. The rule
// is one about pairs of ports. Many ports are first sorted into groups that cannot meet each other,
// so that a run does not cost the square of their number.
#include <stdlib.h>

#include "vm/worker.h"

// Up to this many ports are judged pair by pair. So is a group that has been split this often.
#define FEW_PORTS 24
#define MAX_SPLITS 12

// Indices are below 2^31 and strides at most 2^30, so 128 bits hold every product here.
__extension__ typedef __int128 wide;

// The bytes that an access may touch.
typedef struct footprint {
  wide start, end;       // over the whole run; none if start >= end
  wide step, from, to;   // iteration i stays within `step * i + from` and `step * i + to`
  int64_t period, phase; // every element starts at `phase`, modulo `period` unless that is 0
  int size;
} footprint;

typedef struct judgement {
  ks_vm_job *job;
  int64_t first, count;
  ks_vm_outcome outcome;
} judgement;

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
static footprint claimed(const ks_vm_port *port, const judgement *run) {
  footprint print = anywhere(port);
  if (port->role >= KS_VM_ADD) return print;
  wide stride = port->span.stride, start = address(port);
  wide near = (wide)port->scale * run->first, far = near + (wide)port->scale * (run->count - 1);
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

// The commonest pair of all, as in `x[i] = x[i] + 1`. It spares the arithmetic above.
static bool share_one_element(const ks_vm_port *a, const ks_vm_port *b) {
  return a->span.data == b->span.data && a->span.stride == b->span.stride &&
         a->span.type == b->span.type && a->scale == b->scale && a->low == a->high &&
         b->low == a->low && b->high == a->low &&
         a->scale * a->span.stride >= ks_type_size(a->span.type);
}

static bool are_fixed_apart(const ks_vm_port *a, const ks_vm_port *b) {
  wide ours = address(a) + (wide)a->low * a->span.stride;
  wide theirs = address(b) + (wide)b->low * b->span.stride;
  return ks_vm_is_fixed(a) && ks_vm_is_fixed(b) &&
         (ours + ks_type_size(a->span.type) <= theirs ||
          theirs + ks_type_size(b->span.type) <= ours);
}

// `a` is no read, and their memories overlap.
static bool independent(const judgement *run, ks_vm_port *a, ks_vm_port *b) {
  // Effects of one kind apply in order, so they may meet.
  if (a->role >= KS_VM_ADD && a->role == b->role) {
    run->job->effects_meet |= a != b && !are_fixed_apart(a, b);
    return true;
  }
  bool direct = a->role < KS_VM_ADD && b->role < KS_VM_ADD;
  if (direct && run->count == 1) return true;
  if (direct && share_one_element(a, b)) {
    a->reread |= b->role == KS_VM_READ;
    return a->policed = b->policed = true;
  }
  footprint ours = anywhere(a), theirs = anywhere(b);
  if (lie_apart(&ours, &theirs) || interleave(&ours, &theirs)) return true;
  a->reread |= b->role == KS_VM_READ;
  a->policed = b->policed = true;
  ours = claimed(a, run);
  theirs = claimed(b, run);
  if (lie_apart(&ours, &theirs) || meet_only_in_step(&ours, &theirs, run->count)) return true;
  a->periodic = b->periodic = true;
  return interleave(&ours, &theirs);
}

static inline bool judge_pair(judgement *run, ks_vm_port *a, ks_vm_port *b) {
  if (address(a) >= address(b) + b->extent || address(b) >= address(a) + a->extent) return true;
  bool is_other_order = b->role != KS_VM_READ && b < a;
  if (is_other_order || !b->enabled || independent(run, a, b)) return true;
  run->outcome = (ks_vm_outcome){KS_VM_DEPENDENT, a - run->job->ports, b - run->job->ports, 0};
  return false;
}

// A port in a group, with the stretch that it takes on the line that the group is being cut along.
typedef struct member {
  footprint print;
  wide from, to;
  ks_vm_port *port;
} member;

typedef struct group {
  member *members;
  size_t count;
  bool on_claims; // the footprints are the claimed ones, and the ports are held to them
  int splits;
} group;

#define EACH_MEMBER(each, of)                                                                      \
  for (member *each = (of).members; each < (of).members + (of).count; each++)

static int compare_members(const void *left, const void *right) {
  const member *a = left, *b = right;
  if (a->from != b->from) return a->from < b->from ? -1 : 1;
  return (a->port > b->port) - (a->port < b->port);
}

// How many of the members, which are in order, have stretches that join up with the first one's.
static size_t joined(const member *members, size_t count) {
  size_t k = 1;
  for (wide end = members[0].to; k < count && members[k].from < end; k++)
    end = most(end, members[k].to);
  return k;
}

static bool falls_apart(group all) {
  qsort(all.members, all.count, sizeof *all.members, compare_members);
  return joined(all.members, all.count) < all.count;
}

static bool cut_by_address(group all) {
  EACH_MEMBER(each, all) {
    each->from = each->print.start;
    each->to = each->print.end;
  }
  return falls_apart(all);
}

// By the offset within a period that they all have, as the fields of a record differ.
static bool cut_by_phase(group all) {
  int64_t period = 0, origin = all.members->print.phase;
  EACH_MEMBER(each, all) period = gcd(each->print.period, period);
  if (period == 0) return false;
  EACH_MEMBER(each, all) {
    each->from = ((each->print.phase - origin) % period + period) % period;
    each->to = each->from + each->print.size;
    if (each->to > period) return false;
  }
  if (!falls_apart(all)) return false;
  EACH_MEMBER(each, all) each->port->periodic |= all.on_claims;
  return true;
}

// Whether each iteration keeps all of them within a record of its own.
static bool keep_to_records(group all) {
  footprint hull = all.members->print;
  EACH_MEMBER(each, all) {
    if (each->print.step != hull.step) return false;
    hull.from = least(hull.from, each->print.from);
    hull.to = most(hull.to, each->print.to);
  }
  return hull.step != 0 && hull.to - hull.from <= most(hull.step, -hull.step);
}

static bool judge_pairs(judgement *run, group all) {
  EACH_MEMBER(a, all) {
    if (a->port->role == KS_VM_READ) continue;
    EACH_MEMBER(b, all) if (!judge_pair(run, a->port, b->port)) return false;
  }
  return true;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_SPLITS deep, and once more to go on to the claims
static bool judge_group(judgement *run, group all) {
  if (all.count <= FEW_PORTS || all.splits == MAX_SPLITS) return judge_pairs(run, all);
  unsigned roles = 0;
  EACH_MEMBER(each, all) roles |= 1U << each->port->role;
  if (roles == 1U << KS_VM_READ || (run->count == 1 && roles < 1U << KS_VM_ADD)) return true;
  if (all.on_claims && keep_to_records(all)) return true;

  if (cut_by_address(all) || cut_by_phase(all)) {
    group part = {all.members, 0, all.on_claims, all.splits + 1};
    for (size_t left = all.count; left > 0; left -= part.count, part.members += part.count) {
      part.count = joined(part.members, left);
      if (!judge_group(run, part)) return false;
    }
    return true;
  }
  if (roles == 1U << KS_VM_ADD || roles == 1U << KS_VM_APPEND) return run->job->effects_meet = true;
  if (all.on_claims) return judge_pairs(run, all);
  EACH_MEMBER(each, all) {
    each->print = claimed(each->port, run);
    each->port->policed = true;
    each->port->reread |= roles >> KS_VM_READ & 1;
  }
  all.on_claims = true;
  return judge_group(run, all);
}

static void judge_many(judgement *run, ks_vm_port *ports, uint32_t total) {
  group all = {.members = malloc(total * sizeof(member))};
  if (!all.members) {
    run->outcome.status = KS_VM_NO_MEMORY;
    return;
  }
  for (ks_vm_port *port = ports; port < ports + total; port++)
    if (port->enabled) all.members[all.count++] = (member){.print = anywhere(port), .port = port};
  judge_group(run, all);
  free(all.members);
}

ks_vm_outcome ks_vm_judge(ks_vm_job *job, int64_t first, int64_t count) {
  judgement run = {job, first, count, {.status = KS_VM_DONE}};
  ks_vm_port *ports = job->ports, *end = ports + job->program.size.accesses;
  job->effects_meet = false;
  for (ks_vm_port *port = ports; port < end; port++)
    port->policed = port->periodic = port->reread = false;
  if (end - ports > FEW_PORTS) {
    judge_many(&run, ports, job->program.size.accesses);
    return run.outcome;
  }
  for (ks_vm_port *a = ports; a < end; a++) {
    if (a->role == KS_VM_READ || !a->enabled) continue;
    for (ks_vm_port *b = ports; b < end; b++)
      if (!judge_pair(&run, a, b)) return run.outcome;
  }
  return run.outcome;
}
