// states THREADS ROUNDS SOURCE: a host for the specs. Each thread opens a Lua state, runs SOURCE in
// it with the numbers of the thread and the round, closes it, and does so again. It fails on an
// error, also in a finaliser, and on a byte that a closed state has not given back.
//
// A script has two globals, which are pcall with a limit on Lua's allocator:
//   capped(bytes, fn, ...)    the state may hold that many bytes more than it does now
//   rationed(count, fn, ...)  every allocation fails after that many
// A third, leavesAvx(fn, ...), says whether the call left anything in AVX's half of a register.
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_THREADS 8

typedef struct player {
  pthread_t thread;
  const char *source;
  long number, rounds;
  size_t held, cap, ration;
  bool failed;
} player;

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
  player *self = context;
  size_t others = self->held - (block ? old_size : 0);
  if (size == 0) {
    free(block);
    self->held = others;
    return NULL;
  }
  if (others + size > self->held) {
    if (others + size > self->cap || self->ration == 0) return NULL;
    self->ration--;
  }
  void *moved = realloc(block, size);
  if (moved) self->held = others + size;
  return moved;
}

static player *player_of(lua_State *L) {
  void *context;
  lua_getallocf(L, &context);
  return context;
}

// Calls argument 2, and lifts the limits before anything else can need memory.
static int call_limited(lua_State *L, size_t cap, size_t ration) {
  player *self = player_of(L);
  self->cap = cap;
  self->ration = ration;
  int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0);
  self->cap = self->ration = SIZE_MAX;
  luaL_checkstack(L, 1, NULL);
  lua_pushboolean(L, status == LUA_OK);
  lua_replace(L, 1);
  return lua_gettop(L);
}

static int capped(lua_State *L) {
  return call_limited(L, player_of(L)->held + (size_t)luaL_checkinteger(L, 1), SIZE_MAX);
}

static int rationed(lua_State *L) {
  return call_limited(L, SIZE_MAX, (size_t)luaL_checkinteger(L, 1));
}

static int leaves_avx(lua_State *L) {
  uint64_t registers[4][4] = {0}, upper = 0;
  lua_call(L, lua_gettop(L) - 1, 0);
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx"))
    __asm__("vmovdqu %%ymm0, %0; vmovdqu %%ymm1, %1; vmovdqu %%ymm2, %2; vmovdqu %%ymm3, %3"
            : "=m"(registers[0]), "=m"(registers[1]), "=m"(registers[2]), "=m"(registers[3]));
#endif
  for (int k = 0; k < 4; k++) upper |= registers[k][2] | registers[k][3];
  lua_pushboolean(L, upper != 0);
  return 1;
}

// Lua passes on the error of a finaliser as a warning, in pieces.
static void complain(void *context, const char *message, int continued) {
  ((player *)context)->failed = true;
  (void)fprintf(stderr, "%s%s", message, continued ? "" : "\n");
}

static void play_round(player *self, long round) {
#if LUA_VERSION_NUM == 504
  lua_State *L = lua_newstate(allocate, self);
#else
  lua_State *L = lua_newstate(allocate, self, (unsigned)round);
#endif
  if (!L) abort();
  lua_setwarnf(L, complain, self);
  luaL_openlibs(L);
  lua_register(L, "capped", capped);
  lua_register(L, "rationed", rationed);
  lua_register(L, "leavesAvx", leaves_avx);
  int status = luaL_loadstring(L, self->source);
  if (status == LUA_OK) {
    lua_pushinteger(L, self->number);
    lua_pushinteger(L, round);
    status = lua_pcall(L, 2, 0, 0);
  }
  if (status != LUA_OK) complain(self, luaL_tolstring(L, -1, NULL), 0);
  lua_close(L);
  if (self->held != 0) complain(self, "the closed state still holds memory", 0);
}

static void *play(void *context) {
  player *self = context;
  for (long round = 1; round <= self->rounds && !self->failed; round++) play_round(self, round);
  return NULL;
}

int main(int argc, char **argv) {
  long threads = argc == 4 ? strtol(argv[1], NULL, 10) : 0;
  if (threads < 1 || threads > MAX_THREADS) {
    (void)fputs("usage: states THREADS ROUNDS SOURCE\n", stderr);
    return 2;
  }
  player players[MAX_THREADS];
  for (long k = 0; k < threads; k++) {
    players[k] = (player){.source = argv[3],
                          .number = k + 1,
                          .rounds = strtol(argv[2], NULL, 10),
                          .cap = SIZE_MAX,
                          .ration = SIZE_MAX};
    if (pthread_create(&players[k].thread, NULL, play, &players[k]) != 0) abort();
  }
  bool failed = false;
  for (long k = 0; k < threads; k++) {
    pthread_join(players[k].thread, NULL);
    failed |= players[k].failed;
  }
  return failed;
}
