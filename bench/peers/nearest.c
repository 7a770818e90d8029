// nearest in scalar C: the living enemies are listed once for a pack.
#include "pass.h"

enum { PACK = 40, PACKS = N / PACK };
static float *x, *z, *health;
static int32_t *target, *enemy;

static void deploy(void) {
  x = array(F32, N), z = array(F32, N), health = array(F32, N), target = array(I32, N);
  enemy = array(I32, PACKS + 1);
  for (int pack = 0; pack <= PACKS; pack++) enemy[pack] = (int)(roll() * PACKS);
  for (int i = 0; i < N; i++) x[i] = roll() * 100, z[i] = roll() * 100, health[i] = roll() - 0.15;
}

static void pass(double dt) {
  (void)dt;
  for (int pack = 0; pack < PACKS; pack++) {
    double livingX[PACK], livingZ[PACK];
    int slots[PACK], count = 0;
    for (int j = enemy[pack] * PACK; j < enemy[pack] * PACK + PACK; j++) {
      livingX[count] = x[j], livingZ[count] = z[j], slots[count] = j;
      count += health[j] > 0;
    }
    for (int i = pack * PACK; i < pack * PACK + PACK; i++) {
      if (health[i] <= 0) continue;
      double px = x[i], pz = z[i], shortest = 60 * 60;
      int best = -1;
      for (int k = 0; k < count; k++) {
        double dx = livingX[k] - px, dz = livingZ[k] - pz, distance = dx * dx + dz * dz;
        best = distance < shortest ? k : best;
        shortest = least(shortest, distance);
      }
      target[i] = best < 0 ? -1 : slots[best];
    }
  }
}
