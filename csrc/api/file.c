// What Lua's io library cannot do with files: a write that is all or nothing, and a check that a
// write could succeed. Private: users have the write as State.write.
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

#define MAX_LINKS 40
#define MAX_DRAFTS 1000

// The file that a path leads to, which need not exist.
typedef struct target {
  char path[PATH_MAX];
  size_t folder; // the length of the path up to its last slash, inclusive
  bool exists;
  struct stat status;
} target;

static bool fail_with(int cause) {
  errno = cause;
  return false;
}

// Puts `name` in place of what follows the target's folder.
static bool set_name(target *to, const char *name) {
  size_t size = strlen(name) + 1;
  if (size > sizeof to->path - to->folder) return fail_with(ENAMETOOLONG);
  memcpy(to->path + to->folder, name, size);
  const char *slash = strrchr(to->path, '/');
  to->folder = slash ? (size_t)(slash - to->path) + 1 : 0;
  return true;
}

// Follows symbolic links, a dangling one too, which realpath will not.
static bool follow(target *to, const char *path) {
  char link[PATH_MAX];
  to->folder = 0;
  if (!*path) return fail_with(ENOENT);
  for (int links = 0; links < MAX_LINKS; links++) {
    if (!set_name(to, path)) return false;
    to->exists = lstat(to->path, &to->status) == 0;
    if (!to->exists) return errno == ENOENT;
    if (!S_ISLNK(to->status.st_mode)) return true;
    ssize_t size = readlink(to->path, link, sizeof link - 1);
    if (size < 0) return false;
    link[size] = '\0';
    path = link;
    if (link[0] == '/') to->folder = 0;
  }
  return fail_with(ELOOP);
}

// Creates a file beside the target, under a name that nothing has.
static int open_draft(const target *to, target *draft) {
  *draft = *to;
  for (int number = 0; number < MAX_DRAFTS; number++) {
    char name[48];
    (void)snprintf(name, sizeof name, "kessrel-%d-%d.tmp", (int)getpid(), number);
    if (!set_name(draft, name)) return -1;
    int file = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0 || errno != EEXIST) return file;
  }
  return -1;
}

// Writes all of the text, and waits for the disk.
static bool write_through(int file, const char *text, size_t size) {
  while (size > 0) {
    ssize_t written = write(file, text, size);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return false;
    text += written;
    size -= (size_t)written;
  }
  return fsync(file) == 0;
}

static const char *arg_path(lua_State *L) {
  size_t size;
  const char *path = ks_arg_string(L, 1, "path", &size);
  if (strlen(path) != size) ks_arg_fail(L, 1, "path may not hold a zero byte");
  return path;
}

// A device or a pipe must not be renamed over. stat sees through links such as /dev/stdout.
static bool is_special(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static int push_special(lua_State *L, const char *path) {
  luaL_pushfail(L);
  lua_pushfstring(L, "%s: not a regular file", path);
  return 2;
}

// replace(path, text) writes a file beside `path` and renames it, so that `path` holds either all
// of its old bytes or all of the new. A link stays a link. It returns true, or nil and a message.
static int file_replace(lua_State *L) {
  size_t size;
  const char *path = arg_path(L), *text = ks_arg_string(L, 2, "text", &size);
  if (is_special(path)) return push_special(L, path);
  target to, draft;
  int file = follow(&to, path) ? open_draft(&to, &draft) : -1;
  if (file < 0) return luaL_fileresult(L, false, path);
  bool done = (!to.exists || fchmod(file, to.status.st_mode & 0777) == 0) &&
              write_through(file, text, size);
  done = close(file) == 0 && done && rename(draft.path, to.path) == 0;
  if (!done) {
    int cause = errno;
    unlink(draft.path);
    errno = cause;
  }
  return luaL_fileresult(L, done, path);
}

static bool can_create_beside(const target *to) {
  target draft;
  int file = open_draft(to, &draft);
  return file >= 0 && close(file) == 0 && unlink(draft.path) == 0;
}

// canReplace(path) tells whether `replace` could write there now, as `replace` would answer.
static int file_can_replace(lua_State *L) {
  const char *path = arg_path(L);
  if (is_special(path)) return push_special(L, path);
  target to;
  return luaL_fileresult(L, follow(&to, path) && can_create_beside(&to), path);
}

// canOpen(path) tells the same of opening the path to write, which a device or a pipe allows.
static int file_can_open(lua_State *L) {
  const char *path = arg_path(L);
  target to;
  bool can;
  if (stat(path, &to.status) == 0)
    can = S_ISDIR(to.status.st_mode) ? fail_with(EISDIR) : access(path, W_OK) == 0;
  else
    can = follow(&to, path) && can_create_beside(&to);
  return luaL_fileresult(L, can, path);
}

// identify(path) gives one name for all the paths to a regular file, or to where one would be made.
// It gives nothing for any other path.
static int file_identify(lua_State *L) {
  const char *path = arg_path(L);
  target to, here;
  char folder[PATH_MAX];
  if (is_special(path) || !follow(&to, path)) return 0;
  here = to;
  if (!set_name(&here, ".") || !realpath(here.path, folder)) return 0;
  lua_pushfstring(L, "%s/%s", folder, to.path + to.folder);
  return 1;
}

// isSpecial(path) tells whether something is there that is not a regular file.
static int file_is_special(lua_State *L) {
  lua_pushboolean(L, is_special(arg_path(L)));
  return 1;
}

static int file_stderr_is_terminal(lua_State *L) {
  lua_pushboolean(L, isatty(STDERR_FILENO));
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
