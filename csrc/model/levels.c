// The three levels of detail, through meshoptimizer. All three follow the same bones.
#include <math.h>
#include <meshoptimizer.h>
#include <string.h>

#include "model/model.h"

// The triangles that each level aims for, before back faces are added.
#define NEAR_TRIANGLES 65536
#define MIDDLE_TRIANGLES 300
#define FAR_TRIANGLES 32
#define FEW_PIECES 5 // that so few triangles can keep

// The middle level is at most 48 pixels across, so this is about a pixel.
#define MIDDLE_ERROR 0.025F

ks_vector ks_triangle_area(ks_vector a, ks_vector b, ks_vector c) {
  ks_vector area;
  aiVector3Subtract(&b, &a);
  aiVector3Subtract(&c, &a);
  aiVector3CrossProduct(&area, &b, &c);
  return area;
}

void ks_vertex_face(ks_vertex *vertex, ks_vector normal) {
  double parts[] = {normal.x, normal.y, normal.z},
         length = hypot(hypot(parts[0], parts[1]), parts[2]);
  for (int k = 0; k < 3; k++)
    vertex->normal[k] =
        (int8_t)(length > 0 && isfinite(length) ? lround(parts[k] / length * 127) : 0);
}

static ks_vector normal_of(const ks_vertex *vertex) {
  return (ks_vector){vertex->normal[0], vertex->normal[1], vertex->normal[2]};
}

static void *copy(const ks_rig *rig, const void *from, size_t count, size_t size) {
  return memcpy(ks_job_take(rig->job, count, size), from, count * size);
}

// Makes one vertex of those whose keys are the same, and drops any that no triangle has. `remap`
// takes each old vertex's new index. A mesh with no indices has a vertex for each corner.
static ks_posed weld(const ks_rig *rig, const ks_mesh *from, const void *keys, size_t key_size,
                     uint32_t **remap) {
  size_t corners = from->indices ? from->index_count : from->vertex_count;
  uint32_t *to = ks_job_take(rig->job, from->vertex_count, sizeof *to);
  size_t count =
      meshopt_generateVertexRemap(to, from->indices, corners, keys, from->vertex_count, key_size);
  ks_posed made = {{ks_job_take(rig->job, count, sizeof(ks_vertex)),
                    ks_job_take(rig->job, corners, sizeof(uint32_t)), count, corners},
                   ks_job_take(rig->job, count, sizeof(ks_vector))};
  meshopt_remapVertexBuffer(made.mesh.vertices, from->vertices, from->vertex_count,
                            sizeof(ks_vertex), to);
  meshopt_remapIndexBuffer(made.mesh.indices, from->indices, corners, to);
  for (size_t k = 0; k < count; k++) made.places[k] = ks_rig_rest(rig, &made.mesh.vertices[k]);
  if (remap) *remap = to;
  return made;
}

static ks_posed compact(const ks_rig *rig, const ks_mesh *from) {
  return weld(rig, from, from->vertices, sizeof(ks_vertex), NULL);
}

// One vertex for each place, whatever its colours and normals.
static ks_posed seamless(const ks_rig *rig, const ks_posed *from, uint32_t **remap) {
  return weld(rig, &from->mesh, from->places, sizeof(ks_vector), remap);
}

// `sloppy` merges all the vertices in each cell of a grid, and so can join separate parts.
static ks_posed simplify(const ks_rig *rig, const ks_posed *from, size_t triangles, float error,
                         bool sloppy) {
  const ks_mesh *mesh = &from->mesh;
  if (mesh->index_count <= 3 * triangles) return *from;
  ks_mesh fewer = *mesh;
  fewer.indices = ks_job_take(rig->job, mesh->index_count, sizeof(uint32_t));
  fewer.index_count =
      sloppy
          ? meshopt_simplifySloppy(fewer.indices, mesh->indices, mesh->index_count,
                                   &from->places->x, mesh->vertex_count, sizeof(ks_vector),
                                   3 * triangles, error, NULL)
          : meshopt_simplify(fewer.indices, mesh->indices, mesh->index_count, &from->places->x,
                             mesh->vertex_count, sizeof(ks_vector), 3 * triangles, error, 0, NULL);
  return fewer.index_count ? compact(rig, &fewer) : *from;
}

