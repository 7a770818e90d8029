// terrain in scalar C.
#include "pass.h"

enum { SIZE = 128 };
static float *heights, *x, *y, *z, *pace;
static uint8_t *ground;

static void deploy(void) {
  heights = array(F32, SIZE * SIZE), ground = array(U8, SIZE * SIZE);
  x = array(F32, N), y = array(F32, N), z = array(F32, N), pace = array(F32, N);
  for (int k = 0; k < SIZE * SIZE; k++) heights[k] = roll() * 9, ground[k] = (int)(roll() * 4);
  for (int i = 0; i < N; i++) x[i] = roll() * 460 - 5, z[i] = roll() * 460 - 5;
}

// gcc makes a branch of a comparison with a constant, where this is one instruction.
static volatile const double FIRST = 0, LAST = SIZE - 2;

static void pass(double dt) {
  static const float PACE[256] = {1.0, 0.6, 0.3};
  double first = FIRST, last = LAST;
  (void)dt;
  for (int i = 0; i < N; i++) {
    double u = least(most(x[i] / 3.5, first), last), v = least(most(z[i] / 3.5, first), last);
    int column = (int)u, row = (int)v, at = row * SIZE + column;
    const float *corner = heights + at;
    double near = corner[0] + ((double)corner[1] - corner[0]) * (u - column);
    double far = corner[SIZE] + ((double)corner[SIZE + 1] - corner[SIZE]) * (u - column);
    y[i] = near + (far - near) * (v - row), pace[i] = PACE[ground[at]];
  }
}
