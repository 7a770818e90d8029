// A libFuzzer target: whatever program the verifier accepts must touch nothing outside its views.
// Each view has an allocation of its own, so AddressSanitizer sees past its ends, and the bytes
// between its elements are checked here. A stand-in for the grid gives any slots, however wild.
#include <stdlib.h>

#include "vm/run.h"

enum {
  MEMORIES = 6,
  LIST = 1,
  GRID = 3,
  CELLS = 12,
  TABLES = 2,
  ACCESSES = 6,
  REGISTERS = 6,
  // Two more, and one more mask, which only the instructions before an ONWARD name.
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

// A program in the making.
typedef struct draft {
  ks_vm_instruction *code;
  uint16_t count, depth, loops[KS_VM_MAX_DEPTH];
} draft;

enum { REFUEL = 3, LONGEST = 64, STRAY = 255 };

static void put(draft *to, ks_vm_instruction instruction) { to->code[to->count++] = instruction; }

// An ONWARD need not end, so its lanes are those that have fuel left.
static void close_loop(draft *to, uint16_t op, uint16_t mask) {
  if (op == KS_OP_ONWARD) {
    put(to, (ks_vm_instruction){KS_OP_ISUB, {FUEL, FUEL, ONE}});
    put(to, (ks_vm_instruction){KS_OP_ILT, {FUEL, ONE, FUEL}});
    put(to, (ks_vm_instruction){KS_OP_BOTH, {FUEL, FUEL, mask}});
    mask = FUEL;
  }
  to->depth--;
  put(to, (ks_vm_instruction){op, {mask, to->loops[to->depth] + 1, to->depth}});
}

static void end_part(draft *to) {
  while (to->depth > 0) close_loop(to, KS_OP_ONWARD, 0);
  put(to, (ks_vm_instruction){.op = KS_OP_END});
}

// An operand of its kind; or for the byte STRAY, the first number that is too large.
static uint16_t operand(const draft *to, char kind, uint8_t byte) {
#define ROLE_LETTER(NAME, name, letter) letter,
  static const char roles[] = {KS_VM_ROLES(ROLE_LETTER) 0};
  const char *role = strchr(roles, kind);
  if (role) return byte == STRAY ? ACCESSES : (role - roles + byte / 128 * 4) % ACCESSES;
  switch (kind) {
  case 'c': return byte == STRAY ? CELLS : byte % CELLS;
  case 't':
  case 'k': return byte == STRAY ? TABLES : byte % TABLES;
  case 'g': return byte == STRAY ? MEMORIES : byte < 192 ? GRID : byte % MEMORIES;
  case 'u': return byte == STRAY ? KS_VM_MAX_DEPTH : byte % 2;
  case 'n': return byte == STRAY ? 64 : byte % 64;
  case 'j': return byte == STRAY ? to->count : to->count + 1 + byte % 8;
  default: return byte == STRAY ? (kind == 'V' || kind == 'v' ? ONE : FUEL) + 1 : byte % REGISTERS;
  }
}

static void put_bytes(draft *to, const uint8_t bytes[8]) {
#define OPERANDS(NAME, operands, cost, meaning) operands,
  static const char *const kinds[] = {KS_VM_OPS(OPERANDS) ""};
  // The instructions on grids and memory come last in the list, and get most bytes that are no
  // opcode. LOOP and NARROW get the rest.
  ks_vm_instruction made = {.op = *bytes};
  if (*bytes > KS_OP_COUNT)
    made.op = *bytes > 240   ? KS_OP_LOOP
              : *bytes > 232 ? KS_OP_NARROW
                             : KS_OP_SEEK + *bytes % (KS_OP_COUNT - KS_OP_SEEK);
  for (int k = 0; kinds[made.op][k]; k++)
    made.operand[k] = operand(to, kinds[made.op][k], bytes[k + 1]);
  if (made.op == KS_OP_MEET && bytes[7] % 4) { // as a rule, of a walk that has started
    const uint16_t *own = made.operand;
    put(to, (ks_vm_instruction){KS_OP_SEEK, {GRID, own[1], own[2], own[3], own[4], own[5]}});
    for (int k = 2; k <= 3; k++) made.operand[k] = (made.operand[k - 1] + 1) % REGISTERS;
  }
  if (made.op == KS_OP_LOOP && to->depth < 4) {
    made.operand[0] = to->depth;
    to->loops[to->depth++] = to->count;
  }
  if ((made.op == KS_OP_AGAIN || made.op == KS_OP_ONWARD) && to->depth > 0)
    close_loop(to, made.op, made.operand[0]);
  else
    put(to, made);
}

// Random bytes almost never pass, so most inputs are bent toward a program, with each number left
// free to be one too large.
static size_t shape(unsigned char *text, fixed *input, const uint8_t *rest, size_t size) {
  for (int k = 0; k < ACCESSES; k++) {
    ks_vm_access *access = &input->accesses[k];
    keep_near(&access->memory, MEMORIES);
    uint16_t *registers[] = {&access->low, &access->high, &access->residue, &access->enabled};
    for (int n = 0; n < 4; n++) keep_near(registers[n], REGISTERS);
    access->role = access->role > 200 ? access->role % (KS_VM_ROLE_COUNT + 1) : k % 4;
    if (access->role == KS_VM_APPEND && access->type < 250) access->memory = LIST;
    access->modulus = access->modulus == -7 ? -7 : (int32_t)((uint32_t)access->modulus % 40);
    if (access->scale % 2) access->scale %= 9;
    access->type = input->types[access->memory % MEMORIES] % KS_TYPE_COUNT + access->type / 255;
  }
  for (int k = 0; k < CELLS; k++)
    if (input->cells[k] >> 63 == 0) input->cells[k] %= ELEMENTS;
  // The most fuel fills a block's log.
  input->cells[KS_VM_CELL_FREE + FUEL] = input->fuel == 255 ? 2100 : input->fuel % 8;
  input->cells[KS_VM_CELL_FREE + ONE] = 1;

  ks_vm_header head = {.cells = CELLS,
                       .tables = TABLES,
                       .accesses = ACCESSES,
                       .registers = ONE + 1,
                       .masks = FUEL + 1,
                       .memories = MEMORIES,
                       .trips = 3};
  size_t data = sizeof *input - offsetof(fixed, cells);
  draft made = {.code = (ks_vm_instruction *)(text + sizeof head + data)};
  while (made.count < OPENING) put(&made, opening(made.count));
  size_t count = size / 8 < LONGEST ? size / 8 : LONGEST;
  for (size_t k = 0; k <= count; k++) {
    if (!head.body && (k == count || k + 200 >= input->body)) {
      end_part(&made);
      head.body = made.count;
    }
    if (head.body && !head.fallback && (k == count || k + 1 == input->fallback % LONGEST)) {
      end_part(&made);
      head.fallback = made.count;
    }
    if (k < count) put_bytes(&made, rest + 8 * k);
  }
  if (made.count > head.fallback) end_part(&made);
  // No skip may pass the fuel and land on its ONWARD.
  for (ks_vm_instruction *at = made.code; at < made.code + made.count; at++)
    for (int k = 0; at->op == KS_OP_SKIP && k < REFUEL && at->operand[1] + k < made.count; k++)
      if (made.code[at->operand[1] + k].op == KS_OP_ONWARD) at->operand[1] += k - REFUEL;
  head.instructions = made.count;
  memcpy(text, &head, sizeof head);
  memcpy(text + sizeof head, input->cells, data);
  return sizeof head + data + made.count * sizeof *made.code;
}

// Whether a program that was not shaped is sure to end soon.
static bool ends(const ks_vm_program *program) {
  for (uint32_t pc = 0; pc < program->size.instructions; pc++)
    if (program->code[pc].op == KS_OP_ONWARD) return false;
  return program->size.trips <= 3;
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
  bool raw = k == 0, list = k == LIST;
  if (raw) span.type = KS_U8;
  span.stride = ks_type_size(span.type) + (raw || list ? 0 : input->strides[k % MEMORIES] % 29);
  span.data = memset(malloc(ks_span_extent(&span)), GAP, ks_span_extent(&span));
  if (list) span.count = *length;
  ks_near near = k == GRID ? (ks_near){input, mock_start, mock_next} : (ks_near){0};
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
  ks_vm_setting setting = {.machine = &machine, .isa = isa, .sayings = &said};
  ks_vm_outcome outcome = ks_vm_run(job, first, input->count, &setting);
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
  unsigned char *roomy = malloc(size + sizeof input + sizeof(ks_vm_instruction) * 8 * LONGEST);
  if (input.shaped)
    size = shape(roomy, &input, data, size);
  else
    memcpy(roomy, data, size);
  unsigned char *text = memcpy(malloc(size), roomy, size);
  free(roomy);

  ks_vm_job job = {0};
  ks_error error;
  if (ks_vm_load(&job.program, text, size, &error) && (input.shaped || ends(&job.program))) {
    run(&job, &input, KS_ISA_PORTABLE);
    run(&job, &input, ks_isa_best());
  }
  free(text);
  return 0;
}