// Keeps the texture, and the edges between colours, but not the edges between flat faces.
static ks_posed smooth_level(const ks_rig *rig, const ks_posed *near) {
  ks_mesh blank = near->mesh;
  blank.vertices = copy(rig, blank.vertices, blank.vertex_count, sizeof(ks_vertex));
  for (size_t k = 0; k < blank.vertex_count; k++)
    ks_vertex_face(&blank.vertices[k], (ks_vector){0});
  uint32_t *remap;
  ks_posed joined = weld(rig, &blank, blank.vertices, sizeof(ks_vertex), &remap);
  ks_vector *sums = ks_job_take(rig->job, joined.mesh.vertex_count, sizeof *sums);
  for (size_t k = 0; k < blank.vertex_count; k++) {
    ks_vector normal = normal_of(&near->mesh.vertices[k]);
    aiVector3Add(&sums[remap[k]], &normal);
  }
  for (size_t k = 0; k < joined.mesh.vertex_count; k++)
    ks_vertex_face(&joined.mesh.vertices[k], sums[k]);
  return simplify(rig, &joined, MIDDLE_TRIANGLES, MIDDLE_ERROR, false);
}

// Adds the colour that a triangle shows halfway from its middle to its first corner, and a 1.
static void add_shade(const ks_picture *picture, const ks_vertex *const v[3], double weight,
                      double sum[4]) {
  static const unsigned char WHITE[] = {255, 255, 255, 255};
  const unsigned char *texel = WHITE;
  if (v[0]->color[3] != KS_PLAIN) {
    size_t at[2], size[2] = {(size_t)picture->width, (size_t)picture->height};
    for (int k = 0; k < 2; k++) {
      double uv = (4 * v[0]->uv[k] + v[1]->uv[k] + v[2]->uv[k]) / 6;
      at[k] = (size_t)((uv - floor(uv)) * (double)size[k]) % size[k];
    }
    texel = &picture->rgba[4 * (at[1] * size[0] + at[0])];
  }
  if (v[0]->color[3] == KS_CUT_OUT) weight *= (texel[3] + 1) / 256.0;
  for (int k = 0; k < 3; k++) sum[k] += weight * v[0]->color[k] * texel[k] / 255;
  sum[3] += weight;
}

static size_t nearest(const ks_posed *among, ks_vector to) {
  size_t best = 0;
  float least = INFINITY;
  for (size_t k = 0; k < among->mesh.vertex_count; k++) {
    ks_vector p = among->places[k];
    float x = p.x - to.x, y = p.y - to.y, z = p.z - to.z, squared = x * x + y * y + z * z;
    if (squared < least) best = k, least = squared;
  }
  return best;
}

// Gives each vertex of a coarse level the mean colour, texture and all, of the surface nearest it.
static void repaint(const ks_rig *rig, const ks_picture *picture, const ks_posed *near,
                    ks_posed *level) {
  double(*sums)[4] = ks_job_take(rig->job, level->mesh.vertex_count, sizeof *sums);
  for (size_t at = 0; at < near->mesh.index_count; at++) {
    uint32_t corners[3];
    const ks_vertex *v[3];
    for (size_t k = 0; k < 3; k++) {
      corners[k] = near->mesh.indices[at - at % 3 + (at + k) % 3];
      v[k] = &near->mesh.vertices[corners[k]];
    }
    const ks_vector *p = near->places;
    ks_vector area = ks_triangle_area(p[corners[0]], p[corners[1]], p[corners[2]]);
    add_shade(picture, v, hypotf(hypotf(area.x, area.y), area.z),
              sums[nearest(level, p[*corners])]);
  }
  for (size_t at = 0; at < level->mesh.vertex_count; at++) {
    ks_vertex *vertex = &level->mesh.vertices[at];
    if (!(sums[at][3] > 0))
      memcpy(vertex->color, near->mesh.vertices[nearest(near, level->places[at])].color, 3);
    for (int k = 0; k < 3 && sums[at][3] > 0; k++)
      vertex->color[k] = (uint8_t)lround(sums[at][k] / sums[at][3]);
    vertex->color[3] = KS_PLAIN;
    vertex->uv[0] = vertex->uv[1] = 0;
  }
}

