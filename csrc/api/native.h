// Baked code as a Lua state holds it: the list of its files, and which of their programs a kernel's
// program is. lua/game/sim/kernel/native/ has the rest.
#ifndef KS_API_NATIVE_H
#define KS_API_NATIVE_H

#include "api/core.h"
#include "api/kernel.h"

// Pushes the text by which a program that has just been loaded is found, and notes it there. The
// caller must keep that string for as long as the program.
void ks_native_identify(lua_State *L, ks_program *program, const void *text, size_t size);

// Gives the program its forms from the list at `files`. It allocates nothing.
void ks_native_find_forms(lua_State *L, int files, ks_program *program, ks_runtime *runtime);

static inline ks_baked_set ks_native_set(const ks_runtime *runtime) {
  return runtime->capped ? (ks_baked_set)runtime->isa : ks_baked_best();
}

// Says in `setting` what a run of the program is to do about baked code.
static inline void ks_native_prepare(lua_State *L, int files, ks_program *program,
                                     ks_runtime *runtime, ks_vm_setting *setting) {
  if (runtime->native == KS_NATIVE_NEVER) return;
  size_t count = lua_rawlen(L, files);
  if (program->files_seen != count + 1) ks_native_find_forms(L, files, program, runtime);
  if (count > 0) setting->set = ks_native_set(runtime);
  setting->baked = runtime->native != KS_NATIVE_NEVER;
  setting->insists = runtime->native == KS_NATIVE_AUTO ? count > 0 && !program->missed
                                                       : setting->baked && !runtime->closed;
}

// Adds the cache's functions to the table on top of the stack.
void ks_add_native_cache(lua_State *L);

// Raises on a system that has no cache.
void ks_need_native_cache(lua_State *L);

#endif
