// Turns an artist's file into the body of a saved model, whose form docs/models.md describes. All
// of this runs as a job of guard.h, in these steps:
//
//   files.c    reads the file and those that it names, for Assimp
//   rig.c      finds the nodes that move, and bakes the clips
//   import.c   makes one mesh of all the scene's, and puts the body together
//   paint.c    finds the colours and textures, and makes one texture of several
//   levels.c   makes the levels of detail, with dummy.c for the far level of some
#ifndef KS_MODEL_MODEL_H
#define KS_MODEL_MODEL_H

#include <assimp/cimport.h>
#include <assimp/scene.h>
#include <stdint.h>

#include "model/guard.h"

#define KS_MODEL_MAX_MEGABYTES 256 // of each file
#define KS_MODEL_MAX_TRIANGLES 1000000
#define KS_MODEL_MAX_NODES 16384
#define KS_MODEL_MAX_BONES 256
#define KS_MODEL_MAX_CLIPS 1024
#define KS_MODEL_MAX_FRAMES 8192
#define KS_MODEL_MAX_TEXTURES 64
#define KS_MODEL_LEVELS 3

typedef struct aiVector3D ks_vector;
typedef struct aiMatrix4x4 ks_matrix;

// A colour's alpha says what the texture does there.
enum { KS_PLAIN = 0, KS_OPAQUE = 128, KS_CUT_OUT = 255 };

// As lua/game/sim/model/shape.lua has it.
typedef struct ks_vertex {
  ks_vector position;
  float uv[2];
  int8_t normal[3];
  int8_t two_sided; // 0 in a finished level
  uint8_t color[4];
  uint8_t bones[4], weights[4]; // the heaviest first; they add up to 255
} ks_vertex;

typedef struct ks_mesh {
  ks_vertex *vertices;
  uint32_t *indices;
  size_t vertex_count, index_count;
} ks_mesh;

// A mesh, with where each vertex is at rest. Only there do all of its parts fit together.
typedef struct ks_posed {
  ks_mesh mesh;
  ks_vector *places;
} ks_posed;

// The whole import, for ks_guard_run.
void ks_model_import(const ks_job *job, const char *path);

// files.c. The data is NULL if there is no such regular file.
ks_bytes ks_model_read(const ks_job *job, const char *path);
const struct aiScene *ks_model_open(const ks_job *job, const char *path);

// rig.c
typedef struct ks_node {
  const struct aiNode *source;
  int parent;         // which comes earlier, or -1
  int anchor;         // the nearest of itself and its ancestors that a clip moves, or -1
  ks_matrix relative; // from its space to its anchor's
  ks_matrix local;    // from its space to its parent's, at rest
} ks_node;

typedef struct ks_bone {
  int anchor;
  ks_matrix offset; // from a vertex's space to the anchor's
} ks_bone;

typedef struct ks_clip {
  char name[256];
  double seconds;
  uint32_t first, frames;
} ks_clip;

// The three upper rows of a matrix.
typedef struct ks_pose {
  float rows[3][4];
} ks_pose;

typedef struct ks_rig {
  const ks_job *job;
  const struct aiScene *scene;
  ks_node *nodes;
  int node_count;
  int **targets; // by clip and channel: the node that it moves, or -1
  ks_bone bones[KS_MODEL_MAX_BONES];
  uint32_t bone_count, frame_count;
  ks_clip *clips;
  ks_pose *poses; // by frame and bone. Frame 0 is the rest pose
} ks_rig;

ks_rig *ks_rig_new(const ks_job *job, const struct aiScene *scene);
uint8_t ks_rig_rigid(ks_rig *rig, int node); // the bone of vertices in the node's anchor's space
uint8_t ks_rig_joint(ks_rig *rig, const struct aiBone *bone);
void ks_rig_bake(ks_rig *rig); // once all the bones are known
ks_vector ks_pose_apply(const ks_pose *pose, ks_vector point);
ks_matrix ks_pose_matrix(const ks_pose *pose);
ks_vector ks_rig_rest(const ks_rig *rig, const ks_vertex *vertex);

// paint.c
typedef struct ks_picture {
  ks_bytes file;
  unsigned char *rgba;
  int width, height;
} ks_picture;

typedef struct ks_material {
  float color[3];
  bool linear; // its colours, and its vertices', are not yet as a screen shows them
  bool two_sided;
  uint8_t use; // KS_PLAIN and its kin
  int texture; // which of the palette's, or -1
  unsigned uv_channel;
} ks_material;

typedef struct ks_palette ks_palette;

ks_palette *ks_palette_new(const ks_job *job, const struct aiScene *scene, const char *path);
ks_material ks_palette_material(ks_palette *palette, const struct aiMesh *mesh);
void ks_material_paint(const ks_material *material, const struct aiMesh *mesh, unsigned index,
                       ks_vertex *vertex);

// Gives the model's one texture, and moves each corner's uv into it. `textures` is by triangle.
ks_picture ks_palette_merge(ks_palette *palette, ks_mesh *corners, const int8_t *textures);

// levels.c. `corners` has three vertices for each triangle, and no indices.
void ks_model_levels(const ks_rig *rig, const ks_picture *picture, const ks_mesh *corners,
                     ks_mesh levels[KS_MODEL_LEVELS]);
void ks_vertex_face(ks_vertex *vertex, ks_vector normal);
ks_vector ks_triangle_area(ks_vector a, ks_vector b, ks_vector c); // twice it, along the normal

// dummy.c. The mesh has no colours or normals yet, and is empty if there are too few bones.
ks_mesh ks_model_dummy(const ks_rig *rig, const ks_posed *from);

#endif
