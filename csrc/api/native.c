// Finding baked programs, and what the baker must know of the library. Private: users have
// kernel.bake and kernel.setNative.
#include "api/native.h"
#include "base/xxh.h"

// HEADER(name, text) for each header that a baked file may hold, and STAMP. See tools/native.mk.
#include "native.inc"

void ks_native_identify(lua_State *L, ks_program *program, const void *text, size_t size) {
  luaL_Buffer buffer;
  uint32_t cells = program->job.program.size.cells;
  char *bytes = memcpy(luaL_buffinitsize(L, &buffer, size + cells), text, size);
  char *is_input = memset(bytes + size, 0, cells);
  is_input[KS_VM_CELL_FIRST] = is_input[KS_VM_CELL_LAST] = 1;
  for (uint32_t k = 0; k < program->step_count; k++)
    if (ks_step_fills_cell(&program->steps[k])) is_input[program->steps[k].target] = 1;
  for (uint32_t k = 0; k < cells; k++)
    if (is_input[k])
      memset(bytes + sizeof(ks_vm_header) + k * sizeof(ks_vm_cell), 0, sizeof(ks_vm_cell));
  luaL_pushresultsize(&buffer, size + cells);
  program->text = lua_tolstring(L, -1, &program->text_size);
  program->key = XXH3_64bits(program->text, program->text_size);
}

// The file at a place in the list, or NULL if it is another release's.
static const ks_baked_file *file_at(lua_State *L, int files, size_t place) {
  lua_rawgeti(L, files, (lua_Integer)place);
  const ks_baked_file *file = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return file && file->stamp == STAMP ? file : NULL;
}

void ks_native_find_forms(lua_State *L, int files, ks_program *program, ks_runtime *runtime) {
  size_t count = lua_rawlen(L, files);
  ks_vm_forms *forms = &program->job.forms;
  *forms = (ks_vm_forms){0};
  program->files_seen = count + 1;
  program->missed = false;
  if (lua_rawgeti(L, files, 0) != LUA_TNIL) runtime->native = KS_NATIVE_NEVER; // Lua is closing
  lua_pop(L, 1);
  // The newest first, so that a program which has more forms than room finds what it last baked.
  for (size_t place = count; place > 0; place--) {
    const ks_baked_file *file = file_at(L, files, place);
    for (uint32_t k = 0; file && k < file->count && forms->count < KS_VM_MAX_FORMS; k++) {
      const ks_baked_program *form = &file->programs[k];
      if (form->key == program->key && form->size == program->text_size &&
          memcmp(form->text, program->text, form->size) == 0)
        forms->all[forms->count++] = form;
    }
  }
}

static int push_files(lua_State *L) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, KS_BAKED_FILES);
  return lua_gettop(L);
}

// text(program) gives the text by which it is found, and its hash.
static int native_text(lua_State *L) {
  const ks_program *program = luaL_checkudata(L, 1, KS_PROGRAM);
  lua_pushlstring(L, program->text, program->text_size);
  lua_pushinteger(L, (lua_Integer)program->key);
  return 2;
}

// forms(program) gives how many baked forms it has, and whether one of them serves any memory.
static int native_forms(lua_State *L) {
  ks_program *program = luaL_checkudata(L, 1, KS_PROGRAM);
  int files = push_files(L);
  if (program->files_seen != lua_rawlen(L, files) + 1)
    ks_native_find_forms(L, files, program, ks_get_runtime(L));
  bool general = false;
  for (int k = 0; k < program->job.forms.count; k++)
    general |= !program->job.forms.all[k]->accesses;
  lua_pushinteger(L, program->job.forms.count);
  lua_pushboolean(L, general);
  return 2;
}

// isBaked(program): whether it would run baked, on the memory of its last run if it has had one.
static int native_is_baked(lua_State *L) {
  native_forms(L);
  ks_vm_job *job = &((ks_program *)lua_touserdata(L, 1))->job;
  const ks_runtime *runtime = ks_get_runtime(L);
  bool baked = runtime->native != KS_NATIVE_NEVER && !runtime->plain && job->forms.count > 0;
  if (baked && job->judged_count > 0) {
    ks_vm_choose_form(job, ks_native_set(runtime));
    baked = job->forms.chosen != NULL;
  }
  lua_pushboolean(L, baked);
  return 1;
}

