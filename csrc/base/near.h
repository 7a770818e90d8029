// How a kernel walks the neighbours of a block of askers. The grid implements it and the VM and
// baked code call it, and this is all that they know of each other.
//
// A walk is a series of trips. Trip t gives each lane its t-th neighbour, so a lane that is missing
// from one trip is missing from all that follow. Any number of threads may walk one grid, each with
// a cursor of its own, as long as nothing rebuilds it. Nothing here allocates or fails.
#ifndef KS_BASE_NEAR_H
#define KS_BASE_NEAR_H

#include <stdint.h>

#define KS_NEAR_LANES 64

// The state of one walk, with a batch of its hits. It needs no setting up and no release, and may
// be dropped or started again at any time. Each level of nested walks needs its own.
typedef struct ks_near_cursor {
  unsigned char private_[17 * 1024] __attribute__((aligned(64)));
} ks_near_cursor;

// Where trips go: lane l of trip t is element t * width + l of `j`, `dx` and `dz`, and bit l of
// masks[t]. The lanes outside a trip's mask may hold anything. The three arrays are apart.
typedef struct ks_near_trips {
  int64_t *j;      // the slot
  double *dx, *dz; // from the asker to the grid's copy of that slot
  uint64_t *masks; // never 0
  int room;        // in trips: 1 or more
} ks_near_trips;

// Starts a walk for `lanes`, which are all below `width`, a multiple of 4 up to KS_NEAR_LANES. It
// copies `width` elements of x, z and radius, which may hold anything. A lane has no neighbours if
// its position is not finite, or if its radius is not 0 or more.
typedef void ks_near_start(ks_near_cursor *cursor, const void *grid, int width, uint64_t lanes,
                           const double *x, const double *z, const double *radius);

// Writes the next trips and returns how many: from 1 to `room`, or 0 from the end of the walk on.
// The lanes that `walking` lacks have left the loop, and stay out for good.
typedef int ks_near_next(ks_near_cursor *cursor, uint64_t walking, const ks_near_trips *trips);

typedef struct ks_near {
  const void *grid;
  ks_near_start *start;
  ks_near_next *next;
} ks_near;

#endif
