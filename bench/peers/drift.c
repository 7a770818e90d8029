// drift in scalar C.
#include "pass.h"

static float *x, *z, *vx, *vz;

static void deploy(void) {
  x = array(F32, N), z = array(F32, N), vx = array(F32, N), vz = array(F32, N);
  for (int i = 0; i < N; i++)
    x[i] = roll() * 400, z[i] = roll() * 400, vx[i] = roll() * 8 - 4, vz[i] = roll() * 8 - 4;
}

static void pass(double dt) {
  for (int i = 0; i < N; i++) {
    x[i] += vx[i] * dt;
    z[i] += vz[i] * dt;
  }
}
