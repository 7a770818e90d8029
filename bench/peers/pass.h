// What bench/pass.lua does, for a pass in scalar C: the same data, timing and checksum.
//   cc -O2 -ffp-contract=off -fno-math-errno bench/peers/NAME.c -lm && ./a.out
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { N = 10240, TICKS = 10, MOST_ARRAYS = 8 };

// A pass defines these two. Its arrays are made in the order of its Lua source.
static void deploy(void);
static void pass(double dt);

typedef enum Type { F32, I32, U8 } Type;
static struct {
  void *values;
  Type type;
  int count;
} arrays[MOST_ARRAYS];
static int made;

static void *array(Type type, int count) {
  void *values = calloc(count, type == U8 ? 1 : 4);
  if (!values || made == MOST_ARRAYS) abort();
  arrays[made].type = type;
  arrays[made].count = count;
  return arrays[made++].values = values;
}

static double roll(void) {
  static int64_t seed = 1;
  seed = seed * 16807 % 2147483647;
  return (double)seed / 2147483647;
}

static inline double least(double a, double b) { return a < b ? a : b; }
static inline double most(double a, double b) { return a > b ? a : b; }

static double checksum(void) {
  double sum = 0;
  for (int k = 0; k < made; k++) {
    for (int i = 0; i < arrays[k].count; i++) {
      double value = arrays[k].type == F32   ? (double)((float *)arrays[k].values)[i]
                     : arrays[k].type == I32 ? (double)((int32_t *)arrays[k].values)[i]
                                             : (double)((uint8_t *)arrays[k].values)[i];
      sum += value * (1 + i % 7);
    }
  }
  return sum;
}

int main(void) {
  // Called through this, a pass is not merged with the next or with its own set-up.
  void (*volatile run)(double) = pass;
  deploy();
  double best = INFINITY;
  for (int round = 0; round < 6; round++) {
    clock_t start = clock();
    for (int tick = 0; tick < TICKS; tick++) run(1.0 / 60);
    best = least(best, (double)(clock() - start) / CLOCKS_PER_SEC);
  }
  printf("%.3f %.12g\n", best / TICKS / N * 1e9, checksum());
}
