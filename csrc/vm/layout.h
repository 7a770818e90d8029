// The bytes of a program, defined once. The structures below are made from these lists, and so are
// the formats with which lua/game/sim/kernel/layout.lua writes and reads them.
#ifndef KS_VM_LAYOUT_H
#define KS_VM_LAYOUT_H

#include <stdint.h>

#define KS_VM_OPERANDS 7

// In the list of a record, a field is X(type, name, the bounds of an array or nothing).
// clang-format off
#define KS_VM_HEADER(X)                                                                            \
  X(uint32_t, cells, )                                                                             \
  X(uint32_t, tables, )                                                                            \
  X(uint32_t, accesses, )                                                                          \
  X(uint32_t, instructions, )                                                                      \
  X(uint32_t, body, ) /* the prologue, before this, runs once; the rest runs for each block */     \
  X(uint32_t, registers, )                                                                         \
  X(uint32_t, masks, )                                                                             \
  X(uint32_t, memories, )                                                                          \
  X(uint32_t, trips, ) /* the limit of an AGAIN */                                                 \
  /* Where the lanes that a NARROW deferred start again, once the others have ended; or the */     \
  /* number of instructions, if there is no such part. */                                          \
  X(uint32_t, fallback, )

// Key `first + k` has the cell `cell + k`.
#define KS_VM_TABLE(X) X(int64_t, first, ) X(uint32_t, cell, ) X(uint32_t, count, )

// One way in which the program touches a memory. It claims that its index is `scale * i + rest`,
// with `low <= rest <= high` and `rest - residue` a multiple of `modulus`. Independence is judged
// on these claims; bounds never are.
#define KS_VM_ACCESS(X)                                                                            \
  X(int32_t, scale, )                                                                              \
  X(int32_t, modulus, ) /* 0 says that rest is `low` */                                            \
  X(uint16_t, memory, )                                                                            \
  X(uint8_t, type, )                                                                               \
  X(uint8_t, role, )                                                                               \
  X(uint16_t, low, ) /* this and the next two are lane registers, read after the prologue */       \
  X(uint16_t, high, )                                                                              \
  X(uint16_t, residue, )                                                                           \
  X(uint16_t, enabled, ) /* a mask register: with no bit set, this run does not get there */       \
  X(uint32_t, unused, )

#define KS_VM_INSTRUCTION(X) X(uint16_t, op, ) X(uint16_t, operand, [KS_VM_OPERANDS])

// The text of a program is its header and then these, in order. X(the header's count, record).
// A cell is 64 bits: a double or an integer.
#define KS_VM_SECTIONS(X)                                                                          \
  X(cells, cell) X(tables, table) X(accesses, access) X(instructions, instruction)

// X(NAME, name, the letter of an operand that names such an access). Those from ADD are effects.
#define KS_VM_ROLES(X) X(READ, read, 'r') X(WRITE, write, 'w') X(ADD, add, 'a') X(APPEND, append, 'l')

// A run sets the cells FIRST and LAST; its caller may set any from FREE on.
#define KS_VM_CELLS(X) X(FIRST) X(LAST) X(FREE)
// clang-format on

#define KS_VM_FIELD(type, name, bounds) type name bounds;
typedef struct ks_vm_header {
  KS_VM_HEADER(KS_VM_FIELD)
} ks_vm_header;
typedef uint64_t ks_vm_cell;
typedef struct ks_vm_table {
  KS_VM_TABLE(KS_VM_FIELD)
} ks_vm_table;
typedef struct ks_vm_access {
  KS_VM_ACCESS(KS_VM_FIELD)
} ks_vm_access;
typedef struct ks_vm_instruction {
  KS_VM_INSTRUCTION(KS_VM_FIELD)
} ks_vm_instruction;

#define KS_VM_ROLE_CONSTANT(NAME, name, letter) KS_VM_##NAME,
typedef enum ks_vm_role { KS_VM_ROLES(KS_VM_ROLE_CONSTANT) KS_VM_ROLE_COUNT } ks_vm_role;

#define KS_VM_CELL_CONSTANT(NAME) KS_VM_CELL_##NAME,
enum { KS_VM_CELLS(KS_VM_CELL_CONSTANT) };

#endif
