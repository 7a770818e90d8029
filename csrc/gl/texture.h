// Two-dimensional textures. Every call leaves the context's bindings as it found them.
#ifndef KS_GL_TEXTURE_H
#define KS_GL_TEXTURE_H

#include "gl/object.h"

#define KS_GL_MAX_TEXTURE_SIDE 16384 // what OpenGL 4.3 guarantees

// X(name, internal format, format, type, bytes to a texel)
#define KS_GL_FORMATS(X)                                                                           \
  X("r8", GL_R8, GL_RED, GL_UNSIGNED_BYTE, 1)                                                      \
  X("rgba8", GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE, 4)                                               \
  X("r32f", GL_R32F, GL_RED, GL_FLOAT, 4)                                                          \
  X("rgba16f", GL_RGBA16F, GL_RGBA, GL_HALF_FLOAT, 8)                                              \
  X("rgba32f", GL_RGBA32F, GL_RGBA, GL_FLOAT, 16)

// Data is read a texel at a time. A picture is filtered, and has mipmaps.
typedef enum ks_gl_sampling { KS_GL_DATA, KS_GL_CLAMPED, KS_GL_REPEATED } ks_gl_sampling;

typedef struct ks_gl_texture {
  ks_gl_object object;
  int format, width, height; // `format` is a place in KS_GL_FORMATS
  ks_gl_sampling sampling;
} ks_gl_texture;

size_t ks_gl_texture_bytes(const ks_gl_texture *texture);

// Makes the GL object of a texture whose other fields are set.
bool ks_gl_texture_create(ks_gl_texture *texture, ks_error *error);

// Replaces every texel, from rows that lie side by side.
void ks_gl_texture_write(const ks_gl_texture *texture, const void *texels);

// What a texture unit holds. Ours use no sampler object.
typedef struct ks_gl_unit {
  GLuint texture, sampler;
} ks_gl_unit;

// Returns what the unit held.
ks_gl_unit ks_gl_texture_bind(GLuint unit, ks_gl_unit next);

#endif
