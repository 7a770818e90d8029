// The C half of game.sim.kernel: `run` and the settings. A run that has a program for its
// values never enters the compiler.
#include <stdlib.h>

#include "api/core.h"
#include "api/grid.h"
#include "api/kernel.h"
#include "api/native.h"

// The upvalues of `run`.
enum { KERNELS = 1, COMPILE, LOOP, FAIL, SAY, MISS, PROGRAMS, RUNTIME, BAKED };

// A finaliser that runs during a compile can change what was compiled for, but hardly every time.
#define MAX_ATTEMPTS 8

// Leaves the first of the kernel's programs that binds above the arguments, and moves it to the
// front of their list, which is the kernel's array part.
static ks_program *bind_any(lua_State *L, int top, const ks_runtime *runtime) {
  for (int place = 1; lua_rawgeti(L, 1, place) == LUA_TUSERDATA; place++) {
    ks_program *program = lua_touserdata(L, -1);
    if (!lua_getmetatable(L, -1) || !lua_rawequal(L, -1, lua_upvalueindex(PROGRAMS))) break;
    lua_pop(L, 1);
    if (ks_program_bind(L, program, 4, top, runtime->isa)) {
      if (place > 1) {
        lua_rawgeti(L, 1, 1);
        lua_rawseti(L, 1, place);
        lua_pushvalue(L, top + 1);
        lua_rawseti(L, 1, 1);
      }
      return program;
    }
    lua_settop(L, top);
  }
  lua_settop(L, top);
  return NULL;
}

static void call_with_arguments(lua_State *L, int upvalue, int top) {
  luaL_checkstack(L, top + 1, "too many arguments");
  lua_pushvalue(L, lua_upvalueindex(upvalue));
  for (int k = 1; k <= top; k++) lua_pushvalue(L, k);
  lua_call(L, top, 0);
}

// Gives the instructions, the bits and the indices of the sayings at its argument, as three arrays.
static int list_sayings(lua_State *L) {
  const ks_vm_sayings *said = lua_touserdata(L, 1);
  for (int part = 0; part < 3; part++) {
    lua_createtable(L, (int)said->count, 0);
    for (size_t k = 0; k < said->count; k++) {
      const ks_vm_effect *record = &said->records[k];
      const lua_Integer parts[] = {record->pc, (lua_Integer)record->value, record->where};
      lua_pushinteger(L, parts[part]);
      lua_rawseti(L, -2, (lua_Integer)k + 1);
    }
  }
  return 3;
}

// Hands over what the program on top of the stack said. If it failed, pushes the message.
static void report(lua_State *L, ks_vm_outcome outcome, ks_vm_sayings *said) {
#define STATUS_NAME(NAME, meaning) #NAME,
  static const char *const statuses[] = {KS_VM_STATUSES(STATUS_NAME)};
  int program = lua_gettop(L);
  lua_pushvalue(L, lua_upvalueindex(SAY));
  lua_getiuservalue(L, program, 2);
  lua_pushcfunction(L, list_sayings);
  lua_pushlightuserdata(L, said);
  int status = lua_pcall(L, 1, 3, 0);
  free(said->records);
  if (status != LUA_OK) lua_error(L);
  if (said->count > 0)
    lua_call(L, 4, 1);
  else
    lua_settop(L, program);
  lua_settop(L, program + 1);
  if (outcome.status == KS_VM_DONE) return;

  lua_pushvalue(L, lua_upvalueindex(FAIL));
  lua_getiuservalue(L, program, 2);
  lua_pushstring(L, statuses[outcome.status]);
  lua_pushinteger(L, outcome.first);
  lua_pushinteger(L, outcome.second);
  lua_pushinteger(L, outcome.index);
  lua_pushvalue(L, program + 1);
  lua_pushvalue(L, 1);
  lua_pushvalue(L, program);
  lua_call(L, 8, 1);
}

