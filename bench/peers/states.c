// states in scalar C, with the rows of states.lua.
#include "pass.h"

enum { IDLE = 1, PATROL, CHASE, ATTACK, FLEE };
static uint8_t *state, *kind;
static float *timer, *distance, *health;

typedef struct Row {
  double step, wound, near, far, patience, fear;
} Row;

static void deploy(void) {
  state = array(U8, N), kind = array(U8, N), timer = array(F32, N);
  distance = array(F32, N), health = array(F32, N);
  for (int i = 0; i < N; i++) {
    state[i] = 1 + (int)(roll() * 5), kind[i] = 1 + (int)(roll() * 3);
    timer[i] = roll() * 3, distance[i] = roll() * 60, health[i] = roll() * 100;
  }
}

static void tabulate(Row rows[][4], double dt) {
  static const double STATS[4][3] = {{0}, {20, 2, 3}, {35, 12, 2.5}, {15, 3, 1.5}};
  for (int k = 1; k <= 3; k++) {
    double sight = STATS[k][0], range = STATS[k][1], speed = STATS[k][2], never = INFINITY;
    rows[IDLE][k] = (Row){0, 0, sight, never, 2, sight};
    rows[PATROL][k] = (Row){-speed * 0.5 * dt, 0, sight, never, 5, sight};
    rows[CHASE][k] = (Row){-speed * dt, 0, range, never, never, sight};
    rows[ATTACK][k] = (Row){0, 8 * dt, -never, range, never, sight};
    rows[FLEE][k] = (Row){speed * 1.5 * dt, 0, -never, sight * 2, never, -never};
  }
}

static int following(int now, const Row *row, double away, double t) {
  if (now == CHASE) return away <= row->near ? ATTACK : now;
  if (away < row->near) return CHASE;
  if (away > row->far) return now == ATTACK ? CHASE : IDLE;
  if (t > row->patience) return now == IDLE ? PATROL : IDLE;
  return now;
}

static void pass(double dt) {
  Row rows[FLEE + 1][4];
  tabulate(rows, dt);
  for (int i = 0; i < N; i++) {
    int now = state[i];
    const Row *row = &rows[now][kind[i]];
    double before = distance[i], life = health[i], away = before + row->step, t = timer[i] + dt;
    double calm = most(life - 15, before - row->fear), wound = row->wound;
    if (least(least(away - row->near, row->far - away), least(row->patience - t, calm)) <= 0) {
      int after = calm < 0 ? FLEE : following(now, row, away, t);
      if (after != now) state[i] = after, t = 0;
      if (calm < 0) away = before, wound = 0;
    }
    timer[i] = t, distance[i] = away, health[i] = life - wound;
  }
}
