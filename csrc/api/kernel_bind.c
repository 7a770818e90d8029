// Binding a program to the upvalues, fields and arguments of one run. See api/kernel.h.
#include "api/grid.h"
#include "api/kernel.h"
#include "api/native.h"

#define MAX_INDEX_CHAIN 16

static bool step_is_sound(const ks_step *step, uint32_t place, const ks_vm_header *size) {
  if (step->source >= KS_SOURCE_COUNT || step->demand >= KS_DEMAND_COUNT) return false;
  if (step->source > KS_FROM_ARGUMENT && step->parent >= place) return false;
  switch (step->demand) {
  case KS_IS_ANY:
  case KS_IS_SAME:
  case KS_IS_TABLE:
  case KS_IS_BARE: return true;
  case KS_IS_ALIAS: return step->target < place;
  case KS_IS_COLUMN: return step->source > KS_FROM_ARGUMENT && step->target < size->memories;
  case KS_IS_BUFFER:
  case KS_IS_GRID:
  case KS_IS_VIEW: return step->target < size->memories;
  default: return ks_step_fills_cell(step) && step->target < size->cells;
  }
}

int ks_program_load(lua_State *L) {
  size_t text_size, steps_size;
  const char *text = ks_arg_string(L, 1, "text", &text_size);
  const char *steps = ks_arg_string(L, 2, "steps", &steps_size);
  luaL_checktype(L, 3, LUA_TTABLE);
  lua_settop(L, 4);
  ks_vm_header size;
  if (text_size < sizeof size || text_size % 8) ks_arg_refuse(L, 1, "text", "a program");
  memcpy(&size, text, sizeof size);
  if (size.memories > KS_VM_MAX_MEMORIES || size.accesses > KS_VM_MAX_ACCESSES)
    ks_arg_refuse(L, 1, "text", "a program");
  if (steps_size % sizeof(ks_step) || steps_size > KS_MAX_STEPS * sizeof(ks_step))
    ks_arg_refuse(L, 2, "steps", "a list of steps");

  size_t state_size = sizeof(ks_program) + size.memories * sizeof(ks_vm_memory) +
                      size.accesses * sizeof(ks_vm_port);
  unsigned char *block = lua_newuserdatauv(L, state_size + text_size + steps_size, 4);
  ks_program *program = memset(block, 0, state_size);
  program->job.memories = (ks_vm_memory *)(program + 1);
  program->job.ports = (ks_vm_port *)(program->job.memories + size.memories);
  program->steps = memcpy(block + state_size + text_size, steps, steps_size);
  program->step_count = (uint32_t)(steps_size / sizeof(ks_step));

  ks_error error;
  if (!ks_vm_load(&program->job.program, memcpy(block + state_size, text, text_size), text_size,
                  &error))
    ks_raise(L, "the kernel's program does not verify: %s", error.text);
  for (uint32_t k = 0; k < program->step_count; k++)
    if (!step_is_sound(&program->steps[k], k, &size))
      ks_raise(L, "the kernel's program does not verify: step %d is out of range", (int)k);
  // A memory that no step binds stays like this: empty, and no list.
  for (uint32_t k = 0; k < size.memories; k++)
    program->job.memories[k] = (ks_vm_memory){.span.stride = 1, .capacity = -1};

  lua_pushvalue(L, 3);
  lua_setiuservalue(L, -2, 1);
  lua_pushvalue(L, 4);
  lua_setiuservalue(L, -2, 2);
  luaL_getmetatable(L, KS_VIEW);
  program->views = lua_topointer(L, -1);
  lua_setiuservalue(L, -2, 3);
  ks_native_identify(L, program, text, text_size);
  lua_setiuservalue(L, -2, 4);
  luaL_setmetatable(L, KS_PROGRAM);
  return 1;
}

// luaL_getmetafield interns its name, but every metamethod's name is interned already.
static bool has_metamethod(lua_State *L, int index, const char *name) {
  if (luaL_getmetafield(L, index, name) == LUA_TNIL) return false;
  lua_pop(L, 1);
  return true;
}

static int push_raw(lua_State *L, const ks_step *step, int table, int constants) {
  if (step->source == KS_FROM_ELEMENT) return lua_rawgeti(L, table, step->key);
  lua_rawgeti(L, constants, step->key);
  return lua_rawget(L, table);
}

