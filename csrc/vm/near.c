// SEEK and MEET: the walk over a grid's neighbours, through the cursors of base/near.h.
#include "vm/worker.h"

_Static_assert(KS_NEAR_LANES == KS_VM_LANES, "a cursor serves one block");

void ks_vm_seek(ks_vm_worker *worker, const ks_vm_instruction *at) {
  const ks_near *near = &worker->job->memories[at->operand[0]].near;
  const ks_vm_register *registers = worker->registers;
  ks_vm_walk *walk = &worker->walks[at->operand[4]];
  walk->next = near->next;
  if (!near->next) return;
  near->start(&walk->cursor, near->grid, KS_VM_LANES, worker->masks[at->operand[5]] & worker->alive,
              registers[at->operand[1]].f, registers[at->operand[2]].f,
              registers[at->operand[3]].f);
}

void ks_vm_meet(ks_vm_worker *worker, const ks_vm_instruction *at) {
  ks_vm_register *registers = worker->registers;
  ks_vm_walk *walk = &worker->walks[at->operand[4]];
  uint64_t walking = worker->masks[at->operand[5]] & worker->alive, met = 0;
  ks_near_trips trip = {.j = registers[at->operand[1]].i,
                        .dx = registers[at->operand[2]].f,
                        .dz = registers[at->operand[3]].f,
                        .masks = &met,
                        .room = 1};
  bool found = walk->next && walk->next(&walk->cursor, walking, &trip);
  worker->masks[at->operand[0]] = found ? met : 0;
}
