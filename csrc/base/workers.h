// A pool of threads that share out numbered tasks. One thread at a time may use a pool.
#ifndef KS_BASE_WORKERS_H
#define KS_BASE_WORKERS_H

#include <stdint.h>

#include "base/error.h"

#define KS_MAX_THREADS 64

// NULL is the pool of one: the caller's thread alone.
typedef struct ks_workers ks_workers;

// `worker` is below ks_workers_count, is 0 for the caller, and has one task at a time.
typedef void ks_task(void *context, int task, int worker);

// Starts `count - 1` threads; the caller is the other. Returns NULL on failure.
ks_workers *ks_workers_start(int count, ks_error *error);

// Joins the threads and frees the pool.
void ks_workers_stop(ks_workers *pool);

int ks_workers_count(const ks_workers *pool);

// Runs tasks 0 to `count - 1`, in no particular order, and returns when all have ended. Each worker
// starts on its own contiguous share, so that the same memory meets the same cache from run to run,
// and then helps with the others'.
void ks_workers_run(ks_workers *pool, ks_task *task, void *context, int count);

// The time that the caller has spent in runs that were shared among threads.
double ks_workers_shared_seconds(const ks_workers *pool);

#endif
