// What the compiler must know of the VM, as Lua tables: its instructions, limits and names, and
// where each field of a program's records lies. Nothing here is a fact of its own.
#include "api/core.h"
#include "api/kernel.h"
#include "grid/grid.h"

static void add_op(lua_State *L, const char *name, ks_vm_op code, const char *operands, int cost,
                   const char *meaning) {
  lua_createtable(L, 0, 3);
  ks_set_integer(L, "code", code);
  ks_set_integer(L, "cost", cost);
  lua_pushstring(L, operands);
  lua_setfield(L, -2, "operands");
  lua_pushstring(L, meaning);
  lua_setfield(L, -2, "meaning");
  lua_setfield(L, -2, name);
}

static void append(lua_State *L) { lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1); }

static void add_field(lua_State *L, const char *name, size_t offset, size_t size, size_t total,
                      bool is_signed) {
  lua_createtable(L, 0, 5);
  lua_pushstring(L, name);
  lua_setfield(L, -2, "name");
  ks_set_integer(L, "offset", (lua_Integer)offset);
  ks_set_integer(L, "size", (lua_Integer)size);
  ks_set_integer(L, "count", (lua_Integer)(total / size));
  lua_pushboolean(L, is_signed);
  lua_setfield(L, -2, "signed");
  append(L);
}

static void add_section(lua_State *L, const char *name, const char *record) {
  lua_createtable(L, 0, 2);
  lua_pushstring(L, name);
  lua_setfield(L, -2, "name");
  lua_pushstring(L, record);
  lua_setfield(L, -2, "record");
  append(L);
}

#define TABLE(name, entries)                                                                       \
  lua_newtable(L);                                                                                 \
  entries lua_setfield(L, -2, name)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define FIELD(type, name, bounds)                                                                  \
  add_field(L, #name, offsetof(record, name), sizeof(type), sizeof(type bounds), (type)-1 < 1);
#define RECORD(name, type, fields)                                                                 \
  {                                                                                                \
    typedef type record;                                                                           \
    TABLE(name, fields(FIELD) ks_set_integer(L, "size", sizeof(record)););                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

static void add_records(lua_State *L) {
  RECORD("header", ks_vm_header, KS_VM_HEADER)
  RECORD("table", ks_vm_table, KS_VM_TABLE)
  RECORD("access", ks_vm_access, KS_VM_ACCESS)
  RECORD("instruction", ks_vm_instruction, KS_VM_INSTRUCTION)
  RECORD("step", ks_step, KS_STEP)
  RECORD("entry", ks_entry, KS_ENTRY)
}

void ks_add_kernel_layout(lua_State *L) {
#define OP(NAME, operands, cost, meaning) add_op(L, #NAME, KS_OP_##NAME, operands, cost, meaning);
#define LIMIT(NAME, value) ks_set_integer(L, #NAME, value);
#define TYPE(NAME, name, ctype) ks_set_integer(L, #name, KS_##NAME);
#define ROLE(NAME, name, letter) ks_set_integer(L, #name, KS_VM_##NAME);
#define CELL(NAME) ks_set_integer(L, #NAME, KS_VM_CELL_##NAME);
#define SECTION(name, record) add_section(L, #name, #record);
#define SOURCE(NAME) ks_set_integer(L, #NAME, KS_FROM_##NAME);
#define DEMAND(NAME) ks_set_integer(L, #NAME, KS_IS_##NAME);
#define KIND(NAME) ks_set_integer(L, #NAME, KS_KIND_##NAME);
#define LIBM(name, result) ks_set_integer(L, #name, KS_LIBM_##name);
  TABLE("ops", KS_VM_OPS(OP));
  TABLE("limits", KS_VM_LIMITS(LIMIT) LIMIT(STEPS, KS_MAX_STEPS) LIMIT(ELEMENTS, KS_MAX_ELEMENTS)
                      LIMIT(SLOTS, KS_GRID_MAX_SLOTS) LIMIT(COLUMN_DEPTH, KS_MAX_COLUMN_DEPTH));
  TABLE("libm", KS_VM_LIBM(LIBM));
  TABLE("types", KS_TYPES(TYPE));
  TABLE("roles", KS_VM_ROLES(ROLE));
  TABLE("cells", KS_VM_CELLS(CELL));
  TABLE("sections", KS_VM_SECTIONS(SECTION));
  TABLE("records", add_records(L););
  TABLE("sources", KS_STEP_SOURCES(SOURCE));
  TABLE("demands", KS_STEP_DEMANDS(DEMAND));
  TABLE("kinds", KS_KINDS(KIND));
}
