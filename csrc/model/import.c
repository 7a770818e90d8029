// One mesh from all of a scene's, and the body of the saved form.
#include <float.h>
#include <math.h>

#include "model/model.h"

#define FARTHEST 1e9F

typedef struct box {
  ks_vector low, high;
} box;

// The start of a body, as lua/game/sim/model/form.lua reads it.
typedef struct header {
  uint32_t bones, frames, clips, image_bytes;
  uint32_t counts[KS_MODEL_LEVELS][2]; // vertices, then indices
  box rest, swept;
  ks_vector foot;
} header;

_Static_assert(sizeof(ks_vertex) == 36 && sizeof(header) == 100 && sizeof(ks_clip) == 272,
               "the saved form has no padding");

static const box EMPTY = {{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}};

typedef struct importer {
  const ks_job *job;
  ks_rig *rig;
  ks_palette *palette;
  ks_mesh corners;
  int8_t *textures; // by triangle
} importer;

typedef struct influences {
  float weights[4]; // the heaviest first
  uint8_t bones[4];
} influences;

static void add_influence(influences *to, uint8_t bone, float weight) {
  int at = 4;
  for (; at > 0 && weight > to->weights[at - 1]; at--)
    if (at < 4) to->weights[at] = to->weights[at - 1], to->bones[at] = to->bones[at - 1];
  if (at < 4) to->weights[at] = weight, to->bones[at] = bone;
}

static influences *gather_influences(importer *self, const struct aiMesh *mesh) {
  influences *all = ks_job_take(self->job, mesh->mNumVertices, sizeof *all);
  for (unsigned k = 0; k < mesh->mNumBones; k++) {
    const struct aiBone *source = mesh->mBones[k];
    int bone = -1; // one that no vertex follows takes no room
    for (unsigned at = 0; at < source->mNumWeights; at++) {
      struct aiVertexWeight entry = source->mWeights[at];
      if (!(entry.mWeight > 0 && entry.mWeight < FARTHEST) || entry.mVertexId >= mesh->mNumVertices)
        continue;
      if (bone < 0) bone = ks_rig_joint(self->rig, source);
      add_influence(&all[entry.mVertexId], (uint8_t)bone, entry.mWeight);
    }
  }
  return all;
}

static void set_weights(ks_vertex *vertex, const influences *from) {
  float sum = from->weights[0] + from->weights[1] + from->weights[2] + from->weights[3];
  int left = 255;
  for (int k = 3; k >= 0; k--) {
    left -= vertex->weights[k] = (uint8_t)(k ? (int)(from->weights[k] / sum * 255) : left);
    vertex->bones[k] = vertex->weights[k] ? from->bones[k] : 0;
  }
}

static void swap_winding(ks_vertex *triangle) {
  ks_vertex first = triangle[0];
  triangle[0] = triangle[1];
  triangle[1] = first;
}

static void add_mesh(importer *self, int node, const struct aiMesh *mesh) {
  ks_material material = ks_palette_material(self->palette, mesh);
  const influences *skin = gather_influences(self, mesh);
  ks_matrix place = self->rig->nodes[node].relative, turn = place;
  bool mirrored = aiMatrix4Determinant(&place) < 0;
  turn.a4 = turn.b4 = turn.c4 = 0;
  aiMatrix4Inverse(&turn);
  aiTransposeMatrix4(&turn);
  int rigid = -1;

  for (const struct aiFace *face = mesh->mFaces; face < mesh->mFaces + mesh->mNumFaces; face++) {
    if (face->mNumIndices != 3) continue; // a point or a line
    ks_vertex *triangle = self->corners.vertices + self->corners.vertex_count;
    for (int k = 0; k < 3; k++) {
      unsigned index = face->mIndices[k];
      if (index >= mesh->mNumVertices)
        ks_job_refuse(self->job, "is damaged: a face has a vertex that its mesh lacks");
      ks_vertex *vertex = &triangle[k];
      ks_vector normal = mesh->mNormals ? mesh->mNormals[index] : (ks_vector){0};
      vertex->position = mesh->mVertices[index];
      if (skin[index].weights[0] > 0) {
        set_weights(vertex, &skin[index]);
      } else {
        if (rigid < 0) rigid = ks_rig_rigid(self->rig, node);
        set_weights(vertex, &(influences){{1}, {(uint8_t)rigid}});
        aiTransformVecByMatrix4(&vertex->position, &place);
        aiTransformVecByMatrix4(&normal, &turn);
      }
      ks_vertex_face(vertex, normal);
      ks_material_paint(&material, mesh, index, vertex);
    }
    if (mirrored && !(skin[face->mIndices[0]].weights[0] > 0)) swap_winding(triangle);
    self->textures[self->corners.vertex_count / 3] = (int8_t)material.texture;
    self->corners.vertex_count += 3;
  }
}

// A vertex with no normal takes its triangle's, and a bone that mirrors turns a triangle over.
static void finish_triangles(const importer *self) {
  for (size_t at = 0; at < self->corners.vertex_count; at += 3) {
    ks_vertex *v = self->corners.vertices + at;
    for (int k = 0; k < 3; k++)
      if (!(v[k].normal[0] | v[k].normal[1] | v[k].normal[2]))
        ks_vertex_face(&v[k], ks_triangle_area(v[0].position, v[1].position, v[2].position));
    ks_matrix pose = ks_pose_matrix(&self->rig->poses[v->bones[0]]);
    if (aiMatrix4Determinant(&pose) < 0) swap_winding(v);
  }
}

