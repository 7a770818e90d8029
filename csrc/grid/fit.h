// Chooses the scale and the axes of a dense grid, so that it has no more than `limit` cells.
#ifndef KS_GRID_FIT_H
#define KS_GRID_FIT_H

#include "grid/tasks.h"

#define KS_GRID_SAMPLES 256

// Some of the points' x and z, which show where the crowds are. The two are not kept in step.
typedef struct ks_grid_sample {
  double values[2][2 * KS_GRID_SAMPLES];
  int count;
} ks_grid_sample;

// Gives each of the user's cells in the box one of its own, if they are few enough.
bool ks_grid_fit_whole(ks_grid *grid, const ks_grid_box *box, int32_t limit);

// From the grid's copy of `slots` positions in the slots' order.
void ks_grid_take_sample(ks_grid_sample *sample, const ks_grid *grid, int32_t slots);

// Leaves out the empty ground between the sample's crowds, and then doubles the side of a cell as
// often as it must. False if that is too often.
bool ks_grid_fit_sample(ks_grid *grid, const ks_grid_box *box, ks_grid_sample *sample,
                        int32_t limit);

// Whether a crowded cell of the built grid holds more than one of the user's. The sample gets
// points from each such cell, for a better fit.
bool ks_grid_add_false_crowds(ks_grid_sample *sample, const ks_grid *grid);

#endif
