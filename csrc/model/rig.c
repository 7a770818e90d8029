// The scene's nodes, and its clips as a matrix for each bone in each frame. A rigid part is a mesh
// whose vertices all follow one bone, and whatever no clip moves is folded into the node above it.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model/model.h"

// Frames a second. Long clips get fewer, so that all fit in the texture.
#define BEST_RATE 30
#define LEAST_RATE 5

static const ks_matrix IDENTITY = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

static ks_matrix product(ks_matrix left, const ks_matrix *right) {
  aiMultiplyMatrix4(&left, right);
  return left;
}

static int setting(const struct aiScene *scene, const char *key, int otherwise) {
  const struct aiMetadata *data = scene->mMetaData;
  for (unsigned k = 0; data && k < data->mNumProperties; k++)
    if (strcmp(data->mKeys[k].data, key) == 0 && data->mValues[k].mType == AI_INT32)
      return *(const int32_t *)data->mValues[k].mData;
  return otherwise;
}

// An FBX says which way is up. Later versions of Assimp turn its root to match, and 5.2 does not.
static ks_matrix upright(const struct aiScene *scene) {
  ks_matrix root = scene->mRootNode->mTransformation;
  if (!aiMatrix4AreEqualEpsilon(&root, &IDENTITY, 1e-6F)) return root;
  static const char *const keys[3][2] = {
      {"CoordAxis", "CoordAxisSign"}, {"UpAxis", "UpAxisSign"}, {"FrontAxis", "FrontAxisSign"}};
  float rows[4][4] = {[3][3] = 1};
  for (int row = 0; row < 3; row++)
    rows[row][(unsigned)setting(scene, keys[row][0], row) % 3] =
        setting(scene, keys[row][1], 1) < 0 ? -1 : 1;
  memcpy(&root, rows, sizeof rows);
  return aiMatrix4Determinant(&root) != 0 ? root : IDENTITY;
}

static void list_nodes(ks_rig *rig) {
  rig->nodes = ks_job_take(rig->job, KS_MODEL_MAX_NODES, sizeof *rig->nodes);
  rig->nodes[rig->node_count++] =
      (ks_node){rig->scene->mRootNode, -1, -1, .local = upright(rig->scene)};
  for (int at = 0; at < rig->node_count; at++) {
    const struct aiNode *node = rig->nodes[at].source;
    for (unsigned k = 0; k < node->mNumChildren; k++) {
      if (rig->node_count == KS_MODEL_MAX_NODES)
        ks_job_refuse(rig->job, "has more than %d nodes", KS_MODEL_MAX_NODES);
      const struct aiNode *child = node->mChildren[k];
      rig->nodes[rig->node_count++] = (ks_node){child, at, -1, .local = child->mTransformation};
    }
  }
}

static bool is_skinned(const ks_rig *rig, const struct aiNode *node) {
  return node->mNumMeshes > 0 && rig->scene->mMeshes[node->mMeshes[0]]->mNumBones > 0;
}

// Assimp refers to a node by its name, which need not be its alone: a head's mesh and its bone are
// often both "Head". So this prefers one that is no skinned mesh, then one that is not `taken`, and
// then the nearest to `place`, or with no place one that has no mesh at all.
static int find_node(const ks_rig *rig, const struct aiString *name, const ks_vector *place,
                     const bool *taken) {
  int best = -1;
  double least = INFINITY;
  for (int k = 0; k < rig->node_count; k++) {
    const ks_node *node = &rig->nodes[k];
    if (strcmp(node->source->mName.data, name->data) != 0) continue;
    double away = !place ? (float)node->source->mNumMeshes
                         : fabsf(place->x - node->local.a4) + fabsf(place->y - node->local.b4) +
                               fabsf(place->z - node->local.c4);
    double cost = 4 * is_skinned(rig, node->source) + 2 * (taken && taken[k]) + atan(away);
    if (best < 0 || cost < least) best = k, least = cost;
  }
  return best;
}

static int *find_targets(ks_rig *rig, const struct aiAnimation *clip) {
  int *targets = ks_job_take(rig->job, clip->mNumChannels, sizeof *targets);
  bool *taken = ks_job_take(rig->job, (size_t)rig->node_count, sizeof *taken);
  for (unsigned k = 0; k < clip->mNumChannels; k++) {
    const struct aiNodeAnim *channel = clip->mChannels[k];
    const ks_vector *start = channel->mNumPositionKeys ? &channel->mPositionKeys[0].mValue : NULL;
    int node = targets[k] = find_node(rig, &channel->mNodeName, start, taken);
    if (node >= 0) taken[node] = true, rig->nodes[node].anchor = node;
  }
  return targets;
}

