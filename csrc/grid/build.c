// Lays a grid out, chooses its form and runs the passes that fill it.
#include "grid/fit.h"
#include "grid/tree.h"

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
  grid->order = claim(memory, &used, entries * sizeof(int32_t));
  grid->nodes = claim(memory, &used, entries / KS_GRID_NODE_ENTRIES * sizeof(ks_grid_node));
  grid->starts = claim(memory, &used, ((size_t)cell_limit(points) + 1) * sizeof(int32_t));
  return used;
}

size_t ks_grid_bytes(const ks_grid_points *points) {
  return lay_out(&(ks_grid){0}, NULL, points) + 63;
}

static ks_grid_box find_box(ks_grid_job *job, ks_grid_engine engine) {
  ks_grid_box box = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}, 0};
  int workers = ks_workers_count(engine.workers);
  for (int k = 0; k < workers; k++) job->boxes[k] = box;
  ks_workers_run(engine.workers, KS_LANES_FOR(engine.isa, ks_grid_bound), job,
                 ks_grid_task_count(job->points->count));
  for (int k = 0; k < workers; k++) {
    for (int axis = 0; axis < 2; axis++) {
      box.low[axis] = fmin(box.low[axis], job->boxes[k].low[axis]);
      box.high[axis] = fmax(box.high[axis], job->boxes[k].high[axis]);
    }
  }
  return box;
}

// Cuts the cells into bands that hold about as many entries, going by a sample of the slots.
static void cut_bands(ks_grid_job *job, int bands) {
  enum { SAMPLES = 512, BINS = 1024 };
  int32_t cells = job->grid->rows.cells * job->grid->columns.cells, width = cells / BINS + 1;
  job->bands[0].cells = (ks_run){0, cells};
  if (bands == 1) return;
  int16_t bins[BINS] = {0};
  int taken = 0;
  for (int64_t k = 0; k < SAMPLES; k++) {
    int32_t cell = job->cells[k * job->points->count / SAMPLES];
    if (cell < 0) continue;
    bins[cell / width]++;
    taken++;
  }
  for (int k = 1, bin = 0, passed = 0; k < bands; k++) {
    while (passed < taken * k / bands) passed += bins[bin++];
    int32_t cut = bin * width < cells ? bin * width : cells;
    job->bands[k - 1].cells.to = cut;
    job->bands[k].cells = (ks_run){cut, cells};
  }
}

static void sort_dense(ks_grid_job *job, ks_grid_engine engine) {
  ks_grid *grid = job->grid;
  ks_workers_run(engine.workers, KS_LANES_FOR(engine.isa, ks_grid_place), job,
                 ks_grid_task_count(job->points->count));
  int bands = ks_workers_count(engine.workers);
  cut_bands(job, bands);
  ks_workers_run(engine.workers, KS_LANES_FOR(engine.isa, ks_grid_count), job, bands);
  grid->count = 0;
  grid->crowded = false;
  for (int k = 0; k < bands; k++) {
    job->bands[k].first = grid->count;
    grid->count += job->bands[k].count;
    grid->crowded |= job->bands[k].fullest > KS_GRID_EXAMINED;
  }
  ks_workers_run(engine.workers, KS_LANES_FOR(engine.isa, ks_grid_fill), job, bands);
  grid->starts[(ptrdiff_t)grid->rows.cells * grid->columns.cells] = grid->count;
}

static void gather(ks_grid_job *job, ks_grid_engine engine) {
  ks_grid *grid = job->grid;
  ks_workers_run(engine.workers, KS_LANES_FOR(engine.isa, ks_grid_gather), job,
                 ks_grid_task_count(grid->count));
  grid->largest = grid->sized ? 0 : (float)job->points->radius.constant;
  for (int k = 0; k < ks_workers_count(engine.workers); k++)
    grid->largest = fmaxf(grid->largest, job->boxes[k].largest);
}

// False if the points lie too far apart and too close together for any dense grid.
static bool build_dense(ks_grid_job *job, ks_grid_engine engine) {
  enum { ATTEMPTS = 3 };
  ks_grid *grid = job->grid;
  int32_t limit = cell_limit(job->points);
  ks_grid_sample sample;
  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    ks_grid_box box = find_box(job, engine);
    if (box.low[0] > box.high[0]) return true;
    bool whole = ks_grid_fit_whole(grid, &box, limit);
    if (!whole && attempt == 0) ks_grid_take_sample(&sample, grid, job->points->count);
    if (!whole && !ks_grid_fit_sample(grid, &box, &sample, limit)) return false;
    sort_dense(job, engine);
    gather(job, engine);
    // What separation examines is counted by the user's cells, so no other may reach the cap.
    if (whole || !ks_grid_add_false_crowds(&sample, grid)) return true;
  }
  return false;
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
  job.cells = grid->wide ? grid->scratch : grid->x; // a cell takes the room of the float it is of
  job.ranks = grid->z;
  if (!build_dense(&job, engine)) {
    ks_grid_sort_sparse(grid, points);
    gather(&job, engine);
  }
  pad(grid);
}
