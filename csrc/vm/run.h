// Running a verified program over a range of indices: all that api/ needs of the VM.
#ifndef KS_VM_RUN_H
#define KS_VM_RUN_H

#include "base/isa.h"
#include "base/workers.h"
#include "vm/baked.h"
#include "vm/program.h"

// Registers and logs, kept from run to run. It starts as NULL, and serves one run at a time.
typedef struct ks_vm_machine ks_vm_machine;
void ks_vm_release(ks_vm_machine **machine);

#define KS_VM_MAX_FORMS 8

// The baked forms of a program, which its owner supplies, and the one that suited its last run.
typedef struct ks_vm_forms {
  const ks_baked_program *all[KS_VM_MAX_FORMS], *chosen;
  int count;
  bool settled;           // `chosen` holds for `best` and the present ports
  ks_baked_set best, set; // what the run allows, and what it uses
  int64_t first, end;     // the indices that it may run
  int step;               // and how many at a time: a power of two
} ks_vm_forms;

// A program with what it keeps between runs. The owner supplies zeroed arrays of the header's
// sizes.
typedef struct ks_vm_job {
  ks_vm_program program;
  ks_vm_memory *memories;
  ks_vm_port *ports;
  int64_t judged_first, judged_count; // the ports are independent over this range, if count > 0
  bool effects_meet;                  // two of them may reach one element
  ks_vm_forms forms;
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

// Chooses among the job's forms, for its ports as they are.
void ks_vm_choose_form(ks_vm_job *job, ks_baked_set best);

typedef struct ks_vm_setting {
  ks_vm_machine **machine;
  ks_workers *workers;
  ks_isa isa;
  bool judge_only; // refuse what a run would refuse, and stop there
  ks_vm_sayings *sayings;
  ks_baked_set set;
  bool baked;   // use a baked form if one suits
  bool insists; // and if none does, stop with UNBAKED
} ks_vm_setting;

// Whether a run of `count`, with the memories of the last one, would be shared among threads.
bool ks_vm_is_worth_sharing(const ks_vm_job *job, int64_t count);

// `first + count` is at most KS_VM_MAX_INDEX. A refusal comes before any write. A fault is that of
// the lowest index, whatever the setting.
ks_vm_outcome ks_vm_run(ks_vm_job *job, int64_t first, int64_t count, const ks_vm_setting *setting);

#endif