ks_rig *ks_rig_new(const ks_job *job, const struct aiScene *scene) {
  ks_rig *rig = ks_job_take(job, 1, sizeof *rig);
  rig->job = job;
  rig->scene = scene;
  list_nodes(rig);
  if (scene->mNumAnimations > KS_MODEL_MAX_CLIPS)
    ks_job_refuse(job, "has more than %d clips", KS_MODEL_MAX_CLIPS);
  rig->targets = (int **)ks_job_take(job, scene->mNumAnimations, sizeof *rig->targets);
  for (unsigned k = 0; k < scene->mNumAnimations; k++)
    rig->targets[k] = find_targets(rig, scene->mAnimations[k]);
  for (ks_node *node = rig->nodes; node < rig->nodes + rig->node_count; node++) {
    if (node->anchor >= 0) {
      node->relative = IDENTITY;
    } else if (node->parent < 0) {
      node->relative = node->local;
    } else {
      node->anchor = rig->nodes[node->parent].anchor;
      node->relative = product(rig->nodes[node->parent].relative, &node->local);
    }
  }
  return rig;
}

static uint8_t add_bone(ks_rig *rig, int anchor, ks_matrix offset) {
  for (uint32_t k = 0; k < rig->bone_count; k++)
    if (rig->bones[k].anchor == anchor && aiMatrix4AreEqual(&rig->bones[k].offset, &offset))
      return (uint8_t)k;
  if (rig->bone_count == KS_MODEL_MAX_BONES)
    ks_job_refuse(rig->job, "has more than %d bones and moving parts", KS_MODEL_MAX_BONES);
  rig->bones[rig->bone_count] = (ks_bone){anchor, offset};
  return (uint8_t)rig->bone_count++;
}

uint8_t ks_rig_rigid(ks_rig *rig, int node) {
  return add_bone(rig, rig->nodes[node].anchor, IDENTITY);
}

uint8_t ks_rig_joint(ks_rig *rig, const struct aiBone *bone) {
  int at = find_node(rig, &bone->mName, NULL, NULL);
  if (at < 0) ks_job_refuse(rig->job, "has no node for its bone %.80s", bone->mName.data);
  const ks_node *node = &rig->nodes[at];
  return add_bone(rig, node->anchor, product(node->relative, &bone->mOffsetMatrix));
}

// The key at or before `time`, among keys that start with their own, and how far it is to the next.
static size_t find_key(const void *keys, size_t stride, size_t count, double time, float *share) {
#define TIME(key) (*(const double *)((const char *)keys + (key)*stride))
  size_t low = 0;
  for (size_t high = count; high - low > 1;) {
    size_t middle = (low + high) / 2;
    *(TIME(middle) <= time ? &low : &high) = middle;
  }
  bool between = low + 1 < count && TIME(low) < time && time < TIME(low + 1);
  *share = between ? (float)((time - TIME(low)) / (TIME(low + 1) - TIME(low))) : 0;
  return low;
}

static void sample_vector(const struct aiVectorKey *keys, unsigned count, double time,
                          ks_vector *value) {
  if (count == 0) return;
  float share;
  const struct aiVectorKey *key = keys + find_key(keys, sizeof *keys, count, time, &share);
  ks_vector a = key->mValue, b = key[share > 0].mValue;
  *value =
      (ks_vector){a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share, a.z + (b.z - a.z) * share};
}

static void sample(const struct aiNodeAnim *channel, double time, ks_matrix *local) {
  ks_vector scale, position;
  struct aiQuaternion rotation;
  aiDecomposeMatrix(local, &scale, &rotation, &position);
  sample_vector(channel->mPositionKeys, channel->mNumPositionKeys, time, &position);
  sample_vector(channel->mScalingKeys, channel->mNumScalingKeys, time, &scale);
  if (channel->mNumRotationKeys > 0) {
    float share;
    const struct aiQuatKey *key = channel->mRotationKeys;
    key += find_key(key, sizeof *key, channel->mNumRotationKeys, time, &share);
    aiQuaternionInterpolate(&rotation, &key->mValue, &key[share > 0].mValue, share);
    aiQuaternionNormalize(&rotation);
  }
  // Assimp's own composition scales after it rotates.
  ks_matrix stretch;
  aiMatrix4Scaling(&stretch, &scale);
  aiMatrix4FromScalingQuaternionPosition(local, &(ks_vector){1, 1, 1}, &rotation, &position);
  aiMultiplyMatrix4(local, &stretch);
}

