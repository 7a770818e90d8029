// Windows has no cache of compiled kernels, so kernel.setNative("compile") is refused there.
#include "api/native.h"

void ks_add_native_cache(lua_State *L) { (void)L; }

void ks_need_native_cache(lua_State *L) {
  ks_raise(L, "kernel.setNative(\"compile\") is not available on Windows: bake the kernels with "
              "kernel.bake, or leave them to the lanes with \"auto\"");
}
