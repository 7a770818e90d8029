// The peer of bench/suites/total.lua: a plain loop that rounds as kernel.add does.
//
//   total f32|f64 count     prints nanoseconds an element, and the total
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PASSES = 200 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define MEASURE(type)                                                                              \
  static int measure_##type(long count) {                                                          \
    type *values = malloc(count * sizeof *values), sum = 0;                                        \
    if (!values) return 1;                                                                         \
    for (long i = 0; i < count; i++) values[i] = (type)((double)(i * 7919 % 1013 - 500) / 3);      \
    double best = 1e9;                                                                             \
    for (int pass = 0; pass < PASSES; pass++) {                                                    \
      double began = now();                                                                        \
      type running = sum;                                                                          \
      for (long i = 0; i < count; i++) running += values[i];                                       \
      sum = running;                                                                               \
      __asm__ volatile("" : : "g"(&sum) : "memory");                                               \
      double time = now() - began;                                                                 \
      if (time < best) best = time;                                                                \
    }                                                                                              \
    printf("%.4f %a\n", best / (double)count * 1e9, (double)sum);                                  \
    free(values);                                                                                  \
    return 0;                                                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)
MEASURE(float)
MEASURE(double)

int main(int count, char **words) {
  if (count != 3) return 2;
  long elements = strtol(words[2], NULL, 10);
  return strcmp(words[1], "f32") == 0 ? measure_float(elements) : measure_double(elements);
}
