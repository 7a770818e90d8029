// A cell's tree takes the part of `order` and `nodes` that lies at its entries. Each node holds a
// run of `order`, which its two children halve, and node n has the children 2n + 1 and 2n + 2.
#include "grid/tree.h"

// A leaf holds at least half of this, so a tree has less than 4 / LEAF nodes an entry.
#define LEAF (4 * KS_GRID_NODE_ENTRIES)

KS_INLINE double along(const ks_grid *grid, int axis, int32_t entry) {
  return ks_grid_coordinate(axis ? grid->z : grid->x, grid->wide, entry);
}

KS_INLINE int32_t middle(ks_run part) { return part.from + (part.to - part.from) / 2; }

static ks_grid_node *root_of(const ks_grid *grid, ks_run cell) {
  return grid->nodes + cell.from / KS_GRID_NODE_ENTRIES;
}

// In a cell, a lower entry has a lower slot.
static ks_grid_node measure(const ks_grid *grid, ks_run part) {
  int32_t first = grid->order[part.from];
  ks_grid_node node = {{first, first}, {first, first}, first};
  for (int axis = 0; axis < 2; axis++) {
    double low = along(grid, axis, first), high = low;
    for (int32_t k = part.from + 1; k < part.to; k++) {
      int32_t entry = grid->order[k];
      double value = along(grid, axis, entry);
      if (value < low) low = value, node.low[axis] = entry;
      if (value > high) high = value, node.high[axis] = entry;
      if (entry < node.lowest) node.lowest = entry;
    }
  }
  return node;
}

// Moves the lower half of `part` to its front, by coordinate and then by slot. So no two are equal,
// and of those on one spot the lowest slots end up together.
static void halve(const ks_grid *grid, int axis, ks_run part) {
  int32_t *order = grid->order, wanted = middle(part);
  for (uint32_t dice = (uint32_t)part.from; part.to - part.from > 1;) {
    dice = dice * 0x2c9277b5u + 0xac564b05u;
    int32_t at = part.from + (int32_t)((uint64_t)dice * (uint32_t)(part.to - part.from) >> 32);
    int32_t pivot = order[at], last = part.to - 1, below = part.from;
    double limit = along(grid, axis, pivot);
    order[at] = order[last];
    for (int32_t k = part.from; k < last; k++) {
      int32_t entry = order[k];
      double value = along(grid, axis, entry);
      order[k] = order[below];
      order[below] = entry;
      below += (value < limit) | ((value <= limit) & (entry < pivot));
    }
    order[last] = order[below];
    order[below] = pivot;
    if (below == wanted) return;
    part = below < wanted ? (ks_run){below + 1, part.to} : (ks_run){part.from, below};
  }
}

// NOLINTNEXTLINE(misc-no-recursion): at most 21 deep
static void grow(const ks_grid *grid, ks_grid_node *nodes, ptrdiff_t index, ks_run part) {
  const ks_grid_node node = nodes[index] = measure(grid, part);
  if (part.to - part.from <= LEAF) return;
  double width = along(grid, 0, node.high[0]) - along(grid, 0, node.low[0]);
  double depth = along(grid, 1, node.high[1]) - along(grid, 1, node.low[1]);
  halve(grid, depth > width, part);
  grow(grid, nodes, 2 * index + 1, (ks_run){part.from, middle(part)});
  grow(grid, nodes, 2 * index + 2, (ks_run){middle(part), part.to});
}

static void plant(void *context, int task, int worker) {
  (void)worker;
  const ks_grid *grid = context;
  ks_run cell = ks_grid_crowd_at(grid, task * KS_GRID_TREELESS, KS_GRID_TREELESS);
  if (cell.from == cell.to) return;
  for (int32_t entry = cell.from; entry < cell.to; entry++) grid->order[entry] = entry;
  grow(grid, root_of(grid, cell), 0, cell);
}

void ks_grid_plant(ks_grid *grid, ks_workers *workers) {
  if (!grid->crowded || grid->planted) return;
  ks_workers_run(workers, plant, grid, (grid->count - 1) / KS_GRID_TREELESS + 1);
  grid->planted = true;
}

// The least squared distance that an entry of the node can have. It is the sum that an entry at the
// nearest point of the node's box would give, and rounding never reverses an order.
KS_INLINE double gap_to(const ks_grid *grid, const ks_grid_node *node, const ks_grid_find *find) {
  double gap[2];
  for (int axis = 0; axis < 2; axis++) {
    double at = axis ? find->z : find->x;
    double under = along(grid, axis, node->low[axis]) - at;
    double over = at - along(grid, axis, node->high[axis]);
    gap[axis] = under > over ? under : over;
    gap[axis] = gap[axis] > 0 ? gap[axis] : 0;
  }
  return gap[0] * gap[0] + gap[1] * gap[1];
}

KS_INLINE bool beats(const ks_grid_find *find, double squared, int32_t slot) {
  return squared < find->squared || (squared == find->squared && slot < find->slot);
}

void ks_grid_climb(const ks_grid *grid, ks_run cell, ks_grid_find *find) {
  typedef struct branch {
    double gap;
    int32_t index;
    ks_run part;
  } branch;
  const ks_grid_node *nodes = root_of(grid, cell);
  branch stack[32]; // one for each level, and 2^24 entries have 21
  stack[0] = (branch){gap_to(grid, nodes, find), 0, cell};
  for (int depth = 1; depth > 0;) {
    const branch at = stack[--depth];
    if (!beats(find, at.gap, grid->slot[nodes[at.index].lowest])) continue;
    if (at.part.to - at.part.from > LEAF) {
      int32_t left = 2 * at.index + 1, right = left + 1;
      branch low = {gap_to(grid, nodes + left, find), left, {at.part.from, middle(at.part)}};
      branch high = {gap_to(grid, nodes + right, find), right, {middle(at.part), at.part.to}};
      bool low_first = low.gap <= high.gap;
      stack[depth + low_first] = low;
      stack[depth + !low_first] = high;
      depth += 2;
      continue;
    }
    for (int32_t k = at.part.from; k < at.part.to; k++) {
      int32_t entry = grid->order[k], slot = grid->slot[entry];
      double dx = along(grid, 0, entry) - find->x, dz = along(grid, 1, entry) - find->z;
      double squared = dx * dx + dz * dz;
      if (!beats(find, squared, slot) || slot == find->self) continue;
      find->squared = squared;
      find->slot = slot;
    }
  }
}
