// Runs a job in a child process. Assimp trusts the counts and offsets in a file, so a damaged one
// can make it crash, loop or take all memory, and only a process can be abandoned safely.
#ifndef KS_MODEL_GUARD_H
#define KS_MODEL_GUARD_H

#include <stddef.h>

#include "base/error.h"

#define KS_GUARD_SECONDS 60
#define KS_GUARD_MEGABYTES 2048

// The child's side. Its memory goes when it ends, so a job frees nothing.
typedef struct ks_job {
  int pipe;
} ks_job;

typedef struct ks_bytes {
  const void *data;
  size_t size;
} ks_bytes;

// Zeroed memory. It does not return if there is none.
void *ks_job_take(const ks_job *job, size_t count, size_t size);

// A job ends in one of these two. A reason is the rest of a sentence that starts with a file's
// name.
_Noreturn void ks_job_finish(const ks_job *job, const ks_bytes *parts, int count);
_Noreturn void ks_job_refuse(const ks_job *job, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Gives the parts that the job finished with, in a row, for the caller to free; or NULL.
char *ks_guard_run(void (*work)(const ks_job *job, const char *path), const char *path,
                   size_t *size, ks_error *error);

#endif