static void add_meshes(importer *self, const struct aiScene *scene) {
  const ks_rig *rig = self->rig;
  size_t faces = 0;
  for (int node = 0; node < rig->node_count; node++)
    for (unsigned k = 0; k < rig->nodes[node].source->mNumMeshes; k++)
      faces += scene->mMeshes[rig->nodes[node].source->mMeshes[k]]->mNumFaces;
  if (faces > KS_MODEL_MAX_TRIANGLES)
    ks_job_refuse(self->job, "has %zu triangles, and the limit is %d", faces,
                  KS_MODEL_MAX_TRIANGLES);
  self->corners.vertices = ks_job_take(self->job, 3 * faces, sizeof(ks_vertex));
  self->textures = ks_job_take(self->job, faces, 1);
  for (int node = 0; node < rig->node_count; node++)
    for (unsigned k = 0; k < rig->nodes[node].source->mNumMeshes; k++)
      add_mesh(self, node, scene->mMeshes[rig->nodes[node].source->mMeshes[k]]);
  if (self->corners.vertex_count == 0)
    ks_job_refuse(self->job, "has no triangles: it holds no mesh, or is cut short or damaged");
}

static void include(const ks_job *job, box *bounds, ks_vector p) {
  if (!(fabsf(p.x) < FARTHEST && fabsf(p.y) < FARTHEST && fabsf(p.z) < FARTHEST))
    ks_job_refuse(job, "is damaged: a vertex is at no finite place");
  ks_vector low = bounds->low, high = bounds->high;
  bounds->low = (ks_vector){fminf(low.x, p.x), fminf(low.y, p.y), fminf(low.z, p.z)};
  bounds->high = (ks_vector){fmaxf(high.x, p.x), fmaxf(high.y, p.y), fmaxf(high.z, p.z)};
}

// A vertex stays between where each of its bones would take it, so the corners of a box round each
// bone's vertices bound every frame.
static void measure(const importer *self, header *head) {
  const ks_rig *rig = self->rig;
  const ks_vertex *first = self->corners.vertices, *end = first + self->corners.vertex_count;
  box by_bone[KS_MODEL_MAX_BONES], feet = head->rest = head->swept = EMPTY;
  for (int k = 0; k < KS_MODEL_MAX_BONES; k++) by_bone[k] = EMPTY;
  for (const ks_vertex *v = first; v < end; v++) {
    include(self->job, &head->rest, ks_rig_rest(rig, v));
    for (int k = 0; k < 4 && v->weights[k]; k++)
      include(self->job, &by_bone[v->bones[k]], v->position);
  }
  for (size_t at = 0; at < (size_t)rig->frame_count * rig->bone_count; at++) {
    box b = by_bone[at % rig->bone_count];
    for (int k = 0; k < 8 && b.low.x <= b.high.x; k++) {
      ks_vector corner = {k & 1 ? b.high.x : b.low.x, k & 2 ? b.high.y : b.low.y,
                          k & 4 ? b.high.z : b.low.z};
      include(self->job, &head->swept, ks_pose_apply(&rig->poses[at], corner));
    }
  }
  // It stands on its lowest quarter, so that a spear held out does not move its middle.
  float knee = head->rest.low.y + (head->rest.high.y - head->rest.low.y) / 4;
  for (const ks_vertex *v = first; v < end; v++) {
    ks_vector at = ks_rig_rest(rig, v);
    if (at.y <= knee) include(self->job, &feet, at);
  }
  head->foot =
      (ks_vector){(feet.low.x + feet.high.x) / 2, feet.low.y, (feet.low.z + feet.high.z) / 2};
}

void ks_model_import(const ks_job *job, const char *path) {
  const struct aiScene *scene = ks_model_open(job, path);
  importer self = {
      .job = job, .rig = ks_rig_new(job, scene), .palette = ks_palette_new(job, scene, path)};
  add_meshes(&self, scene);
  ks_rig_bake(self.rig);
  finish_triangles(&self);
  const ks_rig *rig = self.rig;
  header head = {.bones = rig->bone_count, .frames = rig->frame_count};
  measure(&self, &head);
  ks_picture picture = ks_palette_merge(self.palette, &self.corners, self.textures);
  ks_mesh levels[KS_MODEL_LEVELS];
  ks_model_levels(rig, &picture, &self.corners, levels);

  head.clips = scene->mNumAnimations;
  head.image_bytes = (uint32_t)picture.file.size;
  ks_bytes parts[4 + 2 * KS_MODEL_LEVELS] = {
      {&head, sizeof head},
      {rig->clips, head.clips * sizeof(ks_clip)},
      {rig->poses, (size_t)head.frames * head.bones * sizeof(ks_pose)},
      picture.file,
  };
  for (int k = 0; k < KS_MODEL_LEVELS; k++) {
    head.counts[k][0] = (uint32_t)levels[k].vertex_count;
    head.counts[k][1] = (uint32_t)levels[k].index_count;
    parts[4 + 2 * k] = (ks_bytes){levels[k].vertices, levels[k].vertex_count * sizeof(ks_vertex)};
    parts[5 + 2 * k] = (ks_bytes){levels[k].indices, levels[k].index_count * sizeof(uint32_t)};
  }
  ks_job_finish(job, parts, sizeof parts / sizeof *parts);
}
