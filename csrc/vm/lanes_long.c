// The instructions whose meanings are too long to stand unrolled in lanes.c.
#include "vm/block.h"
#include "vm/meanings.h"

#define VECTORS_OF(n) ((wu *)&worker->registers[at->operand[n]])

INLINE void look_up(wu *to, const wu *keys, const uint64_t *cells, ks_vm_table of) {
  if (of.count == 0) __builtin_unreachable(); // the verifier refuses it
  wide_table table = wide_open_table(cells, (uint64_t)of.first, of.count);
  EACH_VECTOR(k) to[k] = wide_LOOKUP(keys[k], table);
}

void KS_LANES(ks_vm_lookup)(ks_vm_worker *worker, const ks_vm_instruction *at) {
  const ks_vm_program *program = &worker->job->program;
  ks_vm_table of = program->tables[at->operand[2]];
  const uint64_t *cells = program->cells + of.cell;
  // Each call is compiled for its size of table.
  if (of.count <= 4)
    look_up(VECTORS_OF(0), VECTORS_OF(1), cells, of); // NOLINT(bugprone-branch-clone)
  else if (of.count <= 8)
    look_up(VECTORS_OF(0), VECTORS_OF(1), cells, of);
  else
    look_up(VECTORS_OF(0), VECTORS_OF(1), cells, of);
}

void KS_LANES(ks_vm_divide)(ks_vm_worker *worker, const ks_vm_instruction *at) {
  wu *to = VECTORS_OF(0);
  const wu *a = VECTORS_OF(1), *b = VECTORS_OF(2);
  if (at->op == KS_OP_IDIV) {
    for (int k = 0; k < VECTORS; k++) to[k] = wide_IDIV(a[k], b[k]);
  } else if (at->op == KS_OP_IMOD) {
    for (int k = 0; k < VECTORS; k++) to[k] = wide_IMOD(a[k], b[k]);
  } else {
    uint64_t live = worker->masks[at->operand[3]] & worker->alive;
    if (live && at->op == KS_OP_FMOD)
      EACH_VECTOR(k) to[k] = wide_FMOD(a[k], b[k], wide_part(live, k));
    else if (live)
      for (int k = 0; k < VECTORS; k++) to[k] = wide_FREM(a[k], b[k], wide_part(live, k));
  }
}
