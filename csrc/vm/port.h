// A run's memories, its ways into them, and how it can end: what the lanes and baked code share.
#ifndef KS_VM_PORT_H
#define KS_VM_PORT_H

#include "base/element.h"
#include "base/near.h"
#include "vm/layout.h"

// A buffer, a view or a grid, as one run sees it.
typedef struct ks_vm_memory {
  ks_span span;
  bool raw; // a buffer: its indices are byte offsets, and it takes any type
  bool writable;
  int64_t capacity; // -1, or for a list the count that `*length` may grow to
  int64_t *length;
  ks_near near; // for a grid, whose span is empty; otherwise zero
} ks_vm_memory;

// X(NAME, what `first`, `second` and `index` of an outcome hold)
#define KS_VM_STATUSES(X)                                                                          \
  X(DONE, "nothing")                                                                               \
  X(MISMATCH, "an access that its memory does not allow")                                          \
  X(DEPENDENT, "two accesses that different iterations meet at")                                   \
  X(NO_MEMORY, "nothing")                                                                          \
  X(UNBAKED, "nothing")                                                                            \
  X(FAULT, "the instruction; index")                                                               \
  X(OUT_OF_BOUNDS, "the instruction; the element that it asked for; index")                        \
  X(STRAYED, "the instruction; the element that broke its access's claim; index")                  \
  X(TOO_MANY_TRIPS, "the instruction; index")                                                      \
  X(TOO_MANY_SAYINGS, "the instruction; index")                                                    \
  X(LIST_FULL, "the instruction; the capacity; index")

#define KS_VM_STATUS_CONSTANT(NAME, meaning) KS_VM_##NAME,
typedef enum ks_vm_status { KS_VM_STATUSES(KS_VM_STATUS_CONSTANT) } ks_vm_status;

typedef struct ks_vm_outcome {
  ks_vm_status status;
  int64_t first, second, index;
} ks_vm_outcome;

// An access with its memory and its claims filled in for one run.
typedef struct ks_vm_port {
  ks_span span;   // every index below span.count may be touched
  int64_t extent; // in bytes; for a list, of its capacity, as appending changes what can be read
  int64_t scale, low, high, modulus, residue;
  uint8_t role;
  bool enabled;
  bool policed;  // independence rests on `low` and `high`, so an index is held to them
  bool periodic; // and likewise on `modulus` and `residue`
  bool reread;   // a write that the run may read back
} ks_vm_port;

typedef struct ks_vm_walk {
  ks_near_cursor cursor;
  ks_near_next *next; // NULL until a SEEK of this run has started it
} ks_vm_walk;

// Whether `index` keeps the claims that the judgement of independence relied on.
static inline bool ks_vm_keeps_claims(const ks_vm_port *port, int64_t index, int64_t i) {
  int64_t rest = index - port->scale * i; // under 2^63: the index is in bounds
  if (rest < port->low || rest > port->high) return false;
  int64_t modulus = port->modulus;
  if (!port->periodic || modulus <= 1) return true;
  if ((modulus & (modulus - 1)) == 0)
    return (((uint64_t)rest - (uint64_t)port->residue) & (uint64_t)(modulus - 1)) == 0;
  return (rest - port->residue % modulus) % modulus == 0;
}

#endif
