// Running a verified program over a range of indices: all that api/ needs of the VM.
#ifndef KS_VM_RUN_H
#define KS_VM_RUN_H

#include "base/isa.h"
#include "base/near.h"
#include "base/workers.h"
#include "vm/program.h"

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

// Registers and logs, kept from run to run. It starts as NULL, and serves one run at a time.
typedef struct ks_vm_machine ks_vm_machine;
void ks_vm_release(ks_vm_machine **machine);

// A program with what it keeps between runs. The owner supplies zeroed arrays of the header's
// sizes.
typedef struct ks_vm_job {
  ks_vm_program program;
  ks_vm_memory *memories;
  ks_vm_port *ports;
  int64_t judged_first, judged_count; // the ports are independent over this range, if count > 0
  bool effects_meet;                  // two of them may reach one element
} ks_vm_job;

// An effect or a SAY of one lane.
typedef struct ks_vm_effect {
  uint64_t value;
  int32_t where; // the element; for an APPEND or a SAY, the index
  uint16_t pc, lane;
} ks_vm_effect;

// What a run said, in the plain loop's order and up to its fault. It starts as zero, and its owner
// frees `records`.
typedef struct ks_vm_sayings {
  ks_vm_effect *records;
  size_t count, room;
} ks_vm_sayings;

typedef struct ks_vm_setting {
  ks_vm_machine **machine;
  ks_workers *workers;
  ks_isa isa;
  bool judge_only; // refuse what a run would refuse, and stop there
  ks_vm_sayings *sayings;
} ks_vm_setting;

// `first + count` is at most KS_VM_MAX_INDEX. A refusal comes before any write. A fault is that of
// the lowest index, whatever the setting.
ks_vm_outcome ks_vm_run(ks_vm_job *job, int64_t first, int64_t count, const ks_vm_setting *setting);

#endif
