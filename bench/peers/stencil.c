// stencil in scalar C, with the sliding window of stencil.lua.
#include "pass.h"

enum { WIDTH = 128 };
static float *before, *after;

static void deploy(void) {
  before = array(F32, N), after = array(F32, N);
  for (int i = 0; i < N; i++) before[i] = roll();
}

static void pass(double dt) {
  static const float nothing[WIDTH];
  for (int at = 0; at < N; at += WIDTH) {
    const float *row = before + at, *above = at > 0 ? row - WIDTH : nothing;
    const float *below = at + WIDTH < N ? row + WIDTH : nothing;
    double rows = 3 - (above == nothing) - (below == nothing), count = rows * 2;
    double own = row[0], left = 0, middle = above[0] + own + below[0];
    for (int column = 0; column < WIDTH - 1; column++) {
      double following = row[column + 1], right = above[column + 1] + following + below[column + 1];
      after[at + column] = own + ((left + middle + right) / count - own) * 10 * dt;
      left = middle, middle = right, own = following, count = rows * 3;
    }
    after[at + WIDTH - 1] = own + ((left + middle) / (rows * 2) - own) * 10 * dt;
  }
}
