// noise in scalar C, in the form of noise.lua.
#include "pass.h"

static float *x, *z, *wind;

static void deploy(void) {
  x = array(F32, N), z = array(F32, N), wind = array(F32, N);
  for (int i = 0; i < N; i++) x[i] = roll() * 400, z[i] = roll() * 400;
}

static inline double finish(uint64_t h) {
  return (double)(int64_t)((h ^ h >> 31) * 0x3f58476d1ce4e5b9 >> 40);
}

static inline double noise(double px, double pz) {
  const uint64_t alongX = 0x1b873593cc9e2d51, alongZ = 0x27d4eb2f165667c5;
  int64_t cx = (int64_t)px, cz = (int64_t)pz; // positions are not negative
  double u = px - (double)cx, v = pz - (double)cz;
  u = u * u * (3 - 2 * u), v = v * v * (3 - 2 * v);
  uint64_t h = cx * alongX + cz * alongZ;
  double a = finish(h), b = finish(h + alongX);
  double c = finish(h + alongZ), d = finish(h + alongZ + alongX);
  double near = a + (b - a) * u, far = c + (d - c) * u;
  return near + (far - near) * v;
}

static void pass(double dt) {
  (void)dt;
  for (int i = 0; i < N; i++) {
    double px = x[i] * 0.05, pz = z[i] * 0.05;
    wind[i] =
        (noise(px, pz) + noise(px * 2, pz * 2) * 0.5 + noise(px * 4, pz * 4) * 0.25) * 0x1p-24;
  }
}
