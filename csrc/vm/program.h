// A kernel's program, and the verifier that every program passes before it runs. The VM knows
// nothing of the compiler; lua/game/sim/kernel/emit.lua writes this layout.
#ifndef KS_VM_PROGRAM_H
#define KS_VM_PROGRAM_H

#include "base/element.h"
#include "base/error.h"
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
  X(EFFECTS, 1 << 24) /* of one block */                                                           \
  X(INDEX, 0x7fffffff)

#define KS_VM_LIMIT_CONSTANT(NAME, value) KS_VM_MAX_##NAME = (value),
enum { KS_VM_LIMITS(KS_VM_LIMIT_CONSTANT) };

#define KS_VM_OPERANDS 5

typedef struct ks_vm_instruction {
  uint16_t op, operand[KS_VM_OPERANDS], unused[2];
} ks_vm_instruction;

// Key `first + k` has the cell `cell + k`.
typedef struct ks_vm_table {
  int64_t first;
  uint32_t cell, count;
} ks_vm_table;

typedef enum ks_vm_role { KS_VM_READ, KS_VM_WRITE, KS_VM_ADD, KS_VM_APPEND } ks_vm_role;

// One way in which the program touches a memory. It claims that its index is `scale * i + rest`,
// with `low <= rest <= high` and `rest - residue` a multiple of `modulus`. Independence is judged
// on these claims; bounds never are.
typedef struct ks_vm_access {
  int32_t scale, modulus; // a modulus of 0 says that rest is `low`
  uint16_t memory;
  uint8_t type, role;
  uint16_t low, high, residue; // lane registers, read after the prologue
  uint16_t enabled;            // a mask register: with no bit set, this run does not get there
  uint32_t unused;
} ks_vm_access;

// The text of a program is this header, then its cells, tables, accesses and instructions.
typedef struct ks_vm_header {
  uint32_t cells, tables, accesses, instructions;
  uint32_t body; // the prologue, before this, runs once; the rest runs for each block
  uint32_t registers, masks, memories;
  uint32_t trips;
  // Where the lanes that a NARROW deferred start again, once the others have ended; or the number
  // of instructions, if there is no such part.
  uint32_t fallback;
} ks_vm_header;

// A run sets these two cells; its caller may set any other.
enum { KS_VM_CELL_FIRST, KS_VM_CELL_LAST, KS_VM_CELL_FREE };

typedef struct ks_vm_program {
  ks_vm_header size;
  uint64_t *cells;
  const ks_vm_table *tables;
  const ks_vm_access *accesses;
  const ks_vm_instruction *code;
  int64_t cost; // of a block, in additions
  bool has_effects;
  bool adds_once; // the body only adds, and through each access at most once a block
} ks_vm_program;

// Verifies `text`, which is aligned to 8 bytes, and points `program` into it. A program that passes
// ends, and touches nothing but its registers, its cells and the memories of its run.
bool ks_vm_load(ks_vm_program *program, void *text, size_t size, ks_error *error);

#endif
