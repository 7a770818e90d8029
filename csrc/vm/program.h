// A kernel's program, and the verifier that every program passes before it runs. The VM knows
// nothing of the compiler.
#ifndef KS_VM_PROGRAM_H
#define KS_VM_PROGRAM_H

#include "base/element.h"
#include "base/error.h"
#include "vm/layout.h"
#include "vm/ops.h"

// X(NAME, value). The compiler reads these, and refuses with the user's line.
#define KS_VM_LIMITS(X)                                                                            \
  X(INSTRUCTIONS, 32768)                                                                           \
  X(REGISTERS, 8192)                                                                               \
  X(CELLS, 65535)                                                                                  \
  X(TABLES, 4096)                                                                                  \
  X(ACCESSES, 8192)                                                                                \
  X(MEMORIES, 4096)                                                                                \
  X(DEPTH, 32)                                                                                     \
  X(TRIPS, 1 << 20)                                                                                \
  X(SAYINGS, 1 << 20) /* of one run */                                                             \
  X(INDEX, 0x7fffffff)

#define KS_VM_LIMIT_CONSTANT(NAME, value) KS_VM_MAX_##NAME = (value),
enum { KS_VM_LIMITS(KS_VM_LIMIT_CONSTANT) };

typedef struct ks_vm_program {
  ks_vm_header size;
  uint64_t *cells;
  const ks_vm_table *tables;
  const ks_vm_access *accesses;
  const ks_vm_instruction *code;
  int64_t cost;        // of a block, in additions
  int64_t effect_cost; // the part of that which is effects
  uint32_t walks;      // how many it needs
  bool has_effects, says;
  bool effects_once; // the body has an effect through each access at most once a block
  bool effects_loop; // some effect is in a loop
  bool defers_late;  // a NARROW follows an effect
  bool updates;      // it has a STOREADD or a STORESUB
} ks_vm_program;

// Verifies `text`, which is aligned to 8 bytes, and points `program` into it. A program that passes
// touches nothing but its registers, its cells and the memories of its run. Only an ONWARD can keep
// it from ending, as a numeric `for` can keep Lua.
bool ks_vm_load(ks_vm_program *program, void *text, size_t size, ks_error *error);

#endif
