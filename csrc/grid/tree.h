// A k-d tree in each cell that holds too many entries to look at them all, so that the search for
// the nearest is exact in a crush and still takes about the logarithm of its size.
#ifndef KS_GRID_TREE_H
#define KS_GRID_TREE_H

#include "grid/cells.h"

// A cell of more entries than this has a tree, with no more than one node for every few of them.
#define KS_GRID_TREELESS 256
#define KS_GRID_NODE_ENTRIES 4
_Static_assert(KS_GRID_TREELESS >= KS_GRID_EXAMINED, "a grid with a tree must count as crowded");

// Makes the trees, unless this build has them already. Only `nearest` needs them.
void ks_grid_plant(ks_grid *grid, ks_workers *workers);

// One asker's search. A find replaces `squared` and `slot` if it is nearer, or as near and lower.
typedef struct ks_grid_find {
  double x, z, squared;
  int32_t self, slot;
} ks_grid_find;

void ks_grid_climb(const ks_grid *grid, ks_run cell, ks_grid_find *find);

#endif
