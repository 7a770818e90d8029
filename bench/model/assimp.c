// The baseline of model.load: Assimp's import alone, with no step after it, as a Lua module.
#include <assimp/cimport.h>
#include <lauxlib.h>
#include <lua.h>

static int import(lua_State *L) {
  const struct aiScene *scene = aiImportFile(luaL_checkstring(L, 1), 0);
  if (!scene) return luaL_error(L, "%s", aiGetErrorString());
  aiReleaseImport(scene);
  return 0;
}

int luaopen_bench_model_assimp(lua_State *L) {
  lua_pushcfunction(L, import);
  return 1;
}
