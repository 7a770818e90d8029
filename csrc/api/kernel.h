// A compiled kernel as Lua holds it: a verified program, and the steps that bind it to the Lua
// values of one run. lua/game/sim/kernel/bindings.lua writes the steps.
#ifndef KS_API_KERNEL_H
#define KS_API_KERNEL_H

#include "api/memory.h"
#include "vm/run.h"

#define KS_PROGRAM "game.sim.program"
#define KS_MAX_STEPS 32768

// Where a step's value comes from. `parent` is an earlier step.
#define KS_STEP_SOURCES(X)                                                                         \
  X(CONSTANT) /* constants[key] */                                                                 \
  X(ARGUMENT) /* the run's argument number `key`, after first and count */                         \
  X(UPVALUE)  /* the parent's upvalue number `key` */                                              \
  X(FIELD)    /* parent[constants[key]], through __index tables */                                 \
  X(ELEMENT)  /* parent[key], likewise */                                                          \
  X(GLOBAL)   /* as FIELD, and through an __index function, which busted's globals have */         \
  X(LENGTH)   /* #parent, or a buffer's size */                                                    \
  X(KEYS)     /* how many of the parent's keys are numbers */                                      \
  X(PARENT)   /* the parent again */

// What the value must be for the program to hold, and what becomes of it. Those that fill a cell
// stand from INTEGER to NUMBER.
#define KS_STEP_DEMANDS(X)                                                                         \
  X(SAME)    /* constants[target], and of the same number type */                                  \
  X(INTEGER) /* an integer of `shape` bits, with its sign, into cell `target` */                   \
  X(FLOAT)   /* a float, likewise */                                                               \
  X(NUMBER)  /* any number, likewise, as a float */                                                \
  X(TABLE)   /* any table */                                                                       \
  X(BARE)    /* a table with no __eq */                                                            \
  X(BUFFER)  /* a buffer, into memory `target` */                                                  \
  X(GRID)    /* a grid, likewise */                                                                \
  X(VIEW)    /* a view whose ks_view_shape is `shape`, likewise */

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
// ks_profile_now.
int ks_profile_set(lua_State *L);
double ks_profile_now(void);
void ks_profile_note(lua_State *L, int64_t count, double began, int compiles);

// load(text, steps, constants, notes) gives a program, or raises if it does not verify.
int ks_program_load(lua_State *L);

// Fills the cells and memories of the program on top of the stack from the values of a run, whose
// arguments are at `first` to `last`. False if it was compiled for other values. It leaves on the
// stack all that the memories point into, and runs no Lua code after it has looked at them.
bool ks_program_bind(lua_State *L, ks_program *program, int first, int last, ks_isa isa);

#endif
