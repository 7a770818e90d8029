#include "model/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_BYTES ((uint64_t)KS_GUARD_MEGABYTES << 20)

// What the child sends first. The parent goes by the pipe and not by the exit status, which a host
// that reaps its own children would take.
typedef struct reply {
  uint64_t size, refused;
} reply;

static void send_all(const ks_job *job, const void *data, size_t size) {
  for (size_t sent = 0; sent < size;) {
    ssize_t written = write(job->pipe, (const char *)data + sent, size - sent);
    if (written < 0 && errno != EINTR) _exit(1);
    if (written > 0) sent += (size_t)written;
  }
}

static bool receive_all(int pipe, void *data, size_t size) {
  for (size_t got = 0; got < size;) {
    ssize_t more = read(pipe, (char *)data + got, size - got);
    if (more == 0 || (more < 0 && errno != EINTR)) return false;
    if (more > 0) got += (size_t)more;
  }
  return true;
}

_Noreturn void ks_job_finish(const ks_job *job, const ks_bytes *parts, int count) {
  reply head = {0};
  for (int k = 0; k < count; k++) head.size += parts[k].size;
  send_all(job, &head, sizeof head);
  for (int k = 0; k < count; k++) send_all(job, parts[k].data, parts[k].size);
  _exit(0);
}

_Noreturn void ks_job_refuse(const ks_job *job, const char *format, ...) {
  ks_error error;
  va_list values;
  va_start(values, format);
  (void)vsnprintf(error.text, sizeof error.text, format, values);
  va_end(values);
  reply head = {strlen(error.text), true};
  send_all(job, &head, sizeof head);
  send_all(job, error.text, head.size);
  _exit(0);
}

void *ks_job_take(const ks_job *job, size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory) ks_job_refuse(job, "needs more than %d MB to import", KS_GUARD_MEGABYTES);
  return memory;
}

// The limit counts what the parent had mapped. Where that cannot be known, none is set.
static void limit_memory(void) {
  char pages[32] = "";
  int file = open("/proc/self/statm", O_RDONLY);
  struct rlimit limit;
  if (file < 0 || read(file, pages, sizeof pages - 1) <= 0 || getrlimit(RLIMIT_AS, &limit)) return;
  rlim_t most = strtoull(pages, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE) + MOST_BYTES;
  if (most < limit.rlim_cur) limit.rlim_cur = most;
  setrlimit(RLIMIT_AS, &limit);
}

// The child's end must not run a host's crash handler, leave a core file or print.
static void confine(void) {
  static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGALRM, SIGINT, SIGTERM};
  for (size_t k = 0; k < sizeof fatal / sizeof *fatal; k++) (void)signal(fatal[k], SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  limit_memory();
  alarm(KS_GUARD_SECONDS);
}

char *ks_guard_run(void (*work)(const ks_job *job, const char *path), const char *path,
                   size_t *size, ks_error *error) {
  int ends[2] = {-1, -1};
  pid_t child = pipe(ends) == 0 ? fork() : -1;
  if (child == 0) {
    close(ends[0]);
    ks_job job = {fcntl(ends[1], F_DUPFD, STDERR_FILENO + 1)};
    confine();
    work(&job, path);
    _exit(1);
  }
  if (child < 0) ks_fail(error, "cannot be imported: no process starts: %s", strerror(errno));
  close(ends[1]);
  reply head = {0};
  bool replied = child > 0 && receive_all(ends[0], &head, sizeof head) && head.size < MOST_BYTES;
  char *body = replied ? calloc(head.size + 1, 1) : NULL;
  bool whole = body && receive_all(ends[0], body, head.size);
  close(ends[0]);
  if (child < 0) return NULL;

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  *size = head.size;
  if (whole && !head.refused) return body;
  if (whole)
    ks_fail(error, "%s", body);
  else if (replied && !body)
    ks_fail(error, "cannot be imported: not enough memory");
  else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
    ks_fail(error, "is damaged or too large: its import took more than %d s", KS_GUARD_SECONDS);
  else
    ks_fail(error, "is cut short or damaged: it crashed the importer");
  free(body);
  return NULL;
}