// `clip` is -1 for the rest pose. `world` is room for a matrix for each node.
static void bake_frame(const ks_rig *rig, int clip, double time, ks_matrix *world, ks_pose *poses) {
  for (int k = 0; k < rig->node_count; k++) world[k] = rig->nodes[k].local;
  const struct aiAnimation *source = clip < 0 ? NULL : rig->scene->mAnimations[clip];
  for (unsigned k = 0; source && k < source->mNumChannels; k++)
    if (rig->targets[clip][k] >= 0)
      sample(source->mChannels[k], time, &world[rig->targets[clip][k]]);
  for (int k = 1; k < rig->node_count; k++)
    world[k] = product(world[rig->nodes[k].parent], &world[k]);
  for (uint32_t k = 0; k < rig->bone_count; k++) {
    const ks_bone *bone = &rig->bones[k];
    ks_matrix whole = bone->anchor < 0 ? bone->offset : product(world[bone->anchor], &bone->offset);
    memcpy(&poses[k], &whole, sizeof *poses);
  }
}

// Names each clip, and gives it its frames.
static void plan_clips(ks_rig *rig) {
  unsigned count = rig->scene->mNumAnimations;
  double total = 0;
  rig->clips = ks_job_take(rig->job, count, sizeof *rig->clips);
  for (unsigned k = 0; k < count; k++) {
    const struct aiAnimation *source = rig->scene->mAnimations[k];
    ks_clip *clip = &rig->clips[k];
    (void)snprintf(clip->name, sizeof clip->name, "%.255s", source->mName.data);
    if (!*clip->name) (void)snprintf(clip->name, sizeof clip->name, "clip%u", k + 1);
    clip->seconds = source->mDuration / (source->mTicksPerSecond ? source->mTicksPerSecond : 25);
    total += clip->seconds = fmax(clip->seconds, 0);
  }
  // Besides its seconds' worth, a clip has its last frame, and one more from rounding up.
  double spare = KS_MODEL_MAX_FRAMES - 1 - 2.0 * count;
  if (!(total * LEAST_RATE <= spare))
    ks_job_refuse(rig->job, "has %.0f seconds of clips, and the limit is %.0f", total,
                  floor(spare / LEAST_RATE));
  double rate = total * BEST_RATE <= spare ? BEST_RATE : spare / total;
  rig->frame_count = 1;
  for (ks_clip *clip = rig->clips; clip < rig->clips + count; clip++) {
    clip->first = rig->frame_count;
    rig->frame_count += clip->frames = 1 + (uint32_t)ceil(clip->seconds * rate * (1 - 1e-6));
  }
}

void ks_rig_bake(ks_rig *rig) {
  plan_clips(rig);
  ks_matrix *world = ks_job_take(rig->job, (size_t)rig->node_count, sizeof *world);
  rig->poses = ks_job_take(rig->job, (size_t)rig->frame_count * rig->bone_count, sizeof(ks_pose));
  bake_frame(rig, -1, 0, world, rig->poses);
  for (unsigned k = 0; k < rig->scene->mNumAnimations; k++) {
    const ks_clip *clip = &rig->clips[k];
    double ticks = rig->scene->mAnimations[k]->mDuration;
    for (uint32_t frame = 0; frame < clip->frames; frame++)
      bake_frame(rig, (int)k, frame ? ticks * frame / (clip->frames - 1) : 0, world,
                 rig->poses + (size_t)(clip->first + frame) * rig->bone_count);
  }
}

ks_vector ks_pose_apply(const ks_pose *pose, ks_vector point) {
  float moved[3];
  for (int k = 0; k < 3; k++) {
    const float *row = pose->rows[k];
    moved[k] = row[0] * point.x + row[1] * point.y + row[2] * point.z + row[3];
  }
  return (ks_vector){moved[0], moved[1], moved[2]};
}

ks_matrix ks_pose_matrix(const ks_pose *pose) {
  ks_matrix whole = IDENTITY;
  memcpy(&whole, pose, sizeof *pose);
  return whole;
}

ks_vector ks_rig_rest(const ks_rig *rig, const ks_vertex *vertex) {
  ks_vector sum = {0};
  for (int k = 0; k < 4 && vertex->weights[k]; k++) {
    ks_vector moved = ks_pose_apply(&rig->poses[vertex->bones[k]], vertex->position);
    aiVector3Scale(&moved, (float)vertex->weights[k] / 255);
    aiVector3Add(&sum, &moved);
  }
  return sum;
}
