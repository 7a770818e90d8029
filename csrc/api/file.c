// What Lua's io library cannot do with files: a write that is all or nothing, and a check that a
// write could succeed. Private: users have the write as State.write.
#include <string.h>

#include "api/core.h"
#include "base/system.h"

static const char *arg_path(lua_State *L) {
  size_t size;
  const char *path = ks_arg_string(L, 1, "path", &size);
  if (strlen(path) != size) ks_arg_fail(L, 1, "path may not hold a zero byte");
  return path;
}

static int push_special(lua_State *L, const char *path) {
  luaL_pushfail(L);
  lua_pushfstring(L, "%s: not a regular file", path);
  return 2;
}

// replace(path, text) leaves `path` with either all of its old bytes or all of the new. It returns
// true, or nil and a message.
static int file_replace(lua_State *L) {
  size_t size;
  const char *path = arg_path(L), *text = ks_arg_string(L, 2, "text", &size);
  if (ks_system_is_special(path)) return push_special(L, path);
  return luaL_fileresult(L, ks_system_replace(path, text, size), path);
}

// canReplace(path) tells whether `replace` could write there now, as `replace` would answer.
static int file_can_replace(lua_State *L) {
  const char *path = arg_path(L);
  if (ks_system_is_special(path)) return push_special(L, path);
  return luaL_fileresult(L, ks_system_can_replace(path), path);
}

// canOpen(path) tells the same of opening the path to write, which a device or a pipe allows.
static int file_can_open(lua_State *L) {
  const char *path = arg_path(L);
  return luaL_fileresult(L, ks_system_can_open(path), path);
}

// identify(path) gives one name for all the paths to a regular file, or to where one would be made.
// It gives nothing for any other path.
static int file_identify(lua_State *L) {
  const char *path = arg_path(L);
  char name[KS_SYSTEM_NAME_SIZE];
  if (ks_system_is_special(path) || !ks_system_identify(path, name)) return 0;
  lua_pushstring(L, name);
  return 1;
}

// isSpecial(path) tells whether something is there that is not a regular file.
static int file_is_special(lua_State *L) {
  lua_pushboolean(L, ks_system_is_special(arg_path(L)));
  return 1;
}

static int file_stderr_is_terminal(lua_State *L) {
  lua_pushboolean(L, ks_system_stderr_is_terminal());
  return 1;
}

void ks_open_file(lua_State *L) {
  static const luaL_Reg functions[] = {{"replace", file_replace},
                                       {"canReplace", file_can_replace},
                                       {"canOpen", file_can_open},
                                       {"identify", file_identify},
                                       {"isSpecial", file_is_special},
                                       {"stderrIsTerminal", file_stderr_is_terminal},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
}
