// The far level of a jointed figure that is made of many pieces. Simplifying such a mesh drops its
// smallest pieces, which are its limbs. So this joins its bones into a few groups that move alike,
// and stands a spindle in for each.
#include <math.h>
#include <string.h>

#include "model/model.h"

#define GROUPS 6
#define SAMPLES 24  // of the frames
#define SPREAD 2.2F // a spindle's radii, in standard deviations of its surface

// The moments of a group's surface at rest, by area.
typedef struct group {
  double area, sum[3], squares[3][3];
  uint8_t bone;
  ks_matrix to_bone;          // from the rest pose to that bone's vertices
  ks_matrix motions[SAMPLES]; // from the rest pose to each sample's
} group;

static ks_vector middle_of(const group *g) {
  return (ks_vector){(float)(g->sum[0] / g->area), (float)(g->sum[1] / g->area),
                     (float)(g->sum[2] / g->area)};
}

static void add_point(group *g, ks_vector at, double area) {
  double p[] = {at.x, at.y, at.z};
  g->area += area;
  for (int k = 0; k < 3; k++) g->sum[k] += area * p[k];
  for (int k = 0; k < 9; k++) g->squares[k / 3][k % 3] += area * p[k / 3] * p[k % 3];
}

// Gives how many groups there are: one for each bone that leads some triangle.
static int gather(const ks_rig *rig, const ks_posed *from, group *groups) {
  for (size_t at = 0; at < from->mesh.index_count; at += 3) {
    const uint32_t *v = &from->mesh.indices[at];
    ks_vector area = ks_triangle_area(from->places[v[0]], from->places[v[1]], from->places[v[2]]);
    for (int k = 0; k < 3; k++) {
      ks_vector edge = from->places[v[k]]; // the edges' middles give a triangle's exact moments
      aiVector3Add(&edge, &from->places[v[(k + 1) % 3]]);
      aiVector3Scale(&edge, 0.5F);
      add_point(&groups[*from->mesh.vertices[v[k]].bones], edge, aiVector3Length(&area));
    }
  }
  int count = 0;
  for (uint32_t bone = 0; bone < rig->bone_count; bone++) {
    ks_matrix rest = ks_pose_matrix(&rig->poses[bone]);
    if (!(groups[bone].area > 0) || !isnormal(aiMatrix4Determinant(&rest))) continue;
    group *g = &groups[count++];
    *g = groups[bone];
    g->bone = (uint8_t)bone;
    aiMatrix4Inverse(&rest);
    g->to_bone = rest;
    for (size_t k = 0; k < SAMPLES; k++) {
      size_t frame = k * rig->frame_count / SAMPLES;
      g->motions[k] = ks_pose_matrix(&rig->poses[frame * rig->bone_count + bone]);
      aiMultiplyMatrix4(&g->motions[k], &rest);
    }
  }
  return count;
}

static double squared_gap(ks_vector a, ks_vector b) {
  aiVector3Subtract(&a, &b);
  return aiVector3SquareLength(&a);
}

// How much is out of place if `small` joins `large`: by its distance, and more by their motions.
static double joining_cost(const group *large, const group *small) {
  double astray = 0;
  for (int k = 0; k < SAMPLES; k++) {
    ks_vector own = middle_of(small), led = own;
    aiTransformVecByMatrix4(&own, &small->motions[k]);
    aiTransformVecByMatrix4(&led, &large->motions[k]);
    astray += squared_gap(own, led) / SAMPLES;
  }
  return sqrt(small->area) * (squared_gap(middle_of(large), middle_of(small)) + 4 * astray);
}

static void join_cheapest(group *groups, int count) {
  group *large = groups, *small = groups + 1;
  double least = INFINITY;
  for (group *a = groups; a < groups + count; a++) {
    for (group *b = groups; b < groups + count; b++) {
      double cost = a != b && a->area >= b->area ? joining_cost(a, b) : INFINITY;
      if (cost < least) large = a, small = b, least = cost;
    }
  }
  large->area += small->area;
  for (int k = 0; k < 3; k++) large->sum[k] += small->sum[k];
  for (int k = 0; k < 9; k++) large->squares[k / 3][k % 3] += small->squares[k / 3][k % 3];
  *small = groups[count - 1];
}

