// A uniform grid over points in the plane, and its queries. It copies what it is built from,
// into memory that the caller provides, so nothing here allocates or fails. docs/grid.md gives the
// meaning of each query and the reasons for the layout.
#ifndef KS_GRID_GRID_H
#define KS_GRID_GRID_H

#include "base/element.h"
#include "base/isa.h"
#include "base/near.h"
#include "base/workers.h"

#define KS_GRID_MAX_SLOTS (1 << 24)
#define KS_GRID_MIN_CELL 1e-30
#define KS_GRID_MAX_CELL 1e30

// Separation examines this many entries of a cell: its lowest slots.
#define KS_GRID_EXAMINED 128

// Separation works in f32. Radii and sizes stop here, so that no push can overflow.
#define KS_GRID_MAX_SIZE 1e9

// How many entries after the last may be read, so that lanes need no scalar tail.
#define KS_GRID_PADDING 8

// A number for each slot: from `span`, or `constant` where that has no data.
typedef struct ks_grid_amount {
  ks_span span;
  double constant;
} ks_grid_amount;

// The slots that a grid is built from, or that ask. Every span covers first + count.
typedef struct ks_grid_points {
  ks_span x, z;
  ks_grid_amount mask, radius;
  int32_t first, count;
  bool outsiders; // askers only: asker i is not the grid's slot i
} ks_grid_points;

#define KS_GRID_PIECES 8

// The columns or the rows of a dense grid. A coordinate's place is floor(coordinate * scale). Each
// piece is a stretch of places with a cell each, and its last cell is the next piece's first: that
// cell also takes the places between the two. The cells at the ends take the places beyond them.
typedef struct ks_grid_axis {
  double low, high; // the places of the outermost entries
  int32_t cells, pieces;
  struct {
    double origin, length;
  } piece[KS_GRID_PIECES];
} ks_grid_axis;

// A part of a crowded cell, as five of its entries: the outermost, and that of the lowest slot.
typedef struct ks_grid_node {
  int32_t low[2], high[2], lowest;
} ks_grid_node;

// Entries are in order of row, then column, then slot. All zero but `cell_size` is an empty grid.
typedef struct ks_grid {
  double cell_size;
  double scale; // cells per metre: 1 / cell_size, or that over a power of two
  uint64_t builds;
  int32_t count, slot_limit; // the entries; the end of the range that they came from
  bool sparse;               // `starts` is by occupied row, and cells are found by bisection
  bool crowded;              // some cell holds more than KS_GRID_EXAMINED
  bool planted;              // `order` and `nodes` hold the trees of this build
  bool wide;                 // x and z hold doubles, not floats
  bool sized;                // `size` is by entry; otherwise KS_GRID_PADDING copies of `largest`
  float largest;
  int32_t *starts; // the first entry of each cell, and then `count`
  void *x, *z;
  float *size;
  int32_t *slot;
  int32_t *scratch; // for a build, or for one asker's circle
  int32_t *order;
  ks_grid_node *nodes;
  ks_grid_axis columns, rows; // a sparse grid has only `rows.cells`
} ks_grid;

// From `from` up to but not including `to`: entries, rows or columns.
typedef struct ks_run {
  int32_t from, to;
} ks_run;

// What runs a build or a query. No result depends on it.
typedef struct ks_grid_engine {
  ks_workers *workers;
  ks_isa isa;
} ks_grid_engine;

// The memory that a build of these points needs.
size_t ks_grid_bytes(const ks_grid_points *points);

void ks_grid_build(ks_grid *grid, void *memory, const ks_grid_points *points,
                   ks_grid_engine engine);

// In both, element i of an output shares no memory with any element but i of an input.
void ks_grid_nearest(ks_grid *grid, const ks_grid_points *askers, ks_span out,
                     ks_grid_engine engine);
void ks_grid_separation(const ks_grid *grid, const ks_grid_points *askers, ks_span out_x,
                        ks_span out_z, bool add, ks_grid_engine engine);

// Returns the number of hits, and writes them if they all fit. `who` may have no data. Neither
// output shares memory with an input.
int64_t ks_grid_within(const ks_grid *grid, const ks_grid_points *askers, ks_span out, ks_span who);

// One asker's walk over the slots in its circle, in the order of the entries.
typedef struct ks_grid_walk {
  double x, z, limit, reach;
  ks_run rows, run; // what is left
} ks_grid_walk;

ks_grid_walk ks_grid_walk_start(const ks_grid *grid, double x, double z, double radius);

// The next slot and the way to it, or -1. The grid must be as it was at the start.
int32_t ks_grid_walk_next(const ks_grid *grid, ks_grid_walk *walk, double *dx, double *dz);

// The same walk, with the same bits, for a block of askers.
ks_near ks_grid_near(const ks_grid *grid, ks_isa isa);

#endif
