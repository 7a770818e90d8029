// boids in scalar C: the birds in sight are listed without a branch, then summed.
#include "pass.h"

enum { FLOCK = 32 };
static float *x, *y, *vx, *vy, *newVx, *newVy;

static void deploy(void) {
  x = array(F32, N), y = array(F32, N), vx = array(F32, N), vy = array(F32, N);
  newVx = array(F32, N), newVy = array(F32, N);
  for (int i = 0; i < N; i++)
    x[i] = roll() * 40, y[i] = roll() * 40, vx[i] = roll() * 8 - 4, vy[i] = roll() * 8 - 4;
}

static void steer(int first, int own, const double *flockX, const double *flockY, double dt) {
  int i = first + own, seen = 0, sighted[FLOCK];
  double px = x[i], py = y[i];
#pragma GCC unroll 8
  for (int j = 0; j < FLOCK; j++) {
    double dx = flockX[j] - px, dy = flockY[j] - py;
    sighted[seen] = j;
    seen += dx * dx + dy * dy < 144;
  }
  double centreX = 0, centreY = 0, alignX = 0, alignY = 0, awayX = 0, awayY = 0;
  for (int k = 0; k < seen; k++) {
    int j = sighted[k];
    double dx = flockX[j] - px, dy = flockY[j] - py;
    centreX += dx, centreY += dy, alignX += vx[first + j], alignY += vy[first + j];
    if (dx * dx + dy * dy < 4) awayX -= dx, awayY -= dy;
  }
  double wantX = vx[i], wantY = vy[i];
  if (seen > 0) {
    wantX += (centreX / seen * 0.5 + (alignX / seen - wantX) + awayX * 3) * dt;
    wantY += (centreY / seen * 0.5 + (alignY / seen - wantY) + awayY * 3) * dt;
  }
  double length = sqrt(wantX * wantX + wantY * wantY);
  if (length > 6) wantX = wantX / length * 6, wantY = wantY / length * 6;
  newVx[i] = wantX, newVy[i] = wantY;
}

static void pass(double dt) {
  for (int first = 0; first < N; first += FLOCK) {
    double flockX[FLOCK], flockY[FLOCK];
    for (int j = 0; j < FLOCK; j++) flockX[j] = x[first + j], flockY[j] = y[first + j];
    for (int own = 0; own < FLOCK; own++) {
      flockX[own] = 1e9; // out of its own sight
      steer(first, own, flockX, flockY, dt);
      flockX[own] = x[first + own];
    }
  }
}
