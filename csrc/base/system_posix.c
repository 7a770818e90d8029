// base/system.h for Linux, and for other systems that have POSIX.
#define _GNU_SOURCE      // NOLINT: for dladdr, realpath and SA_RESTART
#define _DARWIN_C_SOURCE // NOLINT: the same, on macOS
#include "base/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MAX_LINKS 40
#define MAX_DRAFTS 1000

// timeout(1) signals its child and then the child's group. Two so close together are one Ctrl-C.
#define ECHO_SECONDS 0.01

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
#define SIGNAL_COUNT (sizeof SIGNALS / sizeof *SIGNALS)

// In a program that has linked us in there is no library, and nothing to do.
void ks_system_stay_loaded(void) {
  Dl_info self;
  if (dladdr(SIGNALS, &self)) (void)dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void *ks_system_allocate(size_t size) {
  void *block;
  return posix_memalign(&block, 64, size) == 0 ? block : NULL;
}

void ks_system_free(void *block) { free(block); }

static double read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double ks_system_seconds(void) { return read_clock(CLOCK_MONOTONIC); }

double ks_system_thread_seconds(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

void ks_system_sleep(double seconds) {
  nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 999999999)}, NULL);
}

void ks_system_without_signals(void (*start)(void *context), void *context) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  start(context);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

// When the first signal came, or 0. A handler may run on any thread that a driver has started.
static _Atomic double first_caught;
static atomic_int catchers;
static struct sigaction handlers_before[SIGNAL_COUNT];

static void on_signal(int number) {
  double now = ks_system_seconds(), first = 0;
  if (atomic_compare_exchange_strong(&first_caught, &first, now)) return;
  if (number != SIGINT || now - first < ECHO_SECONDS) return;
  (void)signal(SIGINT, SIG_DFL);
  (void)raise(SIGINT);
}

// What is ignored, as under nohup, stays so.
void ks_system_catch_signals(void) {
  atomic_store(&first_caught, 0);
  if (atomic_fetch_add(&catchers, 1) > 0) return;
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  sigemptyset(&action.sa_mask);
  for (size_t k = 0; k < SIGNAL_COUNT; k++) {
    sigaction(SIGNALS[k], NULL, &handlers_before[k]);
    if (handlers_before[k].sa_handler != SIG_IGN) sigaction(SIGNALS[k], &action, NULL);
  }
}

void ks_system_release_signals(void) {
  if (atomic_fetch_sub(&catchers, 1) > 1) return;
  for (size_t k = 0; k < SIGNAL_COUNT; k++) sigaction(SIGNALS[k], &handlers_before[k], NULL);
}

bool ks_system_caught_signal(void) { return atomic_load(&first_caught) != 0; }

bool ks_system_stderr_is_terminal(void) { return isatty(STDERR_FILENO); }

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

// stat sees through links such as /dev/stdout.
bool ks_system_is_special(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

bool ks_system_replace(const char *path, const char *text, size_t size) {
  target to, draft;
  int file = follow(&to, path) ? open_draft(&to, &draft) : -1;
  if (file < 0) return false;
  bool done = (!to.exists || fchmod(file, to.status.st_mode & 0777) == 0) &&
              write_through(file, text, size);
  if (close(file) == 0 && done && rename(draft.path, to.path) == 0) return true;
  int cause = errno;
  unlink(draft.path);
  return fail_with(cause);
}

bool ks_system_can_replace(const char *path) {
  target to, draft;
  int file = follow(&to, path) ? open_draft(&to, &draft) : -1;
  return file >= 0 && close(file) == 0 && unlink(draft.path) == 0;
}

bool ks_system_can_open(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) return ks_system_can_replace(path);
  return S_ISDIR(status.st_mode) ? fail_with(EISDIR) : access(path, W_OK) == 0;
}

bool ks_system_identify(const char *path, char name[KS_SYSTEM_NAME_SIZE]) {
  target to, here;
  char folder[PATH_MAX];
  if (!follow(&to, path)) return false;
  here = to;
  if (!set_name(&here, ".") || !realpath(here.path, folder)) return false;
  (void)snprintf(name, KS_SYSTEM_NAME_SIZE, "%s/%s", folder, to.path + to.folder);
  return true;
}