static bool push_field(lua_State *L, const ks_step *step, int table, int constants) {
  if (!lua_istable(L, table)) return false;
  if (push_raw(L, step, table, constants) != LUA_TNIL) return true;
  int result = lua_gettop(L);
  for (int depth = 0; depth < MAX_INDEX_CHAIN; depth++) {
    int type = luaL_getmetafield(L, table, "__index");
    if (type != LUA_TTABLE) {
      lua_settop(L, result);
      return type == LUA_TNIL;
    }
    table = lua_gettop(L);
    if (push_raw(L, step, table, constants) != LUA_TNIL) {
      lua_replace(L, result);
      lua_settop(L, result);
      return true;
    }
    lua_pop(L, 1);
  }
  return false;
}

static bool push_length(lua_State *L, int parent, bool raw) {
  if (lua_istable(L, parent)) {
    lua_pushinteger(L, (lua_Integer)lua_rawlen(L, parent));
    return raw || !has_metamethod(L, parent, "__len");
  }
  const ks_buffer *buffer = ks_buffer_test(L, parent);
  const ks_view *view = buffer ? NULL : luaL_testudata(L, parent, KS_VIEW);
  if (!buffer && !view) return false;
  lua_pushinteger(L, buffer ? buffer->size : view->span.count);
  return true;
}

// How many of its keys are numbers; or -1 if it is no table, or has an __index that matters.
static lua_Integer count_keys(lua_State *L, int table, bool raw) {
  if (!lua_istable(L, table) || (!raw && has_metamethod(L, table, "__index"))) return -1;
  lua_Integer count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) count += lua_type(L, -2) == LUA_TNUMBER;
  return count;
}

// The stack during a binding: the run's arguments, ..., the constants, then a value for each step.
typedef struct frame {
  int first, last, constants;
  const void *views; // the metatable
  const ks_step *steps;
  ks_isa isa;
  bool ran_lua, again; // `again` is the second look at the values, which must run no Lua
} frame;

static int value_of(const frame *at, uint32_t step) {
  return at->constants + 1 + (int)(step % KS_MAX_STEPS);
}

static inline bool push_value(lua_State *L, const ks_step *step, frame *at, int parent) {
  switch (step->source) {
  case KS_FROM_CONSTANT: lua_rawgeti(L, at->constants, step->key); return true;
  case KS_FROM_COUNT: lua_pushinteger(L, at->last - at->first + 1); return true;
  case KS_FROM_ARGUMENT:
    if (step->key >= 1 && step->key <= at->last - at->first + 1)
      lua_pushvalue(L, at->first + step->key - 1);
    else
      lua_pushnil(L);
    return true;
  case KS_FROM_UPVALUE:
    return lua_isfunction(L, parent) && !lua_iscfunction(L, parent) &&
           lua_getupvalue(L, parent, step->key) != NULL;
  case KS_FROM_GLOBAL:
    if (!lua_istable(L, parent)) return false;
    if (push_raw(L, step, parent, at->constants) != LUA_TNIL) return true;
    lua_pop(L, 1);
    lua_rawgeti(L, at->constants, step->key);
    lua_gettable(L, parent);
    return at->ran_lua = true;
  case KS_FROM_RAW:
    if (!lua_istable(L, parent)) return false;
    push_raw(L, step, parent, at->constants);
    return true;
  case KS_FROM_METATABLE:
    if (!lua_getmetatable(L, parent)) lua_pushnil(L);
    return true;
  case KS_FROM_LENGTH: return push_length(L, parent, step->key);
  case KS_FROM_KEYS: lua_pushinteger(L, count_keys(L, parent, step->key)); return true;
  case KS_FROM_EQUALS: {
    lua_rawgeti(L, at->constants, step->key);
    bool equal = lua_rawequal(L, -1, parent);
    lua_pop(L, 1);
    lua_pushboolean(L, equal);
    return true;
  }
  case KS_FROM_EACH:
  case KS_FROM_PARENT: lua_pushvalue(L, parent); return true;
  default: return push_field(L, step, parent, at->constants);
  }
}

static uint64_t float_bits(lua_State *L, int index) {
  uint64_t bits;
  ks_store_number(&bits, KS_F64, lua_tonumber(L, index));
  return bits;
}