// The group's covariance times `v`.
static ks_vector spread_along(const group *g, ks_vector v) {
  ks_pose covariance = {0};
  for (int row = 0; row < 3; row++)
    for (int k = 0; k < 3; k++)
      covariance.rows[row][k] =
          (float)((g->squares[row][k] - g->sum[row] * g->sum[k] / g->area) / g->area);
  return ks_pose_apply(&covariance, v);
}

// Its three radii, the longest first, by power iteration.
static void find_axes(const group *g, ks_vector axes[3]) {
  axes[0] = (ks_vector){0.3F, 0.9F, 0.2F};
  axes[1] = (ks_vector){0.9F, -0.1F, 0.4F};
  for (int round = 0; round < 32; round++) {
    for (int k = 0; k < 2; k++) {
      ks_vector next = spread_along(g, axes[k]);
      aiVector3NormalizeSafe(&next);
      aiVector3Scale(&next, 4); // not all of the step, so that a flat group keeps its axes
      aiVector3Add(&axes[k], &next);
    }
    aiVector3CrossProduct(&axes[2], &axes[0], &axes[1]);
    aiVector3CrossProduct(&axes[1], &axes[2], &axes[0]);
    for (int k = 0; k < 3; k++) aiVector3NormalizeSafe(&axes[k]);
  }
  for (int k = 0; k < 3; k++) {
    ks_vector spread = spread_along(g, axes[k]);
    aiVector3Scale(&axes[k], SPREAD * sqrtf(fmaxf(aiVector3DotProduct(&spread, &axes[k]), 0)));
  }
}

// Two tips on the longest axis, and a ring of `sides` corners between them.
static void add_spindle(ks_mesh *mesh, const group *g, uint32_t sides) {
  ks_vector axes[3];
  find_axes(g, axes);
  uint32_t first = (uint32_t)mesh->vertex_count;
  for (uint32_t at = 0; at < sides + 2; at++) {
    float angle = 6.2831853F * (float)at / (float)sides, wide = sides == 3 ? 1.3F : 1.1F;
    float shares[3] = {at == sides ? 1 : -1};
    if (at < sides) shares[0] = 0, shares[1] = wide * cosf(angle), shares[2] = wide * sinf(angle);
    ks_vertex vertex = {.position = middle_of(g), .bones = {g->bone}, .weights = {255}};
    for (int k = 0; k < 3; k++) {
      ks_vector step = axes[k];
      aiVector3Scale(&step, shares[k]);
      aiVector3Add(&vertex.position, &step);
    }
    aiTransformVecByMatrix4(&vertex.position, &g->to_bone);
    mesh->vertices[mesh->vertex_count++] = vertex;
    uint32_t a = first + at, b = at + 1 < sides ? a + 1 : first, tip = first + sides;
    if (at >= sides) continue;
    memcpy(&mesh->indices[mesh->index_count], (uint32_t[]){a, b, tip, b, a, tip + 1}, sizeof a * 6);
    mesh->index_count += 6;
  }
}

ks_mesh ks_model_dummy(const ks_rig *rig, const ks_posed *from) {
  group *groups = ks_job_take(rig->job, rig->bone_count, sizeof *groups);
  int count = gather(rig, from, groups);
  if (count < 4) return (ks_mesh){0};
  while (count > GROUPS) join_cheapest(groups, count--);
  ks_mesh mesh = {.vertices = ks_job_take(rig->job, GROUPS, 6 * sizeof(ks_vertex)),
                  .indices = ks_job_take(rig->job, GROUPS, 24 * sizeof(uint32_t))};
  for (int k = 0; k < count; k++) {
    int larger = 0;
    for (int other = 0; other < count; other++) larger += groups[other].area > groups[k].area;
    add_spindle(&mesh, &groups[k], larger < 2 ? 4 : 3);
  }
  return mesh;
}
