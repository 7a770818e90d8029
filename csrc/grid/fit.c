#include "grid/fit.h"

#include <stdlib.h>

// Places are kept finite here, though a coordinate times the scale may overflow.
static double place_of(double coordinate, double scale) {
  return fmax(-1e300, fmin(floor(coordinate * scale), 1e300));
}

// Stretches of one axis, in metres, in order and apart.
typedef struct stretches {
  double low[KS_GRID_PIECES], high[KS_GRID_PIECES];
  int count;
} stretches;

static bool fit(ks_grid *grid, const ks_grid_box *box, const stretches kept[2], double scale,
                int32_t limit) {
  ks_grid_axis *axes[] = {&grid->columns, &grid->rows};
  double cells[] = {1, 1};
  for (int a = 0; a < 2; a++) {
    ks_grid_axis *axis = axes[a];
    axis->low = floor(box->low[a] * scale);
    axis->high = floor(box->high[a] * scale);
    axis->pieces = kept[a].count;
    for (int k = 0; k < axis->pieces; k++) {
      axis->piece[k].origin = place_of(kept[a].low[k], scale);
      axis->piece[k].length = place_of(kept[a].high[k], scale) - axis->piece[k].origin;
      cells[a] += axis->piece[k].length;
    }
  }
  if (cells[0] * cells[1] > limit) return false;
  grid->scale = scale;
  grid->columns.cells = (int32_t)cells[0];
  grid->rows.cells = (int32_t)cells[1];
  return true;
}

bool ks_grid_fit_whole(ks_grid *grid, const ks_grid_box *box, int32_t limit) {
  const stretches whole[] = {{{box->low[0]}, {box->high[0]}, 1},
                             {{box->low[1]}, {box->high[1]}, 1}};
  return fit(grid, box, whole, 1 / grid->cell_size, limit);
}

static void add_point(ks_grid_sample *sample, const ks_grid *grid, int32_t at) {
  if (sample->count == 2 * KS_GRID_SAMPLES) return;
  sample->values[0][sample->count] = ks_grid_coordinate(grid->x, grid->wide, at);
  sample->values[1][sample->count++] = ks_grid_coordinate(grid->z, grid->wide, at);
}

// Takes a point from every `step` slots or so that have one, and returns how many it took.
static int sample_every(ks_grid_sample *sample, const ks_grid *grid, int32_t slots, int32_t step) {
  uint32_t dice = 1;
  sample->count = 0;
  for (int32_t from = 0; from < slots && sample->count < KS_GRID_SAMPLES; from += step) {
    // A fixed place in each step could fall in with a pattern of the slots.
    dice = dice * 0x2c9277b5u + 0xac564b05u;
    int32_t at = from + (int32_t)((uint64_t)dice * (uint32_t)step >> 32);
    if (at < slots && !isnan(ks_grid_coordinate(grid->x, grid->wide, at)))
      add_point(sample, grid, at);
  }
  return sample->count;
}

void ks_grid_take_sample(ks_grid_sample *sample, const ks_grid *grid, int32_t slots) {
  int wanted = 16 + slots / 128;
  if (wanted > KS_GRID_SAMPLES / 2) wanted = KS_GRID_SAMPLES / 2;
  // Where most slots are left out, it takes shorter steps to meet enough.
  int32_t step = slots / wanted + 1;
  while (sample_every(sample, grid, slots, step) < wanted / 2 && step > 1) step /= 2;
}

static int compare_doubles(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

// Marks the widest gaps between sorted values, for as far down as they dwarf all that would be
// left. Returns the sum of the other gaps.
static double mark_gaps(const double *values, int count, double cell, bool *cut) {
  int widest[KS_GRID_PIECES] = {0}, taken = 0, cuts = 0;
  double kept = values[count - 1] - values[0];
  for (; taken < KS_GRID_PIECES - 1 && taken < count - 1; taken++) {
    double most = -1, rest = 0;
    for (int k = 0; k < count - 1; k++) {
      if (cut[k]) continue;
      double gap = values[k + 1] - values[k];
      rest += gap < most ? gap : fmax(most, 0);
      if (gap < most) continue;
      most = gap;
      widest[taken] = k;
    }
    cut[widest[taken]] = true;
    if (most < rest / 2 + 8 * cell) continue;
    cuts = taken + 1;
    kept = rest;
  }
  while (taken > cuts) cut[widest[--taken]] = false;
  return kept;
}

// A crowd reaches somewhat further than its sample does, so each stretch gets a margin.
static stretches find_crowds(double *values, int count, double low, double high, double cell) {
  bool cut[2 * KS_GRID_SAMPLES] = {0};
  qsort(values, (size_t)count, sizeof *values, compare_doubles);
  double spacing = mark_gaps(values, count, cell, cut) / count;
  stretches found = {.count = 0};
  for (int first = 0, last = 0; last < count; last++) {
    if (!cut[last] && last < count - 1) continue;
    double margin = (values[last] - values[first]) / 8 + 4 * spacing + 2 * cell;
    double end = last < count - 1 ? fmax(values[last] / 2 + values[last + 1] / 2, low) : high;
    found.low[found.count] = fmax(values[first] - margin, low);
    found.high[found.count++] = low = fmin(values[last] + margin, end);
    first = last + 1;
  }
  return found;
}

bool ks_grid_fit_sample(ks_grid *grid, const ks_grid_box *box, ks_grid_sample *sample,
                        int32_t limit) {
  stretches kept[2];
  for (int a = 0; a < 2; a++)
    kept[a] =
        find_crowds(sample->values[a], sample->count, box->low[a], box->high[a], grid->cell_size);
  for (int doublings = 0; doublings < 64; doublings++)
    if (fit(grid, box, kept, ldexp(1 / grid->cell_size, -doublings), limit)) return true;
  return false;
}

static bool in_one_place(const ks_grid *grid, const void *values, int32_t a, int32_t b) {
  double scale = 1 / grid->cell_size;
  return floor(ks_grid_coordinate(values, grid->wide, a) * scale) ==
         floor(ks_grid_coordinate(values, grid->wide, b) * scale);
}

bool ks_grid_add_false_crowds(ks_grid_sample *sample, const ks_grid *grid) {
  enum { POINTS = 16 };
  bool any = false;
  for (int32_t probe = 0; grid->crowded && probe < grid->count; probe += KS_GRID_EXAMINED) {
    ks_run cell = ks_grid_crowd_at(grid, probe, KS_GRID_EXAMINED);
    int32_t other = cell.from;
    while (other < cell.to && in_one_place(grid, grid->x, cell.from, other) &&
           in_one_place(grid, grid->z, cell.from, other))
      other++;
    if (other == cell.to) continue;
    any = true;
    add_point(sample, grid, other);
    for (int32_t k = 0; k < POINTS; k++)
      add_point(sample, grid, cell.from + (cell.to - cell.from) / POINTS * k);
  }
  return any;
}
