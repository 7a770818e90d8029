// Which way to walk from a cell. Its shortest ways usually start with either of two steps, one
// straight and one diagonal, and any heading between them is as good. The cell takes the heading
// that its two neighbours' aims suggest. In sight of a goal they agree on the goal, and behind a
// corner on the corner; along the edge of a shadow the one fades into the other.
//
// An aim never leaves that wedge, so a walker only ever enters cells that are nearer the goal.
#ifndef KS_NAV_AIM_H
#define KS_NAV_AIM_H

#include "nav/search.h"

// The eight steps, in turn round the compass from +X through +Z. The odd ones are diagonal.
static const int ks_nav_step_x[8] = {1, 1, 0, -1, -1, -1, 0, 1};
static const int ks_nav_step_z[8] = {0, 1, 1, 1, 0, -1, -1, -1};

// From a cell's centre, in parts of a cell: along a straight step, and across to a diagonal one.
typedef struct ks_nav_reach {
  int32_t along, across;
} ks_nav_reach;

typedef struct ks_nav_wedge {
  uint32_t centre; // as an aim
  int32_t along_x, along_z, across_x, across_z;
} ks_nav_wedge;

static inline ks_nav_wedge ks_nav_wedge_of(uint32_t centre, int straight, int diagonal) {
  int x = ks_nav_step_x[straight], z = ks_nav_step_z[straight];
  return (ks_nav_wedge){centre, x, z, ks_nav_step_x[diagonal] - x, ks_nav_step_z[diagonal] - z};
}

static inline ks_nav_reach ks_nav_reach_to(ks_nav_wedge wedge, uint32_t aim) {
  int32_t x = (int32_t)(aim & 0xFFFF) - (int32_t)(wedge.centre & 0xFFFF);
  int32_t z = (int32_t)(aim >> 16) - (int32_t)(wedge.centre >> 16);
  return (ks_nav_reach){x * wedge.along_x + z * wedge.along_z,
                        x * wedge.across_x + z * wedge.across_z};
}

static inline uint32_t ks_nav_aim_at(ks_nav_wedge wedge, ks_nav_reach reach) {
  int32_t x = reach.along * wedge.along_x + reach.across * wedge.across_x;
  int32_t z = reach.along * wedge.along_z + reach.across * wedge.across_z;
  return wedge.centre + (uint32_t)x + ((uint32_t)z << 16);
}

// For a cell with one best step. It takes that neighbour's aim if that lies straight on.
static inline uint32_t ks_nav_aim_along(uint32_t centre, int step, uint32_t theirs) {
  ks_nav_wedge line = {centre, ks_nav_step_x[step], ks_nav_step_z[step], -ks_nav_step_z[step],
                       ks_nav_step_x[step]};
  ks_nav_reach reach = ks_nav_reach_to(line, theirs);
  bool onward = theirs && reach.across == 0 && reach.along >= KS_NAV_PARTS;
  return onward ? theirs : ks_nav_aim_at(line, (ks_nav_reach){KS_NAV_PARTS, 0});
}

// For a diagonal step between slower cells: the very corner, so as to touch neither.
static inline uint32_t ks_nav_aim_through(uint32_t centre, int step) {
  ks_nav_wedge line = {centre, ks_nav_step_x[step], ks_nav_step_z[step], 0, 0};
  return ks_nav_aim_at(line, (ks_nav_reach){KS_NAV_PARTS / 2, 0});
}

static inline bool ks_nav_is_within(uint32_t aim, ks_nav_reach reach) {
  return (aim != 0) & (reach.along >= KS_NAV_PARTS) &
         ((uint32_t)reach.across <= (uint32_t)reach.along);
}

// For a cell with two, given those neighbours' aims. One that is outside the wedge means that the
// way turns there, and that neighbour's centre stands in for it.
static inline uint32_t ks_nav_aim_between(ks_nav_wedge wedge, uint32_t straight,
                                          uint32_t diagonal) {
  enum { BITS = 12, HALF = 1 << (BITS - 1) };
  ks_nav_reach a = ks_nav_reach_to(wedge, straight);
  bool within = ks_nav_is_within(straight, a);
  if (within && straight == diagonal) return straight;
  if (!within) a = (ks_nav_reach){KS_NAV_PARTS, 0};
  ks_nav_reach b = ks_nav_reach_to(wedge, diagonal);
  if (!ks_nav_is_within(diagonal, b)) b = (ks_nav_reach){KS_NAV_PARTS, KS_NAV_PARTS};

  // Each weighs by how near to it the heading passes. A reach is below 2^16, so nothing overflows.
  int32_t of_b = ((a.across + b.across) << BITS) / (a.along + b.along), of_a = (1 << BITS) - of_b;
  return ks_nav_aim_at(wedge, (ks_nav_reach){(a.along * of_a + b.along * of_b + HALF) >> BITS,
                                             (a.across * of_a + b.across * of_b + HALF) >> BITS});
}

#endif
