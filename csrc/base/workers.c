#include "base/workers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "base/system.h"

// Waking a sleeping thread costs more than a small pass takes, and a tick is many passes in a row.
// So a worker polls this many times, a few hundred microseconds, before it sleeps.
#define POLLS 1000

// Most waits are shorter than this many pauses, some tens of microseconds. A thread that yields on
// a busy machine is away for milliseconds, so it does that only after these.
#define SPINS 1000

typedef struct worker {
  _Alignas(64) atomic_int next; // the next task of this worker's share; anyone may take it
  int end;
  ks_workers *pool;
  pthread_t thread;
} worker;

struct ks_workers {
  worker workers[KS_MAX_THREADS];
  int count, wanted;
  ks_task *task;
  void *context;
  atomic_uint round; // odd while a run is open to workers
  atomic_int inside; // workers that may be looking at the run
  atomic_int sleepers;
  atomic_bool stopping;
  pthread_mutex_t lock;
  pthread_cond_t wake;
  double shared_seconds;
};

static void wait_a_little(int times_before) {
  if (times_before >= SPINS) {
    sched_yield();
    return;
  }
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

static void take_tasks(ks_workers *pool, int self) {
  for (int k = 0; k < pool->count; k++) {
    worker *share = &pool->workers[(self + k) % pool->count];
    for (int task; (task = atomic_fetch_add(&share->next, 1)) < share->end;)
      pool->task(pool->context, task, self);
  }
}

static bool has_news(ks_workers *pool, unsigned seen) {
  return atomic_load(&pool->round) != seen || atomic_load(&pool->stopping);
}

static void await_news(ks_workers *pool, unsigned seen) {
  for (int poll = 0; poll < SPINS + POLLS; poll++) {
    if (has_news(pool, seen)) return;
    wait_a_little(poll);
  }
  pthread_mutex_lock(&pool->lock);
  atomic_fetch_add(&pool->sleepers, 1);
  while (!has_news(pool, seen)) pthread_cond_wait(&pool->wake, &pool->lock);
  atomic_fetch_sub(&pool->sleepers, 1);
  pthread_mutex_unlock(&pool->lock);
}

static void announce(ks_workers *pool) {
  if (atomic_load(&pool->sleepers) == 0) return;
  pthread_mutex_lock(&pool->lock);
  pthread_cond_broadcast(&pool->wake);
  pthread_mutex_unlock(&pool->lock);
}

static void *serve(void *argument) {
  worker *self = argument;
  ks_workers *pool = self->pool;
  for (unsigned seen = 0; !atomic_load(&pool->stopping); await_news(pool, seen)) {
    // Entering before reading the round means that the caller either waits for us or has closed it.
    atomic_fetch_add(&pool->inside, 1);
    seen = atomic_load(&pool->round);
    if (seen & 1) take_tasks(pool, (int)(self - pool->workers));
    atomic_fetch_sub(&pool->inside, 1);
  }
  return NULL;
}

static void start_threads(void *context) {
  ks_workers *pool = context;
  for (pool->count = 1; pool->count < pool->wanted; pool->count++) {
    worker *fresh = &pool->workers[pool->count];
    fresh->pool = pool;
    if (pthread_create(&fresh->thread, NULL, serve, fresh) != 0) break;
  }
}

ks_workers *ks_workers_start(int count, ks_error *error) {
  ks_workers *pool = ks_system_allocate(sizeof *pool);
  if (!pool) {
    ks_fail(error, "not enough memory");
    return NULL;
  }
  memset(pool, 0, sizeof *pool);
  pthread_mutex_init(&pool->lock, NULL);
  pthread_cond_init(&pool->wake, NULL);
  pool->wanted = count;
  ks_system_without_signals(start_threads, pool);
  if (pool->count == count) return pool;
  ks_fail(error, "the system allowed only %d of %d threads", pool->count, count);
  ks_workers_stop(pool);
  return NULL;
}

void ks_workers_stop(ks_workers *pool) {
  if (!pool) return;
  atomic_store(&pool->stopping, true);
  announce(pool);
  for (int k = 1; k < pool->count; k++) pthread_join(pool->workers[k].thread, NULL);
  pthread_cond_destroy(&pool->wake);
  pthread_mutex_destroy(&pool->lock);
  ks_system_free(pool);
}

int ks_workers_count(const ks_workers *pool) { return pool ? pool->count : 1; }

double ks_workers_shared_seconds(const ks_workers *pool) { return pool ? pool->shared_seconds : 0; }

void ks_workers_run(ks_workers *pool, ks_task *task, void *context, int count) {
  if (!pool || count < 2) {
    for (int k = 0; k < count; k++) task(context, k, 0);
    return;
  }
  double start = ks_system_seconds();
  pool->task = task;
  pool->context = context;
  for (int k = 0; k < pool->count; k++) {
    atomic_store(&pool->workers[k].next, (int)((int64_t)count * k / pool->count));
    pool->workers[k].end = (int)((int64_t)count * (k + 1) / pool->count);
  }
  atomic_fetch_add(&pool->round, 1);
  announce(pool);
  take_tasks(pool, 0);
  atomic_fetch_add(&pool->round, 1);
  for (int poll = 0; atomic_load(&pool->inside) > 0; poll += poll < SPINS) wait_a_little(poll);
  pool->shared_seconds += ks_system_seconds() - start;
}
