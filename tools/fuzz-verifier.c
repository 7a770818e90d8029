// A libFuzzer target: whatever program the verifier accepts must touch nothing outside its views.
// Each view has an allocation of its own, so AddressSanitizer sees past its ends, and the bytes
// between its elements are checked here. A stand-in for the grid gives any slots, however wild.
#include <stdlib.h>

#include "vm/run.h"

enum {
  MEMORIES = 6,
  CELLS = 12,
  TABLES = 2,
  ACCESSES = 6,
  REGISTERS = 6,
  // Two more, which only the instructions of `refuel` name. So does one more mask, FUEL.
  FUEL = REGISTERS,
  ONE,
  ELEMENTS = 140,
  GAP = 0xa5
};

// The part of an input that comes before its instructions.
typedef struct fixed {
  uint8_t shaped, first, count, body, fallback, types[MEMORIES], strides[MEMORIES], fuel, unused[6];
  uint64_t cells[CELLS];
  ks_vm_table tables[TABLES];
  ks_vm_access accesses[ACCESSES];
} fixed;

static void keep_near(uint16_t *operand, int limit) {
  *operand = *operand == 1000 ? limit : *operand % limit;
}

// A program that starts with full masks and small numbers gets as far as its memory.
enum { OPENING = 2 * REGISTERS };

static ks_vm_instruction opening(uint16_t pc) {
  if (pc <= ONE) return (ks_vm_instruction){KS_OP_CELL, {pc, KS_VM_CELL_FREE + pc}};
  return (ks_vm_instruction){KS_OP_ALL, {pc - ONE - 1}};
}

// An ONWARD need not end, so one runs only after these, and only if nothing else names the fuel.
enum { REFUEL = 3 };

static void refuel(ks_vm_instruction *to, uint16_t mask) {
  to[0] = (ks_vm_instruction){KS_OP_ISUB, {FUEL, FUEL, ONE}};
  to[1] = (ks_vm_instruction){KS_OP_ILT, {FUEL, ONE, FUEL}};
  to[2] = (ks_vm_instruction){KS_OP_BOTH, {FUEL, FUEL, mask}};
}

static bool is_fuelled(const ks_vm_program *program, uint32_t pc) {
  const ks_vm_instruction *at = program->code + pc;
  if (pc < REFUEL || at->op != KS_OP_ONWARD || at->operand[0] != FUEL) return false;
  ks_vm_instruction expected[REFUEL];
  refuel(expected, at[-1].operand[2]);
  return memcmp(expected, at - REFUEL, sizeof expected) == 0;
}

// Whether a shaped program is sure to end soon.
static bool ends(const ks_vm_program *program, bool shaped) {
  bool onward = false, spilt = !shaped;
  for (uint32_t pc = program->size.instructions; pc-- > 0;) {
    const ks_vm_instruction *at = program->code + pc;
    onward |= at->op == KS_OP_ONWARD;
    if (is_fuelled(program, pc)) {
      pc -= REFUEL;
      continue;
    }
    spilt |= at->op == KS_OP_ONWARD;
    if (at->op == KS_OP_SKIP)
      for (uint32_t k = 0; k < REFUEL && at->operand[1] + k < program->size.instructions; k++)
        spilt |= program->code[at->operand[1] + k].op == KS_OP_ONWARD;
    for (int k = 0; pc >= OPENING && k < (at->op == KS_OP_MEET ? 4 : 1); k++)
      spilt |= at->operand[k] == FUEL || at->operand[k] == ONE;
  }
  return program->size.trips <= 3 && !(onward && spilt);
}

