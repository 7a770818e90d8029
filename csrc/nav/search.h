// Flow fields: Dijkstra's search outward from a set of goals, which can stop after any cell and go
// on later. It uses integers alone, so every machine gets the same bits.
//
// All that a search knows lies in memory that the caller owns, and that a save may have filled with
// anything. That can spoil the field, but it leads to no other memory and to no endless loop.
#ifndef KS_NAV_SEARCH_H
#define KS_NAV_SEARCH_H

#include "base/element.h"

#define KS_NAV_MAX_SIDE 8192
#define KS_NAV_MAX_CELLS (1 << 25)

// A step counts the sum of its two cells' costs times one of these. Their ratio is the square root
// of 2 to 16 digits, and no way over KS_NAV_MAX_CELLS reaches 2^62.
#define KS_NAV_STRAIGHT 93222358
#define KS_NAV_DIAGONAL 131836323
#define KS_NAV_NO_WAY (UINT64_C(1) << 62)

// An aim is the point that a cell's walkers make for, in this many parts of a cell from the map's
// corner: x in the low 16 bits, and z in the high. It is 0 at a goal and where there is no way.
#define KS_NAV_PARTS 8

// A field has a border of walls. Its element for a cell is origin + row * stride + column.
typedef struct ks_nav_layout {
  int32_t width, depth, stride, origin;
  int32_t elements;    // of a field
  int32_t least, most; // the words that a search uses
} ks_nav_layout;

// Each side is from 1 to KS_NAV_MAX_SIDE, with at most KS_NAV_MAX_CELLS in all.
ks_nav_layout ks_nav_lay_out(int32_t width, int32_t depth);

typedef struct ks_nav_search {
  ks_nav_layout layout;
  uint32_t *words; // room for layout.most
  uint64_t *distances;
  uint32_t *aims;
  // How many words, and how many elements of the field, hold anything yet. The rest is never read.
  int32_t used, cleared;
} ks_nav_search;

// Starts afresh with a copy of `costs`, a u8 for each cell, and with no goal.
void ks_nav_start(ks_nav_search *search, const ks_span *costs);

// Only straight after the start. A wall is passed over.
void ks_nav_add_goal(ks_nav_search *search, int32_t cell);

typedef enum ks_nav_progress { KS_NAV_UNDER_WAY, KS_NAV_DONE, KS_NAV_DAMAGED } ks_nav_progress;

// Settles at most `budget` cells. Until the field is clear, it first clears 64 times as many.
ks_nav_progress ks_nav_resume(ks_nav_search *search, int64_t budget);

#endif
