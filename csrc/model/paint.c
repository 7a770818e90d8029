// Colours and textures. A model is one draw, so its materials' colours go into its vertices, and
// several textures become the tiles of one.
#include <assimp/material.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "gl/image.h"
#include "model/model.h"

#pragma GCC diagnostic ignored "-Wunused-function"
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>

#define ATLAS_SIDE 4096
#define FARTHEST_UV 4096.0F

typedef struct texture {
  struct aiString name;
  enum aiTextureMapMode wrap[3];
  ks_picture picture;
  float low[2], high[2]; // of the uvs that use it
} texture;

struct ks_palette {
  const ks_job *job;
  const struct aiScene *scene;
  const char *path;
  int count;
  texture textures[KS_MODEL_MAX_TEXTURES];
};

ks_palette *ks_palette_new(const ks_job *job, const struct aiScene *scene, const char *path) {
  ks_palette *palette = ks_job_take(job, 1, sizeof *palette);
  palette->job = job;
  palette->scene = scene;
  palette->path = path;
  return palette;
}

static const char *last_part(const char *path) {
  const char *part = path;
  for (; *path; path++)
    if (*path == '/' || *path == '\\') part = path + 1;
  return part;
}

static ks_bytes find_embedded(const struct aiScene *scene, const char *name) {
  for (unsigned k = 0; k < scene->mNumTextures; k++) {
    const struct aiTexture *held = scene->mTextures[k];
    bool wanted = *name == '*' ? strtoul(name + 1, NULL, 10) == k
                               : strcmp(last_part(held->mFilename.data), last_part(name)) == 0;
    if (wanted && held->mHeight == 0) return (ks_bytes){held->pcData, held->mWidth};
  }
  return (ks_bytes){0};
}

static ks_bytes read_beside(const ks_palette *palette, const char *folder, const char *name) {
  char path[4096];
  (void)snprintf(path, sizeof path, "%.*s%s%s", (int)(last_part(palette->path) - palette->path),
                 palette->path, folder, name);
  return ks_model_read(palette->job, path);
}

// A name may be a path on its author's disk, so ever less of its start is tried beside the model.
static ks_bytes find_file(const ks_palette *palette, const char *name) {
  ks_bytes found = *name == '/' ? ks_model_read(palette->job, name) : (ks_bytes){0};
  for (const char *rest = name; rest && !found.data; rest = strchr(rest + 1, '/')) {
    found = read_beside(palette, "", rest);
    if (!*rest) break;
  }
  return found.data ? found : read_beside(palette, "textures/", last_part(name));
}

// A glTF writes a space as %20.
static void unescape(char *name) {
  char *to = name;
  for (; *name; name++, to++) {
    *to = *name;
    if (*name != '%' || !isxdigit((unsigned char)name[1]) || !isxdigit((unsigned char)name[2]))
      continue;
    *to = (char)strtol((char[]){name[1], name[2], '\0'}, NULL, 16);
    name += 2;
  }
  *to = '\0';
}

static ks_picture load_picture(const ks_palette *palette, struct aiString name) {
  ks_picture picture = {.file = find_embedded(palette->scene, name.data)};
  for (char *at = name.data; *at; at++)
    if (*at == '\\') *at = '/';
  if (!picture.file.data) picture.file = find_file(palette, name.data);
  unescape(name.data);
  if (!picture.file.data) picture.file = find_file(palette, name.data);
  const char *shown = last_part(name.data);
  if (!picture.file.data)
    ks_job_refuse(palette->job,
                  "needs the texture %.200s, which is missing: put it beside the model", shown);
  ks_error error;
  if (ks_gl_image_measure(picture.file.data, picture.file.size, &picture.width, &picture.height,
                          &error)) {
    size_t pixels = (size_t)picture.width * (size_t)picture.height;
    picture.rgba = ks_job_take(palette->job, pixels, 4);
    if (ks_gl_image_decode(picture.file.data, picture.file.size, false, picture.rgba, pixels,
                           &error))
      return picture;
  }
  ks_job_refuse(palette->job, "has a texture, %.200s, that %s", shown, error.text);
}