// Lua's own equality would take 1 for 1.0 and 0.0 for -0.0, and no NaN for itself.
static bool is_same(lua_State *L, int type_of_a, int a, int b) {
  if (type_of_a != LUA_TNUMBER) return lua_rawequal(L, a, b);
  if (lua_isinteger(L, a)) return lua_isinteger(L, b) && lua_rawequal(L, a, b);
  return lua_type(L, b) == LUA_TNUMBER && !lua_isinteger(L, b) &&
         float_bits(L, a) == float_bits(L, b);
}

static bool take_view(lua_State *L, const ks_step *step, const frame *at, int index,
                      ks_vm_memory *memory) {
  ks_view *view = lua_touserdata(L, index);
  if (!view || !lua_getmetatable(L, index)) return false;
  bool is_view = lua_topointer(L, -1) == at->views;
  lua_pop(L, 1);
  if (!is_view || !ks_view_refresh(view) || ks_view_shape(view) != step->shape) return false;
  *memory = (ks_vm_memory){.span = view->span,
                           .writable = !view->readonly,
                           .capacity = view->capacity,
                           .length = &view->span.count};
  return true;
}

static bool fits(lua_Integer value, unsigned bits) {
  uint64_t half = UINT64_C(1) << (bits - 1) % 64U;
  return ((uint64_t)value + half) / 2 < half;
}

// Describes the value at `index`. False if `shape` does not allow it.
static bool describe(lua_State *L, int index, unsigned shape, ks_entry *entry) {
  *entry = (ks_entry){.kind = KS_KIND_REF};
  switch (lua_type(L, index)) {
  case LUA_TNIL: entry->kind = KS_KIND_NIL; break;
  case LUA_TBOOLEAN: entry->kind = lua_toboolean(L, index) ? KS_KIND_YES : KS_KIND_NO; break;
  case LUA_TTABLE: entry->kind = KS_KIND_TABLE; break;
  case LUA_TNUMBER:
    entry->real = lua_tonumber(L, index);
    entry->kind = lua_isinteger(L, index) ? KS_KIND_INT : KS_KIND_FLOAT;
    if (entry->kind == KS_KIND_INT) entry->whole = lua_tointeger(L, index);
    break;
  default: break;
  }
  return (shape >> entry->kind & 1) && fits(entry->whole, shape >> 8);
}

// Pushes what `depth` steps, from the last in `chain` to the first, make of the value on top of
// the stack, and sets `reached` unless they meet something that is no table on the way.
static bool follow(lua_State *L, const ks_step **chain, int depth, frame *at, bool *reached) {
  while (depth > 0 && lua_istable(L, -1))
    if (!push_value(L, chain[--depth], at, lua_gettop(L))) return false;
  *reached = depth == 0;
  return true;
}

// Pushes the buffer that the table on top of the stack keeps for entries, with room for `count`.
static ks_buffer *push_room(lua_State *L, frame *at, lua_Integer count) {
  lua_rawgeti(L, -1, 0);
  ks_buffer *room = ks_buffer_test(L, -1);
  if (room && room->size >= count * (int64_t)sizeof(ks_entry)) return room;
  if (at->again) return NULL;
  lua_pop(L, 1);
  room = ks_push_buffer(L, 2 * count * (int64_t)sizeof(ks_entry));
  at->ran_lua = true; // a finaliser, perhaps
  lua_pushvalue(L, -1);
  lua_rawseti(L, -3, 0);
  return room;
}

// A column is one thing about every element of an array, so a program that reads it holds for any
// length. The step's source is EACH, or applies to each element's value in its parent, which is a
// column too. Its own value is the array. constants[~place] gives the number of each string or
// function that it may meet, and keeps the memory of the entries at key 0.
static bool take_column(lua_State *L, const ks_step *step, frame *at, int array,
                        ks_vm_memory *memory) {
  const ks_step *chain[KS_MAX_COLUMN_DEPTH];
  int depth = 0, top = lua_gettop(L), known = top + 1;
  for (const ks_step *link = step; link->source != KS_FROM_EACH; link = &at->steps[link->parent]) {
    if (depth == KS_MAX_COLUMN_DEPTH || link->demand != KS_IS_COLUMN) return false;
    if (link->source == KS_FROM_GLOBAL) return false;
    chain[depth++] = link;
  }
  if (!lua_istable(L, array)) return false;
  lua_Integer count = (lua_Integer)lua_rawlen(L, array);
  if (count > KS_MAX_ELEMENTS || (depth == 0 && count_keys(L, array, step->key) != count))
    return false;
  if (lua_rawgeti(L, at->constants, ~(step - at->steps)) != LUA_TTABLE) return false;
  ks_buffer *room = push_room(L, at, count);
  if (!room) return false;

  ks_entry *entries = (ks_entry *)ks_buffer_data(room);
  for (lua_Integer k = 0; k < count; k++, lua_settop(L, known + 1)) {
    bool reached;
    if (lua_rawgeti(L, array, k + 1) == LUA_TNIL) return false;
    if (!follow(L, chain, depth, at, &reached)) return false;
    if (!describe(L, -1, step->shape, &entries[k]) && reached) return false;
    if (!reached || entries[k].kind != KS_KIND_REF) continue;
    if (lua_rawget(L, known) != LUA_TNUMBER) return false;
    entries[k].whole = lua_tointeger(L, -1);
  }
  ks_span bytes = {(unsigned char *)entries, 1, count * (int64_t)sizeof(ks_entry), KS_U8};
  *memory = (ks_vm_memory){bytes, .raw = true, .capacity = -1};
  lua_settop(L, top);
  return true;
}

