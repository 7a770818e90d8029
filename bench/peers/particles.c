// particles in scalar C.
#include "pass.h"

static float *x, *y, *vx, *vy, *age, *alpha, *seed;

static void deploy(void) {
  x = array(F32, N), y = array(F32, N), vx = array(F32, N), vy = array(F32, N);
  age = array(F32, N), alpha = array(F32, N), seed = array(F32, N);
  for (int i = 0; i < N; i++)
    y[i] = roll() * 3, vy[i] = roll() * 10 - 5, age[i] = roll() * 2.5, seed[i] = roll();
}

static void pass(double dt) {
  double keep = 1 - 0.2 * dt, fall = 9.8 * dt;
  for (int i = 0; i < N; i++) {
    double t = age[i] + dt;
    if (t > 2.5) {
      x[i] = 0, y[i] = 0, t = 0;
      vx[i] = (seed[i] - 0.5) * 4, vy[i] = 6 + seed[i] * 3.0;
    } else {
      float speedX = vx[i] * keep, speedY = (vy[i] - fall) * keep, height = y[i] + speedY * dt;
      if (height < 0) height = -height, speedY = -speedY * 0.6;
      x[i] += speedX * dt, y[i] = height, vx[i] = speedX, vy[i] = speedY;
    }
    age[i] = t, alpha[i] = most(0, 1 - t / 2.5);
  }
}
