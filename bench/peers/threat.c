// threat in scalar C.
#include "pass.h"

static float *damage, *rate, *health, *threat;

static void deploy(void) {
  damage = array(F32, N), rate = array(F32, N), health = array(F32, N), threat = array(F32, N);
  for (int i = 0; i < N; i++)
    damage[i] = roll() * 30, rate[i] = roll() * 2, health[i] = roll() * 100;
}

static void pass(double dt) {
  (void)dt;
  for (int i = 0; i < N; i++) threat[i] = (double)damage[i] * rate[i] * health[i] * 0.01;
}