// Closes the loop that is open with an ONWARD at `pc`, if the instructions before it leave room.
static void close_with_fuel(ks_vm_instruction *code, uint32_t pc, uint32_t body) {
  for (uint32_t start = pc - REFUEL; pc > body + REFUEL && start-- > body;) {
    if (code[start].op != KS_OP_LOOP) continue;
    refuel(code + pc - REFUEL, code[pc].operand[0] % REGISTERS);
    code[pc] = (ks_vm_instruction){KS_OP_ONWARD, {FUEL, start + 1, code[start].operand[0]}};
    return;
  }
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
                       ONE + 1,
                       FUEL + 1,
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
  // The most fuel fills a block's log, with two effects in the loop.
  input->cells[KS_VM_CELL_FREE + FUEL] = input->fuel == 255 ? 1200 : input->fuel % 8;
  input->cells[KS_VM_CELL_FREE + ONE] = 1;
  size_t data = sizeof *input - offsetof(fixed, cells);
  memcpy(text, &head, sizeof head);
  memcpy(text + sizeof head, input->cells, data);
  ks_vm_instruction *code = (ks_vm_instruction *)(text + sizeof head + data);
  for (uint32_t pc = 0; pc < count; pc++) {
    code[pc] = pc < OPENING ? opening((uint16_t)pc) : (ks_vm_instruction){.op = KS_OP_END};
    if (pc < OPENING || pc + 1 == head.body || pc + 1 == head.fallback || pc + 1 == count) continue;
    // The instructions on grids and memory come last in the list, and get every byte that is no
    // opcode.
    code[pc].op = *rest <= KS_OP_COUNT ? *rest : KS_OP_SEEK + *rest % (KS_OP_COUNT - KS_OP_SEEK);
    rest++;
    for (int k = 0; k < KS_VM_OPERANDS; k++, rest++)
      code[pc].operand[k] = *rest < 128 ? *rest : *rest % REGISTERS;
    if (code[pc].op == KS_OP_ONWARD) close_with_fuel(code, pc, head.body);
  }
  return sizeof head + data + count * sizeof *code;
}

// Each lane meets its own x as a slot, twice.
typedef struct __attribute__((may_alias)) mock_cursor {
  int64_t slots[KS_NEAR_LANES];
  uint64_t lanes;
  int left;
} mock_cursor;

static void mock_start(ks_near_cursor *cursor, const void *grid, int width, uint64_t lanes,
                       const double *x, const double *z, const double *radius) {
  mock_cursor *mock = (mock_cursor *)cursor;
  if (!grid || width != KS_NEAR_LANES) abort();
  memcpy(mock->slots, z, sizeof mock->slots);
  memcpy(mock->slots, radius, sizeof mock->slots);
  memcpy(mock->slots, x, sizeof mock->slots);
  mock->lanes = lanes;
  mock->left = 3;
}

static int mock_next(ks_near_cursor *cursor, uint64_t walking, const ks_near_trips *trips) {
  mock_cursor *mock = (mock_cursor *)cursor;
  if (mock->left == 0 || trips->dx == trips->dz) abort(); // never started; not apart
  if (mock->left == 1 || !(mock->lanes &= walking)) return 0;
  mock->left--;
  memcpy(trips->j, mock->slots, sizeof mock->slots);
  memcpy(trips->dx, mock->slots, sizeof mock->slots);
  memcpy(trips->dz, mock->slots, sizeof mock->slots);
  trips->masks[0] = mock->lanes;
  return 1;
}

static ks_vm_memory make_memory(const fixed *input, uint32_t k, int64_t *length) {
  ks_span span = {.type = input->types[k % MEMORIES] % KS_TYPE_COUNT, .count = ELEMENTS};
  bool raw = k == 0, list = k == 1;
  if (raw) span.type = KS_U8;
  span.stride = ks_type_size(span.type) + (raw || list ? 0 : input->strides[k % MEMORIES] % 29);
  span.data = memset(malloc(ks_span_extent(&span)), GAP, ks_span_extent(&span));
  if (list) span.count = *length;
  ks_near near = k == 3 ? (ks_near){input, mock_start, mock_next} : (ks_near){0};
  return (ks_vm_memory){span, raw, k != 2, list ? ELEMENTS : -1, length, near};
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
  ks_vm_sayings said = {0};
  ks_vm_outcome outcome =
      ks_vm_run(job, first, input->count, &(ks_vm_setting){&machine, NULL, isa, false, &said});
  int64_t last = outcome.status == KS_VM_DONE ? first + input->count - 1 : outcome.index;
  for (size_t k = 0; k < said.count; k++) {
    int64_t index = said.records[k].where, least = k ? said.records[k - 1].where : first;
    if (index < least || index > last || job->program.code[said.records[k].pc].op != KS_OP_SAY)
      abort();
  }
  free(said.records);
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

  ks_vm_job job = {0};
  ks_error error;
  if (ks_vm_load(&job.program, text, size, &error) && ends(&job.program, input.shaped)) {
    run(&job, &input, KS_ISA_PORTABLE);
    run(&job, &input, ks_isa_best());
  }
  free(text);
  return 0;
}