static int add_texture(ks_palette *palette, const texture *wanted) {
  for (int k = 0; k < palette->count; k++)
    if (strcmp(palette->textures[k].name.data, wanted->name.data) == 0) return k;
  if (palette->count == KS_MODEL_MAX_TEXTURES)
    ks_job_refuse(palette->job, "has more than %d textures", KS_MODEL_MAX_TEXTURES);
  palette->textures[palette->count] = *wanted;
  palette->textures[palette->count].picture = load_picture(palette, wanted->name);
  return palette->count++;
}

static bool name_texture(const struct aiMaterial *source, enum aiTextureType type, texture *named,
                         unsigned *channel) {
  return aiGetMaterialTexture(source, type, 0, &named->name, NULL, channel, NULL, NULL, named->wrap,
                              NULL) == aiReturn_SUCCESS &&
         named->name.length > 0;
}

// In glTF a colour is linear, and multiplies the texture. In FBX and OBJ it is what a screen shows,
// and is an exporter's grey wherever there is a texture or the vertices have colours.
ks_material ks_palette_material(ks_palette *palette, const struct aiMesh *mesh) {
  const struct aiMaterial *source = palette->scene->mMaterials[mesh->mMaterialIndex];
  const char *dot = strrchr(palette->path, '.');
  ks_material material = {.linear = dot && strncasecmp(dot, ".gl", 3) == 0, .texture = -1};
  texture named = {.low = {INFINITY, INFINITY}, .high = {-INFINITY, -INFINITY}};
  if (name_texture(source, aiTextureType_BASE_COLOR, &named, &material.uv_channel) ||
      name_texture(source, aiTextureType_DIFFUSE, &named, &material.uv_channel)) {
    if (material.uv_channel >= AI_MAX_NUMBER_OF_TEXTURECOORDS ||
        !mesh->mTextureCoords[material.uv_channel])
      material.uv_channel = 0;
    if (mesh->mTextureCoords[material.uv_channel]) material.texture = add_texture(palette, &named);
  }
  if (material.texture >= 0) {
    struct aiString mode;
    bool holes = aiGetMaterialString(source, "$mat.gltf.alphaMode", 0, 0, &mode) == aiReturn_SUCCESS
                     ? strcmp(mode.data, "OPAQUE") != 0
                     : aiGetMaterialTextureCount(source, aiTextureType_OPACITY) > 0;
    material.use = holes ? KS_CUT_OUT : KS_OPAQUE;
  }
  struct aiColor4D color = {1, 1, 1, 1};
  if (material.linear || (material.texture < 0 && !mesh->mColors[0]))
    aiGetMaterialColor(source, AI_MATKEY_COLOR_DIFFUSE, &color);
  memcpy(material.color, &color, sizeof material.color);
  int two_sided = 0;
  aiGetMaterialIntegerArray(source, AI_MATKEY_TWOSIDED, &two_sided, NULL);
  material.two_sided = two_sided || !material.linear; // only glTF says
  return material;
}

static float clamp(float value, float low, float high) { return fminf(fmaxf(value, low), high); }

void ks_material_paint(const ks_material *material, const struct aiMesh *mesh, unsigned index,
                       ks_vertex *vertex) {
  float own[3] = {1, 1, 1};
  if (mesh->mColors[0]) memcpy(own, &mesh->mColors[0][index], sizeof own);
  for (int k = 0; k < 3; k++) {
    float share = clamp(material->color[k] * own[k], 0, 1);
    if (material->linear)
      share = share < 0.0031308F ? 12.92F * share : 1.055F * powf(share, 1 / 2.4F) - 0.055F;
    vertex->color[k] = (uint8_t)lroundf(share * 255);
  }
  vertex->color[3] = material->use;
  vertex->two_sided = (int8_t)material->two_sided;
  if (material->texture < 0) return;
  ks_vector uv = mesh->mTextureCoords[material->uv_channel][index];
  vertex->uv[0] = clamp(uv.x, -FARTHEST_UV, FARTHEST_UV);
  vertex->uv[1] = clamp(1 - uv.y, -FARTHEST_UV, FARTHEST_UV); // Assimp counts from the bottom row
}

static size_t wrapped(float at, enum aiTextureMapMode mode, int size) {
  if (mode == aiTextureMapMode_Wrap) at -= floorf(at);
  if (mode == aiTextureMapMode_Mirror) at = fabsf(at - 2 * roundf(at / 2));
  return (size_t)clamp(at * (float)size, 0, (float)size - 1);
}

