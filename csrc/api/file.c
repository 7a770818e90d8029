// What the battle command needs of files that Lua's io library cannot do. Private.
#define _XOPEN_SOURCE 700 // NOLINT: for realpath
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/core.h"

// Writes all of the text, and waits for the disk.
static bool write_through(int file, const char *text, size_t size) {
  while (size > 0) {
    ssize_t written = write(file, text, size);
    if (written < 0) return false;
    text += written;
    size -= (size_t)written;
  }
  return fsync(file) == 0;
}

// replace(path, text) writes a file beside `path` and renames it, so that `path` holds either all
// of its old bytes or all of the new. It returns true, or nil and a message.
static int file_replace(lua_State *L) {
  size_t size;
  const char *given = ks_arg_string(L, 1, "path", NULL), *text = ks_arg_string(L, 2, "text", &size);
  char resolved[PATH_MAX];
  const char *path = realpath(given, resolved) ? resolved : given; // a link stays a link
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    luaL_pushfail(L);
    lua_pushfstring(L, "%s: not a regular file", given);
    return 2;
  }
  const char *draft = lua_pushfstring(L, "%s.%d.tmp", path, (int)getpid());
  int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return luaL_fileresult(L, false, given);
  bool done = (!exists || fchmod(file, old.st_mode & 0777) == 0) && write_through(file, text, size);
  done = close(file) == 0 && done && rename(draft, path) == 0;
  if (!done) {
    int cause = errno;
    unlink(draft);
    errno = cause;
  }
  return luaL_fileresult(L, done, given);
}

static int file_stderr_is_terminal(lua_State *L) {
  lua_pushboolean(L, isatty(STDERR_FILENO));
  return 1;
}

void ks_open_file(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"replace", file_replace}, {"stderrIsTerminal", file_stderr_is_terminal}, {NULL, NULL}};
  luaL_newlib(L, functions);
}