// Gives each vertex the mean normal of its triangles, turned back into the space of its bone.
static void reface(const ks_rig *rig, ks_posed *level) {
  ks_vector *sums = ks_job_take(rig->job, level->mesh.vertex_count, sizeof *sums),
            *p = level->places;
  for (size_t at = 0; at < level->mesh.index_count; at += 3) {
    const uint32_t *corners = &level->mesh.indices[at];
    ks_vector area = ks_triangle_area(p[corners[0]], p[corners[1]], p[corners[2]]);
    for (int k = 0; k < 3; k++) aiVector3Add(&sums[corners[k]], &area);
  }
  for (size_t at = 0; at < level->mesh.vertex_count; at++) {
    ks_vertex *vertex = &level->mesh.vertices[at];
    ks_pose back = {0};
    for (int k = 0; k < 9; k++)
      back.rows[k / 3][k % 3] = rig->poses[*vertex->bones].rows[k % 3][k / 3];
    if (aiVector3SquareLength(&sums[at]) > 0)
      ks_vertex_face(vertex, ks_pose_apply(&back, sums[at]));
  }
}

static uint32_t root_of(uint32_t *parents, uint32_t at) {
  while (parents[at] != at) at = parents[at] = parents[parents[at]];
  return at;
}

// Gives the vertices of each connected piece one root.
static uint32_t *join_pieces(const ks_rig *rig, const ks_mesh *mesh) {
  uint32_t *parents = ks_job_take(rig->job, mesh->vertex_count, sizeof *parents);
  for (uint32_t k = 0; k < mesh->vertex_count; k++) parents[k] = k;
  for (size_t at = 0; at < mesh->index_count; at++) {
    uint32_t root = root_of(parents, mesh->indices[at - at % 3]);
    parents[root_of(parents, mesh->indices[at])] = root;
  }
  return parents;
}

// A level that has its colours in its vertices, so that nothing keeps it from being small.
static ks_posed coarse_level(const ks_rig *rig, const ks_picture *picture, const ks_posed *near,
                             size_t triangles) {
  ks_posed whole = seamless(rig, near, NULL), level = simplify(rig, &whole, triangles, 1, false);
  if (level.mesh.index_count > 4 * triangles) level = simplify(rig, &whole, triangles, 1, true);
  if (level.mesh.index_count > 4 * triangles) { // scattered specks, of which a few must do
    level.mesh.index_count = 3 * triangles;
    level = compact(rig, &level.mesh);
  }
  repaint(rig, picture, near, &level);
  reface(rig, &level);
  return level;
}

static ks_posed far_level(const ks_rig *rig, const ks_picture *picture, const ks_posed *near) {
  ks_posed whole = seamless(rig, near, NULL);
  const uint32_t *parents = join_pieces(rig, &whole.mesh);
  int pieces = 0;
  for (uint32_t k = 0; k < whole.mesh.vertex_count; k++) pieces += parents[k] == k;
  bool many = pieces > FEW_PIECES && whole.mesh.index_count > (size_t)3 * FAR_TRIANGLES;
  ks_mesh dummy = many ? ks_model_dummy(rig, near) : (ks_mesh){0};
  if (dummy.index_count == 0) return coarse_level(rig, picture, near, FAR_TRIANGLES);
  ks_posed level = compact(rig, &dummy);
  repaint(rig, picture, near, &level);
  reface(rig, &level);
  return level;
}

typedef struct piece {
  ks_vector facing; // the sum of its triangles' areas as vectors, which is 0 if it is closed
  float area;
  uint64_t edges; // each edge adds what the same edge backwards takes away
} piece;