// Runs the program that is bound, which lies above the `top` arguments. A fault's message is left
// on top of the stack.
static ks_vm_status run_program(lua_State *L, int top, ks_runtime *runtime, ks_program *program,
                                int64_t first, int64_t count) {
  ks_vm_sayings said = {0};
  ks_vm_setting setting = {.machine = &runtime->machine,
                           .workers = runtime->workers,
                           .isa = runtime->isa,
                           .judge_only = runtime->plain,
                           .sayings = &said};
  ks_native_prepare(L, lua_upvalueindex(BAKED), program, runtime, &setting);
  ks_vm_outcome outcome = ks_vm_run(&program->job, first, count, &setting);
  if (runtime->closed) ks_vm_release(&runtime->machine);
  if (outcome.status == KS_VM_UNBAKED) {
    program->missed = true;
    lua_settop(L, top + 1);
    lua_pushvalue(L, lua_upvalueindex(MISS));
    lua_pushvalue(L, 1);
    lua_pushvalue(L, top + 1);
    lua_call(L, 2, 1);
  } else if (outcome.status != KS_VM_DONE || said.records) {
    lua_settop(L, top + 1);
    report(L, outcome, &said);
  } else if (setting.judge_only) {
    call_with_arguments(L, LOOP, top);
  }
  return outcome.status;
}

static int kernel_run(lua_State *L) {
  if (!lua_istable(L, 1) || !lua_getmetatable(L, 1) ||
      !lua_rawequal(L, -1, lua_upvalueindex(KERNELS)))
    ks_arg_fail(L, 1, "k must be a kernel: write k:run(first, count)");
  lua_pop(L, 1);
  int64_t first, count;
  ks_arg_range(L, 2, KS_VM_MAX_INDEX, &first, &count);

  int top = lua_gettop(L);
  ks_runtime *runtime = lua_touserdata(L, lua_upvalueindex(RUNTIME));
  double began = runtime->profiling ? ks_system_seconds() : 0;
  ks_vm_status status;
  int compiles = 0;
  for (int attempts = 0;; attempts++) {
    ks_program *program = bind_any(L, top, runtime);
    if (program) {
      status = run_program(L, top, runtime, program, first, count);
      if ((status != KS_VM_DEPENDENT && status != KS_VM_UNBAKED) || !lua_isnil(L, -1)) break;
      lua_settop(L, top);
    }
    if (attempts == MAX_ATTEMPTS) ks_raise(L, "the kernel's values keep changing as it compiles");
    if (!program) call_with_arguments(L, COMPILE, top);
    compiles += !program;
  }
  if (began != 0) ks_profile_note(L, count, began, compiles);
  return status == KS_VM_DONE ? 0 : lua_error(L);
}

// runner(metatable, compile, loop, fail, say, miss) gives the method `run`. The first two functions
// take its arguments. say(notes, instructions, bits, indices) takes what a run said, if anything,
// and fail(notes, status, first, second, index, the result of say, k, program) words an outcome.
// For DEPENDENT it may give nil instead, having dropped the program, and the run starts again. So
// may miss(k, program), which is called for a program that has no baked form.
static int kernel_runner(lua_State *L) {
  lua_settop(L, MISS);
  luaL_getmetatable(L, KS_PROGRAM);
  lua_pushlightuserdata(L, ks_get_runtime(L));
  luaL_getsubtable(L, LUA_REGISTRYINDEX, KS_BAKED_FILES);
  lua_pushcclosure(L, kernel_run, BAKED);
  return 1;
}

static int kernel_notes(lua_State *L) {
  luaL_checkudata(L, 1, KS_PROGRAM);
  lua_getiuservalue(L, 1, 2);
  return 1;
}

// shares(program, count) says whether such a run is large enough for threads.
static int kernel_shares(lua_State *L) {
  const ks_program *program = luaL_checkudata(L, 1, KS_PROGRAM);
  int64_t count = ks_arg_integer(L, 2, "count", 0, KS_VM_MAX_INDEX);
  lua_pushboolean(L, ks_vm_is_worth_sharing(&program->job, count));
  return 1;
}

