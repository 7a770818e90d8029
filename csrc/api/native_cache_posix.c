// What the cache of kernel.setNative("compile") needs of the system: a folder that is the user's
// alone, a compiler started without a shell, and libraries that are loaded only if they are whole.
// Each function gives its result, or nil and a message.
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/native.h"

#define MAX_ARGUMENTS 256
#define FOLDER "game.sim.folder"

extern char **environ;

static int push_failure(lua_State *L, const char *path, const char *cause) {
  luaL_pushfail(L);
  lua_pushfstring(L, "%s: %s", path, cause);
  return 2;
}

// makeFolder(path), for its owner alone. One that exists will do.
static int cache_make_folder(lua_State *L) {
  const char *path = ks_arg_string(L, 1, "path", NULL);
  return luaL_fileresult(L, mkdir(path, 0700) == 0 || errno == EEXIST, path);
}

// isPrivate(path [, isParent]): nobody else can write to it. A parent may be root's or the user's
// group's, and open to all if it is sticky, as /tmp is.
static int cache_is_private(lua_State *L) {
  const char *path = ks_arg_string(L, 1, "path", NULL);
  bool is_parent = lua_toboolean(L, 2);
  struct stat status;
  if (stat(path, &status) != 0) return luaL_fileresult(L, false, path);
  if (status.st_uid != geteuid() && !(is_parent && status.st_uid == 0))
    return push_failure(L, path, "it belongs to another user");
  const mode_t sticky = 01000;
  mode_t shared = is_parent && status.st_gid == getegid() ? S_IWOTH : S_IWOTH | S_IWGRP;
  if ((status.st_mode & shared) && !(is_parent && (status.st_mode & sticky)))
    return push_failure(L, path, "other users can write to it");
  lua_pushboolean(L, true);
  return 1;
}

// draft(prefix) makes an empty file for its owner alone, whose path starts so, and gives that path.
static int cache_draft(lua_State *L) {
  size_t size;
  const char *prefix = ks_arg_string(L, 1, "prefix", &size);
  char *path = memcpy(lua_newuserdatauv(L, size + sizeof "XXXXXX", 0), prefix, size);
  memcpy(path + size, "XXXXXX", sizeof "XXXXXX");
  int file = mkstemp(path);
  if (file < 0) return luaL_fileresult(L, false, prefix);
  close(file);
  lua_pushstring(L, path);
  return 1;
}

// spawn(log, program, argument...) waits for a program, whose output goes to the file `log`. It
// gives whether that succeeded.
static int cache_spawn(lua_State *L) {
  const char *log = ks_arg_string(L, 1, "log", NULL), *arguments[MAX_ARGUMENTS] = {NULL};
  int count = lua_gettop(L) - 1, status = 0;
  if (count < 1 || count >= MAX_ARGUMENTS) return push_failure(L, "CC", "too many words");
  for (int k = 0; k < count; k++) arguments[k] = ks_arg_string(L, k + 2, "argument", NULL);

  pid_t child;
  posix_spawn_file_actions_t files;
  int cause = posix_spawn_file_actions_init(&files);
  if (cause) return push_failure(L, arguments[0], strerror(cause));
  cause = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!cause) cause = posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log, O_WRONLY, 0);
  if (!cause) cause = posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  if (!cause) cause = posix_spawnp(&child, arguments[0], &files, NULL, (char **)arguments, environ);
  posix_spawn_file_actions_destroy(&files);
  if (cause) return push_failure(L, arguments[0], strerror(cause));
  // A host that ignores SIGCHLD gets no status, and the output then has to speak for itself.
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  lua_pushboolean(L, WIFEXITED(status) && WEXITSTATUS(status) == 0);
  return 1;
}

// load(path) adds a library's programs to the state's, and marks it as used. It is never unloaded.
static int cache_load(lua_State *L) {
  const char *path = ks_arg_string(L, 1, "path", NULL);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void *symbol = library ? dlsym(library, "ks_baked") : NULL;
  if (!symbol) return push_failure(L, "it cannot be loaded", dlerror());
  const ks_baked_file *(*give)(void);
  memcpy(&give, &symbol, sizeof give);
  const ks_baked_file *file = give();
  if (!file) return push_failure(L, path, "the compiler's flags change how numbers round");
  (void)utimensat(AT_FDCWD, path, NULL, 0);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, KS_BAKED_FILES);
  lua_pushlightuserdata(L, (void *)file);
  lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  lua_pushboolean(L, true);
  return 1;
}

static int close_folder(lua_State *L) {
  DIR **folder = lua_touserdata(L, 1);
  if (*folder) closedir(*folder);
  *folder = NULL;
  return 0;
}

// list(folder) gives its plain files, each as { name, size, time }.
static int cache_list(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__close", close_folder}, {NULL, NULL}};
  const char *path = ks_arg_string(L, 1, "path", NULL);
  DIR **folder = memset(lua_newuserdatauv(L, sizeof(DIR *), 0), 0, sizeof(DIR *));
  ks_push_metatable(L, FOLDER, metamethods);
  lua_setmetatable(L, -2);
  lua_toclose(L, -1);
  if (!(*folder = opendir(path))) return luaL_fileresult(L, false, path);
  lua_newtable(L);
  for (const struct dirent *entry; (entry = readdir(*folder));) {
    struct stat status;
    if (fstatat(dirfd(*folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
      continue;
    lua_createtable(L, 0, 3);
    lua_pushstring(L, entry->d_name);
    lua_setfield(L, -2, "name");
    ks_set_integer(L, "size", status.st_size);
    ks_set_integer(L, "time", status.st_mtime);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  }
  return 1;
}

void ks_need_native_cache(lua_State *L) { (void)L; }

void ks_add_native_cache(lua_State *L) {
  static const luaL_Reg functions[] = {{"makeFolder", cache_make_folder},
                                       {"isPrivate", cache_is_private},
                                       {"draft", cache_draft},
                                       {"spawn", cache_spawn},
                                       {"load", cache_load},
                                       {"list", cache_list},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
