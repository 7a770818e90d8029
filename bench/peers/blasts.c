// blasts in scalar C.
#include "pass.h"

enum { BLASTS = 24 };
static float *x, *z, *health, *pushX, *pushZ;
static uint8_t *kind;
static struct { double x, z, radius, reach, damage; } blasts[BLASTS];

static void deploy(void) {
  x = array(F32, N), z = array(F32, N), health = array(F32, N), kind = array(U8, N);
  pushX = array(F32, N), pushZ = array(F32, N);
  for (int k = 0; k < BLASTS; k++) {
    blasts[k].x = roll() * 200, blasts[k].z = roll() * 200, blasts[k].radius = 6 + roll() * 14;
    blasts[k].reach = blasts[k].radius * blasts[k].radius, blasts[k].damage = 30;
  }
  for (int i = 0; i < N; i++)
    x[i] = roll() * 200, z[i] = roll() * 200, health[i] = 100, kind[i] = 1 + (int)(roll() * 4);
}

static void pass(double dt) {
  static const double ARMOUR[] = {0, 0.1, 0, 0.4, 0.7};
  for (int i = 0; i < N; i++) {
    if (health[i] <= 0) continue;
    double ux = x[i], uz = z[i], taken = 0, px = 0, pz = 0;
#pragma GCC unroll 24
    for (int k = 0; k < BLASTS; k++) {
      double dx = ux - blasts[k].x, dz = uz - blasts[k].z, d2 = dx * dx + dz * dz;
      if (__builtin_expect(d2 >= blasts[k].reach, 1)) continue;
      double distance = sqrt(d2), force = 1 - distance / blasts[k].radius;
      taken += blasts[k].damage * force;
      if (distance > 0) px += dx / distance * force, pz += dz / distance * force;
    }
    health[i] -= taken * (1 - ARMOUR[kind[i]]) * dt;
    pushX[i] = px, pushZ[i] = pz;
  }
}