// inspect(value) gives "buffer"; or "grid"; or "view", its shape, type, whether it is read-only and
// whether it is a list; or "stale"; or nothing.
static int kernel_inspect(lua_State *L) {
  ks_view *view = luaL_testudata(L, 1, KS_VIEW);
  if (!view || !ks_view_refresh(view)) {
    const char *other = luaL_testudata(L, 1, KS_GRID) ? "grid" : NULL;
    lua_pushstring(L, view ? "stale" : ks_buffer_test(L, 1) ? "buffer" : other);
    return 1;
  }
  lua_pushliteral(L, "view");
  lua_pushinteger(L, ks_view_shape(view));
  lua_pushstring(L, ks_type_name(view->span.type));
  lua_pushboolean(L, view->readonly);
  lua_pushboolean(L, view->capacity >= 0);
  return 5;
}

// whyStale(value) gives the cause and the remedy if it is a stale view, or else nothing.
static int kernel_why_stale(lua_State *L) {
  ks_view *view = luaL_testudata(L, 1, KS_VIEW);
  if (!view || ks_view_refresh(view)) return 0;
  lua_pushstring(L, ks_view_why_stale(view));
  return 1;
}

static int kernel_set_threads(lua_State *L) {
  int count = (int)ks_arg_integer(L, 1, "n", 1, KS_MAX_THREADS);
  ks_runtime *runtime = ks_get_runtime(L);
  if (runtime->closed || count == ks_workers_count(runtime->workers)) return 0;
  ks_error error;
  ks_workers *fresh = count > 1 ? ks_workers_start(count, &error) : NULL;
  if (count > 1 && !fresh) ks_raise(L, "kernel.setThreads: %s", error.text);
  ks_workers_stop(runtime->workers);
  runtime->workers = fresh;
  return 0;
}

static int kernel_set_mode(lua_State *L) {
  size_t size;
  const char *mode = ks_arg_string(L, 1, "mode", &size);
  if (size != strlen(mode)) mode = "";
  bool plain = strcmp(mode, "plain") == 0, portable = strcmp(mode, "portable") == 0;
  bool has_avx2 = ks_isa_best() == KS_ISA_AVX2;
  if (!plain && !portable && strcmp(mode, "best") != 0 && !(has_avx2 && strcmp(mode, "avx2") == 0))
    ks_arg_refuse(L, 1, "mode",
                  has_avx2 ? "plain, portable, best or avx2" : "plain, portable or best");
  ks_runtime *runtime = ks_get_runtime(L);
  runtime->plain = plain;
  runtime->capped = strcmp(mode, "best") != 0;
  runtime->isa = portable ? KS_ISA_PORTABLE : ks_isa_best();
  return 0;
}

static int kernel_mode(lua_State *L) {
  const ks_runtime *runtime = ks_get_runtime(L);
  lua_pushstring(L, runtime->plain ? "plain" : runtime->isa == KS_ISA_AVX2 ? "avx2" : "portable");
  return 1;
}

void ks_open_kernel(lua_State *L) {
  static const luaL_Reg no_metamethods[] = {{NULL, NULL}};
  static const luaL_Reg functions[] = {{"runner", kernel_runner},
                                       {"load", ks_program_load},
                                       {"notes", kernel_notes},
                                       {"inspect", kernel_inspect},
                                       {"whyStale", kernel_why_stale},
                                       {"setThreads", kernel_set_threads},
                                       {"setMode", kernel_set_mode},
                                       {"mode", kernel_mode},
                                       {"setProfiler", ks_profile_set},
                                       {"shares", kernel_shares},
                                       {NULL, NULL}};
  ks_push_metatable(L, KS_PROGRAM, no_metamethods);
  lua_pop(L, 1);
  luaL_newlib(L, functions);
  ks_add_kernel_effects(L);
  ks_add_kernel_layout(L);
}