// A tile shows the stretch of its texture that is used, repeats and all, and goes on past that into
// a margin, so that filtering does not bring in its neighbours.
typedef struct layout {
  int columns, tile, margin, side;
} layout;

static float inside(const layout *grid) { return (float)(grid->tile - 2 * grid->margin); }

static void draw_tile(const texture *from, const layout *grid, unsigned char *corner) {
  const ks_picture *picture = &from->picture;
  for (int at = 0; at < grid->tile * grid->tile; at++) {
    int pixel[2] = {at % grid->tile, at / grid->tile}, sum[4] = {0};
    for (int part = 0; part < 4; part++) {
      size_t texel[2];
      for (int k = 0; k < 2; k++) {
        float share =
            ((float)(pixel[k] - grid->margin) + (part >> k & 1 ? 0.75F : 0.25F)) / inside(grid);
        texel[k] = wrapped(from->low[k] + share * (from->high[k] - from->low[k]), from->wrap[k],
                           k ? picture->height : picture->width);
      }
      for (size_t k = 0; k < 4; k++)
        sum[k] += picture->rgba[4 * (texel[1] * (size_t)picture->width + texel[0]) + k];
    }
    for (int k = 0; k < 4; k++)
      corner[4 * (pixel[1] * grid->side + pixel[0]) + k] = (unsigned char)((sum[k] + 2) / 4);
  }
}

static layout plan_atlas(const ks_palette *palette) {
  layout grid = {.columns = (int)ceil(sqrt(palette->count)), .tile = 64};
  for (const texture *t = palette->textures; t < palette->textures + palette->count; t++) {
    float wanted = fmaxf((t->high[0] - t->low[0]) * (float)t->picture.width,
                         (t->high[1] - t->low[1]) * (float)t->picture.height);
    while ((float)grid.tile < wanted && 2 * grid.tile * grid.columns <= ATLAS_SIDE) grid.tile *= 2;
  }
  grid.margin = grid.tile / 32;
  grid.side = grid.tile * grid.columns;
  return grid;
}

// Whether plain repeating, which is how a model is drawn, shows the texture as its file means it.
static bool repeats_well(const texture *t) {
  for (int k = 0; k < 2; k++)
    if (t->wrap[k] != aiTextureMapMode_Wrap && (t->low[k] < -0.01F || t->high[k] > 1.01F))
      return false;
  return true;
}

ks_picture ks_palette_merge(ks_palette *palette, ks_mesh *corners, const int8_t *textures) {
  for (size_t at = 0; at < corners->vertex_count; at++) {
    for (int k = 0; k < 2 && textures[at / 3] >= 0; k++) {
      texture *t = &palette->textures[textures[at / 3]];
      t->low[k] = fminf(t->low[k], corners->vertices[at].uv[k]);
      t->high[k] = fmaxf(t->high[k], corners->vertices[at].uv[k] + 1e-3F); // never of no width
    }
  }
  if (palette->count <= 1 && repeats_well(palette->textures)) return palette->textures->picture;

  layout grid = plan_atlas(palette);
  ks_picture atlas = {.width = grid.side, .height = grid.side};
  atlas.rgba = ks_job_take(palette->job, (size_t)grid.side * (size_t)grid.side, 4);
  for (int k = 0; k < palette->count; k++)
    draw_tile(
        &palette->textures[k], &grid,
        &atlas.rgba[(ptrdiff_t)4 * grid.tile * (k / grid.columns * grid.side + k % grid.columns)]);
  for (size_t at = 0; at < corners->vertex_count; at++) {
    int which = (int)textures[at / 3];
    for (int k = 0; k < 2 && which >= 0; k++) {
      const texture *t = &palette->textures[which];
      float *uv = &corners->vertices[at].uv[k];
      int start = (k ? which / grid.columns : which % grid.columns) * grid.tile + grid.margin;
      *uv = ((float)start + (*uv - t->low[k]) / (t->high[k] - t->low[k]) * inside(&grid)) /
            (float)grid.side;
    }
  }
  int size = 0;
  atlas.file.data = stbi_write_png_to_mem(atlas.rgba, 0, grid.side, grid.side, 4, &size);
  if (!atlas.file.data) ks_job_refuse(palette->job, "has textures too large to merge");
  atlas.file.size = (size_t)size;
  return atlas;
}
