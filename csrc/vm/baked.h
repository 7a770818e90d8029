// All that the library and a baked file know of each other. A baked file holds this text, and is
// used only by a library whose stamp it has.
//
// A baked program replaces ranges of its instructions with functions, its segments. The lanes run
// whatever lies between them, and the prologue and the fallback.
#ifndef KS_VM_BAKED_H
#define KS_VM_BAKED_H

#include "base/isa.h"
#include "vm/port.h"

// The key in a Lua state's registry of its list of ks_baked_file, as light userdata. As the state
// closes, the list is emptied and given an element 0.
#define KS_BAKED_FILES "game.sim.baked"

// What a segment works on. `registers`, `masks`, `alive` and `deferred` are those of the block.
typedef struct ks_baked_frame {
  const ks_vm_port *ports;
  const ks_vm_memory *memories;
  const uint64_t *cells;
  uint64_t (*registers)[64];
  uint64_t *masks;
  ks_vm_walk *walks;
  uint64_t alive, deferred;
  ks_vm_outcome fault; // its index starts as INT64_MAX
} ks_baked_frame;

// Runs the indices from `first` up to `end`, a whole number of its steps, and stops at a fault.
// Every access with a modulus of 0 must be in bounds for all of them. It returns the first index
// that it did not run.
//
// A part of a program runs on one block. A segment that is the whole body runs on any range, and
// may stop short at a step that it has not yet written to, for the lanes to deal with.
typedef int64_t ks_baked_code(ks_baked_frame *frame, int64_t first, int64_t end);

// The instruction sets of ks_isa, and one that only baked code has. Set n has 2 << n lanes.
typedef enum ks_baked_set { KS_BAKED_PORTABLE, KS_BAKED_AVX2, KS_BAKED_AVX512 } ks_baked_set;

// The CPUs from before VBMI2 slow their clocks for AVX-512, and the whole game with them.
static inline ks_baked_set ks_baked_best(void) {
  if (ks_isa_best() != KS_ISA_AVX2) return KS_BAKED_PORTABLE;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw"))
    return KS_BAKED_AVX512;
#endif
  return KS_BAKED_AVX2;
}

typedef struct ks_baked_segment {
  uint32_t from, to;
  uint32_t vectors;       // how many it takes together: 1, 2 or 4
  ks_baked_code *code[3]; // by set; NULL if it was not built for that one
} ks_baked_segment;

// What the code takes for granted of one access in a run. Each field may be 0, for nothing. Other
// accesses are numbered from 1.
typedef struct ks_baked_access {
  int32_t stride;
  int32_t offset;  // in bytes, from the access that `record` names
  uint16_t record; // those with the same one have its bytes to themselves
  uint16_t peer;   // it has as many elements as that one
  bool free;       // it is not policed
} ks_baked_access;

typedef struct ks_baked_program {
  uint64_t key; // the hash of the text
  const unsigned char
      *text; // the program with 0 for each input, then a byte for each cell: 1 for an input
  uint32_t size, segment_count;
  bool whole;
  const ks_baked_segment *segments;
  const ks_baked_access *accesses; // NULL if it serves any memory
} ks_baked_program;

typedef struct ks_baked_file {
  uint64_t stamp; // first in every release
  uint32_t count;
  const ks_baked_program *programs;
} ks_baked_file;

#endif
