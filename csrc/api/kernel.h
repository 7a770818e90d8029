// A compiled kernel as Lua holds it: a verified program, and the steps that bind it to the Lua
// values of one run. lua/game/sim/kernel/front/steps.lua writes the steps.
#ifndef KS_API_KERNEL_H
#define KS_API_KERNEL_H

#include "api/memory.h"
#include "vm/run.h"

#define KS_PROGRAM "game.sim.program"
#define KS_MAX_STEPS 32768

// Where a step's value comes from. `parent` is an earlier step.
#define KS_STEP_SOURCES(X)                                                                         \
  X(CONSTANT)  /* constants[key] */                                                                \
  X(COUNT)     /* how many arguments the run has, after first and count */                         \
  X(ARGUMENT)  /* the one of those with the number `key` */                                        \
  X(UPVALUE)   /* the parent's upvalue number `key` */                                             \
  X(FIELD)     /* parent[constants[key]], through __index tables */                                \
  X(ELEMENT)   /* parent[key], likewise */                                                         \
  X(GLOBAL)    /* as FIELD, and through an __index function, which busted's globals have */        \
  X(RAW)       /* as FIELD, and through nothing */                                                 \
  X(METATABLE) /* the parent's, whatever its __metatable says */                                   \
  X(LENGTH)    /* #parent, or a buffer's size; a table may have a __len only if `key` is 1 */      \
  X(KEYS)      /* how many of the parent's keys are numbers; likewise for an __index */            \
  X(EQUALS)    /* whether the parent is constants[key] */                                          \
  X(EACH)   /* for a COLUMN: each element of the parent, an array with no holes; `key` as KEYS */  \
  X(PARENT) /* the parent again */

// What the value must be for the program to hold, and what becomes of it. Those that fill a cell
// stand from INTEGER to NUMBER.
#define KS_STEP_DEMANDS(X)                                                                         \
  X(ANY)     /* anything */                                                                        \
  X(SAME)    /* constants[target], and of the same number type */                                  \
  X(ALIAS)   /* likewise the value of the earlier step `target` */                                 \
  X(TABLE)   /* any table */                                                                       \
  X(BARE)    /* a table with no __eq */                                                            \
  X(INTEGER) /* an integer of `shape` bits, with its sign, into cell `target` */                   \
  X(FLOAT)   /* a float, likewise */                                                               \
  X(KIND)    /* of a kind that `shape` allows; the kind's number goes into cell `target` */        \
  X(WHOLE)   /* anything; the cell gets it if it is an integer, and else 0 */                      \
  X(NUMBER)  /* anything; the cell gets it as a float if it is a number, and else 0 */             \
  X(BUFFER)  /* a buffer, into memory `target` */                                                  \
  X(GRID)    /* a grid, likewise */                                                                \
  X(VIEW)    /* a view whose ks_view_shape is `shape`, likewise */                                 \
  X(COLUMN)  /* for each element of an array; see kernel_bind.c */

// The kinds of value, from 1. A shape has a bit for each that it allows, and in its high byte how
// many bits an integer may have. A REF is a string or a function.
#define KS_KINDS(X) X(INT) X(FLOAT) X(YES) X(NO) X(NIL) X(REF) X(TABLE)

#define KS_KIND(NAME) KS_KIND_##NAME,
enum { KS_KIND_NONE, KS_KINDS(KS_KIND) };

// The most elements in an array whose length is an input, and the most steps from one to a column.
#define KS_MAX_ELEMENTS (1 << 24)
#define KS_MAX_COLUMN_DEPTH 16

#define KS_STEP_SOURCE(NAME) KS_FROM_##NAME,
#define KS_STEP_DEMAND(NAME) KS_IS_##NAME,
enum { KS_STEP_SOURCES(KS_STEP_SOURCE) KS_SOURCE_COUNT };
enum { KS_STEP_DEMANDS(KS_STEP_DEMAND) KS_DEMAND_COUNT };

// A record, as those of vm/layout.h are.
#define KS_STEP(X)                                                                                 \
  X(uint8_t, source, )                                                                             \
  X(uint8_t, demand, )                                                                             \
  X(uint16_t, shape, )                                                                             \
  X(uint32_t, parent, )                                                                            \
  X(int32_t, key, )                                                                                \
  X(uint32_t, target, )

typedef struct ks_step {
  KS_STEP(KS_VM_FIELD)
} ks_step;

// What a COLUMN's memory holds for each element. `whole` is an integer, or a REF's number.
#define KS_ENTRY(X) X(int64_t, whole, ) X(double, real, ) X(int64_t, kind, )

typedef struct ks_entry {
  KS_ENTRY(KS_VM_FIELD)
} ks_entry;

static inline bool ks_step_fills_cell(const ks_step *step) {
  return step->demand >= KS_IS_INTEGER && step->demand <= KS_IS_NUMBER;
}

// Its user values are the table of constants, what the compiler keeps for messages, the
// metatable of views, and `text`.
typedef struct ks_program {
  ks_vm_job job;
  const ks_step *steps;
  uint32_t step_count;
  const void *views; // that metatable
  const char *text;  // by which its baked forms are found, with its hash
  size_t text_size;
  uint64_t key;
  size_t files_seen; // one more than the baked files that there were when it last looked
  bool missed;       // and none of them had a form for it
} ks_program;

// All that a program may depend on in a view.
static inline int ks_view_shape(const ks_view *view) {
  return (int)view->span.type << 2 | view->readonly << 1 | (view->capacity >= 0);
}

// Adds to the table on top of the stack what the compiler must know of the VM.
void ks_add_kernel_layout(lua_State *L);

// Likewise add, set, min, max, list and append.
void ks_add_kernel_effects(lua_State *L);

// kernel_profile.c. setProfiler(note) has each run end with note(k, count, seconds, compiles),
// until setProfiler(nil). The kernel is at index 1, and the run `began` at a time of
// ks_system_seconds.
int ks_profile_set(lua_State *L);
void ks_profile_note(lua_State *L, int64_t count, double began, int compiles);

// load(text, steps, constants, notes) gives a program, or raises if it does not verify.
int ks_program_load(lua_State *L);

// Fills the cells and memories of the program on top of the stack from the values of a run, whose
// arguments are at `first` to `last`. False if it was compiled for other values. It leaves on the
// stack all that the memories point into, and runs no Lua code after it has looked at them.
bool ks_program_bind(lua_State *L, ks_program *program, int first, int last, ks_isa isa);

#endif