static inline bool take_value(lua_State *L, const ks_step *step, frame *at, int index,
                              ks_vm_job *job) {
  switch (step->demand) {
  case KS_IS_ANY: return true;
  case KS_IS_SAME: {
    bool same = is_same(L, lua_rawgeti(L, at->constants, step->target), -1, index);
    lua_pop(L, 1);
    return same;
  }
  case KS_IS_ALIAS: return is_same(L, lua_type(L, index), index, value_of(at, step->target));
  case KS_IS_KIND: {
    ks_entry entry;
    bool allowed = describe(L, index, step->shape, &entry);
    job->program.cells[step->target] = (uint64_t)entry.kind;
    return allowed;
  }
  case KS_IS_COLUMN: return take_column(L, step, at, index, &job->memories[step->target]);
  case KS_IS_WHOLE:
  case KS_IS_INTEGER: {
    lua_Integer value = lua_isinteger(L, index) ? lua_tointeger(L, index) : 0;
    job->program.cells[step->target] = (uint64_t)value;
    return step->demand == KS_IS_WHOLE || (lua_isinteger(L, index) && fits(value, step->shape));
  }
  case KS_IS_FLOAT:
  case KS_IS_NUMBER: {
    bool is_number = lua_type(L, index) == LUA_TNUMBER;
    job->program.cells[step->target] = is_number ? float_bits(L, index) : 0;
    return step->demand == KS_IS_NUMBER || (is_number && !lua_isinteger(L, index));
  }
  case KS_IS_TABLE: return lua_istable(L, index);
  case KS_IS_BARE: return lua_istable(L, index) && !has_metamethod(L, index, "__eq");
  case KS_IS_BUFFER: {
    ks_buffer *buffer = ks_buffer_test(L, index);
    if (!buffer) return false;
    job->memories[step->target] = (ks_vm_memory){{ks_buffer_data(buffer), 1, buffer->size, KS_U8},
                                                 .raw = true,
                                                 .writable = true,
                                                 .capacity = -1};
    return true;
  }
  case KS_IS_GRID: return ks_to_near(L, index, at->isa, &job->memories[step->target].near);
  default: return take_view(L, step, at, index, &job->memories[step->target]);
  }
}

bool ks_program_bind(lua_State *L, ks_program *program, int first, int last, ks_isa isa) {
  luaL_checkstack(L, (int)program->step_count + MAX_INDEX_CHAIN + KS_MAX_COLUMN_DEPTH + 8,
                  "binding a kernel");
  frame at = {first, last, lua_gettop(L) + 1, program->views, program->steps, isa, false, false};
  if (lua_getiuservalue(L, -1, 1) != LUA_TTABLE) return false;
  const ks_step *steps = program->steps;
  for (int k = 0; k < (int)program->step_count; k++) {
    int parent = value_of(&at, steps[k].parent);
    if (steps[k].demand == KS_IS_COLUMN)
      lua_pushvalue(L, parent);
    else if (!push_value(L, &steps[k], &at, parent))
      return false;
    if (!take_value(L, &steps[k], &at, at.constants + 1 + k, &program->job)) return false;
  }
  at.again = true;
  // An __index function may have made a view stale, or run this very program with other values.
  for (int k = 0; at.ran_lua && k < (int)program->step_count; k++)
    if (!take_value(L, &steps[k], &at, at.constants + 1 + k, &program->job)) return false;
  return true;
}