static void set_flag(lua_State *L, const char *key, bool value) {
  lua_pushboolean(L, value);
  lua_setfield(L, -2, key);
}

// ports(program) gives its accesses as its last run had them, or nothing if there was none.
static int native_ports(lua_State *L) {
  const ks_vm_job *job = &((ks_program *)luaL_checkudata(L, 1, KS_PROGRAM))->job;
  if (job->program.size.accesses == 0 || !job->ports[job->program.size.accesses - 1].span.stride)
    return 0;
  lua_newtable(L);
  for (uint32_t k = 0; k < job->program.size.accesses; k++) {
    ks_vm_port port = job->ports[k];
    lua_createtable(L, 0, 13);
    ks_set_integer(L, "data", (lua_Integer)(uintptr_t)port.span.data);
    ks_set_integer(L, "extent", port.extent);
    ks_set_integer(L, "stride", port.span.stride);
    ks_set_integer(L, "count", port.span.count);
    ks_set_integer(L, "size", ks_type_size(port.span.type));
    ks_set_integer(L, "scale", port.scale);
    ks_set_integer(L, "low", port.low);
    set_flag(L, "fixed", port.modulus == 0);
    set_flag(L, "reads", port.role == KS_VM_READ);
    set_flag(L, "writes", port.role == KS_VM_WRITE);
    set_flag(L, "enabled", port.enabled);
    set_flag(L, "policed", port.policed);
    set_flag(L, "grows", job->memories[job->program.accesses[k].memory].capacity >= 0);
    lua_rawseti(L, -2, (lua_Integer)k + 1);
  }
  return 1;
}

// texts() gives the text of every baked program, and how many files are another release's.
static int native_texts(lua_State *L) {
  int files = push_files(L);
  lua_Integer count = 0, foreign = 0;
  lua_newtable(L);
  for (size_t place = 1; place <= lua_rawlen(L, files); place++) {
    const ks_baked_file *file = file_at(L, files, place);
    foreign += !file;
    for (uint32_t k = 0; file && k < file->count; k++) {
      lua_pushlstring(L, (const char *)file->programs[k].text, file->programs[k].size);
      lua_rawseti(L, -2, ++count);
    }
  }
  lua_pushinteger(L, foreign);
  return 2;
}

static int native_header(lua_State *L) {
  const char *wanted = ks_arg_string(L, 1, "name", NULL);
#define HEADER(name, text)                                                                         \
  if (strcmp(wanted, name) == 0) return lua_pushliteral(L, text), 1;
  HEADERS
  ks_raise(L, "the library has no copy of %s", wanted);
}

#define CHOICE_NAME(NAME, name) #name,
static const char *const choices[] = {KS_NATIVE_CHOICES(CHOICE_NAME)};

static int native_choice(lua_State *L) {
  lua_pushstring(L, choices[ks_get_runtime(L)->native]);
  return 1;
}

// instructions() gives the instruction set that baked code may use, from 1.
static int native_instructions(lua_State *L) {
  lua_pushinteger(L, ks_native_set(ks_get_runtime(L)) + 1);
  return 1;
}

static int kernel_set_native(lua_State *L) {
  size_t size;
  const char *name = ks_arg_string(L, 1, "choice", &size);
  for (size_t k = 0; k < sizeof choices / sizeof *choices; k++) {
    if (size != strlen(choices[k]) || strcmp(name, choices[k]) != 0) continue;
    if (k == KS_NATIVE_COMPILE) ks_need_native_cache(L);
    native_choice(L);
    ks_get_runtime(L)->native = (ks_native)k;
    return 1;
  }
  ks_arg_refuse(L, 1, "choice", "auto, never, compile or require");
}

void ks_open_native(lua_State *L) {
  static const luaL_Reg functions[] = {{"text", native_text},
                                       {"forms", native_forms},
                                       {"isBaked", native_is_baked},
                                       {"ports", native_ports},
                                       {"texts", native_texts},
                                       {"header", native_header},
                                       {"choice", native_choice},
                                       {"setNative", kernel_set_native},
                                       {"instructions", native_instructions},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  ks_set_integer(L, "stamp", (lua_Integer)STAMP);
  ks_add_native_cache(L);
}
