// Binding a program to the upvalues, fields and arguments of one run. See api/kernel.h.
#include "api/grid.h"
#include "api/kernel.h"
#include "api/native.h"

#define MAX_INDEX_CHAIN 16

static bool step_is_sound(const ks_step *step, uint32_t place, const ks_vm_header *size) {
  if (step->source >= KS_SOURCE_COUNT || step->demand >= KS_DEMAND_COUNT) return false;
  if (step->source > KS_FROM_ARGUMENT && step->parent >= place) return false;
  switch (step->demand) {
  case KS_IS_SAME:
  case KS_IS_TABLE:
  case KS_IS_BARE: return true;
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

static bool push_length(lua_State *L, int parent) {
  if (lua_istable(L, parent)) {
    lua_pushinteger(L, (lua_Integer)lua_rawlen(L, parent));
    return !has_metamethod(L, parent, "__len");
  }
  const ks_buffer *buffer = ks_buffer_test(L, parent);
  const ks_view *view = buffer ? NULL : luaL_testudata(L, parent, KS_VIEW);
  if (!buffer && !view) return false;
  lua_pushinteger(L, buffer ? buffer->size : view->span.count);
  return true;
}

static bool push_key_count(lua_State *L, int table) {
  if (!lua_istable(L, table) || has_metamethod(L, table, "__index")) return false;
  lua_Integer count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) count += lua_type(L, -2) == LUA_TNUMBER;
  lua_pushinteger(L, count);
  return true;
}

// The stack during a binding: the run's arguments, ..., the constants, then a value for each step.
typedef struct frame {
  int first, last, constants;
  const void *views; // the metatable
  ks_isa isa;
  bool ran_lua;
} frame;

static bool push_value(lua_State *L, const ks_step *step, frame *at) {
  int parent = at->constants + 1 + (int)(step->parent % KS_MAX_STEPS);
  switch (step->source) {
  case KS_FROM_CONSTANT: lua_rawgeti(L, at->constants, step->key); return true;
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
  case KS_FROM_LENGTH: return push_length(L, parent);
  case KS_FROM_KEYS: return push_key_count(L, parent);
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
static bool is_same(lua_State *L, const ks_step *step, const frame *at, int index) {
  bool same;
  if (lua_rawgeti(L, at->constants, step->target) != LUA_TNUMBER)
    same = lua_rawequal(L, -1, index);
  else if (lua_isinteger(L, -1))
    same = lua_isinteger(L, index) && lua_rawequal(L, -1, index);
  else
    same = lua_type(L, index) == LUA_TNUMBER && !lua_isinteger(L, index) &&
           float_bits(L, -1) == float_bits(L, index);
  lua_pop(L, 1);
  return same;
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

static inline bool take_value(lua_State *L, const ks_step *step, const frame *at, int index,
                              ks_vm_job *job) {
  switch (step->demand) {
  case KS_IS_SAME: return is_same(L, step, at, index);
  case KS_IS_INTEGER: {
    lua_Integer value = lua_isinteger(L, index) ? lua_tointeger(L, index) : 0;
    job->program.cells[step->target] = (uint64_t)value;
    uint64_t half = UINT64_C(1) << (step->shape - 1) % 64U;
    return lua_isinteger(L, index) && ((uint64_t)value + half) / 2 < half;
  }
  case KS_IS_FLOAT:
  case KS_IS_NUMBER:
    if (lua_type(L, index) != LUA_TNUMBER) return false;
    job->program.cells[step->target] = float_bits(L, index);
    return step->demand == KS_IS_NUMBER || !lua_isinteger(L, index);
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
  luaL_checkstack(L, (int)program->step_count + MAX_INDEX_CHAIN + 8, "binding a kernel");
  frame at = {first, last, lua_gettop(L) + 1, program->views, isa, false};
  if (lua_getiuservalue(L, -1, 1) != LUA_TTABLE) return false;
  const ks_step *steps = program->steps;
  for (int k = 0; k < (int)program->step_count; k++)
    if (!push_value(L, &steps[k], &at) ||
        !take_value(L, &steps[k], &at, at.constants + 1 + k, &program->job))
      return false;
  // An __index function may have made a view stale, or run this very program with other values.
  for (int k = 0; at.ran_lua && k < (int)program->step_count; k++)
    if (!take_value(L, &steps[k], &at, at.constants + 1 + k, &program->job)) return false;
  return true;
}
