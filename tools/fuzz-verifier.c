// A libFuzzer target: whatever program the verifier accepts must touch nothing outside its views.
// Each view has an allocation of its own, so AddressSanitizer sees past its ends, and the bytes
// between its elements are checked here.
#include <stdlib.h>

#include "vm/run.h"

enum {
  MEMORIES = 6,
  CELLS = 12,
  TABLES = 2,
  ACCESSES = 6,
  REGISTERS = 6,
  ELEMENTS = 140,
  GAP = 0xa5
};

// The part of an input that comes before its instructions.
typedef struct fixed {
  uint8_t shaped, first, count, body, fallback, types[MEMORIES], strides[MEMORIES], unused[7];
  uint64_t cells[CELLS];
  ks_vm_table tables[TABLES];
  ks_vm_access accesses[ACCESSES];
} fixed;

static void keep_near(uint16_t *operand, int limit) {
  *operand = *operand == 1000 ? limit : *operand % limit;
}

// A program that starts with full masks and small numbers gets as far as its memory.
enum { OPENING = 2 * REGISTERS - 2 };

static ks_vm_instruction opening(uint16_t pc) {
  if (pc < REGISTERS) return (ks_vm_instruction){KS_OP_CELL, {pc, KS_VM_CELL_FREE + pc}};
  return (ks_vm_instruction){KS_OP_ALL, {pc - REGISTERS}};
}

// Random bytes almost never pass, so most inputs are bent toward a program, with each number left
// free to be one too large.
static size_t shape(unsigned char *text, fixed *input, const uint8_t *rest, size_t size) {
  uint32_t count = (uint32_t)(size / 8) + 2 + OPENING;
  ks_vm_header head = {CELLS,
                       TABLES,
                       ACCESSES,
                       count,
                       OPENING + 1 + (input->body < 200 ? 0 : input->body % (count - OPENING - 1)),
                       REGISTERS,
                       REGISTERS,
                       MEMORIES,
                       3,
                       count};
  if (input->fallback > head.body && input->fallback < count) head.fallback = input->fallback;
  for (ks_vm_access *access = input->accesses; access < input->accesses + ACCESSES; access++) {
    keep_near(&access->memory, MEMORIES);
    uint16_t *registers[] = {&access->low, &access->high, &access->residue, &access->enabled};
    for (int k = 0; k < 4; k++) keep_near(registers[k], REGISTERS);
    access->role = access->role == 200 ? 4 : access->role % 4;
    access->modulus = access->modulus == -7 ? -7 : (int32_t)((uint32_t)access->modulus % 40);
    if (access->scale % 2) access->scale %= 9;
    access->type = input->types[access->memory % MEMORIES] % KS_TYPE_COUNT + access->type / 255;
  }
  for (int k = 0; k < CELLS; k++)
    if (input->cells[k] >> 63 == 0) input->cells[k] %= ELEMENTS;
  size_t data = sizeof *input - offsetof(fixed, cells);
  memcpy(text, &head, sizeof head);
  memcpy(text + sizeof head, input->cells, data);
  ks_vm_instruction *code = (ks_vm_instruction *)(text + sizeof head + data);
  for (uint32_t pc = 0; pc < count; pc++) {
    code[pc] = pc < OPENING ? opening((uint16_t)pc) : (ks_vm_instruction){.op = KS_OP_END};
    if (pc < OPENING || pc + 1 == head.body || pc + 1 == head.fallback || pc + 1 == count) continue;
    // The instructions on memory come last in the list, and get every byte that is no opcode.
    code[pc].op = *rest <= KS_OP_COUNT ? *rest : KS_OP_LOAD + *rest % (KS_OP_COUNT - KS_OP_LOAD);
    rest++;
    for (int k = 0; k < KS_VM_OPERANDS; k++, rest++)
      code[pc].operand[k] = *rest < 128 ? *rest : *rest % REGISTERS;
  }
  return sizeof head + data + count * sizeof *code;
}

static ks_vm_memory make_memory(const fixed *input, uint32_t k, int64_t *length) {
  ks_span span = {.type = input->types[k % MEMORIES] % KS_TYPE_COUNT, .count = ELEMENTS};
  bool raw = k == 0, list = k == 1;
  if (raw) span.type = KS_U8;
  span.stride = ks_type_size(span.type) + (raw || list ? 0 : input->strides[k % MEMORIES] % 29);
  span.data = memset(malloc(ks_span_extent(&span)), GAP, ks_span_extent(&span));
  if (list) span.count = *length;
  return (ks_vm_memory){span, raw, k != 2, list ? ELEMENTS : -1, length, {0}};
}

static void check_and_free(const ks_vm_memory *memory) {
  const ks_span *span = &memory->span;
  int size = memory->writable ? ks_type_size(span->type) : 0;
  for (int64_t k = 0; span->stride > size && k < span->count - 1; k++)
    for (int64_t at = size; at < span->stride; at++)
      if (ks_span_at(span, k)[at] != GAP) abort();
  free(span->data);
}

static void run(ks_vm_job *job, const fixed *input, ks_isa isa) {
  static ks_vm_machine *machine;
  int64_t length = 5;
  job->memories = calloc(job->program.size.memories + 1, sizeof *job->memories);
  job->ports = calloc(job->program.size.accesses + 1, sizeof *job->ports);
  job->judged_count = 0;
  for (uint32_t k = 0; k < job->program.size.memories; k++)
    job->memories[k] = make_memory(input, k, &length);
  int64_t first = input->first == 255 ? KS_VM_MAX_INDEX - 255 : input->first;
  ks_vm_run(job, first, input->count, (ks_vm_setting){&machine, NULL, isa, false});
  if (length > ELEMENTS) abort();
  for (uint32_t k = 0; k < job->program.size.memories; k++) check_and_free(&job->memories[k]);
  free(job->memories);
  free(job->ports);
  ks_vm_release(&machine); // so that the next program has exactly the registers that it asks for
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fixed input;
  if (size < sizeof input) return 0;
  memcpy(&input, data, sizeof input);
  data += sizeof input;
  size -= sizeof input;
  unsigned char *roomy = malloc(2 * size + 3 * sizeof input);
  if (input.shaped)
    size = shape(roomy, &input, data, size);
  else
    memcpy(roomy, data, size);
  unsigned char *text = memcpy(malloc(size), roomy, size);
  free(roomy);

  ks_vm_job job;
  ks_error error;
  if (ks_vm_load(&job.program, text, size, &error) && job.program.size.trips <= 3) {
    run(&job, &input, KS_ISA_PORTABLE);
    run(&job, &input, ks_isa_best());
  }
  free(text);
  return 0;
}
