// steering in scalar C.
#include "pass.h"

#define PI 3.141592653589793
static float *x, *z, *heading, *goalX, *goalZ;
static uint8_t *kind;

static void deploy(void) {
  x = array(F32, N), z = array(F32, N), heading = array(F32, N), kind = array(U8, N);
  goalX = array(F32, N), goalZ = array(F32, N);
  for (int i = 0; i < N; i++) {
    x[i] = roll() * 400, z[i] = roll() * 400, goalX[i] = roll() * 400, goalZ[i] = roll() * 400;
    heading[i] = roll() * 6 - 3, kind[i] = 1 + (int)(roll() * 4);
  }
}

// For an angle that is less than a turn out of range.
static inline double wrap(double angle) {
  static const double TURNS[] = {2 * PI, 0, -2 * PI};
  angle += PI;
  return angle + TURNS[(angle >= 0) + (angle >= 2 * PI)] - PI;
}

static void pass(double dt) {
  static const double TURN_RATE[] = {0, 3.0, 6.0, 2.0, 0.8}, SPEED[] = {0, 1.5, 4.0, 2.0, 1.2};
  static double angle[N];
  for (int i = 0; i < N; i++) angle[i] = atan2((double)goalX[i] - x[i], (double)goalZ[i] - z[i]);
  for (int i = 0; i < N; i++) {
    double rate = TURN_RATE[kind[i]] * dt;
    angle[i] = wrap(heading[i] + most(-rate, least(rate, wrap(angle[i] - heading[i]))));
  }
  for (int i = 0; i < N; i++) {
    double dx = (double)goalX[i] - x[i], dz = (double)goalZ[i] - z[i];
    if (dx * dx + dz * dz < 1) continue;
    double facing = angle[i], stride = SPEED[kind[i]] * dt;
    heading[i] = facing;
    x[i] += sin(facing) * stride;
    z[i] += cos(facing) * stride;
  }
}
