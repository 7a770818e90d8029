// Lays a grid out, chooses its form and runs the passes that fill it.
#include <stdlib.h>

#include "grid/tasks.h"

// A dense grid has at most this many cells: 2^27 and a few for the largest build. Only those that
// a build uses are touched.
static int32_t cell_limit(const ks_grid_points *points) { return 8 * points->count + 4096; }

static void *claim(unsigned char *memory, size_t *used, size_t bytes) {
  void *start = memory ? memory + *used : NULL;
  *used += (bytes + 63) / 64 * 64;
  return start;
}

// Returns the bytes used. With no memory it only measures.
static size_t lay_out(ks_grid *grid, unsigned char *memory, const ks_grid_points *points) {
  grid->wide = points->x.type != KS_F32 || points->z.type != KS_F32;
  grid->sized = points->radius.span.data != NULL;
  size_t used = -(uintptr_t)memory & 63, entries = (size_t)points->count + KS_GRID_PADDING;
  size_t coordinate = grid->wide ? sizeof(double) : sizeof(float);
  grid->x = claim(memory, &used, entries * coordinate);
  grid->z = claim(memory, &used, entries * coordinate);
  grid->size = claim(memory, &used, (grid->sized ? entries : KS_GRID_PADDING) * sizeof(float));
  grid->slot = claim(memory, &used, entries * sizeof(int32_t));
  grid->scratch = claim(memory, &used, entries * sizeof(int32_t));
  grid->starts = claim(memory, &used, ((size_t)cell_limit(points) + 1) * sizeof(int32_t));
  return used;
}

size_t ks_grid_bytes(const ks_grid_points *points) {
  return lay_out(&(ks_grid){0}, NULL, points) + 63;
}

static ks_grid_box find_box(ks_grid_job *job, ks_grid_engine engine) {
  ks_grid_box box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
  int workers = ks_workers_count(engine.workers);
  for (int k = 0; k < workers; k++) job->boxes[k] = box;
  ks_workers_run(engine.workers, KS_LANES_FOR(engine.isa, ks_grid_bound), job,
                 ks_grid_task_count(job->points->count));
  for (int k = 0; k < workers; k++) {
    const ks_grid_box *part = &job->boxes[k];
    box = (ks_grid_box){fmin(box.low_x, part->low_x), fmin(box.low_z, part->low_z),
                        fmax(box.high_x, part->high_x), fmax(box.high_z, part->high_z)};
  }
  return box;
}

// Doubles the side of a cell until the box has few enough. Returns how often, or -1 if it gave up.
static int fit_cells(ks_grid *grid, ks_grid_box box, int32_t limit) {
  for (int doublings = 0; doublings < 64; doublings++) {
    grid->scale = ldexp(1 / grid->cell_size, -doublings);
    grid->column0 = floor(box.low_x * grid->scale);
    grid->row0 = floor(box.low_z * grid->scale);
    double columns = floor(box.high_x * grid->scale - grid->column0) + 1;
    double rows = floor(box.high_z * grid->scale - grid->row0) + 1;
    if (columns * rows <= limit) {
      grid->columns = (int32_t)columns;
      grid->rows = (int32_t)rows;
      return doublings;
    }
  }
  return -1;
}

static int compare_cells(const void *a, const void *b) {
  return *(const int32_t *)a - *(const int32_t *)b;
}

// Cuts the cells into bands that hold about as many entries, going by a sample of the slots.
static void cut_bands(ks_grid_job *job, int bands) {
  enum { SAMPLES = 128 };
  int32_t sample[SAMPLES] = {0}, taken = 0;
  for (int64_t k = 0; bands > 1 && k < SAMPLES; k++) {
    int32_t cell = job->cells[k * job->points->count / SAMPLES];
    if (cell >= 0) sample[taken++] = cell;
  }
  qsort(sample, (size_t)taken, sizeof *sample, compare_cells);
  int32_t to = job->grid->rows * job->grid->columns;
  for (int k = bands - 1; k >= 0; k--) {
    job->bands[k].cells = (ks_run){k ? sample[taken * k / bands] : -1, to};
    to = job->bands[k].cells.from;
  }
}

// False if the points lie too far apart and too close together for any dense grid.
static bool sort_dense(ks_grid_job *job, ks_grid_engine engine) {
  ks_grid *grid = job->grid;
  const ks_grid_points *points = job->points;
  ks_grid_box box = find_box(job, engine);
  if (box.low_x > box.high_x) return true;
  int doublings = fit_cells(grid, box, cell_limit(points));
  if (doublings < 0) return false;
  ks_workers_run(engine.workers, KS_LANES_FOR(engine.isa, ks_grid_place), job,
                 ks_grid_task_count(points->count));

  int bands = ks_workers_count(engine.workers);
  cut_bands(job, bands);
  ks_workers_run(engine.workers, KS_LANES_FOR(engine.isa, ks_grid_count), job, bands);
  for (int k = 0; k < bands; k++) {
    job->bands[k].first = grid->count;
    grid->count += job->bands[k].count;
    grid->crowded |= job->bands[k].fullest > KS_GRID_EXAMINED;
  }
  // What is examined is counted by the user's cells, so a doubled cell must never reach the cap.
  if (grid->crowded && doublings > 0) return false;

  ks_workers_run(engine.workers, KS_LANES_FOR(engine.isa, ks_grid_fill), job, bands);
  grid->starts[0] = 0;
  return true;
}

static void gather(ks_grid_job *job, ks_grid_engine engine) {
  ks_grid *grid = job->grid;
  int workers = ks_workers_count(engine.workers);
  for (int k = 0; k < workers; k++) job->largest[k] = 0;
  ks_workers_run(engine.workers, KS_LANES_FOR(engine.isa, ks_grid_gather), job,
                 ks_grid_task_count(grid->count));
  grid->largest = grid->sized ? 0 : (float)job->points->radius.constant;
  for (int k = 0; k < workers; k++) grid->largest = fmaxf(grid->largest, job->largest[k]);
}

// The entries after the last are nowhere, so they are near nothing.
static void pad(ks_grid *grid) {
  ks_type type = grid->wide ? KS_F64 : KS_F32;
  for (int32_t k = 0; k < KS_GRID_PADDING; k++) {
    size_t entry = (size_t)grid->count + (size_t)k, offset = entry * (size_t)ks_type_size(type);
    ks_store_number((unsigned char *)grid->x + offset, type, NAN);
    ks_store_number((unsigned char *)grid->z + offset, type, NAN);
    grid->slot[entry] = -1;
    grid->size[grid->sized ? entry : (size_t)k] = grid->largest;
  }
}

void ks_grid_build(ks_grid *grid, void *memory, const ks_grid_points *points,
                   ks_grid_engine engine) {
  *grid = (ks_grid){.cell_size = grid->cell_size,
                    .builds = grid->builds + 1,
                    .slot_limit = points->first + points->count};
  lay_out(grid, memory, points);
  if (points->count < KS_GRID_SHARED_BUILD) engine.workers = NULL;
  ks_grid_job job;
  job.grid = grid;
  job.points = points;
  job.cells = grid->x; // free until the gather
  if (!sort_dense(&job, engine)) ks_grid_sort_sparse(grid, points);
  gather(&job, engine);
  pad(grid);
}
