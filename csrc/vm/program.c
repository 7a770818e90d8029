#include "vm/program.h"

#define OP_OPERANDS(NAME, operands, cost, meaning) operands,
#define OP_COST(NAME, operands, cost, meaning) cost,
static const char op_operands[][KS_VM_OPERANDS + 1] = {KS_VM_OPS(OP_OPERANDS)};
static const unsigned char op_costs[] = {KS_VM_OPS(OP_COST)};

// For the choice between one thread and many, a loop is taken to make this many trips.
#define GUESSED_TRIPS 16

static bool lay_out(ks_vm_program *program, void *text, size_t size, ks_error *error) {
  ks_vm_header head;
  if (size < sizeof head) return ks_fail(error, "it has no header");
  memcpy(&head, text, sizeof head);
  if (head.cells < KS_VM_CELL_FREE || head.cells > KS_VM_MAX_CELLS ||
      head.tables > KS_VM_MAX_TABLES || head.accesses > KS_VM_MAX_ACCESSES ||
      head.instructions > KS_VM_MAX_INSTRUCTIONS || head.registers > KS_VM_MAX_REGISTERS ||
      head.masks > KS_VM_MAX_REGISTERS || head.memories > KS_VM_MAX_MEMORIES ||
      head.trips > KS_VM_MAX_TRIPS || head.body == 0 || head.body >= head.fallback ||
      head.fallback > head.instructions)
    return ks_fail(error, "its header is past a limit");

  // Every count is below 2^16, so no sum wraps.
  size_t end = sizeof head;
#define SECTION(name, record)                                                                      \
  size_t name = end;                                                                               \
  end += head.name * sizeof(ks_vm_##record);
  KS_VM_SECTIONS(SECTION)
#undef SECTION
  if (size != end) return ks_fail(error, "its size is not what its header says");
  unsigned char *bytes = text;
  *program = (ks_vm_program){.size = head,
                             .cells = (ks_vm_cell *)(bytes + cells),
                             .tables = (const ks_vm_table *)(bytes + tables),
                             .accesses = (const ks_vm_access *)(bytes + accesses),
                             .code = (const ks_vm_instruction *)(bytes + instructions)};
  return true;
}

static bool verify_accesses(const ks_vm_program *program, ks_error *error) {
  const ks_vm_header *size = &program->size;
  for (uint32_t k = 0; k < size->accesses; k++) {
    ks_vm_access access = program->accesses[k];
    if (access.memory >= size->memories || access.type >= KS_TYPE_COUNT ||
        access.role >= KS_VM_ROLE_COUNT || access.modulus < 0 || access.low >= size->registers ||
        access.high >= size->registers || access.residue >= size->registers ||
        access.enabled >= size->masks)
      return ks_fail(error, "access %u names something that does not exist", k);
  }
  return true;
}

static bool verify_operand(const ks_vm_program *program, uint32_t pc, char kind, uint32_t value) {
  const ks_vm_header *size = &program->size;
  switch (kind) {
  case 'V':
  case 'v': return value < size->registers;
  case 'M':
  case 'm':
  case 'h': return value < size->masks;
  case 'c': return value < size->cells;
  case 'k': return value < size->tables;
  case 't': {
    if (value >= size->tables) return false;
    ks_vm_table table = program->tables[value];
    return table.count > 0 && table.cell < size->cells && table.count <= size->cells - table.cell;
  }
  case 'n': return value < 64;
  case 'g': return pc >= size->body && value < size->memories;
  case 'u': return pc >= size->body && value < KS_VM_MAX_DEPTH;
  case 'j': return value < size->instructions;
  default: {
#define ROLE_LETTER(NAME, name, letter) letter,
    static const char roles[] = {KS_VM_ROLES(ROLE_LETTER)};
    return pc >= size->body && value < size->accesses &&
           roles[program->accesses[value].role] == kind;
  }
  }
}

// The loops that are open at an instruction. A skip must land in the loop that it starts in.
typedef struct nesting {
  int depth;
  uint32_t start[KS_VM_MAX_DEPTH];     // the LOOP that opened each
  uint32_t reach[KS_VM_MAX_DEPTH + 1]; // the furthest target of a skip, outside them and in each
  uint64_t targets[KS_VM_MAX_INSTRUCTIONS / 64]; // marks where skips land...
  uint8_t landing[KS_VM_MAX_INSTRUCTIONS];       // ...and the depth that they come from
} nesting;

static bool verify_control(const ks_vm_program *program, uint32_t pc, nesting *loops) {
  const uint16_t *operand = program->code[pc].operand;
  if ((loops->targets[pc / 64] >> pc % 64 & 1) && loops->landing[pc] != loops->depth) return false;
  bool in_body = pc >= program->size.body;
  bool is_last = pc + 1 == program->size.body || pc + 1 == program->size.fallback ||
                 pc + 1 == program->size.instructions;
  switch (program->code[pc].op) {
  case KS_OP_END: return is_last && loops->depth == 0;
  case KS_OP_FAULT:
  case KS_OP_SAY: return in_body && !is_last;
  case KS_OP_MEET:
    return !is_last && operand[1] != operand[2] && operand[1] != operand[3] &&
           operand[2] != operand[3];
  case KS_OP_SKIP: {
    uint32_t to = operand[1];
    bool marked = loops->targets[to / 64] >> to % 64 & 1;
    if (!in_body || to <= pc || (marked && loops->landing[to] != loops->depth)) return false;
    loops->targets[to / 64] |= UINT64_C(1) << to % 64;
    loops->landing[to] = (uint8_t)loops->depth;
    if (to > loops->reach[loops->depth]) loops->reach[loops->depth] = to;
    return true;
  }
  case KS_OP_LOOP:
    if (!in_body || is_last || loops->depth == KS_VM_MAX_DEPTH || operand[0] != loops->depth)
      return false;
    loops->start[loops->depth++] = pc;
    loops->reach[loops->depth] = 0;
    return true;
  case KS_OP_AGAIN:
  case KS_OP_ONWARD:
    if (is_last || loops->depth == 0 || loops->reach[loops->depth] > pc) return false;
    loops->depth--;
    return operand[1] == loops->start[loops->depth] + 1 && operand[2] == loops->depth;
  default: return !is_last;
  }
}

// Notes what a run must know of an instruction. `used` marks the accesses of the body's effects.
static void survey(ks_vm_program *program, uint32_t pc, bool in_loop, bool *used) {
  const ks_vm_instruction *at = &program->code[pc];
  const char *kinds = op_operands[at->op], *walk = strchr(kinds, 'u');
  bool in_body = pc >= program->size.body && pc < program->size.fallback;
  int64_t cost = in_body ? (int64_t)op_costs[at->op] * (in_loop ? GUESSED_TRIPS : 1) : 0;
  program->cost += cost;
  program->says |= at->op == KS_OP_SAY;
  program->defers_late |= at->op == KS_OP_NARROW && program->has_effects;
  program->updates |= at->op == KS_OP_STOREADD || at->op == KS_OP_STORESUB;
  if (walk && at->operand[walk - kinds] >= program->walks)
    program->walks = at->operand[walk - kinds] + 1U;
  if (kinds[0] != 'a' && kinds[0] != 'l') return;
  program->effect_cost += cost;
  program->has_effects = true;
  program->effects_loop |= in_loop;
  if (in_loop || (in_body && used[at->operand[0]])) program->effects_once = false;
  used[at->operand[0]] = true;
}

bool ks_vm_load(ks_vm_program *program, void *text, size_t size, ks_error *error) {
  if (!lay_out(program, text, size, error) || !verify_accesses(program, error)) return false;
  nesting loops = {0};
  bool used[KS_VM_MAX_ACCESSES] = {false};
  program->effects_once = true;
  for (uint32_t pc = 0; pc < program->size.instructions; pc++) {
    const ks_vm_instruction *instruction = &program->code[pc];
    if (instruction->op >= KS_OP_COUNT) return ks_fail(error, "instruction %u has no opcode", pc);
    const char *kinds = op_operands[instruction->op];
    for (int k = 0; kinds[k]; k++)
      if (!verify_operand(program, pc, kinds[k], instruction->operand[k]))
        return ks_fail(error, "operand %d of instruction %u is out of range", k + 1, pc);
    if (!verify_control(program, pc, &loops))
      return ks_fail(error, "instruction %u breaks the nesting of loops and skips", pc);
    survey(program, pc, loops.depth > 0, used);
  }
  return true;
}