// By triangle: whether it is part of a connected piece whose back can be seen. That is any with a
// hole, or with `sheets_only` one that mostly faces one way, such as a cape.
static bool *find_open(const ks_rig *rig, const ks_posed *level, bool sheets_only) {
  ks_posed whole = seamless(rig, level, NULL);
  const uint32_t *indices = whole.mesh.indices;
  size_t count = whole.mesh.index_count;
  uint32_t *parents = join_pieces(rig, &whole.mesh);
  piece *pieces = ks_job_take(rig->job, whole.mesh.vertex_count, sizeof *pieces);
  for (const uint32_t *v = indices; v < indices + count; v += 3) {
    piece *of = &pieces[root_of(parents, *v)];
    ks_vector area = ks_triangle_area(whole.places[v[0]], whole.places[v[1]], whole.places[v[2]]);
    aiVector3Add(&of->facing, &area);
    of->area += aiVector3Length(&area);
    for (int k = 0; k < 3; k++) {
      uint64_t a = v[k] + 1, b = v[(k + 1) % 3] + 1;
      of->edges += a * b * (a - b) * (a * a + b * b);
    }
  }
  bool *open = ks_job_take(rig->job, count / 3, sizeof *open);
  for (size_t at = 0; at < count; at += 3) {
    const piece *of = &pieces[root_of(parents, indices[at])];
    open[at / 3] = sheets_only ? aiVector3Length(&of->facing) > 0.4F * of->area : of->edges != 0;
  }
  return open;
}

// Adds the back faces that can be seen, and orders the mesh for the GPU's cache.
static ks_mesh finish(const ks_rig *rig, const ks_posed *level, bool sheets_only) {
  const bool *open = find_open(rig, level, sheets_only);
  const ks_mesh *front = &level->mesh;
  ks_mesh both = {ks_job_take(rig->job, 2 * front->vertex_count, sizeof(ks_vertex)),
                  ks_job_take(rig->job, 2 * front->index_count, sizeof(uint32_t)),
                  2 * front->vertex_count, front->index_count};
  memcpy(both.indices, front->indices, front->index_count * sizeof(uint32_t));
  for (size_t at = 0; at < front->index_count; at += 3)
    if (open[at / 3] && front->vertices[front->indices[at]].two_sided)
      for (size_t k = 3; k > 0; k--)
        both.indices[both.index_count++] =
            front->indices[at + k - 1] + (uint32_t)front->vertex_count;
  for (size_t at = 0; at < both.vertex_count; at++) {
    ks_vertex *vertex = &both.vertices[at];
    *vertex = front->vertices[at % front->vertex_count];
    vertex->two_sided = 0;
    if (!(vertex->normal[0] | vertex->normal[1] | vertex->normal[2])) vertex->normal[1] = 127;
    for (int k = 0; k < 3 && at >= front->vertex_count; k++)
      vertex->normal[k] = (int8_t)-vertex->normal[k];
  }
  meshopt_optimizeVertexCache(both.indices, both.indices, both.index_count, both.vertex_count);
  return compact(rig, &both).mesh;
}

void ks_model_levels(const ks_rig *rig, const ks_picture *picture, const ks_mesh *corners,
                     ks_mesh levels[KS_MODEL_LEVELS]) {
  ks_posed near = compact(rig, corners);
  near = simplify(rig, &near, NEAR_TRIANGLES, 0.01F, false);
  near = simplify(rig, &near, NEAR_TRIANGLES, 1, true);
  size_t ample = (size_t)3 * MIDDLE_TRIANGLES;
  ks_posed middle = near.mesh.index_count <= ample ? near : smooth_level(rig, &near);
  if (middle.mesh.index_count > 3 * ample)
    middle = coarse_level(rig, picture, &near, MIDDLE_TRIANGLES);
  ks_posed far = far_level(rig, picture, &near);
  levels[0] = finish(rig, &near, false);
  levels[1] = finish(rig, &middle, true);
  levels[2] = finish(rig, &far, true);
}
