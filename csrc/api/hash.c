// xxHash, for the library's own Lua. Private.
#include "api/core.h"
#include "api/memory.h"
#include "state/digest.h"

// of(part, ...) gives the XXH3 of each string or buffer in turn, seeded with the one before.
static int hash_of(lua_State *L) {
  uint64_t hash = 0;
  for (int arg = 1, last = lua_gettop(L); arg <= last; arg++) {
    ks_buffer *buffer = ks_buffer_test(L, arg);
    size_t size = buffer ? (size_t)buffer->size : 0;
    const void *bytes =
        buffer ? (const void *)ks_buffer_data(buffer) : ks_arg_string(L, arg, "part", &size);
    hash = ks_digest(bytes, size, hash);
  }
  lua_pushinteger(L, (lua_Integer)hash);
  return 1;
}

void ks_open_hash(lua_State *L) {
  static const luaL_Reg functions[] = {{"of", hash_of}, {NULL, NULL}};
  luaL_newlib(L, functions);
}
