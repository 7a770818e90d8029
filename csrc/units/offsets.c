#include "units/offsets.h"

#include "base/maths.h"

// In units of the spacing. Two neighbours can close by 2 * sqrt(2) * JITTER, which leaves over 1.
#define PITCH 1.45
#define JITTER 0.15
#define TURN 6.283185307179586
#define ROW_HEIGHT 0.8660254037844386

// A walk over the lattice in rings about the origin, in axial coordinates.
typedef struct spiral {
  int32_t q, r, ring, side, along;
} spiral;

static void advance(spiral *at) {
  static const int steps[6][2] = {{-1, 1}, {-1, 0}, {0, -1}, {1, -1}, {1, 0}, {0, 1}};
  if (at->ring > 0) {
    at->q += steps[at->side][0];
    at->r += steps[at->side][1];
    if (++at->along < at->ring) return;
    at->along = 0;
    if (++at->side < 6) return;
  }
  *at = (spiral){.q = at->ring + 1, .ring = at->ring + 1};
}

void ks_offsets_scatter(float *x, float *z, int32_t count, double spacing, uint64_t seed) {
  double angle = TURN * ks_maths_random(seed, 0, 0);
  double sine = ks_maths_sin(angle) * spacing, cosine = ks_maths_cos(angle) * spacing;
  double sum_x = 0, sum_z = 0;
  spiral at = {0};
  for (int32_t k = 0; k < count; k++, advance(&at)) {
    double u = PITCH * (at.q + 0.5 * at.r) + JITTER * (2 * ks_maths_random(seed, k, 1) - 1);
    double v = PITCH * ROW_HEIGHT * at.r + JITTER * (2 * ks_maths_random(seed, k, 2) - 1);
    sum_x += x[k] = (float)(u * cosine + v * sine);
    sum_z += z[k] = (float)(v * cosine - u * sine);
  }
  for (int32_t k = 0; k < count; k++) {
    x[k] = (float)(x[k] - sum_x / count);
    z[k] = (float)(z[k] - sum_z / count);
  }
}

void ks_offsets_formation(float *x, float *z, int32_t files, int32_t ranks, double spacing) {
  for (int32_t rank = 0; rank < ranks; rank++) {
    for (int32_t file = 0; file < files; file++) {
      *x++ = (float)((file - (files - 1) / 2.0) * spacing);
      *z++ = (float)(((ranks - 1) / 2.0 - rank) * spacing);
    }
  }
}
