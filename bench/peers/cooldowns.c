// cooldowns in scalar C, in the form of cooldowns.lua.
#include "pass.h"

static float *timers, *mana;
static uint8_t *cast;

static void deploy(void) {
  timers = array(F32, N * 4), mana = array(F32, N), cast = array(U8, N);
  for (int i = 0; i < N; i++) mana[i] = roll() * 100;
  for (int k = 0; k < N * 4; k++) timers[k] = roll() * 2;
}

// gcc makes a branch of a comparison with a constant, where this is one instruction.
static volatile const double ZERO = 0, FULL = 100;

static void pass(double dt) {
  double zero = ZERO, full = FULL;
  for (int i = 0; i < N; i++) {
    float *timer = &timers[i * 4];
    double left = least(mana[i] + 5 * dt, full);
    double a = most(timer[0] - dt, zero), b = most(timer[1] - dt, zero);
    double c = most(timer[2] - dt, zero), d = most(timer[3] - dt, zero);
    double shortA = most(a, 40 - left), shortB = most(b, 25 - left), shortC = most(c, 10 - left);
    int chosen = 0;
    if (least(least(shortA, shortB), least(shortC, d)) <= 0) {
      chosen = shortA <= 0 ? 1 : shortB <= 0 ? 2 : shortC <= 0 ? 3 : 4;
      if (chosen == 1) left -= 40, a = 3.0;
      if (chosen == 2) left -= 25, b = 1.5;
      if (chosen == 3) left -= 10, c = 0.8;
      if (chosen == 4) d = 0.4;
    }
    timer[0] = a, timer[1] = b, timer[2] = c, timer[3] = d;
    mana[i] = left, cast[i] = chosen;
  }
}
