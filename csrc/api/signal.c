// Lets the battle command end a run between two ticks. Private, and never used by a library module:
// signals belong to the whole process, and so to the host.
#define _XOPEN_SOURCE 700 // NOLINT: for SA_RESTART
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "api/core.h"

// timeout(1) signals its child and then the child's group. Two so close together are one Ctrl-C.
#define ECHO_NANOSECONDS 10000000

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
#define SIGNAL_COUNT (sizeof SIGNALS / sizeof *SIGNALS)

// When the first signal came, or 0. A handler may run on any thread that a driver has started.
static atomic_llong first_caught;

static void on_signal(int number) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  long long now = time.tv_sec * 1000000000LL + time.tv_nsec, first = 0;
  if (atomic_compare_exchange_strong(&first_caught, &first, now)) return;
  if (number != SIGINT || now - first < ECHO_NANOSECONDS) return;
  (void)signal(SIGINT, SIG_DFL);
  (void)raise(SIGINT);
}

static int signal_release(lua_State *L) {
  const struct sigaction *before = lua_touserdata(L, 1);
  for (size_t k = 0; k < SIGNAL_COUNT; k++) sigaction(SIGNALS[k], &before[k], NULL);
  return 0;
}

// catch() notes Ctrl-C, SIGTERM and SIGHUP, in place of dying of them, until the value that it
// gives is closed. A Ctrl-C after that ends the process. What is ignored, as under nohup, stays so.
static int signal_catch(lua_State *L) {
  struct sigaction *before = lua_newuserdatauv(L, SIGNAL_COUNT * sizeof *before, 0);
  static const luaL_Reg metamethods[] = {{"__close", signal_release}, {NULL, NULL}};
  ks_push_metatable(L, "game.sim.signals", metamethods);
  lua_setmetatable(L, -2);

  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  sigemptyset(&action.sa_mask);
  atomic_store(&first_caught, 0);
  for (size_t k = 0; k < SIGNAL_COUNT; k++) {
    sigaction(SIGNALS[k], NULL, &before[k]);
    if (before[k].sa_handler != SIG_IGN) sigaction(SIGNALS[k], &action, NULL);
  }
  return 1;
}

static int signal_caught(lua_State *L) {
  lua_pushboolean(L, atomic_load(&first_caught) != 0);
  return 1;
}

void ks_open_signal(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"catch", signal_catch}, {"caught", signal_caught}, {NULL, NULL}};
  luaL_newlib(L, functions);
}
